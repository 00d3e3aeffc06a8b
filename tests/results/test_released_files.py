"""Backward compatibility with the files in tests/released/VERSION, written by that release."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.catalogue import list_figures
from pdfreweight.reports.tables import build_tables
from pdfreweight.results.comparison import Run

RELEASES = sorted((Path(__file__).parents[1] / "released").glob("[0-9]*"))
RESULTS = [file for release in RELEASES for file in sorted(release.glob("*.json"))]


@pytest.mark.parametrize("file", RESULTS, ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_released_result_loads_and_plots(file):
    record, loaded = json.loads(file.read_text()), pr.load(file)
    assert loaded.record == record
    predictions = np.loadtxt(file.parent / "theory.csv", delimiter=",", skiprows=1).T
    assert_allclose(loaded.uncertainty(predictions).central, record["datasets"][0]["theory_after"])
    specs = list_figures([Run(loaded)], FigureOptions())
    figures = {spec.name: spec.draw() for spec in specs if spec.name != "coverage"}  # no kinematics
    assert ("weights-chi2" in figures) == ("weights" in record)
    bars = np.array(figures["data-1"].axes[0].containers[1][2][0].get_segments())
    assert_allclose(np.ptp(bars[:, :, 1], axis=1) / 2, record["datasets"][0]["uncorrelated"])
    assert "tensions" in [table.name for table in build_tables(loaded)]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_released_card_reproduces_mixing_matrix(release, command, tmp_path):
    command("run", shutil.copytree(release, tmp_path / "copy") / "card.yaml")
    expected, actual = pr.load(release / "profile.json"), pr.load(tmp_path / "copy/out")
    assert_allclose(actual.mixing_matrix, expected.mixing_matrix, atol=1e-10)


@pytest.mark.parametrize(
    ("file_name", "format_version"),
    [("0.1.0/stored-replicas.json", 1), ("format-2/reweight.json", 2), ("format-2/profile.json", 2)],
)
def test_released_replica_result_equals_new_fit(file_name, format_version):
    file = RELEASES[0].parent / file_name
    loaded, data = pr.load(file), pr.read_dataset(file.parent / "data.csv", file.parent / "theory.csv")
    computed = getattr(pr, loaded.method)(loaded.prior, data)
    assert loaded.record == json.loads(file.read_text())
    assert loaded.record["format_version"] == format_version
    assert_allclose(loaded.mixing_matrix, computed.mixing_matrix, atol=1e-12)
    assert_allclose(loaded.uncertainty(data.predictions).plus, computed.uncertainty(data.predictions).plus)
