"""The report's tables as LaTeX."""

import re
import shutil
import subprocess

import pytest

from pdfreweight.reports.cells import Chi2, Estimate
from pdfreweight.reports.latex_table import format_latex_files
from pdfreweight.reports.rendering import render_cell
from pdfreweight.reports.table import Table

requires_pdflatex = pytest.mark.skipif(
    not shutil.which("pdflatex"), reason="pdflatex is not installed (texlive-latex-base)"
)


def format_table(rows):
    table = Table("t", "data", "a\n\\caption", {f"c{i}": "Δχ²" for i in range(len(rows[0]))}, rows)
    return "\\clearpage\\noindent\n".join(format_latex_files(table))


def assert_compiles(directory, class_options, body):
    source = rf"\documentclass[{class_options}]{{article}}\begin{{document}}{body}\end{{document}}"
    (directory / "t.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", "-draftmode", "t.tex"]
    status = subprocess.run(command, cwd=directory, capture_output=True, timeout=60, check=False).returncode
    log = (directory / "t.log").read_text("latin-1").splitlines()
    prefixes = "!", "Missing character", "Overfull", "LaTeX Warning: Float too large"
    assert not [line for line in log if line.startswith(prefixes)]
    assert status == 0


@requires_pdflatex
def test_special_characters_compile_and_long_cells_fit_page(tmp_path):
    # ASCII, accents, Greek, punctuation, symbols, CJK and emoji; each also starts a row.
    code_point_ranges = (0, 0x400), (0x2000, 0x2270), (0x4E2D, 0x4E30), (0x1F600, 0x1F602)
    rows = [
        (f"{chr(c)}a{chr(c) * 2}", -1e-9)
        for code_point_range in code_point_ranges
        for c in range(*code_point_range)
    ]
    tables = [format_table(rows[i : i + 30]) for i in range(0, len(rows), 30)]
    tables.append(format_table([("[1]", None)] * 31))
    tables.append(
        format_table([("theory", "/a_directory" * 9, "0123456789abcdef" * 4), ("", "中" * 50, "WΩ" * 30)])
    )
    body = "".join(f"\\noindent\n{table}\\clearpage\n" for table in tables)
    assert_compiles(tmp_path, "", body)


def build_comparison_table(run_count, row_count, label):
    keys = [f"{run}-{side}" for run in range(run_count) for side in range(2)]
    cells = [Chi2(1234.5, 1000), Estimate(-1.234e-7, 5.6e-9, 1.2e-9)] * run_count
    columns = {"name": "Data set"} | dict.fromkeys(keys, "with PDF unc.")
    groups = {key: f"NNPDF30_nlo_as_0118 no.{key.partition('-')[0]}" for key in keys}
    return Table("t", "data", "", columns, [[label, *cells]] * row_count, groups=groups, footer_row_count=1)


@requires_pdflatex
def test_tables_fit_the_float_that_their_comment_names(tmp_path):
    labels = "W", "ATLAS W, Z", "ATLAS_TTBAR_13TEV_HADR_DIF_MTTBAR-NORM", "WMW_" * 25, "a long name " * 20
    tables = [build_comparison_table(count, 3, label) for count in (1, 2, 4, 9) for label in labels]
    tables += [build_comparison_table(count, 40, label) for count in (1, 4) for label in labels[1::2]]
    files = [file for table in tables for file in format_latex_files(table)]
    environments = ["table*" if "(table*)" in file.splitlines()[1] else "table" for file in files]
    assert environments[0] == "table"
    body = "".join(
        rf"\begin{{{name}}}\caption{{A}}{file}\end{{{name}}}\clearpage"
        for name, file in zip(environments, files, strict=True)
    )
    assert_compiles(tmp_path, "a4paper,twocolumn", body)


def test_divided_table_has_every_group_once():
    latex = "".join(format_latex_files(build_comparison_table(9, 3, "W")))
    assert re.findall(r"no\.(\d)", latex) == [*"012345678"]
    assert latex.count("Data set") > 1


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("--a ''b,,", "-{}-a '{}'b,{},"),
        ("!`", r"!\`{}"),
        ("Łódź Dvor\N{COMBINING CARON}ák", "Łódź Dvořák"),
        ("√s, fb⁻¹", r"$\surd$s, fb$^-$$^1$"),
        (-1.2e-9, r"$-$1.20$\times10^{-9}$"),
        (3e10, r"3.00$\times10^{10}$"),
        ("1e+10", "1e+10"),
    ],
)
def test_latex_cell_escapes_text_and_formats_numbers(cell, expected):
    assert render_cell(cell).latex == expected
