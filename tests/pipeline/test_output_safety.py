"""No run loses a user's file, leaves a stale set, or puts a directory into a report."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

import pdfreweight as pr
import toys


@pytest.fixture
def config(tmp_path):
    directory = tmp_path / "private dir"
    dataset = toys.make_gluon_dataset(pr.PDFSet(toys.write_set(directory / "Toy")))
    table = np.column_stack([dataset.values, dataset.uncorrelated])
    np.savetxt(directory / "data.csv", table, delimiter=",", header="value,stat", comments="")
    np.savetxt(directory / "extra.csv", np.diag(dataset.uncorrelated**2), delimiter=",")
    np.save(directory / "theory.npy", dataset.predictions)
    files = {"data": "data.csv", "theory": "theory.npy", "add_covariance": "extra.csv"}
    datasets = [{key: directory / name for key, name in files.items()}]
    return pr.RunConfig(
        pdf=directory / "Toy", delta_chi2=4, datasets=datasets, out=tmp_path / "out", overwrite=True
    )


def list_flags(config):
    dataset = config.datasets[0]
    return (
        "--pdf",
        config.pdf,
        "--delta-chi2",
        4,
        "--data",
        *dataset.data,
        "--theory",
        *dataset.theory,
        "--out",
        config.out,
    )


def test_overwrite_removes_the_set_of_another_name(command, config):
    pr.run_analysis(config, name="First")
    assert "Removed the set" in command("profile", *list_flags(config), "--name", "Second", "--overwrite")
    assert sorted(os.listdir(config.out)) == ["Second", "result.json"]
    pr.run_analysis(config, pdf=None, error_type="hessian")
    assert os.listdir(config.out) == ["result.json"]


def test_overwrite_removes_further_sets(config):
    dataset = config.datasets[0].replace(other_theory=config.datasets[0].theory)
    pr.run_analysis(
        config, name="New", datasets=[dataset], other_set=config.pdf, other_role="fitted", other_delta_chi2=3
    )
    assert sorted(os.listdir(config.out)) == ["New", "Toy_profiled", "result.json"]
    pr.run_analysis(config, name="New")
    assert sorted(os.listdir(config.out)) == ["New", "result.json"]


def test_overwrite_keeps_the_set_that_is_the_input(config, tmp_path):
    pr.run_analysis(config, name="First")
    options = {"method": "convert", "kind": "symmetric", "pdf": tmp_path / "out/First", "name": "Second"}
    pr.run_analysis(options, out=config.out, overwrite=True)
    assert sorted(os.listdir(config.out)) == ["First", "Second", "result.json"]


def test_save_removes_only_the_sets_of_the_replaced_result(config, tmp_path):
    pr.run_analysis(config, name="First").save(config.out, overwrite=True)
    assert (tmp_path / "out/First").is_dir()
    other = pr.run_analysis(config, out=None, delta_chi2=9)
    other.save(config.out, overwrite=True)
    assert os.listdir(config.out) == ["result.json"]

    pr.run_analysis(config, name="First")
    os.utime(tmp_path / "out/result.json", (0, 0))
    other.write(config.pdf, tmp_path / "out/First", overwrite=True)
    other.save(config.out, overwrite=True)
    assert (tmp_path / "out/First").is_dir()


@pytest.mark.parametrize("name", ["First", "Second"])
@pytest.mark.parametrize(
    "edit", [lambda text: text + "SetIndex: 7\n", lambda text: text.replace("after", "with")]
)
def test_edited_set_is_neither_replaced_nor_removed(config, tmp_path, name, edit):
    pr.run_analysis(config, name="First")
    info_file = tmp_path / "out/First/First.info"
    info_file.write_text(edit(info_file.read_text()))
    before = toys.read_directory_contents(tmp_path)
    with pytest.raises(pr.InputError, match="First.info was edited"):
        pr.run_analysis(config, name=name)
    assert toys.read_directory_contents(tmp_path) == before


def test_edited_result_cannot_name_a_directory_elsewhere(config, tmp_path):
    pr.run_analysis(config, out=tmp_path / "other", name="First")
    pr.run_analysis(config, name="First")
    file = tmp_path / "out/result.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"written_set": "../other/First"}))
    pr.run_analysis(config, name="First")
    assert (tmp_path / "other/First").is_dir()


@pytest.mark.parametrize("name", ["predictions.csv", "SyntheticPDF/SyntheticPDF.info"])
def test_demo_keeps_edited_inputs(command, tmp_path, name, monkeypatch):
    monkeypatch.setattr("pdfreweight.reports.writing.has_plot_extra", lambda: False)
    command("demo", "--out", tmp_path)
    file = tmp_path / "synthetic-input" / name
    file.write_text(file.read_text() + "# a note\n")
    assert "was edited" in command("demo", "--out", tmp_path, status=2)
    assert file.read_text().endswith("# a note\n")


def test_report_has_no_directories_and_ignores_matplotlib_settings(config, tmp_path):
    import matplotlib

    with matplotlib.rc_context({"text.usetex": True, "font.size": 40}):
        result = pr.run_analysis(config, report=True, study="tension")
    (tmp_path / "private dir").rename(tmp_path / "moved")
    assert len(pr.write_report(result, tmp_path / "without set")) == 1
    for directory in "out", "without set":
        files = [
            file for file in (tmp_path / directory).rglob("*") if file.suffix in (".html", ".csv", ".tex")
        ]
        assert "extra.csv" in (tmp_path / directory / "tables/inputs.csv").read_text()
        for file in files:
            assert "pytest-" not in file.read_text(), file
            assert "private dir" not in file.read_text(), file


@pytest.mark.parametrize("flag", ["--delta-chi2", "--eigenvectors"])
def test_single_valued_flag_cannot_be_given_twice(command, config, capsys, flag):
    with pytest.raises(SystemExit, match="2"):
        command("profile", *list_flags(config), "--eigenvectors", 1, flag, "7")
    assert f"{flag} is given twice" in capsys.readouterr().err


def test_conversion_takes_one_set(command, capsys):
    with pytest.raises(SystemExit, match="2"):
        command("convert", "symmetric", "--pdf", "A", "--pdf", "B", "--out", "out")
    assert "--pdf is given twice" in capsys.readouterr().err


def test_names_that_the_locale_cannot_encode_are_printed(config):
    names = "--data-name", "\N{GREEK SMALL LETTER ETA} asymmetry", "--cut", "point > 1"
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    arguments = [sys.executable, "-m", "pdfreweight", "profile", *map(str, list_flags(config)), *names]
    assert (
        b"\\u03b7 asymmetry"
        in subprocess.run(arguments, env=environment, capture_output=True, check=True).stdout
    )


def test_oversized_result_is_rejected_unread(tmp_path):
    with open(tmp_path / "result.json", "wb") as file:
        file.truncate(5 * 2**30)
    with pytest.raises(pr.InputError, match="limit of 4 GiB"):
        pr.load(tmp_path)
