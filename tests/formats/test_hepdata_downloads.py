"""HEPData's JSON and CSV give what its YAML gives, and a record's tables are selected by name."""

import gzip
import json
import zipfile

import pytest
import yaml

from pdfreweight.errors import InputError
from pdfreweight.formats import read_measurement
from pdfreweight.formats.hepdata.csv_table import parse_csv_table


def build_document(values, bins=None):
    rows = [{"value": value, "errors": [{"label": "stat", "symerror": 1}]} for value in values]
    return {
        "independent_variables": [
            {"header": {"name": "ETA"}, "values": [{"value": cell} for cell in bins or range(len(values))]}
        ],
        "dependent_variables": [{"header": {"name": "SIG", "units": "pb"}, "values": rows}],
    }


def write_record(directory, documents, suffix=".yaml"):
    directory.mkdir()
    index = [{"name": name, "data_file": f"data{i}{suffix}"} for i, name in enumerate(documents)]
    (directory / "submission.yaml").write_text(yaml.safe_dump_all(index))
    for entry, document in zip(index, documents.values(), strict=True):
        (directory / entry["data_file"]).write_text(
            json.dumps(document, indent="\t" if suffix == ".json" else 1)
        )
    return directory


def build_download():
    """Two variables with one header, and a third without uncertainties."""
    errors = [{"label": "stat", "symerror": "10%"}]
    return {
        "name": "Table 4",
        "doi": None,
        "headers": [
            {"name": "PT [GeV]", "colspan": 1},
            {"name": "SIG [pb]", "colspan": 2},
            {"name": "K", "colspan": 1},
        ],
        "qualifiers": {
            "RE": [
                {"type": "RE", "value": "W+", "colspan": 1, "group": 0},
                {"type": "RE", "value": "W-", "colspan": 1, "group": 1},
            ],
            "SQRT(S)": [{"type": "SQRT(S)", "value": "7 TeV", "colspan": 3, "group": 0}],
        },
        "values": [
            {
                "x": [{"low": low, "high": str(low + 10)}],
                "y": [
                    {"value": 3 * low, "group": 0, "errors": errors},
                    {"value": str(2 * low), "group": 1, "errors": errors},
                    {"value": 1.1, "group": 2, "errors": [{"symerror": 0, "hide": True}]},
                ],
            }
            for low in (10, 20)
        ],
        "x_count": 1,
    }


@pytest.mark.parametrize("name", ["a.json", "a.JSON.gz"])
def test_json_download_is_read(tmp_path, name):
    content = json.dumps(build_download()).encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
    for source in (tmp_path / name, tmp_path):
        data = read_measurement(source, column="W-")
        assert (data.values.tolist(), data.uncorrelated.tolist()) == ([20, 40], [2, 4])
        assert (data.bins["pt_high"].tolist(), data.labels["value"]) == ([20, 30], "SIG [pb]")


def test_json_download_without_independent_variable_has_no_bins(tmp_path):
    document = build_download()
    document["headers"][0]["name"] = ""
    document["values"] = [document["values"][0] | {"x": [{"value": ""}]}]
    (path := tmp_path / "a.json").write_text(json.dumps(document))
    data = read_measurement(path, column="1")
    assert (data.values.tolist(), dict(data.bins)) == ([30], {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"values": [\n}', "a.json:2: this is not valid JSON"),
        ('{"a": 1, "a": 2}', "given twice"),
        ('{"data_tables": []}', "no HEPData table"),
        (json.dumps(build_download() | {"headers": []}), "headers span 0 variables"),
    ],
    ids=["syntax", "duplicate_key", "no_table", "headers"],
)
def test_invalid_json_is_rejected(tmp_path, text, message):
    (path := tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_measurement(path)


def test_json_data_file_of_record_is_read(tmp_path):
    record = write_record(tmp_path / "record", {"T": build_document([3, 4])}, ".json")
    with zipfile.ZipFile(tmp_path / "record.zip", "w") as archive:
        for file in record.iterdir():
            archive.write(file, file.name)
    for source in (record, record / "submission.yaml", record / "data0.json", tmp_path / "record.zip"):
        assert read_measurement(source).values.tolist() == [3, 4]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("JETS,anti-kT, R=0.4", ("JETS", "anti-kT, R=0.4")),
        ("JETS,anti-kT,R=0.4", ("JETS", "anti-kT, R=0.4")),
        ("DELTAR(l,j) [rad],> 0.4", ("DELTAR(l,j)", "> 0.4")),
        ("Y,[0,1]", ("Y", "[0,1]")),
        ('JETS,"anti-kT, R=0.4",,', ("JETS", "anti-kT, R=0.4")),
    ],
)
def test_comma_in_qualifier_adds_no_variable(line, expected):
    table = parse_csv_table(f"#: name: T\n#: {line}\nX,Q2,F2,stat +,stat -\n0.1,10,2,1,-1\n\n", "a.csv", "a")
    assert [axis.name for axis in table.axes] == ["X", "Q2"]
    assert [column.qualifiers for column in table.columns] == [[expected]]


def test_csv_blocks_without_independent_variable_are_variables():
    text = "#: name: T\nRATIO\n1.4\n\nSIG [PB],stat +,stat -\n31,1,-1\n\nSIG [PB],stat +,stat -\n22,1,-1\n"
    table = parse_csv_table(text, "a.csv", "a")
    assert (table.axes, [column.values for column in table.columns]) == ([], [["1.4"], ["31"], ["22"]])


def test_csv_text_may_span_lines_or_start_with_hash():
    text = (
        "#: name: T\n#: description: Errors are\nin percent.\n#: data_file: a.yaml\n"
        '#eta,#eta LOW,#eta HIGH,"SIG\n [PB]",stat +,stat -\n1,0,2,5,1,-1\ntotal,total,total,5,1,-1\n'
    )
    table = parse_csv_table(text, "a.csv", "a")
    assert (table.description, table.columns[0].units) == ("Errors are in percent.", "PB")
    assert (table.axes[0].name, table.axes[0].cells) == ("#eta", [("1", "0", "2"), ("total", "", "")])


def test_csv_uncertainty_with_two_signs_is_read(tmp_path):
    rows = "1,100,1,-1,+2%,-+2%\n2,100,1,-1,-3%,--3%\n3,100,1,-1,+4,-+4\n"
    (path := tmp_path / "a.csv").write_text(f"#: name: T\nX,SIG,stat +,stat -,jes +,jes -\n{rows}")
    assert read_measurement(path, systematics=["jes=correlated"]).correlated[:, 0].tolist() == [2, -3, 4]


@pytest.mark.parametrize(
    ("labels", "expected_high"),
    [
        (["-2.5--1.5", "-1.5--0.5", "-0.5-0.5"], [-1.5, -0.5, 0.5]),
        (["-3e0--1e0", "-1--0", "0-2"], [-1, 0, 2]),
        (["-2.5---1.5", "-1.5--0.5", "0.5--1.5"], [-1.5, 0.5, 1.5]),
        (["-2 - -1", "-1 to 1", "1\N{EN DASH}2"], [-1, 1, 2]),
    ],
)
def test_range_keeps_sign_of_upper_edge(tmp_path, labels, expected_high):
    (path := tmp_path / "a.yaml").write_text(yaml.safe_dump(build_document([1, 2, 3], labels)))
    assert read_measurement(path).bins["eta_high"].tolist() == expected_high


TABLE_NAMES = ["2017", "2016", "Phi", "phi", "Table 1_1", "Table 11", "W+/W-", "0-10", "# jets", "a[1]", "a1"]


@pytest.fixture
def record(tmp_path):
    """The only value of each table is its index in `TABLE_NAMES`, plus 1."""
    documents = {name: build_document([number]) for number, name in enumerate(TABLE_NAMES, 1)}
    return write_record(tmp_path / "record#1", documents)


def test_exact_name_selects_one_table(record):
    for number, name in enumerate(TABLE_NAMES, 1):
        assert read_measurement(record, table=[name]).values.tolist() == [number]
        assert read_measurement(f"{record}#{name}").values.tolist() == [number]


def test_inexact_name_must_be_unique(record):
    for choice, expected in [("table11", [6]), ("11", [6]), ("1_1", [5]), ("3", [3]), ("2016-2017", [2, 1])]:
        assert read_measurement(record, table=[choice]).values.tolist() == expected
    with pytest.raises(InputError, match="'PHI' matches several tables: Phi .*; phi "):
        read_measurement(record, table=["PHI"])


@pytest.mark.parametrize("name", ["2016", "phi", "W+/W-"])
def test_command_selects_table_by_name(record, command, tmp_path, name):
    (theory := tmp_path / "members.csv").write_text("0,1\n0.0,0.5\n")
    options = ["--error-type", "symmhessian", "--delta-chi2", 1, "--out", tmp_path / "out"]
    command("profile", "--data", f"{record}#{name}", "--theory", theory, *options)
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["chi2_before"] == pytest.approx((TABLE_NAMES.index(name) + 1) ** 2)
