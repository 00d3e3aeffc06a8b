"""One page for several runs, and the files of a figure."""

import csv
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight import plots
from pdfreweight.cli.printing import print_report_paths, print_tables
from pdfreweight.plots.catalogue import FigureSpec
from pdfreweight.plots.entries import draw_panels, make_unavailable_entry
from pdfreweight.reports import page
from pdfreweight.results.comparison import Run
from pdfreweight.results.report_manifest import find_unedited_report_files


@pytest.fixture
def runs(tmp_path):
    """Two scenarios, whose names are markup and a path. The second conflicts with the set."""
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 11, {"ErrorType": "hessian"}))
    gluon = pdf.xf(21, np.geomspace(1e-3, 0.3, 4), 10)
    runs = []
    for scenario, factor, delta_chi2 in ("<script>x</script>", 1.02, 3), ("../b", 1.8, 7):
        data = pr.Dataset(
            factor * gluon[0], gluon, uncorrelated=0.05 * gluon[0], name="jets", notes=["a note"]
        )
        runs.append(Run(pr.profile(pdf.prior(delta_chi2), data), pdf, scenario))
    return runs


def test_page_starts_with_each_verdict_and_has_each_failure_in_its_section(runs, tmp_path, monkeypatch):
    name, caption, draw = make_unavailable_entry("missing", "no <baseline>")
    monkeypatch.setattr(page, "list_figures", lambda *_: [FigureSpec(name, "pdfs", caption, draw)])
    assert pr.write_report(runs, tmp_path / "out") == ["The figure missing could not be drawn: no <baseline>"]
    html = (tmp_path / "out/report.html").read_text()
    expected_order = [
        f"&lt;script&gt;x&lt;/script&gt;: {runs[0].result.verdict.trust}",
        "Convention: global-fit. Tolerance: 3 ",
        "../b: unreliable",
        "Tolerance: 7 ",
        'id="table-chi2_table"',
        '<section id="data">',
        '<section id="pdfs">',
        "no &lt;baseline&gt;",
        '<section id="settings">',
    ]
    assert sorted(expected_order, key=html.index) == expected_order
    assert "<script" not in html
    assert html.count("a note") == 1
    for run, stem in zip(runs, ["chi2-1-script-x-script", "chi2-2-b"], strict=True):
        with open(tmp_path / f"out/tables/{stem}.csv", newline="") as file:
            assert float(next(csv.DictReader(file))["chi2_after"]) == pytest.approx(run.result.chi2_after)


def test_curves_and_panels_are_in_the_manifest_and_are_not_counted(runs, tmp_path, monkeypatch, capsys):
    draw = partial(
        draw_panels, plots.distributions, runs[0].result, runs[0].pdf, 10, ("g", "u"), kind="absolute"
    )
    monkeypatch.setattr(page, "list_figures", lambda *_: [FigureSpec("pdf-values", "pdfs", "", draw)])
    directory = tmp_path / "out"
    assert pr.write_report(runs[0], directory, panel_files=True) == []
    suffixes = {file.name.removeprefix("pdf-values") for file in directory.glob("figures/*")}
    assert suffixes == {".png", ".pdf", ".csv", "-panel-1.pdf", "-panel-2.pdf"}
    with open(directory / "figures/pdf-values.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["panel"] == "1"]
    rows = [row for row in rows if row["curve"] == rows[0]["curve"]]  # the original set is drawn first
    x, y = np.array([(row["x"], row["y"]) for row in rows], float).T
    assert_allclose(y, runs[0].pdf.xf(21, x, 10)[0])

    print_report_paths(directory, find_unedited_report_files(directory), [])
    assert f"with 1 figure and {len([*directory.glob('tables/*.csv')])} tables" in capsys.readouterr().out
    monkeypatch.setattr(page, "list_figures", lambda *_: [])
    pr.write_report(runs[0], directory)
    assert not [*directory.glob("figures/*")]


def test_write_report_rejects_one_set_for_several_results(runs, tmp_path):
    with pytest.raises(pr.InputError, match="`pdf` is the original set of a single result, but 2 are given"):
        pr.write_report(runs, tmp_path, pdf=runs[0].pdf)


def test_chi2_table_is_printed_only_for_several_runs(runs, capsys):
    print_tables(runs[:1])
    assert not capsys.readouterr().out
    print_tables(runs)
    (line,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("  Total"))
    assert all(f"{run.result.chi2_before:.1f} / 4" in line for run in runs)


def test_set_legend_names_the_set_in_the_chi2_table(runs, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "list_figures", lambda *_: [])
    pr.write_report(runs[0]._replace(scenario=None), tmp_path / "out", set_legend="T&1")
    assert r"\multicolumn{2}{c}{T\&1}" in (tmp_path / "out/tables/chi2_table.tex").read_text()
