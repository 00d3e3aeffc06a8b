"""The members on which a quantity is evaluated: those of a set, or linear combinations of them."""

from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.quantities.terms import Term

if TYPE_CHECKING:
    from pdfreweight.model.pdf_set import PDFSet

_KNOT_TOLERANCE = 1e-6  # relative; files round their knots
_MIN_SCALE_FRACTION = 0.9  # of the first knot in Q; Q^2 = 1.9 GeV^2 lies just below that of some sets
_FORCE_POSITIVE_FLOORS = {1.0: 0.0, 2.0: 1e-10}


def get_x_range(pdf: PDFSet) -> tuple[float, float]:
    knots = pdf._core_set.member(0).x
    return knots[0], knots[-1]


def get_q_range(pdf: PDFSet) -> tuple[float, float]:
    knots = pdf._core_set.member(0).q
    return knots[0][0], knots[-1][-1]


def clip_to_range(pdf: PDFSet, name: str, values: ArrayLike, limits: tuple[float, float]) -> Floats:
    """Reject `values` outside `limits`, where a written set is not linear in the old members."""
    (low, high), array = limits, np.asarray(values, dtype=float)
    is_inside = (low * (1 - _KNOT_TOLERANCE) <= array) & (array <= high * (1 + _KNOT_TOLERANCE))
    if not is_inside.all():
        raise InputError(
            f"{pdf.name} covers {name} from {low:g} to {high:g}{' GeV' * (name == 'Q')}, but {name} = "
            f"{array[~is_inside].flat[0]:g} is needed; stay in that range"
        )
    return np.asarray(np.clip(array, low, high))


class Members:
    """Those of `pdf` or, with `coefficients` (new members, old members), of the set written with them.

    `can_extrapolate` allows a Q just below the first knot. The caller must then report `pop_note`.
    """

    def __init__(
        self,
        pdf: PDFSet,
        coefficients: _core.MixingMatrix | Floats | None = None,
        can_extrapolate: bool = False,
    ) -> None:
        if isinstance(coefficients, np.ndarray):
            coefficients = _core.MixingMatrix(coefficients)
        self.pdf, self.coefficients, self._can_extrapolate = pdf, coefficients, can_extrapolate
        self.note: str | None = None

    def pop_note(self) -> str | None:
        """Describe any extrapolation or omitted uncertainty since the last call."""
        note, self.note = self.note, None
        return note

    @cached_property
    def mixed_set(self) -> PDFSet:
        return self.pdf if self.coefficients is None else self.pdf._mix_members(self.coefficients)

    @cached_property
    def _floor(self) -> float:
        return _FORCE_POSITIVE_FLOORS.get(float(self.pdf.metadata(0).get("ForcePositive", 0)), -np.inf)

    def mix_values(self, old_values: Floats) -> Floats:
        """For values that are linear in the PDFs."""
        if self.coefficients is None:
            return old_values
        row_count, columns = self.coefficients.shape[0], old_values.reshape(len(old_values), -1)
        with execution_context as execution:
            mixed = self.coefficients.multiply(columns, row_count, execution)
        return mixed.reshape(row_count, *old_values.shape[1:])

    def evaluate_parton(self, pdg_id: int, x: ArrayLike, q: ArrayLike) -> Floats:
        """x f(x, Q) of the shape (members, ...). It is zero beyond the last knot in x."""
        (q_min, q_max), q = get_q_range(self.pdf), np.asarray(q, dtype=float)
        is_below = (_MIN_SCALE_FRACTION * q_min <= q) & (q < q_min * (1 - _KNOT_TOLERANCE))
        is_below &= self._can_extrapolate
        q = np.where(is_below, q, clip_to_range(self.pdf, "Q", np.where(is_below, q_min, q), (q_min, q_max)))
        if is_below.any():
            self.note = (
                f"{self.pdf.name} starts at Q = {q_min:g} GeV, and is extrapolated to {q.min():.4g} GeV "
                "as in LHAPDF"
            )
        x = clip_to_range(self.pdf, "x", x, (get_x_range(self.pdf)[0], 1))
        old_values = self.pdf.xf(pdg_id, x, q, beyond_last_x="zero")
        if self.coefficients is None or pdg_id not in self.pdf.flavours:
            return self.mix_values(old_values)
        # Extrapolation and ForcePositive are not linear, and act after the knots are mixed.
        if is_below.any() or (old_values <= self._floor).any():
            return self.mixed_set.xf(pdg_id, x, q, beyond_last_x="zero")
        return np.maximum(self.mix_values(old_values), self._floor)

    def evaluate_flavours(self, term: Term, x: ArrayLike, q: ArrayLike) -> Floats:
        """An expression of flavours, each of which is x f(x, Q)."""
        values: Floats = term.evaluate(cache(partial(self.evaluate_parton, x=x, q=q)))
        return values
