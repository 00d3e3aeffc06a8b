"""The figures of the HERA study."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from hera_comparison import Comparison, Split
from hera_theory import COMPARED_FLAVOURS, COMPARED_X

STYLES = {
    "linear": ("#D55E00", "-."),
    "quadratic": ("#0072B2", "--"),
    "cubic": ("black", "-"),
    "replicas": ("#009E73", ":"),
}


def draw_centres(split: Split, comparisons: dict[float, Comparison]) -> Figure:
    """Draw a row for each tolerance and a column for each flavour."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    grid = figure.subplots(len(comparisons), len(COMPARED_FLAVOURS), sharex=True, sharey="row", squeeze=False)
    flavour_indices, x_indices = np.divmod(np.flatnonzero(split.is_compared), len(COMPARED_X))
    for row, (tolerance, comparison) in zip(grid, comparisons.items(), strict=True):
        row[0].set_ylabel(f"$\\Delta\\chi^2 = {tolerance}$")
        for flavour_index, axes in enumerate(row):
            mask = flavour_indices == flavour_index
            x = COMPARED_X[x_indices[mask]]
            axes.axhspan(-1, 1, color="0.92", label="uncertainty of the refit")
            for name, band in {"old data only": comparison.original, **comparison.bands}.items():
                colour, dashes = STYLES.get(name, ("0.6", "-"))
                pulls = (band.central - comparison.refit.central) / comparison.refit.symmetric
                axes.semilogx(x, pulls[mask], color=colour, linestyle=dashes, label=name)
            axes.xaxis.set_minor_formatter(NullFormatter())
    for axes, flavour in zip(grid[0], COMPARED_FLAVOURS, strict=True):
        axes.set_title(f"${flavour}$")
    figure.supxlabel("$x$", fontsize="medium")
    figure.supylabel("(centre - refit) / uncertainty of the refit", fontsize="medium")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False)
    return figure
