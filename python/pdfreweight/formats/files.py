"""Path handling, size limits and decompression that all readers share."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path, PurePath
from typing import IO

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.model.selectors import split_selectors

Floats = NDArray[np.float64]
PathLike = str | os.PathLike[str]
Files = PathLike | Sequence[PathLike]

MAX_BYTES = 2 * 2**30
MAX_DECOMPRESSED_BYTES = 2**29
_BLOCK_SIZE = 2**20
_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}


def to_path_list(files: Files) -> list[str]:
    return [os.fspath(file) for file in ([files] if isinstance(files, (str, os.PathLike)) else files)]


def check_unique_paths(files: Iterable[PathLike]) -> None:
    seen_paths = set()
    for file in files:
        if (path := os.path.realpath(file)) in seen_paths:
            raise InputError(f"{file} is given twice, so its data would count twice. List it once.")
        seen_paths.add(path)


def remove_compression_suffix(name: str) -> str:
    stem, suffix = os.path.splitext(name)
    return stem if suffix.lower() in _COMPRESSION_MODULES else name


def get_suffix(path: Path) -> str:
    """The lower-case suffix of the content: '.csv' for 'a.CSV.gz', and '.xlsx' for 'a.xlsx#Sheet 1'."""
    return PurePath(remove_compression_suffix(split_selectors(path)[0].name)).suffix.lower()


def get_stem(path: Path) -> str:
    """The default name of a data set: 'a' for 'a.csv.gz', and 'a_jets' for 'a.xlsx#jets'."""
    path, selectors = split_selectors(path)
    return "_".join([PurePath(remove_compression_suffix(path.name)).stem, *selectors])


@contextmanager
def guard_file_read(path: Path, *, check_size: bool = True) -> Iterator[None]:
    """Require a regular file of at most `MAX_BYTES`, and convert any `OSError` to `InputError`."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise InputError(f"{path}: this is a directory, pipe or device. Give the path of a file.")
        if check_size and size > MAX_BYTES:
            raise InputError(f"{path}: the file exceeds the limit of 2 GiB. Split it into data sets.")
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path and its permissions.") from None


def check_stream_size(path: PathLike, stream: IO[bytes], max_bytes: int) -> None:
    """Consume `stream` in constant memory, and raise `InputError` once it exceeds `max_bytes`."""
    size = 0
    while block := stream.read(_BLOCK_SIZE):
        if (size := size + len(block)) > max_bytes:
            raise InputError(
                f"{path}: the decompressed size exceeds the limit of {max_bytes / 2**20:g} MiB. "
                "Decompress the file, or split it."
            )


@contextmanager
def open_binary(path: Path, *, check_size: bool = True) -> Iterator[IO[bytes]]:
    """Open a file, and decompress it if its suffix is .gz, .bz2 or .xz. Streaming needs no `check_size`."""
    with guard_file_read(path, check_size=check_size), path.open("rb") as file:
        if (module_name := _COMPRESSION_MODULES.get(path.suffix.lower())) is None:
            yield file
            return
        import lzma
        import zlib

        try:
            with import_module(module_name).open(file) as stream:
                if check_size:
                    check_stream_size(path, stream, MAX_DECOMPRESSED_BYTES)
                    stream.seek(0)
                yield stream
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"{path}: cannot be decompressed ({error}). Download it again or, if it is not compressed, "
                f"remove '{path.suffix}' from its name."
            ) from None


def read_head(path: Path, size: int) -> bytes:
    """The first `size` bytes, after decompression."""
    with open_binary(path, check_size=False) as stream:
        return stream.read(size)


def iterate_text_blocks(path: Path) -> Iterator[str]:
    """The text in blocks of bounded size, which may end within a line. Line endings become '\\n'."""
    with open_binary(path) as stream, io.TextIOWrapper(stream, encoding="utf-8-sig") as text_stream:
        with suppress(UnicodeDecodeError):
            while "\0" not in (block := text_stream.read(_BLOCK_SIZE)):
                if not block:
                    return
                yield block
        raise InputError(
            f"{path}: this is not UTF-8 text. Save the table as 'CSV UTF-8' or as .xlsx or, if it is "
            "compressed, add .gz to its name."
        )


def read_text(path: Path) -> str:
    return "".join(iterate_text_blocks(path))
