"""Curves of flavours, luminosities and nuclear ratios, and their uncertainties before and after."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats, as_vector
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.quantities.flavours import PARTON_IDS, XF
from pdfreweight.model.quantities.functions import format_density_label
from pdfreweight.model.quantities.integrals import compute_luminosities
from pdfreweight.model.quantities.members import Members, get_q_range
from pdfreweight.model.quantities.nuclear import NuclearRatio
from pdfreweight.model.quantities.parsing import parse_channels, parse_flavours
from pdfreweight.model.uncertainty import Uncertainty, group_members
from pdfreweight.plots.result_access import AlternativeFit
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.quantities import compute_new_uncertainty, compute_original_uncertainty

__all__ = ["get_q_range"]

type Flavours = Sequence[str | int] | str | int


class Combination(NamedTuple):
    label: str  # mathtext
    is_ratio: bool  # the factor x cancels
    name: str  # the user's text
    absolute_label: str  # with the factor x


class Comparison(NamedTuple):
    before: Uncertainty
    after: Uncertainty
    alternatives: dict[str, Floats]  # the central values of each alternative fit, by label


def _list_flavours(flavours: Flavours) -> Sequence[str | int]:
    return [flavours] if isinstance(flavours, (str, int)) else flavours


def get_combination(flavour: str | int) -> Combination:
    term = parse_flavours(flavour)
    is_ratio = term.powers is not None and XF not in term.powers
    return Combination(f"${term.label}$", is_ratio, str(flavour), f"${format_density_label(term)}$")


def get_combinations(flavours: Flavours) -> list[Combination]:
    return [*map(get_combination, _list_flavours(flavours))]


def get_flavour_label(pdg_id: int) -> str:
    return get_combination(pdg_id).label if pdg_id in (0, *PARTON_IDS.values()) else f"parton {pdg_id}"


def get_channel_label(channel: str) -> str:
    return f"${parse_channels(channel).label}$"


def describe_uncertainty(result: Mixing) -> str:
    """The parts that the bands include, with mathtext."""
    groups = group_members(result._core_mixing.layout, result._get_baseline_members())
    return " + ".join({"pdf": "PDF", "alpha_s": r"$\alpha_s$"}.get(name, name.strip("$")) for name in groups)


def resolve_x_values(pdf: PDFSet, x: ArrayLike | None) -> Floats:
    return pdf._get_default_x(150) if x is None else as_vector(x, "x")


def _mask_undefined(compute_uncertainty: Callable[[Floats], Uncertainty], values: Floats) -> Uncertainty:
    is_defined = np.isfinite(values).all(axis=0)
    fields = compute_uncertainty(np.where(is_defined, values, 0))
    return Uncertainty(*(np.where(is_defined, field, np.nan) for field in fields))


def _compare_curves(
    result: Mixing,
    pdf: PDFSet,
    evaluate_curves: Callable[[Members], Sequence[Floats]],
    confidence_level: float | None,
    alternatives: Sequence[AlternativeFit],
) -> list[Comparison]:
    """A curve is NaN where it is not finite for some member."""
    if any(len(fit.central) != len(pdf) for fit in alternatives):
        raise InputError(f"`scan` or `methods` holds fits that are not of a set of {len(pdf)} members")
    members, labels = result._select_members(pdf), [fit.label for fit in alternatives]
    with np.errstate(all="ignore"):
        old_curves = evaluate_curves(Members(pdf))
        new_curves = old_curves if members.coefficients is None else evaluate_curves(members)
        central_curves = (
            evaluate_curves(Members(pdf, np.array([fit.central for fit in alternatives])))
            if alternatives
            else [np.empty(0)] * len(old_curves)
        )
    return [
        Comparison(
            _mask_undefined(
                lambda each: compute_original_uncertainty(result, pdf, each, confidence_level), old
            ),
            _mask_undefined(lambda each: compute_new_uncertainty(result, pdf, each, confidence_level), new),
            dict(zip(labels, np.where(np.isfinite(central), central, np.nan), strict=True)),
        )
        for old, new, central in zip(old_curves, new_curves, central_curves, strict=True)
    ]


def compare_distributions(
    result: Mixing,
    pdf: PDFSet,
    flavours: Flavours,
    x: Floats,
    q: float,
    *,
    confidence_level: float | None = None,
    alternatives: Sequence[AlternativeFit] = (),
) -> list[Comparison]:
    """Each flavour stands for x f(x, Q)."""
    terms = [*map(parse_flavours, _list_flavours(flavours))]

    def evaluate_curves(members: Members) -> list[Floats]:
        return [members.evaluate_flavours(term, x, q) for term in terms]

    return _compare_curves(result, pdf, evaluate_curves, confidence_level, alternatives)


def compare_luminosities(
    result: Mixing,
    pdf: PDFSet,
    channels: Sequence[str],
    masses: Floats,
    sqrt_s: float,
    *,
    confidence_level: float | None = None,
    alternatives: Sequence[AlternativeFit] = (),
) -> list[Comparison]:
    """The luminosities are in GeV^-2."""
    terms = [*map(parse_channels, channels)]

    def evaluate_curves(members: Members) -> list[Floats]:
        return compute_luminosities(members, terms, masses, sqrt_s)

    return _compare_curves(result, pdf, evaluate_curves, confidence_level, alternatives)


def compare_nuclear_ratios(
    result: Mixing,
    ratio: NuclearRatio,
    flavours: Flavours,
    x: Floats,
    q: float,
    *,
    confidence_level: float | None = None,
    alternatives: Sequence[AlternativeFit] = (),
) -> list[Comparison]:
    terms = [*map(parse_flavours, _list_flavours(flavours))]

    def evaluate_curves(members: Members) -> list[Floats]:
        return [ratio.evaluate(members, term, x, q) for term in terms]

    return _compare_curves(result, ratio.pdf, evaluate_curves, confidence_level, alternatives)
