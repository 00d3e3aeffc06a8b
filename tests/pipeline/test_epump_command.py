"""`pdfreweight epump` on toy inputs that have closed-form results, and on invalid ones."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from epump_toys import ABSOLUTE, JOB, PERCENT, THEORY, compute_expected_chi2
from pdfreweight.formats.epump import read_data
from pdfreweight.options.reading import ReadOptions


@pytest.fixture
def write_file(tmp_path):
    def write_file(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write_file


@pytest.fixture
def run_epump(write_file, command, tmp_path):
    def run_epump(job=JOB, data=PERCENT, theory=THEORY, status=0):
        write_file("x.data", data), write_file("x.theory", theory)
        output = command(
            "epump", write_file("x.in", job), "--out", tmp_path / "o", "--overwrite", status=status
        )
        return output if status else json.loads((tmp_path / "o" / "result.json").read_text())

    return run_epump


def test_type_1_with_zero_value_requires_prediction(run_epump, tmp_path):
    record = run_epump(JOB.replace("Y 4", "Y 1"), PERCENT.replace("1 20", "1 0"))
    assert_allclose(record["total_chi2"], compute_expected_chi2([1, -2.5], data=(0, 40)))
    with pytest.raises(pr.InputError, match="value of 0"):
        read_data(tmp_path / "x.data", ReadOptions())


def test_systematics_are_not_shared_and_observables_are_not_fitted(run_epump, write_file):
    # Other points with the residuals, uncertainties and slopes of x.
    write_file("y.data", "columns\n1 1 2 3 4\npoints\n40 3 4 5\n80 6 8 -2.5\n")
    write_file("other.theory", "column\n1\ncentral\n30\n90\nplus\n32\n91\nminus\n28\n89\n")
    write_file("z.theory", "column\n1\n0\n5\n1\n9\n2\n1\n")
    record = run_epump(
        "+++\n1 4 n n 1\n+++\nx 2 y 4 1\ny 2 y 4 1 other.theory\nx 2 y 4 0\nz 1 n\nw 2 y 4 1\n"
    )
    assert_allclose(record["total_chi2"], compute_expected_chi2([2, -2], copies=2))
    assert record["n_data"] == 4
    assert "w is left out" in record["verdict"]["notes"][-1]
    new, precision = record["observables"][3]["after"], np.linalg.inv([[29, -4], [-4, 104]]) * 2
    curvature = 1 + [2, 1] @ precision @ [2, 1]
    assert_allclose(new["central"], 5 + 4 * ([2, 1] @ precision @ [10, -10]) / curvature)
    assert_allclose(new["symmetric"], 4 / curvature**0.5)


def test_optimisation_stops_at_the_rank(run_epump):
    theory = "column\n1\n" + "".join(f"member\n{x}\n" for x in (10, 13, 7, 14, 6))
    record = run_epump("+++\n2 1 N\n+++\nx 1\n", theory=theory)
    new = np.array(record["mixing"]["matrix"]) @ [10, 13, 7, 14, 6]
    assert_allclose(new, [10, 15, 5])


@pytest.mark.parametrize(
    "transform_text",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", " \n\n").replace(" ", "\t"),
        lambda text: text.lower().replace("-", "\N{MINUS SIGN}").replace(" 40", " 4.0D+1").rstrip(),
        lambda text: text.replace("+++", "* label").replace("plus", "* plus"),
    ],
)
def test_encoding_whitespace_and_case_variants_are_accepted(run_epump, transform_text):
    assert_allclose(
        run_epump(*map(transform_text, (JOB, PERCENT, THEORY)))["total_chi2"], compute_expected_chi2([2, -2])
    )


def build_typed_files(error_type, data):
    return {"job": JOB.replace("Y 4", f"Y {error_type}"), "data": data}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"job": ""}, "ends before the number of eigenvector pairs"),
        ({"job": JOB.replace("1 1 N", "1 999999999 N")}, "ends before data set 2"),
        ({"job": JOB.replace("1 1 N", "999999999 1 N")}, "there are 3 members"),
        ({"job": JOB.replace("N N N", "N Q N")}, "line 2: the choice of quadratic terms is 'Q'"),
        ({"job": JOB.replace("N 1\n", "N 0\n")}, "tolerance is 0"),
        ({"job": JOB.replace("N 1\n", "N\n")}, "squared tolerance is missing"),
        ({"job": JOB.replace("4 1", "5 1")}, "line 4: the error type is '5'"),
        ({"job": JOB.replace("4 1", "4 -1")}, "the weight is -1"),
        ({"job": JOB.replace("x 2", "x 3")}, "ends after 2 points"),
        ({"job": JOB.replace("N N N", "N N Y") + "+++\nold\n"}, "give it with --tol"),
        ({"job": JOB.replace("N N N", "L N N") + "+++\nold a/..\n"}, "cannot name the new PDFs"),
        ({"theory": THEORY.replace("51", "NaN")}, "line 9: 'NaN' is not a number"),
        ({"theory": THEORY.replace("2 49\n", "")}, "member 2 ends after 1 points"),
        ({"data": PERCENT.replace("1 20", "1 20,5")}, "line 5: '20,5' is not a number"),
        ({"data": PERCENT.replace("1 2 3 4 5", "99999999 2 3 4 5")}, "found 6"),
        ({"data": PERCENT.replace("1 2 3 4 5", "1 2 3 3 5")}, "two roles"),
        ({"data": PERCENT + "3 1 1 1 1\n"}, "end after 3 points"),
        (build_typed_files(4, ABSOLUTE + "Matrix\n1 0\n0 1\n"), "Check the error type"),
        (build_typed_files(2, ABSOLUTE), "matrix of 4 numbers"),
        (build_typed_files(2, ABSOLUTE + "Matrix\n100 50\n50 100\n"), "between -1 and 1"),
        (build_typed_files(2, ABSOLUTE + "Matrix\n1 0.2\n0.5 1\n"), "not symmetric"),
        (build_typed_files(2, ABSOLUTE + "pairs\n1 1 1\n2 2 1\n"), "no correlation"),
        (build_typed_files(2, ABSOLUTE + "pairs\n1 3 0.5\n"), "from 1 to 2"),
        (build_typed_files(2, ABSOLUTE + "pairs\n1 2 0.5\n1 2 0.4\n"), "another value"),
        (build_typed_files(3, "values\n20\n40\nInverse\nrow\n1 2\nrow\n1\n"), "not positive definite"),
        (build_typed_files(3, "values\n20\n40\nInverse\n2 1\n1 2\n"), "row 2 of the inverse"),
    ],
)
def test_invalid_input_is_rejected_without_output(run_epump, tmp_path, files, message):
    assert message in run_epump(**files, status=2)
    assert not (tmp_path / "o").exists()


def test_duplicate_data_set_is_rejected(run_epump):
    assert "given twice" in run_epump("+++\n1 2 N N N 1\n+++\nx 2 Y 4 1\nx 2 Y 4 1\n", status=2)


def test_optimisation_rejects_weight(run_epump, command, tmp_path):
    run_epump("+++\n1 1 N\n+++\nx 2\n")
    assert "--weight" in command(
        "epump", tmp_path / "x.in", "--weight=2", "--out", tmp_path / "new", status=2
    )
