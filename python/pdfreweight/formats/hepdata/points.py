"""Parsing the values and uncertainties of one dependent variable."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.hepdata.bins import parse_position
from pdfreweight.formats.hepdata.table import MISSING, Column, Mask, Table, parse_finite_cells
from pdfreweight.formats.numerals import join_lines, parse_numbers
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.conversion import compute_unit_factor
from pdfreweight.formats.uncertainties.labels import IGNORE, parse_label
from pdfreweight.formats.uncertainties.rules import Rule
from pdfreweight.formats.uncertainties.units import (
    is_abbreviated_unit,
    is_energy_unit,
    mentions_relative_uncertainties,
    parse_unit,
)

MAX_UNCERTAINTY_COUNT = 50_000_000  # points times labels


@dataclass
class Points:
    table: Table
    column: Column
    has_value: Mask  # per table row; the arrays below cover only the rows with a value
    values: Floats
    components: list[Component]
    defects: dict[int, str]  # by point: the error message, unless a cut removes the point


def read_points(table: Table, column: Column, rules: dict[str, Rule], findings: Findings) -> Points:
    has_value = np.array([text not in MISSING for text in column.values])
    if not has_value.any():
        raise table.make_error(f"all values of {column.name!r} are missing. Choose another with `column`.")
    if len(has_value) * len(column.uncertainties) > MAX_UNCERTAINTY_COUNT:
        raise table.make_error(
            f"points times labels exceed the limit of {MAX_UNCERTAINTY_COUNT}. Split the table."
        )
    for axis in table.axes:
        for row, cell in enumerate(axis.cells):
            if (cell.low or cell.high) and isinstance(parse_position(cell), str):
                raise InputError(
                    f"{column.locate_row(row)}: the bin edges {cell.low!r} and {cell.high!r} are not "
                    "numbers. Use the form 1234.5, or inf."
                )
    defects: dict[int, str] = {}  # by table row
    all_rows = np.arange(len(has_value))
    values, _ = _parse_cells(
        join_lines(column.values), all_rows, has_value, column.locate_row, defects, allow_percent=False
    )
    components = [
        _read_component(column, label, rules[label], values, has_value, defects, findings)
        for label in column.uncertainties
    ]
    point_indices = np.cumsum(has_value) - 1
    point_defects = {int(point_indices[row]): defects[row] for row in sorted(defects)}
    points = Points(table, column, has_value, values[has_value], components, point_defects)
    if ambiguity := _describe_unit_ambiguity(points):
        findings.ambiguities.append(ambiguity)
    return points


def _parse_cells(
    lines: str,
    rows: NDArray[np.intp],
    has_value: Mask,
    locate_row: Callable[[int], str],
    defects: dict[int, str],
    allow_percent: bool = True,
) -> tuple[Floats, Mask]:
    """Parse the cells of `rows`. One that is not a finite number gives 0, and an entry in `defects`."""

    def parse_lines(lines: str, rows: NDArray[np.intp], mask: Mask) -> tuple[Floats, Mask]:
        return parse_finite_cells(
            lines, lambda index: locate_row(rows[index]), row_mask=mask, allow_percent=allow_percent
        )

    mask = has_value[rows]
    with suppress(InputError):
        return parse_lines(lines, rows, mask)
    cells = lines.split("\n")
    for index in np.flatnonzero(mask & ~np.isfinite(parse_numbers(lines)[0])).tolist():
        try:
            parse_lines(f"{cells[index]}\n", rows[index : index + 1], mask[index : index + 1])
        except InputError as error:
            defects.setdefault(int(rows[index]), str(error))
            mask[index] = False
    return parse_lines(lines, rows, mask)


def _read_component(
    column: Column,
    name: str,
    rule: Rule,
    values: Floats,
    has_value: Mask,
    defects: dict[int, str],
    findings: Findings,
) -> Component:
    uncertainties, label, value_unit = column.uncertainties[name], parse_label(name), parse_unit(column.units)
    rows = uncertainties.rows

    def parse_absolute_shifts(lines: str) -> Floats:
        sizes, is_percent = _parse_cells(
            lines, rows, has_value, lambda row: f"{column.locate_row(row)}, uncertainty {name!r}", defects
        )
        factor: Floats | float = 1.0
        # The format gives an absolute uncertainty the value's unit, of which a label may repeat a part.
        is_implied = is_abbreviated_unit(label.unit, value_unit) or is_energy_unit(label.unit)
        if rule.treatment != IGNORE and sizes[~is_percent].any():
            unit = "" if is_implied else label.unit
            factor = compute_unit_factor(name, unit, rule, values[rows], value_unit, findings)
        shifts = np.zeros(len(values))
        shifts[rows] = np.where(is_percent, sizes * values[rows] / 100, sizes * factor)
        return shifts

    plus = parse_absolute_shifts(uncertainties.plus)
    if uncertainties.symmetric.all():
        return Component(name, label, rule, plus[has_value])
    minus, symmetric_rows = parse_absolute_shifts(uncertainties.minus), rows[uncertainties.symmetric]
    minus[symmetric_rows] = -plus[symmetric_rows]
    return Component(name, label, rule, plus[has_value], None if (minus == -plus).all() else minus[has_value])


def _describe_unit_ambiguity(points: Points) -> str | None:
    """An error message if uncertainties without a % sign may be percentages, as in some records."""
    unitless = [
        component
        for component in points.components
        if not (component.rule.unit or component.label.unit or component.rule.treatment == IGNORE)
        and component.size.any()
        and "%" not in (cells := points.column.uncertainties[component.name]).plus + cells.minus
    ]
    oversized_names = [item.name for item in unitless if (abs(item.plus) > 5 * abs(points.values)).all()]
    if oversized_names and points.values.any():
        cause = f"the uncertainties {format_list(oversized_names)} are many times the values"
    elif unitless and mentions_relative_uncertainties(points.table.description):
        names = format_list(item.name for item in unitless)
        cause = f"the description mentions percentages, but {names} have no % sign"
    else:
        return None
    return f"{cause}. Give their unit with the `systematics` rule '*=percent' or '*=absolute'."
