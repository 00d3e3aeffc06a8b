"""Covariance and correlation tables in long or wide form, reordered to match the data."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight.formats.bins import NOT_FOUND, find_bin_indices, get_bin_edges
from pdfreweight.formats.files import Floats
from pdfreweight.formats.hepdata.bins import parse_position, parse_positions, simplify_name
from pdfreweight.formats.hepdata.matrix_order import (
    Key,
    convert_keys_to_indices,
    find_matrix_rows,
    format_position,
    list_key_matches,
)
from pdfreweight.formats.hepdata.matrix_scope import find_qualified_points
from pdfreweight.formats.hepdata.matrix_scope import mentions_systematics as mentions_systematics
from pdfreweight.formats.hepdata.table import MISSING, Axis, Cell, Column, Mask, Table, parse_finite_cells
from pdfreweight.formats.matrices import check_symmetric, fill_from_transpose, fill_zero_triangle
from pdfreweight.formats.numerals import join_lines
from pdfreweight.model.measurement import Bins

_ROUNDING_TOLERANCE = 2e-3  # of a correlation printed with few digits

Indices = NDArray[np.intp]


class _Entries(NamedTuple):
    """The entries that have a value. `rows` and `columns` are indices into `keys`."""

    keys: list[Key]
    rows: Indices
    columns: Indices
    values: Floats

    @property
    def diagonal(self) -> Floats:
        return np.extract(self.rows == self.columns, self.values)


def is_matrix(table: Table) -> bool:
    """Whether `table` has the shape of a matrix and, unlike a 2D measurement, has no uncertainties."""
    if any(column.uncertainties for column in table.columns):
        return False
    if _is_wide(table):
        return True
    if not table.axes or len(table.axes) % 2:
        return False
    _, rows, columns = _index_long_form(table)
    names = {axis.name.lower() for axis in table.axes}
    return names == {"row", "column"} or (len(set(rows)) < len(rows) and set(rows) == set(columns))


def is_correlation(table: Table) -> bool:
    is_single_matrix = len(table.columns) == 1 or _is_wide(table)
    return is_single_matrix and _detect_correlation_unit(_parse_entries(table).diagonal) is not None


def build_covariance_matrix(table: Table, bins: Bins, has_value: Mask) -> Floats:
    entries = _parse_entries(table)
    matrix = _build_square_matrix(table, entries, bins, has_value)
    # A covariance that is titled so is compared with the data's uncertainties later.
    if _detect_correlation_unit(entries.diagonal) is not None and not _is_titled_covariance(table):
        raise table.make_error("this is a correlation matrix, not a covariance. Give it as `correlation`.")
    if matrix.diagonal().min() < 0:
        raise table.make_error("a variance is negative. Give a covariance matrix.")
    return matrix


def build_correlation_matrix(table: Table, bins: Bins, has_value: Mask) -> Floats:
    matrix = _build_square_matrix(table, _parse_entries(table), bins, has_value)
    if (unit := _detect_correlation_unit(matrix.diagonal())) is None:
        raise table.make_error(
            "this is not a correlation matrix, with 1 or 100 on its diagonal. "
            "Give a covariance as `covariance` or `add_covariance`."
        )
    matrix = _check_correlation_range(table, matrix / unit)
    np.fill_diagonal(matrix, 1)
    return matrix


def get_correlation_unit(table: Table) -> float:
    return float(_parse_entries(table).diagonal[0].round())


def build_cross_block(table: Table, unit: float, first: Mask, second: Mask) -> Floats:
    """The correlations between two tables, whose rows with a value are the masks `first` and `second`."""
    keys, rows, columns, values = _parse_entries(table)
    indices = [convert_keys_to_indices([keys[i] for i in side]) for side in (rows, columns)]
    if indices[0] is None or indices[1] is None:
        raise table.make_error(
            "the bins of a block between two tables must be numbered 1, 2, ... Number them."
        )
    shape = (int(indices[0].max()) + 1, int(indices[1].max()) + 1)
    expected_shape = (len(first), len(second))
    is_complete = len(set(zip(rows, columns, strict=True))) == len(values) == shape[0] * shape[1]
    if sorted(shape) != sorted(expected_shape) or not is_complete:
        raise table.make_error(
            f"expected the {expected_shape[0]} x {expected_shape[1]} correlations between two tables, found "
            f"{len(values)} entries of {shape[0]} x {shape[1]}. "
            "Give the blocks in the order 11, 12, ..., 22, ..."
        )
    block = np.empty(shape)
    block[indices[0], indices[1]] = values / unit
    names = [axis.name.lower() for axis in table.axes]
    if shape[0] == shape[1] and sorted(names) != ["column", "row"]:
        raise table.make_error(
            "the axes of this square block are ambiguous. Name the first table's 'row', the other 'column'."
        )
    if shape != expected_shape or (shape[0] == shape[1] and names[0] == "column"):
        block = block.T
    return _check_correlation_range(table, block[np.ix_(first, second)])


def find_block_points(table: Table, bins: Bins) -> Mask | None:
    """The points that `table` covers, if its qualifiers or its bins identify them."""
    if (mask := find_qualified_points(table, bins)) is not None:
        return mask
    keys = _parse_entries(table).keys
    for rows in list_key_matches(keys, bins) if keys and convert_keys_to_indices(keys) is None else ():
        if sorted(rows[rows != NOT_FOUND]) == list(range(len(keys))):
            return np.not_equal(rows, NOT_FOUND)
    return None


def _is_titled_covariance(table: Table) -> bool:
    text = f"{table.name} {table.description} {table.columns[0].name}".lower()
    return "covariance" in text and "correlation" not in text


def _detect_correlation_unit(diagonal: Floats) -> float | None:
    """1 or 100 if that is all of `diagonal`, and otherwise `None`."""
    matching_units = (
        unit for unit in (1.0, 100.0) if diagonal.size and np.allclose(diagonal, unit, _ROUNDING_TOLERANCE, 0)
    )
    return next(matching_units, None)


def _check_correlation_range(table: Table, correlations: Floats) -> Floats:
    if (max_magnitude := abs(correlations).max()) > 1 + _ROUNDING_TOLERANCE:
        raise table.make_error(
            f"a correlation has the size {max_magnitude:g}, which exceeds 1. Correct the table."
        )
    return correlations


def _is_wide(table: Table) -> bool:
    return len(table.columns) == len(table.columns[0].values) > 1 and len(table.axes) == 1


def _index_long_form(table: Table) -> tuple[list[Key], Indices, Indices]:
    """The bins, and each entry's row and column index. Two variables are ordered x, y, x, y or x, x, y, y."""
    axes, half = table.axes, len(table.axes) // 2
    stems = [re.sub(r"\b[ij]\b|row|col(umn)?|[^a-z]", "", axis.name.lower()) for axis in axes]
    is_paired = stems[::2] == stems[1::2]
    first, second = (axes[::2], axes[1::2]) if is_paired else (axes[:half], axes[half:])
    index_by_key: dict[Key, int] = {}
    rows, columns = _index_bins(first, index_by_key), _index_bins(second, index_by_key)
    return list(index_by_key), rows, columns


def _index_bins(axes: Sequence[Axis], index_by_key: dict[Key, int]) -> Indices:
    """The index of each row's bin. New bins are added to `index_by_key`."""

    positions = []
    for axis in axes:
        cells = list(dict.fromkeys(axis.cells))
        positions.append(dict(zip(cells, parse_positions(cells), strict=True)))

    @cache
    def get_bin_index(*cells: Cell) -> int:
        return index_by_key.setdefault(
            tuple(map(dict.__getitem__, positions, cells, strict=True)), len(index_by_key)
        )

    return np.fromiter(map(get_bin_index, *(axis.cells for axis in axes), strict=True), np.intp)


def _index_wide_form(table: Table) -> tuple[list[Key], Indices, Indices]:
    keys: list[Key] = [(position,) for position in parse_positions(table.axes[0].cells)]
    if len(set(keys)) < len(keys):  # e.g. the same bins for two channels
        keys = [(parse_position(Cell(str(i))),) for i in range(len(keys))]
    columns, rows = np.divmod(np.arange(len(keys) ** 2), len(keys))
    return keys, rows, _find_column_order(table, keys)[columns]


def _find_column_order(table: Table, keys: list[Key]) -> Indices:
    """The index in `keys` of each column of a wide table: by its name or a qualifier, or else in turn."""
    index_by_label = {format_position(position): i for i, (position,) in enumerate(keys)}
    headings = ([column.name, *(value for _, value in column.qualifiers)] for column in table.columns)
    for labels in zip(*headings, strict=False):
        indices = find_bin_indices(
            (format_position(parse_position(Cell(label))) for label in labels), index_by_label
        )
        if sorted(indices) == list(range(len(keys))):
            return indices
    return np.arange(len(keys))


def _parse_entries(table: Table) -> _Entries:
    if (
        any(column.uncertainties for column in table.columns)
        or not table.axes
        or (len(table.axes) % 2 and not _is_wide(table))
    ):
        raise table.make_error("this is not a matrix. Give a table with a value for each pair of bins.")
    value_columns = table.columns if _is_wide(table) else table.select_columns(None, "FILE#COLUMN")
    keys, rows, columns = _index_wide_form(table) if _is_wide(table) else _index_long_form(table)
    values = np.concatenate([_parse_values(column) for column in value_columns])
    is_present = np.array([text not in MISSING for column in value_columns for text in column.values])
    # Drop the bins without entries.
    pairs = np.column_stack([rows, columns])[is_present]
    used_bins = np.unique(pairs).tolist()
    new_indices = np.zeros(len(keys), np.intp)
    new_indices[used_bins] = range(len(used_bins))
    rows, columns = new_indices[pairs].T
    return _Entries([keys[i] for i in used_bins], rows, columns, values[is_present])


def _parse_values(column: Column) -> Floats:
    values, is_percent = parse_finite_cells(join_lines(column.values), column.locate_row)
    return np.where(is_percent, values / 100, values)


def _build_square_matrix(table: Table, entries: _Entries, bins: Bins, has_value: Mask) -> Floats:
    keys, rows, columns, values = entries
    bin_count = len(keys)
    incomplete_error = table.make_error(
        f"this is neither a square matrix nor a triangle of one: {len(values)} entries for "
        f"{len(np.unique(rows))} x {len(np.unique(columns))} bins. Give an entry for each pair of points."
    )
    if not bin_count or 2 * len(values) < bin_count * (bin_count + 1):
        raise incomplete_error
    matrix = np.full((bin_count, bin_count), np.nan)
    matrix[rows, columns] = values
    if not np.array_equal(matrix[rows, columns], values):  # an entry that repeats another counts once
        raise table.make_error(
            "a pair of bins has several entries that differ. Number the bins 1, 2, ... to make them unique."
        )
    matrix = fill_zero_triangle(matrix)
    matrix = fill_from_transpose(matrix, np.isnan(matrix))
    if np.isnan(matrix).any():
        raise incomplete_error
    # Published matrices have few digits. Averaging removes an asymmetry that rounding can explain.
    uncertainties = np.sqrt(abs(matrix.diagonal()))
    is_rounding = abs(matrix - matrix.T) <= _ROUNDING_TOLERANCE * np.outer(uncertainties, uncertainties)
    matrix = np.where(is_rounding, (matrix + matrix.T) / 2, matrix)
    check_symmetric(table.location, matrix)
    data_variables = {name.lower() for name in get_bin_edges(bins)} - {"bin"}
    names_variable = any(axis.units or simplify_name(axis.name) in data_variables for axis in table.axes)
    order = find_matrix_rows(table.location, keys, bins, has_value, names_variable=names_variable)
    return matrix[np.ix_(order, order)]
