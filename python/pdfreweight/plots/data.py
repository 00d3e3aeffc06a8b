"""Figures that compare data with predictions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pdfreweight.methods.studies import Outcome
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.binning import split_into_panels
from pdfreweight.plots.data_panels import (
    THEORY_OVER_DATA,
    PanelAxis,
    SeriesArtist,
    get_value_label,
    has_definite_sign,
    requires_log_scale,
)
from pdfreweight.plots.data_series import DataSeries, list_data_series, resolve_data_runs
from pdfreweight.plots.labels import CHI2, MINUS, escape_label, format_tex_label, get_run_labels
from pdfreweight.plots.ranked_rows import create_row_grid, get_row_offset
from pdfreweight.plots.result_access import check_choice, get_dataset_names, get_item, get_tolerance_fits
from pdfreweight.plots.style import (
    FONT_SIZE,
    AxesArray,
    AxesGrid,
    AxesTarget,
    SingleAxes,
    draw_reference_line,
    get_run_style,
    set_log_scale,
)
from pdfreweight.results.comparison import Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_DATASET_COUNT = 30
_LOWER_LABELS = {
    "theory/data": THEORY_OVER_DATA,
    "ratio": "Ratio",
    "difference": f"{MINUS} original",
    "pull": "Pull",
}


def _draw_pulls(ax: Axes, axis: PanelAxis, series: DataSeries) -> None:
    for run_fit in series.run_fits:
        x, pulls = axis.build_steps([run_fit.fit.pulls])
        if len(series.run_fits) == 1:
            ax.fill_between(x, pulls, facecolor="0.85", linewidth=0, gid="pull")
            ax.plot(x, pulls, color="black", linewidth=0.8, gid="pull")
        else:
            ax.plot(x, pulls, gid=f"pull, {run_fit.labels.after}", **get_run_style(run_fit.run_index).line)
    draw_reference_line(ax, 0)


def data_and_theory(
    result: Results,
    dataset: int = 0,
    *,
    lower: Literal["theory/data", "ratio", "difference", "pull"] | None = None,
    x: str | None = None,
    ylabel: str | None = None,
    max_panels: int = 48,
    scan: Sequence[Outcome] | None = None,
    options: FigureOptions | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    """Plot one data set with the predictions of one or several runs. Return axes of the shape (2, panels).

    `lower` selects the second row. It defaults to theory over data, or to the pull if the values change sign.
    "ratio" and "difference" refer to the first run's original prediction. `x` names the variable on the x
    axis, by default the one that varies fastest; "point" is the point index. The other variables define the
    panels, of which at most `max_panels` are selected.
    """
    options = options or FigureOptions()
    series = get_item(list_data_series(resolve_data_runs(result), options), dataset, "data set")
    fit, first = series.fit, series.run_fits[0]
    lower = lower or ("theory/data" if has_definite_sign(series) else "pull")
    check_choice("lower", lower, _LOWER_LABELS)
    binning = split_into_panels(fit, x, max_panels)
    tolerance_fits = get_tolerance_fits(first.run.result, scan) if len(series.run_fits) == 1 else []
    alternatives = {row.label: np.array(row.predictions[first.dataset_index]) for row in tolerance_fits}
    normalizations: dict[str, dict[str, Any]] = {
        "theory/data": {"divisor": fit.values},
        "ratio": {"divisor": fit.theory_before},
        "difference": {"offset": fit.theory_before},
    }
    top_artist, bottom_artist = (
        SeriesArtist(series, options.report_cl, alternatives=alternatives, **normalization)
        for normalization in ({}, normalizations.get(lower, {}))
    )
    is_log = requires_log_scale(series, [panel.rows for panel in binning.panels], 100)
    is_wide = len(binning.panels[0].rows) * len(series.run_fits) > 40
    # Two panels with many boxes each need the full width of the page.
    is_stacked = is_wide and len(series.run_fits) > 1 and len(binning.panels) == 2
    grid = AxesGrid(
        axes,
        len(binning.panels),
        row_count=2,
        height=1.7 if is_stacked else None,
        left_margin=0.7,
        is_wide=is_wide,
        column_count=1 if is_stacked else None,
    )
    for (top, bottom), panel in zip(grid.axes.T, binning.panels, strict=True):
        axis = PanelAxis(binning, panel.rows)
        top_artist.draw(top, axis)
        top_artist.set_value_limits(top, panel.rows, is_log)
        if lower == "pull":
            _draw_pulls(bottom, axis, series)
        else:
            bottom_artist.draw(bottom, axis)
            bottom_artist.set_limits(bottom, panel.rows)
        axis.format_axis(top, has_label=False)
        axis.format_axis(bottom)
        top.set_title(", ".join(map(format_tex_label, panel.titles)), size=FONT_SIZE, y=1, pad=3)
        top.set_ylabel(get_value_label(series, ylabel))
        bottom.set_ylabel(_LOWER_LABELS[lower], size=FONT_SIZE)
    grid.add_legend(escape_label(series.name, 60))
    return grid.axes


def dataset_chi2(
    result: Results, *, options: FigureOptions | None = None, ax: AxesTarget = None
) -> SingleAxes:
    """Plot chi2 per point with the original and the new PDFs, for the 30 data sets in which it is largest."""
    runs = resolve_data_runs(result)
    chi2_by_run = [
        {
            name: np.array([fit.chi2_before, fit.chi2_after]) / max(fit.n_data, 1)
            for name, fit in zip(get_dataset_names(run.result), run.result.datasets, strict=True)
        }
        for run in runs
    ]
    largest: dict[str, float] = {}
    for chi2 in chi2_by_run:
        largest |= {name: max(largest.get(name, 0), pair.max()) for name, pair in chi2.items()}
    names = sorted(largest, key=largest.__getitem__, reverse=True)[:MAX_DATASET_COUNT]
    grid = create_row_grid(ax, names, len(runs))
    for index, (chi2, labels) in enumerate(zip(chi2_by_run, get_run_labels(runs, options), strict=True)):
        before, after = np.array([chi2.get(name, (np.nan, np.nan)) for name in names]).reshape(-1, 2).T
        rows, style = np.arange(len(names)) + get_row_offset(index, len(runs)), get_run_style(index)
        grid.ax.hlines(rows, before, after, color=style.color, linewidth=0.5)
        grid.ax.plot(before, rows, label=labels.before, markerfacecolor="white", **style.points)
        grid.ax.plot(after, rows, label=labels.after, **style.points)
    grid.ax.axvline(1, color="0.5", linewidth=0.6, zorder=0)
    grid.ax.set_xlabel(f"{CHI2} per point")
    if max(largest.values(), default=0) > 30:
        grid.ax.set_xlim(max(0.03, 0.7 * min(1, grid.ax.dataLim.x0)), 1.5 * max(largest.values()))
        set_log_scale(grid.ax, "x")
    else:
        grid.ax.set_xlim(0, None)
    grid.add_legend()
    return grid.ax
