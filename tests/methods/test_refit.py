"""Reweighting against direct MINUIT refits of the toys in examples/refit."""

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.optimize import minimize

import non_quadratic
import paper1_toy
import pdfreweight as pr
from toy_fit import X_GRID, compute_band, compute_distance, draw_data, evaluate_gluon, fit_datasets


def compare_with_refit(method, tolerance):
    """Return the distance from the refit, and the ratio of the uncertainties at each x."""
    comparison = paper1_toy.compare_methods(*draw_data(paper1_toy.SEED, paper1_toy.NOISE), tolerance)
    reweighted_band = comparison.bands[method]
    return compute_distance(
        reweighted_band, comparison.refit
    ), reweighted_band.symmetric / comparison.refit.symmetric


@pytest.mark.parametrize("seed", [0, 1, paper1_toy.SEED])
@pytest.mark.parametrize("tolerance", [1, 10])
def test_hessian_and_rescaled_weights_match_refit(tolerance, seed):
    _, original, refit, bands, _ = paper1_toy.compare_methods(*draw_data(seed, paper1_toy.NOISE), tolerance)
    assert compute_distance(original, refit) > 0.25  # the original fit fails the bound below
    for method in ("Hessian", "GK, rescaled"):
        assert compute_distance(bands[method], refit) < 0.08
        assert bands[method].symmetric == pytest.approx(refit.symmetric, rel=0.04)


def test_unscaled_weights_overconstrain_at_tolerance_ten():
    shift, ratio = compare_with_refit("GK, unscaled", 10)
    assert shift > 0.15
    assert ratio.min() == pytest.approx(10**-0.5, abs=0.04)  # where the new data dominate


def test_chi2_weights_match_refit_only_near_matching_tolerance():
    old, new = draw_data(paper1_toy.SEED, paper1_toy.NOISE)
    matching = pr.matching_tolerance(new.compute_chi2(fit_datasets(old).best_parameters), len(new.x))
    assert matching == pytest.approx(3.7, abs=0.05)
    shift, ratio = compare_with_refit("chi-squared", matching)
    assert shift < 0.03
    assert ratio == pytest.approx(1, abs=0.13)
    assert compare_with_refit("chi-squared", 1)[1].max() > 1.5
    assert compare_with_refit("chi-squared", 10)[1].min() < 0.6


def test_scanned_steps_increase_true_chi2_by_tolerance():
    original = fit_datasets(draw_data(0, 0.5)[0])
    steps = original.scan_steps(10)
    chi2 = original.data.compute_chi2(original.compute_members(steps))
    assert chi2[1:] - chi2[0] == pytest.approx(10)
    assert np.abs(steps).min() < 0.5 * np.sqrt(10)


def test_higher_orders_improve_uncertainty_at_large_tolerance():
    study = non_quadratic.run_study(0.2, 100, 20)
    assert not study.failures
    assert np.median(study.distances, axis=0).max() < 0.2
    linear, quadratic, cubic = np.median(study.uncertainty_mismatches, axis=0)
    assert cubic < quadratic < 0.8 * linear


def test_cubic_is_replaced_if_step_ratio_exceeds_two():
    study = non_quadratic.run_study(0.5, 100, 5)
    assert min(study.step_ratios) > 2
    assert study.replaced_count == 5


def test_linear_is_closest_at_tolerance_one_without_prior_cross_terms():
    """With the exact prior chi2 instead of the cubic, the quadratic response reproduces the refit."""
    study = non_quadratic.run_study(0.2, 1, 20)
    linear, quadratic, cubic = np.median(study.distances, axis=0)
    assert linear < 0.8 * min(quadratic, cubic)
    assert np.median([compute_distance_with_true_prior(seed) for seed in range(20)]) < cubic / 4


def compute_distance_with_true_prior(seed):
    old, new = draw_data(seed, 0.2)
    original, refit = fit_datasets(old), fit_datasets(old, new)
    steps = original.scan_steps(1)
    plus, minus = steps[::2, None], steps[1::2, None]

    def compute_response(z, x):
        """Paper 2's Eq. (16): for each eigenvector, the parabola through the three members."""
        y = evaluate_gluon(original.compute_members(steps), x)
        up, down = (y[1::2] - y[0]) / plus, (y[2::2] - y[0]) / minus
        return y[0] + z @ (up + (up - down) * (z[:, None] - plus) / (plus - minus))

    def compute_chi2(z):
        pulls = (compute_response(z, new.x) - new.values) / new.uncertainties
        return old.compute_chi2(original.best_parameters + z @ original.eigenvectors) + pulls @ pulls

    target = compute_band(refit.compute_members(refit.scan_steps(1)))
    return compute_distance(
        target._replace(central=compute_response(minimize(compute_chi2, np.zeros(4)).x, X_GRID)), target
    )


@pytest.mark.parametrize(
    ("script", "options", "figures", "expected_output"),
    [
        (paper1_toy, [], ["paper1_bands.png", "paper1_weights.png"], "the tolerance 3.71"),
        (non_quadratic, ["--experiments", "2"], ["non_quadratic.png"], "tolerance 100: 2 experiments"),
    ],
)
def test_example_scripts_print_tables_and_write_figures(
    script, options, figures, expected_output, tmp_path, capsys
):
    script.main(["--out", str(tmp_path / "new"), *options])
    assert expected_output in capsys.readouterr().out
    for name in figures:
        assert imread(tmp_path / "new" / name)[..., :3].std() > 0.05  # not blank
