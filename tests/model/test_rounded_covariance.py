"""A mode that is only rounding noise is rejected or projected out, and a small significant one is kept."""

import numpy as np
import pytest

import pdfreweight as pr

PRIOR = pr.Prior(1, 1)


def round_to_digits(array, digits):
    return np.vectorize(lambda x: float(f"{x:.{digits - 1}e}"))(array)


def make_normalised_spectrum(seed):
    """Return the values, the members, and a square root of the covariance, with unequal bin widths."""
    rng = np.random.default_rng(seed)
    n_points = int(rng.integers(4, 12))
    widths, fractions = rng.uniform(0.3, 3, n_points), rng.dirichlet(np.full(n_points, 8))
    root = (np.eye(n_points) - fractions[:, None]) * np.sqrt(fractions / 2e4) / widths[:, None]
    central, slope = fractions / widths, root @ rng.normal(size=n_points)
    return central + root @ rng.normal(size=n_points), central + np.outer([0, 1, -1], slope), root


def round_correlations(values, root):
    errors = np.linalg.norm(root, axis=1)
    correlation = np.round(root @ root.T / np.outer(errors, errors), 3)
    return {"values": values, "covariance": correlation * np.outer(errors, errors)}


ROUNDINGS = {
    "3 digits": lambda values, root: {"values": values, "covariance": round_to_digits(root @ root.T, 3)},
    "6 digits": lambda values, root: {
        "values": round_to_digits(values, 4),
        "covariance": round_to_digits(root @ root.T, 6),
    },
    "decimals": lambda values, root: {"values": values, "covariance": np.round(root @ root.T, 9)},
    "correlations": round_correlations,
    "float32": lambda values, root: {
        "values": round_to_digits(values, 4),
        "covariance": (root @ root.T).astype(np.float32),
    },
    "sources": lambda values, root: {
        "values": round_to_digits(values, 4),
        "correlated": round_to_digits(root, 3),
    },
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounded_normalised_spectrum_is_rejected_or_projected(rounding):
    for seed in range(30):
        values, members, root = make_normalised_spectrum(seed)
        data = pr.Dataset(predictions=members, **ROUNDINGS[rounding](values, root))
        with pytest.raises(pr.InputError, match="project=True"):
            pr.profile(PRIOR, data)
        residuals = (members[0] - data.values)[1:]
        expected = residuals @ np.linalg.solve((root @ root.T)[1:, 1:], residuals)
        assert pr.profile(PRIOR, data.replace(project=True)).chi2_before == pytest.approx(expected, rel=0.1)


def test_rounded_spectrum_without_one_point_is_accepted():
    for seed in range(30):
        values, members, root = make_normalised_spectrum(seed)
        values, covariance = round_to_digits(values[1:], 4), round_to_digits(root[1:] @ root[1:].T, 3)
        result = pr.profile(PRIOR, pr.Dataset(values, members[:, 1:], covariance=covariance))
        residuals = members[0, 1:] - values
        assert result.chi2_before == pytest.approx(residuals @ np.linalg.solve(covariance, residuals))


@pytest.mark.parametrize(
    ("covariance", "uncorrelated"),
    [([[1, 0.999], [0.999, 1]], 0), ([[101, 100], [100, 101]], 0), ([[4, 6], [6, 9]], 0.01)],
)
def test_strong_correlation_is_not_rounding_noise(covariance, uncorrelated):
    data = pr.Dataset([1, 2], np.zeros((3, 2)), covariance=covariance, uncorrelated=uncorrelated)
    expected = data.values @ np.linalg.solve(covariance + uncorrelated**2 * np.eye(2), data.values)
    assert pr.profile(PRIOR, data).chi2_before == pytest.approx(expected)


def test_command_rejects_or_projects_rounding_noise(run_line, tmp_path):
    # The rows sum to 0 or 1e-7, so the matrix is positive definite only through its last digit.
    covariance = 1e-4 * np.array([[2.101, -1.5, -0.6], [-1.5, 2.4, -0.9], [-0.6, -0.9, 1.5]])
    np.savetxt(tmp_path / "covariance.txt", covariance, fmt="%.3e")
    (tmp_path / "spectrum.csv").write_text("value\n0.512\n0.291\n0.198\n")
    np.save(tmp_path / "shape.npy", [[0.5, 0.3, 0.2], [0.51, 0.29, 0.2], [0.49, 0.31, 0.2]])
    line = "profile --error-type hessian --delta-chi2 1 --data spectrum.csv --theory shape.npy --out study"
    line += " --covariance covariance.txt"
    assert "within the rounding" in run_line(line, status=2)
    run_line(f"{line} --project-covariance")
    assert pr.load(tmp_path / "study").chi2_before == pytest.approx(0.66, abs=0.02)
