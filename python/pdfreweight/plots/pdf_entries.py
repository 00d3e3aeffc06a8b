"""The figures of PDFs in a report, with their captions. Several runs share each figure."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.quantities.nuclear import (
    NuclearRatio,
    find_installed_baseline,
    get_baseline_name,
    get_nucleus,
)
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.densities import describe_uncertainty, get_q_range
from pdfreweight.plots.entries import FigureEntry, draw_panels, make_unavailable_entry
from pdfreweight.plots.labels import describe_conditions, get_run_labels, unescape_label
from pdfreweight.plots.nuclear import draw_nuclear_modifications
from pdfreweight.plots.overlay import Kind, Layer, create_layer, has_one_set
from pdfreweight.plots.pdfs import (
    DEFAULT_FLAVOURS,
    DEFAULT_SQRT_S,
    compute_mass_range,
    draw_distributions,
    draw_luminosities,
    list_scan_fits,
)
from pdfreweight.plots.result_access import get_method_fits
from pdfreweight.results.comparison import Run

# For each kind: the name of the figure, its default flavours, and the start of its caption.
_DISTRIBUTION_FIGURES: dict[Kind, tuple[str, Sequence[str], str]] = {
    "ratio": ("pdf-ratios", DEFAULT_FLAVOURS, "The PDFs over the central member of their original set"),
    "uncertainty_ratio": (
        "pdf-uncertainty-ratios",
        DEFAULT_FLAVOURS,
        "The symmetric uncertainty of the new PDFs over that of their original set",
    ),
    "uncertainty": (
        "pdf-uncertainties",
        ("g", "uv", "sea"),
        "The relative symmetric uncertainty of the PDFs",
    ),
    "absolute": ("pdf-values", ("g", "rs", "d/u"), "The values of the PDFs"),
}


def _list_layers(runs: Sequence[Run], options: FigureOptions) -> list[Layer]:
    labels = get_run_labels(runs, options)
    return [
        create_layer(run, labels[i], i, options)
        for i, run in enumerate(runs)
        if run.pdf is not None and run.pdf.has_partons
    ]


def _select_layers(layers: Sequence[Layer], check: Callable[[PDFSet], object]) -> tuple[list[Layer], str]:
    """Return the layers whose set passes `check`, and the errors of the others."""
    selected, reasons = [], []
    for layer in layers:
        try:
            check(layer.pdf)
            selected.append(layer)
        except InputError as error:
            reasons.append(str(error))
    return selected, "; ".join(dict.fromkeys(reasons))


def _describe_layer(layer: Layer, kind: Kind, has_parts: bool) -> str:
    conditions = describe_conditions(layer.result, kind != "uncertainty_ratio", layer.confidence_level)
    parts = describe_uncertainty(layer.result).replace(r"$\alpha_s$", "alpha_s")
    return conditions + f", {parts} uncertainty" * (has_parts and parts != "PDF")


def _describe_layers(
    layers: Sequence[Layer], kind: Kind, omission_reasons: str = "", has_parts: bool = True
) -> str:
    """Return the end of a caption: the conditions of each run, and what the figure omits.

    `has_parts` is False for a nuclear ratio, whose `baseline_note` says which uncertainties it lacks.
    """
    conditions = {
        unescape_label(layer.labels.after): _describe_layer(layer, kind, has_parts) for layer in layers
    }
    if len(distinct := set(conditions.values())) == 1:
        text = f"({distinct.pop()})."
    else:
        text = f"({'; '.join(f'{label}: {condition}' for label, condition in conditions.items())})."
    if not has_one_set(layers) and kind != "uncertainty_ratio":
        text += " The bands are those of the new sets." * (kind != "uncertainty")
        text += " Thin, pale lines are the original sets." * (kind != "ratio")
    return text + f" Not every run is shown: {omission_reasons}." * bool(omission_reasons)


def _check_scale(q: float, pdf: PDFSet) -> None:
    low, high = get_q_range(pdf)
    if not low * (1 - 1e-6) <= q <= high * (1 + 1e-6):
        raise InputError(f"{pdf.name} covers Q from {low:g} to {high:g} GeV, and `q` is {q:g}")


def _get_scale_suffix(q: float, options: FigureOptions) -> str:
    return f"-q{q}".removesuffix(".0").replace("+", "") * (len(options.scales) > 1)


def _is_nuclear(pdf: PDFSet) -> bool:
    z, a = get_nucleus(pdf) or (1, 1)
    return 0 < z < a


def _list_distribution_figures(
    layers: Sequence[Layer], options: FigureOptions, q: float
) -> Iterator[FigureEntry]:
    layers, reasons = _select_layers(layers, partial(_check_scale, q))
    suffix = _get_scale_suffix(q, options)
    if not layers:
        yield make_unavailable_entry(f"pdf-ratios{suffix}", reasons)
        return
    for kind, (name, default_flavours, subject) in _DISTRIBUTION_FIGURES.items():
        flavours, fits = options.flavour or default_flavours, list_scan_fits(layers, None)
        caption = f"{subject}, at Q = {q:g} GeV {_describe_layers(layers, kind, reasons)}"
        yield (
            name + suffix,
            caption,
            partial(draw_panels, draw_distributions, layers, options, q, flavours, kind, fits),
        )


def _list_luminosity_figures(layers: Sequence[Layer], options: FigureOptions) -> Iterator[FigureEntry]:
    def check_set(pdf: PDFSet) -> None:
        if (particle := pdf.metadata().get("Particle", "2212").strip()) != "2212":
            raise InputError(f"{pdf.name} describes the particle {particle}, and not the proton")
        compute_mass_range(pdf, DEFAULT_SQRT_S)

    layers, reasons = _select_layers(layers, check_set)
    if not layers:
        yield make_unavailable_entry("luminosities", reasons)
        return
    caption = (
        f"Parton luminosities at {DEFAULT_SQRT_S / 1000:g} TeV, over those of the central member of their "
        f"original set {_describe_layers(layers, 'ratio', reasons)}"
    )
    fits = list_scan_fits(layers, None)
    yield "luminosities", caption, partial(draw_panels, draw_luminosities, layers, options, alternatives=fits)


def _list_nuclear_figures(layers: Sequence[Layer], options: FigureOptions) -> Iterator[FigureEntry]:
    proton_set = PDFSet(options.proton_set) if options.proton_set else None

    @cache
    def create_ratio(pdf: PDFSet) -> NuclearRatio:
        if (baseline := proton_set or find_installed_baseline(pdf)) is None:
            remedy = f"install {name}, or give" if (name := get_baseline_name(pdf)) else "give"
            raise InputError(f"{pdf.name} needs the set of the free proton; {remedy} `proton_set`")
        return NuclearRatio(pdf, baseline)

    def check_sets(q: float, pdf: PDFSet) -> None:
        for checked_set in pdf, create_ratio(pdf).baseline:
            _check_scale(q, checked_set)

    for q in options.scales:
        name = "nuclear-modifications" + _get_scale_suffix(q, options)
        selected, reasons = _select_layers(layers, partial(check_sets, q))
        if not selected:
            yield make_unavailable_entry(name, reasons)
            continue
        ratios = [create_ratio(layer.pdf) for layer in selected]
        divisions = dict.fromkeys(
            f"{ratio.pdf.name} over {ratio.baseline.name}{ratio.baseline_note}" for ratio in ratios
        )
        caption = (
            f"Nuclear modification factors of {' and '.join(divisions)}, at Q = {q:g} GeV "
            + _describe_layers(selected, "absolute", reasons, has_parts=False)
        )
        arguments = (
            selected,
            options,
            ratios,
            q,
            options.flavour or DEFAULT_FLAVOURS,
            list_scan_fits(selected, None),
        )
        yield name, caption, partial(draw_panels, draw_nuclear_modifications, *arguments)


def list_pdf_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    layers = _list_layers(runs, options)
    reasons = [
        f"{run.pdf.name} holds no quarks or gluons" for run in runs if run.pdf and not run.pdf.has_partons
    ]
    if reasons:
        yield make_unavailable_entry(
            "other-pdfs" if layers else "pdf-ratios", "; ".join(dict.fromkeys(reasons))
        )
    for q in options.scales if layers else ():
        yield from _list_distribution_figures(layers, options, q)
    if other_layers := [layer for layer in layers if not _is_nuclear(layer.pdf)]:
        yield from _list_luminosity_figures(other_layers, options)
    if nuclear_layers := [layer for layer in layers if _is_nuclear(layer.pdf)]:
        yield from _list_nuclear_figures(nuclear_layers, options)


def list_method_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    """Only the first run that compared methods is drawn, because each method is a curve of its own."""
    layers, q = _list_layers(runs, options), options.scales[0]
    for layer in layers:
        if any(row.get("centre") is not None for row in layer.result.studies.get("methods", ())):
            caption = (
                f"The central gluon by each method, with the bands of {unescape_label(layer.labels.after)}, "
                f"at Q = {q:g} GeV {_describe_layers([layer], 'ratio')}"
            )
            fits = get_method_fits(layer.result, None)
            yield (
                "methods",
                caption,
                partial(draw_panels, draw_distributions, [layer], options, q, "g", "ratio", fits),
            )
            return
