"""Pseudodata from a table of bins, with event counts, luminosities, efficiencies and systematics."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from command_inputs import PRIOR_FLAGS, format_predictions
from conftest import ROOT, require_library
from pdfreweight.methods.pseudodata import replace_luminosity
from pdfreweight.pipeline.datasets import load_datasets

CENTRAL = np.array([11.0, 21.0, 30.0])
EDGES = "x_low,x_high,Q2_low,Q2_high"
EDGE_ROWS = "0.1,0.2,10,20", "0.2,0.4,10,20", "0.2,0.4,20,50"
FULL_TABLE = """x,events,efficiency,uncorrelated (fraction),jes (%),lumi
1,200,0.5,0.01,2,3%
2,800,0.5,0,-1,3%
3,25,1,0.02,0,3%
"""


@pytest.fixture(autouse=True)
def write_predictions(run_line):
    Path("binned.csv").write_text(format_predictions("x,", "1,", "2,", "3,"))


def format_edge_table(header="", cells=""):
    return "\n".join([EDGES + header, *(row + cells for row in EDGE_ROWS)])


def load_entries(*entries, pdf=None):
    return load_datasets(pr.RunConfig(datasets=list(entries)).datasets, pdf)


def load_projection(table, theory="theory.csv", pdf=None, **options):
    Path("bins.csv").write_text(table)
    return load_entries({"data": "pseudodata", "bins": "bins.csv", "theory": theory, **options}, pdf=pdf)[0]


def get_event_counts(dataset):
    return (dataset.values / dataset.uncorrelated) ** 2


@pytest.mark.parametrize(
    "table",
    [
        FULL_TABLE,
        "x;N;acceptance (%);uncor;jes;lumi\n;;;%;%;%\n1;200;50;1;2,0;3\n2;800;50;0;-1,0;3\n3;25;100;2;0;3\n",
        "x stat[%] uncor[%] jes[%] lumi[%]\n1 10 1 2 3\n2 5 0 -1 3\n3 20 2 0 3\n",
    ],
)
def test_table_gives_uncertainties_and_scan_scales_only_statistics(table):
    dataset = load_projection(table)
    statistical, systematic = np.array([0.1, 0.05, 0.2]), np.array([0.01, 0, 0.02])
    assert_allclose(dataset.values, CENTRAL)
    assert_allclose(dataset.uncorrelated, CENTRAL * np.hypot(statistical, systematic))
    assert_allclose(dataset.correlated, CENTRAL[:, None] * [[0.02, 0.03], [-0.01, 0.03], [0, 0.03]])
    assert dataset.source_names == ("jes", "lumi")
    assert list(dataset.bins) == ["x"]
    scanned = replace_luminosity(dataset, 4)
    assert_allclose(scanned.uncorrelated, CENTRAL * np.hypot(statistical / 2, systematic))
    assert_allclose(scanned.correlated, dataset.correlated)


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected_factors"),
    [
        ("", "", {"integrated_luminosity": 2, "differential_in": ["x", "Q2"]}, [2e3, 4e3, 12e3]),
        ("", "", {"integrated_luminosity": 2, "differential_in": "Q2"}, [2e4, 2e4, 6e4]),
        (",luminosity [1/pb],eff", ",8,0.5", {"differential_in": "none"}, [4, 4, 4]),
        (",L (fb^-1),eff,acc", ",8,0.5,50%", {"differential_in": "x"}, [200, 400, 400]),
    ],
)
def test_luminosity_gives_counts_with_bin_volume_and_unit(header, cells, options, expected_factors):
    dataset = load_projection(format_edge_table(header, cells), cross_section_unit="pb", **options)
    assert_allclose(get_event_counts(dataset), CENTRAL * expected_factors)


def test_grid_gives_unit_and_bin_widths(shared, real_sets):
    grid, pdf = str(shared / "grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz"), pr.PDFSet("CT14nlo")
    table = "y_low,y_high,pT_low,pT_high\n0.5,1,21,24\n0,0.5,18,21\n"
    dataset = load_projection(table, grid, pdf, integrated_luminosity=1e-3)
    assert_allclose(dataset.values, pr.predict(pdf, grid)[0, [3, 0]])
    assert_allclose(get_event_counts(dataset), dataset.values * 3 * 1)  # 3 GeV, and both signs of y
    with pytest.raises(pr.InputError, match="unit and the bin volume"):
        load_projection(table, grid, pdf, integrated_luminosity=1, theory_scale=1000)


def test_rows_are_matched_by_bins_and_cut():
    table = "x,events\n3,900\n1,0\n2,400\n"
    for cuts in ["x > 1"], ["events > 10"], ["point != 2"], ["x < 5", "value > 15"]:
        dataset = load_projection(table, "binned.csv", cuts=cuts)
        assert_allclose(dataset.values, [30, 21])
        assert_allclose(get_event_counts(dataset), [900, 400])
        assert list(dataset.origin.selected_points) == [2, 1]
    assert_allclose(load_projection("x,events\n1,?\n2,4\n3,9\n", cuts="x > 1").values, [21, 30])
    (dataset,) = load_entries(
        {"data": "pseudodata", "theory": "binned.csv", "luminosity": 2, "cuts": "x > 1"}
    )
    assert_allclose(get_event_counts(dataset), [42, 60])


UNIT = {"cross_section_unit": "pb", "differential_in": "x"}


@pytest.mark.parametrize(
    ("header", "cells", "options", "message"),
    [
        (",events,jes", ",9,2", {}, "'jes' is in neither percent nor fractions"),
        (",events,radiative", ",9,0.02", {}, "'radiative' is in neither percent nor fractions"),
        (",luminosity", ",9", {}, r"luminosity \[1/fb\]"),
        (",radiative,events", ",2,9", {"systematics": "*=percent"}, "a bin or a systematic"),
        (",events,stat (%)", ",9,2", {}, "each give the statistical uncertainty"),
        (",events", ",9", {"integrated_luminosity": 1}, "each give the statistical uncertainty"),
        (",events", ",9", {"luminosity": 1}, "give `integrated_luminosity`"),
        (",events", ",9", UNIT, "no meaning without an integrated luminosity"),
        (",events", ",9", {"scale": 2}, "no meaning for pseudodata"),
        (",events", ",-9", {}, "line 2: '-9' in column 'events'"),
        (",events", ",0", {}, "point 1 has 0 expected events"),
        (",events,efficiency", ",9,80", {}, "line 2: '80' .* between 0 and 1"),
        (",events,efficiency (%)", ",9,2", {}, "an efficiency or its uncertainty"),
        (",stat (%),efficiency", ",9,0.5", {}, "no event count to multiply"),
        (",value,events", ",1,9", {}, "holds measured values"),
        (",lumi (%)", ",2", {}, "no uncorrelated uncertainty"),
        ("", "", {"integrated_luminosity": 1}, "unit and the bin volume"),
        ("", "", {"integrated_luminosity": 1, "cross_section_unit": "pb"}, "give both"),
        ("", "", {"integrated_luminosity": 1, **UNIT, "differential_in": "y"}, "y_low and y_high"),
        ("", "", {"integrated_luminosity": 1, "theory": "dis"}, "'reduced', which is no cross section"),
        ("", "", {"integrated_luminosity": 1, "theory": "dis", "dis_observable": "f2", **UNIT}, "'f2'"),
    ],
)
def test_invalid_projection_is_rejected(header, cells, options, message):
    with pytest.raises(pr.InputError, match=message):
        load_projection(format_edge_table(header, cells), **options)


def test_table_of_other_length_is_rejected():
    with pytest.raises(pr.InputError, match="2 points and the predictions have 3"):
        load_projection("x,events\n1,9\n2,9\n")


def test_systematics_are_shared_as_for_data(run_line):
    Path("a.csv").write_text(FULL_TABLE)
    Path("b.csv").write_text(FULL_TABLE.replace("200", "300"))

    def run_both(flag, status=0):
        entries = (f"--data pseudodata --bins {name}.csv --theory theory.csv {flag}" for name in "ab")
        return run_line(f"profile {PRIOR_FLAGS} {' '.join(entries)} --out out --overwrite", status=status)

    assert "the same generic name" in run_both("", status=2)
    for flag, expected_count in ("--shared-sources", 2), ("--own-sources", 4):
        run_both(flag)
        assert len(pr.load("out").nuisances.names) == expected_count


def test_scan_in_inverse_femtobarns_matches_direct_run(run_line):
    Path("bins.csv").write_text(format_edge_table(",uncorrelated (%),lumi (%)", ",1,2"))
    line = (
        f"profile {PRIOR_FLAGS} --data pseudodata --bins bins.csv --theory theory.csv --fluctuate 1 "
        "--cross-section-unit fb --differential-in x Q2 --integrated-luminosity"
    )
    run_line(f"{line} 2 --scan-luminosity 50 --out scan")
    run_line(f"{line} 50 --out direct")
    (row,), expected = pr.load("scan").studies["luminosity_scan"], pr.load("direct")
    assert row["penalty"] == pytest.approx(expected.penalty, rel=1e-9)
    assert row["chi2_after"] == pytest.approx(expected.datasets[0].chi2_after, rel=1e-9)


def test_scan_without_statistical_uncertainty_is_rejected():
    with pytest.raises(pr.InputError, match="no statistical uncertainty"):
        replace_luminosity(load_projection(format_edge_table(",uncorrelated (%)", ",1")), 2)


def test_data_sets_with_one_seed_share_only_named_fluctuations():
    Path("bins.csv").write_text("x,events,lumi (%)\n1,1e16,5\n2,1e16,5\n3,100,0\n")
    entry = {"data": "pseudodata", "bins": "bins.csv", "theory": "theory.csv", "fluctuate": 3}
    first, second = (dataset.values / CENTRAL - 1 for dataset in load_entries(entry, entry))
    assert abs(first[0]) > 1e-3
    assert_allclose([first[1], *second[:2]], first[0], atol=1e-6)
    assert abs(first[2] - second[2]) > 1e-3
    own_entry = entry | {"own_sources": True}
    first, second = (dataset.values / CENTRAL for dataset in load_entries(own_entry, own_entry))
    assert abs(first[0] - second[0]) > 1e-3


def test_fluctuations_include_theory_uncertainties():
    Path("k_errors.csv").write_text("k,uncorrelated (%),ew (%)\n1,4,10\n1,4,10\n1,4,-10\n")
    options = {"k_factors": "k_errors.csv", "theory_errors": "k-factors", "relative_error": 0.01}
    entries = [{"data": "pseudodata", "theory": "theory.csv", "fluctuate": n, **options} for n in range(150)]
    datasets = load_entries(*entries)
    dataset = datasets[0]
    covariance = (
        np.diag(dataset.uncorrelated**2) + dataset.correlated @ dataset.correlated.T + dataset.covariance
    )
    pulls = np.linalg.solve(
        np.linalg.cholesky(covariance), np.transpose([d.values - CENTRAL for d in datasets])
    )
    assert_allclose(np.cov(pulls), np.eye(3), atol=0.35)  # 3 sigma


def test_counts_reproduce_published_fpf_projection(cases, real_sets):
    """The case has no counts, so they are recovered from its uncertainties, value / sqrt(events)."""
    case = cases / "fpf-neutrino-dis_PDF4LHC21"
    values, uncertainties = np.loadtxt(case / "data.csv", delimiter=",", skiprows=1).T
    counts = (values / uncertainties) ** 2
    rows = zip((case / "bins.csv").read_text().splitlines(), ["events", *counts], strict=True)
    asimov = load_projection(
        "\n".join(f"{row},{count}" for row, count in rows), str(case / "predictions.csv")
    )
    assert list(asimov.bins) == ["detector", "final_state", "process", "x", "Q2", "E_nu"]
    assert_allclose(asimov.uncorrelated / asimov.values, uncertainties / values)
    assert np.std((values - asimov.values) / asimov.uncorrelated) == pytest.approx(1, abs=0.15)
    # The publication scales the uncertainties with its fluctuated values, not with the prediction.
    fluctuated = pr.pseudodata(asimov.predictions, events=get_event_counts(asimov), truth=values)
    published, reference = json.loads((case / "expected.json").read_text())
    pdf = pr.PDFSet("PDF4LHC21_40_pdfas")
    prior = pdf.prior(published["delta_chi2"])
    result = pr.profile(prior, asimov)
    assert pr.profile(prior, fluctuated).chi2_before == pytest.approx(reference["chi2_before"], rel=1e-6)
    for name, flavour in {"g": 21, "ubar": -2, "dbar": -1, "c": 4}.items():
        members = pdf.xf(flavour, published["x"], published["Q"]).copy()
        members[41:] = members[0]  # the published ratios omit the variations of alpha_s
        ratios = result.uncertainty(members).symmetric / prior.uncertainty(members).symmetric
        assert_allclose(ratios, published["error_ratio"][name], atol=0.015)


@pytest.mark.parametrize("name", ["proton", "lead"])
def test_eic_card_counts_events_per_nucleon(name, real_sets, tmp_path, monkeypatch):
    require_library("yadism")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    card = pr.read_card(ROOT / f"examples/cards/eic-{name}.yaml")
    entry = card.datasets[0]
    entry = entry.replace(cuts=[*entry.cuts, "point <= 2"], dis_order="lo", dis_scheme="zero-mass")
    pdf = pr.PDFSet(card.pdf)
    (dataset,) = load_datasets([entry], pdf)
    x_low, x_high, q2_low, q2_high, efficiency, systematic = np.loadtxt(
        entry.bins, delimiter=",", skiprows=3, max_rows=2, usecols=range(6)
    ).T
    x, q2 = np.sqrt(x_low * x_high), np.sqrt(q2_low * q2_high)
    y = q2 / (x * 4 * entry.lepton_energy * entry.hadron_energy)
    squared_charges = {1: 1 / 9, 2: 4 / 9, 3: 1 / 9, 4: 4 / 9}
    f2 = [
        sum(
            weight * pdf.xf(sign * quark, *point).flat[0]
            for quark, weight in squared_charges.items()
            for sign in (1, -1)
        )
        for point in zip(x, np.sqrt(q2), strict=True)
    ]
    cross_section = 3.894e8 * 2 * np.pi / 137.036**2 / (x * q2**2) * (1 + (1 - y) ** 2) * f2  # in pb/GeV^2
    expected = (
        1e3 * entry.integrated_luminosity * efficiency * cross_section * (x_high - x_low) * (q2_high - q2_low)
    )
    counts = 1 / (1 / get_event_counts(dataset) - (systematic / 100) ** 2)
    assert_allclose(counts, expected, rtol=0.01)
    result = pr.run_analysis(card, datasets=[entry], report=False, out=None, q=None, proton_set=None)
    assert len(result.studies["luminosity_scan"]) == 3


def test_scan_with_different_luminosity_units_is_rejected(run_line):
    Path("bins.csv").write_text(FULL_TABLE)
    entry = "--data pseudodata --theory theory.csv"
    line = (
        f"profile {PRIOR_FLAGS} {entry} --bins bins.csv {entry} --luminosity 2 --scan-luminosity 4 --out out"
    )
    assert "a factor on the event counts for one data set" in run_line(line, status=2)
