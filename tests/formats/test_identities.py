"""The identities of measurements, from their files and from `reference`."""

import pytest

import pdfreweight as pr
from conftest import require_library


@pytest.mark.parametrize(
    ("file", "expected_identity"),
    [
        ("hepdata/cms-jets-7tev/HEPData-ins1208923-v1-Table_6.yaml", ("ins1208923/t6", "ins1208923")),
        ("hepdata/atlas-ttbar-8tev-csv/Table23.csv", ("hepdata:84154",)),
        ("cases/atlas-wz-7tev-2010_CT18NNLO/original/WP_applgrid_nnlo.dat", ("arXiv:1109.5141",)),
        (
            "cases/atlas-w-7tev-2011-pineappl_CT14nlo/original/nnpdf-commondata",
            ("nnpdf:ATLAS_WPWM_7TEV_46FB_CC-ETA", "ins1502620", "arXiv:1612.03016"),
        ),
    ],
)
def test_identity_is_read_from_file(shared, file, expected_identity):
    assert pr.read_measurement(shared / file, describing=True).origin.identities == (expected_identity,)


@pytest.mark.parametrize(
    ("file_name", "reference", "expected_identities"),
    [
        ("ins1502620.csv", None, (("ins1502620",),)),
        ("bins12345.csv", None, ()),
        ("ins1502620.csv", "https://arxiv.org/pdf/hep-ex/0702025v1", (("arXiv:hep-ex/0702025",),)),
    ],
)
def test_table_is_identified_by_name_or_reference(tmp_path, file_name, reference, expected_identities):
    (tmp_path / file_name).write_text("value,stat\n1,0.1\n")
    assert (
        pr.read_measurement(tmp_path / file_name, reference=reference).origin.identities
        == expected_identities
    )


def test_invalid_reference_is_rejected(tmp_path):
    (tmp_path / "data.csv").write_text("value,stat\n1,0.1\n")
    with pytest.raises(pr.InputError, match="`reference` is 'ATLAS 2016'; give an identifier"):
        pr.read_measurement(tmp_path / "data.csv", reference="ATLAS 2016")


def test_nnpdf_reference_equals_identity_of_packaged_data(tmp_path):
    require_library("nnpdf_data")
    (tmp_path / "data.csv").write_text("value,stat\n1,0.1\n")
    name = "nnpdf:CMS_WPWM_7TEV_ELECTRON_ASY"
    expected_identities = ((name, "ins1118047", "arXiv:1206.2598"),)
    assert pr.read_measurement(name).origin.identities == expected_identities
    assert pr.read_measurement(tmp_path / "data.csv", reference=name).origin.identities == expected_identities
    with pytest.raises(pr.InputError, match="no observable 'MISSING'"):
        pr.read_measurement(tmp_path / "data.csv", reference="nnpdf:CMS_WPWM_7TEV_ELECTRON_MISSING")
