"""The particles of events, and the expressions that compute variables from them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.formats.expression import evaluate_expression

_FINAL_STATE, _RESONANCE = 1, 2  # the status codes of LHE
_LEPTON_IDS = (11, -11, 13, -13)
_JET_IDS = (21, *range(1, 6), *range(-5, 0))
_NEUTRINO_IDS = (12, -12, 14, -14, 16, -16)


class Event(NamedTuple):
    """The argument of a user's `histogram` function. Each array has a row per particle, as in the file."""

    pdg_ids: NDArray[np.int64]
    statuses: NDArray[np.int64]  # -1 incoming, 1 final state, 2 intermediate resonance
    momenta: Floats  # (particles, 4): px, py, pz and E in GeV


@dataclass(frozen=True, eq=False)
class Momentum:
    """One four-momentum per event, which is NaN where the event lacks the particle."""

    components: Floats  # (4, events): px, py, pz, E

    def __add__(self, other: object) -> Momentum:
        return Momentum(self.components + _get_components(other))


def _get_components(momentum: object) -> Floats:
    if not isinstance(momentum, Momentum):
        raise TypeError("expected a particle or a sum of particles, such as l1 + l2, and got a number")
    return momentum.components


class EventBatch(NamedTuple):
    """Consecutive events. `pdg_ids`, `statuses` and `momenta` concatenate their particles."""

    particle_counts: NDArray[np.int64]
    pdg_ids: NDArray[np.int64]
    statuses: NDArray[np.int64]
    momenta: Floats
    weights: Floats  # (events, selected weights)

    def iterate_events(self) -> Iterator[Event]:
        start = 0
        for stop in self.particle_counts.cumsum().tolist():
            yield Event(self.pdg_ids[start:stop], self.statuses[start:stop], self.momenta[start:stop])
            start = stop

    def evaluate(self, expression: str) -> Any:
        """The value of `expression` for each event."""
        objects = {name: build(self) if name in expression else None for name, build in _OBJECTS.items()}
        functions = {**_FUNCTIONS, "particle": self._select_any_particle}
        try:
            return evaluate_expression(expression, objects, functions)
        finally:  # the interpreter's closures form a cycle, which would keep each batch until a collection
            objects.clear()
            functions.clear()

    def _find_particles(
        self, pdg_ids: tuple[int, ...], statuses: tuple[int, ...] = (_FINAL_STATE,)
    ) -> tuple[NDArray[np.intp], Floats]:
        """The event index and the momentum of each matching particle."""
        is_match = np.isin(self.pdg_ids, pdg_ids) & np.isin(self.statuses, statuses)
        return np.repeat(np.arange(len(self.weights)), self.particle_counts)[is_match], self.momenta[is_match]

    def select_particle(
        self, pdg_ids: tuple[int, ...], rank: float, statuses: tuple[int, ...] = (_FINAL_STATE,)
    ) -> Momentum:
        """The matching particle of each event with the `rank`-th largest pT, counted from 1."""
        events, momenta = self._find_particles(pdg_ids, statuses)
        momenta = momenta[np.lexsort((-np.hypot(momenta[:, 0], momenta[:, 1]), events))]
        has_rank = np.arange(1, len(events) + 1) - np.searchsorted(events, events) == rank
        components = np.full((4, len(self.weights)), np.nan)
        components[:, events[has_rank]] = momenta[has_rank].T
        return Momentum(components)

    def _select_any_particle(self, pdg_id: Any, rank: Any = 1) -> Momentum:
        if not (float(pdg_id).is_integer() and float(rank).is_integer() and rank >= 1):
            raise ValueError("particle() takes a PDG id and, optionally, a rank in pT from 1")
        return self.select_particle((int(pdg_id),), rank, (_FINAL_STATE, _RESONANCE))

    def sum_particles(self, pdg_ids: tuple[int, ...]) -> Momentum:
        events, momenta = self._find_particles(pdg_ids)
        return Momentum(
            np.array([np.bincount(events, column, len(self.weights)) for column in momenta.T], float)
        )

    def count_particles(self, pdg_ids: tuple[int, ...]) -> Floats:
        return np.bincount(self._find_particles(pdg_ids)[0], minlength=len(self.weights)).astype(float)


_OBJECTS: dict[str, Callable[[EventBatch], Momentum | Floats]] = {
    **{
        f"{prefix}{rank}": partial(EventBatch.select_particle, pdg_ids=pdg_ids, rank=rank)
        for prefix, pdg_ids in (("l", _LEPTON_IDS), ("j", _JET_IDS))
        for rank in range(1, 5)
    },
    "lplus": lambda batch: batch.select_particle((-11, -13), 1),
    "lminus": lambda batch: batch.select_particle((11, 13), 1),
    "nu": lambda batch: batch.sum_particles(_NEUTRINO_IDS),
    "n_leptons": lambda batch: batch.count_particles(_LEPTON_IDS),
    "n_jets": lambda batch: batch.count_particles(_JET_IDS),
}


def _compute_pt(momentum: Momentum) -> Any:
    return np.hypot(*_get_components(momentum)[:2])


def _compute_eta(momentum: Momentum) -> Any:
    return np.arcsinh(_get_components(momentum)[2] / _compute_pt(momentum))


def _compute_rapidity(momentum: Momentum) -> Any:
    _, _, pz, energy = _get_components(momentum)
    return np.arctanh(np.clip(pz / energy, -1, 1))


def _compute_phi(momentum: Momentum) -> Any:
    px, py, _, _ = _get_components(momentum)
    return np.arctan2(py, px)


def _compute_mass(momentum: Momentum) -> Any:
    px, py, pz, energy = _get_components(momentum)
    return np.sqrt(np.maximum(energy**2 - px**2 - py**2 - pz**2, 0))


def _compute_delta_phi(first: Momentum, second: Momentum) -> Any:
    return np.pi - np.abs(np.pi - np.abs(_compute_phi(first) - _compute_phi(second)))


def _compute_delta_r(first: Momentum, second: Momentum) -> Any:
    return np.hypot(_compute_rapidity(first) - _compute_rapidity(second), _compute_delta_phi(first, second))


def _compute_transverse_mass(first: Momentum, second: Momentum) -> Any:
    return (
        2 * np.sqrt(_compute_pt(first) * _compute_pt(second)) * np.sin(_compute_delta_phi(first, second) / 2)
    )


# The lambdas keep a surplus argument from becoming the `out` of a ufunc.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "pt": _compute_pt,
    "eta": _compute_eta,
    "y": _compute_rapidity,
    "phi": _compute_phi,
    "m": _compute_mass,
    "energy": lambda momentum: _get_components(momentum)[3],
    "dphi": _compute_delta_phi,
    "dr": _compute_delta_r,
    "mt": _compute_transverse_mass,
    "abs": abs,
    "sqrt": lambda value: np.sqrt(value),
    "exp": lambda value: np.exp(value),
    "log": lambda value: np.log(value),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
