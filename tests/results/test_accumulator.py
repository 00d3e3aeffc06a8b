"""Streaming statistics against NumPy, and Monte Carlo errors against the scatter between seeds."""

import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import trapezoid
from scipy.special import logsumexp

import pdfreweight as pr

QUANTILE_LEVELS = [0.05, 0.5, 0.84]
ALPHAS = np.linspace(0.5, 3, 9)


def generate_replicas(seed, replica_count, offset=0.0):
    values = np.random.default_rng(seed).normal(size=(replica_count, 3)) * [1, 2, 0.1] + [0, 5, 1e6]
    return offset + 8 + 3 * (values[:, 0] - 0.7) ** 2, values


def collect_statistics(accumulator):
    return [
        accumulator.n_eff,
        accumulator.mean,
        accumulator.std,
        accumulator.covariance,
        accumulator.quantile(QUANTILE_LEVELS),
        accumulator.alpha_density(ALPHAS),
    ]


def assert_statistics_close(a, b):
    for actual, expected in zip(collect_statistics(a), collect_statistics(b), strict=True):
        assert_allclose(actual, expected, rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("formula", ["gk", "chi2"])
@pytest.mark.parametrize("offset", [0, 5e6])
def test_weighted_statistics_match_numpy(formula, offset):
    chi2, values = generate_replicas(0, 20001, offset)
    accumulator = pr.Accumulator(3, formula, n_data=10, divisor=2).add(chi2, values)
    log_weights = -chi2 / 4 + (4.5 * np.log(chi2) if formula == "chi2" else 0)
    p = np.exp(log_weights - log_weights.max())
    p /= p.sum()
    assert accumulator.n_eff.value == pytest.approx(np.exp(-p @ np.log(p)), rel=1e-9)
    assert_allclose(accumulator.mean.value, p @ values, rtol=1e-9)
    assert_allclose(
        accumulator.covariance.value, np.cov(values.T, aweights=p, bias=True), rtol=1e-6, atol=1e-9
    )
    assert_allclose(accumulator.std.value**2, np.diag(accumulator.covariance.value))
    assert_allclose(
        accumulator.quantile(QUANTILE_LEVELS).value,
        np.quantile(values, QUANTILE_LEVELS, axis=0, weights=p, method="inverted_cdf"),
        rtol=1e-14,
    )
    assert accumulator.penalty([10, 0, 0]).value == pytest.approx(10 * (p @ values[:, 0]) ** 2)
    assert_allclose(
        pr.Accumulator(3, formula, n_data=10, divisor=2, covariance=False).add(chi2, values).std,
        accumulator.std,
        rtol=1e-6,
    )


@pytest.mark.parametrize("formula", ["gk", "chi2"])
def test_alpha_density_matches_normalised_likelihood(formula):
    chi2, _ = generate_replicas(1, 500)
    alpha = np.geomspace(0.2, 30, 4000)
    power = 4.5 * np.log(chi2) if formula == "chi2" else 0
    likelihood = np.exp(logsumexp(power - chi2 / (2 * alpha[:, None] ** 2), axis=1)) * alpha**-10.0
    density = pr.Accumulator(0, formula, n_data=10).add(chi2).alpha_density(alpha).value
    assert_allclose(density, likelihood / trapezoid(likelihood, alpha), rtol=1e-5, atol=1e-12)


def test_monte_carlo_errors_match_scatter_between_seeds():
    # With sample_size=2000 the subsampling variance is significant, and `mc_error` must include it.
    accumulators = [
        pr.Accumulator(3, n_data=10, sample_size=2000, first_replica=seed * 20000).add(
            *generate_replicas(seed, 20000)
        )
        for seed in range(100)
    ]
    for estimates in zip(
        *([*collect_statistics(accumulator), accumulator.penalty([1, 0, 0])] for accumulator in accumulators),
        strict=True,
    ):
        values, errors = np.moveaxis(np.array(estimates), 1, 0)
        assert_allclose(np.sqrt(np.mean(errors**2, axis=0)), values.std(axis=0, ddof=1), rtol=0.3)


def test_subsample_estimates_are_unbiased():
    chi2, values = generate_replicas(2, 400000)
    subsampled, complete = (
        pr.Accumulator(3, n_data=10, sample_size=size).add(chi2, values) for size in (8000, 500000)
    )
    for sampled, exact in zip(
        collect_statistics(subsampled)[4:], collect_statistics(complete)[4:], strict=True
    ):
        assert np.all(np.abs(sampled.value - exact.value) < 4 * sampled.mc_error)


def test_result_is_invariant_under_chunking_saving_and_merging(tmp_path):
    chi2, values = generate_replicas(3, 70000)
    options = {"shape": 3, "n_data": 10, "sample_size": 5000}
    unchunked = pr.Accumulator(**options).add(chi2, values)

    np.save(tmp_path / "values.npy", values)
    mapped, chunked = np.load(tmp_path / "values.npy", mmap_mode="r"), pr.Accumulator(**options)
    for start, end in zip(edges := [0, 1, 1, 100, 16385, 16400, 50001], [*edges[1:], 70000], strict=True):
        chunked.add(chi2[start:end], mapped[start:end])
    assert_statistics_close(chunked, unchunked)

    pr.Accumulator(**options).add(chi2[:30000], values[:30000]).save(tmp_path / "job")
    other = pr.Accumulator(**options, first_replica=30000).add(chi2[30000:], values[30000:])
    assert_statistics_close(
        pickle.loads(pickle.dumps(other)).merge(pr.Accumulator.load(tmp_path / "job")), unchunked
    )


@pytest.mark.parametrize("chi2", [1428.0, 1e7], ids=["1e-310", "zero"])
def test_underflowing_weight_does_not_affect_n_eff(chi2):
    assert pr.Accumulator().add([0, chi2]).n_eff.value == 1


def test_invalid_input_is_rejected_without_changing_state(tmp_path):
    accumulator = pr.Accumulator(1).add([1.0], [[2.0]])
    for call, message in [
        (lambda: accumulator.add([1, np.nan], [[1], [1]]), "chi2 is nan for replica 1"),
        (lambda: accumulator.add([1, -1], [[1], [1]]), "not negative"),
        (lambda: accumulator.add([1, 1], [[1], [np.inf]]), "infinity at replica 1"),
        (lambda: accumulator.add([1, 1], [[1, 1]]), r"shape \(2, 1\)"),
        (lambda: accumulator.merge(accumulator), "with itself"),
        (lambda: accumulator.merge(pr.Accumulator(1, divisor=2)), "cannot be merged"),
        (lambda: accumulator.quantile(68), "between 0 and 1"),
        (lambda: accumulator.alpha_density(1), "needs n_data"),
        (lambda: pr.Accumulator(1, "chi2"), "number of data points"),
        (lambda: pr.Accumulator(1).mean, "no replicas yet"),
    ]:
        with pytest.raises(pr.InputError, match=message):
            call()
    assert accumulator.n_replicas == 1
    assert accumulator.mean.mc_error == np.inf

    accumulator.save(tmp_path / "job")
    content = (tmp_path / "job").read_bytes()
    for length in range(0, len(content), 5):
        (tmp_path / "job").write_bytes(content[:length])
        with pytest.raises(pr.InputError, match="job: .*damaged"):
            pr.Accumulator.load(tmp_path / "job")


@pytest.mark.parametrize(("size", "message"), [(2**31 + 8, "exceeds the limit of 2 GiB"), (2**30, "damaged")])
def test_padded_file_is_rejected(tmp_path, size, message):
    pr.Accumulator(2).add([1, 2], np.ones((2, 2))).save(tmp_path / "job")
    os.truncate(tmp_path / "job", size)
    with pytest.raises(pr.InputError, match=message):
        pr.Accumulator.load(tmp_path / "job")


def test_pipe_and_inconsistent_shape_are_rejected(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(pr.InputError, match="pipe or device"):
        pr.Accumulator.load(tmp_path / "pipe")
    accumulator = pr.Accumulator((2, 3))
    accumulator.shape = (2, 4)
    accumulator.save(tmp_path / "job")
    with pytest.raises(pr.InputError, match="damaged"):
        pr.Accumulator.load(tmp_path / "job")


def test_accumulator_above_size_limit_is_not_saved(tmp_path, monkeypatch):
    monkeypatch.setattr("pdfreweight.results.accumulator.MAX_FILE_BYTES", 1000)
    with pytest.raises(pr.OutputError, match="exceeds the limit"):
        pr.Accumulator(50).add([1], np.ones((1, 50))).save(tmp_path / "job")
    assert not (tmp_path / "job").exists()
