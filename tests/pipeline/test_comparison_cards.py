"""The example cards with several sets and scenarios, against LHAPDF, NumPy and a published set."""

import json
import shutil

import numpy as np
import pytest

import pdfreweight as pr
from conftest import ROOT, require_pineappl
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.catalogue import list_figures

ONE_SIGMA = 68.26894921370859


@pytest.fixture
def cards(shared, real_sets, tmp_path):
    """The example cards in a temporary checkout whose sibling directory holds the reference data."""
    (tmp_path / "shared").symlink_to(shared.parent.absolute())
    return shutil.copytree(ROOT / "examples/cards", tmp_path / "checkout/examples/cards")


def list_legend_labels(comparison, figure_name):
    specs = {spec.name: spec for spec in list_figures(comparison.runs, FigureOptions(flavour="s+sbar"))}
    return [text.get_text() for text in specs[figure_name].draw().legends[0].get_texts()]


def evaluate_atlas_quantities(member):
    low_scale, high_scale, valence = (
        member.xfxQ2(x, q2) for x, q2 in ((0.023, 1.9), (0.023, 1e4), (0.1, 1e4))
    )
    strangeness_ratio = (low_scale[3] + low_scale[-3]) / (low_scale[-2] + low_scale[-1])
    return strangeness_ratio, high_scale[3] + high_scale[-3], valence[1] / valence[2]


def compute_chi2_with_pdf_uncertainty(case, name):
    table = np.loadtxt(case / "data.csv", delimiter=",", skiprows=1)
    members = np.loadtxt(case / f"predictions_{name}.csv", delimiter=",", skiprows=1)
    pdf_shifts = (members[:, 1::2] - members[:, 2::2]) / 2
    covariance = np.diag(table[:, 1] ** 2) + table[:, 2:] @ table[:, 2:].T + pdf_shifts @ pdf_shifts.T
    residuals = table[:, 0] - members[:, 0]
    return residuals @ np.linalg.solve(covariance, residuals)


def test_atlas_card_agrees_with_lhapdf(cards, cases, open_in_lhapdf, tmp_path, monkeypatch):
    require_pineappl()
    from pdfreweight.theory import pineappl_grid

    read_paths, read_grid = [], pineappl_grid.read_pineappl
    monkeypatch.setattr(
        pineappl_grid,
        "read_pineappl",
        lambda path, options: read_paths.append(path) or read_grid(path, options),
    )
    pr.run_analysis(cards / "atlas-w.yaml", report=False, out=tmp_path / "out")
    assert len(read_paths) == 2
    comparison = pr.load(tmp_path / "out")
    assert [*comparison] == ["CT18NNLO", "MMHT2014nlo68cl", "PDF4LHC21_40_pdfas", "NNPDF30_nlo_as_0118"]
    assert list_legend_labels(comparison, "pdf-ratios") == [f"{name} + ATLAS W 7 TeV" for name in comparison]
    for name, result in comparison.items():
        written_set = open_in_lhapdf(tmp_path / "out" / name / result.written_set)
        values = np.transpose([evaluate_atlas_quantities(member) for member in written_set.mkPDFs()])
        for quantity, members in zip(result.record["quantities"], values, strict=True):
            expected = written_set.uncertainty(members.tolist(), ONE_SIGMA)
            actual = [quantity["after"][key] for key in ("central", "plus", "minus")]
            np.testing.assert_allclose(actual, [expected.central, expected.errplus, expected.errminus], 1e-4)
    expected_chi2 = compute_chi2_with_pdf_uncertainty(
        cases / "atlas-w-7tev-2011-pineappl_CT14nlo", "MMHT2014nlo68cl"
    )
    assert comparison["MMHT2014nlo68cl"].record["chi2_with_pdf_uncertainty"] == pytest.approx(
        expected_chi2, 1e-4
    )


def compute_fpf_uncertainties(pdf, reference):
    flavours = {"u_v": {2: 1, -2: -1}, "d_v": {1: 1, -1: -1}, "s+sbar": {3: 1, -3: 1}}
    flavours |= {"g": {21: 1}, "ubar": {-2: 1}, "dbar": {-1: 1}, "c": {4: 1}}
    values = [
        sum(
            sign * pdf.xf(flavour, reference["x"], reference["Q"]) for flavour, sign in flavours[name].items()
        )
        for name in reference["error_ratio"]
    ]
    return np.array([np.linalg.norm(members[1:41] - members[0], axis=0) for members in values])


def test_fpf_card_reproduces_published_uncertainty_ratios(cards, cases, tmp_path):
    published = json.loads((cases / "fpf-neutrino-dis_PDF4LHC21/expected.json").read_text())[0]
    comparison = pr.run_analysis(cards / "fpf.yaml", report=False, out=tmp_path / "out")
    point_counts = {name: result.n_data for name, result in comparison.items()}
    assert point_counts == {"AdvSND": 77, "FLArE10": 130, "FASERnu2": 148, "FPF": 355}
    assert comparison["FPF"].prior.origin.startswith("catalogue")
    labels = list_legend_labels(comparison, "pdf-uncertainty-ratios")
    assert labels == [f"PDF4LHC21_40_pdfas + {name}" for name in point_counts]
    before = compute_fpf_uncertainties(comparison.runs[0].pdf, published)
    ratios = {
        name: compute_fpf_uncertainties(pr.PDFSet(tmp_path / "out" / name / result.written_set), published)
        / before
        for name, result in comparison.items()
    }
    np.testing.assert_allclose(ratios["FPF"], [*published["error_ratio"].values()], rtol=0, atol=0.015)
    for detector in "AdvSND", "FLArE10", "FASERnu2":
        assert (ratios[detector] > ratios["FPF"]).all()
