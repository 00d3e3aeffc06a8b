"""Rules that convert the shifts `plus` and `minus` to a signed uncertainty and a shift of the value."""

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.component import Component, Findings

DEFAULT_RULE = "average"
RULES = {
    "average": "the mean size of the two sides; values are not shifted",
    "largest": "the larger side; values are not shifted",
    "midpoint": "half the distance between the sides; values are shifted to the middle",
    "dagostini": "D'Agostini's standard deviation; values are shifted to the middle",
}


def parse_symmetrisation_rule(name: str | None) -> str:
    rule = (name or DEFAULT_RULE).strip().lower().replace("'", "")
    if rule not in RULES:
        raise InputError(f"`symmetrise` {name!r} is not a rule. Choose among {', '.join(RULES)}.")
    return rule


def symmetrise_component(
    rule: str, component: Component, findings: Findings
) -> tuple[Floats, Floats | float]:
    """The signed uncertainty of `component`, and the shift of the values."""
    plus, minus = component.plus, component.minus
    if minus is None or (plus == -minus).all():
        return plus, 0.0
    findings.notes.append(f"asymmetric uncertainties are symmetrised by the rule '{rule}': {RULES[rule]}")
    if ((plus == 0) != (minus == 0)).any():
        findings.notes.append("the missing side of a one-sided uncertainty is taken as zero")
    if _lacks_sign(plus, minus):
        findings.notes.append(f"both sides of {component.name!r} have one sign, so they are read as sizes")
        if rule in ("midpoint", "dagostini"):
            findings.ambiguities.append(
                f"both sides of {component.name!r} are {'positive' if plus.sum() > 0 else 'negative'} "
                "throughout, so 'minus' may lack its sign. Add the signs, or use `symmetrise=average`."
            )
        minus = -minus
    with np.errstate(invalid="ignore"):  # an infinite uncertainty excludes its point
        uncertainty, shift = _symmetrise_shifts(rule, plus, minus)
    is_finite = np.isfinite(plus) & np.isfinite(minus)
    return np.where(is_finite, uncertainty, np.inf), np.where(is_finite, shift, 0)


def _lacks_sign(plus: Floats, minus: Floats) -> bool:
    """Whether the sides have equal signs at most points, and opposite signs at none."""
    signs = np.sign(plus) * np.sign(minus)
    return bool((signs >= 0).all() and 2 * signs.sum() > np.count_nonzero((plus != 0) | (minus != 0)))


def _symmetrise_shifts(rule: str, plus: Floats, minus: Floats) -> tuple[Floats, Floats]:
    half_difference, midpoint = (plus - minus) / 2, (plus + minus) / 2
    sign = np.where(half_difference != 0, half_difference, plus)
    if rule == "average":
        return np.copysign((abs(plus) + abs(minus)) / 2, sign), np.zeros_like(half_difference)
    if rule == "largest":
        return np.copysign(np.maximum(abs(plus), abs(minus)), sign), np.zeros_like(half_difference)
    if rule == "midpoint":
        return half_difference, midpoint
    return np.copysign(np.hypot(half_difference, np.sqrt(2) * midpoint), sign), midpoint
