"""Downloading PDF sets and HEPData records. No other package opens a network connection."""

import os
from pathlib import Path

from pdfreweight.downloads.installation import Installation
from pdfreweight.errors import Error, OutputError
from pdfreweight.model.record_store import has_record_prefix

__all__ = ["Installation", "download", "install_item"]


def download(name: str, *, source: str | None = None, out: str | os.PathLike[str] | None = None) -> Path:
    """Download and install a PDF set or a HEPData record, and return its path.

    `name` is that of a set, such as "CT18NNLO", or of a record, such as "hepdata:ins1502620". `source` is a
    base URL that replaces the default server, and `out` a directory that replaces the default one.
    A set that is already installed is neither downloaded nor changed. A failed transfer or an invalid
    response raises `DownloadError`, and installs nothing.
    """
    return install_item(name, source, out).path


def install_item(name: str, source: str | None, out: str | os.PathLike[str] | None) -> Installation:
    output_directory = None if out is None else Path(os.path.expanduser(out)).absolute()
    try:
        if has_record_prefix(name):
            from pdfreweight.downloads.records import install_record

            return install_record(name, source, output_directory)
        from pdfreweight.downloads.sets import install_set

        return install_set(name, source, output_directory)
    except Error:
        raise
    except OSError as error:
        location = f" ({error.filename})" if error.filename else ""
        raise OutputError(
            f"cannot install {name}: {error.strerror}{location}; choose another directory with `out`"
        ) from None
