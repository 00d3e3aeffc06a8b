"""Registration and detection of formats."""

import subprocess
import sys

import numpy as np
import pytest

import pdfreweight as pr
from pdfreweight.formats import Measurement, Predictions, registry
from pdfreweight.formats.dispatch import detect_format
from pdfreweight.formats.registry import Format, get_formats, register_format
from pdfreweight.theory.grids import import_grid_reader

TABLE = b"value,uncorrelated\n10,1\n20,2\n"


@pytest.fixture
def toy_format(monkeypatch):
    """A registered format whose file is the line TOY and a line of values."""

    def read_values(path):
        return np.loadtxt(path, skiprows=1)

    file_format = Format(
        "Toy",
        matches_content=lambda path, head: head.startswith(b"TOY\n"),
        options=("variant",),
        read_measurement=lambda paths, options: Measurement(
            options.variant, read_values(paths[0]), np.ones(2)
        ),
        read_predictions=lambda path, request: Predictions(np.outer([1, 2, 3], read_values(path))),
    )
    monkeypatch.setattr(registry, "_FORMATS", dict(registry._FORMATS))
    register_format(file_format)
    return file_format


@pytest.mark.parametrize(
    ("file_name", "content", "expected"),
    [
        ("a.csv", TABLE, "table"),
        ("a.NPZ", TABLE, "NumPy"),
        ("a.data", TABLE, "ePump"),
        ("a.theory", TABLE, "ePump"),
        ("a.data", b"! comment\n &Data\n", "xFitter"),
        ("a.csv", b"#: name: T\n&Data\n", "xFitter"),
        ("a.data", b'\xef\xbb\xbf"#: name: T\n', "HEPData"),
        ("a.yaml", b"&Data\n", "HEPData"),
        ("a.tar.gz", b"", "HEPData"),
        ("metadata.yaml", b"", "NNPDF"),
        ("a.csv", b"PineAPPL", "PineAPPL"),
        ("a.lz4", b"\x04\x22\x4d\x18", "PineAPPL"),
        ("a.root", b"root\0\0\xf2\x00", "APPLgrid"),
        ("a.csv", b"root_s,value\n", "table"),
        ("a.tab", b"1234567890\n23000\nname\n", "fastNLO"),
        ("a.tab", b"1234567890\n1234567891\n", "table"),
        ("a.yoda", b"# comment\nBEGIN YODA_HISTO1D_V2 /A/b\n", "YODA"),
        ("a.lhe", b'<LesHouchesEvents version="3.0">\n', "LHE"),
    ],
)
def test_file_format_is_detected(tmp_path, file_name, content, expected):
    (tmp_path / file_name).write_bytes(content)
    assert detect_format(tmp_path / file_name) == expected


def test_directory_selector_and_package_name_are_detected(tmp_path):
    assert detect_format(tmp_path) == detect_format(tmp_path / "record.zip#Table 1") == "HEPData"
    (tmp_path / "metadata.yaml").touch()
    assert detect_format(tmp_path) == detect_format("NNPDF:ANY") == "NNPDF"


def test_one_registration_adds_format_to_read_dataset(toy_format, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("TOY\n10 20\n")
    dataset = pr.read_dataset(path, path, variant="b", scale=2)
    assert (detect_format(path), dataset.name, dataset.values.tolist()) == ("Toy", "b", [20, 40])
    assert dataset.predictions.tolist() == [[10, 20], [20, 40], [30, 60]]
    with pytest.raises(pr.InputError, match="`column` does not apply to the format 'Toy'"):
        pr.read_measurement(path, column="1")
    with pytest.raises(pr.InputError, match="cannot be read from the format 'Toy'"):
        pr.read_measurement(path, variant="b", covariance=path)


def test_duplicate_format_name_is_rejected(toy_format):
    with pytest.raises(ValueError, match="'Toy' is already registered"):
        register_format(toy_format)


def test_format_without_requested_reader_is_rejected(tmp_path):
    (tmp_path / "grid").write_bytes(b"PineAPPL")
    (tmp_path / "a.csv").write_bytes(TABLE)
    with pytest.raises(pr.InputError, match="PineAPPL grid, which holds no measurement"):
        pr.read_measurement(tmp_path / "grid")
    with pytest.raises(pr.InputError, match="'HEPData', which holds no predictions"):
        pr.read_dataset(tmp_path / "a.csv", tmp_path)


def test_every_grid_format_has_reader():
    readers = {
        entry.name: import_grid_reader(entry) for entry in get_formats() if entry.is_interpolation_grid
    }
    assert {name: reader.__name__ for name, reader in readers.items()} == {
        name: f"read_{name.lower()}" for name in ("PineAPPL", "APPLgrid", "fastNLO")
    }


def test_reading_tables_imports_no_other_parser(tmp_path):
    (tmp_path / "data.csv").write_bytes(TABLE)
    (tmp_path / "theory.csv").write_text("0,1,2\n10,11,9\n20,21,19\n")
    script = "import sys, pdfreweight as pr; pr.read_dataset('data.csv', 'theory.csv'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    parsers = {f"pdfreweight.formats.{name}" for name in ("hepdata", "nnpdf", "epump", "xfitter")}
    assert "pdfreweight.formats.data_table" in modules
    assert not {"yaml", "f90nml", "pineappl", *parsers} & set(modules)
