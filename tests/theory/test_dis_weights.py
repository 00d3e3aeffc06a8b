"""Deep-inelastic operators against reference predictions, closed formulae and HOPPET's conventions."""

import csv
import json
import os
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from dis_points import build_operator, build_points, build_row, convolve, predict_central
from numpy.testing import assert_allclose

import pdfreweight as pr
from conftest import require_library
from pdfreweight.theory.dis.operator import assemble_operator
from pdfreweight.theory.dis.quadrature import Distribution, convolve_distribution
from pdfreweight.theory.dis.settings import CHARM, read_settings
from pdfreweight.theory.dis.target import resolve_target
from pdfreweight.theory.dis.weights import build_nodes

require_library("yadism")

LEAD_SET = "EPPS21nlo_CT18Anlo_Pb208"
TARGETS = {"proton": (1, 1), "isoscalar": (1, 2), "tungsten": (74, 184)}
ROW = build_row("NC e+", 0.1, 100)
HOPPET_SCRIPT = """
import json, sys, hoppet, lhapdf
x_values, factors = json.loads(sys.argv[1])
member = lhapdf.mkPDF("CT18NNLO", 0)
hoppet.SetPoleMassVFN(1.3, 4.75, 1e6)
hoppet.StartExtended(5, 0.05, 2, 100, 0.025, 3, -6, hoppet.factscheme_MSbar)
hoppet.SetCoupling(0.118, 91.187, 3)
hoppet.StartStrFctExtended(3, -1, hoppet.scale_choice_Q, 0, True, 80.377, 91.1876)
hoppet.Assign(lambda x, q: member.xfxQ([parton or 21 for parton in range(-6, 7)], x, q))
rows = []
for xi_r, xi_f in factors:
    hoppet.InitStrFct(3, True, xi_r, xi_f)
    rows.append([hoppet.StrFct(x, 10, 10 * xi_r, 10 * xi_f)[hoppet.iF2EM] for x in x_values])
print(json.dumps(rows), file=sys.stderr)
"""


@pytest.fixture(scope="module", autouse=True)
def cache_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        monkeypatch.setattr("pdfreweight.theory.dis.worker_pool.get_thread_count", lambda: 1)
        yield


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


@pytest.fixture(scope="module")
def references(cases):
    entries = json.loads((cases / "hera-dis_CT18NNLO" / "expected.json").read_text())
    return [entry for entry in entries if entry["kind"] == "point"]


def select_rows(references, *targets):
    return [entry for entry in references if entry["target"] in targets]


def get_column(rows, name):
    return np.array([row[name] for row in rows])


def predict_targets(references, predict_target):
    """The rows with a target of `TARGETS` and their values. All rows are passed, to share the cache."""
    rows = select_rows(references, *TARGETS)
    values = {name: predict_target(rows, target) for name, target in TARGETS.items()}
    return rows, np.array([values[row["target"]][index] for index, row in enumerate(rows)])


def edit_header(tmp_path, source, **entries):
    """A set with member 0 of `source`, whose header has `entries`. `None` removes one."""
    directory, entries = tmp_path / "edited", entries | {"NumMembers": 1}
    directory.mkdir()
    header = (source / f"{source.name}.info").read_text()
    header = re.sub(rf"(?m)^({'|'.join(entries)}):.*\n", "", header)
    lines = "".join(f"{key}: {value}\n" for key, value in entries.items() if value is not None)
    (directory / "edited.info").write_text(lines + header)
    (directory / "edited_0000.dat").symlink_to(source / f"{source.name}_0000.dat")
    return pr.PDFSet(directory)


def test_zero_mass_matches_hoppet_for_all_members(pdf, cases):
    directory = cases / "hera-dis_CT18NNLO"
    step = 1 if os.environ.get("PDFREWEIGHT_ALL_DIS_POINTS") else 14
    rows = list(csv.DictReader((directory / "bins.csv").read_text().splitlines()))[::step]
    expected = np.loadtxt(directory / "predictions.csv", delimiter=",", skiprows=1)[::step]
    assert_allclose(convolve(build_operator(pdf, rows), pdf).values, expected.T, rtol=5e-4)


def test_zero_mass_matches_for_each_lepton_and_target(pdf, references):
    """The points at Q2 = 30000 fail with a top threshold, or with another weak mixing angle."""
    rows, values = predict_targets(references, lambda rows, target: predict_central(pdf, rows, target=target))
    assert {row["process"] for row in rows} == {"NC e+", "NC e-", "CC e+", "CC e-", "CC nu", "CC nubar"}
    assert_allclose(values, get_column(rows, "yadism"), rtol=2e-4)


@pytest.mark.parametrize("name", ["F2", "FL", "xF3"])
def test_structure_functions_have_the_reference_normalisation_at_each_order(pdf, references, name):
    rows = select_rows(references, *TARGETS)
    is_proton = get_column(rows, "target") == "proton"
    operator, expected = build_operator(pdf, rows, observable=name.lower()), get_column(rows, name)[is_proton]
    for power in range(3):
        values = convolve(operator, pdf, orders=f"as{power}a0").values[0, is_proton]
        assert_allclose((values - expected[:, power]) / np.abs(expected).sum(axis=1), 0, atol=1e-3)


def test_fonll_a_matches_with_a_massive_charm_quark(pdf, references):
    settings = replace(read_settings(pdf, "fonll", 1), masses={CHARM: 1.3})

    def predict_target(rows, target):
        operator = assemble_operator(build_points(rows), settings, resolve_target(pdf, target), False)
        return convolve(operator, pdf).values[0]

    rows, values = predict_targets(references, predict_target)
    assert_allclose(values, get_column(rows, "fonll_a"), rtol=2e-4)


def test_charm_production_has_the_reference_mass_term(pdf, references):
    rows = select_rows(references, "proton")[:4]
    massive, massless = (
        predict_central(pdf, rows, name, 1, flavour="charm") for name in ("fonll", "zero-mass")
    )
    assert_allclose(massive - massless, get_column(rows, "charm_mass_term"), rtol=1e-3)


def test_default_is_fonll_c_which_tends_to_zero_mass_and_is_continuous_at_the_bottom_threshold(pdf):
    rows = [build_row("NC e-", 0.005, q2) for q2 in (12, 4.75**2 - 0.01, 4.75**2 + 0.01, 30000)]
    operator = build_operator(pdf, rows, "fonll", observable="f2")
    massive, massless = convolve(operator, pdf).values[0], predict_central(pdf, rows, observable="f2")
    assert operator.details["scheme"] == "FONLL-C"
    assert operator.details["masses"] == {"charm": 1.3, "bottom": 4.75}
    assert "NNLO, FONLL-C, up to 5 flavours, masses: charm 1.3 GeV, bottom 4.75 GeV" in operator.notes[0]
    assert abs(massive[0] / massless[0] - 1) > 3e-3
    assert massive[2] == pytest.approx(massive[1], rel=3e-3)
    assert massive[3] == pytest.approx(massless[3], rel=5e-4)


def test_result_stores_the_electroweak_parameters(real_sets, command, tmp_path):
    (table := tmp_path / "points.csv").write_text("x,Q2,y,value,stat\n0.1,100,0.5,0.5,0.05\n")
    options = ["--theory", "dis", "--dis-order", "lo", "--dis-process", "NC e-", "--out", tmp_path / "out"]
    command("profile", "--pdf", "CT18NNLO", "--data", table, *options)
    text = (tmp_path / "out" / "result.json").read_text()
    assert "MW = 80.377 GeV, MZ = 91.1876 GeV, sin2(theta_W) = 0.22305" in text
    assert "GF = 1.1663787e-05 GeV^-2, alpha = 1/137.035999" in text
    assert "(0.97428 0.2253 0.00347; 0.2252 0.97345 0.041; 0.00862 0.0403 0.999152)" in text


def test_nuclear_set_is_not_rotated_again(real_sets, references):
    lead, rows = pr.PDFSet(LEAD_SET), select_rows(references, "as stored")
    for target in None, (82, 208):
        assert_allclose(
            predict_central(lead, rows, order=2, target=target), get_column(rows, "yadism"), rtol=5e-4
        )
    with pytest.raises(pr.InputError, match="Z = 82, A = 208, but the target is the nucleus Z = 26, A = 56"):
        build_operator(lead, rows, target=(26, 56))


def test_nuclear_set_that_declares_a_proton_is_not_rotated(real_sets):
    lead = pr.PDFSet("nCTEQ15WZSIH_FullNuc_208_82")
    assert resolve_target(lead, (82, 208)).neutron_fraction == 0
    assert read_settings(lead, "fonll", None).scheme_name == "FONLL-A"


def test_bound_proton_is_rotated(real_sets, tmp_path):
    bound_proton = edit_header(tmp_path, real_sets / "CT18NNLO", Particle=1000822080)
    assert resolve_target(bound_proton, None).neutron_fraction == pytest.approx(126 / 208)


def test_unnamed_nucleus_is_rejected(real_sets, tmp_path):
    lead = edit_header(tmp_path, real_sets / LEAD_SET, Particle=2212, SetDesc="unnamed")
    with pytest.raises(pr.InputError, match="valence quarks of a nucleus"):
        build_operator(lead, [ROW], target=(82, 208))


def test_top_is_a_parton_only_in_a_six_flavour_set(pdf, real_sets, tmp_path):
    assert float(pdf.metadata()["MTop"]) == 172
    assert read_settings(pdf, "fonll", None).count_flavours(1e6) == 5
    settings = read_settings(edit_header(tmp_path, real_sets / "CT18NNLO", NumFlavors=6), "fonll", None)
    assert [settings.count_flavours(q2) for q2 in (1, 2, 30, 1e6)] == [3, 4, 5, 6]


def test_each_member_has_its_own_alpha_s(real_sets):
    pdf = pr.PDFSet("PDF4LHC21_40_pdfas")
    operator = build_operator(pdf, [ROW], order=1, observable="fl")
    (block,) = operator.decode_point_weights(operator.orders[1:], 1, 1)
    xf = pdf.xf(np.array(block.partons)[:, None], block.x, 10)
    couplings = convolve(operator, pdf).values[:, 0] / (block.weights[0, 0] * xf).sum(axis=(1, 2))
    assert_allclose(couplings, pdf.alpha_s(10), rtol=1e-10)
    assert np.ptp(couplings) > 1e-3


def test_leading_order_matches_the_parton_model_from_small_to_large_x(pdf):
    x, q2, y = np.array([1e-7, 1e-3, 0.3, 0.85, 0.95]), 20, 0.4
    rows = [
        build_row(process, value, q2, y) for process in ("CC nu", "CC e-", "NC nu", "NC e-") for value in x
    ]
    values = {
        name: predict_central(pdf, rows, order=0, observable=name).reshape(4, -1)
        for name in ("reduced", "dxdq2", "dxdy")
    }
    d, u, s, c, dbar, ubar, sbar, cbar = pdf.xf(np.array([1, 2, 3, 4, -1, -2, -3, -4])[:, None], x, q2**0.5)[
        0
    ]
    sin2, suppression = 1 - (80.377 / 91.1876) ** 2, (1 - y) ** 2
    neutral = sum(
        (0.5 - charge * sin2) ** 2 * (quark + suppression * antiquark)
        + (charge * sin2) ** 2 * (antiquark + suppression * quark)
        for charge, quark, antiquark in [(2 / 3, u + c, ubar + cbar), (1 / 3, d + s, dbar + sbar)]
    )
    reduced = [d + s + suppression * (ubar + cbar), u + c + suppression * (dbar + sbar), neutral]
    assert_allclose(values["reduced"][:3, :4], np.array(reduced)[:, :4], rtol=1e-3)
    assert_allclose(values["reduced"][:3, 4], np.array(reduced)[:, 4], rtol=1e-2)
    weak, electromagnetic = 1.16638e-5**2 / np.pi, 2 * np.pi / 137.036**2 / q2**2 * (1 + suppression)
    charged = weak / (1 + q2 / 80.377**2) ** 2
    factors = np.array([charged, charged / 2, weak / (1 + q2 / 91.1876**2) ** 2, electromagnetic])
    assert_allclose(values["dxdq2"], 3.89379e8 * factors[:, None] / x * values["reduced"], rtol=1e-5)
    assert_allclose(values["dxdy"], values["dxdq2"] * q2 / y)


def test_charm_production_includes_cabibbo_mixing_and_slow_rescaling(pdf):
    rows, rescaling = [build_row("CC nu", 0.3, 10)], 1 + 1.3**2 / 10
    down, strange, anticharm = pdf.xf([1, 3, -4], 0.3, 10**0.5)[0]
    massless, massive = (
        predict_central(pdf, rows, scheme, 0, observable="f2", flavour="charm")
        for scheme in ("zero-mass", "fonll")
    )
    assert_allclose(massless, 2 * (0.0507 * down + 0.9493 * strange + anticharm), rtol=1e-3)
    down, strange = pdf.xf([1, 3], 0.3 * rescaling, 10**0.5)[0]
    assert_allclose(massive, 2 * (0.0507 * down + 0.9476 * strange + 0.9983 * anticharm), rtol=1e-3)


def test_scale_variations_match_hoppet(pdf, lhapdf):
    require_library("hoppet")
    x, factors = [0.01, 0.5], [(1, 1), (2, 2), (2, 1), (1, 2), (0.5, 0.5)]
    # HOPPET's state is global, so it runs in a process of its own.
    command = [sys.executable, "-c", HOPPET_SCRIPT, json.dumps([x, factors])]
    output = subprocess.run(command, capture_output=True, check=True).stderr
    expected = np.array(json.loads(output.splitlines()[-1]))
    rows = [build_row("NC e-", value, 100) for value in x]
    operator = build_operator(pdf, rows, varies_scales=True, observable="f2")
    values = np.array([convolve(operator, pdf, xi_r=xi_r, xi_f=xi_f).values[0] for xi_r, xi_f in factors])
    assert_allclose(values / values[0], expected / expected[0], rtol=5e-4)


def test_fonll_renormalisation_logarithm_has_the_flavour_count_of_the_set(pdf):
    operator = build_operator(pdf, [ROW], "fonll", varies_scales=True, observable="f2")
    terms = [convolve(operator, pdf, orders="as2a0", xi_r=xi_r).values[0] for xi_r in (1, 2)]
    alpha_s, varied_alpha_s = pdf.alpha_s([10, 20])[0]
    first_order = convolve(operator, pdf, orders="as1a0").values[0] / alpha_s
    logarithm = terms[1] / varied_alpha_s**2 - terms[0] / alpha_s**2
    assert_allclose(logarithm, first_order * (33 - 2 * 5) / (12 * np.pi) * np.log(4), rtol=1e-4)


def test_changed_scale_has_its_logarithms_without_varies_scales(pdf):
    operators = [
        build_operator(pdf, [ROW], order=1, varies_scales=flag, observable="f2") for flag in (False, True)
    ]
    assert_allclose(*(convolve(operator, pdf, xi_f=2).values for operator in operators), rtol=1e-12)


def test_subgrids_equal_the_point_weights_also_outside_the_range_of_the_set(pdf):
    rows = [ROW, build_row("NC e+", 0.01, 1), build_row("NC e+", 5e-10, 100)]
    operator = build_operator(pdf, rows, order=1, observable="f2")
    dense, sparse = convolve(operator, pdf), convolve(replace(operator, decode_point_weights=None), pdf)
    assert_allclose(dense.values, sparse.values, rtol=1e-9)
    assert_allclose(dense.extrapolated_values, sparse.extrapolated_values, rtol=1e-9)
    assert (dense.extrapolated_values != 0).tolist() == [False, True, True]
    assert dense.range_description == sparse.range_description


def test_quadrature_integrates_a_plus_distribution_and_a_threshold():
    x, nodes = 0.01, build_nodes(0.01)
    plus = Distribution(lambda z: 0, lambda z: 1 / (1 - z), lambda x: np.log(1 - x))
    assert convolve_distribution(plus, nodes, x).sum() == pytest.approx(np.log((1 - x) / x), rel=1e-7)
    threshold = Distribution(lambda z: z * max(0.3 - z, 0) ** 0.5, lambda z: 0, lambda x: 0)
    assert convolve_distribution(threshold, nodes, x).sum() == pytest.approx(2 / 3 * 0.29**1.5, rel=1e-6)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"Polarised": "true"}, "edited is polarised"),
        ({"Particle": 211}, "describes the particle 211"),
        ({"OrderQCD": 3}, "OrderQCD of edited is 3.*`dis_order`"),
        ({"OrderQCD": None}, "no number for OrderQCD.*`dis_order`"),
        ({"MCharm": None}, "no number for MCharm"),
        ({"MBottom": 0}, "MBottom = 0"),
        ({"MBottom": 1}, "do not ascend"),
        ({"NumFlavors": 2}, "NumFlavors = 2"),
    ],
)
def test_unsuitable_set_is_rejected(real_sets, tmp_path, entries, message):
    with pytest.raises(pr.InputError, match=message):
        build_operator(edit_header(tmp_path, real_sets / "CT18NNLO", **entries), [ROW], "fonll")
