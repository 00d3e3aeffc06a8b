"""The histogram that both readers return."""

from typing import NamedTuple

from pdfreweight._arrays import Floats
from pdfreweight.model.bin_variables import get_numeric_variables
from pdfreweight.model.records import Bins
from pdfreweight.theory.events.selection import WeightSelection

MAX_BIN_COUNT = 2000

type Intervals = dict[str, tuple[Floats, Floats]]  # the low and high edges of each bin, by variable


class WeightHistogram(NamedTuple):
    location: str  # the file and, for YODA, the path
    selection: WeightSelection
    heights: Floats  # (selected weights, bins), divided by the bin width; NaN where undefined
    errors: Floats  # (bins,): the Monte Carlo statistical error of member 0
    intervals: Intervals
    notes: list[str]
    unit: str | None = None


def get_data_intervals(data_bins: Bins | None) -> Intervals:
    """The variables of the data that have a low and a high edge."""
    variables = get_numeric_variables(data_bins or {})
    return {name: (edges[0], edges[1]) for name, edges in variables.items() if len(edges) == 2}
