"""Real numbers as Fortran writes them: the exponent may have a D or, with three digits, no letter."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError

MAX_MAGNITUDE = 1e100  # keeps products of two or three values finite

# Map `_` to `?`, so that `float()` raises `ValueError` for `1_2` instead of returning 12.
_PYTHON_SPELLING = str.maketrans("dD_", "ee?")
# The decimal point distinguishes 1.0-101 from a range such as 100-200.
_BARE_EXPONENT = re.compile(r"(\.\d*)([-+]\d{3})(?!\S)")
_ADJACENT_SIGN = re.compile(r"(?<=\d)-(?=\d*\.)")


def split_adjacent_numbers(text: str) -> list[str]:
    """Tokenise fixed-width output, in which no space need precede a minus sign, as in `0.12-0.34`."""
    return _ADJACENT_SIGN.sub(" -", text).split()


def parse_numbers(cells: Sequence[str]) -> Floats:
    """The value of each cell, or NaN for a cell that is not a number."""
    texts = _BARE_EXPONENT.sub(r"\1e\2", " ".join(cells).translate(_PYTHON_SPELLING)).split()
    try:
        return np.array(texts, dtype=np.float64)
    except ValueError:
        values = np.full(len(texts), np.nan)
    for index, text in enumerate(texts):
        with suppress(ValueError):
            values[index] = float(text)
    return values


def parse_finite_numbers(cells: Sequence[str], location: str) -> Floats:
    """Raise `InputError` at `location` unless each cell is a number below `MAX_MAGNITUDE`."""
    values = parse_numbers(cells)
    if not (is_valid := np.abs(values) < MAX_MAGNITUDE).all():
        raise InputError(
            f"{location}: {cells[int(is_valid.argmin())][:40]!r} is not a number below 1e100. "
            "Write it like -1234.5."
        )
    return values


def load_regular_table(
    lines: Sequence[str], columns: range | None = None, comment_prefix: str | None = None
) -> Floats | None:
    """The fast path for whole tables. After `None`, the caller parses each line to locate the cause."""
    texts = "\n".join(lines).translate(_PYTHON_SPELLING).split("\n")
    try:
        table = np.loadtxt(texts, comments=comment_prefix, usecols=columns, ndmin=2)
    except ValueError:
        return None
    return table if np.all(np.abs(table) < MAX_MAGNITUDE) else None
