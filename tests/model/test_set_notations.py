"""Set names and set contents that LHAPDF accepts."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pdfreweight as pr
import toys


@pytest.fixture
def installed_sets(tmp_path, monkeypatch):
    directory = tmp_path / "installed"
    for name, set_index in {"Listed": None, "Unlisted": 7000, "Derived": 5000, "A": 8000, "B": 8000}.items():
        toys.write_set(directory / name, info={"SetIndex": set_index})
    (directory / "Damaged").mkdir()
    (directory / "Damaged" / "Damaged.info").write_text("no colon\n")
    (directory / "pdfsets.index").write_text("# ID name version\n5000 Listed 1\n\n6000\tAbsent\t1\n")
    monkeypatch.setenv("LHAPDF_DATA_PATH", f"{directory}::")
    monkeypatch.chdir(tmp_path)
    return directory


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("5000", "Listed"),
        (5000, "Listed"),
        (np.int64(7000), "Unlisted"),
        ("7000/0", "Unlisted"),
        ("Listed/0", "Listed"),
        ("installed/Derived/0000", "Derived"),
    ],
)
def test_set_is_found_by_id_or_central_member(installed_sets, source, name):
    assert pr.PDFSet(source).path == installed_sets / name


def test_directory_takes_precedence_over_member_notation(installed_sets, tmp_path):
    toys.write_set(tmp_path / "Listed" / "1")
    assert pr.PDFSet("Listed/1").name == "1"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("Listed/3", "selects member 3 of the PDF set 'Listed'.*give 'Listed'"),
        (5002, "selects member 2 of the PDF set 'Listed'"),
        (7004, "selects member 4 of the PDF set 'Unlisted'"),
        (7005, "cannot find the PDF set with the LHAPDF ID 7005"),
        (6000, r"cannot find the PDF set 'Absent' \(LHAPDF ID 6000\)"),
        (8000, "the sets A, B all have the LHAPDF ID 8000"),
        ("Absent/0", "cannot find the PDF set 'Absent/0' in"),
    ],
)
def test_unusable_id_or_member_is_rejected(installed_sets, source, message):
    with pytest.raises(pr.InputError, match=message):
        pr.PDFSet(source)


@pytest.mark.parametrize("source", ["5000", "Listed/0"])
def test_command_names_new_set_after_resolved_set(installed_sets, command, tmp_path, source):
    np.save("points.npy", [[10, 1], [20, 2]])
    np.save("members.npy", np.outer([1, 1.02, 0.98, 1.01, 0.99], [10.5, 20]))
    command(
        "profile",
        "--pdf",
        source,
        *["--delta-chi2", "1", "--data", "points.npy", "--theory", "members.npy", "--out", "out"],
    )
    assert (tmp_path / "out" / "Listed_profiled" / "Listed_profiled.info").exists()
    assert "Listed" in command("info", source)


@pytest.mark.parametrize("flavours", [(0, 1, 2, 21), (1, 21, 0, 2), (21, 1, 2, 0)])
def test_gluon_column_21_takes_precedence_over_0(tmp_path, flavours):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Both", flavours=flavours))
    reference_flavours = [flavour or 3 for flavour in flavours]
    reference = pr.PDFSet(toys.write_set(tmp_path / "Reference", flavours=reference_flavours))
    pdf.write(tmp_path / "Copy")
    points = np.array([0, 1, 2, 21])[:, None], [0.002, 0.4], [2, 300]
    for loaded in pdf, pr.PDFSet(tmp_path / "Copy"):
        assert loaded.flavours == [flavour for flavour in flavours if flavour]
        assert_array_equal(loaded.xf(*points), reference.xf(*points))


@pytest.mark.parametrize(
    ("info", "message"),
    [
        ({"ErrorType": "gaussian"}, "Toy.info:7: unknown error type 'gaussian'; give `error_type`"),
        ({"ErrorType": "hessian+as+mc+mb"}, "too few"),
        ({"ErrorType": "hessian+#as"}, "in pairs"),
        ({"ErrorConfLevel": 0.9}, "percentage"),
    ],
)
def test_invalid_error_type_is_rejected_only_for_uncertainties(tmp_path, info, message):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", info=info))
    values = pdf.xf(21, 0.01, 10)
    assert_array_equal(values, pr.PDFSet(toys.write_set(tmp_path / "Valid")).xf(21, 0.01, 10))
    with pytest.raises(pr.InputError, match=message):
        pdf.prior(1)
    with pytest.raises(pr.InputError, match=message):
        pdf.uncertainty(values)


def test_replica_is_read_as_replicas(tmp_path):
    assert pr.PDFSet(toys.write_set(tmp_path / "Toy", info={"ErrorType": "Replica"})).error_type == "replicas"


def test_set_without_partons_is_profiled(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Structure", flavours=(908, 909, 910)))
    predictions = pdf.xf(909, [0.01, 0.1], 10)
    result = pr.profile(pdf.prior(1), pr.Dataset(1.02 * predictions[0], predictions, uncorrelated=0.5))
    result.write(pdf, tmp_path / "New")
    assert pr.PDFSet(tmp_path / "New").xf(909, [0.01, 0.1], 10) == pytest.approx(result.apply(predictions))
