"""Predictions, covariances and tolerances from files."""

import numpy as np
import pytest

from pdfreweight.errors import InputError
from pdfreweight.formats import read_covariance, read_predictions, read_tolerances

ROWS = "1.5,2.5,3.5\n4.5,5.5,6.5\n"
BINNED_ROWS = "0,7,1.5,2.5,3.5\n1,8,4.5,5.5,6.5\n"


@pytest.fixture
def write_table(tmp_path):
    def write_text(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return write_text


@pytest.mark.parametrize(
    "text",
    [
        *(prefix + ROWS for prefix in ("", "0,1,2\n", "# 0 1 2\n", "0.0e+00,1.0e+00,2.0e+00\n", "Table 3\n")),
        *(
            prefix + ROWS
            for prefix in ("mem0,mem1,mem2\n", "central,Member_1,member_2\n", "# made by hand\n")
        ),
        *(
            prefix + BINNED_ROWS
            for prefix in (",Q2,0,1,2\n", "Unnamed: 0,x,m0,m1,m2\n", "# bin pt CT_00 CT_01 CT_02\n")
        ),
        "2,0,1\n3.5,1.5,2.5\n6.5,4.5,5.5",
        "boson;0;1;2;pt\nW+;1,5;2,5;3,5;7\nZ;4,5;5,5;6,5;8",
    ],
)
def test_prediction_table_layouts_give_same_matrix(write_table, text):
    predictions = read_predictions(write_table(text))
    assert predictions.tolist() == [[1.5, 4.5], [2.5, 5.5], [3.5, 6.5]]
    assert predictions.flags.c_contiguous


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0\n1.5\n2.5", [[1.5, 2.5]]), ("10,11,9", [[10], [11], [9]]), ("0,0\n3,4", [[0, 3], [0, 4]])],
)
def test_integer_first_line_is_header_only_if_member_indices(write_table, text, expected):
    assert read_predictions(write_table(text)).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,3\n" + ROWS, "lacks member 2"),
        ("1,2,3\n" + ROWS, "lacks member 0"),
        ("0,1,1\n" + ROWS, "member 1 appears twice"),
        ("a,b,c\n" + ROWS, "lacks member 0"),
        ("# eta a b\n" + ROWS, "lacks member 0"),
        ("0,1,scale\n" + ROWS, "'scale' is not named like a member"),
        ("a0,b0,b1\n" + ROWS, "'a0' is not named like a member"),
        ("member,0,1\n" + ROWS, "a row per member"),
        ("0,1\n" + ROWS, "line 1: expected 3 cells"),
        ("mem0,mem1\n" + ROWS, "line 2: expected 2 cells"),
        ("0,1,2\n", "no rows"),
        *((f"{ROWS}{cell},7,8\n{ROWS}", "line 3: '#") for cell in ("#DIV/0!", "#N/A", '"#NAME?"', "###")),
        ("  1.5 2.5\n#REF! 3.5\n  4.5 5.5", "line 2: '#REF!'"),
        ("1.5 2.5\n #N/A 3.5\n4.5 5.5", "line 2: '#N/A'"),
        ("0,1.5\n1,2.5\n2,3.5", "index or member 0"),
        ("1.5,nan,2.5\n" + ROWS, "line 1: 'nan' in column 2"),
    ],
)
def test_invalid_prediction_table_is_rejected(write_table, text, message):
    with pytest.raises(InputError, match=message):
        read_predictions(write_table(text))


def test_matrices_are_read_from_numpy_files(tmp_path):
    members = np.arange(6).reshape(3, 2)
    np.save(tmp_path / "a.npy", members)
    np.savez(tmp_path / "b.npz", members)
    np.savez(tmp_path / "c.npz", covariance=np.eye(2), predictions=members)
    for name in ("a.npy", "b.npz", "c.npz"):
        assert read_predictions(tmp_path / name).tolist() == members.tolist()
    assert read_covariance(tmp_path / "c.npz").tolist() == [[1, 0], [0, 1]]
    np.savez(tmp_path / "d.npz", members, members)
    with pytest.raises(InputError, match="called 'predictions'"):
        read_predictions(tmp_path / "d.npz")


@pytest.mark.parametrize(
    "text",
    [
        *(prefix + "1,2\n2,9" for prefix in ("", "0,1\n", "1,2\n", "a,b\n")),
        *(prefix + "0,1,2\n1,2,9" for prefix in ("", ",0,1\n", "bin,0,1\n")),
        *(prefix + "1,1,2\n2,2,9" for prefix in ("bin,1.0,2.0\n", "cov(i/j),1,2\n")),
        ",a,b\na,1,2\nb,2,9",
        "a,1,2\nb,2,9",
    ],
)
def test_covariance_table_layouts_give_same_matrix(write_table, text):
    assert read_covariance(write_table(text)).tolist() == [[1, 2], [2, 9]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROWS, "2 rows and 3 columns"),
        ("1,0\n4,1\n1,9", "in order"),
        ("4,0\n1,9", "not symmetric"),
        ("0,1,2\n4,1,1\n1,9,1", "not symmetric"),
        ("4,0\n0,-9", "row 2 is -9"),
        ("4\n1,9", "line 1: expected 2 cells"),
    ],
)
def test_invalid_covariance_is_rejected(write_table, text, message):
    with pytest.raises(InputError, match=message):
        read_covariance(write_table(text))


def test_tolerances_are_sorted_by_member(write_table):
    tolerances = read_tolerances(write_table("# steps\nDelta Chi2,Member,dz\n9,2,-3\n0,0,0\n4,1,2"))
    assert (tolerances.dz.tolist(), tolerances.delta_chi2.tolist()) == ([2, -3], [4, 9])
    assert read_tolerances(write_table("member dz\n1 2")).delta_chi2 is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n2,3", "must name 'member'"),
        ("member,dz,T\n1,2,3", "'T' is unknown"),
        ("member,dz\n1,2\n3,2", "member 2 is missing"),
        ("member,dz\n0,0", "member 1 is missing"),
        ("member,dz\n1,2\n1,2", "line 3: .*repeated"),
        ("member,dz\n1.5,2", "line 2: .*not a member number"),
        ("member,dz\n0,2\n1,2", "line 2: .*central member"),
        ("member,dz\n1,0", "non-zero"),
        ("member,delta_chi2\n1,-2", "positive"),
    ],
)
def test_invalid_tolerance_table_is_rejected(write_table, text, message):
    with pytest.raises(InputError, match=message):
        read_tolerances(write_table(text))
