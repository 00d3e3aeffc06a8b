"""Validated access to the nodes of commondata's YAML files."""

from pathlib import Path
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats

NULL_VALUES = (None, "", "null", "Null", "NULL", "~")

Node = dict[str, Any]


def get_required_field[T](node: Any, key: str, expected_type: type[T], location: str | Path) -> T:
    value = node.get(key) if isinstance(node, dict) else None
    if not isinstance(value, expected_type) or not value or value in NULL_VALUES:
        description = {"str": "one value", "list": "a list", "dict": "a mapping"}[expected_type.__name__]
        raise InputError(
            f"{location}: {key!r} is missing, empty or malformed. Commondata needs {description} there."
        )
    return value


def parse_finite_cells(cells: list[Any], file: Path, field_name: str, optional: bool = False) -> Floats:
    """Parse `cells` as finite numbers. With `optional`, an empty cell gives NaN."""
    try:
        numbers = np.fromiter(map(float, cells), float, len(cells))
    except TypeError, ValueError:
        numbers = np.array([_parse_number_or_nan(cell) for cell in cells])
    for i in np.flatnonzero(~np.isfinite(numbers)):
        if not (optional and cells[i] in NULL_VALUES):
            cell_text = "empty" if cells[i] in NULL_VALUES else f"{cells[i]!r:.40}"
            raise InputError(
                f"{file}: point {i + 1}: {field_name} is {cell_text}. It must be a number such as 1.5e-3."
            )
    return numbers


def _parse_number_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except TypeError, ValueError:
        return np.nan
