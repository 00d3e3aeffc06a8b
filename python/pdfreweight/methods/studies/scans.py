"""The same analysis with another method, tolerance, weight or luminosity.

A scan repeats the method of its result, Hessian or Bayesian reweighting, with the same options.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import Error, InputError
from pdfreweight.methods.profile import profile
from pdfreweight.methods.pseudodata import describe_luminosity_unit, pseudodata, replace_luminosity
from pdfreweight.methods.reweight import reweight
from pdfreweight.methods.studies.refit import attach_fit_inputs, rerun_fit, stack_predictions, uses_tolerance
from pdfreweight.methods.studies.weighted_shifts import compute_weighted_shift
from pdfreweight.model.dataset import Dataset, Datasets, as_datasets
from pdfreweight.model.prior import Prior
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult


class Outcome(NamedTuple):
    """One run of a scan. `error_ratio` is the median over the points of the new uncertainty over the old."""

    setting: str | float
    chi2_after: float | None = None
    penalty: float | None = None
    shift: float | None = None  # from the reference's central member, in units of its uncertainty
    error_ratio: float | None = None
    trust: str = ""
    result: Result | None = None


def compare_methods(prior: Prior, datasets: Datasets, replicas: int = 200_000) -> list[Outcome]:
    """Every method that the prior allows (Eskola et al. 2019, section 3.4).

    Shifts are from the default Hessian method.
    """
    dataset_list = as_datasets(datasets)
    reference, has_pairs = profile(prior, dataset_list), prior.error_type.startswith("hessian")
    replica_count = None if prior.has_replicas else replicas
    methods: dict[str, Callable[[], Result]] = {"linear": partial(profile, prior, dataset_list, "linear")}
    if has_pairs:
        methods["quadratic"] = partial(profile, prior, dataset_list, "quadratic")
    if has_pairs and prior.steps is not None:
        methods["cubic"] = partial(profile, prior, dataset_list, "cubic")
    methods["Giele-Keller"] = partial(reweight, prior, dataset_list, "gk", replicas=replica_count)
    methods["chi-squared weights"] = partial(reweight, prior, dataset_list, "chi2", replicas=replica_count)
    outcomes = []
    for name, run_method in methods.items():
        try:
            outcomes.append(_build_outcome(name, run_method(), reference))
        except Error as error:
            outcomes.append(Outcome(name, trust=f"failed: {error}"))
    return outcomes


def scan_tolerance(
    result: Result, tolerances: Iterable[float], datasets: Datasets | None = None
) -> list[Outcome]:
    """The fit with each of `tolerances`. Unequal tolerances are scaled so that their mean is that value."""
    result = attach_fit_inputs(result, datasets)
    if isinstance(result, ReweightResult) and not uses_tolerance(result):
        raise InputError(
            "`scan_tolerance` has no effect, because chi-squared weights and weights with an explicit "
            "divisor do not depend on the tolerance; use `weights=gk` with its default divisor"
        )
    prior, mean = result.prior, float(np.mean(result.prior.delta_chi2))
    return [
        _build_outcome(tolerance, rerun_fit(result, prior=prior._scale_tolerances(tolerance / mean)), result)
        for tolerance in tolerances
    ]


def scan_weight(
    result: Result,
    weights: Iterable[float],
    of: Dataset | None = None,
    datasets: Datasets | None = None,
) -> list[Outcome]:
    """The fit with a factor on the weight of the data set `of`, or of all. `chi2_after` is without it."""
    result = attach_fit_inputs(result, datasets)
    originals = result._input_datasets
    if of is not None and of not in originals:
        raise InputError("the data set to be scanned is not among those of the result")
    outcomes = []
    for factor in weights:
        scaled = [
            data.replace(weight=factor * data.weight) if of in (None, data) else data for data in originals
        ]
        refit = rerun_fit(result, scaled)
        chi2 = sum(data.weight * fit.chi2_after for data, fit in zip(originals, refit.datasets, strict=True))
        outcomes.append(_build_outcome(factor, refit, result)._replace(chi2_after=chi2))
    return outcomes


def scan_pseudodata(
    result: Result, luminosities: Iterable[float], datasets: Datasets | None = None
) -> list[Outcome]:
    """The fit with all its pseudodata simulated again at each of `luminosities`."""
    result = attach_fit_inputs(result, datasets)
    units = sorted({unit for unit in map(describe_luminosity_unit, result._input_datasets) if unit})
    if not units:
        raise InputError("`scan_luminosity` needs a data set given as `data=pseudodata`")
    if len(units) > 1:
        raise InputError(
            f"`scan_luminosity` would be {units[0]} for one data set and {units[1]} for another; give the "
            "statistical uncertainty of all pseudodata in one way"
        )
    return [
        _build_outcome(luminosity, _refit_at_luminosity(result, luminosity), result)
        for luminosity in luminosities
    ]


class LuminosityScan(NamedTuple):
    luminosities: Floats
    error_ratio: Floats  # (luminosities, ...): the observable's new uncertainty over its old one


def scan_luminosity(
    prior: Prior,
    predictions: ArrayLike,
    luminosities: Iterable[float],
    observable: ArrayLike | None = None,
    **errors: Any,
) -> LuminosityScan:
    """How Asimov data narrow an observable, by default the predictions. Other keywords go to `pseudodata`."""
    values, observable = np.array([*luminosities], float), predictions if observable is None else observable
    if not values.size:
        raise InputError("luminosities is empty; give at least one")
    reference = profile(prior, pseudodata(predictions, luminosity=values[0], **errors))
    old = prior.uncertainty(observable).symmetric
    new = [_refit_at_luminosity(reference, value).uncertainty(observable).symmetric for value in values]
    return LuminosityScan(values, np.where(old > 0, new / np.where(old > 0, old, 1), 1.0))


def _refit_at_luminosity(result: Result, luminosity: float) -> Result:
    return rerun_fit(result, [replace_luminosity(dataset, luminosity) for dataset in result._input_datasets])


def _build_outcome(setting: str | float, result: Result, reference: Result) -> Outcome:
    predictions = stack_predictions(result._input_datasets)
    level = reference.prior.confidence_level
    old, new = (ensemble.uncertainty(predictions, level).symmetric for ensemble in (reference.prior, result))
    ratio = float(np.median(new[old > 0] / old[old > 0])) if old.any() else None
    shift = _compute_shift(result, reference)
    return Outcome(setting, result.chi2_after, result.penalty, shift, ratio, result.verdict.trust, result)


def _compute_shift(result: Result, reference: Result) -> float | None:
    if not isinstance(reference, ProfileResult):
        return compute_weighted_shift(cast(ReweightResult, reference), result, reference)
    if isinstance(result, ReweightResult) and result.prior.has_replicas:
        return None  # the coordinates of weighted stored replicas have components that change no prediction
    return float(_core.distances(reference._core_result, result.w[None])[0])
