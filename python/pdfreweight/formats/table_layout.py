"""Finding the delimiter, the header and the first data row among the lines of a table."""

from collections import deque
from collections.abc import Callable, Sequence
from heapq import merge
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.formats.numerals import count_numerals
from pdfreweight.formats.table_lines import WHITESPACE, Line, LineStore, TableText, split_cells

MAX_COLUMNS = 100_000
MAX_TITLE_LINES = 1_000
MAX_NAME_LENGTH = 1_000

_DELIMITERS = (";", "\t", ",", "&", WHITESPACE)  # in order of precedence

type HeaderPredicate = Callable[[list[str]], bool]


class Subheader(NamedTuple):
    """A line between the header and the first data row, such as a row of units."""

    number: int
    cells: list[str]  # one per column, if the line can be aligned with the header
    is_comment: bool


class Layout(NamedTuple):
    delimiter: str
    width: int
    header_line: int  # 0 without a header
    names: list[str]
    subheaders: list[Subheader]
    comments: LineStore
    rows: LineStore


def find_layout(path: Path, text: TableText, is_header: HeaderPredicate, allow_subheaders: bool) -> Layout:
    """The returned rows are `text.lines`, from which all preceding lines are removed."""
    rows = text.lines
    delimiter, width = _find_delimiter(rows[:-4:-1], [text.delimiter] if text.delimiter else _DELIMITERS)
    if width > MAX_COLUMNS:
        raise InputError(f"{path}: {width} columns exceed the limit of {MAX_COLUMNS}. Use a .npy file.")
    leading_lines = _find_leading_lines(path, rows, delimiter, width)
    first_number = leading_lines[-1].number
    leading_comments = list(
        deque(takewhile(lambda line: line.number < first_number, text.comments), MAX_TITLE_LINES)
    )
    header, names = _find_header(leading_lines, leading_comments, delimiter, width, is_header)
    header_line = header.number if header else 0
    if max(map(len, names), default=0) > MAX_NAME_LENGTH:
        raise InputError(
            f"{path}, line {header_line}: a column name exceeds the limit of {MAX_NAME_LENGTH} characters."
        )
    # Several rows of LaTeX may share a line number, so the header is located by identity.
    header_index = next((i for i, line in enumerate(leading_lines) if line is header), None)
    if header_index is None:
        title_count = (
            sum(line.number < header_line for line in leading_lines) if header else len(leading_lines) - 1
        )
        titles, body_lines = leading_lines[:title_count], leading_lines[title_count:]
    else:
        titles, body_lines = leading_lines[:header_index], leading_lines[header_index + 1 :]
    text_lines, comments = [], []
    if allow_subheaders and header_line:
        text_lines = list(
            takewhile(
                lambda line: not any(map(count_numerals, split_cells(line.text, delimiter))), body_lines
            )
        )
        comments = [line for line in leading_comments if line.number > header_line]
    subheaders = sorted(
        [_split_subheader(line, delimiter, len(names), False) for line in text_lines]
        + [_split_subheader(line, delimiter, len(names), True) for line in comments]
    )
    rows.remove_first(len(leading_lines) - len(body_lines) + len(text_lines))
    if not rows:
        raise InputError(f"{path}, line {header_line}: no rows follow the header. Add a row per point.")

    used_numbers = {line.number for line in comments}
    if header_index is None:  # the header is a comment
        used_numbers.add(header_line)
    other_comments = LineStore(
        merge(titles, (line for line in text.comments if line.number not in used_numbers))
    )
    return Layout(delimiter, len(names) or width, header_line, names, subheaders, other_comments, rows)


def pad_text_columns(rows: LineStore, delimiter: str, width: int) -> LineStore | None:
    """Complete the rows that leave final columns of remarks empty. `None` if a row may lack a number."""
    if delimiter == WHITESPACE:
        return None
    min_length, max_length, numeric_length = width, 0, 0
    padded_rows = LineStore()
    for number, text in rows:
        cells = split_cells(text, delimiter)
        min_length, max_length = min(min_length, len(cells)), max(max_length, len(cells))
        indices = (j for j in range(len(cells), numeric_length, -1) if count_numerals(cells[j - 1]))
        numeric_length = next(indices, numeric_length)
        if numeric_length > min_length:
            return None
        padded_rows.append(number, text + delimiter * (width - len(cells)))
    return padded_rows if min_length < max_length == width else None


def _find_delimiter(lines: Sequence[Line], delimiters: Sequence[str]) -> tuple[str, int]:
    """The delimiter that gives most numbers in `lines`, and their most common width."""
    best_score, layout = (0, 0), (delimiters[-1], 0)
    for delimiter in delimiters:
        sample = [
            split_cells(line.text, delimiter)
            for line in lines
            if delimiter in line.text or delimiter == delimiters[-1]
        ]
        counts = [list(map(count_numerals, cells)) for cells in sample]
        score = (sum(map(sum, counts)), -sum(row_counts.count(0) for row_counts in counts if any(row_counts)))
        if score > best_score:
            widths = [len(row_counts) for row_counts in counts if any(row_counts)]
            best_score, layout = score, (delimiter, max(widths, key=widths.count))
    return layout


def _find_leading_lines(path: Path, lines: LineStore, delimiter: str, width: int) -> list[Line]:
    """The lines up to the first one that is not a title. That may be a short row, which is rejected later."""
    counts = (
        [bool(count_numerals(cell)) for cell in split_cells(line.text, delimiter)]
        for line in islice(lines, MAX_TITLE_LINES + 3)
    )
    for index, (is_numeric, next_is_numeric) in enumerate(pairwise(chain(counts, [[True]]))):
        matches_width = any(is_numeric) and len(is_numeric) == width and any(next_is_numeric)
        if matches_width or 2 * sum(is_numeric) > len(is_numeric):
            return list(islice(lines, index + 1))
    raise InputError(f"{path}: no table of numbers found. Give a header and a row of numbers per point.")


def _find_header(
    leading_lines: list[Line], comments: list[Line], delimiter: str, width: int, is_header: HeaderPredicate
) -> tuple[Line | None, list[str]]:
    """The header and its names, or (None, []). `leading_lines` ends with the first numeric line."""
    counts = [count_numerals(cell) or 1 for cell in split_cells(leading_lines[-1].text, delimiter)]
    numeral_count = sum(counts)

    def is_accepted(names: list[str]) -> bool:
        return max(map(len, names)) <= MAX_NAME_LENGTH and is_header(names)

    for line in leading_lines + comments[::-1]:
        # numpy.savetxt writes the header verbatim, so its delimiter may differ from that of the rows.
        for candidate in dict.fromkeys((delimiter, *_DELIMITERS)):
            names = _split_header(line.text, candidate)
            if len(names) == width and is_accepted(names):
                return line, names
            # 'value stat' may name the numbers of the one cell '262 +- 4'.
            if len(names) == numeral_count > len(counts) and is_accepted(names):
                iterator = iter(names)
                return line, [" \N{PLUS-MINUS SIGN} ".join(islice(iterator, n)) for n in counts]
    # Return a header of the wrong width, so that it is reported: without it, bins would be read as values.
    for line in leading_lines[-2:-1]:
        names = _split_header(line.text, delimiter)
        if len(names) == width or (1 < len(names) <= MAX_COLUMNS and is_accepted(names)):
            return line, names
    return None, []


def _split_header(text: str, delimiter: str) -> list[str]:
    names: list[list[str]] = []
    for name in split_cells(text, delimiter):
        if delimiter == WHITESPACE and names and name.startswith(("(", "[", "%")):
            names[-1].append(name)  # a unit
        else:
            names.append([name])
    return list(map(" ".join, names))


def _split_subheader(line: Line, delimiter: str, width: int, is_comment: bool) -> Subheader:
    is_comment = is_comment or line.text.startswith("#")  # '#,,%' resembles a spreadsheet's '###'
    text = line.text.removeprefix("#")
    for candidate in (delimiter, *_DELIMITERS) if is_comment else ():
        if len(cells := split_cells(text, candidate)) == width:
            return Subheader(line.number, cells, is_comment)
    cells = split_cells(text, delimiter)
    is_aligned = delimiter != WHITESPACE and (len(cells) > 1 or not is_comment)
    return Subheader(line.number, cells + [""] * (width - len(cells)) if is_aligned else cells, is_comment)
