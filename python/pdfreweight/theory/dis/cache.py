"""Files of checksummed records in the user's cache directory. Every failure of the cache is a miss.

No lock is needed: an entry is replaced atomically, and an open entry stays readable after its eviction.
"""

import hashlib
import json
import os
import secrets
import struct
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

MAX_CACHE_BYTES = 2**30
_RECORD_HEADER = struct.Struct("<QI")  # the size and the checksum


def get_cache_directory() -> Path:
    default_directory = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(
        os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(default_directory), "pdfreweight", "dis"
    )


def compute_key(dependencies: object) -> str:
    """`dependencies` are JSON values."""
    return hashlib.sha256(json.dumps(dependencies, sort_keys=True).encode()).hexdigest()


def list_keys(prefix: str) -> list[str]:
    """The most recently used first."""
    return [path.name for path, _ in _list_files(f"{prefix}*") if path.suffix != ".tmp"]


def read_entry(key: str, record_count: int) -> list[bytes] | None:
    """The first `record_count` records, or `None` if they are missing or damaged."""
    records = []
    with suppress(OSError, struct.error), (get_cache_directory() / key).open("rb") as file:
        for _ in range(record_count):
            size, checksum = _RECORD_HEADER.unpack(file.read(_RECORD_HEADER.size))
            if size > os.fstat(file.fileno()).st_size:
                return None
            records.append(file.read(size))
            if checksum != _compute_checksum(key, records[-1]):
                return None
        return records
    return None


def mark_entry_used(key: str) -> None:
    """The modification time is the time of the last use, because many file systems omit access times."""
    with suppress(OSError):
        os.utime(get_cache_directory() / key)


def write_entry(key: str, records: Sequence[bytes]) -> None:
    """Also evicts the least recently used files beyond `MAX_CACHE_BYTES`."""
    if sum(_RECORD_HEADER.size + len(record) for record in records) > MAX_CACHE_BYTES:
        return
    directory = get_cache_directory()
    temporary_path = directory / f"{key}.{secrets.token_hex(8)}.tmp"
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            with temporary_path.open("wb") as file:
                for record in records:
                    file.writelines(
                        [_RECORD_HEADER.pack(len(record), _compute_checksum(key, record)), record]
                    )
            temporary_path.replace(directory / key)
        finally:
            temporary_path.unlink(missing_ok=True)
    _evict_files()


def _evict_files() -> None:
    """The temporary files that killed processes left are evicted like entries."""
    byte_count = 0
    for path, status in _list_files("*"):
        if (byte_count := byte_count + status.st_size) > MAX_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()


def _list_files(pattern: str) -> list[tuple[Path, os.stat_result]]:
    """The most recently used first."""
    files = []
    for path in get_cache_directory().glob(pattern):
        with suppress(OSError):  # another process may have removed it
            files.append((path, path.stat()))
    return sorted(files, key=lambda file: -file[1].st_mtime_ns)


def _compute_checksum(key: str, record: bytes) -> int:
    return zlib.crc32(record, zlib.crc32(key.encode()))
