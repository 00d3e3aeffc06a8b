"""The matrix and bin helpers that several readers use."""

import numpy as np
import pytest

import pdfreweight as pr
from pdfreweight.formats import read_covariance
from pdfreweight.formats.bins import NOT_FOUND, find_bin_indices, find_bin_mismatches
from pdfreweight.formats.matrices import fill_from_transpose, fill_zero_triangle, mirror_triangle

MATRIX = np.array([[1.0, 2], [3, 4]])


def test_mirror_triangle():
    assert mirror_triangle(MATRIX, "lower").tolist() == [[1, 3], [3, 4]]
    assert mirror_triangle(MATRIX, "upper").tolist() == [[1, 2], [2, 4]]


def test_fill_zero_triangle_keeps_full_matrix():
    assert fill_zero_triangle(np.tril(MATRIX)).tolist() == [[1, 3], [3, 4]]
    assert fill_zero_triangle(np.triu(MATRIX)).tolist() == [[1, 2], [2, 4]]
    assert fill_zero_triangle(MATRIX).tolist() == MATRIX.tolist()


def test_fill_from_transpose():
    assert fill_from_transpose(MATRIX, MATRIX == 2).tolist() == [[1, 3], [3, 4]]


@pytest.mark.parametrize(("asymmetry", "is_accepted"), [(1e-5, True), (5e-5, False)])
def test_reader_and_core_have_same_symmetry_threshold(tmp_path, asymmetry, is_accepted):
    covariance = np.array([[1, 0.5], [0.5 + asymmetry, 1]])
    np.save(tmp_path / "c.npy", covariance)
    for check in (
        lambda: read_covariance(tmp_path / "c.npy"),
        lambda: pr.Dataset([1, 2], np.ones((3, 2)), covariance=covariance),
    ):
        if is_accepted:
            assert len(check()) == 2
        else:
            with pytest.raises(pr.InputError, match="not symmetric"):
                check()


def test_find_bin_indices():
    assert find_bin_indices("bca", {"a": 0, "b": 1}).tolist() == [1, NOT_FOUND, 0]


@pytest.mark.parametrize(
    ("edges", "reference_edges"),
    [
        ([[1.0009, 2.003]], [[1, 2]]),
        ([[0.5, 2.1]], [[0, 1], [1, 2]]),
        ([[0, 1], [1, 2]], [[0.5, 2.1]]),
        ([[0.01, 1.1], [1, 2]], [[0, 1], [1, 2]]),
    ],
    ids=["values", "value in interval", "interval around value", "intervals"],
)
def test_find_bin_mismatches_allows_rounding(edges, reference_edges):
    assert find_bin_mismatches(tuple(np.array(edges)), tuple(np.array(reference_edges))).tolist() == [1]
