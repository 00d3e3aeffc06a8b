"""comparison.json, which lists the directories of the runs of a comparison."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import msgspec

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.options.limits import MAX_RUN_COUNT
from pdfreweight.results.record import BASE_FORMAT_VERSION, RESULT_FILE_NAME, Record
from pdfreweight.results.report_manifest import PAGE, SUBDIRECTORIES

INDEX_FILE_NAME = "comparison.json"
MAX_INDEX_BYTES = 2**20
MAX_NAME_LENGTH = 200  # file systems allow 255 bytes

_RESERVED_NAMES = INDEX_FILE_NAME, RESULT_FILE_NAME, PAGE, *SUBDIRECTORIES
_NAME_PATTERN = r"\A[A-Za-z0-9][A-Za-z0-9_.+-]*\Z"


class RunEntry(msgspec.Struct, frozen=True):
    directory: Annotated[str, msgspec.Meta(pattern=_NAME_PATTERN, max_length=255)]
    scenario: str | None = None
    sha256: str | None = None  # of its result.json; None if the comparison did not write that


class _Version(msgspec.Struct):
    format_version: int


class ComparisonIndex(_Version, omit_defaults=True):
    pdfreweight_version: str
    runs: Annotated[list[RunEntry], msgspec.Meta(min_length=1, max_length=MAX_RUN_COUNT)]
    figure_options: Record = {}


def create_directory_names(labels: Iterable[str]) -> list[str]:
    """A portable name for each label. They are distinct even on a case-insensitive file system."""
    used_names, names = {*_RESERVED_NAMES}, []
    for label in labels:
        stem = re.sub(r"[^A-Za-z0-9_.+-]+", "_", label).lstrip("_.+-")[:MAX_NAME_LENGTH].rstrip("_.") or "run"
        name, number = stem, 1
        while name.lower() in used_names:
            number += 1
            name = f"{stem}_{number}"
        used_names.add(name.lower())
        names.append(name)
    return names


def encode_index(entries: Sequence[RunEntry], figure_options: Record) -> bytes:
    index = ComparisonIndex(BASE_FORMAT_VERSION, _core.__version__, [*entries], figure_options)
    return msgspec.json.format(msgspec.json.encode(index)) + b"\n"


def read_index(directory: Path) -> ComparisonIndex:
    file = directory / INDEX_FILE_NAME
    try:
        if not file.is_file() or file.stat().st_size > MAX_INDEX_BYTES:
            raise ValueError(f"it is not a regular file of at most {MAX_INDEX_BYTES} bytes")
        content = file.read_bytes()
        if msgspec.json.decode(content, type=_Version).format_version > BASE_FORMAT_VERSION:
            raise ValueError("it was written by a newer pdfreweight; upgrade to read it")
        index = msgspec.json.decode(content, type=ComparisonIndex)
        if len({entry.directory.lower() for entry in index.runs}) < len(index.runs):
            raise ValueError("it lists a directory twice")
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {file} as a comparison: {getattr(error, 'strerror', error)}") from None
    return index
