"""Bringing a measurement and its predictions to the same points, and validating those that are left."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.model.bin_widths import check_bin_widths
from pdfreweight.model.dataset import Dataset, get_core_datasets
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.records import Bins, select_bins, select_defects

type Indices = NDArray[np.intp]


def select_points(
    data: Measurement, predictions: Predictions, cuts: Sequence[str], ignore_bins: bool
) -> tuple[Measurement, Predictions, NDArray[Any] | None]:
    """Apply `cuts`, and match the bins. Also returns the rows of `predictions` that are used, unless all are.

    The predictions may be for all points, for those that pass the cuts, or for any that their bins identify.
    """
    rows: Indices | None = None
    if cuts:
        from pdfreweight.formats.cuts import compute_cut_mask

        mismatch, covers_all_points = None, len(predictions) == len(data)
        try:
            rows = None if ignore_bins else match_prediction_rows(_get_all_bins(data), predictions)
        except InputError as error:  # it may be at a point that is cut
            mismatch = error
        if rows is None and covers_all_points:
            rows = np.arange(len(data))
        prediction_bins = {} if rows is None or mismatch else select_bins(predictions.bins, rows)
        try:
            mask = compute_cut_mask(cuts, {**prediction_bins, **data.bins}, data.values)
        except InputError as error:
            raise mismatch or error from None
        data = data.select(mask).add_notes(f"The cuts keep {mask.sum()} of {len(mask)} points.")
        rows = None if rows is None else rows[mask]
        if mismatch and rows is not None:
            rows = _match_remaining_rows(data, predictions, rows)
    if rows is None and not ignore_bins:
        rows = match_prediction_rows(_get_all_bins(data), predictions)
    if rows is None or np.array_equal(rows, np.arange(len(predictions))):
        return data, predictions, None
    is_in_order = bool((np.diff(rows) > 0).all())
    if not is_in_order or not cuts:
        data = data.add_notes(f"The bins match the data with {len(rows)} of {len(predictions)} predictions.")
    selection = np.isin(np.arange(len(predictions)), rows) if is_in_order else rows
    selection.setflags(write=False)
    return data, select_predictions(predictions, selection), selection


def match_prediction_rows(bins: Bins, predictions: Predictions) -> Indices | None:
    """The row of `predictions` for each point of `bins`, or `None` to take them in turn."""
    if not bins or not (prediction_bins := _get_all_bins(predictions)):
        return None
    from pdfreweight.formats.bins import match_rows

    return match_rows(bins, prediction_bins, len(predictions), "predictions")


def _match_remaining_rows(data: Measurement, predictions: Predictions, rows_in_turn: Indices) -> Indices:
    """The rows of the points that pass the cuts: anywhere in `predictions`, or else among `rows_in_turn`."""
    bins = _get_all_bins(data)
    if (rows := match_prediction_rows(bins, predictions)) is not None:
        return rows
    rows = match_prediction_rows(bins, select_predictions(predictions, rows_in_turn))
    return rows_in_turn if rows is None else rows_in_turn[rows]


def _get_all_bins(record: Measurement | Predictions) -> Bins:
    return {**record.partial_bins, **record.bins}


def select_predictions(predictions: Predictions, rows: NDArray[Any]) -> Predictions:
    grid_model, uncertainty = predictions.grid_model, predictions.relative_uncertainty
    if grid_model is not None:
        from pdfreweight.theory.grid_model import SelectedGridModel

        grid_model = SelectedGridModel(grid_model, rows)
    return replace(
        predictions,
        values=np.ascontiguousarray(predictions.values[:, rows]),
        bins=select_bins(predictions.bins, rows),
        partial_bins=select_bins(predictions.partial_bins, rows),
        defects=select_defects(predictions, rows),
        widths=None,
        grid_model=grid_model,
        relative_uncertainty=None if uncertainty is None else uncertainty[rows],
        **{name: array[..., rows] for name, array in predictions.get_uncertainties().items()},
    )


def check_points(data: Measurement, predictions: Predictions, ignore_bins: bool) -> None:
    uncertainties = data.total_uncertainty
    if data.covariance is None and uncertainties.any() and not uncertainties.all():
        point = int(uncertainties.argmin())
        raise InputError(
            f"point {point + 1} of {data.name}, with the value {data.values[point]:g}, has no uncertainty. "
            "Give one, add a covariance, or remove the point with `cuts`"
        )
    if "table" in data.bins and data.bins["table"].dtype == float:
        _check_tables_are_disjoint(data, uncertainties, predictions.values[0])
    if len(predictions.bins) > 1 and not ignore_bins:  # `Dataset` checks the data's own bins
        check_bin_widths(data.name, data.values, uncertainties, predictions.values, predictions.bins)


def _check_tables_are_disjoint(data: Measurement, uncertainties: NDArray[Any], central: NDArray[Any]) -> None:
    """Apply the core's check for data sets with common points to the joined tables."""
    order = data.bins["table"].argsort(kind="stable")
    # `Dataset` reports the points that are excluded here, when it is built from the whole measurement.
    order = order[(np.isfinite(data.values) & np.isfinite(central) & (uncertainties > 0))[order]]
    tables = [
        Dataset(
            data.values[rows],
            central[None, rows],
            uncorrelated=uncertainties[rows],
            name=f"joined table {data.bins['table'][rows[0]]:g}",
        )
        for rows in np.split(order, np.flatnonzero(np.diff(data.bins["table"][order])) + 1)
        if len(rows)
    ]
    _core.check_counted_once(get_core_datasets(tables))
