"""From data and options to the points of `theory=dis`. Only the last tests need yadism."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
from conftest import require_library
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.pipeline.card import parse_card
from pdfreweight.theory.dis.cross_sections import compute_coefficients
from pdfreweight.theory.dis.selection import build_dis_sources
from pdfreweight.theory.dis.source import DisSource
from pdfreweight.theory.operator import Hadron, Order, PointWeights, TheoryOperator
from pdfreweight.theory.predictions import list_theory_files

MASS = 0.938272
POINT = {"x": 0.1, "Q2": 100.0, "y": 0.5}


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


@pytest.fixture
def requested_points(monkeypatch):
    """Record the points, and replace the coefficient functions: the prediction is Z/A times x u(x, Q)."""
    requests = []

    def build_operator(points, pdf, **settings):
        requests.append(points)
        charge, mass_number = points.target or (1, 1)

        def decode_point_weights(orders, xi_r, xi_f):
            nodes, indices = np.unique(points.x, return_inverse=True)
            weights = np.eye(len(nodes))[indices, None, None] * charge / mass_number
            return [PointWeights(list(range(len(indices))), [0], [2], nodes, np.sqrt(points.q2), weights)]

        widths = np.ones(len(points.x))
        return TheoryOperator(
            "dis",
            (Hadron(2212),),
            (Order(0, 0),),
            {},
            widths,
            None,
            decode_point_weights=decode_point_weights,
        )

    monkeypatch.setattr("pdfreweight.theory.dis.operator.build_dis_operator", build_operator)
    return requests


def build_source(pdf, columns, cuts=(), **options) -> DisSource:
    return build_dis_sources({"g1": pdf}, TheoryOptions(kinematics=columns, **options), None, None, cuts)[
        "g1"
    ]


def build_points(pdf, columns, **options):
    ((_, points),) = build_source(pdf, columns, **options).groups
    return points


@pytest.mark.parametrize("missing_name", ["x", "Q2", "y"])
@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({}, {"sqrt_s": (2000 + MASS**2) ** 0.5}),
        ({"sqrts": (2000 + MASS**2) ** 0.5}, {}),
        ({}, {"lepton_energy": 1, "hadron_energy": 500}),
        ({"E_nu": 1000 / MASS}, {}),
    ],
)
def test_third_variable_is_derived_from_the_energies(pdf, missing_name, columns, options):
    given = {name: value for name, value in POINT.items() if name != missing_name}
    points = build_points(pdf, given | columns, dis_process="NC e-", **options)
    np.testing.assert_allclose([*points.x, *points.q2, *points.y], list(POINT.values()), rtol=1e-5)


def test_centres_take_precedence_over_edges(pdf):
    columns = {
        "x_low": 0.01,
        "x_high": 0.04,
        "Q^2": 12,
        "Q^2_low": 10,
        "Q^2_high": 20,
        "ymin": 0.2,
        "ymax": 0.4,
    }
    source = build_source(pdf, columns, dis_process="NC e-")
    points = source.groups[0][1]
    np.testing.assert_allclose([*points.x, *points.q2, *points.y], [0.02, 12, 0.3])
    assert len(source.notes) == 3
    assert "the reduced cross section of NC e- (inclusive)" in source.notes[0]
    assert "geometric mean of x_low and x_high" in source.notes[1]


def test_rows_are_grouped_by_final_state(pdf):
    columns = {"process": ["NC e+", "CC nubar", "cc mu-"], "final_state": ["inclusive", "charm", "total"]}
    (total_rows, total), (charm_rows, charm) = build_source(pdf, POINT | columns, dis_target="74,184").groups
    assert (total_rows, charm_rows) == ([0, 2], [1])
    assert (total.lepton.tolist(), total.is_charged_current.tolist()) == ([-11, 11], [False, True])
    assert (charm.lepton.tolist(), charm.flavour, charm.target) == ([-12], "charm", (74, 184))


def test_structure_function_ignores_y(pdf):
    assert np.isnan(build_points(pdf, POINT | {"y": 0}, dis_process="NC e-", dis_observable="f2").y).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": 1}, r"x = 1 is outside \(0, 1\)"),
        ({"x": "n/a"}, "x is missing or not a number"),
        ({"x": 1e-12}, "x = 1e-12 is outside the range"),
        ({"y": 0}, r"y = 0 is outside \(0, 1\]"),
        ({"y": 1.01}, r"y = 1.01 is outside \(0, 1\]"),
        ({"y": np.nan}, "y is missing"),
        ({"Q2": -4}, "Q2 = -4 is not positive"),
        ({"Q2": 1}, "Q2 = 1 is outside the range .* of CT18NNLO"),
        ({"sqrts": 50}, "y = 0.5 differs by more than 2%"),
        ({"sqrts": -45}, r"s - M\^2 = .* is not positive"),
        ({"process": "DY"}, "the process 'DY' is unknown"),
        ({"final_state": "bottom"}, "the final state 'bottom' is unknown"),
        ({"target": "208,82"}, "the target '208,82' is unknown"),
    ],
)
def test_invalid_row_is_rejected_unless_it_is_cut(pdf, changes, message):
    row = POINT | {"sqrts": np.nan, "process": "NC e-", "final_state": "total", "target": "proton"}
    columns = {name: [value, changes.get(name, value)] for name, value in row.items()}
    with pytest.raises(pr.InputError, match=f"point 2: {message}"):
        build_source(pdf, columns)
    assert build_source(pdf, columns, cuts=["point == 1"]).groups[0][0] == [0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinematics": None}, "give a table as `kinematics`"),
        ({"kinematics": {"x": 0.1, "pt": 3}}, "two of the columns x, Q2 and y"),
        ({"kinematics": {"x": [0.1, 0.2], "Q2": [4, 5, 6]}}, "columns of one length"),
        ({"kinematics": POINT | {"x_Bj": 0.2}}, "x and x_Bj both give x"),
        ({"kinematics": POINT | {"process": "NC e+"}}, "already define `dis_process`"),
        ({"dis_process": None}, "give `dis_process`"),
        ({"sqrt_s": 45, "lepton_energy": 10}, "overdetermine s"),
        ({"hadron_energy": 100}, "give `lepton_energy` too"),
        ({"dis_target": ["lead", "iron"]}, "two targets"),
        ({"dis_target": "a=lead"}, "`dis_target` names a"),
        ({"orders": "nlo"}, "whose order is `dis_order`"),
        ({"dis_observable": "chorus"}, "defined only for 'CC nu' and 'CC nubar'"),
        ({"kinematics": POINT | {"target": ["iron/deuteron", "iron"]}}, "but point 2 is not"),
        ({"dis_target": "iron/deuteron", "beams": "CT18NNLO"}, "`beams` does not apply"),
        ({"dis_target": "iron/"}, "the target '' is unknown"),
        ({"antiproton": True}, "`antiproton` does not apply"),
    ],
)
def test_invalid_options_are_rejected(pdf, options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.predict(pdf, "dis", **{"kinematics": POINT, "dis_process": "NC e-"} | options)


def test_dis_option_is_rejected_for_a_table(pdf, cases):
    with pytest.raises(pr.InputError, match="`dis_scheme` has no meaning without `theory=dis`"):
        pr.predict(pdf, cases / "hera-dis_CT18NNLO" / "predictions.csv", dis_scheme="zero-mass")


def test_keyword_is_distinct_from_a_file_named_dis(tmp_path):
    assert list_theory_files(["dis", "a=dis", "./dis", Path("dis")]) == ["./dis", "./dis"]
    datasets = [{"data": "dis", "theory": ["dis", "./dis"], "kinematics": "bins.csv"}]
    (config,) = parse_card({"datasets": datasets}, tmp_path).datasets
    assert (config.data, config.theory) == ((str(tmp_path / "dis"),), ("dis", str(tmp_path / "dis")))
    assert config.kinematics == str(tmp_path / "bins.csv")


def test_cut_points_are_not_computed(pdf, requested_points, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("x,Q2,value,stat\n0.1,0.5,0.6,0.1\n0.2,300,0.5,0.1\n0.01,90,0.7,0.1\n0.3,20,0.4,0.1\n")
    cuts = ["Q2 > 10", "y < 0.5", "value > 0.45"]
    dataset = pr.read_dataset(data, "dis", pdf=pdf, cuts=cuts, dis_process="NC e-", sqrt_s=100)
    assert [points.x.tolist() for points in requested_points] == [[0.2]]
    np.testing.assert_allclose(dataset.predictions[:, 0], pdf.xf(2, 0.2, 300**0.5).ravel())
    restored = pickle.loads(pickle.dumps(dataset))
    np.testing.assert_allclose(restored.origin.grid_model.predict(pdf), dataset.predictions)


def test_observable_combines_two_targets(pdf, requested_points):
    options = {"dis_process": "NC e-", "dis_target": {"d": "deuteron", "p": "proton"}, "observable": "d / p"}
    np.testing.assert_allclose(pr.predict(pdf, {"d": "dis", "p": "dis"}, kinematics=POINT, **options), 0.5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("HERA_NC_318GEV_EM-SIGMARED", (11, False, "reduced", "total", (1, 1))),
        ("HERA_CC_318GEV_EP-SIGMARED", (-11, True, "reduced", "total", (1, 1))),
        ("HERA_NC_318GEV_EAVG_CHARM-SIGMARED", (-11, False, "reduced", "charm", (1, 1))),
        ("NMC_NC_NOTFIXED_D_EM-F2-HEPDATA", (11, False, "f2", "total", (1, 2))),
    ],
)
def test_commondata_defines_the_process(pdf, requested_points, name, expected):
    require_library("nnpdf_data")
    dataset = pr.read_dataset(f"nnpdf:{name}", "dis", pdf=pdf, cuts="Q2 > 10")
    (points,) = requested_points
    (lepton,), (is_charged_current,) = set(points.lepton), set(points.is_charged_current)
    assert (lepton, is_charged_current, points.observable, points.flavour, points.target) == expected
    np.testing.assert_array_equal(points.q2, dataset.bins["Q2"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("HERA_NC_318GEV_EAVG_BOTTOM-SIGMARED", "is bottom production"),
        ("NMC_NC_NOTFIXED_P_EM-SIGMARED", "has two values of x"),
        ("E142_NC_NOTFIXED_EN_G1", "is polarised"),
    ],
)
def test_other_commondata_is_rejected_by_name(pdf, name, cause):
    require_library("nnpdf_data")
    variant = "legacy" if name.startswith("NMC") else None
    with pytest.raises(pr.InputError, match=f"{name}, which {cause}"):
        pr.read_dataset(f"nnpdf:{name}", "dis", pdf=pdf, variant=variant)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("CHORUS_CC_NOTFIXED_PB_NU", (12, "chorus", "total", 82 / 208)),
        ("CHORUS_CC_NOTFIXED_PB_NB", (-12, "chorus", "total", 82 / 208)),
        ("NUTEV_CC_NOTFIXED_FE_NU", (12, "nutev", "charm", pytest.approx(23.403 / 49.618, rel=1e-4))),
        ("NUTEV_CC_NOTFIXED_FE_NB", (-12, "nutev", "charm", pytest.approx(23.403 / 49.618, rel=1e-4))),
    ],
)
def test_commondata_defines_neutrino_scattering(pdf, requested_points, name, expected):
    require_library("nnpdf_data")
    pr.read_dataset(f"nnpdf:{name}-SIGMARED", "dis", pdf=pdf, cuts="Q2 > 10", variant="hepdata")
    (points,) = requested_points
    (lepton,), (charge, mass_number) = set(points.lepton), points.target
    assert points.is_charged_current.all()
    assert (lepton, points.observable, points.flavour, charge / mass_number) == expected


@pytest.mark.parametrize(("observable", "kind"), [("chorus", "XSCHORUSCC"), ("nutev", "XSNUTEVCC")])
@pytest.mark.parametrize(("process", "pid"), [("CC nu", 12), ("CC nubar", -12)])
def test_neutrino_normalisation_matches_yadism(pdf, observable, kind, process, pid):
    require_library("yadism")
    from yadism.esf.exs import xs_coeffs_unpolarized

    point = {"x": 0.6, "Q2": 8.0, "y": 0.8}
    points = build_points(pdf, point, dis_process=process, dis_observable=observable)
    parameters = {"projectilePID": pid, "M2target": MASS**2, "M2W": 80.377**2, "GF": 1.1663787e-5}
    expected = xs_coeffs_unpolarized(kind, **point, params=parameters)
    np.testing.assert_allclose(np.ravel([*compute_coefficients(points).values()]), expected, rtol=1e-6)


@pytest.mark.parametrize(("options", "expected"), [({}, 0.5), ({"observable": "1 / g1"}, 2)])
def test_commondata_ratio_divides_two_targets(pdf, requested_points, options, expected):
    require_library("nnpdf_data")
    name = "nnpdf:NMC_NC_NOTFIXED_EM-F2"
    dataset = pr.read_dataset(name, "dis", pdf=pdf, cuts="Q2 > 10", variant="hepdata", **options)
    np.testing.assert_allclose(dataset.predictions, expected)
    np.testing.assert_allclose(dataset.origin.grid_model.predict(pdf), dataset.predictions)


@pytest.fixture
def yadism_cache(monkeypatch, tmp_path):
    require_library("yadism")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_command_matches_the_reference_structure_function(pdf, cases, command, yadism_cache, tmp_path):
    entries = json.loads((cases / "hera-dis_CT18NNLO" / "expected.json").read_text())
    entries = [entry for entry in entries if entry.get("pdf") == pdf.name and entry["kind"] == "point"]
    entries = list({(entry["process"], entry["target"]): entry for entry in entries}.values())
    assert len(entries) > 3
    table, output_file = tmp_path / "kinematics.csv", tmp_path / "predictions.npy"
    names = "process", "target", "x", "Q2"
    rows = [names, *([entry[name] for name in names] for entry in entries)]
    table.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    options = ["--dis-observable", "f2", "--dis-order", "lo", "--dis-scheme", "zero-mass"]
    output = command(
        "predict", "dis", "--pdf", pdf.name, "--kinematics", table, "--out", output_file, *options
    )
    assert "LO, zero-mass" in output
    np.testing.assert_allclose(np.load(output_file)[0], [entry["F2"][0] for entry in entries], rtol=5e-4)


@pytest.fixture
def run_profile(pdf, command, tmp_path, monkeypatch):
    """Profile with the real weights at LO. Point 1 is cut, and the K factors of the others are 2 and 3."""
    require_library("yadism")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path.parent / "dis_command_cache"))
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("x,Q2,value,stat\n0.1,0.5,1,0.1\n0.2,300,0.7,0.1\n0.01,90,2.5,0.1\n")
    Path("k.txt").write_text("1\n2\n3\n")

    def run_command(options, status=0):
        settings = "--dis-process nce- --dis-observable f2 --dis-order lo --dis-scheme zero-mass --cut Q2>10"
        line = f"profile --pdf {pdf.name} --data data.csv {options} {settings} --out out --overwrite"
        output = command(*line.split(), status=status)
        return output if status else pr.load("out")

    return run_command


def predict_f2(pdf):
    options = {"dis_observable": "f2", "dis_order": "lo", "dis_scheme": "zero-mass"}
    f2 = pr.predict(
        pdf, "dis", kinematics={"x": [0.2, 0.01], "Q2": [300, 90]}, dis_process="NC e-", **options
    )
    return f2[0]


def compute_chi2(pdf, factors):
    """The chi2 of the data of `run_profile`, for `factors` times F2."""
    return ((([0.7, 2.5] - predict_f2(pdf) * factors) / 0.1) ** 2).sum()


def test_command_applies_k_factors_and_observable_in_exact_mode(pdf, run_profile):
    result = run_profile("--theory dis --k-factors k.txt --observable 1.05*g1 --exact")
    assert result.chi2_before == pytest.approx(compute_chi2(pdf, [2.1, 3.15]))
    assert result.chi2_after < result.chi2_before


def test_command_adds_scale_uncertainties(pdf, run_profile):
    result = run_profile("--theory dis --theory-errors scales")
    assert 0 < result.chi2_before < 0.9 * compute_chi2(pdf, 1)


def test_command_applies_k_factors_to_another_set(pdf, run_profile):
    """The second operand has a small coefficient, so that the chi2 is known."""
    operands = f"--theory a=dis b=dis --observable a+1e-9*b --beams a={pdf.name} b=CT14nlo"
    result = run_profile(f"{operands} --k-factors k.txt --other-set CT14nlo --other-role uncertainty")
    assert result.chi2_before == pytest.approx(compute_chi2(pdf, [2, 3]), rel=1e-5)


def test_command_takes_other_theory_from_a_table(pdf, run_profile):
    np.save("other.npy", np.tile(predict_f2(pdf), (len(pr.PDFSet("CT14nlo")), 1)))
    result = run_profile("--theory dis --other-theory other.npy --other-set CT14nlo --other-role uncertainty")
    assert result.chi2_before == pytest.approx(compute_chi2(pdf, 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "--other-theory has 5 points, but data has 2"),
        ("--exact", "--other-set has no meaning with --exact"),
    ],
)
def test_command_rejects_invalid_use_of_another_set(run_profile, options, message):
    np.save("other.npy", np.ones((57, 5)))
    other_set = "--other-theory other.npy --other-set CT14nlo --other-role uncertainty"
    assert message in run_profile(f"--theory dis {other_set} {options}", status=2)
