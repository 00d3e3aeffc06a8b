"""A point with an infinite error is equivalent to an absent one, but retains its array entries."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight import studies

PRIOR = pr.Prior(5, 1)
IS_FINITE = np.arange(12) % 3 == 1


def make_masked_and_reduced_datasets(with_covariance):
    arguments = toys.make_dataset_arguments(np.random.default_rng(1))
    reduced = {
        key: array[..., IS_FINITE] if key == "predictions" else array[IS_FINITE]
        for key, array in arguments.items()
    }
    arguments["uncorrelated"] = np.where(IS_FINITE, arguments["uncorrelated"], np.inf)
    if with_covariance:
        arguments["covariance"], reduced["covariance"] = (0.1 * (np.eye(n) + 0.5) for n in (12, 4))
    return pr.Dataset(**arguments), pr.Dataset(**reduced)


@pytest.mark.parametrize("with_covariance", [False, True])
def test_masked_points_do_not_count(with_covariance):
    masked, reduced = make_masked_and_reduced_datasets(with_covariance)
    result, expected = pr.profile(PRIOR, masked), pr.profile(PRIOR, reduced)
    assert (result.n_data, result.datasets[0].n_data, result.datasets[0].n_points) == (4, 4, 12)
    assert_allclose(result.w, expected.w)
    assert str(result) == str(expected)
    tension, expected_tension = (studies.tensions(PRIOR, data)[-1] for data in (masked, reduced))
    assert (tension.n_points, tension.p_value) == (4, pytest.approx(expected_tension.p_value))


def test_fully_masked_dataset_has_no_chi2_per_point():
    masked, reduced = make_masked_and_reduced_datasets(with_covariance=False)
    result = pr.profile(PRIOR, [reduced, masked.replace(uncorrelated=np.inf)])
    assert result.n_data == 4
    assert "no point has a finite error" in str(result)
    assert result.verdict.trust == pr.profile(PRIOR, reduced).verdict.trust


def test_stored_result_retains_every_point(run_line, tmp_path):
    np.save(tmp_path / "points.npy", [[10, 1], [20, np.inf], [30, 2]])
    np.save(tmp_path / "members.npy", np.outer([1.1, 1.2, 1], [10, 20, 30]))
    line = "profile --error-type hessian --delta-chi2 1 --data points.npy --theory members.npy --out study"
    assert "(2 points)" in run_line(line)
    (fit,) = pr.load(tmp_path / "study").datasets
    assert (fit.n_data, len(fit.pulls)) == (2, 3)

    # Earlier releases stored the total point count as n_data.
    file = tmp_path / "study" / "result.json"
    record = json.loads(file.read_text())
    record["n_data"] = record["datasets"][0]["n_data"] = 3
    file.write_text(json.dumps(record))
    assert pr.load(file).datasets[0].n_points == 3
