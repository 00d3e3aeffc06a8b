"""`read_dataset` and `read_measurement` record their files and options."""

import hashlib
import json

import numpy as np
import pytest

import pdfreweight as pr

FILES = {
    "data.csv": "value,uncorrelated\n10,1\n20,1\n",
    "theory.csv": "0,1,2\n10.5,11,9\n20.5,21,19\n",
    "last_point.csv": "0,1,2\n20.5,21,19\n",
    "bins.csv": "pt\n5\n6\n",
    "extra.csv": "2,0.5\n0.5,2\n",
    "rho.csv": "1,0.5\n0.5,1\n",
    "k.csv": "1.1\n1.2\n",
}


@pytest.fixture(autouse=True)
def _write_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)


def list_checksums(files):
    return tuple(tuple(file.to_record().values()) for file in files)


def describe_files(directory, *names):
    return tuple((str(directory / name), hashlib.sha256(FILES[name].encode()).hexdigest()) for name in names)


def test_read_dataset_records_files_options_and_selected_points(tmp_path):
    options = {"bins": "bins.csv", "add_covariance": "extra.csv", "k_factors": "k.csv", "own_sources": True}
    origin = pr.read_dataset(
        "data.csv",
        "a=theory.csv",
        name="jets",
        weight=np.float32(2),
        cuts="pt > 5",
        correlation=tmp_path / "rho.csv",
        **options,
    ).origin
    assert list_checksums(origin.data_files) == describe_files(tmp_path, "data.csv")
    assert list_checksums(origin.theory_files) == describe_files(tmp_path, "theory.csv")
    assert list_checksums(origin.other_files) == describe_files(
        tmp_path, "bins.csv", "extra.csv", "rho.csv", "k.csv"
    )
    expected = options | {
        "label": "jets",
        "weight": 2,
        "cuts": ["pt > 5"],
        "correlation": [str(tmp_path / "rho.csv")],
    }
    assert origin.options == json.loads(json.dumps(origin.options)) == expected
    assert (origin.selected_points.tolist(), origin.grid_model) == ([False, True], None)


def test_array_option_is_recorded_as_list():
    origin = pr.read_dataset("data.csv", "theory.csv", k_factors=np.array([1.5, 2])).origin
    assert (origin.options, origin.other_files) == ({"k_factors": [1.5, 2]}, ())


@pytest.mark.parametrize(
    ("theory", "cuts"), [("theory.csv", ()), ("theory.csv", "point > 0"), ("last_point.csv", "point > 1")]
)
def test_selected_points_is_none_if_no_prediction_is_cut(theory, cuts):
    assert pr.read_dataset("data.csv", theory, cuts=cuts).origin.selected_points is None


def test_measurement_passes_its_origin_to_dataset(tmp_path):
    origin = pr.read_measurement("data.csv", scale=2).with_predictions(np.ones((3, 2))).origin
    assert list_checksums(origin.data_files) == describe_files(tmp_path, "data.csv")
    assert (origin.theory_files, origin.options) == ((), {"scale": 2})
