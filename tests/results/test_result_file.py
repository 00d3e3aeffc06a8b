"""`result.json` as the command writes it, and `pr.load`."""

import json

import numpy as np
import pytest

import pdfreweight as pr
from command_inputs import build_input_arguments, run_and_read_record
from pdfreweight.results.record import encode_record


@pytest.mark.parametrize("method", ["profile", "reweight"])
def test_loaded_result_applies_to_new_observables(command, dijets, tmp_path, method):
    run_and_read_record(command, tmp_path, method, *build_input_arguments(dijets), "--delta-chi2", 1000)
    loaded, pdf = pr.load(tmp_path), pr.PDFSet("CT14nlo")
    data = pr.read_dataset(dijets / "data.csv", dijets / "predictions.csv")
    computed, gluon = getattr(pr, method)(pdf.prior(1000), data), pdf.xf(21, [0.01, 0.3], 50)
    np.testing.assert_allclose(loaded.uncertainty(gluon), computed.uncertainty(gluon), rtol=1e-12)
    assert loaded.chi2_after == computed.chi2_after
    assert loaded.original_set().name == "CT14nlo"


def test_load_error_names_corrupt_file(command, dijets, tmp_path):
    record = run_and_read_record(command, tmp_path, "profile", *build_input_arguments(dijets))
    del record["mixing"]["matrix"]
    (tmp_path / "result.json").write_text(json.dumps(record))
    with pytest.raises(pr.InputError, match=r"result\.json is damaged"):
        pr.load(tmp_path)


def test_json_round_trips_floats_exactly():
    bits = np.random.default_rng(0).integers(0, 2**64, 5000, dtype=np.uint64).view(float)
    numbers = np.r_[bits[np.isfinite(bits)], 0, -0.0, 1, 1e15, 1e22, 5e-324, -2.2250738585072014e-308]
    entries = {"a": [{"b": np.stack([numbers, numbers]).T}], "none": np.empty(0), "inputs": {}}
    record = json.loads(encode_record(entries))
    assert np.array(record["a"][0]["b"])[:, 1].tobytes() == numbers.tobytes()
    assert {type(x) for x, _ in record["a"][0]["b"]} == {float}
    assert record["none"] == []
