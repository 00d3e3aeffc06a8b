"""A fit of the ten parameters of HERAPDF1.0 (arXiv:0911.0884), and its Hessian error members."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from iminuit import Minuit
from scipy.optimize import least_squares
from scipy.optimize.elementwise import find_root
from scipy.special import loggamma

from hera_data import HeraData
from hera_theory import STRANGE_FRACTION, X_NODES
from toy_fit import FitError, FloatArray

INITIAL_PARAMETERS = np.array([0.1, 7, 0.7, 4.7, 10, 4.3, 0.2, -0.15, 3, 5])


def evaluate_inputs(parameters: FloatArray, x: FloatArray | float) -> FloatArray:
    """Return x (g, u_v, d_v, ubar, dbar + sbar): (..., 10) parameters -> flattened (..., 5 * len(x)).

    Each is A x^B (1 - x)^C, and u_v has the factor 1 + E x^2. The sum rules fix A of g, u_v and d_v.
    """
    b_g, c_g, b_valence, c_uv, e_uv, c_dv, a_sea, b_sea, c_ubar, c_dbar = np.moveaxis(parameters, -1, 0)[
        ..., None
    ]

    def integrate_shape(b: FloatArray, c: FloatArray) -> FloatArray:
        # The integral of x^b (1 - x)^c. Unlike `beta`, `loggamma` accepts the complex step.
        return np.exp(loggamma(b + 1) + loggamma(c + 1) - loggamma(b + c + 2))

    def integrate_u_valence(b: FloatArray) -> FloatArray:
        return integrate_shape(b, c_uv) + e_uv * integrate_shape(b + 2, c_uv)

    a_uv, a_dv = 2 / integrate_u_valence(b_valence - 1), 1 / integrate_shape(b_valence - 1, c_dv)
    a_ubar = (1 - STRANGE_FRACTION) * a_sea  # ubar = dbar as x -> 0
    quark_momentum = (
        a_uv * integrate_u_valence(b_valence)
        + a_dv * integrate_shape(b_valence, c_dv)
        + 2 * a_ubar * integrate_shape(b_sea, c_ubar)
        + 2 * a_sea * integrate_shape(b_sea, c_dbar)
    )
    terms = [
        ((1 - quark_momentum) / integrate_shape(b_g, c_g), b_g, c_g),
        (a_uv * (1 + e_uv * x**2), b_valence, c_uv),
        (a_dv, b_valence, c_dv),
        (a_ubar, b_sea, c_ubar),
        (a_sea, b_sea, c_dbar),
    ]
    return np.concatenate([a * x**b * (1 - x) ** c for a, b, c in terms], axis=-1)


def evaluate_nodes(parameters: FloatArray) -> FloatArray:
    return evaluate_inputs(parameters, X_NODES)


class LeastSquares(NamedTuple):
    """chi2 = |nodes @ matrix - target|^2 + offset, with no more columns than input nodes per data set."""

    matrix: FloatArray
    target: FloatArray
    offset: float

    def add_term(self, other: LeastSquares) -> LeastSquares:
        """Return the sum of both chi2. Each keeps its own nuisance parameters."""
        return LeastSquares(
            np.hstack([self.matrix, other.matrix]),
            np.concatenate([self.target, other.target]),
            self.offset + other.offset,
        )

    def compute_residuals(self, parameters: FloatArray) -> FloatArray:
        with np.errstate(all="ignore"):  # a trial step can leave the domain of the sum rules
            return evaluate_nodes(parameters) @ self.matrix - self.target

    def compute_chi2(self, parameters: FloatArray) -> FloatArray:
        return np.sum(self.compute_residuals(parameters) ** 2, axis=-1) + self.offset

    def compute_jacobian(self, parameters: FloatArray) -> FloatArray:
        """Return (residuals, parameters) by the complex-step method, which is exact to rounding."""
        nodes = evaluate_nodes(parameters + 1e-20j * np.eye(len(parameters)))
        return (1e20 * nodes.imag @ self.matrix).T

    def compute_gradient(self, parameters: FloatArray) -> FloatArray:
        return 2 * self.compute_residuals(parameters) @ self.compute_jacobian(parameters)


class DataReduction:
    """The factorisations of one data set, which all pseudodata with its uncertainties share."""

    def __init__(self, data: HeraData, operator: FloatArray) -> None:
        covariance = np.diag(data.uncorrelated**2) + data.correlated @ data.correlated.T
        self.cholesky_factor = np.linalg.cholesky(covariance)
        self._whitening = np.linalg.inv(self.cholesky_factor)
        self._basis, self._triangle = np.linalg.qr(self._whitening @ operator.T)

    def build_least_squares(self, values: FloatArray) -> LeastSquares:
        whitened = self._whitening @ values
        target = whitened @ self._basis
        return LeastSquares(self._triangle.T, target, float(whitened @ whitened - target @ target))


class HessianSet(NamedTuple):
    tolerance: float
    steps: FloatArray  # dz1+, dz1-, dz2+, ...
    parameters: FloatArray  # (members, 10), with the central member first


@dataclass(frozen=True)
class HeraFit:
    cost: LeastSquares
    best_parameters: FloatArray

    def compute_min_chi2(self) -> float:
        return float(self.cost.compute_chi2(self.best_parameters))

    def compute_eigenvectors(self) -> FloatArray:
        """Return the rows da/dz_k of the full Hessian, so that chi2 increases by z_k^2 near the minimum."""
        # Finite differences along the Gauss-Newton eigenvectors are well conditioned.
        _, singular_values, directions = np.linalg.svd(
            self.cost.compute_jacobian(self.best_parameters), full_matrices=False
        )
        axes, step = directions / singular_values[:, None], 1e-3
        differences = [
            self.cost.compute_gradient(self.best_parameters + step * axis)
            - self.cost.compute_gradient(self.best_parameters - step * axis)
            for axis in axes
        ]
        hessian = differences @ axes.T / (4 * step)
        variances, vectors = np.linalg.eigh(axes.T @ np.linalg.solve((hessian + hessian.T) / 2, axes))
        if not variances.min() > 0:
            raise FitError("the Hessian is not positive definite")
        # The sign of an eigenvector depends on LAPACK, and seeded pseudo-experiments depend on the sign.
        signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(vectors))])
        return (vectors * signs * np.sqrt(variances)).T

    def build_hessian_set(self, tolerance: float) -> HessianSet:
        """Put each error member where the true chi2 first exceeds its minimum by `tolerance`."""
        signs = np.tile([1, -1], len(self.best_parameters))
        directions = signs[:, None] * np.repeat(self.compute_eigenvectors(), 2, axis=0)
        indices, min_chi2 = np.arange(len(directions)), self.compute_min_chi2()

        def compute_excess(z: FloatArray, index: FloatArray) -> FloatArray:
            chi2 = self.cost.compute_chi2(self.best_parameters + z[..., None] * directions[index])
            return np.fmin(chi2 - min_chi2, 100 * tolerance) - tolerance  # `fmin` replaces NaN

        grid = np.sqrt(tolerance) * np.append(0, np.geomspace(0.25, 16, 13))
        first_indices = np.argmax(compute_excess(grid[:, None], indices) > 0, axis=0)
        if not first_indices.all():
            raise FitError("chi2 does not increase by the tolerance")
        roots = find_root(
            compute_excess,
            (grid[first_indices - 1], grid[first_indices]),
            args=(indices,),
            tolerances={"fatol": 1e-6 * tolerance},
        )
        if np.abs(roots.f_x).max() > 1e-5 * tolerance:
            raise FitError("the sum rules diverge before chi2 increases by the tolerance")
        members = self.best_parameters + roots.x[:, None] * directions
        return HessianSet(tolerance, signs * roots.x, np.vstack([self.best_parameters, members]))


def fit_with_minuit(cost: LeastSquares) -> HeraFit:
    minuit = Minuit(cost.compute_chi2, INITIAL_PARAMETERS, grad=cost.compute_gradient)
    minuit.strategy, minuit.tol = 2, 1e-4
    if not minuit.migrad().valid:
        raise FitError("MINUIT found no minimum")
    return HeraFit(cost, np.array(minuit.values))


def fit_with_gauss_newton(cost: LeastSquares, initial_parameters: FloatArray) -> HeraFit:
    """Find MINUIT's minimum in milliseconds, with a trust region."""
    result = least_squares(
        cost.compute_residuals, initial_parameters, cost.compute_jacobian, x_scale="jac", ftol=1e-10
    )
    if not result.success:
        raise FitError("Gauss-Newton found no minimum")
    return HeraFit(cost, result.x)
