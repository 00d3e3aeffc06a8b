"""K-factor files, the set that a file of predictions names, and functions of an `lhapdf.PDF`."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest
from grid_toys import PROTON, compute_luminosity, write_grid, write_scaled_set
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import require_pineappl

RULE = "*" * 30 + "\n"


@pytest.fixture(autouse=True)
def pdf(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("theory.csv").write_text("y_low,y_high,0,1,2,3,4\n0,1,1,1,1,1,1\n1,2,1,1,1,1,1\n2,4,1,1,1,1,1\n")
    return pr.PDFSet(toys.write_set(tmp_path / "Toy"))


@pytest.mark.parametrize(
    "text",
    [
        "1.1\n1.2\n0.9\n",
        "0 1 1.1\n1 2 1.2\n2 4 0.9\n",
        "1.1,0,1\n1.2,1,2\n0.9,2,4\n",
        "2 4 0.9\n1 2 1.2\n0 1 1.1\n",
        "1 1.1\n2 1.2\n3 0.9\n",
        "y,K factor,error\n0.5,1.1,0.01\n1.5,1.2,0.01\n3,0.9,0.01\n",
        "nnlo/nlo stat y_low y_high\n1.2 0.1 1 2\n1.1 0.1 0 1\n0.9 0.1 2 4\n",
        "nlo,nnlo,k\n10,11,1.1\n10,12,1.2\n10,9,0.9\n",
        f"{RULE}SetName: Z\nDate: 2024\n1 2\n{RULE}1.1 0.02\n1.2 0.0\n0.9 0.01\n\n",
        f"\n{RULE}{RULE}  1.1E0\t0\r\n1.2\t0\r\n0.9\t0",
    ],
)
def test_k_factor_column_is_found(command, pdf, text):
    Path("k.dat").write_text(text)
    assert_allclose(pr.predict(pdf, "theory.csv", k_factors="k.dat")[0], [1.1, 1.2, 0.9])
    command("predict", "--pdf", "./Toy", "theory.csv", "--k-factors", "k.dat", "--out", "p.npy")
    assert_allclose(np.load("p.npy")[0], [1.1, 1.2, 0.9])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5 1.1 0.01\n1.5 1.2 0.01\n3 0.9 0.02\n", "any of the 3 columns"),
        ("0.1 1.1 0.01\n0.2 1.1 0.01\n0.3 1.1 0.01\n", "any of the 3 columns"),
        ("1.1 0.01\n1.2 0.01\n0.9 0.02\n", "any of the 2 columns"),
        ("y_low,y_high\n0,1\n1,2\n2,4\n", "do not identify one K factor"),
        ("k_qcd,k_ew\n1,1\n1,2\n2,4\n", "do not identify one K factor"),
        ("k (%)\n10\n20\n-10\n", "in percent"),
        ("0 2 1.1\n2 3 1.2\n3 4 0.9\n", "bins of `k_factors` differ"),
        (f"{RULE}SetName: Z\n1.1 0\n", "no C factors"),
        (f"{RULE}{RULE}1.1 0\nnan 0\n", "line 4"),
    ],
)
def test_ambiguous_k_factors_are_rejected(pdf, text, message):
    Path("k.dat").write_text(text)
    with pytest.raises(pr.InputError, match=message):
        pr.predict(pdf, "theory.csv", k_factors="k.dat")


@pytest.mark.parametrize("cell", ["nan", "inf", "n/a", "5%"])
def test_invalid_prediction_is_accepted_only_if_it_is_cut(cell):
    Path("data.csv").write_text("value,stat\n1,1\n2,1\n")
    Path("gap.csv").write_text(f"0,1,2\n1.5,2.5,0.5\n2.5,{cell},3.5\n")
    assert pr.read_dataset("data.csv", "gap.csv", cuts="point < 2").predictions.tolist() == [
        [1.5],
        [2.5],
        [0.5],
    ]
    with pytest.raises(pr.InputError, match="line 3.*is not a finite number"):
        pr.read_dataset("data.csv", "gap.csv")


@pytest.mark.parametrize("output", ["p.csv", "p.csv --bins", "p.npy", "p.npz"])
def test_written_predictions_refuse_another_set(command, pdf, output):
    require_pineappl()
    command("predict", "--pdf", "./Toy", write_grid("g.lz4", [PROTON] * 2), "--out", *output.split())
    files = [output.split()[0]]
    if files == ["p.csv"]:
        Path("p.csv.gz").write_bytes(gzip.compress(Path("p.csv").read_bytes()))
        files.append("p.csv.gz")
    Path("data.csv").write_text("value,stat\n1000,1000\n2000,1000\n")
    renamed, namesake = pr.PDFSet(toys.write_set(Path("Renamed"))), write_scaled_set(Path("other/Toy"), 2)
    for file in files:
        assert_allclose(pr.predict(renamed, file), compute_luminosity(pdf, pdf))
        line = f"profile --pdf other/Toy --delta-chi2 1 --data data.csv --theory {file} --out out"
        assert "computed for Toy, not this set of the same name" in command(*line.split(), status=2)
        with pytest.raises(pr.InputError, match="are for Toy"):
            pr.profile(namesake.prior(1), pr.read_dataset("data.csv", file))


def test_function_gets_members_of_its_own_set(lhapdf, pdf):
    namesake = write_scaled_set(Path("other/Toy"), 2, AlphaS_Vals=[0.5, 0.4, 0.3, 0.3, 0.2, 0.13, 0.1])
    renamed = pr.PDFSet(shutil.copytree("other/Toy", "renamed directory"))
    for entry in pdf, namesake, renamed:
        actual = pr.predict(entry, lambda member: [member.xfxQ(21, 0.1, 10), member.alphasQ(100)])
        assert_allclose(actual, np.column_stack([entry.xf(21, 0.1, 10), entry.alpha_s(100)]))


def test_function_keeps_lhapdf_paths(lhapdf, monkeypatch, pdf):
    monkeypatch.setenv("LHAPDF_DATA_PATH", "first")
    lhapdf.pathsAppend("last")
    expected, seen_paths = lhapdf.paths(), []
    pr.predict(pdf, lambda member: seen_paths.append(lhapdf.paths()) or 1)
    with pytest.raises(ZeroDivisionError):
        pr.predict(pdf, lambda member: 1 / 0)
    assert [*seen_paths, lhapdf.paths()] == [expected] * 6
