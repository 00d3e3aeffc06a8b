"""A .theory file: a labelled block of predictions for each member."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.line_cursor import LineCursor
from pdfreweight.model.measurement import Predictions


def read_theory(path: Path, shape: tuple[int, int] | None = None) -> Predictions:
    """`shape` is the (members, points) of an .in file. By default it is inferred from the labels."""
    cursor = LineCursor(path)
    cursor.read_label()
    column = (
        cursor.parse_integer(cursor.read_line("the number of the theory column"), 0, "the theory column") - 1
    )
    body = cursor.read_remaining()
    is_row = body.match_numeric(column + 1)
    blocks = _find_row_blocks(is_row)
    if shape is not None and len(blocks) != shape[0] and len(body) == shape[0] * (shape[1] + 1):
        # Labels that look like rows, such as bare member numbers, are identified by their line index.
        is_row = np.tile(np.arange(shape[1] + 1) > 0, shape[0])
        blocks = _find_row_blocks(is_row)
    if len(blocks) < 2:
        raise InputError(
            f"{path}: found no blocks for the error members. Start each member with a line of text, "
            f"and give it a row of at least {column + 1} numbers per point, separated by whitespace."
        )
    n_members, n_points = shape or (len(blocks), len(blocks[0]))
    origin = "the .in file" if shape else "member 0"
    for member, block in enumerate(blocks):
        if len(block) != n_points:
            raise cursor.build_error(
                body[block[-1]],
                f"member {member} ends after {len(block)} points, but {origin} "
                f"has {n_points}. Correct that number, or the next line if it is meant as a row.",
            )
    if len(blocks) != n_members:
        raise InputError(
            f"{path}: there are {len(blocks)} members, but the {n_members // 2} pairs of the .in file "
            f"make {n_members}. Correct the number of pairs, or give the predictions of that set."
        )
    values = cursor.parse_column(body.select_lines(is_row), column)
    return Predictions(values.reshape(n_members, n_points))


def _find_row_blocks(is_row: NDArray[np.bool_]) -> list[range]:
    edges = np.flatnonzero(np.diff(is_row, prepend=False, append=False))
    return [range(*pair) for pair in edges.reshape(-1, 2).tolist()]
