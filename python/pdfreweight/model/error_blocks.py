"""Conversion of block matrices to the blocks of the core's data set."""

from itertools import pairwise

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import as_matrix
from pdfreweight.model.block_matrix import Block, BlockMatrix, Matrix, split_rows


def build_error_blocks(correlated: Matrix | None, covariance: Matrix | None) -> list[_core.ErrorBlock] | None:
    """`None` if the matrices must be passed as arrays, as is the case with a dense covariance."""
    layout = correlated if covariance is None else covariance
    if not isinstance(layout, BlockMatrix) or (correlated is not None and len(correlated) != len(layout)):
        return None
    correlated = np.empty((len(layout), 0)) if correlated is None else correlated
    blocks = list(split_rows(correlated, layout.offsets))

    # The core requires each systematic to be in a block, so the first one takes those that shift no point.
    is_in_first = np.ones(correlated.shape[1], bool)
    for block in blocks[1:]:
        is_in_first[block.columns] = False
    is_in_first[blocks[0].columns] = True
    columns = np.flatnonzero(is_in_first)
    values = np.zeros((len(blocks[0].values), len(columns)))
    values[:, columns.searchsorted(blocks[0].columns)] = blocks[0].values
    blocks[0] = Block(columns, values)

    return [
        _core.ErrorBlock(
            end - first,
            as_matrix(block.values, "correlated", "points, sources"),
            block.columns.tolist(),
            None if covariance is None else as_matrix(layout_block.values, "covariance", "points, points"),
        )
        for block, layout_block, (first, end) in zip(
            blocks, layout.blocks, pairwise(layout.offsets), strict=True
        )
    ]
