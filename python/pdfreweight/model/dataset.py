"""A measurement with its uncertainties and its predictions."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfreweight import _core
from pdfreweight._arrays import EMPTY, Floats, as_floats, as_matrix, as_vector, make_read_only_view
from pdfreweight._text import replace_surrogates
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.bin_widths import check_bin_widths
from pdfreweight.model.block_matrix import BlockMatrix, Matrix, compute_squared_row_norms, extract_diagonal
from pdfreweight.model.error_blocks import build_error_blocks
from pdfreweight.model.labelled_arrays import align_labelled_array, convert_bins
from pdfreweight.model.provenance import DatasetOrigin

_UNKNOWN_ORIGIN = DatasetOrigin()


class Dataset:
    """Data with the covariance ``diag(uncorrelated**2) + correlated @ correlated.T + covariance``.

    A data set is immutable; `replace` gives a modified copy. Matrices of doubles with contiguous rows are
    used without a copy, so do not modify the arrays that you passed.

    Parameters
    ----------
    values
        The measurement: (points,).
    predictions
        (members, points), with the central member first.
    uncorrelated
        Absolute uncertainties: (points,), or one for all.
    correlated
        The absolute shift of the data for one sigma of each correlated systematic: (points, systematics).
    covariance
        (points, points).
    source_names
        Systematics with the same name in several data sets are one nuisance parameter.
    multiplicative
        The systematics that scale with the central prediction instead of the data: their names, a flag for
        each, or one flag for all.
    weight
        Multiplies this data set's chi2.
    project
        Drop the singular or negative modes of the covariance, instead of rejecting it.
    notes
        Conventions that were applied in reading the data. A result repeats them.
    bins
        The kinematic variables of each point, as a mapping or a data frame. They do not enter the fit.
    labels
        For figures: a heading, which may contain TeX, for "value" and for each variable of the bins.
    origin
        The files and options that the data set was read from. Readers set it.
    """

    # A small profile takes microseconds, so the read-only views are made on access and not on construction.
    __slots__ = (
        "_bins",
        "_core_dataset",
        "_correlated",
        "_covariance",
        "_has_uncorrelated",
        "_labels",
        "_multiplicative",
        "_name",
        "_notes",
        "_origin",
        "_predictions",
        "_project",
        "_source_names",
        "_weight",
    )

    def __init__(
        self,
        values: ArrayLike,
        predictions: ArrayLike,
        *,
        uncorrelated: ArrayLike | None = None,
        correlated: ArrayLike | None = None,
        covariance: ArrayLike | None = None,
        source_names: Sequence[str] = (),
        multiplicative: bool | Sequence[bool] | Sequence[str] = False,
        weight: float = 1.0,
        name: str = "",
        project: bool = False,
        notes: Sequence[str] = (),
        bins: Mapping[str, ArrayLike] | None = None,
        labels: Mapping[str, str] | None = None,
        origin: DatasetOrigin | None = None,
    ) -> None:
        name = name and replace_surrogates(name)
        self._notes = tuple(map(replace_surrogates, notes)) if len(notes) else ()
        self._name, self._weight, self._project = name, weight, project
        self._origin = origin or _UNKNOWN_ORIGIN
        self._labels = dict(labels) if labels else {}
        self._source_names = (source_names,) if isinstance(source_names, str) else tuple(source_names)
        if origin is not None:
            self._source_names = tuple(map(replace_surrogates, self._source_names))
        if hasattr(values, "axes") or bins is not None:
            predictions = align_labelled_array(predictions, (1,), values, bins)
            uncorrelated = align_labelled_array(uncorrelated, (0,), values, bins)
            correlated = align_labelled_array(correlated, (0,), values, bins)
            covariance = align_labelled_array(covariance, (0, 1), values, bins)
        values = as_vector(values, "values")
        self._bins = {} if bins is None else convert_bins(bins, len(values))
        self._predictions = as_matrix(predictions, "predictions", "members, points")
        self._correlated: Matrix | None = None
        self._covariance: Matrix | None = None
        self._has_uncorrelated = uncorrelated is not None
        errors = EMPTY
        if uncorrelated is not None:
            errors = as_floats(uncorrelated, "uncorrelated")
            errors = as_vector(errors, "uncorrelated") if errors.ndim else np.full(len(values), errors)
        blocks = shift_array = covariance_array = None
        if correlated is not None:
            if type(correlated) is BlockMatrix:
                self._correlated = correlated
            else:
                shifts = as_floats(correlated, "correlated")
                self._correlated = shift_array = as_matrix(
                    shifts[:, None] if shifts.ndim == 1 else shifts, "correlated", "points, sources"
                )
        if covariance is not None:
            if type(covariance) is BlockMatrix:
                self._covariance = covariance
            else:
                self._covariance = covariance_array = as_matrix(covariance, "covariance", "points, points")
        if self._correlated is not shift_array or self._covariance is not covariance_array:
            blocks = build_error_blocks(self._correlated, self._covariance)
            shift_array, covariance_array = (None, None) if blocks else (self.correlated, self.covariance)
        self._multiplicative = () if multiplicative is False else self._parse_multiplicative(multiplicative)
        with execution_context as execution:
            self._core_dataset = _core.Dataset(
                name,
                values,
                self._predictions,
                shift_array,
                covariance_array,
                errors,
                self._source_names or ("",) * self.n_sources if blocks else self._source_names,
                self._multiplicative,
                project,
                weight,
                origin.identify_table() if origin else "",
                execution,
                blocks,
            )
        if len(self._bins) > 1 and not self._origin.options.get("ignore_bins"):
            check_bin_widths(name, values, self.errors, self._predictions, self._bins)

    def _parse_multiplicative(self, selection: bool | Sequence[bool] | Sequence[str]) -> tuple[bool, ...]:
        if isinstance(selection, (bool, np.bool_)):
            return (bool(selection),) * self.n_sources
        entries: list[object] = [selection] if isinstance(selection, str) else [*selection]
        if all(isinstance(entry, (bool, np.bool_)) for entry in entries):
            return tuple(map(bool, entries))
        if unknown := [entry for entry in entries if entry not in self._source_names]:
            raise InputError(
                f"multiplicative has {unknown[0]!r}, which is neither in source_names nor True or False"
            )
        return tuple(name in entries for name in self._source_names)

    @property
    def values(self) -> Floats:
        """The measurement: (points,)."""
        return self._core_dataset.values

    @property
    def predictions(self) -> Floats:
        """(members, points), with the central member first."""
        return make_read_only_view(self._predictions)

    @property
    def uncorrelated(self) -> Floats | None:
        """The absolute uncorrelated uncertainties: (points,)."""
        return self._core_dataset.uncorrelated if self._has_uncorrelated else None

    @property
    def correlated(self) -> Floats | None:
        """The absolute shift of the data for one sigma of each systematic: (points, systematics)."""
        return None if self._correlated is None else make_read_only_view(np.asarray(self._correlated))

    @property
    def covariance(self) -> Floats | None:
        """The covariance in addition to `uncorrelated` and `correlated`: (points, points)."""
        return None if self._covariance is None else make_read_only_view(np.asarray(self._covariance))

    @property
    def source_names(self) -> tuple[str, ...]:
        """The name of each correlated systematic, or empty if none has a name."""
        return self._source_names

    @property
    def multiplicative(self) -> tuple[bool, ...]:
        """A flag for each correlated systematic, or empty if all are additive."""
        return self._multiplicative

    @property
    def weight(self) -> float:
        """The factor of this data set's chi2."""
        return self._weight

    @property
    def name(self) -> str:
        """The name that messages, tables and figures show."""
        return self._name

    @property
    def project(self) -> bool:
        """Whether singular or negative modes of the covariance are dropped instead of rejected."""
        return self._project

    @property
    def notes(self) -> tuple[str, ...]:
        """The conventions that were applied in reading the data."""
        return self._notes

    @property
    def bins(self) -> Mapping[str, NDArray[Any]]:
        """The kinematic variables by name, each of shape (points,)."""
        return MappingProxyType(self._bins)

    @property
    def labels(self) -> Mapping[str, str]:
        """The headings of "value" and of the variables of `bins` in figures."""
        return MappingProxyType(self._labels)

    @property
    def origin(self) -> DatasetOrigin:
        """The files and options that the data set was read from."""
        return self._origin

    @property
    def errors(self) -> Floats:
        """The total uncertainty of each point."""
        return compute_total_uncertainty(len(self), self.uncorrelated, self._correlated, self._covariance)

    @property
    def n_sources(self) -> int:
        """The number of correlated systematics."""
        return 0 if self._correlated is None else int(self._correlated.shape[1])

    def replace(self, **changes: Any) -> Dataset:
        """A copy with some of the constructor's arguments changed."""
        arguments = self.__getstate__()
        if "predictions" in changes:
            arguments["origin"] = self._origin._replace(grid_model=None, predicted_set=None, member_labels=())
        if "source_names" in changes:
            arguments["origin"] = arguments["origin"]._replace(inferred_sources=())
        return Dataset(**arguments | changes)

    def __getstate__(self) -> dict[str, Any]:
        names = ["values", "predictions", *(Dataset.__init__.__kwdefaults__ or ())]
        stored = {
            "bins": self._bins,
            "labels": self._labels,
            "correlated": self._correlated,
            "covariance": self._covariance,
        }
        return {name: stored[name] if name in stored else getattr(self, name) for name in names}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Dataset.__init__(self, **arguments)

    def __len__(self) -> int:
        return int(self._predictions.shape[1])

    def __repr__(self) -> str:
        size = f"{len(self)} points, {self.n_sources} sources, {len(self._predictions)} members"
        return f"<Dataset {self.name!r}: {size}>"


def compute_total_uncertainty(
    point_count: int, uncorrelated: Floats | None, correlated: Matrix | None, covariance: Matrix | None
) -> Floats:
    variance = np.zeros(point_count) if uncorrelated is None else np.square(uncorrelated, dtype=float)
    if correlated is not None:
        variance += compute_squared_row_norms(correlated)
    if covariance is not None:
        variance += extract_diagonal(covariance)
    return np.sqrt(variance, out=variance)


type Datasets = Dataset | Iterable[Dataset]


def get_stored_systematics(dataset: Dataset) -> Matrix | None:
    """`dataset.correlated`, without filling in the zeros between joined tables."""
    return dataset._correlated


def get_core_datasets(datasets: Iterable[Dataset]) -> list[_core.Dataset]:
    """They borrow the arrays of `datasets`, which must outlive any core object that keeps them."""
    return [dataset._core_dataset for dataset in datasets]


def as_datasets(datasets: Datasets) -> list[Dataset]:
    if isinstance(datasets, Dataset):
        return [datasets]
    dataset_list = list(datasets)
    for dataset in dataset_list:
        if not isinstance(dataset, Dataset):
            raise InputError(f"the data must be Dataset objects, not {type(dataset).__name__}")
    return dataset_list
