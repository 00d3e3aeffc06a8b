"""Reweighting against refits of the HERA data, with the fit in examples/refit."""

from functools import cache, partial

import numpy as np
import pytest
from iminuit import Minuit
from matplotlib.image import imread
from scipy.integrate import quad

import pdfreweight as pr
from conftest import require_library

require_library("hoppet")

import hera_refit  # noqa: E402
import hera_theory  # noqa: E402
from hera_comparison import TOLERANCES, Split  # noqa: E402
from hera_data import MIN_Q2, SPLITS, read_hera_data  # noqa: E402
from hera_figures import draw_centres  # noqa: E402
from hera_fit import evaluate_inputs, evaluate_nodes, fit_with_gauss_newton, fit_with_minuit  # noqa: E402
from hera_set import write_hessian_set  # noqa: E402
from hera_verdict import run_experiments, summarise_experiments  # noqa: E402


@pytest.fixture(scope="module")
def data():
    return read_hera_data()


@pytest.fixture(scope="module")
def operator(data):
    return hera_theory.build_linear_operator(data)


@pytest.fixture(scope="module")
def get_split(data, operator):
    return cache(partial(Split, data=data, operator=operator))


def test_linear_operator_matches_direct_hoppet_run(data, operator, get_split):
    for parameters in get_split("half").original.build_hessian_set(100).parameters:
        hera_theory.evolve_inputs(partial(evaluate_inputs, parameters))
        nodes = evaluate_nodes(parameters)
        expected = hera_theory.compute_cross_sections(data)
        assert np.max(np.abs(nodes @ operator.cross_sections - expected) / data.uncorrelated) < 0.02
        np.testing.assert_allclose(nodes @ operator.pdfs, hera_theory.compute_compared_pdfs(), atol=1e-4)


def test_inputs_satisfy_sum_rules(get_split):
    def integrate_inputs(parameters, weights, power):
        return quad(lambda x: evaluate_inputs(parameters, x) @ weights * x**power, 0, 1)[0]

    for parameters in get_split("half").original.build_hessian_set(100).parameters[[0, -1]]:
        assert integrate_inputs(parameters, [1, 1, 1, 2, 2], 0) == pytest.approx(1)
        assert integrate_inputs(parameters, [0, 1, 0, 0, 0], -1) == pytest.approx(2)
        assert integrate_inputs(parameters, [0, 0, 1, 0, 0], -1) == pytest.approx(1)


def test_refit_and_reweighting_use_same_chi2(get_split):
    split = get_split("half")
    members, cost = split.original.build_hessian_set(1), split.build_refit_cost(split.new_data.values)
    result = pr.profile(pr.Prior(10, 1), split.new_data.build_dataset(split.predict_new_data(members)))
    old_chi2 = split.original.compute_min_chi2()
    assert old_chi2 / len(split.old_data.x) < 1.15
    assert cost.compute_chi2(members.parameters[0]) == pytest.approx(old_chi2 + result.chi2_before)


def test_gauss_newton_minimum_and_hessian_match_minuit(get_split):
    split = get_split("half")
    cost = split.build_refit_cost(split.new_data.values)
    fit = fit_with_gauss_newton(cost, split.original.best_parameters)
    uncertainties = np.linalg.norm(fit.compute_eigenvectors(), axis=0)
    assert np.max(np.abs(fit.best_parameters - fit_with_minuit(cost).best_parameters) / uncertainties) < 0.01
    minuit = Minuit(cost.compute_chi2, fit.best_parameters)
    minuit.strategy = 2
    np.testing.assert_allclose(uncertainties, minuit.hesse().errors, rtol=0.02)


@pytest.mark.parametrize("tolerance", TOLERANCES)
def test_members_increase_chi2_by_tolerance(get_split, tolerance):
    fit = get_split("half").original
    chi2 = fit.cost.compute_chi2(fit.build_hessian_set(tolerance).parameters)
    np.testing.assert_allclose(chi2[1:] - chi2[0], tolerance, rtol=1e-5)


def test_written_set_has_members_and_steps(get_split, operator, tmp_path, open_in_lhapdf):
    members, directory = get_split("half").original.build_hessian_set(10), tmp_path / "HERA"
    write_hessian_set(members, directory)
    pdf, x, q = pr.PDFSet(directory), hera_theory.COMPARED_X, MIN_Q2**0.5
    np.testing.assert_allclose(pdf.prior(delta_chi2=10).steps, members.steps)
    expected = np.split(evaluate_nodes(members.parameters) @ operator.pdfs, 5, axis=1)
    np.testing.assert_allclose(pdf.xf(21, x, q), expected[0], rtol=2e-3)
    np.testing.assert_allclose(pdf.xf(1, x, q) - pdf.xf(-1, x, q), expected[2], rtol=2e-3)
    member = open_in_lhapdf(directory).mkPDF(20)
    assert member.xfxQ(-2, x[10], q) == pytest.approx(expected[3][20, 10], rel=2e-3)
    assert member.alphasQ(hera_theory.Z_MASS) == pytest.approx(hera_theory.ALPHA_S, rel=1e-4)


def test_every_method_matches_refit_for_low_energy_data(get_split):
    comparisons = hera_refit.compare_on_real_data(get_split("low-energy"))
    assert hera_refit.compute_distance(comparisons[1].original, comparisons[1].refit) > 0.75
    for comparison in comparisons.values():
        for method, result in comparison.results.items():
            assert result.verdict.trust == "reliable"
            assert comparison.compute_distance(method) < 0.25
            assert comparison.compute_uncertainty_ratios(method) == pytest.approx(1, abs=0.3)


def test_gap_detects_quadratic_result_far_from_refit(get_split, tmp_path, capsys):
    split = get_split("half")
    comparisons = hera_refit.compare_on_real_data(split)
    assert comparisons[1].compute_distance("linear") == pytest.approx(0.66, abs=0.02)
    assert comparisons[1].compute_distance("quadratic") == pytest.approx(1.69, abs=0.02)
    assert comparisons[1].results["quadratic"].verdict.approximation_gap > 1
    hera_refit.print_comparisons(comparisons)
    assert capsys.readouterr().out.count("replicas") == len(TOLERANCES)
    draw_centres(split, comparisons).savefig(tmp_path / "centres.png")
    assert imread(tmp_path / "centres.png").std() > 0.05


@pytest.fixture(scope="module")
def seeded_sample(get_split):
    return [
        experiment
        for name in SPLITS
        for tolerance in TOLERANCES
        for experiment in run_experiments(get_split(name), tolerance, 1, range(1000, 1020))
    ]


def test_replicas_share_verdict_of_linear_profile_far_from_refit(get_split):
    comparison = hera_refit.compare_on_real_data(get_split("low-q2"))[10]
    assert comparison.compute_distance("replicas") > 1
    assert comparison.results["replicas"].n_eff > 1000
    assert comparison.results["replicas"].verdict.trust == "unreliable"


def test_verdict_on_seeded_sample_at_all_tolerances(seeded_sample):
    assert len(seeded_sample) == 360
    summary = summarise_experiments(seeded_sample)
    assert np.all(summary.false_reliable_counts <= [5, 3, 3, 4])
    assert summary.reliable_fractions == pytest.approx([0.54, 0.43, 0.44, 0.5], abs=0.02)


def test_verdict_on_seeded_sample_at_tolerances_one_and_ten(seeded_sample):
    experiments = [experiment for experiment in seeded_sample if experiment.tolerance in (1, 10)]
    assert len(experiments) == 240
    assert np.mean([np.greater(experiment.distances, 1) for experiment in experiments]) > 0.05
    summary = summarise_experiments(experiments)
    assert np.all(summary.false_reliable_counts <= 0.01 * summary.reliable_counts)
    assert summary.reliable_fractions == pytest.approx([0.67, 0.51, 0.52, 0.6], abs=0.02)
    small_additions = [
        item for item in experiments if item.split_name in ("electrons", "fifth", "low-energy")
    ]
    assert np.all(summarise_experiments(small_additions).reliable_fractions > 0.7)
