"""How a module offers its figures to the report."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from pdfreweight.errors import InputError
from pdfreweight.plots.style import create_figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

type FigureEntry = tuple[str, str, Callable[[], Figure]]  # name, caption, draw


def draw_single_axes(plot: Callable[..., object], *arguments: Any, **options: Any) -> Figure:
    figure = create_figure()
    plot(*arguments, **options, ax=figure)
    return figure


def draw_panels(plot: Callable[..., object], *arguments: Any, **options: Any) -> Figure:
    figure = create_figure()
    plot(*arguments, **options, axes=figure)
    return figure


def make_unavailable_entry(name: str, reason: str) -> FigureEntry:
    """Return an entry that raises `InputError(reason)` when it is drawn, which the report prints."""

    def raise_reason() -> NoReturn:
        raise InputError(reason)

    return name, "", raise_reason
