"""Deep-inelastic cross sections for all members of a set, with the weights in the cache."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import lhapdf
import numpy as np

import pdfreweight as pr
from linear import FloatArray
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.beams import Beam
from pdfreweight.theory.convolution import convolve_operator
from pdfreweight.theory.dis.operator import build_dis_operator
from pdfreweight.theory.dis.points import DisPoints
from pdfreweight.theory.dis.settings import SIN2_THETA_W, W_MASS, Z_MASS
from timing import Comparison, Inputs

SET_NAME = "CT18NNLO"
TOLERANCE = 6e-4
HOPPET_STEP = 0.15  # in ln x; a step of 0.2 exceeds TOLERANCE
HOPPET_PARTONS = (-6, -5, -4, -3, -2, -1, 21, 1, 2, 3, 4, 5, 6)


def build_points() -> DisPoints:
    """Neutral-current e+ p at HERA's energy: 20 values of x for each of 25 values of Q2."""
    squared_energy, scales = 318.0**2, np.geomspace(12, 20000, 25)
    x = np.geomspace(scales / (0.9 * squared_energy), 0.65, 20, axis=1).ravel()
    q2 = scales.repeat(20)
    return DisPoints(x, q2, q2 / (x * squared_energy), np.full(len(x), -11), np.zeros(len(x), bool))


def predict_from_cache(points: DisPoints, pdf: pr.PDFSet) -> FloatArray:
    """Each call reads the weights from the cache directory."""
    operator = build_dis_operator(points, pdf, scheme="zero-mass", order=None, varies_scales=False)
    return convolve_operator(operator, [Beam()], pdf, pdf, TheoryOptions()).values


def start_hoppet() -> None:
    hoppet = import_module("hoppet")
    hoppet.SetPoleMassVFN(1.3, 4.75, 1e6)
    hoppet.StartExtended(9.5, HOPPET_STEP, 3, 200, HOPPET_STEP / 4, 3, -6, hoppet.factscheme_MSbar)
    hoppet.SetCoupling(0.118, 91.187, 3)
    hoppet.StartStrFctExtended(3, -1, hoppet.scale_choice_Q, 0, True, W_MASS, Z_MASS)


def predict_with_hoppet(points: DisPoints, member: lhapdf.PDF) -> FloatArray:
    hoppet = import_module("hoppet")
    hoppet.Assign(partial(member.xfxQ, HOPPET_PARTONS))
    hoppet.InitStrFct(3, True, 1, 1)
    rows = []
    for x, q in zip(points.x.tolist(), np.sqrt(points.q2).tolist(), strict=True):
        ratio = member.alphasQ(q) / hoppet.AlphaS(q)  # HOPPET runs its own coupling
        terms = [evaluate(x, q, q, q) for evaluate in (hoppet.StrFctLO, hoppet.StrFctNLO, hoppet.StrFctNNLO)]
        rows.append(np.dot([1, ratio, ratio**2], terms))
    table = np.transpose(rows)
    axial, vector = -0.5, -0.5 + 2 * SIN2_THETA_W
    k = points.q2 / (points.q2 + Z_MASS**2) / (4 * SIN2_THETA_W * (1 - SIN2_THETA_W))
    f1, f2 = (
        table[photon] - vector * k * table[interference] + (vector**2 + axial**2) * k**2 * table[z_boson]
        for photon, interference, z_boson in (
            (hoppet.iF1EM, hoppet.iF1gZ, hoppet.iF1Z),
            (hoppet.iF2EM, hoppet.iF2gZ, hoppet.iF2Z),
        )
    )
    f3 = -axial * k * table[hoppet.iF3gZ] + 2 * vector * axial * k**2 * table[hoppet.iF3Z]
    x, y = points.x, points.y
    values: FloatArray = f2 - (y**2 * (f2 - 2 * x * f1) + (1 - (1 - y) ** 2) * x * f3) / (1 + (1 - y) ** 2)
    return values


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    """Both sides have the set in memory, and HOPPET's start is not timed."""
    if not (find_spec("yadism") and find_spec("hoppet")):
        print("The group deep_inelastic is skipped, because it needs yadism and hoppet.", file=sys.stderr)
        return
    os.environ["XDG_CACHE_HOME"] = str(inputs.sets.parent / "cache")
    lhapdf.setVerbosity(0)
    lhapdf.pathsPrepend(str(inputs.sets))
    points, members = build_points(), lhapdf.mkPDFs(SET_NAME)
    job = partial(predict_from_cache, points, pr.PDFSet(inputs.sets / SET_NAME))
    start_hoppet()
    np.testing.assert_allclose(job()[0], predict_with_hoppet(points, members[0]), rtol=TOLERANCE)
    yield Comparison(
        f"500 deep-inelastic points at NNLO on the 59 members of {SET_NAME}, weights cached",
        job,
        {"HOPPET and LHAPDF": lambda: [predict_with_hoppet(points, member) for member in members]},
        goal=50,
    )
