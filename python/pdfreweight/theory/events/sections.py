"""Streaming a text file of any size as sections between occurrences of a separator."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.formats.files import open_binary

MAX_SECTION_BYTES = 32 * 2**20
_READ_SIZE = 2**20


class Section(NamedTuple):
    path: Path
    line_number: int  # of the first byte of `text`
    text: bytes
    is_last: bool  # the text after the last separator

    def locate(self, offset: int = 0) -> str:
        """The file and line of `text[offset]`."""
        return f"{self.path}, line {self.line_number + self.text.count(b'\n', 0, offset)}"

    def make_error(self, message: str, offset: int = 0) -> InputError:
        return InputError(f"{self.locate(offset)}: {message}")


def iterate_sections(path: Path, separator: str) -> Iterator[Section]:
    """The sections of the decompressed file, with LF line endings. `separator` must not contain one."""
    line_number, remainder = 1, b""
    # Latin-1 maps each byte to itself, so the wrapper only translates the line endings.
    with open_binary(path, check_size=False) as stream, io.TextIOWrapper(stream, "latin-1") as text_stream:
        while block := text_stream.read(_READ_SIZE).encode("latin-1"):
            *texts, remainder = (remainder + block).split(separator.encode())
            for text in texts:
                yield Section(path, line_number, text, False)
                line_number += text.count(b"\n")
            if len(remainder) > MAX_SECTION_BYTES:
                raise InputError(
                    f"{path}, line {line_number}: no {separator!r} follows within the limit of "
                    f"{MAX_SECTION_BYTES >> 20} MiB. Check that the file is complete and has this format."
                )
    yield Section(path, line_number, remainder, True)


def decode_text(text: bytes) -> str:
    return text.decode(errors="replace")
