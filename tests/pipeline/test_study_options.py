"""Studies, pseudodata, data removal and joint fits, run through the pipeline."""

import numpy as np
import pytest

import pdfreweight as pr
from command_inputs import DATA_FLAGS, PRIOR_FLAGS, build_input_arguments, run_and_read_record


def test_tolerance_scan_matches_direct_run(command, dijets, tmp_path):
    scanned = run_and_read_record(
        command, tmp_path / "a", "profile", *build_input_arguments(dijets), "--scan-tolerance", 10
    )
    direct = run_and_read_record(
        command, tmp_path / "b", "profile", *build_input_arguments(dijets), "--delta-chi2", 10
    )
    (row,) = scanned["studies"]["tolerance_scan"]
    assert row["chi2_after"] == pytest.approx(direct["chi2_after"])
    np.testing.assert_allclose(row["centre"], direct["mixing"]["matrix"][0], atol=1e-9)


def test_removing_data_from_written_set_restores_original_set(command, dijets, tmp_path):
    run_and_read_record(
        command, tmp_path / "in", "profile", *build_input_arguments(dijets), "--approx", "linear"
    )
    old, added = pr.PDFSet("CT14nlo"), pr.load(tmp_path / "in")
    predictions = np.loadtxt(dijets / "predictions.csv", delimiter=",", skiprows=1).T
    np.save(tmp_path / "theory.npy", added.apply(predictions))
    arguments = "--pdf", tmp_path / "in/CT14nlo_profiled", "--data", dijets / "data.csv", "--name", "back"
    run_and_read_record(
        command, tmp_path / "out", "profile", *arguments, "--theory", tmp_path / "theory.npy", "--remove"
    )
    before, after = (
        s.uncertainty(s.xf(21, [0.01, 0.3], 100)) for s in (old, pr.PDFSet(tmp_path / "out/back"))
    )
    np.testing.assert_allclose(
        [after.central, after.symmetric], [before.central, before.symmetric], rtol=1e-5
    )


def test_luminosity_scan_of_pseudodata_reduces_uncertainty(command, dijets, tmp_path):
    arguments = "--pdf", "CT14nlo", "--data", "pseudodata", "--theory", dijets / "predictions.csv"
    record = run_and_read_record(
        command, tmp_path, "profile", *arguments, "--luminosity", 1e6, "--scan-luminosity", 1e4, 1e8
    )
    predictions = np.loadtxt(dijets / "predictions.csv", delimiter=",", skiprows=1).T
    expected = pr.scan_luminosity(pr.PDFSet("CT14nlo").prior(), predictions, [1e4, 1e8]).error_ratio
    ratios = [row["error_ratio"] for row in record["studies"]["luminosity_scan"]]
    np.testing.assert_allclose(ratios, np.median(expected, axis=1))
    assert record["chi2_before"] == 0
    assert ratios[0] > 5 * ratios[1]


def test_joint_fit_writes_both_fitted_sets(command, dijets, tmp_path):
    """The two sets are identical, so the fit is symmetric and gives both the same shift."""
    other = "--other-set", "CT14nlo", "--other-role", "fitted", "--other-theory", dijets / "predictions.csv"
    record = run_and_read_record(
        command,
        tmp_path / "two",
        "profile",
        *build_input_arguments(dijets),
        *other,
        "--approx",
        "linear",
        "--name",
        "a",
    )
    half_tolerance = run_and_read_record(
        command,
        tmp_path / "one",
        "profile",
        *build_input_arguments(dijets),
        "--approx",
        "linear",
        "--delta-chi2",
        50,
    )
    np.testing.assert_allclose(record["w"], np.tile(half_tolerance["w"], 2) / 2, atol=1e-9)
    first, second = (
        pr.PDFSet(tmp_path / "two" / name).xf(21, 0.3, 100) for name in ("a", "CT14nlo_profiled")
    )
    assert first[0] == pytest.approx(second[0], rel=1e-7)
    assert len(first) == 1 + 4 * 28


def test_impact_study_accepts_subset_that_leaves_parameter_free(command, cases, real_sets, tmp_path):
    case = cases / "atlas-wz-7tev-2010_CT18NNLO"
    arguments = "--data", case / "data.csv", "--theory", case / "predictions_PDF4LHC21_40_pdfas.csv"
    arguments += "--pdf", "PDF4LHC21_40_pdfas", "--delta-chi2", 1, "--fit-alpha-s", "--study", "tension"
    studies = run_and_read_record(command, tmp_path / "impact", "profile", *arguments, "impact")["studies"]
    (impact,) = studies["dataset_impacts"]
    assert impact["constrained_lost"] == pytest.approx(impact["constrained_alone"], rel=1e-4)
    assert len(studies["point_impacts"]["leverage"]) == 30
    record = run_and_read_record(command, tmp_path, "profile", *arguments)
    assert list(record["studies"]) == ["tensions"]


def test_invalid_report_scale_fails_before_writing(command, dijets, tmp_path):
    error = command(
        "profile", *build_input_arguments(dijets), "--report", "--q", 1, "--out", tmp_path / "out", status=2
    )
    assert "choose a --q in between" in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("profile --study tension sensitivity", "--study sensitivity needs the PDFs themselves; give --pdf"),
        ("reweight --replicas 100 --study sensitivity", "give --pdf"),
        ("profile --remove --data-weight 0.1 --study tension", "--study tension needs data that"),
        ("profile --remove --data-weight 0.1 --study methods", "do not all support --remove"),
        ("reweight --replicas 100 --scan-observable theory.csv", "--scan-observable needs a minimum"),
        ("reweight --replicas 100 --weights chi2 --scan-tolerance 9", "--scan-tolerance has no effect"),
    ],
)
def test_study_that_cannot_run_is_rejected(run_line, line, message):
    method, options = line.split(maxsplit=1)
    assert message in run_line(f"{method} {PRIOR_FLAGS} {DATA_FLAGS} {options} --out out", status=2)


@pytest.mark.parametrize(
    ("data", "scan", "direct", "key"),
    [
        ("data.csv", "--scan-tolerance 9", "--delta-chi2 9", "tolerance_scan"),
        ("data.csv --weights chi2", "--scan-weight 2", "--data-weight 2", "weight_scan"),
        (
            "pseudodata --fluctuate 1",
            "--luminosity 1 --scan-luminosity 5",
            "--luminosity 5",
            "luminosity_scan",
        ),
    ],
)
def test_scan_of_reweighting_matches_direct_run(run_line, data, scan, direct, key):
    line = f"reweight --error-type hessian --data {data} --theory theory.csv --replicas 500 --seed 3"
    run_line(f"{line} --delta-chi2 4 {scan} --out scan")
    run_line(f"{line} {'' if key == 'tolerance_scan' else '--delta-chi2 4'} {direct} --out direct")
    (row,), expected = pr.load("scan").studies[key], pr.load("direct")
    assert row["penalty"] == pytest.approx(expected.penalty, rel=1e-9)
    assert row["chi2_after"] == pytest.approx(expected.datasets[0].chi2_after, rel=1e-9)
