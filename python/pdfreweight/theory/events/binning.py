"""The variables and bins in which the events of an LHE file are histogrammed."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError
from pdfreweight.model.records import Bins
from pdfreweight.theory.events.histogram import MAX_BIN_COUNT, Intervals, get_data_intervals
from pdfreweight.theory.events.kinematics import Event, EventBatch

# An expression, or a function that returns `None` to reject the event.
type Variable = str | Callable[[Event], float | None]


class Binning(NamedTuple):
    variables: dict[str, Variable]  # with the keys of `intervals`
    intervals: Intervals
    cuts: Sequence[str]

    def compute_membership(self, batch: EventBatch) -> NDArray[np.bool_]:
        """(bins, events): whether the event passes the cuts, and low <= value < high in each variable."""
        membership = np.ones((1, len(batch.weights)), bool)
        for cut in self.cuts:
            membership &= _evaluate_expression(cut, batch, "b", "a condition such as 'pt(l1) > 25'")
        for name, (low, high) in self.intervals.items():
            values = _evaluate_variable(self.variables[name], batch)
            membership = membership & (low[:, None] <= values) & (values < high[:, None])
        return membership

    def compute_bin_sizes(self) -> Floats:
        return np.prod([high - low for low, high in self.intervals.values()], axis=0)


def _evaluate_expression(expression: str, batch: EventBatch, dtype_kind: str, expected: str) -> NDArray[Any]:
    values = np.asarray(batch.evaluate(expression))
    if values.dtype.kind != dtype_kind or values.shape != (len(batch.weights),):
        raise InputError(f"{expression[:80]!r} is not {expected}")
    return values


def _evaluate_variable(variable: Variable, batch: EventBatch) -> Floats:
    if isinstance(variable, str):
        return _evaluate_expression(variable, batch, "f", "a variable of the event such as 'm(l1 + l2)'")
    values = [variable(event) for event in batch.iterate_events()]
    try:
        return np.array([np.nan if value is None else float(value) for value in values])
    except TypeError, ValueError:
        raise InputError(
            "the function of `histogram` must return one number, or None to reject the event"
        ) from None


def _split_name(entry: Any) -> tuple[str | None, Variable]:
    """An entry of `histogram` is EXPRESSION, NAME=EXPRESSION or a function."""
    if callable(entry):
        return None, entry
    if not isinstance(entry, str):
        raise InputError(f"`histogram` is {entry!r:.80}; it must be an expression or a function of the event")
    match = re.fullmatch(r"([^=<>!]+)=(?!=)(.*)", entry)
    return (match[1].strip().lower(), match[2]) if match else (None, entry)


def build_binning(
    entries: Sequence[Any], cuts: Sequence[str], edges: Sequence[float], data_bins: Bins | None
) -> Binning:
    if not entries:
        raise InputError("give the variable of the events as `histogram`, such as 'm(l1 + l2)' or 'pt(j1)'")
    named_variables = [_split_name(entry) for entry in entries]
    available = get_data_intervals(data_bins)
    if edges:
        if len(entries) > 1:
            raise InputError("`edges` is for one variable; several need the bins of the data")
        if len(edges) < 2 or not (np.abs(edges) < 1e100).all() or not (np.diff(edges) > 0).all():
            raise InputError("`edges` must be at least two finite numbers in increasing order")
        name = named_variables[0][0] or (min(available) if len(available) == 1 else "bin")
        available = {name: (np.array(edges[:-1]), np.array(edges[1:]))}
    elif not available:
        raise InputError("there are no data with bin edges in which to histogram the events; give `edges`")
    variables: dict[str, Variable] = {}
    for given_name, variable in named_variables:
        if given_name is None and len(available) > 1:
            raise InputError(
                f"the data are binned in {', '.join(available)}; give `histogram` as NAME=TEXT for each, "
                "or give `edges`"
            )
        if (name := given_name or min(available)) not in available:
            raise InputError(f"the data have no bins in {name!r}; {suggest_name(name, available)}")
        if name in variables:
            raise InputError(f"`histogram` gives the variable {name!r} twice; give it once")
        variables[name] = variable
    return Binning(variables, _select_distinct_bins({name: available[name] for name in variables}), cuts)


def _select_distinct_bins(intervals: Intervals) -> Intervals:
    """Data that repeat their bins, as for W+ and W-, take the predictions of each part from another file."""
    table = np.column_stack([edge for edges in intervals.values() for edge in edges])
    rows = np.sort(np.unique(table, axis=0, return_index=True)[1])
    rows = rows[~np.isnan(table[rows]).any(axis=1)]  # the points of joined data that lack the variable
    if not 0 < len(rows) <= MAX_BIN_COUNT:
        raise InputError(f"there are {len(rows)} bins; the limits are 1 and {MAX_BIN_COUNT}")
    return {name: (low[rows], high[rows]) for name, (low, high) in intervals.items()}
