"""Run cards: path resolution, validation of keys, and cuts."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from command_inputs import BINNED_DATA, PREDICTION_ROWS, format_predictions

CARD = """\
format_version: 1
method: profile
pdf: sets/Toy
delta_chi2: 4
approx: linear
out: results
name: New
datasets:
  - data: data.csv
    theory: theory.csv
    label: first
    weight: 2
    cuts: [x_low >= 1]
"""


@pytest.fixture
def card_directory(tmp_path):
    toys.write_set(tmp_path / "sets" / "Toy")
    (tmp_path / "data.csv").write_text(BINNED_DATA)
    (tmp_path / "theory.csv").write_text(format_predictions(""))
    (tmp_path / "card.yaml").write_text(CARD)
    return tmp_path


def test_card_paths_are_relative_to_card_directory(command, card_directory):
    assert "2 points, weight 2" in command("run", card_directory / "card.yaml")
    predictions = np.array([row.split(",") for row in PREDICTION_ROWS[1:]], float).T
    expected = pr.profile(
        pr.Prior(2, 4),
        pr.Dataset([20, 33], predictions, uncorrelated=[1, 2], correlated=[0.5, 0.5], weight=2),
        "linear",
    )
    record = json.loads((card_directory / "results" / "result.json").read_text())
    assert_allclose(record["w"], expected.w)
    assert record["datasets"][0]["name"] == "first"
    assert len(pr.PDFSet(card_directory / "results" / "New")) == 5
    command("run", card_directory / "card.yaml", "--out", card_directory / "elsewhere")
    assert (card_directory / "elsewhere" / "New").is_dir()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("delta_chi2", "deltachi2", "unknown key 'deltachi2'; did you mean 'delta_chi2'?"),
        ("weight:", "wieght:", "data set 1: unknown key 'wieght'; did you mean 'weight'?"),
        ("    theory: theory.csv\n", "", "data set 1: `theory` is required"),
        ("linear", "linaer", "invalid choice"),
        ("delta_chi2: 4", "delta_chi2: [4, 5]", "`delta_chi2` needs one value"),
        ("delta_chi2: 4", "delta_chi2:", "`delta_chi2` needs one value"),
        ("name: New", "name: New\nname: Other", "given twice"),
        ("name: New", "overwrite: perhaps", "true or false"),
        ("format_version: 1", "format_version: 2", "newer pdfreweight"),
        ("x_low >= 1", "x_lo >= 1", "did you mean 'x_low'"),
        ("x_low >= 1", "x_low > 9", "leave no points"),
        ("x_low >= 1", "x_low + 1", "no condition"),
        ("label: first", "variant: legacy", "does not apply to the format 'table'"),
        (
            "name: New",
            "a: &a [1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefg", "bcdefgh", strict=True)),
            "aliases expand",
        ),
    ],
)
def test_invalid_card_is_rejected(command, card_directory, old, new, message):
    (card_directory / "card.yaml").write_text(CARD.replace(old, new))
    assert message in command("run", card_directory / "card.yaml", status=2)
    assert not (card_directory / "results").exists()


def test_dijet_profile_from_hepdata_matches_reference(command, cases, real_sets, tmp_path):
    case = cases / "cms-dijets-pp-5tev_CT14nlo"
    files = sorted((case / "original").glob("SIG_pp_*.yaml"))
    inputs = [
        "profile",
        "--pdf",
        "CT14nlo",
        "--data",
        *files,
        "--theory",
        case / "predictions.csv",
        "--out",
        tmp_path,
    ]
    assert "--systematics" in command(*inputs, status=2)
    assert json.loads(command("info", *files, "--json"))["n_data"] == 85
    command(*inputs, "--systematics", "uncorrelated")
    record, expected = (
        json.loads((tmp_path / "result.json").read_text()),
        json.loads((case / "expected.json").read_text())[1],
    )
    assert_allclose(record["w"], expected["w"], rtol=1e-6)
