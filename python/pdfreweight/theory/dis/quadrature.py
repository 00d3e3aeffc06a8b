"""The convolution of a coefficient function with all interpolation polynomials in one adaptive quadrature.

yadism integrates each polynomial separately, which evaluates the coefficient function ten times as often.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats

INTERPOLATION_DEGREE = 5
_TOLERANCE = 1e-6  # for each interval, relative to the whole integral
_ABSOLUTE_TOLERANCE = 1e-10  # some coefficient functions are zero up to rounding errors
_MAX_BISECTION_COUNT = 14
_MAX_SPLIT_COUNT = 64  # in each bisection, which bounds the cost of a noisy integrand
_MIN_LOG_DISTANCE = 1e-10  # of z from 1

# Five-point rules on [-1, 1]. Gauss's gives the result, and its difference from Lobatto's the error. The
# latter includes the end points, so that no production threshold inside an interval is missed.
_GAUSS_POINTS, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(5)
_POINTS = np.concatenate([_GAUSS_POINTS, [-1, -math.sqrt(3 / 7), 0, math.sqrt(3 / 7), 1]])
_RULES = np.array(
    [[*_GAUSS_WEIGHTS, *[0] * 5], [*-_GAUSS_WEIGHTS, 1 / 10, 49 / 90, 32 / 45, 49 / 90, 1 / 10]]
)


class Distribution(NamedTuple):
    """regular(z) + [singular(z)]_+ + c delta(1 - z). local(x) is c minus the integral of singular up to x."""

    regular: Callable[[float], float]
    singular: Callable[[float], float]
    local: Callable[[float], float]


def convolve_distribution(distribution: Distribution, nodes: Floats, x: float) -> Floats:
    """The weights w for which the integral of C(z) f(x / z) dz / z from x to 1 is w @ f(nodes)."""
    if -math.log(x) <= 2 * _MIN_LOG_DISTANCE:
        return np.zeros(len(nodes))

    @cache
    def evaluate_distribution(z: float) -> tuple[float, float]:
        return distribution.regular(z), distribution.singular(z)

    # With t = -ln z, the variable of integration is t^(1/4), which damps the logarithms of 1 - z.
    node_t = np.log(nodes / x)
    borders = np.append(_MIN_LOG_DISTANCE, node_t[node_t > 2 * _MIN_LOG_DISTANCE]) ** 0.25
    low, high = borders[:-1], borders[1:]
    at_x = _evaluate_polynomials(node_t, np.zeros((1, 1)))[0, 0]
    weights: Floats = distribution.local(x) * at_x
    max_error = None
    for bisection_count in range(_MAX_BISECTION_COUNT + 1):
        middle, half_width = (high + low) / 2, (high - low) / 2
        roots = middle[:, None] + half_width[:, None] * _POINTS
        z = np.exp(-(roots**4))
        values = np.reshape([evaluate_distribution(value) for value in z.ravel().tolist()], (*z.shape, 2))
        values = values * (4 * roots**3 * half_width[:, None])[..., None]
        regular, singular = values[..., :1], values[..., 1:]
        polynomials = _evaluate_polynomials(node_t, roots**4)
        integrand = regular * polynomials + singular * (polynomials - z[..., None] * at_x)
        integrals, errors = (_RULES @ integrand).swapaxes(0, 1)
        # The norm is that for f(y) = x / y.
        max_error = max_error or _ABSOLUTE_TOLERANCE + _TOLERANCE * (np.abs(integrals) @ (x / nodes)).sum()
        error_norms = np.abs(errors) @ (x / nodes)
        is_split = (error_norms > max_error) & (bisection_count < _MAX_BISECTION_COUNT)
        is_split[np.argsort(error_norms)[:-_MAX_SPLIT_COUNT]] = False
        weights += integrals[~is_split].sum(axis=0)
        if not is_split.any():
            break
        low, high = np.append(low[is_split], middle[is_split]), np.append(middle[is_split], high[is_split])
    return weights


def _evaluate_polynomials(node_t: Floats, t: Floats) -> Floats:
    """(intervals, points, nodes): the Lagrange polynomials of the stencil around each row of `t`."""
    first = np.searchsorted(node_t, t.mean(axis=1), "right") - (INTERPOLATION_DEGREE + 1) // 2
    first = first.clip(0, len(node_t) - INTERPOLATION_DEGREE - 1)
    indices = first[:, None] + np.arange(INTERPOLATION_DEGREE + 1)
    stencil, is_diagonal = node_t[indices], np.eye(INTERPOLATION_DEGREE + 1, dtype=bool)
    numerators = np.where(is_diagonal, 1, t[:, :, None, None] - stencil[:, None, None, :]).prod(axis=-1)
    denominators = np.where(is_diagonal, 1, stencil[:, :, None] - stencil[:, None, :]).prod(axis=-1)
    polynomials = np.zeros((*t.shape, len(node_t)))
    np.put_along_axis(polynomials, indices[:, None], numerators / denominators[:, None], axis=-1)
    return polynomials
