"""Bayesian reweighting."""

from collections.abc import Callable

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import EMPTY, Floats, as_count
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.methods.convert import create_draw_options
from pdfreweight.methods.validation import check_fitted_data, validate_datasets
from pdfreweight.model.dataset import Datasets, get_core_datasets
from pdfreweight.model.prior import Prior
from pdfreweight.options.choices import Formula
from pdfreweight.results.reweight_result import ReweightResult


def reweight(
    prior: Prior,
    datasets: Datasets,
    weights: Formula = "gk",
    *,
    replicas: int | None = None,
    seed: int = 0,
    asymmetric: bool = False,
    divisor: float | None = None,
    n_unweighted: int | None = None,
    chi2: Callable[[Floats], float] | None = None,
) -> ReweightResult:
    """Weight the replicas of a stored set, or replicas that are drawn from a Hessian set on the fly.

    Parameters
    ----------
    weights
        "gk" for Giele and Keller's, which reproduce a refit, or "chi2" for the chi-squared weights.
    replicas, seed, asymmetric
        For a Hessian set: how many to draw (by default a million), and whether by Eq. (37) of
        Paukkunen and Zurita (2014).
    divisor
        Of chi2 in the weights. By default the tolerance at the replicas' confidence level for "gk", and 1
        for "chi2".
    n_unweighted
        The size of the set that `apply` and `write` give. By default N_eff; if drawn, at most 100, but more
        than the number of directions.
    chi2
        For a stored set whose data uncertainties depend on the prediction: `chi2(prediction)`, for the points
        of all data sets in order. It gives the weights, `chi2_before` and `chi2_after`.
    """
    dataset_list = validate_datasets(prior, datasets)
    notes = check_fitted_data(prior, dataset_list)
    replica_count = None if replicas is None else as_count(replicas, "replicas")
    core_datasets, draw = get_core_datasets(dataset_list), create_draw_options(seed, asymmetric)
    replica_chi2 = EMPTY
    if chi2 is not None:
        if not prior.has_replicas:
            raise InputError(
                "chi2 needs a replica set; the chi2 of drawn replicas is computed from the data sets"
            )
        predictions = np.hstack(
            [dataset.predictions[1 : prior.n_eigenvectors + 1] for dataset in dataset_list]
        )
        replica_chi2 = np.array([chi2(prediction) for prediction in predictions], dtype=float)
    with execution_context as execution:
        core_result = _core.reweight(
            prior._core_prior,
            core_datasets,
            weights,
            divisor,
            replica_count,
            draw,
            n_unweighted,
            replica_chi2,
            execution,
        )
    result = ReweightResult(prior, dataset_list, core_result)
    result._fitted_data_notes = notes
    result.settings = {
        "weights": result.formula,
        "divisor": result.divisor,
        "replicas": replica_count,
        "seed": int(seed),
        "asymmetric": bool(asymmetric),
        "n_unweighted": n_unweighted,
    } | prior._build_record()
    if chi2 is not None:
        result.chi2_before = float(chi2(predictions.mean(axis=0)))
        result.chi2_after = float(chi2(np.average(predictions, axis=0, weights=result.weights)))
        result.settings["external_chi2"] = True
    return result
