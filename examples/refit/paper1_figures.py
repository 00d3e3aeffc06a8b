"""Counterparts of Figures 2 to 7 of arXiv:1402.6623."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

import pdfreweight as pr
from toy_fit import OLD_RANGE, X_GRID, Fit, Pseudodata, evaluate_gluon

if TYPE_CHECKING:
    from paper1_toy import Comparison

# Okabe and Ito's colours. The line styles also distinguish the methods in greyscale.
STYLES = {
    "GK, rescaled": {"color": "#0072B2", "linestyle": "-"},
    "GK, unscaled": {"color": "#D55E00", "linestyle": "--", "linewidth": 2},
    "chi-squared": {"color": "#009E73", "linestyle": ":", "linewidth": 2},
}


def draw_bands(comparisons: list[Comparison]) -> Figure:
    """Draw the band of each method (columns) over that of the refit, for each tolerance (rows)."""
    figure = Figure(figsize=(10, 0.8 + 2.1 * len(comparisons)), layout="constrained")
    rows = figure.subplots(len(comparisons), len(comparisons[0].bands), sharex=True, sharey="row")
    for row, (tolerance, original, refit, bands, _) in zip(rows, comparisons, strict=True):
        for axes, (method, reweighted) in zip(row, bands.items(), strict=True):
            before, after, reweighted_band = (
                (part.central + np.outer([-1, 0, 1], part.symmetric)) / refit.central
                for part in (original, refit, reweighted)
            )
            axes.fill_between(X_GRID, *before[::2], color="0.9", label="fit of data set 1")
            axes.fill_between(X_GRID, *after[::2], color="0.72", label="refit of both data sets")
            axes.plot(X_GRID, reweighted_band[1], color="black", linewidth=1, label="reweighted centre")
            edges = axes.plot(X_GRID, reweighted_band[::2].T, color="#0072B2", linestyle="--")
            edges[0].set_label("reweighted error band")
            axes.set(xscale="log", xlim=X_GRID[[0, -1]], title=method if tolerance == 1 else "")
        row[0].set_ylabel(f"$\\Delta\\chi^2 = {tolerance:.3g}$\n$g(x)$ / refit")
    figure.supxlabel(f"$x$  (data set 1 starts at {OLD_RANGE[0]})", fontsize="medium")
    figure.legend(*rows[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    return figure


def draw_weights(comparisons: list[Comparison], new: Pseudodata, original: Fit) -> Figure:
    """Draw the weight distribution in chi2. `reweight` stores no replicas, so Eq. (36) generates them."""
    figure = Figure(figsize=(10, 3.4), layout="constrained")
    row = figure.subplots(1, len(comparisons), sharex=True, sharey=True)
    normals = np.random.default_rng(0).standard_normal((100_000, len(original.best_parameters)))
    for axes, (tolerance, *_, results) in zip(row, comparisons, strict=True):
        members = original.compute_members(original.compute_quadratic_steps(tolerance))
        predictions = evaluate_gluon(members, new.x)
        chi2 = pr.Chi2(new.build_dataset(members))(
            predictions[0] + normals @ (predictions[1::2] - predictions[2::2]) / 2
        )
        edges = chi2.min() + np.arange(41)
        in_bin = np.digitize(chi2, edges)[:, None] == np.arange(1, len(edges))
        for method, style in STYLES.items():
            result = results[method]
            weight_histogram = pr.Accumulator(
                len(edges) - 1, result.formula, n_data=result.n_data, divisor=result.divisor
            )
            weight_histogram.add(chi2, in_bin.astype(float))
            axes.plot((edges[:-1] + 0.5) / result.n_data, weight_histogram.mean.value, label=method, **style)
        axes.set(xlabel="$\\chi^2 / N$ of data set 2", title=f"$\\Delta\\chi^2 = {tolerance:.3g}$")
    row[0].set(ylabel="share of the weight per unit of $\\chi^2$", yscale="log", ylim=(1e-4, 1))
    figure.legend(*row[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure
