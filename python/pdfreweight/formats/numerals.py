"""Parsing table cells as numbers, with decimal commas, Fortran exponents and percent signs."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight.formats.files import Floats

PADDING = " \t\N{NO-BREAK SPACE}\"'"
_NUMBER = re.compile(r"[+-]?((\d+(\.\d*|,\d+)?|[.,]\d+)([ed][+-]?\d+)?|inf|nan) ?%?", re.IGNORECASE)
PLUS_MINUS = r"(?:[\N{PLUS-MINUS SIGN}\N{MINUS-OR-PLUS SIGN}]|\+/?[-\N{EN DASH}]|\\pm(?![a-z]))"
MAGNITUDE = r"(?:\d++(?:\.\d*+|,\d++)?|\.\d++)(?:[eEdD][+-]?\d{1,3})?"
_UNCERTAINTY_MARKS = frozenset("\N{PLUS-MINUS SIGN}\N{MINUS-OR-PLUS SIGN}+(^\\")
_UNCERTAIN_START = (
    rf"[$({{\s]*+(?:[+-]?{MAGNITUDE})?(?:[$\s{{}}(]|\\[,; ])*+"
    rf"(?:{PLUS_MINUS}[$\s]*+\.?\d|[\^_]\{{?\s*+[+-]\s*+\.?\d|(?<=\d\()\d[\d.]*+\)"
    rf"|\+\s*+{MAGNITUDE}%?[\s/,]*+[-\N{{EN DASH}}]\s*+\.?\d"
    rf"|[-\N{{EN DASH}}]{MAGNITUDE}%?[\s/]*+\+\.?\d)"
)
# `_` maps to `?`, so that `float()` raises `ValueError` for `1_2` instead of returning 12.
_TO_PYTHON_SYNTAX = str.maketrans(",dD_", ".ee?")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def count_numerals(cell: str) -> int:
    """1 for a number, the count of numbers in a cell such as '262 +- 4' or '+4 -3', and 0 for text."""
    if is_number(cell):
        return 1
    # The first two tests spare most headers the compilation of the pattern.
    if _UNCERTAINTY_MARKS.isdisjoint(cell) or cell[0].isalpha() or not re.match(_UNCERTAIN_START, cell):
        return 0
    return len(re.findall(MAGNITUDE, cell))


def parse_number(cell: str) -> float:
    """The value of a `cell` that satisfies `is_number`, ignoring a percent sign."""
    return float(cell.translate(_TO_PYTHON_SYNTAX).rstrip("%"))


def parse_numbers(lines: str) -> tuple[Floats, NDArray[np.bool_]]:
    """Parse newline-terminated `lines`. Returns the values, NaN if invalid, and a mask of percentages."""
    lines = lines.translate(_TO_PYTHON_SYNTAX)
    cells = lines.split("\n")[:-1]
    is_percent = np.zeros(len(cells), bool)
    if "%" in lines:
        is_percent[:] = [cell.rstrip(PADDING).endswith("%") for cell in cells]
    try:
        stripped_cells = lines.replace("%\n", "\n").split("\n") if is_percent.any() else cells
        return np.fromiter(map(float, stripped_cells), np.float64, len(cells)), is_percent
    except ValueError:
        cells = [cell.strip(PADDING) for cell in cells]
        return np.array([parse_number(cell) if is_number(cell) else np.nan for cell in cells]), is_percent


def join_lines(cells: Iterable[str]) -> str:
    return "\n".join([*cells, ""])


def make_text_array(labels: Sequence[str]) -> NDArray[Any]:
    """An array of fixed-width strings or, if a long label would pad all others, of variable-width ones."""
    padded_size = len(labels) * max(map(len, labels), default=0)
    is_compact = padded_size <= 2**20 + 4 * sum(map(len, labels))
    return np.array(labels, dtype=str if is_compact else np.dtypes.StringDType())
