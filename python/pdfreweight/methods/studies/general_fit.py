"""The minimum of a fit with parameters, for all of its data sets or for a subset."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._arrays import as_floats
from pdfreweight.execution import execution_context
from pdfreweight.methods.profile import _build_exact_model
from pdfreweight.methods.studies.refit import get_profile_options
from pdfreweight.model.dataset import get_core_datasets
from pdfreweight.model.parameter import Parameter
from pdfreweight.results.profile_result import ProfileResult


@contextmanager
def open_general_fit(
    result: ProfileResult, dataset_indices: Sequence[int] | None = None
) -> Iterator[_core.GeneralFit]:
    """Fits the data sets of a computed `result` again; by default all of them."""
    options, all_datasets = get_profile_options(result), result._input_datasets
    indices = range(len(all_datasets)) if dataset_indices is None else dataset_indices
    datasets = [all_datasets[index] for index in indices]
    is_selected = np.repeat(np.isin(range(len(all_datasets)), indices), [*map(len, all_datasets)])
    parameters = [_select_template_points(parameter, is_selected) for parameter in options.parameters]
    model = options.model and _select_model_points(options.model, is_selected)
    exact = options.exact
    if callable(exact):
        exact = _select_model_points(exact, is_selected)
    elif not any(dataset.origin.grid_model for dataset in datasets):
        exact = False
    with execution_context as execution:
        yield _core.GeneralFit(
            result.prior._core_prior,
            get_core_datasets(datasets),
            result.approx,
            options.new_delta_chi2,
            options.max_iterations,
            [parameter._build_core_parameter() for parameter in parameters],
            model and (lambda values: model(*values)),
            _build_exact_model(exact, datasets) if exact else None,
            result.replaced_cubics if dataset_indices is None else [],
            execution,
        )


def _select_template_points(parameter: Parameter, is_selected: NDArray[np.bool_]) -> Parameter:
    templates = {
        value: as_floats(template, "templates")[is_selected]
        for value, template in (parameter.templates or {}).items()
    }
    return replace(parameter, templates=templates)


def _select_model_points(model: Callable[..., Any], is_selected: NDArray[np.bool_]) -> Callable[..., Any]:
    return lambda *arguments: as_floats(model(*arguments), "what the model returns")[..., is_selected]
