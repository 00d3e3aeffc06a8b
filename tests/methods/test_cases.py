"""Published measurements, compared with stored reference values and with paper 2."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.formats import read_tolerances


def test_hessian_cases_match_reference_values(cases):
    case_count = 0
    for file in sorted(cases.glob("*/expected.json")):
        for expected in json.loads(file.read_text()):
            if "approx" not in expected:
                continue
            data = pr.read_dataset(file.parent / "data.csv", file.parent / expected["predictions"])
            steps = (
                read_tolerances(file.parent / expected["tolerances"]).dz if "tolerances" in expected else None
            )
            error_type = "symmhessian+as" if "PDF4LHC21" in expected["predictions"] else "hessian"
            n_members = len(data.predictions)
            prior = pr.Prior(
                len(expected["w"]),
                expected["delta_chi2"],
                steps=steps,
                error_type=error_type,
                n_members=n_members,
            )
            result = pr.profile(prior, data, expected["approx"])
            new = result.uncertainty(data.predictions[: expected["members_used"]])
            for key in ("n_data", "chi2_before", "chi2_after", "penalty", "w", "hessian_eigenvalues"):
                assert_allclose(
                    getattr(result, key), expected[key], rtol=1e-6, err_msg=f"{file.parent.name}: {key}"
                )
            assert_allclose(new.central, expected["prediction"], rtol=1e-6)
            assert_allclose(new.symmetric, expected["prediction_error"], rtol=1e-6)
            case_count += 1
    assert case_count == 13


@pytest.fixture
def dijet_arguments(cases, real_sets):
    case = cases / "cms-dijets-pp-5tev_CT14nlo"
    return ["profile", "--pdf", "CT14nlo", "--data", case / "data.csv", "--theory", case / "predictions.csv"]


@pytest.mark.parametrize(
    ("options", "tolerance", "chi2_per_point", "penalty_ratio"),
    [([], 100, 2.0, 1.17), (["--delta-chi2", 10], 10, 0.9, 3.61)],
)
def test_dijet_profile_reproduces_paper_2_section_3_1(
    command, dijet_arguments, tmp_path, open_in_lhapdf, options, tolerance, chi2_per_point, penalty_ratio
):
    output = command(*dijet_arguments, *options, "--out", tmp_path, "--name", "New")
    assert ("10 (given by the user)" if options else "100 (catalogue: CT14") in output
    record = json.loads((tmp_path / "result.json").read_text())
    assert record["chi2_before"] / record["n_data"] == pytest.approx(7.5, rel=0.1)
    assert record["chi2_after"] / record["n_data"] == pytest.approx(chi2_per_point, rel=0.1)
    assert record["penalty"] / tolerance == pytest.approx(penalty_ratio, rel=0.1)

    new, old = open_in_lhapdf(tmp_path / "New").mkPDF(0), pr.PDFSet("CT14nlo")
    assert new.xfxQ(21, 0.5, 100) < 0.85 * old.xf(21, 0.5, 100)[0]
    assert new.xfxQ(21, 0.1, 100) > 1.02 * old.xf(21, 0.1, 100)[0]


def test_written_set_matches_apply_and_preserves_sum_rules(cases, real_sets, tmp_path, open_in_lhapdf):
    case, pdf = cases / "atlas-wz-7tev-2011_CT18NNLO", pr.PDFSet("CT18NNLO")
    result = pr.profile(
        pdf.prior(baseline="fixed"), pr.read_dataset(case / "data.csv", case / "predictions.csv")
    )
    result.write(pdf, tmp_path / "New")

    nodes, weights = np.polynomial.legendre.leggauss(120)
    x, dx = ((nodes + 1) / 2) ** 3, 3 * ((nodes + 1) / 2) ** 2 * weights / 2
    x, dx = x[x > 1e-9], dx[x > 1e-9]
    members = open_in_lhapdf(tmp_path / "New").mkPDFs()
    actual = np.array([[[m.xfxQ(flavour, v, 10) for v in x] for flavour in pdf.flavours] for m in members])
    expected = result.apply(pdf.xf(np.array(pdf.flavours)[:, None], x, 10))
    # Knot values have nine digits. The bound uses the maximum over members because a PDF can cross zero.
    assert np.all(np.abs(actual - expected) <= 1e-8 * np.abs(expected).max(axis=0) + 1e-11)
    assert_allclose(actual.sum(axis=1) @ dx, 1, atol=1e-3)
    assert_allclose(
        (actual[:, pdf.flavours.index(2)] - actual[:, pdf.flavours.index(-2)]) @ (dx / x), 2, atol=2e-3
    )


def test_fixed_nuclear_baseline_matches_reference_values(command, cases, real_sets, tmp_path):
    case = cases / "cms-dijets-ppb-ratio-5tev_EPPS21"
    inputs = [
        "profile",
        "--pdf",
        "EPPS21nlo_CT18Anlo_Pb208",
        "--data",
        case / "data.csv",
        "--theory",
        case / "predictions.csv",
    ]
    assert "members 49-106 were not fitted" in command(
        *inputs,
        "--baseline",
        "fixed",
        "--tolerances",
        case / "test_steps.csv",
        "--out",
        tmp_path,
        "--name",
        "New",
    )
    record, expected = (
        json.loads((tmp_path / "result.json").read_text()),
        json.loads((case / "expected.json").read_text())[1],
    )
    assert_allclose(record["w"], expected["w"], rtol=1e-6)

    written = pr.PDFSet(tmp_path / "New")
    assert (written.prior().n_eigenvectors, written.prior().delta_chi2) == (24, 33)
    assert written.prior(baseline="fitted").delta_chi2.tolist() == [33] * 48 + [100] * 58
    assert written.prior(40, baseline="fitted").delta_chi2.tolist() == [40] * 48 + [100] * 58
    assert written.roles[49] == "baseline eigenvector 25+"


def test_total_covariance_replaces_table_uncertainties(cases):
    case = cases / "cms-w-electron-asymmetry-7tev_NNPDF30"
    files = case / "data.csv", case / "predictions_CT14nlo.csv"
    total, parts = pr.read_dataset(*files, covariance=case / "covariance.csv"), pr.read_dataset(*files)
    assert_allclose(pr.profile(pr.Prior(28, 100), total).w, pr.profile(pr.Prior(28, 100), parts).w, atol=1e-8)
