"""The number grammar that the ePump and xFitter readers share."""

import numpy as np
import pytest

from pdfreweight import InputError
from pdfreweight.formats import fortran_numbers


def test_all_exponent_forms_are_parsed():
    cells = ["1.5D+1", "2d-3", "3.0-101", "4.+002", "-5E0"]
    assert fortran_numbers.parse_finite_numbers(cells, "x").tolist() == [15, 2e-3, 3e-101, 400, -5]


@pytest.mark.parametrize("cell", ["1_2", "100-200", "1,5", "nan", "1.0+101"])
def test_invalid_cell_is_rejected_by_both_parsers(cell):
    with pytest.raises(InputError) as error:
        fortran_numbers.parse_finite_numbers(["1", cell], "x, line 3")
    assert f"x, line 3: '{cell}' is not a number" in str(error.value)
    assert fortran_numbers.load_regular_table([f"1 {cell}"]) is None


def test_adjacent_numbers_are_split_but_exponents_are_not():
    cells = fortran_numbers.split_adjacent_numbers("1-0.25-100.5 2.0-101 3e-2")
    np.testing.assert_array_equal(fortran_numbers.parse_numbers(cells), [1, -0.25, -100.5, 2e-101, 0.03])
