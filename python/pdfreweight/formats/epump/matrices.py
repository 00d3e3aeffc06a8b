"""The matrices that end a .data file of error type 2 or 3."""

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.covariance import check_covariance
from pdfreweight.formats.epump.line_cursor import LineCursor
from pdfreweight.formats.epump.line_index import LineIndex
from pdfreweight.formats.files import Floats
from pdfreweight.formats.matrices import fill_from_transpose, fill_zero_triangle, mirror_triangle

_CORRELATION_ROUNDING = 1e-3


def read_correlations(cursor: LineCursor, point_count: int) -> Floats:
    label, rows = cursor.read_label(), cursor.read_rows()
    indices = rows[0].cells[:2] if rows and len(rows[0].cells) > 2 else [""]
    is_pair_list = "Matrix" not in label and all(cell.isdecimal() and cell.strip("0") for cell in indices)
    matrix = (
        _parse_pair_list(cursor, rows, point_count)
        if is_pair_list
        else _parse_square_matrix(cursor, rows, point_count)
    )
    if abs(matrix).max() > 1 + _CORRELATION_ROUNDING or matrix.diagonal().min() < 1 - _CORRELATION_ROUNDING:
        raise cursor.build_error(rows[0], "correlations must lie between -1 and 1, with 1 on the diagonal.")
    return _symmetrise_matrix(cursor, matrix)


def read_covariance(cursor: LineCursor, point_count: int) -> Floats:
    label = " ".join(cursor.read_line("the covariance").cells)
    if "inverse" not in label.lower():
        return _symmetrise_matrix(cursor, _parse_square_matrix(cursor, cursor.read_rows(), point_count))
    upper_rows = [_read_inverse_row(cursor, index, point_count - index) for index in range(point_count)]
    inverse = np.zeros((point_count, point_count))
    for index, row in enumerate(upper_rows):
        inverse[index, index:] = row
    try:
        inverse_factor = np.linalg.inv(np.linalg.cholesky(mirror_triangle(inverse, "upper")))
    except np.linalg.LinAlgError:
        raise InputError(
            f"{cursor.path}: the inverse covariance is not positive definite. "
            "Give it with more digits, or give the covariance itself."
        ) from None
    covariance: Floats = inverse_factor.T @ inverse_factor
    return covariance


def _read_inverse_row(cursor: LineCursor, row_index: int, length: int) -> Floats:
    description = f"row {row_index + 1} of the inverse covariance"
    cursor.read_line(description)  # its label, which may be a bare number
    rows, cell_count = [], 0
    while cell_count < length:
        rows.append(cursor.read_line(f"the end of {description}"))
        cell_count += len(rows[-1].cells)
    if cell_count != length or not rows[-1].is_numeric():
        raise cursor.build_error(
            rows[-1],
            f"{description} must be a label line and then {length} numbers, from the diagonal onwards.",
        )
    return cursor.parse_numbers(rows)


def _parse_square_matrix(cursor: LineCursor, rows: LineIndex, point_count: int) -> Floats:
    numbers = cursor.parse_numbers(rows)
    if len(numbers) != point_count * point_count:
        raise InputError(
            f"{cursor.path}: the {point_count} points must be followed by a label "
            f"and a matrix of {point_count**2} numbers, but there are {len(numbers)}. "
            "Check the error type, and give the whole matrix."
        )
    return numbers.reshape(point_count, point_count)


def _parse_pair_list(cursor: LineCursor, rows: LineIndex, point_count: int) -> Floats:
    """Parse lines `a b rho`, in any order, that cover at least one triangle."""
    missing_pair_error = InputError(
        f"{cursor.path}: some pairs of the {point_count} points have no correlation. List them all."
    )
    if len(rows) < point_count * (point_count - 1) // 2:
        raise missing_pair_error
    table = cursor.parse_numbers(rows, 0, 3).reshape(-1, 3)
    if not (is_in_range := np.isin(table[:, :2], np.arange(1, point_count + 1)).all(axis=1)).all():
        raise cursor.build_error(
            rows[is_in_range.argmin()], f"a correlation must name two points from 1 to {point_count}."
        )
    row_indices, column_indices = table[:, :2].astype(int).T - 1
    matrix = np.where(np.eye(point_count), 1, np.nan)
    matrix[row_indices, column_indices] = table[:, 2]
    if (is_conflicting := matrix[row_indices, column_indices] != table[:, 2]).any():
        raise cursor.build_error(
            rows[is_conflicting.argmax()], "this pair is given again with another value. Keep one."
        )
    matrix = fill_from_transpose(matrix, np.isnan(matrix))
    if np.isnan(matrix).any():
        raise missing_pair_error
    return matrix


def _symmetrise_matrix(cursor: LineCursor, matrix: Floats) -> Floats:
    """Fill an all-zero triangle. Within rounding, the lower triangle takes precedence, as in ePump."""
    filled = fill_zero_triangle(matrix)
    check_covariance(cursor.path, filled)
    return mirror_triangle(filled, "lower")
