"""Histogramming the events of an LHE file with each selected weight."""

from pathlib import Path

import numpy as np

from pdfreweight._text import format_count
from pdfreweight.errors import InputError
from pdfreweight.model.records import Bins
from pdfreweight.options.events import EventOptions
from pdfreweight.theory.events.binning import build_binning
from pdfreweight.theory.events.histogram import WeightHistogram
from pdfreweight.theory.events.lhe_events import LheReader
from pdfreweight.theory.events.lhe_header import LheHeader
from pdfreweight.theory.events.selection import WeightRequest, select_weights

# A total that differs from that of <init> by more than this fraction gets a note.
_MAX_RELATIVE_DIFFERENCE = 0.1


def read_lhe_histogram(
    path: Path, selectors: list[str], request: WeightRequest, options: EventOptions, data_bins: Bins | None
) -> WeightHistogram:
    """`selectors` replace `options.histogram` for this file."""
    reader = LheReader(path)
    header, location = reader.header, "#".join([str(path), *selectors])
    selection = select_weights(header.weights, request, location)
    try:
        binning = build_binning(selectors or options.histogram, options.event_cuts, options.edges, data_bins)
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    bin_sizes = binning.compute_bin_sizes()
    sums, squared_sums = np.zeros((len(bin_sizes), len(selection.indices))), np.zeros(len(bin_sizes))
    event_count, binned_count, nominal_sum = 0, 0, 0.0
    for batch in reader.iterate_batches([*selection.indices, len(header.weight_ids)]):
        membership = binning.compute_membership(batch)
        for bin_index in np.flatnonzero(membership.any(axis=1)):
            weights = batch.weights[membership[bin_index], :-1]
            sums[bin_index] += weights.sum(axis=0)
            squared_sums[bin_index] += (weights[:, 0] ** 2).sum()
        event_count += len(batch.weights)
        binned_count += int(membership.any(axis=0).sum())
        nominal_sum += float(batch.weights[:, -1].sum())
    if not binned_count:
        raise InputError(
            f"{location}: none of the {format_count(event_count, 'event')} passes the cuts and is in a bin. "
            "Check that they have the particles of `histogram` and `event_cuts`."
        )
    factor = _compute_normalisation(header, event_count, nominal_sum, location)
    notes = [f"{binned_count:,} of the {format_count(event_count, 'event')} of {path.name} lie in the bins."]
    total = factor * nominal_sum
    if abs(total - header.cross_section) > _MAX_RELATIVE_DIFFERENCE * abs(header.cross_section):
        notes.append(
            f"The weights of {path.name} give a total of {total:.4g} pb, which is used, but its <init> block "
            f"states {header.cross_section:.4g} pb."
        )
    with np.errstate(all="ignore"):
        scale = np.where(np.isfinite(bin_sizes) & (bin_sizes > 0), factor / bin_sizes, np.nan)
        heights, errors = scale * sums.T, np.abs(scale) * np.sqrt(squared_sums)
    return WeightHistogram(location, selection, heights, errors, binning.intervals, notes, "pb")


def _compute_normalisation(header: LheHeader, event_count: int, nominal_sum: float, location: str) -> float:
    """The factor that converts a sum of weights to pb."""
    if header.normalisation != "cross section":
        return 1 / event_count if header.normalisation == "mean" else 1.0
    if nominal_sum <= 0 or header.cross_section <= 0:
        raise InputError(
            f"{location}: unit weights need a positive sum and a positive cross section in <init>, got "
            f"{nominal_sum:g} and {header.cross_section:g}. Generate the file again."
        )
    return header.cross_section / nominal_sum
