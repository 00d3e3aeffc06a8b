"""The predictions of a profiled set's new replicas, from the data sets' interpolation grids."""

from collections.abc import Callable

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet


def build_replica_model(datasets: list[Dataset]) -> Callable[[int, _core.MixingMatrix], Floats] | None:
    """The core's `replica_model`, or None if no data set has grids."""
    grid_models = [dataset.origin.grid_model for dataset in datasets]
    if not any(grid_models):
        return None
    mixed_sets: dict[str, PDFSet] = {}  # the core passes the same coefficients for every data set

    def compute_predictions(dataset_index: int, coefficients: _core.MixingMatrix) -> Floats:
        grid_model = grid_models[dataset_index]
        if grid_model is None or len(grid_model.pdf) != coefficients.shape[1]:
            return np.empty((0, 0))
        path = str(grid_model.pdf.path)
        try:
            if path not in mixed_sets:
                mixed_sets[path] = grid_model.pdf._mix_members(coefficients)
            return grid_model.predict(mixed_sets[path])
        except InputError:
            # The fit needs no grids. If those of an unpickled data set are missing, or the members have
            # different knots, the core estimates the non-linearity from the members, as for a table.
            return np.empty((0, 0))

    return compute_predictions
