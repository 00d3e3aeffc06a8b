"""Written sets: metadata, precision and atomicity."""

import os
import resource
import signal
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
import toys
from pdfreweight.model.pdf_set import NewSet, stage_sets
from pdfreweight.model.staging import stage_output

POINTS = 21, np.array([1e-3, 0.05, 0.5])[:, None], [1.2, 4, 300]


def profile_set(set_directory, delta_chi2=10, **options):
    pdf = pr.PDFSet(set_directory)
    return pdf, pr.profile(pdf.prior(delta_chi2), toys.make_gluon_dataset(pdf), **options)


@pytest.fixture
def profiled_toy(tmp_path):
    return profile_set(toys.write_set(tmp_path / "Toy"))


def test_written_set_can_be_profiled_again(profiled_toy, tmp_path):
    pdf, result = profiled_toy
    result.write(pdf, tmp_path / "deep" / "New")
    new = pr.PDFSet(tmp_path / "deep" / "New")
    assert_allclose(new.xf(*POINTS), result.apply(pdf.xf(*POINTS)), rtol=1e-8)
    prior = new.prior()
    assert (prior.delta_chi2, prior.origin) == (10, "recorded in the set")
    # A step is the distance to the member in units in which the curvature of chi2 is 1.
    offsets = result.mixing_matrix[1:, 1::2] - result.mixing_matrix[1:, 2::2] - result.w
    assert_allclose(prior.steps, np.sqrt(np.sum(offsets @ result.hessian * offsets, axis=1)) * [1, -1, 1, -1])
    second_result = pr.profile(prior, toys.make_gluon_dataset(new))
    assert second_result.approx == "cubic"
    second_result.write(new, tmp_path / "Newer")
    assert (
        pr.PDFSet(tmp_path / "Newer").metadata()["ReweightHistory"].count("Hessian reweighting with gluon")
        == 2
    )


def test_metadata_format_1_is_read(tmp_path):
    info = {"ReweightFormat": 1, "ReweightDeltaChi2": [4, 5, 9, 9], "ReweightOwnMembers": 2}
    members = {1: {"header": "ParamVal: 2.1"}, 2: {"header": "ParamVal: -1.9"}}
    prior = pr.PDFSet(toys.write_set(tmp_path / "Old", info=info, members=members)).prior()
    assert (prior.n_eigenvectors, prior.delta_chi2.tolist(), prior.steps.tolist()) == (1, [4, 5], [2.1, -1.9])


def test_member_alpha_s_tables_are_mixed(tmp_path, open_in_lhapdf):
    def build_alpha_s_header(scale):
        values = scale * np.array([0.45, 0.3, 0.23, 0.231, 0.18, 0.117, 0.088])
        return {"header": f"AlphaS_Vals: {values.tolist()}"}

    members = {
        1: build_alpha_s_header(1.01),
        2: build_alpha_s_header(0.99),
        5: build_alpha_s_header(0.9),
        6: build_alpha_s_header(1.1),
    }
    pdf, result = profile_set(toys.write_set(tmp_path / "Toy", 7, {"ErrorType": "hessian+as"}, members))
    result.write(pdf, tmp_path / "New")
    couplings = [member.alphasQ(50) for member in open_in_lhapdf(tmp_path / "New").mkPDFs()]
    assert_allclose(couplings, result.apply(pdf.alpha_s(50)), rtol=1e-12)


def test_write_preserves_more_than_nine_digits(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", digits=14))
    pdf.write(tmp_path / "Copy")
    assert_array_equal(pr.PDFSet(tmp_path / "Copy").xf(*POINTS), pdf.xf(*POINTS))


def test_dataset_name_is_escaped_in_metadata(profiled_toy, tmp_path, open_in_lhapdf):
    pdf, _ = profiled_toy
    data = toys.make_gluon_dataset(pdf)
    injected = pr.Dataset(data.values, data.predictions, uncorrelated=1, name='a"]\n---\nNumMembers: 1 #\\')
    pr.profile(pdf.prior(1), injected).write(pdf, tmp_path / "New")
    assert open_in_lhapdf(tmp_path / "New").size == 5
    assert injected.name in pr.PDFSet(tmp_path / "New").metadata()["SetDesc"]


def test_inconsistent_alpha_s_table_is_rejected(tmp_path):
    pdf, result = profile_set(
        toys.write_set(tmp_path / "Toy", info={"AlphaS_Qs": [1, 2, 3, 4], "AlphaS_Vals": [0.4, 0.3, 0.2]})
    )
    with pytest.raises(pr.InputError, match="3 AlphaS_Vals for 4 AlphaS_Qs"):
        result.write(pdf, tmp_path / "New")
    assert not (tmp_path / "New").exists()


def test_members_with_different_knots_are_not_combined(tmp_path, open_in_lhapdf):
    other = {"q": (toys.Q[0], (4.0, 7.0, 10.0, 100.0, 1000.0))}
    set_directory = toys.write_set(tmp_path / "Toy", 7, {"ErrorType": "hessian+as"}, {5: other, 6: other})
    pdf, result = profile_set(set_directory)
    assert_allclose(
        pdf.xf(21, 0.2, 8), [member.xfxQ(21, 0.2, 8) for member in open_in_lhapdf(set_directory).mkPDFs()]
    )
    with pytest.raises(pr.InputError, match="member 5 lies on other knots.*drop_variations"):
        result.write(pdf, tmp_path / "New")
    result.write(pdf, tmp_path / "New", drop_variations=True)
    assert (open_in_lhapdf(tmp_path / "New").size, pr.PDFSet(tmp_path / "New").error_type) == (5, "hessian")

    pdf, result = profile_set(toys.write_set(tmp_path / "Core", members={2: {"x": (2e-4, *toys.X[1:])}}))
    with pytest.raises(pr.InputError, match="member 2 lies on other knots"):
        result.write(pdf, tmp_path / "Newer")


def test_write_preserves_flavours_and_deduplicates_metadata(tmp_path, open_in_lhapdf):
    info = {"NumFlavors": 5, "AlphaS_Lambda5": "0.34\nAlphaS_Lambda5: 0.239"}
    pdf, result = profile_set(
        toys.write_set(tmp_path / "Toy", info=info, flavours=(*range(-6, 0), *range(1, 7), 21, 22))
    )
    result.write(pdf, tmp_path / "New")
    written = open_in_lhapdf(tmp_path / "New")
    assert (written.get_entry("NumFlavors"), written.get_entry("AlphaS_Lambda5")) == ("5", "0.239")
    assert len(written.mkPDF(1).flavors()) == 14
    assert (tmp_path / "New" / "New.info").read_text().count("AlphaS_Lambda5") == 1


def test_overwrite_replaces_only_previous_output(profiled_toy, tmp_path):
    pdf, result = profiled_toy
    pdf.write(tmp_path / "New")
    pdf.write(tmp_path / "Annotated")
    (tmp_path / "Annotated" / "notes.txt").write_text("mine")
    (tmp_path / "link").symlink_to(pdf.path)
    toys.write_set(tmp_path / "Foreign")
    before = toys.read_directory_contents(tmp_path)
    for name, overwrite, message in [
        ("New", False, "overwrite=True"),
        ("Toy", True, "is the input set"),
        ("link", True, "is the input set"),
        ("Foreign", True, "not just a set written by pdfreweight"),
        ("Annotated", True, "not just a set"),
        ("a b", True, "cannot name a PDF set"),
        ("..", True, "cannot name a PDF set"),
    ]:
        with pytest.raises(pr.InputError, match=message):
            result.write(pdf, tmp_path / name, overwrite=overwrite)
    with pytest.raises(pr.InputError, match="made for another set"):
        pr.profile(pr.Prior(4, 1, error_type="symmhessian"), []).write(pdf, tmp_path / "Other")
    assert toys.read_directory_contents(tmp_path) == before
    result.write(pdf, tmp_path / "New", overwrite=True)
    assert toys.read_directory_contents(tmp_path).keys() == before.keys()
    assert pr.PDFSet(tmp_path / "New").prior().delta_chi2 == 10


@pytest.mark.parametrize("target", ["Old", "new/parent/New"])
def test_interrupt_and_write_failure_leave_files_unchanged(profiled_toy, tmp_path, target):
    pdf, result = profiled_toy
    pdf.write(tmp_path / "Old")
    before = toys.read_directory_contents(tmp_path)

    pr.set_progress(lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        with pytest.raises(KeyboardInterrupt):
            result.write(pdf, tmp_path / target, overwrite=True)
    finally:
        pr.set_progress(None)

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(pr.OutputError, match="cannot write .*nothing was changed"):
            result.write(pdf, tmp_path / target, overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert toys.read_directory_contents(tmp_path) == before


LIMITED_MEMORY_SCRIPT = """
import re, resource, sys
import pdfreweight as pr
pr.set_threads(1)
result = pr.profile(pr.Prior(29, 100, confidence_level=90), pr.read_dataset(*sys.argv[2:]))
used = 1024 * int(re.search(r"VmData:\\s*(\\d+)", open("/proc/self/status").read())[1])
resource.setrlimit(resource.RLIMIT_DATA, (used + 15_000_000, resource.RLIM_INFINITY))
result.write(pr.PDFSet("CT18NNLO"), sys.argv[1])
"""


def test_set_above_memory_limit_is_streamed(real_sets, cases, tmp_path):
    """The grid values of CT18NNLO take 30 MB, and RLIMIT_DATA allows 15 MB."""
    files = [cases / "atlas-wz-7tev-2010_CT18NNLO" / name for name in ("data.csv", "predictions.csv")]

    def run_script(megabytes, temporary_directory=tmp_path):
        environment = os.environ | {"PDFREWEIGHT_SET_MEMORY": megabytes, "TMPDIR": str(temporary_directory)}
        arguments = [sys.executable, "-c", LIMITED_MEMORY_SCRIPT, tmp_path / "streamed", *files]
        return subprocess.run(arguments, env=environment, capture_output=True, text=True).stderr

    assert "MemoryError" in run_script("1000")
    assert "set TMPDIR to another directory" in run_script("1", tmp_path / "missing")
    assert run_script("1") == ""
    assert [path.name for path in tmp_path.iterdir()] == ["streamed"]
    pdf = pr.PDFSet("CT18NNLO")
    expected = pr.profile(pdf.prior(), pr.read_dataset(*files)).apply(pdf.xf(21, 0.1, 100))
    np.testing.assert_allclose(pr.PDFSet(tmp_path / "streamed").xf(21, 0.1, 100), expected, rtol=1e-7)


def test_equivalent_output_paths_are_rejected(profiled_toy, tmp_path):
    pdf, result = profiled_toy
    sets = [NewSet(pdf, result._core_mixing, f"{tmp_path}/{path}") for path in ("out/New", "out/./New")]
    with pytest.raises(pr.InputError, match="two of the new sets"), stage_output() as staged_output:
        stage_sets(staged_output, sets, overwrite=False)
    assert not (tmp_path / "out").exists()
