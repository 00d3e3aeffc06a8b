"""Figures of scans over a setting or an observable."""

from typing import TYPE_CHECKING, Any

import numpy as np

from pdfreweight.methods.studies import LagrangeScan, LuminosityScan, Outcome
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.data_series import resolve_data_runs
from pdfreweight.plots.labels import CHI2, escape_label, format_tex_label, get_run_labels
from pdfreweight.plots.result_access import check_result_type, get_item, get_study, select_largest_indices
from pdfreweight.plots.style import (
    BLUE,
    AxesArray,
    AxesGrid,
    AxesTarget,
    SingleAxes,
    draw_reference_line,
    get_line_style,
    get_run_style,
    set_log_scale,
)
from pdfreweight.results.comparison import Results
from pdfreweight.results.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_ERROR_RATIO_LABEL = "Median uncertainty ratio"


def _get_sorted_columns(rows: list[dict[str, Any]], *keys: str) -> Any:
    ordered = sorted(rows, key=lambda row: row["setting"])
    return np.array([[row[key] for row in ordered] for key in ("setting", *keys)], float)


def _format_scan_axes(ax: Axes, settings: Any, xlabel: str, ylabel: str) -> None:
    ax.set(xlabel=xlabel, ylabel=ylabel)
    if settings.max() >= 8 * settings.min() > 0:
        ax.set_xlim(settings.min() / 1.3, settings.max() * 1.3)
        set_log_scale(ax, "x")
    ax.set_ylim(0, 1.05 * ax.get_ylim()[1])


def _plot_outcomes(result: Result, rows: list[dict[str, Any]], xlabel: str, axes: AxesTarget) -> AxesArray:
    settings, chi2, penalty, ratio = _get_sorted_columns(rows, "chi2_after", "penalty", "error_ratio")
    grid = AxesGrid(axes, 2)
    left, right = grid.axes.flat
    left.plot(settings, chi2, "o-", color=BLUE, markersize=3, label="New data")
    left.plot(settings, penalty, marker="s", markersize=3, label="PDF penalty", **get_line_style(0))
    right.plot(settings, ratio, "o-", color="black", markersize=3, gid="uncertainty ratio")
    _format_scan_axes(left, settings, xlabel, CHI2)
    _format_scan_axes(right, settings, xlabel, _ERROR_RATIO_LABEL)
    grid.add_legend()
    return grid.axes.ravel()


def tolerance_scan(
    result: Result, scan: list[Outcome] | None = None, *, axes: AxesTarget = None
) -> AxesArray:
    """Plot chi2 and the uncertainty ratio against the tolerance, in two panels.

    `scan` is from `studies.scan_tolerance`, and defaults to the scan in `result.studies`.
    """
    check_result_type(result, Result)
    rows = get_study(result, "tolerance_scan", scan, "studies.scan_tolerance")
    return _plot_outcomes(result, rows, f"Tolerance Δ{CHI2}", axes)


def weight_scan(result: Result, scan: list[Outcome] | None = None, *, axes: AxesTarget = None) -> AxesArray:
    """Plot chi2 and the uncertainty ratio against the weight of the data, in two panels.

    `scan` is from `studies.scan_weight`, and defaults to the scan in `result.studies`.
    """
    check_result_type(result, Result)
    rows = get_study(result, "weight_scan", scan, "studies.scan_weight")
    return _plot_outcomes(result, rows, "Weight factor of the data", axes)


def luminosity_scan(
    result: Results,
    scan: LuminosityScan | None = None,
    *,
    xlabel: str = "Luminosity",
    options: FigureOptions | None = None,
    ax: AxesTarget = None,
) -> SingleAxes:
    """Plot the uncertainty ratio against the luminosity of pseudodata.

    `scan` is from `scan_luminosity`, and defaults to the scan in `result.studies` of each run that has one.
    """
    runs = resolve_data_runs(result)
    indices = [i for i, run in enumerate(runs) if scan is None and run.result.studies.get("luminosity_scan")]
    curves = {}
    for index in indices or [0]:
        rows = get_study(runs[index].result, "luminosity_scan", scan, "scan_luminosity")
        if scan is not None:
            rows = [
                {"setting": value, "error_ratio": np.median(ratios)}
                for value, ratios in zip(*scan, strict=True)
            ]
        curves[index] = _get_sorted_columns(rows, "error_ratio")
    grid, labels = AxesGrid(ax), get_run_labels(runs, options)
    for index, (settings, ratio) in curves.items():
        style = get_run_style(index)
        grid.ax.plot(settings, ratio, label=labels[index].after, **style.points | style.line)
    draw_reference_line(grid.ax, 1)
    _format_scan_axes(grid.ax, np.hstack([*curves.values()])[0], format_tex_label(xlabel), _ERROR_RATIO_LABEL)
    grid.add_legend()
    return grid.ax


def lagrange_scan(
    result: Result, scan: int | LagrangeScan = 0, *, xlabel: str = "Observable", ax: AxesTarget = None
) -> SingleAxes:
    """Plot chi2 against an observable, with the contributions of the four data sets that vary most.

    `scan` is from `studies.lagrange_scan`, or is the index of a scan in `result.studies`.
    """
    check_result_type(result, Result)
    if isinstance(scan, LagrangeScan):
        scan_entry = scan._asdict()
    else:
        scan_entry = get_item(
            get_study(result, "lagrange_scans", None, "studies.lagrange_scan"), scan, "scan"
        )
    datasets = [(escape_label(name, 50), change) for name, change in scan_entry["datasets"].items()]
    largest_datasets = [
        datasets[i] for i in select_largest_indices([np.ptp(change) for _, change in datasets], 4)
    ]
    grid = AxesGrid(ax)
    grid.ax.plot(scan_entry["values"], scan_entry["total"], color="black", label="Total")
    for i, (name, change) in enumerate([("PDF penalty", scan_entry["penalty"]), *largest_datasets]):
        grid.ax.plot(scan_entry["values"], change, label=name, **get_line_style(i))
    draw_reference_line(grid.ax, 0)
    if np.ptp(tolerance := result.prior.delta_chi2) == 0:
        grid.ax.axhline(np.max(tolerance), color="0.5", linewidth=0.8, linestyle="--", label="Tolerance")
    grid.ax.set(xlabel=format_tex_label(xlabel), ylabel=f"Δ{CHI2}")
    grid.add_legend()
    return grid.ax
