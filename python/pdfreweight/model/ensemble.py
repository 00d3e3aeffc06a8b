"""Uncertainties and correlations of observables over the members of a set."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, flatten_observable
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.uncertainty import Uncertainty, compute_uncertainty

if TYPE_CHECKING:
    from pdfreweight.model.pdf_set import PDFSet
    from pdfreweight.model.quantities.members import Members

__all__ = ["Ensemble", "Observable", "Uncertainty", "pad_unfitted_members"]

# An array (members of the original set, ...), a quantity, or a function from a `PDFSet` to such an array.
type Observable = ArrayLike | str | Callable[[Any], ArrayLike]


class _MemberValues(NamedTuple):
    layout: _core.MemberLayout
    values: Floats  # (members, entries)
    shape: tuple[int, ...]  # of one member's values


class Ensemble:
    """Base of the classes that assign a role to each member: sets, priors and results."""

    _source_set: PDFSet | None = None  # the original set, once it is in memory
    _members: Members | None = None  # cached, because mixing all knots is slow

    def _evaluate_members(self, values: Floats) -> tuple[_core.MemberLayout, Floats]:
        """This ensemble's layout and its members' values, from a row for each member of the original set."""
        raise NotImplementedError

    def _get_member_mixing(self) -> _core.Mixing | None:
        """The members on which functions of the PDFs are evaluated; None for the original ones."""
        return None

    def _get_baseline_members(self) -> range:
        """The indices of the members that vary a nuclear set's proton baseline."""
        return range(0)

    def _get_source_set(self) -> PDFSet:
        if self._source_set is None:
            raise InputError("an expression or a function needs the original set; give an array instead")
        return self._source_set

    def _select_members(self, pdf: PDFSet) -> Members:
        from pdfreweight.model.quantities.members import Members

        if (mixing := self._get_member_mixing()) is None:
            return Members(pdf, can_extrapolate=True)
        if self._members is None or self._members.pdf is not pdf:
            self._members = Members(pdf, mixing.matrix, can_extrapolate=True)
        return self._members

    def _assign_roles(self, member_values: ArrayLike) -> _MemberValues:
        """`member_values` has a row for each of `_select_members`."""
        values, shape = flatten_observable(member_values)
        mixing = self._get_member_mixing()
        return _MemberValues(*((mixing.layout, values) if mixing else self._evaluate_members(values)), shape)

    def _evaluate_observable(self, observable: Observable) -> _MemberValues:
        if isinstance(observable, str):
            from pdfreweight.model.quantities.evaluation import evaluate_quantity

            members = self._select_members(self._get_source_set())
            return self._assign_roles(evaluate_quantity(observable, members))
        if callable(observable):
            return self._assign_roles(observable(self._select_members(self._get_source_set()).mixed_set))
        values, shape = flatten_observable(observable)
        return _MemberValues(*self._evaluate_members(values), shape)

    def _evaluate_original_members(self, observable: Observable) -> ArrayLike:
        if isinstance(observable, str):
            return self._get_source_set().evaluate(observable)
        return observable(self._get_source_set()) if callable(observable) else observable

    def uncertainty(self, observable: Observable, confidence_level: float | None = None) -> Uncertainty:
        """The uncertainty of an observable of the shape (members of the original set, ...).

        An observable that is not linear in the PDFs is better given as a quantity, such as
        "rs(x=0.023, Q2=1.9)", or as a function of a `PDFSet`. A result evaluates these on its new members.

        It is at the members' own confidence level, unless `confidence_level` gives another in percent.
        """
        baseline = self._get_baseline_members()
        return compute_uncertainty(*self._evaluate_observable(observable), confidence_level, baseline)

    def interval(
        self, observable: Observable, confidence_level: float | None = None
    ) -> tuple[Floats, Floats]:
        """The bounds of the uncertainty band. For replicas they are quantiles, and may exclude the mean."""
        layout, values, shape = self._evaluate_observable(observable)
        low, high = _core.interval(layout, values, confidence_level).reshape(2, *shape)
        return low, high

    def correlation(self, a: Observable, b: Observable | None = None) -> Floats:
        """The correlation of each entry of the observable `a` with each of `b`, by default `a` again."""
        first = self._evaluate_observable(a)
        second = first if b is None else self._evaluate_observable(b)
        with execution_context as execution:
            matrix = _core.correlation(first.layout, first.values, second.values, execution)
        return matrix.reshape(first.shape + second.shape)


def pad_unfitted_members(predictions: Floats, layout: _core.MemberLayout) -> Floats:
    """Extends predictions for the leading members of `layout` to all, with the central value for the rest."""
    missing_count = layout.n_members - len(predictions)
    if missing_count <= 0:
        return predictions
    central = _core.uncertainty(layout.leading(len(predictions)), predictions, None)[0]
    return np.vstack([predictions, np.tile(central, (missing_count, 1))])
