"""A later report takes its defaults from the figure options of the run."""

import json
from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
from pdfreweight.reports import page, writing
from toys import make_gluon_dataset, write_set

FIGURE_OPTIONS = {"q": [10.0], "flavour": ["g", "d/u"], "set_legend": ["My set"]}


@pytest.fixture
def card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = make_gluon_dataset(pr.PDFSet(write_set(tmp_path / "Toy")))
    columns = np.column_stack([data.values, data.uncorrelated])
    np.savetxt("data.csv", columns, delimiter=",", header="value,uncorrelated", comments="")
    np.savetxt("theory.csv", data.predictions.T, delimiter=",", header="0,1,2,3,4", comments="")
    datasets = [{"data": "data.csv", "theory": "theory.csv"}]
    return {"pdf": "./Toy", "delta_chi2": 1, "datasets": datasets, "out": "out"} | FIGURE_OPTIONS


@pytest.fixture
def get_report_options(command, monkeypatch):
    """Run `report` without drawing, and return the figure options that reach `write_report`."""
    calls = []
    monkeypatch.setattr(writing, "write_report", lambda *_, overwrite, **options: calls.append(options) or [])

    def run_report(*arguments):
        command("report", *arguments)
        return json.loads(json.dumps(calls[-1]))

    return run_report


def test_flags_override_stored_options(card, get_report_options):
    pr.run_analysis(card)
    assert get_report_options("out") == FIGURE_OPTIONS
    assert get_report_options("out", "--set-legend", "Other") == FIGURE_OPTIONS | {"set_legend": ["Other"]}


def test_comparison_stores_legends_only_in_its_index(card, get_report_options):
    write_set(Path("Second"))
    card["datasets"][0]["theory"] = {"Toy": "theory.csv", "Second": "theory.csv"}
    pr.run_analysis(card | {"pdf": ["./Toy", "./Second"]})
    assert get_report_options("out") == FIGURE_OPTIONS
    assert get_report_options("out/Second") == {"q": [10.0], "flavour": ["g", "d/u"]}


def test_python_report_uses_stored_options(card, monkeypatch):
    calls = []
    monkeypatch.setattr(
        page, "build_report", lambda _, options, *__: calls.append(options) or page.Report({}, [])
    )
    pr.write_report(pr.run_analysis(card), "report", flavour="u")
    assert (calls[0].q, calls[0].flavour) == ((10.0,), ("u",))


def test_damaged_options_give_one_error(card, command):
    record = pr.run_analysis({key: card[key] for key in ("pdf", "delta_chi2", "datasets")}).record
    Path("result.json").write_text(json.dumps(record | {"figure_options": {"q": [-1]}}))
    assert "is damaged: in 'figure_options'" in command("report", ".", status=2)
