"""Parsing the numbers of one block of a YODA file."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.formats.fortran_numbers import parse_finite_numbers
from pdfreweight.theory.events.histogram import MAX_BIN_COUNT
from pdfreweight.theory.events.sections import Section, decode_text

_MAX_BLOCK_BYTES = 4 * 2**20
_REMEDY = "The file is damaged; write it again."
_UNDEFINED_CELLS = {"nan", "-nan", "inf", "-inf", "---"}


class Block(NamedTuple):
    """Each array has an entry per bin, which is NaN where the file has no finite number."""

    low: Floats
    high: Floats
    heights: Floats
    errors: Floats


class _Body(NamedTuple):
    section: Section
    lists: dict[str, str]  # the lines `KEY: [ITEMS]`
    rows: list[list[str]]

    def parse_cells(self, cells: list[str]) -> Floats:
        is_undefined = np.array([cell in _UNDEFINED_CELLS for cell in cells], bool)
        numbers = ["0" if cell in _UNDEFINED_CELLS else cell for cell in cells]
        return np.where(is_undefined, np.nan, parse_finite_numbers(numbers, self.section.locate()))

    def parse_columns(self, min_column_count: int) -> Floats:
        """The table as (columns, rows)."""
        lengths = {len(row) for row in self.rows}
        if len(lengths) != 1 or min(lengths) < min_column_count:
            raise self.section.make_error(
                f"the rows of this block must have equal lengths of at least {min_column_count}. {_REMEDY}"
            )
        return self.parse_cells([cell for row in self.rows for cell in row]).reshape(len(self.rows), -1).T

    def parse_list(self, key: str) -> Floats:
        return self.parse_cells(self.lists.get(key, "").replace(",", " ").split())

    def parse_binned_columns(self, min_column_count: int) -> tuple[Floats, Floats, Floats]:
        """Version 3: the low edges, the high edges and the columns, without overflows and masked bins."""
        edges, columns = self.parse_list("Edges(A1)"), self.parse_columns(min_column_count)
        if len(self.rows) != len(edges) + 1:
            raise self.section.make_error(
                f"{len(edges)} edges need {len(edges) + 1} rows; this block has {len(self.rows)}. {_REMEDY}"
            )
        is_visible = ~np.isin(np.arange(1, len(edges)), self.parse_list("MaskedBins"))
        return edges[:-1][is_visible], edges[1:][is_visible], columns[:, 1:-1][:, is_visible]


def _divide_by_widths(low: Floats, high: Floats, sums: Floats, squared_sums: Floats) -> Block:
    return Block(low, high, sums / (high - low), np.sqrt(squared_sums) / (high - low))


def _parse_histogram_v2(body: _Body) -> Block:
    rows = [row for row in body.rows if row[0] not in ("Total", "Underflow", "Overflow")]
    return _divide_by_widths(*body._replace(rows=rows).parse_columns(7)[:4])


def _parse_histogram_v3(body: _Body) -> Block:
    low, high, columns = body.parse_binned_columns(5)
    return _divide_by_widths(low, high, columns[0], columns[1])


def _parse_estimate(body: _Body) -> Block:
    """The value is followed by a down and an up error for each label. Only statistical errors are used."""
    labels = re.findall(r'"([^"]*)"', body.lists.get("ErrorLabels", ""))
    low, high, columns = body.parse_binned_columns(1 + 2 * len(labels))
    variances = np.zeros(len(low))
    for index, label in enumerate(labels):
        if not label or "stat" in label.lower():
            variances += np.abs(np.nan_to_num(columns[1 + 2 * index : 3 + 2 * index])).mean(axis=0) ** 2
    return Block(low, high, columns[0], np.sqrt(variances))


def _parse_scatter(body: _Body) -> Block:
    x, x_down, x_up, y, y_down, y_up = body.parse_columns(6)[:6]
    return Block(x - x_down, x + x_up, y, (np.abs(y_down) + np.abs(y_up)) / 2)


BLOCK_PARSERS: dict[str, Callable[[_Body], Block]] = {
    "HISTO1D_V2": _parse_histogram_v2,
    "HISTO1D_V3": _parse_histogram_v3,
    "ESTIMATE1D_V3": _parse_estimate,
    "SCATTER2D_V2": _parse_scatter,
    "SCATTER2D_V3": _parse_scatter,
}


def parse_block(block_type: str, section: Section) -> Block:
    """`section` starts after 'BEGIN YODA_', and contains the block's END line."""
    if len(section.text) > _MAX_BLOCK_BYTES:
        raise section.make_error(f"this block exceeds the limit of {_MAX_BLOCK_BYTES >> 20} MiB. Rebin it.")
    lines = [line.strip() for line in decode_text(section.text.partition(b"END YODA_")[0]).split("\n")]
    if "---" not in lines:
        raise section.make_error(f"this block has no line '---' before its numbers. {_REMEDY}")
    body = _Body(section, {}, [])
    for line in lines[lines.index("---") + 1 :]:
        if match := re.fullmatch(r"([\w()]+): *\[(.*)\]", line):
            body.lists[match[1]] = match[2]
        elif line and not line.startswith("#"):
            body.rows.append(line.split())
    with np.errstate(all="ignore"):
        block = BLOCK_PARSERS[block_type](body)
    if not 0 < len(block.low) <= MAX_BIN_COUNT:
        raise section.make_error(
            f"this block has {len(block.low)} bins; the limits are 1 and {MAX_BIN_COUNT}."
        )
    if not (block.low <= block.high).all():
        raise section.make_error(f"the bin edges of this block are not finite and increasing. {_REMEDY}")
    return block
