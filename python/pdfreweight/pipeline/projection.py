"""From a `DatasetConfig` with `data=pseudodata` to a `Dataset`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.cuts import compute_cut_mask
from pdfreweight.formats.dispatch import apply_axis_labels
from pdfreweight.formats.option_values import encode_options
from pdfreweight.formats.projection_table import (
    EVENTS,
    POINT,
    Projection,
    build_empty_projection,
    read_projection_table,
)
from pdfreweight.methods.pseudodata import add_fluctuations, pseudodata
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.model.records import check_no_defects
from pdfreweight.pipeline.event_counts import check_counting_options, count_events
from pdfreweight.pipeline.option_groups import PSEUDODATA, DatasetConfig
from pdfreweight.theory.datasets import add_prediction_origin, check_process, locate_errors
from pdfreweight.theory.points import select_points, select_predictions
from pdfreweight.theory.predictions import list_theory_files, read_theory
from pdfreweight.theory.uncertainties.systematics import add_theory_systematics, compute_statistical_terms

_TABLE_OPTIONS = ("systematics", "symmetrise", "shared_sources")
_MIN_GAUSSIAN_COUNT = 10


def split_cuts(cuts: Sequence[str]) -> tuple[list[str], list[str]]:
    """The cuts on the bins, and those on the value or the event count, which need the predictions."""
    late_cuts = [cut for cut in cuts if re.search(rf"\b(value|{EVENTS})\b", cut)]
    return [cut for cut in cuts if cut not in late_cuts], late_cuts


def build_pseudodata(config: DatasetConfig, pdf: PDFSet | None, name: str | None, number: int) -> Dataset:
    """`number` is the index of the data set in the run."""
    _check_options(config)
    path, table = config.reading.bins, None
    if path is not None:
        table = read_projection_table(Path(path), config.reading, config.own_sources)
    name = name or (table.name if table else PSEUDODATA)
    location = path or name
    with locate_errors(location):
        check_counting_options(config, table or build_empty_projection(name, 0, {}))
    cuts, late_cuts = split_cuts(config.cuts)
    predictions = read_theory(
        config.theory,
        pdf,
        defer_defects=True,
        data_bins=None if table is None else table.bins,
        cuts=cuts,
        **config.predicting.to_dict(),
    )
    row_count = len(predictions)
    with locate_errors(location):
        projection, predictions, rows = _match_points(
            table or build_empty_projection(name, row_count, predictions.bins),
            predictions,
            cuts,
            config.ignore_bins or table is None,
        )
    check_no_defects(projection)
    check_no_defects(predictions)
    with locate_errors(location):
        events, notes = count_events(config, projection, predictions)
        if late_cuts:
            variables = {**predictions.bins, **projection.bins, POINT: projection.counting[POINT]}
            variables |= {} if events is None else {EVENTS: events}
            mask = compute_cut_mask(late_cuts, variables, predictions.values[0])
            notes.append(f"The cuts on the value or the events keep {mask.sum()} of {len(mask)} points.")
            projection, predictions = projection.select(mask), select_predictions(predictions, mask)
            rows, events = rows[mask], None if events is None else events[mask]
        if events is not None:
            notes += _check_events(events, projection)
        if table is not None:
            _check_uncertainties(config, projection, predictions, events)
    origin = (projection.origin or DatasetOrigin())._replace(
        theory_files=tuple(map(describe_file, list_theory_files(config.theory))),
        options=encode_options(
            {key: value for key, value in config.to_dict().items() if key not in ("data", "theory")}
        ),
        selected_points=None if np.array_equal(rows, np.arange(row_count)) else rows,
        grid_model=predictions.grid_model,
    )
    origin = add_prediction_origin(origin, predictions)
    projection = replace(projection, name=name, origin=origin, notes=(*projection.notes, *notes))
    dataset = _add_theory_uncertainties(
        _build_asimov_data(config, projection, predictions, events), predictions, config.process, number
    )
    seed = config.pseudodata.fluctuate
    return dataset if seed is None else add_fluctuations(dataset, seed, number)


def _check_options(config: DatasetConfig) -> None:
    other_options = config.reading.to_dict().keys() - {"bins", "axis_label", *_TABLE_OPTIONS}
    config.reject_options("for pseudodata", "project", *other_options)
    check_process(config.process, config.predicting)
    if config.reading.bins is None:
        config.reject_options("for pseudodata without `bins`", "own_sources", "ignore_bins", *_TABLE_OPTIONS)
    elif config.pseudodata.luminosity is not None:
        raise InputError(
            "`luminosity` counts events for a prediction of 1, without units or bin widths; with `bins`, "
            "give `integrated_luminosity`, or a column 'events'"
        )


def _match_points(
    projection: Projection, predictions: Predictions, cuts: Sequence[str], ignore_bins: bool
) -> tuple[Projection, Predictions, NDArray[np.intp]]:
    """The points that pass `cuts`, their predictions with the bin widths, and their rows in `predictions`."""
    selected, selected_predictions, selection = select_points(projection, predictions, cuts, ignore_bins)
    assert isinstance(selected, Projection)
    if len(selected) != len(selected_predictions):
        raise InputError(
            f"the table has {len(selected)} points and the predictions have {len(predictions)}, and their "
            "bins do not match; give one row for each prediction, or the same bin variables in both"
        )
    rows = np.arange(len(predictions))[slice(None) if selection is None else selection]
    widths = None if predictions.widths is None else predictions.widths[rows]
    return selected, replace(selected_predictions, widths=widths), rows


def _check_events(events: Floats, projection: Projection) -> list[str]:
    """Reject a bin without events. Returns notes on the counts."""
    if not (is_positive := events > 0).all():
        index = is_positive.argmin()
        raise InputError(
            f"point {projection.counting[POINT][index]:.0f} has {events[index]:g} expected events; remove "
            f"it, for example with `cuts` such as 'events > {_MIN_GAUSSIAN_COUNT}'"
        )
    notes = [f"The bins have between {events.min():.3g} and {events.max():.3g} events."]
    if low_count := np.count_nonzero(events < _MIN_GAUSSIAN_COUNT):
        notes.append(
            f"Gaussian uncertainties are inaccurate in {low_count} of {len(events)} bins, which have fewer "
            f"than {_MIN_GAUSSIAN_COUNT} events."
        )
    return notes


def _check_uncertainties(
    config: DatasetConfig, projection: Projection, predictions: Predictions, events: Floats | None
) -> None:
    fractions = _compute_uncorrelated_fractions(config, projection) + (0 if events is None else events**-0.5)
    if not (is_valid := fractions * predictions.values[0] != 0).all():
        index = is_valid.argmin()
        raise InputError(
            f"point {projection.counting[POINT][index]:.0f}, with the prediction "
            f"{predictions.values[0, index]:g}, has no uncorrelated uncertainty; give "
            "`integrated_luminosity` or a column such as 'events' or 'uncorrelated (%)', or cut the point"
        )


def _compute_uncorrelated_fractions(config: DatasetConfig, projection: Projection) -> Floats:
    fractions = np.zeros(len(projection)) if projection.uncorrelated is None else projection.uncorrelated
    return np.hypot(fractions, config.pseudodata.relative_error or 0.0)


def _build_asimov_data(
    config: DatasetConfig, projection: Projection, predictions: Predictions, events: Floats | None
) -> Dataset:
    options, names = config.pseudodata, projection.source_names
    if config.own_sources:
        names = tuple(f"{projection.name}: {name}" for name in names)
    correlated = np.empty((len(projection), 0)) if projection.correlated is None else projection.correlated
    if options.correlated_error is not None:
        correlated = np.column_stack([correlated, np.full(len(projection), options.correlated_error)])
        names = names and (*names, "")
    if events is not None and options.integrated_luminosity is not None:
        events = events / options.integrated_luminosity  # a scan then takes its values in 1/fb
    return pseudodata(
        predictions.values,
        luminosity=options.integrated_luminosity or options.luminosity,
        events=events,
        relative_error=_compute_uncorrelated_fractions(config, projection),
        correlated_error=correlated,
        source_names=names,
        name=projection.name,
        bins=projection.bins,
        labels=apply_axis_labels(projection, config.reading.axis_label).labels,
        weight=config.weight,
        notes=(*projection.notes, *predictions.notes),
        origin=projection.origin,
    )


def _add_theory_uncertainties(
    dataset: Dataset, predictions: Predictions, process: str | None, number: int
) -> Dataset:
    if not predictions.get_uncertainties():
        return dataset
    # A scan of the luminosity replaces `uncorrelated`, so these terms are kept apart, in the matrix.
    uncorrelated, covariance, notes = compute_statistical_terms(predictions)
    if notes:
        matrix = np.diag(uncorrelated**2) + (0 if covariance is None else covariance)
        dataset = dataset.replace(covariance=matrix, notes=(*dataset.notes, *notes))
    return add_theory_systematics(dataset, predictions, process, number)
