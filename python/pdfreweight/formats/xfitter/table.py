"""Data files and theory files, which share one layout."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, get_stem
from pdfreweight.formats.fortran_numbers import MAX_MAGNITUDE
from pdfreweight.formats.xfitter.column_names import Systematic, get_column_role
from pdfreweight.formats.xfitter.namelist import NamelistFile

THEORY_KEYS = "Name NData NColumn ColumnType ColumnName Percent"
DATA_KEYS = f"""{THEORY_KEYS} SystScales ForceAdditive Reaction IndexDataset TermName TermType TermSource
    TermInfo TheorExpr TheoryType TheoryInfoFile NTheoryFiles NKFactor KFactorNames NInfo CInfo DataInfo"""
UNCORRELATED_ROLES = ("stat", "stat const", "uncor", "uncor const")


class Shifts(NamedTuple):
    """A systematic's absolute effect at +1 and -1 sigma is `odd + even` and `-odd + even`."""

    systematic: Systematic
    odd: Floats
    even: Floats


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    name: str
    values: Floats
    bins: dict[str, Floats]
    variances: dict[str, Floats]  # by role
    shifts: dict[str, Shifts]  # by name of the correlated systematic
    flags: NDArray[np.bool_]
    reaction: str
    index: int
    force_additive: bool
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.values)

    def select_rows(self, rows: NDArray[np.bool_]) -> Table:
        if not rows.any():
            raise InputError(f"{self.path}: the flags and cuts leave no point. Relax them, or drop the file.")
        return replace(
            self,
            values=self.values[rows],
            bins={name: column[rows] for name, column in self.bins.items()},
            variances={name: column[rows] for name, column in self.variances.items()},
            shifts={name: Shifts(s.systematic, s.odd[rows], s.even[rows]) for name, s in self.shifts.items()},
            flags=self.flags[rows],
        )


def read_table(path: Path, value_column_type: str, *, describing: bool = False) -> Table:
    """`value_column_type` is the ColumnType of the central values: "Sigma" or "Theory"."""
    file = NamelistFile(path)
    header = file.get_group("Data", required=True)
    header.check_keys(DATA_KEYS if value_column_type == "Sigma" else THEORY_KEYS)
    column_count = header.get_count("NColumn")
    column_types = ("Flag", "Bin", value_column_type, "Error", "Dummy")
    types = [
        header.match_choice("ColumnType", column_type, column_types)
        for column_type in header.get_first_values("ColumnType", str, column_count)
    ]
    names = header.get_first_values("ColumnName", str, column_count)
    if types.count(value_column_type) != 1 or types.count("Flag") > 1:
        raise header.build_error(f"needs one column of the type {value_column_type}, and at most one Flag.")
    rows, notes = file.read_table(header.get_count("NData"), column_count)
    columns = {
        column_type: [(names[i], rows[:, i]) for i in range(column_count) if types[i] == column_type]
        for column_type in column_types
    }
    values = columns[value_column_type][0][1]

    percent, scales = header.get_array("Percent", bool), header.get_array("SystScales", float)
    variances = {role: np.zeros(len(values)) for role in UNCORRELATED_ROLES}
    systematics = []
    for i, (name, column) in enumerate(columns["Error"]):
        if (role := get_column_role(name)) == "unused":
            continue
        if i not in percent:
            raise header.build_error(
                f"does not say if {name!r} is in percent. Give Percent for each Error column."
            )
        if role == "correlated" and get_column_role(name.lower()) != role and ":N" not in name:
            ambiguity = (
                f"has {name!r}, which xFitter reads as a correlated systematic. "
                f"Write {name.lower()!r}, or add :N."
            )
            if not describing:
                raise header.build_error(ambiguity)
            notes.append(f"the file {ambiguity}")
        with np.errstate(all="ignore"):
            absolute = column * scales.get(i, 1.0) * (values / 100 if percent[i] else 1)
        if not np.all(np.abs(absolute) < MAX_MAGNITUDE):
            raise header.build_error(f"makes the error {name!r} exceed 1e100. Check Percent and SystScales.")
        if role == "correlated":
            systematics.append((Systematic.parse_name(name, path), absolute))
        else:
            variances[role] += absolute**2

    has_flags = value_column_type == "Sigma" and columns["Flag"]
    return Table(
        path=path,
        name=header.get_value("Name", str, "") or get_stem(path),
        values=values,
        bins=dict(columns["Bin"]),
        variances=variances,
        shifts=combine_signed_columns(systematics, path),
        flags=np.abs(columns["Flag"][0][1]) >= 0.5 if has_flags else np.ones(len(values), dtype=bool),
        reaction=header.get_value("Reaction", str, ""),
        index=header.get_value("IndexDataset", int, 0),
        force_additive=header.get_value("ForceAdditive", bool, False),
        notes=tuple(notes),
    )


def combine_signed_columns(columns: list[tuple[Systematic, Floats]], path: Path) -> dict[str, Shifts]:
    columns_by_name: dict[str, list[tuple[Systematic, Floats]]] = {}
    for systematic, column in columns:
        columns_by_name.setdefault(systematic.name, []).append((systematic, column))
    shifts = {}
    for name, named_columns in columns_by_name.items():
        if sorted(systematic.sign for systematic, _ in named_columns) not in ([""], ["+", "-"]):
            raise InputError(
                f"{path}: the systematic {name!r} needs one column, or one with + and one with -."
            )
        columns_by_sign = {systematic.sign or "+": column for systematic, column in named_columns}
        up, down = columns_by_sign["+"], columns_by_sign.get("-", -columns_by_sign["+"])
        shifts[name] = Shifts(named_columns[0][0], (up - down) / 2, (up + down) / 2)
    return shifts
