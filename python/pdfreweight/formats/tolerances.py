"""Reading the step `dz` and the tolerance `delta_chi2` of each error member."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pdfreweight.formats.files import Floats, PathLike
from pdfreweight.formats.table import read_table

_KEYS = {"member": "member", "mem": "member", "dz": "dz", "deltachi2": "delta_chi2", "dchi2": "delta_chi2"}


@dataclass(frozen=True, eq=False)
class Tolerances:
    """Each array is ordered by error member 1..N. At least one is given."""

    dz: Floats | None = None
    delta_chi2: Floats | None = None


def read_tolerances(path: PathLike) -> Tolerances:
    """Read a table with a row per error member, and columns `member` and `dz`, `delta_chi2` or both."""
    table = read_table(Path(path), lambda names: "member" in map(_normalise_heading, names))
    columns: dict[str, int] = {}
    for j, name in enumerate(table.names):
        key = _normalise_heading(name)
        is_text = key is None and np.isnan(table.parse_cells(j)[0]).all()
        is_ignored = is_text or name.upper().endswith(":B") or (j == 0 and not name)
        if not is_ignored and (key is None or columns.setdefault(key, j) != j):
            raise table.make_error(
                f"column '{name}' is unknown or repeated. Use 'member', 'dz' and 'delta_chi2' once each, "
                "and add ':B' to columns to ignore."
            )
    if "member" not in columns or len(columns) < 2:
        raise table.make_error("the header must name 'member' and 'dz', 'delta_chi2' or both.")

    numbers = dict(zip(columns, table.parse_matrix(list(columns.values())), strict=True))
    members = numbers.pop("member")
    table.check_cells(
        (members >= 0) & (members % 1 == 0), columns["member"], "is not a member number. Use 1, 2, 3, ..."
    )
    unique_members, rows = np.unique(members, return_index=True)
    table.check_cells(np.isin(np.arange(len(members)), rows), columns["member"], "is repeated. Keep one row.")
    rows = rows[unique_members > 0]
    missing_member = min(set(range(1, len(rows) + 2)) - set(unique_members.tolist()))
    if missing_member <= len(rows) or not len(rows):
        raise table.make_error(
            f"member {missing_member} is missing. Give a row for every error member, from 1."
        )

    is_central = members == 0
    for key, column in numbers.items():
        reason = "must be 0 for the central member. Number the error members from 1."
        table.check_cells(~is_central | (column == 0), columns[key], reason)
        is_valid, rule = (column != 0, "non-zero") if key == "dz" else (column > 0, "positive")
        table.check_cells(is_central | is_valid, columns[key], f"must be {rule} for an error member.")
    return Tolerances(**{key: column[rows] for key, column in numbers.items()})


def _normalise_heading(name: str) -> str | None:
    return _KEYS.get(re.sub(r"[\s_^-]", "", name.lower()))
