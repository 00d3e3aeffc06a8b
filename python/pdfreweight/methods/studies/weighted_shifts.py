"""Distances and constraints of a Bayesian reweighting, from its weighted moments."""

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.methods.studies.refit import stack_predictions
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult


def compute_weighted_shift(reference: ReweightResult, first: Result, second: Result) -> float:
    """The most that an observable differs between two results, in units of the uncertainty of `reference`.

    For stored replicas, most directions contain only sampling noise, so only the fitted predictions count.
    """
    if not reference.prior.has_replicas:
        difference = first.w - second.w
        squared_shift = (
            difference @ np.linalg.pinv(reference._get_w_covariance(), hermitian=True) @ difference
        )
        return float(np.sqrt(np.maximum(squared_shift, 0)))
    predictions = stack_predictions(reference._input_datasets)
    coefficients = (first._central_coefficients - second._central_coefficients)[: len(predictions)]
    shifts: Floats = np.abs(coefficients @ predictions)
    uncertainties = reference.uncertainty(predictions).symmetric
    is_varying = uncertainties > 1e-12 * np.abs(predictions[0])
    return float((shifts[is_varying] / uncertainties[is_varying]).max(initial=0))


def count_constrained_directions(result: ReweightResult, unconstrained: ReweightResult) -> float:
    """The sum over eigenvectors of the fraction of the variance in `unconstrained` that `result` removes."""
    new, old = (np.diag(each._get_w_covariance()) for each in (result, unconstrained))
    return float(np.sum(1 - new / old))
