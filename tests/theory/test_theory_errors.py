"""Theory uncertainties from tables: scale variations, K factors and Monte Carlo errors."""

import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from command_inputs import PRIOR_FLAGS
from pdfreweight.formats.scale_variations import parse_scale_column
from pdfreweight.model.predictions import Predictions
from pdfreweight.theory.observables import Observable
from pdfreweight.theory.uncertainties.systematics import compute_statistical_terms

SCALE_HEADER = "mur1_muf2,mur1_muf0.5,mur2_muf1,mur0.5_muf1,mur2_muf2,mur0.5_muf0.5"
MEMBERS = np.array([[11, 12, 10, 11, 11], [21, 22, 20, 21.5, 20.5], [30, 31, 29, 32, 28]])
CENTRAL = MEMBERS[:, 0]
RATIOS = np.random.default_rng(0).uniform(0.9, 1.1, (3, 6))
SHIFTS = CENTRAL[:, None] * (RATIOS - 1)
SCALE_COVARIANCE = SHIFTS @ SHIFTS.T / 3
FIRST = "--data a/data.csv --theory scaled.csv"
SECOND = "--data b/data.csv --theory scaled.csv"


def write_table(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")


@pytest.fixture(autouse=True)
def input_files(run_line, tmp_path):
    write_table("scaled.csv", f"0,1,2,3,4,{SCALE_HEADER}", MEMBERS, CENTRAL[:, None] * RATIOS)
    write_table("ratios.csv", f"{SCALE_HEADER},central", 7 * RATIOS, [7, 7, 7])
    for directory, values in ("a", [10, 20, 33]), ("b", [12, 22, 31]):
        (tmp_path / directory).mkdir()
        write_table(f"{directory}/data.csv", "value,uncorrelated,lumi", values, [1, 1, 2], [0.5] * 3)


def compute_theory_covariance(dataset):
    columns = dataset.correlated[:, [name.startswith("[theory]") for name in dataset.source_names]]
    return columns @ columns.T


def run_profile(run_line, flags):
    output = run_line(f"profile {PRIOR_FLAGS} {flags} --out out --overwrite")
    return " ".join(output.split()), pr.load("out")


@pytest.mark.parametrize(
    ("theory", "options"),
    [("scaled.csv", {"theory_errors": "scales"}), ("theory.csv", {"scale_variations": "ratios.csv"})],
)
def test_scale_covariance_follows_k_factors_and_cuts(theory, options):
    dataset = pr.read_dataset(
        "data.csv", theory, k_factors="k.csv", theory_scale=0.9, cuts="x > 1", **options
    )
    factors = 0.9 * np.array([1.2, 1.3])
    assert_allclose(compute_theory_covariance(dataset), np.outer(factors, factors) * SCALE_COVARIANCE[1:, 1:])
    assert dataset.n_sources == 2 + 6


def test_scale_columns_are_unused_without_the_option():
    dataset = pr.read_dataset("data.csv", "scaled.csv")
    assert dataset.n_sources == 2
    assert_allclose(dataset.predictions, MEMBERS.T)


def test_observable_is_formed_for_each_scale_choice():
    other_ratios = RATIOS[::-1]
    write_table("second.csv", f"{SCALE_HEADER},0,1,2,3,4", 2 * other_ratios, np.full((3, 5), 2))
    dataset = pr.read_dataset(
        "data.csv", ["scaled.csv", "second.csv"], observable="2 * g1 / g2", theory_errors="scales"
    )
    shifts = CENTRAL[:, None] * (RATIOS / other_ratios - 1)
    assert_allclose(compute_theory_covariance(dataset), shifts @ shifts.T / 3)


def test_scale_table_is_matched_by_bins():
    write_table("binned.csv", "x,0,1,2,3,4", [1, 2, 3], MEMBERS)
    write_table("reversed.csv", f"x,mur1_muf1,{SCALE_HEADER}", [3, 2, 1], [1, 1, 1], RATIOS[::-1])
    dataset = pr.read_dataset("data.csv", "binned.csv", scale_variations="reversed.csv")
    assert_allclose(compute_theory_covariance(dataset), SCALE_COVARIANCE)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("MUF=0.5 MUR=2", (2, 0.5)),
        ("muR0p5_muF1.0", (0.5, 1)),
        ("xi_f=2", (1, 2)),
        ("mur05_muf1", None),
        ("mur2_mur1", None),
        ("scale_up", None),
    ],
)
def test_parse_scale_column(name, expected):
    assert parse_scale_column(name) == expected


@pytest.mark.parametrize(("process", "expected_count"), [(None, 8), ("DY", 6)])
def test_equal_default_names_are_not_one_process(process, expected_count):
    options = {"theory_errors": "scales", "process": process, "own_sources": True}
    datasets = [pr.read_dataset(f"{directory}/data.csv", "scaled.csv", **options) for directory in "ab"]
    assert datasets[0].name == datasets[1].name
    result = pr.profile(pr.Prior(delta_chi2=4, error_type="hessian", n_members=5), datasets)
    assert len(result.theory_errors.nuisances.names) == expected_count


def test_summary_names_the_data_sets_without_theory_errors(run_line):
    output, result = run_profile(
        run_line, f"{FIRST} --own-sources {SECOND} --own-sources --theory-errors scales"
    )
    assert "theory errors none for a/data.csv; scales for b/data.csv" in output
    assert result.theory_errors.kinds == [[], ["scales"]]


def test_chi2_share_and_stored_result(run_line):
    output, loaded = run_profile(run_line, f"{FIRST} --theory-errors scales --data-weight 2")
    dataset = pr.read_dataset("a/data.csv", "scaled.csv", theory_errors="scales", weight=2)
    computed = pr.profile(pr.Prior(delta_chi2=4, error_type="hessian", n_members=5), dataset)
    covariance = np.diag([1, 1, 4]) + 0.25 + SCALE_COVARIANCE
    weighted = np.linalg.solve(covariance, computed.datasets[0].theory_after - dataset.values)
    expected_chi2 = 2 * weighted @ SCALE_COVARIANCE @ weighted
    expected_share = expected_chi2 / (2 * weighted @ covariance @ weighted)
    for result in computed, loaded, pickle.loads(pickle.dumps(computed)):
        errors = result.theory_errors
        assert_allclose([errors.chi2, errors.chi2_share], [expected_chi2, expected_share])
        assert errors.nuisances.names == computed.theory_errors.nuisances.names
        # A positive value moves the prediction towards the doubled factorisation scale.
        assert_allclose(errors.nuisances.values[0], -SHIFTS[:, 0] @ weighted / np.sqrt(3))
    assert f"{expected_chi2:.2f} from 6 nuisance parameters, {expected_share:.1%} of the total" in output


def test_result_without_theory_errors_has_no_key(run_line, tmp_path):
    output, result = run_profile(run_line, FIRST)
    assert result.theory_errors is None
    assert "theory_errors" not in json.loads((tmp_path / "out/result.json").read_text())
    assert "theory errors" not in output


def test_report_lists_theory_nuisance_parameters(run_line, tmp_path, monkeypatch):
    _, result = run_profile(run_line, f"{FIRST} --theory-errors scales --process DY")
    monkeypatch.setattr("pdfreweight.reports.page.list_figures", lambda *arguments: [])
    pr.write_report(result, "out")
    page = (tmp_path / "out/report.html").read_text()
    assert f"{result.theory_errors.chi2_share:.1%} of the total" in page
    assert "mu_r odd (DY)" in (tmp_path / "out/tables/theory_nuisances.csv").read_text()


def test_pseudodata_have_theory_errors(run_line):
    flags = "--data pseudodata --theory scaled.csv --luminosity 4 --theory-errors scales"
    _, result = run_profile(run_line, f"{flags} {flags} --scan-luminosity 4 100")
    assert len(result.theory_errors.nuisances.names) == 8
    assert result.theory_errors.chi2_share == 0
    assert_allclose(result.datasets[0].errors ** 2, CENTRAL / 4 + SCALE_COVARIANCE.diagonal())
    assert result.studies["luminosity_scan"][0]["trust"] != "unusable"


def test_further_set_keeps_theory_errors(run_line, tmp_path):
    flags = "--pdf Toy --delta-chi2 4 --other-set Toy2 --other-role uncertainty --other-delta-chi2 4"
    toys.write_set(tmp_path / "Toy2")
    run_line(f"profile {flags} {FIRST} --other-theory theory.csv --theory-errors scales --out out")
    assert_allclose(
        pr.load("out").datasets[0].errors ** 2, SCALE_COVARIANCE.diagonal() + np.array([1.25, 1.25, 4.25])
    )


@pytest.mark.parametrize(
    ("text", "uncorrelated", "correlated"),
    [
        ("k,error\n1.1,0.01\n1.2,0.02\n1,0.03\n", [0.01, 0.02, 0.03], 0),
        ("k,stat [%],sys:A\n1.1,1,0.1\n1.2,1,0\n1,1,-0.1\n", [0.011, 0.012, 0.01], [0.1, 0, -0.1]),
        ("****\nSetName: x\n****\n1.1 0.01\n1.2 0.02\n1 0.03\n", [0.01, 0.02, 0.03], 0),
    ],
)
def test_k_factor_errors(tmp_path, text, uncorrelated, correlated):
    (tmp_path / "factors.dat").write_text(text)
    plain = pr.read_dataset("data.csv", "theory.csv", k_factors="factors.dat")
    dataset = pr.read_dataset("data.csv", "theory.csv", k_factors="factors.dat", theory_errors="k-factors")
    assert_allclose(plain.uncorrelated, [1, 1, 2])
    assert_allclose(dataset.uncorrelated, np.hypot([1, 1, 2], CENTRAL * uncorrelated))
    assert_allclose(compute_theory_covariance(dataset), np.outer(CENTRAL * correlated, CENTRAL * correlated))


def test_monte_carlo_errors_propagate_through_observables():
    a, b, sigma_a, sigma_b, widths = np.array(
        [[5, 7, 9], [4, 3, 2], [0.1, 0.2, 0.3], [0.3, 0.1, 0.1], [1, 2, 3]]
    )
    operands = {
        "a": Predictions(a[None], widths=widths, mc_uncertainty=sigma_a),
        "b": Predictions(b[None], widths=widths, mc_uncertainty=sigma_b),
    }
    terms = compute_statistical_terms(Observable("(a - b) / (a + b)", scale=3).evaluate(operands))
    assert terms.covariance is None
    assert_allclose(terms.uncorrelated, 6 * np.hypot(b * sigma_a, a * sigma_b) / (a + b) ** 2, rtol=1e-5)
    terms = compute_statistical_terms(Observable().evaluate(operands))
    assert_allclose(terms.uncorrelated, [*sigma_a, *sigma_b], rtol=1e-7)
    terms = compute_statistical_terms(Observable("normalise(a)").evaluate({"a": operands["a"]}))
    jacobian = np.eye(3) / (a @ widths) - np.outer(a, widths) / (a @ widths) ** 2
    assert not terms.uncorrelated.any()
    assert_allclose(terms.covariance, jacobian * sigma_a**2 @ jacobian.T, rtol=1e-4)


@pytest.mark.parametrize(
    ("flags", "text", "message"),
    [
        ("--theory-errors scales", "", "theory.csv has no scale variations for --theory-errors scales"),
        ("--process DY", "", "--process has no meaning"),
        ("--theory-errors k-factors", "", "needs a file with their uncertainties"),
        ("--theory-errors k-factors --k-factors k.csv", "", "needs the uncertainties of the K factors"),
        ("--theory-errors k-factors --k-factors t.csv", "k,sys\n1,1\n1,1\n1,1\n", "may be correlated or not"),
        ("--theory-errors k-factors --k-factors t.csv", "k,err_up\n1,1\n1,1\n1,1\n", "one side"),
        ("--scale-variations t.csv", "1,1,1,1,1,1,1\n" * 3, "no column mur1_muf1, mur1_muf2"),
        ("--scale-variations t.csv", "central,mur2,mur0.5\n" + "1,1,1\n" * 3, "no column mur1_muf2"),
        ("--scale-variations t.csv", f"{SCALE_HEADER},mur2\n" + "1,1,1,1,1,1,1\n" * 3, "has two columns"),
        (
            "--scale-variations t.csv",
            f"central,{SCALE_HEADER}\n1,1,1,1,1,1,1\n",
            "1 rows of scale variations",
        ),
        ("--scale-variations t.csv", f"central,{SCALE_HEADER}\n" + "0,1,1,1,1,1,1\n" * 3, "is not finite"),
        ("--scale-variations t.csv", f"central,{SCALE_HEADER}\n" + "1,1,x,1,1,1,1\n" * 3, "is not finite"),
    ],
)
def test_invalid_theory_errors_are_rejected(run_line, tmp_path, flags, text, message):
    (tmp_path / "t.csv").write_text(text)
    assert message in run_line(
        f"profile {PRIOR_FLAGS} --data data.csv --theory theory.csv {flags} --out out", status=2
    )


def test_reweighting_has_theory_errors(run_line):
    output = run_line(f"reweight {PRIOR_FLAGS} {FIRST} --theory-errors scales --replicas 500 --out out")
    errors = pr.load("out").theory_errors
    assert 0 < errors.chi2_share < 1
    assert f"{errors.chi2:.2f} from 6 nuisance parameters" in output
