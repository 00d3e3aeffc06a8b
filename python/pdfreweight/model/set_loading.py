"""Finding and reading a set. NumPy is not imported, so that reading can overlap with its import."""

import os
import resource
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol, SupportsIndex

from pdfreweight import _core
from pdfreweight.errors import Error, InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.read_cache import read_once

_preloaded_sets: dict[tuple[Path, str], _core.PDFSet] = {}


class NamedSet(Protocol):
    """An object that identifies a set by its name, such as an `lhapdf.PDFSet`."""

    @property
    def name(self) -> str: ...


type SetSource = str | os.PathLike[str] | SupportsIndex | NamedSet


def find_set(source: SetSource) -> Path:
    """The .info file of a set. LHAPDF is slow to import, so that is done only if the name is not found."""
    if isinstance(source, (str, os.PathLike)):
        name = os.fspath(source)
    else:
        name = str(int(source)) if isinstance(source, SupportsIndex) else source.name
    if "lhapdf" not in sys.modules:
        with suppress(InputError):
            return _core.find_set(name, [])
    return _core.find_set(name, list_lhapdf_module_paths())


def list_lhapdf_module_paths() -> list[str]:
    """The search path of the `lhapdf` module; empty if it is missing or its shared libraries fail to load."""
    try:
        from lhapdf import paths
    except ImportError:
        return []
    return list(paths())


def load_core_set(source: SetSource, error_type: str | None) -> _core.PDFSet:
    return read_once(_read_core_set, find_set(source), error_type or "")


def _read_core_set(info_file: Path, error_type: str) -> _core.PDFSet:
    key = info_file, error_type
    with execution_context as execution:
        return _preloaded_sets.pop(key, None) or _core.PDFSet(_core.SetInfo(*key), execution)


@contextmanager
def preload_set(source: str, error_type: str | None) -> Iterator[None]:
    """Reads a set in a thread while the block runs, for the next `load_core_set`, which reports any error."""
    is_cancelled = False

    def report_progress(stage: str, fraction: float) -> None:
        if is_cancelled:
            raise Error("cancelled")
        execution_context.report_progress(stage, fraction)

    def read_set() -> None:
        with suppress(Error, MemoryError):
            key = _core.find_set(source, []), error_type or ""
            _preloaded_sets[key] = _core.PDFSet(_core.SetInfo(*key), _core.Execution(0, report_progress))

    # The thread's stack and heap could leave too little address space for the imports in the block.
    has_memory_limit = any(
        resource.getrlimit(limit)[0] != resource.RLIM_INFINITY
        for limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
    )
    thread = threading.Thread(target=read_set)
    with execution_context:
        try:
            with suppress(RuntimeError):  # the process may not start another thread
                if not has_memory_limit:
                    thread.start()
            yield
            if thread.is_alive():
                thread.join()
        finally:
            is_cancelled = True
