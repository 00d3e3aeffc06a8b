"""Several sets and scenarios give the results of separate runs."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import yaml

import pdfreweight as pr
import toys
from command_inputs import read_w
from pdfreweight.model import set_loading
from pdfreweight.results.comparison_index import create_directory_names
from pdfreweight.theory import datasets

SETS = "--pdf Toy --pdf Small"
TABLES = "--data data.csv --theory Toy=theory.csv Small=three.csv"
THEORIES = {"Toy": "theory.csv", "Small": "three.csv"}
FIRST = {"label": "first", "data": "data.csv", "theory": "theory.csv"}
SECOND = {"label": "second", "own_sources": True, "data": "other.csv", "theory": "theory.csv"}
BASE = {"pdf": "Toy", "delta_chi2": 4, "datasets": [FIRST, SECOND]}


@pytest.fixture(autouse=True)
def small_set(run_line, tmp_path):
    toys.write_set(tmp_path / "Small", n_members=3)
    Path("three.csv").write_text("0,1,2\n11,12,10\n21,22,20\n30,31,29\n")


@pytest.mark.parametrize("tolerances", ["Toy=4 --delta-chi2 Small=9", "4 --delta-chi2 Small=9"])
def test_each_set_gets_its_own_values(run_line, tolerances):
    printed = run_line(f"profile {SETS} {TABLES} --delta-chi2 {tolerances} --data-weight Toy=2 --out out")
    run_line("profile --pdf Toy --data data.csv --theory theory.csv --data-weight 2 --delta-chi2 4 --out a")
    run_line("profile --pdf Small --data data.csv --theory three.csv --delta-chi2 9 --out b")
    for name, single in ("Toy", "a"), ("Small", "b"):
        assert read_w(f"out/{name}") == read_w(single)
        member = f"{name}_profiled/{name}_profiled_0001.dat"
        assert Path("out", name, member).read_bytes() == Path(single, member).read_bytes()
    assert "Toy: 4 " in printed
    assert "Small: 9 " in printed
    assert printed.count("global-fit") == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (
            "--data data.csv --theory theory.csv",
            "set Toy: the table theory.csv in --theory is for the members",
        ),
        ("--data data.csv --theory Toy=theory.csv three.csv", "set Small: the table three.csv"),
        ("--data data.csv --theory Toy=theory.csv Smal=three.csv", "set Small: the table three.csv"),
        ("--data data.csv --theory Toy=theory.csv", "set Small: data set 1: --theory is required"),
        ("--data data.csv --theory Toy=theory.csv Small=theory.csv", "set Small: "),
        (f"{TABLES} --eigenvectors Smal=1", "did you mean 'Small'"),
        (f"{TABLES} --tolerances k.csv", "--tolerances is for the members of one set"),
        (f"{TABLES} --scan-observable theory.csv", "--scan-observable is for the members of one set"),
        (f"{TABLES} --quantity theory.csv", "theory.csv in --quantity is for the members of one set"),
        (f"{TABLES} --pdf other/Toy", "two sets with the name Toy"),
        (f"{TABLES} --out .", "Toy is a PDF set"),
    ],
)
def test_invalid_comparison_writes_nothing(run_line, flags, message):
    assert message in run_line(f"profile {SETS} --delta-chi2 4 --out out {flags}", status=2)


def test_cut_without_set_name_applies_to_every_set(run_line):
    run_line(f"profile {SETS} --delta-chi2 4 {TABLES} --cut x>=2 --cut Small=x<=2 --out out")
    assert [result.n_data for result in pr.load("out").values()] == [2, 1]


def test_single_set_rejects_the_table_of_another_set(run_line, tmp_path, monkeypatch):
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(tmp_path))
    line = "profile --pdf Toy --delta-chi2 4 --data data.csv --theory {}=theory.csv"
    assert "for the set Small, which is not among --pdf" in run_line(line.format("Small"), status=2)
    assert run_line(line.format("Toy")) == run_line(line.format("operand"))


def test_one_set_gives_a_result():
    options = {"pdf": ["Toy"], "delta_chi2": {"Toy": 4}, "datasets": [FIRST, SECOND]}
    assert pr.RunConfig(**options) == pr.RunConfig(**BASE)
    assert isinstance(pr.run_analysis(options), pr.ProfileResult)


def test_scenarios_equal_separate_runs():
    cut, new = FIRST | {"cuts": "x > 1"}, {"data": "copy.csv", "theory": "theory.csv"}
    cases = {
        "all": ({}, {"datasets": [cut, SECOND]}),
        "subset": ({"datasets": ["second"]}, {"datasets": [SECOND]}),
        "tolerance": ({"delta-chi2": 1}, {"delta_chi2": 1, "datasets": [cut, SECOND]}),
        "weights": ({"weight": 3}, {"datasets": [cut | {"weight": 3}, SECOND | {"weight": 3}]}),
        "cuts": ({"datasets": "first", "cuts": "x < 3"}, {"datasets": [FIRST | {"cuts": "x == 2"}]}),
        "one": (
            {"datasets": ["first", {"label": "second", "weight": 5}]},
            {"datasets": [cut, SECOND | {"weight": 5}]},
        ),
        "new": ({"datasets": [new]}, {"datasets": [new]}),
        "bayesian": (
            {"method": "reweight", "replicas": 500},
            {"method": "reweight", "replicas": 500, "datasets": [cut, SECOND]},
        ),
    }
    scenarios = {name: changes for name, (changes, _) in cases.items()}
    comparison = pr.run_analysis(BASE | {"datasets": [cut, SECOND], "scenarios": scenarios})
    assert [*comparison] == [*cases]
    for name, (_, options) in cases.items():
        np.testing.assert_array_equal(comparison[name].w, pr.run_analysis(BASE | options).w, name)
    assert len({tuple(result.w) for result in comparison.values()}) == len(cases)


def test_scenario_luminosity_applies_to_pseudodata_alone():
    simulated = {"data": "pseudodata", "theory": "theory.csv", "luminosity": 1}
    options = BASE | {"datasets": [FIRST, simulated], "scenarios": {"high": {"luminosity": 100}}}
    expected = pr.run_analysis(BASE | {"datasets": [FIRST, simulated | {"luminosity": 100}]})
    np.testing.assert_array_equal(pr.run_analysis(options)["high"].mixing_matrix, expected.mixing_matrix)


@pytest.mark.parametrize(
    ("scenarios", "message"),
    [
        (["a"], "must map each name"),
        ({" ": {}}, "printable characters"),
        ({"a": "b"}, "scenario 'a': expected keys"),
        ({"a": {"out": "b"}}, "scenario 'a': `out` applies to all scenarios"),
        ({"a": {"scenarios": {"b": {}}}}, "`scenarios` applies to all"),
        ({"a": {"datasets": ["frist"]}}, "scenario 'a': no data set has the label 'frist'; did you mean"),
        ({"a": {"delta_chi": 1}}, "set Toy, scenario 'a': unknown key 'delta_chi'"),
        ({"a": {}, "b": {"cuts": "y > 1"}}, "set Toy, scenario 'b': "),
        ({"a": {}, "b": {"pdf": "Small"}}, "the table theory.csv"),
        ({str(index): {} for index in range(101)}, "101 runs; the limit is 100"),
    ],
)
def test_invalid_scenarios_are_rejected(scenarios, message):
    with pytest.raises(pr.InputError, match=message):
        pr.run_analysis(BASE | {"scenarios": scenarios, "out": "out"})
    assert not Path("out").exists()


def test_card_combines_sets_and_scenarios(run_line, tmp_path):
    card = {
        "pdf": ["../Toy", "../Small"],
        "delta_chi2": 4,
        "out": "../out",
        "datasets": [
            {"data": "../data.csv", "theory": {name: f"../{file}" for name, file in THEORIES.items()}}
        ],
        "scenarios": {"all": None, "../other data": {"data": "../other.csv", "delta_chi2": {"Small": 1}}},
    }
    Path("cards").mkdir()
    Path("cards/card.yaml").write_text(yaml.safe_dump(card, sort_keys=False).replace("null", ""))
    run_line("run cards/card.yaml")
    comparison = pr.load("out")
    assert [*comparison] == ["Toy_all", "Toy_.._other_data", "Small_all", "Small_.._other_data"]
    assert [result.settings["delta_chi2"] for result in comparison.values()] == [4, 4, 4, 1]
    assert [run.scenario for run in comparison.runs] == ["all", "../other data"] * 2
    assert [run.pdf.name for run in comparison.runs] == ["Toy", "Toy", "Small", "Small"]
    assert comparison["Toy_.._other_data"].inputs["datasets"][0]["data"][0]["path"] == str(
        tmp_path / "other.csv"
    )


def test_card_gives_each_set_its_own_table_as_a_quantity():
    tables = {name: f"../{file}" for name, file in THEORIES.items()}
    card = {"pdf": ["../Toy", "../Small"], "delta_chi2": 4, "quantity": ["g(x=0.1, Q=10)", tables]}
    Path("cards").mkdir()
    Path("cards/card.yaml").write_text(
        json.dumps(card | {"datasets": [{"data": "../data.csv", "theory": tables}]})
    )
    for result in pr.run_analysis("cards/card.yaml").values():
        assert [quantity.before.central for quantity in result.quantities[1:]] == [11, 21, 30]


def test_compare_rejects_one_table_as_a_quantity_of_several_sets(run_line):
    run_line(f"profile {SETS} {TABLES} --delta-chi2 4 --out out")
    assert "for the members of one set" in run_line("compare out --quantity theory.csv", status=2)
    run_line("compare out --quantity Toy=theory.csv --quantity Small=three.csv")


def test_directory_names_are_safe_and_distinct():
    labels = ["a b", "A/B", "..", "/etc", "figures", "Result.json", "-x", "300 fb^-1", "é"]
    expected = ["a_b", "A_B_2", "run", "etc", "figures_2", "Result.json_2", "x", "300_fb_-1", "run_2"]
    assert create_directory_names(labels) == expected


def test_config_and_comparison_round_trip():
    options = BASE | {"pdf": [*THEORIES], "datasets": [FIRST | {"theory": dict(THEORIES)}]}
    config = pr.RunConfig(**options)
    options["datasets"][0]["theory"].clear()
    for copy in pickle.loads(pickle.dumps(config)), pr.RunConfig(**config.to_dict()), config.replace():
        assert copy == config
        assert hash(copy) == hash(config)
    comparison = pr.run_analysis(config)
    comparison.save("out")
    Path("Toy").rename("Moved")
    for copy in pickle.loads(pickle.dumps(comparison)), pr.load("out"), pr.load("out/comparison.json"):
        assert type(copy) is pr.Comparison
        assert repr(copy) == repr(comparison)
        assert [run.pdf is None for run in copy.runs] == [True, False]
        np.testing.assert_array_equal(copy["Toy"].mixing_matrix, comparison["Toy"].mixing_matrix)


def test_sets_and_measurements_are_read_once(monkeypatch):
    calls = []
    for module, name in (set_loading, "_read_core_set"), (datasets, "read_uncut_measurement"):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *args, read=function: calls.append(args) or read(*args))
    options = BASE | {"pdf": [*THEORIES], "datasets": [FIRST | {"theory": THEORIES}]}
    pr.run_analysis(options | {"scenarios": {"all": {}, "cut": {"cuts": "x > 1"}}})
    assert len(calls) == 3
    pr.run_analysis(options)
    assert len(calls) == 6
