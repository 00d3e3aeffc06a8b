"""Tasks in forked workers. Each test runs in a new interpreter, because pytest's may have threads."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems run the tasks in process")

PREAMBLE = """
import os, signal, threading, time, warnings
from pdfreweight.execution import set_threads
from pdfreweight.reports.forked_workers import start_tasks
set_threads(2)
parent = os.getpid()
started, started_input = os.pipe()

def run_tasks(run_in_worker):
    '''The caller joins in only after the worker has taken the first task.'''
    def run_task():
        if os.getpid() == parent:
            return "caller"
        os.write(started_input, b"x")
        return run_in_worker()
    with start_tasks([run_task] * 4) as collect_results:
        os.read(started, 1)
        return collect_results()
"""


def start_script(script):
    return subprocess.Popen(
        [sys.executable, "-c", PREAMBLE + script],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_caller_repeats_only_the_tasks_that_fail_or_warn_in_a_worker():
    script = """
print(run_tasks(lambda: "worker")[0])
for fail in lambda: 1 / 0, lambda: warnings.warn("x"), lambda: os.kill(os.getpid(), signal.SIGKILL):
    started, started_input = os.pipe()
    print(*set(run_tasks(fail)))
with start_tasks([lambda index=index: index for index in range(300)]) as collect_results:
    print(collect_results() == [*range(300)])
"""
    assert start_script(script).communicate(timeout=60) == ("worker\ncaller\ncaller\ncaller\nTrue\n", "")


def test_no_fork_with_a_limit_of_one_thread_or_a_second_thread():
    script = """
os.register_at_fork(before=lambda: print("fork"))
for thread_count in 1, 2:
    set_threads(thread_count)
    with start_tasks([os.getpid] * 4) as collect_results:
        print(set(collect_results()) == {parent})
    threading.Thread(target=time.sleep, args=[60], daemon=True).start()
"""
    assert start_script(script).communicate(timeout=60) == ("True\nTrue\n", "")


def test_interrupt_of_the_caller_kills_the_worker():
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    run_tasks(lambda: (print(os.getpid(), flush=True), time.sleep(600)))
except KeyboardInterrupt:
    print("interrupted")
"""
    with start_script(script) as process:
        worker_pid = int(process.stdout.readline())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("interrupted\n", "")
    with pytest.raises(ProcessLookupError):
        os.kill(worker_pid, 0)
