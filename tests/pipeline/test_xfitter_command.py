"""`pdfreweight xfitter` on toy inputs with features that the reference runs lack, and on invalid ones."""

import json

import numpy as np
import pytest

from xfitter_toys import DATA, THEORY

MATRIX = """&StatCorr
 Name1 = 'A', Name2 = 'B', NIdColumns1 = 1, NIdColumns2 = 1, IdColumns1 = 'x', IdColumns2 = 'x'
 MatrixType = 'Statistical correlations', NCorr = 2
&End
1 2 0.5
3 1 0.9
"""
STEERING = """&InFiles NInputFiles = 2, InputFileNames = 'a.dat', 'b.dat', 'unused.dat' /
&InTheory InputTheoNames = 2*'theory.dat' /
&InCorr NCorrFiles = 1, CorrFileNames = 'ab.corr' /
&Cuts
 ProcessName(2) = 2*'NC', Variable(2) = 'x', 'x', CutValueMax(2) = 2.5, 0, Dataset(1,3) = 8, 9
/
&Systematics
 ListOfSources = 'lumi:A', ScaleByNameName = 'lumi', ScaleByNameFactor = 3
 PriorScaleName = 'lumi', PriorScaleFactor = 4
/
&xFitter LDebug = F /
"""
FILES = {
    "steering.txt": STEERING,
    "a.dat": DATA,
    "b.dat": DATA.replace("'A'", "'B'").replace("Percent", "SystScales(2) = 2, Percent"),
    "theory.dat": THEORY,
    "ab.corr": MATRIX,
}


@pytest.fixture
def run_xfitter(command, tmp_path):
    def run_xfitter(*changes, status=0):
        files = dict(FILES)
        for name, old, new in changes:
            assert old in files[name]
            files[name] = files[name].replace(old, new)
        for name, text in files.items():
            (tmp_path / name).write_bytes(text.encode())
        output = command("xfitter", tmp_path / "steering.txt", "--out", tmp_path / "out", status=status)
        assert (tmp_path / "out").exists() != bool(status)
        return output if status else json.loads((tmp_path / "out/result.json").read_text())

    return run_xfitter


def compute_expected_chi2(lumi_of_b=(10.5, 20.5), lumi_of_a=(10.5, 20.5), pdf_scale=1):
    data, theory = np.tile([10.5, 20.5], 2), np.tile([11.0, 19.0], 2)
    covariance = np.diag(np.tile([0.3, 0.6], 2) ** 2 + np.array([0.4, 0.8, 0.8, 1.6]) ** 2)
    covariance[0, 3] = covariance[3, 0] = 0.5 * 0.3 * 0.6
    lumi = 0.02 * 3 / 2 * np.r_[lumi_of_a, lumi_of_b]
    for shift in lumi, theory * np.tile([0.01, 0.03], 2), pdf_scale * theory * np.tile([0.05, -0.04], 2):
        covariance += np.outer(shift, shift)
    return (data - theory) @ np.linalg.solve(covariance, data - theory)


TABLE = "MatrixFormatIsTable = T, NBins1 = 3, NBins2 = 2\n&End\n0 2 1\n1 0.5 0\n2 0 0\n3 0 0.9\n"


@pytest.mark.parametrize(
    "changes",
    [
        [],
        [("ab.corr", MATRIX[MATRIX.index("NCorr") :], TABLE)],
        [("ab.corr", "Statistical correlations", "systematic covariance matrix"), ("ab.corr", "0.5", "9D-2")],
        [("a.dat", "\n", "\r\n\r\n"), ("a.dat", "* a", "\ufeff* a"), ("a.dat", "&Data", " &DATA")],
        [("a.dat", "1 10.5 0.3 0.4 2", "1,\t1.05d1, .3, 0.4,2  ! first")],
        [("steering.txt", "lumi:A", "lumi:E:A")],
        [("steering.txt", " ", "\xa0"), ("steering.txt", "&Cuts", "\xa0&Cuts")],
    ],
)
def test_linked_data_sets_with_cuts_and_scales_match_numpy(run_xfitter, changes):
    result = run_xfitter(*changes)
    assert result["total_chi2"] == pytest.approx(compute_expected_chi2())
    assert (result["n_data"], len(result["w"])) == (4, 1)


def test_force_additive_applies_only_to_its_data_file(run_xfitter):
    result = run_xfitter(("steering.txt", "lumi:A", "lumi"), ("a.dat", "NData", "ForceAdditive = T, NData"))
    assert result["total_chi2"] == pytest.approx(compute_expected_chi2(lumi_of_b=(11, 19)))


def test_scale_factor_of_pdf_systematic_sets_tolerance(run_xfitter):
    scaled = "'lumi', 'PDF_nuisance_param_1', ScaleByNameFactor = 3, 0.1"
    result = run_xfitter(("steering.txt", "'lumi', ScaleByNameFactor = 3", scaled))
    assert result["total_chi2"] == pytest.approx(compute_expected_chi2(pdf_scale=0.1))
    assert result["settings"]["delta_chi2"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("steering.txt", "LDebug = F", "Chi2ExtraParam = 'ExtraSystRescale'", "not supported"),
        ("steering.txt", "LDebug = F", "Chi2SettingsName = 'CorChi2Type', Chi2Settings = 'Offset'", "Offset"),
        ("steering.txt", "LDebug = F", "Chi2MaxError = 0.5", "Chi2MaxError"),
        ("steering.txt", "LDebug = F", "AsymErrorIterations = 5", "mean AsymErrorsIterations"),
        ("steering.txt", "&xFitter LDebug = F", "&MCErrors lRAND = T", "lRand"),
        ("steering.txt", "lumi:A", "lumi:O", "offset method"),
        ("steering.txt", "ScaleByNameName = 'lumi'", "ScaleByNameName = 'lum'", "no file has"),
        ("steering.txt", "2*'theory.dat'", "'theory.dat'", "no file for"),
        ("steering.txt", "2*'theory.dat'", "999999999*'theory.dat'", "more than 100,000"),
        ("steering.txt", "2.5", "3.5", "has 2 rows, but 3"),
        ("steering.txt", "8, 9", "8, 7", "leave no point"),
        ("steering.txt", "'b.dat'", "'c.dat'", "Correct the path"),
        ("a.dat", "= -7", "= 7", "UseDataSetIndex"),
        ("a.dat", "&End", "", "line 2: &Data is not closed"),
        ("a.dat", "NData = 3", "NData = 2000000000", "but there are 3"),
        ("a.dat", "NColumn = 5", "NColumn = 2000000000", "ColumnType"),
        ("a.dat", "2*F, T", "2*F", "Percent"),
        ("a.dat", "20.5", "nan", "line 11: 'nan'"),
        ("a.dat", "20.5", "20,5", "decimal points"),
        ("a.dat", "'lumi'", "'lumi+'", "one with -"),
        ("a.dat", "'stat const'", "'Stat'", "Write 'stat'"),
        ("theory.dat", "2 19", "3 19", "same order"),
        ("theory.dat", "param_1", "param_2", "Number them"),
        ("ab.corr", "0.5", "50", "not in percent"),
        ("ab.corr", "1 2 0.5", "1.001 2 0.5", "Match the digits"),
        ("ab.corr", "3 1 0.9", "1 2 0.9", "both 0.5 and 0.9"),
        ("ab.corr", "'B'", "'C'", "exactly one data file"),
    ],
)
def test_invalid_input_is_rejected(run_xfitter, name, old, new, message):
    assert message in run_xfitter((name, old, new), status=2)


def test_asymmetric_matrix_is_rejected(run_xfitter):
    changes = ("ab.corr", "'B'", "'A'"), ("ab.corr", "3 1 0.9", "2 1 -0.5")
    assert "Make the matrix symmetric" in run_xfitter(*changes, status=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("&Cuts", "&Cut", "Did you mean &cuts?"),
        ("&Cuts", "&Cuts /\n&Cuts", "line 5: &Cuts is repeated"),
        ("'b.dat'", "'./a.dat'", "given twice"),
        ("= 2.5", "= 2_5", "is not a number"),
        ("= 2.5", "= \N{MINUS SIGN}2.5", "outside quotes"),
    ],
)
def test_misspelt_or_duplicate_steering_entries_are_rejected(run_xfitter, old, new, message):
    assert message in run_xfitter(("steering.txt", old, new), status=2)


@pytest.mark.parametrize("option", ["--force", "--approx=quadratic"])
def test_inapplicable_options_are_rejected(run_xfitter, command, tmp_path, option):
    run_xfitter()
    output = command("xfitter", tmp_path / "steering.txt", option, "--out", tmp_path / "new", status=2)
    assert option.split("=")[0] in output


def test_underscore_in_number_is_rejected(run_xfitter):
    assert "'1_0.5' is not a number" in run_xfitter(("a.dat", "1 10.5 0.3", "1 1_0.5 0.3"), status=2)
