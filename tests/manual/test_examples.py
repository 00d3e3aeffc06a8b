"""Every code block of README.md and docs/ runs, or is marked with the reason why it cannot."""

import contextlib
import inspect
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from page_blocks import parse_blocks
from page_runner import ROOT, PageRunner

PAGE_PATHS = [ROOT / "README.md", *sorted([*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")])]
SETUP_DIRECTORY = Path(__file__).parent / "setup"


def get_page_name(page_path):
    return page_path.parent.name if page_path.is_relative_to(ROOT / "examples") else page_path.stem


@pytest.fixture
def page_directory(shared, dijets, real_sets, tmp_path_factory, monkeypatch):
    """Change to a directory with the standard input files, and redirect the user's directories."""
    directory = tmp_path_factory.mktemp("page")
    inputs = [*dijets.glob("*.csv"), *(shared / name for name in ("cases", "grids", "hepdata", "peers"))]
    for path in [*inputs, ROOT / "examples"]:
        (directory / path.name).symlink_to(path.resolve())
    monkeypatch.chdir(directory)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("LHAPDF_DATA_PATH", f"{tmp_path_factory.mktemp('sets')}:{real_sets}")
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp(name.lower())))
    plt.switch_backend("agg")
    yield
    plt.close("all")


def enter_page_setup(page_path, request):
    """Return a context manager for the page's `prepare_page`. Its value is a dict of names, or None."""
    setup_path = SETUP_DIRECTORY / f"{get_page_name(page_path).lower().replace('-', '_')}.py"
    if not setup_path.exists():
        return contextlib.nullcontext()
    prepare_page = runpy.run_path(str(setup_path))["prepare_page"]
    fixtures = {name: request.getfixturevalue(name) for name in inspect.signature(prepare_page).parameters}
    if inspect.isgeneratorfunction(prepare_page):
        return contextlib.contextmanager(prepare_page)(**fixtures)
    return contextlib.nullcontext(prepare_page(**fixtures))


@pytest.mark.usefixtures("page_directory")
@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=get_page_name)
def test_page_examples_run(page_path, request, capsys, monkeypatch):
    blocks = parse_blocks(page_path.read_text())
    if any("download" in block.text or "hepdata:ins" in block.text for block in blocks):
        request.getfixturevalue("mock_downloads")
    with enter_page_setup(page_path, request) as names:
        runner = PageRunner(page_path, names or {}, capsys, monkeypatch)
        for block in blocks:
            try:
                runner.run_block(block)
            except Exception as error:
                error.add_note(f"in the block at {page_path.relative_to(ROOT)}:{block.line_number}")
                raise
