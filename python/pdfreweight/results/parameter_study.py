"""The study of a fitted parameter, as result.json stores it under "studies" and "parameters"."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.model.parameter import FittedParameter
from pdfreweight.results.comparison import Run
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.record import decode_values
from pdfreweight.results.result import Result


@dataclass(frozen=True)
class UncertaintySplit:
    """Uncertainties at 68%, whose quadrature sum is the parameter's `error`."""

    statistical: float  # from the uncorrelated uncertainties of the points
    systematic: float  # from the correlated systematics, except those of the scales
    covariance_matrix: float  # from covariance matrices, which do not separate those two
    pdf: float
    scale: float | None  # None if no data set has scale uncertainties
    prior: float  # from the priors of all parameters

    @property
    def total(self) -> float:
        return math.hypot(*(part or 0.0 for part in astuple(self)))


@dataclass(frozen=True)
class ParameterCurve:
    """The changes of chi2 from the minimum, with the PDFs and all other parameters profiled."""

    values: list[float]
    total: list[float]
    penalty: list[float]  # of the original fit, and of the parameters' priors
    datasets: dict[str, list[float]]
    # Both are (below, above) the fitted value, with None where the curve ends earlier.
    unit_increase_offsets: tuple[float | None, float | None]  # the distances at which `total` is 1
    increases_at_error: tuple[float | None, float | None]  # `total` at the reported uncertainty

    def __post_init__(self) -> None:
        if any(len(part) != len(self.values) for part in (self.total, self.penalty, *self.datasets.values())):
            raise InputError(f"each part of a curve must have {len(self.values)} entries, as its values do")


@dataclass(frozen=True)
class DatasetValue:
    """The fit of one data set alone. If `value` and `error` are None, `note` gives the cause."""

    name: str
    n_points: int
    value: float | None
    error: float | None
    note: str = ""


@dataclass(frozen=True)
class ParameterStudy:
    uncertainties: UncertaintySplit
    curve: ParameterCurve
    datasets: list[DatasetValue]
    prediction_range: tuple[float, float] | None  # the predictions are extrapolated outside it

    def rank_datasets(self) -> list[DatasetValue]:
        """The most precise first, and those without a value last."""
        return sorted(self.datasets, key=lambda single: math.inf if single.error is None else single.error)


def get_stored_parameter_studies(result: Result) -> dict[str, ParameterStudy]:
    """Maps the name of each parameter to its study. It is empty if the run did not store any."""
    studies: dict[str, ParameterStudy] = decode_values(
        {"parameters": {}} | result.studies, parameters=dict[str, ParameterStudy]
    )["parameters"]
    return studies


class StudiedParameter(NamedTuple):
    run_index: int
    name: str
    fitted: FittedParameter
    study: ParameterStudy


def list_studied_parameters(runs: Sequence[Run]) -> list[StudiedParameter]:
    return [
        StudiedParameter(index, name, run.result.parameters[name], study)
        for index, run in enumerate(runs)
        if isinstance(run.result, ProfileResult)
        for name, study in get_stored_parameter_studies(run.result).items()
        if name in run.result.parameters
    ]
