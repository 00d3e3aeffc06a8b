"""Distributing requests over yadism processes.

yadism holds the GIL, so threads cannot run it. `multiprocessing` would import the user's main module again.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from typing import Any, NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context, get_thread_count

_STAGE = "computing deep-inelastic weights"
_MIN_REQUESTS_PER_WORKER = 16  # a worker needs seconds to import yadism


class Request(NamedTuple):
    """The arguments of `worker.compute_terms`."""

    cards: str
    observable: str
    x: float
    q2: float
    partons: Sequence[int]


class _Worker:
    def __init__(self, stack: ExitStack) -> None:
        self.log_file = stack.enter_context(tempfile.TemporaryFile("w+", errors="replace"))  # noqa: SIM115
        environment = {
            "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "YADISM_LOG_STDOUT": "",
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pdfreweight.theory.dis.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.log_file,
            env=os.environ | environment,
            bufsize=0,
        )
        stack.enter_context(self.process)

    def send_request(self, request: Request) -> Any:
        assert self.process.stdin
        assert self.process.stdout
        with suppress(BrokenPipeError), open(self.process.stdout.fileno(), "rb", closefd=False) as responses:
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            if (line := responses.readline()).endswith(b"\n"):
                return json.loads(line)
        exit_status = self.process.wait()
        self.log_file.seek(0)
        last_line = self.log_file.read().strip().rpartition("\n")[2]
        raise InputError(
            f"yadism failed for {request.observable} at x = {request.x:g}, Q2 = {request.q2:g}, with the "
            f"exit status {exit_status}: {last_line or 'no message'}"
        )


def iterate_responses(requests: Sequence[Request]) -> Generator[Any]:
    """In the order of `requests`. Closing the iterator ends the workers."""
    worker_count = min(get_thread_count(), len(requests) // _MIN_REQUESTS_PER_WORKER + 1)
    idle_workers: SimpleQueue[_Worker] = SimpleQueue()

    def send_request(request: Request) -> Any:
        worker = idle_workers.get()
        try:
            return worker.send_request(request)
        finally:
            idle_workers.put(worker)

    with ExitStack() as stack, execution_context:
        workers = [_Worker(stack) for _ in range(worker_count)]
        executor = ThreadPoolExecutor(worker_count)
        stack.callback(executor.shutdown, cancel_futures=True)
        for worker in workers:
            stack.callback(worker.process.kill)  # runs first, which unblocks the threads
            idle_workers.put(worker)
        execution_context.report_progress(_STAGE, 0)
        for count, response in enumerate(executor.map(send_request, requests), 1):
            execution_context.report_progress(_STAGE, count / len(requests))
            yield response
