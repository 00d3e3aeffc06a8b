"""ePump and xFitter inputs as a `RunConfig`, and the results that their commands store."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.results.mixing import Compression
from toys import write_set

RELEASED = Path(__file__).parents[1] / "released/peer-commands"
RUNS = {  # the translation, its input, its options, and the class of the result
    "epump-update": (pr.translate_epump_input, "update.in", {}, pr.ProfileResult),
    "epump-optimise": (pr.translate_epump_input, "optimise", {}, Compression),
    "xfitter-profile": (
        pr.translate_xfitter_input,
        "steering.txt",
        {"theory": "theory.dat"},
        pr.ProfileResult,
    ),
    "xfitter-members": (
        pr.translate_xfitter_input,
        "steering.txt",
        {"members": "members"},
        pr.ReweightResult,
    ),
    "xfitter-directory": (pr.translate_xfitter_input, "fit", {"pdf": "./toy"}, pr.Mixing),
}
NUMERIC_KEYS = """chi2_before chi2_after total_chi2 log_term w variance_shares eigenvalues n_eff weights
    replica_chi2""".split()  # noqa: SIM905


@pytest.fixture(autouse=True)
def input_directory(tmp_path, monkeypatch):
    directory = shutil.copytree(RELEASED / "inputs", tmp_path / "inputs")
    write_set(directory / "toy", 3)
    monkeypatch.chdir(directory)
    return directory


def translate_run(name, **changes):
    translate, path, options, _ = RUNS[name]
    return translate(path, **options | changes)


def assert_matches_record(result, record):
    assert_allclose(result.mixing_matrix, record["mixing"]["matrix"], atol=1e-12)
    for key in record.keys() & NUMERIC_KEYS:
        assert_allclose(getattr(result, key), record[key], rtol=1e-12, err_msg=key)
    for index, expected in enumerate(record.get("observables", ())):
        actual = result.observables[index]
        assert actual.name == expected["name"]
        assert_allclose(actual.before, [*expected["before"].values()], rtol=1e-12)
        assert_allclose(actual.after, [*expected["after"].values()], rtol=1e-12)


@pytest.mark.parametrize("name", RUNS)
def test_released_result_loads_with_all_its_numbers(name):
    file = RELEASED / f"{name}.json"
    record, result = json.loads(file.read_text()), pr.load(file)
    assert type(result) is RUNS[name][3]
    assert result.record == record
    assert_matches_record(pickle.loads(pickle.dumps(result)), record)
    assert result.summary.title in str(result)


def test_released_weights_give_statistics_of_computed_result():
    stored, computed = (
        pr.load(RELEASED / "xfitter-members.json"),
        pr.run_analysis(translate_run("xfitter-members")),
    )
    observable = np.array([11, 10, 11, 12.5, 10.5])
    assert_allclose(stored.interval(observable), computed.interval(observable))
    assert_allclose(stored.statistics(observable).mean.value, observable[1:] @ stored.weights / 4)


@pytest.mark.parametrize("name", RUNS)
def test_translated_run_reproduces_released_result(name):
    record = json.loads((RELEASED / f"{name}.json").read_text())
    result = pr.run_analysis(translate_run(name, out="out"))
    for candidate in (result, pr.load("out")):
        assert type(candidate) is RUNS[name][3]
        assert_matches_record(candidate, record)


@pytest.mark.parametrize("name", RUNS)
def test_translated_config_pickles_and_runs_as_card(name):
    config = translate_run(name)
    assert pickle.loads(pickle.dumps(config)) == config
    Path("card.yaml").write_text(yaml.safe_dump(json.loads(json.dumps(config.to_dict()))))
    assert_allclose(pr.run_analysis("card.yaml").mixing_matrix, pr.run_analysis(config).mixing_matrix)


def test_epump_data_sets_with_common_points_are_rejected():
    shutil.copy("toy.data", "copy.data")
    Path("twice.in").write_text("+++\n2 2 N N N 4\n+++\ntoy 2 Y 4 1\ncopy 2 Y 4 1 toy\n")
    with pytest.raises(pr.InputError, match="count twice"):
        pr.run_analysis(pr.translate_epump_input("twice.in"))


def test_xfitter_data_sets_with_common_points_are_rejected():
    shutil.copy("data.dat", "copy.dat")
    Path("twice.txt").write_text("&InFiles NInputFiles = 2, InputFileNames = 'data.dat', 'copy.dat' /\n")
    with pytest.raises(pr.InputError, match="count twice"):
        pr.run_analysis(pr.translate_xfitter_input("twice.txt", theory=["theory.dat"] * 2))


def test_zero_global_weight_leaves_observables_unchanged():
    result = pr.run_analysis(translate_run("epump-update", global_weight=0))
    assert result.n_data == 0
    assert_allclose(result.observables[0].after, result.observables[0].before)


def test_profile_command_reads_steering_file(command):
    command("profile", "--data", "steering.txt", "--theory", "theory.dat", "--steering", "--out", "out")
    assert_matches_record(pr.load("out"), json.loads((RELEASED / "xfitter-profile.json").read_text()))


@pytest.mark.parametrize("options", [{"cuts": "x > 1"}, {"weight": 2}])
def test_steering_file_rejects_dataset_options(options):
    dataset = {"data": "steering.txt", "theory": "theory.dat", "steering": True} | options
    with pytest.raises(pr.InputError, match="no meaning with a steering file"):
        pr.run_analysis({"datasets": [dataset]})
