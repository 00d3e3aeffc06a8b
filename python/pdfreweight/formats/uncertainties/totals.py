"""Finding the uncertainties that are the quadrature sum of others, and would count twice."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    STATISTICAL,
    SUM,
    SUM_TOKENS,
    TOTAL,
    UNCORRELATED,
    UNSPECIFIED,
    Label,
)

_TOLERANCE = 0.1  # relative difference between a total and the sum of its components
_MIN_MATCHED_FRACTION = 0.8
_UNLABELLED_TOLERANCE = 0.03  # the rms difference, if only the numbers suggest a total
_MIN_UNLABELLED_POINTS = 3
_MAX_CANDIDATES = 64  # each takes a pass over the table
_CATEGORIES = {STATISTICAL: 0, UNCORRELATED: 1, MULTIPLICATIVE: 2, SUM: 3}
_OTHER_CATEGORY = len(_CATEGORIES)

type _Mask = NDArray[np.bool_]


class _Match(NamedTuple):
    point_count: int  # of the points at which the sum agrees with the total
    deviation: float  # relative rms at those points
    components: _Mask
    remainder: Floats  # what the total adds at the points that lack some of the components


def remove_duplicates(components: Sequence[Component], findings: Findings) -> list[Component]:
    """Leave out an uncertainty that repeats an earlier one in another unit, as 'stat [%]' after 'stat'."""
    first_uses: dict[tuple[str, ...], Component] = {}
    unique = []
    for component in components:
        tokens = tuple(token for token in component.label.tokens if token not in ("abs", "rel", "err"))
        tokens += tuple(character for character in component.label.name if character in "+-")
        first = component if component.rule.treatment == IGNORE else first_uses.setdefault(tokens, component)
        if first.label.unit == component.label.unit or component.rule.is_explicit:
            unique.append(component)
        elif np.isclose(component.size, first.size, rtol=_TOLERANCE, atol=0).mean() >= _MIN_MATCHED_FRACTION:
            findings.notes.append(f"{component.name} repeats {first.name} in another unit, and is left out")
        else:
            findings.ambiguities.append(
                f"{component.name!r} may repeat {first.name!r} in another unit, but they disagree. Give the "
                f"`systematics` rule '{component.name}=ignore', or a treatment to keep both."
            )
    return unique


def resolve_totals(components: Sequence[Component], findings: Findings) -> list[Component]:
    """Give each redundant total the treatment `IGNORE`, or reduce it to the part that is not broken down."""
    resolved = list(components)
    if len(components) < 2:
        return resolved
    budget = _Budget(components)
    for index in budget.list_candidates():
        component = components[index]
        name, is_labelled = component.name, _may_be_total(component.label)
        match = budget.find_components(index)
        if match is None:
            if not budget.must_add_up(index) or component.rule.treatment:
                continue
            findings.ambiguities.append(
                f"the other uncertainties do not add up to {name}, but may be part of it. Exclude the total "
                f"or its components with the `systematics` rule LABEL=ignore, such as '{name}=ignore', or "
                f"keep all with '{name}=uncorrelated' or '{name}=correlated'."
            )
        elif not is_labelled and not (is_conclusive := budget.weigh_evidence(index, match)):
            if is_conclusive is not None:
                findings.ambiguities.append(
                    f"{name!r} equals the quadrature sum of other uncertainties, so it may be their total. "
                    f"Give the `systematics` rule '{name}=ignore' or '{name}=correlated'."
                )
            continue
        budget.is_active[index] = False
        resolved[index] = component._replace(treatment=IGNORE)
        if match is not None and (point_count := np.count_nonzero(match.remainder)):
            # At a single point, correlated and uncorrelated are the same.
            treatment = UNCORRELATED if point_count == 1 else None
            resolved[index] = component._replace(
                plus=match.remainder, minus=None, treatment=treatment, is_remainder=True
            )
            budget.squares[index], budget.is_active[index] = match.remainder**2, True
            findings.notes.append(f"{name} is used only at the {point_count} point(s) without its components")
        elif match is not None:
            findings.notes.append(f"{name} is the quadrature sum of other uncertainties, and is left out")
    return resolved


def _may_be_total(label: Label) -> bool:
    if label.kind == MULTIPLICATIVE:
        return "total" in label.tokens
    is_bare = label.kind == CORRELATED and label.subject_tokens == {"cor"}
    return is_bare or label.kind in (TOTAL, SUM, UNSPECIFIED) or not SUM_TOKENS.isdisjoint(label.tokens)


def _is_declared_total(label: Label) -> bool:
    return label.kind in (TOTAL, SUM) and ("total" in label.tokens or "stat" in label.tokens)


class _Budget:
    """The variances of a table's components, of which `is_active` marks those that are still in use."""

    def __init__(self, components: Sequence[Component]) -> None:
        self.components = components
        self.labels = [component.label for component in components]
        self.squares = np.empty((len(components), len(components[0].plus)))
        with np.errstate(over="ignore"):
            for squares, component in zip(self.squares, components, strict=True):
                np.square(component.plus if component.minus is None else component.size, out=squares)
        self.squares[:, ~np.isfinite(self.squares.sum(axis=0))] = 0
        # Each point has the same weight, however steep the spectrum.
        variances = self.squares.sum(axis=0)
        self.norms = self.squares @ np.divide(
            1, variances, out=np.zeros_like(variances), where=variances > 1e-300
        )
        self.is_active = np.array([component.rule.treatment != IGNORE for component in components])
        self.is_total = np.array([label.kind == TOTAL for label in self.labels])
        self.categories = np.array(
            [_CATEGORIES.get(label.kind or "", _OTHER_CATEGORY) for label in self.labels]
        )

    def list_candidates(self) -> list[int]:
        """The indices of possible totals, from the smallest, so that subtotals are resolved first."""
        order = [
            index
            for index in np.argsort(self.norms + 0.1 * self.is_total, kind="stable").tolist()
            if self.is_active[index] and not self.components[index].rule.is_explicit
        ]
        labelled = [index for index in order if _may_be_total(self.labels[index])]
        unlabelled = []
        if len(self.labels) > 2 and self.squares.shape[1] >= _MIN_UNLABELLED_POINTS:
            unclassified = [index for index in order if self.labels[index].kind is None]
            token_counts = Counter(token for label in self.labels for token in label.tokens)
            # The two largest, and a name such as 'JES' that several other names contain.
            unlabelled = unclassified[-2:] + [
                index
                for index in unclassified
                if len(tokens := self.labels[index].subject_tokens) == 1
                and not self.labels[index].is_numbered
                and token_counts[min(tokens)] > 2
            ]
        selected = {*labelled[-_MAX_CANDIDATES:], *unlabelled[:_MAX_CANDIDATES]}
        return [index for index in order if index in selected]

    def _select_possible_components(self, index: int) -> _Mask:
        label = self.labels[index]
        mask = self.is_active & ~self.is_total
        mask[index] = False
        if label.kind in (SUM, CORRELATED):
            mask &= self.categories != _CATEGORIES[STATISTICAL]
        return np.asarray(mask)

    def must_add_up(self, index: int) -> bool:
        """Whether the label says that it is a total, and the table has uncertainties that it may include."""
        label = self.labels[index]
        if label.kind not in (TOTAL, SUM) or (label.kind == SUM and SUM_TOKENS.isdisjoint(label.tokens)):
            return False
        mask = self._select_possible_components(index) & (self.categories != _CATEGORIES[MULTIPLICATIVE])
        if not (self.squares[mask][:, self.squares[index] > 0]).any():
            return False
        return _is_declared_total(label) or bool(self.norms[index] >= self.norms[mask].max())

    def _iterate_selections(self, index: int) -> Iterator[_Mask]:
        """The sets of components that a total commonly covers."""
        label = self.labels[index]
        possible = self._select_possible_components(index) & (self.norms <= 1.25 * self.norms[index])
        present = set(self.categories[possible].tolist())
        required = {_CATEGORIES[STATISTICAL]} if label.kind == TOTAL else set()
        required |= set() if _may_be_total(label) else {_OTHER_CATEGORY}
        choices = [
            (True,) if category in required else (True, False) if category in present else (False,)
            for category in range(_OTHER_CATEGORY + 1)
        ]
        for is_included in product(*choices):
            yield possible & np.array(is_included)[self.categories]
        if subject := label.subject_tokens:
            yield possible & np.array([subject.issubset(other.tokens) for other in self.labels])
        if _may_be_total(label):  # a subtotal follows or precedes its components
            for neighbours in (np.arange(index - 1, -1, -1), np.arange(index + 1, len(self.labels))):
                if len(neighbours := neighbours[possible[neighbours]]):
                    count = abs(np.cumsum(self.norms[neighbours]) - self.norms[index]).argmin() + 1
                    yield np.isin(np.arange(len(self.labels)), neighbours[:count])

    def find_components(self, index: int) -> _Match | None:
        label, matches = self.labels[index], []
        is_luminosity = (self.categories == _CATEGORIES[MULTIPLICATIVE]) & (label.kind != MULTIPLICATIVE)
        available_count = np.count_nonzero(self._select_possible_components(index) & ~is_luminosity)
        min_count = 1 if _is_declared_total(label) and available_count == 1 else 2
        for selection in self._iterate_selections(index):
            if np.count_nonzero(selection & ~is_luminosity) >= min_count:
                matches.append(self._compare_sum(index, selection))
        return max(
            filter(None, matches), key=lambda match: (match.point_count, -match.deviation), default=None
        )

    def _compare_sum(self, index: int, selection: _Mask) -> _Match | None:
        total, quadrature = np.sqrt(self.squares[index]), np.sqrt(selection @ self.squares)
        is_stated = total > 0
        is_matched = is_stated & (abs(quadrature - total) <= _TOLERANCE * total)
        if not is_matched.any():
            return None
        counts = np.count_nonzero(self.squares[selection], axis=0)
        is_incomplete = is_stated & ~is_matched & (quadrature < total) & (counts < counts[is_matched].min())
        if is_matched.sum() < _MIN_MATCHED_FRACTION * (is_stated & ~is_incomplete).sum():
            return None
        deviation = np.sqrt(np.mean((quadrature[is_matched] / total[is_matched] - 1) ** 2))
        remainder = np.sqrt(np.where(is_incomplete, total**2 - quadrature**2, 0))
        return _Match(int(is_matched.sum()), float(deviation), selection, remainder)

    def weigh_evidence(self, index: int, match: _Match) -> bool | None:
        """Whether the numbers alone prove a total, or `None` if the agreement is an ordinary coincidence."""
        is_compared = (self.squares[index] > 0) & (match.remainder == 0)
        component = self.components[index]
        has_both_signs = (component.plus > 0).any() and (component.plus < 0).any()
        if has_both_signs or match.point_count < max(_MIN_UNLABELLED_POINTS, int(is_compared.sum())):
            return None
        squares = self.squares[match.components]
        largest = squares[self.norms[match.components].argmax()]
        shares = np.sqrt(largest[is_compared] / self.squares[index, is_compared])
        # A systematic of the same size as one dominant component is not a total.
        if match.deviation > min(_UNLABELLED_TOLERANCE, 0.25 * (1 - shares.mean())):
            return None
        # Constant shares, such as 3%, 4% and 5%, are a single coincidence however many points there are.
        return bool(shares.std() > 2 * match.deviation + 0.005)
