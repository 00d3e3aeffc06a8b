"""How the stored subgrids of an APPLgrid enter each order, with the logarithms of the scale factors."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.theory.applgrid.header import Header, Kind
from pdfreweight.theory.applgrid.subgrids import ChannelWeights
from pdfreweight.theory.operator import Order, Subgrid

# The beta function for five flavours, in powers of alpha_s / (2 pi).
_BETA_0, _BETA_1 = 23 / 6, 29 / 3
# The subgrids of aMC@NLO.
_NLO, _NLO_LOG_R, _NLO_LOG_F, _BORN = range(4)


class _Contribution(NamedTuple):
    power: int  # of alpha_s
    factor: float
    splitting_beam: int | None = None


def compute_coupling_factor(header: Header, term_index: int) -> float:
    """Converts the stored weights to coefficients of a power of alpha_s."""
    if header.kind is Kind.AMC_AT_NLO:
        return (4 * math.pi) ** (header.leading_power + (term_index != _BORN))
    return (2 * math.pi) ** -(header.leading_power + term_index)


@dataclass(frozen=True, eq=False)
class OrderExpansion:
    source: str
    header: Header
    hadron_count: int
    # For each term: the final bin, and the weights times `compute_coupling_factor`.
    terms: list[list[tuple[int, ChannelWeights]]]

    @property
    def orders(self) -> tuple[Order, ...]:
        order_count = 2 if self.header.kind is Kind.AMC_AT_NLO else self.header.term_count
        return tuple(Order(self.header.leading_power + index, 0) for index in range(order_count))

    def decode_subgrids(self, orders: Collection[Order], xi_r: float, xi_f: float) -> Iterator[Subgrid]:
        powers = {order.alpha_s_power for order in orders}
        self._check_variation(max(powers, default=0) - self.header.leading_power, xi_r, xi_f)
        for term_index, entries in enumerate(self.terms):
            for power, factor, beam in self._list_contributions(
                term_index, 2 * math.log(xi_r), 2 * math.log(xi_f)
            ):
                if power not in powers or not factor:
                    continue
                for bin_index, (channel, scales, x1, x2, stored) in entries:
                    weights = stored if factor == 1 else factor * stored
                    yield Subgrid(Order(power, 0), bin_index, channel, scales, scales, x1, x2, weights, beam)

    def _list_contributions(self, term_index: int, log_r: float, log_f: float) -> list[_Contribution]:
        """All terms in ln(xi_r^2) up to two orders above the subgrid, and in ln(xi_f^2) up to one."""
        if self.header.kind is Kind.AMC_AT_NLO:
            factor = {_NLO_LOG_R: log_r, _NLO_LOG_F: log_f}.get(term_index, 1)
            return [_Contribution(self.header.leading_power + (term_index != _BORN), factor)]
        power = self.header.leading_power + term_index
        log_r, log_f, beta_1 = log_r / (2 * math.pi), log_f / (2 * math.pi), _BETA_1 / (2 * math.pi)
        return [
            _Contribution(power, 1),
            _Contribution(power + 1, power * _BETA_0 * log_r),
            *(_Contribution(power + 1, -log_f, beam) for beam in range(self.hadron_count)),
            _Contribution(power + 2, power * log_r * (beta_1 + (power + 1) * _BETA_0**2 * log_r / 2)),
        ]

    def _check_variation(self, loop_count: int, xi_r: float, xi_f: float) -> None:
        """Reject a variation whose logarithms would be incomplete at `loop_count` orders above LO."""
        for option, xi, max_loop_count, log_term in (
            ("xi_f", xi_f, 1, _NLO_LOG_F),
            ("xi_r", xi_r, 2, _NLO_LOG_R),
        ):
            if xi == 1 or loop_count <= 0:
                continue
            if self.header.kind is Kind.SHERPA:
                cause, max_loop_count = "a grid of the Sherpa kind does not define the scale logarithms", 0
            elif self.header.kind is Kind.AMC_AT_NLO:
                is_required = self.terms[_BORN] and (option == "xi_f" or self.header.leading_power)
                if self.terms[log_term] or not is_required:
                    continue
                cause, max_loop_count = "the subgrids of that logarithm are empty", 0
            elif loop_count > max_loop_count:
                cause = "that needs the " + (
                    "NLO splitting functions" if option == "xi_f" else "three-loop running"
                )
                cause += ", which pdfreweight does not implement"
            else:
                continue
            raise InputError(
                f"{self.source}: `{option}` cannot be varied at {'N' * loop_count}LO, because {cause}. "
                f"Leave it at 1, or use `orders={'n' * max_loop_count}lo`."
            )
