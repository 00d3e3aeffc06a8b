"""HEPData's CSV: '#:' metadata lines, then one block of rows per dependent variable, or one for all."""

import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count, islice, zip_longest

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.hepdata.csv_qualifiers import Qualifier, count_qualified_variables, split_qualifier
from pdfreweight.formats.hepdata.table import (
    MISSING,
    Axis,
    Cell,
    Column,
    Table,
    Uncertainties,
    make_unique_name,
    split_units,
)
from pdfreweight.formats.numerals import is_number, join_lines
from pdfreweight.formats.table_lines import COMMENT, WHITESPACE, Line, split_quoted_cells

_METADATA = re.compile(
    r'^[ \t]*"?#: *(table_doi|name|description|data_file|data_license|keyword [^:,\n]*):(.*)', re.I | re.M
)
_LINE = re.compile(r"(.*)\n?")
_CACHE_SIZE = 2**14  # above the number of bins of the largest matrix
_BATCH_SIZE = 256  # maximum number of rows stored as separate cells


@dataclass
class _Block:
    qualifiers: list[str]  # the lines, without '#:'
    header: list[str]
    line: int
    row_lines: array[int] = field(default_factory=partial(array, "I"))
    # The line of the first row with each (cell count, cell count without trailing empty cells).
    row_shapes: dict[tuple[int, int], int] = field(default_factory=dict)
    _pending_rows: list[list[str]] = field(default_factory=list)
    _batches: list[list[str]] = field(default_factory=list)

    def add_row(self, line: int, cells: list[str]) -> None:
        if len(self._pending_rows) == _BATCH_SIZE:
            self._batches.append(_transpose_rows(self._pending_rows))
            self._pending_rows = []
        self._pending_rows.append(cells)
        self.row_lines.append(line)
        self.row_shapes.setdefault((len(cells), _count_filled_cells(cells)), line)

    def join_columns(self) -> list[str]:
        """Each column as one string with a line per row."""
        return list(map("".join, zip(*self._batches, _transpose_rows(self._pending_rows), strict=False)))


def _transpose_rows(rows: list[list[str]]) -> list[str]:
    return list(map(join_lines, zip(*rows, strict=False)))


def parse_metadata(text: str) -> dict[str, str]:
    metadata, entries = {}, _find_metadata_entries(text)
    for entry, next_entry in zip_longest(entries, entries[1:]):
        key = entry[1].lower()
        # The further lines of a description have no '#:'.
        value = text[entry.start(2) : next_entry.start()] if key == "description" and next_entry else entry[2]
        metadata[key] = " ".join(value.split()).strip(' ,;"')
    return metadata


def _find_metadata_entries(text: str) -> list[re.Match[str]]:
    end = text.find("\n", text.rfind("#:") + 1)  # avoids searching the data rows
    return list(_METADATA.finditer(text, 0, len(text) if end < 0 else end))


def parse_csv_table(text: str, location: str, name: str) -> Table:
    if [entry[1].lower() for entry in _find_metadata_entries(text)].count("name") > 1:
        raise InputError(f"{location}: the file holds several tables. Give each in a file of its own.")
    blocks, delimiter = _split_blocks(text, location)
    # Each block ends with an empty line, unless one block holds all dependent variables.
    is_unpacked = len(blocks) > 1 or text.endswith("\n\n")
    parts = [_parse_variables(block, delimiter, is_unpacked, location) for block in blocks]
    axes = parts[0][0]
    if any(block_axes != axes for block_axes, _ in parts):
        raise InputError(f"{location}: the blocks differ in their bins. Write '-' for a missing value.")
    metadata = parse_metadata(text)
    columns = [column for _, block_columns in parts for column in block_columns]
    return Table(location, metadata.get("name") or name, metadata.get("description", ""), axes, columns)


def _split_blocks(text: str, location: str) -> tuple[list[_Block], str]:
    content = list(islice((line.text for line in _iterate_lines(text) if not _is_comment(line.text)), 2))
    if len(content) < 2:
        raise InputError(
            f"{location}: no header and rows follow the lines of '#:'. Download the table again."
        )
    delimiter = next(
        (candidate for candidate in ";\t," if candidate in content[0] and candidate in content[1]),
        WHITESPACE if len(content[1].split()) > 1 else ",",
    )

    blocks: list[_Block] = []
    qualifiers: list[str] = []
    for line in _iterate_lines(text):
        if _is_comment(line.text):
            if "#:" in line.text:
                qualifiers.append(line.text.replace("#:", "", 1).strip())
            continue
        cells = _split_cells(line.text, delimiter)
        if not blocks or _is_next_header(cells, blocks[0].header):
            blocks.append(_Block(qualifiers, cells, line.number))
            qualifiers = []
            continue
        if delimiter == ";":
            cells = [cell.replace(",", ".") if is_number(cell) else cell for cell in cells]
        blocks[-1].add_row(line.number, cells)
    return blocks, delimiter


def _is_comment(text: str) -> bool:
    """A header may start with '#' too, as ROOT's '#eta' does."""
    return (
        "#" in text
        and COMMENT.match(text) is not None
        and ("#:" in text or not re.search(r' (LOW|\+)"?[,;\t]', text))
    )


def _iterate_lines(text: str) -> Iterator[Line]:
    """The lines after the metadata. Those that a line break within a quoted name separates are joined."""
    # A description may span several lines, so everything before the last metadata key is skipped.
    start = max((match.end() for match in _find_metadata_entries(text)), default=0)
    texts = (match[1] for match in _LINE.finditer(text, start))
    lines = map(Line, count(text.count("\n", 0, start) + 1), texts)
    iterator = (line for line in lines if line.text.strip(' \t,;"'))
    for line in iterator:
        parts = [line.text]
        is_open = line.text.count('"') % 2 and not _is_comment(line.text)
        while is_open and (next_line := next(iterator, None)):
            parts.append(next_line.text)
            is_open = not next_line.text.count('"') % 2
        yield Line(line.number, " ".join(parts)) if len(parts) > 1 else line


def _is_next_header(cells: list[str], first_header: list[str]) -> bool:
    """A block starts with the same independent variable or, if there is none, with any name."""
    if cells[0] == first_header[0]:
        return any(not is_number(cell) and cell not in MISSING for cell in cells[1:]) or not any(cells[1:])
    return (
        _lacks_axes(first_header) and _lacks_axes(cells) and not (is_number(cells[0]) or cells[0] in MISSING)
    )


def _lacks_axes(header: list[str]) -> bool:
    return not any(header[1:2]) or header[1].endswith(" +")


def _split_cells(text: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:  # a unit, LOW, HIGH, + or - belongs to the preceding name
        is_header = not is_number(text.split()[0])
        return re.findall(r"\S+(?: +(?:\[\S*\]|LOW|HIGH|[+-])(?!\S))*", text) if is_header else text.split()
    cells = split_quoted_cells(text, delimiter)
    return cells if text.split() == [text] else [" ".join(cell.split()) for cell in cells]


def _count_filled_cells(cells: list[str]) -> int:
    """The length of `cells` without trailing empty ones, which spreadsheets add."""
    if cells[-1]:
        return len(cells)
    return next((length for length in range(len(cells), 0, -1) if cells[length - 1]), 0)


def _parse_variables(
    block: _Block, delimiter: str, is_unpacked: bool, location: str
) -> tuple[list[Axis], list[Column]]:
    header, rows = block.header, block.row_lines
    if not rows or all(map(is_number, filter(None, header))):
        raise InputError(
            f"{location}, line {block.line}: expected a header and rows. Download the table again."
        )
    width = _count_filled_cells(header)
    if len(header) > width and any(filled_count > width for _, filled_count in block.row_shapes):
        width += not header[width - 1].endswith(" -")  # the values of a matrix often have no name
    for (cell_count, filled_count), line in block.row_shapes.items():
        if cell_count < width or filled_count > width:
            raise InputError(
                f"{location}, line {line}: expected {width} cells, found {cell_count}. "
                "Separate the cells with commas, and write decimals with a point."
            )
    names = [*header[:width], "", ""]
    texts = block.join_columns()
    row_indices, is_symmetric = np.arange(len(rows)), np.zeros(len(rows), bool)

    # A variable spans its value column and the following columns of its edges or uncertainties.
    groups: list[tuple[Axis, Column]] = []
    counts: dict[str, int] = {}
    j = 0
    while j < width:
        first, second, third = (name.lower() for name in names[j : j + 3])
        if groups and first.endswith("+") and second == first[:-1] + "-" and first[-2:-1] in " ":
            uncertainties = groups[-1][1].uncertainties
            label = make_unique_name(names[j][:-1].strip() or "error", uncertainties, counts)
            uncertainties[label] = Uncertainties(
                row_indices, texts[j], _merge_signs(texts[j + 1]), is_symmetric
            )
            j += 2
            continue
        if first.endswith((" +", " -")) and groups and groups[-1][1].uncertainties:
            raise InputError(
                f"{location}, line {block.line}: {names[j]!r} has no column for the opposite sign. Add it."
            )
        name, units = split_units(names[j])
        is_edges = first.endswith(" low") and second.endswith(" high")
        column_count = 2 if is_edges else 3 if second == f"{first} low" and third == f"{first} high" else 1
        cells = [_split_lines(text) for text in texts[j : j + column_count]]
        axis_name, axis_units = split_units(names[j][:-4]) if is_edges else (name, units)
        # A later single column gets its cells below, if it is an independent variable.
        cell_fields = [[""] * len(rows)] * is_edges + cells
        axis = Axis(axis_name, _build_cells(*cell_fields) if column_count > 1 or j == 0 else [], axis_units)
        groups.append((axis, Column(name, units, [], cells[0], lambda i: f"{location}, line {rows[i]}")))
        counts = {}
        j += column_count

    qualifiers = [split_qualifier(text, delimiter) for text in block.qualifiers]
    start = _count_axes(groups, qualifiers, is_unpacked)
    for axis, column in groups[:start]:
        axis.cells = axis.cells or _build_cells(column.values)
    columns = [column for _, column in groups[start:]]
    for name, values in qualifiers:
        if len(columns) == 1 and values:
            values = [", ".join(values) if delimiter == "," else delimiter.join(values)]
        if len(values) == len(columns):
            for column, value in zip(columns, values, strict=True):
                column.qualifiers.append((split_units(name)[0], value))
    return [axis for axis, _ in groups[:start]], columns


def _merge_signs(lines: str) -> str:
    """HEPData negates the text '+0.8%' as '-+0.8%', and formerly negated '-0.8%' as '--0.8%'."""
    lines = lines.replace("-+", "-")
    return re.sub(r"(?m)^--(?=[\d.])", "", lines) if "--" in lines else lines


def _split_lines(text: str) -> list[str]:
    """Equal lines share one string, since a matrix repeats each bin many times."""
    return list(map(lru_cache(_CACHE_SIZE)(str), text.split("\n")[:-1]))


def _build_cells(*fields: list[str]) -> list[Cell]:
    return list(map(lru_cache(_CACHE_SIZE)(_build_cell), *fields, strict=True))


def _build_cell(value: str, low: str = "", high: str = "") -> Cell:
    """In an axis with edges, HEPData repeats a label such as 'total' as both edges."""
    return Cell(value) if value == low == high and value not in MISSING else Cell(value, low, high)


def _count_axes(groups: list[tuple[Axis, Column]], qualifiers: list[Qualifier], is_unpacked: bool) -> int:
    """Infer the number of independent variables from the uncertainties, edges, qualifiers and shape."""
    indices_with_uncertainties = [i for i, (_, column) in enumerate(groups) if column.uncertainties]
    first_cells = groups[0][0].cells
    if not indices_with_uncertainties and len(groups) - 1 == len(first_cells) == len(set(first_cells)) > 1:
        return 1  # a matrix in wide form
    column_count = count_qualified_variables(qualifiers, is_unpacked)
    indices_with_edges = [i for i, (axis, _) in enumerate(groups) if any(cell.low for cell in axis.cells)]
    axis_count = max(len(groups) - column_count, 1, *(i + 1 for i in indices_with_edges))
    return min([axis_count, len(groups) - 1, *indices_with_uncertainties])
