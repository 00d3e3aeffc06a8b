"""The quadratic and cubic profiles with their error members, against MINUIT."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from iminuit import Minuit
from scipy.optimize import brentq

import pdfreweight as pr
from linear import FloatArray
from pdfreweight.formats import read_tolerances
from timing import Comparison, Inputs


def profile_with_minuit(data: pr.Dataset, tolerance: float, r: FloatArray) -> FloatArray:
    """Return the predictions of the new members. The gradient and the Hessian are analytic."""
    y = data.predictions[: 2 * len(r) + 1]
    p, m = (y[1::2] - y[0]).T, (y[2::2] - y[0]).T
    d, e = (p / r - r * m) / 2, ((1 + 1 / r) * p + (1 + r) * m) / 4
    a, b = tolerance / 4 * (r**-2 + 1 / r + r + r**2), tolerance / 8 * (r**-2 + 2 / r - 2 * r - r**2)
    sigma = data.uncorrelated[:, None]
    slope, curvature, offset = d / sigma, e / sigma, (y[0] - data.values) / data.uncorrelated

    def compute_residual(w: FloatArray) -> FloatArray:
        return offset + slope @ w + curvature @ (w * w)

    def compute_chi2(w: FloatArray) -> float:
        z = compute_residual(w)
        return z @ z + (a + b * w) @ (w * w)

    def compute_gradient(w: FloatArray) -> FloatArray:
        z = compute_residual(w)
        return 2 * (z @ slope) + w * (4 * (z @ curvature) + 2 * a + 3 * b * w)

    minuit = Minuit(compute_chi2, np.zeros(len(r)), grad=compute_gradient)
    minuit.strategy, minuit.tol = 0, 1e-4
    w = np.array(minuit.migrad().values)
    jacobian = slope + 2 * curvature * w
    eigenvalues, vectors = np.linalg.eigh(
        jacobian.T @ jacobian + np.diag(a + 3 * b * w + 2 * compute_residual(w) @ curvature)
    )
    target_chi2, member_coordinates = compute_chi2(w) + tolerance, [w]
    for axis in (vectors * np.sqrt(tolerance / eigenvalues)).T:
        for step in (axis, -axis):
            member_coordinates.append(
                w
                + step
                * brentq(lambda t, u: compute_chi2(w + t * u) - target_chi2, 0.3, 2, args=(step,), xtol=1e-7)
            )
    return y[0] + np.array(member_coordinates) @ d.T + np.square(member_coordinates) @ e.T


def profile_with_pdfreweight(prior: pr.Prior, data: pr.Dataset) -> FloatArray:
    y = data.predictions[: prior.n_members]
    return pr.profile(prior, pr.Dataset(data.values, y, uncorrelated=data.uncorrelated)).apply(y)


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    dijets, nuclear = (
        inputs.cases / "cms-dijets-pp-5tev_CT14nlo",
        inputs.cases / "cms-dijets-ppb-ratio-5tev_EPPS21",
    )
    steps = read_tolerances(nuclear / "test_steps.csv").dz
    for label, case, prior, r in [
        ("Quadratic, CMS dijets and CT14nlo", dijets, pr.Prior(28, 100), np.ones(28)),
        (
            "Cubic, CMS pPb dijets and EPPS21",
            nuclear,
            pr.Prior(24, 33, steps=steps),
            -steps[::2] / steps[1::2],
        ),
    ]:
        data = pr.read_dataset(case / "data.csv", case / "predictions.csv")
        job, peer = (
            partial(profile_with_pdfreweight, prior, data),
            partial(profile_with_minuit, data, prior.delta_chi2, r),
        )
        np.testing.assert_allclose(prior.uncertainty(job()), prior.uncertainty(peer()), rtol=1e-2)
        yield Comparison(label, job, {"iminuit": peer}, 30)
