"""The figures of the verdict, compared with dense formulae, and its calibration on toy experiments."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import pdfreweight as pr
import toys
from reference import Model

CALIBRATION = runpy.run_path(str(Path(__file__).parents[2] / "examples/calibration/verdict.py"))
W_VARIANCE = 1 / stats.norm.ppf(0.95) ** 2


def compute_expected_p_values(arguments, tolerance):
    """The p-values of chi2 and, by Monte Carlo, of the penalty, for a set at 90% confidence level."""
    model = Model(arguments, tolerance, linear=True)
    slopes, residual, precision = model.d, model.values - model.central, model.inverse_covariance
    chi2 = residual @ np.linalg.solve(np.linalg.inv(precision) + W_VARIANCE * slopes @ slopes.T, residual)
    data_term = slopes.T @ precision @ slopes
    w = np.linalg.solve(data_term + tolerance * np.eye(len(data_term)), slopes.T @ precision @ residual)
    m = np.linalg.eigvalsh(data_term)
    coefficients = tolerance * (m + W_VARIANCE * m**2) / (m + tolerance) ** 2
    penalties = np.random.default_rng(0).chisquare(1, (100000, len(m))) @ coefficients
    return stats.chi2.sf(chi2, len(residual)), np.mean(penalties > tolerance * w @ w)


def get_p_values(result):
    return result.verdict.chi2_p_value, result.verdict.penalty_p_value


def make_arguments(point_count=12, curvature=0.0):
    rng = np.random.default_rng(3)
    arguments = toys.make_dataset_arguments(rng, n_points=point_count, curvature=curvature)
    predictions = arguments["predictions"]
    arguments["values"] += np.full(5, 0.4) @ (predictions[1::2] - predictions[2::2]) / 2
    return arguments


@pytest.mark.parametrize("tolerance", [1, 10, 100])
@pytest.mark.parametrize("point_count", [3, 12])
def test_p_values_match_dense_formulae(tolerance, point_count):
    arguments = make_arguments(point_count)
    result = pr.profile(pr.Prior(5, tolerance, confidence_level=90), pr.Dataset(**arguments), "linear")
    assert get_p_values(result) == pytest.approx(compute_expected_p_values(arguments, tolerance), rel=0.05)


def test_p_values_do_not_depend_on_method_or_weight():
    data, prior = pr.Dataset(**make_arguments()), pr.Prior(5, 10, confidence_level=90)
    expected = get_p_values(pr.profile(prior, data, "linear"))
    fixed = pr.Parameter("fixed", 0, templates={0: np.zeros(12), 1: np.ones(12)}, prior=(0, 1e-4))
    for result in [
        pr.profile(prior, data, "quadratic"),
        pr.profile(prior, data, "linear", new_delta_chi2=3),
        pr.profile(prior, data.replace(weight=7)),
        pr.profile(prior, data, parameters=[fixed]),
        pr.profile(pr.Prior(5, np.repeat([4, 16, 10, 12, 8], 2), confidence_level=90), data),
        pr.reweight(prior, data, replicas=1000),
    ]:
        assert get_p_values(result) == pytest.approx(expected, rel=1e-4)


def test_p_values_are_accurate_for_very_precise_data():
    arguments = make_arguments(point_count=3)
    arguments["uncorrelated"] *= 1e-5
    arguments["correlated"] *= 1e-5
    prior, data = pr.Prior(5, 10, confidence_level=90), pr.Dataset(**arguments)
    for approx in "linear", "quadratic":
        result = pr.profile(prior, data, approx)
        assert get_p_values(result) == pytest.approx(compute_expected_p_values(arguments, 10), rel=0.05)
        assert result.verdict.approximation_gap < 0.01


def test_nuclear_baseline_at_one_sigma_is_consistent(real_sets):
    prior, rng = pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208").prior(), np.random.default_rng(0)
    slopes = rng.normal(size=(53, 100)) * np.where(np.arange(53) < 24, 0.3, 3)[:, None]
    members = 1000 + np.vstack([np.zeros(100), np.kron(slopes, [[1], [-1]])])
    reliable_count = 0
    for _ in range(30):
        values = 1000 + np.sqrt(W_VARIANCE) * rng.normal(size=53) @ slopes + rng.normal(size=100)
        reliable_count += (
            pr.profile(prior, pr.Dataset(values, members, uncorrelated=1)).verdict.trust == "reliable"
        )
    assert reliable_count >= 24


def test_removed_data_are_tested_against_fit_without_them():
    data = pr.Dataset(**make_arguments())
    added = pr.profile(pr.Prior(5, 10, confidence_level=90), data, "linear")
    contained = data.replace(predictions=added.apply(data.predictions))
    removed = pr.profile(pr.Prior(5, 10, confidence_level=90), contained, remove=True)
    assert get_p_values(removed) == pytest.approx(get_p_values(added), rel=1e-6)


def test_free_parameter_is_profiled_out_of_penalty_distribution():
    arguments, prior = make_arguments(), pr.Prior(5, 10, confidence_level=90)
    offset = pr.Parameter("offset", 0, templates={0: np.zeros(12), 1: np.ones(12)})
    result = pr.profile(prior, pr.Dataset(**arguments), parameters=[offset])
    arguments["correlated"] = np.column_stack([arguments["correlated"], np.full(12, 1e3)])
    expected = pr.profile(prior, pr.Dataset(**arguments)).verdict.penalty_p_value
    assert result.verdict.penalty_p_value == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("new_delta_chi2", [None, 2])
def test_approximation_gap_is_distance_between_minima(new_delta_chi2):
    data, prior = pr.Dataset(**make_arguments(curvature=0.05)), pr.Prior(5, 10)
    linear, quadratic = (
        pr.profile(prior, data, approx, new_delta_chi2=new_delta_chi2) for approx in ("linear", "quadratic")
    )
    step = linear.w - quadratic.w
    expected = np.sqrt(step @ quadratic.hessian @ step / 10)
    assert quadratic.verdict.approximation_gap == pytest.approx(expected)
    assert linear.verdict.approximation_gap == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("approx", ["linear", "quadratic"])
@pytest.mark.parametrize(
    ("uncertainty", "expected"), [(1, "reliable"), (0.2, "caution"), (0.02, "unreliable")]
)
def test_quadratic_term_beyond_new_uncertainty_lowers_trust(approx, uncertainty, expected):
    data = pr.Dataset([11.0], [[10], [11.3], [9.3]], uncorrelated=uncertainty)
    assert pr.profile(pr.Prior(1, 1), data, approx).verdict.trust == expected


@pytest.mark.parametrize("step_unit", [1, -7])
@pytest.mark.parametrize("shift", [0.5, 2])
def test_curvature_error_matches_formula_for_any_unit_of_steps(step_unit, shift):
    predictions = 10 + np.vstack([np.zeros(3), np.kron(np.eye(3), [[1], [-1]])])
    data = pr.Dataset([10, 10, 10 + 2 * shift], predictions, uncorrelated=1)
    prior = pr.Prior(3, 1, steps=step_unit * np.array([1, -1, 1.1, -1, 0.6, -0.6]))
    expected = np.hypot(1.6 * np.log(1.1) * min(shift, 1), 0.5 * 0.8 * shift**2)
    assert pr.profile(prior, data).verdict.curvature_error == pytest.approx(expected)


@pytest.mark.parametrize("steps", [None, [2, -3]])
def test_curvature_error_is_absent_if_steps_are_unknown_or_repeat_tolerances(steps):
    data = pr.Dataset([11.0], [[10], [11.3], [9.3]], uncorrelated=0.1)
    verdict = pr.profile(pr.Prior(1, [4, 9], steps=steps), data, "linear").verdict
    assert verdict.curvature_error is None
    assert 0.5 < verdict.approximation_gap < 1.8
    assert verdict.trust == "caution"


@pytest.mark.parametrize("method", [pr.profile, pr.reweight])
@pytest.mark.parametrize(("step_ratio", "expected"), [(1.5, "reliable"), (2.5, "caution")])
def test_unequal_steps_lower_trust(method, step_ratio, expected, tmp_path):
    data = pr.Dataset([11.6], [[10], [11], [9]], uncorrelated=1)
    result = method(pr.Prior(1, 1, steps=[step_ratio, -1]), data)
    assert result.verdict.curvature_error == pytest.approx(1.6 * np.log(step_ratio) * 0.8)
    assert result.verdict.trust == expected
    assert "curvature" in str(result)
    result.save(tmp_path)
    assert pr.load(tmp_path).verdict == result.verdict


def test_figures_are_stored_and_optional_in_stored_results(tmp_path):
    result = pr.profile(pr.Prior(5, 10), pr.Dataset(**make_arguments(curvature=0.05)))
    result.save(tmp_path)
    assert pr.load(tmp_path).verdict == result.verdict
    record = json.loads((tmp_path / "result.json").read_text())
    record["verdict"] = {key: record["verdict"][key] for key in ("trust", "reasons", "notes")}
    (tmp_path / "result.json").write_text(json.dumps(record))
    assert pr.load(tmp_path).verdict == (*result.verdict[:3], None, None, None, None, None)


@pytest.mark.parametrize(
    ("error_type", "tolerance", "eigenvector_count"),
    [("hessian", 1, 60), ("hessian", 10, 5), ("hessian", 100, 30), ("replicas", 1, 30)],
)
def test_verdict_is_calibrated_on_toys(error_type, tolerance, eigenvector_count):
    experiment = CALIBRATION["ToyExperiment"](error_type, tolerance, eigenvector_count)
    consistent = experiment.count_verdicts(60)
    assert consistent["unreliable"] <= 3
    assert consistent["reliable"] >= 48
    for conflict in CALIBRATION["CONFLICTS"]:
        assert experiment.count_verdicts(20, conflict)["reliable"] <= 2


@pytest.mark.parametrize(
    ("case", "p_value", "trust"),
    [("cms-dijets-pp-5tev", "0.014", "caution"), ("cms-inclusive-jets-7tev", "0.28", "reliable")],
)
def test_summary_has_penalty_p_value_of_cms_jets(cases, case, p_value, trust):
    directory = cases / f"{case}_CT14nlo"
    data = pr.read_dataset(directory / "data.csv", directory / "predictions.csv")
    summary = repr(pr.profile(pr.Prior(28, 100, confidence_level=90), data))
    assert f"p = {p_value} for the penalty" in summary
    assert f"verdict         {trust}" in summary
