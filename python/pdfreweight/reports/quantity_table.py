"""The tables of derived quantities."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from pdfreweight.model.uncertainty import Uncertainty
from pdfreweight.reports import cells
from pdfreweight.reports.cells import Cell, Estimate, Fixed, Math
from pdfreweight.reports.latex import escape_latex
from pdfreweight.reports.run_overview import get_run_names
from pdfreweight.reports.table import Table
from pdfreweight.results.comparison import Run
from pdfreweight.results.quantities import Quantity
from pdfreweight.results.quantity_groups import (
    QuantityGroup,
    describe_quantities,
    get_part_label,
    group_quantities,
    list_part_names,
)

_SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
_LATEX_UNITS = {"x f": "", "f": "", "GeV^-2": " [GeV$^{-2}$]"}
_SIDES = "before", "after"


def _get_errors(uncertainty: Uncertainty) -> tuple[float, float | None]:
    plus, minus = float(uncertainty.plus), float(uncertainty.minus)
    return plus, None if plus == minus else minus


def _list_change_cells(quantity: Quantity) -> list[Cell]:
    shift, ratio = quantity.shift, quantity.uncertainty_ratio
    return [
        *(Estimate(float(side.central), *_get_errors(side)) for side in (quantity.before, quantity.after)),
        None if shift is None else Fixed(shift, 2, signed=True),
        None if ratio is None else Fixed(ratio, 2),
    ]


def _format_quantity(group: QuantityGroup, is_first_row: bool) -> Math:
    """LaTeX, where the label already shows the factor x, has it only in the first row of the quantity."""
    unit = f" [{group.unit}]" * bool(group.unit)
    latex = (group.label or escape_latex(group.name)) + _LATEX_UNITS.get(group.unit, escape_latex(unit))
    return Math(group.name + unit, latex * is_first_row)


def _add_quantity_rows(
    table: Table,
    runs: Sequence[Run],
    groups: list[QuantityGroup],
    list_cells: Callable[[Quantity], list[Cell]],
) -> Table:
    """Prepend the identifying columns to those of `table`, and add a row for each quantity and run."""
    run_labels, has_runs = get_run_names(runs), len(runs) > 1
    columns = {"quantity": "Quantity"} | ({"run": "Run"} if has_runs else {})
    rows = [
        [_format_quantity(group, row_index == 0), *[run_labels[run_index]] * has_runs, *list_cells(quantity)]
        for group in groups
        for row_index, (run_index, quantity) in enumerate(group.quantities.items())
    ]
    rules = [*accumulate(len(group.quantities) for group in groups[:-1])] if has_runs else []
    return table._replace(columns={**columns, **table.columns}, rows=rows, rules=rules)


def list_quantity_tables(runs: Sequence[Run]) -> Iterator[Table]:
    if not (groups := group_quantities(runs)):
        return
    description = describe_quantities(groups)
    caption = (
        f"Derived quantities before and after. {description} The shift is in standard deviations of the "
        "value before, and the ratio is of the new to the old uncertainty."
    )
    columns = {
        "before": "Before",
        "after": "After",
        "shift": f"Shift ({_SIGMA})",
        "uncertainty_ratio": "Ratio",
    }
    table = Table("quantities", "summary", caption, columns, [], is_printed=True)
    if len(runs) > 1:  # a table that is too wide is divided between groups, and repeats the other columns
        table = table._replace(groups=dict(zip(columns, ("Value", "Value", "Change", "Change"), strict=True)))
    yield _add_quantity_rows(table, runs, groups, _list_change_cells)

    if len(names := list_part_names(groups)) == 1:
        return

    def list_part_cells(quantity: Quantity) -> list[Cell]:
        parts = (getattr(quantity, side).parts.get(name) for side in _SIDES for name in names)
        return [part and cells.Uncertainty(*_get_errors(part)) for part in parts]

    table = Table(
        "quantity_uncertainties",
        "summary",
        f"The parts of the uncertainty of each quantity, which add in quadrature. {description}",
        {f"{side}_{name}": get_part_label(name) for side in _SIDES for name in names},
        [],
        groups={f"{side}_{name}": side.capitalize() for side in _SIDES for name in names},
    )
    yield _add_quantity_rows(table, runs, groups, list_part_cells)
