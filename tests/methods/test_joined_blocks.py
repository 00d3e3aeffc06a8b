"""Joined tables that are stored as blocks, against their dense matrices."""

import pickle
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
import toys
from dense_solution import PRIOR, assert_matches_dense_solution, make_dataset
from pdfreweight.model import block_matrix
from pdfreweight.model.block_matrix import BlockMatrix
from pdfreweight.model.measurement import Measurement, join_measurements


def make_joined_measurement(table_count, has_covariance, point_count=6):
    rng, tables, predictions = np.random.default_rng(6), [], []
    for i in range(table_count):
        names = (f"own {i}", "lumi", f"pair {i // 2}", f"other {i}")
        arguments = toys.make_dataset_arguments(rng, n_points=point_count, n_sources=4, curvature=0)
        predictions.append(arguments.pop("predictions"))
        if has_covariance and i != 1:
            factor = 0.1 * rng.normal(size=(point_count, point_count))
            arguments["covariance"] = factor @ factor.T
        tables.append(Measurement(f"table {i}", **arguments, source_names=names))
    return join_measurements(tables), np.hstack(predictions)


@pytest.mark.parametrize("has_covariance", [False, True])
@pytest.mark.parametrize(
    "rows", [np.arange(48), np.r_[2:9, 24:48], np.arange(48)[::-1], np.r_[0:48:2, 1:48:2]], ids=range(4)
)
def test_joined_blocks_match_dense_join(monkeypatch, has_covariance, rows):
    dense, predictions = make_joined_measurement(8, has_covariance)
    monkeypatch.setattr(block_matrix, "MAX_DENSE_SIZE", 0)
    blocked, _ = make_joined_measurement(8, has_covariance)
    assert isinstance(blocked.correlated, BlockMatrix)
    assert isinstance(dense.correlated, np.ndarray)
    assert_array_equal(blocked.correlated @ blocked.correlated.T, dense.correlated @ dense.correlated.T)

    other = make_dataset(np.random.default_rng(7), 5, ["pair 1", "own 7", "extra"])
    dense_data, blocked_data = (
        data.select(rows).scale(2).with_predictions(2 * predictions[:, rows], weight=3)
        for data in (dense, blocked)
    )
    blocked_data = pickle.loads(pickle.dumps(blocked_data))
    assert_array_equal(blocked_data.correlated, dense_data.correlated)
    assert_array_equal(blocked_data.covariance, dense_data.covariance)
    assert_allclose(blocked_data.errors, dense_data.errors)
    result = assert_matches_dense_solution([blocked_data, other])
    expected = pr.profile(PRIOR, [dense_data, other], "linear")
    assert result.nuisances.names == expected.nuisances.names
    for fit, expected_fit in zip(result.datasets, expected.datasets, strict=True):
        assert fit.chi2_before == pytest.approx(expected_fit.chi2_before)
        assert fit.chi2_after == pytest.approx(expected_fit.chi2_after)
        assert_allclose(fit.pulls, expected_fit.pulls, atol=1e-9)
        assert_allclose(fit.shifted_data, expected_fit.shifted_data)


def test_joined_blocks_give_parameter_errors_of_dense_join(monkeypatch):
    monkeypatch.setattr(block_matrix, "MAX_DENSE_SIZE", 0)
    blocked, predictions = make_joined_measurement(8, has_covariance=True)
    blocked = replace(blocked, multiplicative=tuple(name == "lumi" for name in blocked.source_names))
    dense = replace(blocked, correlated=np.array(blocked.correlated), covariance=np.array(blocked.covariance))
    slope = np.linspace(-1, 1, len(dense))
    parameter = pr.Parameter("mass", 0, templates={-1: predictions[0] - slope, 1: predictions[0] + slope})
    actual, expected = (
        pr.profile(PRIOR, data.with_predictions(predictions), "linear", parameters=[parameter])
        for data in (blocked, dense)
    )
    assert_allclose(actual.parameters["mass"], expected.parameters["mass"], rtol=1e-7)


def test_joined_tables_allocate_no_dense_matrix():
    tracemalloc.start()
    try:
        data, predictions = make_joined_measurement(200, has_covariance=True, point_count=20)
        rows = np.arange(len(data)) % 7 > 0
        pr.profile(PRIOR, data.select(rows).scale(2).with_predictions(2 * predictions[:, rows]), "linear")
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 8 * len(data) * data.n_sources  # the dense systematics; the covariance is larger
