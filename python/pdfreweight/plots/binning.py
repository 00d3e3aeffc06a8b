"""Selection of the x variable of a data set, and grouping of its points into panels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pdfreweight._arrays import sample_indices
from pdfreweight.errors import InputError
from pdfreweight.plots.result_access import check_choice, select_largest_indices
from pdfreweight.plots.variables import BinVariable, find_variable, index_distinct_pairs, list_variables
from pdfreweight.results.dataset_fit import DatasetFit

MAX_POINT_COUNT = 1000  # per panel
POINT_INDEX = "point"

_MAX_BIN_COUNT = 48  # of the variables other than x, for data that are not DIS
_MIN_POINTS_PER_BIN = 2.5  # on average; with fewer, the panels are intervals of the variable
_MAX_ENERGY_COUNT = 12
_ENERGY_TOLERANCE = 0.04  # relative; tables round x, Q2 and y


class Panel(NamedTuple):
    titles: tuple[str, ...]  # one for each variable that is fixed in the panel
    rows: Any  # indices into the data set, sorted by x


class Binning(NamedTuple):
    variable: BinVariable  # on the x axis
    panels: list[Panel]
    omitted_panels: Sequence[Panel] = ()
    is_dis: bool = False
    has_curves: bool = False  # whether the points of a panel sample one continuous function


def find_dis_variables(variables: Sequence[BinVariable]) -> tuple[BinVariable, BinVariable] | None:
    """Return x and Q2 if every point has both, with 0 < x <= 1 and Q2 > 0."""
    x, q2 = find_variable(variables, "x"), find_variable(variables, "q2")
    if x and q2 and ((x.centres > 0) & (x.centres <= 1) & (q2.centres > 0)).all():
        return x, q2
    return None


def split_into_panels(fit: DatasetFit, x: str | None, max_panels: int) -> Binning:
    """Split the points by process and bin, and select at most `max_panels` of the panels.

    Data other than DIS have one panel by point index if their bins do not identify each point.
    """
    variables = list_variables(fit)
    # On a tie, prefer a physical variable to the index of a joined table.
    variables.sort(key=lambda variable: (variable.change_count, variable.name == "table"))
    numeric = {variable.name: variable for variable in variables if variable.is_numeric}
    if x is not None:
        check_choice("x", x, [*numeric, POINT_INDEX])
    if (dis := find_dis_variables(variables)) and x in (None, dis[0].name, dis[1].name):
        return _split_dis_points(variables, *dis, x, max_panels)
    x_variable = numeric.get(x or next(reversed(numeric), POINT_INDEX))
    if x_variable and (
        panels := _split_by_unique_bins(variables, x_variable, max(max_panels, _MAX_BIN_COUNT))
    ):
        return Binning(x_variable, *_select_panels(panels, max_panels))
    numbers = np.arange(1.0, fit.n_points + 1)
    panel = Panel((), sample_indices(fit.n_points, MAX_POINT_COUNT))
    return Binning(BinVariable(POINT_INDEX, numbers, numbers, "Data point"), [panel])


def _list_group_rows(groups: Any) -> list[Any]:
    """Return the rows of each group, with the groups in the order of their first rows."""
    order = np.argsort(groups, kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1), key=lambda rows: rows[0])


def _build_panel(rows: Any, x: BinVariable, fixed_variables: Sequence[BinVariable]) -> Panel:
    titles = tuple(variable.describe_bin(rows[0]) for variable in fixed_variables)
    rows = rows[np.argsort(x.centres[rows], kind="stable")]
    return Panel(titles, rows[sample_indices(len(rows), MAX_POINT_COUNT)])


def _split_by_unique_bins(variables: list[BinVariable], x: BinVariable, max_panels: int) -> list[Panel]:
    """Group by `variables` in turn until the bins of `x` are unique in each panel, or return []."""
    groups, fixed_variables, x_indices = np.zeros(len(x.low), int), [], x.bin_indices

    def has_unique_bins() -> bool:
        return bool(index_distinct_pairs(groups, x_indices).max() + 1 == len(groups))

    for variable in variables:
        refined_groups = index_distinct_pairs(groups, variable.bin_indices)
        is_required = variable is not x and not has_unique_bins()
        if is_required and groups.max() < refined_groups.max() < max_panels:
            groups = refined_groups
            fixed_variables.append(variable)
    if not has_unique_bins() or np.bincount(groups).max() > MAX_POINT_COUNT:
        return []
    return [_build_panel(rows, x, fixed_variables) for rows in _list_group_rows(groups)]


def _derive_energy(variables: list[BinVariable], x: BinVariable, q2: BinVariable) -> list[BinVariable]:
    """Return the energy columns, or else sqrt(s) from Q2 = x y s if it takes discrete values."""
    if energies := [variable for variable in variables if variable.kind in ("sqrt_s", "beam_energy")]:
        return energies
    y = next((variable for variable in variables if variable.name.lower() == "y"), None)
    if y is None or not y.is_numeric or not (y.low > 0).all():
        return []
    log_sqrt_s = (np.log(q2.centres) - np.log(x.centres) - np.log(y.centres)) / 2
    ordered = np.sort(log_sqrt_s)
    clusters = np.split(ordered, np.flatnonzero(np.diff(ordered) > _ENERGY_TOLERANCE / 2) + 1)
    if max(map(np.ptp, clusters)) > 2 * _ENERGY_TOLERANCE:
        return []
    medians = np.array([float(f"{np.exp(np.median(cluster)):.3g}") for cluster in clusters])
    sqrt_s = medians[np.searchsorted([cluster[-1] for cluster in clusters], log_sqrt_s)]
    return [BinVariable("sqrt_s", sqrt_s, sqrt_s, r"$\sqrt{s}$", "GeV")]


def _group_by_process(
    variables: list[BinVariable], x: BinVariable, q2: BinVariable
) -> tuple[Any, list[BinVariable]]:
    """Return the group of each point, and the text, energy and table variables that define the groups."""
    max_energy_count = min(_MAX_ENERGY_COUNT, len(x.low) / _MIN_POINTS_PER_BIN)
    candidates = [
        *(variable for variable in variables if variable.is_text and variable.bin_count <= len(x.low) / 2),
        *(energy for energy in _derive_energy(variables, x, q2) if energy.bin_count <= max_energy_count),
        *(variable for variable in variables if variable.name == "table"),
    ]
    groups, fixed_variables = np.zeros(len(x.low), int), []
    for variable in candidates:
        refined_groups = index_distinct_pairs(groups, variable.bin_indices)
        if refined_groups.max() > groups.max():
            groups = refined_groups
            fixed_variables.append(variable)
    return groups, fixed_variables


def _round_to_decades(variable: BinVariable) -> BinVariable:
    low = 10.0 ** np.floor(np.log10(variable.centres))
    return variable._replace(low=low, high=10 * low)


def _split_dis_points(
    variables: list[BinVariable], x: BinVariable, q2: BinVariable, x_name: str | None, max_panels: int
) -> Binning:
    groups, process_variables = _group_by_process(variables, x, q2)

    def count_panels(variable: BinVariable) -> int:
        return int(index_distinct_pairs(groups, variable.bin_indices).max()) + 1

    max_regular_count = max(len(groups) / _MIN_POINTS_PER_BIN, groups.max() + 1)
    # Fixed-target data are published at a few values of x, and collider data at fixed Q2.
    has_fixed_x = count_panels(x) <= max_regular_count and 1.5 * count_panels(x) < count_panels(q2)
    on_axis, binned = (q2, x) if x_name == q2.name or (x_name is None and has_fixed_x) else (x, q2)
    is_regular = count_panels(binned) <= max_regular_count
    binned = binned if is_regular else _round_to_decades(binned)
    has_curves = is_regular and np.array_equal(on_axis.low, on_axis.high)
    bin_indices = binned.bin_indices
    row_groups = [
        process_rows[bin_indices[process_rows] == index]
        for process_rows in _list_group_rows(groups)
        for index in np.unique(bin_indices[process_rows])
    ]
    on_axis = on_axis if on_axis.is_numeric else on_axis._replace(low=on_axis.centres, high=on_axis.centres)
    panels = [_build_panel(rows, on_axis, [*process_variables, binned]) for rows in row_groups]
    return Binning(on_axis, *_select_panels(panels, max_panels), is_dis=True, has_curves=has_curves)


def _select_panels(panels: list[Panel], max_count: int) -> tuple[list[Panel], list[Panel]]:
    """Return the selected and the omitted panels.

    Those with most points are selected or, if many must be omitted, the fullest of each consecutive range.
    """
    if max_count < 1:
        raise InputError(f"max_panels must be at least 1, got {max_count}")
    point_counts = np.array([len(panel.rows) for panel in panels])
    if len(panels) <= 1.3 * max_count:
        selected = select_largest_indices(point_counts, max_count).tolist()
    else:
        ranges = np.array_split(np.arange(len(panels)), max_count)
        selected = [int(indices[point_counts[indices].argmax()]) for indices in ranges]
    omitted = [panel for index, panel in enumerate(panels) if index not in selected]
    return [panels[index] for index in selected], omitted
