"""Matching the rows of a matrix to the points of the data."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, permutations

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.bins import NOT_FOUND, find_bin_indices, find_rows
from pdfreweight.formats.hepdata.bins import Position, parse_position
from pdfreweight.formats.hepdata.table import Cell, Mask
from pdfreweight.model.bin_variables import (
    Edges,
    get_numeric_variables,
    is_numeric,
    normalise_label,
    parse_open_edges,
)
from pdfreweight.model.records import Bins

Key = tuple[Position, ...]  # a bin of a matrix

_MAX_ASSIGNMENTS = 1000  # of the data's variables to the axes of a matrix


def convert_keys_to_indices(keys: Sequence[Key]) -> NDArray[np.intp] | None:
    """The 0-based indices, if `keys` are consecutive numbers from 0 or 1, with any prefix such as 'bin'.

    A histogram numbers its bins with intervals of width 1, which start at a number or are centred on it.
    """
    numbers = []
    for position, *other_positions in keys:
        if isinstance(position, str):
            position = parse_position(Cell(re.sub(r"^[a-z _#.]+", "", position.lower())))
        if other_positions or isinstance(position, str) or position[1] - position[0] not in (0, 1):
            return None
        numbers.append(position[0] if position[0] == position[1] else np.ceil(position[0]))
    unique_numbers, indices = np.unique(numbers, return_inverse=True)
    is_consecutive = any(
        np.array_equal(unique_numbers, np.arange(len(unique_numbers)) + start) for start in (0, 1)
    )
    return indices if is_consecutive and numbers else None


def find_matrix_rows(
    location: str, keys: list[Key], bins: Bins, has_value: Mask, *, names_variable: bool = False
) -> NDArray[np.intp]:
    """The matrix row of each point: matched by bin if possible, and otherwise by index.

    With `names_variable`, the axes are known to be physical, so their intervals do not number the bins.
    """
    has_intervals = any(isinstance(key[0], tuple) and key[0][0] != key[0][1] for key in keys)
    key_indices = None if has_intervals and names_variable else convert_keys_to_indices(keys)
    for rows in list_key_matches(keys, bins):
        is_complete = NOT_FOUND not in rows and len(set(rows)) == len(rows)
        if is_complete and (key_indices is None or has_intervals or len(rows) == len(keys)):
            return rows
    if key_indices is None:
        if (rounded_rows := _match_within_rounding(keys, bins)) is not None:
            return rounded_rows
        _check_labels_are_unrelated(location, keys, bins)
    sequential_rows = np.arange(len(keys)) if key_indices is None else np.argsort(key_indices)
    if len(keys) == has_value.sum():
        return sequential_rows
    if len(keys) == len(has_value):
        return sequential_rows[has_value]
    raise InputError(
        f"{location}: the matrix is for {len(keys)} points, but the data have {has_value.sum()}. "
        "Give all the tables that it covers, in its order."
    )


def list_key_matches(keys: Sequence[Key], bins: Bins) -> Iterator[NDArray[np.intp]]:
    """For each assignment of variables to the axes: the index in `keys` of each point, or `NOT_FOUND`."""
    index_by_key = {tuple(map(format_position, key)): i for i, key in enumerate(keys)}
    variables = [[*map(format_position, positions)] for positions in _list_bin_variables(bins)]
    for assignment in islice(permutations(variables, len(keys[0])), _MAX_ASSIGNMENTS):
        yield find_bin_indices(zip(*assignment, strict=True), index_by_key)


def format_position(position: Position) -> str:
    """Equal for positions that differ only in their spelling, or beyond six digits."""
    if isinstance(position, str):
        return normalise_label(position)
    return f"{position[0] + 0:.6g} {position[1] + 0:.6g}"


def _match_within_rounding(keys: Sequence[Key], bins: Bins) -> NDArray[np.intp] | None:
    if any(isinstance(position, str) for key in keys for position in key):
        return None
    axes: list[Edges] = [
        (low, high) if (low != high).any() else (low,) for low, high in np.moveaxis(np.array(keys), 0, -1)
    ]
    for variables in islice(permutations(get_numeric_variables(bins).values(), len(axes)), _MAX_ASSIGNMENTS):
        if (rows := find_rows(_name_edges(variables), _name_edges(axes))) is not None:
            return rows
    return None


def _name_edges(variables: Sequence[Edges]) -> Bins:
    return {
        f"x{i}{suffix}": edge
        for i, edges in enumerate(variables)
        for suffix, edge in zip(("_low", "_high") if len(edges) == 2 else ("",), edges, strict=True)
    }


def _check_labels_are_unrelated(location: str, keys: Sequence[Key], bins: Bins) -> None:
    """Rows are taken in turn only if they have text labels, and those of the data do not contradict that."""
    labels = [format_position(position) for key in keys for position in key if isinstance(position, str)]
    is_contradicted = not labels
    for column in bins.values() if len(keys[0]) == 1 else ():
        data_labels = [] if is_numeric(column) else [*map(normalise_label, column.tolist())]
        common_labels = {*labels} & {*data_labels}
        is_contradicted |= any(
            label != data_label and not common_labels.isdisjoint((label, data_label))
            for label, data_label in zip(labels, data_labels, strict=False)
        )
    if is_contradicted:
        raise InputError(
            f"{location}: the bins of the matrix are not those of the data. Give the matrix of these points, "
            "with the same labels."
        )


def _list_bin_variables(bins: Bins) -> list[list[Position]]:
    """The candidate keys of the points: labels, numbers, intervals, and their centres and low edges."""
    variables: list[list[Position]] = [
        [parse_position(Cell(str(label))) for label in column.tolist()]
        for column in parse_open_edges(bins).values()
        if not is_numeric(column)
    ]
    numeric = [*get_numeric_variables(bins).values(), *([(bins["table"],)] if "table" in bins else [])]
    pairs = [(edges[0], edges[-1]) for edges in numeric]
    intervals = [edges for edges in numeric if len(edges) == 2]
    with np.errstate(invalid="ignore"):
        pairs += [(values, values) for low, high in intervals for values in ((low + high) / 2, low)]
    return variables + [list(zip(low.tolist(), high.tolist(), strict=True)) for low, high in pairs]
