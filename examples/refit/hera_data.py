"""The combined inclusive HERA cross sections (arXiv:1506.06042), and their splits into old and new data."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import pdfreweight as pr
from toy_fit import FloatArray

type Mask = NDArray[np.bool_]

MIN_Q2 = 10  # in GeV^2; HOPPET has massless quarks, which do not describe the data at lower Q2
DATASET_NAMES = (
    "NC_318GEV_EP",
    "NC_300GEV_EP",
    "NC_251GEV_EP",
    "NC_225GEV_EP",
    "NC_318GEV_EM",
    "CC_318GEV_EP",
    "CC_318GEV_EM",
)


class HeraData(NamedTuple):
    """Reduced cross sections. All uncertainties are additive, and are evaluated at the measured values."""

    x: FloatArray
    q2: FloatArray
    y: FloatArray
    is_electron: Mask
    is_charged_current: Mask
    values: FloatArray
    uncorrelated: FloatArray
    correlated: FloatArray  # (points, systematics)

    def select_rows(self, mask: Mask) -> HeraData:
        return HeraData(*(column[mask] for column in self))

    def build_dataset(self, predictions: FloatArray) -> pr.Dataset:
        return pr.Dataset(
            self.values, predictions, uncorrelated=self.uncorrelated, correlated=self.correlated
        )


# Each function selects the new data. All other points are the old data.
SPLITS: dict[str, Callable[[HeraData], Mask]] = {
    "electrons": lambda data: data.is_electron,
    "fifth": lambda data: np.arange(len(data.x)) % 5 == 4,
    "low-energy": lambda data: data.q2 / (data.x * data.y) < 275**2,
    "half": lambda data: np.arange(len(data.x)) % 2 == 1,
    "low-q2": lambda data: data.q2 <= 100,
    "three-quarters": lambda data: np.arange(len(data.x)) % 4 != 0,
}


def read_hera_data() -> HeraData:
    sources = [f"nnpdf:HERA_{name}-SIGMARED" for name in DATASET_NAMES]
    measurement = pr.read_measurement(sources)
    names = np.repeat(DATASET_NAMES, [len(pr.read_measurement(source)) for source in sources])
    data = HeraData(
        *(measurement.bins[variable] for variable in ("x", "Q2", "y")),
        np.strings.endswith(names, "EM"),
        np.strings.startswith(names, "CC"),
        measurement.values,
        measurement.uncorrelated,
        measurement.correlated,
    )
    return data.select_rows(data.q2 >= MIN_Q2)
