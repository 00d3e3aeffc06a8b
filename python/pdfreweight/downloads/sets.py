"""Installing a set from an LHAPDF server."""

import os
import re
from pathlib import Path

from pdfreweight import _core
from pdfreweight.downloads.installation import Installation, create_staging_directory
from pdfreweight.errors import DownloadError, InputError, OutputError
from pdfreweight.execution import execution_context
from pdfreweight.model.record_store import get_data_home
from pdfreweight.model.set_loading import list_lhapdf_module_paths

DEFAULT_SOURCE = "https://lhapdfsets.web.cern.ch/lhapdfsets/current"
MAX_ARCHIVE_BYTES = 4 * 2**30
READ_TIMEOUT = 60.0  # seconds


def list_lhapdf_directories() -> list[Path]:
    """The directories in which LHAPDF looks for a set, in its order."""
    setting = os.environ.get("LHAPDF_DATA_PATH", os.environ.get("LHAPATH", ""))
    directories = [directory for directory in setting.split(":") if directory]
    if not setting.endswith("::"):
        directories += list_lhapdf_module_paths()
        conda_prefix = os.environ.get("CONDA_PREFIX")
        if conda_prefix and os.path.isdir(conda_directory := f"{conda_prefix}/share/LHAPDF"):
            directories.append(conda_directory)
    return [Path(directory).absolute() for directory in directories]


def install_set(name: str, source: str | None, output_directory: Path | None) -> Installation:
    _check_set_name(name)
    directories = (
        [output_directory] if output_directory else [*list_lhapdf_directories(), get_data_home() / "LHAPDF"]
    )
    for directory in directories:
        if _holds_set(directory / name):
            return Installation(name, directory / name, is_new=False)
    target = next(filter(_is_writable, directories), directories[-1]) / name
    if os.path.lexists(target):
        raise OutputError(
            f"{target} exists but has no {name}.info, and is never overwritten; move it, or give `out`"
        )
    return _download_set(DEFAULT_SOURCE if source is None else source, target)


def _check_set_name(name: str) -> None:
    if re.fullmatch(r"ins\d+", name):
        raise InputError(f"{name} is an INSPIRE number; for its HEPData record, give hepdata:{name}")
    if name.isdecimal() or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,199}", name):
        raise InputError(
            f"cannot download {name!r}; give the name of a PDF set, such as CT18NNLO, or a HEPData record, "
            "such as hepdata:ins1502620"
        )


def _holds_set(set_directory: Path) -> bool:
    return os.path.isfile(set_directory / f"{set_directory.name}.info")


def _is_writable(directory: Path) -> bool:
    """Whether files can be created in `directory`, which itself may have to be created."""
    ancestor = next(path for path in (directory, *directory.parents) if os.path.lexists(path))
    return os.path.isdir(ancestor) and os.access(ancestor, os.W_OK | os.X_OK)


def _download_set(source: str, target: Path) -> Installation:
    from pdfreweight.downloads.extraction import extract_set
    from pdfreweight.downloads.transfer import Request, build_url, fetch_file

    name = target.name
    url = build_url(source, f"{name}.tar.gz")
    remedy = f"Check that the source has a set named {name}; names are case-sensitive."
    with create_staging_directory(target.parent) as staging_directory:
        archive, staged_set = staging_directory / ".archive", staging_directory / name
        fetch_file(Request(url, name, MAX_ARCHIVE_BYTES, READ_TIMEOUT, remedy), archive)
        try:
            extract_set(archive, staged_set)
            _validate_set(staged_set)
        except InputError as error:
            cause = str(error).replace(f"{staging_directory}/", "").rstrip(".")
            raise DownloadError(f"{url}: {cause}. Nothing was installed.") from None
        try:
            staged_set.rename(target)  # fails if `target` has any content
        except OSError:
            if not _holds_set(target):
                raise
            return Installation(name, target, is_new=False)  # a concurrent process installed it
    return Installation(name, target, is_new=True)


def _validate_set(set_directory: Path) -> None:
    """Parse the header and every member."""
    name = set_directory.name
    if not _holds_set(set_directory):
        raise InputError(f"the archive has no {name}/{name}.info")
    with execution_context as execution:
        _core.PDFSet(_core.SetInfo(set_directory / f"{name}.info", ""), execution)
