"""Lines stored as offsets into one string, which avoids a Python object per line in large files."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Also matches malformed numbers, so that they are rejected instead of being skipped as labels.
_NUMERIC = re.compile(r"[\"']?(?:[-+.]*\d[-+.,;%0-9eEdD\d]*|[-+]?(?i:nan|inf))[\"']?(?!\S)")
_WHITESPACE = r"[^\S\n]"
_CHUNK_LINE_COUNT = 4096  # bounds the memory that tokenising takes


class Line(NamedTuple):
    number: int
    cells: list[str]

    def is_numeric(self, cell_count: int = 1) -> bool:
        """Whether the first `cell_count` cells, or all cells of a shorter line, are numeric."""
        return all(map(_NUMERIC.fullmatch, self.cells[:cell_count]))


@dataclass(frozen=True, eq=False)
class LineIndex:
    """An ordered subset of the lines of `text`."""

    text: str
    newline_offsets: NDArray[np.intp]  # line i lies between the offsets i and i + 1
    indices: NDArray[np.intp]

    @classmethod
    def index_nonblank_lines(cls, text: str) -> LineIndex:
        text = f"\n{text}\n"
        newline_offsets = np.flatnonzero(
            np.frombuffer(text.encode("ascii", "replace"), np.uint8) == ord("\n")
        )
        rows = cls(text, newline_offsets, np.arange(len(newline_offsets) - 1))
        return rows.select_lines(rows.match_prefix(r"\S"))

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, position: int | np.integer) -> Line:
        i = int(self.indices[position])
        return Line(i + 1, self.text[self.newline_offsets[i] : self.newline_offsets[i + 1]].split())

    def __iter__(self) -> Iterator[Line]:
        return (
            Line(i + 1, text.split()) for i, text in zip(self.indices.tolist(), self.get_texts(), strict=True)
        )

    def select_lines(self, selection: slice | NDArray[np.bool_]) -> LineIndex:
        return replace(self, indices=self.indices[selection])

    def split_chunks(self) -> list[LineIndex]:
        return [
            self.select_lines(slice(start, start + _CHUNK_LINE_COUNT))
            for start in range(0, len(self), _CHUNK_LINE_COUNT)
        ]

    def get_texts(self) -> list[str]:
        start, end = self._get_text_span()
        texts = self.text[start + 1 : end].split("\n")
        return texts if len(texts) == len(self) else [texts[i] for i in self.indices - self.indices[:1]]

    def match_prefix(self, pattern: str) -> NDArray[np.bool_]:
        """A mask of the lines whose indentation is followed by `pattern`. Only mismatches allocate."""
        start, end = self._get_text_span()
        mismatches = re.compile(rf"\n(?!{_WHITESPACE}*{pattern})").finditer(self.text, start, end)
        matches = np.ones(len(self.newline_offsets), dtype=bool)
        matches[self.newline_offsets.searchsorted(np.fromiter(map(re.Match.start, mismatches), np.intp))] = (
            False
        )
        return matches[self.indices]

    def match_numeric(self, cell_count: int = 1) -> NDArray[np.bool_]:
        """A mask of the lines that start with `cell_count` numeric cells."""
        further_cells = f"(?:{_WHITESPACE}+{_NUMERIC.pattern}){{{cell_count - 1}}}" if cell_count > 1 else ""
        return self.match_prefix(_NUMERIC.pattern + further_cells)

    def _get_text_span(self) -> tuple[int, int]:
        return (
            (self.newline_offsets[self.indices[0]], self.newline_offsets[self.indices[-1] + 1])
            if len(self)
            else (0, 0)
        )
