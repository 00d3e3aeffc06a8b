"""Forest plots of derived quantities across runs."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from typing import TYPE_CHECKING, Any

from pdfreweight.errors import InputError
from pdfreweight.model.expression import look_up_name
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.entries import FigureEntry, draw_panels, make_unavailable_entry
from pdfreweight.plots.labels import RunLabels, escape_label, get_run_labels
from pdfreweight.plots.result_access import resolve_runs
from pdfreweight.plots.style import FONT_SIZE, AxesArray, AxesGrid, AxesTarget, get_run_style
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.quantity_groups import QuantityGroup, describe_quantities, group_quantities

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PANEL_COUNT = 8  # of one figure
MAX_FIGURE_COUNT = 3
_MAX_MATHTEXT_LENGTH = 160  # a longer label is wider than its panel
_UNIT_LABELS = {"": "", "x f": "", "f": "", "GeV^-2": " [GeV⁻²]"}  # the label shows the factor x


def _format_axis_label(group: QuantityGroup) -> str:
    label = group.label if group.label and len(group.label) <= _MAX_MATHTEXT_LENGTH else None
    return (label or escape_label(group.name, 50)) + _UNIT_LABELS.get(
        group.unit, f" [{escape_label(group.unit)}]"
    )


def _draw_quantity(ax: Axes, group: QuantityGroup, labels: Sequence[RunLabels]) -> None:
    """Runs of one set follow one row for that set, with an open marker in the colour of the first."""
    row_count, previous_before = 0, None
    for run_index, quantity in group.quantities.items():
        style, (before_label, after_label) = get_run_style(run_index).points, labels[run_index]
        rows: list[tuple[Any, str, dict[str, Any]]] = [
            (quantity.after, after_label, style | {"elinewidth": 1.4})
        ]
        if (before_label, quantity.before) != previous_before:
            rows.insert(0, (quantity.before, before_label, style | {"elinewidth": 0.6, "mfc": "white"}))
        previous_before = before_label, quantity.before
        for value, label, row_style in rows:
            errors = [[value.minus], [value.plus]]
            ax.errorbar([value.central], [row_count], xerr=errors, label=label, capsize=2, **row_style)
            row_count += 1
    ax.set_ylim(row_count - 0.3, -0.7)
    ax.set_yticks([])
    ax.set_xlabel(_format_axis_label(group), fontsize=FONT_SIZE)


def _plot_groups(groups: Sequence[QuantityGroup], labels: Sequence[RunLabels], axes: AxesTarget) -> AxesArray:
    row_count = len(labels) + len({each.before for each in labels})
    grid = AxesGrid(
        axes,
        len(groups),
        height=min(0.35 + 0.13 * row_count, 5),
        left_margin=0.15,
        column_count=min(len(groups), 2),
        right_margin=0.15,
    )
    for ax, group in zip(grid.axes.flat, groups, strict=True):
        _draw_quantity(ax, group, labels)
    grid.add_legend()
    return grid.axes.ravel()


def derived_quantities(
    results: Results, names: Sequence[str] | str | None = None, *, axes: AxesTarget = None
) -> AxesArray:
    """Plot the stored quantities before and after, with one panel for each and a row for each run.

    `results` is a result, a comparison or a list. `names` selects quantities; the default is the first eight.
    """
    runs = resolve_runs(results)
    if not (groups := group_quantities(runs)):
        raise InputError("the results have no quantities; run the analysis with `quantity`")
    if names is None:
        return _plot_groups(groups[:MAX_PANEL_COUNT], get_run_labels(runs), axes)
    groups_by_name = {group.name: group for group in groups}
    selection = [
        look_up_name(groups_by_name, name) for name in ([names] if isinstance(names, str) else names)
    ]
    return _plot_groups(selection, get_run_labels(runs), axes)


def list_quantity_figures(runs: Sequence[Run], options: FigureOptions) -> Iterator[FigureEntry]:
    groups, labels = group_quantities(runs), get_run_labels(runs, options)
    for number, batch in enumerate(batched(groups, MAX_PANEL_COUNT, strict=False), 1):
        name = "quantities" + f"-{number}" * (number > 1)
        if number > MAX_FIGURE_COUNT:
            drawn_count = MAX_FIGURE_COUNT * MAX_PANEL_COUNT
            yield make_unavailable_entry(
                name,
                f"only {drawn_count} of {len(groups)} quantities are drawn; tables/quantities.csv has all",
            )
            return
        caption = f"Derived quantities before (open markers) and after (filled). {describe_quantities(batch)}"
        yield name, caption, partial(draw_panels, _plot_groups, batch, labels)
