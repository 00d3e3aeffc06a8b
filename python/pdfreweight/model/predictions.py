"""The immutable record that readers of predictions return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partialmethod
from typing import Any

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.provenance import GridModel, InputFile, SetReference
from pdfreweight.model.records import (
    Bins,
    Defects,
    Record,
    check_shape,
    join_bins,
    join_defects,
    join_partial_bins,
)

# (xi_r, xi_f): the seven-point variation without its central choice.
SCALE_FACTORS = ((1.0, 2.0), (1.0, 0.5), (2.0, 1.0), (0.5, 1.0), (2.0, 2.0), (0.5, 0.5))
THEORY_PREFIX = "[theory] "  # of the names of the correlated systematics of predictions
# The fields whose last axis is the points, and which have the unit of `values`.
UNCERTAINTY_FIELDS = "scale_variations", "mc_uncertainty", "mc_shifts", "k_factor_errors"


@dataclass(frozen=True, eq=False)
class Predictions(Record):
    """The prediction of each member for each point. Arithmetic acts on `values` alone."""

    values: Floats  # (members, points)
    bins: Bins = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    widths: Floats | None = None  # (points,): the bin widths of an interpolation grid
    grid_model: GridModel | None = None  # set if all `values` come from interpolation grids
    partial_bins: Bins = field(default_factory=dict)  # as in `Measurement`
    defects: Defects = field(default_factory=dict)
    member_labels: tuple[str, ...] = ()  # one per error member, if the file identifies them by name
    relative_uncertainty: Floats | None = None  # (points,): uncorrelated, as a fraction of member 0
    predicted_set: SetReference | None = None  # the set whose members gave `values`, if known
    other_files: tuple[
        InputFile, ...
    ] = ()  # the file of K factors, and the directory of each fixed beam's set
    fk_tables: tuple[str, ...] = ()  # the FK tables that contribute to `values`
    scale_variations: Floats | None = None  # (6, points): member 0 at each of `SCALE_FACTORS`
    unit: str | None = None  # the cross-section unit of a value times its bin width, such as "pb"
    mc_uncertainty: Floats | None = None  # (points,): the absolute Monte Carlo uncertainty of member 0
    mc_shifts: Floats | None = None  # (shifts, points): its further part, which an observable correlates
    # (1 + systematics, points): the uncorrelated uncertainty from the K factors, then the correlated shifts
    k_factor_errors: Floats | None = None

    __array_ufunc__ = None  # makes a NumPy scalar on the left defer to the reflected operators

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.values.ndim != 2:
            raise InputError(f"predictions must have shape (members, points), got {self.values.shape}")
        for name, column in (
            ("widths", self.widths),
            ("mc_uncertainty", self.mc_uncertainty),
            *self.bins.items(),
        ):
            check_shape("predictions", name, column, (len(self),))
        check_shape("predictions", "scale_variations", self.scale_variations, (len(SCALE_FACTORS), len(self)))

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def release_values(self) -> Floats:
        """`values` as a writable array without a copy. Only for a caller that discards the record."""
        values = self.values.view()
        values.setflags(write=True)
        return values

    def get_uncertainties(self) -> dict[str, Any]:
        """The arrays of those `UNCERTAINTY_FIELDS` that are set."""
        return {name: array for name in UNCERTAINTY_FIELDS if (array := getattr(self, name)) is not None}

    def multiply_points(self, factors: Floats | float) -> Predictions:
        """Multiply `values` and their uncertainties by one factor, or by one for each point."""
        uncertainties = {name: factors * array for name, array in self.get_uncertainties().items()}
        return replace(self, values=factors * self.values, **uncertainties)

    def _apply_operator(
        self, other: Predictions | float, operation: Callable[[Any, Any], Floats]
    ) -> Predictions:
        operands = [operand for operand in (self, other) if isinstance(operand, Predictions)]
        is_rescaling = len(operands) == 1 and operation in (np.multiply, np.divide)
        if not is_rescaling and any(operand.relative_uncertainty is not None for operand in operands):
            raise InputError(
                "`observable` cannot propagate the stat or uncor column of a theory file; name it 'ignore'"
            )
        if not isinstance(other, Predictions):
            return replace(self, values=operation(self.values, other), grid_model=None)
        if len(self) != len(other) and 1 not in (len(self), len(other)):
            raise InputError(f"predictions with {len(self)} and {len(other)} bins cannot be combined")
        left, right = align_members(operands)
        longer = max(left, right, key=len)
        return replace(
            longer,
            values=operation(left.values, right.values),
            grid_model=None,
            defects={**right.defects, **left.defects} if len(left) == len(right) else longer.defects,
        )

    __add__ = __radd__ = partialmethod(_apply_operator, operation=np.add)
    __mul__ = __rmul__ = partialmethod(_apply_operator, operation=np.multiply)
    __sub__ = partialmethod(_apply_operator, operation=np.subtract)
    __rsub__ = partialmethod(_apply_operator, operation=lambda right, left: left - right)
    __truediv__ = partialmethod(_apply_operator, operation=np.divide)
    __rtruediv__ = partialmethod(_apply_operator, operation=lambda right, left: left / right)
    __neg__ = partialmethod(_apply_operator, -1.0, np.multiply)


def align_members(parts: Sequence[Predictions]) -> list[Predictions]:
    """Give all `parts` that have `member_labels` the same ones. A missing member equals member 0."""
    labels = tuple(dict.fromkeys(label for part in parts for label in part.member_labels))
    if len({label.endswith(("+", "-")) for label in labels}) > 1:
        raise InputError("some theory files have pairs of + and - columns, and others do not; use one form")

    def align_part(part: Predictions) -> Predictions:
        members = {label: member for member, label in enumerate(part.member_labels, 1)}
        order = [0, *(members.get(label, 0) for label in labels)]
        return replace(part, values=part.values[order], member_labels=labels)

    return [part if part.member_labels in ((), labels) else align_part(part) for part in parts]


def join_predictions(*parts: Predictions) -> Predictions:
    """Concatenate the points of `parts`."""
    parts = tuple(align_members(parts))
    if len({len(part.values) for part in parts}) != 1:
        raise InputError(f"predictions for {[len(part.values) for part in parts]} members cannot be joined")
    if len(parts) == 1:
        return parts[0]
    widths = [part.widths for part in parts if part.widths is not None]
    return Predictions(
        np.hstack([part.values for part in parts]),
        join_bins([part.bins for part in parts]),
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        np.concatenate(widths) if len(widths) == len(parts) else None,
        partial_bins=join_partial_bins(parts),
        defects=join_defects(parts),
        member_labels=max((part.member_labels for part in parts), key=len),
        relative_uncertainty=_join_uncertainties(parts, "relative_uncertainty"),
        mc_uncertainty=_join_uncertainties(parts, "mc_uncertainty"),
    )


def _join_uncertainties(parts: Sequence[Predictions], field_name: str) -> Floats | None:
    joined = np.concatenate(
        [np.zeros(len(part)) if (array := getattr(part, field_name)) is None else array for part in parts]
    )
    return joined if joined.any() else None
