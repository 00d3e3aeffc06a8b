"""From the histograms of an LHE or YODA file to `Predictions`."""

from pathlib import Path

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.formats.fortran_numbers import MAX_MAGNITUDE
from pdfreweight.formats.registry import find_format
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import SCALE_FACTORS, Predictions, join_predictions
from pdfreweight.model.records import Bins
from pdfreweight.model.selectors import split_selectors
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.events.histogram import WeightHistogram
from pdfreweight.theory.events.lhe import read_lhe_histogram
from pdfreweight.theory.events.selection import WeightRequest
from pdfreweight.theory.events.weight_names import CENTRAL_SCALES
from pdfreweight.theory.events.yoda import read_yoda_histogram

_SINGLE_ENTRY_ERROR = 0.999  # the relative error of a bin with one entry, allowing for rounding


def read_event_weights(
    file: str, pdf: PDFSet | None, options: TheoryOptions, data_bins: Bins | None, with_scale_variations: bool
) -> Predictions:
    """The histograms of `FILE#SELECTOR` for every member. `data_bins` are those before any cuts."""
    path, selectors = split_selectors(Path(file))
    scales = options.xi_r, options.xi_f
    scale_factors = [scales] * (scales != CENTRAL_SCALES)
    if with_scale_variations:
        scale_factors += [(scales[0] * xi_r, scales[1] * xi_f) for xi_r, xi_f in SCALE_FACTORS]
    request = WeightRequest(pdf, options.events.lhapdf_id, scale_factors)
    if find_format(file).name == "LHE":
        histograms = [read_lhe_histogram(path, selectors, request, options.events, data_bins)]
    else:
        histograms = [
            read_yoda_histogram(path, selector, request, data_bins) for selector in selectors or [""]
        ]
    return join_predictions(
        *(_build_predictions(histogram, options, bool(data_bins)) for histogram in histograms)
    )


def _build_predictions(histogram: WeightHistogram, options: TheoryOptions, has_data: bool) -> Predictions:
    member_count, notes = histogram.selection.member_count, [*histogram.selection.notes, *histogram.notes]
    has_errors = not options.events.ignore_mc_errors
    is_valid = (np.abs(histogram.heights) < MAX_MAGNITUDE).all(axis=0)
    if has_errors:
        is_valid &= histogram.errors < MAX_MAGNITUDE
    heights, errors = np.where(is_valid, histogram.heights, 0.0), np.where(is_valid, histogram.errors, 0.0)
    values, ratios = heights[:member_count], _compute_scale_ratios(heights[member_count:])
    variations = values[0] * ratios
    if (options.xi_r, options.xi_f) != CENTRAL_SCALES:
        values, errors, variations = values * ratios[0], errors * np.abs(ratios[0]), variations[1:]
        notes.append("Scale weights exist for one member; its relative variation is assumed for all members.")
    defects = {
        index: f"{histogram.location}: bin {index + 1} has no finite value or error per bin width; it is "
        "undefined, open or damaged. Remove the point with `cuts`."
        for index in np.flatnonzero(~is_valid).tolist()
    }
    empty_bins = np.flatnonzero(is_valid & ~values.any(axis=0)).tolist()
    if has_errors and has_data:  # a prediction of 0 +- 0 would dominate chi2
        defects |= {
            index: f"{histogram.location}: bin {index + 1} has no events, and so no Monte Carlo error. "
            "Generate more events, remove the point with `cuts`, or pass `ignore_mc_errors=True`."
            for index in empty_bins
        }
    elif empty_bins:
        notes.append(f"{len(empty_bins)} of the {len(is_valid)} bins of {histogram.location} have no events.")
    if not has_errors:
        notes.append("The Monte Carlo statistical errors are omitted.")
    elif not errors.any():
        notes.append(f"{histogram.location} states no Monte Carlo statistical errors.")
    elif has_data and (errors >= _SINGLE_ENTRY_ERROR * np.abs(values[0])).all():
        notes.append(
            "The Monte Carlo errors are at least 100% in every bin, so the data have little effect. If the "
            "bins were filled with computed values, pass `ignore_mc_errors=True`."
        )
    widths = np.prod([high - low for low, high in histogram.intervals.values()], axis=0)
    return Predictions(
        values,
        {
            f"{name}_{side}": edge
            for name, edges in histogram.intervals.items()
            for side, edge in zip(("low", "high"), edges, strict=True)
        },
        tuple(notes),
        widths if np.isfinite(widths).all() else None,
        defects=defects,
        scale_variations=variations if len(variations) else None,
        unit=histogram.unit,
        mc_uncertainty=errors if has_errors and errors.any() else None,
    )


def _compute_scale_ratios(heights: Floats) -> Floats:
    """The rows of `heights` alternate between a varied weight and its reference. An empty bin has ratio 1."""
    varied, reference = heights[::2], heights[1::2]
    is_filled = np.abs(reference) > 1 / MAX_MAGNITUDE
    return np.divide(varied, reference, out=np.ones_like(varied), where=is_filled)
