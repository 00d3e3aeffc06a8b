"""Converting predictions to the unit of the data, exactly once."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.formats import registry
from pdfreweight.model.predictions import Predictions
from pdfreweight.theory.units import parse_cross_section_unit

MEMBERS = np.array([[10.0, 20.0], [11.0, 21.0], [9.0, 19.0]])
HEPDATA_TABLE = """independent_variables: []
dependent_variables:
- header: {name: SIG, units: FB/GEV}
  values:
  - {value: 10000, errors: [{label: stat, symerror: 100}]}
  - {value: 20000, errors: [{label: stat, symerror: 100}]}
"""


@pytest.fixture(autouse=True)
def theory_files(tmp_path, monkeypatch):
    """The same predictions in the files a.pb and b.fb, of a format that states its unit."""

    def read_predictions(path, request):
        factor = {".pb": 1, ".fb": 1000}[path.suffix]
        return Predictions(factor * MEMBERS, unit=path.suffix[1:], mc_uncertainty=np.full(2, 0.1 * factor))

    file_format = registry.Format(
        "with unit",
        matches_path=lambda path: path.suffix in (".pb", ".fb"),
        read_predictions=read_predictions,
    )
    monkeypatch.setitem(registry._FORMATS, file_format.name, file_format)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.yaml").write_text(HEPDATA_TABLE)
    (tmp_path / "table.csv").write_text("value [fb],uncorrelated\n10000,100\n20000,100\n")


@pytest.mark.parametrize("data", ["table.csv", "table.yaml"])
@pytest.mark.parametrize(
    ("options", "expected_factor", "expected_note"),
    [
        ({}, 1000, "converted from pb to fb"),
        ({"theory_scale": 0.5}, 500, "converted from pb to fb"),
        ({"theory_scale": 1000}, 1000, "no conversion is added"),
        ({"observable": "1000 * g1"}, 1000, "no conversion is added"),
        ({"scale": 0.001}, 1, "no conversion is added"),
    ],
)
def test_unit_is_converted_once(data, options, expected_factor, expected_note):
    dataset = pr.read_dataset(data, "a.pb", **options)
    assert_allclose(dataset.predictions, expected_factor * MEMBERS)
    assert_allclose(dataset.uncorrelated, np.hypot(100 * options.get("scale", 1), 0.1 * expected_factor))
    assert expected_note in " ".join(dataset.notes)


@pytest.mark.parametrize(
    ("observable", "expected"),
    [("(g1 + g2) / 2", 1000 * MEMBERS), ("g1 / g2", MEMBERS**0), ("(1000 * g1 + g2) / 2", 1000 * MEMBERS)],
)
def test_operands_are_converted_to_one_unit(observable, expected):
    assert_allclose(
        pr.read_dataset("table.csv", ["a.pb", "b.fb"], observable=observable).predictions, expected
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [("PB", "pb"), ("fb/GeV", "fb"), ("MUB", "mub"), ("pb/TeV", None), ("pb*10^3", None), ("1/GeV", None)],
)
def test_parse_cross_section_unit(text, expected):
    assert parse_cross_section_unit(text) == expected
