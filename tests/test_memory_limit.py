"""Many threads under a memory limit give a result or an error, and never abort the process."""

import os
import resource
import subprocess
import sys

import numpy as np
import pytest

import toys

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce RLIMIT_AS")

# Lowers the limit to the current size plus a margin, so that allocations fail at different stages.
SCRIPT = """
import resource
import numpy as np
import pdfreweight as pr

members = np.random.default_rng(0).normal(size=(101, 20_000))
data, prior = pr.Dataset(members[0], members, uncorrelated=10), pr.Prior(50, 1)
pr.set_threads(1)
expected = pr.profile(prior, data).covariance
pr.set_threads(128)
for margin in 0, 10, 40, 100, 200, 600:
    size = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + (margin << 20), resource.getrlimit(resource.RLIMIT_AS)[1]))
    try:
        assert np.allclose(pr.profile(prior, data).covariance, expected)
    except MemoryError:
        assert margin < 100, margin
"""


def test_profile_succeeds_or_raises_memory_error():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    process = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, env=environment)
    assert process.returncode == 0, process.stderr


@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["address space", "data"])
def test_command_succeeds_where_one_thread_does(tmp_path, limit):
    toys.write_set(tmp_path / "Toy", n_members=41)
    members = 10 + 0.02 * np.random.default_rng(0).normal(size=(41, 50_000))
    np.save(tmp_path / "members.npy", members)
    np.save(tmp_path / "points.npy", np.column_stack([members[0], np.ones(50_000)]))
    arguments = (
        "profile --pdf Toy --delta-chi2 1 --data points.npy --theory members.npy --out out --threads 128"
    )
    process = subprocess.run(
        [sys.executable, "-m", "pdfreweight", *arguments.split()],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(limit, (700 << 20, 700 << 20)),
    )
    assert process.returncode == 0, process.stderr
