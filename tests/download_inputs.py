"""Archives and fixtures for the tests of downloads. Every request goes to a server on loopback."""

import io
import os
import sys
import tarfile

import pytest

import toys
from mock_server import MockServer, Response, run_server


def build_entry(name, content=b"", **attributes):
    entry = tarfile.TarInfo(name)
    entry.size = len(content)
    for key, value in attributes.items():
        setattr(entry, key, value)
    return entry, content


def build_tar(entries):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as tar:
        for entry, content in entries:
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def build_file_entries(files, directory="Toy"):
    return [build_entry(f"{directory}/{name}", content) for name, content in files.items()]


def read_files(directory):
    return {file.name: file.read_bytes() for file in sorted(directory.iterdir())}


def hide_installed_sets(monkeypatch):
    """Restrict the search to the empty directory that `mock_downloads` puts first."""
    monkeypatch.setenv("LHAPDF_DATA_PATH", os.environ["LHAPDF_DATA_PATH"].partition(":")[0] + "::")


@pytest.fixture
def empty_server(tmp_path, monkeypatch):
    """A server without routes, for a user who has no LHAPDF and whose home directory is `tmp_path`."""
    for variable in ("LHAPDF_DATA_PATH", "LHAPATH", "CONDA_PREFIX", "XDG_DATA_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "lhapdf", None)
    monkeypatch.setattr("pdfreweight.downloads.transfer.RETRY_DELAYS", (0, 0, 0))
    monkeypatch.chdir(tmp_path)
    with run_server(MockServer()) as mock_server:
        yield mock_server


@pytest.fixture(scope="session")
def toy_files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("published") / "Toy"
    toys.write_set(directory)
    return read_files(directory)


@pytest.fixture
def toy_archive(empty_server, toy_files):
    """The archive of the set Toy, which `empty_server` then serves."""
    archive = build_tar(build_file_entries(toy_files))
    empty_server.routes["/Toy.tar.gz"] = [Response(archive)]
    return archive
