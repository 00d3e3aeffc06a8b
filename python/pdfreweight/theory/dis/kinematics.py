"""x, Q2 and y of each row of a table, from its columns and the beam energies."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.data_table import add_bins_from_table
from pdfreweight.formats.table import read_table
from pdfreweight.model.bin_variables import get_bin_edges
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.records import Bins
from pdfreweight.options.dis import DisOptions
from pdfreweight.theory.dis.points import NUCLEON_MASS

# Of Q2 = x y (s - M^2), relative. Tables round all three variables, often to two or three digits.
CONSISTENCY_TOLERANCE = 0.02

# Matched with a column's name in lower case, without punctuation.
_COLUMN_PATTERNS = {
    "x": "x|xb|xbj|bjorkenx",
    "Q2": "q2(gev2)?",
    "y": "y|inelasticity",
    "sqrt_s": "sqrts(gev)?",
    "lepton_energy": "(leptonenergy|elepton|ebeam|ee|emu|enu)(gev)?",
    "hadron_energy": "(hadronenergy|ehadron|eproton|ep)(gev)?",
    "dis_process": "(dis)?process",
    "dis_observable": "(dis)?observable",
    "dis_flavour": "(dis)?flavou?r|finalstate",
    "dis_target": "(dis)?target",
}


class Kinematics(NamedTuple):
    """Not validated. An entry is NaN if it is neither given nor derivable."""

    x: Floats
    q2: Floats
    y: Floats
    reduced_s: Floats  # s - M^2 = Q2 / (x y), from the beam energies
    notes: tuple[str, ...]

    def extend_bins(self, bins: Bins) -> Bins:
        """`bins` with the columns x, Q2 and y, so that cuts can use a derived variable."""
        names = {name.lower() for name in bins}
        columns = {"x": self.x, "Q2": self.q2, "y": self.y}.items()
        return dict(bins) | {
            name: column
            for name, column in columns
            if name.lower() not in names and not np.isnan(column).all()
        }


def read_kinematics_table(source: Any) -> Bins:
    """`source` is a path, or a mapping from names to columns, in which a scalar applies to all rows."""
    if isinstance(source, str):
        path = Path(source)
        table = read_table(path, lambda names: any(parse_column_name(n).role is Role.BIN for n in names))
        return add_bins_from_table(Measurement(path.name, np.zeros(len(table.rows))), path).bins
    try:
        names, cells = zip(*dict(source).items(), strict=True)
        columns = np.broadcast_arrays(*map(np.atleast_1d, cells))
        if columns[0].ndim != 1 or not columns[0].size:
            raise ValueError
    except TypeError, ValueError:
        raise InputError(
            "`kinematics` must be a file, or a mapping from names to non-empty columns of one length"
        ) from None
    return {str(name): column.copy() for name, column in zip(names, columns, strict=True)}


def find_column_name(names: Iterable[str], quantity: str) -> str | None:
    pattern = _COLUMN_PATTERNS[quantity]
    matches = [name for name in names if re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower()))]
    if len(matches) > 1:
        raise InputError(f"the columns {' and '.join(matches)} both give {quantity}; remove one")
    return matches[0] if matches else None


def check_single_source(option: str, value: object, column_name: str | None) -> None:
    if value is not None and column_name is not None:
        raise InputError(f"the data already define `{option}` (column {column_name}); leave the option out")


def derive_kinematics(bins: Bins, options: DisOptions) -> Kinematics:
    row_count, notes = len(next(iter(bins.values()))), list[str]()
    given = {name: _read_variable(bins, name, notes) for name in ("x", "Q2", "y")}
    reduced_s, energy_description = _compute_reduced_s(bins, options, notes)
    missing_names = [name for name, column in given.items() if column is None]
    if len(missing_names) > 1:
        raise InputError(
            f"two of the columns x, Q2 and y are required, but the bins are {', '.join(bins)}; rename them, "
            "or give a table as `kinematics`"
        )
    if missing_names and energy_description:
        notes.append(
            f"DIS: {missing_names[0]} is derived from Q2 = x y (s - M^2), with {energy_description}."
        )
    x, q2, y = (np.full(row_count, np.nan) if column is None else column for column in given.values())
    with np.errstate(all="ignore"):
        return Kinematics(
            np.where(np.isnan(x), q2 / (y * reduced_s), x),
            np.where(np.isnan(q2), x * y * reduced_s, q2),
            np.where(np.isnan(y), q2 / (x * reduced_s), y),
            np.broadcast_to(reduced_s, row_count),
            tuple(notes),
        )


def _parse_numbers(column: NDArray[Any]) -> Floats:
    """A cell that is no number becomes NaN, and is rejected only if its row passes the cuts."""

    def parse_cell(cell: Any) -> float:
        try:
            return float(cell)
        except TypeError, ValueError:
            return np.nan

    return np.array([parse_cell(cell) for cell in column.tolist()])


def _read_variable(bins: Bins, quantity: str, notes: list[str]) -> Floats | None:
    """The column of values, or else the centres of the intervals."""
    if name := find_column_name(bins, quantity):
        return _parse_numbers(bins[name])
    variables = get_bin_edges(bins)
    if not (name := find_column_name(variables, quantity)):
        return None
    low, high = (_parse_numbers(bins[edge]) for edge in variables[name])
    is_logarithmic = quantity in ("x", "Q2")
    notes.append(
        f"DIS: {quantity} is the {'geometric' if is_logarithmic else 'arithmetic'} mean of "
        f"{' and '.join(variables[name])}; the predictions are not averaged over the bins."
    )
    with np.errstate(all="ignore"):
        centres = np.sqrt(low * high) if is_logarithmic else (low + high) / 2
    return np.where((low >= 0) & (high >= low), centres, np.nan)


def _compute_reduced_s(bins: Bins, options: DisOptions, notes: list[str]) -> tuple[Floats, str]:
    """s - M^2 for a massless lepton, or NaN without energies, and a description of its source."""
    energies, descriptions = {}, []
    for option in "sqrt_s", "lepton_energy", "hadron_energy":
        value, name = getattr(options, option), find_column_name(get_bin_edges(bins), option)
        check_single_source(option, value, name)
        if value is not None or name is not None:
            energies[option] = np.asarray(_read_variable(bins, option, notes) if name else value, float)
            descriptions.append(f"the column {name}" if name else f"`{option}={value:g}`")
    description = " and ".join(descriptions)
    with np.errstate(all="ignore"):
        match energies:
            case {"sqrt_s": sqrt_s} if len(energies) == 1:
                return sqrt_s * np.abs(sqrt_s) - NUCLEON_MASS**2, description
            case {"sqrt_s": _}:
                raise InputError(f"{description} overdetermine s; give `sqrt_s` or the beam energies")
            case {"lepton_energy": lepton, "hadron_energy": hadron}:
                return 2 * lepton * (hadron + np.sqrt(hadron**2 - NUCLEON_MASS**2)), description
            case {"lepton_energy": lepton}:
                return 2 * lepton * NUCLEON_MASS, f"{description} on a target at rest"
            case {"hadron_energy": _}:
                raise InputError(f"{description} does not determine s; give `lepton_energy` too")
    return np.array(np.nan), ""


def describe_defect(kinematics: Kinematics, row: int, needs_y: bool) -> str | None:
    """The cause and the remedy if `row` is incomplete or unphysical."""
    x, q2, y, reduced_s = (float(column[row]) for column in kinematics[:4])
    for name, value in ("x", x), ("Q2", q2), *[("y", y)] * needs_y:
        if np.isnan(value):
            return (
                f"{name} is missing or not a number; give it, or the other two of x, Q2 and y with `sqrt_s` "
                "or `lepton_energy`"
            )
    remedy = "correct the row or the energies, or remove the point with `cuts`"
    if reduced_s <= 0:
        return f"s - M^2 = {reduced_s:g} GeV^2 is not positive; {remedy}"
    if not 0 < x < 1:
        return f"x = {x:g} is outside (0, 1); {remedy}"
    if not 0 < q2 < np.inf:
        return f"Q2 = {q2:g} is not positive and finite; {remedy}"
    if needs_y and not 0 < y <= 1:
        return f"y = {y:g} is outside (0, 1]; {remedy}"
    if needs_y and abs(x * y * reduced_s / q2 - 1) > CONSISTENCY_TOLERANCE:
        return (
            f"y = {y:g} differs by more than {CONSISTENCY_TOLERANCE:.0%} from Q2 / (x (s - M^2)) = "
            f"{q2 / (x * reduced_s):g}; correct the row, or omit the energies or one of x, Q2 and y"
        )
    return None
