"""The objects of an APPLgrid's ROOT file, as arrays and strings.

uproot reads the directories. The objects are decoded from their big-endian bytes, because uproot does not
know APPLgrid's own classes, and its generic decoding of a histogram takes longer than the convolution.
"""

import io
import math
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import uproot
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, PathLike, open_binary

MAX_OBJECT_BYTES = 2**28
MAX_LIST_LENGTH = 1000
_REMEDY = "The file is damaged or is no APPLgrid; download or write it again."
_BYTE_COUNT_MASK = 0x3FFFFFFF
_TOBJECT_SIZE = 10
_BLOCK_HEADER_SIZE = 9


class _ObjectBuffer:
    """Sequential reads, which raise `ValueError` at the end of `content`."""

    def __init__(self, content: bytes | memoryview) -> None:
        self._view, self.offset = memoryview(content), 0

    def read_bytes(self, size: int) -> memoryview:
        if self.offset + size > len(self._view):
            raise ValueError(f"{size} bytes are required at byte {self.offset} of {len(self._view)}")
        self.offset += size
        return self._view[self.offset - size : self.offset]

    def read_integer(self, size: int = 4) -> int:
        return int.from_bytes(self.read_bytes(size))

    def read_doubles(self, count: int) -> NDArray[Any]:
        """A big-endian view."""
        return np.frombuffer(self.read_bytes(8 * count), ">f8")

    def read_array(self) -> Floats:
        return self.read_doubles(self.read_integer()).astype(np.float64)

    def read_string(self) -> str:
        length = self.read_integer(1)
        return str(self.read_bytes(self.read_integer() if length == 255 else length), "utf-8", "replace")

    def read_class(self) -> _ObjectBuffer:
        """The members of an embedded object or a base class."""
        members = _ObjectBuffer(self.read_bytes(self.read_integer() & _BYTE_COUNT_MASK))
        members.read_integer(2)  # the version
        return members

    def skip_classes(self, count: int) -> None:
        """The next read raises if this passes the end."""
        for _ in range(count):
            self.offset += 4 + (int.from_bytes(self._view[self.offset : self.offset + 4]) & _BYTE_COUNT_MASK)

    def check_end(self) -> None:
        if self.offset != len(self._view):
            raise ValueError(f"its content ends at byte {self.offset} of {len(self._view)}")


@dataclass
class _RootFile:
    source: str
    content: bytes
    # Each key is read once, so a valid file never exhausts this. It bounds the time if keys overlap.
    unread_byte_count: int


class RootDirectory:
    def __init__(self, file: _RootFile, path: str, directory: Any) -> None:
        self._file, self._path, self._directory = file, path, directory
        self._names = set(directory.iterkeys(recursive=False, cycle=False))

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def build_error(self, name: str, cause: str, remedy: str = _REMEDY) -> InputError:
        return InputError(f"{self._file.source}, key {self._path}{name}: {cause}. {remedy}")

    def open_directory(self, name: str) -> RootDirectory:
        key = self._find_key(name, "TDirectory")
        try:
            directory = key.get()
            subdirectory = RootDirectory(self._file, f"{self._path}{name}/", directory)
        except Exception:  # uproot raises many types for invalid bytes, with messages of many lines
            raise self.build_error(name, "the directory cannot be read") from None
        self._count_read_bytes(name, directory.fNbytesKeys)
        return subdirectory

    def read_vector(self, name: str) -> Floats:
        return self._decode_object(name, "TVectorT<double>", _decode_vector)

    def read_strings(self, name: str) -> list[str]:
        return self._decode_object(
            name, "TFileString", lambda buffer: _decode_list(buffer, _ObjectBuffer.read_string)
        )

    def read_arrays(self, name: str) -> list[Floats]:
        return self._decode_object(
            name, "TFileVector", lambda buffer: _decode_list(buffer, _ObjectBuffer.read_array)
        )

    def read_edges(self, name: str) -> Floats:
        return self._decode_object(name, "TH1D", _decode_edges)

    def read_cells(self, name: str) -> NDArray[Any]:
        """A big-endian view of a TH3D, with the axes (z, y, x), including the underflows and overflows."""
        return self._decode_object(name, "TH3D", _decode_cells)

    def _find_key(self, name: str, class_name: str) -> Any:
        if name not in self._names:
            raise self.build_error(name, "it is missing")
        key = self._directory.key(name)
        if key.fClassName not in (class_name, f"{class_name}File"):
            raise self.build_error(name, f"its class is {key.fClassName[:40]!r}, not {class_name}")
        return key

    def _count_read_bytes(self, name: str, size: int) -> None:
        self._file.unread_byte_count -= size
        if size < 0 or self._file.unread_byte_count < 0:
            raise self.build_error(name, f"its size of {size} bytes does not fit in the file")

    def _decode_object[T](self, name: str, class_name: str, decode: Callable[[_ObjectBuffer], T]) -> T:
        key = self._find_key(name, class_name)
        if key.fObjlen > MAX_OBJECT_BYTES:
            raise self.build_error(
                name,
                f"its size of {key.fObjlen} bytes exceeds the limit of {MAX_OBJECT_BYTES // 2**20} MiB",
                "Download the file again, or write it with fewer nodes.",
            )
        self._count_read_bytes(name, key.data_compressed_bytes)
        try:
            buffer = _ObjectBuffer(_decompress_object(self._file.content, key))
            members = buffer.read_class()
            buffer.check_end()
            return decode(members)
        except (ValueError, zlib.error) as error:
            raise self.build_error(name, f"it cannot be decoded ({error})") from None


def open_root_file(path: PathLike) -> RootDirectory:
    with open_binary(Path(path)) as stream:
        content = stream.read()
    if not content.startswith(b"root"):
        raise InputError(
            f"{path}: this is no ROOT file. APPLgrid's .appl format is not supported; write it as .root."
        )
    file = _RootFile(str(path), content, len(content))
    try:
        root_file = uproot.ReadOnlyFile(io.BytesIO(content), handler=uproot.ObjectSource, use_threads=False)
        if root_file.fEND <= len(content):
            return RootDirectory(file, "", root_file.root_directory)
    except Exception:  # as in `open_directory`
        raise InputError(f"{path}: the ROOT header or its list of keys cannot be read. {_REMEDY}") from None
    raise InputError(
        f"{path}: the file is truncated, with {len(content)} of {root_file.fEND} bytes. Download it again."
    )


def _decompress_object(content: bytes, key: Any) -> bytes:
    start = key.fSeekKey + key.fKeylen
    stored = memoryview(content)[start : start + key.data_compressed_bytes]
    if not key.is_compressed:
        return bytes(stored)
    if not content.startswith(b"ZL", start):
        try:
            return bytes(key.get_uncompressed_chunk_cursor()[0].raw_data)
        except Exception:  # each decompressor has its own type
            raise ValueError("the compressed data are invalid") from None
    # uproot does not limit the output of zlib, which can be 1000 times the input.
    buffer, blocks, remaining_size = _ObjectBuffer(stored), [], key.fObjlen
    while remaining_size > 0:
        compressed_size = int.from_bytes(buffer.read_bytes(_BLOCK_HEADER_SIZE)[3:6], "little")
        decompressor = zlib.decompressobj()
        blocks.append(decompressor.decompress(buffer.read_bytes(compressed_size), remaining_size + 1))
        remaining_size -= len(blocks[-1])
        if remaining_size < 0 or not decompressor.eof:
            raise ValueError(f"it does not decompress to its declared {key.fObjlen} bytes")
    return b"".join(blocks)


def _decode_vector(buffer: _ObjectBuffer) -> Floats:
    buffer.read_bytes(_TOBJECT_SIZE)
    count = buffer.read_integer()
    buffer.read_bytes(5)  # the lower bound of the index, and the flag of a non-null pointer
    values = buffer.read_doubles(count).astype(np.float64)
    buffer.check_end()
    return values


def _decode_list[T](buffer: _ObjectBuffer, read_item: Callable[[_ObjectBuffer], T]) -> list[T]:
    buffer.skip_classes(1)  # TObjString
    if (count := buffer.read_integer()) > MAX_LIST_LENGTH:
        raise ValueError(f"it has {count} items; the limit is {MAX_LIST_LENGTH}")
    items = [read_item(buffer) for _ in range(count)]
    buffer.check_end()
    return items


def _read_axes(histogram: _ObjectBuffer, axis_count: int) -> list[_ObjectBuffer]:
    """The first axes of a TH1, each positioned at its number of bins."""
    histogram.skip_classes(4)  # TNamed, TAttLine, TAttFill, TAttMarker
    histogram.read_integer()  # the number of cells
    axes = [histogram.read_class() for _ in range(axis_count)]
    for axis in axes:
        axis.skip_classes(2)  # TNamed, TAttAxis
    return axes


def _decode_edges(buffer: _ObjectBuffer) -> Floats:
    (axis,) = _read_axes(buffer.read_class(), 1)
    bin_count, (low, high), edges = axis.read_integer(), axis.read_doubles(2), axis.read_array()
    if (cell_count := len(buffer.read_array())) != bin_count + 2 or len(edges) not in (0, bin_count + 1):
        raise ValueError(f"it has {bin_count} bins, {len(edges)} edges and {cell_count} cells")
    return edges if len(edges) else np.linspace(low, high, bin_count + 1)


def _decode_cells(buffer: _ObjectBuffer) -> NDArray[Any]:
    shape = [axis.read_integer() + 2 for axis in _read_axes(buffer.read_class().read_class(), 3)]
    cells = buffer.read_doubles(buffer.read_integer())
    buffer.check_end()
    if len(cells) != math.prod(shape) or min(shape) < 3:
        raise ValueError(f"it has {len(cells)} cells for axes of the sizes {shape}")
    return cells.reshape(shape[::-1])
