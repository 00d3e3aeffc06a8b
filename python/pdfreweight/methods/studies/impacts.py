"""How much each data set and each point contributes to a result."""

from typing import NamedTuple

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.execution import execution_context
from pdfreweight.methods.profile import profile
from pdfreweight.methods.studies.general_fit import open_general_fit
from pdfreweight.methods.studies.refit import (
    attach_datasets,
    attach_fit_inputs,
    get_profile_options,
    reject_special_options,
    rerun_profile,
    rerun_reweight,
)
from pdfreweight.methods.studies.weighted_shifts import compute_weighted_shift, count_constrained_directions
from pdfreweight.model.dataset import Datasets, get_core_datasets
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult
from pdfreweight.results.summary import get_dataset_labels


class DatasetImpact(NamedTuple):
    """Shifts are in units of the uncertainty with all data. `constrained_*` is the sum over eigenvectors of
    the fraction of their variance that is removed; it is None for weighted stored replicas."""

    name: str
    n_points: int
    constrained_alone: float | None
    constrained_lost: float | None  # if the data set is left out
    shift_alone: float  # from the old central member
    shift_without: float  # from the central member with all data
    w_without: Floats


def dataset_impacts(result: Result, datasets: Datasets | None = None) -> list[DatasetImpact]:
    """The effect of each data set alone, and of leaving it out, by the method of `result`."""
    result = attach_fit_inputs(result, datasets)
    if isinstance(result, ReweightResult):
        return _compute_weighted_impacts(result)
    assert isinstance(result, ProfileResult)
    fits_alone, fits_without = _compute_partial_fits(result)
    minima = [result.w + fit.w for fit in fits_alone] + [fit.w for fit in fits_without]
    distances = _core.distances(result._core_result, np.reshape(minima, (-1, len(result.w))))
    shifts_alone, shifts_without = distances.reshape(2, len(fits_alone)).tolist()
    constrained = _core.constrained_directions(result._core_result)
    labels = get_dataset_labels(dataset.name for dataset in result._input_datasets)
    return [
        DatasetImpact(
            labels[index],
            len(dataset),
            fits_alone[index].constrained_directions,
            constrained - fits_without[index].constrained_directions,
            shifts_alone[index],
            shifts_without[index],
            fits_without[index].w,
        )
        for index, dataset in enumerate(result._input_datasets)
    ]


def _compute_weighted_impacts(result: ReweightResult) -> list[DatasetImpact]:
    datasets, impacts = result._input_datasets, []
    unconstrained = rerun_reweight(result, [])
    for index, label in enumerate(get_dataset_labels(dataset.name for dataset in datasets)):
        others = datasets[:index] + datasets[index + 1 :]
        alone = rerun_reweight(result, [datasets[index]]) if others else result
        without = rerun_reweight(result, others) if others else unconstrained
        constrained_alone = constrained_lost = None
        if not result.prior.has_replicas:
            constrained_alone, constrained_all, constrained_without = (
                count_constrained_directions(each, unconstrained) for each in (alone, result, without)
            )
            constrained_lost = constrained_all - constrained_without
        shift_alone = compute_weighted_shift(result, alone, unconstrained)
        shift_without = compute_weighted_shift(result, without, result)
        impacts.append(
            DatasetImpact(
                label,
                len(datasets[index]),
                constrained_alone,
                constrained_lost,
                shift_alone,
                shift_without,
                without.w,
            )
        )
    return impacts


def _compute_partial_fits(result: ProfileResult) -> tuple[list[_core.PartialFit], list[_core.PartialFit]]:
    """With each data set alone, and without it."""
    datasets, options = result._input_datasets, get_profile_options(result)

    def fit_subset(indices: list[int]) -> _core.PartialFit:
        if indices and (result.parameters or (result.cross_terms and callable(options.exact))):
            with open_general_fit(result, indices) as general_fit:
                return general_fit.compute_partial_fit()
        if indices:
            fit = rerun_profile(result, [datasets[index] for index in indices])
        else:
            fit = profile(result.prior, [], options.approx, new_delta_chi2=options.new_delta_chi2)
        return _core.PartialFit(fit.w, _core.constrained_directions(fit._core_result))

    # The modes that `project` drops can depend on which systematics are still shared.
    if result.parameters or result.cross_terms or any(dataset.project for dataset in datasets):
        indices = [*range(len(datasets))]
        fits_without = [fit_subset(indices[:i] + indices[i + 1 :]) for i in indices]
        return [fit_subset([i]) for i in indices], fits_without
    core_datasets = get_core_datasets(datasets)
    arguments = result.approx, options.new_delta_chi2, options.max_iterations, options.remove
    with execution_context as execution:
        return _core.partial_fits(result.prior._core_prior, core_datasets, *arguments, execution)


class PointImpacts(NamedTuple):
    """The effect of leaving out each point, with the points of all data sets in order."""

    leverage: Floats  # from 0 to 1: the fraction of the point's information that the fit absorbs
    shift: Floats  # of the central member, in units of the new uncertainty
    residual: Floats  # prediction - data as the other points predict it, in sigma
    w: Floats  # (points, eigenvectors): the minimum without the point


def point_impacts(result: ProfileResult, datasets: Datasets | None = None) -> PointImpacts:
    """Exact for a linear result, and otherwise to first order around the minimum."""
    result = attach_datasets(result, datasets)
    reject_special_options(result, "point_impacts")
    if result.parameters:
        with open_general_fit(result) as fit:
            return PointImpacts(*fit.compute_point_impacts(result._core_result))
    core_datasets = get_core_datasets(result._input_datasets)
    with execution_context as execution:
        arrays = _core.point_impacts(result.prior._core_prior, core_datasets, result._core_result, execution)
    return PointImpacts(*arrays)
