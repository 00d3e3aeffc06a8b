"""Commondata directories."""

import numpy as np
import pytest

import pdfreweight as pr
from pdfreweight.formats import nnpdf
from pdfreweight.options.reading import ReadOptions

FILES = {
    "metadata.yaml": """\
setname: TOY
implemented_observables:
- &first
  observable_name: Y
  ndata: 2
  data_central: data.yaml
  kinematics: {file: kinematics.yaml}
  data_uncertainties: [errors.yaml]
  variants:
    small: {data_uncertainties: [small.yaml]}
    other: {data_central: other.yaml, data_uncertainties: null}
""",
    "data.yaml": "data_central:\n- 10\n- 20\n",
    "other.yaml": "data_central: [11, 21]\n",
    "kinematics.yaml": """\
bins:
- {y: {min: 0, mid: null, max: 1}, Q2: {min: null, mid: 1e2, max: null}}
- {y: {min: 1, mid: 1.2, max: 2}, Q2: {mid: 200}}
""",
    "errors.yaml": """\
definitions:
  stat: {treatment: ADD, type: UNCORR}
  mc: {treatment: MULT, type: THEORYUNCORR}
  jes: {treatment: ADD, type: CORR}
  scale: {treatment: MULT, type: THEORYCORR}
  lumi: {treatment: MULT, type: LUMI}
  unused: {treatment: ADD, type: SKIP}
bins:
- {stat: 3, mc: 4, jes: 1, scale: 0.5, lumi: 0.2, unused: 99}
- {stat: 5, mc: 12, jes: -1, scale: 0.7, lumi: 0.4, unused: null}
""",
    "small.yaml": "definitions: {stat: {treatment: ADD, type: UNCORR}}\nbins: [{stat: 1}, {stat: 2}]\n",
}
SYSTEMATICS = [[1, 0.5, 0.2], [-1, 0.7, 0.4]]


@pytest.fixture
def read_toy(tmp_path):
    """Write `FILES` with `old` replaced by `new`, and read them."""

    def read_edited_files(old="", new="", **options):
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (tmp_path / name).write_bytes(text.replace(old, new).encode())
        return pr.read_measurement(tmp_path, **options)

    return read_edited_files


def test_types_treatments_and_bins(read_toy):
    data = read_toy()
    assert (data.name, data.values.tolist(), data.uncorrelated.tolist()) == ("TOY_Y", [10, 20], [5, 13])
    assert (data.correlated.tolist(), data.multiplicative) == (SYSTEMATICS, (False, True, True))
    bins = {name: column.tolist() for name, column in data.bins.items()}
    assert bins == {"y_low": [0, 1], "y_high": [1, 2], "y": [0.5, 1.2], "Q2": [100, 200]}
    assert "NNPDF's kinematic cuts are not applied" in data.notes


def test_chi2_uses_t0_covariance(read_toy):
    prediction = np.array([20.0, 10.0])
    systematics = np.array([[1, 1, 0.4], [-1, 0.35, 0.2]])
    covariance = np.diag([3**2 + 8**2, 5**2 + 6**2]) + systematics @ systematics.T
    result = pr.profile(pr.Prior(1, 1), [read_toy().with_predictions(np.outer([1, 1.1, 0.9], prediction))])
    assert result.chi2_before == pytest.approx([10, -10] @ np.linalg.solve(covariance, [10, -10]))


def test_copied_directory_shares_only_named_types(read_toy):
    assert set(read_toy().source_names) & set(read_toy("- 20", "- 30").source_names) == {"LUMI"}


def test_repeated_named_type_gives_independent_systematics(read_toy):
    data = read_toy("type: CORR", "type: LUMI")
    assert (data.correlated.tolist(), len(set(data.source_names))) == (SYSTEMATICS, 3)


def test_variants_override_fields_in_order(read_toy):
    assert read_toy(variant="small").uncorrelated.tolist() == [1, 2]
    assert read_toy(variant="other").uncorrelated.tolist() == [5, 13]
    combined = read_toy(variant="Small, other")
    assert (combined.values.tolist(), combined.uncorrelated.tolist()) == ([11, 21], [1, 2])
    described = read_toy("[errors.yaml]", "[]", describing=True)
    assert described.uncorrelated.tolist() == [1, 2]
    assert any("choose one with `variant`" in note for note in described.notes)


def test_observables_are_selected_and_joined(read_toy):
    second = "null}\n- {<<: *first, observable_name: PT, data_central: other.yaml}\n"
    edit = "data_uncertainties: null}\n", f"data_uncertainties: {second}"
    with pytest.raises(pr.InputError, match="`table`: Y, PT"):
        read_toy(*edit)
    assert read_toy(*edit, describing=True).name == "TOY_Y"
    assert read_toy(*edit, table=("pt",)).values.tolist() == [11, 21]
    joined = read_toy(*edit, table=("Y", "PT"))
    assert (joined.values.tolist(), joined.n_sources) == ([10, 20, 11, 21], 5)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n\r\n"),
        ("definitions", "\ufeffdefinitions"),
        ("ndata: 2", "ndata: 2\t"),
        ("MULT, type: THEORYUNCORR", "mult, type: TheoryUncorr"),
        ("stat: 5, mc: 12", "mc: 12, stat: 5"),
        ("jes: -1", "misnamed: -1"),
    ],
)
def test_equivalent_yaml_gives_same_measurement(read_toy, old, new):
    data = read_toy(old, new)
    assert (data.uncorrelated.tolist(), data.correlated.tolist()) == ([5, 13], SYSTEMATICS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("ndata: 2", "ndata: 99999999999999", "data.yaml: 2 points, but ndata is 9+"),
        ("- 20", "- 2,5", "data.yaml: point 2: data_central is '2,5'"),
        ("- 20", "- nan", "point 2: data_central is 'nan'"),
        ("- 20", "- [1]", "point 2: data_central is"),
        ("- 20", "- 0", "point 2 is zero, so 'mc' has no relative size"),
        ("jes: -1", "jes: null", "errors.yaml: point 2: jes is empty"),
        ("jes: -1, ", "", "point 2 lacks 'jes'"),
        ("jes: -1", "jes: -1, more: 2", "point 2 has 'more'"),
        ("stat: 5, mc: 12, jes: -1", "jes: -1, a: 5, b: 12", "point 2 lacks 'stat'"),
        ("ADD, type: CORR", "BOTH, type: CORR", "jes: the treatment 'BOTH' is unknown"),
        (", type: LUMI", "", "lumi: 'type' is missing"),
        ("mid: 200", "min: 200", "point 2: give Q2 a mid"),
        ("[errors.yaml]", "[]", "`variant`: small, other"),
        ("[errors.yaml]", "[errors.yaml, errors.yaml]", "names a file twice"),
        ("[errors.yaml]", "[../errors.yaml]", "not a file in this directory"),
        ("[errors.yaml]", '["a\\0"]', "not a file in this directory"),
        ("[errors.yaml]", "[absent.yaml]", "absent.yaml: No such file"),
        ("setname", "name", "'setname' is missing"),
    ],
)
def test_invalid_commondata_is_rejected(read_toy, old, new, message):
    with pytest.raises(pr.InputError, match=message):
        read_toy(old, new)


def test_missing_package_gives_install_command(monkeypatch):
    monkeypatch.setattr(nnpdf.package, "find_spec", lambda name: None)
    with pytest.raises(pr.InputError, match=r"pip install '\.\[nnpdf\]'"):
        nnpdf.read_commondata("nnpdf:ANY", ReadOptions())


def test_atlas_w(cases):
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    source = case / "original" / "nnpdf-commondata" / "metadata.yaml"
    data = nnpdf.read_commondata(str(source), ReadOptions()).scale(1e-3)
    header, *rows = (case / "data.csv").read_text().splitlines()
    assert data.source_names == tuple(header.split(",")[2:])
    table = np.column_stack([data.values, data.uncorrelated, data.correlated])
    np.testing.assert_allclose(table, np.loadtxt(rows, delimiter=","), rtol=1e-8)
