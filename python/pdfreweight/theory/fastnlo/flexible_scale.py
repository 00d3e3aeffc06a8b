"""The weights of flexible-scale blocks for a choice of the scales as functions of s1 and s2."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.expression import evaluate_expression
from pdfreweight.theory.fastnlo.additive_block import AdditiveBlock, FlexibleScales
from pdfreweight.theory.fastnlo.lines import is_positive
from pdfreweight.theory.fastnlo.subgrids import BinWeights
from pdfreweight.theory.fastnlo.table import Table

# The powers of ln(mu_r^2) and ln(mu_f^2) that multiply the arrays of a block.
_LOGARITHM_POWERS = ((0, 0), (0, 1), (1, 0), (2, 0), (0, 2), (1, 1))
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    # With `out` bound, a second argument raises `TypeError` and is not overwritten.
    "sqrt": partial(np.sqrt, out=None),
    "exp": partial(np.exp, out=None),
    "min": lambda *values: np.min(np.broadcast_arrays(*values), axis=0),
    "max": lambda *values: np.max(np.broadcast_arrays(*values), axis=0),
}


class ScaleChoice(NamedTuple):
    """Expressions of s1 and s2."""

    mu_r: str
    mu_f: str


def get_default_choice(hadron_count: int) -> ScaleChoice:
    """That of the fastNLO toolkit."""
    return ScaleChoice("s1" if hadron_count == 2 else "sqrt((s1^2 + s2^2) / 2)", "s1")


def iterate_flexible_weights(
    table: Table, block: AdditiveBlock, choice: ScaleChoice, xi_r: float, xi_f: float
) -> Iterator[BinWeights]:
    scales = block.scales
    assert isinstance(scales, FlexibleScales)
    loop_count = block.alpha_s_power - table.leading_power
    # In the oldest format, the logarithms of the LO block are stored but not used.
    array_count = 1 if block.header.scale_format == 3 and loop_count == 0 else len(scales.weights[0])
    _check_logarithms(table, block, array_count, xi_r, xi_f)

    # The pairs (s1, s2) of all bins are evaluated at once.
    nodes = list(zip(scales.s1, scales.s2, strict=True))
    s1 = np.concatenate([first.repeat(len(second)) for first, second in nodes])
    s2 = np.concatenate([np.tile(second, len(first)) for first, second in nodes])
    mu_r = _evaluate_scale(table, "mu_r", choice.mu_r, s1, s2)
    mu_f = _evaluate_scale(table, "mu_f", choice.mu_f, s1, s2)
    log_r, log_f = 2 * np.log(xi_r * mu_r), 2 * np.log(xi_f * mu_f)
    factors = np.array([log_r**i * log_f**j for i, j in _LOGARITHM_POWERS[:array_count]])
    if scales.has_relative_logarithms:
        factors[1:3] -= 2 * np.log(_evaluate_scale(table, "mu_f", "s1", s1, s2))

    end = 0
    for (first, second), arrays in zip(nodes, scales.weights, strict=True):
        pairs = slice(end, end := end + len(first) * len(second))
        weights = arrays[0].copy()
        for array, factor in zip(arrays[1:], factors[1:, pairs], strict=False):
            weights += array * factor.reshape(len(first), -1, 1)
        yield _merge_equal_scales(
            mu_r[pairs], mu_f[pairs], weights.reshape(len(weights), -1, weights.shape[3])
        )


def _check_logarithms(table: Table, block: AdditiveBlock, array_count: int, xi_r: float, xi_f: float) -> None:
    loop_count = block.alpha_s_power - table.leading_power
    for r_power in range(loop_count + 1):
        for f_power in range(loop_count + 1 - r_power):
            is_varied = (xi_r != 1 or not r_power) and (xi_f != 1 or not f_power)
            # ln(mu_r) comes from the running of alpha_s in a lower order, which must contain it.
            is_required = is_varied and (not r_power or r_power < block.alpha_s_power)
            if is_required and (r_power, f_power) not in _LOGARITHM_POWERS[:array_count]:
                raise InputError(
                    f"{table.source} has no weights for ln(mu_r)^{r_power} ln(mu_f)^{f_power} in its block "
                    f"{block.header.name[:40]!r}, so the variation would be incomplete; leave "
                    f"{'`xi_f`' if f_power else '`xi_r`'} at 1"
                )


def _evaluate_scale(table: Table, option: str, expression: str, s1: Floats, s2: Floats) -> Floats:
    try:
        values = np.asarray(
            evaluate_expression(expression.replace("^", "**"), {"s1": s1, "s2": s2}, _FUNCTIONS)
        )
    except InputError as error:
        raise InputError(f"`{option}`: {error}") from None
    if values.dtype != float:
        raise InputError(f"`{option}` is {expression[:80]!r}; it must be arithmetic on s1 and s2")
    values = np.broadcast_to(values, s1.shape)
    if not (is_valid := is_positive(values)).all():
        node = is_valid.argmin()
        raise InputError(
            f"{table.source}: the scale {expression[:80]!r} is {values[node]:g} at the node "
            f"s1 = {s1[node]:g}, s2 = {s2[node]:g}; `{option}` must be between 1e-30 and 1e30 GeV"
        )
    return values


def _merge_equal_scales(mu_r: Floats, mu_f: Floats, weights: Floats) -> BinWeights:
    """Sum `weights` (x, scales, channels) over nodes with equal scales, as when these depend on s1 alone."""
    keys = mu_f + 1j * mu_r
    indices = keys.argsort()
    unique_keys, starts = np.unique(keys[indices], return_index=True)
    if len(unique_keys) == len(keys):
        return BinWeights(mu_r, mu_f, weights.T)
    by_scale = weights.swapaxes(0, 1)
    sums = np.array([by_scale[group].sum(axis=0) for group in np.split(indices, starts[1:])])
    return BinWeights(unique_keys.imag.copy(), unique_keys.real.copy(), sums.transpose(2, 0, 1))
