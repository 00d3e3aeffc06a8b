"""The chi2 table without a fit, and its files."""

import csv
import pickle

import numpy as np
import pytest

import pdfreweight as pr
import toys
from command_inputs import DATA_FLAGS
from pdfreweight.reports.chi2_table import list_chi2_tables, tabulate_chi2

DATASETS = [
    {"data": "data.csv", "theory": "theory.csv", "label": "A", "own_sources": True},
    {"data": "other.csv", "theory": "theory.csv", "label": "B", "own_sources": True},
]


def read_csv_rows(path):
    with path.open() as file:
        return {row["term"]: row for row in csv.DictReader(file)}


def test_command_needs_no_tolerance_and_writes_no_set(run_line, tmp_path):
    output = run_line(f"chi2 {DATA_FLAGS} --pdf Toy --out out")
    expected = pr.run_analysis({"pdf": "Toy", "delta_chi2": 7, "datasets": DATASETS[:1]})
    assert f"{expected.chi2_with_pdf_uncertainty:.1f} / 3" in output
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["chi2_table.csv", "chi2_table.tex", "result.json"]
    rows = read_csv_rows(tmp_path / "out/chi2_table.csv")
    *terms, total, p_value = (float(row["with_pdf_uncertainty"]) for row in rows.values())
    assert (sum(terms), total) == pytest.approx([expected.chi2_with_pdf_uncertainty] * 2)
    assert p_value == pytest.approx(expected.p_value)
    assert float(rows["Total χ² / dof"]["without_pdf_uncertainty"]) == pytest.approx(expected.chi2_before)
    assert pr.load("out")["Toy"].with_pdf_uncertainty.total == total
    for line in "report out", "compare out out", "convert unweighted --pdf Toy --result out --out new":
        run_line(line, status=2)


def test_card_has_columns_for_each_set_and_scenario(run_line, tmp_path):
    toys.write_set(tmp_path / "Replicas", info={"ErrorType": "replicas"})
    theory = {"Toy": "theory.csv", "Replicas": "theory.csv"}
    card = {
        "method": "chi2",
        "pdf": [*theory],
        "datasets": [entry | {"theory": theory} for entry in DATASETS],
    }
    result = pr.run_analysis(card, scenarios={"both": {}, "only B": {"datasets": ["B"]}}, out="out")
    assert sorted(result) == ["Replicas, both", "Replicas, only B", "Toy, both", "Toy, only B"]
    data = pr.read_dataset("other.csv", "theory.csv", name="B")
    for name in theory:
        assert result[f"{name}, only B"] == pr.compute_chi2_table(pr.PDFSet(name), data)
    assert dict(pr.load("out")) == dict(pickle.loads(pickle.dumps(result))) == dict(result)
    rows = read_csv_rows(tmp_path / "out/chi2_table.csv")
    assert rows["A"]["Toy, only B with_pdf_uncertainty"] == ""
    assert (
        float(rows["B"]["Toy, both with_pdf_uncertainty"])
        == result["Toy, both"].with_pdf_uncertainty.partial[1]
    )


def test_comparison_of_fits_has_the_table_of_the_method_chi2(run_line):
    card = {"pdf": "Toy", "datasets": DATASETS, "scenarios": {"both": {}, "only B": {"datasets": ["B"]}}}
    (table,) = list_chi2_tables(pr.run_analysis(card, convention="xfitter").runs)
    expected = tabulate_chi2(pr.run_analysis(card, method="chi2"))
    assert (table.groups, table.formatted_rows) == (expected.groups, expected.formatted_rows)
    with pytest.raises(pr.InputError, match="cannot be compared with a fit"):
        pr.run_analysis(card, scenarios={"fit": {"delta_chi2": 1}, "table": {"method": "chi2"}})


def test_data_that_the_set_contains_are_accepted(tmp_path):
    toys.write_set(tmp_path / "Toy")
    pdf = pr.PDFSet(tmp_path / "Toy")
    data = toys.make_gluon_dataset(pdf)
    result = pr.profile(pdf.prior(1), data)
    result.write(pdf, tmp_path / "New")
    new_pdf, data = pr.PDFSet(tmp_path / "New"), data.replace(predictions=result.apply(data.predictions))
    with pytest.raises(pr.InputError, match="already"):
        pr.profile(new_pdf.prior(), data)
    table = pr.compute_chi2_table(new_pdf, data)
    assert table.without_pdf_uncertainty.total == pytest.approx(result.chi2_after)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--delta-chi2 4", "needs no tolerance"),
        ("--name New", "writes no set"),
        ("--pdf Other", "theory.csv"),
    ],
)
def test_inapplicable_options_are_rejected(run_line, tmp_path, flags, message):
    toys.write_set(tmp_path / "Other")
    assert message in run_line(f"chi2 {DATA_FLAGS} --pdf Toy {flags}", status=2)


def test_long_table_starts_with_the_worst_dataset_and_keeps_repeated_names():
    predictions = np.array([[0.0], [0.01], [-0.01]])
    datasets = [pr.Dataset([0.1 * (1 + index)], predictions, uncorrelated=1, name="W") for index in range(40)]
    table = tabulate_chi2({"Toy": pr.compute_chi2_table(pr.Prior(1, 1), datasets)})
    assert table.body_row_count == 40
    assert [row[0] for row in table.rows[:2]] == ["W (40)", "W (39)"]
    assert table.rows[0][2].value == pytest.approx(16)


@pytest.mark.parametrize("dataset_count", [0, 1])
def test_table_without_points_is_rejected(dataset_count):
    data = pr.Dataset([1.0], [[1.0], [1.1], [0.9]], uncorrelated=np.inf)
    with pytest.raises(pr.InputError, match="finite uncertainty"):
        pr.compute_chi2_table(pr.Prior(1, 1), [data] * dataset_count)
