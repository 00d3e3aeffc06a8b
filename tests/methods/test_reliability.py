"""Seeded ill-conditioned problems are solved or rejected. `PDFREWEIGHT_TRIALS` multiplies their number."""

import os
from collections import Counter

import mpmath
import numpy as np
import pytest

import pdfreweight as pr
import toys
from reference import Model

TRIALS = int(os.environ.get("PDFREWEIGHT_TRIALS", 1))


def make_covariance_ill_conditioned(rng, data):
    n = len(data["values"])
    basis = np.linalg.qr(rng.normal(size=(n, n)))[0]
    factor = basis * np.geomspace(1, 10 ** -rng.uniform(2, 6), n)
    data |= {"uncorrelated": np.zeros(n), "correlated": np.zeros((n, 0)), "covariance": factor @ factor.T}


def rescale_point_units(rng, data):
    unit = rng.permutation(np.geomspace(1e-9, 1e6, len(data["values"])))
    for key in ("values", "predictions", "uncorrelated"):
        data[key] = data[key] * unit
    data["correlated"] = data["correlated"] * unit[:, None]
    if rng.random() < 0.5:
        beta, data["correlated"] = np.hsplit(data["correlated"], [2])
        data["covariance"] = beta @ beta.T


def shrink_uncertainties(rng, data):
    """Scale the uncertainty of some or all points by 1e-6, with or without their correlated systematics."""
    factor = np.where(rng.random(len(data["values"])) < rng.choice([0.3, 1]), 1e-6, 1)
    data["uncorrelated"] = data["uncorrelated"] * factor
    data["correlated"] = data["correlated"] * (factor[:, None] if rng.random() < 0.5 else 1)


def remove_uncorrelated_uncertainty(rng, data):
    """Set the uncorrelated uncertainty of some points to zero or nearly zero."""
    n = len(data["values"])
    data["correlated"] = rng.normal(size=(n, rng.integers(2, 2 * n))) * 10 ** rng.uniform(-2, 2)
    data["uncorrelated"][: data["correlated"].shape[1]] *= rng.choice([0, 0, 1e-9, 1e-7, 1e-5, 1e-3])


def inflate_systematics(rng, data):
    data["correlated"] = data["correlated"] * 10 ** rng.uniform(0, 6, 3)


def compute_deviations(data, result):
    """Return the deviations from mpmath: of w in posterior sigma, and (relative) of uncertainty and chi2."""
    to_mpf = np.frompyfunc(mpmath.mpf, 1, 1)
    y, beta, mixing = to_mpf(data["predictions"]), to_mpf(data["correlated"]), to_mpf(result.mixing_matrix)
    covariance = (
        np.diag(to_mpf(data["uncorrelated"]) ** 2) + beta @ beta.T + to_mpf(data.get("covariance", 0.0))
    )
    inverse = np.array((mpmath.matrix(covariance.tolist()) ** -1).tolist())
    d, residual = (y[1::2] - y[2::2]) / 2, to_mpf(data["values"]) - y[0]
    hessian = np.eye(len(d)) + d @ inverse @ d.T
    w = np.array((mpmath.matrix(hessian.tolist()) ** -1).tolist()) @ d @ inverse @ residual
    members = mixing[:, 1::2] - mixing[:, 2::2]
    w_deviation, steps, fit_residual = members[0] - w, (members[1::2] - members[2::2]) / 2, residual - w @ d
    variances = np.linalg.eigvalsh((steps @ hessian @ steps.T).astype(float))
    chi2 = float(fit_residual @ inverse @ fit_residual)
    # The attainable accuracy of w scales with the norm of the residual, sqrt(chi2).
    central_deviation = float(w_deviation @ hessian @ w_deviation) ** 0.5 / (1 + chi2) ** 0.5
    return central_deviation, np.abs(np.sqrt(variances) - 1).max(), abs(result.chi2_after - chi2) / (1 + chi2)


@pytest.mark.parametrize(
    "transform",
    [
        make_covariance_ill_conditioned,
        rescale_point_units,
        shrink_uncertainties,
        remove_uncorrelated_uncertainty,
        inflate_systematics,
    ],
)
def test_extreme_input_matches_sixty_digit_reference(transform):
    deviations, trial_count = [], 20 * TRIALS
    for seed in range(trial_count):
        rng = np.random.default_rng(seed)
        data = toys.make_dataset_arguments(rng, int(rng.integers(1, 7)), int(rng.integers(3, 13)))
        transform(rng, data)
        try:
            result = pr.profile(pr.Prior(len(data["predictions"]) // 2, 1), pr.Dataset(**data), "linear")
        except pr.InputError:
            continue
        with mpmath.workdps(60):
            deviations.append(compute_deviations(data, result))
    max_deviations = np.max(deviations, axis=0)
    print(
        f"\n{transform.__name__}: {len(deviations)} of {trial_count} solved, deviations <= {max_deviations}"
    )
    assert len(deviations) >= 0.8 * trial_count
    assert max_deviations.max() < 1e-6


def test_chi2_is_accurate_for_large_nearly_singular_covariance():
    """An integer factor makes the covariance exactly representable and its factorisation known."""
    rng, n = np.random.default_rng(0), 300
    factor = np.eye(n) + np.triu(rng.integers(-1, 2, (n, n)) * (rng.random((n, n)) < 0.01), 1)
    factor[:3], pulls = rng.integers(-20_000, 20_000, (3, n)), rng.integers(-5, 6, n)
    factor[:3, 3:] = rng.integers(-1, 2, (3, n - 3)) + factor[:3, :3] @ rng.integers(-1, 2, (3, n - 3))
    data = pr.Dataset(factor.T @ pulls, np.zeros((1, n)), covariance=factor.T @ factor)
    assert pr.Chi2(data)(np.zeros((1, n)))[0] == pytest.approx(pulls @ pulls, rel=1e-9)


def test_nonlinear_problems_converge_to_verified_minimum():
    outcomes = Counter()
    for seed in range(1000 * TRIALS):
        rng = np.random.default_rng(seed)
        n, n_points = int(rng.integers(1, 11)), int(rng.integers(1, 21))
        data = toys.make_dataset_arguments(rng, n, n_points, curvature=rng.uniform(0, 1.5), offset=3)
        tolerances = 10 ** rng.uniform(-1, 2) * rng.uniform(1, 1 + seed % 2, 2 * n)
        steps = rng.uniform(0.7, 1.4, 2 * n) if seed % 3 else None
        try:
            result = pr.profile(pr.Prior(n, tolerances, steps=steps), pr.Dataset(**data))
        except pr.ConvergenceError:
            outcomes["no convergence"] += 1
            continue
        model = Model(data, tolerances, steps)
        model.replace_cubics(result.replaced_cubics, result.w)
        gradient, hessian = model.compute_derivatives(result.w)
        assert np.linalg.eigvalsh(hessian)[0] > 0, seed
        assert gradient @ np.linalg.solve(hessian, gradient) < 1e-12 * tolerances.min(), seed
        assert model.compute_chi2(result.w) <= model.compute_chi2(np.zeros(n)), seed
        assert np.isfinite(result.mixing_matrix).all(), seed
        outcomes["minimum"] += 1
    print(f"\n{dict(outcomes)}")
    assert outcomes["minimum"] >= 990 * TRIALS
