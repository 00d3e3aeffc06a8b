"""Converting the weights of a block from fastNLO's x layouts and normalisation to those of `Subgrid`."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.theory.fastnlo.additive_block import AdditiveBlock, Layout
from pdfreweight.theory.operator import Order, Subgrid


class BinWeights(NamedTuple):
    mu_r: Floats  # (scales,): the central scales, in GeV
    mu_f: Floats
    weights: Floats  # (channels, scales, x index); they multiply x f(x) and a power of alpha_s / 2 pi


def iterate_block_subgrids(
    block: AdditiveBlock, bins: Iterable[BinWeights], power: int, bin_factors: Floats
) -> Iterator[Subgrid]:
    order, factors = Order(power, 0), bin_factors / (2 * math.pi) ** power
    for bin_index, ((mu_r, mu_f, packed), (x1, x2)) in enumerate(zip(bins, block.x_nodes, strict=True)):
        weights = _unpack_x_index(packed, block.layout, len(x1))
        weights *= factors[bin_index] * x1[:, None] * (x2 if x2.size else 1)
        for index in weights.any(axis=(1, 2, 3)).nonzero()[0].tolist():
            yield Subgrid(order, bin_index, block.channels[index], mu_r, mu_f, x1, x2, weights[index])


def _unpack_x_index(packed: Floats, layout: Layout, x1_count: int) -> Floats:
    """A new C-contiguous array (channels, scales, x1, x2 or 1)."""
    if layout != Layout.TRIANGLE:
        return packed.reshape(*packed.shape[:2], -1, x1_count).swapaxes(2, 3).copy()
    weights = np.zeros((*packed.shape[:2], x1_count, x1_count))
    weights[:, :, np.tri(x1_count, dtype=bool)] = packed
    return weights
