"""The default approximation, which depends on the tolerance."""

import numpy as np
import pytest

import pdfreweight as pr
from toys import make_dataset

STEPS = np.tile([1.1, -0.9], 5)


@pytest.fixture
def data():
    return make_dataset(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("tolerance", "steps", "expected"),
    [
        (1, None, "linear"),
        (1, STEPS, "linear"),
        (10, None, "quadratic"),
        (10, STEPS, "cubic"),
        ([1] * 8 + [2, 2], None, "quadratic"),
    ],
)
def test_default_is_linear_only_at_tolerance_one(data, tolerance, steps, expected):
    assert pr.profile(pr.Prior(5, tolerance, steps=steps), data).approx == expected


def test_exact_mode_keeps_highest_approximation(data):
    result = pr.profile(pr.Prior(5, 1), data, exact=lambda coefficients: coefficients @ data.predictions)
    assert result.approx == "quadratic"


@pytest.mark.parametrize(("tolerance", "expected"), [(1, "linear"), (10, "quadratic")])
def test_tolerance_scan_keeps_approximation(data, tolerance, expected):
    outcomes = pr.studies.scan_tolerance(pr.profile(pr.Prior(5, tolerance), data), [1, 10])
    assert [outcome.result.approx for outcome in outcomes] == [expected] * 2


def test_method_comparison_runs_cubic_at_tolerance_one(data):
    outcomes = pr.studies.compare_methods(pr.Prior(5, 1, steps=STEPS), data, replicas=1000)
    assert [outcome.result.approx for outcome in outcomes[:3]] == ["linear", "quadratic", "cubic"]
