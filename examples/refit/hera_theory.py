"""NNLO evolution and massless structure functions from HOPPET, and their linear operator on the input PDFs.

The input is x times (g, u_v, d_v, ubar, dbar + sbar) at `INPUT_Q`. HOPPET's state is global.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import hoppet
import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import lambertw

from hera_data import MIN_Q2, HeraData
from toy_fit import FloatArray

ALPHA_S, Z_MASS, W_MASS, CHARM_MASS, BOTTOM_MASS = 0.118, 91.1876, 80.377, 1.43, 4.5
INPUT_Q, MAX_Q = 1.9**0.5, 250
STRANGE_FRACTION = 0.4  # of dbar + sbar
LOOP_COUNT, INPUT_COUNT, NODE_COUNT = 3, 5, 28
MAX_LOG_X = 9.4  # of 1 / x; HOPPET ends the process at a smaller x

# The methods are compared on these PDFs at Q2 = MIN_Q2, over the x range of the data.
COMPARED_FLAVOURS = ("g", "u_v", "d_v", r"\bar u", r"\bar d")
COMPARED_X = np.concatenate([np.geomspace(2e-4, 0.1, 24), np.linspace(0.13, 0.65, 12)])

# The inputs are interpolated as (1 - x)^2 times a Chebyshev series in ln(1 / x) + STRETCH (1 - x).
STRETCH = 5
MAX_COORDINATE = MAX_LOG_X + STRETCH
CHEBYSHEV_NODES = chebyshev.chebpts1(NODE_COUNT)
X_NODES = lambertw(STRETCH * np.exp(STRETCH - MAX_COORDINATE * (CHEBYSHEV_NODES + 1) / 2)).real / STRETCH


class LinearOperator(NamedTuple):
    """Matrices that multiply the flattened (inputs, nodes) values at `X_NODES` from the right."""

    cross_sections: FloatArray
    pdfs: FloatArray


@cache
def start_hoppet() -> None:
    hoppet.SetPoleMassVFN(CHARM_MASS, BOTTOM_MASS, 1e6)
    hoppet.StartExtended(MAX_LOG_X, 0.2, INPUT_Q, MAX_Q, 0.05, LOOP_COUNT, -6, hoppet.factscheme_MSbar)
    hoppet.PreEvolve(ALPHA_S, Z_MASS, LOOP_COUNT, 1, INPUT_Q)
    hoppet.StartStrFctExtended(LOOP_COUNT, -1, hoppet.scale_choice_Q, 0, True, W_MASS, Z_MASS)


def evolve_inputs(evaluate_inputs: Callable[[float], FloatArray]) -> None:
    """Fill HOPPET's table of PDFs."""

    def evaluate_flavours(x: float, _q: float) -> list[float]:
        gluon, u_valence, d_valence, ubar, down_sea = evaluate_inputs(x).tolist()
        dbar, strange = (1 - STRANGE_FRACTION) * down_sea, STRANGE_FRACTION * down_sea
        return [0, 0, 0, strange, ubar, dbar, gluon, d_valence + dbar, u_valence + ubar, strange, 0, 0, 0]

    start_hoppet()
    hoppet.CachedEvolve(evaluate_flavours)


def compute_cross_sections(data: HeraData) -> FloatArray:
    """Return the reduced cross sections for the PDFs in HOPPET's table."""
    hoppet.InitStrFct(LOOP_COUNT, False, 1, 1)
    points = zip(data.x.tolist(), np.sqrt(data.q2).tolist(), strict=True)
    table = np.array([hoppet.StrFct(x, q, q, q) for x, q in points]).T
    y_plus, y_minus = 1 + (1 - data.y) ** 2, 1 - (1 - data.y) ** 2

    def combine_even_terms(f1_index: int, f2_index: int) -> FloatArray:
        return y_plus * table[f2_index] - data.y**2 * (table[f2_index] - 2 * data.x * table[f1_index])

    f3_factor = np.where(data.is_electron, 1, -1) * y_minus * data.x
    sin2_theta = 1 - (W_MASS / Z_MASS) ** 2
    axial, vector = -0.5, -0.5 + 2 * sin2_theta
    propagator = data.q2 / (data.q2 + Z_MASS**2) / (4 * sin2_theta * (1 - sin2_theta))
    neutral = (
        combine_even_terms(hoppet.iF1EM, hoppet.iF2EM)
        - propagator * vector * combine_even_terms(hoppet.iF1gZ, hoppet.iF2gZ)
        - propagator * axial * f3_factor * table[hoppet.iF3gZ]
        + propagator**2 * (vector**2 + axial**2) * combine_even_terms(hoppet.iF1Z, hoppet.iF2Z)
        + propagator**2 * 2 * vector * axial * f3_factor * table[hoppet.iF3Z]
    )
    charged = np.where(
        data.is_electron,
        combine_even_terms(hoppet.iF1Wm, hoppet.iF2Wm) + f3_factor * table[hoppet.iF3Wm],
        combine_even_terms(hoppet.iF1Wp, hoppet.iF2Wp) + f3_factor * table[hoppet.iF3Wp],
    )
    # HOPPET's W structure functions are half the conventional ones, whose reduced cross section has 1 / 4.
    return np.where(data.is_charged_current, charged / 2, neutral / y_plus)


def compute_compared_pdfs() -> FloatArray:
    """Return the flattened (COMPARED_FLAVOURS, COMPARED_X) values of the PDFs in HOPPET's table."""
    ubar, dbar, gluon, down, up = np.transpose([hoppet.Eval(x, MIN_Q2**0.5)[4:9] for x in COMPARED_X])
    return np.concatenate([gluon, up - ubar, down - dbar, ubar, dbar])


def build_linear_operator(data: HeraData) -> LinearOperator:
    """Run HOPPET once for each input and node: evolution and structure functions are linear in the inputs."""
    series = np.linalg.inv(chebyshev.chebvander(CHEBYSHEV_NODES, NODE_COUNT - 1)) / (1 - X_NODES) ** 2

    @cache
    def evaluate_basis(x: float) -> FloatArray:
        coordinate = 2 * (STRETCH * (1 - x) - np.log(x)) / MAX_COORDINATE - 1
        return (1 - x) ** 2 * chebyshev.chebval(coordinate, series)

    def evaluate_inputs(unit_vector: FloatArray, node_index: int, x: float) -> FloatArray:
        return unit_vector * evaluate_basis(x)[node_index]

    cross_sections, pdfs = [], []
    for unit_vector in np.eye(INPUT_COUNT):
        for node_index in range(NODE_COUNT):
            evolve_inputs(partial(evaluate_inputs, unit_vector, node_index))
            cross_sections.append(compute_cross_sections(data))
            pdfs.append(compute_compared_pdfs())
    return LinearOperator(np.array(cross_sections), np.array(pdfs))
