"""The studies that a run stores in result.json, under "studies"."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats, sample_indices
from pdfreweight.errors import Error, InputError
from pdfreweight.methods import studies
from pdfreweight.methods.joint_prior import JointPrior
from pdfreweight.methods.studies.refit import find_unsupported_option
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.options.choices import StudyName
from pdfreweight.pipeline.config import FitConfig
from pdfreweight.pipeline.option_groups import StudyOptions
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.record import Record, convert_to_json_types
from pdfreweight.results.result import Result
from pdfreweight.theory.predictions import read_theory

MAX_CORRELATION_MAP_POINTS = 500  # for each data set


def run_studies(
    config: FitConfig, result: Result, pdf: PDFSet | None, main_datasets: Sequence[Dataset]
) -> Record:
    """A study that `study` names is run or rejected. Without names, a report selects all that apply."""
    obstacles = _find_obstacles(result, pdf)
    for name in config.studies.study:
        if name in obstacles:
            raise InputError(f"`study={name}` {obstacles[name]}")
    if config.studies.scan_observable and not isinstance(result, ProfileResult):
        raise InputError("`scan_observable` needs a minimum of chi2, which weights do not give; use profile")
    names = config.studies.study
    if config.studies.report and not names:
        names = tuple(name for name in get_args(StudyName) if name not in obstacles)
        # Each data set takes two further fits, which are slow for weights.
        if not isinstance(result, ProfileResult):
            names = tuple(name for name in names if name != "impact")
    prior, datasets = result.prior, result._input_datasets
    record = _run_impact_study(result, is_required=bool(config.studies.study)) if "impact" in names else {}
    if "parameters" in names:
        assert isinstance(result, ProfileResult)
        record["parameters"] = studies.study_parameters(result)
    if "tension" in names:
        record["tensions"] = _encode_rows(studies.tensions(prior, datasets))
    if "sensitivity" in names:
        assert pdf is not None
        q = config.figures.scales[0]
        sensitivities = [_encode_sensitivity(pdf, dataset, q) for dataset in main_datasets]
        record["sensitivity"] = None  # reserves the key's position
    if "methods" in names:
        outcomes, is_joint = studies.compare_methods(prior, datasets), isinstance(prior, JointPrior)
        record["methods"] = [
            row
            | {"centre": None if outcome.result is None or is_joint else outcome.result._central_coefficients}
            for outcome, row in zip(outcomes, _encode_rows(outcomes), strict=True)
        ]
    encoded: Record = convert_to_json_types(record | _run_scans(config.studies, result, pdf))
    return encoded | {"sensitivity": sensitivities} if "sensitivity" in names else encoded


def _find_special_option(result: Result) -> str | None:
    """The card key of the option, if any, that makes `result` more than a plain fit."""
    option = result._find_special_option() if isinstance(result, ProfileResult) else None
    return "fit_alpha_s" if option == "parameters" else option


def _find_obstacles(result: Result, pdf: PDFSet | None) -> dict[StudyName, str]:
    """Maps each study that cannot run to the cause."""
    if not result._input_datasets:
        return dict.fromkeys(get_args(StudyName), "needs a data set; give `data`")
    obstacles: dict[StudyName, str] = {}
    if pdf is None:
        obstacles["sensitivity"] = "needs the PDFs themselves; give `pdf`"
    elif not pdf.has_partons:
        obstacles["sensitivity"] = f"needs parton distributions, but {pdf.name} has none"
    if option := _find_special_option(result):
        obstacles["methods"] = (
            f"compares methods that do not all support `{option}=True`; omit one of the two"
        )
    if not isinstance(result, ProfileResult) or not result.parameters:
        obstacles["parameters"] = "needs a fitted parameter; use profile with `fit_alpha_s=True`"
    if result.settings.get("remove"):
        obstacles["tension"] = (
            "needs data that the original fit did not contain, unlike those of `remove=True`"
        )
    return obstacles


def _run_impact_study(result: Result, is_required: bool) -> Record:
    try:
        record: Record = {"dataset_impacts": _encode_rows(studies.dataset_impacts(result))}
    except Error as error:
        message = f"cannot fit a subset of the data sets: {error}"
        if is_required:
            raise type(error)(f"`study=impact` {message}") from None
        _add_note(result, f"the impact study {message}")
        record = {}
    option = find_unsupported_option(result) if isinstance(result, ProfileResult) else "weights"
    if isinstance(result, ProfileResult) and option is None:
        return record | {"point_impacts": _encode_rows([studies.point_impacts(result)])[0]}
    _add_note(
        result, f"the impact study covers data sets only; single points are not supported with {option}"
    )
    return record


def _add_note(result: Result, note: str) -> None:
    result.verdict = result.verdict._replace(notes=[*result.verdict.notes, note])


def _run_scans(options: StudyOptions, fit: Result, pdf: PDFSet | None) -> Record:
    record: Record = {}
    if options.scan_tolerance:
        outcomes = studies.scan_tolerance(fit, options.scan_tolerance)
        record["tolerance_scan"] = [
            row
            | {
                "centre": _get_main_central_coefficients(fit.prior, outcome.result),
                "theory_after": [dataset.theory_after for dataset in outcome.result.datasets],
            }
            for outcome, row in zip(outcomes, _encode_rows(outcomes), strict=True)
            if outcome.result is not None
        ]
    if options.scan_weight:
        record["weight_scan"] = _encode_rows(studies.scan_weight(fit, options.scan_weight))
    if options.scan_luminosity:
        record["luminosity_scan"] = _encode_rows(studies.scan_pseudodata(fit, options.scan_luminosity))
    if options.scan_observable:
        if isinstance(fit.prior, JointPrior):
            raise InputError("`scan_observable` takes one set; with several, use lagrange_scan in Python")
        assert isinstance(fit, ProfileResult)
        observables = read_theory(options.scan_observable, pdf).values.T
        record["lagrange_scans"] = _encode_rows(studies.lagrange_scan(fit, values) for values in observables)
    return record


def _get_main_central_coefficients(prior: Prior, result: Result) -> Floats:
    if not isinstance(prior, JointPrior):
        return result._central_coefficients
    return prior.part(result).mixing_matrix[0]  # type: ignore[no-any-return]


def _encode_rows(rows: Iterable[Any]) -> list[Record]:
    """Named tuples as mappings, without the fields that are too large to store."""
    return [
        {key: value for key, value in row._asdict().items() if key not in ("result", "w", "w_without")}
        for row in rows
    ]


def _encode_sensitivity(pdf: PDFSet, dataset: Dataset, q: float) -> Record:
    sensitivity = studies.sensitivity(pdf, dataset, q)
    points = sample_indices(len(dataset), MAX_CORRELATION_MAP_POINTS)
    fields = {"name": dataset.name} | sensitivity._asdict() | {"correlation": None, "points": points}
    encoded: Record = convert_to_json_types(fields)
    return encoded | {"correlation": _encode_correlations(sensitivity.correlation[..., points])}


@cache
def _list_rounded_correlations() -> NDArray[np.object_]:
    return np.array([*(np.arange(-1000, 1001) / 1000).tolist(), None])


def _encode_correlations(correlations: Floats) -> Any:
    """Nested lists, to three decimals. Equal values are one object, since a global fit has millions."""
    indices = np.where(np.isfinite(correlations), np.rint(1000 * correlations.clip(-1, 1)) + 1000, -1)
    return _list_rounded_correlations()[indices.astype(int)].tolist()
