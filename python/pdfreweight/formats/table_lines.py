"""The lines of a table: compact storage, comments, and splitting into cells."""

import csv
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.formats.numerals import PADDING, PLUS_MINUS

MAX_LINE_LENGTH = 4_000_000
MAX_LINE_COUNT = 25_000_000
WHITESPACE = " "  # the delimiter that stands for any run of blanks

# Excludes spreadsheet error values such as #REF! and ###, whose rows must not be skipped.
_COMMENT_START = r"#(?![A-Z]++[!?]|DIV/0|N/[A-Z]\b|#++[,;\t]\S)"
COMMENT = re.compile(rf'\s*+"?{_COMMENT_START}')
_BLOCK_LINE_COUNT = 256
_PLUS_MINUS_MARKS = ("\N{PLUS-MINUS SIGN}", "\N{MINUS-OR-PLUS SIGN}", "+-", "+/-", "\\pm", "^")


class Line(NamedTuple):
    number: int
    text: str


class LineStore(Sequence[Line]):
    """Numbered lines, joined in blocks. An object per line would take 20 times the size of a narrow table."""

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        self._numbers = array("I")
        self._blocks: list[str] = []
        self._block_starts = [0]  # the index of the first line of each block, and of `_pending`
        self._pending: list[str] = []
        for number, text in lines:
            self.append(number, text)

    def append(self, number: int, text: str) -> None:
        self._numbers.append(number)
        self._pending.append(text)
        if len(self._pending) == _BLOCK_LINE_COUNT:
            self._blocks.append("\n".join(self._pending))
            self._block_starts.append(len(self._numbers))
            self._pending = []

    def remove_first(self, count: int) -> None:
        while count and self._blocks:
            texts = self._blocks.pop(0).split("\n")
            removed_count = min(count, len(texts))
            if texts[count:]:
                self._blocks.insert(0, "\n".join(texts[count:]))
            self._block_starts = [0] + [i - removed_count for i in self._block_starts if i > removed_count]
            del self._numbers[:removed_count]
            count -= removed_count
        del self._pending[:count], self._numbers[:count]

    def iterate_blocks(self) -> Iterator[str]:
        """The text of all lines, as strings of one or more lines without a final newline."""
        yield from self._blocks
        yield from self._pending

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[Line]:
        texts = (text for block in self.iterate_blocks() for text in block.split("\n"))
        return map(Line, self._numbers, texts, strict=True)

    def __getitem__(self, key: Any) -> Any:
        index = range(len(self))[key]
        if isinstance(index, range):
            return [self[i] for i in index]
        block = bisect_right(self._block_starts, index) - 1
        offset = index - self._block_starts[block]
        texts = self._pending if block == len(self._blocks) else self._blocks[block].split("\n", offset + 1)
        return Line(self._numbers[index], texts[offset])


class TableText(NamedTuple):
    """What every container is converted to."""

    lines: LineStore  # those with content
    comments: LineStore  # without their '#'
    delimiter: str | None = None  # None unless the container determines it


def split_comments(path: Path, blocks: Iterable[str], delimiter: str | None = None) -> TableText:
    """Split the text that `blocks` add up to into lines with content, and comments."""
    lines, comments = LineStore(), LineStore()
    for first_number, texts in _split_lines(path, blocks):
        for number, text in enumerate(texts, first_number):
            if "#" in text:
                text, comment = _split_comment(text)
                if comment:
                    comments.append(number, comment)
            text = text.rstrip(" \t,;")  # spreadsheets pad short lines with delimiters
            if text and text.strip(PADDING + ",;"):
                lines.append(number, text)
    return TableText(lines, comments, delimiter)


def _split_lines(path: Path, blocks: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Batches of complete lines, each with the number of its first line."""
    number, remainder = 1, ""
    for block in blocks:
        texts = (remainder + block.replace("\N{MINUS SIGN}", "-")).split("\n")
        if (length := len(longest_text := max(texts, key=len))) > MAX_LINE_LENGTH:
            raise InputError(
                f"{path}, line {number + texts.index(longest_text)}: {length} or more characters exceed "
                f"the limit of {MAX_LINE_LENGTH}. Use a .npy file."
            )
        remainder = texts.pop()
        if number + len(texts) > MAX_LINE_COUNT + 1:
            raise InputError(f"{path}: the file exceeds the limit of {MAX_LINE_COUNT} lines. Split it.")
        yield number, texts
        number += len(texts)
    yield number, [remainder]


def _split_comment(text: str) -> tuple[str, str]:
    """The content and the comment of a line. After content, '#5' starts a comment only in the last cell."""
    if re.match(rf'\s*+(?:{_COMMENT_START}|"{_COMMENT_START}[^"]*+"[,;\s]*+$)', text):
        return "", text.lstrip().lstrip("#").rstrip(" \t,;")
    quote_index = text.rfind('"')
    last_cell_index = max(quote_index, text.rfind(","), text.rfind(";"))
    matches = (
        re.compile(rf"\s{_COMMENT_START}\s").search(text, quote_index + 1),
        re.compile(rf"\s{_COMMENT_START}").search(text, last_cell_index + 1),
    )
    start = min((match.start() for match in matches if match), default=len(text))
    return text[:start], text[start + 2 :].rstrip(" \t,;")


def attach_uncertainties(text: str) -> str:
    """Remove the blanks within '262 +- 4 (stat)', so that it is one cell of a table delimited by blanks."""
    if not any(map(text.__contains__, _PLUS_MINUS_MARKS)):
        return text
    text = re.sub(rf"(?:(?<=[\d)%}}.])|(?<=\S)[ \t]++)({PLUS_MINUS})[ \t]*+", r"\1", text)
    return re.sub(r"(?<=[\d)%}])[ \t]++(?=[\^_%\N{MULTIPLICATION SIGN}]|\([A-Za-z])", "", text)


def split_quoted_cells(text: str, delimiter: str) -> list[str]:
    """The cells of one line of CSV, of any length."""
    if len(text) > csv.field_size_limit():  # the limit is global, so it is never lowered
        csv.field_size_limit(len(text))
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True)) or [""]


def split_cells(text: str, delimiter: str) -> list[str]:
    if delimiter == WHITESPACE:
        text = " ".join(attach_uncertainties(text).split())
    cells = split_quoted_cells(text, delimiter) if '"' in text else text.split(delimiter)
    return [cell.strip(PADDING) for cell in cells]


def join_cells(cells: Iterable[str], delimiter: str) -> str:
    """The inverse of `split_cells`, for cells without line breaks."""
    return delimiter.join(
        '"' + cell.replace('"', '""') + '"' if delimiter in cell or '"' in cell else cell for cell in cells
    )
