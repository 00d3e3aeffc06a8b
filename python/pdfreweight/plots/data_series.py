"""One data set with the predictions of all runs that fitted it."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.labels import RunLabels, get_run_labels
from pdfreweight.plots.result_access import check_result_type, get_dataset_names, resolve_runs
from pdfreweight.plots.style import Band, divide_or_nan, replace_infinities
from pdfreweight.results.comparison import Results, Run
from pdfreweight.results.dataset_fit import DatasetFit
from pdfreweight.results.result import Result


class RunFit(NamedTuple):
    """The fit of one data set in one run."""

    run: Run
    run_index: int
    dataset_index: int
    labels: RunLabels

    @property
    def fit(self) -> DatasetFit:
        return self.run.result.datasets[self.dataset_index]

    def compute_bands(self, confidence_level: float) -> tuple[Band, Band]:
        """Return the original and the new predictions. The stored bands are at the set's confidence level."""
        result, fit = self.run.result, self.fit
        stored_level = result.prior.confidence_level or confidence_level
        quantiles = [NormalDist().inv_cdf(0.5 + level / 200) for level in (confidence_level, stored_level)]
        scaled_bands = quantiles[0] / quantiles[1] * np.array(result.bands[self.dataset_index])
        before, after = (
            Band(central, central - minus, central + plus)
            for central, (minus, plus) in zip(
                (fit.theory_before, fit.theory_after), scaled_bands, strict=True
            )
        )
        return before, after


class DataSeries(NamedTuple):
    name: str
    run_fits: list[RunFit]  # the first gives the data's uncertainties

    @property
    def fit(self) -> DatasetFit:
        return self.run_fits[0].fit


def resolve_data_runs(results: Results) -> list[Run]:
    runs = resolve_runs(results)
    for run in runs:
        check_result_type(run.result, Result)
    return runs


def list_data_series(runs: Sequence[Run], options: FigureOptions | None = None) -> list[DataSeries]:
    """Merge the data sets of different runs whose names and values are equal, in order of appearance."""
    merged: dict[tuple[str, bytes], DataSeries] = {}
    for run_index, (run, labels) in enumerate(zip(runs, get_run_labels(runs, options), strict=True)):
        for index, name in enumerate(get_dataset_names(run.result)):
            series = merged.setdefault(
                (name, run.result.datasets[index].values.tobytes()), DataSeries(name, [])
            )
            series.run_fits.append(RunFit(run, run_index, index, labels))
    return [*merged.values()]


def has_shifted_data(fit: DatasetFit) -> bool:
    return not np.allclose(fit.shifted_data, fit.values, rtol=1e-9, atol=0)


def get_remaining_errors(fit: DatasetFit) -> Floats:
    """An infinite uncertainty becomes NaN, which has no error bar."""
    if fit.remaining_errors is None:  # not in result.json, so invert the definition of the pull
        return np.abs(divide_or_nan(fit.theory_after - fit.shifted_data, fit.pulls))
    return replace_infinities(fit.remaining_errors)
