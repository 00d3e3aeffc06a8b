"""When an equal name in two tables is one nuisance parameter."""

from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
from matching_inputs import CENTRAL, SIZES, VALUES, compute_chi2, write_csv, write_hepdata
from matching_inputs import get_chi2 as get_chi2

ALL_VALUES = np.array([VALUES, 0.95 * VALUES])


def compute_expected(is_shared, is_multiplicative=False):
    shifts = 0.03 * (np.tile(CENTRAL, 2) if is_multiplicative else ALL_VALUES.ravel())
    blocks = 1 if is_shared else np.kron(np.eye(2), np.ones((4, 4)))
    covariance = np.diag(np.tile(SIZES, 2) ** 2) + blocks * np.outer(shifts, shifts)
    return compute_chi2(covariance, (CENTRAL - ALL_VALUES).ravel())


def write_tables(name, files=("a.csv", "b.csv")):
    return [
        write_csv(file, {"value": values, "stat": SIZES, f"{name}:A": 0.03 * values})
        for file, values in zip(files, ALL_VALUES, strict=True)
    ]


def write_hepdata_tables(files, labels=("lumi", "lumi"), fractions=(0.03, 0.03)):
    for file, values, label, fraction in zip(files, ALL_VALUES, labels, fractions, strict=True):
        write_hepdata(file, values, stat=SIZES, **{label: fraction * values})
    return files


def arrange_files(files, is_joined, **options):
    if is_joined:
        return [{"data": list(files), "theory": ["theory.csv"] * 2} | options]
    return [{"data": file} | options for file in files]


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("name", ["Luminosity", "JES", "sys1"])
def test_generic_name_needs_an_option(get_chi2, name, is_joined):
    files = write_tables(name)
    with pytest.raises(pr.InputError, match=rf"{name}.*shared.sources.*own.sources"):
        get_chi2(*arrange_files(files, is_joined))
    assert get_chi2(*arrange_files(files, is_joined, shared_sources=True)) == compute_expected(True)
    assert get_chi2(*arrange_files(files, is_joined, own_sources=True)) == compute_expected(False)


@pytest.mark.parametrize("is_joined", [False, True])
def test_specific_or_stated_name_is_shared(get_chi2, is_joined):
    assert get_chi2(*arrange_files(write_tables("ATLASLUMI11"), is_joined)) == compute_expected(True)
    stated = arrange_files(write_tables("JES"), is_joined, systematics="JES=shared:JES")
    assert get_chi2(*stated) == compute_expected(True)


def test_parts_of_one_table_share_generic_name(get_chi2):
    file, _ = write_tables("JES")
    parts = [{"data": file, "cuts": cut} for cut in ("point < 3", "point > 2")]
    assert get_chi2(*parts) == pytest.approx(get_chi2({"data": file}))


@pytest.mark.parametrize("name", ["JES", "ATLASLUMI11"])
def test_own_sources_separates_files_with_one_name(get_chi2, name):
    files = write_tables(name, ("atlas/data.csv", "cms/data.csv"))
    assert get_chi2(*arrange_files(files, False, own_sources=True)) == compute_expected(False)


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize(
    "files",
    [
        ("HEPData-ins1234567-v1-Table_1.yaml", "other/HEPData-ins1234567-v1-Table_2.yaml"),
        ("record/wplus.yaml", "record/wminus.yaml"),
        ("Table1.yaml", "Table2.yaml"),
    ],
)
def test_record_has_one_luminosity(get_chi2, files, is_joined):
    write_hepdata_tables(files, ("lumi", "sys,luminosity"))
    if Path("record").exists():
        Path("record/submission.yaml").write_text("data_file: wplus.yaml\n---\ndata_file: wminus.yaml\n")
    assert get_chi2(*arrange_files(files, is_joined)) == compute_expected(True, True)


@pytest.mark.parametrize("is_joined", [False, True])
def test_equal_luminosity_of_two_records_needs_an_option(get_chi2, is_joined):
    files = write_hepdata_tables(("atlas.yaml", "cms.yaml"))
    with pytest.raises(pr.InputError, match=r"lumi.*shared.sources"):
        get_chi2(*arrange_files(files, is_joined))
    assert get_chi2(*arrange_files(files, is_joined, shared_sources=True)) == compute_expected(True, True)
    assert get_chi2(*arrange_files(files, is_joined, own_sources=True)) == compute_expected(False, True)


def test_luminosities_of_different_size(get_chi2):
    files = write_hepdata_tables(("atlas.yaml", "cms.yaml"), fractions=(0.02, 0.04))
    assert get_chi2(*arrange_files(files, False)) == pytest.approx(
        sum(get_chi2({"data": file}) for file in files)
    )
    files = write_hepdata_tables(("ins1234567-1.yaml", "ins1234567-2.yaml"), fractions=(0.02, 0.04))
    with pytest.raises(pr.InputError, match=r"lumi.*shared.sources"):
        get_chi2(*arrange_files(files, False))
