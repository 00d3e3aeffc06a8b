"""Figures of the sensitivity of a data set to each PDF flavour."""

from typing import Any

import numpy as np

from pdfreweight.methods.studies import Sensitivity
from pdfreweight.plots.densities import get_combination, get_flavour_label
from pdfreweight.plots.labels import CHI2, escape_label
from pdfreweight.plots.result_access import check_choice, check_result_type, get_item, get_study
from pdfreweight.plots.style import (
    FONT_SIZE,
    LABEL_FONT_SIZE,
    AxesGrid,
    AxesTarget,
    SingleAxes,
    draw_reference_line,
    get_line_style,
    set_log_scale,
)
from pdfreweight.results.mixing import Mixing


def _get_sensitivity(
    result: Mixing, dataset: int | Sensitivity, run_label: str
) -> tuple[dict[str, Any], str]:
    check_result_type(result, Mixing)
    if isinstance(dataset, Sensitivity):
        sensitivity = dataset._asdict()
    else:
        sensitivity = get_item(
            get_study(result, "sensitivity", None, "studies.sensitivity"), dataset, "data set"
        )
    name = f"{escape_label(sensitivity['name'], 60)}, " if sensitivity.get("name") else ""
    prefix = f"{escape_label(run_label, 60)}\n" if run_label else ""
    return sensitivity, f"{prefix}{name}Q = {sensitivity['q']:g} GeV"


def l2_sensitivity(
    result: Mixing, dataset: int | Sensitivity = 0, *, run_label: str = "", ax: AxesTarget = None
) -> SingleAxes:
    """Plot the change of chi2 when a PDF increases by one sigma.

    `dataset` is from `studies.sensitivity`, or is the index of a data set in `result.studies`.
    `run_label` is printed above the name of the data set.
    """
    sensitivity, note = _get_sensitivity(result, dataset, run_label)
    grid = AxesGrid(ax)
    for i, (flavour, l2) in enumerate(zip(sensitivity["flavours"], sensitivity["l2"], strict=True)):
        style = {"color": "black"} if i == 0 else get_line_style(i - 1)
        grid.ax.plot(sensitivity["x"], l2, label=get_flavour_label(flavour), **style)
    draw_reference_line(grid.ax, 0)
    grid.ax.margins(x=0)
    set_log_scale(grid.ax, "x")
    grid.ax.set(xlabel="$x$", ylabel=f"$L_2$ sensitivity, Δ{CHI2}")
    grid.add_legend(note)
    return grid.ax


def correlation_map(
    result: Mixing,
    dataset: int | Sensitivity = 0,
    flavour: str | int | None = None,
    *,
    run_label: str = "",
    ax: AxesTarget = None,
) -> SingleAxes:
    """Plot the correlation of each point with `flavour`, by default the most correlated light flavour."""
    sensitivity, note = _get_sensitivity(result, dataset, run_label)
    correlations, labels = (
        np.array(sensitivity["correlation"]),
        [*map(get_flavour_label, sensitivity["flavours"])],
    )
    is_heavy = np.isin(np.abs(sensitivity["flavours"]), (4, 5))  # charm and bottom follow the gluon
    index = int(np.argmax(np.abs(correlations).max(axis=1).mean(axis=1) - is_heavy))
    if flavour is not None:
        flavours_by_label = dict(zip(labels, map(str, sensitivity["flavours"]), strict=True))
        check_choice(
            "flavour",
            flavours_by_label.get(get_combination(flavour).label, flavour),
            flavours_by_label.values(),
        )
        index = labels.index(get_combination(flavour).label)
    points = np.array(sensitivity.get("points", range(correlations.shape[2]))) + 1
    grid = AxesGrid(ax, right_margin=0.7)
    style: dict[str, Any] = {
        "cmap": "PuOr_r",
        "vmin": -1,
        "vmax": 1,
        "shading": "nearest",
        "rasterized": True,
    }
    mesh = grid.ax.pcolormesh(sensitivity["x"], points, correlations[index].T, **style)
    # The colour map is symmetric in greyscale, so hatch correlations below -0.5.
    if min(correlations.shape[1:]) > 1 and correlations[index].min() < -0.5:
        grid.ax.contourf(
            sensitivity["x"], points, correlations[index].T, [-2, -0.5], colors="none", hatches=[".."]
        )
    grid.ax.set(xlabel="$x$", ylabel="Data point", xlim=(min(sensitivity["x"]), max(sensitivity["x"])))
    set_log_scale(grid.ax, "x")
    colour_bar_axes = grid.ax.inset_axes((1.03, 0, 0.05, 1))
    colour_bar = grid.ax.figure.colorbar(mesh, cax=colour_bar_axes, ticks=[-1, -0.5, 0, 0.5, 1])
    colour_bar.set_label(f"Correlation with {labels[index]}", size=LABEL_FONT_SIZE, labelpad=1)
    colour_bar_axes.tick_params(direction="in", labelsize=FONT_SIZE)
    grid.add_legend(note)
    return grid.ax
