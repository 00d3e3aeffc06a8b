"""Locating, parsing and evaluating LHAPDF sets, with toy sets that each cover one edge case."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
import toys

X, Q = np.array([1e-6, 3e-4, 0.05, 0.7, 1.0])[:, None], np.array([0.5, 1.0, 3.0, 4.0, 50.0, 1000.0, 1e4])


def edit_set_file(set_directory, suffix, transform):
    file = set_directory / f"{set_directory.name}{suffix}"
    file.write_bytes(transform(file.read_text()).encode())


def evaluate_with_lhapdf(reference, flavour=21):
    return [[[member.xfxQ(flavour, x, q) for q in Q] for x in X.ravel()] for member in reference.mkPDFs()]


@pytest.fixture
def toy_directory(tmp_path):
    return toys.write_set(tmp_path / "Toy")


@pytest.mark.parametrize(
    "transform",
    [
        lambda text: text.replace("\n---\n", "\n ---\n"),  # indented separator
        lambda text: "Extra: key\n" + text,  # a key before PdfType
        lambda text: "---\n" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\n\n# remark\n"),
        lambda text: text.replace("e-0", "D-0").replace("e+0", "d+00"),
        lambda text: text.replace(" ", "\t").replace(":\t", ": "),
        lambda text: text.replace(" 2 21\n", " 2 0\n"),
        lambda text: "\ufeff" + text.rstrip(),
    ],
)
def test_member_format_variants_parse_identically(toy_directory, transform):
    expected = pr.PDFSet(toy_directory).xf(21, X, Q)
    edit_set_file(toy_directory, "_0001.dat", transform)
    assert_array_equal(pr.PDFSet(toy_directory).xf(21, X, Q), expected)


def delete_line(text, line_number):
    lines = text.splitlines(keepends=True)
    return "".join(lines[: line_number - 1] + lines[line_number:])


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda text: text[:-4], "closing '---' is missing"),
        (lambda text: text[: len(text) // 3], "truncated"),
        (lambda text: "", "empty, truncated"),
        (lambda text: delete_line(text, 10), r"_0003.dat:34: the subgrid ends after 27 of its 28 rows"),
        (lambda text: delete_line(text, 6), "not a PDG id"),
        (
            lambda text: text.replace("\n-1 1 2 21\n", "\n-1 1 2 21\nnan 1 1 1\n", 1),
            r":7: 'nan' is not a finite",
        ),
        (lambda text: text.replace("\n-1 1 2 21\n", "\n-1 1 2 21\n1e999 1 1 1\n", 1), "not a finite"),
        (lambda text: text.replace("\n-1 1 2 21\n", "\n-1 1 2 21\n1 1 1\n", 1), "3 values for 4 flavours"),
        (
            lambda text: text.replace("\n-1 1 2 21\n", "\n-1 1 2 21\n1 1 1 1\n", 1),
            "expected '---' after the 28",
        ),
        (lambda text: text.replace("0.1 0.3", "0.3 0.1"), "x knots must be"),
        (lambda text: text.replace("0.1 0.3", "0.1 0.4", 1), "x knots differ"),
        (lambda text: text.replace("lhagrid1", "lhagrid2"), "only lhagrid1"),
    ],
)
def test_corrupt_member_is_rejected(toy_directory, transform, message):
    edit_set_file(toy_directory, "_0003.dat", transform)
    with pytest.raises(pr.InputError, match=message):
        pr.PDFSet(toy_directory)


def test_member_truncated_at_any_offset_is_rejected(toy_directory):
    file = toy_directory / "Toy_0002.dat"
    text = file.read_text()
    for length in range(len(text) - 1):
        file.write_text(text[:length])
        with pytest.raises(pr.InputError, match="Toy_0002.dat"):
            pr.PDFSet(toy_directory)


def test_missing_member_error_names_file(toy_directory):
    (toy_directory / "Toy_0004.dat").unlink()
    with pytest.raises(pr.InputError, match="Toy_0004.dat.*should have 5 members"):
        pr.PDFSet(toy_directory)


def test_set_is_found_on_lhapdf_search_path(toy_directory, tmp_path, monkeypatch):
    monkeypatch.delenv("LHAPDF_DATA_PATH", raising=False)
    monkeypatch.setenv("LHAPATH", str(tmp_path))
    assert pr.PDFSet("Toy").path == toy_directory
    monkeypatch.setenv("LHAPDF_DATA_PATH", "/nowhere")
    with pytest.raises(pr.InputError, match="cannot find the PDF set 'Toy' in /nowhere"):
        pr.PDFSet("Toy")
    monkeypatch.setenv("LHAPDF_DATA_PATH", f"/nowhere:{tmp_path}")
    assert pr.PDFSet("Toy").path == toy_directory
    assert pr.PDFSet(toy_directory.rename(tmp_path / "renamed")).name == "Toy"


def test_info_yaml_syntax_round_trips_like_pyyaml(toy_directory, tmp_path):
    extra_yaml = (
        "A: 'it''s # no\n  comment: really'  # comment\n"
        'B: "tab\\t and \\"quotes\\" \\\\"\n'
        "C: >\n  folded\n  text\n"
        "D: |-\n  literal\n    indented\n\n  text\n"
        "E: plain a#b\n  continued\n"
        "F:\n- 1\n- 2\n"
        "G: [1, # one\n  2e0,\n]\n"
        "H:\n"
        "I:\n  [3, 4]\n"
        "J:\n  nested: 1\n  more: 2\n"
    )
    edit_set_file(toy_directory, ".info", lambda text: text + extra_yaml)
    expected = yaml.load(extra_yaml, yaml.BaseLoader)
    pdf = pr.PDFSet(toy_directory)
    assert {key: pdf.metadata()[key] for key in "ABCDEH"} == {key: expected[key] for key in "ABCDEH"}
    pdf.write(tmp_path / "Copy")
    written = yaml.load((tmp_path / "Copy" / "Copy.info").read_text(), yaml.BaseLoader)
    assert {key: written[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("AlphaS_Lambda5: 0.34, AlphaS_Lambda5: 0.239", r"Toy.info:11: .*own line"),
        ("Authors: 'never closed", "Toy.info:11: the quote"),
        ("Flavors: [1, 2\nMZ: 91", "Toy.info:11: the list of Flavors is not closed"),
        ("no colon", "Toy.info:11: expected 'Key: value'"),
        ("NumMembers: 1e9", "from 1 to 10000"),
    ],
)
def test_corrupt_info_file_is_rejected(toy_directory, line, message):
    edit_set_file(toy_directory, ".info", lambda text: f"{text}{line}\n")
    with pytest.raises(pr.InputError, match=message):
        pr.PDFSet(toy_directory)


@pytest.mark.parametrize("interpolator", ["logcubic", "cubic", "log", "Linear"])
@pytest.mark.parametrize(
    ("extrapolator", "force_positive"), [("continuation", 0), ("continuation", 2), ("nearest", 1)]
)
def test_interpolators_and_extrapolators_match_lhapdf(
    tmp_path, open_in_lhapdf, interpolator, extrapolator, force_positive
):
    info = {"Interpolator": interpolator, "Extrapolator": extrapolator, "ForcePositive": force_positive}
    q = toys.Q if interpolator == "cubic" else ((1.0, 2.0, 2.8), (2.8, 4.0), toys.Q[1])
    set_directory = toys.write_set(
        tmp_path / "Toy", info=info, q=q, members={2: {"header": "Interpolator: log"}}
    )
    # atol: at x = 1 the knot value is near 0, and LHAPDF has rounding errors from knot values of order 1.
    assert_allclose(
        pr.PDFSet(set_directory).xf(21, X, Q),
        evaluate_with_lhapdf(open_in_lhapdf(set_directory)),
        rtol=1e-12,
        atol=1e-14,
    )


@pytest.mark.parametrize("order", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "scheme", [{}, {"FlavorScheme": "fixed", "NumFlavors": 4}, {"NumFlavors": 4, "MCharm": 3}]
)
def test_analytic_alpha_s_matches_lhapdf(tmp_path, open_in_lhapdf, order, scheme):
    lambdas = {"AlphaS_Lambda3": 0.34, "AlphaS_Lambda4": 0.3, "AlphaS_Lambda5": 0.21}
    set_directory = toys.write_set(
        tmp_path / "Toy", 1, {"AlphaS_Type": "analytic", "AlphaS_OrderQCD": order} | lambdas | scheme
    )
    reference = open_in_lhapdf(set_directory).mkPDF(0)
    assert_allclose(pr.PDFSet(set_directory).alpha_s(Q)[0], [reference.alphasQ(q) for q in Q], rtol=1e-12)


def test_x_beyond_last_knot_requires_option(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", x=(*toys.X[:-1], 0.99262)))
    with pytest.raises(pr.InputError, match="beyond the set's last knot, 0.99262"):
        pdf.xf(21, 0.99608, 10)
    assert_array_equal(pdf.xf(21, 0.99608, 10, beyond_last_x="zero"), 0)
    assert_array_equal(pdf.xf(21, 0.99608, 10, beyond_last_x="nearest"), pdf.xf(21, 0.99262, 10))


@pytest.mark.parametrize(
    "point",
    [(21, 0, 10), (21, 1.1, 10), (21, np.nan, 10), (21, 0.1, -1), (2.5, 0.1, 10), (21, [0.1] * 2, [1] * 3)],
)
def test_unphysical_points_are_rejected(toy_directory, point):
    with pytest.raises(pr.InputError):
        pr.PDFSet(toy_directory).xf(*point)


def test_parameter_variations_are_not_counted_as_replicas(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 6, {"ErrorType": "replicas+as"}))
    assert pdf.roles == ["central", "replica 1", "replica 2", "replica 3", "variation as", "variation as"]
    assert_allclose(pdf.uncertainty([99, 1, 2, 3, 2, 2]), [2, 1, 1, 1])


def test_hessian_uncertainty_uses_asymmetric_formula(toy_directory):
    assert_allclose(
        pr.PDFSet(toy_directory).uncertainty([10, 13, 9, 11, 12]), [10, 3.605551, 1, 2.061553], rtol=1e-6
    )


@pytest.mark.parametrize(
    "error_type", ["Hessian+as+mc", "symmhessian+as*mb", "hessian+#a+$b", "replicas+as*#x*$y"]
)
def test_compound_error_types_match_lhapdf(tmp_path, open_in_lhapdf, error_type):
    set_directory = toys.write_set(tmp_path / "Toy", 9, {"ErrorType": error_type, "ErrorConfLevel": 90})
    values = np.random.default_rng(0).normal(size=9)
    expected = open_in_lhapdf(set_directory).uncertainty(values.tolist(), 80)
    actual = pr.PDFSet(set_directory).uncertainty(values, 80)
    assert_allclose(actual[:3], [expected.central, expected.errplus, expected.errminus], rtol=1e-6)


def test_rescaling_requires_known_confidence_level():
    with pytest.raises(pr.InputError, match="confidence level is not known"):
        pr.Prior(1, 1).uncertainty([0, 1, -1], 68)
    assert pr.Prior(1, 1, confidence_level=90).uncertainty([0, 1, -1], 68.268949).plus == pytest.approx(
        0.607957
    )


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_blank_lines_do_not_terminate_multiline_value(toy_directory, tmp_path, line_end):
    extra_yaml = "A: |\n  text\n\n  NumMembers: 3\nB:\n- 1\n# comment\n\n- 2\nC: 3\n"
    info = toy_directory / "Toy.info"
    info.write_bytes((info.read_text() + extra_yaml).replace("\n", line_end).encode())
    pr.PDFSet(toy_directory).write(tmp_path / "Copy")
    written = yaml.safe_load((tmp_path / "Copy" / "Copy.info").read_text())
    assert written["NumMembers"] == 5
    assert {key: written[key] for key in "ABC"} == yaml.safe_load(extra_yaml)


def test_memory_limit_with_unit_suffix_is_rejected(toy_directory, monkeypatch):
    monkeypatch.setenv("PDFREWEIGHT_SET_MEMORY", "8GB")
    with pytest.raises(pr.InputError, match="number of megabytes"):
        pr.PDFSet(toy_directory)


def test_constant_observable_has_zero_replica_uncertainty():
    prior = pr.Prior(n_eigenvectors=1000, error_type="replicas")
    constants = np.tile(np.linspace(0.1, 1, 20), (1001, 1))
    assert not prior.correlation(constants).any()
    assert not prior.uncertainty(constants).symmetric.any()


@pytest.mark.parametrize("method", ["uncertainty", "correlation"])
def test_overflowing_variance_is_rejected(method):
    with pytest.raises(pr.InputError, match="overflows"):
        getattr(pr.Prior(1, 1), method)([1e170, 2e170, 0])
