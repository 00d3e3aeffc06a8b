"""The weights of fixed-scale blocks for given factors on the scales."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.theory.fastnlo.additive_block import AdditiveBlock, FixedScales
from pdfreweight.theory.fastnlo.subgrids import BinWeights
from pdfreweight.theory.fastnlo.table import Table

# da / dln(mu^2) = -b0 a^2 - b1 a^3 with a = alpha_s / 2 pi, for five flavours.
_B0, _B1 = 23 / 6, 29 / 3


def iterate_fixed_weights(table: Table, block: AdditiveBlock, xi_f: float) -> Iterator[BinWeights]:
    """The weights for mu_r = mu_f. Those of LO do not depend on the scale."""
    scales = block.scales
    assert isinstance(scales, FixedScales)
    is_match = np.isclose(scales.factors, xi_f, rtol=1e-6, atol=0)
    if block.alpha_s_power != table.leading_power and not is_match.any():
        factors = ", ".join(f"{factor:g}" for factor in sorted(scales.factors))
        raise InputError(
            f"{table.source} has no weights for `xi_f` = {xi_f:g} in its block {block.header.name[:40]!r}; "
            f"the stored factors are {factors}"
        )
    variation = is_match.argmax()
    for nodes, weights in zip(scales.nodes, scales.weights, strict=True):
        central_scales = nodes[variation] / scales.factors[variation]
        yield BinWeights(central_scales, central_scales, weights[variation].transpose(2, 0, 1))


def iterate_running_terms(
    table: Table, blocks: Sequence[AdditiveBlock], power: int, scale_ratio: float
) -> Iterator[tuple[AdditiveBlock, float]]:
    """The lower orders among `blocks` that enter a^power for mu_r = `scale_ratio` mu_f, with their factors.

    With L = ln(mu_r^2 / mu_f^2) and a = a(mu_r),
    a(mu_f)^p = a^p (1 + p b0 L a + p L (b1 + (p + 1) b0^2 L / 2) a^2 + ...).
    """
    logarithm = 2 * math.log(scale_ratio)
    for lower_power in range(max(table.leading_power, 1), power):
        lower_blocks = [block for block in blocks if block.alpha_s_power == lower_power]
        if not lower_blocks or power - lower_power > 2:
            cause = "is not supported beyond NNLO" if lower_blocks else f"needs the order as{lower_power}a0"
            raise InputError(
                f"{table.source} has fixed scales, for which `xi_r` different from `xi_f` {cause}; "
                "give them equal values"
            )
        coefficient = _B0 if power == lower_power + 1 else _B1 + (lower_power + 1) * _B0**2 * logarithm / 2
        for block in lower_blocks:
            yield block, lower_power * logarithm * coefficient
