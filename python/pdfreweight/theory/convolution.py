"""Applying a `TheoryOperator` to all members of a set, and finding the terms that the sets do not cover."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.pdf_set import PDFSet, parse_beyond_last_x
from pdfreweight.model.predictions import SCALE_FACTORS
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.beams import Beam
from pdfreweight.theory.operator import Channel, Order, PointWeights, Subgrid, TheoryOperator
from pdfreweight.theory.scale_logarithms import check_scale_logarithms, compute_order_factors

MAX_BATCH_BYTES = 2**29
_RANGE_TOLERANCE = 0.01  # relative; the limits of sets and the scales of FK tables are rounded
_GLUON, _PHOTON, _TOP = 21, 22, 6


class Convolved(NamedTuple):
    values: Floats  # (members, bins)
    extrapolated_values: Floats  # (bins,): the part of member 0 that comes from nodes outside a set's knots
    range_description: str  # of the sets that are extrapolated
    lacks_all_flavours: NDArray[np.bool_]  # (bins,): every term needs a flavour that its set does not have
    flavour_description: str  # empty if no flavour is missing
    is_fk_table: bool
    scale_variations: Floats | None = None  # (6, bins): member 0 at each of `SCALE_FACTORS`


@dataclass
class _Coverage:
    """The flavours and the ranges of one beam's set, with what the subgrids have needed beyond them."""

    pdf: PDFSet
    is_conjugated: bool
    missing_flavours: set[int] = field(default_factory=set)
    is_exceeded: bool = False

    def __post_init__(self) -> None:
        central = self.pdf._core_set.member(0)
        self.x_min, self.q_min, self.q_max = central.x[0], central.q[0][0], central.q[-1][-1]
        # Some sets list a flavour, such as the photon, and fill it with zeros.
        flavours = np.array(central.flavours)
        xf = self.pdf.xf(flavours, np.array(central.x)[:: len(central.x) // 4 + 1, None], self.q_max)
        self.flavours = {flavour or _GLUON for flavour in flavours[xf.any(axis=(0, 1))].tolist()}

    def check_flavour(self, parton: int) -> bool:
        flavour = -parton if self.is_conjugated and abs(parton) < _GLUON else parton
        is_present = (flavour or _GLUON) in self.flavours
        if not is_present:
            self.missing_flavours.add(flavour)
        return is_present

    def find_outside_nodes(self, mu_f: Floats, x: Floats) -> NDArray[np.bool_]:
        """A mask (scales, x)."""
        low, high = 1 - _RANGE_TOLERANCE, 1 + _RANGE_TOLERANCE
        return ((mu_f < low * self.q_min) | (mu_f > high * self.q_max))[:, None] | (x < low * self.x_min)


def convolve_operator(
    operator: TheoryOperator,
    beams: Sequence[Beam],
    pdf: PDFSet,
    original_set: PDFSet,
    options: TheoryOptions,
    *,
    central_only: bool = False,
) -> Convolved:
    """`beams` were assigned for `original_set`, whose place `pdf` takes."""
    xi_r, xi_f, bin_count = options.xi_r, options.xi_f, len(operator.bin_widths)
    order_factors = compute_order_factors(operator, options.orders, xi_r, xi_f)
    prediction_count = 1 if central_only else len(pdf)
    if operator.decode_point_weights and list(beams) == [Beam()]:
        blocks = operator.decode_point_weights(order_factors, xi_r, xi_f)
        return _convolve_point_weights(operator, blocks, pdf, options, prediction_count)
    core_beams = [beam.build_core_beam(pdf, original_set, prediction_count) for beam in beams]
    coverages = [_Coverage(beam.get_set(pdf), beam.is_conjugated) for beam in beams]
    coupling_beam = next((i for i, beam in enumerate(beams) if beam.fixed_set is None), 0)
    policy = parse_beyond_last_x(options.beyond_last_x)

    @cache
    def has_flavours(channel: Channel) -> bool:
        checks = [
            [coverage.check_flavour(parton) for coverage, parton in zip(coverages, partons, strict=False)]
            for *partons, factor in channel
            if factor
        ]
        return any(map(all, checks))

    def build_core_subgrid(subgrid: Subgrid, bin_offset: int = 0) -> _core.Subgrid:
        return _core.Subgrid(
            subgrid.bin_index + bin_offset,
            subgrid.order.alpha_s_power,
            order_factors.get(subgrid.order, 1) / operator.bin_widths[subgrid.bin_index],
            subgrid.channel,
            xi_r * subgrid.mu_r,
            xi_f * subgrid.mu_f,
            subgrid.x1,
            subgrid.x2,
            subgrid.weights.reshape(-1, subgrid.weights.shape[2]),
            subgrid.splitting_beam,
        )

    # The second half of the bins receives the extrapolated terms.
    values = np.zeros((prediction_count, 2 * bin_count))
    has_weights, has_terms = np.zeros((2, bin_count), bool)
    filled_orders: set[Order] = set()
    scales: set[float] = set()
    for batch in _iterate_batches(operator.iterate_subgrids(order_factors, xi_r, xi_f)):
        core_subgrids = []
        for subgrid in batch:
            filled_orders.add(subgrid.order)
            scales.update(subgrid.mu_f[:2].tolist())
            has_weights[subgrid.bin_index] = True
            has_terms[subgrid.bin_index] |= has_flavours(subgrid.channel)
        if _exceeds_ranges(batch, coverages, xi_f):
            for inside, outside in (_split_by_range(subgrid, coverages, xi_f) for subgrid in batch):
                core_subgrids.append(build_core_subgrid(inside))
                if outside is not None:
                    core_subgrids.append(build_core_subgrid(outside, bin_count))
        else:
            core_subgrids = [build_core_subgrid(subgrid) for subgrid in batch]
        with execution_context as execution:
            values += _core.convolve(
                core_subgrids, 2 * bin_count, core_beams, coupling_beam, policy, execution
            )
    check_scale_logarithms(operator, filled_orders, xi_r, xi_f)
    lacks_all_flavours = has_weights & ~has_terms
    total, extrapolated = values[:, :bin_count] + values[:, bin_count:], values[0, bin_count:]
    if operator.normalisation is not None:
        divisors = total @ operator.normalisation.T
        with np.errstate(all="ignore"):  # `Observable.evaluate` reports the points that are not finite
            total, extrapolated = total / divisors, extrapolated / divisors[0]
    has_single_term = filled_orders == set(operator.orders) == {Order(0, 0)} and len(scales) == 1
    return Convolved(
        total,
        extrapolated,
        _describe_ranges(coverages),
        lacks_all_flavours,
        _describe_missing_flavours(operator, coverages, bool(lacks_all_flavours.any())),
        has_single_term and not operator.folds_scale_logarithms,
    )


def _convolve_point_weights(
    operator: TheoryOperator,
    blocks: Sequence[PointWeights],
    pdf: PDFSet,
    options: TheoryOptions,
    member_count: int,
) -> Convolved:
    coverage, bin_count = _Coverage(pdf, is_conjugated=False), len(operator.bin_widths)
    values = np.zeros((member_count + 1, bin_count))
    has_weights, has_terms = np.zeros((2, bin_count), bool)
    for block in blocks:
        values[:, block.bin_indices] += _convolve_block(block, coverage, options, member_count)
        squared_norms = np.vecdot(block.weights, block.weights)  # faster than `any`
        for parton, is_used in zip(block.partons, squared_norms.any(axis=1).T, strict=True):
            has_weights[block.bin_indices] |= is_used
            if is_used.any() and coverage.check_flavour(parton):
                has_terms[block.bin_indices] |= is_used
    values /= operator.bin_widths
    lacks_all_flavours = has_weights & ~has_terms
    return Convolved(
        values[:-1],
        values[-1],
        _describe_ranges([coverage]),
        lacks_all_flavours,
        _describe_missing_flavours(operator, [coverage], bool(lacks_all_flavours.any())),
        is_fk_table=False,
    )


def _convolve_block(
    block: PointWeights, coverage: _Coverage, options: TheoryOptions, member_count: int
) -> Floats:
    """(member_count + 1, bins): the first members, and then the extrapolated part of member 0."""
    pdf, policy = coverage.pdf, parse_beyond_last_x(options.beyond_last_x)
    mu_f, power_count = options.xi_f * block.scales, len(block.alpha_s_powers)

    def convolve_weights(weights: Floats, scales: Floats, members: range) -> Floats:
        rows, scales = weights.reshape(-1, len(block.partons) * len(block.x)), scales.repeat(power_count)
        with execution_context as execution:
            terms = _core.convolve_rows(
                rows, block.partons, block.x, scales, pdf._core_set, members, policy, execution
            )
        return terms.reshape(len(weights), power_count, len(members))

    terms = np.zeros((len(mu_f), power_count, member_count + 1))
    terms[..., :-1] = convolve_weights(block.weights, mu_f, range(member_count))
    is_outside = coverage.find_outside_nodes(mu_f, block.x)
    bins = np.flatnonzero(is_outside.any(axis=1))
    if (outside_weights := block.weights[bins] * is_outside[bins, None, None]).any():
        coverage.is_exceeded = True
        terms[bins, :, -1:] = convolve_weights(outside_weights, mu_f[bins], range(1))
    if any(block.alpha_s_powers):
        scales, scale_indices = np.unique(block.scales, return_inverse=True)
        alpha_s = pdf.alpha_s(options.xi_r * scales)[[*range(member_count), 0]].T[:, None]
        terms *= (alpha_s ** np.array(block.alpha_s_powers)[:, None])[scale_indices]
    values: Floats = terms.sum(axis=1).T
    return values


def compute_scale_variations(
    operator: TheoryOperator, beams: Sequence[Beam], pdf: PDFSet, options: TheoryOptions
) -> Floats:
    """(6, bins): member 0 with the scale factors of `options` multiplied by each of `SCALE_FACTORS`."""
    rows = []
    for r_factor, f_factor in SCALE_FACTORS:
        varied = options.replace(xi_r=r_factor * options.xi_r, xi_f=f_factor * options.xi_f)
        try:
            rows.append(convolve_operator(operator, beams, pdf, pdf, varied, central_only=True).values[0])
        except InputError as error:
            cause = re.sub(r"; leave .*", "", str(error)).removesuffix(".")
            raise InputError(
                f"{cause}. `theory_errors=scales` needs the factors ({varied.xi_r:g}, {varied.xi_f:g}); "
                "give a table as `scale_variations`"
            ) from None
    return np.array(rows)


def _iterate_batches(subgrids: Iterator[Subgrid]) -> Iterator[list[Subgrid]]:
    batch, byte_count = [], 0
    for subgrid in subgrids:
        batch.append(subgrid)
        byte_count += subgrid.weights.nbytes
        if byte_count > MAX_BATCH_BYTES:
            yield batch
            batch, byte_count = [], 0
    if batch:
        yield batch


def _exceeds_ranges(subgrids: Sequence[Subgrid], coverages: Sequence[_Coverage], xi_f: float) -> bool:
    """Whether any node is outside, with or without a weight. Most grids need no test of each subgrid."""
    mu_f = xi_f * np.concatenate([subgrid.mu_f for subgrid in subgrids])
    x = np.concatenate([*chain.from_iterable((subgrid.x1, subgrid.x2) for subgrid in subgrids)])
    return any(coverage.find_outside_nodes(mu_f, x.min(keepdims=True)).any() for coverage in coverages)


def _split_by_range(
    subgrid: Subgrid, coverages: Sequence[_Coverage], xi_f: float
) -> tuple[Subgrid, Subgrid | None]:
    """The weights at nodes inside the knots of all sets, and the others, if there are any."""
    weights, outside_parts = subgrid.weights, []
    for coverage, x, other_axis in zip(coverages, (subgrid.x1, subgrid.x2), (2, 1), strict=False):
        is_outside = np.expand_dims(coverage.find_outside_nodes(xi_f * subgrid.mu_f, x), other_axis)
        if is_outside.any() and (outside := np.where(is_outside, weights, 0)).any():
            coverage.is_exceeded, weights = True, weights - outside
            outside_parts.append(outside)
    if not outside_parts:
        return subgrid, None
    return subgrid._replace(weights=weights), subgrid._replace(weights=np.sum(outside_parts, axis=0))


def _describe_ranges(coverages: Sequence[_Coverage]) -> str:
    ranges = (
        f"{entry.pdf.name} (x >= {entry.x_min:.3g}, Q from {entry.q_min:.4g} to {entry.q_max:.4g} GeV)"
        for entry in coverages
        if entry.is_exceeded
    )
    return " and ".join(dict.fromkeys(ranges))


def _describe_missing_flavours(
    operator: TheoryOperator, coverages: Sequence[_Coverage], includes_top: bool
) -> str:
    """Channels list the top quark as a matter of course, and it vanishes in five-flavour sets."""
    flavours_by_set: dict[str, set[int]] = {}
    for coverage in coverages:
        for flavour in coverage.missing_flavours:
            if includes_top or abs(flavour) != _TOP:
                flavours_by_set.setdefault(coverage.pdf.name, set()).add(flavour)
    return "; ".join(
        f"{name} lacks the flavours with the PDG ids "
        + ", ".join(f"{flavour}{' (photon)' * (flavour == _PHOTON)}" for flavour in sorted(flavours))
        + f", which {os.path.basename(operator.source)} needs"
        for name, flavours in flavours_by_set.items()
    )
