"""The uncertainties, the chi2 curve and the single-data-set values of fitted parameters."""

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import ConvergenceError, InputError
from pdfreweight.methods.studies.general_fit import open_general_fit
from pdfreweight.methods.studies.refit import attach_datasets, get_profile_options
from pdfreweight.model.parameter import Parameter, describe_extrapolation
from pdfreweight.model.predictions import THEORY_PREFIX
from pdfreweight.results.parameter_study import (
    DatasetValue,
    ParameterCurve,
    ParameterStudy,
    UncertaintySplit,
    get_stored_parameter_studies,
)
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.summary import get_dataset_labels

# The positions of a curve, in units of the parameter's uncertainty. They include -1, 0 and 1.
_CURVE_POSITIONS = np.arange(-10, 11) / 4
_SCALE_PREFIXES = tuple(THEORY_PREFIX + name for name in ("mu_f ", "mu_r ", "both "))


def study_parameters(result: ProfileResult) -> dict[str, ParameterStudy]:
    """For each fitted parameter: the split of its uncertainty, its profiled chi2 curve, and its value from
    each data set alone. For a result that stores this study, it returns the stored one."""
    if not isinstance(result, ProfileResult) or not result.parameters:
        raise InputError("study_parameters needs a result of profile with parameters= or `fit_alpha_s=True`")
    if stored_studies := get_stored_parameter_studies(result):
        return stored_studies
    parameters, result = get_profile_options(result).parameters, attach_datasets(result, None)
    with open_general_fit(result) as fit:
        splits = _split_uncertainties(result, fit)
        curves = [_compute_curve(result, fit, index) for index in range(len(parameters))]
    labels = get_dataset_labels(dataset.name for dataset in result._input_datasets)
    values_by_dataset = [_fit_single_dataset(result, index, label) for index, label in enumerate(labels)]
    return {
        parameter.name: ParameterStudy(
            splits[index],
            curves[index],
            [values[index] for values in values_by_dataset],
            _get_prediction_range(parameter),
        )
        for index, parameter in enumerate(parameters)
    }


def _split_uncertainties(result: ProfileResult, fit: _core.GeneralFit) -> list[UncertaintySplit]:
    names = (name for dataset in result._input_datasets for name in dataset.source_names)
    scale_names = {name for name in names if name.startswith(_SCALE_PREFIXES)}
    parts = fit.split_variances(scale_names)
    variances = [parts.uncorrelated, parts.correlated, parts.matrix, parts.pdf, parts.scale, parts.prior]
    # A covariance matrix with `project` may be indefinite by rounding.
    rows = np.sqrt(np.maximum(variances, 0)).T.tolist()
    return [
        UncertaintySplit(statistical, systematic, matrix, pdf, scale if scale_names else None, prior)
        for statistical, systematic, matrix, pdf, scale, prior in rows
    ]


def _compute_curve(result: ProfileResult, fit: _core.GeneralFit, index: int) -> ParameterCurve:
    value, error, *_ = [*result.parameters.values()][index]
    scan = fit.scan_parameter(index, value + error * _CURVE_POSITIONS)
    total, offsets = scan.penalty + scan.datasets.sum(axis=0), scan.values - value
    labels = get_dataset_labels(dataset.name for dataset in result._input_datasets)
    increases = dict(zip(scan.values.tolist(), total.tolist(), strict=True))
    return ParameterCurve(
        scan.values.tolist(),
        total.tolist(),
        scan.penalty.tolist(),
        dict(zip(labels, scan.datasets.tolist(), strict=True)),
        (_find_unit_increase(-offsets[::-1], total[::-1]), _find_unit_increase(offsets, total)),
        (increases.get(value - error), increases.get(value + error)),
    )


def _find_unit_increase(offsets: Floats, increases: Floats) -> float | None:
    """The first positive offset at which chi2 has increased by 1. `offsets` must be ascending."""
    # The square root of a parabola is linear in the offset.
    distances, roots = np.r_[0, offsets[offsets > 0]], np.sqrt(np.r_[0, increases[offsets > 0]].clip(0))
    if roots.max() < 1:
        return None
    end = int(np.argmax(roots >= 1)) + 1
    return float(np.interp(1, roots[end - 2 : end], distances[end - 2 : end]))


def _fit_single_dataset(result: ProfileResult, dataset_index: int, label: str) -> list[DatasetValue]:
    """Returns an entry for each parameter."""
    parameters = get_profile_options(result).parameters
    point_count = len(result._input_datasets[dataset_index])
    try:
        with open_general_fit(result, [dataset_index]) as fit:
            fitted, is_determined = fit.describe_parameters(), fit.is_determined
            prior_variances = fit.split_variances(set()).prior
    except ConvergenceError:
        return [DatasetValue(label, point_count, None, None, "no minimum found")] * len(parameters)
    entries = []
    for index, parameter in enumerate(parameters):
        value, error = float(fitted.values[index]), float(fitted.errors[index])
        # If the whole variance is that of the parameter's own prior, the data have added nothing.
        has_only_prior = parameter.prior is not None and np.allclose(
            [prior_variances[index], error**2], parameter.prior[1] ** 2, rtol=1e-9, atol=0
        )
        if not is_determined[index] or has_only_prior:
            entries.append(DatasetValue(label, point_count, None, None, "not determined"))
            continue
        note = describe_extrapolation(value, _get_prediction_range(parameter))
        entries.append(DatasetValue(label, point_count, value, error, note))
    return entries


def _get_prediction_range(parameter: Parameter) -> tuple[float, float] | None:
    """None for a model, and for two templates, which state a linear dependence."""
    nodes = (
        [*parameter.members.values(), parameter.value]
        if parameter.members
        else [*(parameter.templates or ())]
    )
    return (float(min(nodes)), float(max(nodes))) if len(nodes) > 2 else None
