"""Published sets and headers, compared with LHAPDF and PyYAML."""

import json
import subprocess
import sys

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
from pdfreweight import _core

SETS = [
    "CT14nlo",
    "CT18NNLO",
    "EPPS21nlo_CT18Anlo_Pb208",
    "MMHT2014nlo68cl",
    "NNPDF30_nlo_as_0118",
    "PDF4LHC21_40_pdfas",
    "nCTEQ15WZSIH_FullNuc_208_82",
]


def sample_points(pdf, point_count=400):
    """Return (flavour, x, Q) inside the grid, outside each boundary, and on knots and thresholds."""
    rng = np.random.default_rng(0)
    grid = pdf._core_set.member(0)
    x = np.r_[
        grid.x[-1] * 10 ** rng.uniform(-11, 0, point_count),
        rng.uniform(0, grid.x[-1], point_count // 4),
        rng.choice(grid.x[:-1], point_count // 4),
    ]
    q = np.r_[
        10 ** rng.uniform(-0.5, 6, len(x) - point_count // 4),
        rng.choice(np.concatenate(grid.q), point_count // 4),
    ]
    return rng.choice([*pdf.flavours, 0, 22], len(x)), x, rng.permutation(q)


def evaluate_members(members, points):
    rows = list(zip(*(array.tolist() for array in points), strict=True))
    return np.array([[member.xfxQ(*row) for row in rows] for member in members])


@pytest.mark.parametrize("name", SETS)
def test_evaluation_and_round_trip_match_lhapdf(name, real_sets, open_in_lhapdf, tmp_path):
    pdf = pr.PDFSet(name)
    points = sample_points(pdf)
    original = open_in_lhapdf(real_sets / name)
    members = original.mkPDFs()
    expected = evaluate_members(members, points)
    # Normalise by the maximum over members, because a PDF can cross zero.
    scale = np.maximum(np.abs(expected).max(axis=0), 1e-10)
    assert np.max(np.abs(pdf.xf(*points) - expected) / scale) < 1e-12
    couplings = [[member.alphasQ(q) for q in points[2]] for member in members]
    assert_allclose(pdf.alpha_s(points[2]), couplings, rtol=1e-12)

    pdf.write(tmp_path / "Copy")
    copy = open_in_lhapdf(tmp_path / "Copy")
    copied_members = copy.mkPDFs()
    assert_array_equal(evaluate_members(copied_members, points), expected)
    assert_array_equal([[member.alphasQ(q) for q in points[2]] for member in copied_members], couplings)
    assert [member.type for member in copied_members] == [member.type for member in members]
    assert not copy.has_key("SetIndex")
    for key in set(original.keys()) - {"SetIndex"}:
        assert copy.get_entry(key) == original.get_entry(key)


@pytest.mark.parametrize("name", ["CT14nlo", "NNPDF30_nlo_as_0118", "PDF4LHC21_40_pdfas"])
def test_uncertainties_and_correlations_match_lhapdf(name, real_sets, lhapdf):
    lhapdf_set = lhapdf.getPDFSet(name)
    pdf = pr.PDFSet(lhapdf_set)
    gluon, up = pdf.xf([21, 2], 0.1, 100).T
    for confidence_level in (None, 68.268949, 95):
        actual, expected = (
            pdf.uncertainty(gluon, confidence_level),
            lhapdf_set.uncertainty(gluon.tolist(), confidence_level or -1),
        )
        assert_allclose(actual[:3], [expected.central, expected.errplus, expected.errminus], rtol=1e-6)
        if "+" not in pdf.error_type:
            assert actual.symmetric == pytest.approx(expected.errsymm_pdf, rel=1e-6)
    assert pdf.correlation(gluon, up) == pytest.approx(
        lhapdf_set.correlation(gluon.tolist(), up.tolist()), abs=1e-9
    )


def test_paired_members_declared_symmhessian_are_rejected(real_sets):
    name = "nCTEQ15WZSIH_FullNuc_208_82"
    with pytest.raises(pr.InputError, match="mirrored by the next.*error_type"):
        pr.PDFSet(name).prior(35)
    assert pr.PDFSet(name, error_type="hessian").prior(35).n_eigenvectors == 19
    assert pr.PDFSet("PDF4LHC21_40_pdfas").prior(1).n_eigenvectors == 40


def test_unknown_tolerance_is_rejected(real_sets):
    with pytest.raises(pr.InputError, match="MMHT2014nlo68cl: the tolerance is not known.*`delta_chi2`"):
        pr.PDFSet("MMHT2014nlo68cl").prior()


DEFECTS = {
    "Basic_runcard_qed.info": "NumMembers is 'REPLACE_NREP'",
    "EXAMPLEPDF.info": "Format is 'lhagrid'",
    "myMSTW2008nlo90cl.info": "needs error members in pairs",
}


def test_headers_match_pyyaml_or_report_known_defect(shared, command):
    files = sorted((shared / "lhapdf-headers").glob("*.info"))
    assert len(files) == 28
    for file in files:
        if file.name in DEFECTS:
            assert DEFECTS[file.name] in command("info", file, status=2)
            continue
        expected = yaml.load(file.read_bytes(), yaml.BaseLoader)
        as_text = {key: f"[{', '.join(v)}]" if isinstance(v, list) else v for key, v in expected.items()}
        assert _core.SetInfo(file, "").header == as_text
        description = json.loads(command("info", file, "--json"))
        assert len(description["roles"]) == int(expected["NumMembers"])
        assert (description["delta_chi2"] is not None) == (file.stem in [*SETS[:3], "PDF4LHC21_40_pdfas"])


def test_single_members_match_lhapdf(shared, open_in_lhapdf, tmp_path, command):
    files = sorted((shared / "lhapdf-headers" / "single-members").iterdir())
    assert len(files) == 6
    for i, file in enumerate(files):
        flavours = json.loads(command("info", file, "--json"))["flavours"]
        set_directory = tmp_path / f"One{i}"
        set_directory.mkdir()
        (set_directory / f"One{i}.info").write_text(
            f"NumMembers: 1\nFlavors: {flavours}\nAlphaS_Lambda5: 0.2\n"
        )
        (set_directory / f"One{i}_0000.dat").symlink_to(file)
        pdf = pr.PDFSet(set_directory)
        points = sample_points(pdf)
        assert_allclose(
            pdf.xf(*points),
            evaluate_members(open_in_lhapdf(set_directory).mkPDFs(), points),
            rtol=1e-11,
            atol=1e-20,
        )


PEAK_MEMORY_SCRIPT = """
import re, sys, pdfreweight as pr
get_peak_bytes = lambda: int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) * 1024
pr.set_threads(2)
result = pr.profile(pr.Prior(28, 100), [])
before = get_peak_bytes()
result.write(pr.PDFSet("CT14nlo"), sys.argv[1])
print(get_peak_bytes() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_is_below_one_and_a_half_times_grid_size(real_sets, tmp_path):
    used_bytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY_SCRIPT, tmp_path / "New"]))
    grid_bytes = 57 * 240 * 37 * 11 * 8
    assert grid_bytes < used_bytes < 1.5 * grid_bytes
