"""The `TheoryOperator` of deep-inelastic points."""

import math
from collections.abc import Collection
from functools import cache
from itertools import batched, chain

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.theory.dis.cross_sections import NEUTRINO, compute_coefficients
from pdfreweight.theory.dis.points import DisPoints
from pdfreweight.theory.dis.runs import Process
from pdfreweight.theory.dis.settings import CHARM, DisSettings, Scheme, read_settings
from pdfreweight.theory.dis.target import Target, resolve_target
from pdfreweight.theory.dis.weights import (
    WeightTable,
    build_nodes,
    list_orders,
    list_partons,
    load_weights,
    read_library_versions,
)
from pdfreweight.theory.operator import Hadron, Order, PointWeights, TheoryOperator

_ELECTRON = 11
_POINTS_PER_BATCH = 32  # so that the temporary arrays stay in the processor's cache


def build_dis_operator(
    points: DisPoints, pdf: PDFSet, *, scheme: Scheme, order: int | None, varies_scales: bool
) -> TheoryOperator:
    """`order=None` takes the order of `pdf`.

    The weights are loaded by the first convolution. The scale logarithms are computed with them if
    `varies_scales`, and otherwise only when a convolution changes a scale.
    """
    target, settings = resolve_target(pdf, points.target), read_settings(pdf, scheme, order)
    if points.flavour == "charm" and CHARM not in settings.thresholds | settings.masses:
        raise InputError(f"{pdf.name} has three flavours, so charm production needs `dis_scheme=fonll`")
    return assemble_operator(points, settings, target, varies_scales)


def assemble_operator(
    points: DisPoints, settings: DisSettings, target: Target, varies_scales: bool
) -> TheoryOperator:
    versions = read_library_versions()
    nodes, partons = build_nodes(points.x.min()), list_partons(settings)

    @cache
    def get_weights(has_logarithms: bool) -> Floats:
        weights = _combine_structure_functions(points, settings, len(nodes), has_logarithms)
        if target.neutron_fraction:
            for sign in 1, -1:
                down, up = (weights[:, :, partons.index(sign * quark)] for quark in (1, 2))
                transfer = target.neutron_fraction * (up - down)
                down += transfer
                up -= transfer
        return weights

    def fold_logarithms(orders: Collection[Order], xi_r: float, xi_f: float) -> PointWeights:
        has_logarithms = varies_scales or (xi_r, xi_f) != (1, 1)
        weights, powers = get_weights(has_logarithms), sorted(order.alpha_s_power for order in orders)
        if has_logarithms or len(powers) <= settings.order:
            factors = [
                [
                    (term.alpha_s_power == power)
                    * (2 * math.log(xi_r)) ** term.log_r_power
                    * (2 * math.log(xi_f)) ** term.log_f_power
                    for term in list_orders(settings, has_logarithms)
                ]
                for power in powers
            ]
            weights = np.einsum("ot,btpx->bopx", factors, weights)
        return PointWeights(list(range(len(weights))), powers, partons, nodes, np.sqrt(points.q2), weights)

    has_y = not np.isnan(points.y).any()
    return TheoryOperator(
        source="the deep-inelastic calculation",
        hadrons=(Hadron(target.set_pid),),
        orders=tuple(list_orders(settings, has_logarithms=False)),
        bins={"x": points.x, "Q2": points.q2} | ({"y": points.y} if has_y else {}),
        bin_widths=np.ones(len(points.x)),
        decode_subgrids=lambda *arguments: fold_logarithms(*arguments).iterate_subgrids(),
        decode_point_weights=lambda *arguments: [fold_logarithms(*arguments)],
        folds_scale_logarithms=True,
        unit="pb" if points.observable in ("dxdq2", "dxdy") else None,
        notes=(
            f"Deep-inelastic predictions by yadism {versions['yadism']}: {settings.describe_settings()}. "
            f"The target is {target.description}.",
            f"The electroweak parameters are {settings.describe_electroweak_parameters()}.",
        ),
        details=settings.to_dict() | {"target": target.description, "libraries": dict(versions)},
    )


def _combine_structure_functions(
    points: DisPoints, settings: DisSettings, node_count: int, has_logarithms: bool
) -> Floats:
    """The weights (points, orders, partons, nodes) of the observable, for the hadron of the set."""
    is_neutrino = np.abs(points.lepton) == NEUTRINO
    masks: dict[Process, np.ndarray] = {
        "NC electron": ~points.is_charged_current & ~is_neutrino,
        "NC neutrino": ~points.is_charged_current & is_neutrino,
        "CC neutrino": points.is_charged_current,
    }
    # W- exchange is the charge conjugate of W+ exchange, with the opposite sign of xF3.
    is_conjugated = points.is_charged_current & np.isin(points.lepton, (_ELECTRON, -NEUTRINO))
    coefficients = compute_coefficients(points)
    if "F3" in coefficients:
        coefficients["F3"] = np.where(is_conjugated, -1, 1) * coefficients["F3"]

    tables: dict[Process, list[WeightTable]] = {}
    table_rows = np.zeros(len(points.x), int)
    for process, mask in masks.items():
        if mask.any():
            kinematics = np.column_stack([points.x, points.q2]).astype(float)[mask]
            kinematics, table_rows[mask] = np.unique(kinematics, axis=0, return_inverse=True)
            tables[process] = [
                WeightTable(settings, process, name, points.flavour, kinematics, has_logarithms)
                for name in coefficients
            ]
    weights = load_weights([*chain(*tables.values())])

    order_count, parton_count = len(list_orders(settings, has_logarithms)), len(list_partons(settings))
    total = np.zeros((len(points.x), order_count, parton_count, node_count))
    for process, process_tables in tables.items():
        entries = [weights[table] for table in process_tables]
        signs = np.hstack([entry.signs for entry in entries], dtype=float)
        factors = np.column_stack([*coefficients.values()])
        factors = factors.repeat([entry.signs.shape[1] for entry in entries], axis=1)
        # With ascending x, the later batches have weights on fewer nodes.
        point_indices = np.flatnonzero(masks[process])
        point_indices = point_indices[np.argsort(table_rows[point_indices])]
        for indices in map(np.array, batched(point_indices, _POINTS_PER_BATCH, strict=False)):
            rows, first_node = table_rows[indices], -len(build_nodes(points.x[indices[0]]))
            channels = np.hstack([entry.channels[rows, :, first_node:] for entry in entries], dtype=float)
            values = (signs * factors[indices, None]) @ channels
            total[indices, ..., first_node:] = values.reshape(len(indices), *total.shape[1:3], -1)
    total[is_conjugated] = total[is_conjugated, :, ::-1]
    return total
