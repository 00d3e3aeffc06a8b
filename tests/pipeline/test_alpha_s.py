"""alpha_s from the variation members of a set, and from a series of sets."""

import copy

import numpy as np
import pytest
from matplotlib.figure import Figure

import pdfreweight as pr
from conftest import require_library
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.parameters import (
    list_parameter_figures,
    parameter_by_dataset,
    parameter_by_run,
    parameter_curve,
)
from pdfreweight.reports.parameter_table import list_parameter_tables
from pdfreweight.results.comparison import Run
from toys import write_set

SET_NAME = "PDF4LHC21_40_pdfas"
COUPLINGS = 0.116, 0.117, 0.119, 0.120


def extract_member(pdf, member, directory):
    """Write one member of `pdf` as a set."""
    directory.mkdir()
    metadata = pdf.metadata(member) | {"NumMembers": 1, "ErrorType": "replicas", "SetDesc": "one member"}
    (directory / f"{directory.name}.info").write_text(
        "".join(f"{key}: {text}\n" for key, text in metadata.items())
    )
    (directory / f"{directory.name}_0000.dat").symlink_to(pdf.path / f"{pdf.name}_{member:04d}.dat")
    return str(directory)


@pytest.fixture(scope="module")
def real_series(real_sets, tmp_path_factory):
    pdf, directory = pr.PDFSet(SET_NAME), tmp_path_factory.mktemp("series")
    return [extract_member(pdf, member, directory / f"member{member}") for member in (41, 42)]


@pytest.fixture(scope="module")
def jet_card(shared, real_sets, tmp_path_factory):
    """Four jet cross sections, 1% above the central prediction, in two data sets."""
    grid = str(shared / "grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz")
    values = 1.01 * pr.predict(pr.PDFSet(SET_NAME), grid)[0]
    path = tmp_path_factory.mktemp("jets") / "jets.csv"
    table = np.c_[[0, 0, 0.5, 0.5], [0.5, 0.5, 1, 1], [18, 21] * 2, [21, 24] * 2, values, 0.01 * values]
    np.savetxt(path, table, delimiter=",", header="y_low,y_high,pT_low,pT_high,value,stat", comments="")
    datasets = [
        {"data": str(path), "theory": grid, "label": label, "cuts": cut}
        for label, cut in (("central", "y_low < 0.2"), ("forward", "y_low > 0.2"))
    ]
    return {"pdf": SET_NAME, "delta_chi2": 1, "datasets": datasets, "study": ["parameters", "impact"]}


@pytest.fixture(scope="module")
def jet_result(jet_card):
    return pr.run_analysis(jet_card | {"fit_alpha_s": True})


def assert_matches_template_fit(result, templates):
    parameter = pr.Parameter("alpha_s", 0.118, templates=templates)
    expected = pr.profile(result.prior, result._input_datasets, parameters=[parameter]).parameters["alpha_s"]
    np.testing.assert_allclose(result.parameters["alpha_s"], expected, rtol=0.02)
    assert result.parameters["alpha_s"].value == pytest.approx(expected.value, abs=1e-6)


def test_series_of_extracted_members_is_parabola_and_variation_members_are_line(
    jet_card, jet_result, real_series
):
    result = pr.run_analysis(jet_card | {"alpha_s_series": real_series})
    assert 0.118 < result.parameters["alpha_s"].value < 0.119
    members = np.hstack([dataset.predictions for dataset in jet_result._input_datasets])
    assert_matches_template_fit(result, {0.117: members[41], 0.118: members[0], 0.119: members[42]})
    assert_matches_template_fit(jet_result, {0.117: members[41], 0.119: members[42]})
    assert [entry["name"] for entry in result.inputs["alpha_s_series"]] == ["member41", "member42"]
    assert any("the new set keeps alpha_s = 0.118" in note for note in result.verdict.notes)
    pdf, datasets = pr.PDFSet(SET_NAME), result._input_datasets
    from_one_set = pr.Parameter.alpha_s_series(pdf, datasets, [pdf])
    assert pr.profile(result.prior, datasets, parameters=[from_one_set]).parameters[
        "alpha_s"
    ] == pytest.approx(result.parameters["alpha_s"], rel=1e-6)


def test_command_recovers_coupling_of_dis_data_from_series(command, real_series, monkeypatch, tmp_path):
    require_library("yadism")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    options = {"dis_process": "nce-", "dis_observable": "f2", "dis_order": "lo", "dis_scheme": "zero-mass"}
    kinematics = {"x": [0.3, 0.002], "Q2": [300, 90]}
    values = pr.predict(pr.PDFSet(real_series[1]), "dis", kinematics=kinematics, **options)[0]
    table = np.c_[*kinematics.values(), values, 1e-3 * values]
    np.savetxt(tmp_path / "f2.csv", table, delimiter=",", header="x,Q2,value,stat", comments="")
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    inputs = "--pdf", SET_NAME, "--data", tmp_path / "f2.csv", "--theory", "dis", *flags
    command("profile", *inputs, "--alpha-s-series", *real_series, "--out", tmp_path / "out")
    result = pr.load(tmp_path / "out")
    assert result.parameters["alpha_s"].value == pytest.approx(0.119, abs=1e-7)


def test_series_rejects_member_of_other_fit(jet_result, real_series, tmp_path):
    other = extract_member(pr.PDFSet("CT18NNLO"), 0, tmp_path / "other")
    with pytest.raises(pr.InputError, match="not a series in alpha_s: their PDFs"):
        pr.Parameter.alpha_s_series(
            pr.PDFSet(SET_NAME), jet_result._input_datasets, [*map(pr.PDFSet, [*real_series, other])]
        )


def test_loaded_result_has_study_table_and_figures(jet_result, tmp_path):
    assert jet_result.studies.keys() == {"dataset_impacts", "point_impacts", "parameters"}
    jet_result.save(tmp_path)
    loaded = pr.load(tmp_path)
    study, fitted = pr.studies.study_parameters(loaded)["alpha_s"], jet_result.parameters["alpha_s"]
    assert study == pr.studies.study_parameters(jet_result)["alpha_s"]
    assert study.prediction_range == (0.117, 0.119)

    uncertainties, by_dataset = list_parameter_tables([Run(loaded)])
    row = dict(zip(uncertainties.columns, *uncertainties.rows, strict=True))
    assert row["value"][:2] == fitted[:2]
    assert np.hypot(row["statistical"].plus, row["pdf"].plus) == pytest.approx(fitted.error)
    assert row["scale"] is None
    assert {row[1] for row in by_dataset.rows} == {"all data", "central", "forward"}

    ax = parameter_curve(loaded, ax=Figure())
    np.testing.assert_array_equal(ax.lines[0].get_xydata().T, [study.curve.values, study.curve.total])
    (bar,) = ax.containers[0][2][0].get_segments()
    np.testing.assert_allclose(bar[:, 0], [fitted.value - fitted.error, fitted.value + fitted.error])
    np.testing.assert_allclose(bar[:, 1], np.interp(bar[:, 0], study.curve.values, study.curve.total).mean())
    values = parameter_by_dataset(loaded, ax=Figure()).containers[0][0].get_xdata()
    assert [*values] == [fitted.value, *(single.value for single in study.datasets)]
    runs = [Run(loaded, scenario="one"), Run(jet_result, scenario="two")]
    assert [*parameter_by_run(runs, ax=Figure()).containers[0][0].get_xdata()] == [fitted.value] * 2
    names = [entry[0] for entry in list_parameter_figures(runs, FigureOptions())]
    assert names == ["parameter-curve", "parameter-datasets", "parameter-runs"]


@pytest.mark.parametrize(("value", "expected_note"), [(0.1185, ""), (0.114, "extrapolated")])
def test_row_of_all_data_reports_extrapolation(jet_result, value, expected_note):
    result = copy.copy(jet_result)
    vars(result)["parameters"] = {"alpha_s": jet_result.parameters["alpha_s"]._replace(value=value)}
    _, by_dataset = list_parameter_tables([Run(result)])
    _, name, _, _, note = by_dataset.rows[0]
    assert (name, note) == ("all data", expected_note)


def test_scans_of_coupling_match_fits_with_narrow_prior(jet_result):
    pdf = pr.PDFSet(SET_NAME)
    couplings = [float(pdf.metadata(member)["AlphaS_MZ"]) for member in range(len(pdf))]
    scan = pr.studies.lagrange_scan(jet_result, couplings, n_points=3, reach=0.75)
    curve = pr.studies.study_parameters(jet_result)["alpha_s"].curve
    for value, increase in (scan.values[0], scan.total[0]), (curve.values[-1], curve.total[-1]):
        parameter = pr.Parameter.alpha_s(pdf, prior=(value, 3e-7))
        fit = pr.profile(jet_result.prior, jet_result._input_datasets, parameters=[parameter])
        assert increase == pytest.approx(fit.total_chi2 - jet_result.total_chi2, rel=1e-3)
        assert increase > 0.1


def predict_toy(alpha_s):
    return np.array([1.0, 2.0, 3.0]) * (alpha_s / 0.118) ** np.array([1, 2, 2])


@pytest.fixture
def build_toy_card(tmp_path):
    """The sets of the series have equal PDFs, and the tables hold the dependence on alpha_s."""

    def write_table(name, columns, header):
        np.savetxt(tmp_path / name, np.transpose(columns), delimiter=",", header=header, comments="")
        return str(tmp_path / name)

    def build_card(true_alpha_s=0.1186, couplings=COUPLINGS, **info):
        pdf = write_set(tmp_path / "central", 3, {"AlphaS_MZ": 0.118, "OrderQCD": 2})
        sets = [
            str(write_set(tmp_path / f"set{index}", 1, {"AlphaS_MZ": value, "ErrorType": "replicas"} | info))
            for index, value in enumerate(couplings)
        ]
        dataset = {
            "data": write_table("data.csv", [predict_toy(true_alpha_s), [0.01] * 3], "value,stat"),
            "theory": write_table("theory.csv", np.outer([1, 1.001, 0.999], predict_toy(0.118)), "m0,m1,m2"),
            "other_theory": [write_table(f"{value}.csv", [predict_toy(value)], "m0") for value in COUPLINGS][
                : len(sets)
            ],
        }
        return {"pdf": str(pdf), "delta_chi2": 1, "alpha_s_series": sets, "datasets": [dataset]}

    return build_card


@pytest.mark.parametrize(
    ("true_alpha_s", "is_extrapolated"), [(0.1186, False), (0.1213, True), (0.115, True)]
)
def test_series_of_tables_recovers_coupling_and_reports_extrapolation(
    build_toy_card, true_alpha_s, is_extrapolated
):
    result = pr.run_analysis(build_toy_card(true_alpha_s))
    assert result.parameters["alpha_s"].value == pytest.approx(true_alpha_s, abs=1e-8)
    reasons = [reason for reason in result.verdict.reasons if "outside the range" in reason]
    assert ["0.116 to 0.12" in reason for reason in reasons] == [True] * is_extrapolated


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"couplings": (0.116, 0.116)}, "set0 and set1 both have alpha_s = 0.116"),
        ({"couplings": (0.116,)}, "at least 3 values"),
        ({"couplings": (0.116, 0.120, 0.117, 0.119)}, "their predictions, .* deviate from a line"),
        ({"OrderQCD": 1}, "set0 has OrderQCD = 1, but central has 2"),
        ({"AlphaS_MZ": None}, "member 0 of set0 has AlphaS_MZ = ''"),
    ],
)
def test_invalid_series_is_rejected(build_toy_card, changes, message):
    with pytest.raises(pr.InputError, match=message):
        pr.run_analysis(build_toy_card(**changes))


def test_series_needs_table_for_each_set(build_toy_card):
    card = build_toy_card()
    card["datasets"][0]["other_theory"].pop()
    with pytest.raises(pr.InputError, match="has 3 `other_theory` for the 4 sets"):
        pr.run_analysis(card)
