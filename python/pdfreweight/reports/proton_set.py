"""The free proton of a report, and the range of its scales."""

from collections.abc import Iterable, Sequence

from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.options.figures import FigureOptions


def load_proton_set(options: FigureOptions, pdf: PDFSet | None) -> PDFSet | None:
    """Also checks the flavours, and that it and `pdf` cover the scales."""
    from pdfreweight.plots.densities import get_combinations

    get_combinations(options.flavour)
    proton = None if options.proton_set is None else PDFSet(options.proton_set)
    check_scales((pdf, proton), options.scales)
    return proton


def check_scales(pdf_sets: Iterable[PDFSet | None], scales: Sequence[float]) -> None:
    from pdfreweight.plots.densities import get_q_range

    for pdf in filter(None, pdf_sets):
        low, high = get_q_range(pdf)
        if not all(low <= q <= high for q in scales):
            raise InputError(f"{pdf.name} reaches from {low:g} to {high:g} GeV; choose a `q` in between")
