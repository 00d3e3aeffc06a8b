"""Derived quantities before and after a fit, as result.json stores them."""

from typing import TYPE_CHECKING, NamedTuple

from pdfreweight._arrays import Floats, flatten_observable
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.uncertainty import Uncertainty, compute_uncertainty
from pdfreweight.options.figures import Percentage
from pdfreweight.results.record import Record, decode_array, decode_values

if TYPE_CHECKING:
    from pdfreweight.results.mixing import Mixing

_ROUNDING_THRESHOLD = 1e-12  # relative; a smaller uncertainty is that of a constant


class Quantity(NamedTuple):
    """One number before and after the fit. The uncertainties are at `confidence_level` percent."""

    name: str
    before: Uncertainty
    after: Uncertainty
    confidence_level: float
    unit: str  # such as "x f", "f" or "GeV^-2"; empty for a pure number
    expression: str
    bin: int | None = None  # from 1, if `expression` has several
    note: str | None = None  # on an extrapolation, or on an omitted uncertainty

    @property
    def shift(self) -> float | None:
        """(after - before) in standard deviations of the old value on that side; None if that is 0."""
        difference = _count_sigmas(self.confidence_level) * float(self.after.central - self.before.central)
        return self._divide_by_uncertainty(
            difference, self.before.plus if difference > 0 else self.before.minus
        )

    @property
    def uncertainty_ratio(self) -> float | None:
        """The new over the old (plus + minus); None if the old one is 0."""
        return self._divide_by_uncertainty(
            float(self.after.plus + self.after.minus), self.before.plus + self.before.minus
        )

    def rescale(self, confidence_level: float) -> Quantity:
        """The same quantity with its uncertainties at `confidence_level` percent."""
        factor = _count_sigmas(confidence_level) / _count_sigmas(self.confidence_level)
        before, after = (_scale_uncertainty(side, factor) for side in (self.before, self.after))
        return self._replace(before=before, after=after, confidence_level=confidence_level)

    def _encode_record(self) -> Record:
        sides = {side: _encode_uncertainty(getattr(self, side)) for side in ("before", "after")}
        return self._asdict() | sides | {"shift": self.shift, "uncertainty_ratio": self.uncertainty_ratio}

    def _divide_by_uncertainty(self, numerator: float, uncertainty: Floats) -> float | None:
        is_constant = uncertainty <= _ROUNDING_THRESHOLD * abs(self.before.central)
        return None if is_constant else numerator / float(uncertainty)


def compute_original_uncertainty(
    result: Mixing, pdf: PDFSet, old_values: Floats, confidence_level: float | None
) -> Uncertainty:
    """`old_values` has a row for each member of `pdf`, the original set of `result`."""
    layout, baseline = result._core_mixing.old_layout, pdf._get_baseline_members()
    return compute_uncertainty(layout, *flatten_observable(old_values), confidence_level, baseline)


def compute_new_uncertainty(
    result: Mixing, pdf: PDFSet, new_values: Floats, confidence_level: float | None
) -> Uncertainty:
    """`new_values` has a row for each of `result._select_members(pdf)`."""
    baseline = result._find_new_baseline(len(pdf._get_baseline_members()))
    return compute_uncertainty(*result._assign_roles(new_values), confidence_level, baseline)


def _count_sigmas(confidence_level: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(0.5 + confidence_level / 200)


def _scale_uncertainty(uncertainty: Uncertainty, factor: float) -> Uncertainty:
    scaled = Uncertainty(uncertainty.central, *(factor * field for field in uncertainty[1:]))
    scaled.parts = {name: _scale_uncertainty(part, factor) for name, part in uncertainty.parts.items()}
    return scaled


def _encode_uncertainty(uncertainty: Uncertainty) -> Record:
    record: Record = {field: float(value) for field, value in uncertainty._asdict().items()}
    parts = {name: _encode_uncertainty(part) for name, part in uncertainty.parts.items()}
    return record | ({"parts": parts} if parts else {})


def _decode_fields(record: Record) -> Uncertainty:
    uncertainty = Uncertainty(*(decode_array(record, field)[()] for field in Uncertainty._fields))
    if any(field < 0 for field in uncertainty[1:]):
        raise InputError("an uncertainty in 'quantities' is negative")
    return uncertainty


def _decode_uncertainty(record: Record) -> Uncertainty:
    uncertainty = _decode_fields(record)
    uncertainty.parts = {name: _decode_fields(part) for name, part in dict(record["parts"]).items()}
    return uncertainty


def decode_quantity(record: Record) -> Quantity:
    fields = decode_values(
        record,
        name=str,
        confidence_level=Percentage,
        unit=str,
        expression=str,
        bin=int | None,
        note=str | None,
    )
    return Quantity(
        before=_decode_uncertainty(record["before"]), after=_decode_uncertainty(record["after"]), **fields
    )
