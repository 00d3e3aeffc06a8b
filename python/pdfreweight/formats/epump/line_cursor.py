"""A sequential parser for ePump's files: comments, free-text labels and numeric rows in a fixed order."""

import re
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.line_index import Line, LineIndex
from pdfreweight.formats.files import Floats, read_text
from pdfreweight.formats.fortran_numbers import (
    MAX_MAGNITUDE,
    load_regular_table,
    parse_finite_numbers,
    parse_numbers,
)


class LineCursor:
    """A cursor over the lines that are not blank."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines = LineIndex.index_nonblank_lines(read_text(path).replace("\N{MINUS SIGN}", "-"))
        self._position = 0

    def build_error(self, line: Line, message: str) -> InputError:
        return InputError(f"{self.path}, line {line.number}: {message}")

    def peek_line(self, comment_prefixes: str | tuple[str, ...] = "*") -> Line | None:
        """Skip comment lines, and return the next line without consuming it."""
        while self._position < len(self._lines):
            if not (line := self._lines[self._position]).cells[0].startswith(comment_prefixes):
                return line
            self._position += 1
        return None

    def read_line(self, description: str, comment_prefixes: str | tuple[str, ...] = "*") -> Line:
        if (line := self.peek_line(comment_prefixes)) is None:
            raise InputError(f"{self.path}: the file ends before {description}. Check that it is complete.")
        self._position += 1
        return line

    def read_label(self) -> str:
        """Consume the text before the next numeric row. A label may start with a number, as in '7 TeV'."""
        words: list[str] = []
        while (line := self.peek_line()) and not line.is_numeric(1 if words else len(line.cells)):
            words += self.read_line("a label").cells
        return " ".join(words)

    def read_rows(self) -> LineIndex:
        """Consume the numeric rows up to the next label."""
        remaining = self.read_remaining()
        is_numeric = remaining.match_numeric()
        label_indices = np.flatnonzero(~is_numeric & remaining.match_prefix(r"[^*\s]"))
        if len(label_indices):
            is_numeric[label_indices[0] :] = False
            self._position -= len(remaining) - int(label_indices[0])
        return remaining.select_lines(is_numeric)

    def read_remaining(self) -> LineIndex:
        """Consume all remaining lines, including comments."""
        remaining, self._position = self._lines.select_lines(slice(self._position, None)), len(self._lines)
        return remaining

    def check_end(self, remedy: str) -> None:
        """Reject trailing numeric rows, which indicate a wrong layout. Trailing text is allowed."""
        remaining = self.read_remaining()
        if extra_rows := remaining.select_lines(remaining.match_numeric()):
            raise self.build_error(extra_rows[0], f"more numbers follow than expected. {remedy}")

    def get_cell(self, line: Line, index: int, description: str) -> str:
        if index >= len(line.cells):
            raise self.build_error(
                line, f"{description} is missing. It is field {index + 1}; whitespace separates the fields."
            )
        return line.cells[index]

    def parse_integer(self, line: Line, index: int, description: str, minimum: int = 1) -> int:
        cell = self.get_cell(line, index, description)
        if not re.fullmatch(r"[0-9]{1,9}", cell) or int(cell) < minimum:
            raise self.build_error(
                line, f"{description} is '{cell[:40]}'. Give an integer from {minimum} to 999999999."
            )
        return int(cell)

    def parse_numbers(self, rows: LineIndex | list[Line], start: int = 0, stop: int | None = None) -> Floats:
        """The cells from `start` up to `stop` of each row, in one flat array."""
        chunks: list[LineIndex | list[Line]] = (
            [*rows.split_chunks()] if isinstance(rows, LineIndex) else [rows]
        )
        return np.concatenate([[], *(self._parse_chunk(chunk, start, stop) for chunk in chunks)])

    def parse_column(self, rows: LineIndex | list[Line], index: int) -> Floats:
        return self.parse_numbers(rows, index, index + 1)

    def _parse_chunk(self, rows: LineIndex | list[Line], start: int, stop: int | None) -> Floats:
        # `stop` comes from the file header, so check it against a row before allocating columns.
        if isinstance(rows, LineIndex) and (stop is None or start < stop <= len(rows[0].cells)):
            table = load_regular_table(rows.get_texts(), range(start, stop) if stop else None)
            if table is not None:
                return (table if stop else table[:, start:]).ravel()
        for row in rows:
            if len(row.cells) < (stop or 0):
                raise self.build_error(
                    row, f"expected {stop} columns, found {len(row.cells)}. Separate them with whitespace."
                )
        values = parse_numbers([cell for row in rows for cell in row.cells[start:stop]])
        if not np.all(np.abs(values) < MAX_MAGNITUDE):
            for row in rows:  # raises at the first invalid row
                parse_finite_numbers(row.cells[start:stop], f"{self.path}, line {row.number}")
        return values
