"""The ATLAS W data and their PineAPPL interpolation grids, as inputs of the manual's examples."""

from pathlib import Path

from conftest import require_library

POINT_COUNT = 11  # for each charge


def create_w_inputs(cases, stem="w", charge=1):
    """Write `stem`.csv and link `stem`.pineappl.lz4 in the current directory."""
    require_library("PineAPPL")
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    header, *rows = (case / "data.csv").read_text().splitlines(keepends=True)
    rows, boson = (rows[:POINT_COUNT], "WP") if charge > 0 else (rows[POINT_COUNT:], "WM")
    Path(f"{stem}.csv").write_text(header + "".join(rows))
    Path(f"{stem}.pineappl.lz4").symlink_to(case / f"original/ATLAS_{boson}_7TEV.pineappl.lz4")
