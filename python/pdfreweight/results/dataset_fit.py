"""How a result describes each data set, and the nuisance parameters of their uncertainties."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight._text import format_count
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.predictions import THEORY_PREFIX
from pdfreweight.model.systematic_names import split_tag
from pdfreweight.results.record import Record, decode_array, decode_values
from pdfreweight.results.summary import get_dataset_labels

_NEGLIGIBLE_CHI2 = 1e-12  # that of Asimov data is a rounding error, which has no shares
_MAX_SUMMARY_NUISANCE_COUNT = 8
_MAX_SUMMARY_NAME_COUNT = 4


class DatasetFit(NamedTuple):
    """The chi2 values do not include `weight`. Arrays have an entry for each point."""

    n_data: int  # the number of points with a finite uncertainty
    name: str
    weight: float
    chi2_before: float
    chi2_after: float
    theory_before: Floats
    theory_after: Floats
    shifted_data: Floats  # moved by the fitted nuisance parameters
    pulls: Floats
    values: Floats
    errors: Floats  # total
    uncorrelated: Floats | None
    remaining_errors: Floats | None  # of `shifted_data`; None if result.json lacks them
    bins: dict[str, NDArray[Any]]
    labels: dict[str, str]

    @property
    def n_points(self) -> int:
        """The length of the arrays, which include the points with an infinite uncertainty."""
        return len(self.values)


class PredictionBands(NamedTuple):
    """The PDF uncertainty of a data set's predictions at the old members' confidence level.

    Each field has the shape (2, points), with the downward uncertainty first.
    """

    before: Floats
    after: Floats


class Nuisances(NamedTuple):
    """The nuisance parameters, in units of their prior width: each data set's own, then the shared ones."""

    names: list[str]
    values: Floats
    errors: Floats

    @property
    def pulls(self) -> Floats:
        """Each value over its standard deviation for consistent data; 0 if the data do not constrain it."""
        spread = (1 - self.errors**2).clip(0) ** 0.5
        pulls: Floats = self.values / spread.clip(1e-4) * (spread > 1e-4)
        return pulls


class TheoryErrors(NamedTuple):
    """The theory uncertainties in a fit. The two lists have an entry for each data set."""

    kinds: list[list[str]]  # its values of `theory_errors`; empty if it has none
    processes: list[str | None]  # None if it is its own process, or has no scale uncertainty
    nuisances: Nuisances  # those of `Result.nuisances` that shift the predictions
    chi2: float  # the sum of their squares, with the weights of their data sets
    chi2_share: float  # `chi2` over `Result.chi2_after`


def build_dataset_fit(dataset: Dataset, fit: _core.DatasetFit) -> DatasetFit:
    return DatasetFit(
        values=dataset.values,
        errors=dataset.errors,
        uncorrelated=dataset.uncorrelated,
        bins=dict(dataset.bins),
        labels=dict(dataset.labels),
        **{field: getattr(fit, field) for field in DatasetFit._fields if hasattr(fit, field)},
    )


def encode_dataset_fit(fit: DatasetFit, bands: PredictionBands) -> Record:
    return fit._asdict() | {"band_before": bands.before, "band_after": bands.after}


def decode_dataset_fit(record: Record) -> tuple[DatasetFit, PredictionBands]:
    fields = decode_values(
        record, n_data=int, name=str, weight=float, chi2_before=float, chi2_after=float, labels=dict[str, str]
    )
    fields["values"] = decode_array(record, "values", None)
    point_count = len(fields["values"])
    if not 0 <= fields["n_data"] <= point_count:
        raise InputError(f"'n_data' is {fields['n_data']}, but 'values' has the shape ({point_count},)")
    for key in ("theory_before", "theory_after", "shifted_data", "pulls"):
        fields[key] = decode_array(record, key, point_count)
    fields["errors"] = decode_array(record, "errors", point_count, null_is_infinite=True)
    for key in ("uncorrelated", "remaining_errors"):
        is_stored = record.get(key) is not None
        fields[key] = decode_array(record, key, point_count, null_is_infinite=True) if is_stored else None
    fields["bins"] = {name: _decode_bin_column(name, column) for name, column in record["bins"].items()}
    bands = (decode_array(record, f"band_{stage}", 2, point_count) for stage in PredictionBands._fields)
    return DatasetFit(**fields), PredictionBands(*bands)


def _decode_bin_column(name: str, column: Any) -> NDArray[Any]:
    """null is an open edge in the column of a lower or upper edge, and otherwise a missing number."""
    null_value = -np.inf if name.endswith("_low") else np.inf if name.endswith("_high") else np.nan
    return np.array([null_value if entry is None else entry for entry in column])


def format_chi2_rows(fits: Sequence[DatasetFit]) -> list[tuple[str, str]]:
    """The unweighted chi2 per point of all data and, if there are several data sets, of each."""

    def format_change(group: Sequence[DatasetFit]) -> str:
        count = sum(fit.n_data for fit in group)
        if count == 0:
            return "no point has a finite error"
        before, after = sum(fit.chi2_before for fit in group), sum(fit.chi2_after for fit in group)
        weight = f", weight {group[0].weight:g}" if len(group) == 1 and group[0].weight != 1 else ""
        return f"{before / count:.2f} -> {after / count:.2f}  ({format_count(count, 'point')}{weight})"

    if not fits:
        return [("chi2 per point", "no data")]
    labels = get_dataset_labels(fit.name for fit in fits)
    rows = [(f"  {label}", format_change([fit])) for label, fit in zip(labels, fits, strict=True)]
    return [("chi2 per point", format_change(fits)), *(rows if len(fits) > 1 else [])]


def list_theory_error_kinds(dataset: Dataset) -> list[str]:
    options = dataset.origin.options
    return sorted({*options.get("theory_errors", ()), *["scales"] * ("scale_variations" in options)})


def _select_theory_nuisances(nuisances: Nuisances) -> Nuisances:
    indices = [index for index, name in enumerate(nuisances.names) if name.startswith(THEORY_PREFIX)]
    names = [nuisances.names[index] for index in indices]
    return Nuisances(names, nuisances.values[indices], nuisances.errors[indices])


def build_theory_errors(
    datasets: Sequence[Dataset], all_nuisances: Nuisances, total_chi2: float
) -> TheoryErrors:
    nuisances = _select_theory_nuisances(all_nuisances)
    # The core weights a shared nuisance parameter with the mean weight of its data sets.
    weights = [
        np.mean([dataset.weight for dataset in datasets if name in dataset.source_names])
        for name in nuisances.names
    ]
    chi2 = float(np.dot(weights, nuisances.values**2))
    return TheoryErrors(
        [*map(list_theory_error_kinds, datasets)],
        [dataset.origin.options.get("process") for dataset in datasets],
        nuisances,
        chi2,
        chi2 / total_chi2 if total_chi2 > _NEGLIGIBLE_CHI2 else 0.0,
    )


def encode_theory_errors(errors: TheoryErrors) -> Record:
    return errors._asdict() | {"nuisances": errors.nuisances._asdict()}


def decode_theory_errors(record: Record, all_nuisances: Nuisances, dataset_count: int) -> TheoryErrors:
    fields = decode_values(
        record, kinds=list[list[str]], processes=list[str | None], chi2=float, chi2_share=float
    )
    if not len(fields["kinds"]) == len(fields["processes"]) == dataset_count:
        raise InputError(f"'kinds' and 'processes' must have an entry for each of {dataset_count} data sets")
    return TheoryErrors(nuisances=_select_theory_nuisances(all_nuisances), **fields)


def get_theory_label(name: str) -> str:
    """The name of a theory nuisance parameter without its prefix and its tag."""
    return split_tag(name.removeprefix(THEORY_PREFIX))[0]


def format_theory_rows(errors: TheoryErrors, fits: Sequence[DatasetFit]) -> list[tuple[str, str]]:
    """Which data sets have theory uncertainties and which do not, and the largest nuisance parameters."""
    groups: dict[str, list[str]] = {}
    labels = get_dataset_labels(fit.name for fit in fits)
    for label, kinds, process in zip(labels, errors.kinds, errors.processes, strict=True):
        description = " and ".join(kinds) or "none"
        groups.setdefault(f"{description} (process {process})" if process else description, []).append(label)
    subjects = {
        key: ", ".join(names) if len(names) <= _MAX_SUMMARY_NAME_COUNT else f"{len(names)} data sets"
        for key, names in groups.items()
    }
    rows = [("theory errors", "; ".join(f"{key} for {subject}" for key, subject in subjects.items()))]
    names, values, uncertainties = errors.nuisances
    if names:
        count = format_count(len(names), "nuisance parameter")
        rows.append(("theory chi2", f"{errors.chi2:.2f} from {count}, {errors.chi2_share:.1%} of the total"))
        rows += [
            ("  nuisance", f"{values[i]:+z.2f} +- {uncertainties[i]:.2f}  {get_theory_label(names[i])}")
            for i in sorted(np.argsort(-np.abs(values), stable=True)[:_MAX_SUMMARY_NUISANCE_COUNT])
        ]
    return rows
