"""Shared fixtures. A test that needs missing reference data or LHAPDF skips, or fails if `CI` is set."""

import fcntl
import json
import os
import shlex
import signal
import sys
import tarfile
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import pytest

import mock_server
import pdfreweight as pr
import toys
from command_inputs import INPUT_FILES
from pdfreweight.cli import main

pytest_plugins = ["download_inputs"]

ROOT = Path(__file__).parent.parent

# A shell starts background jobs with SIGINT ignored, which the tests of interruption would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def skip_or_fail(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def require_library(name):
    """Skip the calling test or module without the library. In CI, fail if it could have been installed."""
    if find_spec(name.lower()):
        return
    if sys.version_info >= (3, 15):
        pytest.skip(f"{name} has no build for Python 3.15", allow_module_level=True)
    skip_or_fail(f"{name} is not installed; install the extra `test`")


def require_pineappl():
    require_library("PineAPPL")


@pytest.fixture(scope="session", autouse=True)
def isolate_user_data(tmp_path_factory):
    """Hide the user's downloads, and bypass any proxy for the mock server."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data_home"))
    os.environ["no_proxy"] = "127.0.0.1"


@pytest.fixture(scope="session")
def shared():
    data_directory = Path(os.environ.get("PDFREWEIGHT_SHARED", ROOT.parent / "shared")) / "data"
    if not data_directory.is_dir():
        skip_or_fail(f"the reference data are not in {data_directory}; set PDFREWEIGHT_SHARED")
    return data_directory


@pytest.fixture(scope="session")
def cases(shared):
    return shared / "cases"


@pytest.fixture(scope="session")
def load_grid_case(shared):
    """Return the path of a published grid and its reference values. `prefix` is "appl" or "fnlo"."""

    def load_case(prefix, name):
        directory = shared / "grids" / f"{prefix}-{name}"
        expected = json.loads((directory / "expected.json").read_text())
        return directory / expected["file"], expected

    return load_case


@pytest.fixture(scope="session")
def real_sets(shared):
    """Unpack the published sets, set `LHAPDF_DATA_PATH` to their directory, and return it."""
    cache_directory = ROOT / "build" / "pdfsets"
    cache_directory.mkdir(parents=True, exist_ok=True)
    with (ROOT / "build" / "pdfsets.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)  # the workers of pytest-xdist share the cache
        for archive in (shared / "pdfsets").glob("*.tar.gz"):
            name = archive.name.removesuffix(".tar.gz")
            if not (cache_directory / name).exists():
                with (
                    tempfile.TemporaryDirectory(dir=cache_directory) as temporary_directory,
                    tarfile.open(archive) as tar,
                ):
                    tar.extractall(temporary_directory, filter="data")
                    Path(temporary_directory, name).rename(cache_directory / name)
    os.environ["LHAPDF_DATA_PATH"] = str(cache_directory)
    return cache_directory


@pytest.fixture(scope="session")
def lhapdf():
    try:
        import lhapdf
    except ImportError:
        skip_or_fail("LHAPDF is not installed; scripts/test installs it where micromamba or conda exists")
    lhapdf.setVerbosity(0)
    return lhapdf


@pytest.fixture
def open_in_lhapdf(lhapdf, monkeypatch, tmp_path_factory):
    """Open a set directory as an `lhapdf.PDFSet`, under a unique alias because LHAPDF caches by name."""

    def open_set(set_directory):
        search_directory = tmp_path_factory.mktemp("lhapdf")
        alias_directory = search_directory / f"set_{search_directory.name}"
        alias_directory.mkdir()
        for file in Path(set_directory).iterdir():
            (alias_directory / file.name.replace(Path(set_directory).name, alias_directory.name)).symlink_to(
                file.resolve()
            )
        monkeypatch.setenv(
            "LHAPDF_DATA_PATH", f"{search_directory}:{os.environ.get('LHAPDF_DATA_PATH', '')}".rstrip(":")
        )
        return lhapdf.getPDFSet(alias_directory.name)

    return open_set


@pytest.fixture
def command(capsys):
    """Run the command, assert its exit `status`, and return stdout on success or stderr on failure."""

    def run_command(*arguments, status=0):
        exit_status = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        assert exit_status == status, captured.err
        if status:
            assert not captured.out
            assert captured.err.count("\n") == 1
        return captured.err if status else captured.out

    return run_command


@pytest.fixture
def run_line(command, tmp_path, monkeypatch):
    """Run a command line among `INPUT_FILES` and the set `Toy`. A failing command must change no file."""
    monkeypatch.chdir(tmp_path)
    toys.write_set(tmp_path / "Toy")
    for name, text in INPUT_FILES.items():
        (tmp_path / name).write_text(text)

    def run_command_line(line, status=0):
        before = toys.read_directory_contents(tmp_path)
        output = command(*line.split(), status=status)
        assert not status or toys.read_directory_contents(tmp_path) == before
        return output

    return run_command_line


@pytest.fixture
def dijets(cases, real_sets):
    """The directory of the CMS dijet case, with CT14nlo on the LHAPDF path."""
    return cases / "cms-dijets-pp-5tev_CT14nlo"


@pytest.fixture
def download_server(shared):
    """A server on loopback with the sets and HEPData records of the reference data."""
    with mock_server.serve_reference_data(shared) as server:
        yield server


@pytest.fixture
def mock_downloads(download_server, tmp_path_factory, monkeypatch):
    """Give `download_server` as the source to `pr.download`, and to `pdfreweight download` in a shell."""
    directory = tmp_path_factory.mktemp("downloads")
    wrapper = directory / "bin" / "pdfreweight"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nif [ "$1" = download ]; then set -- "$@" --source {download_server.url}; fi\n'
        f'exec {shlex.quote(sys.executable)} -m pdfreweight "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", str(wrapper.parent), prepend=os.pathsep)
    monkeypatch.setenv("XDG_DATA_HOME", str(directory))
    # The first directory receives new sets, which would otherwise go to an installation of LHAPDF.
    search_path = [str(directory / "LHAPDF"), os.environ.get("LHAPDF_DATA_PATH", "")]
    monkeypatch.setenv("LHAPDF_DATA_PATH", ":".join(filter(None, search_path)))
    monkeypatch.setattr(pr, "download", partial(pr.download, source=download_server.url))
    return download_server
