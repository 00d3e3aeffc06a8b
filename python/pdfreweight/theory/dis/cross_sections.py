"""Each observable as a linear combination of F2, FL and xF3."""

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.theory.dis.points import NUCLEON_MASS, DisPoints
from pdfreweight.theory.dis.runs import StructureFunction
from pdfreweight.theory.dis.settings import (
    FERMI_CONSTANT,
    FINE_STRUCTURE_CONSTANT,
    SIN2_THETA_W,
    W_MASS,
    Z_MASS,
)

NEUTRINO = 12
_PICOBARN_GEV2 = 3.893793721e8
_STRUCTURE_FUNCTIONS: dict[str, StructureFunction] = {"f2": "F2", "fl": "FL", "xf3": "F3"}


def compute_coefficients(points: DisPoints) -> dict[StructureFunction, Floats]:
    """For each point, the factors of yadism's structure functions."""
    x, q2, y = points.x, points.q2, points.y
    is_neutrino = np.abs(points.lepton) == NEUTRINO
    # yadism's neutral current of a neutrino is (v^2 + a^2) k^2 F^Z, with v = a = 1/2.
    k = q2 / (q2 + Z_MASS**2) / (4 * SIN2_THETA_W * (1 - SIN2_THETA_W))
    factor = np.where(is_neutrino & ~points.is_charged_current, 2 / k**2, 1)
    if points.observable in _STRUCTURE_FUNCTIONS:
        return {_STRUCTURE_FUNCTIONS[points.observable]: factor}

    y_plus, y_minus = 1 + (1 - y) ** 2, 1 - (1 - y) ** 2
    is_weak = is_neutrino | points.is_charged_current
    if points.observable == "reduced":
        factor = factor / np.where(is_weak, 4, y_plus)
    elif points.observable in ("chorus", "nutev"):
        y_plus = y_plus - 2 * (NUCLEON_MASS * x * y) ** 2 / q2
        # Both are proportional to (1 / E) d2sigma/dx dy. CHORUS's unit, 1e-38 cm^2 / GeV, is 0.01 pb / GeV.
        chorus_norm = FERMI_CONSTANT**2 * NUCLEON_MASS / np.pi * _PICOBARN_GEV2
        factor = 50 * (chorus_norm if points.observable == "chorus" else 1) / (1 + q2 / W_MASS**2) ** 2
    else:
        boson_mass = np.where(points.is_charged_current, W_MASS, Z_MASS)
        helicity_count = np.where(is_neutrino, 1, 2)
        weak = FERMI_CONSTANT**2 / (4 * np.pi * helicity_count * (1 + q2 / boson_mass**2) ** 2)
        electromagnetic = 2 * np.pi * FINE_STRUCTURE_CONSTANT**2 / q2**2
        factor = factor * _PICOBARN_GEV2 / x * np.where(is_weak, weak, electromagnetic)
        if points.observable == "dxdy":
            factor = factor * q2 / y
    return {"F2": factor * y_plus, "FL": -factor * y**2, "F3": factor * np.sign(points.lepton) * y_minus}
