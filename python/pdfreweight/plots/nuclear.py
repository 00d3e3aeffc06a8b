"""Nuclear modification factors."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from pdfreweight.errors import InputError
from pdfreweight.methods.studies import Outcome
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.quantities.nuclear import NuclearRatio
from pdfreweight.options.figures import DEFAULT_Q, FigureOptions
from pdfreweight.plots.densities import Flavours, compare_nuclear_ratios, get_combinations
from pdfreweight.plots.labels import escape_label
from pdfreweight.plots.overlay import Layer, create_layers, draw_overlay
from pdfreweight.plots.pdfs import DEFAULT_FLAVOURS, add_header, list_scan_fits, resolve_common_x
from pdfreweight.plots.result_access import AlternativeFit
from pdfreweight.plots.style import LABEL_FONT_SIZE, AxesArray, AxesGrid, AxesTarget, draw_reference_line
from pdfreweight.results.comparison import Results
from pdfreweight.results.mixing import Mixing


def draw_nuclear_modifications(
    layers: Sequence[Layer],
    options: FigureOptions,
    ratios: Sequence[NuclearRatio],
    q: float,
    flavours: Flavours,
    alternatives: Sequence[AlternativeFit] = (),
    x: ArrayLike | None = None,
    axes: AxesTarget = None,
) -> AxesArray:
    if len({ratio.bound_proton for ratio in ratios}) > 1:
        raise InputError("a nucleus with Z = N is overlaid with another; use `bound_proton=False`")
    combinations, x = get_combinations(flavours), resolve_common_x(layers, x, options)
    comparisons = [
        compare_nuclear_ratios(
            result, ratio, flavours, x, q, confidence_level=level, alternatives=alternatives
        )
        for (result, _, _, _, level), ratio in zip(layers, ratios, strict=True)
    ]
    grid = AxesGrid(axes, len(combinations))
    for ax, combination, *panel in zip(grid.axes.flat, combinations, *comparisons, strict=True):
        draw_overlay(ax, x, layers, panel, "absolute", is_ratio=True)
        draw_reference_line(ax, 1)
        ax.set_title(combination.label, size=LABEL_FONT_SIZE, y=1, pad=4)
        ax.set(xlabel="$x$", ylabel="Bound / free proton" if ratios[0].bound_proton else "Nucleus / nucleons")
        if options.y_range:
            ax.set_ylim(*options.y_range)
    nuclei = dict.fromkeys(
        f"$A$ = {ratio.a}, free proton: {escape_label(ratio.baseline.name)}" for ratio in ratios
    )
    return add_header(grid, f"{'; '.join(nuclei)}; $Q$ = {q:.4g} GeV", layers, "absolute", options)


def nuclear_modifications(
    result: Results | Mixing,
    pdf: PDFSet | None = None,
    q: float = DEFAULT_Q,
    flavours: Flavours = DEFAULT_FLAVOURS,
    *,
    baseline: PDFSet | None = None,
    bound_proton: bool | None = None,
    nucleus: tuple[int, int] | None = None,
    x: ArrayLike | None = None,
    scan: Sequence[Outcome] | None = None,
    axes: AxesTarget = None,
    **options: Any,
) -> AxesArray:
    """Plot the ratio of a nuclear set to the proton set `baseline`, by default the one it was fitted with.

    With `bound_proton=True` the ratio is of a bound to a free proton; with False, of the nucleus to Z free
    protons and N free neutrons. The default is True unless Z = N. `nucleus` is (Z, A), for a set whose
    metadata lacks them. The other parameters are those of `distributions`.
    """
    layers, figure_options = create_layers(result, pdf, options)
    ratios = [NuclearRatio(layer.pdf, baseline, bound_proton, nucleus) for layer in layers]
    fits = list_scan_fits(layers, scan)
    return draw_nuclear_modifications(layers, figure_options, ratios, q, flavours, fits, x, axes)
