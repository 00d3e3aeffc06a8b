"""Threads and progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic

from pdfreweight import _core
from pdfreweight.errors import InputError

Progress = Callable[[str, float], None]

MAX_THREADS = 4096


class _ExecutionContext:
    """Supplies the thread count for one call into the core, and displays the progress of a long call."""

    threads: int | None = None
    progress: Progress | None = None
    _next_update_time = 0.0
    _is_line_displayed = False

    def __enter__(self) -> _core.Execution:
        self._next_update_time = monotonic() + 0.7
        return _create_execution(self.threads)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._is_line_displayed:
            self._is_line_displayed = False
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def report_progress(self, stage: str, fraction: float) -> None:
        if self.progress is not None:
            self.progress(stage, fraction)
        elif monotonic() >= self._next_update_time and sys.stderr is not None and sys.stderr.isatty():
            self._next_update_time, self._is_line_displayed = monotonic() + 0.1, True
            print(f"\r{stage}: {fraction:.0%}\033[K", end="", file=sys.stderr, flush=True)


execution_context = _ExecutionContext()


def _read_thread_limit(threads: int | None) -> int:
    """0 means no limit."""
    setting = str(threads or os.environ.get("PDFREWEIGHT_THREADS") or 0)
    if not setting.isdecimal() or int(setting) > MAX_THREADS:
        raise InputError(f"PDFREWEIGHT_THREADS is {setting!r}; set it to a number from 1 to {MAX_THREADS}")
    return int(setting)


@cache
def _create_execution(threads: int | None) -> _core.Execution:
    return _core.Execution(_read_thread_limit(threads), execution_context.report_progress)


def get_thread_count() -> int:
    """The number of threads or processes for parallel work outside the core."""
    return _read_thread_limit(execution_context.threads) or os.process_cpu_count() or 1


def set_threads(threads: int | None) -> None:
    """Use at most `threads` threads. `None` restores the default: PDFREWEIGHT_THREADS, or all processors."""
    if threads is not None and threads not in range(1, MAX_THREADS + 1):
        raise InputError(f"the number of threads is {threads}; choose from 1 to {MAX_THREADS}")
    execution_context.threads = None if threads is None else int(threads)


@contextmanager
def limit_threads(threads: int | None) -> Iterator[None]:
    """`set_threads` for the duration of a block. `None` keeps the current setting."""
    previous_threads = execution_context.threads
    set_threads(previous_threads if threads is None else threads)
    try:
        yield
    finally:
        execution_context.threads = previous_threads


def set_progress(callback: Progress | None) -> None:
    """Report the progress of long calls to `callback(stage, fraction)`, or with `None` on the terminal."""
    execution_context.progress = callback


def instruction_set() -> str:
    """The vector kernels in use: "avx512", "avx2" or "generic"."""
    return _core.instruction_set()
