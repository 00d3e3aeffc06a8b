"""Repeating the fit of a result."""

from typing import cast

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.methods.profile import profile
from pdfreweight.methods.reweight import reweight
from pdfreweight.model.dataset import Dataset, Datasets, as_datasets
from pdfreweight.model.prior import Prior
from pdfreweight.results.profile_result import ProfileOptions, ProfileResult
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult


def attach_datasets(result: ProfileResult, datasets: Datasets | None) -> ProfileResult:
    """`attach_fit_inputs` for a study that needs a minimum of chi2."""
    if not isinstance(result, ProfileResult):
        raise InputError(f"this study needs a result of profile, not a {type(result).__name__}")
    return cast(ProfileResult, attach_fit_inputs(result, datasets))


def attach_fit_inputs(result: Result, datasets: Datasets | None) -> Result:
    """`result` with its data sets and its state in the core. A loaded or unpickled result is fitted again."""
    if not isinstance(result, Result):
        raise InputError(f"this study needs a result of profile or reweight, not a {type(result).__name__}")
    if datasets is None:
        if result._stored_record is None:
            return result
        if not hasattr(result, "_input_datasets"):
            raise InputError(
                "a loaded result has no predictions of the members; pass its data sets as datasets="
            )
        datasets = result._input_datasets
    computed = (
        profile(result.prior, datasets, **get_profile_options(result)._asdict())
        if isinstance(result, ProfileResult)
        else rerun_fit(result, as_datasets(datasets))
    )
    chi2, expected_chi2 = ([fit.chi2_before for fit in each.datasets] for each in (computed, result))
    is_same_fit = (
        [fit.n_points for fit in computed.datasets] == [fit.n_points for fit in result.datasets]
        and np.allclose(computed.w, result.w, rtol=1e-6, atol=1e-8)
        and np.allclose(chi2, expected_chi2, rtol=1e-6)
    )
    if not is_same_fit:
        raise InputError(
            f"these data sets give chi2_before = {computed.chi2_before:.6g}, but the result has "
            f"{result.chi2_before:.6g}; pass those of the result, in its order and with its weights"
        )
    return computed


def get_profile_options(result: ProfileResult) -> ProfileOptions:
    if result._options is None:
        raise InputError(
            "the result's parameters or functions were not stored; call profile again for this study"
        )
    return result._options


def rerun_profile(
    result: ProfileResult, datasets: list[Dataset] | None = None, prior: Prior | None = None
) -> ProfileResult:
    """The fit of a computed `result` with other data sets or another prior."""
    options = get_profile_options(result)
    datasets = result._input_datasets if datasets is None else datasets
    if list(map(len, datasets)) != list(map(len, result._input_datasets)):
        if callable(options.exact) or any(not parameter.members for parameter in options.parameters):
            raise InputError("templates and models are for all points, so the data sets cannot change")
        options = options._replace(exact=options.exact and any(data.origin.grid_model for data in datasets))
    return profile(prior or result.prior, datasets, **options._asdict())


def rerun_reweight(
    result: ReweightResult, datasets: list[Dataset] | None = None, prior: Prior | None = None
) -> ReweightResult:
    """The reweighting of `result`, with the same options, for other data sets or another prior."""
    if result.settings.get("external_chi2"):
        raise InputError(
            "the weights came from an external chi2, such as that of a steering file, which a scan or an "
            "impact study cannot repeat; run reweight for each setting"
        )
    options = {key: result.settings[key] for key in ("replicas", "seed", "asymmetric", "n_unweighted")}
    datasets = result._input_datasets if datasets is None else datasets
    return reweight(
        prior or result.prior,
        datasets,
        result.settings["weights"] if datasets else "gk",  # chi-squared weights need data points
        divisor=None if uses_tolerance(result) else result.divisor,
        **options,
    )


def rerun_fit(result: Result, datasets: list[Dataset] | None = None, prior: Prior | None = None) -> Result:
    """Repeats the method of `result`."""
    if isinstance(result, ProfileResult):
        return rerun_profile(result, datasets, prior)
    return rerun_reweight(cast(ReweightResult, result), datasets, prior)


def uses_tolerance(result: ReweightResult) -> bool:
    return result.formula == "gk" and result.divisor == result.replica_tolerance


def stack_predictions(datasets: list[Dataset]) -> Floats:
    member_count = min(len(dataset.predictions) for dataset in datasets)
    return np.hstack([dataset.predictions[:member_count] for dataset in datasets])


def find_unsupported_option(result: ProfileResult) -> str | None:
    """The option of `result`, if any, that the impacts of points and Lagrange scans do not support."""
    return "exact" if result.cross_terms else "remove" if result.settings.get("remove") else None


def reject_special_options(result: ProfileResult, study_name: str) -> None:
    if option := find_unsupported_option(result):
        raise InputError(f"{study_name} does not support a result computed with {option}=")
