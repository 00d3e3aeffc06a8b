"""Grouping the rows of a YAML table must give the result, or the error, of parsing each of them."""

import random

import pytest

from pdfreweight.errors import InputError
from pdfreweight.formats.hepdata.yaml_rows import GroupedRows, parse_hepdata_yaml
from pdfreweight.formats.hepdata.yaml_table import parse_yaml_table
from pdfreweight.formats.yaml_file import parse_yaml

ROWS = [
    "  - value: {0}.5\n    errors:\n    - {{label: stat, symerror: '{0}%'}}\n"
    "    - {{label: 1.10, symerror: .{0}}}\n",
    "  - errors:\n    - asymerror: {{minus: -{0}e-1, plus: +{0}}}\n      label: stat\n    value: 0{0}\n",
    "  - {{value: '-'}}\n",
]
TABLE = (
    "independent_variables:\n- header: {name: PT}\n  values:\n"
    + "".join(f"  - {{low: {i}, high: {i + 1}}}\n" if i % 4 else f"  - value: {i}\n" for i in range(12))
    + "dependent_variables:\n- header: {name: SIG}\n  values:\n"
    + "".join(ROWS[i % 3].format(i) for i in range(12))
)
LIST = "values:\n" + "- {value: 1}\n" * 4


def describe_table(parse, text):
    try:
        documents = parse(text, "a.yaml")
        table = parse_yaml_table(documents[0], "a.yaml", "", "")
    except InputError as error:
        return str(error)
    uncertainties = [
        (
            label,
            sorted(
                zip(item.rows, item.plus.split("\n"), item.minus.split("\n"), item.symmetric, strict=False)
            ),
        )
        for column in table.columns
        for label, item in column.uncertainties.items()
    ]
    columns = [(column.name, column.values) for column in table.columns]
    return len(documents), documents[0].get("description"), table.axes, columns, uncertainties


def test_rows_with_equal_layout_share_one_template():
    (document,) = parse_hepdata_yaml(TABLE, "")
    rows = document["dependent_variables"][0]["values"]
    assert isinstance(rows, GroupedRows)
    assert [group.indices for group in rows.groups] == [[0, 3, 6, 9], [1, 4, 7, 10], [2, 5, 8, 11]]
    column = parse_yaml_table(document, "", "", "").columns[0]
    assert column.values[:5] == ["0.5", "01", "-", "3.5", "04"]
    assert column.uncertainties["1.10"].plus == ".0\n.3\n.6\n.9\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.removesuffix("\n"),
        TABLE.replace("label: stat", "label: 'a: 1, value: 2, b'"),
        TABLE.replace("label: stat", "label: _number_0"),
        TABLE.replace(".5\n", ",5\n"),
        TABLE.replace(".5\n", ".5 # value: 3\n"),
        TABLE.replace("  - value: 6.5", "# comment\n  - value: 6.5"),
        TABLE.replace("value: 6.5", "value: 6.5\n    value: 7"),
        TABLE.replace("value: 6.5", "valeu: 6.5"),
        TABLE.replace("value: 3.5", "value: &a 3.5").replace("value: 6.5", "value: *a"),
        "a: &a x\n" + TABLE.replace("label: stat", "label: &a stat") + "description: *a\n",
        TABLE + "description: *_number_0\n",
        TABLE + "description: [\n",
        TABLE + "description: |\n" + "".join(f"  {line}\n" for line in LIST.splitlines()),
        TABLE + f"description: '{LIST}'\n",
        "independent_variables:\n- " + LIST + TABLE[TABLE.index("\ndependent") :],
    ],
    ids=lambda text: "",
)
def test_grouping_keeps_the_result_or_the_error(text):
    assert describe_table(parse_hepdata_yaml, text) == describe_table(parse_yaml, text)


def test_grouping_keeps_the_result_or_the_error_after_random_edits():
    generator = random.Random(0)
    for _ in range(400):
        index = generator.randrange(len(TABLE))
        insertion = generator.choice(["", "\n  - ", "\n---\n", ": 1", *" \n\r\t'\"#,:-|>{}[]&*1"])
        text = TABLE[:index] + insertion + TABLE[index + generator.randrange(3) :]
        assert describe_table(parse_hepdata_yaml, text) == describe_table(parse_yaml, text), text


def test_aliases_of_grouped_rows_count_towards_the_limit():
    text = "a: &a\n  values:\n" + "  - {value: 1}\n" * 2000 + "b: [" + "*a, " * 1000 + "]\n"
    with pytest.raises(InputError, match="a.yaml:2003: YAML aliases expand"):
        parse_hepdata_yaml(text, "a.yaml")
