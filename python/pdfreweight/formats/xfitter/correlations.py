"""&StatCorr files: matrices between the points of one data set, or of two."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.bins import NOT_FOUND, find_bin_indices
from pdfreweight.formats.files import Floats
from pdfreweight.formats.matrices import fill_from_transpose, mirror_triangle
from pdfreweight.formats.xfitter.namelist import NamelistFile, NamelistGroup
from pdfreweight.formats.xfitter.table import Table

STATISTICAL = "Statistical correlations"
SYSTEMATIC = "Systematic correlations"
SYSTEMATIC_COVARIANCE = "Systematic covariance matrix"
FULL = "Full correlation matrix"
FULL_COVARIANCE = "Full covariance matrix"
CORRELATION_TYPES = (STATISTICAL, SYSTEMATIC, FULL)
DESCRIBED_ROLES = {  # the uncertainties that each type of matrix describes
    STATISTICAL: {"stat"},
    SYSTEMATIC: {"uncor"},
    SYSTEMATIC_COVARIANCE: {"uncor"},
    FULL: {"stat", "uncor"},
    FULL_COVARIANCE: {"stat", "uncor"},
}
HEADER_KEYS = """Name1 Name2 NIdColumns1 NIdColumns2 IdColumns1 IdColumns2 NCorr NBins1 NBins2
    MatrixFormatIsTable MatrixType"""
MAX_POINTS = 30_000  # the core's limit for a dense covariance
MAX_ASYMMETRY = 0.05  # as a correlation; files that come with xFitter have misprints of 0.02
CUT_POINT = -2  # negative, and distinct from NOT_FOUND


class MatrixEntries(NamedTuple):
    """One file's entries between the points that pass the cuts."""

    path: Path
    matrix_type: str
    table_indices: tuple[int, int]
    points: tuple[NDArray[np.intp], NDArray[np.intp]]
    values: Floats
    notes: list[str]


def read_matrix_entries(
    path: Path, tables: Sequence[Table], masks: Sequence[NDArray[np.bool_]]
) -> MatrixEntries:
    file = NamelistFile(path)
    header = file.get_group("StatCorr", required=True)
    header.check_keys(HEADER_KEYS)
    matrix_type = header.match_choice("MatrixType", header.get_value("MatrixType", str), DESCRIBED_ROLES)
    first, second = (find_table_index(header, header.get_value(f"Name{side}", str), tables) for side in "12")
    id_columns = [
        header.get_first_values(f"IdColumns{side}", str, header.get_count(f"NIdColumns{side}"))
        for side in "12"
    ]
    n1, n2 = map(len, id_columns)

    def match_points(table_index: int, names: list[str], coordinates: Floats) -> NDArray[np.intp]:
        return find_point_indices(header, tables[table_index], masks[table_index], names, coordinates)

    if header.get_value("MatrixFormatIsTable", bool, False):
        cells, notes = file.read_table(header.get_count("NBins1") + n2, header.get_count("NBins2") + n1)
        axes = (
            match_points(first, id_columns[0], cells[n2:, :n1]),
            match_points(second, id_columns[1], cells[:n2, n1:].T),
        )
        rows, columns = (grid.ravel() for grid in np.meshgrid(*axes, indexing="ij"))
        values = cells[n2:, n1:].ravel()
    else:
        count = header.get_count("NCorr", 0) or header.get_count("NBins1", 0) * header.get_count("NBins2", 0)
        cells, notes = file.read_table(count or header.get_count("NCorr"), n1 + n2 + 1)
        rows, columns = (
            match_points(first, id_columns[0], cells[:, :n1]),
            match_points(second, id_columns[1], cells[:, n1:-1]),
        )
        values = cells[:, -1]

    is_used = (rows >= 0) & (columns >= 0)
    rows, columns, values = rows[is_used], columns[is_used], values[is_used]
    if matrix_type in CORRELATION_TYPES:
        diagonal = values[(rows == columns) & (first == second)]
        if np.any(np.abs(values) > 1.001) or np.any(np.abs(diagonal - 1) > 0.001):
            raise header.build_error(
                "needs correlations from -1 to 1, with 1 on the diagonal, and not in percent."
            )
    return MatrixEntries(path, matrix_type, (first, second), (rows, columns), values, notes)


def find_table_index(header: NamelistGroup, name: str, tables: Sequence[Table]) -> int:
    names = [table.name for table in tables]
    if names.count(name) != 1:
        raise header.build_error(
            f"names {name!r}, which must be the Name of exactly one data file out of {names}."
        )
    return names.index(name)


def find_point_indices(
    header: NamelistGroup, table: Table, mask: NDArray[np.bool_], names: list[str], coordinates: Floats
) -> NDArray[np.intp]:
    """For each row of `coordinates`, the point's index after the cuts, or CUT_POINT or NOT_FOUND."""
    if missing := [name for name in names if name not in table.bins]:
        raise header.build_error(f"names {missing[0]!r}, which is not a Bin column of {table.path}.")
    table_coordinates = np.column_stack([table.bins[name] for name in names])
    point_indices = {tuple(coordinate): i for i, coordinate in enumerate(table_coordinates[mask].tolist())}
    if len(point_indices) < mask.sum():
        raise header.build_error(f"cannot distinguish the points of {table.path} by {names}. Add IdColumns.")
    point_indices = dict.fromkeys(map(tuple, table_coordinates[~mask].tolist()), CUT_POINT) | point_indices
    points = find_bin_indices(map(tuple, coordinates.tolist()), point_indices)
    # Unknown points are allowed only if the matrix also covers every point that passes the cuts.
    if NOT_FOUND in points and len(np.unique(points[points >= 0])) < mask.sum():
        coordinate = coordinates[np.argmax(points == NOT_FOUND)].tolist()
        raise header.build_error(
            f"has a point at {names} = {coordinate}, but {table.path} has none. Match the digits."
        )
    return points


def assemble_matrices(
    files: Sequence[MatrixEntries], row_offsets: dict[int, int], size: int, notes: list[str]
) -> dict[str, Floats]:
    """A symmetric matrix of each type. `row_offsets` has the first row of each data set."""
    if files and size > MAX_POINTS:
        raise InputError(f"{files[0].path}: it links {size:,} points, and the limit is {MAX_POINTS:,}.")
    matrices = {
        matrix_type: np.zeros((size, size))
        for matrix_type in dict.fromkeys(file.matrix_type for file in files)
    }
    for file_index, file in enumerate(files):
        for other in files[:file_index]:
            same_block = set(other.table_indices) == set(file.table_indices)
            if (
                same_block
                and other.matrix_type != file.matrix_type
                and DESCRIBED_ROLES[other.matrix_type] & DESCRIBED_ROLES[file.matrix_type]
            ):
                raise InputError(
                    f"{file.path} and {other.path} describe the same uncertainties. Keep one of them."
                )
        matrix, values = matrices[file.matrix_type], file.values
        rows, columns = (
            points + row_offsets[i] for i, points in zip(file.table_indices, file.points, strict=True)
        )
        previous = matrix[rows, columns]
        matrix[rows, columns] = values
        conflicting = np.where(previous == 0, matrix[rows, columns], previous)
        if np.any(values != conflicting):
            i = np.argmax(values != conflicting)
            raise InputError(
                f"{file.path}: the points {rows[i] + 1} and {columns[i] + 1} have both {values[i]:g} and "
                f"{conflicting[i]:g}. Keep one entry."
            )
    paths = {file.matrix_type: file.path for file in files}
    return {
        matrix_type: symmetrise_matrix(matrix, matrix_type, paths[matrix_type], notes)
        for matrix_type, matrix in matrices.items()
    }


def symmetrise_matrix(matrix: Floats, matrix_type: str, path: Path, notes: list[str]) -> Floats:
    """The upper triangle takes precedence, as in xFitter. Its zeros are filled from the lower one."""
    symmetric = mirror_triangle(fill_from_transpose(matrix, matrix == 0), "upper")
    rows, columns = np.nonzero((matrix != 0) & ~np.isclose(matrix, symmetric, rtol=1e-5, atol=0))
    if len(rows):
        errors = (
            np.ones(len(matrix)) if matrix_type in CORRELATION_TYPES else np.sqrt(np.abs(np.diag(matrix)))
        )
        excess = np.abs(matrix - symmetric)[rows, columns] - MAX_ASYMMETRY * errors[rows] * errors[columns]
        i, j = rows[np.argmax(excess)], columns[np.argmax(excess)]
        mismatch = f"the points {j + 1} and {i + 1} have both {matrix[j, i]:g} and {matrix[i, j]:g}"
        if excess.max() > 0:
            raise InputError(f"{path}: {mismatch}. Make the matrix symmetric, or give one triangle.")
        notes.append(f"{path.name}: {mismatch}; as in xFitter, the upper triangle is used")
    return symmetric
