"""The immutable record that readers of measurements return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.block_matrix import Block, Matrix, get_blocks, scale_matrix, select_rows, stack_blocks
from pdfreweight.model.dataset import Dataset, compute_total_uncertainty
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import DatasetOrigin
from pdfreweight.model.records import (
    Bins,
    Defects,
    Record,
    check_no_defects,
    check_shape,
    join_bins,
    join_defects,
    join_partial_bins,
    select_bins,
    select_defects,
)

__all__ = ["Bins", "Measurement", "PredictionDependence", "Predictions", "join_bins", "join_measurements"]


class PredictionDependence(Protocol):
    """Maps the central prediction, of shape (points,), to the measurement with the uncertainties there.

    An implementation must pickle, so it is a data object and not a closure.
    """

    def __call__(self, central_prediction: Floats, /) -> Measurement: ...


@dataclass(frozen=True, eq=False)
class Measurement(Record):
    """Data points with their uncertainties, all absolute and evaluated at the measured values.

    The total covariance is ``diag(uncorrelated**2) + correlated @ correlated.T + covariance``.
    Every method returns a new measurement. Large joined tables hold `correlated` and `covariance` in blocks,
    which act as read-only arrays; `numpy.asarray` gives the dense matrix.
    """

    name: str
    values: Floats  # (points,)
    uncorrelated: Floats | None = None  # (points,); inf excludes a point from the fit
    correlated: Matrix | None = None  # (points, systematics), C-contiguous
    source_names: tuple[str, ...] = ()  # empty, or one per systematic; "" is never shared between data sets
    multiplicative: tuple[bool, ...] = ()  # empty, or one per systematic
    covariance: Matrix | None = None  # (points, points)
    bins: Bins = field(default_factory=dict)  # numbers or text; an interval is NAME_low and NAME_high
    labels: Mapping[str, str] = field(default_factory=dict)  # published headings of "value" and of the bins
    notes: tuple[str, ...] = ()  # the conventions that the reader applied
    # Set if uncertainties other than the multiplicative systematics depend on the central prediction.
    at_theory: PredictionDependence | None = None
    origin: DatasetOrigin | None = None  # set by `read_measurement`
    stated_total: Floats | None = None  # (points,): the file's total uncertainty, or NaN; it checks a matrix
    partial_bins: Bins = field(default_factory=dict)  # the columns that only some of the joined files have
    defects: Defects = field(default_factory=dict)
    unit: str = ""  # of the values as the file states it, before any `scale`
    commondata_names: NDArray[Any] | None = None  # (points,): NNPDF's SET_OBSERVABLE, which defines the point
    identities: tuple[tuple[str, ...], ...] = ()  # if the reader knows them; they are copied to `origin`

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.values.ndim != 1:
            raise InputError(f"{self.name}: values must have shape (points,), got {self.values.shape}")
        point_count, systematic_count = len(self), self.n_sources
        for name, column in (("uncorrelated", self.uncorrelated), *self.bins.items()):
            check_shape(self.name, name, column, (point_count,))
        check_shape(self.name, "correlated", self.correlated, (point_count, systematic_count))
        check_shape(self.name, "covariance", self.covariance, (point_count, point_count))
        for name, entries in (("source_names", self.source_names), ("multiplicative", self.multiplicative)):
            if len(entries) not in (0, systematic_count):
                raise InputError(
                    f"{self.name}: {name} must be empty or have one entry for each of the "
                    f"{systematic_count} correlated systematics, got {len(entries)}"
                )

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_sources(self) -> int:
        return 0 if self.correlated is None else int(self.correlated.shape[-1])

    @property
    def total_uncertainty(self) -> Floats:
        return compute_total_uncertainty(len(self), self.uncorrelated, self.correlated, self.covariance)

    def evaluate_at(self, central_prediction: Floats) -> Measurement:
        """The measurement with the uncertainties that apply at `central_prediction`."""
        return self if self.at_theory is None else self.at_theory(central_prediction)

    def transform(self, function: Callable[[Measurement], Measurement]) -> Measurement:
        """Apply `function` to this measurement and to every result of `evaluate_at`.

        `function` must keep the points, and must pickle: a `functools.partial` of a module's function does.
        """
        if self.at_theory is None:
            return function(self)
        return replace(function(self), at_theory=_Transformed(self.at_theory, function))

    def add_notes(self, *notes: str) -> Measurement:
        return self.transform(partial(_append_notes, notes)) if notes else self

    def add_bins(self, bins: Bins) -> Measurement:
        return self.transform(partial(_update_mapping, "bins", dict(bins)))

    def add_labels(self, labels: Mapping[str, str]) -> Measurement:
        return self.transform(partial(_update_mapping, "labels", dict(labels)))

    def add_covariance(self, covariance: Floats) -> Measurement:
        return self.transform(partial(_add_to_covariance, covariance))

    def add_uncorrelated(self, uncertainty: Floats) -> Measurement:
        return self.transform(partial(_add_to_uncorrelated, uncertainty))

    def select(self, rows: NDArray[Any]) -> Measurement:
        """The points that `rows` selects, as a mask or as indices."""
        return replace(
            self,
            values=self.values[rows],
            uncorrelated=None if self.uncorrelated is None else self.uncorrelated[rows],
            correlated=None if self.correlated is None else select_rows(self.correlated, rows),
            covariance=None
            if self.covariance is None
            else select_rows(self.covariance, rows, is_square=True),
            stated_total=None if self.stated_total is None else self.stated_total[rows],
            bins=select_bins(self.bins, rows),
            partial_bins=select_bins(self.partial_bins, rows),
            defects=select_defects(self, rows),
            commondata_names=None if self.commondata_names is None else self.commondata_names[rows],
            at_theory=self.at_theory and _Selected(self.at_theory, self.values, np.array(rows)),
        )

    def scale(self, factor: float) -> Measurement:
        """Multiply the values and uncertainties by `factor`, to convert their unit."""
        if factor == 1:
            return self
        return replace(
            self,
            values=factor * self.values,
            labels={key: text for key, text in self.labels.items() if key != "value"},  # it names the unit
            uncorrelated=None if self.uncorrelated is None else abs(factor) * self.uncorrelated,
            correlated=None if self.correlated is None else scale_matrix(self.correlated, factor),
            covariance=None if self.covariance is None else scale_matrix(self.covariance, factor**2),
            stated_total=None if self.stated_total is None else abs(factor) * self.stated_total,
            at_theory=self.at_theory and _Scaled(self.at_theory, factor),
        )

    def with_predictions(
        self,
        predictions: Floats,
        *,
        weight: float = 1.0,
        name: str | None = None,
        project: bool = False,
        origin: DatasetOrigin | None = None,
    ) -> Dataset:
        """Build the data set for `predictions` (members, points). `origin` defaults to `self.origin`."""
        check_no_defects(self)
        data = self
        # `Dataset` reports predictions of any other shape.
        if self.at_theory is not None and np.shape(predictions)[1:] == (len(self),):
            data = self.at_theory(predictions[0])
        origin, name, source_names = origin or self.origin, name or data.name, data.source_names
        if origin is not None and origin.options.get("own_sources"):
            source_names = tuple(source_name and f"{name}: {source_name}" for source_name in source_names)
        return Dataset(
            data.values,
            predictions,
            uncorrelated=data.uncorrelated,
            correlated=data.correlated,
            covariance=data.covariance,
            source_names=source_names,
            multiplicative=data.multiplicative,
            weight=weight,
            name=name,
            project=project,
            notes=data.notes,
            bins=data.bins,
            labels=data.labels,
            origin=origin,
        )


def _append_notes(notes: tuple[str, ...], data: Measurement) -> Measurement:
    return replace(data, notes=data.notes + notes)


def _update_mapping(field_name: str, entries: dict[str, Any], data: Measurement) -> Measurement:
    return replace(data, **{field_name: getattr(data, field_name) | entries})


def _add_to_uncorrelated(uncertainty: Floats, data: Measurement) -> Measurement:
    return replace(
        data, uncorrelated=np.hypot(uncertainty, 0 if data.uncorrelated is None else data.uncorrelated)
    )


def _add_to_covariance(covariance: Floats, data: Measurement) -> Measurement:
    return replace(data, covariance=covariance if data.covariance is None else covariance + data.covariance)


@dataclass(frozen=True, eq=False)
class _Transformed:
    original: PredictionDependence
    function: Callable[[Measurement], Measurement]

    def __call__(self, central_prediction: Floats) -> Measurement:
        return self.function(self.original(central_prediction))


@dataclass(frozen=True, eq=False)
class _Selected:
    original: PredictionDependence
    all_values: Floats  # substitute for the prediction at the points that are not selected
    rows: NDArray[Any]

    def __call__(self, central_prediction: Floats) -> Measurement:
        full_prediction = self.all_values.copy()
        full_prediction[self.rows] = central_prediction
        return self.original(full_prediction).select(self.rows)


@dataclass(frozen=True, eq=False)
class _Scaled:
    original: PredictionDependence
    factor: float

    def __call__(self, central_prediction: Floats) -> Measurement:
        return self.original(central_prediction / self.factor).scale(self.factor)


@dataclass(frozen=True, eq=False)
class _Joined:
    parts: tuple[Measurement, ...]
    row_slices: tuple[slice, ...]

    def __call__(self, central_prediction: Floats) -> Measurement:
        pairs = zip(self.parts, self.row_slices, strict=True)
        return join_measurements([part.evaluate_at(central_prediction[rows]) for part, rows in pairs])


def join_measurements(parts: Sequence[Measurement]) -> Measurement:
    """Concatenate the points of `parts`. Correlated systematics are matched by name."""
    if len(parts) == 1:
        return parts[0]
    offsets = np.cumsum([0, *map(len, parts)])
    row_slices = tuple(slice(*pair) for pair in pairwise(offsets))

    # Maps a name, or (part index, column index) for an unnamed systematic, to (column, is multiplicative).
    systematics: dict[str | tuple[int, int], tuple[int, bool]] = {}
    column_indices = []
    for i, part in enumerate(parts):
        keys = [
            part.source_names[j] or (i, j) if part.source_names else (i, j) for j in range(part.n_sources)
        ]
        for key, is_multiplicative in zip(keys, part.multiplicative or [False] * len(keys), strict=True):
            if systematics.setdefault(key, (len(systematics), is_multiplicative))[1] != is_multiplicative:
                raise InputError(
                    f"the systematic {key!r} is additive in one table and multiplicative in another"
                )
        column_indices.append(np.array([systematics[key][0] for key in keys], np.intp))

    shift_blocks = (
        Block(indices[columns], values)
        for part, indices in zip(parts, column_indices, strict=True)
        for columns, values in get_blocks(part.correlated, len(part))
    )
    covariance_blocks = (
        Block(rows.start + columns, values)
        for part, rows in zip(parts, row_slices, strict=True)
        for columns, values in get_blocks(part.covariance, len(part))
    )
    has_covariance = any(part.covariance is not None for part in parts)
    uncorrelated = [np.zeros(len(part)) if part.uncorrelated is None else part.uncorrelated for part in parts]
    totals = [part.total_uncertainty if part.stated_total is None else part.stated_total for part in parts]
    names = [part.commondata_names for part in parts if part.commondata_names is not None]
    table_numbers = np.repeat(np.arange(1.0, len(parts) + 1), np.diff(offsets))
    return Measurement(
        name=f"{parts[0].name} ... {parts[-1].name}",
        values=np.concatenate([part.values for part in parts]),
        uncorrelated=np.concatenate(uncorrelated, dtype=float),
        correlated=stack_blocks(shift_blocks, len(systematics)) if systematics else None,
        source_names=tuple(key if isinstance(key, str) else "" for key in systematics),
        multiplicative=tuple(is_multiplicative for _, is_multiplicative in systematics.values()),
        covariance=stack_blocks(covariance_blocks, int(offsets[-1])) if has_covariance else None,
        bins={**join_bins([part.bins for part in parts]), "table": table_numbers},
        labels={
            key: text
            for key, text in parts[0].labels.items()
            if all(part.labels.get(key) == text for part in parts)
        },
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        at_theory=_Joined(tuple(parts), row_slices) if any(part.at_theory for part in parts) else None,
        stated_total=np.concatenate(totals) if any(part.stated_total is not None for part in parts) else None,
        partial_bins=join_partial_bins(parts),
        defects=join_defects(parts),
        unit=parts[0].unit if len({part.unit.lower() for part in parts}) == 1 else "",
        commondata_names=np.concatenate(names) if len(names) == len(parts) else None,
        identities=tuple(identity for part in parts for identity in part.identities),
    )
