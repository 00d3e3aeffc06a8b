"""Data that the original fit already contains."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
import toys
from pdfreweight.model import fit_catalogue

HERA = "arXiv:1506.06042"
REJECTION = "already contains data .*`remove=True`.*`allow_fitted=True`"


@pytest.fixture
def write_inputs(tmp_path):
    """Writes a toy set named `set_name`, data.csv and theory.csv, and returns the set."""

    def write(set_name):
        pdf = pr.PDFSet(toys.write_set(tmp_path / set_name))
        write_tables(tmp_path, pdf)
        return pdf

    return write


def write_tables(directory, pdf, offset=1.01):
    dataset = toys.make_gluon_dataset(pdf, error=0.3)
    columns = np.column_stack([offset * dataset.predictions[0], dataset.uncorrelated])
    np.savetxt(directory / "data.csv", columns, delimiter=",", header="value,stat", comments="")
    np.savetxt(directory / "theory.csv", dataset.predictions.T, delimiter=",")


def read_dataset(directory, **options):
    return pr.read_dataset(directory / "data.csv", directory / "theory.csv", **options)


def get_fit_notes(result):
    return [note for note in result.verdict.notes if re.search("fit.* contain|may overlap", note)]


@pytest.mark.parametrize(
    ("set_name", "reference"),
    [
        ("CT18NNLO", HERA),
        ("CT18NNLO", "arXiv:0911.0884"),  # HERA I is part of the combination
        ("CT14nlo", "https://inspirehep.net/literature/1208923"),
        ("CT18ZNNLO", "1612.03016v2"),
        ("PDF4LHC21_40", "ins1502620/t9"),
        ("MSHT20nnlo_as118", "10.17182/hepdata.68951.v1/t5"),
        ("NNPDF40_nnlo_as_01180", "ins1208923/t6"),
        ("NNPDF31_nlo_as_0118", "arXiv:1310.1138"),
        ("EPPS21nlo_CT18Anlo_Pb208", "arXiv:1805.04736"),
    ],
)
def test_contained_data_are_rejected(tmp_path, write_inputs, set_name, reference):
    prior, dataset = write_inputs(set_name).prior(10), read_dataset(tmp_path, reference=reference)
    for method in (pr.profile, pr.reweight):
        with pytest.raises(pr.InputError, match=REJECTION):
            method(prior, dataset)
    assert get_fit_notes(pr.profile(prior, dataset, remove=True)) == []


@pytest.mark.parametrize(
    ("set_name", "reference", "expected_note"),
    [
        ("CT14nlo", HERA, "may overlap with data (HERA I inclusive DIS)"),
        ("CT14nlo", "ins1208923/t6", "may overlap with data (CMS inclusive jets"),
        ("CT18ANNLO", "ins1502620/t14", "may overlap with data (ATLAS W and central Z"),
        ("NNPDF31_nnlo_as_0118", "arXiv:1511.04716", "may overlap with data (ATLAS top rapidity"),
        ("CT18NNLO", "arXiv:1612.03016", None),
        ("CT18XNNLO", "arXiv:1612.03016", None),
        ("NNPDF31_nnlo_as_0118", "arXiv:1310.1138", None),  # W+charm is fitted at NLO only
        ("NNPDF40_nnlo_as_01180", "arXiv:2401.00001", None),
        ("NNPDF40_nnlo_as_01180", "hepdata:99999", "the catalogue of NNPDF4.0 is incomplete for data"),
        ("CT18NNLO", "arXiv:2401.00001", "the catalogue of CT18 is incomplete for data"),
        ("MSHT20nnlo_as118", "arXiv:1612.03016", "the catalogue of MSHT20 is incomplete for data"),
        ("NNPDF31_nnlo_as_0118_noLHC", "arXiv:1612.03016", "are not catalogued"),
        ("CT18NNLO", None, "`reference` is not given for data"),
    ],
)
def test_other_data_are_accepted(tmp_path, write_inputs, set_name, reference, expected_note):
    prior = write_inputs(set_name).prior(10)
    notes = get_fit_notes(pr.profile(prior, read_dataset(tmp_path, reference=reference)))
    assert [expected_note in note for note in notes] == ([True] if expected_note else [])


def test_override_gives_a_caution(tmp_path, write_inputs):
    prior = write_inputs("CT18NNLO").prior(10)
    dataset = read_dataset(tmp_path, reference=HERA, allow_fitted=True)
    changes = {"values": dataset.values + dataset.uncorrelated * (-1) ** np.arange(len(dataset))}
    dataset, unidentified = dataset.replace(**changes), read_dataset(tmp_path).replace(**changes)
    result, unidentified_result = pr.profile(prior, dataset), pr.profile(prior, unidentified)
    np.testing.assert_array_equal(result.w, unidentified_result.w)
    assert unidentified_result.verdict.trust == "reliable"
    result.save(tmp_path / "out")
    rescaled = pr.studies.scan_tolerance(result, [20])[0].result
    for each in (result, pr.load(tmp_path / "out"), rescaled, pr.reweight(prior, dataset, replicas=10_000)):
        assert each.verdict.trust == "caution"
        (reason,) = each.verdict.reasons
        assert "already contains data (HERA I+II inclusive DIS); these data count twice" in reason


def test_removal_of_absent_data_is_noted(tmp_path, write_inputs):
    prior, dataset = write_inputs("CT18NNLO").prior(10), read_dataset(tmp_path, reference="ins1502620")
    (note,) = get_fit_notes(pr.profile(prior, dataset, remove=True))
    assert "the CT18 fit does not contain data" in note


def test_written_sets_inherit_the_fit(tmp_path, write_inputs):
    pdf = write_inputs("CT18NNLO")
    for generation, offset in [("first", 1.02), ("second", 1.03)]:
        pr.profile(pdf.prior(10), read_dataset(tmp_path)).write(pdf, tmp_path / generation)
        pdf = pr.PDFSet(tmp_path / generation)
        write_tables(tmp_path, pdf, offset)
        with pytest.raises(pr.InputError, match=f"{generation} is based on the CT18 fit"):
            pr.profile(pdf.prior(), read_dataset(tmp_path, reference=HERA))


def test_removed_data_can_be_added_again(tmp_path, write_inputs):
    pdf = write_inputs("CT18NNLO")
    pr.profile(pdf.prior(10), read_dataset(tmp_path, reference=HERA), remove=True).write(
        pdf, tmp_path / "less"
    )
    pdf = pr.PDFSet(tmp_path / "less")
    write_tables(tmp_path, pdf)
    (note,) = get_fit_notes(pr.profile(pdf.prior(), read_dataset(tmp_path, reference=HERA)))
    assert "unless they were removed from less" in note


def test_command_names_flags(tmp_path, write_inputs, command):
    arguments = "profile", "--pdf", write_inputs("CT18NNLO").path, "--delta-chi2", 10
    arguments += "--data", tmp_path / "data.csv", "--theory", tmp_path / "theory.csv", "--reference", HERA
    error = command(*arguments, status=2)
    assert "--remove" in error
    assert "--allow-fitted" in error
    output = command(*arguments, "--allow-fitted")
    assert "count twice" in " ".join(output.split())


def test_unidentified_data_do_not_load_the_catalogue(tmp_path, write_inputs):
    script = (
        "import sys, pdfreweight as pr\n"
        "pr.profile(pr.PDFSet('./CT18NNLO').prior(10), pr.read_dataset('data.csv', 'theory.csv'))\n"
        "print([name for name in sys.modules if name.endswith(('fit_catalogue', 'identities', 'identity'))])"
    )
    write_inputs("CT18NNLO")
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[]\n"


def test_catalogue_refers_to_defined_titles():
    catalogue = tomllib.loads(Path(fit_catalogue.__file__).with_suffix(".toml").read_text())
    fits, combinations = catalogue["fits"].values(), catalogue["combinations"]
    groups = [*catalogue["overlaps"], combinations, *(fit.get("measurements", ()) for fit in fits)]
    assert {title for group in groups for title in group} <= catalogue["measurements"].keys()
    unidentified = {title for fit in fits for title in fit.get("unidentified", ())}
    parts = {title for titles in combinations.values() for title in titles}
    assert parts <= catalogue["measurements"].keys() | unidentified
