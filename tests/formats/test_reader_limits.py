"""Time and memory of the readers grow linearly, and oversized input is rejected before it is stored."""

import gzip
import tarfile
import time
import tracemalloc
import zipfile
from contextlib import contextmanager, suppress

import pytest

from pdfreweight.errors import InputError
from pdfreweight.formats import files, read_measurement, table, table_lines, workbook_scan
from pdfreweight.formats.hepdata import archive
from pdfreweight.formats.table_lines import Line, LineStore

HEPDATA_TEXT = "#: name: T\n#: RE,{qualifier}\n{axis},SIG,{label} +,{label} -\n{bin},2,1,-1\n"


def format_hepdata(**parts):
    return HEPDATA_TEXT.format(**{"qualifier": "P P", "axis": "X", "label": "stat", "bin": "1"} | parts)


@contextmanager
def assert_peak_memory_below(max_bytes):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < max_bytes
    finally:
        tracemalloc.stop()


SLOW_INPUTS = {
    "blank_lines.csv": "&" + "\n" * 90_000,
    "blanks.csv": "&" + " " * 90_000,
    "hashes.csv": "value,stat\n1,2" + " #" * 40_000 + '"\n',
    "hash_words.csv": "value,stat\n1,2" + " #a" * 30_000 + ",\n1,2",
    "digits.csv": "value,stat\n" + "1" * 90_000 + "x,2\n",
    "signs.csv": "value stat\n1" + " +-" * 30_000 + " 2\n",
    "header.csv": "value," + "err" * 300 + "x," + "d" * 900 + "x\n1,2,3\n",
    "title.csv": "_ " * 40_000 + "\nvalue,stat\n1,2\n",
    "braces.tex": "\\caption{" * 10_000,
    "fractions.tex": "\\frac{a" * 10_000 + "}" * 10_000,
    "qualifier.csv": format_hepdata(qualifier="(a, " * 20_000),
    "axis.csv": format_hepdata(axis="\\bar" * 20_000),
    "label.csv": format_hepdata(label="un" * 40_000),
    "bin.csv": format_hepdata(bin="1" * 90_000 + "x"),
    "nested.json": "[" * 90_000,
    "number.data": "1" * 90_000 + "x\n",
}


@pytest.mark.parametrize("name", SLOW_INPUTS)
def test_repetitive_input_takes_linear_time(tmp_path, name):
    (tmp_path / name).write_text(SLOW_INPUTS[name])
    start = time.process_time()
    with suppress(InputError):
        read_measurement(tmp_path / name)
    assert time.process_time() - start < 2


@pytest.mark.parametrize("header", ["label,value,stat +,stat -", "#: name: T\nlabel,value,stat +,stat -"])
def test_long_label_does_not_pad_other_rows(tmp_path, header):
    label = "x" * 50_000
    (path := tmp_path / "a.csv").write_text(f"{header}\n{label},2,1,-1\n" + "a,2,1,-1\n" * 2000)
    with assert_peak_memory_below(20e6):
        labels = read_measurement(path).bins["label"]
    assert labels[:2].tolist() == [label, "a"]


def test_narrow_table_has_no_object_per_row(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_SIZE", 2**14)
    row_count = 50_000
    (path := tmp_path / "a.csv").write_text("value,stat\n" + "1.5,0.1\n" * row_count)
    with assert_peak_memory_below(100 * row_count):
        assert len(read_measurement(path)) == row_count


@pytest.mark.parametrize("removed_count", [0, 1, 256, 300, 520, 600])
def test_line_store_behaves_like_list(removed_count):
    lines = [Line(2 * i, f"row {i}") for i in range(600)]
    store = LineStore(lines)
    store.remove_first(removed_count)
    assert list(store) == store[:] == lines[removed_count:]


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_DECOMPRESSED_BYTES", 2**23)
    monkeypatch.setattr(archive, "MAX_DECOMPRESSED_BYTES", 2**23)
    monkeypatch.setattr(workbook_scan, "MAX_UNPACKED_BYTES", 2**23)
    content = b"1,2\n" * 2**22
    (tmp_path / "a.yaml").write_bytes(content)
    for name in ("a.csv.gz", "a.yaml.gz"):
        (tmp_path / name).write_bytes(gzip.compress(content, 1))
    for name in ("a.zip", "a.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as container:
            container.writestr("a.yaml", content)
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz", compresslevel=1) as container:
        container.add(tmp_path / "a.yaml", "a.yaml")
    for name in ("a.csv.gz", "a.yaml.gz", "a.zip", "a.xlsx", "a.tar.gz"):
        with assert_peak_memory_below(len(content) / 2), pytest.raises(InputError, match="limit of 8 MiB"):
            read_measurement(tmp_path / name)


@pytest.mark.parametrize(("module", "limit"), [(table, "MAX_CELL_COUNT"), (table_lines, "MAX_LINE_COUNT")])
def test_table_size_is_limited(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    (path := tmp_path / "a.csv").write_text("value,stat\n" + "1,2\n" * 10)
    with pytest.raises(InputError, match="limit of 10 "):
        read_measurement(path)
