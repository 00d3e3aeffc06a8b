"""Comparing the bins of two files, and matching their rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.model.bin_variables import (
    Edges,
    get_bin_edges,
    get_numeric_variables,
    is_numeric,
    normalise_label,
    parse_open_edges,
)
from pdfreweight.model.records import Bins

__all__ = ["NOT_FOUND", "find_bin_indices", "find_bin_mismatches", "find_rows", "get_bin_edges", "match_rows"]

type Indices = NDArray[np.intp]

NOT_FOUND = -1


def find_bin_indices[Key](keys: Iterable[Key], index_by_key: Mapping[Key, int]) -> Indices:
    """The index of each of `keys`, or `NOT_FOUND`."""
    return np.array([index_by_key.get(key, NOT_FOUND) for key in keys], dtype=np.intp)


def find_bin_mismatches(edges: Edges, reference_edges: Edges) -> Indices:
    """The indices at which two intervals or two values differ, or a value lies outside an interval.

    Tables round their edges, so the tolerance is 2% of an interval's width, or 0.1% of a reference value.
    An infinite edge matches any edge, because a calculation ends an open interval somewhere.
    """
    inner, outer = (edges, reference_edges) if len(edges) == 1 else (reference_edges, edges)
    with np.errstate(invalid="ignore"):
        width = outer[-1] - outer[0]
        size = np.abs(np.where(np.isfinite(outer[0]), outer[0], outer[-1]))
        tolerance = np.where((width > 0) & np.isfinite(width), 0.02 * width, 1e-3 * size)
        distances = np.array([outer[0] - inner[0], inner[-1] - outer[-1]])
    if len(inner) == 2:
        distances = np.where(np.isinf(distances), 0, np.abs(distances))
    return np.flatnonzero((distances > tolerance).any(axis=0))


class _Pair(NamedTuple):
    """A variable of the data and one of the other file. Text is replaced by a number for each label."""

    names: tuple[str, str]
    edges: Edges
    other_edges: Edges
    labels: tuple[list[Any], list[Any]] | None = None

    def describe_point(self, side: int, point: int) -> str:
        edges = (self.edges, self.other_edges)[side]
        cells = [self.labels[side][point]] if self.labels else [f"{edge[point]:g}" for edge in edges]
        return f"{self.names[side]} {' to '.join(dict.fromkeys(map(str, cells)))}"

    def find_mismatches(self, rows: Any = slice(None), other_rows: Any = slice(None)) -> Indices:
        edges = tuple(edge[rows] for edge in self.edges)
        other_edges = tuple(edge[other_rows] for edge in self.other_edges)
        if self.labels:
            return np.flatnonzero(np.abs(edges[0] - other_edges[0]) > 0)
        return find_bin_mismatches(edges, other_edges)


def match_rows(bins: Bins, other_bins: Bins, other_count: int, other_name: str) -> Indices | None:
    """The row of `other_bins` for each point of `bins`, or `None` if the rows are to be taken in turn.

    Raises `InputError` if there is a row for each point, and the bins differ but cannot be matched.
    """
    if not bins or not other_bins:
        return None
    pairs, mismatch = _pair_variables(bins, other_bins), None
    if len(next(iter(bins.values()))) == other_count:
        mismatch = _describe_mismatch(bins, other_bins, pairs, other_name)
        if mismatch is None:
            return None
    rows = _find_paired_rows(pairs)
    if rows is None and mismatch:
        raise InputError(
            f"{mismatch}. Put them in the same order or, if they do correspond, pass `ignore_bins=True`"
        )
    return rows


def find_rows(bins: Bins, other_bins: Bins) -> Indices | None:
    """The row of `other_bins` for each point, if the variables that both have identify exactly one."""
    return _find_paired_rows(_pair_variables(bins, other_bins))


def _pair_variables(bins: Bins, other_bins: Bins) -> list[_Pair]:
    """The variables with one name, and text variables with the same labels under any names."""
    numeric, other_numeric = get_numeric_variables(bins), get_numeric_variables(other_bins)
    pairs = [
        _Pair((name, name), numeric[name], other_numeric[name]) for name in numeric if name in other_numeric
    ]
    other_columns = parse_open_edges(other_bins)
    for name, column in parse_open_edges(bins).items():
        for other_name, other_column in other_columns.items():
            numeric_count = is_numeric(column) + is_numeric(other_column)
            if numeric_count == 0 or (numeric_count == 1 and name.lower() == other_name.lower()):
                pairs += _pair_labels((name, other_name), column.tolist(), other_column.tolist())
    return pairs


def _pair_labels(names: tuple[str, str], labels: list[Any], other_labels: list[Any]) -> Iterator[_Pair]:
    """Labels that only one file has may be two spellings of one label, so they all get the code 0."""
    spellings = {label: normalise_label(label) for label in {*labels, *other_labels}}
    own, other = ({spellings[label] for label in side} - {"", "nan"} for side in (labels, other_labels))
    if own & other and (names[0].lower() == names[1].lower() or (len(own) > 1 and own <= other)):
        codes = {"": np.nan, "nan": np.nan} | {label: code for code, label in enumerate(own & other, 1)}
        edges, other_edges = (
            np.array([codes.get(spellings[label], 0) for label in side], float)
            for side in (labels, other_labels)
        )
        yield _Pair(names, (edges,), (other_edges,), (labels, other_labels))


def _describe_mismatch(bins: Bins, other_bins: Bins, pairs: list[_Pair], other_name: str) -> str | None:
    """The first point whose bins differ, if the rows are taken in turn."""
    mismatches = [(pair, points) for pair in pairs if (points := pair.find_mismatches()).size]
    if not mismatches:
        # In joined files, a variable is NaN at the points of the files that lack it.
        gaps = [(pair, np.isnan(pair.edges[0]), np.isnan(pair.other_edges[0])) for pair in pairs]
        mismatches = [
            (pair, np.flatnonzero(is_absent != is_other_absent))
            for pair, is_absent, is_other_absent in gaps
            if (is_absent > is_other_absent).any() and (is_absent < is_other_absent).any()
        ]
    if not mismatches:
        mismatches = _compare_unpaired_variables(bins, other_bins)
    if not mismatches:
        return None
    pair, (point, *_) = min(mismatches, key=lambda mismatch: len(mismatch[1]))
    return (
        f"the bins differ at point {point + 1}: the data have {pair.describe_point(0, point)}, and the "
        f"{other_name} {pair.describe_point(1, point)}"
    ).replace(" nan", " missing")


def _compare_unpaired_variables(bins: Bins, other_bins: Bins) -> list[tuple[_Pair, Indices]]:
    """Where no numeric variable has the same name in both files, any one pair of them must agree."""
    numeric, other_numeric = get_numeric_variables(bins), get_numeric_variables(other_bins)
    if not numeric or not other_numeric:
        return []
    is_present = np.array([~np.isnan(edges[0]) for edges in (*numeric.values(), *other_numeric.values())])
    boundaries = np.flatnonzero(np.diff(is_present, axis=1).any(axis=0)) + 1
    for rows in np.split(np.arange(is_present.shape[1]), boundaries):  # the runs with the same variables
        own, other = (
            {name: edges for name, edges in variables.items() if not np.isnan(edges[0][rows[0]])}
            for variables in (numeric, other_numeric)
        )
        pairs = [
            _Pair((name, other_name), edges, other_edges)
            for name, edges in own.items()
            for other_name, other_edges in other.items()
            if len(np.unique(edges[0][rows])) > 1 and len(np.unique(other_edges[0][rows])) > 1
        ]
        if pairs and own.keys().isdisjoint(other):
            mismatches = [(pair, rows[pair.find_mismatches(rows, rows)]) for pair in pairs]
            if all(points.size for _, points in mismatches):
                return mismatches
    return []


def _find_paired_rows(pairs: list[_Pair]) -> Indices | None:
    """Assign each row to the nearest point, and keep the assignments that are within the tolerance."""
    if not pairs:
        return None
    codes = [code_pair for pair in pairs for code_pair in _encode_edges(pair.edges, pair.other_edges)]
    keys, other_keys = (list(zip(*side, strict=True)) for side in zip(*codes, strict=True))
    points = find_bin_indices(other_keys, {key: point for point, key in enumerate(keys)})
    for pair in pairs:
        points[pair.find_mismatches(points)] = NOT_FOUND
    rows = np.flatnonzero(points != NOT_FOUND)
    if len(rows) != len(keys) or len(np.unique(points[rows])) != len(keys):
        return None
    return rows[np.argsort(points[rows])]


def _encode_edges(edges: Edges, other_edges: Edges) -> Iterator[tuple[list[int], list[int]]]:
    """For each edge that identifies a bin: the index among the data's distinct values, for both files."""
    if len(edges) > len(other_edges):  # a value belongs to the interval that contains it
        lows = np.unique(edges[0])
        own, other = (np.searchsorted(lows, side[0], "right") for side in (edges, other_edges))
        yield own.tolist(), other.tolist()
        return
    if len(edges) < len(other_edges):
        other_edges = (np.nan_to_num(other_edges[0]) / 2 + other_edges[1] / 2,)
    pairs = list(zip(edges, other_edges, strict=True))
    # An infinite edge matches any edge, so it identifies no bin.
    for edge, other_edge in [pair for pair in pairs if not np.isinf(np.concatenate(pair)).any()] or pairs:
        knots = np.unique(edge[~np.isnan(edge)])
        yield _find_nearest(knots, edge), _find_nearest(knots, other_edge)


def _find_nearest(knots: Floats, values: Floats) -> list[int]:
    finite_knots = np.nan_to_num(knots)
    indices = np.searchsorted(finite_knots[:-1] / 2 + finite_knots[1:] / 2, values)
    return list(np.where(np.isnan(values), NOT_FOUND, indices).tolist())
