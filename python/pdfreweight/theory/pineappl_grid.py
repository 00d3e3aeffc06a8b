"""Decoding PineAPPL grids and FK tables, which the `pineappl` package reads."""

import math
import os
import re
import sys
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pdfreweight._arrays import EMPTY
from pdfreweight.errors import InputError
from pdfreweight.formats.files import MAX_BYTES, Floats, PathLike, guard_file_read
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.lz4_size import bound_decompressed_size
from pdfreweight.theory.operator import Hadron, Order, Subgrid, TheoryOperator
from pdfreweight.theory.pineappl_scales import RawSubgrid, ScaleForm, detect_scale_forms


def read_pineappl(path: PathLike, options: TheoryOptions) -> TheoryOperator:
    try:
        from pineappl import grid, pids
    except ImportError:
        raise InputError(f"{path}: {_describe_missing_pineappl()}") from None
    with guard_file_read(Path(path)):
        if bound_decompressed_size(path, MAX_BYTES) > MAX_BYTES:
            raise InputError(
                f"{path}: the decompressed grid exceeds the limit of 2 GiB. Optimise it, or split its bins."
            )
        raw_grid = _read_without_panic(lambda: grid.Grid.read(os.fspath(path)), path)
    raw_grid.rotate_pid_basis(pids.PidBasis.Pdg)
    convolutions = raw_grid.convolutions
    if len(convolutions) not in (1, 2) or any(entry.convolution_types.time_like for entry in convolutions):
        raise InputError(f"{path}: only grids for one or two incoming hadrons are supported")
    decoder = _SubgridDecoder(raw_grid, os.fspath(path))
    return TheoryOperator(
        decoder.source,
        tuple(Hadron(entry.pid, entry.convolution_types.polarized) for entry in convolutions),
        tuple(dict.fromkeys(decoder.orders.values())),
        _decode_bins(raw_grid),
        raw_grid.bin_normalizations(),
        decoder.decode_subgrids,
        unit=_decode_unit(raw_grid.metadata.get("y_unit", "")),
    )


def _decode_unit(y_unit: str) -> str | None:
    """The unit of the cross section: pb for pb/GeV."""
    match = re.fullmatch(r"([munpfa]b)(/.+)?", y_unit.strip())
    return match[1] if match else None


def _decode_bins(raw_grid: Any) -> dict[str, Floats]:
    limits, labels = np.array(raw_grid.bin_limits()), raw_grid.metadata
    names = [
        re.sub(r"\W+", "_", labels.get(f"x{i + 1}_label") or f"x{i + 1}") for i in range(limits.shape[1])
    ]
    return {
        f"{name}_{edge}": limits[:, i, j]
        for i, name in enumerate(names)
        for j, edge in enumerate(("low", "high"))
    }


class _SubgridDecoder:
    def __init__(self, raw_grid: Any, source: str) -> None:
        self._grid, self.source = raw_grid, source
        powers = [order.as_tuple() for order in raw_grid.orders()]
        # The fifth power is that of the logarithm of the fragmentation scale, which is never varied.
        self.orders = {index: Order(*order[:4]) for index, order in enumerate(powers) if not order[4]}
        self._channels = [
            tuple((ids[0], ids[-1], factor) for ids, factor in channel) for channel in raw_grid.channels()
        ]
        variables = [(type(variable).__name__ == "X", variable._0) for variable in raw_grid.kinematics]
        self._axes = sorted(range(len(variables)), key=variables.__getitem__)  # the scales, then the x
        self._scale_count = len(variables) - len(raw_grid.convolutions)

    def _iterate_raw_subgrids(self, orders: Collection[Order]) -> Iterator[RawSubgrid]:
        for order_index in (index for index, order in self.orders.items() if order in orders):
            for bin_index, channel_index in np.ndindex(self._grid.bins(), len(self._channels)):
                subgrid = self._grid.subgrid(order_index, bin_index, channel_index)
                if subgrid.is_empty():
                    continue
                nodes = subgrid.node_values
                shape = [*map(len, nodes)]
                if 8 * math.prod(shape) > MAX_BYTES:
                    raise InputError(f"{self.source}: a subgrid of shape {shape} exceeds the limit of 2 GiB")
                nodes = [np.array(nodes[axis]) for axis in self._axes]
                scales, x = nodes[: self._scale_count], nodes[self._scale_count :]
                if len(scales) > 1:
                    scales = [mesh.ravel() for mesh in np.meshgrid(*scales, indexing="ij")]
                weights = np.ascontiguousarray(subgrid.to_array(shape).transpose(self._axes))
                yield RawSubgrid(
                    self.orders[order_index],
                    bin_index,
                    self._channels[channel_index],
                    scales,
                    x,
                    weights.reshape(len(scales[0]), len(x[0]), -1),
                )

    @cached_property
    def _scale_forms(self) -> tuple[ScaleForm, ScaleForm]:
        central_orders = [order for order in self.orders.values() if not any(order[2:])]
        return detect_scale_forms(self._grid, self._iterate_raw_subgrids(central_orders), self.source)

    def decode_subgrids(self, orders: Collection[Order], xi_r: float, xi_f: float) -> Iterator[Subgrid]:
        renormalisation, factorisation = self._scale_forms
        for order, bin_index, channel, scales, x, weights in self._iterate_raw_subgrids(orders):
            mu_r, mu_f = np.sqrt(renormalisation(scales)), np.sqrt(factorisation(scales))
            yield Subgrid(
                order, bin_index, channel, mu_r, mu_f, x[0], x[1] if len(x) == 2 else EMPTY, weights
            )


def _describe_missing_pineappl() -> str:
    if sys.version_info >= (3, 15):
        return (
            "reading a grid needs PineAPPL, which has no build for Python 3.15. Use Python 3.14, or compute "
            "a table of predictions there with 'pdfreweight predict'."
        )
    return (
        "reading a grid needs PineAPPL 1.5 or later. Install it with pip install 'PATH[grids]', where PATH "
        "is the source directory of pdfreweight."
    )


def _read_without_panic(read: Callable[[], Any], path: PathLike) -> Any:
    """Call `read` with stderr suppressed, and convert a Rust panic (a `BaseException`) to `InputError`."""
    saved_stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as null_device:
            os.dup2(null_device.fileno(), 2)
        return read()
    except BaseException as error:
        if type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{path}: the PineAPPL grid is truncated or corrupt, or needs a newer pineappl"
        ) from None
    finally:
        os.dup2(saved_stderr, 2)
        os.close(saved_stderr)
