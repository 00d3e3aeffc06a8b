"""Validation between data sets that needs their provenance. The core rejects points that occur twice."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.methods.combination import reconcile_datasets
from pdfreweight.model.dataset import Dataset, Datasets, as_datasets
from pdfreweight.model.prior import Prior, get_core_prior
from pdfreweight.model.provenance import SetReference
from pdfreweight.results.record import RESULT_FILE_NAME, read_record


def validate_datasets(prior: Prior, datasets: Datasets, remove: bool = False) -> list[Dataset]:
    """Every method that takes a prior and data sets starts with this."""
    get_core_prior(prior)
    dataset_list = reconcile_datasets(as_datasets(datasets))
    if original_set := prior._get_original_set():
        check_predicted_sets(original_set, dataset_list)
    for reference in prior._fitted_sets:
        if reference.is_derived:
            _check_ancestor_results(reference, dataset_list, remove)
    return dataset_list


def check_fitted_data(prior: Prior, datasets: Sequence[Dataset], remove: bool = False) -> list[str]:
    """Rejects data that the published fit contains. Returns the notes for the verdict."""
    identified, unidentified_names = [], []
    for dataset in datasets:
        if dataset.origin.simulation is None:
            if dataset.origin.identities:
                identified.append(dataset)
            elif prior._fitted_sets:
                unidentified_names.append(dataset.name or "data")
    notes: list[str] = []
    reasons: list[str] = []
    if identified:
        from pdfreweight.methods.fitted_data import check_identified_datasets

        notes, reasons = check_identified_datasets(prior, identified, remove)
    if unidentified_names:
        reasons.append(f"`reference` is not given for {format_list(unidentified_names, max_count=3)}")
    if reasons:
        notes.append(f"not checked whether the original fit contains the data: {', and '.join(reasons)}")
    return notes


def check_predicted_sets(original_set: SetReference, datasets: Sequence[Dataset]) -> None:
    for dataset in datasets:
        predicted_set = dataset.origin.predicted_set
        if predicted_set and not predicted_set.is_same_set(original_set):
            raise InputError(
                f"the predictions of {dataset.name or 'the data set'} are for {predicted_set.name}, whose "
                f"members are not those of {original_set.path}; compute them again for that set"
            )
        if "beams" in dataset.origin.options and (dataset.predictions == dataset.predictions[0]).all():
            raise InputError(
                f"{dataset.name} does not depend on {original_set.name}; name that set among `beams`"
            )


class _AncestorResult(NamedTuple):
    file: Path
    written_set: str
    original_set_path: str | None
    is_removal: bool
    predictions_by_values: dict[tuple[float, ...], tuple[list[float], list[float]]]  # before and after


def _check_ancestor_results(reference: SetReference, datasets: Sequence[Dataset], remove: bool) -> None:
    """Rejects stale predictions, and data that the runs which produced the set already added or removed.

    The core finds such data by the set's own fingerprints, but the sets of earlier releases have none.
    """
    # Uncertainties may scale with the predictions, so only the values are compared. Asimov data are exempt.
    unmatched = {
        tuple(dataset.values.tolist()): dataset
        for dataset in datasets
        if (dataset.values != dataset.predictions[0]).any()
    }
    for ancestor in _iterate_ancestor_results(Path(reference.path)):
        for values in unmatched.keys() & ancestor.predictions_by_values.keys():
            dataset, (before, after) = unmatched.pop(values), ancestor.predictions_by_values[values]
            name = dataset.name or "the data set"
            if remove == ancestor.is_removal:
                raise InputError(
                    f"{name} was already {'removed from' if remove else 'added to'} {reference.name}, "
                    f"says {ancestor.file}; start from the set before that, with any `weight`"
                )
            if before == dataset.predictions[0].tolist() != after:
                raise InputError(
                    f"the predictions of {name} are those from which {ancestor.file} started; "
                    f"compute them for the members of {reference.name}"
                )


def _iterate_ancestor_results(set_directory: Path) -> Iterator[_AncestorResult]:
    """The latest first, as long as each set is still in the directory of its result.json."""
    visited = set()
    with suppress(OSError, InputError, LookupError, TypeError, AttributeError):  # a missing or edited file
        while set_directory not in visited:
            visited.add(set_directory)
            file = set_directory.parent / RESULT_FILE_NAME
            status = os.stat(file)
            ancestor = _read_ancestor_result(file, status.st_ino, status.st_mtime_ns)
            if ancestor.written_set != set_directory.name:
                return
            yield ancestor
            if ancestor.original_set_path is None:
                return
            set_directory = Path(ancestor.original_set_path)


@lru_cache(16)
def _read_ancestor_result(file: Path, *cache_key: int) -> _AncestorResult:
    record = read_record(file)
    return _AncestorResult(
        file,
        record["written_set"],
        (record["inputs"]["pdf"] or {}).get("path"),
        bool(record["settings"].get("remove")),
        {
            tuple(fit["values"]): (fit["theory_before"], fit["theory_after"])
            for fit in record.get("datasets", ())
        },
    )
