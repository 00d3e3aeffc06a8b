"""The weights of structure functions on the x nodes, from the cache or from yadism."""

import math
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.theory.dis.cache import compute_key, list_keys, mark_entry_used, read_entry, write_entry
from pdfreweight.theory.dis.runs import Process, Run, StructureFunction, build_cards, list_runs
from pdfreweight.theory.dis.settings import DisSettings
from pdfreweight.theory.operator import Order

type Weights = NDArray[np.float32]  # (points, orders, partons, nodes); they multiply x f(x)

GLUON = 21
_CACHE_VERSION = 4  # increase it when the runs of a point change, or the same cards give other entries
_LIBRARIES = ("yadism", "eko", "LeProHQ", "adani")
_NODE_STEP = 0.36
# Below the smallest x. They cover its centred stencil, and the stencils with which the scale logarithms
# interpolate at those nodes. So the weights of a point do not depend on the other points.
_EXTRA_NODE_COUNT = 5


@cache
def read_library_versions() -> dict[str, str]:
    try:
        return {name: metadata.version(name) for name in _LIBRARIES}
    except metadata.PackageNotFoundError:
        remedy = "run pip install '.[dis]' in the checkout of pdfreweight"
        if sys.version_info >= (3, 15):
            remedy = f"it has no build for Python 3.15, so use Python 3.14 and {remedy}"
        raise InputError(f"deep-inelastic predictions need yadism; {remedy}") from None


def _map_x(x: Any) -> Any:
    """The variable in which the nodes are uniform. Its second term resolves the valence peak."""
    return -np.log(x) + 2.5 * np.log(1.04 / (x + 0.04)) + 1.5 * (1 - x) + 1.2 * np.log1p(100 * (1 - x))


def build_nodes(x_min: float) -> Floats:
    """Ascending nodes up to 1. A smaller `x_min` only prepends nodes."""
    return _solve_nodes(max(math.ceil(_map_x(x_min) / _NODE_STEP) + _EXTRA_NODE_COUNT, 8))


@cache
def _solve_nodes(count: int) -> Floats:
    values = _NODE_STEP * np.arange(count, 0, -1)
    low, high = -values, np.zeros(count)  # bounds on ln x
    for _ in range(50):
        middle = (low + high) / 2
        is_too_small = _map_x(np.exp(middle)) > values
        low, high = np.where(is_too_small, middle, low), np.where(is_too_small, high, middle)
    # Rounded, so that the cache keys do not depend on the last bit of exp and log.
    return np.array([float(f"{x:.6g}") for x in np.exp(low)] + [1.0])


def list_partons(settings: DisSettings) -> list[int]:
    """Symmetric about the gluon, so that reversal is charge conjugation."""
    flavour_count = settings.count_flavours()
    return [parton or GLUON for parton in range(-flavour_count, flavour_count + 1)]


def list_orders(settings: DisSettings, has_logarithms: bool) -> list[Order]:
    return [
        Order(power, 0, log_r_power, log_f_power)
        for power in range(settings.order + 1)
        for log_r_power in range(max(power, 1))
        for log_f_power in range(power - log_r_power + 1)
        if has_logarithms or log_r_power == log_f_power == 0
    ]


class FactorisedWeights(NamedTuple):
    """Weights as `signs @ channels`. Most partons have the weights of another one, up to the sign."""

    signs: NDArray[np.int8]  # (orders x partons, channels); each row has at most one nonzero element
    channels: NDArray[np.float32]  # (points, channels, nodes)


def _factorise_weights(weights: Weights) -> FactorisedWeights:
    columns = weights.reshape(len(weights), -1, weights.shape[-1]).swapaxes(0, 1)
    signs = np.zeros((len(columns), len(columns)), np.int8)
    indices_by_content: dict[bytes, int] = {}
    for index, column in enumerate(columns):
        if sign := np.sign(column.flat[np.argmax(column != 0)]):
            content = (sign * column + 0).tobytes()  # the sum replaces -0 by 0
            signs[index, indices_by_content.setdefault(content, len(indices_by_content))] = sign
    channels = np.frombuffer(b"".join(indices_by_content), np.float32).reshape(-1, *columns.shape[1:])
    return FactorisedWeights(signs[:, : len(channels)], np.ascontiguousarray(channels.swapaxes(0, 1)))


@dataclass(frozen=True, eq=False)
class WeightTable:
    """One structure function of the set's own hadron at a list of points: one entry of the cache."""

    settings: DisSettings
    process: Process
    structure_function: StructureFunction
    flavour: str
    kinematics: Floats  # (points, 2): x and Q2
    has_logarithms: bool

    @cached_property
    def nodes(self) -> Floats:
        return build_nodes(self.kinematics[:, 0].min())

    @cached_property
    def orders(self) -> list[Order]:
        return list_orders(self.settings, self.has_logarithms)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.kinematics), len(self.orders), len(list_partons(self.settings)), len(self.nodes)

    @cached_property
    def runs_by_q2(self) -> dict[float, list[Run]]:
        q2_values = np.unique(self.kinematics[:, 1]).tolist()
        return {
            q2: list_runs(self.settings, self.process, self.structure_function, self.flavour, q2)
            for q2 in q2_values
        }

    @cached_property
    def cards(self) -> dict[Run, str]:
        runs = dict.fromkeys(run for runs in self.runs_by_q2.values() for run in runs)
        return {
            run: build_cards(run, self.settings, self.process, self.nodes, self.has_logarithms)
            for run in runs
        }

    @cached_property
    def key_prefix(self) -> str:
        """It covers all inputs except the points, so the tables that share it can exchange rows."""
        # The cards of all runs differ from these only in the fields of `Run`, and in the lowest nodes.
        run = Run("ZM-VFNS", 3, self.settings.order)
        return compute_key(
            {
                "versions": [_CACHE_VERSION, read_library_versions()],
                "settings": self.settings.to_dict(),
                "observable": [self.structure_function, self.flavour],
                "cards": build_cards(run, self.settings, self.process, build_nodes(0.1), self.has_logarithms),
            }
        )

    @cached_property
    def key(self) -> str:
        return f"{self.key_prefix}-{compute_key(self.kinematics.tobytes().hex())}"

    def convert_terms(self, run: Run, q2: float, terms: list[Any]) -> Floats:
        """The contribution (orders, partons, nodes) of a run to a point, from the worker's response."""
        weights = np.zeros(self.shape[1:])
        for (power, log_r_power, log_f_power), values in terms:
            factor = run.sign * (-1) ** (log_r_power + log_f_power) / (4 * math.pi) ** power
            index = self.orders.index(Order(power, 0, log_r_power, log_f_power))
            weights[index] = factor * np.array(values) / self.nodes
        if run.scheme == "ZM-VFNS":
            return weights
        # The heavy quark is generated by the evolution, so it is no parton of the massive scheme.
        partons = np.abs(list_partons(self.settings))
        weights[:, (partons > run.light_count) & (partons != GLUON)] = 0
        if self.has_logarithms and run.order == 2:
            # The run expects alpha_s(mu_r) g(mu_f) for `light_count` flavours. Each further flavour of the
            # set changes that product by the factor 1 + alpha_s / (6 pi) ln(mu_r^2 / mu_f^2).
            extra_flavour_count = self.settings.count_flavours(q2) - run.light_count
            matching = extra_flavour_count / (6 * math.pi) * weights[self.orders.index(Order(1, 0))]
            weights[self.orders.index(Order(2, 0, 1, 0))] -= matching
            weights[self.orders.index(Order(2, 0, 0, 1))] += matching
        return weights


def load_weights(tables: Sequence[WeightTable]) -> dict[WeightTable, FactorisedWeights]:
    """The points that no entry of the cache has are computed together. Each new table is stored."""
    weights = {table: entry for table in tables if (entry := _read_weights(table.key)) is not None}
    if missing_tables := [table for table in tables if table not in weights]:
        weights |= _compute_weights(missing_tables)
    return weights


def _write_weights(table: WeightTable, weights: FactorisedWeights) -> None:
    shape = np.array([len(weights.signs), *weights.channels.shape], "<i8")
    arrays = table.kinematics.astype("<f8"), shape, weights.signs, weights.channels.astype("<f4")
    write_entry(table.key, [array.tobytes() for array in arrays])


def _read_weights(key: str) -> FactorisedWeights | None:
    if (records := read_entry(key, 4)) is None:
        return None
    mark_entry_used(key)
    _, shape, signs, channels = records
    column_count, point_count, channel_count, node_count = np.frombuffer(shape, "<i8")
    return FactorisedWeights(
        np.frombuffer(signs, np.int8).reshape(column_count, channel_count),
        np.frombuffer(channels, "<f4").reshape(point_count, channel_count, node_count),
    )


def _collect_cached_rows(table: WeightTable) -> tuple[Weights, dict[tuple[float, float], int]]:
    """The weights of the points that other entries have, and the row of each missing (x, Q2)."""
    weights = np.zeros(table.shape, np.float32)
    missing_rows = {(x, q2): row for row, (x, q2) in enumerate(table.kinematics.tolist())}
    for key in list_keys(table.key_prefix):
        if not missing_rows or (records := read_entry(key, 1)) is None:
            continue
        points = [(x, q2) for x, q2 in np.frombuffer(records[0], "<f8").reshape(-1, 2).tolist()]
        entry_rows = [row for row, point in enumerate(points) if point in missing_rows]
        if entry_rows and (entry := _read_weights(key)) is not None:
            rows = [missing_rows.pop(points[row]) for row in entry_rows]
            # A point that is in both tables has no weight on the nodes that only one of them has.
            values = entry.signs @ entry.channels[entry_rows, :, -len(table.nodes) :]
            weights[rows, ..., -values.shape[-1] :] = values.reshape(len(rows), *table.shape[1:3], -1)
    return weights, missing_rows


def _compute_weights(tables: Sequence[WeightTable]) -> dict[WeightTable, FactorisedWeights]:
    from pdfreweight.theory.dis.worker_pool import Request, iterate_responses

    cached_rows = {table: _collect_cached_rows(table) for table in tables}
    requests = [
        Request(
            table.cards[run],
            f"{table.structure_function}_{table.flavour}",
            x,
            q2,
            list_partons(table.settings),
        )
        for table, (_, missing_rows) in cached_rows.items()
        for x, q2 in missing_rows
        for run in table.runs_by_q2[q2]
    ]
    factorised_weights = {}
    # The workers start when the first response is read, so not at all if no point is missing.
    with closing(iterate_responses(requests)) as responses:
        for table, (weights, missing_rows) in cached_rows.items():
            for (x, q2), row in missing_rows.items():
                total = sum(table.convert_terms(run, q2, next(responses)) for run in table.runs_by_q2[q2])
                if not np.isfinite(total).all():
                    raise InputError(
                        f"yadism's {table.structure_function} is not finite at x = {x:g}, Q2 = {q2:g} in the "
                        f"scheme {table.settings.scheme_name}; remove the point, or change `dis_scheme`"
                    )
                weights[row] = total
            factorised_weights[table] = _factorise_weights(weights)
            _write_weights(table, factorised_weights[table])
    return factorised_weights
