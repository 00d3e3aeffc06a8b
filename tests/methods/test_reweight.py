"""Bayesian reweighting of drawn and of stored replicas."""

import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
import toys
from reference import compute_dense_covariance


def make_replica_arguments(rng, n_replicas=200, n_variations=0, n_points=6, error=2.0):
    predictions = 10 + rng.normal(size=(1 + n_replicas + n_variations, 3)) @ rng.normal(size=(3, n_points))
    return {
        "values": 10 + rng.normal(size=n_points),
        "predictions": predictions,
        "uncorrelated": np.full(n_points, error),
        "correlated": 0.3 * rng.normal(size=(n_points, 2)),
    }


def compute_dense_chi2(data, predictions):
    residuals = predictions - data["values"]
    return np.einsum("ki,ij,kj->k", residuals, np.linalg.inv(compute_dense_covariance(data)), residuals)


@pytest.mark.parametrize("asymmetric", [False, True])
@pytest.mark.parametrize("formula", ["gk", "chi2"])
def test_streamed_reweighting_matches_explicit_weights(asymmetric, formula):
    data, prior = toys.make_dataset_arguments(np.random.default_rng(0)), pr.Prior(5, 30, confidence_level=90)
    predictions = data["predictions"]
    result = pr.reweight(prior, pr.Dataset(**data), formula, replicas=20000, seed=5, asymmetric=asymmetric)
    replicas = np.vstack(list(pr.draw_replicas(prior, predictions, 20000, seed=5, asymmetric=asymmetric)))
    chi2 = compute_dense_chi2(data, replicas)
    p = np.exp(-chi2 / (2 * 30 / 1.6448536269514722**2)) if formula == "gk" else chi2**5.5 * np.exp(-chi2 / 2)
    p /= p.sum()
    mean = p @ replicas
    assert result.n_eff == pytest.approx(np.exp(-p[p > 0] @ np.log(p[p > 0])))
    assert_allclose(result.statistics(predictions).mean.value, mean)
    assert_allclose(
        result.statistics(predictions).covariance.value, np.cov(replicas.T, aweights=p, bias=True), atol=1e-12
    )
    assert_allclose(result.uncertainty(predictions).symmetric, np.sqrt(p @ (replicas - mean) ** 2))
    assert_allclose(
        result.interval(predictions, 90),
        np.quantile(replicas, [0.05, 0.95], axis=0, weights=p, method="inverted_cdf"),
    )
    assert result.chi2_after == pytest.approx(compute_dense_chi2(data, mean[None])[0])
    assert_allclose(result.apply(predictions)[[0]], [mean])
    assert_allclose(
        result.apply(predictions)[1:].std(axis=0), result.uncertainty(predictions).symmetric, rtol=0.3
    )


@pytest.mark.parametrize("delta_chi2", [30, np.linspace(20, 40, 10)], ids=["global", "dynamic"])
def test_rescaled_giele_keller_converges_to_linear_profile(delta_chi2):
    data, prior = toys.make_dataset(np.random.default_rng(1)), pr.Prior(5, delta_chi2)
    exact = pr.profile(prior, data, "linear").w

    def compute_rms_deviation(n):
        return np.sqrt(
            np.mean([(pr.reweight(prior, data, replicas=n, seed=seed).w - exact) ** 2 for seed in range(12)])
        )

    assert compute_rms_deviation(1000) / compute_rms_deviation(100000) == pytest.approx(10, rel=0.35)


def test_result_is_independent_of_thread_count():
    data, matrices = toys.make_dataset(np.random.default_rng(2)), []
    for threads in (1, 3, None):
        pr.set_threads(threads)
        matrices.append(pr.reweight(pr.Prior(5, 30), data, replicas=100000).mixing_matrix)
    assert_array_equal(matrices[0], matrices[1])


def test_unfitted_eigenvectors_preserve_their_uncertainty():
    data = toys.make_dataset_arguments(np.random.default_rng(3))
    prior, predictions = pr.Prior(3, 30, n_members=11, confidence_level=90), data["predictions"]
    result = pr.reweight(prior, pr.Dataset(**data), replicas=200000, n_unweighted=3000)
    expected = pr.profile(prior, pr.Dataset(**data), "linear").uncertainty(predictions, 68.27).symmetric
    assert_allclose(result.uncertainty(predictions).symmetric, expected, rtol=0.01)
    assert_allclose(result.apply(predictions)[1:].std(axis=0), expected, rtol=0.06)


def test_chi2_matches_profile_with_shared_systematics_and_weights():
    rng = np.random.default_rng(4)
    parts = [toys.make_dataset_arguments(rng, n_points=n) for n in (12, 2, 7)]
    parts[2]["covariance"] = 0.1 * np.eye(7)
    names = [["a", "lumi", "jes"], ["b", "c", "lumi"], ["jes", "d", "lumi"]]

    def build_datasets(member):
        return [
            pr.Dataset(
                **part | {"predictions": part["predictions"][[member] * 3]},
                source_names=part_names,
                weight=1 + i,
            )
            for i, (part, part_names) in enumerate(zip(parts, names, strict=True))
        ]

    chi2 = pr.Chi2(build_datasets(0))(np.hstack([part["predictions"] for part in parts]))
    assert_allclose(
        chi2, [pr.profile(pr.Prior(1, 1), build_datasets(member)).chi2_before for member in range(11)]
    )


def test_central_member_and_parameter_variations_are_not_weighted():
    data = make_replica_arguments(np.random.default_rng(5), n_replicas=3, n_variations=2, error=5)
    result = pr.reweight(pr.Prior(n_members=6, error_type="replicas+as"), pr.Dataset(**data))
    predictions = data["predictions"]
    expected = np.exp(-compute_dense_chi2(data, predictions[1:4]) / 2)
    assert_allclose(result.weights, expected / expected.mean())
    new = result.apply(predictions)
    assert_allclose(new[-2:] - new[0], predictions[4:] - predictions[0])


def test_replica_mean_may_lie_outside_interval():
    values, prior = np.array([10.0] + [0] * 9 + [100]), pr.Prior(n_members=11, error_type="replicas")
    assert prior.uncertainty(values).central == 10
    assert prior.interval(values) == (0, 0)
    assert pr.reweight(prior, []).interval(values) == (0, 0)
    assert_allclose(prior.interval(values, 95), np.quantile(values[1:], [0.025, 0.975]))


@pytest.mark.parametrize("error", [2, 1e-4])
def test_profiled_replicas_match_gaussian_posterior(error):
    data = make_replica_arguments(np.random.default_rng(6), n_replicas=40, n_variations=2, error=error)
    prior, predictions = pr.Prior(n_members=43, error_type="replicas+as"), data["predictions"]
    new = pr.profile(prior, pr.Dataset(**data)).apply(predictions)
    mean, covariance = predictions[1:41].mean(axis=0), np.cov(predictions[1:41].T)
    gain = covariance @ np.linalg.inv(covariance + compute_dense_covariance(data))  # Kalman gain
    assert_allclose(new[0], mean + gain @ (data["values"] - mean), rtol=1e-6)
    assert_allclose(new[0], new[1:41].mean(axis=0))
    assert_allclose(np.cov(new[1:41].T), covariance - gain @ covariance, atol=1e-6)
    assert_allclose(pr.profile(prior, []).apply(predictions)[1:41], predictions[1:41])


def build_case_arguments(case, predictions="predictions.csv"):
    return ["--data", case / "data.csv", "--theory", case / predictions]


def test_weights_and_unweighted_set_match_reference(command, cases, real_sets, tmp_path, open_in_lhapdf):
    case = cases / "cms-w-electron-asymmetry-7tev_NNPDF30"
    for expected in json.loads((case / "expected.json").read_text()):
        output_directory = tmp_path / expected["weight_formula"]
        output = command(
            "reweight",
            "--pdf",
            "NNPDF30_nlo_as_0118",
            *build_case_arguments(case),
            "--weights",
            output_directory.name,
            "--out",
            output_directory,
            "--name",
            "New",
        )
        assert {"gk": "Giele-Keller, exp(-chi2 / 2)", "chi2": "chi-squared"}[output_directory.name] in output
        record = json.loads((output_directory / "result.json").read_text())
        assert record["n_eff"] == pytest.approx(expected["n_eff"], rel=1e-6)
        assert_allclose(record["weights"], expected["weights"], rtol=1e-6)
        assert_allclose(record["datasets"][0]["theory_after"], expected["prediction"], rtol=1e-6)

        up = np.array(
            [member.xfxQ(2, 0.1, 80) for member in open_in_lhapdf(output_directory / "New").mkPDFs()]
        )
        assert len(up) == 1 + round(expected["n_eff"])
        assert up[0] == pytest.approx(up[1:].mean(), rel=1e-8)
        old = pr.PDFSet("NNPDF30_nlo_as_0118").xf(2, 0.1, 80)[1:]
        copies = np.sum(np.isclose(up[1:, None], old, rtol=1e-13, atol=0), axis=0)
        assert np.all(np.abs(copies - np.array(record["weights"]) * (len(up) - 1) / 100) < 1)

    command(
        "convert",
        "unweighted",
        "--pdf",
        "NNPDF30_nlo_as_0118",
        "--result",
        output_directory,
        "--replicas",
        10,
        "--out",
        tmp_path,
        "--name",
        "Ten",
    )
    assert len(pr.PDFSet(tmp_path / "Ten")) == 11


def test_inclusive_jets_reproduce_paper_1(cases, real_sets):
    case, prior = cases / "cms-inclusive-jets-7tev_CT14nlo", pr.PDFSet("CT14nlo").prior()
    data = pr.read_dataset(case / "data.csv", case / "predictions.csv")
    linear, gk, chi2 = (
        pr.profile(prior, data, "linear"),
        pr.reweight(prior, data),
        pr.reweight(prior, data, "chi2"),
    )
    assert (gk.n_replicas, round(gk.divisor)) == (10**6, 37)
    pulls = (gk.w - linear.w) / gk.mc_errors["w"]
    assert np.abs(pulls).max() < 3.5
    assert 0.6 < pulls.std() < 1.4
    assert abs(gk.penalty - linear.penalty) < 3 * gk.mc_errors["penalty"]
    errors = gk.statistics(data.predictions).std
    assert np.all(
        np.abs(errors.value - linear.uncertainty(data.predictions, 68.268949).symmetric) < 4 * errors.mc_error
    )
    assert chi2.penalty > 5 * gk.penalty
    assert chi2.n_eff < gk.n_eff / 3


def test_low_n_eff_writes_no_set_and_recommends_profile(command, cases, real_sets, tmp_path, open_in_lhapdf):
    case = cases / "cms-dijets-pp-5tev_CT14nlo"
    inputs = [
        "--pdf",
        "NNPDF30_nlo_as_0118",
        *build_case_arguments(case, "predictions_NNPDF30_nlo_as_0118.csv"),
        "--name",
        "New",
    ]
    output = " ".join(command("reweight", *inputs, "--out", tmp_path / "a").split())
    assert "unusable" in output
    assert "use profile instead" in output
    assert [path.name for path in (tmp_path / "a").iterdir()] == ["result.json"]
    assert "--force" in command(
        "convert", "unweighted", *inputs[:2], "--result", tmp_path / "a", "--out", tmp_path / "b", status=2
    )
    command("reweight", *inputs, "--out", tmp_path / "b", "--force")
    assert (tmp_path / "b" / "New").is_dir()

    command("profile", *inputs, "--out", tmp_path / "c")
    assert json.loads((tmp_path / "c" / "result.json").read_text())["chi2_after"] < 85 * 1.5
    new = open_in_lhapdf(tmp_path / "c" / "New")
    assert (new.errorType, new.size) == ("replicas", 101)


PEAK_MEMORY_SCRIPT = """
import re, sys, numpy as np, toys, pdfreweight as pr
data = toys.make_dataset(np.random.default_rng(0), n_eigenvectors=28)
pr.reweight(pr.Prior(28, 100), data, replicas=float(sys.argv[1]))
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_is_independent_of_replica_count(request):
    arguments = [sys.executable, "-c", PEAK_MEMORY_SCRIPT]
    small_peak, large_peak = (
        int(subprocess.check_output([*arguments, n], cwd=request.path.parents[1])) for n in ("1e6", "2e7")
    )
    assert large_peak - small_peak < 4000  # kB; one double per replica would add 150,000


@pytest.mark.parametrize(
    ("prior", "options", "message"),
    [
        ({"error_type": "replicas", "n_members": 11}, {"replicas": 100}, "has a fixed sample"),
        (
            {"n_eigenvectors": 10, "delta_chi2": 1, "error_type": "symmhessian"},
            {"asymmetric": True},
            "in pairs",
        ),
        ({"n_eigenvectors": 5, "delta_chi2": 1}, {"weights": "nnpdf"}, "gk or chi2"),
        ({"n_eigenvectors": 5, "delta_chi2": 1}, {"replicas": 1}, "at least 2"),
        ({"n_eigenvectors": 5, "delta_chi2": 1}, {"seed": -1}, "whole number"),
        ({"n_eigenvectors": 5, "delta_chi2": 1}, {"divisor": 0}, "must be positive"),
    ],
)
def test_invalid_reweight_options_are_rejected(prior, options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.reweight(pr.Prior(**prior), toys.make_dataset(np.random.default_rng(0)), **options)


@pytest.mark.parametrize("prior", [pr.Prior(error_type="replicas", n_members=201), pr.Prior(100, 1000)])
def test_points_with_infinite_error_do_not_count_in_weights(prior, tmp_path):
    data, is_finite = make_replica_arguments(np.random.default_rng(7), n_points=9), np.arange(9) % 3 == 1
    values, predictions = data["values"] + 3, data["predictions"]
    options = {"weights": "chi2", "replicas": None if prior.has_replicas else 1000}
    masked = pr.Dataset(values, predictions, uncorrelated=np.where(is_finite, 2, np.inf), weight=2)
    selected = pr.Dataset(values[is_finite], predictions[:, is_finite], uncorrelated=2, weight=2)
    result, expected = (pr.reweight(prior, dataset, **options) for dataset in (masked, selected))
    result.save(tmp_path)
    for actual in (result, pr.load(tmp_path)):
        assert actual.n_eff == pytest.approx(expected.n_eff)
        assert actual.matching_tolerance == pytest.approx(expected.matching_tolerance)
        assert_allclose(actual.alpha_density([1, 2]).value, expected.alpha_density([1, 2]).value)


def test_dataset_impacts_of_drawn_replicas_converge_to_linear_profile():
    rng, prior = np.random.default_rng(8), pr.Prior(5, 30)
    datasets = [toys.make_dataset(rng) for _ in range(2)]
    actual = pr.studies.dataset_impacts(pr.reweight(prior, datasets, replicas=100000))
    expected = pr.studies.dataset_impacts(pr.profile(prior, datasets, "linear"))
    assert_allclose([row[2:6] for row in actual], [row[2:6] for row in expected], atol=0.05)


def test_studies_of_stored_replicas_repeat_chi_squared_weights(tmp_path):
    rng, prior = np.random.default_rng(9), pr.Prior(error_type="replicas", n_members=201)
    first, second = (pr.Dataset(**make_replica_arguments(rng)) for _ in range(2))
    result = pr.reweight(prior, [first, second], "chi2")
    result.save(tmp_path)
    unit, doubled = pr.studies.scan_weight(pr.load(tmp_path), [1, 2], of=first, datasets=[first, second])
    assert (unit.shift, unit.chi2_after) == pytest.approx((0, result.chi2_after))
    assert_allclose(
        doubled.result.weights, pr.reweight(prior, [first.replace(weight=2), second], "chi2").weights
    )

    predictions = np.hstack([first.predictions, second.predictions])
    new, without = (each.uncertainty(predictions) for each in (result, pr.reweight(prior, second, "chi2")))
    expected_shift = np.abs((without.central - new.central) / new.symmetric).max()
    assert pr.studies.dataset_impacts(result)[0].shift_without == pytest.approx(expected_shift)
    with pytest.raises(pr.InputError, match="external chi2"):
        pr.studies.scan_weight(pr.reweight(prior, first, chi2=lambda y: y @ y / 100), [2])
