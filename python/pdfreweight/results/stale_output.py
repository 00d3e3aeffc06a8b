"""The sets, files and runs of the result that a run replaces."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from pdfreweight.errors import InputError
from pdfreweight.results.comparison_index import RunEntry, read_index
from pdfreweight.results.record import MAX_RESULT_BYTES, RESULT_FILE_NAME


class PreviousOutput(msgspec.Struct):
    """The keys of result.json that name what was written beside it."""

    written_set: str | None = None
    other_written_sets: list[str] = []
    written_files: dict[str, str] = {}  # the SHA-256 of each


def compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def describe_written_files(files: Mapping[str, bytes]) -> dict[str, Any]:
    checksums = {name: compute_checksum(content) for name, content in files.items()}
    return {"written_files": checksums} if checksums else {}


def read_previous_output(directory: Path) -> PreviousOutput:
    file = directory / RESULT_FILE_NAME
    with suppress(OSError, ValueError, RecursionError):  # a damaged result names nothing
        if file.is_file() and file.stat().st_size <= MAX_RESULT_BYTES:
            return msgspec.json.decode(file.read_bytes(), type=PreviousOutput)
    return PreviousOutput()


def read_previous_runs(directory: Path) -> list[RunEntry]:
    with suppress(InputError):  # a missing or damaged index names nothing
        return read_index(directory).runs
    return []


def find_unchanged_runs(directory: Path) -> dict[str, str]:
    """The subdirectories whose result.json is as the previous comparison wrote it, with its SHA-256."""
    checksums = {}
    for entry in read_previous_runs(directory):
        file = directory / entry.directory / RESULT_FILE_NAME
        with suppress(OSError):
            is_readable = _is_entry(directory, entry.directory) and file.is_file()
            if is_readable and (checksum := compute_checksum(file.read_bytes())) == entry.sha256:
                checksums[entry.directory] = checksum
    return checksums


def list_previous_sets(directory: Path, previous: PreviousOutput) -> list[Path]:
    names = [previous.written_set, *previous.other_written_sets]
    return [directory / name for name in names if name and _is_entry(directory, name)]


def classify_previous_files(directory: Path, previous: PreviousOutput) -> tuple[set[str], set[str]]:
    """The names of the further files that are unchanged, and of those that were edited."""
    unchanged, edited = set[str](), set[str]()
    for name, checksum in previous.written_files.items():
        if _is_entry(directory, name) and (directory / name).is_file():
            is_unchanged = compute_checksum((directory / name).read_bytes()) == checksum
            (unchanged if is_unchanged else edited).add(name)
    return unchanged, edited


def _is_entry(directory: Path, name: str) -> bool:
    """`name` comes from a file, so it may not lead out of `directory`."""
    return name in os.listdir(directory) and not (directory / name).is_symlink()
