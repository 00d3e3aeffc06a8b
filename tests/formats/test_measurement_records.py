"""Immutability, validation and pickling of `Measurement` and `Predictions`."""

import copy
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
from pdfreweight.formats import Measurement, Predictions, read_predictions
from pdfreweight.model.measurement import join_measurements

TABLE = "x,value,uncorrelated,lumi:M\n1,10,1,0.5\n2,20,1.5,0.25\n"
HEPDATA = "#: name: T\nx,y,stat +,stat -\n1,10,1,-1\n2,-,,\n3,20,2,-2\n"
XFITTER = """&Data NData = 2 NColumn = 4 ColumnType = 'Bin', 'Sigma', 2*'Error'
 ColumnName = 'x', 'Sigma', 'stat', 'lumi' Percent = 2*true /
1 10 5 2
2 20 5 2
"""
NNPDF = {
    "metadata.yaml": """setname: A
implemented_observables:
- observable_name: Y
  ndata: 2
  data_central: d.yaml
  kinematics: {file: k.yaml}
  data_uncertainties: [u.yaml]
""",
    "d.yaml": "data_central: [10, 20]",
    "k.yaml": "bins: [{x: {mid: 1}}, {x: {mid: 2}}]",
    "u.yaml": "definitions: {stat: {treatment: MULT, type: UNCORR}}\nbins: [{stat: 1}, {stat: 1.5}]",
}
COPIERS = pytest.mark.parametrize(
    "copy_record",
    [lambda record: record, copy.deepcopy, lambda record: pickle.loads(pickle.dumps(record))],
    ids=["original", "deepcopy", "pickle"],
)


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory / next(iter(files))


@COPIERS
def test_measurement_is_immutable(copy_record):
    values, labels = np.array([1.0, 2]), {"value": "y"}
    data = Measurement(
        "a", values, values, np.eye(2), covariance=np.eye(2), bins={"x": values}, labels=labels
    )
    data = copy_record(data)
    labels.clear()
    assert data.labels == {"value": "y"}
    assert values.flags.writeable
    for array in data.values, data.uncorrelated, data.correlated, data.covariance, data.bins["x"]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    for mapping in data.bins, data.labels:
        with pytest.raises(TypeError):
            mapping["z"] = 0
    with pytest.raises(FrozenInstanceError):
        data.name = "b"


@COPIERS
def test_predictions_are_immutable(copy_record):
    predictions = copy_record(2 * Predictions(np.ones((3, 2)), {"x": np.ones(2)}, ("note",), np.ones(2)))
    assert (predictions.values.tolist(), predictions.notes) == ([[2, 2]] * 3, ("note",))
    for array in predictions.values, predictions.widths, predictions.bins["x"]:
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    with pytest.raises(TypeError):
        predictions.bins["z"] = np.ones(2)


def test_read_predictions_returns_writable_array(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((3, 2)))
    assert read_predictions(tmp_path / "a.npy").flags.writeable


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"values": np.ones((2, 1))}, r"values must have shape \(points,\)"),
        ({"uncorrelated": np.ones(3)}, r"uncorrelated must have shape \(2,\), got \(3,\)"),
        ({"correlated": np.ones((3, 1))}, r"correlated must have shape \(2, 1\)"),
        ({"covariance": np.ones((2, 3))}, r"covariance must have shape \(2, 2\)"),
        ({"bins": {"x": np.ones(1)}}, r"x must have shape \(2,\)"),
        ({"source_names": ("lumi",)}, "source_names must be empty or have one entry for each of the 0"),
        ({"correlated": np.eye(2), "multiplicative": (True,)}, "multiplicative must be empty"),
    ],
)
def test_measurement_rejects_inconsistent_shapes(fields, message):
    with pytest.raises(pr.InputError, match=message):
        Measurement("a", **{"values": np.ones(2)} | fields)


@pytest.mark.parametrize(
    "fields", [{"values": np.ones(2)}, {"bins": {"x": np.ones(3)}}, {"widths": np.ones(3)}]
)
def test_predictions_reject_inconsistent_shapes(fields):
    with pytest.raises(pr.InputError, match="must have shape"):
        Predictions(**{"values": np.ones((3, 2))} | fields)


@COPIERS
@pytest.mark.parametrize(
    "files",
    [{"a.csv": TABLE}, {"a.csv": HEPDATA}, {"a.dat": XFITTER}, NNPDF],
    ids=["table", "HEPData", "xFitter", "NNPDF"],
)
def test_copy_gives_same_uncertainties_at_prediction(tmp_path, files, copy_record):
    data, prediction = pr.read_measurement(write_files(tmp_path, files), scale=2), np.array([30.0, 25])
    expected, actual = data.evaluate_at(prediction), copy_record(data).evaluate_at(prediction)
    for name in ("values", "uncorrelated", "correlated", "source_names", "multiplicative", "notes"):
        assert_array_equal(getattr(actual, name), getattr(expected, name))


@COPIERS
def test_prediction_dependence_survives_all_transformations(tmp_path, copy_record):
    # The values are 10 and 20, with multiplicative uncorrelated uncertainties of 10% and 7.5%.
    source = write_files(tmp_path, NNPDF)
    write_files(tmp_path, {"rho.csv": "1,0.5\n0.5,1\n", "extra.csv": "7,0\n0,7\n", "pt.csv": "pt\n5\n6\n"})
    options = {"correlation": "rho.csv", "add_covariance": "extra.csv", "bins": "pt.csv"}
    data = pr.read_measurement(
        source, scale=2, axis_label="value=y", **{key: tmp_path / name for key, name in options.items()}
    )
    joined = join_measurements([data, data.select(np.array([False, True])).add_notes("last")])
    actual = copy_record(joined).evaluate_at(np.array([30.0, 80, 120]))
    assert_allclose(
        actual.covariance, [[3**2 + 7, 0.5 * 3 * 6, 0], [0.5 * 3 * 6, 6**2 + 7, 0], [0, 0, 9**2 + 7]]
    )
    assert actual.bins["pt"].tolist() == [5, 6, 6]
    assert (actual.labels, actual.notes[-1]) == ({"value": "y"}, "last")
