"""A table of text, LaTeX or a workbook as header, rows and columns, independent of the columns' meaning."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, get_suffix, iterate_text_blocks, read_head
from pdfreweight.formats.numerals import (
    PADDING,
    count_numerals,
    is_number,
    join_lines,
    make_text_array,
    parse_numbers,
)
from pdfreweight.formats.table_layout import HeaderPredicate, Subheader, find_layout, pad_text_columns
from pdfreweight.formats.table_lines import (
    WHITESPACE,
    Line,
    LineStore,
    TableText,
    attach_uncertainties,
    join_cells,
    split_cells,
    split_comments,
)
from pdfreweight.model.selectors import split_selectors

__all__ = ["Line", "Subheader", "Table", "is_index_sequence", "read_table"]

MAX_CELL_COUNT = 2**28  # 2 GiB as float64

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_LATEX_ROW = rb"(?m)^[^#\n&]*+&[^\n]*\\\\(?:[ \t]|\\hline|\[[^\]\n]{0,20}\])*+\r?$|^[ \t]*\\begin\{tabular"
_PARSE_BATCH_SIZE = 2**16


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]  # empty without a header
    header_line: int
    rows: LineStore
    delimiter: str
    columns: list[NDArray[Any]]  # float64 where NumPy could parse the column, otherwise str objects
    subheaders: list[Subheader] = field(default_factory=list)
    comments: Sequence[Line] = ()  # also titles and captions, but neither the header nor subheaders
    # For each column of uncertainties that `split_uncertainty_cells` added, the column of their values.
    value_column_of: dict[int, int] = field(default_factory=dict)

    def make_error(self, message: str, row: int | None = None) -> InputError:
        """An `InputError` with the line number of `row`, or by default of the header."""
        line = self.header_line if row is None else self.rows[row].number
        return InputError(f"{self.path}, line {line}: {message}")

    def get_cell(self, row: int, column: int) -> str:
        return split_cells(self.rows[row].text, self.delimiter)[column]

    def check_cells(self, is_valid: NDArray[np.bool_], column: int, reason: str) -> None:
        """Raise `InputError` with `reason` for the first cell of `column` where `is_valid` is false."""
        if not is_valid.all():
            row = int(is_valid.argmin())
            name = f"'{self.names[column]}'" if self.names else column + 1
            raise self.make_error(f"'{self.get_cell(row, column)[:40]}' in column {name} {reason}", row)

    def parse_cells(self, column: int) -> tuple[Floats, NDArray[np.bool_]]:
        """The numbers, with NaN for invalid cells, and a mask of percentages. The numbers may be a view."""
        cells = self.columns[column]
        is_percent = np.zeros(len(cells), bool)
        if cells.dtype != object:
            return cells, is_percent
        numbers = np.empty(len(cells))
        for start in range(0, len(cells), _PARSE_BATCH_SIZE):
            batch = slice(start, start + _PARSE_BATCH_SIZE)
            numbers[batch], is_percent[batch] = parse_numbers(join_lines(cells[batch].tolist()))
        return numbers, is_percent

    def parse_column(
        self, column: int, *, percent_of: Floats | None = None, allow_inf: bool = False
    ) -> Floats:
        """A column of finite numbers. Cells such as '5%' are accepted only with `percent_of`."""
        numbers, is_percent = self.parse_cells(column)
        numbers = numbers.copy()
        if is_percent.any():
            with np.errstate(all="ignore"):  # non-finite values are rejected below
                numbers[is_percent] *= np.nan if percent_of is None else percent_of[is_percent] / 100
        self.check_cells(
            ~np.isnan(numbers) if allow_inf else np.isfinite(numbers),
            column,
            "is not a finite number. Use the form -1234.5, or remove the row.",
        )
        return numbers

    def parse_matrix(self, columns: Sequence[int]) -> Floats:
        """Parse `columns` as finite numbers, into an array of shape (len(columns), rows)."""
        self.check_decimal_mark(columns)
        matrix = np.empty((len(columns), len(self.rows)))
        for row, column in zip(matrix, columns, strict=True):
            row[:] = self.parse_column(column)
        return matrix

    def parse_labels(self, column: int) -> NDArray[Any]:
        """Parse `column` as numbers if all its cells are numeric, and otherwise as text."""
        numbers, is_percent = self.parse_cells(column)
        if np.isnan(numbers).any() or is_percent.any():
            return make_text_array([str(cell).strip(PADDING) for cell in self.columns[column].tolist()])
        return numbers.copy()

    def check_decimal_mark(self, columns: Sequence[int]) -> None:
        """Reject commas and points that may be thousands separators, which would change a value 1000-fold."""
        text_columns = [self.columns[j] for j in columns if self.columns[j].dtype == object]
        comma_cells = (c for cells in text_columns for c in cells if "," in c and is_number(c.strip(PADDING)))
        if not (first_cell := next(comma_cells, None)):
            return
        remedy = "Use one decimal mark, best the point, and no thousands separators."
        for row, line in enumerate(self.rows):
            if "." in line.text:
                cells = split_cells(line.text, self.delimiter)
                if point_cell := next((cells[j] for j in columns if "." in cells[j]), None):
                    raise self.make_error(
                        f"'{point_cell}' has a point, but '{first_cell}' has a comma. {remedy}", row
                    )
        thousands_matches = (
            _THOUSANDS.fullmatch(cell.strip(PADDING)) for cell in chain([first_cell], comma_cells)
        )
        if self.delimiter != ";" and all(thousands_matches):
            row = next((row for row, line in enumerate(self.rows) if first_cell in line.text), 0)
            raise self.make_error(
                f"the comma in '{first_cell}' may mark decimals or thousands. {remedy}", row
            )

    def split_uncertainty_cells(self, is_value_name: Callable[[str], bool]) -> Table:
        """Replace each column of cells such as '262 +- 4' with columns of values and of uncertainties.

        `is_value_name` identifies the measured values. The uncertainties of bins or of theory get a prefix.
        """
        indices = [
            j
            for j, name in enumerate(self.names)
            if not name.upper().endswith(":B") and _has_uncertainty_cells(self.columns[j])
        ]
        if not indices:
            return self
        from pdfreweight.formats.uncertainty_columns import split_columns

        groups = split_columns(self, indices, is_value_name)
        names, cell_columns = zip(*(column for group in groups for column in group.columns), strict=True)
        value_column_of: dict[int, int] = {}
        sources: list[int] = []  # the original column of each new one
        for j, group in enumerate(groups):
            start = len(sources)
            sources += [j] * len(group.columns)
            if group.has_values:
                value_column_of |= dict.fromkeys(range(start + 1, len(sources)), start)
        rows, delimiter = LineStore(), self.delimiter.strip() or "\t"
        for line, *cells in zip(self.rows, *cell_columns, strict=True):
            rows.append(line.number, join_cells(cells, delimiter))
        subheaders = [
            subheader._replace(cells=[subheader.cells[j] for j in sources])
            if len(subheader.cells) == len(self.names)
            else subheader
            for subheader in self.subheaders
        ]
        columns = _read_columns(self.path, rows, delimiter, len(names))
        return Table(
            self.path,
            list(names),
            self.header_line,
            rows,
            delimiter,
            columns,
            subheaders,
            self.comments,
            value_column_of,
        )


def _has_uncertainty_cells(cells: NDArray[Any]) -> bool:
    """A sample suffices: a column that mixes them with plain numbers is rejected either way."""
    sample = cells[:: len(cells) // 64 + 1].tolist() if cells.dtype == object else []
    return any(not is_number(text := cell.strip(PADDING)) and count_numerals(text) for cell in sample)


def is_index_sequence(labels: NDArray[Any]) -> bool:
    """Whether `labels` are consecutive integers from 0 or from 1."""
    return labels.dtype.kind in "fiu" and any(
        np.array_equal(labels, np.arange(start, start + len(labels))) for start in (0, 1)
    )


def read_table(path: Path, is_header: HeaderPredicate, *, allow_subheaders: bool = False) -> Table:
    """Read a table. `is_header` distinguishes its header from a title, a comment or a data row.

    With `allow_subheaders`, the caller interprets the lines without numbers that follow the header.
    """
    layout = find_layout(path, _read_table_text(path), is_header, allow_subheaders)
    rows = layout.rows
    if len(rows) * layout.width > MAX_CELL_COUNT:
        raise InputError(
            f"{path}: {len(rows)} rows of {layout.width} cells exceed the limit of {MAX_CELL_COUNT} cells. "
            "Split the table."
        )
    try:
        columns = _read_columns(path, rows, layout.delimiter, layout.width)
    except InputError:
        if (padded_rows := pad_text_columns(rows, layout.delimiter, layout.width)) is None:
            raise
        columns = _read_columns(path, rows := padded_rows, layout.delimiter, layout.width)
    return Table(
        path,
        layout.names,
        layout.header_line or rows[0].number,
        rows,
        layout.delimiter,
        columns,
        layout.subheaders,
        layout.comments,
    )


def _read_table_text(source: Path) -> TableText:
    """Convert any container to delimited lines. The selector of FILE#SELECTOR names a sheet or a tabular."""
    path, selectors = split_selectors(source)
    suffix, selector = get_suffix(path), "#".join(selectors)
    if suffix in _WORKBOOK_SUFFIXES:
        from pdfreweight.formats.workbook import read_sheet

        return read_sheet(path, selector)
    head = read_head(path, 2**14)
    if suffix == ".tex" or (b"\\" in head and re.search(_LATEX_ROW, head)):
        from pdfreweight.formats.latex_table import read_latex_table

        return read_latex_table(path, selector)
    if selectors:
        raise InputError(f"{source}: a text file holds one table. Remove '#{selector}'.")
    return split_comments(path, iterate_text_blocks(path))


def _read_columns(path: Path, rows: LineStore, delimiter: str, width: int) -> list[NDArray[Any]]:
    """Parse `rows` with the dtypes of the first row or, if a later row does not fit them, as text."""
    first_cells = split_cells(rows[0].text, delimiter)
    inferred_dtypes = [
        "f8" if is_number(cell) and not set(cell) & set(",%dD") else "O" for cell in first_cells
    ]
    for dtypes in (inferred_dtypes, ["O"] * width) if len(first_cells) == width else ():
        try:
            return _load_columns(rows, delimiter, dtypes)
        except ValueError:
            continue
    for row in rows:
        if row.text.count('"') % 2:
            raise InputError(
                f"{path}, line {row.number}: a quotation mark is not closed. Close or remove it."
            )
        if (count := len(split_cells(row.text, delimiter))) != width:
            raise InputError(
                f"{path}, line {row.number}: expected {width} cells, found {count}. "
                "Name every column, fill every cell, and start comments with '#'."
            )
    raise InputError(f"{path}: the quoted cells cannot be split. Remove the spaces before the quotes.")


def _load_columns(rows: LineStore, delimiter: str, dtypes: list[str]) -> list[NDArray[Any]]:
    """Raises `ValueError` if a row does not fit `dtypes`."""
    blocks: Iterable[str] = rows.iterate_blocks()
    if delimiter == WHITESPACE:
        blocks = map(attach_uncertainties, blocks)
    intern_cell = lru_cache(2**16)(str)  # equal cells share one object
    fields = [(str(column), dtype) for column, dtype in enumerate(dtypes)]
    records = np.loadtxt(
        (text for block in blocks for text in block.split("\n")),  # a generator lets Python handle SIGINT
        dtype=fields,
        delimiter=None if delimiter == WHITESPACE else delimiter,
        converters={j: intern_cell for j, dtype in enumerate(dtypes) if dtype == "O"},
        comments=None,
        quotechar='"',
        ndmin=1,
    )
    if len(records) != len(rows):
        raise ValueError("an unclosed quote merges the following lines")
    return [records[name] for name, _ in fields]
