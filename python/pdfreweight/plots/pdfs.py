"""PDFs and parton luminosities of the original and the new sets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats, as_vector
from pdfreweight.errors import InputError
from pdfreweight.methods.studies import Outcome
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.options.figures import DEFAULT_Q, FigureOptions
from pdfreweight.plots.densities import (
    Flavours,
    compare_distributions,
    compare_luminosities,
    get_channel_label,
    get_combinations,
    get_q_range,
    resolve_x_values,
)
from pdfreweight.plots.labels import format_confidence_level
from pdfreweight.plots.overlay import (
    KINDS,
    Kind,
    Layer,
    compute_x_limits,
    create_layers,
    draw_overlay,
    get_axis_label,
)
from pdfreweight.plots.result_access import (
    AlternativeFit,
    check_choice,
    check_result_type,
    get_method_fits,
    get_tolerance_fits,
)
from pdfreweight.plots.style import LABEL_FONT_SIZE, AxesArray, AxesGrid, AxesTarget, set_log_scale
from pdfreweight.results.comparison import Results
from pdfreweight.results.mixing import Mixing

DEFAULT_FLAVOURS = "g", "uv", "dv", "ubar", "dbar", "s"
DEFAULT_CHANNELS = "gg", "qg", "qqbar"
DEFAULT_SQRT_S = 13600.0
X_POINT_COUNT, MASS_POINT_COUNT = 150, 30


def resolve_common_x(layers: Sequence[Layer], x: ArrayLike | None, options: FigureOptions) -> Floats:
    """Return `x`, or else values in `options.x_range` or in the default range that all sets cover."""
    if x is not None:
        return as_vector(x, "x")
    defaults = np.array([resolve_x_values(layer.pdf, None) for layer in layers])
    low, high = options.x_range or (defaults[:, 0].max(), defaults[:, -1].min())
    for layer in layers:
        if low < (min_x := layer.pdf._core_set.member(0).x[0]) * (1 - 1e-6):
            raise InputError(f"{layer.pdf.name} starts at x = {min_x:g}; start `x_range` there or above")
    return np.geomspace(low, high, X_POINT_COUNT)


def list_scan_fits(layers: Sequence[Layer], scan: Sequence[Outcome] | None) -> list[AlternativeFit]:
    """The curves of other tolerances are drawn for a single run only."""
    if len(layers) > 1 and scan is not None:
        raise InputError(f"`scan` belongs to one result, but {len(layers)} were given")
    return get_tolerance_fits(layers[0].result, scan) if len(layers) == 1 else []


def add_header(
    grid: AxesGrid, note: str, layers: Sequence[Layer], kind: Kind, options: FigureOptions
) -> AxesArray:
    """Add `note` with the confidence level, the legend and the collaboration label. Return the axes."""
    if kind != "uncertainty_ratio" and all(layer.confidence_level for layer in layers):
        note += f", {format_confidence_level(options.report_cl)}"
    grid.add_legend(note, options.collaboration)
    return grid.axes.ravel()


def draw_distributions(
    layers: Sequence[Layer],
    options: FigureOptions,
    q: float,
    flavours: Flavours,
    kind: Kind,
    alternatives: Sequence[AlternativeFit] = (),
    x: ArrayLike | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    check_choice("kind", kind, KINDS)
    is_default_x = x is None and not options.x_range
    combinations, x = get_combinations(flavours), resolve_common_x(layers, x, options)
    comparisons = [
        compare_distributions(result, pdf, flavours, x, q, confidence_level=level, alternatives=alternatives)
        for result, pdf, _, _, level in layers
    ]
    grid = AxesGrid(axes, len(combinations))
    for ax, combination, *panel in zip(grid.axes.flat, combinations, *comparisons, strict=True):
        draw_overlay(ax, x, layers, panel, kind, combination.is_ratio)
        if is_default_x and (kind != "absolute" or combination.is_ratio):
            min_x, max_x = compute_x_limits(x, layers, panel)
            ax.set_xlim(min_x if kind == "ratio" else None, max_x)
        ax.set_xlabel("$x$")
        if kind == "absolute":
            ax.set_ylabel(combination.absolute_label)
        else:
            ax.set_ylabel(get_axis_label(kind, layers))
            ax.set_title(combination.label, size=LABEL_FONT_SIZE, y=1, pad=4)
        if kind == "ratio" and options.y_range:
            ax.set_ylim(*options.y_range)
    return add_header(grid, f"$Q$ = {q:.4g} GeV", layers, kind, options)


def distributions(
    result: Results | Mixing,
    pdf: PDFSet | None = None,
    q: float = DEFAULT_Q,
    flavours: Flavours = DEFAULT_FLAVOURS,
    *,
    kind: Kind = "ratio",
    x: ArrayLike | None = None,
    scan: Sequence[Outcome] | None = None,
    axes: AxesTarget = None,
    **options: Any,
) -> AxesArray:
    """Plot the PDFs at the scale `q` in GeV, with one panel per flavour.

    `result` may be a list or a comparison of results, which are overlaid. `pdf` is the original set, by
    default the one that each result records. A flavour is a PDG id or an expression such as "g", "uv",
    "s+sbar" or "d/u". `scan`, from `studies.scan_tolerance`, adds the central members for other tolerances.
    It defaults to the scan in `result.studies`. `options` are `report_cl`, `x_range`, `y_range`, `legend`,
    `set_legend` and `collaboration`, as in a run card.
    """
    layers, figure_options = create_layers(result, pdf, options)
    return draw_distributions(
        layers, figure_options, q, flavours, kind, list_scan_fits(layers, scan), x, axes
    )


def method_comparison(
    result: Mixing,
    pdf: PDFSet | None = None,
    q: float = DEFAULT_Q,
    flavours: Flavours = "g",
    *,
    x: ArrayLike | None = None,
    methods: list[Outcome] | None = None,
    axes: AxesTarget = None,
    **options: Any,
) -> AxesArray:
    """Plot the ratios of `distributions`, with the central member of each method.

    `methods` is from `studies.compare_methods`, and defaults to the comparison in `result.studies`.
    """
    check_result_type(result, Mixing)
    layers, figure_options = create_layers(result, pdf, options)
    fits = get_method_fits(result, methods)
    return draw_distributions(layers, figure_options, q, flavours, "ratio", fits, x, axes)


def compute_mass_range(pdf: PDFSet, sqrt_s: float) -> tuple[float, float]:
    """Return the default range of the invariant mass, for which `pdf` needs no extrapolation."""
    min_q, max_q = get_q_range(pdf)
    low = max(min_q, sqrt_s * max(1e-3, pdf._core_set.member(0).x[0] ** 0.5))
    high = min(0.4 * sqrt_s, max_q)
    if not low < high:
        raise InputError(
            f"{pdf.name} covers Q from {min_q:g} to {max_q:g} GeV, but at sqrt_s = {sqrt_s:g} GeV the "
            f"luminosities span masses from {low:g} to {0.4 * sqrt_s:g} GeV"
        )
    return low, high


def draw_luminosities(
    layers: Sequence[Layer],
    options: FigureOptions,
    sqrt_s: float = DEFAULT_SQRT_S,
    channels: Sequence[str] = DEFAULT_CHANNELS,
    kind: Kind = "ratio",
    alternatives: Sequence[AlternativeFit] = (),
    masses: ArrayLike | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    check_choice("kind", kind, KINDS)
    labels = [*map(get_channel_label, channels)]
    if not 0 < sqrt_s < np.inf:
        raise InputError(f"sqrt_s is {sqrt_s}; give the collision energy in GeV")
    if masses is None:
        ranges = np.array([compute_mass_range(layer.pdf, sqrt_s) for layer in layers])
        masses = np.geomspace(ranges[:, 0].max(), ranges[:, 1].min(), MASS_POINT_COUNT)
    masses = as_vector(masses, "masses")
    comparisons = [
        compare_luminosities(
            result, pdf, channels, masses, sqrt_s, confidence_level=level, alternatives=alternatives
        )
        for result, pdf, _, _, level in layers
    ]
    grid = AxesGrid(axes, len(channels))
    for ax, channel, label, *panel in zip(grid.axes.flat, channels, labels, *comparisons, strict=True):
        is_ratio = "/" in channel
        draw_overlay(ax, masses, layers, panel, kind, is_ratio)
        ax.set_xlabel("Invariant mass (GeV)")
        ax.set_title(label, size=LABEL_FONT_SIZE, y=1, pad=4)
        if kind != "absolute":
            ax.set_ylabel(get_axis_label(kind, layers))
        elif is_ratio:
            ax.set_ylabel("Luminosity ratio")
        else:
            ax.set_ylabel("Luminosity (GeV⁻²)")
            set_log_scale(ax, "y")
        if kind == "ratio" and options.y_range:
            ax.set_ylim(*options.y_range)
    energy = f"{sqrt_s / 1000:g} TeV" if sqrt_s >= 1000 else f"{sqrt_s:g} GeV"
    return add_header(grid, f"Parton luminosities, √$s$ = {energy}", layers, kind, options)


def luminosities(
    result: Results | Mixing,
    pdf: PDFSet | None = None,
    sqrt_s: float = DEFAULT_SQRT_S,
    channels: Sequence[str] | str = DEFAULT_CHANNELS,
    *,
    kind: Kind = "ratio",
    masses: ArrayLike | None = None,
    scan: Sequence[Outcome] | None = None,
    axes: AxesTarget = None,
    **options: Any,
) -> AxesArray:
    """Plot the parton luminosities, (1/s) times the integral of f(x, M) f(M^2 / sx, M) dx / x.

    Both beams use `pdf`. `sqrt_s` and `masses` are in GeV. The other parameters are those of `distributions`.
    """
    layers, figure_options = create_layers(result, pdf, options)
    figure_options.reject_options("for luminosities, which take `masses`", "x_range")
    channels, fits = [channels] if isinstance(channels, str) else channels, list_scan_fits(layers, scan)
    return draw_luminosities(layers, figure_options, sqrt_s, channels, kind, fits, masses, axes)
