"""The command, a card and Python run one pipeline, and give one result."""

import json
import pickle
import resource

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
import toys


@pytest.fixture
def toy_options(tmp_path):
    toys.write_set(tmp_path / "Toy")
    dataset = toys.make_gluon_dataset(pr.PDFSet(tmp_path / "Toy"))
    table = np.column_stack([dataset.values, dataset.uncorrelated])
    np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="value,stat", comments="")
    np.save(tmp_path / "theory.npy", dataset.predictions)
    files = {"data": tmp_path / "data.csv", "theory": tmp_path / "theory.npy"}
    return {"pdf": tmp_path / "Toy", "delta_chi2": 4, "datasets": [files]}


@pytest.mark.parametrize("method", ["profile", "reweight"])
def test_front_ends_write_identical_dijet_results(command, cases, real_sets, tmp_path, method):
    case = cases / "cms-dijets-pp-5tev_CT14nlo"
    data_file, theory_file = str(case / "data.csv"), str(case / "predictions.csv")
    card = {"method": method, "pdf": "CT14nlo", "study": ["impact", "tension"]}
    card["datasets"] = [{"data": data_file, "theory": theory_file}]
    (tmp_path / "card.yaml").write_text(yaml.safe_dump(card))

    inputs = "--pdf", "CT14nlo", "--data", data_file, "--theory", theory_file
    command(method, *inputs, "--study", "impact", "tension", "--out", tmp_path / "command")
    command("run", tmp_path / "card.yaml", "--out", tmp_path / "card")
    pr.run_analysis(tmp_path / "card.yaml", out=tmp_path / "path")
    pr.run_analysis(card | {"out": tmp_path / "dict"})
    result = pr.run_analysis(pr.RunConfig(**card))
    result.save(tmp_path / "saved")

    expected = (tmp_path / "command/result.json").read_text()
    for name in ("card", "path", "dict"):
        assert (tmp_path / name / "result.json").read_text() == expected
    assert json.loads((tmp_path / "saved/result.json").read_text()) == json.loads(expected) | {
        "written_set": None
    }

    gluon = pr.PDFSet("CT14nlo").xf(21, [0.01, 0.3], 100)
    for duplicate in pr.load(tmp_path / "command"), pickle.loads(pickle.dumps(result)):
        assert type(duplicate) is type(result)
        assert_array_equal(duplicate.interval(gluon, 90), result.interval(gluon, 90))


def test_nothing_is_written_without_out(toy_options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = toys.read_directory_contents(tmp_path)
    result = pr.run_analysis(toy_options | {"report": True})
    assert toys.read_directory_contents(tmp_path) == before
    assert result.studies.keys() >= {"tensions", "point_impacts", "sensitivity"}


def test_save_and_write_report_equal_the_run(toy_options, tmp_path):
    result = pr.run_analysis(toy_options | {"report": True, "out": tmp_path / "run"})
    result.save(tmp_path / "steps")
    result.write(toy_options["pdf"], tmp_path / "steps" / result.written_set)
    pr.write_report(result, tmp_path / "steps")
    run, steps = (
        {file.relative_to(directory): file.read_bytes() for file in directory.rglob("*") if file.is_file()}
        for directory in (tmp_path / "run", tmp_path / "steps")
    )
    assert run == steps
    with pytest.raises(pr.InputError, match="exists"):
        result.save(tmp_path / "steps")


def test_failure_to_write_the_report_keeps_the_previous_output(toy_options, tmp_path):
    config = pr.RunConfig(**toy_options, report=True, out=tmp_path / "out", overwrite=True)
    pr.run_analysis(config)
    before, limits = toys.read_directory_contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "out/report.html").stat().st_size // 2, limits[1]))
    try:
        with pytest.raises(pr.OutputError, match=r"report\.html.*nothing was changed"):
            pr.run_analysis(config, delta_chi2=9)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert toys.read_directory_contents(tmp_path) == before


def test_conversion_runs_from_a_card(command, toy_options, tmp_path):
    (tmp_path / "card.yaml").write_text(
        "method: convert\nkind: replicas\npdf: Toy\nreplicas: 7\nseed: 3\nout: out\n"
    )
    command("run", tmp_path / "card.yaml")
    expected = pr.convert.to_replicas(pr.PDFSet(tmp_path / "Toy"), 7, seed=3)
    assert_allclose(pr.load(tmp_path / "out").mixing_matrix, expected.mixing_matrix)
    assert len(pr.PDFSet(tmp_path / "out/Toy_replicas")) == 8
