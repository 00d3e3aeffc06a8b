"""Matching the sets that the user lists to the hadrons that the grids declare."""

from collections.abc import Sequence
from itertools import permutations
from math import inf
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.theory.operator import Hadron, TheoryOperator
from pdfreweight.theory.set_hadron import PROTON, SetHadron, is_nucleus, normalise_pid

MAX_BEAM_COUNT = 6

# For each species, the index of its candidate.
type Assignment = dict[Hadron, int]


class Candidate(NamedTuple):
    name: str
    identity: int  # equal for entries of the list that are the same beam
    hadron: SetHadron

    def __str__(self) -> str:
        particle = "no Particle" if self.hadron.pid is None else self.hadron.pid
        return f"{self.name} ({'polarised ' * bool(self.hadron.is_polarised)}{particle})"


def get_species(hadron: Hadron) -> Hadron:
    """A hadron and its antiparticle share a set."""
    return hadron._replace(pid=abs(normalise_pid(hadron.pid)))


def check_default_set(operator: TheoryOperator, candidate: Candidate) -> None:
    """Without `beams`, the varied set must itself describe every hadron."""
    pid, is_polarised = candidate.hadron[:2]
    species = Hadron(abs(pid or PROTON), bool(is_polarised))
    if any(get_species(hadron) != species for hadron in operator.hadrons):
        raise InputError(
            f"{_describe_grids([operator])}, but the set is {candidate}; name the set of each beam "
            "with `beams`"
        )


def match_beams(operators: Sequence[TheoryOperator], candidates: Sequence[Candidate]) -> list[list[int]]:
    """For each hadron of each operator, the index of its candidate."""
    if len(candidates) > MAX_BEAM_COUNT:
        raise InputError(f"`beams` has {len(candidates)} sets without a NAME=; the limit is {MAX_BEAM_COUNT}")
    grids = [[get_species(hadron) for hadron in operator.hadrons] for operator in operators]
    species = list(dict.fromkeys(hadron for grid in grids for hadron in grid))
    if len(species) == 1 and _is_positional(species[0], grids, candidates):
        return [[index % len(candidates) for index in range(len(grid))] for grid in grids]

    costs = {
        indices: sum(
            _compute_cost(candidates[i].hadron, hadron) for i, hadron in zip(indices, species, strict=True)
        )
        for indices in permutations(range(len(candidates)), len(species))
        if _has_consistent_polarisations([candidates[i].identity for i in indices], species)
    }
    lowest_cost = min(costs.values(), default=inf)
    context = f"{_describe_grids(operators)}, and `beams` has {', '.join(map(str, candidates))}"
    override = "or assign the sets of a grid in order as NAME=SET, such as g1=SET"
    if lowest_cost == inf:
        raise InputError(
            f"{context}. Give a set for each of these hadrons; correct a set's Particle or Polarised, "
            f"{override}"
        )
    best = [
        dict(zip(species, indices, strict=True)) for indices, cost in costs.items() if cost == lowest_cost
    ]
    # Each criterion applies only if it is conclusive, so that two which contradict leave no assignment.
    in_order = [entry for entry in best if _follows_list_order(entry, grids, candidates)] or best
    bounded = [entry for entry in best if _respects_positivity(entry, candidates)] or best
    best = [entry for entry in in_order if entry in bounded]
    if len({tuple(candidates[i].identity for i in entry.values()) for entry in best}) != 1:
        raise InputError(
            f"{context}, which does not determine the set of each hadron. Add Particle or 'Polarised: true' "
            f"to a set's .info file, {override}"
        )
    return [[best[0][hadron] for hadron in grid] for grid in grids]


def _is_positional(
    species: Hadron, grids: Sequence[Sequence[Hadron]], candidates: Sequence[Candidate]
) -> bool:
    """Generators label any beam as a proton, so grids that declare nothing else accept any particle."""
    if len({candidate.identity for candidate in candidates}) > 1 and any(
        len(grid) != len(candidates) for grid in grids
    ):
        return False
    if species.pid == PROTON:
        return all(candidate.hadron.is_polarised in (None, species.is_polarised) for candidate in candidates)
    costs = {_compute_cost(candidate.hadron, species) for candidate in candidates}
    return len(costs) == 1 and inf not in costs


def _compute_cost(described: SetHadron, species: Hadron) -> float:
    """0 if the set describes `species`, infinity if it cannot, and otherwise the weight of the doubt."""
    if described.is_polarised not in (None, species.is_polarised):
        return inf
    cost = float(described.is_polarised is None and species.is_polarised)
    if described.pid is None:
        return cost + (species.pid != PROTON)
    if abs(described.pid) == species.pid:
        return cost
    if described.pid == PROTON and is_nucleus(species.pid):
        return cost + 1 + described.has_proton_valence  # nuclear sets often declare a proton
    return inf


def _has_consistent_polarisations(identities: Sequence[int], species: Sequence[Hadron]) -> bool:
    uses = {(identity, hadron.is_polarised) for identity, hadron in zip(identities, species, strict=True)}
    return len(uses) == len(set(identities))


def _follows_list_order(
    assignment: Assignment, grids: Sequence[Sequence[Hadron]], candidates: Sequence[Candidate]
) -> bool:
    """Whether the list has the order of the hadrons in every grid with two different species."""
    identities = [candidate.identity for candidate in candidates]
    return all(
        [identities[assignment[hadron]] for hadron in grid] == identities
        for grid in grids
        if len(set(grid)) == 2
    )


def _respects_positivity(assignment: Assignment, candidates: Sequence[Candidate]) -> bool:
    """|Delta f| <= f, so a helicity set has clearly less momentum than the unpolarised set of its hadron."""
    momenta = {hadron: abs(candidates[index].hadron.momentum) for hadron, index in assignment.items()}
    return all(
        momentum < 0.8 * momenta.get(Hadron(hadron.pid), inf)
        for hadron, momentum in momenta.items()
        if hadron.is_polarised
    )


def _describe_grids(operators: Sequence[TheoryOperator]) -> str:
    examples = {operator.hadrons: operator for operator in reversed(operators)}
    return ", ".join(
        f"{operator.source} is {'' if operator.declares_hadrons else 'assumed to be '}for the hadrons "
        f"[{', '.join(map(str, hadrons))}]"
        for hadrons, operator in examples.items()
    )
