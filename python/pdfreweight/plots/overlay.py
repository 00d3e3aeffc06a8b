"""The bands or uncertainties of several runs in one panel."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.model.ensemble import Uncertainty
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.densities import Comparison
from pdfreweight.plots.labels import RunLabels, get_run_labels
from pdfreweight.plots.result_access import get_confidence_level, resolve_original_set, resolve_runs
from pdfreweight.plots.style import (
    BEFORE_STYLE,
    Band,
    Fill,
    divide_or_nan,
    draw_alternative_fit,
    draw_band,
    draw_reference_line,
    get_run_style,
    set_log_scale,
)
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.mixing import Mixing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

type Kind = Literal["ratio", "absolute", "uncertainty", "uncertainty_ratio"]
KINDS = "ratio", "absolute", "uncertainty", "uncertainty_ratio"

_MAX_HATCHED_RUN_COUNT = 2  # more hatchings would hide each other
_MAX_SET_LABEL_LENGTH = 11  # a longer name does not fit into an axis label
_MAX_WIDTH_FACTOR = 2.5  # times the upper quartile
_MIN_X_RANGE = 0.01, 0.3


class Layer(NamedTuple):
    """One run in a figure."""

    result: Mixing
    pdf: PDFSet
    labels: RunLabels
    style_index: int  # the index of the run, so that it has the same style in all figures
    confidence_level: float | None  # None if the set states none, so that its bands cannot be rescaled


def create_layer(run: Run, labels: RunLabels, style_index: int, options: FigureOptions) -> Layer:
    confidence_level = options.report_cl if get_confidence_level(run.result) else None
    return Layer(run.result, resolve_original_set(run.result, run.pdf), labels, style_index, confidence_level)


def create_layers(
    results: Results | Mixing, pdf: PDFSet | None, keywords: Mapping[str, Any]
) -> tuple[list[Layer], FigureOptions]:
    """Validate the arguments that the public functions share."""
    runs, options = resolve_runs(results, pdf), FigureOptions(**keywords)
    options.reject_options("for a single figure", "flavour", "q", "panel_files", "proton_set")
    labels = get_run_labels(runs, options)
    return [create_layer(run, labels[i], i, options) for i, run in enumerate(runs)], options


def has_one_set(layers: Sequence[Layer]) -> bool:
    return len({layer.labels.before for layer in layers}) == 1


def get_axis_label(kind: Kind, layers: Sequence[Layer]) -> str:
    """Return the label of the y axis for any `kind` but "absolute"."""
    if kind == "ratio":
        name = layers[0].labels.before
        is_named = has_one_set(layers) and len(name) <= _MAX_SET_LABEL_LENGTH
        return f"Ratio to {name if is_named else 'original set'}"
    return "Uncertainty (%)" if kind == "uncertainty" else "Uncertainty ratio"


def _compute_max_width(widths: Floats, limits: tuple[float, float]) -> float:
    """Return the largest width that the y range covers. A relative uncertainty diverges as a PDF vanishes.

    It lies within `limits`, unless that would leave less than a quarter of the points.
    """
    finite_widths = widths[np.isfinite(widths)]
    lower_quartile, upper_quartile = (
        np.quantile(finite_widths, [0.25, 0.75]) if finite_widths.size else (0, 0)
    )
    return float(max(np.clip(_MAX_WIDTH_FACTOR * upper_quartile, *limits), lower_quartile))


def compute_x_limits(
    x: Floats, layers: Sequence[Layer], comparisons: Sequence[Comparison]
) -> tuple[float, float]:
    """Exclude the ends of `x` at which a ratio is noise, because an original set is compatible with zero.

    Among several sets the threshold at large x is lower, because the noise of one would hide the others.
    """
    uncertainties = np.fmax.reduce(
        [divide_or_nan(before.symmetric, np.abs(before.central)) for before, _, _ in comparisons]
    )
    is_low_noise = (uncertainties > 1) & (x <= _MIN_X_RANGE[0])
    is_high_noise = (uncertainties > (1 if has_one_set(layers) else 0.5)) & (x >= _MIN_X_RANGE[1])
    return float(x[is_low_noise].max(initial=x.min())), float(x[is_high_noise].min(initial=x.max()))


def _set_y_limits(ax: Axes, values: Floats, is_non_negative: bool = False) -> None:
    values = values[np.isfinite(values)]
    if values.size and (span := np.ptp(values)) > 1e-9 * np.abs(values).max():
        low = values.min() - 0.08 * span
        ax.set_ylim(max(low, 0) if is_non_negative else low, values.max() + 0.08 * span)


def _draw_original_line(ax: Axes, x: Floats, y: Floats, layer: Layer, is_only_set: bool) -> None:
    """Among several sets, an original set has the style of its first run, but thin and pale."""
    style = get_run_style(layer.style_index).line | {"linewidth": 0.6, "alpha": 0.55}
    ax.plot(x, y, label=layer.labels.before, gid="before", **BEFORE_STYLE if is_only_set else style)


def _draw_uncertainties(
    ax: Axes, x: Floats, layers: Sequence[Layer], comparisons: Sequence[Comparison], kind: Kind
) -> None:
    curves, drawn_sets = [], set()
    for layer, (before, after, _) in zip(layers, comparisons, strict=True):
        if kind == "uncertainty_ratio":
            curves.append(divide_or_nan(after.symmetric, before.symmetric))
        else:
            curves += [100 * divide_or_nan(part.symmetric, np.abs(part.central)) for part in (before, after)]
            if layer.labels.before not in drawn_sets:
                drawn_sets.add(layer.labels.before)
                _draw_original_line(ax, x, curves[-2], layer, has_one_set(layers))
        ax.plot(x, curves[-1], label=layer.labels.after, gid="after", **get_run_style(layer.style_index).line)
    values = np.array(curves)
    covered_values = np.minimum(values, _compute_max_width(np.fmax.reduce(values), (0, 100)))
    if kind == "uncertainty_ratio":
        draw_reference_line(ax, 1)
    anchors = [0.9, 1.0] if kind == "uncertainty_ratio" else [0.0]
    _set_y_limits(ax, np.append(covered_values, anchors), is_non_negative=True)


def _compute_band(uncertainty: Uncertainty, divisor: Floats | float) -> Band:
    central = uncertainty.central
    edges = divide_or_nan(np.array([central - uncertainty.minus, central + uncertainty.plus]), divisor)
    return Band(divide_or_nan(central, divisor), edges.min(axis=0), edges.max(axis=0))


def _select_significant_ratios(comparison: Comparison) -> Floats:
    """Return the central ratios that moved by half the original uncertainty, where that is below 50%."""
    before, after, _ = comparison
    is_moved = np.abs(after.central - before.central) > 0.5 * before.symmetric
    is_selected = is_moved & (before.symmetric < 0.5 * np.abs(before.central))
    return np.extract(is_selected, divide_or_nan(after.central, before.central))


def _select_fill(layer: Layer, layers: Sequence[Layer]) -> Fill:
    """At most one band has a solid fill, because several blend into the grey of an original set."""
    if len(layers) <= _MAX_HATCHED_RUN_COUNT:
        return "hatched"
    return "tinted" if layer is layers[0] and not has_one_set(layers) else "outlined"


def _draw_values(
    ax: Axes, x: Floats, layers: Sequence[Layer], comparisons: Sequence[Comparison], kind: Kind
) -> list[Band]:
    """Return all that is drawn, a line as a band of zero width."""
    bands, drawn_sets = [], set()
    for layer, (before, after, alternatives) in zip(layers, comparisons, strict=True):
        crosses_zero = np.r_[False, before.central[1:] * before.central[:-1] < 0]  # a ratio has a pole there
        divisor = np.where(crosses_zero, 0, before.central) if kind == "ratio" else 1.0
        if layer.labels.before not in drawn_sets:
            drawn_sets.add(layer.labels.before)
            if has_one_set(layers):
                bands.append(_compute_band(before, divisor))
                draw_band(ax, x, bands[-1], layer.labels.before, gid="before")
            elif kind == "absolute":
                bands.append(Band(before.central, before.central, before.central))
                _draw_original_line(ax, x, before.central, layer, is_only_set=False)
        bands.append(_compute_band(after, divisor))
        fill = _select_fill(layer, layers)
        draw_band(ax, x, bands[-1], layer.labels.after, layer.style_index, "after", fill=fill)
        for i, (label, central) in enumerate(alternatives.items()):
            curve = divide_or_nan(central, divisor)
            bands.append(Band(curve, curve, curve))
            draw_alternative_fit(ax, x, curve, i, label)
    if kind == "ratio" and not has_one_set(layers):
        draw_reference_line(ax, 1)
    return bands


def draw_overlay(
    ax: Axes,
    x: Floats,
    layers: Sequence[Layer],
    comparisons: Sequence[Comparison],
    kind: Kind,
    is_ratio: bool = False,
) -> None:
    """Draw one comparison for each layer. `is_ratio` says that the quantity itself may diverge."""
    if kind in ("uncertainty", "uncertainty_ratio"):
        _draw_uncertainties(ax, x, layers, comparisons, kind)
    else:
        bands = np.array(_draw_values(ax, x, layers, comparisons, kind))  # (bands, 3, x)
        if kind == "ratio" or is_ratio:
            widths = np.fmax.reduce(bands[:, 2] - bands[:, 1])
            max_width = _compute_max_width(widths, (0, 2) if kind == "ratio" else (0.6, 3))
            shifts = [*map(_select_significant_ratios, comparisons)] if kind == "ratio" else []
            _set_y_limits(ax, np.concatenate([bands[:, :, widths <= max_width].ravel(), *shifts]))
    if x.min() < x.max():
        ax.set_xlim(x.min(), x.max())
    else:
        ax.set_xlim(x[0] / 2, x[0] * 2)
    set_log_scale(ax, "x")
