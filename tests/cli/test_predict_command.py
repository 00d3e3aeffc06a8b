"""The output file of `pdfreweight predict`."""

import pytest

from command_inputs import DATA_FLAGS, SET_FLAGS, read_w


def test_predict_output_records_its_set(run_line, tmp_path):
    run_line("predict theory.csv --pdf Toy --bins --out checked.csv")
    run_line(f"profile --data data.csv --theory checked.csv {SET_FLAGS} --out a")
    run_line(f"profile {DATA_FLAGS} {SET_FLAGS} --out b")
    assert read_w("a") == read_w("b")
    second_run = "profile --data other.csv --theory checked.csv --pdf a/Toy_profiled --out c"
    assert "computed for Toy, not Toy_profiled" in run_line(second_run, status=2)
    assert "--bins has no meaning" in run_line("predict theory.csv --pdf Toy --bins --out p.npy", status=2)


@pytest.mark.parametrize("output_path", ["theory.csv", "k.csv", "Toy/Toy.info", "Toy/Toy_0001.dat"])
def test_predict_does_not_overwrite_inputs(run_line, output_path):
    line = f"predict theory.csv --k-factors k.csv --pdf Toy --overwrite --out {output_path}"
    assert "is an input" in run_line(line, status=2)
