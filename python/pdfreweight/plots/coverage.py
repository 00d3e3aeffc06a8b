"""The coverage of the (x, Q2) plane by the data sets."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from pdfreweight._arrays import sample_indices
from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.plots.binning import MAX_POINT_COUNT
from pdfreweight.plots.data_series import resolve_data_runs
from pdfreweight.plots.kinematics import Coverage, compute_coverage
from pdfreweight.plots.labels import escape_label
from pdfreweight.plots.result_access import get_dataset_names
from pdfreweight.plots.style import AxesGrid, AxesTarget, SingleAxes, get_run_style, set_log_scale
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.dataset_fit import DatasetFit

MAX_NAMED_DATASET_COUNT = 12
_MAX_LISTED_NAME_COUNT = 10
_MARKERS = "os^vD<>Pp*hX"


def collect_coverage(runs: Sequence[Run]) -> tuple[dict[str, Coverage], str]:
    """Return the coverage by data set, most points first, and a description of the data sets that lack one.

    Of data sets with the same name in several runs, the one with most points is used.
    """
    fits: dict[str, DatasetFit] = {}
    for run in runs:
        for name, fit in zip(get_dataset_names(run.result), run.result.datasets, strict=True):
            if name not in fits or fit.n_data > fits[name].n_data:
                fits[name] = fit
    coverages: dict[str, Coverage] = {}
    names_by_reason: dict[str, list[str]] = {}
    for name, fit in sorted(fits.items(), key=lambda item: -item[1].n_data):
        try:
            coverages[name] = compute_coverage(fit)
        except InputError as error:
            names_by_reason.setdefault(str(error), []).append(name)
    return coverages, "; ".join(
        f"{format_list(names, _MAX_LISTED_NAME_COUNT)} ({reason})"
        for reason, names in names_by_reason.items()
    )


def _split_by_category(coverage: Coverage) -> dict[str, Coverage]:
    """Return the coverage by category, most points first, or {} if there are too many to name."""
    point_counts, categories = Counter(coverage.categories), np.array(coverage.categories)
    if len(point_counts) > MAX_NAMED_DATASET_COUNT:
        return {}
    return {
        name: Coverage(coverage.x[categories == name], coverage.q2[categories == name], coverage.is_dis)
        for name, _ in point_counts.most_common()
    }


def kinematic_coverage(result: Results, *, ax: AxesTarget = None) -> SingleAxes:
    """Plot x and Q2 of each data set's points. Hadron collisions use leading-order kinematics.

    A data set whose kinematics are unknown is left out. If all are, `InputError` gives the reasons.
    A single DIS data set is split by its first text column, such as the detector or the process.
    """
    coverages, omitted = collect_coverage(resolve_data_runs(result))
    if not coverages:
        raise InputError(f"x and Q2 are unknown for {omitted or 'a result without data sets'}")
    note, first_name = "", next(iter(coverages))
    if len(coverages) == 1 and (by_category := _split_by_category(coverages[first_name])):
        note, coverages = escape_label(first_name, 60), by_category
    groups = {escape_label(name, 60): [each] for name, each in [*coverages.items()][:MAX_NAMED_DATASET_COUNT]}
    if others := [*coverages.values()][MAX_NAMED_DATASET_COUNT:]:
        groups[f"Other data sets ({len(others)})"] = others
    is_wide = len(groups) > 4
    grid = AxesGrid(ax, height=3.8 if is_wide else 2.5, is_wide=is_wide)
    for index, (label, members) in enumerate(groups.items()):
        x, q2 = np.concatenate([coverage[:2] for coverage in members], axis=1)
        rows = sample_indices(len(x), 2 * MAX_POINT_COUNT)
        style: dict[str, Any] = {"color": "0.65", "marker": ".", "zorder": 1}
        if index < MAX_NAMED_DATASET_COUNT:
            style = {"color": get_run_style(index).color, "marker": _MARKERS[index]}
            style |= {} if members[0].is_dis else {"markerfacecolor": "none"}
        grid.ax.plot(
            x[rows], q2[rows], linestyle="", markersize=2.8, markeredgewidth=0.5, label=label, **style
        )
    x, q2 = np.concatenate([coverage[:2] for coverage in coverages.values()], axis=1)
    q2_limits = 10 ** np.floor(np.log10(q2.min() / 1.5)), 10 ** np.ceil(np.log10(1.5 * q2.max()))
    grid.ax.set(xlim=(x.min() / 2, 1), ylim=q2_limits, xlabel="$x$", ylabel="$Q^2$ [GeV²]")
    set_log_scale(grid.ax, "x")
    set_log_scale(grid.ax, "y")
    grid.add_legend(note)
    return grid.ax
