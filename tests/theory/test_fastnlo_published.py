"""Published fastNLO tables, compared with the numbers of the fastNLO toolkit."""

import shutil

import numpy as np
import pytest

import pdfreweight as pr
from conftest import ROOT

CASE_NAMES = [
    "atlas-wplus-jet",
    "cdf-jets",
    "cms-dijet-chi",
    "cms-jets",
    "h1-jets-fixed",
    "h1-trijets",
    "lhec-jets-nnlo",
]


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


def build_options(result):
    options = dict(result["options"])
    if options.pop("normalised", False):
        options["normalise"] = True
    if options.pop("corrections", False):
        options["corrections"] = "on"
    return options | {"orders": result["order"], "xi_r": result["xi_r"], "xi_f": result["xi_f"]}


@pytest.mark.parametrize("name", CASE_NAMES)
def test_predictions_match_toolkit(pdf, load_grid_case, name):
    path, expected = load_grid_case("fnlo", name)
    grid, predictions = pr.Grid(path), {}
    edges = np.array(list(grid.bins.values())).T.reshape(len(grid), -1, 2)
    np.testing.assert_array_equal(edges, expected["bins"])
    np.testing.assert_array_equal(grid.bin_widths, expected["bin_sizes"])
    assert grid.hadrons == [{"p": 2212, "pbar": -2212}[hadron] for hadron in expected["hadrons"]]
    for result in expected["results"]:
        options = build_options(result)
        if (key := str(options)) not in predictions:
            predictions[key] = pr.predict(pdf, path, **options)
        values = predictions[key][result["member"]]
        np.testing.assert_allclose(values, result["values"], rtol=result["rtol"], err_msg=key)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("cms-jets", ["--corrections", "on"]),
        ("cms-dijet-chi", ["--normalise"]),
        ("cdf-jets", ["--threshold"]),
        ("h1-trijets", ["--mu-r", "sqrt(s1^2+s2^2)", "--mu-f", "sqrt(s1^2+s2^2)"]),
    ],
)
def test_command_matches_toolkit(command, real_sets, load_grid_case, tmp_path, name, flags):
    path, expected = load_grid_case("fnlo", name)
    command("predict", "--pdf", "CT18NNLO", path, *flags, "--out", tmp_path / "values.npy")
    result = expected["results"][-1]
    np.testing.assert_allclose(np.load(tmp_path / "values.npy")[0], result["values"], rtol=result["rtol"])


@pytest.mark.parametrize(
    ("name", "expected_texts"),
    [
        ("cms-jets", ["pb", "y_low", "pT_high", "NP Correction", "CMS Inclusive Jets Data", "threshold"]),
        ("cdf-jets", ["nb", "-2212", "fixed"]),
        ("h1-trijets", ["Q2_low", "p_T_low", "flexible", "does not record the published scale choice"]),
        ("lhec-jets-nnlo", ["x1_low", "as3a0"]),
    ],
)
def test_info_describes_table(command, load_grid_case, name, expected_texts):
    output = command("info", load_grid_case("fnlo", name)[0])
    assert [text for text in expected_texts if text not in output] == []


def test_missing_variation_is_rejected_with_stored_factors(pdf, load_grid_case):
    with pytest.raises(pr.InputError, match=r"no weights for `xi_f` = 2 .* the stored factors are 1$"):
        pr.predict(pdf, load_grid_case("fnlo", "h1-jets-fixed")[0], xi_r=2, xi_f=2)


def test_example_card_writes_set_and_report(command, shared, real_sets, load_grid_case, tmp_path):
    cards = shutil.copytree(ROOT / "examples/cards", tmp_path / "checkout/examples/cards")
    (tmp_path / "shared").symlink_to(shared.parent.absolute())
    command("run", cards / "fastnlo-jets.yaml")
    output_directory = tmp_path / "checkout/build/examples/fastnlo-jets"
    assert "CMS inclusive jets" in next(output_directory.rglob("*.html")).read_text()
    assert "threshold corrections" in (output_directory / "result.json").read_text()

    path, written_set = (
        load_grid_case("fnlo", "cms-jets")[0],
        pr.PDFSet(output_directory / "CT14nlo_profiled"),
    )
    before, after = (pr.predict(pdf, path)[0] for pdf in (pr.PDFSet("CT14nlo"), written_set))
    assert 1e-5 < abs(after / before - 1).max() < 1e-2
