"""The figures of data in a report, and their captions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pdfreweight._text import format_count, format_list
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.bin_grid import (
    MAX_RATIO_PANEL_COUNT,
    MAX_VALUE_PANEL_COUNT,
    data_by_bin,
    theory_over_data,
)
from pdfreweight.plots.binning import POINT_INDEX, Binning, split_into_panels
from pdfreweight.plots.coverage import collect_coverage, kinematic_coverage
from pdfreweight.plots.data import MAX_DATASET_COUNT, data_and_theory, dataset_chi2
from pdfreweight.plots.data_panels import has_definite_sign
from pdfreweight.plots.data_series import DataSeries, has_shifted_data, list_data_series
from pdfreweight.plots.entries import FigureEntry, draw_panels, draw_single_axes, make_unavailable_entry
from pdfreweight.plots.labels import CHI2, describe_conditions
from pdfreweight.plots.result_access import select_largest_indices
from pdfreweight.results.comparison import Run
from pdfreweight.results.result import Result

# These bound the run time of a report. Of few data sets, each is drawn that fits into one figure.
MAX_RANKED_DATASET_COUNT, MAX_FEW_DATASET_COUNT = 3, 12
MAX_LARGE_PANEL_COUNT = 6  # more panels with a lower one do not fit a page
_MAX_LISTED_BIN_COUNT = 12


def _describe_predictions(series: DataSeries, options: FigureOptions) -> str:
    conditions = {
        run_fit.run.label: describe_conditions(run_fit.run.result, confidence_level=options.report_cl)
        for run_fit in series.run_fits
    }
    fit, is_shifted = series.fit, any(has_shifted_data(run_fit.fit) for run_fit in series.run_fits)
    if len(series.run_fits) == 1:
        text = f"The bands are PDF uncertainties ({format_list(conditions.values())})."
        if round(fit.chi2_before, 1):  # it is 0 for pseudodata without fluctuations
            text += f" {CHI2} goes from {fit.chi2_before:.1f} to {fit.chi2_after:.1f} "
            text += f"for {format_count(fit.n_data, 'point')}."
        return text + is_shifted * (
            " Shifted data are moved by the fitted correlated systematics, and have only the remaining "
            "uncertainty."
        )
    text = (
        "In each bin, light boxes are the PDF uncertainties of the original sets and dark ones those of the "
    )
    text += f"new sets ({format_list(f'{label}: {text}' for label, text in conditions.items())})."
    text += " Open markers are the new predictions with the fitted correlated systematics added." * is_shifted
    if not all(np.array_equal(run_fit.fit.errors, fit.errors) for run_fit in series.run_fits):
        text += f" The error bars are those of {series.run_fits[0].run.label}."
    return text


def _describe_omissions(binning: Binning, series: DataSeries, run_count: int) -> str:
    text = " Runs that fitted other points or values are not shown." * (len(series.run_fits) < run_count)
    return text + _describe_omitted_points(binning, series.fit.n_points)


def _describe_omitted_points(binning: Binning, point_count: int) -> str:
    omitted_count = point_count - sum(len(panel.rows) for panel in binning.panels)
    if not omitted_count:
        return ""
    if not binning.omitted_panels:
        return f" Only {point_count - omitted_count:,} evenly spaced points of {point_count:,} are shown."
    text = (
        f" Left out are {len(binning.omitted_panels)} of {len(binning.omitted_panels) + len(binning.panels)} "
    )
    text += f"bins, with {omitted_count:,} of {point_count:,} points"
    if len(binning.omitted_panels) > _MAX_LISTED_BIN_COUNT:
        return f"{text}; the bins shown are spread over the whole range."
    titles = format_list(", ".join(panel.titles) for panel in binning.omitted_panels)
    return f"{text}: {titles.replace('$', '').replace('^2', '²').replace(r'\sqrt{s}', '√s')}."


def _list_grid_figures(
    runs: Sequence[Run], options: FigureOptions, index: int, series: DataSeries, grid_count: int
) -> Iterator[FigureEntry]:
    for name, plot, subject, total_count in (
        ("data", data_by_bin, f"{series.name} and the predictions", MAX_VALUE_PANEL_COUNT),
        ("theory-over-data", theory_over_data, f"Theory over data for {series.name}", MAX_RATIO_PANEL_COUNT),
    ):
        max_panels = total_count // grid_count
        binning = split_into_panels(series.fit, None, max_panels)
        caption = f"{subject}, by bin. {_describe_predictions(series, options)}"
        caption += _describe_omissions(binning, series, len(runs))
        draw = partial(draw_panels, plot, runs, index, max_panels=max_panels, options=options)
        yield f"{name}-{index + 1}", caption, draw


def _select_binnings(all_series: list[DataSeries]) -> dict[int, Binning]:
    """Map the index of each series that is drawn to its panels."""
    # Runs with other cuts or pseudodata have their own series. That with most points represents the name.
    order = sorted(range(len(all_series)), key=lambda index: (all_series[index].fit.n_points, -index))
    indices = sorted({all_series[index].name: index for index in order}.values())
    chi2_changes = [
        max(abs(each.fit.chi2_before - each.fit.chi2_after) for each in all_series[index].run_fits)
        for index in indices
    ]
    ranked = [
        indices[position] for position in select_largest_indices(chi2_changes, MAX_RANKED_DATASET_COUNT)
    ]
    binnings = {
        index: split_into_panels(all_series[index].fit, None, MAX_LARGE_PANEL_COUNT)
        for index in (indices if len(indices) <= MAX_FEW_DATASET_COUNT else ranked)
    }
    return {index: each for index, each in binnings.items() if index in ranked or not each.omitted_panels}


def _list_series_figures(
    runs: Sequence[Run], options: FigureOptions, all_series: list[DataSeries], binnings: dict[int, Binning]
) -> Iterator[FigureEntry]:
    grid_count = sum(bool(binning.omitted_panels) for binning in binnings.values())
    for index, binning in binnings.items():
        series = all_series[index]
        if binning.omitted_panels:
            yield from _list_grid_figures(runs, options, index, series, grid_count)
            continue
        lower = "the pull: theory minus shifted data, over the remaining uncertainty"
        lower = "theory over data" if has_definite_sign(series) else lower
        caption = f"{series.name} and the predictions; the lower panel shows {lower}. "
        caption += _describe_predictions(series, options) + _describe_omissions(binning, series, len(runs))
        if not series.fit.bins:
            caption += " The data have no bins, so the points are numbered and their x and Q² are unknown."
        elif binning.variable.name == POINT_INDEX:
            caption += " The points are numbered, because their bins give no x axis."
        yield (
            f"data-{index + 1}",
            caption,
            partial(draw_panels, data_and_theory, runs, index, options=options),
        )


def _build_coverage_entry(runs: Sequence[Run]) -> FigureEntry:
    coverages, omitted = collect_coverage(runs)
    if not coverages:
        return make_unavailable_entry("coverage", f"x and Q2 are unknown for {omitted}")
    caption = "The coverage of the (x, Q²) plane."
    if not all(coverage.is_dis for coverage in coverages.values()):
        caption += (
            " A hadron collision is drawn for both beams, at leading-order x = M exp(±y) / √s, "
            "where y is its rapidity or pseudorapidity, or else 0. For jets, M = 2 pT and Q = pT."
        )
    caption += f" Not shown: {omitted}." * bool(omitted)
    return "coverage", caption, partial(draw_single_axes, kinematic_coverage, runs)


def list_data_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    if not all(isinstance(run.result, Result) for run in runs):
        return
    all_series = list_data_series(runs, options)
    name_count, binnings = len({series.name for series in all_series}), _select_binnings(all_series)
    if len(all_series) > 1:
        caption = f"The {CHI2} per point of each data set, without the PDF uncertainty."
        if name_count > MAX_DATASET_COUNT:
            caption += f" Only the {MAX_DATASET_COUNT} largest of {name_count} are shown."
        if name_count > len(binnings):
            caption += f" Only the {MAX_RANKED_DATASET_COUNT} whose {CHI2} changes most"
            caption += ", and those with few bins," * (len(binnings) > MAX_RANKED_DATASET_COUNT)
            caption += " have their own figure."
        yield "dataset-chi2", caption, partial(draw_single_axes, dataset_chi2, runs, options=options)
    yield from _list_series_figures(runs, options, all_series, binnings)
    if any(series.fit.bins for series in all_series):
        yield _build_coverage_entry(runs)
