"""Figures of replica weights."""

from typing import Any

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.plots.binning import MAX_POINT_COUNT
from pdfreweight.plots.labels import CHI2
from pdfreweight.plots.result_access import check_result_type
from pdfreweight.plots.style import (
    AFTER_STYLE,
    BLUE,
    RED,
    AxesGrid,
    AxesTarget,
    SingleAxes,
    replace_infinities,
    set_log_scale,
)
from pdfreweight.results.reweight_result import ReweightResult

ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
_FORMULA_STYLES: dict[str, dict[str, Any]] = {
    "gk": {"label": "Giele-Keller", "color": BLUE, "marker": "o", "markersize": 2, "linestyle": ""},
    "chi2": {
        "label": f"{CHI2} weights",
        "color": RED,
        "marker": "x",
        "markersize": 3,
        "markeredgewidth": 0.6,
        "linestyle": "",
    },
}


def find_replica_chi2(result: ReweightResult) -> Floats | None:
    """Return the chi2 of the stored replicas or of the first drawn ones, or None if result.json lacks it."""
    return result.replica_chi2 if result.prior.has_replicas else result.sample_chi2


def _compute_replica_weights(result: ReweightResult) -> tuple[Floats, dict[str, Floats]]:
    """Return the chi2 of the retained replicas, and their weights by formula."""
    chi2 = find_replica_chi2(result)
    if chi2 is None:
        raise InputError("the stored result has no 'sample_chi2' of its replicas; run the analysis again")
    # The formula that the result used may have a non-default divisor.
    divisors = {"gk": getattr(result, "replica_tolerance", 1), "chi2": 1, result.formula: result.divisor}
    weights = {
        formula: _core.replica_weights(formula, result._count_weighted_points(), divisor, chi2)
        for formula, divisor in divisors.items()
    }
    return chi2, weights


def weight_distribution(result: ReweightResult, *, ax: AxesTarget = None) -> SingleAxes:
    """Plot a histogram of the replica weights, normalised to a mean of 1."""
    check_result_type(result, ReweightResult)
    _, weights_by_formula = _compute_replica_weights(result)
    weights = weights_by_formula[result.formula]
    min_edge = float(np.clip(weights.min(), 1e-6, 0.5))
    edges = np.geomspace(min_edge, max(2, 1.001 * weights.max()), 31)
    grid = AxesGrid(ax)
    counts = np.histogram(weights.clip(min_edge), edges)[0]
    grid.ax.stairs(
        counts, edges, fill=True, facecolor=BLUE + "80", edgecolor=BLUE, linewidth=1, gid="replicas"
    )
    set_log_scale(grid.ax, "x")
    underflow = " (first bin includes underflow)" * bool(weights.min() < min_edge)
    grid.ax.set(xlabel=f"Weight{underflow}", ylabel="Replicas")
    grid.add_legend()
    return grid.ax


def weights_against_chi2(result: ReweightResult, *, ax: AxesTarget = None) -> SingleAxes:
    """Plot each replica's weight against its chi2 per point, for both weight formulae.

    It corresponds to Figure 10 of Paukkunen and Zurita (2014).
    """
    check_result_type(result, ReweightResult)
    chi2, weights = _compute_replica_weights(result)
    grid, max_weight = AxesGrid(ax), max(values.max() for values in weights.values())
    for formula, values in weights.items():
        grid.ax.plot(
            chi2 / max(result.n_data, 1),
            values,
            rasterized=len(chi2) > MAX_POINT_COUNT,
            **_FORMULA_STYLES[formula],
        )
    grid.ax.set(xlabel=f"{CHI2} per point", ylabel="Weight / mean weight", ylim=(1e-3, 2 * max_weight))
    set_log_scale(grid.ax, "y")
    grid.add_legend()
    return grid.ax


def alpha_density(result: ReweightResult, *, ax: AxesTarget = None) -> SingleAxes:
    """Plot the probability density of alpha, a scale factor on the uncertainties of the data."""
    check_result_type(result, ReweightResult)
    if result.alpha_curve is None:
        raise InputError("this result has no P(alpha), which needs at least 2 points and a positive chi2")
    alpha, density, error = map(replace_infinities, result.alpha_curve)
    grid = AxesGrid(ax)
    grid.ax.plot(alpha, density, label=f"P({ALPHA})", **AFTER_STYLE)
    grid.ax.fill_between(
        alpha, density - error, density + error, fc=BLUE + "40", label="Monte Carlo uncertainty"
    )
    grid.ax.axvline(1, color="0.5", linewidth=0.6)
    grid.ax.set(
        xlabel=f"Scale factor {ALPHA} of the data uncertainties", ylabel=f"P({ALPHA})", ylim=(0, None)
    )
    grid.add_legend()
    return grid.ax
