"""Lagrange-multiplier scans."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.methods.studies.general_fit import open_general_fit
from pdfreweight.methods.studies.refit import attach_datasets, reject_special_options
from pdfreweight.model.dataset import Datasets, get_core_datasets
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.summary import get_dataset_labels


class LagrangeScan(NamedTuple):
    """The changes of chi2 from the minimum, at each value of the observable."""

    values: Floats
    total: Floats
    penalty: Floats  # of the original fit, and of the priors of any parameters
    datasets: dict[str, Floats]


def lagrange_scan(
    result: ProfileResult,
    observable: ArrayLike,
    n_points: int = 21,
    reach: float = 1.5,
    datasets: Datasets | None = None,
) -> LagrangeScan:
    """The lowest chi2 at each value of an observable (members,), out to `reach` times its new uncertainty."""
    result, values = attach_datasets(result, datasets), as_floats(observable, "the observable")
    if values.ndim != 1:
        raise InputError(f"observable must have shape ({result.prior.n_members},), got {values.shape}")
    reject_special_options(result, "lagrange_scan")
    prior, multiples = result.prior, np.linspace(-reach, reach, n_points)
    if result.parameters:
        with open_general_fit(result) as fit:
            scan = fit.scan_observable(result._core_result, values, multiples)
    else:
        core_datasets = get_core_datasets(result._input_datasets)
        with execution_context as execution:
            scan = _core.lagrange_scan(
                prior._core_prior, core_datasets, result._core_result, values, multiples, execution
            )
    labels = get_dataset_labels(dataset.name for dataset in result._input_datasets)
    total = scan.penalty + scan.datasets.sum(axis=0)
    return LagrangeScan(scan.values, total, scan.penalty, dict(zip(labels, scan.datasets, strict=True)))
