"""The checksums of a report's files, which distinguish them from files that the user added or edited."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

MANIFEST = ".pdfreweight-report.json"
PAGE = "report.html"
SUBDIRECTORIES = "figures", "tables"
_REPORT_FILE_PATTERN = r"report\.html|figures/[\w.-]+\.(pdf|png|csv)|tables/[\w.-]+\.(tex|csv)"


def encode_manifest(files: Mapping[str, bytes]) -> bytes:
    return json.dumps(
        {name: _compute_checksum(content) for name, content in files.items()}, indent=0
    ).encode()


def find_unedited_report_files(output_directory: Path) -> set[str]:
    """Paths relative to `output_directory`."""
    try:
        checksums = json.loads((output_directory / MANIFEST).read_bytes()).items()
    except OSError, ValueError, AttributeError, RecursionError:
        return set()
    names = set()
    for name, checksum in checksums:
        file = output_directory / name
        with suppress(OSError):
            is_report_file = re.fullmatch(_REPORT_FILE_PATTERN, name) and file.is_file()
            if is_report_file and _compute_checksum(file.read_bytes()) == checksum:
                names.add(name)
    return names


def _compute_checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
