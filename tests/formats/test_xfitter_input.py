"""The readers of xFitter's data and theory files."""

import pickle

import numpy as np
import pytest

from pdfreweight import InputError
from pdfreweight.formats.xfitter import read_data_files, read_theory
from pdfreweight.options.reading import ReadOptions
from xfitter_toys import DATA, THEORY


def test_wrapped_rows_are_joined(tmp_path):
    names = ",".join(f'"PDF_nuisance_param_{k}"' for k in range(250, 0, -1))
    header = (
        f"&Data NData=1 NColumn=251 ColumnType='Theory',250*'Error' Percent=250*F ColumnName='t',{names} /"
    )
    cells = [f"{x}" for x in range(1000, 749, -1)]
    (tmp_path / "theory.dat").write_text("\n".join([header, " ".join(cells[:200]), " ".join(cells[200:])]))
    assert read_theory(tmp_path / "theory.dat").values[:, 0].tolist() == [1000, *range(1750, 2000)]


def test_cms_asymmetry_covariance_matches_hepdata(cases):
    directory = cases / "cms-w-electron-asymmetry-7tev_NNPDF30"
    options = ReadOptions(correlation=tuple(directory.glob("original/*.corr")))
    data = read_data_files([directory / "original/CMS_eAsymmetry_SPM_12_001.dat"], options)
    expected = np.loadtxt(directory / "covariance.csv", delimiter=",", skiprows=1)  # from HEPData
    expected[4, 10] = expected[10, 4] = 5.6e-6  # xFitter's file has this and 4.6e-6, for 4.7e-6
    assert data.covariance == pytest.approx(expected)
    assert "both 5.6e-06 and 4.6e-06" in " ".join(data.notes)


def test_full_correlation_list_counts_the_diagonal_once(shared):
    directory = shared / "peers/xfitter_fpf_corr_sample"
    file, matrix = directory / "AdvSND_charm_nu-thexp.dat", directory / "AdvSND_charm_nu.corr"
    rows = np.loadtxt(file.read_text().splitlines()[-14:])
    errors = rows[:, 3] * np.linalg.norm(rows[:, 4:], axis=1) / 100
    expected = np.loadtxt(matrix.read_text().splitlines()[-196:])[:, 4].reshape(14, 14) * np.outer(
        errors, errors
    )
    assert read_data_files([file], ReadOptions(correlation=(matrix,))).covariance == pytest.approx(
        expected, rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    "pattern",
    ["cases/atlas-wz-7tev-2010_CT18NNLO/original/*.dat", "peers/xfitter_fpf*/FASER*.dat"],
)
def test_published_data_files_are_read(shared, pattern):
    files = list(shared.glob(pattern))
    assert files
    for file in files:
        text = file.read_text().lower().split("&end")[-1]
        rows = np.loadtxt(text.splitlines(), comments="*")
        assert read_data_files([file], ReadOptions()).values.tolist() == rows[rows[:, 0] == 1, 3].tolist()


def test_read_theory_rejects_non_pdf_systematics_and_scale_pdfs(tmp_path):
    file = tmp_path / "theory.dat"
    file.write_text(THEORY)
    with pytest.raises(InputError, match="'scale' is not a PDF uncertainty"):
        read_theory(file)
    assert "'scale'" in read_theory(file, describing=True).notes[0]
    file.write_text(THEORY.replace("'scale'", "'ignore'"))
    assert read_theory(file, for_set=True).values[1] == pytest.approx([11 * 1.05, 19 * 0.96])
    (tmp_path / "parameters.yaml").write_text("Profiler:\n  scalePdfs: 1.645\n")
    with pytest.raises(InputError, match=r"scalePdfs 1\.645"):
        read_theory(file, for_set=True)


def test_unpickled_measurement_scales_with_prediction(tmp_path):
    (tmp_path / "a.dat").write_text(DATA)
    measurement = pickle.loads(pickle.dumps(read_data_files([tmp_path / "a.dat"], ReadOptions())))
    assert measurement.evaluate_at(np.array([10.0, 20, 40])).correlated[:, 0] == pytest.approx(
        [0.2, 0.4, 0.8]
    )
