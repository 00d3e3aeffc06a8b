"""The yadism runs whose sum is a structure function in a given scheme, and their cards."""

import json
import math
from typing import Literal, NamedTuple

from pdfreweight._arrays import Floats
from pdfreweight.theory.dis.quadrature import INTERPOLATION_DEGREE
from pdfreweight.theory.dis.settings import (
    BOTTOM,
    CHARM,
    FERMI_CONSTANT,
    SIN2_THETA_W,
    TOP,
    W_MASS,
    Z_MASS,
    DisSettings,
)

# The other leptons follow from these by charge conjugation.
type Process = Literal["NC electron", "NC neutrino", "CC neutrino"]
type StructureFunction = Literal["F2", "FL", "F3"]  # yadism's F3 is xF3

# Above this Q2 / m^2, the error of the tabulated massive coefficients exceeds the NNLO mass term itself.
_MAX_NNLO_SCALE_RATIO = 1000
_QUARK_LETTERS = {CHARM: "c", BOTTOM: "b", TOP: "t"}


class Run(NamedTuple):
    scheme: Literal["ZM-VFNS", "FONLL-FFNS", "FONLL-FFN0"]
    light_count: int  # the number of massless quarks; the next one is massive in the FONLL runs
    order: int

    @property
    def sign(self) -> int:
        return -1 if self.scheme == "FONLL-FFN0" else 1


def list_runs(
    settings: DisSettings, process: Process, name: StructureFunction, flavour: str, q2: float
) -> list[Run]:
    """FONLL is zero mass + massive - asymptotic. Below its threshold, a quark has only the massive term."""
    flavour_count = settings.count_flavours(q2)
    runs = [Run("ZM-VFNS", flavour_count, settings.order)]
    is_charged_current = process == "CC neutrino"
    if not is_charged_current and (name == "F3" or settings.order == 0):
        return runs  # pair production starts at NLO, and does not contribute to xF3
    for quark, mass in settings.masses.items():
        # A W couples bottom to the lighter quarks with |V|^2 < 0.002, so that mass term is negligible.
        if quark != CHARM and (flavour == "charm" or is_charged_current):
            continue
        is_parton = quark <= flavour_count
        # yadism has the massive charged current through NLO.
        ends_at_nlo = is_charged_current or (is_parton and q2 > _MAX_NNLO_SCALE_RATIO * mass**2)
        order = min(settings.order, 1) if ends_at_nlo else settings.order
        runs.append(Run("FONLL-FFNS", quark - 1, order))
        if is_parton:
            runs.append(Run("FONLL-FFN0", quark - 1, order))
    return runs


def build_cards(
    run: Run, settings: DisSettings, process: Process, nodes: Floats, has_logarithms: bool
) -> str:
    """The theory card and the observable card, as JSON."""
    theory = {
        "PTO": run.order,
        "FNS": run.scheme,
        "NfFF": run.light_count,
        "FONLLParts": "full" if run.scheme == "ZM-VFNS" else "massive",
        "CKM": settings.ckm,
        "MW": W_MASS,
        "MZ": Z_MASS,
        "SIN2TW": SIN2_THETA_W,
        "GF": FERMI_CONSTANT,
        "TMC": 0,
        "RenScaleVar": has_logarithms,
        "FactScaleVar": has_logarithms,
        # Required, but without effect on these weights.
        "MP": 0.938,
        "Q0": 1,
        "nf0": 3,
        "n3lo_cf_variation": 0,
    }
    for quark, letter in _QUARK_LETTERS.items():
        theory[f"m{letter}"] = settings.masses.get(quark, 1)
        theory[f"k{letter}Thr"] = 0 if quark <= run.light_count else math.inf
    current, lepton = process.split()
    observables = {
        "prDIS": current,
        "ProjectileDIS": lepton,
        "TargetDIS": "proton",
        "PolarizationDIS": 0,
        "PropagatorCorrection": 0,
        "NCPositivityCharge": None,
        "interpolation_xgrid": nodes.tolist(),
        "interpolation_is_log": True,
        "interpolation_polynomial_degree": INTERPOLATION_DEGREE,
        "observables": {},
    }
    return json.dumps([theory, observables])
