"""Expressions of the PDFs, against LHAPDF and direct integration."""

import pickle
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight.model.quantities.parsing import parse_quantity


@pytest.fixture(scope="module")
def ct14(real_sets):
    return pr.PDFSet("CT14nlo")


@pytest.fixture(scope="module")
def lhapdf_member(real_sets, lhapdf):
    return lhapdf.mkPDF("CT14nlo", 7)


@pytest.fixture
def toy(tmp_path):
    toys.write_set(tmp_path / "Toy")
    return pr.PDFSet(tmp_path / "Toy")


def sum_flavours(xf, *pdg_ids):
    return sum(map(xf, pdg_ids))


POINT_QUANTITIES = {
    "rs(x=0.01, Q2=1e4)": lambda xf: (xf(3) + xf(-3)) / (xf(-1) + xf(-2)),
    "R_s(0.01, Q^2=10000 GeV^2)": lambda xf: (xf(3) + xf(-3)) / (xf(-1) + xf(-2)),
    "(s+sbar)(x=0.01, Q=100)": lambda xf: xf(3) + xf(-3),
    "s+sbar(x=0.01, Q=100)": lambda xf: xf(3) + xf(-3),
    "s + sbar at x=0.01, Q=0.1 TeV": lambda xf: xf(3) + xf(-3),
    "s+sbar, x=0.01, Q=100": lambda xf: xf(3) + xf(-3),
    "xf(splus, x=1e-2, mu=100 GeV)": lambda xf: xf(3) + xf(-3),
    "dbar-ubar @ x=0.01, q=100": lambda xf: xf(-1) - xf(-2),
    "(s+sbar)/(2*dbar)(x=0.01, Q=100)": lambda xf: (xf(3) + xf(-3)) / (2 * xf(-1)),
    "-d/u(x=0.01, Q=100)": lambda xf: -xf(1) / xf(2),
    "Sigma(x=0.01, Q=100)": lambda xf: sum_flavours(xf, *range(-6, 0), *range(1, 7)),
    "T8(x=0.01, Q=100)": lambda xf: sum_flavours(xf, 1, -1, 2, -2) - 2 * (xf(3) + xf(-3)),
    "V3(x=0.01, Q=100)": lambda xf: xf(2) - xf(-2) - xf(1) + xf(-1),
    "xu_V(x=0.01, Q=100)": lambda xf: xf(2) - xf(-2),
    "f(gluon, x=0.01, Q=100)": lambda xf: 100 * xf(21),
    "sqrt(g(x=0.01, Q=100))^3 - 2*c(x=0.01, Q=100)": lambda xf: xf(21) ** 1.5 - 2 * xf(4),
}


@pytest.mark.parametrize("expression", POINT_QUANTITIES)
def test_point_quantity_matches_lhapdf(ct14, lhapdf_member, expression):
    expected = POINT_QUANTITIES[expression](lambda pdg_id: lhapdf_member.xfxQ(pdg_id, 0.01, 100))
    assert ct14.evaluate(expression)[7] == pytest.approx(expected, rel=1e-10)


def test_flavour_expression_broadcasts_points(ct14):
    x, q = np.array([[0.01], [0.1]]), [5, 50, 500]
    assert_allclose(ct14.evaluate("d/u", x, q), ct14.xf(1, x, q) / ct14.xf(2, x, q), rtol=1e-14)


def test_moments_satisfy_sum_rules(ct14):
    assert_allclose(ct14.evaluate("momentum(singlet+g, Q=10)")[0], 1, atol=3e-4)
    assert_allclose(ct14.evaluate("moment(uv, n=1, Q2=10)"), 2, atol=3e-3)


def test_truncated_moment_matches_trapezoidal_rule(ct14, lhapdf_member):
    x = np.linspace(0.05, 0.7, 3000)
    expected = np.trapezoid([each * lhapdf_member.xfxQ(21, each, 2) for each in x], x)
    assert ct14.evaluate("moment(g, n=3, Q2=4, xmin=0.05, xmax=0.7)")[7] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("channel", "pairs"),
    [("gg", [(21, 21)]), ("udbar", [(2, -1), (-1, 2)]), ("d, ubar", [(1, -2), (-2, 1)])],
)
def test_luminosity_matches_trapezoidal_rule(ct14, lhapdf_member, channel, pairs):
    tau, xf = (125 / 13000) ** 2, lhapdf_member.xfxQ
    x = np.geomspace(tau, 1, 2000)
    integrand = [sum(xf(i, each, 125) * xf(j, min(tau / each, 1), 125) for i, j in pairs) for each in x]
    expected = np.trapezoid(integrand, np.log(x)) / 125**2
    assert ct14.evaluate(f"lumi({channel}, M=125, sqrt_s=13 TeV)")[7] == pytest.approx(expected, rel=1e-5)


def test_nuclear_ratio_matches_lhapdf(real_sets, lhapdf):
    name = "nCTEQ15WZSIH_FullNuc_208_82"
    lead, proton = lhapdf.mkPDF(name, 3), lhapdf.mkPDF("CT14nlo", 0)
    free_nucleons = (82 * proton.xfxQ(2, 0.1, 10) + 126 * proton.xfxQ(1, 0.1, 10)) / 208
    values = pr.PDFSet(name).evaluate("R(u, x=0.1, Q=10, baseline='CT14nlo', bound_proton=False)")
    assert values[3] == pytest.approx(lead.xfxQ(2, 0.1, 10) / free_nucleons, rel=1e-10)


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("s+sbar", "needs a point"),
        ("gluno(x=0.1, Q=10)", "'gluno' is not known"),
        ("momentun(g, Q=10)", "did you mean 'momentum'"),
        ("g(x=0.1)", "give one of Q in GeV and Q2"),
        ("g(x=0.1, Q=10, Q2=100)", "give one of Q in GeV and Q2"),
        ("g(0.1, 10)", "an argument has no name"),
        ("g(x=0.1, Q=10, n=2)", "'n' is not an argument"),
        ("g(x=0.1, Q=10, q=20)", "is repeated"),
        ("g(x=-1, Q=10)", "x must be a positive number"),
        ("g(x=u, Q=10)", "x must be a positive number"),
        ("g(x=1e-5, Q=10)", "covers x from 0.0001 to 1, but x = 1e-05"),
        ("g(x=0.1, Q=2000)", "covers Q from 1 to 1000 GeV"),
        ("lumi(gg, M=10, sqrt_s=13000)", "covers x from 0.0001"),
        ("lumi(gg, M=100, sqrt_s=13)", "between 0 and sqrt_s"),
        ("lumi(ww, M=100, sqrt_s=1000)", "channel is 'ww'"),
        ("x*g(x=0.1, Q=10)", "already stands for x f"),
        ("r_s(x=0.1, Q=10)", "two definitions"),
        ("g(x=0.1, Q=10)/u", "a flavour has no point"),
        ("g/s(x=0.1, Q=10)", "not finite for member 0 of Toy"),
        ("moment(g, n=1, Q=10)", "has not converged at x = 0.0001"),
        ("momentum(d/u, Q=10)", "not a ratio or a product"),
        ("momentum(g, Q=10, xmin=0.5, xmax=0.1)", "must be below xmax"),
        ("R(g, x=0.1, Q=10)", "names no nucleus"),
        ("xsec('grid.root')", "pr.predict"),
        ("9**9**9*g(x=0.1, Q=10)", "must be finite"),
        ("g.real", "is not allowed"),
        ("2", "does not depend on the PDFs"),
        ("g(x=0.1,", "was never closed"),
        ("-" * 1900 + "g", "limit of 30 nested operations"),
        ("g+" * 1000 + "g", "limit of 2000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_invalid_quantity_is_rejected(toy, expression, message):
    with pytest.raises(pr.InputError, match=re.escape(message)):
        toy.evaluate(expression)


@pytest.mark.parametrize(
    ("expression", "label"),
    [
        ("(u-(d-s))(x=1e-5, Q=2)", r"[x\,(u-(d-s))](x=10^{-5},\,Q=2\,\mathrm{GeV})"),
        ("f(g/(2*ubar), x=0.1, Q2=4)", r"[g/(2\,\bar{u})](x=0.1,\,Q^2=4\,\mathrm{GeV}^2)"),
    ],
)
def test_label_keeps_parentheses_and_factor_x(expression, label):
    assert parse_quantity(expression).label == label


def test_uncertainty_parts_match_lhapdf(real_sets, lhapdf):
    pdf = pr.PDFSet("PDF4LHC21_40_pdfas")
    expected = lhapdf.getPDFSet(pdf.name).uncertainty(pdf.xf(21, 0.01, 100).tolist())
    uncertainty = pickle.loads(pickle.dumps(pdf.uncertainty("g(x=0.01, Q=100)")))
    _, plus, _, _ = uncertainty
    assert plus == pytest.approx(expected.errplus, rel=1e-6)
    assert uncertainty.parts["pdf"].symmetric == pytest.approx(expected.errsymm_pdf, rel=1e-6)
    assert uncertainty.parts["alpha_s"].plus == pytest.approx(expected.errplus_par, rel=1e-6)
