"""The linear or bilinear operator on PDF values into which every format of interpolation grid is decoded."""

import re
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError

_MAX_CACHED_BYTES = 2**24

# The terms (first parton, second parton, factor), with PDG ids. With one hadron, the second is ignored.
type Channel = tuple[tuple[int, int, float], ...]


class Hadron(NamedTuple):
    pid: int
    is_polarised: bool = False

    def __str__(self) -> str:
        return f"{'polarised ' * self.is_polarised}{self.pid}"


class Order(NamedTuple):
    """The powers of alpha_s, alpha, ln(xi_r^2) and ln(xi_f^2) that multiply a subgrid."""

    alpha_s_power: int
    alpha_power: int
    log_r_power: int = 0
    log_f_power: int = 0

    @property
    def name(self) -> str:
        return f"as{self.alpha_s_power}a{self.alpha_power}"

    @property
    def total_power(self) -> int:
        return self.alpha_s_power + self.alpha_power


class Subgrid(NamedTuple):
    """The weights of one order, bin and channel. They multiply f(x), and include any power of alpha."""

    order: Order
    bin_index: int
    channel: Channel
    mu_r: Floats  # (scales,), in GeV
    mu_f: Floats
    x1: Floats
    x2: Floats  # empty with one hadron
    weights: Floats  # (scales, x1, x2 or 1), C-contiguous; not divided by the bin width
    splitting_beam: int | None = None  # the beam (0 or 1) whose f is replaced by P0 (x) f, for five flavours


class PointWeights(NamedTuple):
    """The weights of some bins for one hadron, if each has a single scale and they share their x nodes."""

    bin_indices: Sequence[int]  # distinct
    alpha_s_powers: list[int]
    partons: list[int]
    x: Floats
    scales: Floats  # (bins,), in GeV: the central mu_r and mu_f
    weights: Floats  # (bins, powers, partons, x); they multiply x f(x), and include the scale logarithms

    def iterate_subgrids(self) -> Iterator[Subgrid]:
        for row, power_index, parton_index in np.argwhere(self.weights.any(axis=3)).tolist():
            scale = self.scales[row : row + 1]
            weights = (self.weights[row, power_index, parton_index] * self.x).reshape(1, -1, 1)
            order, channel = Order(self.alpha_s_powers[power_index], 0), ((self.partons[parton_index], 0, 1),)
            yield Subgrid(order, self.bin_indices[row], channel, scale, scale, self.x, np.empty(0), weights)


@dataclass(frozen=True, eq=False)
class TheoryOperator:
    """A decoded grid. The dense weights can exceed the memory, so subgrids are decoded on demand."""

    source: str  # the file, for messages
    hadrons: tuple[Hadron, ...]
    orders: tuple[Order, ...]
    bins: Mapping[str, Floats]
    bin_widths: Floats
    # Yields the subgrids of the given orders for (xi_r, xi_f), without the empty ones. Their `mu_r` and
    # `mu_f` are always the central scales, which the convolution multiplies by those factors.
    decode_subgrids: Callable[[Collection[Order], float, float], Iterator[Subgrid]]
    # Whether the two beams were folded together; `None` if the format does not record it.
    declares_symmetrisation: bool | None = None
    # If true, `orders` have no logarithms: `decode_subgrids` puts them into the weights, or raises.
    # It may then also yield corrections that belong to the given orders but have a higher power of alpha_s.
    folds_scale_logarithms: bool = False
    leading_order: Order | None = None  # for a file that may lack it; by default the lowest of `orders`
    declares_hadrons: bool = True  # false if `hadrons` are only assumed, so that `beams` decides
    unit: str | None = None  # of a value times its bin width, such as "pb"
    # (bins, bins): the values, divided by their widths, are finally divided by `normalisation @ values`.
    normalisation: Floats | None = None
    notes: tuple[str, ...] = ()  # what was assumed because the file does not record it
    details: Mapping[str, Any] = field(default_factory=dict)  # for `pdfreweight info`, as JSON values
    # The same weights as `decode_subgrids` in a few arrays, which saves the overhead of many small subgrids.
    # It requires `folds_scale_logarithms`, and no `normalisation`.
    decode_point_weights: Callable[[Collection[Order], float, float], list[PointWeights]] | None = None
    _cached_subgrids: dict[Hashable, list[Subgrid]] = field(default_factory=dict, init=False)

    def iterate_subgrids(
        self, orders: Collection[Order], xi_r: float = 1, xi_f: float = 1
    ) -> Iterator[Subgrid]:
        """`decode_subgrids`, whose last result is kept if it is small, for repeated convolutions."""
        key = frozenset(orders), (xi_r, xi_f) if self.folds_scale_logarithms else None
        if key in self._cached_subgrids:
            yield from self._cached_subgrids[key]
            return
        self._cached_subgrids.clear()
        subgrids, byte_count = [], 0
        for subgrid in self.decode_subgrids(orders, xi_r, xi_f):
            if (byte_count := byte_count + subgrid.weights.nbytes) <= _MAX_CACHED_BYTES:
                subgrids.append(subgrid)
            yield subgrid
        if byte_count <= _MAX_CACHED_BYTES:
            self._cached_subgrids[key] = subgrids

    @property
    def order_names(self) -> list[str]:
        return list(dict.fromkeys(order.name for order in self.orders))

    def select_orders(self, orders: str | None) -> list[str]:
        """The names of the orders that the option `orders` selects."""
        if orders is None:
            return self.order_names
        if qcd_match := re.fullmatch(r"(n*)lo", orders.strip().lower()):
            # The leading QCD order has the lowest total power and, among those, the lowest power of alpha.
            leading = self.leading_order or min(
                self.orders, key=lambda order: (order.total_power, order.alpha_power)
            )
            names = [
                Order(leading.alpha_s_power + i, leading.alpha_power).name
                for i in range(len(qcd_match[1]) + 1)
            ]
        else:
            names = [name.strip().lower() for name in orders.split(",")]
        if missing_names := [name for name in names if name not in self.order_names]:
            raise InputError(
                f"{self.source} lacks the order {missing_names[0]}; it has {', '.join(self.order_names)}"
            )
        return names

    @cached_property
    def is_symmetrised(self) -> bool:
        """Whether the terms f1(a, x1) f2(b, x2) and f1(b, x2) f2(a, x1) were merged, as for equal beams."""
        if self.declares_symmetrisation is not None:
            return self.declares_symmetrisation
        if len(self.hadrons) != 2 or self.hadrons[0] != self.hadrons[1]:
            return False
        return _detect_symmetrisation(self.iterate_subgrids(self.orders))


def _detect_symmetrisation(subgrids: Iterator[Subgrid]) -> bool:
    """Folding removes the transpose of a channel or, if that is the channel itself, one side of x1 = x2."""
    channels: set[Channel] = set()
    square_signs: set[float] = set()  # of x1 - x2 at the weights, in subgrids whose x1 and x2 are equal
    other_signs: set[float] = set()
    for subgrid in subgrids:
        rows, columns = subgrid.weights.any(axis=0).nonzero()
        if rows.size:
            channels.add(subgrid.channel)
        if subgrid.x1.size * subgrid.x2.size > 1:
            signs = square_signs if np.array_equal(subgrid.x1, subgrid.x2) else other_signs
            signs.update(np.unique(np.sign(subgrid.x1[rows] - subgrid.x2[columns])).tolist())
    if not channels:
        return False
    factors, transposed = _build_channel_matrices(list(channels))
    if np.allclose(factors, transposed):
        return len((square_signs or other_signs) - {0}) == 1
    projection = factors @ np.linalg.lstsq(factors, transposed)[0]
    return not np.allclose(projection, transposed, atol=1e-6 * np.abs(factors).max())


def _build_channel_matrices(channels: Sequence[Channel]) -> tuple[Floats, Floats]:
    """The factors (pairs of partons, channels), and those with the two partons exchanged."""
    partons = sorted({parton for channel in channels for term in channel for parton in term[:2]})
    factors = np.zeros((len(partons), len(partons), len(channels)))
    for index, channel in enumerate(channels):
        for first, second, factor in channel:
            factors[partons.index(first), partons.index(second), index] += factor
    return factors.reshape(-1, len(channels)), factors.swapaxes(0, 1).reshape(-1, len(channels))
