"""Atomicity of the output under signals, write failures and concurrent runs."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight.execution import limit_threads
from pdfreweight.pipeline import synthetic
from pdfreweight.results.output import Output, write_output

# Runs the command. At write step argv[1] it raises signal argv[2], or for 0 blocks until stdin is closed.
INTERRUPTIBLE_SCRIPT = """
import os, sys
import pdfreweight as pr
from pdfreweight.cli import main

remaining_steps, signal = map(int, sys.argv[1:3])

def count_step():
    global remaining_steps
    if (remaining_steps := remaining_steps - 1) == 0:
        print("stopped", flush=True)
        os.kill(os.getpid(), signal) if signal else sys.stdin.read()

def handle_audit_event(event, arguments):
    if event == "fcntl.flock" and remaining_steps < 0:
        print("locking", flush=True)
    elif event in ("os.rename", "os.remove") and "__pycache__" not in str(arguments[0]):
        count_step()

sys.addaudithook(handle_audit_event)
pr.set_progress(lambda stage, _: stage.startswith(("writing", "committing")) and count_step())
sys.exit(main(sys.argv[3:]))
"""


class ProfileRunner:
    """Profiles the synthetic set. The tolerance identifies the run that wrote an output."""

    def __init__(self, directory):
        self.input_directory, self.output_directory = directory / "inputs", directory / "out"
        self.set_directory = self.input_directory / synthetic.NAME
        self.data_file = self.input_directory / "data.csv"
        self.predictions_file = self.input_directory / "theory.csv"
        synthetic.write_set(self.set_directory)
        self.pdf = pr.PDFSet(self.set_directory)
        synthetic.write_measurement(self.pdf, self.data_file, self.predictions_file)

    def build_arguments(self, tolerance, overwrite, writes_set=True):
        prior = ["--pdf", self.set_directory, "--name", "New"] if writes_set else ["--error-type", "hessian"]
        data = ["--data", self.data_file, "--theory", self.predictions_file]
        output = ["--out", self.output_directory, *["--overwrite"] * overwrite]
        return ["profile", *prior, "--delta-chi2", tolerance, *data, "--threads", 1, *output]

    @contextmanager
    def start_process(self, tolerance, overwrite, step=-1, signal=0):
        script = [sys.executable, "-c", INTERRUPTIBLE_SCRIPT, step, signal]
        arguments = map(str, script + self.build_arguments(tolerance, overwrite))
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with subprocess.Popen(list(arguments), text=True, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def get_written_tolerance(self):
        """Return None without a result. Assert that each set, staged ones included, is from one run."""
        data = pr.read_dataset(self.data_file, self.predictions_file)
        old, tolerances = evaluate_gluon(self.pdf), {}
        for info in self.output_directory.rglob("*.info"):
            pdf = pr.PDFSet(info)
            tolerances[info.parent] = tolerance = pdf.prior().delta_chi2
            assert_allclose(
                evaluate_gluon(pdf), pr.profile(self.pdf.prior(tolerance), data).apply(old), rtol=1e-7
            )
        assert (self.output_directory / "New" in tolerances) == (self.output_directory / "New").exists()
        if not (self.output_directory / "result.json").exists():
            return None
        written = evaluate_gluon(pr.PDFSet(self.output_directory / "New"))
        assert_allclose(written, pr.load(self.output_directory).apply(old), rtol=1e-7)
        return tolerances[self.output_directory / "New"]


def evaluate_gluon(pdf):
    return pdf.xf(21, [0.01, 0.3], 100)


@pytest.fixture
def runner(tmp_path):
    runner = ProfileRunner(tmp_path)
    before = toys.read_directory_contents(runner.input_directory)
    yield runner
    assert toys.read_directory_contents(runner.input_directory) == before


@pytest.mark.parametrize(
    ("signal_number", "overwrite"), [(signal.SIGKILL, False), (signal.SIGKILL, True), (signal.SIGINT, True)]
)
def test_signal_at_each_write_step_leaves_consistent_output(runner, command, signal_number, overwrite):
    for step in itertools.count(1):
        shutil.rmtree(runner.output_directory, ignore_errors=True)
        if overwrite:
            command(*runner.build_arguments(10, overwrite))
        with runner.start_process(20, overwrite, step, int(signal_number)) as process:
            stdout, stderr = process.communicate()
        if "stopped" not in stdout:
            break
        assert process.returncode == (-signal_number if signal_number == signal.SIGKILL else 130), stderr
        assert runner.get_written_tolerance() in (None, 10, 20)
        command(*runner.build_arguments(30, overwrite=True))  # stale files must not block
        assert runner.get_written_tolerance() == 30
    assert step > 3
    assert runner.get_written_tolerance() == 20


@pytest.mark.parametrize(
    ("max_file_size", "failing_target"), [(1000, "result.json"), (1000, "New"), (50_000, "New")]
)
@pytest.mark.parametrize("overwrite", [False, True])
def test_write_failure_leaves_output_unchanged(
    runner, command, tmp_path, max_file_size, failing_target, overwrite
):
    """A member exceeds both limits, and result.json exceeds only the smaller one."""
    arguments = runner.build_arguments(20, overwrite, writes_set=failing_target == "New")
    if overwrite:
        command(*runner.build_arguments(10, overwrite))
    before, limits = toys.read_directory_contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, limits[1]))
    try:
        message = command(*arguments, status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "nothing was changed" in message
    assert f"cannot write {runner.output_directory / failing_target}" in message
    assert toys.read_directory_contents(tmp_path) == before


@pytest.mark.parametrize("overwrite", [False, True])
def test_concurrent_runs_are_serialised_at_each_write_step(runner, overwrite):
    for step in itertools.count(1):
        shutil.rmtree(runner.output_directory, ignore_errors=True)
        with runner.start_process(10, overwrite, step) as first:
            if first.stdout.readline() != "stopped\n":
                break
            with runner.start_process(20, overwrite) as second:
                second.stdout.readline()  # returns when it reaches the lock or exits
                stderr = first.communicate()[1], second.communicate()[1]
        assert (first.returncode, second.returncode) == (0, 0 if overwrite else 2), stderr
        assert runner.get_written_tolerance() == (20 if overwrite else 10)
        assert sorted(os.listdir(runner.output_directory)) == ["New", "result.json"]
    assert step > 3


@pytest.mark.parametrize("fault", ["full disk", "foreign file", "interrupt"])
def test_failure_in_second_set_leaves_output_unchanged(runner, command, fault):
    other = ["--other-set", runner.set_directory, "--other-role", "fitted", "--other-delta-chi2", 5]
    other += ["--other-theory", runner.predictions_file]
    command(*runner.build_arguments(10, False), *other)
    if fault == "foreign file":
        (runner.output_directory / f"{synthetic.NAME}_profiled/notes.txt").write_text("mine")
    before = toys.read_directory_contents(runner.output_directory)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def limit_file_size_after_first_set(stage, fraction):
        if stage == "writing New" and fraction == 1:
            resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))

    def interrupt_second_set(stage, _):
        if stage.startswith("writing Synth"):
            raise KeyboardInterrupt

    pr.set_progress(interrupt_second_set if fault == "interrupt" else limit_file_size_after_first_set)
    try:
        command(*runner.build_arguments(20, True), *other, status=130 if fault == "interrupt" else 2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        pr.set_progress(None)
    assert toys.read_directory_contents(runner.output_directory) == before


def test_set_replaced_during_read_is_rejected(runner, command):
    command(*runner.build_arguments(20, overwrite=False))
    other = runner.output_directory.rename(runner.output_directory.with_name("other"))
    command(*runner.build_arguments(10, overwrite=False))

    def replace_output(*_):
        if other.exists():
            shutil.rmtree(runner.output_directory)
            other.rename(runner.output_directory)

    pr.set_progress(replace_output)
    try:
        # With one thread, no member is opened between the two steps of `replace_output`.
        with limit_threads(1), pytest.raises(pr.InputError, match="replaced while"):
            pr.PDFSet(runner.output_directory / "New")
    finally:
        pr.set_progress(None)


def test_commit_never_mixes_old_and_new_member_files(tmp_path):
    names, snapshots = ["a.00.pds", "a.01.pds", "a.02.pds"], []
    for name in names:
        (tmp_path / name).write_text("old")

    def record_snapshot(*_):
        snapshots.append([file.read_text() for file in tmp_path.glob("*.pds")])

    pr.set_progress(record_snapshot)  # called before each rename
    try:
        write_output(Output(tmp_path, files=dict.fromkeys(names, "new")), [], overwrite=True)
    finally:
        pr.set_progress(None)
    record_snapshot()
    assert snapshots == [["old"] * 3, ["old"] * 2, ["old"], [], ["new"], ["new"] * 2, ["new"] * 3]
