"""The bins of a fastNLO table: their edges, their names and the ranges that normalise them."""

import re
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.theory.fastnlo.lines import LineReader, is_positive

_MAX_DIMENSION_COUNT = 10
_SINGLE_VALUE_FLAG = 1


class Binning(NamedTuple):
    labels: list[str]  # outermost dimension first
    edges: list[Floats]  # for each dimension: (2, bins), or (1, bins) if a bin is a single value
    sizes: Floats
    # n > 0: the dimension, counted from 1, whose widths enter the normalisation. n < 0: `denominator_table`.
    normalisation_flag: int
    denominator_table: str
    normalisation_ranges: Floats  # (bins, 2): the first and the last bin, counted from 1


def read_binning(lines: LineReader) -> Binning:
    bin_count = lines.read_count("bins", 1)
    dimension_count = lines.read_count("dimensions", 1, _MAX_DIMENSION_COUNT)
    labels = [lines.read_text("the label of a dimension") for _ in range(dimension_count)]
    edge_counts = [
        1 if lines.read_integer("the flag of a dimension", 0, 2) == _SINGLE_VALUE_FLAG else 2 for _ in labels
    ]
    columns = lines.read_numbers(bin_count * sum(edge_counts), "the bin edges").reshape(bin_count, -1).T
    edges = np.split(columns.copy(), np.cumsum(edge_counts)[:-1])
    sizes = lines.read_numbers(bin_count, "a positive bin size", is_positive).copy()
    flag = lines.read_integer("the normalisation flag")
    denominator_table = lines.read_text("the name of the denominator table") if flag < 0 else ""
    ranges = lines.read_numbers(2 * bin_count if flag else 0, "the bins of the normalisation").reshape(-1, 2)
    return Binning(labels[::-1], edges[::-1], sizes, flag, denominator_table, ranges)


def build_bin_columns(binning: Binning) -> dict[str, Floats]:
    names = [_convert_label(label) for label in binning.labels]
    columns: dict[str, Floats] = {}
    for index, (name, edges) in enumerate(zip(names, binning.edges, strict=True)):
        stem = name if name.isidentifier() and names.count(name) == 1 else f"x{index + 1}"
        keys = [stem] if len(edges) == 1 else [f"{stem}_low", f"{stem}_high"]
        columns.update(zip(keys, edges, strict=True))
    return columns


def _convert_label(label: str) -> str:
    """Remove the unit and the markup: 'pT_[GeV]' gives 'pT', '|y|' gives 'y', and 'Q^2' gives 'Q2'."""
    return re.sub(r"[\W_]+", "_", re.sub(r"\[[^][]*]|[{}^]", "", label), flags=re.ASCII).strip("_")


def build_normalisation(binning: Binning, source: str) -> Floats:
    """The matrix that sums value times width over each bin's range."""
    flag, bin_count = binning.normalisation_flag, len(binning.sizes)
    if flag == 0:
        raise InputError(
            f"{source} defines no normalisation; remove `normalise`, or give the `observable` normalise(g1)"
        )
    if flag < 0:
        raise InputError(
            f"{source} is normalised by another table, {binning.denominator_table[:80]!r}, which `normalise` "
            "does not support; give both files, and their ratio as the `observable`"
        )
    first, last = binning.normalisation_ranges.T[:, :, None]
    is_valid = (first >= 1) & (first <= last) & (last <= bin_count)
    if flag > len(binning.edges) or len(binning.edges[flag - 1]) == 1 or not is_valid.all():
        raise InputError(
            f"{source}: the normalisation needs the widths of dimension {flag} and the bins {first.min():g} "
            f"to {last.max():g}, which the table does not all have; remove `normalise`"
        )
    low, high = binning.edges[flag - 1]
    bin_numbers = np.arange(1, bin_count + 1)
    matrix: Floats = np.where((first <= bin_numbers) & (bin_numbers <= last), high - low, 0)
    return matrix
