"""Mellin moments and parton luminosities."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.quantities.flavours import Channel
from pdfreweight.model.quantities.members import Members, clip_to_range, get_x_range
from pdfreweight.model.quantities.terms import Term

_NODES_PER_KNOT_INTERVAL = 3
# The relative error of a luminosity is about 1e-4 with the first count, which is for curves.
_CURVE_NODE_COUNT, _SINGLE_MASS_NODE_COUNT = 60, 300
_MAX_EDGE_FRACTION = 0.02  # of a moment, per unit of ln x at the first knot

_compute_quadrature = cache(np.polynomial.legendre.leggauss)


def compute_moment(
    members: Members, term: Term, order: float, q: float, x_min: float | None, x_max: float | None
) -> Floats:
    """The integral of x^(order - 1) f dx, by Gauss-Legendre quadrature in ln x between the knots."""
    knots = np.array(members.pdf._core_set.member(0).x)
    limits = [knots[0] if x_min is None else x_min, 1 if x_max is None else x_max]
    low, high = clip_to_range(members.pdf, "x", limits, (knots[0], 1))
    if low >= high:
        raise InputError(f"xmin = {low:g} must be below xmax = {high:g}")
    edges = np.log([low, *knots[(low < knots) & (knots < high)], high])
    nodes, weights = _compute_quadrature(_NODES_PER_KNOT_INTERVAL)
    half_widths = np.diff(edges)[:, None] / 2
    x, weights = np.exp(edges[:-1, None] + half_widths * (nodes + 1)).ravel(), (half_widths * weights).ravel()
    integrand = members.evaluate_flavours(term, x, q) * x ** (order - 1)
    is_original = members.coefficients is None  # a fit must not invalidate a quantity that was accepted
    central = np.abs(integrand[0])
    if x_min is None and is_original and central[0] > _MAX_EDGE_FRACTION * (central @ weights):
        raise InputError(
            f"the integral has not converged at x = {low:g}, where {members.pdf.name} ends; give xmin"
        )
    return integrand @ weights


def compute_luminosities(
    members: Members, terms: Sequence[Term], masses: Floats, sqrt_s: float
) -> list[Floats]:
    """(1/s) times the integral of f(x, M) f(M^2 / sx, M) dx / x in GeV^-2, of the shape (members, masses)."""
    if not 0 < sqrt_s < np.inf:
        raise InputError(f"sqrt_s is {sqrt_s}; give the collision energy in GeV")
    if not np.all((masses > 0) & (masses < sqrt_s)):
        raise InputError(f"masses must lie between 0 and sqrt_s = {sqrt_s:g} GeV")
    clip_to_range(members.pdf, "x", (masses / sqrt_s) ** 2, (get_x_range(members.pdf)[0], 1))
    # The nodes are symmetric in ln x, so those of the other beam are the same in reverse.
    nodes, weights = _compute_quadrature(_CURVE_NODE_COUNT if len(masses) > 1 else _SINGLE_MASS_NODE_COUNT)
    half_range = np.log(sqrt_s / masses)
    xf = cache(
        partial(members.evaluate_parton, x=np.exp(half_range[:, None] * (nodes - 1)), q=masses[:, None])
    )

    def integrate_channel(channel: Channel) -> Floats:
        products = sum(sum(map(xf, first)) * np.flip(sum(map(xf, second)), -1) for first, second in channel)
        return np.asarray(products @ weights * half_range / masses**2)

    return [term.evaluate(integrate_channel) for term in terms]
