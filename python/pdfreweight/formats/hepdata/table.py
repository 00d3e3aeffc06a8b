"""A HEPData table with its cells as strings, independent of the file format."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._text import format_list as format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.numerals import join_lines, parse_numbers

MAX_MAGNITUDE = 1e75  # keeps the square of a percentage of a value finite
MISSING = frozenset(["", "-", "--", "~", "null", "None"])
_MISSING_LINE = re.compile(rf"\n(?:{'|'.join(MISSING)})(?=\n)")
_STRICT_SYNTAX = str.maketrans("\N{MINUS SIGN},\"'", "-???")  # a comma may be a thousands separator

Mask = NDArray[np.bool_]


class Cell(NamedTuple):
    value: str
    low: str = ""
    high: str = ""


@dataclass
class Axis:
    """An independent variable."""

    name: str
    cells: list[Cell]
    units: str = ""

    @property
    def heading(self) -> str:
        """The name with its units, unless it already contains them."""
        is_stated = any(
            form.format(normalise_text(self.units)) in normalise_text(self.name) for form in ("[{}]", "({})")
        )
        return f"{self.name} [{self.units}]" if self.units and not is_stated else self.name


@dataclass
class Uncertainties:
    """The uncertainties with one label.

    `plus` and `minus` are each one string with a line per entry of `rows`, which takes less time and memory
    than millions of strings.
    """

    rows: NDArray[np.intp]
    plus: str
    minus: str
    symmetric: Mask  # true where the line of `minus` is empty and means -plus

    @classmethod
    def from_cells(
        cls, rows: Sequence[int], plus: Sequence[str], minus: Sequence[str | None]
    ) -> Uncertainties:
        """An entry of `minus` is `None` if the uncertainty is symmetric."""
        symmetric = np.array([text is None for text in minus])
        return cls(np.array(rows), join_lines(plus), join_lines([text or "" for text in minus]), symmetric)

    def __add__(self, other: Uncertainties) -> Uncertainties:
        symmetric = np.append(self.symmetric, other.symmetric)
        return Uncertainties(
            np.append(self.rows, other.rows), self.plus + other.plus, self.minus + other.minus, symmetric
        )


@dataclass
class Column:
    """A dependent variable."""

    name: str
    units: str
    qualifiers: list[tuple[str, str]]
    values: list[str]
    locate_row: Callable[[int], str]  # the location of a row, for messages
    uncertainties: dict[str, Uncertainties] = field(default_factory=dict)


@dataclass
class Table:
    location: str
    name: str
    description: str
    axes: list[Axis]
    columns: list[Column]

    def __post_init__(self) -> None:
        row_counts = {len(axis.cells) for axis in self.axes} | {len(column.values) for column in self.columns}
        if not self.columns or row_counts == {0}:
            raise self.make_error("the table has no values. Give a table with data.")
        if len(row_counts) > 1:
            raise self.make_error(
                f"the variables differ in length ({min(row_counts)} and {max(row_counts)} rows). "
                "Write '-' for a missing value, or download the table again."
            )

    def make_error(self, message: str) -> InputError:
        return InputError(f"{self.location}: {message}")

    def select_columns(self, choice: str | None, option: str) -> list[Column]:
        """The column with the number, name or qualifier `choice`, or several for numbers such as '1,2'."""
        if choice is None and len(self.columns) == 1:
            return self.columns
        selector = normalise_text(choice or "")
        column_by_number = {str(number): column for number, column in enumerate(self.columns, 1)}
        if all(number in column_by_number for number in selector.split(",")):
            return [column_by_number[number] for number in dict.fromkeys(selector.split(","))]
        matches = [column for column in self.columns if choice and choice in _list_aliases(column)] or [
            column
            for column in self.columns
            if selector and selector in map(normalise_text, _list_aliases(column))
        ]
        if len(matches) == 1:
            return matches
        cause = f"{choice!r} matches {len(matches) or 'none'} of the" if choice else "there are several"
        raise self.make_error(
            f"{cause} dependent variables: {self.format_column_list()}. Choose with {option}."
        )

    def format_column_list(self) -> str:
        common_qualifiers = set.intersection(*(set(column.qualifiers) for column in self.columns))
        distinct_qualifiers = [
            [
                f"[{name}={value}]"
                for name, value in column.qualifiers
                if (name, value) not in common_qualifiers
            ]
            for column in self.columns
        ]
        return format_list(
            " ".join([f"{i + 1}: {column.name}", *distinct_qualifiers[i]])
            for i, column in enumerate(self.columns)
        )


def _list_aliases(column: Column) -> list[str]:
    pairs = column.qualifiers
    return [column.name, *(value for _, value in pairs), *(f"{name}={value}" for name, value in pairs)]


def split_units(heading: str) -> tuple[str, str]:
    """Split 'PT [GEV]' into the name and the units."""
    name, bracket, units = heading.rpartition(" [")
    return (name.strip(), units[:-1]) if bracket and units.endswith("]") else (heading.strip(), "")


def normalise_text(text: str) -> str:
    return "".join(text.lower().split())


def make_unique_name(name: str, existing_names: Container[str], counts: dict[str, int]) -> str:
    """The first of NAME, NAME_2, NAME_3, ... not in `existing_names`. `counts` caches the last suffixes."""
    candidate = name
    while candidate in existing_names:
        counts[name] = counts.get(name, 1) + 1
        candidate = f"{name}_{counts[name]}"
    return candidate


def parse_finite_cells(
    lines: str, locate_row: Callable[[int], str], *, row_mask: Mask | bool = True, allow_percent: bool = True
) -> tuple[Floats, Mask]:
    """Parse `lines` into finite values and a mask of percentages. Missing and masked-out cells give 0."""
    if lines.isascii():  # most columns have only plain numbers, which the core converts much faster
        values = _core.parse_number_lines(lines.encode())[0]
        if (abs(values) < MAX_MAGNITUDE).all():
            return np.where(row_mask, values, 0), np.zeros(len(values), bool)
    lines = _MISSING_LINE.sub("\n0", f"\n{lines}")[1:]
    values, is_percent = parse_numbers(lines.translate(_STRICT_SYNTAX))
    values = np.where(row_mask, values, 0)
    is_valid = (abs(values) < MAX_MAGNITUDE) & (allow_percent | ~is_percent)
    if not is_valid.all():
        invalid_row = int(is_valid.argmin())
        text = lines.split("\n")[invalid_row]
        raise InputError(
            f"{locate_row(invalid_row)}: {text[:40]!r} is not a valid number. "
            "Use the form -1234.5, or '-' if it is missing."
        )
    return values, is_percent
