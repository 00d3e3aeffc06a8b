"""Evaluating a function of an `lhapdf.PDF` for every member of a set."""

import ctypes
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet

_PATH_VARIABLE = b"LHAPDF_DATA_PATH"


def evaluate_function(function: Callable[[Any], Any], pdf: PDFSet) -> Floats:
    """LHAPDF finds and caches a set by its name alone, so it gets links to the files under a unique name."""
    try:
        import lhapdf
    except ImportError:
        raise InputError("a function of an lhapdf.PDF needs LHAPDF; without it, use PDFSet.xf") from None
    with tempfile.TemporaryDirectory(prefix=f"{pdf.name}_") as search_directory:
        alias, info_file = Path(search_directory).name, pdf._core_set.info.file.absolute()
        directory = Path(search_directory, alias)
        directory.mkdir()
        (directory / f"{alias}.info").symlink_to(info_file)
        for member in range(len(pdf)):
            suffix = f"_{member:04d}.dat"
            (directory / f"{alias}{suffix}").symlink_to(info_file.with_name(f"{pdf.name}{suffix}"))
        values = [function(_load_member(lhapdf, directory, member)) for member in range(len(pdf))]
    return as_floats(values, "the return value of the function").reshape(len(pdf), -1)


def _load_member(lhapdf: Any, set_directory: Path, member: int) -> Any:
    # LHAPDF keeps its search paths in the C environment, of which `os.environ` is only an initial copy.
    getenv = ctypes.CDLL(None).getenv
    getenv.restype = ctypes.c_char_p
    saved_paths = getenv(_PATH_VARIABLE)
    lhapdf.pathsPrepend(str(set_directory.parent))
    try:
        return lhapdf.mkPDF(set_directory.name, member)
    finally:
        if saved_paths is None:
            os.unsetenv(_PATH_VARIABLE)
        else:
            os.putenv(_PATH_VARIABLE, saved_paths)
