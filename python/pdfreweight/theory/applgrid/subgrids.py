"""The nodes and the weights of one order and bin of an APPLgrid."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import EMPTY
from pdfreweight.formats.files import Floats
from pdfreweight.theory.applgrid.channels import ChannelSet
from pdfreweight.theory.applgrid.header import decode_integers
from pdfreweight.theory.applgrid.root_file import RootDirectory
from pdfreweight.theory.operator import Channel

_PARAMETER_COUNT, _MIN_PARAMETER_COUNT = 18, 13
_DEFAULT_SCALE_CONSTANT = 0.0625
_MAX_NEWTON_STEPS = 50


def _invert_f2(y: Floats, constant: float) -> Floats:
    """Solve y = u + constant (1 - x) for u = -ln x, by Newton's method. NaN if it does not converge."""
    y = np.maximum(y, 0)  # x > 1 is dropped like x = 1
    u = y / (1 + constant)
    for _ in range(_MAX_NEWTON_STEPS):
        x = np.exp(-u)
        step = (u + constant * (1 - x) - y) / (1 + constant * x)
        u = u - step
        if (np.abs(step) < 1e-10).all():  # the remaining error is its square
            return np.asarray(np.exp(-u))
    return np.full_like(y, np.nan)


# x as a function of y and of the constant A.
_X_TRANSFORMS: dict[str, Callable[[Floats, float], Floats]] = {
    "f": lambda y, _: 1 / (1 + np.exp(y)),
    "f0": lambda y, _: np.exp(-y),
    "f1": lambda y, _: np.exp(-(y**2)),
    "f2": _invert_f2,
    "f3": lambda y, _: 10 ** -(y**2),
    "f4": lambda y, _: 10**-y,
}
# Q as a function of tau and of the constant L.
_SCALE_TRANSFORMS: dict[str, Callable[[Floats, float], Floats]] = {
    "h0": lambda tau, constant: np.sqrt(constant * np.exp(np.exp(tau))),
    "h1": lambda tau, constant: constant * np.exp(np.exp(tau)),
}


class ChannelWeights(NamedTuple):
    channel: Channel
    scales: Floats  # in GeV
    x1: Floats
    x2: Floats  # empty for DIS
    weights: Floats  # (scales, x1, x2 or 1); they multiply f(x)


class SubgridReader:
    def __init__(self, directory: RootDirectory) -> None:
        self._directory = directory
        stored = directory.read_vector("Parameters")[:_PARAMETER_COUNT]
        if len(stored) < _MIN_PARAMETER_COUNT:
            raise directory.build_error(
                "Parameters", f"it has {len(stored)} entries, but needs at least {_MIN_PARAMETER_COUNT}"
            )
        self._parameters = np.concatenate([stored, np.zeros(_PARAMETER_COUNT - len(stored))])
        *self._shape, self._channel_count, is_reweighted, is_symmetrised, is_dis = decode_integers(
            directory, "Parameters", self._parameters[[7, 0, 3, 12, 13, 14, 16]]
        )
        if is_dis and self._shape[2] != 1:
            raise directory.build_error(
                "Parameters", f"a DIS subgrid has one node of y2, not {self._shape[2]}"
            )
        self._is_reweighted, self.is_symmetrised = bool(is_reweighted), bool(is_symmetrised)
        self.hadron_count = 1 if is_dis else 2

    def iterate_weights(self, channel_set: ChannelSet, factor: float) -> Iterator[ChannelWeights]:
        """The channels that have weights, times `factor`, within the range of nodes that have any."""
        for index, channel in enumerate(self._select_channels(channel_set)):
            cells = self._directory.read_cells(name := f"weight[{index}]")
            if not channel or (ranges := _find_filled_ranges(cells)) is None:
                continue
            if (shape := [size - 2 for size in reversed(cells.shape)]) != self._shape:
                raise self._directory.build_error(
                    name, f"its shape is {shape}, but Parameters has {self._shape}"
                )
            scales, x1, x2 = (nodes[indices] for nodes, indices in zip(self._nodes, ranges, strict=True))
            weights = np.multiply(cells[1:-1, 1:-1, 1:-1].T[ranges], factor, order="C", dtype=np.float64)
            if self.hadron_count == 1:
                x2 = EMPTY
            if entry := self._finish_weights(name, ChannelWeights(channel, scales, x1, x2, weights)):
                yield entry

    def _select_channels(self, channel_set: ChannelSet) -> list[Channel]:
        if self.hadron_count not in channel_set.hadron_counts:
            raise self._directory.build_error(
                "Parameters",
                f"the channel set {channel_set.name!r} is not supported for "
                f"{'DIS' if self.hadron_count == 1 else 'two hadrons'}",
                "Convert the grid to PineAPPL.",
            )
        if self._channel_count in channel_set.channels_by_count:
            return channel_set.channels_by_count[self._channel_count]
        raise self._directory.build_error(
            "Parameters",
            f"it has {self._channel_count} channels, but {channel_set.name!r} has "
            f"{len(channel_set.channels)}",
        )

    def _finish_weights(self, name: str, entry: ChannelWeights) -> ChannelWeights | None:
        """Drop the nodes at x >= 1, where the PDF is zero, and apply the reweighting function."""
        channel, scales, x1, x2, weights = entry
        for nodes in (scales, x1, x2):
            if nodes.size and not 0 < nodes.min() <= nodes.max() < np.inf:
                raise self._directory.build_error(
                    "Parameters", "it gives nodes that are not positive and finite"
                )
        x_nodes = [x1, x2]
        for beam in range(self.hadron_count):
            if not (is_physical := x_nodes[beam] < 1).all():
                x_nodes[beam], weights = x_nodes[beam][is_physical], weights.compress(is_physical, beam + 1)
            if self._is_reweighted:
                x = x_nodes[beam]
                weights *= np.expand_dims(x**1.5 / (1 - 0.99 * x) ** 3, 1 - beam)
        if not np.isfinite(weights).all():
            raise self._directory.build_error(name, "it has weights that are not finite")
        return ChannelWeights(channel, scales, x_nodes[0], x_nodes[1], weights) if weights.any() else None

    @cached_property
    def _nodes(self) -> tuple[Floats, Floats, Floats]:
        """Q, x1 and x2."""
        parameters = self._parameters
        tau, y1, y2 = (
            np.linspace(parameters[index + 1], parameters[index + 2], count)
            for index, count in zip((7, 0, 3), self._shape, strict=True)
        )
        compute_x = self._read_transform("Transform", _X_TRANSFORMS)
        compute_scales = _SCALE_TRANSFORMS["h0"]
        if "QTransform" in self._directory:
            compute_scales = self._read_transform("QTransform", _SCALE_TRANSFORMS)
        scales = compute_scales(tau, parameters[17] or _DEFAULT_SCALE_CONSTANT)
        return scales, compute_x(y1, parameters[11]), compute_x(y2, parameters[11])

    def _read_transform[T](self, key: str, transforms: dict[str, T]) -> T:
        if (name := "".join(self._directory.read_strings(key)[:1])) not in transforms:
            raise self._directory.build_error(
                key,
                f"the transform {name[:40]!r} is not supported",
                f"Convert the grid to PineAPPL. The supported transforms are {', '.join(transforms)}.",
            )
        return transforms[name]


def _find_filled_ranges(cells: NDArray[Any]) -> tuple[slice, ...] | None:
    """The ranges of the nodes (tau, y1, y2) with weights. `cells` are as `read_cells` returns them."""
    # The last two axes are merged, because a reduction along the short axis of tau would be slow.
    is_filled = (cells[1:-1] != 0).reshape(len(cells) - 2, -1)
    plane = is_filled.any(axis=0).reshape(cells.shape[1:])[1:-1, 1:-1]
    if not plane.any():
        return None
    indices = (mask.nonzero()[0] for mask in (plane.any(axis=0), plane.any(axis=1), is_filled.any(axis=1)))
    return tuple(slice(filled[0], filled[-1] + 1) for filled in indices)
