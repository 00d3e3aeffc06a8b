"""Running independent tasks in forked processes, which inherit the imports and the tasks' closures."""

import gc
import os
import pickle
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from pdfreweight.execution import get_thread_count, set_progress, set_threads

MAX_PROCESS_COUNT = 8
_MAX_QUEUED_TASK_COUNT = 256  # an index is one byte, which a process reads atomically
_TERMINATION_SIGNALS = {signal.SIGINT, signal.SIGTERM}


def count_processes(task_count: int) -> int:
    """Includes the caller. Another thread could hold a lock during a fork, so it must be the only one."""
    is_single_threaded = len([*Path("/proc/self/task").glob("*")]) == 1
    return max(1, min(get_thread_count(), task_count // 2, MAX_PROCESS_COUNT)) if is_single_threaded else 1


def _iterate_queue(queue: int) -> Iterator[int]:
    while index := os.read(queue, 1):
        yield index[0]


def _run_worker(tasks: Sequence[Callable[[], object]], queue: int, output: IO[bytes]) -> None:
    gc.freeze()  # a collection would write to, and thus copy, every inherited page
    set_threads(1)
    set_progress(lambda *_: None)
    for index in _iterate_queue(queue):
        with warnings.catch_warnings(record=True) as caught:
            result = tasks[index]()
        if not caught:
            pickle.dump((index, result), output)
            output.flush()


class _Worker:
    def __init__(self, tasks: Sequence[Callable[[], object]], queue: int, stack: ExitStack) -> None:
        self._output = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # A KeyboardInterrupt must neither unwind the caller's stack in the child, nor leave it unregistered.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _TERMINATION_SIGNALS)
        try:
            self._pid = os.fork()
            if self._pid == 0:
                try:
                    for number in _TERMINATION_SIGNALS:
                        signal.signal(number, signal.SIG_DFL)
                    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
                    _run_worker(tasks, queue, self._output)
                finally:
                    os._exit(0)
            stack.callback(self._kill_process)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def _wait_for_exit(self) -> None:
        with suppress(ChildProcessError):  # the caller may ignore SIGCHLD
            os.waitpid(self._pid, 0)
        self._pid = 0

    def _kill_process(self) -> None:
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            self._wait_for_exit()

    def read_results[T](self, results: dict[int, T]) -> None:
        self._wait_for_exit()
        self._output.seek(0)
        with suppress(EOFError, pickle.UnpicklingError):  # a killed worker leaves a truncated record
            while True:
                results.update([pickle.load(self._output)])


def _collect_results[T](tasks: Sequence[Callable[[], T]], queue: int, workers: Sequence[_Worker]) -> list[T]:
    results = {index: tasks[index]() for index in _iterate_queue(queue)}
    for worker in workers:
        worker.read_results(results)
    return [results[index] if index in results else task() for index, task in enumerate(tasks)]


@contextmanager
def start_tasks[T](tasks: Sequence[Callable[[], T]]) -> Iterator[Callable[[], list[T]]]:
    """Start workers on `tasks`. Yield a function that joins in the work and returns the results in order.

    A task that raises or warns in a worker, or whose worker dies, is repeated by the caller, who thus sees
    what a serial run would give. Leaving the block kills the workers.
    """
    with ExitStack() as stack:
        queue, queue_input = os.pipe()
        stack.callback(os.close, queue)
        with open(queue_input, "wb") as file:
            file.write(bytes(range(min(len(tasks), _MAX_QUEUED_TASK_COUNT))))
        workers = []
        for _ in range(count_processes(len(tasks)) - 1):
            with suppress(OSError):  # at a limit of processes or memory, fewer workers suffice
                workers.append(_Worker(tasks, queue, stack))
        yield partial(_collect_results, tasks, queue, workers)
