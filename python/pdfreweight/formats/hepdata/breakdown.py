"""Tables that split the systematic uncertainty of another table into its components."""

from collections import defaultdict
from typing import Any

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.hepdata.bins import parse_position
from pdfreweight.formats.hepdata.table import MISSING, Cell, Column, Table, Uncertainties
from pdfreweight.formats.uncertainties.labels import SUM, parse_label
from pdfreweight.formats.uncertainties.units import PERCENT, parse_unit


def is_breakdown(table: Table) -> bool:
    """Whether `table` has a row for each bin and systematic, and the columns up and down."""
    if not len(table.axes) == len(table.columns) == 2:
        return False
    upper, lower = (parse_label(column.name).tokens for column in table.columns)
    return "up" in upper and "down" in lower


def add_breakdown(column: Column, breakdown: Table) -> str:
    """Replace the summed systematics of `column` with the components in `breakdown`. Returns a note."""
    bins, systematics = breakdown.axes
    up, down = breakdown.columns
    rows = {parse_position(Cell(str(row + 1))): row for row in range(len(column.values))}
    if {parse_position(cell) for cell in bins.cells} != rows.keys():
        raise breakdown.make_error(
            f"the bins of this breakdown are not numbered 1 to {len(rows)}. Give it after its own table."
        )
    sum_labels = [label for label in column.uncertainties if parse_label(label).kind == SUM]
    column.uncertainties = {
        label: sides for label, sides in column.uncertainties.items() if label not in sum_labels
    }
    existing_entries = {
        (label, row) for label, uncertainties in column.uncertainties.items() for row in uncertainties.rows
    }
    entries: dict[str, list[Any]] = defaultdict(list)
    for i, (cell, systematic) in enumerate(zip(bins.cells, systematics.cells, strict=True)):
        row = rows[parse_position(cell)]
        if (systematic.value, row) in existing_entries:
            raise InputError(
                f"{up.locate_row(i)}: this bin already has the systematic {systematic.value!r}. Keep one."
            )
        existing_entries.add((systematic.value, row))
        entries[systematic.value].append((row, _add_unit(up.values[i], up), _add_unit(down.values[i], down)))
    for label, label_entries in entries.items():
        added = Uncertainties.from_cells(*zip(*label_entries, strict=True))
        existing = column.uncertainties.get(label)
        column.uncertainties[label] = added if existing is None else existing + added
    replaced = f", instead of {format_list(sum_labels)}" if sum_labels else ""
    return f"systematics are taken from {breakdown.name}{replaced}"


def _add_unit(cell: str, column: Column) -> str:
    """`cell` with a percent sign, if the heading of `column` has one."""
    is_percent = PERCENT in (parse_unit(column.units), parse_label(column.name).unit)
    return f"{cell}%" if is_percent and cell not in MISSING and not cell.endswith("%") else cell
