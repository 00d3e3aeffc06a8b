"""The closed forms of data set impacts and tensions, compared with dense calculations."""

import numpy as np
import pytest
from scipy.linalg import block_diag

import pdfreweight as pr
from pdfreweight import studies

REPLICA_COUNT = 40
POINT_COUNTS = 1, 6, 15, 30, 60, 100  # on both sides of the sizes at which the method changes


def build_datasets(is_shared, first_error):
    rng, datasets = np.random.default_rng(3), []
    for index, point_count in enumerate(POINT_COUNTS):
        replicas = 10 + rng.normal(size=(REPLICA_COUNT, point_count))
        error = first_error if index == 0 else 2
        datasets.append(
            pr.Dataset(
                10 + rng.normal(size=point_count),
                np.vstack([replicas.mean(axis=0), replicas]),
                uncorrelated=np.full(point_count, error),
                correlated=error * rng.normal(size=(point_count, 2)),
                source_names=[f"own {index}", "common" if is_shared and index % 3 else f"other {index}"],
            )
        )
    return datasets


def solve_dense(datasets):
    """Return chi2, w and the constrained directions, from the covariance of all points."""
    predictions = np.hstack([data.predictions for data in datasets])
    slopes = (predictions[1:] - predictions[0]).T / np.sqrt(REPLICA_COUNT - 1)
    residuals = np.concatenate([data.values for data in datasets]) - predictions[0]
    names = np.concatenate([data.source_names for data in datasets])
    systematics = block_diag(*(data.correlated for data in datasets)) @ (names[:, None] == np.unique(names))
    covariance = np.diag(np.concatenate([data.uncorrelated for data in datasets]) ** 2)
    precision = np.linalg.inv(covariance + systematics @ systematics.T + slopes @ slopes.T)
    return (
        residuals @ precision @ residuals,
        slopes.T @ precision @ residuals,
        np.trace(slopes.T @ precision @ slopes),
    )


# The smaller errors make the first data set dominant, and then too precise for a downdate of any data set.
@pytest.mark.parametrize("first_error", [2, 1e-3, 1e-6])
@pytest.mark.parametrize("is_shared", [False, True])
def test_impacts_and_tensions_match_dense_covariance(is_shared, first_error):
    prior, datasets = pr.Prior(REPLICA_COUNT, error_type="replicas"), build_datasets(is_shared, first_error)
    impacts, tensions = (
        studies.dataset_impacts(pr.profile(prior, datasets)),
        studies.tensions(prior, datasets),
    )
    total_chi2, _, total_constrained = solve_dense(datasets)
    for index, impact in enumerate(impacts):
        chi2_alone, _, constrained_alone = solve_dense([datasets[index]])
        chi2_without, w_without, constrained_without = solve_dense(datasets[:index] + datasets[index + 1 :])
        with_prior, with_others = tensions[index], tensions[len(datasets) + index]
        assert impact.w_without == pytest.approx(w_without, abs=1e-8)
        assert impact.constrained_alone == pytest.approx(constrained_alone, abs=1e-8)
        assert impact.constrained_lost == pytest.approx(total_constrained - constrained_without, abs=1e-8)
        assert with_prior.chi2 == pytest.approx(chi2_alone, abs=1e-8)
        assert with_others.chi2 == pytest.approx(total_chi2 - chi2_without, abs=1e-8)
        assert with_prior.n_points == with_others.n_points == POINT_COUNTS[index]
