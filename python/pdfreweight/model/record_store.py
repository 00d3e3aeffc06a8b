"""The directory of downloaded HEPData records, and the names hepdata:insN[vV] that refer to them."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from pdfreweight.errors import InputError

_PREFIX = "hepdata:"


class RecordName(NamedTuple):
    identifier: str  # such as "ins1502620"
    version: int | None = None  # None selects the newest

    def __str__(self) -> str:
        return _PREFIX + self.identifier + (f"v{self.version}" if self.version else "")


def get_data_home() -> Path:
    """The user's data directory in the XDG specification, which ignores a relative XDG_DATA_HOME."""
    data_home = os.environ.get("XDG_DATA_HOME", "")
    return Path(data_home if os.path.isabs(data_home) else os.path.expanduser("~/.local/share"))


def get_record_directory() -> Path:
    return get_data_home() / "pdfreweight" / "hepdata"


def has_record_prefix(text: str) -> bool:
    return text[: len(_PREFIX)].lower() == _PREFIX


def parse_record_name(text: str) -> RecordName:
    match = re.fullmatch(r"hepdata:(ins[1-9][0-9]{0,9})(?:v([1-9][0-9]{0,3}))?", text.lower())
    if not match:
        raise InputError(
            f"{text!r} is not the name of a HEPData record; give its INSPIRE number, as in "
            "hepdata:ins1502620, or hepdata:ins1502620v1 for version 1"
        )
    return RecordName(match[1], int(match[2]) if match[2] else None)


def parse_archive_name(file_name: str) -> RecordName | None:
    """The record and version in the name that HEPData gives to an archive."""
    match = re.fullmatch(r"HEPData-(ins[0-9]{1,10})-v([1-9][0-9]{0,3})(?:\.zip|-yaml\.tar\.gz)", file_name)
    return RecordName(match[1], int(match[2])) if match else None


def find_archive(record: RecordName, directory: Path) -> Path | None:
    """The archive of `record.version` in `directory`, or of the highest version if that is `None`."""
    archives = {
        name.version or 0: path
        for path in sorted(directory.glob(f"HEPData-{record.identifier}-v*"))
        if (name := parse_archive_name(path.name))
    }
    return archives.get(record.version or max(archives, default=0))


def resolve_record_name(text: str) -> Path:
    record, directory = parse_record_name(text), get_record_directory()
    if (archive := find_archive(record, directory)) is None:
        raise InputError(
            f"cannot find the HEPData record {record} in {directory}. "
            f"To install it, run: pdfreweight download {record}"
        )
    return archive
