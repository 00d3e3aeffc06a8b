"""Several data tables read as one measurement."""

import numpy as np
from numpy.testing import assert_allclose

import pdfreweight as pr
from command_inputs import BINNED_DATA


def test_joined_tables_share_systematics_and_accept_correlation(tmp_path):
    (tmp_path / "data.csv").write_text(BINNED_DATA)
    (tmp_path / "more.csv").write_text("x_low,x_high,value,uncorrelated,jes,lumi\n4,5,7,3,0.1,0.2\n")
    np.savetxt(tmp_path / "correlation.txt", 0.5 + 0.5 * np.eye(4))
    data = pr.read_measurement(
        [tmp_path / "data.csv", tmp_path / "more.csv"],
        correlation=tmp_path / "correlation.txt",
        scale=10,
        shared_sources=True,
    )
    assert data.source_names == ("lumi", "jes")
    assert_allclose(data.correlated, [[5, 0], [5, 0], [5, 0], [2, 1]])
    assert_allclose(data.covariance[2], [100, 100, 400, 300])
    assert data.bins["table"].tolist() == [1, 1, 1, 2]
