"""What equal names mean when data sets are fitted together: those of systematics, and those of members."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.model.block_matrix import extract_column
from pdfreweight.model.dataset import Dataset, get_stored_systematics
from pdfreweight.model.label_tokens import is_generic_name
from pdfreweight.model.predictions import THEORY_PREFIX
from pdfreweight.model.systematic_names import is_luminosity, split_tag

_LUMINOSITY_TOLERANCE = (
    0.1  # the relative difference between two tables' values of one luminosity uncertainty
)


class _Use(NamedTuple):
    """A systematic of one data set."""

    dataset: Dataset
    table: str
    column: int
    label: str
    tag: str
    is_inferred: bool


def reconcile_datasets(datasets: list[Dataset]) -> list[Dataset]:
    """`datasets` with one order of the members, and with equal names only for shared systematics."""
    if len(datasets) < 2 or not any(dataset.origin.data_files for dataset in datasets):
        return datasets
    datasets = _separate_own_systematics(datasets)
    _check_generic_names(datasets)
    return _align_members(datasets)


def _separate_own_systematics(datasets: Sequence[Dataset]) -> list[Dataset]:
    """`own_sources` prefixes the names with that of the data set, which need not be unique."""
    used_names: set[str] = set()
    separated = []
    for number, dataset in enumerate(datasets, 1):
        if dataset.origin.options.get("own_sources"):
            own_names = {name for name in dataset.source_names if name and not name.startswith(THEORY_PREFIX)}
            if not used_names.isdisjoint(own_names):
                suffix = f" (data set {number})"
                names = [name + suffix * (name in own_names) for name in dataset.source_names]
                dataset = dataset.replace(source_names=names)
            used_names.update(dataset.source_names)
        separated.append(dataset)
    return separated


@lru_cache(maxsize=2**16)  # each study validates the same names
def _get_label_key(name: str) -> str:
    label = split_tag(name)[0]
    return "lumi" if is_luminosity(label) else label


def _check_generic_names(datasets: Sequence[Dataset]) -> None:
    """Reject a generic name in two tables, unless both state that it is shared."""
    if not any(dataset.origin.inferred_sources for dataset in datasets):
        return
    uses_by_label: dict[str, list[_Use]] = {}
    key_counts = Counter(_get_label_key(name) for dataset in datasets for name in dataset.source_names)
    for dataset in datasets:
        table, inferred_names = dataset.origin.identify_table(), set(dataset.origin.inferred_sources)
        for column, name in enumerate(dataset.source_names):
            if key_counts[key := _get_label_key(name)] > 1:
                use = _Use(dataset, table, column, *split_tag(name), name in inferred_names)
                uses_by_label.setdefault(key, []).append(use)
    for label, uses in uses_by_label.items():
        if not label or not is_generic_name(label):
            continue
        for use, other in product((use for use in uses if use.is_inferred), uses):
            if (
                use.table != other.table
                and _is_ambiguous(use, other)
                and not _is_copy(use.dataset, other.dataset)
            ):
                raise InputError(
                    f"{use.dataset.name} and {other.dataset.name} have a systematic with the same generic "
                    f"name, and {use.label!r} would be one nuisance parameter only if it is shared. Pass "
                    "`shared_sources=True` for both if it is, or else `own_sources=True`"
                )


def _is_ambiguous(use: _Use, other: _Use) -> bool:
    """A tag identifies a HEPData record, which has one luminosity unless the sizes say otherwise."""
    if not use.tag:
        return not other.tag and use.label == other.label
    if not other.tag:
        return bool(other.dataset.origin.options.get("shared_sources"))
    if is_luminosity(use.label):
        return (use.tag == other.tag) != _have_one_size(use, other)
    return use.tag == other.tag


def _is_copy(dataset: Dataset, other: Dataset) -> bool:
    """Whether the core will reject the two for their equal points, which is the more useful error."""
    first, second = ([entry.values, entry.errors, entry.predictions[0]] for entry in (dataset, other))
    return np.array_equal(first, second) and bool((first[0] != first[2]).all())


def _have_one_size(*uses: _Use) -> bool:
    """Whether the systematic has one relative size, unlike the luminosities of two runs."""
    sizes = []
    for dataset, column in ((use.dataset, use.column) for use in uses):
        correlated = get_stored_systematics(dataset)
        if correlated is not None and (rows := dataset.values != 0).any():
            sizes.append(np.median(np.abs(extract_column(correlated, column)[rows] / dataset.values[rows])))
    return not sizes or bool(np.ptp(sizes) <= _LUMINOSITY_TOLERANCE * max(sizes))


def _align_members(datasets: list[Dataset]) -> list[Dataset]:
    """Order the members that theory files identify by name like those of the first such data set."""
    first = next((dataset for dataset in datasets if dataset.origin.member_labels), None)
    if first is None:
        return datasets
    labels, aligned = first.origin.member_labels, []
    for dataset in datasets:
        members = {label: member for member, label in enumerate(dataset.origin.member_labels, 1)}
        if members and (unmatched := members.keys() ^ set(labels)):
            raise InputError(
                f"the PDF systematic {min(unmatched)!r} is in the theory files of only one of {first.name} "
                f"and {dataset.name}. Give it a column in both, or join the files in one data set"
            )
        if members and tuple(members) != labels:
            other_set_members = range(len(labels) + 1, len(dataset.predictions))
            dataset = dataset.replace(
                predictions=dataset.predictions[[0, *map(members.__getitem__, labels), *other_set_members]],
                origin=dataset.origin._replace(member_labels=labels),
            )
        aligned.append(dataset)
    return aligned
