"""Every container and every spelling of uncertainties gives the table that its CSV gives."""

import bz2
import gzip
import json
import lzma
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfreweight.errors import InputError
from pdfreweight.formats import read_covariance, read_measurement, read_predictions, read_tolerances
from pdfreweight.formats.table import read_table

PLUS_MINUS, TIMES = "\N{PLUS-MINUS SIGN}", "\N{MULTIPLICATION SIGN}"
DATA_ROWS = [["pt", "value", "stat", "lumi"], [30, 262.0, 4.0, 5.24], [50, 166.0, 3.0, 3.32]]
PREDICTION_ROWS = [[0, 1, 2], [260.0, 265.0, 258.5], [170.0, 171.0, 166.5]]


def format_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def format_latex(rows):
    body = "".join(" & ".join(f"${cell}$" for cell in row) + " \\\\ \\hline\n" for row in rows)
    return f"\\begin{{tabular}}{{|*{{{len(rows[0])}}}{{c|}}}}\n{body}\\end{{tabular}}\n"


def format_cell_xml(reference, cell):
    """A tuple is a number and the index of its style."""
    if isinstance(cell, str):
        return f'<c r="{reference}" t="inlineStr"><is><t>{escape(cell)}</t></is></c>' * bool(cell)
    number, style = cell if isinstance(cell, tuple) else (cell, 0)
    return f'<c r="{reference}" s="{style}"><v>{number}</v></c>'


def format_row_xml(number, row):
    cells = (format_cell_xml(f"{chr(ord('A') + j)}{number}", cell) for j, cell in enumerate(row))
    return f'<row r="{number}">{"".join(cells)}</row>'


def write_workbook(path, sheets, extra_xml="", merged_range=""):
    """The styles 1 and 2 are percent formats, and style 3 appends a literal percent sign."""
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

    def format_relationships(entries):
        items = (
            f'<Relationship Id="{i}" Type="{namespace}/{kind}" Target="{to}"/>' for i, kind, to in entries
        )
        return f"<Relationships>{''.join(items)}</Relationships>"

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", format_relationships([("r", "officeDocument", "xl/workbook.xml")]))
        archive.writestr(
            "xl/_rels/workbook.xml.rels",
            format_relationships((f"r{i}", "worksheet", f"worksheets/s{i}.xml") for i in range(len(sheets))),
        )
        entries = "".join(f'<sheet name="{name}" r:id="r{i}"/>' for i, name in enumerate(sheets))
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{namespace}"><sheets>{entries}</sheets></workbook>'
        )
        for index, rows in enumerate(sheets.values()):
            cells = "".join(format_row_xml(number, row) for number, row in enumerate(rows, 1))
            merge = f'<mergeCells><mergeCell ref="{merged_range}"/></mergeCells>' * bool(merged_range)
            archive.writestr(
                f"xl/worksheets/s{index}.xml",
                f"<worksheet><sheetData>{cells}{extra_xml}</sheetData>{merge}</worksheet>",
            )
        archive.writestr(
            "xl/styles.xml",
            '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%"/>'
            '<numFmt numFmtId="165" formatCode="0.0\\%"/></numFmts><cellXfs><xf numFmtId="0"/>'
            '<xf numFmtId="9"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>',
        )
    return path


WRITERS = {
    ".csv.gz": lambda path, rows: path.write_bytes(gzip.compress(format_csv(rows).encode())),
    ".txt.BZ2": lambda path, rows: path.write_bytes(bz2.compress(format_csv(rows).encode())),
    ".dat.xz": lambda path, rows: path.write_bytes(lzma.compress(format_csv(rows).encode())),
    ".xlsx": lambda path, rows: write_workbook(
        path, {"empty": [], "notes": [["Run 2 jets"]], "jets": [[], *(["", *row] for row in rows)]}
    ),
    ".tex": lambda path, rows: path.write_text(format_latex(rows)),
    ".txt": lambda path, rows: path.write_text(format_latex(rows)),
    ".tex.gz": lambda path, rows: path.write_bytes(gzip.compress(format_latex(rows).encode())),
}


@pytest.fixture(params=WRITERS)
def write_container(request, tmp_path):
    def write_rows(stem, rows):
        WRITERS[request.param](path := tmp_path / f"{stem}{request.param}", rows)
        return path

    return write_rows


@pytest.fixture
def split_text(tmp_path):
    """The columns by name of a table with the given text, after its cells are split."""

    def split_columns(text, name="table.csv"):
        (path := tmp_path / name).write_text(text)
        table = read_table(path, lambda names: "value" in names).split_uncertainty_cells("value".__eq__)
        return {name: column.tolist() for name, column in zip(table.names, table.columns, strict=True)}

    return split_columns


def test_every_table_reader_accepts_container(write_container):
    data = read_measurement(write_container("jets", DATA_ROWS))
    assert (data.name, data.values.tolist(), data.uncorrelated.tolist()) == ("jets", [262, 166], [4, 3])
    assert (data.source_names, data.bins["pt"].tolist()) == (("lumi",), [30, 50])
    assert_array_equal(read_predictions(write_container("members", PREDICTION_ROWS)).T, PREDICTION_ROWS[1:])
    assert_array_equal(read_covariance(write_container("matrix", [[4, 1.5], [1.5, 9]])), [[4, 1.5], [1.5, 9]])
    tolerances = read_tolerances(write_container("steps", [["member", "dz"], [1, 2.5], [2, -3]]))
    assert tolerances.dz.tolist() == [2.5, -3]


def test_command_reads_container(write_container, command, tmp_path):
    rows = [["pt", "value"], [30, "262 +- 4"], [50, "166 +- 3"]]
    data, theory = write_container("jets", rows), write_container("members", PREDICTION_ROWS)
    options = ["--error-type", "symmhessian", "--delta-chi2", 1, "--out", tmp_path / "out"]
    command("profile", "--data", data, "--theory", theory, *options)
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["chi2_before"] == pytest.approx((2 / 4) ** 2 + (4 / 3) ** 2)


def test_error_gives_line_of_container(write_container):
    path = write_container("jets", [*DATA_ROWS, [70, "n/a", 1, 1]])
    line_number = 4 if path.suffixes[0] in (".csv", ".dat") or path.suffix == ".BZ2" else 5
    with pytest.raises(InputError, match=f"line {line_number}: 'n/a'"):
        read_measurement(path)


def test_last_column_of_text_may_have_empty_cells(write_container):
    rows = [["member", "dz", "remark"], [1, 2.5, ""], [2, -3, "refitted"], [3, 2, ""]]
    assert read_tolerances(write_container("steps", rows)).dz.tolist() == [2.5, -3, 2]
    rows[2][2] = 7
    with pytest.raises(InputError, match="expected 3 cells, found 2|'remark' is unknown"):
        read_tolerances(write_container("steps", rows))


def test_percent_format_of_workbook_cell_is_relative(tmp_path):
    rows = [["value", "stat", "lumi", "jes (%)"], [200, (0.01, 1), (0.025, 2), (1.5, 3)]]
    data = read_measurement(write_workbook(tmp_path / "a.xlsx", {"jets": rows}))
    assert_allclose([*data.uncorrelated, *data.correlated[0]], [2, 5, 3])


def test_merged_workbook_cell_applies_to_its_rows(tmp_path):
    rows = [["boson", "value", "stat"], ["W", 20, 1], ["", 30, 1], ["Z", 40, 1]]
    data = read_measurement(write_workbook(tmp_path / "a.xlsx", {"jets": rows}, merged_range="A2:A3"))
    assert data.bins["boson"].tolist() == ["W", "W", "Z"]


def test_sheet_is_selected_by_name_or_index(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", {"2": [["value", "stat"], [7, 1]], "W data": DATA_ROWS})
    assert read_measurement(f"{path}#w data").values.tolist() == [262, 166]
    assert [read_measurement(f"{path}#{number}").values.tolist() for number in (1, 2)] == [[7], [7]]
    for source, message in [(path, "2, W data.*#SHEET"), (f"{path}#Z", "no sheet is 'Z'")]:
        with pytest.raises(InputError, match=message):
            read_measurement(source)


def test_workbook_with_distant_cell_is_rejected(tmp_path):
    distant_row = '<row r="100000"><c r="ZZ100000"><v>1</v></c></row>'
    with pytest.raises(InputError, match="100000 rows and 702 columns.*limit"):
        read_measurement(write_workbook(tmp_path / "a.xlsx", {"jets": DATA_ROWS}, distant_row))


def test_truncated_container_is_rejected(tmp_path):
    for suffix in (".csv.gz", ".txt.BZ2", ".dat.xz", ".xlsx"):
        WRITERS[suffix](path := tmp_path / f"a{suffix}", DATA_ROWS)
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(InputError, match="cannot be (decompressed|read as a workbook)"):
            read_measurement(path)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((f"262{sign}4", {"error": 4}) for sign in (PLUS_MINUS, " +- ", "+/-", r" \pm ")),
        *((cell, {"error": 4}) for cell in ("262(4)", "262.0(40)", "262.0(4.0)", "2.62(4)e2", "262 (+-4)")),
        (f"(2.62 +- 0.04) {TIMES} 10^2", {"error": 4}),
        *((f"262{pair}", {"error +": 4, "error -": -3}) for pair in (" +4 -3", "+4/-3", "_{-3}^{+4}")),
        ("262 +- 4 (stat.) +- 2% (lumi)", {"stat": 4, "lumi": "2%"}),
        (r"$262 \pm 4_{\rm stat} {}^{-1}_{+2}~(\mathrm{jes})$", {"stat": 4, "jes +": -1, "jes -": 2}),
    ],
)
def test_uncertainty_cell_is_split(split_text, cell, expected):
    for delimiter in ",;\t":
        columns = split_text(f"pt{delimiter}value\n30{delimiter}{cell}\n")
        assert columns == {"pt": [30], "value": [262]} | {name: [size] for name, size in expected.items()}


@pytest.mark.parametrize(
    "text",
    [
        "value +- stat +- lumi\n262 +- 4 +- 5\n166 +- 3 +- 2\n",
        "value stat lumi\n262 +- 4 +- 5\n166 +- 3 +- 2\n",
        "value & stat & lumi\n262 & 4 & 5\n166 & 3 & 2\n",
        "value,stat,lumi\n262,+-4,+-5\n166,3,+-2\n",
        "value\n262 +- 4 (stat) +- 5 (lumi)\n166 +- 2 (lumi) +- 3 (stat)\n",
        "value\n262 +- 4 (stat) +- 5 (lumi)\n166 +- 3 +- 2\n",
        "\\begin{tabular}{r@{$\\pm$}l c}value & stat & lumi\\\\262 & 4 & 5\\\\166 & 3 & 2\\end{tabular}",
        "value & & stat & lumi \\\\\n262 & $\\pm$ & 4 & 5 \\\\\n166 & $\\pm$ & 3 & 2 \\\\\n",
    ],
)
def test_uncertainties_are_named_by_header_or_tag(split_text, text):
    assert split_text(text) == {"value": [262, 166], "stat": [4, 3], "lumi": [5, 2]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("pt,value\n1,262 +- 4 +- 5\n", "line 1: .*no names"),
        ("pt,value\n1,262 +- 4\n2,166\n", "line 3: .*same uncertainties"),
        ("pt,value\n1,262 +- 4 pb\n2,166 +- 3 fb\n", "line 3: .*unit"),
        ("pt,value\n1,2 +- 1 (stat)\n2,3 +- 1 (lumi)\n", "line 3: .*same uncertainties"),
        ("pt,value +- stat [%]\n1,2 +- 1\n", "line 1: .*last uncertainty or to all"),
    ],
)
def test_ambiguous_uncertainty_cells_are_rejected(split_text, text, message):
    with pytest.raises(InputError, match=message):
        split_text(text)


def test_only_uncertainties_of_value_column_count(tmp_path):
    (path := tmp_path / "a.csv").write_text("pt,data,theory\n30 +- 10,262 +5 -3,250 +- 9\n")
    data = read_measurement(path)
    assert (data.uncorrelated.tolist(), data.n_sources, data.bins["pt"].tolist()) == ([4], 0, [30])


def test_labels_that_resemble_uncertainties_are_kept(split_text):
    columns = split_text("boson date run:B value\nW+- 2016-05-03 1(2) 262\n")
    assert columns == {"boson": ["W+-"], "date": ["2016-05-03"], "run:B": ["1(2)"], "value": [262]}


def test_latex_markup_is_removed(split_text):
    text = r"""\begin{table}\caption{Jets with 2 < R & more.}
    \begin{tabular}{@{}cccSS@{}} \toprule % 1 & 2 \\
    \multirow{2}{*}{$|y|$} & $p_{\mathrm{T}}$ & \textbf{value} & \multicolumn{2}{c}{Error [\%]} \\
    \cmidrule(lr){4-5} & [GeV] & & \makecell{stat\\MC} & $\delta_{\rm JES}$ \\ \midrule
    \multirow{2}{*}{0--1} & 30 & 1\,262.0 & \phantom{0}4% & $-$2 \\[2pt]
    & 50 & $1.5\times10^{-3}$ &
      3 & --1 \\
    \bottomrule\end{tabular}\end{table}"""
    assert split_text(text, "table.tex") == {
        "|y|": ["0--1", "0--1"],
        "p_T [GeV]": [30, 50],
        "value": [1262, 1.5e-3],
        "Error stat MC [%]": ["4%", "3"],
        "Error delta_JES [%]": [-2, -1],
    }


def test_one_of_several_tabulars_is_selected(tmp_path):
    (path := tmp_path / "paper.tex").write_text(format_latex(PREDICTION_ROWS) + format_latex(DATA_ROWS))
    assert read_measurement(f"{path}#2").values.tolist() == [262, 166]
    with pytest.raises(InputError, match="2 tables.*paper.tex#2"):
        read_measurement(path)


@pytest.mark.parametrize("quoted_label", ["", '"a, b",'])
def test_line_may_exceed_field_size_limit_of_csv_module(tmp_path, quoted_label):
    values = np.linspace(1, 2, 6001)
    header = "bin," * bool(quoted_label) + ",".join(map(str, range(len(values))))
    (path := tmp_path / "a.csv").write_text(
        f"{header}\n{quoted_label}{','.join(f'{v:.18e}' for v in values)}"
    )
    assert_array_equal(read_predictions(path)[:, 0], values)
