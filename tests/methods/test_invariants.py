"""Invariants of profiling, on seeded random problems."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from reference import compute_dense_covariance

parametrize_seed = pytest.mark.parametrize("seed", range(8))
parametrize_approx = pytest.mark.parametrize("approx", ["linear", "quadratic", "cubic"])


def make_asymmetric_prior(rng, n_eigenvectors=5, spread=1.4):
    steps = rng.uniform(1 / spread, spread, 2 * n_eigenvectors) * np.tile([3, -3], n_eigenvectors)
    return pr.Prior(n_eigenvectors, rng.uniform(6, 14, 2 * n_eigenvectors), steps=steps)


def assert_results_close(a, b, observable):
    assert_allclose(a.w, b.w, atol=1e-9)
    assert_allclose(a.apply(observable), b.apply(observable), atol=1e-8)
    assert_allclose(
        [a.chi2_before, a.chi2_after, a.penalty], [b.chi2_before, b.chi2_after, b.penalty], rtol=1e-9
    )


@parametrize_seed
@pytest.mark.parametrize("approx", ["quadratic", "cubic"])
@pytest.mark.parametrize("infinite_errors", [False, True])
def test_uninformative_data_give_identity_mixing_matrix(seed, approx, infinite_errors):
    rng = np.random.default_rng(seed)
    steps = np.exp(rng.uniform(-1.5, 1.5, 10))  # ratios far beyond 2, so the cubic is not monotonic
    prior = pr.Prior(5, rng.uniform(1, 100, 10) if seed % 2 else 52, steps=steps)
    data = (
        [pr.Dataset(**toys.make_dataset_arguments(rng) | {"uncorrelated": np.inf})] if infinite_errors else []
    )
    result = pr.profile(prior, data, approx)
    assert_allclose(result.mixing_matrix, np.eye(11), atol=1e-10)
    assert result.penalty == 0


@parametrize_seed
@pytest.mark.parametrize("n_points", [2, 12])
def test_linear_joint_profile_equals_sequential_profiles(seed, n_points):
    rng = np.random.default_rng(seed)
    first, second = (toys.make_dataset_arguments(rng, n_points=n_points), toys.make_dataset_arguments(rng))
    prior, observable = pr.Prior(5, 10), toys.make_predictions(rng)
    joint_result = pr.profile(prior, [pr.Dataset(**first), pr.Dataset(**second)], "linear")
    first_result = pr.profile(prior, pr.Dataset(**first), "linear")
    second_result = pr.profile(
        prior, pr.Dataset(**second | {"predictions": first_result.apply(second["predictions"])}), "linear"
    )
    assert_allclose(
        second_result.uncertainty(first_result.apply(observable)),
        joint_result.uncertainty(observable),
        rtol=1e-10,
    )
    assert_allclose(
        second_result.correlation(first_result.apply(observable)),
        joint_result.correlation(observable),
        atol=1e-10,
    )


@parametrize_seed
@parametrize_approx
def test_result_is_invariant_under_point_and_dataset_order(seed, approx):
    rng = np.random.default_rng(seed)
    first, second, prior = (
        toys.make_dataset_arguments(rng),
        toys.make_dataset(rng),
        make_asymmetric_prior(rng),
    )
    order = rng.permutation(12)
    shuffled = {
        key: array[:, order] if key == "predictions" else array[order] for key, array in first.items()
    }
    a = pr.profile(prior, [pr.Dataset(**first), second], approx)
    assert_results_close(a, pr.profile(prior, [second, pr.Dataset(**shuffled)], approx), second.predictions)


@parametrize_seed
@parametrize_approx
@pytest.mark.parametrize("n_sources", [3, 40])
def test_result_is_invariant_under_covariance_form_and_units(seed, approx, n_sources):
    rng = np.random.default_rng(seed)
    data, prior = toys.make_dataset_arguments(rng, n_sources=n_sources), make_asymmetric_prior(rng)
    values, predictions, sigma, beta = data.values()
    unit = 10 ** rng.uniform(-8, 8, 12)
    forms = [
        pr.Dataset(values, predictions, covariance=compute_dense_covariance(data)),
        pr.Dataset(
            values,
            predictions,
            uncorrelated=sigma,
            correlated=beta[:, :1],
            covariance=beta[:, 1:] @ beta[:, 1:].T,
        ),
        pr.Dataset(values, predictions, correlated=np.hstack([np.diag(sigma), beta])),
        pr.Dataset(
            values * unit, predictions * unit, uncorrelated=sigma * unit, correlated=beta * unit[:, None]
        ),
        pr.Dataset(
            values * unit,
            predictions * unit,
            covariance=compute_dense_covariance(data) * np.outer(unit, unit),
        ),
    ]
    for form in forms:
        assert_results_close(
            pr.profile(prior, form, approx), pr.profile(prior, pr.Dataset(**data), approx), predictions
        )


@parametrize_seed
@pytest.mark.parametrize("unequal", [False, True])
def test_linear_profile_increases_neither_uncertainty_nor_chi2(seed, unequal):
    rng = np.random.default_rng(seed)
    prior = pr.Prior(5, rng.uniform(1, 100, 10) if unequal else 10)
    result = pr.profile(prior, toys.make_dataset(rng, n_points=1 + seed, offset=3), "linear")
    observable = toys.make_predictions(rng, n_points=200)
    assert np.all(
        result.uncertainty(observable).symmetric <= prior.uncertainty(observable).symmetric * (1 + 1e-12)
    )
    assert np.linalg.eigvalsh(result.covariance).max() <= 1 + 1e-12
    assert result.chi2_after + result.penalty <= result.chi2_before


@parametrize_seed
@parametrize_approx
def test_predictions_are_invariant_under_swapping_error_members(seed, approx):
    rng = np.random.default_rng(seed)
    data, prior = toys.make_dataset_arguments(rng), make_asymmetric_prior(rng, spread=2.0)
    order = np.array([0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9])
    swapped_prior = pr.Prior(5, prior.delta_chi2[order[1:] - 1], steps=prior.steps[order[1:] - 1])
    swapped = data | {"predictions": data["predictions"][order]}
    a = pr.profile(prior, pr.Dataset(**data), approx).apply(data["predictions"])
    b = pr.profile(swapped_prior, pr.Dataset(**swapped), approx).apply(swapped["predictions"])
    assert_allclose(a, b[order], atol=1e-9)


@parametrize_seed
@parametrize_approx
def test_mixing_matrix_rows_sum_to_one(seed, approx):
    rng = np.random.default_rng(seed)
    result = pr.profile(make_asymmetric_prior(rng), toys.make_dataset(rng, offset=2), approx)
    assert_allclose(result.mixing_matrix.sum(axis=1), 1, atol=1e-13)


PROFILE_SCRIPT = """
import sys, numpy as np, toys, pdfreweight as pr
from reference import compute_dense_covariance
rng = np.random.default_rng(0)
large = toys.make_dataset_arguments(rng, 20, 3001, 70, offset=0.2)
dense = toys.make_dataset_arguments(rng, 20, 613, 5)
few = toys.make_dataset(rng, n_eigenvectors=20, n_points=3)  # degenerate eigenvalues
data = [pr.Dataset(**large), pr.Dataset(**dense, covariance=compute_dense_covariance(dense))]
results = pr.profile(pr.Prior(20, 100), data), pr.profile(pr.Prior(20, 1), few, "linear")
np.save(sys.argv[1], np.hstack([r.apply(large["predictions"]) for r in results]))
print(pr.instruction_set())
"""


def test_thread_count_and_instruction_set_affect_only_rounding(tmp_path):
    outputs = []
    for threads, isa in [(1, "generic"), (2, "avx2"), (5, "avx512")]:
        environment = {
            "PDFREWEIGHT_THREADS": str(threads),
            "PDFREWEIGHT_ISA": isa,
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        selected_isa = subprocess.check_output(
            [sys.executable, "-c", PROFILE_SCRIPT, tmp_path / "out.npy"], env=os.environ | environment
        )
        assert isa != "generic" or selected_isa.strip() == b"generic"
        outputs.append(np.load(tmp_path / "out.npy"))
    for other in outputs[1:]:
        assert_allclose(other, outputs[0], rtol=0, atol=1e-9)
