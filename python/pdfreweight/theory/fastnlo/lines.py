"""Sequential access to text with one item per line, which is decompressed and parsed in chunks."""

from collections.abc import Callable
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._arrays import EMPTY, Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.files import MAX_BYTES

MAX_COUNT = 10_000  # of bins, and of the items of any list
MAX_LINE_COUNT = MAX_BYTES // 8
MAX_ARRAY_SIZE = 2**25
_CHUNK_SIZE = 2**18
_MARKER = 1234567890


def is_bounded(values: Floats) -> NDArray[np.bool_]:
    """Larger numbers occur only in corrupt tables, and their products would overflow."""
    return abs(values) < 1e100


def is_positive(values: Floats) -> NDArray[np.bool_]:
    return (values > 1e-30) & (values < 1e30)


class LineReader:
    """The argument `item` of each method names the expected content, for error messages."""

    def __init__(self, stream: IO[bytes], source: str) -> None:
        self._stream, self.source = stream, source
        self._text, self._values, self._offsets = b"", EMPTY, np.zeros(1, np.intp)
        self._index = 0  # of the next line in the chunk
        self._previous_line_count = self._byte_count = 0

    @property
    def line_number(self) -> int:
        """That of the last line read, counted from 1."""
        return self._previous_line_count + self._index

    def build_error(self, cause: str, line_number: int | None = None) -> InputError:
        return InputError(
            f"{self.source}, line {line_number or self.line_number}: {cause}. The fastNLO table is truncated "
            "or corrupt; download or merge it again."
        )

    def build_unsupported_error(
        self, feature: str, remedy: str = "Give a table of predictions"
    ) -> InputError:
        return InputError(f"{self.source}, line {self.line_number}: {feature} is not supported. {remedy}.")

    def _load_chunk(self, item: str) -> None:
        partial_line, chunk = self._text[self._offsets[-1] :], self._stream.read(_CHUNK_SIZE)
        if not chunk and not partial_line:
            raise self.build_error(f"the file ends before {item}")
        self._byte_count += len(chunk)
        if self._byte_count > MAX_BYTES or self.line_number > MAX_LINE_COUNT:
            raise self.build_unsupported_error(
                f"a table of more than 2 GiB or {MAX_LINE_COUNT} lines",
                "Split it into tables with fewer bins",
            )
        self._previous_line_count, self._index = self.line_number, 0
        self._text = partial_line + (chunk or b"\n")
        self._values, self._offsets = _core.parse_number_lines(self._text)
        if not self._values.size and len(self._text) >= _CHUNK_SIZE:
            raise self.build_error(f"the line exceeds {_CHUNK_SIZE} bytes", self.line_number + 1)

    def _advance_line(self, item: str) -> float:
        while self._index == len(self._values):
            self._load_chunk(item)
        self._index += 1
        return float(self._values[self._index - 1])

    def _get_last_line(self) -> str:
        start, end = self._offsets[self._index - 1 : self._index + 1]
        return self._text[start:end].decode(errors="replace").strip()

    def _build_mismatch_error(self, expectation: str) -> InputError:
        return self.build_error(f"expected {expectation}, found {self._get_last_line()[:40]!r}")

    def read_text(self, item: str) -> str:
        self._advance_line(item)
        return self._get_last_line()

    def read_text_list(self, item: str) -> list[str]:
        return [self.read_text(item) for _ in range(self.read_count(item))]

    def read_number(self, item: str) -> float:
        if (value := self._advance_line(item)) != value:
            raise self._build_mismatch_error(item)
        return value

    def read_integer(self, item: str, minimum: int = -(2**31), maximum: int = 2**31) -> int:
        value = self.read_number(item)
        if not (minimum <= value <= maximum and value.is_integer()):
            allowed = f"an integer from {minimum} to {maximum}" if minimum < maximum else minimum
            raise self._build_mismatch_error(f"{item} ({allowed})")
        return int(value)

    def read_count(self, item: str, minimum: int = 0, maximum: int = MAX_COUNT) -> int:
        return self.read_integer(f"the number of {item}", minimum, maximum)

    def read_flag(self, item: str) -> bool:
        return bool(self.read_integer(item, 0, 1))

    def read_marker(self, item: str) -> None:
        if self._advance_line(item) != _MARKER:
            raise self._build_mismatch_error(f"{_MARKER} at {item}")

    def read_lines(self, count: int, item: str) -> Floats:
        """The next `count` lines, with NaN for those that are not finite numbers."""
        if count > MAX_ARRAY_SIZE:
            raise self.build_error(f"{item} would need {count} lines, but the limit is {MAX_ARRAY_SIZE}")
        parts: list[Floats] = []
        while True:
            parts.append(self._values[self._index : self._index + count])
            self._index += len(parts[-1])
            if not (count := count - len(parts[-1])):
                return parts[0] if len(parts) == 1 else np.concatenate(parts)
            self._load_chunk(item)

    def read_numbers(
        self, count: int, item: str, is_valid: Callable[[Floats], NDArray[np.bool_]] = is_bounded
    ) -> Floats:
        values = self.read_lines(count, item)
        if not (mask := is_valid(values)).all():
            index = int(mask.argmin())
            found = "no finite number" if np.isnan(values[index]) else f"{values[index]:.10g}"
            raise self.build_error(f"expected {item}, found {found}", self.line_number - count + index + 1)
        return values

    def skip_nested_list(self, item: str) -> None:
        for _ in range(self.read_count(item)):
            self.read_lines(self.read_count(item), item)

    def check_end(self) -> None:
        """Reading to the end of the stream also verifies the checksum of a compressed file."""
        remainder = self._text[self._offsets[self._index] :] + self._stream.read(_CHUNK_SIZE)
        if remainder.strip() or self._stream.read(1):
            raise self.build_error("text follows the end of the table")
