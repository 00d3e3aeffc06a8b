"""The set and the members of each beam of each grid."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.set_loading import NamedSet, find_set
from pdfreweight.theory.beam_matching import Candidate, check_default_set, get_species, match_beams
from pdfreweight.theory.observables import split_named_path
from pdfreweight.theory.operator import TheoryOperator
from pdfreweight.theory.set_hadron import PROTON, identify_hadron

type SetSource = PDFSet | str | os.PathLike[str] | NamedSet

# A set, or a set with the member to use for each member of the varied one.
type BeamSet = SetSource | tuple[SetSource, Sequence[int]]

_sets_in_use: WeakValueDictionary[tuple[Path, int], PDFSet] = WeakValueDictionary()


@dataclass(frozen=True)
class Beam:
    fixed_set: PDFSet | None = None  # None for the varied set
    # For each member of the varied set. By default that member itself or, in a fixed set, the central one.
    members: tuple[int, ...] | None = None
    is_conjugated: bool = False

    def get_set(self, pdf: PDFSet) -> PDFSet:
        return pdf if self.fixed_set is None else self.fixed_set

    def build_core_beam(self, pdf: PDFSet, original_set: PDFSet, prediction_count: int) -> _core.Beam:
        """`pdf` is `original_set`, a mixture of its members, or another set in its place."""
        beam_set, members = self.get_set(pdf), self.members
        if members is None:
            members = tuple(range(len(pdf))) if self.fixed_set is None else (0,) * len(pdf)
        elif pdf._mixing_coefficients is not None:
            source = self.get_set(original_set)
            beam_set = source._mix_members(
                pdf._mixing_coefficients.to_dense() @ np.eye(len(source))[list(members)]
            )
            members = tuple(range(len(pdf)))
        return _core.Beam(beam_set._core_set, members[:prediction_count], self.is_conjugated)


class BeamAssignment(NamedTuple):
    beams: dict[str, list[Beam]]  # by the name of the grid
    notes: list[str]


class BeamAssigner:
    """The sets of the option `beams`, which are loaded once, for the grids `grid_names`."""

    def __init__(self, grid_names: Collection[str], pdf: PDFSet, entries: Sequence[BeamSet]) -> None:
        self._pdf, loaded_sets = pdf, {pdf.path.resolve(): pdf}
        self._listed: dict[str | None, list[Beam]] = {}
        for entry in entries:
            name, beam_set = split_named_path(entry) if isinstance(entry, str) else (None, entry)
            if name is not None and name not in grid_names:
                raise InputError(f"`beams` names the grid {name}, but the grids are {', '.join(grid_names)}")
            self._listed.setdefault(name, []).append(_load_beam(beam_set, pdf, loaded_sets))
        if None in self._listed and all(name in self._listed for name in grid_names):
            raise InputError("every grid has its own NAME=SET in `beams`; remove the sets without a name")
        self._shared_beams = self._listed.get(None, [Beam()])
        distinct = dict.fromkeys(chain(self._shared_beams, *self._listed.values()))
        self._candidates = {
            beam: Candidate(beam.get_set(pdf).name, identity, identify_hadron(beam.get_set(pdf)))
            for identity, beam in enumerate(distinct)
        }

    def get_first_set(self, name: str) -> PDFSet:
        """The set of the grid `name`, if that has one hadron."""
        return self._listed.get(name, self._shared_beams)[0].get_set(self._pdf)

    def _select_beams(self, operators: Mapping[str, TheoryOperator]) -> dict[str, list[Beam]]:
        """For each grid, one beam for all its hadrons or one for each."""
        shared, selected, unmatched = self._shared_beams, {}, {}
        for name, operator in operators.items():
            selected[name] = self._listed.get(name, shared)
            if name in self._listed:
                continue
            if None not in self._listed:
                check_default_set(operator, self._candidates[Beam()])
            elif operator.declares_hadrons or len(shared) not in (1, len(operator.hadrons)):
                unmatched[name] = operator
        if unmatched:
            matches = match_beams([*unmatched.values()], [self._candidates[beam] for beam in shared])
            selected |= {
                name: [shared[i] for i in match] for name, match in zip(unmatched, matches, strict=True)
            }
        return selected

    def assign_beams(self, operators: Mapping[str, TheoryOperator]) -> BeamAssignment:
        """Give each hadron of each of `operators` its beam. The other grids can change a grid's result."""
        assignment = BeamAssignment({}, [])
        for name, selected in self._select_beams(operators).items():
            operator = operators[name]
            beams = selected * (len(operator.hadrons) if len(selected) == 1 else 1)
            if len(beams) != len(operator.hadrons):
                raise InputError(
                    f"{operator.source} has {len(operator.hadrons)} hadrons, but {len(beams)} beams are given"
                )
            described = [self._candidates[beam] for beam in beams]
            _check_symmetrisation(name, operator, described)
            conjugations = _find_conjugations(
                operator, described, name in self._listed or None in self._listed
            )
            if not operator.declares_hadrons:
                assignment.notes.append(_describe_assumed_beams(operator, described, conjugations))
            elif self._listed and (
                beams != self._shared_beams or not _agree_with_labels(operator, described)
            ):
                uses = (
                    f"{entry.name} for {hadron}"
                    for entry, hadron in zip(described, operator.hadrons, strict=True)
                )
                assignment.notes.append(f"{os.path.basename(operator.source)} uses {' and '.join(uses)}.")
            assignment.beams[name] = [
                replace(_follow_baseline(beam, self._pdf), is_conjugated=is_conjugated)
                for beam, is_conjugated in zip(beams, conjugations, strict=True)
            ]
        assignment.notes.extend(_describe_fixed_beams([*chain(*assignment.beams.values())], self._pdf))
        return assignment


def _find_conjugations(
    operator: TheoryOperator, candidates: Sequence[Candidate], is_listed: bool
) -> list[bool]:
    """An assumed proton yields to the set that `beams` lists, but an antiproton was asked for."""
    pairs = list(zip(candidates, operator.hadrons, strict=True))
    if operator.declares_hadrons or not is_listed:
        return [entry.hadron.is_antiparticle_of(hadron.pid) for entry, hadron in pairs]
    for entry, hadron in pairs:
        if hadron.pid < 0 and abs(entry.hadron.pid or PROTON) != PROTON:
            raise InputError(
                f"{operator.source}: `antiproton` needs a proton's set for the second beam, but `beams` "
                f"gives {entry}"
            )
    return [hadron.pid < 0 and entry.hadron.is_antiparticle_of(hadron.pid) for entry, hadron in pairs]


def _describe_assumed_beams(
    operator: TheoryOperator, candidates: Sequence[Candidate], conjugations: Sequence[bool]
) -> str:
    names = [
        f"the antiparticle of {entry.name}" if is_conjugated else entry.name
        for entry, is_conjugated in zip(candidates, conjugations, strict=True)
    ]
    file_name = os.path.basename(operator.source)
    if len(names) == 1:
        return f"{file_name} does not record its hadron; it is taken to be that of {names[0]}."
    return (
        f"{file_name} does not record its hadrons; the first beam is {names[0]} and the second is "
        f"{names[1]}. `beams` and `antiproton` change them."
    )


def _load_shared_set(directory: Path, source: SetSource) -> PDFSet:
    """The data sets of a run share a beam's set, unless one of its files has changed."""
    key = directory, max(entry.stat().st_mtime_ns for entry in os.scandir(directory) if entry.is_file())
    if (beam_set := _sets_in_use.get(key)) is None:
        beam_set = _sets_in_use[key] = PDFSet(source)
    return beam_set


def _load_beam(entry: BeamSet, pdf: PDFSet, loaded_sets: dict[Path, PDFSet]) -> Beam:
    source, members = entry if isinstance(entry, (tuple, list)) else (entry, None)
    if source == pdf.name:
        source = pdf
    directory = (source.path if isinstance(source, PDFSet) else find_set(source).parent).resolve()
    if directory not in loaded_sets:
        loaded_sets[directory] = source if isinstance(source, PDFSet) else _load_shared_set(directory, source)
    beam = Beam(None if loaded_sets[directory] is pdf else loaded_sets[directory])
    if members is None:
        return beam
    beam_set = beam.get_set(pdf)
    if len(members) != len(pdf) or not set(members) <= set(range(len(beam_set))):
        raise InputError(
            f"`beams`: {beam_set.name} needs a member from 0 to {len(beam_set) - 1} for each of the "
            f"{len(pdf)} members of {pdf.name}"
        )
    is_identity = beam.fixed_set is None and list(members) == list(range(len(pdf)))
    return beam if is_identity else replace(beam, members=tuple(map(int, members)))


def _agree_with_labels(operator: TheoryOperator, candidates: Sequence[Candidate]) -> bool:
    return all(
        abs(candidate.hadron.pid or PROTON) == get_species(hadron).pid
        for candidate, hadron in zip(candidates, operator.hadrons, strict=True)
    )


def _check_symmetrisation(name: str, operator: TheoryOperator, candidates: Sequence[Candidate]) -> None:
    if candidates[0].identity != candidates[-1].identity and operator.is_symmetrised:
        raise InputError(
            f"{operator.source} is symmetrised between its hadrons, so it cannot take the two different "
            f"beams {candidates[0].name} and {candidates[1].name}. Use the grid from before its optimisation "
            f"or, if it is for equal beams, add {name}=SET to `beams`"
        )


def _find_baseline_members(pdf: PDFSet) -> range:
    """The members of a nuclear set that are fitted to the error members of its proton baseline."""
    known = pdf._core_set.info.known_tolerance()
    return range(known.n_own + 1, pdf._core_set.info.layout.n_core + 1) if known else range(0)


def _is_baseline_of(proton: PDFSet, nucleus: PDFSet) -> bool:
    """A nuclear set names its baseline in its own name or metadata, as EPPS21nlo_CT18Anlo_Pb208 does."""
    if len(proton) == 1 or len(_find_baseline_members(nucleus)) != len(proton) - 1:
        return False
    text = " ".join([nucleus.name, *nucleus.metadata().values()])
    return re.search(rf"(?i)(?<![^\W_]){re.escape(proton.name)}(?![^\W_])", text) is not None


def _follow_baseline(beam: Beam, pdf: PDFSet) -> Beam:
    """Pair the baseline members of a nuclear set with those of its proton set, whichever is varied."""
    if beam.fixed_set is None or beam.members is not None:
        return beam
    if _is_baseline_of(beam.fixed_set, pdf):
        baseline = _find_baseline_members(pdf)
        members = [baseline.index(i) + 1 if i in baseline else 0 for i in range(len(pdf))]
    elif _is_baseline_of(pdf, beam.fixed_set):
        members = [0, *_find_baseline_members(beam.fixed_set)]
    else:
        return beam
    return replace(beam, members=tuple(members))


def _describe_fixed_beams(beams: Sequence[Beam], pdf: PDFSet) -> list[str]:
    names = [beam.fixed_set.name for beam in beams if beam.fixed_set is not None and beam.members is None]
    if not names or not _find_baseline_members(pdf):
        return []
    return [
        f"{name} is not the baseline of {pdf.name}, so it stays central for the baseline members."
        for name in dict.fromkeys(names)
    ]
