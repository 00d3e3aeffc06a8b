"""Reading the covariance matrix of a measurement."""

import re
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.arrays import ARRAY_SUFFIXES, read_matrix
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.files import Floats, PathLike
from pdfreweight.formats.matrices import check_symmetric
from pdfreweight.formats.numerals import is_number, parse_number
from pdfreweight.formats.table import Table, is_index_sequence, read_table
from pdfreweight.model.bin_variables import normalise_label
from pdfreweight.model.records import Bins


def read_covariance(path: PathLike, bins: Bins | None = None) -> Floats:
    """Read a symmetric (points, points) matrix from a text table, a .npy or a .npz file.

    If its rows have labels, they are put in the order of the points of `bins`.
    """
    path, labels = Path(path), None
    if path.suffix.lower() in ARRAY_SUFFIXES:
        matrix = read_matrix(path, "covariance")
    else:
        matrix, labels = _read_text_matrix(path)
    check_covariance(path, matrix)
    return matrix if labels is None else _order_by_labels(path, matrix, labels, bins or {})


def _order_by_labels(path: Path, matrix: Floats, labels: list[str], bins: Bins) -> Floats:
    if not bins and is_index_sequence(
        np.array([parse_number(label) if is_number(label) else -1 for label in labels])
    ):
        return matrix
    from pdfreweight.formats.hepdata.bins import parse_position
    from pdfreweight.formats.hepdata.matrix_order import Key, convert_keys_to_indices, find_matrix_rows
    from pdfreweight.formats.hepdata.table import Cell

    # pandas writes an interval as (0.0, 0.5].
    texts = (re.sub(r"^[(\[]([^,]+),\s?([^,]+)[)\]]$", r"\1 to \2", label) for label in labels)
    keys: list[Key] = [(parse_position(Cell(text)),) for text in texts]
    if bins and len(set(keys)) == len(keys):
        order = find_matrix_rows(str(path), keys, bins, np.ones(len(next(iter(bins.values()))), bool))
    else:
        indices = convert_keys_to_indices(keys) if len(set(keys)) == len(keys) else None
        order = np.arange(len(keys)) if indices is None else np.argsort(indices)
    return matrix[np.ix_(order, order)]


def check_covariance(path: Path, matrix: Floats) -> None:
    row_count, column_count = matrix.shape
    if row_count != column_count:
        raise InputError(
            f"{path}: the covariance has {row_count} rows and {column_count} columns. "
            "Give the full square matrix; number its rows and columns in order, or not at all."
        )
    variances = matrix.diagonal()
    if variances.min() < 0:
        row = variances.argmin()
        raise InputError(f"{path}: the variance in row {row + 1} is {variances[row]}. It cannot be negative.")
    check_symmetric(path, matrix)


def _has_column_indices(names: list[str]) -> bool:
    """Whether `names` is a non-numeric corner cell followed by consecutive indices from 0 or 1."""
    corner_cell, *column_names = names
    if is_number(corner_cell) or not column_names or not all(map(is_number, column_names)):
        return False
    return is_index_sequence(np.array([parse_number(name) for name in column_names]))


def _is_header(names: list[str]) -> bool:
    """'a,1,2' may be a labelled data row, so a header needs the index 0, or a corner such as '' or 'bin'."""
    return _has_column_indices(names) and (
        not names[0] or names[1] == "0" or parse_column_name(names[0]).role is Role.BIN
    )


def _has_labelled_rows(table: Table) -> bool:
    """Whether the first column repeats the labels of the header, in any order."""
    column_labels = sorted(map(normalise_label, table.names[1:]))
    return len(table.rows) == len(column_labels) and column_labels == sorted(
        map(normalise_label, _get_row_labels(table))
    )


def _get_row_labels(table: Table) -> list[str]:
    return [
        f"{label:.15g}" if isinstance(label, float) else label for label in table.parse_labels(0).tolist()
    ]


def _read_text_matrix(path: Path) -> tuple[Floats, list[str] | None]:
    """The matrix, with its columns in the order of its rows, and the labels of the rows if there are any."""
    table = read_table(path, _is_header)
    if not table.names and len(table.rows) == len(table.columns) and not is_number(table.get_cell(0, 0)):
        # With row labels, an extra row is the header.
        table = read_table(path, lambda names: not is_number(names[0]) and all(map(is_number, names[1:])))
    width, row_labels, is_labelled = len(table.columns), _get_row_labels(table), _has_labelled_rows(table)
    has_label_column = is_labelled or (
        width == len(table.rows) + 1
        and (is_index_sequence(table.parse_labels(0)) or not any(map(is_number, row_labels)))
    )
    columns = list(range(has_label_column, width))
    column_by_label = {normalise_label(name): j for j, name in enumerate(table.names) if j}
    if is_labelled and len(column_by_label) == len(columns):
        columns = [column_by_label[normalise_label(label)] for label in row_labels]
    matrix = table.parse_matrix(columns).T
    if not table.names and len(matrix) == width + 1 and is_index_sequence(matrix[0]):
        matrix = matrix[1:]
    column_labels = table.names[has_label_column:]
    # An index or an empty first column says less than text in the header.
    is_row_index = not any(row_labels) or all(map(is_number, row_labels))
    prefers_header = not has_label_column or (
        is_row_index and not any(map(is_number, column_labels or ["0"]))
    )
    return np.ascontiguousarray(matrix), (column_labels if prefers_header else row_labels) or None
