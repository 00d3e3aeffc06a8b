"""Figures of the fitted parameters and of the impact of each point."""

from collections.abc import Sequence

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.methods.studies import PointImpacts
from pdfreweight.model.systematic_names import split_tag
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.binning import MAX_POINT_COUNT
from pdfreweight.plots.data_series import resolve_data_runs
from pdfreweight.plots.labels import MINUS, SIGMA, escape_label, get_run_labels
from pdfreweight.plots.ranked_rows import create_row_grid, get_row_offset
from pdfreweight.plots.result_access import (
    check_result_type,
    get_dataset_names,
    get_study,
    select_largest_indices,
)
from pdfreweight.plots.style import (
    FONT_SIZE,
    AxesGrid,
    AxesTarget,
    SingleAxes,
    draw_reference_line,
    get_run_style,
    set_integer_ticks,
)
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.result import Result

_MAX_NUISANCE_COUNT, _MIN_NUISANCE_COUNT, _MAX_MARKER_COUNT = 30, 8, 60
_PRIOR_COLOUR = "0.88"


def select_eigenvector_runs(runs: Sequence[Run]) -> list[int]:
    """Return the indices of the runs on the first Hessian set. Other sets have other eigenvectors."""
    keys = {
        index: (run.set_label, len(run.result.w))
        for index, run in enumerate(runs)
        if not run.result.prior.has_replicas
    }
    return [index for index, key in keys.items() if key == keys[min(keys)]]


def eigenvector_shifts(
    result: Results, *, options: FigureOptions | None = None, ax: AxesTarget = None
) -> SingleAxes:
    """Plot the new central member along each old eigenvector and, after profiling, its new uncertainty.

    Of several runs, those on the first Hessian set are drawn.
    """
    runs = resolve_data_runs(result)
    if not (indices := select_eigenvector_runs(runs)):
        raise InputError("a replica set has no eigenvectors; use weight_distribution")
    labels, eigenvector_count = get_run_labels(runs, options), len(runs[indices[0]].result.w)
    grid = AxesGrid(ax, height=2.0, is_wide=eigenvector_count * len(indices) > 45)
    grid.ax.axhspan(-1, 1, facecolor=_PRIOR_COLOUR, label=labels[indices[0]].before, zorder=0)
    for position, index in enumerate(indices):
        fit = runs[index].result
        errors = np.sqrt(np.diag(fit.covariance)) if isinstance(fit, ProfileResult) else None
        numbers = np.arange(1, eigenvector_count + 1) + get_row_offset(position, len(indices))
        style = get_run_style(index).points
        grid.ax.errorbar(numbers, fit.w, errors, label=labels[index].after, elinewidth=0.8, **style)
    draw_reference_line(grid.ax, 0)
    set_integer_ticks(grid.ax)
    grid.ax.set(xlabel="Eigenvector", ylabel="Shift (error member = ±1)", xlim=(0.3, eigenvector_count + 0.7))
    grid.add_legend()
    return grid.ax


def index_nuisances(result: Result) -> dict[tuple[str, int], int]:
    """Map the name of each nuisance parameter, and the count of its earlier namesakes, to its index."""
    counts: dict[str, int] = {}
    indices = {}
    for index, name in enumerate(result.nuisances.names):
        counts[name] = counts.get(name, -1) + 1
        indices[name or f"Systematic {index + 1}", counts[name]] = index
    return indices


def compute_max_nuisance_count(run_count: int) -> int:
    """Return the default number of rows. A row grows with `run_count`, and the figure must fit a page."""
    return min(_MAX_NUISANCE_COUNT, max(_MIN_NUISANCE_COUNT, _MAX_MARKER_COUNT // run_count))


def nuisance_pulls(
    result: Results,
    *,
    most: int | None = None,
    options: FigureOptions | None = None,
    ax: AxesTarget = None,
) -> SingleAxes:
    """Plot the shifts and uncertainties of the `most` nuisance parameters with the largest pulls.

    A pull is the shift over sqrt(1 - uncertainty^2). The figure prints the largest one among the runs.
    `most` defaults to 30, and to fewer for more than two runs.
    """
    runs = resolve_data_runs(result)
    indices_by_run = [index_nuisances(run.result) for run in runs]
    pulls: dict[tuple[str, int], float] = {}
    for run, indices in zip(runs, indices_by_run, strict=True):
        for key, pull in zip(indices, run.result.nuisances.pulls.tolist(), strict=True):
            pulls[key] = max(pulls.get(key, 0), pull, key=abs)
    if not pulls:
        raise InputError("this result has no nuisance parameters")
    most = compute_max_nuisance_count(len(runs)) if most is None else most
    keys = sorted(pulls, key=lambda key: -abs(pulls[key]))[:most]
    grid = create_row_grid(ax, [split_tag(name)[0] for name, _ in keys], len(runs), right_margin=0.42)
    grid.ax.axvspan(-1, 1, facecolor=_PRIOR_COLOUR, label=f"Prior, ±1{SIGMA}", zorder=0)
    grid.ax.axvline(0, color="0.5", linewidth=0.6)
    for run_index, labels in enumerate(get_run_labels(runs, options)):
        indices, (_, values, errors) = indices_by_run[run_index], runs[run_index].result.nuisances
        if rows := [row for row, key in enumerate(keys) if key in indices]:
            selected = [indices[keys[row]] for row in rows]
            y = np.array(rows) + get_row_offset(run_index, len(runs))
            style = get_run_style(run_index).points
            grid.ax.errorbar(
                values[selected], y, xerr=errors[selected], label=labels.after, elinewidth=0.8, **style
            )
    texts = ["Pull", *(f"{pulls[key]:+z.1f}".replace("-", MINUS) for key in keys)]
    for row, text in enumerate(texts, -1):
        grid.ax.annotate(
            text,
            (1, row),
            (26, 0),
            xycoords=("axes fraction", "data"),
            textcoords="offset points",
            ha="right",
            va="center",
            size=FONT_SIZE,
            annotation_clip=False,
        )
    grid.ax.set_xlabel(f"Shift [prior {SIGMA}]")
    grid.add_legend()
    return grid.ax


def point_impacts(
    result: Result, impacts: PointImpacts | None = None, *, run_label: str = "", ax: AxesTarget = None
) -> SingleAxes:
    """Plot the shift of the minimum when one point is omitted, for the 1,000 largest shifts.

    `run_label` is printed above the legend.
    """
    check_result_type(result, Result)
    shift = np.array(get_study(result, "point_impacts", impacts, "studies.point_impacts")["shift"])
    indices, names = select_largest_indices(shift, MAX_POINT_COUNT), get_dataset_names(result)
    dataset_indices = np.repeat(np.arange(len(names)), [fit.n_points for fit in result.datasets])[indices]
    groups = {escape_label(name, 60): dataset_indices == i for i, name in enumerate(names)}
    if not len(groups) == len(names) <= 6:
        groups = {"All data sets": dataset_indices >= 0}
    grid = AxesGrid(ax, height=2.0, is_wide=len(indices) > 100)
    for i, (name, mask) in enumerate(groups.items()):
        style, rows = get_run_style(i), indices[mask]
        grid.ax.vlines(rows + 1, 0, shift[rows], color=style.color, linewidth=0.5)
        grid.ax.plot(rows + 1, shift[rows], style.marker, color=style.color, markersize=2, label=name)
    set_integer_ticks(grid.ax)
    grid.ax.set(xlabel="Omitted data point", ylabel="Shift / new uncertainty", ylim=(0, None))
    grid.add_legend(escape_label(run_label, 60))
    return grid.ax
