"""Inputs of wide.py and functions.py for predictions from grids and events, on a real set."""

import json
import shutil
from pathlib import Path

import numpy as np

from timing import SETS, SHARED

REAL_SET = SETS / "CT18NNLO"
_FIRST_ID, _MEMBER_COUNT = 14000, 59


def write_grids(directory: Path, grid_count: int) -> list[Path]:
    """Copies of an APPLgrid file."""
    case = SHARED / "data/grids/appl-atlas-z"
    source = case / json.loads((case / "expected.json").read_text())["file"]
    return [Path(shutil.copyfile(source, directory / f"{index}.root")) for index in range(grid_count)]


def write_events(directory: Path, event_count: int) -> Path:
    """Lepton pairs in MadGraph's LHE format, with a weight for each member."""
    rng, members = np.random.default_rng(0), range(_MEMBER_COUNT)
    declarations = "".join(
        f'<weight id="{i}" MUR="1.0" MUF="1.0" PDF="{_FIRST_ID + i}"> </weight>\n' for i in members
    )
    weights = "".join(f"<wgt id='{i}'> %.7e </wgt>\n" for i in members)
    lepton = "{} 1 1 2 0 0 %.8e 0 %.8e %.8e 0 0 9\n"
    event = (
        "<event>\n4 1 1.0 91.2 0.0078 0.118\n"
        "2 -1 0 0 501 0 0 0 50 50 0 0 9\n-2 -1 0 0 0 501 0 0 -50 50 0 0 9\n"
        f"{lepton.format(11)}{lepton.format(-11)}<rwgt>\n{weights}</rwgt>\n</event>\n"
    )
    pt, pz = rng.uniform(10, 45, event_count), rng.normal(0, 60, event_count)
    momenta = [pt, pz, np.hypot(pt, pz), -pt, pz, np.hypot(pt, pz)]
    rows = np.column_stack(
        [*momenta, np.ones(event_count), rng.normal(1, 0.02, (event_count, _MEMBER_COUNT - 1))]
    )
    (file := directory / "events.lhe").write_text(
        '<LesHouchesEvents version="3.0">\n<header>\n<initrwgt>\n'
        f'<weightgroup name="CT18NNLO" combine="hessian">\n{declarations}</weightgroup>\n'
        "</initrwgt>\n</header>\n"
        f"<init>\n2212 2212 6500 6500 0 0 {_FIRST_ID} {_FIRST_ID} -4 1\n1.0 0.01 1.0 1\n</init>\n"
        f"{''.join(event % tuple(row) for row in rows.tolist())}</LesHouchesEvents>\n"
    )
    return file
