"""The command line interface, with the synthetic inputs of the demo."""

import json
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from command_inputs import DATA_FLAGS, PRIOR_FLAGS
from pdfreweight.cli import main


@pytest.fixture(scope="module")
def demo_inputs(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("demo")
    assert main(["demo", "--out", str(output_directory)]) == 0
    return output_directory / "synthetic-input"


@pytest.fixture
def data_arguments(demo_inputs):
    return ["--data", demo_inputs / "data.csv", "--theory", demo_inputs / "predictions.csv"]


def read_record(output_directory):
    return json.loads((output_directory / "result.json").read_text())


def test_demo_is_labelled_synthetic_and_reduces_gluon_uncertainty(command, demo_inputs, open_in_lhapdf):
    assert "synthetic" in command("demo", "--out", demo_inputs.parent)
    record = read_record(demo_inputs.parent)
    assert (record["format_version"], record["n_data"], record["verdict"]["trust"]) == (1, 20, "reliable")
    old, new = (
        pr.PDFSet(demo_inputs / "SyntheticPDF"),
        open_in_lhapdf(demo_inputs.parent / record["written_set"]),
    )
    after = new.uncertainty([member.xfxQ(21, 0.3, 100) for member in new.mkPDFs()], -1)
    assert after.errsymm < 0.5 * old.uncertainty(old.xf(21, 0.3, 100)).symmetric


def test_profile_without_set_accepts_text_and_binary_inputs(command, demo_inputs, data_arguments, tmp_path):
    prior_arguments = ["--error-type", "hessian", "--delta-chi2", 10]
    command("profile", *data_arguments, *prior_arguments, "--out", tmp_path / "text")
    dataset = pr.read_dataset(demo_inputs / "data.csv", demo_inputs / "predictions.csv")
    np.save(tmp_path / "theory.npy", dataset.predictions)
    arrays = {key: getattr(dataset, key) for key in ("values", "uncorrelated", "correlated")}
    np.savez(tmp_path / "data.npz", **arrays, multiplicative=[True, False])
    command(
        "profile",
        "--data",
        tmp_path / "data.npz",
        "--theory",
        tmp_path / "theory.npy",
        *prior_arguments,
        "--out",
        tmp_path / "binary",
    )
    assert (
        read_record(tmp_path / "text")["w"]
        == read_record(tmp_path / "binary")["w"]
        == read_record(demo_inputs.parent)["w"]
    )
    assert [path.name for path in (tmp_path / "text").iterdir()] == ["result.json"]


@pytest.mark.parametrize("method", ["profile", "reweight"])
def test_run_without_output_directory_only_prints(command, data_arguments, method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = [method, *data_arguments, "--error-type", "hessian", "--delta-chi2", 10]
    output = command(*arguments)
    assert "chi2 per point" in output
    assert "Nothing was written" in output
    assert "give --out" in command(*arguments, "--report", status=2)
    assert not list(tmp_path.iterdir())


def test_dataset_options_apply_to_preceding_dataset(command, demo_inputs, data_arguments, tmp_path):
    data = pr.read_measurement(demo_inputs / "data.csv")
    np.savetxt(tmp_path / "second.csv", 1.01 * data.values, header="value", comments="")
    np.savetxt(tmp_path / "c.txt", np.diag(data.total_uncertainty**2))
    extra_arguments = ["--covariance", tmp_path / "c.txt", "--data-weight", 3]
    command(
        "profile",
        *data_arguments,
        "--data",
        tmp_path / "second.csv",
        *data_arguments[2:],
        *extra_arguments,
        "--error-type",
        "hessian",
        "--delta-chi2",
        10,
        "--out",
        tmp_path,
    )
    first, second = read_record(tmp_path)["datasets"]
    assert (first["weight"], second["weight"]) == (1, 3)
    assert_allclose(second["chi2_after"], np.sum(np.square(second["pulls"])))


def test_info_describes_data_predictions_and_set(command, demo_inputs):
    measurement = json.loads(command("info", demo_inputs / "data.csv", "--json"))
    assert (measurement["n_data"], measurement["sources"]) == (20, ["luminosity", "energy_scale"])
    assert json.loads(command("info", demo_inputs / "predictions.csv", "--json"))["n_members"] == 13
    assert "0 central, 1-12 eigenvector" in command("info", demo_inputs / "SyntheticPDF")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--pdf, or its kind with --error-type"),
        (["--pdf", "SET"], "tolerance is not known"),
        (["--pdf", "NoSuchSet"], "cannot find the PDF set"),
        (["--pdf", "SET", "--delta-chi2", "nan"], "finite and positive"),
        (["--pdf", "SET", "--delta-chi2", 1, "--approx", "cubic"], "--tolerances"),
        (["--pdf", "SET", "--delta-chi2", 1, "--name", "../up"], "cannot name a set"),
        (["--pdf", "SET", "--delta-chi2", 1, "--name", "two words"], "cannot name a PDF set"),
        (["--pdf", "SET", "--delta-chi2", 1, "--data", "more.csv"], "2 --data but 1 --theory"),
        (["--pdf", "SET", "--delta-chi2", 1, "--covariance", "none.csv"], "none.csv"),
        (["--pdf", "SET", "--delta-chi2", 1, "--threads", 0], "threads"),
        (["--error-type", "hessian+as+", "--delta-chi2", 1], "without a name"),
    ],
)
def test_invalid_input_prints_one_line_and_writes_nothing(
    command, demo_inputs, data_arguments, tmp_path, options, message
):
    options = [demo_inputs / "SyntheticPDF" if option == "SET" else option for option in options]
    assert message in command("profile", *data_arguments, *options, "--out", tmp_path / "a" / "b", status=2)
    assert not list(tmp_path.iterdir())


def test_existing_result_is_replaced_only_with_overwrite(command, demo_inputs, data_arguments, tmp_path):
    arguments = [
        "profile",
        *data_arguments,
        "--pdf",
        demo_inputs / "SyntheticPDF",
        "--out",
        tmp_path,
        "--name",
        "New",
    ]
    command(*arguments, "--delta-chi2", 10)
    before = toys.read_directory_contents(tmp_path)
    assert "--overwrite" in command(*arguments, "--delta-chi2", 1, status=2)
    assert "another run" in command("demo", "--out", tmp_path, status=2)
    assert toys.read_directory_contents(tmp_path) == before
    command(*arguments, "--delta-chi2", 1, "--overwrite")
    assert (
        read_record(tmp_path)["settings"]["delta_chi2"] == pr.PDFSet(tmp_path / "New").prior().delta_chi2 == 1
    )


def test_help_does_not_import_numpy():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pdfreweight", "--help"], capture_output=True, text=True
    )
    assert "profile" in process.stdout
    assert "argparse" in process.stderr
    assert "numpy" not in process.stderr


def test_option_between_two_datasets_is_rejected(run_line, capsys):
    with pytest.raises(SystemExit):
        run_line(
            f"profile --theory theory.csv {DATA_FLAGS} --theory-scale 2 "
            f"--data other.csv {PRIOR_FLAGS} --out out"
        )
    assert "either of two data sets" in capsys.readouterr().err
