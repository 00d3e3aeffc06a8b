"""APPLgrid files against the numbers of the APPLgrid library."""

import numpy as np
import pytest

import pdfreweight as pr

CASE_NAMES = [
    "atlas-jets",
    "atlas-z",
    "cms-wminus-ppb",
    "cms-wplus-charm",
    "d0-z-mcgrid",
    "higgs-amcfast",
    "invented-dis-nnlo",
    "invented-pp-nnlo",
    "lhcb-wplus",
    "tevatron-ttbar",
]


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


def build_keywords(result, pdf):
    keywords, options = (
        {"orders": result["order"], "xi_r": result["xi_r"], "xi_f": result["xi_f"]},
        result["options"],
    )
    assert set(options) <= {"conjugate_second_beam", "corrections", "second_beam"}
    if options.get("conjugate_second_beam"):
        keywords["antiproton"] = True
    if "corrections" in options:
        keywords["corrections"] = "on" if options["corrections"] else "off"
    if "second_beam" in options:
        name, member = options["second_beam"].split("/")
        keywords["beams"] = (pdf, (name, (int(member),) * len(pdf)))
    return keywords


@pytest.mark.parametrize("name", CASE_NAMES)
def test_predictions_match_applgrid(name, load_grid_case, pdf):
    path, expected = load_grid_case("appl", name)
    predictions = {}
    for result in expected["results"]:
        keywords = build_keywords(result, pdf)
        if result["order"] == "nnlo" and result["xi_f"] != 1:
            with pytest.raises(pr.InputError, match=r"`xi_f` cannot be varied at NNLO.*`orders=nlo`"):
                pr.predict(pdf, path, **keywords)
            continue
        if (key := str(keywords)) not in predictions:
            predictions[key] = pr.predict(pdf, path, **keywords)
        np.testing.assert_allclose(
            predictions[key][result["member"]], result["values"], rtol=result["rtol"], err_msg=key
        )
    grid = pr.Grid(path)
    np.testing.assert_allclose(np.column_stack([*grid.bins.values()]), np.array(expected["bins"])[:, 0])
    np.testing.assert_allclose(grid.bin_widths, expected["bin_sizes"])


@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        ("tevatron-ttbar", ["--antiproton"], {"conjugate_second_beam": True}),
        ("atlas-jets", ["--corrections", "on"], {"corrections": True}),
        ("invented-dis-nnlo", [], {}),
    ],
)
def test_command_matches_applgrid(name, flags, options, load_grid_case, real_sets, command, tmp_path):
    path, expected = load_grid_case("appl", name)
    result = next(result for result in expected["results"] if result["options"] == options)
    command("predict", "--pdf", "CT18NNLO", path, *flags, "--out", tmp_path / "values.npy")
    np.testing.assert_allclose(np.load(tmp_path / "values.npy")[0], result["values"], rtol=result["rtol"])


@pytest.mark.parametrize(
    ("name", "antiproton", "conflict"),
    [
        ("tevatron-ttbar", False, "its collision energy is 1960 GeV"),
        ("tevatron-ttbar", True, None),
        ("d0-z-mcgrid", False, None),
        ("d0-z-mcgrid", True, "its channels already contain the antiproton"),
        ("atlas-z", False, None),
        ("atlas-z", True, "7000 GeV"),
    ],
)
def test_note_reports_beams_that_conflict_with_metadata(name, antiproton, conflict, load_grid_case):
    notes = pr.Grid(load_grid_case("appl", name)[0], antiproton=antiproton).notes
    warnings = [note for note in notes if "WRONG BEAMS" in note]
    assert [conflict in note for note in warnings] == [True] * (conflict is not None)


def test_info_shows_details_and_assumptions(load_grid_case, command):
    output = command("info", load_grid_case("appl", "atlas-jets")[0])
    for text in ("APPLgrid", "nlojet", "2760", "non-perturbative (off)", "records no unit", "not applied"):
        assert text in output
