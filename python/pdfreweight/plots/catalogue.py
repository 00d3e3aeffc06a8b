"""The figures of a report."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.data_entries import list_data_figures
from pdfreweight.plots.diagnostic_entries import list_diagnostic_figures, list_scan_figures
from pdfreweight.plots.entries import FigureEntry, make_unavailable_entry
from pdfreweight.plots.labels import escape_label
from pdfreweight.plots.parameters import list_parameter_figures
from pdfreweight.plots.pdf_entries import list_method_figures, list_pdf_figures
from pdfreweight.plots.quantities import list_quantity_figures
from pdfreweight.results.comparison import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type _FigureLister = Callable[[Sequence[Run], FigureOptions], Iterable[FigureEntry]]

# For each group of figures: its section of the report, and the function that lists it.
_GROUPS: dict[str, tuple[str, _FigureLister]] = {
    "quantities": ("summary", list_quantity_figures),
    "data": ("data", list_data_figures),
    "pdfs": ("pdfs", list_pdf_figures),
    "parameters": ("parameters", list_parameter_figures),
    "diagnostics": ("diagnostics", list_diagnostic_figures),
    "methods": ("scans", list_method_figures),
    "scans": ("scans", list_scan_figures),
}


class FigureSpec(NamedTuple):
    name: str  # a safe, unique file stem
    section: str
    caption: str  # plain text
    draw: Callable[[], Figure]  # raises InputError with the reason if the figure cannot be made


def _draw_with_label(draw: Callable[[], Figure], collaboration: str | None) -> Figure:
    from pdfreweight.plots.layout import find_layout

    figure = draw()
    if collaboration and (layout := find_layout(figure)) and not layout.collaboration:
        layout.collaboration = escape_label(collaboration)
        layout.arrange_panels()
    return figure


def _list_group(name: str, runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    """An error in one group must not cost the others, or the result that is written with the report."""
    try:
        yield from _GROUPS[name][1](runs, options)
    except InputError as error:
        yield make_unavailable_entry(f"other-{name}", str(error))


def list_figures(runs: Sequence[Run], options: FigureOptions) -> list[FigureSpec]:
    """List the figures that apply to `runs`. Drawing is deferred until `FigureSpec.draw` is called."""
    stored_scales = [entry["q"] for run in runs for entry in run.result.studies.get("sensitivity", ())]
    options = options.replace(q=options.q or stored_scales[:1])
    return [
        FigureSpec(name, section, caption, partial(_draw_with_label, draw, options.collaboration))
        for group, (section, _) in _GROUPS.items()
        for name, caption, draw in _list_group(group, runs, options)
    ]
