"""The parts of the theory package that work without PineAPPL."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight import _core
from pdfreweight.execution import execution_context
from pdfreweight.theory import pineappl_grid


def test_predict_evaluates_function_of_lhapdf_member(real_sets, lhapdf):
    pdf = pr.PDFSet("CT14nlo")
    ratios = pr.predict(
        pdf, lambda member: [member.xfxQ(1, x, 10) / member.xfxQ(2, x, 10) for x in (0.1, 0.5)]
    )
    assert_allclose(ratios, pdf.xf(1, [0.1, 0.5], 10) / pdf.xf(2, [0.1, 0.5], 10))


def test_negative_alpha_s_power_is_rejected(tmp_path):
    pdf, ones = pr.PDFSet(toys.write_set(tmp_path / "Toy")), np.ones(1)
    subgrid = _core.Subgrid(
        0, -1, 1, [(21, 21, 1)], 10 * ones, 10 * ones, ones / 2, ones / 2, np.ones((1, 1))
    )
    beams = 2 * [_core.Beam(pdf._core_set, [0], False)]
    with execution_context as execution, pytest.raises(pr.InputError, match="negative power"):
        _core.convolve([subgrid], 1, beams, 0, _core.BeyondLastX.error, execution)


@pytest.mark.parametrize("package", [None, SimpleNamespace(grid=None)], ids=["absent", "before 1.0"])
@pytest.mark.parametrize(
    ("version", "message"),
    [
        ((3, 14, 1), r"needs PineAPPL 1\.5 or later.*pip install 'PATH\[grids\]'"),
        ((3, 15, 0), r"no build for Python 3\.15\. Use Python 3\.14.*pdfreweight predict"),
    ],
)
def test_missing_pineappl_gives_remedy_for_python_version(monkeypatch, tmp_path, package, version, message):
    monkeypatch.setitem(sys.modules, "pineappl", package)
    monkeypatch.setattr(pineappl_grid, "sys", SimpleNamespace(version_info=version))
    (tmp_path / "grid.pineappl").write_bytes(b"PineAPPL")
    with pytest.raises(pr.InputError, match=message):
        pr.Grid(tmp_path / "grid.pineappl")
