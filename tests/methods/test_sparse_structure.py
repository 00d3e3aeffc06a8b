"""Shared systematics in groups, and points without an uncorrelated uncertainty."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from dense_solution import PRIOR, assert_matches_dense_solution, make_dataset

SHARING_PATTERNS = {
    "interleaved groups": lambda i: [f"group {i % 4}: {j}" for j in range(3)],
    "arrow": lambda i: [f"group {i % 4}: a", "lumi", f"group {i % 4}: b", f"process {i % 2}"],
    "chain": lambda i: [f"link {5 * i % 13}", f"link {5 * i % 13 + 1}"],
    "irregular": lambda i: [f"common {j}" for j in np.random.default_rng(i).permutation(15)[: i % 5]],
}


@pytest.mark.parametrize("has_singular_dataset", [False, True])
@pytest.mark.parametrize("pattern", SHARING_PATTERNS)
def test_shared_systematics_match_dense_solution(pattern, has_singular_dataset):
    rng = np.random.default_rng(2)
    datasets = [
        make_dataset(
            rng,
            4 + i % 3,
            [f"own {i}", *SHARING_PATTERNS[pattern](i)],
            zero_points=(0, 2) if has_singular_dataset and i == 3 else (),
            weight=1 + i % 3,
        )
        for i in range(13)
    ]
    assert_matches_dense_solution(datasets)


def test_precise_shared_systematics_match_dense_solution():
    """Uncorrelated uncertainties this small select the QR factorisation."""
    rng = np.random.default_rng(3)
    datasets = [make_dataset(rng, 2, [*SHARING_PATTERNS["arrow"](i), f"a{i}", f"b{i}"]) for i in range(9)]
    datasets.append(make_dataset(rng, 3, ["lumi", "c", "d"]))
    datasets[-1] = datasets[-1].replace(uncorrelated=1e-5 * datasets[-1].uncorrelated)
    assert_matches_dense_solution(datasets)


@pytest.mark.parametrize("shared_count", [0, 2, 6])
def test_points_without_uncorrelated_uncertainty_match_dense_solution(shared_count):
    rng, names = np.random.default_rng(4), list("abcdef")
    datasets = [make_dataset(rng, 150, names, zero_points=(0, 40, 149), weight=2)]
    if shared_count:
        datasets.append(make_dataset(rng, 100, [*names[:shared_count], "g"], zero_points=(5,)))
    assert_matches_dense_solution(datasets, checked_points=(0, 7, 149))


def test_dependent_points_without_uncorrelated_uncertainty_are_rejected_or_projected():
    data = make_dataset(np.random.default_rng(5), 150, list("abc"), zero_points=(20, 90))
    rows = np.where(np.arange(150) == 90, 20, np.arange(150))
    singular = data.replace(
        values=data.values[rows], predictions=data.predictions[:, rows], correlated=data.correlated[rows]
    )
    with pytest.raises(pr.InputError, match="point 90 has no variance left"):
        pr.profile(PRIOR, singular)
    result = pr.profile(PRIOR, singular.replace(project=True), "linear")
    without_copy = singular.replace(uncorrelated=np.where(np.arange(150) == 90, 1e9, data.uncorrelated))
    assert_allclose(result.w, pr.profile(PRIOR, without_copy, "linear").w, atol=1e-9)
    assert any("1 singular or negative modes" in note for note in result.verdict.notes)


def test_point_without_uncorrelated_uncertainty_needs_no_dense_covariance():
    data = make_dataset(np.random.default_rng(8), 40_000, list("abc"), zero_points=(9,))  # above the limit
    uncorrelated = np.maximum(data.uncorrelated, 1e-7)
    expected = pr.profile(PRIOR, data.replace(uncorrelated=uncorrelated), "linear")
    assert_allclose(pr.profile(PRIOR, data, "linear").w, expected.w, atol=1e-6)


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is enforced only on Linux")
def test_shared_systematics_in_groups_fit_in_one_gigabyte():
    """A dense system of the 20,001 shared systematics would take 3.2 GB."""
    script = """
import resource
import numpy as np
import pdfreweight as pr
rng = np.random.default_rng(0)
datasets = [
    pr.Dataset(
        rng.normal(size=3), rng.normal(size=(3, 3)), uncorrelated=1, correlated=rng.normal(size=(3, 41)),
        source_names=["lumi", *(f"{i % 500}: {j}" for j in range(40))],
    )
    for i in range(1000)
]
with open("/proc/self/statm") as file:
    limit = int(file.read().split()[0]) * resource.getpagesize() + 2**30
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
result = pr.profile(pr.Prior(1, 1), datasets, "linear")
assert len(result.nuisances.names) == 20_001
assert len(pr.studies.dataset_impacts(result)) == 1000
"""
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"MALLOC_ARENA_MAX": "2"})
