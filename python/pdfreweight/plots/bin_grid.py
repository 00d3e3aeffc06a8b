"""Figures of one data set in many small panels, as DIS data need: one for each process and bin."""

from typing import Any

import numpy as np

from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.binning import split_into_panels
from pdfreweight.plots.data_panels import (
    THEORY_OVER_DATA,
    PanelAxis,
    SeriesArtist,
    get_value_label,
    requires_log_scale,
)
from pdfreweight.plots.data_series import list_data_series, resolve_data_runs
from pdfreweight.plots.labels import escape_label, format_tex_label
from pdfreweight.plots.result_access import get_item
from pdfreweight.plots.style import FONT_SIZE, AxesArray, AxesGrid, AxesTarget, create_figure
from pdfreweight.results.comparison import Results

MAX_VALUE_PANEL_COUNT, MAX_RATIO_PANEL_COUNT = 20, 40
_TITLE_LINE_HEIGHT, _TITLE_PADDING = 0.13, 0.05  # in inches


def _draw_bin_grid(
    result: Results,
    dataset: int,
    x: str | None,
    max_panels: int,
    options: FigureOptions | None,
    target: AxesTarget,
    *,
    is_ratio: bool,
) -> AxesArray:
    figure_type = type(create_figure())
    from pdfreweight.plots.layout import measure_text
    from pdfreweight.plots.shared_axes import SharedAxesLayout, compute_panel_size, count_columns

    options = options or FigureOptions()
    series = get_item(list_data_series(resolve_data_runs(result), options), dataset, "data set")
    binning = split_into_panels(series.fit, x, max_panels)
    panels, column_count = binning.panels, count_columns(len(binning.panels))
    labels = (
        format_tex_label(binning.variable.axis_label),
        THEORY_OVER_DATA if is_ratio else get_value_label(series),
    )
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    container: Any
    if isinstance(target, figure_type):
        container = SharedAxesLayout(target, len(panels), labels)
    else:
        container = AxesGrid(target, len(panels))
    artist = SeriesArtist(
        series,
        options.report_cl,
        divisor=series.fit.values if is_ratio else 1,
        marker_size=2.0 if column_count > 3 else 2.8,
    )
    row_groups = [panel.rows for panel in panels]
    is_log = not is_ratio and (
        requires_log_scale(series, row_groups, 200)
        or requires_log_scale(series, [np.concatenate(row_groups)], 1e4)
    )
    width, height = compute_panel_size(len(panels))
    titles = [[*map(format_tex_label, panel.titles)] for panel in panels]
    separator = "\n" if max(measure_text(", ".join(parts)) for parts in titles) > 1.2 * width else ", "
    title_height = _TITLE_PADDING + _TITLE_LINE_HEIGHT * (2 if separator == "\n" else 1)
    title_fraction = min(0.45, title_height / height)
    for index, (ax, panel, parts) in enumerate(zip(container.axes[0], panels, titles, strict=True)):
        first = index - index % column_count
        shared_rows = np.concatenate(row_groups[first : first + column_count])
        axis = PanelAxis(binning, panel.rows, shared_rows)
        artist.draw(ax, axis)
        axis.format_axis(ax)
        artist.set_value_limits(ax, shared_rows, is_log, title_fraction)
        ax.set_title(separator.join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])), size=FONT_SIZE, y=1)
        ax.set_ylabel(labels[1])
    if isinstance(container, AxesGrid):
        container.add_legend(escape_label(series.name, 60))
    else:
        container.note = escape_label(series.name, 60)
        container.arrange_panels()
    axes: AxesArray = container.axes[0]
    return axes


def data_by_bin(
    result: Results,
    dataset: int = 0,
    *,
    x: str | None = None,
    max_panels: int = MAX_VALUE_PANEL_COUNT,
    options: FigureOptions | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    """Plot one data set and its predictions in small panels, with the parameters of `data_and_theory`."""
    return _draw_bin_grid(result, dataset, x, max_panels, options, axes, is_ratio=False)


def theory_over_data(
    result: Results,
    dataset: int = 0,
    *,
    x: str | None = None,
    max_panels: int = MAX_RATIO_PANEL_COUNT,
    options: FigureOptions | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    """Plot the predictions over the data in small panels. The parameters are those of `data_and_theory`."""
    return _draw_bin_grid(result, dataset, x, max_panels, options, axes, is_ratio=True)
