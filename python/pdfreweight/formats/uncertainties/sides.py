"""Merging two labels that are the sides of one asymmetric uncertainty."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pdfreweight._text import format_list
from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.labels import IGNORE, parse_label
from pdfreweight.formats.uncertainties.rules import PAIR, SEPARATE, Rule
from pdfreweight.formats.uncertainties.side_names import EDGE, Side, list_side_readings
from pdfreweight.model.label_tokens import is_generic_name, split_label

_MIN_MIRRORED_POINTS = 3  # for labels that do not mark their sides

# The indices of the upper and the lower side, the name of the pair, and whether the evidence is conclusive.
type _Candidate = tuple[int, int, str, bool]


def merge_sides(components: Sequence[Component], findings: Findings) -> list[Component]:
    """Replace each pair of sides with one asymmetric component."""
    shifts = {
        index: _get_single_shift(component)
        for index, component in enumerate(components)
        if component.rule.treatment != IGNORE and component.rule.pairing != SEPARATE
    }
    merged: dict[int, Component] = dict(enumerate(components))
    names, paired_indices, descriptions = {component.name for component in components}, set[int](), []
    active_names = {components[index].name for index in shifts}
    candidates = [*_match_names(components, shifts), *_match_mirrored_neighbours(components, shifts)]
    for i, j, name, is_conclusive in sorted(candidates, key=lambda candidate: not candidate[3]):
        upper, lower = components[i], components[j]
        if not paired_indices.isdisjoint((i, j)):
            continue
        if is_conclusive or PAIR in (upper.rule.pairing, lower.rule.pairing):
            if name in active_names and name != upper.name:
                findings.ambiguities.append(
                    f"{name!r} may repeat its sides {upper.name!r} and {lower.name!r}. "
                    f"Give the `systematics` rule '{name}=ignore', or '{name}=separate' to keep both."
                )
            label, name = parse_label(name), upper.name if name in names else name
            names.add(name)
            del merged[max(i, j)]
            rule = Rule._make(first or second for first, second in zip(upper.rule, lower.rule, strict=True))
            merged[min(i, j)] = Component(name, label, rule, shifts[i], shifts[j])
            descriptions.append(f"{upper.name} and {lower.name}")
            paired_indices |= {i, j}
        elif not (upper.rule.is_explicit and lower.rule.is_explicit):
            findings.ambiguities.append(
                f"{upper.name!r} and {lower.name!r} may be the two sides of one asymmetric uncertainty. "
                f"Give the `systematics` rule '{upper.name}=pair' or '{upper.name}=separate' (* for all)."
            )
    if descriptions:
        findings.notes.append(f"read as the two sides of one uncertainty: {format_list(descriptions, 8)}")
    return list(merged.values())


def _get_single_shift(component: Component) -> Floats:
    """HEPData gives one side as a symmetric uncertainty, or as an asymmetric one with an empty side."""
    plus, minus = component.plus, component.minus
    return plus if minus is None else np.where(plus != 0, plus, minus)


def _match_names(components: Sequence[Component], shifts: dict[int, Floats]) -> Iterator[_Candidate]:
    readings: dict[tuple[tuple[str, ...], str, bool], int] = {}
    for index in shifts:
        for side in list_side_readings(components[index].label.name):
            key = split_label(side.stem), side.family
            readings[*key, side.is_upper] = index
            if (other := readings.get((*key, not side.is_upper), index)) != index:
                i, j = (index, other) if side.is_upper else (other, index)
                if (is_conclusive := _weigh_evidence(side, shifts[i], shifts[j])) is not None:
                    yield i, j, side.stem or "error", is_conclusive


def _weigh_evidence(side: Side, upper: Floats, lower: Floats) -> bool | None:
    """Whether labels with opposite markers are conclusively a pair, or `None` if they are independent."""
    ratios = _compute_ratios(upper, lower)
    if side.is_explicit or parse_label(side.stem).kind:
        return len(ratios) > 0 or not (upper.any() and lower.any())
    if len(ratios) == 0:
        return None
    if np.mean((ratios < -1 / 3) & (ratios > -3)) >= 0.7:
        return side.family != EDGE or is_generic_name(side.stem)  # the edges of a bin may be -1 and 1
    return False if np.mean((abs(ratios) > 0.5) & (abs(ratios) < 2)) >= 0.7 else None


def _compute_ratios(first: Floats, second: Floats) -> Floats:
    """`second / first` at the points where both are finite and non-zero."""
    with np.errstate(all="ignore"):
        ratios = second / first
    valid_ratios: Floats = ratios[np.isfinite(ratios) & (ratios != 0)]
    return valid_ratios


def _match_mirrored_neighbours(
    components: Sequence[Component], shifts: dict[int, Floats]
) -> Iterator[_Candidate]:
    """Adjacent components with opposite shifts, such as 'jes_harder' and 'jes_softer'."""
    for i, j in pairwise(shifts):
        first, second = shifts[i], shifts[j]
        if len(first) < _MIN_MIRRORED_POINTS or (np.sign(first) * second > 0).any():
            continue
        ratios = _compute_ratios(first, second)
        point_count = np.count_nonzero((first != 0) | (second != 0))
        if len(ratios) < max(_MIN_MIRRORED_POINTS, 0.9 * point_count):
            continue
        # Numbered components of one systematic resemble each other, so only an exact mirror image counts.
        words = [{token for token in components[k].label.tokens if not token.isdigit()} for k in (i, j)]
        tolerance = 0.02
        if words[0] != words[1]:
            tolerance = 0.35 if components[i].label.subject_tokens & words[1] else 0.2
        if (abs(ratios + 1) <= tolerance).all():
            yield i, j, components[i].name, False
