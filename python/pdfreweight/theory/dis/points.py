"""The process and the kinematics of deep-inelastic points."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats

NUCLEON_MASS = 0.938272  # in GeV

type DisObservable = Literal["reduced", "dxdq2", "dxdy", "chorus", "nutev", "f2", "fl", "xf3"]


@dataclass(frozen=True, eq=False)
class DisPoints:
    """Each array has one valid entry per point. Cross sections are per nucleon, in pb and GeV."""

    x: Floats
    q2: Floats
    y: Floats  # NaN for a structure function
    lepton: NDArray[np.int_]  # the PDG id of the incoming lepton: 11, -11, 12 or -12
    is_charged_current: NDArray[np.bool_]
    observable: DisObservable = "reduced"
    flavour: Literal["total", "charm"] = "total"
    target: tuple[float, float] | None = None  # (Z, A); by default the hadron of the set
