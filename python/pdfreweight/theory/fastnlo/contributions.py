"""Selecting the blocks of a table that the options ask for, and decoding them into subgrids."""

import math
from collections.abc import Collection, Iterator

from pdfreweight.errors import InputError
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.fastnlo.additive_block import AdditiveBlock, FlexibleScales
from pdfreweight.theory.fastnlo.fixed_scale import iterate_fixed_weights, iterate_running_terms
from pdfreweight.theory.fastnlo.flexible_scale import (
    ScaleChoice,
    get_default_choice,
    iterate_flexible_weights,
)
from pdfreweight.theory.fastnlo.subgrids import iterate_block_subgrids
from pdfreweight.theory.fastnlo.table import Table
from pdfreweight.theory.operator import Order, Subgrid

_FIXED_ORDER_TYPE, _THRESHOLD_TYPE = 1, 2


class Contributions:
    def __init__(self, table: Table, options: TheoryOptions) -> None:
        self.table, self.adds_threshold = table, options.threshold
        blocks = [block for block in table.additive_blocks if not block.is_reference]
        self.fixed_order_blocks = [b for b in blocks if b.header.contribution_type == _FIXED_ORDER_TYPE]
        self.threshold_blocks = [b for b in blocks if b.header.contribution_type == _THRESHOLD_TYPE]
        self.other_blocks = [b for b in blocks if b not in self.fixed_order_blocks + self.threshold_blocks]
        self.usable_blocks = self.fixed_order_blocks + self.threshold_blocks * options.threshold
        self._check_blocks()
        self.hadrons = self.usable_blocks[0].hadrons
        self.scale_choice = self._select_scale_choice(options)
        self._bin_factors = table.binning.sizes  # the weights are divided by them
        if options.corrections == "on":
            if not table.corrections:
                raise InputError(f"{table.source} has no multiplicative block; remove `corrections`")
            self._bin_factors = math.prod((c.factors for c in table.corrections), start=self._bin_factors)

    def _check_blocks(self) -> None:
        source = self.table.source
        if not self.fixed_order_blocks:
            raise InputError(f"{source} has no fixed-order block. Merge it with its LO and NLO tables.")
        if self.adds_threshold and not self.threshold_blocks:
            raise InputError(f"{source} has no threshold block; remove `threshold`")
        if len({(block.hadrons, type(block.scales)) for block in self.usable_blocks}) > 1:
            raise InputError(
                f"{source}: the blocks differ in their hadrons, or mix fixed and flexible scales. "
                "Merge only tables of one scenario."
            )
        if (power := min(block.alpha_s_power for block in self.usable_blocks)) < self.table.leading_power:
            raise InputError(
                f"{source}: a block has alpha_s^{power}, but LO is alpha_s^{self.table.leading_power}. "
                "Correct the power of LO in the table."
            )

    def _select_scale_choice(self, options: TheoryOptions) -> ScaleChoice | None:
        """`None` for fixed scales."""
        if isinstance(self.usable_blocks[0].scales, FlexibleScales):
            default = get_default_choice(len(self.hadrons))
            return ScaleChoice(options.mu_r or default.mu_r, options.mu_f or default.mu_f)
        if options.mu_r or options.mu_f:
            raise InputError(
                f"{self.table.source} has fixed scales, so `mu_r` and `mu_f` do not apply; "
                "multiply its scale with `xi_r` and `xi_f`"
            )
        return None

    def decode_subgrids(self, orders: Collection[Order], xi_r: float, xi_f: float) -> Iterator[Subgrid]:
        powers = sorted(order.alpha_s_power for order in orders)
        # Each term is a block, the power of alpha_s / 2 pi that multiplies it, and a factor.
        terms = [(b, b.alpha_s_power, 1.0) for b in self.fixed_order_blocks if b.alpha_s_power in powers]
        needs_running = self.scale_choice is None and xi_r != xi_f
        if self.adds_threshold:
            terms += [(b, b.alpha_s_power, 1.0) for b in self._select_threshold_blocks(powers[-1])]
            if needs_running:
                raise InputError(
                    f"{self.table.source}: the threshold block needs equal `xi_r` and `xi_f`, "
                    f"but they are {xi_r:g} and {xi_f:g}"
                )
        for power in powers if needs_running else ():
            running_terms = iterate_running_terms(self.table, self.fixed_order_blocks, power, xi_r / xi_f)
            terms += [(block, power, factor) for block, factor in running_terms]
        for block, power, factor in terms:
            if self.scale_choice is None:
                bins = iterate_fixed_weights(self.table, block, xi_f)
            else:
                bins = iterate_flexible_weights(self.table, block, self.scale_choice, xi_r, xi_f)
            unit_factor = 10.0 ** (self.table.unit_exponent - block.header.unit_exponent)
            yield from iterate_block_subgrids(block, bins, power, factor * unit_factor * self._bin_factors)

    def _select_threshold_blocks(self, highest_power: int) -> list[AdditiveBlock]:
        """They approximate the next order; those of a lower one would count twice."""
        blocks = [block for block in self.threshold_blocks if block.alpha_s_power == highest_power + 1]
        if not blocks:
            stored = " or ".join(f"as{block.alpha_s_power - 1}a0" for block in self.threshold_blocks)
            raise InputError(
                f"{self.table.source}: `threshold` needs `orders` that end at {stored}, "
                f"but they end at as{highest_power}a0"
            )
        return blocks
