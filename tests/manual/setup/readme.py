"""The README runs as for a new user, who has the command of scripts/demo and no set."""

import json
import os
import shutil
from pathlib import Path

import pdfreweight as pr
from download_inputs import hide_installed_sets


def prepare_page(mock_downloads, monkeypatch):
    hide_installed_sets(monkeypatch)
    os.mkdir("build")
    os.symlink(shutil.which("pdfreweight"), "build/pdfreweight")
    yield
    assert "/CT14nlo.tar.gz" in mock_downloads.requested_paths
    assert len(pr.PDFSet("results/CT14nlo_profiled")) == 57
    assert "ATLAS W" in Path("results/report.html").read_text()
    assert '"hepdata_version": 1' in json.dumps(json.loads(Path("results/result.json").read_text()))
