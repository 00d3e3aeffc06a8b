"""A linear profile by dense linear algebra, as a reference for the structured solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

import pdfreweight as pr
import toys
from pdfreweight import studies

PRIOR = pr.Prior(5, 1)


def make_dataset(rng, point_count, names, zero_points=(), **options):
    arguments = toys.make_dataset_arguments(rng, n_points=point_count, n_sources=len(names), curvature=0)
    arguments["uncorrelated"][list(zero_points)] = 0
    return pr.Dataset(**arguments, source_names=names, **options)


def solve_densely(datasets, names):
    """Return w, chi2, the nuisance parameters and their errors, the precision, the slopes and residuals."""
    base = block_diag(
        *(
            (np.diag(data.uncorrelated**2) + (0 if data.covariance is None else data.covariance))
            / data.weight
            for data in datasets
        )
    )
    shifts = np.vstack(
        [data.correlated @ np.equal.outer(data.source_names, names).astype(float) for data in datasets]
    )
    variances = 1 / np.array(
        [np.mean([data.weight for data in datasets if name in data.source_names] or [1]) for name in names]
    )
    covariance = base + shifts * variances @ shifts.T
    members = np.hstack([data.predictions for data in datasets])
    residuals = members[0] - np.concatenate([data.values for data in datasets])
    slopes, precision = (members[1::2] - members[2::2]) / 2, np.linalg.inv(covariance)
    w = -np.linalg.solve(np.eye(5) + slopes @ precision @ slopes.T, slopes @ precision @ residuals)
    fit_residuals, gain = residuals + w @ slopes, (shifts * variances).T
    explained = gain @ np.linalg.solve(covariance + slopes.T @ slopes, gain.T)
    return {
        "w": w,
        "chi2": fit_residuals @ precision @ fit_residuals,
        "nuisance_values": gain @ precision @ fit_residuals,
        "nuisance_variances": variances - explained.diagonal(),
        "member_chi2": np.diag(
            (members - members[0] + residuals) @ precision @ (members - members[0] + residuals).T
        ),
        "point_problem": (covariance, slopes, residuals),
    }


def assert_matches_dense_solution(datasets, checked_points=(0, 7)):
    result = pr.profile(PRIOR, datasets, "linear")
    names = result.nuisances.names
    expected = solve_densely(datasets, names)
    assert sorted(names) == sorted({name for data in datasets for name in data.source_names})
    assert_allclose(result.w, expected["w"], atol=1e-9)
    assert result.chi2_after == pytest.approx(expected["chi2"], rel=1e-9)
    assert_allclose(result.nuisances.values, expected["nuisance_values"], atol=1e-8)
    assert_allclose(result.nuisances.errors**2, expected["nuisance_variances"], atol=1e-9)
    members = np.hstack([data.predictions for data in datasets])
    assert_allclose(pr.Chi2(datasets)(members), expected["member_chi2"], rtol=1e-9)
    assert_allclose(pr.Chi2(datasets)(members[:1]), expected["member_chi2"][:1], rtol=1e-9)

    covariance, slopes, residuals = expected["point_problem"]
    point_impacts = studies.point_impacts(result).w
    for point in checked_points:
        kept = np.arange(len(residuals)) != point
        weighted = np.linalg.solve(covariance[np.ix_(kept, kept)], slopes[:, kept].T).T
        w = -np.linalg.solve(np.eye(5) + weighted @ slopes[:, kept].T, weighted @ residuals[kept])
        assert_allclose(point_impacts[point], w, atol=1e-7)
    if len(datasets) > 1:
        for index, impact in enumerate(studies.dataset_impacts(result)):
            others = datasets[:index] + datasets[index + 1 :]
            assert_allclose(impact.w_without, solve_densely(others, names)["w"], atol=1e-8)
    return result
