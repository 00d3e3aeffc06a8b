"""A table of a report, and its CSV file."""

import csv
import io
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from pdfreweight._text import sanitize_text
from pdfreweight.reports.cells import Cell, Label, Math, get_csv_fields
from pdfreweight.reports.rendering import RenderedCell, render_cell

MAX_DISPLAYED_ROWS = 30  # on the page and in LaTeX, without the footer; the CSV file has all


class DisplayedRow(NamedTuple):
    cells: list[RenderedCell]
    has_rule: bool  # above it


class Table(NamedTuple):
    name: str  # the file stem
    section: str
    caption: str
    columns: Mapping[str, Label]  # CSV column name -> displayed heading
    rows: Sequence[Sequence[Cell]]
    digits: int = 3  # significant digits of plain floats
    groups: Mapping[str, Label] = {}  # CSV column name -> heading that adjacent columns share
    rules: Collection[int] = ()  # indices of the rows that have a rule above them
    footer_row_count: int = 0  # trailing rows, such as totals, which follow a rule and are never truncated
    is_printed: bool = False  # by the command
    csv_names: Mapping[str, str] = {}  # replaces derived column names, such as "value_error"

    @property
    def body_row_count(self) -> int:
        return len(self.rows) - self.footer_row_count

    @property
    def headings(self) -> list[RenderedCell]:
        return [*map(render_cell, self.columns.values())]

    @property
    def group_spans(self) -> list[tuple[RenderedCell, int]]:
        """The heading and the column count of each group. An ungrouped column has an empty heading."""
        spans = []
        for label, keys in groupby(self.columns, self.groups.get):
            column_count = len([*keys])
            spans += [(render_cell(label), column_count)] if label else [(render_cell(""), 1)] * column_count
        return spans

    @property
    def is_numeric(self) -> list[bool]:
        """For each column: whether it has no labels, or also numbers."""
        return [
            not any(isinstance(cell, (str, Math)) for cell in column)
            or not all(isinstance(cell, (str, Math, type(None))) for cell in column)
            for column in ([row[index] for row in self.rows] for index in range(len(self.columns)))
        ]

    @property
    def formatted_rows(self) -> list[list[str]]:
        return [[cell.text for cell in row.cells] for row in self.render_rows()]

    def render_rows(self, max_count: int = MAX_DISPLAYED_ROWS) -> list[DisplayedRow]:
        """The first `max_count` rows, and the footer."""
        row_count, body_count = len(self.rows), self.body_row_count
        rules = {index + row_count * (index < 0) for index in (*self.rules, body_count)} - {0}
        return [
            DisplayedRow([render_cell(cell, self.digits) for cell in self.rows[index]], index in rules)
            for index in (*range(min(body_count, max_count)), *range(body_count, row_count))
        ]

    @property
    def truncation_note(self) -> str:
        return f"The first {MAX_DISPLAYED_ROWS} of {self.body_row_count:,} rows; the CSV file has all." * (
            self.body_row_count > MAX_DISPLAYED_ROWS
        )

    def format_csv(self) -> str:
        """All rows, unrounded. A cell with several numbers has a column for each."""
        csv_columns: list[Sequence[Cell]] = []
        for index, key in enumerate(self.columns):
            cells = [row[index] for row in self.rows]
            if not any(issubclass(cell_type, tuple) for cell_type in set(map(type, cells))):
                csv_columns.append([key, *cells])
                continue
            fields = [*map(get_csv_fields, cells)]
            for suffix in sorted({suffix: None for entry in fields for suffix in entry}, key=bool):
                name = self.csv_names.get(key + suffix, key + suffix)
                csv_columns.append([name, *(entry.get(suffix) for entry in fields)])
        return format_csv_rows(zip(*csv_columns, strict=True))


def split_columns(table: Table, fits: Callable[[Table], object]) -> list[Table]:
    """The fewest tables of whole groups for which `fits` is true. Each repeats the first columns."""
    keys, spans = [*table.columns], table.group_spans
    has_values = [key in table.groups for key in keys] if table.groups else table.is_numeric
    leading_count = max(1, has_values.index(True) if any(has_values) else 1)
    boundaries = [end for end in accumulate(count for _, count in spans) if end >= leading_count]
    group_count, subtables = len(boundaries) - 1, [table]
    for part_count in range(2, group_count + 1):
        if all(map(fits, subtables)):
            break
        starts = [boundaries[math.ceil(part * group_count / part_count)] for part in range(part_count + 1)]
        subtables = [
            table._replace(
                columns={keys[index]: table.columns[keys[index]] for index in indices},
                rows=[[row[index] for index in indices] for row in table.rows],
            )
            for indices in ([*range(leading_count), *range(start, end)] for start, end in pairwise(starts))
        ]
    return subtables


def format_csv_rows(rows: Iterable[Iterable[Cell]]) -> str:
    text = io.StringIO()
    # All text is quoted, so that a spreadsheet that splits at semicolons finds no formula within a cell.
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(escape_csv_cell, row) for row in rows)
    return text.getvalue()


def escape_csv_cell(cell: Cell) -> Cell:
    """Prefix text that a spreadsheet would evaluate as a formula."""
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else sanitize_text(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
