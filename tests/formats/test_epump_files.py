"""The readers of ePump's data and theory files."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from epump_toys import ABSOLUTE, JOB, PERCENT, THEORY, compute_expected_chi2
from pdfreweight.formats.epump import read_data, read_theory
from pdfreweight.options.reading import ReadOptions


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_file


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (ABSOLUTE + "Correlation Matrix\n1 0.5\n0.5 1\n", [[14, 7], [7, 18]]),
        (ABSOLUTE + "correlation matrix\n1 0\n0.5 1\n", [[14, 7], [7, 18]]),
        (ABSOLUTE + "*\na b rho\n1 1 1\n1 2 0.5\n2 2 1\n", [[14, 7], [7, 18]]),
        ("values\n20\n40\nCovariance\n2 1 1 1\n", [[2, 1], [1, 1]]),
        ("values\n20\n40\nInverse\n1\n1\n-1\n2\n2\n", [[2, 1], [1, 1]]),
        ("columns\n0 1 2 3\npoints\n20 3 4\n40 1 0\n", [[25, 0], [0, 1]]),
    ],
)
def test_error_type_is_inferred_from_layout(write_file, text, expected):
    data = read_data(write_file("x.data", text), ReadOptions())
    covariance = np.zeros((2, 2)) if data.covariance is None else data.covariance
    if data.uncorrelated is not None:
        covariance = covariance + np.diag(data.uncorrelated**2)
    if data.correlated is not None:
        covariance = covariance + data.correlated @ data.correlated.T
    assert data.values.tolist() == [20, 40]
    assert_allclose(covariance, expected)


def test_types_1_and_4_require_epump_type_or_in_file(write_file):
    file = write_file("x.data", PERCENT)
    theory = read_theory(write_file("x.theory", THEORY)).values

    def fit_total_chi2(**options):
        result = pr.profile(pr.Prior(1, 1), read_data(file, ReadOptions(**options)).with_predictions(theory))
        return result.chi2_after + result.penalty

    write_file("MANIFEST.in", "include x.data\n")
    with pytest.raises(pr.InputError, match="`epump_type=1`"):
        fit_total_chi2()
    assert "does not say" in read_data(file, ReadOptions(describing=True)).notes[-1]
    assert_allclose(fit_total_chi2(epump_type=1), compute_expected_chi2([1, -2.5]))
    write_file("a.in", JOB)
    assert_allclose(fit_total_chi2(), compute_expected_chi2([2, -2]))
    write_file("b.in", JOB.replace("Y 4", "Y 1"))
    with pytest.raises(pr.InputError, match="disagree"):
        fit_total_chi2()


def test_long_theory_file_has_bounded_memory_and_exact_error_lines(write_file):
    values = np.arange(150_000).reshape(3, -1)
    text = "column\n1\n" + "".join("member\n\n" + "".join(f"{x}d0\n" for x in row) for row in values.tolist())
    path = write_file("x.theory", text)
    tracemalloc.start()
    try:
        assert np.array_equal(read_theory(path).values, values)
        assert tracemalloc.get_traced_memory()[1] < 80 * values.size
    finally:
        tracemalloc.stop()
    with pytest.raises(pr.InputError, match="line 120009: '12,5' is not a number"):
        read_theory(write_file("x.theory", text.replace("\n120000d0", "\n12,5")))
