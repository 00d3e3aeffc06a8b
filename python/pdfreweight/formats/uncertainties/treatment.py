"""Assigning a treatment to each uncertainty of a table."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    STATISTICAL,
    SUM,
    TOTAL,
    UNCORRELATED,
    UNSPECIFIED,
)
from pdfreweight.formats.uncertainties.sides import merge_sides
from pdfreweight.formats.uncertainties.totals import remove_duplicates, resolve_totals

_DOMINANCE_RATIO = 2  # of a correlated uncertainty to the uncorrelated one


def assign_treatments(
    components: Sequence[Component], fallback: str | None, findings: Findings
) -> tuple[list[Component], Floats | None]:
    """Merge sides, leave out totals, and set each `treatment` that a rule or the label determines.

    Also returns the table's total uncertainty: the stated one, or else the quadrature sum of all components.
    """
    merged = merge_sides(remove_duplicates(components, findings), findings)
    resolved = resolve_totals(merged, findings)
    total = _compute_total([item for item in merged if item.rule.treatment != IGNORE], resolved)
    assigned = [component._replace(treatment=_get_treatment(component)) for component in resolved]
    if fallback not in (CORRELATED, MULTIPLICATIVE) and (name := _find_lone_correlated_sum(assigned)):
        findings.ambiguities.append(
            f"{name!r} may be the quadrature sum of many correlated systematics. Taken as one, it would "
            "overstate the chi2 and the constraint. Use the experiment's breakdown or `covariance` if there "
            f"is one, or give the `systematics` rule '{name}=correlated' or '{name}=uncorrelated'."
        )
    return assigned, total


def _get_treatment(component: Component) -> str | None:
    rule, kind = component.rule, component.label.kind
    if rule.shared_name and rule.treatment in (UNCORRELATED, IGNORE):
        raise InputError(
            f"{component.name!r} cannot be both shared and {rule.treatment}. Remove one `systematics` rule."
        )
    if component.treatment or rule.treatment:
        return component.treatment or rule.treatment
    if rule.shared_name:
        return MULTIPLICATIVE if kind == MULTIPLICATIVE else CORRELATED
    return None if kind in (TOTAL, SUM, UNSPECIFIED) else kind


def _compute_total(merged: Sequence[Component], resolved: Sequence[Component]) -> Floats | None:
    if not merged:
        return None
    sizes = (
        component.size
        for component in resolved
        if IGNORE not in (component.treatment, component.rule.treatment) and component.label.kind != TOTAL
    )
    with np.errstate(over="ignore"):
        total: Floats = np.sqrt(sum((size**2 for size in sizes), np.zeros(len(merged[0].plus))))
    for stated_size in (component.size for component in merged if component.label.kind == TOTAL):
        total = np.where(stated_size > 0, stated_size, total)
    return np.where(np.isinf(total), 0, total)  # zero means that no total is stated


def may_be_correlated_sum(component: Component) -> bool:
    """Whether `component` is just called correlated and, like any quadrature sum, has no signs."""
    label, rule = component.label, component.rule
    if label.subject_tokens != {"cor"} or "fully" in label.tokens or rule.treatment or rule.shared_name:
        return False
    return bool((component.plus >= 0).all() and np.count_nonzero(component.plus) > 1)


def _find_lone_correlated_sum(components: Sequence[Component]) -> str | None:
    """The name of the only additive systematic, if it may be a sum of many.

    'sys,correlated' is also the customary label of a single systematic. It is suspected only where it is the
    dominant part of a systematic uncertainty that is split into a correlated and an uncorrelated part.
    """
    independent = [item for item in components if item.treatment in (STATISTICAL, UNCORRELATED)]
    additive = [item for item in components if item.treatment in (CORRELATED, None)]
    if len(additive) != 1:
        return None
    (component,) = additive
    label = component.label
    if not may_be_correlated_sum(component):
        return None
    if "sys" not in label.tokens or "total" in label.tokens:
        return component.name
    if not any(item.label.kind == UNCORRELATED for item in independent):
        return None
    uncorrelated = reduce(np.hypot, (item.size for item in independent))
    return component.name if np.mean(component.size > _DOMINANCE_RATIO * uncorrelated) > 0.5 else None
