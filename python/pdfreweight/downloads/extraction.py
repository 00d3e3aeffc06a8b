"""Extraction of a PDF set from an untrusted .tar.gz archive."""

import gzip
import shutil
import tarfile
import zlib
from pathlib import Path, PurePosixPath

from pdfreweight.errors import InputError

MAX_EXTRACTED_BYTES = 16 * 2**30
MAX_COMPRESSION_RATIO = 100  # published sets compress by a factor of 2 to 4
MIN_SIZE_LIMIT = 2**24  # a smaller content may have any compression ratio
MAX_ENTRY_COUNT = 25_000
_MAX_NAME_BYTES = 255
_BLOCK_SIZE = 2**20


def extract_set(archive: Path, set_directory: Path) -> None:
    """Create `set_directory` with the files of the archive's top-level directory of the same name.

    Owners and modes are not restored. Hidden files, subdirectories and other top-level entries are skipped.
    """
    max_bytes = min(MAX_EXTRACTED_BYTES, max(MIN_SIZE_LIMIT, MAX_COMPRESSION_RATIO * archive.stat().st_size))
    try:
        _verify_gzip_stream(archive, max_bytes)
        set_directory.mkdir()
        with tarfile.open(archive, "r:gz") as tar:
            total_size = 0
            for entry_count, entry in enumerate(tar, 1):
                total_size += max(entry.size, 0)  # a sparse file is larger than its part of the stream
                _check_size(total_size, max_bytes)
                if entry_count > MAX_ENTRY_COUNT:
                    raise InputError(f"the archive has more than {MAX_ENTRY_COUNT} entries")
                _extract_entry(tar, entry, set_directory)
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"the response is not a complete .tar.gz archive ({error})") from None


def _verify_gzip_stream(archive: Path, max_bytes: int) -> None:
    """tarfile stops before the checksum. This pass also rejects a decompression bomb before any write."""
    with gzip.open(archive) as stream:
        while stream.read(_BLOCK_SIZE):
            _check_size(stream.tell(), max_bytes)


def _check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise InputError(f"the archive's uncompressed size exceeds the limit of {max_bytes / 2**20:.0f} MiB")


def _extract_entry(tar: tarfile.TarFile, entry: tarfile.TarInfo, set_directory: Path) -> None:
    path = PurePosixPath(entry.name)
    is_valid_name = path.name.isprintable() and len(path.name.encode()) <= _MAX_NAME_BYTES
    if path.is_absolute() or ".." in path.parts or (path.name and not is_valid_name):
        raise InputError(f"the archive's entry {entry.name[:_MAX_NAME_BYTES]!r} has an unsafe path")
    if entry.isdir():
        return
    if not entry.isfile():
        raise InputError(f"the archive's entry {entry.name!r} is a link or a special file")
    if path.parts[:-1] != (set_directory.name,) or path.name.startswith("."):
        return
    target = set_directory / path.name
    if target.exists():
        raise InputError(f"the archive holds {entry.name!r} twice")
    if content := tar.extractfile(entry):
        with content, target.open("xb") as file:
            shutil.copyfileobj(content, file)
