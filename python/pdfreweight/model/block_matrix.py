"""The systematics and the covariance of joined tables, stored without the zeros between the tables."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from pdfreweight._arrays import Floats, make_read_only_view

type Indices = NDArray[np.intp]

MAX_DENSE_SIZE = 65536  # up to this number of entries, a dense matrix is faster than blocks


class Block(NamedTuple):
    """Consecutive rows of a matrix, which are zero outside `columns`."""

    columns: Indices  # distinct
    values: Floats  # (rows, len(columns))


class BlockMatrix(NDArrayOperatorsMixin):
    """A stack of blocks. It acts as a read-only NumPy array, which it builds on the first such use."""

    ndim = 2

    def __init__(self, blocks: Iterable[Block], column_count: int) -> None:
        self.blocks = tuple(blocks)
        self.offsets = (0, *accumulate(len(block.values) for block in self.blocks))
        self.shape = (self.offsets[-1], column_count)

    @cached_property
    def dense(self) -> Floats:
        return make_read_only_view(_fill_blocks(self.blocks, np.arange(self.shape[1])))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.dense, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        arrays = (entry.dense if isinstance(entry, BlockMatrix) else entry for entry in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self.dense, name)

    def __getitem__(self, key: Any) -> Any:
        return self.dense[key]

    def __len__(self) -> int:
        return self.shape[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return BlockMatrix, (self.blocks, self.shape[1])

    def __repr__(self) -> str:
        return f"<BlockMatrix of shape {self.shape}: {len(self.blocks)} blocks>"


type Matrix = Floats | BlockMatrix


def _fill_blocks(blocks: Sequence[Block], all_columns: Indices) -> Floats:
    """The dense stack of `blocks` in `all_columns`, which is ascending and includes theirs."""
    offsets = [0, *accumulate(len(block.values) for block in blocks)]
    dense = np.zeros((offsets[-1], len(all_columns)))
    for (columns, values), (first, end) in zip(blocks, pairwise(offsets), strict=True):
        dense[first:end, all_columns.searchsorted(columns)] = values
    return dense


def stack_blocks(blocks: Iterable[Block], column_count: int) -> Matrix:
    """An array if it is small or the blocks fill most of it, and else a `BlockMatrix`."""
    matrix = BlockMatrix((block for block in blocks if len(block.values)), column_count)
    size, stored_size = len(matrix) * column_count, sum(block.values.size for block in matrix.blocks)
    return matrix.dense if size <= MAX_DENSE_SIZE or size < 2 * stored_size else matrix


def get_blocks(matrix: Matrix | None, row_count: int = 0) -> tuple[Block, ...]:
    """`None` stands for `row_count` rows of zeros."""
    if isinstance(matrix, BlockMatrix):
        return matrix.blocks
    values = np.empty((row_count, 0)) if matrix is None else matrix
    return (Block(np.arange(values.shape[1]), values),)


def split_rows(matrix: Matrix, offsets: Sequence[int]) -> Iterator[Block]:
    """A block for each range of rows between two `offsets`, with its non-zero columns in ascending order."""
    blocks = get_blocks(matrix)
    starts = [0, *accumulate(len(block.values) for block in blocks)]
    for first, end in pairwise(offsets):
        pieces = [
            Block(
                blocks[index].columns,
                blocks[index].values[max(first - starts[index], 0) : end - starts[index]],
            )
            for index in range(bisect_right(starts, first) - 1, bisect_left(starts, end))
        ]
        columns = np.array(sorted({j for piece in pieces for j in piece.columns.tolist()}), np.intp)
        values = _fill_blocks(pieces, columns)
        is_used = values.any(axis=0)
        yield Block(columns[is_used], values.compress(is_used, axis=1))


def select_rows(matrix: Matrix, rows: NDArray[Any], *, is_square: bool = False) -> Matrix:
    """The rows that a mask or indices select. `is_square` selects the same columns of a covariance."""
    if isinstance(matrix, BlockMatrix):
        indices = np.arange(len(matrix))[rows]
        block_indices = np.searchsorted(matrix.offsets, indices, "right") - 1
        starts = np.flatnonzero(np.diff(block_indices, prepend=-1)).tolist()
        if len(set(block_indices.tolist())) == len(starts):  # the rows of each block stay adjacent
            blocks = []
            for first, end in pairwise([*starts, len(indices)]):
                columns, values = matrix.blocks[block_indices[first]]
                block_rows = indices[first:end] - matrix.offsets[block_indices[first]]
                if is_square and len(columns):
                    blocks.append(Block(np.arange(first, end), values[np.ix_(block_rows, block_rows)]))
                else:
                    blocks.append(Block(columns, values[block_rows]))
            return stack_blocks(blocks, len(indices) if is_square else matrix.shape[1])
    return matrix[np.ix_(rows, rows)] if is_square else matrix[rows]


def scale_matrix(matrix: Matrix, factor: float) -> Matrix:
    if not isinstance(matrix, BlockMatrix):
        return factor * matrix
    return BlockMatrix(
        (Block(columns, factor * values) for columns, values in matrix.blocks), matrix.shape[1]
    )


def append_columns(matrix: Matrix | None, new_columns: Floats) -> Matrix:
    if not isinstance(matrix, BlockMatrix):
        return new_columns if matrix is None else np.hstack([matrix, new_columns])
    indices = matrix.shape[1] + np.arange(new_columns.shape[1])
    blocks = (
        Block(np.concatenate([columns, indices]), np.hstack([values, new_columns[first:end]]))
        for (columns, values), (first, end) in zip(matrix.blocks, pairwise(matrix.offsets), strict=True)
    )
    return BlockMatrix(blocks, matrix.shape[1] + len(indices))


def extract_column(matrix: Matrix, column: int) -> Floats:
    return np.concatenate(
        [values[:, columns == column].sum(axis=1) for columns, values in get_blocks(matrix)]
    )


def compute_squared_row_norms(matrix: Matrix) -> Floats:
    if isinstance(matrix, BlockMatrix):
        return np.concatenate([compute_squared_row_norms(block.values) for block in matrix.blocks])
    norms: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return norms


def extract_diagonal(covariance: Matrix) -> Floats:
    return np.concatenate(
        [values.diagonal() if values.size else np.zeros(len(values)) for _, values in get_blocks(covariance)]
    )
