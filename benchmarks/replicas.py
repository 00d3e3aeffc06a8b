"""Ten million replicas of CT14nlo: their weights for the CMS inclusive jets, N_eff, mean and covariance."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import pdfreweight as pr
from linear import FloatArray
from timing import Comparison, Inputs

N_REPLICAS, CHUNK_SIZE, TOLERANCE = 10**7, 4000, 100


def reweight_with_numpy(data: pr.Dataset) -> tuple[float, FloatArray, FloatArray]:
    """Use a triangular factor of the data, NumPy's fastest generator, and cache-sized chunks."""
    y = data.predictions
    cholesky_factor = np.linalg.cholesky(np.diag(data.uncorrelated**2) + data.correlated @ data.correlated.T)
    factor = np.linalg.qr(
        np.linalg.solve(cholesky_factor, np.vstack([(y[1::2] - y[2::2]) / 2, y[0] - data.values]).T), "r"
    )
    slopes, offset = factor[:-1, :-1].T.copy(), factor[:-1, -1]
    rng, n = np.random.Generator(np.random.SFC64(0)), len(offset)
    weight_sum, entropy, first_moment, second_moment, replicas = (
        0.0,
        0.0,
        np.zeros(n),
        np.zeros((n, n)),
        np.empty((CHUNK_SIZE, n)),
    )
    for _ in range(N_REPLICAS // CHUNK_SIZE):
        residuals = rng.standard_normal(out=replicas) @ slopes
        residuals += offset
        log_weights = np.einsum("ij,ij->i", residuals, residuals) / (-2 * TOLERANCE)
        weights = np.exp(log_weights)
        weight_sum, entropy, first_moment = (
            weight_sum + weights.sum(),
            entropy + weights @ log_weights,
            first_moment + weights @ replicas,
        )
        replicas *= np.sqrt(weights)[:, None]
        second_moment += replicas.T @ replicas
    mean = first_moment / weight_sum
    return weight_sum * np.exp(-entropy / weight_sum), mean, second_moment / weight_sum - np.outer(mean, mean)


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    case = inputs.cases / "cms-inclusive-jets-7tev_CT14nlo"
    data = pr.read_dataset(case / "data.csv", case / "predictions.csv")
    job, peer = (
        partial(pr.reweight, pr.Prior(28, TOLERANCE), data, replicas=N_REPLICAS),
        partial(reweight_with_numpy, data),
    )
    result, (n_eff, mean, _) = job(), peer()
    np.testing.assert_allclose(n_eff, result.n_eff, rtol=2e-3)
    np.testing.assert_allclose(mean, result.w, atol=3e-3)
    yield Comparison("10^7 replicas of 28 directions", job, {"chunked NumPy": peer}, 5)
