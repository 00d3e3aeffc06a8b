"""The verdict of a plain profile is computed when it is first read."""

import gc

import numpy as np
import pytest

import pdfreweight as pr

PRIOR = pr.Prior(5, 10)


def generate_arrays():
    rng = np.random.default_rng(4)
    predictions = 10 + 0.3 * rng.normal(size=(11, 40))
    correlated = 0.1 * rng.normal(size=(40, 3))
    return predictions[1] + 0.2 * rng.normal(size=40), predictions, correlated


@pytest.mark.parametrize("approx", ["linear", "quadratic"])
def test_deferred_verdict_equals_immediate_verdict(approx):
    values, predictions, correlated = generate_arrays()
    covariance = 0.04 * np.eye(40) + correlated @ correlated.T  # with a dense factor, nothing is deferred
    expected = pr.profile(PRIOR, pr.Dataset(values, predictions, covariance=covariance), approx).verdict
    dataset = pr.Dataset(values, predictions, uncorrelated=0.2, correlated=correlated)
    result = pr.profile(PRIOR, dataset, approx)
    del dataset, values, predictions, correlated
    gc.collect()
    assert result.verdict.trust == expected.trust
    for figure in ("chi2_p_value", "penalty_p_value", "approximation_gap"):
        assert getattr(result.verdict, figure) == pytest.approx(getattr(expected, figure), rel=1e-7)


@pytest.mark.parametrize("array_index", [1, 2])
def test_verdict_rejects_arrays_refilled_after_fit(array_index):
    arrays = generate_arrays()
    result = pr.profile(PRIOR, pr.Dataset(arrays[0], arrays[1], uncorrelated=0.2, correlated=arrays[2]))
    arrays[array_index][:] *= 1.01
    with pytest.raises(pr.InputError, match="were modified after the fit"):
        print(result)
