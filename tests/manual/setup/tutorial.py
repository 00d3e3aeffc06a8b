"""The tutorial downloads every set that it uses."""

from pathlib import Path

from download_inputs import hide_installed_sets


def prepare_page(mock_downloads, monkeypatch):
    hide_installed_sets(monkeypatch)
    yield
    assert {"/CT14nlo.tar.gz", "/NNPDF30_nlo_as_0118.tar.gz"} <= set(mock_downloads.requested_paths)
    assert Path("tutorial-output/CT14nlo_profiled/CT14nlo_profiled_0056.dat").is_file()
    assert Path("tutorial-output/pdfs.pdf").is_file()
