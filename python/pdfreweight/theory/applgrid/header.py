"""What an APPLgrid says about all of its subgrids: orders, normalisation, bins and corrections."""

from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from pdfreweight.formats.files import Floats
from pdfreweight.theory.applgrid.root_file import RootDirectory

MAX_ORDER_COUNT = 10
MAX_ALPHA_S_POWER = 20
_STATE_LENGTH, _MIN_STATE_LENGTH = 12, 5


class Kind(Enum):
    STANDARD = "standard"
    AMC_AT_NLO = "aMC@NLO"
    SHERPA = "Sherpa"


@dataclass(frozen=True, eq=False)
class Header:
    channel_set_names: list[str]  # for each term
    version: str
    description: str
    kind: Kind
    leading_power: int  # of alpha_s
    term_count: int  # the subgrids of a bin: one for each order, or the four of aMC@NLO
    energy: float  # in GeV; 0 if not recorded
    normalisation: float  # the factor on all weights
    is_symmetrised: bool
    edges: Floats  # after merging
    merged_indices: NDArray[np.int_]  # the final bin of each stored bin
    corrections: list[tuple[str, Floats]]  # the label, and a factor for each stored bin
    applies_corrections: bool


def decode_integers(directory: RootDirectory, name: str, values: Floats) -> list[int]:
    """Some writers add 0.5 away from zero, so the values are truncated towards zero."""
    if not (is_valid := np.abs(values) < 2**31).all():
        raise directory.build_error(name, f"{values[~is_valid][0]} is no 32-bit integer")
    integers: list[int] = values.astype(int).tolist()
    return integers


def read_header(grid: RootDirectory) -> Header:
    tags, stored_state = grid.read_strings("Tags"), grid.read_vector("State")[:_STATE_LENGTH]
    if len(tags) < 3:
        raise grid.build_error("Tags", f"it has {len(tags)} strings, but needs at least 3")
    if len(stored_state) < _MIN_STATE_LENGTH or not np.isfinite(stored_state).all():
        raise grid.build_error("State", f"it needs at least {_MIN_STATE_LENGTH} entries, all finite")
    state = np.zeros(_STATE_LENGTH)
    state[6] = 1  # a file without this entry is normalised
    state[: len(stored_state)] = stored_state
    event_count, energy = float(state[0]), float(state[5])
    is_symmetrised, leading_power, term_count, is_normalised, applies_corrections, kind_index = (
        decode_integers(grid, "State", state[[2, 3, 4, 6, 7, 9]])
    )
    if not 0 <= kind_index < len(Kind):
        raise grid.build_error(
            "State",
            f"the kind of calculation {kind_index} is not supported",
            "The supported kinds are 0 (standard), 1 (aMC@NLO) and 2 (Sherpa).",
        )
    kind = list(Kind)[kind_index]
    if not (0 <= leading_power <= MAX_ALPHA_S_POWER and 1 <= term_count <= MAX_ORDER_COUNT):
        raise grid.build_error(
            "State",
            f"it has {term_count} orders from alpha_s^{leading_power}; the limits are {MAX_ORDER_COUNT} "
            f"orders and a leading power of {MAX_ALPHA_S_POWER}",
        )
    if kind is Kind.AMC_AT_NLO and term_count != 4:
        raise grid.build_error("State", f"an aMC@NLO grid has 4 subgrids for each bin, not {term_count}")
    names = tags[1].split(":")
    if len(names) not in (1, term_count):
        raise grid.build_error("Tags", f"it names {len(names)} channel sets for {term_count} orders")
    edges = _read_increasing_edges(grid, "reference")
    merged_indices = _read_merged_indices(grid, len(edges) - 1)
    return Header(
        channel_set_names=names * (term_count // len(names)),
        version=tags[2],
        description=tags[3].strip() if len(tags) > 3 else "",
        kind=kind,
        leading_power=leading_power,
        term_count=term_count,
        energy=energy,
        normalisation=1 if is_normalised or not event_count else 1 / event_count,
        is_symmetrised=bool(is_symmetrised),
        edges=edges,
        merged_indices=merged_indices,
        corrections=_read_corrections(grid, merged_indices),
        applies_corrections=bool(applies_corrections),
    )


def _read_increasing_edges(grid: RootDirectory, name: str) -> Floats:
    edges = grid.read_edges(name)
    widths = np.diff(edges)
    if not (len(widths) and np.isfinite(widths).all() and (widths > 0).all()):
        raise grid.build_error(name, "its bin edges are not finite and increasing")
    return edges


def _read_merged_indices(grid: RootDirectory, bin_count: int) -> NDArray[np.int_]:
    stored_count = bin_count
    if "reference_internal" in grid:
        stored_count = len(_read_increasing_edges(grid, "reference_internal")) - 1
    counts = []
    if "CombineBins" in grid:
        counts = decode_integers(grid, "CombineBins", grid.read_vector("CombineBins"))
    counts = counts or [1] * bin_count
    if len(counts) != bin_count or min(counts) < 1 or sum(counts) > stored_count:
        raise grid.build_error(
            "CombineBins",
            f"it merges {sum(counts)} bins into {len(counts)}, but the histograms have {stored_count} "
            f"and {bin_count} bins",
        )
    if stored_count != bin_count and "CombineBins" not in grid:
        raise grid.build_error("CombineBins", "it is missing, although reference_internal has other bins")
    return np.repeat(np.arange(bin_count), counts)


def _read_corrections(grid: RootDirectory, merged_indices: NDArray[np.int_]) -> list[tuple[str, Floats]]:
    arrays = grid.read_arrays("Corrections") if "Corrections" in grid else []
    labels = grid.read_strings("CorrectionLabels") if "CorrectionLabels" in grid else []
    bin_count, corrections = merged_indices[-1] + 1, []
    for index, factors in enumerate(arrays):
        if len(factors) not in (bin_count, len(merged_indices)) or not np.isfinite(factors).all():
            raise grid.build_error(
                "Corrections",
                f"correction {index + 1} has {len(factors)} factors; it needs a finite one for each of the "
                f"{bin_count} bins",
            )
        label = " ".join(labels[index].split()) if index < len(labels) else ""
        stored_factors = factors[merged_indices] if len(factors) == bin_count else factors
        corrections.append((label or f"correction {index + 1}", stored_factors))
    return corrections
