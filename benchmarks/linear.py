"""The linear profile, from arrays to w, chi2 and the new eigenvectors.

Unlike pdfreweight, the peers validate no input and compute no nuisance-parameter uncertainties, pulls or
mixing matrix. Each peer uses one library, because the OpenBLAS thread pools of NumPy and SciPy contend.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, lapack

import pdfreweight as pr
from timing import Comparison, Inputs

FloatArray = NDArray[np.float64]
Solution = tuple[FloatArray, float, FloatArray]
TOLERANCE = 100.0


class Problem(NamedTuple):
    values: FloatArray
    predictions: FloatArray
    sigma: FloatArray
    beta: FloatArray

    @classmethod
    def generate(cls, n_points: int, n_sources: int, n_eigenvectors: int = 28) -> Problem:
        rng = np.random.default_rng(n_points)
        predictions = 10 + 0.1 * rng.normal(size=(2 * n_eigenvectors + 1, n_points))
        sigma, beta = rng.uniform(0.1, 0.3, n_points), 0.05 * rng.normal(size=(n_points, n_sources))
        return cls(predictions[0] + sigma * rng.normal(size=n_points), predictions, sigma, beta)

    def build_covariance(self) -> FloatArray:
        return np.diag(self.sigma**2) + self.beta @ self.beta.T

    def build_design_rows(self, reserved_row_count: int = 0) -> FloatArray:
        """Return `reserved_row_count` uninitialised rows, then the slopes D, then prediction - data."""
        rows = np.empty((reserved_row_count + len(self.predictions) // 2 + 1, len(self.values)))
        np.subtract(self.predictions[1::2], self.predictions[2::2], out=rows[reserved_row_count:-1])
        rows[reserved_row_count:-1] *= 0.5
        np.subtract(self.predictions[0], self.values, out=rows[-1])
        return rows

    def build_whitened_rows(self) -> FloatArray:
        rows, scale = self.build_design_rows(self.beta.shape[1]), 1 / self.sigma
        np.multiply(self.beta.T, scale, out=rows[: self.beta.shape[1]])
        rows[self.beta.shape[1] :] *= scale
        return rows


def solve_from_gram(gram: FloatArray, eigenvalues: FloatArray, vectors: FloatArray) -> Solution:
    eigenvalues = eigenvalues + TOLERANCE
    w = -vectors @ (gram[:-1, -1] @ vectors / eigenvalues)
    return w, gram[-1, -1] + gram[:-1, -1] @ w - TOLERANCE * w @ w, vectors * np.sqrt(TOLERANCE / eigenvalues)


def solve_structured_with_numpy(problem: Problem) -> Solution:
    rows, n = problem.build_whitened_rows(), problem.beta.shape[1]
    gram = rows @ rows.T
    gram = gram[n:, n:] - gram[n:, :n] @ np.linalg.solve(gram[:n, :n] + np.eye(n), gram[:n, n:])
    return solve_from_gram(gram, *np.linalg.eigh(gram[:-1, :-1]))


def solve_structured_with_scipy(problem: Problem) -> Solution:
    n = problem.beta.shape[1]
    gram = blas.dsyrk(1.0, problem.build_whitened_rows().T, trans=1)
    cholesky_factor, _ = lapack.dpotrf(gram[:n, :n] + np.eye(n), overwrite_a=True, clean=False)
    gram = gram[n:, n:] - blas.dsyrk(1.0, blas.dtrsm(1.0, cholesky_factor, gram[:n, n:], trans_a=1), trans=1)
    return solve_from_gram(gram, *lapack.dsyevd(gram[:-1, :-1])[:2])


def solve_dense_with_scipy(problem: Problem, covariance: FloatArray) -> Solution:
    cholesky_factor, _ = lapack.dpotrf(covariance.T, lower=True, clean=False)
    gram = blas.dsyrk(
        1.0,
        blas.dtrsm(1.0, cholesky_factor, problem.build_design_rows().T, lower=True, overwrite_b=True),
        trans=1,
    )
    return solve_from_gram(gram, *lapack.dsyevd(gram[:-1, :-1])[:2])


def build_verified_comparison(
    label: str, problem: Problem, uncertainties: dict[str, FloatArray], peers: dict, goal: float
) -> Comparison:
    prior = pr.Prior(len(problem.predictions) // 2, TOLERANCE)

    def run_profile() -> pr.ProfileResult:
        return pr.profile(prior, pr.Dataset(problem.values, problem.predictions, **uncertainties), "linear")

    result = run_profile()
    for peer in peers.values():
        w, chi2, steps = peer()
        np.testing.assert_allclose(np.r_[w, chi2], np.r_[result.w, result.chi2_after], rtol=1e-7, atol=1e-10)
        np.testing.assert_allclose(steps @ steps.T, result.covariance, atol=1e-10)
    return Comparison(label, run_profile, peers, goal)


def build_comparisons(_: Inputs) -> Iterator[Comparison]:
    for n_points, n_sources in [(30, 10), (57, 10), (300, 30), (4000, 100), (21000, 100), (50000, 100)]:
        problem = Problem.generate(n_points, n_sources)
        uncertainties = {"uncorrelated": problem.sigma, "correlated": problem.beta}
        label = f"Linear, {n_points:,} points, {n_sources} sources"
        peers = {
            "NumPy": partial(solve_structured_with_numpy, problem),
            "SciPy": partial(solve_structured_with_scipy, problem),
        }
        yield build_verified_comparison(label, problem, uncertainties, peers, 2)
        if n_points == 4000:
            covariance = problem.build_covariance()
            dense = {"SciPy, dense": partial(solve_dense_with_scipy, problem, covariance)}
            yield build_verified_comparison(label, problem, uncertainties, dense, 20)
            yield build_verified_comparison(
                "Linear, dense covariance, 4,000 points", problem, {"covariance": covariance}, dense, 1
            )
