"""Rejecting identified data that the original fit contains, because they would count twice."""

from collections.abc import Sequence

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.fit_catalogue import PublishedFit, determine_containment, find_referenced_fit
from pdfreweight.model.prior import Prior
from pdfreweight.results.summary import Caution


def check_identified_datasets(
    prior: Prior, datasets: Sequence[Dataset], remove: bool
) -> tuple[list[str], list[str]]:
    """Returns the notes for the verdict, and the reasons why the check is incomplete."""
    if not prior._fitted_sets:
        return [], ["the prior names no set"]
    # A fingerprint identifies points, not a measurement, so any removal makes the fit's list uncertain.
    has_removal = any(entry.startswith("removed") for entry in prior._core_prior.provenance.data_fingerprints)
    notes, reasons = [], []
    for reference in prior._fitted_sets:
        if (fit := find_referenced_fit(reference)) is None:
            reasons.append(f"the data of {reference.name} are not catalogued")
            continue
        contained, overlapping, absent, undecided = _classify_datasets(fit, datasets)
        fit_label = f"the {fit.name} fit"
        if undecided:
            reasons.append(f"the catalogue of {fit.name} is incomplete for {_format_names(undecided)}")
        if remove and absent and len(prior._fitted_sets) == 1 and not _was_extended(prior):
            notes.append(f"`remove=True`, but {fit_label} does not contain {_format_names(absent)}")
        if overlapping:
            notes.append(f"data of {fit_label}, in brackets, may overlap with {_format_matches(overlapping)}")
        if remove or not contained:
            continue
        rejected = {
            data: titles for data, titles in contained.items() if not data.origin.options.get("allow_fitted")
        }
        if rejected and not has_removal:
            raise InputError(
                f"{reference.name} is based on {fit_label}, which already contains "
                f"{_format_matches(rejected, max_count=20)}; these data would count twice. To remove them "
                "from the fit, profile with `remove=True`. To add them regardless, give `allow_fitted=True` "
                "for each of these data sets"
            )
        condition = f"unless they were removed from {reference.name}, " if has_removal else ""
        message = (
            f"{fit_label} already contains {_format_matches(contained)}; {condition}these data count "
            "twice, and the new uncertainties are too small"
        )
        notes.append(message if has_removal else Caution(message))
    return notes, reasons


type _Matches = dict[Dataset, list[str]]  # the titles of the fit's measurements for each data set


def _classify_datasets(
    fit: PublishedFit, datasets: Sequence[Dataset]
) -> tuple[_Matches, _Matches, list[Dataset], list[Dataset]]:
    """Those that `fit` contains, that overlap with its data, that it lacks, and the undecided ones."""
    contained, overlapping, absent, undecided = {}, {}, [], []
    for dataset in datasets:
        parts = [determine_containment(fit, identity) for identity in dataset.origin.identities]
        if titles := [title for part in parts for title in part.contained_in]:
            contained[dataset] = titles
            continue
        if titles := [title for part in parts for title in part.overlaps_with]:
            overlapping[dataset] = titles
        if all(part.is_absent for part in parts):
            absent.append(dataset)
        elif not titles:
            undecided.append(dataset)
    return contained, overlapping, absent, undecided


def _was_extended(prior: Prior) -> bool:
    """Whether pdfreweight added data to the set, which the list of the published fit would lack."""
    return any(entry.startswith("added") for entry in prior._core_prior.provenance.data_fingerprints)


def _format_names(datasets: Sequence[Dataset]) -> str:
    return format_list((dataset.name or "data" for dataset in datasets), max_count=3)


def _format_matches(matches: _Matches, max_count: int = 3) -> str:
    return format_list(
        (f"{data.name or 'data'} ({'; '.join(dict.fromkeys(titles))})" for data, titles in matches.items()),
        max_count,
    )
