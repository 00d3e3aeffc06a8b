"""Assembling the correlation matrix of joined tables."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.hepdata.matrix import (
    build_correlation_matrix,
    build_cross_block,
    find_block_points,
    get_correlation_unit,
)
from pdfreweight.formats.hepdata.matrix_scope import mentions_systematics
from pdfreweight.formats.hepdata.points import Points
from pdfreweight.formats.hepdata.table import Mask, Table
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.records import Bins, select_bins

MAX_POINTS = 30_000


def assemble_correlations(matrices: Sequence[Table], parts: Sequence[Points], bins: Bins) -> Floats:
    return _assemble_matrices(matrices, [part.has_value for part in parts], bins)


def assemble_uncorrelated_part(matrices: Sequence[Table], data: Measurement) -> Floats:
    """The correlations of the otherwise uncorrelated uncertainties of `data`, which has another format."""
    if data.n_sources and (table := next(filter(mentions_systematics, matrices), None)):
        raise table.make_error(
            f"the correlations include systematic uncertainties, but those of {data.name} have their own. "
            "Mark the ones that the matrix covers as uncorrelated, with `systematics`."
        )
    _, point_counts = np.unique(data.bins.get("table", np.ones(len(data))), return_counts=True)
    return _assemble_matrices(matrices, [np.ones(count, bool) for count in point_counts], data.bins)


def _assemble_matrices(matrices: Sequence[Table], row_masks: Sequence[Mask], bins: Bins) -> Floats:
    """`matrices` is one for all tables, or blocks. `row_masks` marks each table's rows that have a value."""
    if len(matrices) == 1:
        return build_correlation_matrix(matrices[0], bins, np.concatenate(row_masks))
    if sum(mask.sum() for mask in row_masks) > MAX_POINTS:
        raise matrices[0].make_error(
            f"the limit for correlation matrices is {MAX_POINTS} points. Split the data."
        )
    matrix = _assemble_labelled_blocks(matrices, row_masks, bins)
    return _assemble_ordered_blocks(matrices, row_masks, bins) if matrix is None else matrix


def _assemble_labelled_blocks(
    matrices: Sequence[Table], row_masks: Sequence[Mask], bins: Bins
) -> Floats | None:
    """The block-diagonal matrix, if the labels of `matrices` assign each point to exactly one of them."""
    masks = [mask for table in matrices if (mask := find_block_points(table, bins)) is not None]
    if len(masks) < len(matrices) or (np.sum(masks, axis=0) != 1).any():
        return None
    table_indices = np.repeat(np.arange(len(row_masks)), [mask.sum() for mask in row_masks])
    matrix = np.zeros((len(masks[0]), len(masks[0])))
    for table, mask in zip(matrices, masks, strict=True):
        index = int(table_indices[mask.argmax()])
        has_value = row_masks[index] if np.array_equal(mask, table_indices == index) else mask[mask]
        matrix[np.ix_(mask, mask)] = build_correlation_matrix(table, select_bins(bins, mask), has_value)
    return matrix


def _assemble_ordered_blocks(matrices: Sequence[Table], row_masks: Sequence[Mask], bins: Bins) -> Floats:
    """`matrices` is one for each table, or the upper blocks 11, 12, ..., 22, ..."""
    table_count = len(row_masks)
    if len(matrices) not in (table_count, table_count * (table_count + 1) // 2):
        raise InputError(
            f"{matrices[0].location}: {len(matrices)} correlation matrices do not fit {table_count} "
            "table(s). Give one for all, for each, for each pair, or for each bin that a qualifier names; or "
            "assign them with the `systematics` rule PATTERN=matrix:N."
        )
    offsets = np.cumsum([0, *(mask.sum() for mask in row_masks)])
    row_slices = [slice(offsets[i], offsets[i + 1]) for i in range(table_count)]
    pairs = (
        [(i, i) for i in range(table_count)]
        if len(matrices) == table_count
        else combinations_with_replacement(range(table_count), 2)
    )
    matrix, unit = np.zeros((offsets[-1], offsets[-1])), 1.0
    for (i, j), table in zip(pairs, matrices, strict=True):
        if i == j:
            table_bins = {name: column[row_slices[i]] for name, column in bins.items()}
            block = build_correlation_matrix(table, table_bins, row_masks[i])
            unit = get_correlation_unit(table)
        else:
            block = build_cross_block(table, unit, row_masks[i], row_masks[j])
        matrix[row_slices[i], row_slices[j]], matrix[row_slices[j], row_slices[i]] = block, block.T
    return matrix
