"""The chi2 of data for arbitrary predictions."""

from typing import Any

from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_matrix
from pdfreweight.execution import execution_context
from pdfreweight.methods.combination import reconcile_datasets
from pdfreweight.model.dataset import Datasets, as_datasets, get_core_datasets


class Chi2:
    """The chi2 of data for any predictions, with the covariance factorised once.

    Multiplicative systematics stay scaled to each data set's central prediction.
    """

    def __init__(self, datasets: Datasets) -> None:
        self._datasets = reconcile_datasets(as_datasets(datasets))  # the core borrows their arrays
        with execution_context as execution:
            self._core_chi2 = _core.DataChi2(get_core_datasets(self._datasets), execution)

    def __call__(self, predictions: ArrayLike) -> Floats:
        """(replicas, points of all data sets in order) -> (replicas,)"""
        with execution_context as execution:
            return self._core_chi2(as_matrix(predictions, "predictions", "replicas, points"), execution)

    def __reduce__(self) -> tuple[Any, ...]:
        return Chi2, (self._datasets,)
