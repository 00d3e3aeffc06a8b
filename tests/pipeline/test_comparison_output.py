"""Replacing a comparison, and comparing stored results."""

import json
import os
from pathlib import Path

import pytest

import pdfreweight as pr
import toys
from command_inputs import DATA_FLAGS, SET_FLAGS, read_w
from conftest import ROOT
from pdfreweight.reports import page

pytestmark = pytest.mark.usefixtures("run_line")


@pytest.fixture(autouse=True)
def omit_figures(monkeypatch):
    monkeypatch.setattr(page, "list_figures", lambda *arguments, **keywords: [])


def run_scenarios(*names, **options):
    scenarios = {name: {"delta_chi2": number} for number, name in enumerate(names, 1)}
    base = {"pdf": "Toy", "datasets": [{"data": "data.csv", "theory": "theory.csv"}], "out": "out"}
    return pr.run_analysis(base | {"scenarios": scenarios} | options)


def list_entries(directory):
    return sorted(os.listdir(directory))


def test_overwriting_removes_stale_runs_but_no_user_files(run_line):
    run_scenarios("rerun", "kept", "stale", "annotated")
    Path("out/annotated/notes.txt").write_text("mine")
    run_line(f"profile {SET_FLAGS} {DATA_FLAGS} --out out/rerun --overwrite")
    run_line(f"profile {SET_FLAGS} {DATA_FLAGS} --out out/separate")
    with pytest.raises(pr.InputError, match=r"comparison\.json exists"):
        run_scenarios("new")
    run_scenarios("new", "kept", overwrite=True)
    assert list_entries("out") == ["annotated", "comparison.json", "kept", "new", "rerun", "separate"]
    assert list_entries("out/annotated") == ["notes.txt"]
    assert list_entries("out/rerun") == list_entries("out/separate") == ["Toy_profiled", "result.json"]
    assert [result.settings["delta_chi2"] for result in pr.load("out").values()] == [1, 2]


def test_single_result_and_comparison_replace_each_other(run_line):
    run_scenarios("a", "b")
    assert "comparison.json exists" in run_line(f"profile {SET_FLAGS} {DATA_FLAGS} --out out", status=2)
    run_line(f"profile {SET_FLAGS} {DATA_FLAGS} --out out --overwrite")
    assert list_entries("out") == ["Toy_profiled", "result.json"]
    run_scenarios("a", overwrite=True)
    assert list_entries("out") == ["a", "comparison.json"]


def test_stale_run_keeps_a_set_that_is_an_input():
    run_scenarios("a")
    dataset = {"data": "other.csv", "theory": "theory.csv"}
    run_scenarios("b", pdf="out/a/Toy_profiled", datasets=[dataset], overwrite=True)
    assert len(pr.PDFSet("out/a/Toy_profiled")) == 5


@pytest.mark.parametrize(
    "obstacle", ["out/c/Toy_profiled/notes.txt", "out/c", "out/b/Toy_profiled/notes.txt"]
)
def test_failure_in_the_last_run_changes_nothing(tmp_path, obstacle):
    run_scenarios("a", "b")
    Path(obstacle).parent.mkdir(parents=True, exist_ok=True)
    Path(obstacle).write_text("mine")
    before = toys.read_directory_contents(tmp_path)
    with pytest.raises(pr.Error):
        run_scenarios("new", "a", "c", overwrite=True)
    assert toys.read_directory_contents(tmp_path) == before


@pytest.mark.parametrize("directory", ["../separate", "/tmp", ""])
def test_index_cannot_name_paths_outside_output_directory(run_line, directory):
    run_scenarios("a")
    Path("out/a").rename("separate")
    index = json.loads(Path("out/comparison.json").read_text())
    index["runs"][0]["directory"] = directory
    Path("out/comparison.json").write_text(json.dumps(index))
    assert "cannot read out/comparison.json as a comparison" in run_line("report out", status=2)
    with pytest.raises(pr.InputError, match="is not from an earlier comparison"):
        run_scenarios("b", overwrite=True)
    assert list_entries("separate") == ["Toy_profiled", "result.json"]


def test_compare_copies_results_and_writes_one_report(run_line):
    for directory, tolerance in ("loose/out", 9), ("tight/out", 1):
        run_line(f"profile --pdf Toy {DATA_FLAGS} --delta-chi2 {tolerance} --out {directory}")
    printed = run_line("compare loose/out tight/out/result.json --out both")
    assert "loose_out: 9 " in printed
    assert read_w("both/tight_out") == read_w("tight/out")
    assert [run.label for run in pr.load("both").runs] == ["Toy + loose_out", "Toy + tight_out"]
    Path("both/report.html").unlink()
    run_line("report both")
    assert "tight_out/result.json" in Path("both/report.html").read_text()
    assert "given twice" in run_line("compare loose/out ./loose/out", status=2)
    assert "is an input" in run_line("compare loose/out tight/out --out loose/out --overwrite", status=2)


def test_compare_in_parent_directory_leaves_runs_unchanged(run_line):
    run_scenarios("a", "b")
    run_line(f"profile {SET_FLAGS} {DATA_FLAGS} --out out/separate")
    before = toys.read_directory_contents(Path("out"))
    run_line("compare out/a out/separate --out out --overwrite")
    after = toys.read_directory_contents(Path("out"))
    assert [path.name for path in before if after.get(path) != before[path]] == ["comparison.json"]
    run_scenarios("c", overwrite=True)
    assert list_entries("out/separate") == ["Toy_profiled", "result.json"]
    assert not Path("out/a").exists()


def test_compare_takes_results_of_earlier_releases():
    files = sorted((ROOT / "tests/released/0.1.0").glob("*.json"))
    comparison = pr.compare([*files, run_scenarios("a", out=None)], "out")
    assert len(comparison) == len(files) + 1 > 2
    assert repr(pr.load("out")) == repr(comparison)
    assert Path("out/report.html").is_file()


def test_quantities_of_stored_results_equal_those_of_a_run(run_line):
    expression = "g(x=0.1,Q=10)"
    expected = run_scenarios("a", "b", out=None, quantity=expression)
    comparison = run_scenarios("a", "b")
    run_line(f"compare out --quantity {expression} --out both")
    for compared in pr.load("both"), pr.compare(comparison, quantity=expression):
        for name, result in compared.items():
            assert result.record["quantities"] == expected[name].record["quantities"]
    assert not comparison["a"].quantities
    for directory in "out", "out/a":
        run_line(f"report {directory} --quantity {expression}")
        assert expression in Path(directory, "tables/quantities.csv").read_text()


def test_keys_of_a_mapping_name_the_scenarios():
    first, second = run_scenarios("a", "b", out=None).values()
    assert [run.label for run in pr.compare({"T = 1": first, "T = 2": second}).runs] == [
        "Toy + T = 1",
        "Toy + T = 2",
    ]
    with pytest.raises(pr.InputError, match="int holds no fit"):
        pr.compare([first, 3])
