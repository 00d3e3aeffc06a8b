"""The catalogue of the data in published fits, which fit_catalogue.toml holds with its sources."""

import re
import tomllib
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.model.identity import Identity
from pdfreweight.model.provenance import SetReference


class PublishedFit(NamedTuple):
    name: str
    source: str
    is_complete: bool  # whether the source lists all data of the fit
    measurements: tuple[str, ...]  # their titles
    unidentified: tuple[str, ...]  # data in the source for which some or all identifiers are missing


class Containment(NamedTuple):
    """How a measurement relates to the data of a fit. The strings are titles of those data."""

    contained_in: tuple[str, ...] = ()
    overlaps_with: tuple[str, ...] = ()
    is_absent: bool = False  # False also if the catalogue cannot tell


@cache
def _read_catalogue() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def get_identifiers(title: str) -> Identity:
    return tuple(_read_catalogue()["measurements"][title])


def _build_fit(name: str) -> PublishedFit:
    entry = _read_catalogue()["fits"][name]
    bases = [_build_fit(base_name) for base_name in entry.get("extends", ())]
    measurements = [title for base in bases for title in base.measurements] + entry.get("measurements", [])
    unidentified = [title for base in bases for title in base.unidentified] + entry.get("unidentified", [])
    return PublishedFit(
        name,
        entry["source"],
        entry["complete"],
        (*dict.fromkeys(measurements),),
        (*dict.fromkeys(unidentified),),
    )


def find_fit(info: _core.SetInfo) -> PublishedFit | None:
    """The fit that the set is from or, for a set that pdfreweight wrote, descends from."""
    # The first entry of the history is "ORIGINAL_SET: OPERATION".
    match = re.match(r"\W*([^:]+): ", info.header.get("ReweightHistory", ""))
    return _find_fit_by_set_name(match[1] if match else info.name)


def find_referenced_fit(reference: SetReference) -> PublishedFit | None:
    if reference.is_derived:
        with suppress(InputError):  # the set's files may have been removed since it was read
            return find_fit(_core.SetInfo(Path(reference.path, f"{reference.name}.info"), ""))
    return _find_fit_by_set_name(reference.name)


def _find_fit_by_set_name(set_name: str) -> PublishedFit | None:
    entries = _read_catalogue()["fits"].items()
    return next((_build_fit(name) for name, entry in entries if re.fullmatch(entry["sets"], set_name)), None)


def _find_measurements(identifier: str) -> list[str]:
    return [
        title for title, identifiers in _read_catalogue()["measurements"].items() if identifier in identifiers
    ]


def _is_missing_identity_conclusive(fit: PublishedFit, identity: Identity) -> bool:
    """Whether the catalogue would have one of the identifiers if `fit` contained the measurement."""
    kinds = _list_identifier_kinds(identity)
    if "nnpdf" in kinds:  # none of the unidentified data is in nnpdf-data
        return True
    # Data without an arXiv number are not on arXiv, whereas other identifiers may only be unknown.
    common_kinds = kinds.intersection(
        *(_list_identifier_kinds(get_identifiers(title)) for title in fit.measurements)
    )
    return not fit.unidentified and ("arXiv" in kinds or bool(common_kinds))


def _list_identifier_kinds(identity: Identity) -> set[str]:
    return {re.split(r"[:\d]", identifier)[0] for identifier in identity}


@lru_cache(4096)  # studies fit the same data sets many times
def determine_containment(fit: PublishedFit, identity: Identity) -> Containment:
    """The most specific known identifier decides. If it is ambiguous, `fit` must have all candidates."""
    catalogue = _read_catalogue()
    candidates = next(filter(None, map(_find_measurements, identity)), [])
    if not candidates:
        return Containment(is_absent=fit.is_complete and _is_missing_identity_conclusive(fit, identity))

    combinations = catalogue["combinations"]
    containers = [
        [title for title in fit.measurements if candidate in (title, *combinations.get(title, ()))]
        for candidate in candidates
    ]
    if all(containers):
        return Containment(contained_in=(*dict.fromkeys(titles[0] for titles in containers),))

    related = {title for titles in containers for title in titles}
    for candidate in candidates:
        related.update(combinations.get(candidate, ()), *map(_find_measurements, get_identifiers(candidate)))
        related.update(*(group for group in catalogue["overlaps"] if candidate in group))
    return Containment(
        overlaps_with=tuple(title for title in fit.measurements + fit.unidentified if title in related),
        is_absent=fit.is_complete and not any(containers),
    )


def describe_fitted_data(info: _core.SetInfo) -> dict[str, Any]:
    """The keys of `pdfreweight info` for a set."""
    if (fit := find_fit(info)) is None:
        return {"fit": "not catalogued"}
    return {
        "fit": f"{fit.name}, with {'a complete' if fit.is_complete else 'an incomplete'} list of its data",
        "fit_list_source": fit.source,
        "fit_contains": [f"{title} ({get_identifiers(title)[0]})" for title in fit.measurements]
        + [f"{title} (not identified)" for title in fit.unidentified],
    }
