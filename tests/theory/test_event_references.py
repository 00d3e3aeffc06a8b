"""LHE and YODA files against the reference numbers."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from conftest import ROOT
from pdfreweight.theory.predictions import read_theory

# The selector, and the variable of an LHE file.
CASES = {
    "lhe-madgraph-dijets": ("", "pt(j1)"),
    "lhe-powheg-dilepton": ("", "y(particle(23))"),
    "yoda-rivet4-dijets": ("#/PARTONS/pt", None),
    "yoda-v2-wz": ("#/INVENTED_WZ/d01-x01-y01", None),
}


def read_case(shared, case, **options):
    directory, (selector, variable) = shared / "grids" / case, CASES[case]
    expected = json.loads((directory / "expected.json").read_text())
    if variable:
        options |= {"histogram": variable, "edges": np.unique(expected["bins"])}
    return expected, read_theory(f"{directory / expected['file']}{selector}", **options)


@pytest.mark.parametrize("case", CASES)
def test_all_reference_results_match(shared, case):
    expected, central = read_case(shared, case)
    assert len(central.values) == 1 + max(result["member"] for result in expected["results"])
    assert_allclose(central.widths, expected["bin_sizes"])
    for result in expected["results"]:
        scales = {key: result[key] for key in ("xi_r", "xi_f") if result[key] != 1}
        predictions = read_case(shared, case, **scales)[1] if scales else central
        assert_allclose(predictions.values[result["member"]], result["values"], rtol=result["rtol"])


def test_lhe_histogram_equals_that_of_rivet(shared):
    lhe, yoda = (
        read_case(shared, case, theory_errors="scales")[1]
        for case in ("lhe-madgraph-dijets", "yoda-rivet4-dijets")
    )
    for name in ("values", "mc_uncertainty", "scale_variations"):
        assert_allclose(getattr(lhe, name), getattr(yoda, name), rtol=1e-6)


def test_weights_of_another_set_are_rejected(shared, real_sets):
    with pytest.raises(pr.InputError, match="ids 247000 to 247100, not 260000 to 260100 for NNPDF30_nlo"):
        read_case(shared, "lhe-madgraph-dijets", pdf=pr.PDFSet("NNPDF30_nlo_as_0118"))


def test_info_describes_both_formats(shared, command):
    lhe = json.loads(command("info", next(shared.glob("grids/lhe-powheg-dilepton/*.lhe")), "--json"))
    assert (lhe["n_events"], lhe["n_weights"], lhe["lhapdf_ids"]) == (6, 45, ["99208083 to 99208120"])
    assert lhe["nominal_lhapdf_ids"] == [27100, 99208082]
    file = shared / "grids/yoda-rivet4-dijets/dijets.yoda.gz"
    assert "/PARTONS/absy_normalised" in command("info", file)
    yoda = json.loads(command("info", f"{file}#pt", "--json"))
    assert (yoda["bin_low"], yoda["lhapdf_ids"]) == ([20, 25, 30, 40, 60], ["247000 to 247100"])


def test_yoda_card_reproduces_fit_from_table(shared, cases, real_sets, command, tmp_path):
    cards = shutil.copytree(ROOT / "examples/cards", tmp_path / "checkout/examples/cards")
    (tmp_path / "shared").symlink_to(shared.parent.absolute())
    command("run", cards / "yoda-wz.yaml")
    output_directory = tmp_path / "checkout/build/examples/yoda-wz"
    result = json.loads((output_directory / "result.json").read_text())
    expected = json.loads((cases / "atlas-wz-7tev-2010_CT18NNLO/expected.json").read_text())[0]
    # Seven digits of a prediction are about 1e-4 of a data uncertainty or of a member's shift.
    for key in ("chi2_before", "chi2_after", "penalty"):
        assert result[key] == pytest.approx(expected[key], rel=1e-4)
    assert_allclose(result["w"], expected["w"], atol=1e-4 * np.abs(expected["w"]).max())
    assert (output_directory / "report.html").is_file()
    assert len(pr.PDFSet(next(output_directory.glob("*/*.info")).parent)) == 59
