"""A small global fit: pseudodata for paper 1's Eq. (41), MINUIT, and Hessian error sets."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from iminuit import Minuit
from numpy.typing import NDArray
from scipy.optimize import brentq

import pdfreweight as pr

FloatArray = NDArray[np.float64]

TRUE_PARAMETERS = np.array([30, 0.5, 2.4, 4.3])

# The paper says only that the new data reach further than the old, so these ranges are our choice.
OLD_RANGE, NEW_RANGE = (0.01, 0.7), (0.001, 0.1)
X_GRID = np.geomspace(NEW_RANGE[0], OLD_RANGE[1], 60)


class FitError(Exception):
    """MINUIT found no minimum, or chi2 never increases by the tolerance."""


def evaluate_gluon(parameters: FloatArray, x: FloatArray) -> FloatArray:
    """Eq. (41) with a4 and a5 fixed: (..., 4) parameters -> (..., len(x))."""
    a0, a1, a2, a3 = np.moveaxis(parameters, -1, 0)[..., None]
    return a0 * x**a1 * (1 - x) ** a2 * np.exp(a3 * x) * (1 + x * np.exp(2.4)) ** -3


class Pseudodata(NamedTuple):
    x: FloatArray
    values: FloatArray
    uncertainties: FloatArray

    def compute_chi2(self, parameters: FloatArray) -> FloatArray:
        return np.sum(((evaluate_gluon(parameters, self.x) - self.values) / self.uncertainties) ** 2, axis=-1)

    def build_dataset(self, members: FloatArray) -> pr.Dataset:
        return pr.Dataset(self.values, evaluate_gluon(members, self.x), uncorrelated=self.uncertainties)


def draw_data(seed: int, noise: float) -> tuple[Pseudodata, Pseudodata]:
    """Draw data sets 1 and 2, of 80 and 40 points with the relative uncertainty `noise`."""
    rng = np.random.default_rng(seed)

    def draw_dataset(x: FloatArray) -> Pseudodata:
        truth = evaluate_gluon(TRUE_PARAMETERS, x)
        return Pseudodata(x, truth * (1 + noise * rng.standard_normal(len(x))), noise * truth)

    return draw_dataset(np.geomspace(*OLD_RANGE, 80)), draw_dataset(np.geomspace(*NEW_RANGE, 40))


@dataclass(frozen=True)
class Fit:
    data: Pseudodata
    best_parameters: FloatArray
    eigenvectors: FloatArray  # row k is da/dz_k, so that chi2 increases by z_k^2 near the minimum

    def compute_members(self, steps: FloatArray) -> FloatArray:
        """Return the parameters of the central member, then of the error members at dz1+, dz1-, dz2+, ..."""
        return np.vstack(
            [
                self.best_parameters,
                self.best_parameters + steps[:, None] * np.repeat(self.eigenvectors, 2, axis=0),
            ]
        )

    def compute_quadratic_steps(self, tolerance: float) -> FloatArray:
        return np.tile([1, -1], len(self.best_parameters)) * np.sqrt(tolerance)

    def scan_steps(self, tolerance: float) -> FloatArray:
        """Return the steps at which the true chi2 first exceeds its minimum by the tolerance."""
        target = self.data.compute_chi2(self.best_parameters) + tolerance

        def compute_excess(z: float, eigenvector: FloatArray) -> float:
            return float(self.data.compute_chi2(self.best_parameters + z * eigenvector) - target)

        def find_first_crossing(eigenvector: FloatArray, quadratic_step: float) -> float:
            for z in quadratic_step * np.arange(1, 101) / 4:
                if compute_excess(z, eigenvector) > 0:
                    return brentq(compute_excess, z - quadratic_step / 4, z, args=(eigenvector,))
            raise FitError("chi2 does not increase by the tolerance")

        pairs = np.repeat(self.eigenvectors, 2, axis=0)
        return np.array(
            list(map(find_first_crossing, pairs, self.compute_quadratic_steps(tolerance), strict=True))
        )


def fit_datasets(*datasets: Pseudodata) -> Fit:
    data = Pseudodata(*map(np.concatenate, zip(*datasets, strict=True)))
    minuit = Minuit(data.compute_chi2, TRUE_PARAMETERS)
    minuit.strategy, minuit.tol = 2, 1e-3
    with np.errstate(over="ignore", invalid="ignore"):  # trial steps can overflow
        minuit.migrad().hesse()
    if not (minuit.valid and minuit.accurate):
        raise FitError("MINUIT found no minimum")
    variances, vectors = np.linalg.eigh(np.array(minuit.covariance))
    return Fit(data, np.array(minuit.values), (vectors * np.sqrt(variances)).T)


def compute_band(members: FloatArray) -> pr.Uncertainty:
    """Return the gluon on X_GRID with its uncertainty."""
    return compute_hessian_uncertainty(evaluate_gluon(members, X_GRID))


def compute_hessian_uncertainty(values: FloatArray) -> pr.Uncertainty:
    """Apply paper 2's Eqs. (10) and (11) to (members, points), using only NumPy."""
    up, down = values[1::2] - values[0], values[2::2] - values[0]
    parts = np.maximum(up, down).clip(min=0), np.minimum(up, down).clip(max=0), (up - down) / 2
    return pr.Uncertainty(values[0], *np.linalg.norm(parts, axis=1))


def compute_distance(result: pr.Uncertainty, refit: pr.Uncertainty) -> float:
    """Return the maximum over x of the central-value difference, in units of the refit's uncertainty."""
    return float(np.max(np.abs(result.central - refit.central) / refit.symmetric))
