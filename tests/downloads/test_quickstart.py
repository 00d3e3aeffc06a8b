"""The tables in examples/quickstart agree with a convolution by PineAPPL and LHAPDF."""

import numpy as np
import pytest

from conftest import ROOT


@pytest.mark.parametrize("name", ["CT14nlo", "MMHT2014nlo68cl", "NNPDF30_nlo_as_0118"])
def test_table_matches_reference_predictions(cases, name):
    reference_name = "predictions.csv" if name == "CT14nlo" else f"predictions_{name}.csv"
    expected = np.loadtxt(
        cases / "atlas-w-7tev-2011-pineappl_CT14nlo" / reference_name, delimiter=",", skiprows=1
    )
    table = np.loadtxt(ROOT / f"examples/quickstart/atlas_w_{name}.csv", delimiter=",", skiprows=2)
    np.testing.assert_allclose(table[:, 2:], expected, rtol=1e-6)
