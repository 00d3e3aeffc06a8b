"""Access to the files of a record in a directory or an archive. Archives are read in memory."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath

from pdfreweight.errors import InputError
from pdfreweight.formats.files import (
    MAX_DECOMPRESSED_BYTES,
    guard_file_read,
    read_text,
    remove_compression_suffix,
)

MAX_FILE_COUNT = 100_000
YAML_SUFFIXES = (".yaml", ".yml")
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz")
_CORRUPTION_ERRORS = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)

FileLoaders = dict[str, Callable[[], str]]  # by file name; each returns the file's text


def _is_table_file(name: str) -> bool:
    return name.lower().endswith((*YAML_SUFFIXES, ".csv", ".json")) and not PurePosixPath(
        name
    ).name.startswith(".")


def list_directory_files(directory: Path) -> FileLoaders:
    """A compressed file stands for the uncompressed one, unless both exist."""
    files = sorted(directory.glob("*"), reverse=True)
    names = (remove_compression_suffix(file.name) for file in files)
    return {
        name: partial(read_text, file)
        for name, file in zip(names, files, strict=True)
        if _is_table_file(name)
    }


def read_archive_files(path: Path) -> FileLoaders:
    files: FileLoaders = {}
    unpacked_size = 0
    with guard_file_read(path):
        try:
            # The sizes are checked in a pass of their own, so that an oversized archive takes no memory.
            for count, (_, size, _) in enumerate(_iterate_archive_members(path), 1):
                if (unpacked_size := unpacked_size + size) > MAX_DECOMPRESSED_BYTES or count > MAX_FILE_COUNT:
                    raise InputError(
                        f"{path}: the archive exceeds the limit of {MAX_DECOMPRESSED_BYTES >> 20} MiB "
                        f"uncompressed, or of {MAX_FILE_COUNT} files. Unpack it, and give the directory."
                    )
            for member, _, read_content in _iterate_archive_members(path):
                if _is_table_file(member):
                    if (name := PurePosixPath(member).name) in files:
                        raise InputError(
                            f"{path}: the archive holds {name!r} twice. Give one record per archive."
                        )
                    files[name] = partial(_decode_text, read_content(), path / name)
        except InputError:
            raise
        except _CORRUPTION_ERRORS:
            raise InputError(f"{path}: the archive is damaged or encrypted. Download it again.") from None
    return files


def _iterate_archive_members(path: Path) -> Iterator[tuple[str, int, Callable[[], bytes]]]:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            for info in archive.infolist():
                yield info.filename, info.file_size, partial(_read_zip_member, archive, info)
    else:
        with tarfile.open(path) as tar:
            for member in tar:
                stream = tar.extractfile(member) if member.isfile() else None
                yield member.name if stream else "", member.size, stream.read if stream else bytes


def _read_zip_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as stream:
        return stream.read(info.file_size)  # without a size, zipfile inflates up to 1 GiB at once


def _decode_text(content: bytes, location: Path) -> str:
    try:
        return re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{location}: this is not UTF-8 text. Download the record again.") from None
