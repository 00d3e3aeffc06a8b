"""The outcome of a download, and the directory in which it is staged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Installation(NamedTuple):
    name: str  # of a record, with its version
    path: Path
    is_new: bool  # False if `path` already existed


@contextmanager
def create_staging_directory(output_directory: Path) -> Iterator[Path]:
    """It is inside `output_directory`, since a rename is atomic only within one file system."""
    from tempfile import TemporaryDirectory

    output_directory.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".pdfreweight-download-", dir=output_directory) as directory:
        yield Path(directory)
