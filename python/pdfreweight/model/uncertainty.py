"""The uncertainty of an observable, and its parts."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats


class _Fields(NamedTuple):
    central: Floats
    plus: Floats
    minus: Floats
    symmetric: Floats


class Uncertainty(_Fields):
    """Each field has the shape of one member's values. `minus` is positive.

    The fields are the total. `parts` splits it in quadrature into "pdf" and, if the set has such members,
    "alpha_s", "baseline" and other parameter variations by their names.
    """

    parts: Mapping[str, Uncertainty] = MappingProxyType({})


def group_members(layout: _core.MemberLayout, baseline: range) -> dict[str, list[int]]:
    """The indices of the members in each part of an uncertainty."""
    core = range(1, layout.n_core + 1)
    groups = {"pdf": [i for i in core if i not in baseline] if baseline else [*core]}
    for index in range(layout.n_core + 1, layout.n_members):
        name = layout.role(index).removeprefix("variation ")
        groups.setdefault("alpha_s" if name == "as" else name, []).append(index)
    baseline_members = [index for index in baseline if index in core]
    return groups | ({"baseline": baseline_members} if baseline_members else {})


def compute_uncertainty(
    layout: _core.MemberLayout,
    values: Floats,
    shape: tuple[int, ...],
    confidence_level: float | None,
    baseline: range,
) -> Uncertainty:
    """`values` is (members, entries), and each field is reshaped to `shape`."""

    def combine_members(rows: Floats) -> Uncertainty:
        return Uncertainty(
            *(each.reshape(shape) for each in _core.uncertainty(layout, rows, confidence_level))
        )

    def select_part(indices: list[int]) -> Uncertainty:
        rows = np.tile(total.central.ravel(), (len(values), 1))
        rows[indices] = values[indices]
        return combine_members(rows)

    total = combine_members(values)
    if layout.n_members == 1 + layout.n_core and not baseline:
        total.parts = {"pdf": Uncertainty(*total)}
    else:
        total.parts = {
            name: select_part(indices) for name, indices in group_members(layout, baseline).items()
        }
    return total
