"""Validated access to the parts of a result that figures use."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from pdfreweight._arrays import Floats, sample_indices
from pdfreweight.errors import InputError
from pdfreweight.methods.studies import Outcome
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.results.comparison import Comparison, Results, Run
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult
from pdfreweight.results.summary import get_dataset_labels

_RESULT_DESCRIPTIONS = {
    Mixing: "a result",
    Result: "a result with data, from profile or reweight",
    ReweightResult: "a result with replica weights, from reweight",
}


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} is {value!r}; choose from {', '.join(choices)}")


def get_confidence_level(result: Mixing) -> float | None:
    """Return the confidence level of the original members."""
    return result._core_mixing.old_layout.confidence_level


def resolve_original_set(result: Mixing, pdf: PDFSet | None) -> PDFSet:
    pdf = result.original_set() if pdf is None else pdf
    if not isinstance(pdf, PDFSet):
        raise InputError("this figure needs the original set; give it as pdf=PDFSet(...)")
    if len(pdf) != (expected_count := result._core_mixing.old_layout.n_members):
        raise InputError(
            f"{pdf.name} has {len(pdf)} members, but the result is for a set of {expected_count}"
        )
    result._check_original_set(pdf)
    return pdf


def resolve_runs(results: Results | Mixing, pdf: PDFSet | None = None) -> list[Run]:
    """Return `results` as runs, without loading a set. `pdf` is the original set of those that lack one."""
    if isinstance(results, Comparison):
        return results.runs
    is_single = isinstance(results, (Run, str)) or not isinstance(results, Iterable)
    runs = []
    for item in [results] if is_single else cast("Iterable[Result | Run]", results):
        run = item if isinstance(item, Run) else Run(cast("Result", item))
        check_result_type(run.result, Mixing)
        runs.append(run._replace(pdf=pdf) if run.pdf is None else run)
    if not runs:
        raise InputError("expected at least one result, got an empty list")
    return runs


def check_result_type(result: object, expected_type: type[Mixing]) -> None:
    if not isinstance(result, expected_type):
        raise InputError(f"expected {_RESULT_DESCRIPTIONS[expected_type]}, got {type(result).__name__}")


def get_dataset_names(result: Result) -> list[str]:
    return get_dataset_labels(dataset.name for dataset in result.datasets)


def get_item(items: Sequence[Any], index: int, description: str) -> Any:
    if not isinstance(index, (int, np.integer)) or not 0 <= index < len(items):
        raise InputError(f"{description} index {index!r} is out of range; choose from 0 to {len(items) - 1}")
    return items[index]


def get_study(result: Mixing, key: str, explicit_study: Any, function_name: str) -> Any:
    """Return `explicit_study`, or else the stored study `key`, in the layout of result.json."""
    if isinstance(explicit_study, list):
        return [row._asdict() for row in explicit_study]
    study = result.studies.get(key) if explicit_study is None else explicit_study._asdict()
    if not study:
        raise InputError(f"this result has no study {key!r}; pass the return value of pr.{function_name}")
    return study


class AlternativeFit(NamedTuple):
    label: str
    central: Floats  # (old members,): row 0 of the mixing matrix
    predictions: Sequence[Floats] = ()  # central values, for each data set


def get_tolerance_fits(result: Mixing, scan: Sequence[Outcome] | None) -> list[AlternativeFit]:
    """Return at most four evenly spaced fits of `scan` whose tolerance differs from the result's."""
    candidates: list[tuple[Any, Floats, Sequence[Floats]]]
    if scan is None:
        rows = result.studies.get("tolerance_scan", [])
        candidates = [(row["setting"], np.array(row["centre"]), row["theory_after"]) for row in rows]
    else:
        candidates = [
            (row.setting, fit._central_coefficients, [data.theory_after for data in fit.datasets])
            for row in scan
            if (fit := row.result) is not None
        ]
    result_tolerance = np.mean(result.prior.delta_chi2) if isinstance(result, Result) else np.nan
    fits = [
        AlternativeFit(f"Δχ² = {tolerance:g}", central, predictions)
        for tolerance, central, predictions in candidates
        if not np.isclose(tolerance, result_tolerance)
    ]
    return [fits[i] for i in sample_indices(len(fits), 4)]


def get_method_fits(result: Mixing, methods: list[Outcome] | None) -> list[AlternativeFit]:
    """Return the fits of the methods that succeeded."""
    return [
        AlternativeFit(row["setting"] + " (unusable)" * (row["trust"] == "unusable"), np.array(central))
        for row in get_study(result, "methods", methods, "studies.compare_methods")
        if (central := row["result"]._central_coefficients if row.get("result") else row.get("centre"))
        is not None
    ]


def select_largest_indices(values: Any, max_count: int) -> Any:
    """Return the ascending indices of the `max_count` values of largest magnitude."""
    return np.sort(np.argsort(-np.abs(values), kind="stable")[:max_count])
