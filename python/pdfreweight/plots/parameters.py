"""Figures of fitted parameters."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.model.parameter import FittedParameter
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.entries import FigureEntry, draw_single_axes, make_unavailable_entry
from pdfreweight.plots.labels import CHI2, escape_label, get_run_labels
from pdfreweight.plots.result_access import check_choice, resolve_runs
from pdfreweight.plots.style import AxesGrid, AxesTarget, SingleAxes, get_run_style
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.parameter_study import ParameterStudy, StudiedParameter, list_studied_parameters
from pdfreweight.results.profile_result import ProfileResult

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PARAMETER_COUNT = 3  # with figures in a report
MAX_DATASET_COUNT = 20  # rows of a figure
_ROW_HEIGHT = 0.2  # in inches


def _get_fitted_parameters(run: Run) -> dict[str, FittedParameter]:
    return run.result.parameters if isinstance(run.result, ProfileResult) else {}


def _list_names(runs: Sequence[Run]) -> list[str]:
    return [*dict.fromkeys(name for run in runs for name in _get_fitted_parameters(run))]


def _resolve_name(runs: Sequence[Run], name: str | None) -> str:
    if not (names := _list_names(runs)):
        raise InputError(
            "this figure needs a fitted parameter; use profile with parameters= or `fit_alpha_s=True`"
        )
    check_choice("name", names[0] if name is None else name, names)
    return names[0] if name is None else name


def _select_entries(
    runs: Sequence[Run], name: str, study: Mapping[str, ParameterStudy] | None
) -> list[StudiedParameter]:
    if study is not None:
        if len(runs) > 1:
            raise InputError(f"study= belongs to one result, but {len(runs)} were given")
        check_choice("name", name, study)
        return [StudiedParameter(0, name, _get_fitted_parameters(runs[0])[name], study[name])]
    if not (entries := [entry for entry in list_studied_parameters(runs) if entry.name == name]):
        raise InputError(
            "this result has no study 'parameters'; pass the return value of pr.studies.study_parameters"
        )
    return entries


def _format_axis_label(name: str) -> str:
    return r"$\alpha_s(M_Z)$" if name == "alpha_s" else escape_label(name)


def _shade_extrapolation(ax: Axes, entries: list[StudiedParameter]) -> None:
    """Shades the values at which the predictions of any run are extrapolated. Call it after drawing."""
    left, right = ax.get_xlim()
    ranges = [entry.study.prediction_range for entry in entries if entry.study.prediction_range]
    low, high = (
        max((each[0] for each in ranges), default=left),
        min((each[1] for each in ranges), default=right),
    )
    for start, end in (left, low), (high, right):
        if start < end:
            ax.axvspan(start, end, facecolor="0.92", linewidth=0, zorder=0, label="extrapolated")
    ax.set_xlim(left, right)


def parameter_curve(
    results: Results,
    name: str | None = None,
    study: Mapping[str, ParameterStudy] | None = None,
    *,
    options: FigureOptions | None = None,
    ax: AxesTarget = None,
) -> SingleAxes:
    """Plot the profiled chi2 against the parameter `name`, by default the first, for one or several runs.

    A bar marks the reported uncertainty, at the mean height of the curve at its two ends. `study` is from
    `studies.study_parameters`, and defaults to the one in `result.studies`.
    """
    runs = resolve_runs(results)
    name, labels = _resolve_name(runs, name), get_run_labels(runs, options)
    entries, grid = _select_entries(runs, name, study), AxesGrid(ax)
    for entry in entries:
        curve, style = entry.study.curve, get_run_style(entry.run_index)
        grid.ax.plot(curve.values, curve.total, label=labels[entry.run_index].after, **style.line)
        height = np.mean([each for each in curve.increases_at_error if each is not None] or [0.0])
        bar_label = "total uncertainty, 68% CL" if entry is entries[0] else None
        value, error = entry.fitted.value, entry.fitted.error
        grid.ax.errorbar(
            value, height, xerr=error, capsize=2, elinewidth=0.9, label=bar_label, **style.points
        )
    grid.ax.axhline(1, color="0.4", linewidth=0.7, linestyle=":", label=f"Δ{CHI2} = 1")
    grid.ax.set(xlabel=_format_axis_label(name), ylabel=f"Δ{CHI2}")
    grid.ax.set_ylim(min(min(entry.study.curve.total, default=0) for entry in entries), None)
    grid.ax.margins(x=0)
    _shade_extrapolation(grid.ax, entries)
    grid.add_legend()
    return grid.ax


def _create_row_axes(target: AxesTarget, name: str, labels: list[str], lines_per_row: float = 1) -> AxesGrid:
    """Row 0 is at the top."""
    grid = AxesGrid(target, height=max(0.9, _ROW_HEIGHT * lines_per_row * (len(labels) + 0.6)))
    grid.ax.set_yticks(range(len(labels)), labels)
    grid.ax.set(xlabel=_format_axis_label(name), ylim=(len(labels) - 0.4, -0.6))
    return grid


def parameter_by_dataset(
    results: Results,
    name: str | None = None,
    study: Mapping[str, ParameterStudy] | None = None,
    *,
    options: FigureOptions | None = None,
    ax: AxesTarget = None,
) -> SingleAxes:
    """Plot a parameter from all data, and from each of the most precise data sets alone.

    The arguments are those of `parameter_curve`.
    """
    runs = resolve_runs(results)
    name, labels = _resolve_name(runs, name), get_run_labels(runs, options)
    entries = _select_entries(runs, name, study)
    names = [*dict.fromkeys(single.name for entry in entries for single in entry.study.rank_datasets())]
    rows = {dataset: row for row, dataset in enumerate(names[:MAX_DATASET_COUNT], 1)}
    row_labels = ["all data", *(escape_label(dataset, 22) for dataset in rows)]
    grid = _create_row_axes(ax, name, row_labels, max(1, 0.5 * len(entries)))
    notes: dict[int, str] = {}
    drawn_rows = set()
    for position, entry in enumerate(entries):
        points = [(0, entry.fitted.value, entry.fitted.error)]
        for single in (single for single in entry.study.datasets if single.name in rows):
            if single.value is None or single.error is None:
                notes[rows[single.name]] = single.note
            else:
                points.append((rows[single.name], single.value, single.error))
        y, values, errors = np.transpose(points)
        drawn_rows.update(y)
        y = y + 0.7 * ((position + 0.5) / len(entries) - 0.5)
        style, label = get_run_style(entry.run_index), labels[entry.run_index].after
        grid.ax.errorbar(values, y, xerr=errors, capsize=2, elinewidth=0.9, label=label, **style.points)
        grid.ax.axvline(entry.fitted.value, **style.line | {"linewidth": 0.5})
    transform = grid.ax.get_yaxis_transform()
    for row in notes.keys() - drawn_rows:
        grid.ax.text(0.04, row, notes[row], transform=transform, va="center", size=7, style="italic")
    _shade_extrapolation(grid.ax, entries)
    grid.add_legend()
    return grid.ax


def parameter_by_run(
    results: Results, name: str | None = None, *, options: FigureOptions | None = None, ax: AxesTarget = None
) -> SingleAxes:
    """Plot a parameter from each run that fits it, with its total uncertainty and the part from the PDFs."""
    runs = resolve_runs(results)
    name, labels = _resolve_name(runs, name), get_run_labels(runs, options)
    indices = [index for index, run in enumerate(runs) if name in _get_fitted_parameters(run)]
    values, errors, pdf_errors, _ = np.transpose(
        [_get_fitted_parameters(runs[index])[name] for index in indices]
    )
    row_labels = [labels[index].after.replace(" + ", "\n+ ", 1) for index in indices]
    grid, y, style = _create_row_axes(ax, name, row_labels, 1.6), range(len(indices)), get_run_style(0)
    grid.ax.errorbar(values, y, xerr=errors, capsize=2, elinewidth=0.9, label="total, 68% CL", **style.points)
    pdf_style = {"color": style.color, "alpha": 0.35, "elinewidth": 5, "linestyle": ""}
    grid.ax.errorbar(values, y, xerr=pdf_errors, label="PDF", **pdf_style)  # type: ignore[arg-type]
    grid.add_legend()
    return grid.ax


def list_parameter_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    names, all_entries = _list_names(runs), list_studied_parameters(runs)
    for number, name in enumerate(names[:MAX_PARAMETER_COUNT], 1):
        suffix = f"-{number}" * (len(names) > 1)
        entries = [entry for entry in all_entries if entry.name == name]
        draw_curve, draw_datasets, draw_runs = (
            partial(draw_single_axes, plot, runs, name, options=options)
            for plot in (parameter_curve, parameter_by_dataset, parameter_by_run)
        )
        if entries:
            caption = (
                f"The χ² against {name}, with the PDFs and all other parameters profiled. The bar is the "
                "reported uncertainty, at the mean height of the curve at its ends. It is not the width at "
                "Δχ² = 1, which depends on the tolerance and on any curvature of the predictions."
            )
            if len(names) > MAX_PARAMETER_COUNT:
                caption += f" Only the first {MAX_PARAMETER_COUNT} of {len(names)} parameters have figures."
            yield f"parameter-curve{suffix}", caption, draw_curve
        else:
            reason = f"the result does not store the χ² curve of {name}; run with `study=parameters`"
            yield make_unavailable_entry(f"parameter-curve{suffix}", reason)
        if (count := len({single.name for entry in entries for single in entry.study.datasets})) > 1:
            caption = (
                f"{name} from all data and from each data set alone, with total uncertainties at 68% CL."
            )
            if count > MAX_DATASET_COUNT:
                caption += f" Only the {MAX_DATASET_COUNT} most precise of {count} data sets are shown."
            yield f"parameter-datasets{suffix}", caption, draw_datasets
        if sum(name in _get_fitted_parameters(run) for run in runs) > 1:
            caption = (
                f"{name} from each fit, with its total uncertainty and the part from the PDFs, at 68% CL."
            )
            yield f"parameter-runs{suffix}", caption, draw_runs
