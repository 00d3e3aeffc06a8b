"""The diagnostic figures and scans in a report, and their captions.

A figure that cannot overlay runs shows the first run that has its study, and its caption names that run.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots import diagnostics, scans, weights
from pdfreweight.plots.binning import MAX_POINT_COUNT
from pdfreweight.plots.entries import FigureEntry, draw_panels, draw_single_axes
from pdfreweight.plots.labels import CHI2, describe_conditions, get_run_labels, unescape_label
from pdfreweight.plots.result_access import get_dataset_names
from pdfreweight.plots.sensitivity import correlation_map, l2_sensitivity
from pdfreweight.results.comparison import Run
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult

MAX_LAGRANGE_SCAN_COUNT = 3  # bounds the run time of a report


def _find_run(runs: Sequence[Run], study: str) -> Run | None:
    return next((run for run in runs if run.result.studies.get(study)), None)


def _describe_run(run: Run) -> str:
    return f" For {run.label} ({describe_conditions(run.result, has_bands=False)})."


def _get_run_label(run: Run, runs: Sequence[Run], options: FigureOptions) -> str:
    """Return the unescaped legend text of `run`, or "" if it is the only one of `runs`."""
    index = next(index for index, other in enumerate(runs) if other is run)
    return unescape_label(get_run_labels(runs, options)[index].after) if len(runs) > 1 else ""


def _list_parameter_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    if indices := diagnostics.select_eigenvector_runs(runs):
        caption = f"The new central PDF along the eigenvectors of {runs[indices[0]].set_label}. "
        caption += "The band reaches the original error members, and an error bar the new ones."
        caption += " The other sets do not share these eigenvectors, and are not shown." * (
            len(indices) < len(runs)
        )
        draw = partial(draw_single_axes, diagnostics.eigenvector_shifts, runs, options=options)
        yield "eigenvector-shifts", caption, draw
    if count := len({key for run in runs for key in diagnostics.index_nuisances(run.result)}):
        caption = (
            "The fitted shifts of the correlated systematics with their uncertainties, ranked by pull. "
            "A pull is the shift over its expected spread, sqrt(1 - uncertainty²)."
        )
        caption += " The largest pull among the runs is printed." * (len(runs) > 1)
        if count > (max_count := diagnostics.compute_max_nuisance_count(len(runs))):
            caption += f" Only the {max_count} largest of {count:,} are shown."
        yield (
            "nuisance-pulls",
            caption,
            partial(draw_single_axes, diagnostics.nuisance_pulls, runs, options=options),
        )


def _list_sensitivity_figures(run: Run, run_label: str) -> Iterator[FigureEntry]:
    result, sensitivities = run.result, run.result.studies["sensitivity"]
    index = int(np.argmax([np.abs(sensitivity["l2"]).max() for sensitivity in sensitivities]))
    name = get_dataset_names(result)[index]
    name += f", the most sensitive of {len(sensitivities)} data sets" * (len(sensitivities) > 1)
    caption = (
        f"The L2 sensitivity of {name}: the change of its {CHI2} when a PDF of {run.set_label} rises by one "
        "standard deviation. A positive value means that the data prefer a lower PDF."
    )
    yield (
        "sensitivity",
        caption,
        partial(draw_single_axes, l2_sensitivity, result, index, run_label=run_label),
    )
    caption = (
        f"The correlation in {run.set_label} between the most correlated light PDF and each point of {name}. "
        "Values below -0.5 are dotted."
    )
    if (point_count := len(sensitivities[index]["points"])) < result.datasets[index].n_points:
        caption += f" Only {point_count} evenly spaced points are shown."
    yield (
        "correlations",
        caption,
        partial(draw_single_axes, correlation_map, result, index, run_label=run_label),
    )


def _list_weight_figures(result: ReweightResult, run_text: str) -> Iterator[FigureEntry]:
    if (chi2 := weights.find_replica_chi2(result)) is not None:
        suffix = run_text + f" Only the first {len(chi2):,} replicas are shown." * (
            len(chi2) < result.n_replicas
        )
        caption = f"The weights of the replicas, whose mean is one.{suffix}"
        yield "weights", caption, partial(draw_single_axes, weights.weight_distribution, result)
        caption = f"The weight of each replica against its {CHI2} per point, by both formulae.{suffix}"
        yield "weights-chi2", caption, partial(draw_single_axes, weights.weights_against_chi2, result)
    if result.alpha_curve is not None:
        caption = (
            "The probability of a factor alpha on the data's uncertainties. Consistent data peak near one."
        )
        yield "alpha", caption + run_text, partial(draw_single_axes, weights.alpha_density, result)


def list_diagnostic_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    if not all(isinstance(run.result, Result) for run in runs):
        return
    yield from _list_parameter_figures(runs, options)
    if run := _find_run(runs, "point_impacts"):
        caption = f"How far the minimum moves when one point is left out.{_describe_run(run)}"
        if (point_count := sum(fit.n_points for fit in run.result.datasets)) > MAX_POINT_COUNT:
            caption += f" Only the {MAX_POINT_COUNT:,} largest of {point_count:,} are shown."
        run_label = _get_run_label(run, runs, options)
        draw = partial(draw_single_axes, diagnostics.point_impacts, run.result, run_label=run_label)
        yield "point-impacts", caption, draw
    if run := _find_run(runs, "sensitivity"):
        yield from _list_sensitivity_figures(run, _get_run_label(run, runs, options))
    for run in runs:
        if isinstance(run.result, ReweightResult):
            yield from _list_weight_figures(run.result, _describe_run(run))
            break


def list_scan_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    ratio_text = "The median ratio of the new to the original PDF uncertainty of the predictions"
    for setting, plot in ("tolerance", scans.tolerance_scan), ("weight", scans.weight_scan):
        if run := _find_run(runs, f"{setting}_scan"):
            caption = f"Left: the {CHI2} of the data and the PDF penalty against the {setting}. Right: "
            caption += f"{ratio_text[0].lower()}{ratio_text[1:]}.{_describe_run(run)}"
            yield f"{setting}-scan", caption, partial(draw_panels, plot, run.result)
    if run := _find_run(runs, "luminosity_scan"):
        is_integrated = any(
            "integrated_luminosity" in entry["options"] for entry in run.result.inputs["datasets"]
        )
        xlabel = "Integrated luminosity [fb⁻¹]" if is_integrated else "Luminosity"
        draw = partial(draw_single_axes, scans.luminosity_scan, runs, xlabel=xlabel, options=options)
        yield "luminosity-scan", f"{ratio_text}, against the luminosity.", draw
    if run := _find_run(runs, "lagrange_scans"):
        scan_count = len(run.result.studies["lagrange_scans"])
        for index in range(min(scan_count, MAX_LAGRANGE_SCAN_COUNT)):
            caption = f"The lowest {CHI2} at each value of observable {index + 1}, and its largest parts."
            caption += _describe_run(run)
            if scan_count > MAX_LAGRANGE_SCAN_COUNT:
                caption += f" Only the first {MAX_LAGRANGE_SCAN_COUNT} of {scan_count} scans are shown."
            xlabel = f"Observable {index + 1}"
            draw = partial(draw_single_axes, scans.lagrange_scan, run.result, index, xlabel=xlabel)
            yield f"lagrange-scan-{index + 1}", caption, draw
