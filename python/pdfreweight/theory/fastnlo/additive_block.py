"""Parsing the blocks that hold weights: a perturbative order, a threshold correction or a reference."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import EMPTY, Floats
from pdfreweight.theory.fastnlo.channels import read_channels
from pdfreweight.theory.fastnlo.lines import LineReader, is_positive
from pdfreweight.theory.operator import Channel

MAX_ALPHA_S_POWER = 20
_MAX_NODE_COUNT = 1000
_ARRAY_COUNTS = {3: 3, 4: 1, 5: 3, 6: 4, 7: 6}  # by the scale format
_FIRST_VERSION_WITH_NOTES = 25000


class Layout(IntEnum):
    """How one index runs over the x nodes."""

    ONE_HADRON = 0
    TRIANGLE = 1  # i (i + 1) / 2 + j with j <= i; the beams are folded together
    MATRIX = 2  # i + len(x1) j


class BlockHeader(NamedTuple):
    unit_exponent: int  # the unit is 10^-exponent barn
    contribution_type: int
    scale_format: int
    name: str


class FixedScales(NamedTuple):
    factors: Floats  # (variations,)
    nodes: Floats  # (bins, variations, nodes), in GeV; they include the factor
    weights: list[Floats]  # for each bin: (variations, nodes, x, channels)


class FlexibleScales(NamedTuple):
    s1: list[Floats]  # for each bin
    s2: list[Floats]
    # For each bin and each power of the logarithms: (x, s1, s2, channels).
    weights: list[tuple[Floats, ...]]
    has_relative_logarithms: bool  # older DIS tables use ln(mu^2 / s1^2) instead of ln(mu^2 / GeV^2)


@dataclass(frozen=True, eq=False)
class AdditiveBlock:
    header: BlockHeader
    is_reference: bool
    alpha_s_power: int
    hadrons: tuple[int, ...]
    layout: Layout
    channels: tuple[Channel, ...]
    x_nodes: list[tuple[Floats, Floats]]  # for each bin; the second is empty with one hadron
    scale_names: list[str]
    scales: FixedScales | FlexibleScales


def read_additive_block(
    lines: LineReader, header: BlockHeader, bin_count: int, version: int
) -> AdditiveBlock:
    if header.scale_format != 0 and header.scale_format not in _ARRAY_COUNTS:
        raise lines.build_unsupported_error(f"the scale format NScaleDep = {header.scale_format}")
    is_reference = lines.read_flag("the reference flag")
    lines.read_integer("the scale dependence flag")
    has_statistics = _skip_statistics(lines)
    alpha_s_power = lines.read_integer("the power of alpha_s", 0, MAX_ALPHA_S_POWER)
    hadrons = tuple(lines.read_integer("a hadron's PDG id") for _ in range(lines.read_count("hadrons", 1, 2)))
    layout = Layout(lines.read_integer("the x layout", *((0, 0) if len(hadrons) == 1 else (1, 2))))
    if lines.read_count("fragmentation functions"):
        raise lines.build_unsupported_error("a table with fragmentation functions")
    lines.read_integer("the layout of the fragmentation functions")
    channels = read_channels(lines, len(hadrons))
    x_nodes = _read_x_nodes(lines, layout, bin_count, is_reference)
    x_counts = [
        len(x1) * (len(x1) + 1) // 2 if layout == Layout.TRIANGLE else len(x1) * (len(x2) or 1)
        for x1, x2 in x_nodes
    ]
    scale_count = lines.read_count("scales")
    lines.read_count("scale dimensions", 1, 1)
    lines.read_lines(scale_count, "the indices of the scales")
    scale_names = lines.read_text_list("scale names")
    scales: FixedScales | FlexibleScales
    if header.scale_format == 0:
        scales = _read_fixed_scales(lines, x_counts, len(channels), is_reference)
    else:
        is_older_dis = len(hadrons) == 1 and not has_statistics
        array_count = _ARRAY_COUNTS[header.scale_format]
        scales = _read_flexible_scales(lines, x_counts, len(channels), array_count, is_older_dis)
    if version >= _FIRST_VERSION_WITH_NOTES:
        _skip_notes(lines)
    return AdditiveBlock(
        header, is_reference, alpha_s_power, hadrons, layout, channels, x_nodes, scale_names, scales
    )


def _skip_statistics(lines: LineReader) -> bool:
    """Return whether the block records a nonzero sum of squared weights."""
    if (event_count := lines.read_number("the number of events")) > 0:
        return False
    *_, squared_weight_sum, _, _ = lines.read_lines(7 if event_count <= -2 else 6, "the event statistics")
    for _ in range(4):
        lines.skip_nested_list("event statistics")
    return bool(squared_weight_sum != 0)


def _skip_notes(lines: LineReader) -> None:
    for _ in range(lines.read_count("notes")):
        lines.read_numbers(2, "the flags of a note")
        lines.read_text_list("lines of a note")
        lines.read_lines(lines.read_count("values of a note"), "the values of a note")


def _read_x_nodes(
    lines: LineReader, layout: Layout, bin_count: int, is_reference: bool
) -> list[tuple[Floats, Floats]]:
    def read_bin_nodes() -> Floats:
        count = lines.read_count("x nodes", 1, _MAX_NODE_COUNT)
        # The nodes of a reference block are placeholders, such as 0.
        return lines.read_numbers(
            count, "an x in (0, 1]", lambda x: (is_positive(x) & (x <= 1)) | is_reference
        )

    first = [read_bin_nodes() for _ in range(bin_count)]
    if layout == Layout.MATRIX:
        return [(x, read_bin_nodes()) for x in first]
    return [(x, x if layout == Layout.TRIANGLE else EMPTY) for x in first]


def _read_fixed_scales(
    lines: LineReader, x_counts: list[int], channel_count: int, is_reference: bool
) -> FixedScales:
    variation_count = lines.read_count("scale variations", 1, _MAX_NODE_COUNT)
    node_count = lines.read_count("scale nodes", 1, _MAX_NODE_COUNT)
    scale_count = variation_count * node_count
    factors = lines.read_numbers(
        variation_count, "a positive factor", lambda xi: is_positive(xi) | is_reference
    )
    nodes = lines.read_numbers(
        len(x_counts) * scale_count, "a positive scale", lambda mu: is_positive(mu) | is_reference
    )
    weights = [
        lines.read_numbers(scale_count * x_count * channel_count, "the weights").reshape(
            variation_count, node_count, x_count, channel_count
        )
        for x_count in x_counts
    ]
    return FixedScales(factors, nodes.reshape(-1, variation_count, node_count), weights)


def _read_flexible_scales(
    lines: LineReader, x_counts: list[int], channel_count: int, array_count: int, is_older_dis: bool
) -> FlexibleScales:
    bin_count = len(x_counts)

    def read_scale_nodes() -> list[Floats]:
        lines.read_count("bins", bin_count, bin_count)
        return [
            lines.read_numbers(lines.read_count("scale nodes", 1, _MAX_NODE_COUNT), "a scale")
            for _ in range(bin_count)
        ]

    s1, s2 = read_scale_nodes(), read_scale_nodes()
    arrays = []
    for _ in range(array_count):
        lines.read_count("bins", bin_count, bin_count)
        shapes = zip(x_counts, map(len, s1), map(len, s2), strict=True)
        arrays.append([_read_flexible_weights(lines, *shape, channel_count) for shape in shapes])
    for _ in range(3):
        lines.read_lines(lines.read_count("bins") * channel_count, "the reference cross sections")
    return FlexibleScales(s1, s2, list(zip(*arrays, strict=True)), is_older_dis)


def _read_flexible_weights(
    lines: LineReader, x_count: int, s1_count: int, s2_count: int, channel_count: int
) -> Floats:
    """The nested list is rectangular, so its counts are at fixed strides, and a view omits them."""
    lines.read_count("x indices", x_count, x_count)
    start_line = lines.line_number + 1
    s1_stride = 1 + s2_count * channel_count
    by_x = lines.read_numbers(x_count * (1 + s1_count * s1_stride), "the weights").reshape(x_count, -1)
    by_s1 = by_x[:, 1:].reshape(x_count, s1_count, s1_stride)
    if (by_x[:, 0] != s1_count).any() or (by_s1[:, :, 0] != s2_count).any():
        is_wrong = np.zeros(by_x.shape, bool)
        is_wrong[:, 0], is_wrong[:, 1::s1_stride] = by_x[:, 0] != s1_count, by_s1[:, :, 0] != s2_count
        raise lines.build_error(
            f"expected the number of scale nodes ({s1_count} of s1, {s2_count} of s2)",
            start_line + int(is_wrong.argmax()),
        )
    return by_s1[:, :, 1:].reshape(x_count, s1_count, s2_count, channel_count)
