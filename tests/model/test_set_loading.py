"""Reading a set in the background while the command imports NumPy."""

import pytest

import pdfreweight as pr
import toys
from pdfreweight.model.set_loading import preload_set


def test_preloaded_set_is_used_once(tmp_path):
    directory = toys.write_set(tmp_path / "Toy")
    with preload_set(str(directory), None):
        pass
    (directory / "Toy_0003.dat").unlink()
    assert len(pr.PDFSet(directory)) == 5
    with pytest.raises(pr.InputError, match="Toy_0003.dat"):
        pr.PDFSet(directory)


def test_error_in_preloading_is_reported_by_the_constructor(tmp_path):
    directory = toys.write_set(tmp_path / "Toy")
    (directory / "Toy_0003.dat").write_text("")
    with preload_set(str(directory), None):
        pass
    with pytest.raises(pr.InputError, match="Toy_0003.dat"):
        pr.PDFSet(directory)
