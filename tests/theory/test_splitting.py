"""The core's convolution with the leading-order splitting matrix, against adaptive quadrature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import quad_vec

import pdfreweight as pr
from pdfreweight import _core
from pdfreweight.execution import execution_context

SCALE = 30.0
QUARKS = [1, 2, 3, 4, 5, -1, -2, -3, -4, -5]
MEMBERS = [0, 1, 58]


@pytest.fixture(scope="module")
def ct18(real_sets):
    return pr.PDFSet("CT18NNLO")


def convolve_node(beams, channels, x, splitting_beam):
    """(predictions, channels), with a unit weight at the one node `x`, which has an entry for each beam."""
    scales, weights = np.array([SCALE]), np.ones((1, 1))
    subgrids = [
        _core.Subgrid(
            index, 0, 1, channel, scales, scales, np.array(x[:1]), np.array(x[1:]), weights, splitting_beam
        )
        for index, channel in enumerate(channels)
    ]
    core_beams = [_core.Beam(pdf._core_set, members, is_conjugated) for pdf, members, is_conjugated in beams]
    with execution_context as execution:
        return _core.convolve(subgrids, len(channels), core_beams, 0, _core.BeyondLastX.error, execution)


def evaluate_splitting(pdf, members, x, is_conjugated=False):
    """(members, quarks and gluon)"""
    channels = [[(flavour, 0, 1)] for flavour in (*QUARKS, 21)]
    return convolve_node([(pdf, members, is_conjugated)], channels, [x], 0)


def integrate_splitting(pdf, x):
    """The same for all members, in terms of f and with the plus prescription on each whole function."""

    def evaluate_f(y):
        return pdf.xf(np.array([*QUARKS, 21]), y, SCALE) / y

    def evaluate_poles(z):
        return np.array([*10 * [4 / 3 * (1 + z * z)], 6 * z]) / (1 - z)

    def evaluate_integrand(z):
        f = evaluate_f(x / z) / z
        terms = evaluate_poles(z) * (f - f_at_x)
        terms[:, :10] += (z * z + (1 - z) ** 2) / 2 * f[:, 10:]
        terms[:, 10] += 4 / 3 * (1 + (1 - z) ** 2) / z * f[:, :10].sum(axis=1)
        terms[:, 10] += 6 * ((1 - z) / z + z * (1 - z)) * f[:, 10]
        return terms

    f_at_x = evaluate_f(x)
    # z / (1 - z)_+ = [z / (1 - z)]_+ - delta(1 - z)
    endpoint = np.array([*10 * [0], 23 / 6 - 6]) - quad_vec(evaluate_poles, 0, x)[0]
    points = np.geomspace(x, 1, 12)[1:-1]
    return quad_vec(evaluate_integrand, x, 1, epsrel=1e-6, points=points)[0] + endpoint * f_at_x


@pytest.mark.parametrize("x", [1e-5, 3e-3, 0.1, 0.6])
def test_splitting_matches_adaptive_quadrature(ct18, x):
    expected = integrate_splitting(ct18, x)
    actual = evaluate_splitting(ct18, range(len(ct18)), x)
    assert_allclose(actual, expected, rtol=2e-4, atol=2e-5 * np.abs(expected).max())


def test_splitting_approximates_evolution_of_set(ct18):
    """This fixes the normalisation. At large x, the higher orders add little for u, d and the gluon."""
    xf = ct18.xf(np.array([1, 2, 21])[:, None], 0.4, SCALE * np.exp([-0.05, 0.05]))[0]
    derivative = (xf[:, 1] - xf[:, 0]) / 0.2 / 0.4
    coupling = ct18.alpha_s(SCALE)[0] / (2 * np.pi)
    assert_allclose(coupling * evaluate_splitting(ct18, [0], 0.4)[0, [0, 1, 10]], derivative, rtol=0.2)


def test_conjugation_exchanges_quarks_and_antiquarks(ct18):
    expected = evaluate_splitting(ct18, MEMBERS, 0.2)[:, [*range(5, 10), *range(5), 10]]
    assert_allclose(evaluate_splitting(ct18, MEMBERS, 0.2, is_conjugated=True), expected, rtol=1e-14)


def test_splitting_is_linear_in_mixed_members(ct18):
    coefficients = np.array([[0.5, 0.7, -0.2], [0, 0.5, 0.5]])
    mixed = ct18._mix_members(coefficients @ np.eye(len(ct18))[MEMBERS])
    expected = coefficients @ evaluate_splitting(ct18, MEMBERS, 0.01)
    assert_allclose(evaluate_splitting(mixed, [0, 1], 0.01), expected, rtol=1e-10)


@pytest.mark.parametrize("splitting_beam", [0, 1])
@pytest.mark.parametrize("second_set_name", ["CT18NNLO", "CT14nlo"])
def test_splitting_acts_on_selected_beam_only(ct18, splitting_beam, second_set_name):
    second = ct18 if second_set_name == ct18.name else pr.PDFSet(second_set_name)
    members, x = [0, 3], [0.02, 0.3]
    factors = [
        evaluate_splitting(pdf, members, node)[:, QUARKS.index(flavour)]
        if beam == splitting_beam
        else pdf.xf(flavour, node, SCALE)[members] / node
        for beam, (pdf, flavour, node) in enumerate(zip((ct18, second), (2, 1), x, strict=True))
    ]
    beams = [(ct18, members, False), (second, members, True)]
    actual = convolve_node(beams, [[(2, -1, 1)]], x, splitting_beam)
    assert_allclose(actual[:, 0], factors[0] * factors[1], rtol=1e-12)


def test_splitting_vanishes_for_top_photon_and_endpoint(ct18):
    beams = [(ct18, [0], False)]
    assert not convolve_node(beams, [[(6, 0, 1)], [(22, 0, 1)]], [0.1], 0).any()
    assert not evaluate_splitting(ct18, [0], 1.0).any()


def test_splitting_beam_must_exist(ct18):
    with pytest.raises(pr.InputError, match="the 1 beams"):
        convolve_node([(ct18, [0], False)], [[(21, 0, 1)]], [0.1], 1)
