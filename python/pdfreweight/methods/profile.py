"""Hessian reweighting."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_matrix, as_vector
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.methods.replica_model import build_replica_model
from pdfreweight.methods.validation import check_fitted_data, validate_datasets
from pdfreweight.model.dataset import Dataset, Datasets, get_core_datasets
from pdfreweight.model.parameter import Parameter
from pdfreweight.model.prior import Prior
from pdfreweight.options.choices import Approximation
from pdfreweight.results.profile_result import ProfileOptions, ProfileResult


def profile(
    prior: Prior,
    datasets: Datasets,
    approx: Approximation | None = None,
    *,
    new_delta_chi2: float | None = None,
    parameters: Sequence[Parameter] = (),
    model: Callable[..., Any] | None = None,
    exact: bool | Callable[..., Any] = False,
    remove: bool = False,
    max_iterations: int = 500,
) -> ProfileResult:
    """Add data to the fit that `prior` describes. Replicas are taken as a Gaussian, and stay replicas.

    Parameters
    ----------
    approx
        By default the highest that the prior allows: linear for a symmetric set, quadratic for pairs, and
        cubic if the steps are known. At tolerance 1 it is linear, which is closer to a refit, unless `exact`.
    new_delta_chi2
        One tolerance for all new members. By default they keep the prior's. A smaller one also lowers their
        confidence level, to 68% at least.
    parameters
        Fitted together with the PDFs.
    model
        For parameters without templates or members: `model(*values)` gives the central predictions, for the
        points of all data sets in order.
    exact
        Find the minimum of the predictions themselves, not of their expansion. `True` suffices for data sets
        that were read with grids. Otherwise give `exact(coefficients, *values)`: each row of `coefficients`
        combines the old members into one PDF, with an entry of each parameter's `values`, and it returns a
        row of predictions for each.
    remove
        Remove the data from a fit that contained them. This is linear.
    """
    dataset_list = validate_datasets(prior, datasets, remove)
    notes = check_fitted_data(prior, dataset_list, remove)
    core_datasets = get_core_datasets(dataset_list)
    core_parameters = _build_core_parameters(parameters, dataset_list) if parameters else []
    central_model = model and (lambda values: as_vector(model(*values), "what the model returns"))
    exact_model = _build_exact_model(exact, dataset_list) if exact else None
    with execution_context as execution:
        core_result = _core.profile(
            prior._core_prior,
            core_datasets,
            approx,
            new_delta_chi2,
            max_iterations,
            core_parameters,
            central_model,
            exact_model,
            remove,
            execution,
            build_replica_model(dataset_list) if prior.has_replicas else None,
        )
    result = ProfileResult(prior, dataset_list, core_result)
    result._fitted_data_notes = notes
    approx = cast(Approximation, result.approx)  # a scan of the tolerance keeps it
    result._options = ProfileOptions(approx, new_delta_chi2, parameters, model, exact, remove, max_iterations)
    return result


def _build_core_parameters(parameters: Sequence[Parameter], datasets: list[Dataset]) -> list[_core.Parameter]:
    if len({parameter.name for parameter in parameters}) < len(parameters):
        raise InputError("two parameters have the same name")
    variation_names = [parameter.name for parameter in parameters if parameter.members]
    fk_tables = [table for dataset in datasets for table in dataset.origin.fk_tables]
    if variation_names and fk_tables:
        raise InputError(
            f"{variation_names[0]} cannot be fitted with the FK table {fk_tables[0]}: its weights contain "
            "the evolution and the matrix elements for one value of it. Use the interpolation grid from "
            "which it was made, or `templates` from FK tables for several values"
        )
    return [parameter._build_core_parameter() for parameter in parameters]


def _build_exact_model(
    exact: bool | Callable[..., Any], datasets: list[Dataset]
) -> Callable[[Floats, Floats], Floats]:
    if callable(exact):
        return lambda rows, values: as_matrix(exact(rows, *values.T), "what `exact` returns", "rows, points")
    grid_models = [dataset.origin.grid_model for dataset in datasets]
    pdf = next((grid_model.pdf for grid_model in grid_models if grid_model), None)
    if pdf is None:
        raise InputError("exact predictions need a data set with interpolation grids, or a function")

    def compute_predictions(coefficients: Floats, _: Floats) -> Floats:
        # A table can only be expanded, which is the same linear combination of its members.
        mixed_set = pdf._mix_members(coefficients)
        return np.hstack(
            [
                grid_model.predict(mixed_set)
                if grid_model
                else coefficients[:, : len(dataset.predictions)] @ dataset.predictions
                for dataset, grid_model in zip(datasets, grid_models, strict=True)
            ]
        )

    return compute_predictions
