"""Columns of the central prediction at several scale choices, which their headers identify."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.files import PathLike
from pdfreweight.formats.numerals import is_number
from pdfreweight.formats.table import Table, read_table
from pdfreweight.model.predictions import SCALE_FACTORS
from pdfreweight.model.records import Bins

type ScaleFactors = tuple[float, float]  # (xi_r, xi_f)

_CENTRAL = (1.0, 1.0)
# 'mur05' may mean 0.5 or 5, so a leading zero needs a decimal mark.
_FACTOR = r"(?:mu|xi|k)_?([rf])[ _=]*((?:0|[1-9]\d*)(?:[.p]\d+)?)(?![\d.])[ _,;]*"


class ScaleRatios(NamedTuple):
    values: Floats  # (6, rows): the prediction at each of `SCALE_FACTORS` over the central one
    bins: Bins


def format_scale_column(factors: ScaleFactors) -> str:
    return "mur{:g}_muf{:g}".format(*factors)


def parse_scale_column(name: str) -> ScaleFactors | None:
    """(2, 0.5) for 'mur2_muf0.5' or 'MUF=0.5 MUR=2'. A scale that is not named has the factor 1."""
    name = name.partition(" # ")[0].strip().lower()
    if not re.fullmatch(f"(?:{_FACTOR}){{1,2}}", name):
        return None
    pairs = re.findall(_FACTOR, name)
    factors = {scale: float(number.replace("p", ".")) for scale, number in pairs}
    return (factors.get("r", 1.0), factors.get("f", 1.0)) if len(factors) == len(pairs) else None


def find_scale_columns(table: Table) -> dict[ScaleFactors, int]:
    """The index of each column of a scale choice. If there is one, all of `SCALE_FACTORS` are required."""
    columns: dict[ScaleFactors, int] = {}
    for index, name in enumerate(table.names):
        if (factors := parse_scale_column(name)) and columns.setdefault(factors, index) != index:
            raise table.make_error(f"the scale choice {format_scale_column(factors)} has two columns.")
    if columns:
        _require_columns(table, columns, SCALE_FACTORS)
    return columns


def _require_columns(
    table: Table, columns: dict[ScaleFactors, int], required: tuple[ScaleFactors, ...]
) -> None:
    if missing_names := [format_scale_column(factors) for factors in required if factors not in columns]:
        raise table.make_error(
            f"the header has no column {', '.join(missing_names)}. Name each column of scale variations by "
            "its factors on the renormalisation and factorisation scales."
        )


def parse_scale_variations(table: Table, columns: dict[ScaleFactors, int], central: Floats) -> Floats:
    """(6, rows), relative to `central` if the table has no central scale choice, and else rescaled to it.

    An invalid cell gives NaN, because a cut may still remove its row.
    """
    table.check_decimal_mark([*columns.values()])
    numbers = {}
    for factors, index in columns.items():
        values, is_percent = table.parse_cells(index)
        numbers[factors] = np.where(is_percent, np.nan, values)
    variations = np.array([numbers[factors] for factors in SCALE_FACTORS])
    with np.errstate(all="ignore"):
        return variations * (central / numbers[_CENTRAL]) if _CENTRAL in numbers else variations


def read_scale_ratios(path: PathLike) -> ScaleRatios:
    table = read_table(Path(path), lambda names: not all(map(is_number, names)))
    columns = find_scale_columns(table)
    for index, name in enumerate(table.names):
        if name.lower() in ("central", "nominal"):
            columns.setdefault(_CENTRAL, index)
    _require_columns(table, columns, (_CENTRAL, *SCALE_FACTORS))
    bins = {
        column.name: table.parse_labels(index)
        for index, column in enumerate(map(parse_column_name, table.names))
        if column.role is Role.BIN and index not in columns.values()
    }
    return ScaleRatios(parse_scale_variations(table, columns, np.ones(len(table.rows))), bins)
