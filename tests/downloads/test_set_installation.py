"""Extraction, validation and the directory of a downloaded set."""

import sys
import tarfile
from types import SimpleNamespace

import pytest

import pdfreweight as pr
from download_inputs import build_entry, build_file_entries, build_tar, read_files
from mock_server import Response
from pdfreweight.downloads import extraction, sets


def test_user_without_lhapdf_finds_downloaded_set(empty_server, toy_archive, toy_files, command, tmp_path):
    assert command("info", "Toy", status=2).endswith("run: pdfreweight download Toy\n")
    output = command("download", "Toy", "--source", empty_server.url)
    directory = tmp_path / ".local/share/LHAPDF"
    assert "pdfreweight finds it by name" in output
    assert f"export LHAPDF_DATA_PATH={directory}:" in output
    assert [path.name for path in directory.iterdir()] == ["Toy"]
    assert read_files(directory / "Toy") == toy_files
    assert pr.PDFSet("Toy").path == directory / "Toy"


def test_set_goes_to_first_writable_directory(empty_server, toy_archive, command, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LHAPDF_DATA_PATH", f"{tmp_path}/file/sets:{tmp_path}/new/sets:{tmp_path}")
    output = command("download", "Toy", "--source", empty_server.url)
    assert output == f"Installed Toy as {tmp_path}/new/sets/Toy\n"
    assert pr.PDFSet("Toy").path == tmp_path / "new/sets/Toy"


@pytest.mark.parametrize("origin", ["module", "conda", "xdg"])
def test_set_is_installed_where_it_is_searched(empty_server, toy_archive, tmp_path, monkeypatch, origin):
    directory = tmp_path / "prefix/share/LHAPDF"
    directory.mkdir(parents=True)
    if origin == "module":
        monkeypatch.setitem(sys.modules, "lhapdf", SimpleNamespace(paths=lambda: [str(directory)]))
    elif origin == "conda":
        monkeypatch.setenv("CONDA_PREFIX", str(tmp_path / "prefix"))
    else:
        monkeypatch.setenv("XDG_DATA_HOME", str(directory.parent))
    assert pr.download("Toy", source=empty_server.url) == pr.PDFSet("Toy").path == directory / "Toy"


def test_lhapdf_reads_downloaded_set(lhapdf, mock_downloads, tmp_path, open_in_lhapdf):
    directory = pr.download("MMHT2014nlo68cl", out=tmp_path)
    expected = open_in_lhapdf(directory).mkPDF(50).xfxQ(21, 0.1, 100)
    assert pr.PDFSet(directory).xf(21, 0.1, 100)[50] == pytest.approx(expected, rel=1e-12)


def test_existing_directory_is_never_overwritten(empty_server, toy_archive, command, tmp_path):
    arguments = "download", "Toy", "--source", empty_server.url, "--out", "sets"
    (tmp_path / "sets/Toy").mkdir(parents=True)
    assert "is never overwritten" in command(*arguments, status=2)
    (tmp_path / "sets/Toy/Toy.info").write_text("edited")
    assert "is already installed" in command(*arguments)
    assert read_files(tmp_path / "sets/Toy") == {"Toy.info": b"edited"}
    assert not empty_server.requested_paths


def test_concurrent_installation_is_kept(empty_server, toy_archive, tmp_path, monkeypatch):
    def install_concurrently(_):
        (tmp_path / "Toy").mkdir()
        (tmp_path / "Toy/Toy.info").write_text("first")

    monkeypatch.setattr(sets, "_validate_set", install_concurrently)
    assert read_files(pr.download("Toy", source=empty_server.url, out=".")) == {"Toy.info": b"first"}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (build_entry("../escaped"), "unsafe path"),
        (build_entry("Toy/../../escaped"), "unsafe path"),
        (build_entry("/nonexistent/escaped"), "unsafe path"),
        (build_entry("Toy/" + "x" * 300), "unsafe path"),
        (build_entry("Toy/link", type=tarfile.SYMTYPE, linkname=".."), "a link or a special file"),
        (build_entry("Toy/link", type=tarfile.LNKTYPE, linkname="Toy/Toy.info"), "a link or a special file"),
        (build_entry("Toy/pipe", type=tarfile.FIFOTYPE), "a link or a special file"),
        (build_entry("Toy/Toy.info"), "twice"),
        (build_entry("Toy/zeros", bytes(2**25)), "uncompressed size exceeds the limit"),
    ],
)
def test_unsafe_archive_is_rejected(empty_server, toy_files, tmp_path, entry, message):
    empty_server.routes["/Toy.tar.gz"] = [Response(build_tar([*build_file_entries(toy_files), entry]))]
    with pytest.raises(pr.DownloadError, match=message):
        pr.download("Toy", source=empty_server.url, out="sets")
    assert list(tmp_path.rglob("*")) == [tmp_path / "sets"]


def test_entry_count_is_limited(empty_server, toy_archive, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_ENTRY_COUNT", 2)
    with pytest.raises(pr.DownloadError, match="more than 2 entries"):
        pr.download("Toy", source=empty_server.url)


def test_only_files_of_requested_set_are_extracted(empty_server, toy_files, tmp_path):
    extra_entries = [build_entry(name) for name in ("Other/Other.info", "Toy/._Toy.info", "lhapdf.conf")]
    entries = [
        build_entry(".", type=tarfile.DIRTYPE),
        *build_file_entries(toy_files, "./Toy"),
        *extra_entries,
    ]
    empty_server.routes["/Toy.tar.gz"] = [Response(build_tar(entries))]
    assert read_files(pr.download("Toy", source=empty_server.url, out=".")) == toy_files
    assert list(tmp_path.iterdir()) == [tmp_path / "Toy"]


@pytest.mark.parametrize(
    ("file_name", "content"), [("Toy.info", None), ("Toy_0002.dat", None), ("Toy_0001.dat", b"---\n1 2\n")]
)
def test_incomplete_set_is_rejected(empty_server, toy_files, tmp_path, file_name, content):
    files = {name: data for name, data in (toy_files | {file_name: content}).items() if data is not None}
    empty_server.routes["/Toy.tar.gz"] = [Response(build_tar(build_file_entries(files)))]
    with pytest.raises(pr.DownloadError, match=f"{file_name}.*Nothing was installed"):
        pr.download("Toy", source=empty_server.url, out=".")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["../Toy", "Toy/0", "", "Toy?x", "13100", "ins1502620", "hepdata:76541"])
def test_invalid_name_sends_no_request(empty_server, name):
    with pytest.raises(pr.InputError, match="hepdata:ins1502620"):
        pr.download(name, source=empty_server.url)
    assert not empty_server.requested_paths


def test_unwritable_output_directory_is_reported(empty_server, command, tmp_path):
    (tmp_path / "file").touch()
    error = command("download", "Toy", "--source", empty_server.url, "--out", "file/sets", status=2)
    assert "cannot install Toy: Not a directory" in error


def test_missing_set_is_reported_if_lhapdf_fails_to_import(empty_server, tmp_path, monkeypatch):
    (tmp_path / "lhapdf.py").write_text("raise ImportError('version GLIBCXX_3.4.32 not found')")
    monkeypatch.delitem(sys.modules, "lhapdf")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(pr.InputError, match="cannot find the PDF set 'Nope'.*pdfreweight download Nope"):
        pr.PDFSet("Nope")
