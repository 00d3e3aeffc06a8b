"""Rounding of table cells, and a table as CSV and as text."""

import csv
import math

import pytest

from pdfreweight.reports.cells import Chi2, Estimate, Fixed, Math, PValue, Uncertainty
from pdfreweight.reports.rendering import render_cell
from pdfreweight.reports.table import Table
from pdfreweight.reports.text_table import MAX_LINE_LENGTH, format_text_table


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (Estimate(0.83456, 0.1234), "0.83 +- 0.12"),
        (Estimate(0.11834, 0.00021), "0.11834 +- 0.00021"),
        (Estimate(1.2345, 0.0996), "1.23 +- 0.10"),
        (Estimate(-0.0004, 0.25), "0.00 +- 0.25"),
        (Estimate(12345.6, 234), "12350 +- 230"),
        (Estimate(6.3497e6, 1.234e5), "(6.35 +- 0.12)e6"),
        (Estimate(-1.234e-7, 5.6e-9), "(-1.234 +- 0.056)e-7"),
        (Estimate(0.8345, 0.123, 0.087), "0.835 +0.123 -0.087"),
        (Estimate(0.8345, 0.121, 0.119), "0.83 +- 0.12"),
        (Estimate(0.8345, 0.12, 1e-15), "0.835 +0.120 -0.000"),
        (Estimate(0.8345, 0.12, 0), "0.83 +0.12 -0.00"),
        (Estimate(1.0, 1e-16), "1.0000000 +- 0.0000000"),
        (Estimate(1.23456, 0), "1.235"),
        (Estimate(1e300, 1e299), "(1.00 +- 0.10)e300"),
        (Estimate(-0.0345, 0.9999, decimals=2), "-0.03 +- 1.00"),
        (Estimate(math.nan, 1), "-"),
        (Uncertainty(0.000064), "+-0.000064"),
        (Uncertainty(0.0012, 0.0034), "+0.0012 -0.0034"),
        (Chi2(12.345, 11), "12.3 / 11"),
        (PValue(0.4), "0.40"),
        (PValue(3.14e-7), "3.1e-7"),
        (PValue(0.0), "< 1e-99"),
        (Fixed(1.26, 1, signed=True), "+1.3"),
        (Fixed(-0.004, 2), "0.00"),
        (math.inf, "-"),
    ],
)
def test_cell_is_rounded_to_its_uncertainty(cell, expected):
    assert render_cell(cell).text == expected


def test_asymmetric_uncertainty_is_typeset_as_scripts():
    assert render_cell(Estimate(-0.83, 0.12, 0.1)).latex == "$-$0.83$^{+0.12}_{-0.10}$"


def test_only_math_labels_have_scripts_and_all_labels_are_escaped():
    assert render_cell(Math("M_Z^{2}<b>", "", has_scripts=True)).html == "M<sub>Z</sub><sup>2</sup>&lt;b&gt;"
    assert render_cell("M_Z<b>").html == "M_Z&lt;b&gt;"


def test_csv_has_a_column_for_each_unrounded_number():
    rows = [
        [Math("=x", "$x$"), Estimate(1 / 3, 0.1, 0.2), Chi2(12.345, 11)],
        ["y", Estimate(2 / 3, 0.3), PValue(1e-200)],
    ]
    text = Table("t", "data", "", {"name": "", "value": "", "chi2": ""}, rows).format_csv()
    assert [*csv.reader(text.splitlines())] == [
        ["name", "value", "value_plus", "value_minus", "value_error", "chi2", "chi2_n_points"],
        ["'=x", repr(1 / 3), "0.1", "0.2", "", "12.345", "11"],
        ["y", repr(2 / 3), "", "", "0.3", "1e-200", ""],
    ]


def test_footer_follows_a_rule_and_survives_truncation():
    rows = [[f"row {index}"] for index in range(50)] + [["total"], ["p-value"]]
    table = Table("t", "data", "", {"name": ""}, rows, rules=[-1], footer_row_count=2)
    actual = [(row.cells[0].text, row.has_rule) for row in table.render_rows()]
    assert actual[29:] == [("row 29", False), ("total", True), ("p-value", True)]
    assert "30 of 50 rows" in table.truncation_note


def test_text_table_is_divided_between_groups():
    keys = [f"{run}{side}" for run in range(9) for side in "ab"]
    columns = {"name": "Data set"} | {key: key for key in keys}
    groups = {key: f"set {key[0]}" for key in keys}
    rows = [["jets", *(Chi2(index, 100) for index in range(18))]]
    lines = format_text_table(
        Table("t", "data", "χ² of jets. More.", columns, rows, groups=groups)
    ).splitlines()
    assert lines[0] == "chi2 of jets"
    assert max(map(len, lines)) <= MAX_LINE_LENGTH
    headings = [line.split()[2:] for line in lines if line.startswith("  Data set")]
    assert [key for heading in headings for key in heading] == keys
    assert len(headings) > 1
    assert all(len(heading) % 2 == 0 for heading in headings)


def test_divided_table_without_groups_repeats_all_label_columns():
    columns = dict.fromkeys(["quantity", "run", *map(str, range(12))], "heading")
    rows = [["rs", "CT18", *[Estimate(1.5, 0.2)] * 12]]
    lines = format_text_table(Table("t", "data", "", columns, rows)).splitlines()
    starts = [line.split()[:2] for line in lines if "+-" in line]
    assert starts == [["rs", "CT18"]] * 2
