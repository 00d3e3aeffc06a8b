"""The report of a loaded or unpickled result, and of the results that earlier releases stored."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure

import pdfreweight as pr
import toys
from conftest import ROOT
from pdfreweight import plots
from pdfreweight.reports import figure_files

RELEASED_RESULTS = sorted(ROOT.glob("tests/released/[0-9]*/*.json"))


@pytest.fixture(autouse=True)
def reduce_resolution(monkeypatch):
    monkeypatch.setattr(figure_files, "DPI", 50)


def write_complete_report(result, directory, **options):
    (omission,) = pr.write_report(result, directory, **options)
    assert "coverage could not be drawn: x and Q2 are unknown" in omission  # the toy data lack kinematics
    return {str(file.relative_to(directory)): file.read_bytes() for file in directory.rglob("*.*")}


def make_dataset(pdf):
    """Build a data set with a correlated systematic, a text column and an open bin."""
    gluon = pdf.xf(21, np.geomspace(1e-3, 0.3, 4), 10)
    bins = {
        "channel": ["e", "mu", "e", "mu"],
        "pt_low": [10, 10, 20, 20],
        "pt_high": [20, 20, np.inf, np.inf],
    }
    uncertainties = {"uncorrelated": 0.05 * gluon[0], "correlated": 0.02 * gluon[0]}
    return pr.Dataset(1.02 * gluon[0], gluon, bins=bins, name="jets", **uncertainties)


@pytest.mark.parametrize(
    ("method", "error_type", "options", "expected_figure"),
    [
        ("profile", "hessian", {}, "eigenvector-shifts"),
        ("reweight", "replicas", {}, "weights-chi2"),
        ("reweight", "hessian", {"replicas": 500}, "alpha"),
    ],
    ids=["profile", "stored-replicas", "drawn-replicas"],
)
def test_computed_loaded_and_unpickled_results_give_identical_reports(
    tmp_path, method, error_type, options, expected_figure
):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 11, {"ErrorType": error_type}))
    computed = getattr(pr, method)(pdf.prior(1), make_dataset(pdf), **options)
    expected = write_complete_report(computed, tmp_path / "computed", q=10)
    assert {f"figures/{name}.png" for name in ("data-1", "pdf-ratios", expected_figure)} < set(expected)

    computed.save(tmp_path / "saved")
    restored = {"loaded": pr.load(tmp_path / "saved"), "unpickled": pickle.loads(pickle.dumps(computed))}
    for name, result in restored.items():
        actual = write_complete_report(result, tmp_path / name, q=10)
        assert actual.keys() == expected.keys()
        assert [path for path in expected if actual[path] != expected[path]] == []


@pytest.mark.parametrize("file", RELEASED_RESULTS, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_released_result_gives_complete_report(file, tmp_path):
    files = write_complete_report(pr.load(file), tmp_path)
    assert {"figures/data-1.png", "figures/nuisance-pulls.png", "tables/tensions.csv"} < set(files)


def test_weight_plot_names_key_that_released_result_lacks():
    result = pr.load(ROOT / "tests/released/0.1.0/drawn-replicas.json")
    with pytest.raises(pr.InputError, match="no 'sample_chi2'.*run the analysis again"):
        plots.weight_distribution(result, ax=Figure())
