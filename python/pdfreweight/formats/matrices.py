"""Completing and validating symmetric matrices."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.formats.files import Floats, PathLike


def mirror_triangle(matrix: Floats, triangle: Literal["lower", "upper"]) -> Floats:
    """The symmetric matrix that has the diagonal and the given triangle of `matrix`."""
    is_lower = np.tri(len(matrix), dtype=bool)
    return (
        np.where(is_lower, matrix, matrix.T) if triangle == "lower" else np.where(is_lower, matrix.T, matrix)
    )


def fill_zero_triangle(matrix: Floats) -> Floats:
    """If all entries on one side of the diagonal are zero, replace them with those of the other side."""
    if not np.triu(matrix, 1).any():
        return mirror_triangle(matrix, "lower")
    return matrix if np.tril(matrix, -1).any() else mirror_triangle(matrix, "upper")


def fill_from_transpose(matrix: Floats, is_missing: NDArray[np.bool_]) -> Floats:
    """Replace each entry (i, j) for which `is_missing` is true with the entry (j, i)."""
    return np.where(is_missing, matrix.T, matrix)


def check_symmetric(location: PathLike, matrix: Floats) -> None:
    """Raise `InputError`, prefixed with `location`, unless `matrix` passes the core's symmetry test."""
    with execution_context as execution:
        asymmetry = _core.find_asymmetry(np.ascontiguousarray(matrix), execution)
    if asymmetry is not None:
        row, column = asymmetry
        raise InputError(
            f"{location}: the matrix is not symmetric: row {row + 1}, column {column + 1} is "
            f"{matrix[row, column]}, but the transposed entry is {matrix[column, row]}. Give both triangles."
        )
