"""The data's chi2 with the PDFs profiled out, as a term for another fit."""

from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_matrix, as_vector
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.methods.validation import validate_datasets
from pdfreweight.model.dataset import Dataset, Datasets, get_core_datasets
from pdfreweight.model.prior import Prior

Unit = Literal["sigma", "chi2"]


def check_unit(unit: Unit) -> None:
    if unit not in get_args(Unit):
        raise InputError(f"unit is {unit!r}; choose chi2 or sigma")


class ProfiledChi2:
    """For any central prediction, the minimum of chi2 plus the penalty over the PDFs and nuisance parameters.

    The PDF response is linear, and it and the covariance are factorised once. Vectors hold the points of all
    data sets in order.

    Parameters
    ----------
    unit
        What a penalty of 1 represents. "sigma" is one sigma by the members' confidence level, so that a fit
        includes their published uncertainty whatever the tolerance. "chi2" is an increase of 1 in the
        original fit's chi2, as in `profile`.
    """

    def __init__(self, prior: Prior, datasets: Datasets, *, unit: Unit = "sigma") -> None:
        check_unit(unit)
        self.unit = unit
        self._prior, self._datasets = prior, validate_datasets(prior, datasets)
        self._core_datasets = get_core_datasets(self._datasets)
        self._replaced_values: Floats | None = None
        self.n_points = sum(map(len, self._datasets))
        self.n_data = sum(data._core_dataset.n_data for data in self._datasets)  # with a finite uncertainty
        with execution_context as execution:
            self._core_term = _core.ProfiledChi2(
                prior._core_prior, self._core_datasets, _core.PenaltyUnit.__members__[unit], execution
            )

    def __call__(self, theory: ArrayLike) -> float:
        return self._core_term.value(as_vector(theory, "theory"))

    def value_and_gradient(self, theory: ArrayLike) -> tuple[float, Floats]:
        """The gradient is with respect to each prediction."""
        return self._core_term.value_and_gradient(as_vector(theory, "theory"))

    def hessian(self, slopes: ArrayLike | None = None) -> Floats:
        """With respect to the predictions, or to parameters that have these slopes: (parameters, points)."""
        return self._core_term.hessian(
            as_matrix(np.eye(self.n_points) if slopes is None else slopes, "slopes", "parameters, points")
        )

    def set_data(self, values: ArrayLike) -> None:
        """Replace the measured values and keep the covariance, as for pseudo-experiments."""
        vector = as_vector(values, "values").copy()
        self._core_term.set_data(vector)
        self._replaced_values = vector

    @property
    def w(self) -> Floats:
        """The PDF coordinates at which the last evaluation found its minimum."""
        return self._core_term.w()

    def __getstate__(self) -> tuple[Prior, list[Dataset], Unit, Floats | None]:
        return self._prior, self._datasets, self.unit, self._replaced_values

    def __setstate__(self, state: tuple[Prior, list[Dataset], Unit, Floats | None]) -> None:
        prior, datasets, unit, values = state
        ProfiledChi2.__init__(self, prior, datasets, unit=unit)
        if values is not None:
            self.set_data(values)
