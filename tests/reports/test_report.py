"""The report, and the example cards. Figures are slow, so most tests draw one small one."""

import base64
import csv
import hashlib
import json
import shutil
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import ROOT
from pdfreweight import plots
from pdfreweight.plots.catalogue import FigureSpec, list_figures
from pdfreweight.reports import page, writing
from pdfreweight.reports.latex_table import format_latex_files
from pdfreweight.reports.table import Table

UNSAFE_NAME = r"=1+1 <script>x</script> $\oops{ 5% {{7*7}}"


class ParsedPage(HTMLParser):
    def __init__(self, output_directory):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed((output_directory / "report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.text += text

    def get_attribute_values(self, key):
        return [attributes[key] for _, attributes in self.tags if key in attributes]


def read_table_rows(output_directory, table):
    with open(output_directory / "tables" / f"{table}.csv", newline="") as file:
        return [*csv.DictReader(file)]


def patch_figure_list(monkeypatch, name="small", draw=lambda: Figure((0.1, 0.1))):
    monkeypatch.setattr(page, "list_figures", lambda *_: [FigureSpec(name, "data", UNSAFE_NAME, draw)])


@pytest.fixture
def run_method(command, tmp_path, monkeypatch):
    """Run without a set on points of 10 +- 1 with a prediction of 12 +- 1. Return the output directory."""
    patch_figure_list(monkeypatch)

    def run_method(*extra_arguments, method="profile", point_count=1, dataset_count=1, status=0):
        np.save(tmp_path / "theory.npy", np.repeat([[12.0], [13], [11]], point_count, axis=1))
        arguments = [method, "--error-type", "hessian", "--delta-chi2", 1, "--out", tmp_path / "out"]
        for i in range(dataset_count):
            data = tmp_path / f"data{i or ''}.csv"
            data.write_text("value,stat\n" + f"{10 + i * 1e-12},1\n" * point_count)  # duplicates are rejected
            arguments += ["--data", data, "--theory", tmp_path / "theory.npy"]
            arguments += ["--data-name", UNSAFE_NAME + f" {i}" * bool(i)]
        command(*arguments, *extra_arguments, status=status)
        return tmp_path / "out"

    return run_method


def test_demo_writes_self_contained_page(command, tmp_path):
    assert command("demo", "--out", tmp_path).rstrip().endswith("report.html")
    parsed_page = ParsedPage(tmp_path)
    order = ["Verdict: reliable", "Table 1.", "Figure 1.", "SHA-256", "arXiv:1402.6623", "arXiv:1903.09832"]
    assert sorted(order, key=parsed_page.text.index) == order
    assert "could not be drawn" not in parsed_page.text
    assert (
        hashlib.sha256((tmp_path / "synthetic-input/data.csv").read_bytes()).hexdigest() in parsed_page.text
    )
    embedded = {
        base64.b64decode(x.removeprefix("data:image/png;base64,"))
        for x in parsed_page.get_attribute_values("src")
    }
    assert len(embedded) > 5
    assert embedded == {file.read_bytes() for file in tmp_path.glob("figures/*.png")}
    assert {file.read_bytes()[:4] for file in tmp_path.glob("figures/*.pdf")} == {b"%PDF"}
    for link in parsed_page.get_attribute_values("href"):
        assert (
            link.startswith("https://arxiv.org/")
            or link[1:] in parsed_page.get_attribute_values("id")
            or (tmp_path / link).exists()
        )
    assert "--q" in command("report", tmp_path, "--q", "nan", status=2)
    assert "in between" in command("report", tmp_path, "--q", 1e-3, status=2)


def test_missing_plot_extra_message_gives_install_command(command, tmp_path, monkeypatch):
    monkeypatch.setattr(writing, "find_spec", lambda name: None)
    assert "pip install '.[plot]'" in command("demo", "--out", tmp_path)
    assert "pip install '.[plot]'" in command("report", tmp_path, status=2)
    assert not (tmp_path / "report.html").exists()


def test_report_omits_pdf_figures_if_set_is_missing(command, tmp_path, monkeypatch):
    patch_figure_list(monkeypatch)
    command("demo", "--out", tmp_path)
    shutil.rmtree(tmp_path / "synthetic-input")
    assert "figures of PDFs are left out" in command("report", tmp_path / "result.json")
    assert "figures of PDFs are left out" in ParsedPage(tmp_path).text


@pytest.mark.parametrize("method", ["profile", "reweight"])
@pytest.mark.parametrize("studies", [[], ["--report"]])
def test_tables_contain_expected_numbers_and_escaped_names(run_method, command, method, studies):
    output_directory = run_method(*studies, method=method)
    command("report", output_directory)
    (chi2,), (point,), parsed_page = (
        read_table_rows(output_directory, "chi2"),
        read_table_rows(output_directory, "points"),
        ParsedPage(output_directory),
    )
    # Two estimates with equal variance combine to their mean.
    numbers = chi2["chi2_before"], chi2["chi2_after"], point["theory_after"], point["plus_after"]
    assert_allclose(np.array(numbers, float), [4, 1, 11, 0.5**0.5], rtol=0.02)
    assert (output_directory / "tables/methods.tex").exists() == bool(studies)
    assert chi2["name"] == "'" + UNSAFE_NAME
    assert f"Impact of {UNSAFE_NAME}" in parsed_page.text
    assert "script" not in dict(parsed_page.tags)
    latex = r"=1+1 $<$script$>$x$<$/script$>$ \$\textbackslash{}oops\{ 5\% \{\{7{*}7\}\} & 1 & 1.00 & 4.0 &"
    assert latex in (output_directory / "tables/chi2.tex").read_text()


def test_report_writes_figure_with_invalid_label(run_method, monkeypatch):
    monkeypatch.setattr(page, "list_figures", lambda *arguments: list_figures(*arguments)[:1])
    assert (run_method("--report", point_count=3) / "figures/data-1.pdf").exists()


def test_csv_escapes_formulas_but_not_negative_numbers():
    rows = [[" @a", -1.5], ["\t-2", None], ["a;=b\n[", 3]]
    table = Table("t", "data", "one\nline", {"+x": "Δχ² é 中", "y": "y"}, rows)
    assert table.format_csv() == '"\'+x","y"\n"\' @a",-1.5\n"\' -2",""\n"a;=b [",3\n'
    assert format_latex_files(table)[0].splitlines()[0] == "% one line"
    assert table.headings[0].latex == r"$\Delta$$\chi$$^2$ é (U+4E2D)"


def test_second_report_replaces_only_manifest_files(run_method, command, monkeypatch):
    output_directory = run_method("--report")
    (output_directory / "figures/user_file.png").write_text("user_file")
    patch_figure_list(monkeypatch, "other")
    command("report", output_directory)
    assert {file.name for file in output_directory.glob("figures/*")} == {
        "user_file.png",
        "other.png",
        "other.pdf",
    }

    (output_directory / "tables/chi2.tex").write_text("edited")
    before = toys.read_directory_contents(output_directory)
    assert "--overwrite" in command("report", output_directory, status=2)
    assert toys.read_directory_contents(output_directory) == before

    run_method("--overwrite")
    remaining_files = {file.name for file in output_directory.rglob("*") if file.is_file()}
    assert remaining_files == {"result.json", "user_file.png", "chi2.tex"}
    command("report", output_directory, "--overwrite")
    assert "tabular" in (output_directory / "tables/chi2.tex").read_text()


def test_manifest_ignores_paths_outside_output_directory(run_method, tmp_path):
    output_directory, digest = run_method("--report"), hashlib.sha256(b"kept").hexdigest()
    (tmp_path / "other.csv").write_text("kept")
    names = "../other.csv", "tables/../../other.csv", str(tmp_path / "other.csv")
    (output_directory / ".pdfreweight-report.json").write_text(json.dumps(dict.fromkeys(names, digest)))
    run_method("--overwrite")
    assert (tmp_path / "other.csv").exists()


def test_path_conflict_leaves_output_directory_unchanged(run_method, command):
    output_directory = run_method()
    (output_directory / "tables").write_text("not a directory")
    before = sorted(output_directory.rglob("*"))
    assert "tables is a file" in command("report", output_directory, status=2)
    assert sorted(output_directory.rglob("*")) == before


@pytest.mark.parametrize(
    "invalid_fields", [{"datasets": [{}]}, {"nuisances": None}, {"summary": {}}, {"n_data": 0}]
)
def test_report_rejects_damaged_result(run_method, command, invalid_fields):
    file = run_method() / "result.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | invalid_fields))
    assert "damaged" in command("report", file.parent, status=2)


def test_failed_figure_is_listed_in_omissions(run_method, command, monkeypatch):
    patch_figure_list(monkeypatch, "bad", lambda: float("x"))
    output_directory = run_method()
    assert "figure bad could not be drawn" in command("report", output_directory)
    assert "figure bad could not be drawn" in ParsedPage(output_directory).text


def test_page_size_is_bounded_and_csv_is_complete(run_method, command):
    output_directory = run_method(dataset_count=200, point_count=250)
    command("report", output_directory)
    assert (output_directory / "report.html").stat().st_size < 50_000
    assert (
        len(read_table_rows(output_directory, "chi2")),
        len(read_table_rows(output_directory, "points")),
    ) == (201, 50_000)
    assert "The first 30 of 201 rows" in ParsedPage(output_directory).text


@pytest.fixture
def run_card(command, shared, real_sets, tmp_path, monkeypatch):
    """Run an example card in a temporary checkout whose sibling directory holds the reference data."""
    patch_figure_list(monkeypatch)
    cards = shutil.copytree(ROOT / "examples/cards", tmp_path / "checkout/examples/cards")
    (tmp_path / "shared").symlink_to(shared.parent.absolute())

    def run_named_card(name):
        command("run", cards / f"{name}.yaml")
        return tmp_path / "checkout/build/examples" / name

    return run_named_card


@pytest.mark.parametrize(
    ("name", "case", "reference"),
    [
        ("dijets", "cms-dijets-pp-5tev_CT14nlo", "arXiv:1506.07443"),
        ("ppb", "cms-dijets-ppb-ratio-5tev_EPPS21", "arXiv:2112.12462"),
        ("jets", "cms-inclusive-jets-7tev_CT14nlo", "arXiv:1506.07443"),
    ],
)
def test_example_cards_give_expected_numbers(run_card, cases, name, case, reference):
    output_directory = run_card(name)
    methods = {row["setting"]: row for row in read_table_rows(output_directory, "methods")}
    for expected in json.loads((cases / case / "expected.json").read_text()):
        if "tolerances" not in expected:
            row = (
                read_table_rows(output_directory, "tolerance_scan")[0]
                if expected["delta_chi2"] == 10
                else methods[expected["approx"]]
            )
            actual = [
                read_table_rows(output_directory, "chi2")[0]["chi2_before"],
                row["chi2_after"],
                row["penalty"],
            ]
            expected_values = [expected[key] for key in ("chi2_before", "chi2_after", "penalty")]
            assert_allclose(np.array(actual, float), expected_values, rtol=1e-6)
    assert sum(key.startswith("bin_") for key in read_table_rows(output_directory, "points")[0]) >= 4
    assert reference in ParsedPage(output_directory).text


def test_jets_card_reproduces_panels_and_weights_of_paper_1(run_card):
    loaded = pr.load(run_card("jets"))
    assert plots.data_and_theory(loaded, axes=Figure())[0, 4].get_title() == "2 < $|y|$ < 2.5"
    (chi2, gk_weights), (_, chi2_weights) = (
        line.get_data() for line in plots.weights_against_chi2(loaded, ax=Figure()).lines
    )
    assert np.polyfit(133 * chi2, np.log(gk_weights), 1)[0] == pytest.approx(-(1.645**2) / 200, rel=1e-3)
    assert len(gk_weights) * np.exp(-np.mean(gk_weights * np.log(gk_weights))) == pytest.approx(loaded.n_eff)
    expected_weights = chi2**66 * np.exp(-133 * chi2 / 2)
    assert_allclose(chi2_weights, expected_weights / expected_weights.mean(), rtol=1e-9, atol=1e-200)


def test_report_has_table_of_free_parameters(run_method, command):
    file = run_method() / "result.json"
    fitted = {
        "parameters": {
            "alpha_s": {"value": 0.11834, "error": 0.00021, "pdf_error": 0.0002, "other_error": 6.4e-5}
        }
    }
    fitted["parameter_covariance"] = [[0.00021**2]]
    file.write_text(json.dumps(json.loads(file.read_text()) | fitted))
    command("report", file)
    expected = r"alpha\_s & 0.11834 $\pm$ 0.00021 & $\pm$0.00020 & $\pm$0.000064"
    assert expected in (file.parent / "tables/parameters.tex").read_text()
    (row,) = read_table_rows(file.parent, "parameters")
    assert {key: float(row[key]) for key in [*row][1:]} == fitted["parameters"]["alpha_s"]
