"""Measurements from tables and NumPy files."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from pdfreweight.errors import InputError
from pdfreweight.formats import files, read_measurement

CANONICAL_TABLE = "value,uncorrelated,lumi\n10.5,0.5,-0.25\n20.25,1.5,0.75\n"


@pytest.fixture
def read_table_text(tmp_path):
    def read_table_text(content, **options):
        path = tmp_path / "jets.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_measurement(path, **options)

    return read_table_text


@pytest.mark.parametrize(
    "text",
    [
        CANONICAL_TABLE,
        *(CANONICAL_TABLE.replace(",", delimiter) for delimiter in (";", "\t", "\t\t", "   ", ", ", ",\t")),
        *(CANONICAL_TABLE.replace(",", delimiter).replace(".", ",") for delimiter in ";\t "),
        *(
            CANONICAL_TABLE.replace("\n", line_ending)
            for line_ending in ("\r\n", "\r", ",\n", "\n\n,,\n", " # a, b\n", "\n# 1,2,3\n")
        ),
        *(
            prefix + CANONICAL_TABLE
            for prefix in ("\ufeff", "# ", "Table 3\n", "Jets, 7 TeV\n", "# value,stat,old\n")
        ),
        "ATLAS 7 TeV\n" + CANONICAL_TABLE.replace(",", " "),
        "# value,uncorrelated,lumi\n10.5 0.5 -0.25\n20.25 1.5 0.75",
        '"Value","UNCORRELATED","lumi"\n"10,5","0,5","-0,25"\n"20,25","1,5","0,75"',
        "data [pb] stat [pb] lumi\n1.05D+01 5d-1 \N{MINUS SIGN}.25\n+20.25 1.5 0.75",
        ",value,uncorrelated,lumi\n0,10.5,0.5,-0.25\n1,20.25,1.5,0.75",
    ],
)
def test_equivalent_table_syntaxes_give_same_measurement(read_table_text, text):
    data = read_table_text(text)
    assert (data.name, data.source_names, data.bins) == ("jets", ("lumi",), {})
    assert data.values.tolist() == [10.5, 20.25]
    assert data.uncorrelated.tolist() == [0.5, 1.5]
    assert data.correlated.tolist() == [[-0.25], [0.75]]


def test_column_roles_follow_names_and_suffixes(read_table_text):
    data = read_table_text(
        "boson,value,stat,sys:U,lumi:M,x:a,Q2,total:B\nW+,10,3,4,1,2,7,6\nZ,20,5,12,3,4,8,14"
    )
    assert data.uncorrelated.tolist() == [5, 13]
    assert data.correlated.tolist() == [[1, 2], [3, 4]]
    assert data.correlated.flags.c_contiguous
    assert (data.source_names, data.multiplicative) == (("lumi", "x"), (True, False))
    assert {name: column.tolist() for name, column in data.bins.items()} == {
        "boson": ["W+", "Z"],
        "Q2": [7, 8],
        "total": [6, 14],
    }
    assert data.notes == (
        "Added in quadrature as the uncorrelated uncertainty: stat, sys.",
        "Read as bins, not as uncertainties: boson, Q2, total.",
    )


def test_percent_uncertainties_become_absolute(read_table_text):
    data = read_table_text("value,stat (%),lumi:M (%),jes\n200,5,2,1%\n-50,10,2 %,0.3")
    assert_allclose(data.uncorrelated, [10, 5])
    assert_allclose(data.correlated, [[4, 2], [-1, 0.3]])
    assert data.source_names == ("lumi", "jes")
    assert "Read as percent of the value: stat, lumi, jes." in data.notes


@pytest.mark.parametrize(
    "name", ["High_PT_EXTR", "sys1", "unf_err", "PileUp", "RelativeStatHF", "ABSOLUTE", "7"]
)
def test_unknown_column_is_correlated_systematic(read_table_text, name):
    assert read_table_text(f"value,stat,{name}\n1.5,2,3").source_names == (name,)


@pytest.mark.parametrize("name", ["eta_low", "pt_max", "x", "Q2", "Q^2 [GeV^2]", "|y|", "ptave_high", "bin"])
def test_bin_column_may_follow_value_column(read_table_text, name):
    data = read_table_text(f"value,stat,{name}\n1.5,2,3")
    assert (data.correlated, data.bins[name].tolist()) == (None, [3])


@pytest.mark.parametrize("name", ["error", "total", "Stat. err.", "uncor", "sigma_stat", "dy", "uncorr_sys"])
def test_single_uncertainty_column_is_uncorrelated(read_table_text, name):
    data = read_table_text(f"value,{name}\n1.5,2")
    assert (data.uncorrelated.tolist(), data.correlated) == ([2], None)
    assert name in data.notes[0]


@pytest.mark.parametrize(
    "name",
    [
        *("sys", "syst_err", "correlated", "total", "error", "tot_unc", "stat1", "bkg_stat", "stat+sys"),
        *(
            "sys+",
            "stat-",
            "jes_up",
            "jes_rel",
            "dphi_min",
            "pt_lep",
            "theory",
            "np_correction",
            "uncorrected",
        ),
    ],
)
def test_ambiguous_column_name_requires_suffix_or_rule(read_table_text, name):
    with pytest.raises(InputError, match=f"line 1: .*'{re.escape(name)}=correlated'"):
        read_table_text(f"value,stat,{name}\n15,2,3\n16,2,3")
    data = read_table_text(f"value,stat,{name}\n15,2,3\n16,2,3", systematics=[f"{name}=correlated"])
    assert data.source_names == (name,)
    assert read_table_text(f"value,stat,{name}:A\n1.5,2,3").source_names == (name,)


def test_absent_zero_and_infinite_uncertainties_are_accepted(read_table_text):
    assert read_table_text("value\n1\n2").uncorrelated is None
    assert read_table_text("value,stat,lumi\n1,0,1\n2,inf,1").uncorrelated.tolist() == [0, np.inf]
    assert read_table_text("value,stat\n1,0", describing=True).uncorrelated.tolist() == [0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("value,stat\n", "no table"),
        (b"\xff\xfev\0", "not UTF-8"),
        (b"\0\1\2", "not UTF-8"),
        ("1,2\n3,4", "Name it 'value'"),
        ("value,data\n1,2", "found value, data"),
        ("value,stat\n1,2\n\nnan,2", "line 4: 'nan' in column 'value'"),
        ("value,stat,a\n1,,2", "line 2: '' in column 'stat'"),
        ("value,stat,a\n1,2,inf", "line 2: 'inf' in column 'a'"),
        ("value,stat\n1_0,2", "line 2: '1_0'"),
        ("value,stat\n5%,2", "line 2: '5%'"),
        ("value,stat\nn/a,n/a\n1,2", "line 2: "),
        ("value,stat\n1,-2", "line 2: .*negative"),
        ("value,stat\n1,0", "line 2: .*without any uncertainty"),
        ("value,stat\n1\n1,2\n3,4", "line 2: expected 2 cells, found 1"),
        ("value,stat\n1,2\n3,4\n5,6,7", "line 4: expected 2 cells, found 3"),
        ("value,stat\n1,5,0,2\n2,5,0,3", "line 2: expected 2 cells, found 4"),
        ('value,stat\n1,"2\n3,4', "line 2: a quotation mark"),
        ("value,,a\n1,2,3", "column 2 has no name"),
        ("value,a,a\n1,2,3", "2 columns are called 'a'"),
        ("value,stat,JESUp\n1,2,3", "asymmetric"),
        ("lumi,value,stat\n1,2,3", "precedes the value"),
        ("value,stat,jes\n1,2,3x", "line 2: '3x' in column 'jes'"),
        ("value [pb],stat [fb/GeV]\n1,2", "unit, pb"),
        ("value (%),stat (%)\n1,2", "absolute or relative"),
        ("value;stat\n1.234;0,5", "line 2: .*decimal mark"),
        ("value\tstat\n1,234\t50", "line 2: .*decimals or thousands"),
        ("bin,value,stat\na,1,1\nb,2,1\nTotal,3,2", "line 4: .*sum"),
        pytest.param("1," * 100_001, "limit", id="wide"),
        pytest.param("1" * 4_000_001, "characters", id="long"),
    ],
)
def test_invalid_data_table_is_rejected(read_table_text, content, message):
    with pytest.raises(InputError, match=f"jets.csv.*{message}"):
        read_table_text(content)


def test_invalid_path_is_rejected(tmp_path, read_table_text, monkeypatch):
    with pytest.raises(InputError, match="No such file"):
        read_measurement(tmp_path / "missing.npz")
    with pytest.raises(InputError, match="no HEPData table here"):
        read_measurement(tmp_path)
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="limit"):
        read_table_text(CANONICAL_TABLE)


def test_npz_arrays_are_read_by_key(tmp_path):
    parts = {"uncorrelated": [0, np.inf], "correlated": [[1], [2]], "covariance": np.eye(2)}
    np.savez_compressed(tmp_path / "d.npz", value=[1, 2], source_names=["a"], multiplicative=[True], **parts)
    data = read_measurement(tmp_path / "d.npz")
    assert (data.values.tolist(), data.source_names, data.multiplicative) == ([1, 2], ("a",), (True,))
    for key, expected in parts.items():
        assert_array_equal(getattr(data, key), expected)


def test_npy_columns_are_read_by_position(tmp_path):
    np.save(tmp_path / "d.npy", np.asfortranarray([[1, 2, 3, 4], [5, 6, 7, 8]]))
    data = read_measurement(tmp_path / "d.npy")
    assert (data.values.tolist(), data.uncorrelated.tolist()) == ([1, 5], [2, 6])
    assert data.correlated.tolist() == [[3, 4], [7, 8]]
    assert data.correlated.flags.c_contiguous


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"uncorr": [1, 1]}, "the keys are"),
        ({"uncorrelated": [1, np.nan]}, r"uncorrelated\[1\] is nan"),
        ({"uncorrelated": [1, 0]}, r"uncorrelated\[1\] is 0"),
        ({"uncorrelated": [1j, 1]}, "real numbers"),
        ({"correlated": [[1, 2]]}, "a row per point"),
        ({"source_names": ["a"]}, "one per systematic"),
        ({"correlated": [[1], [2]], "multiplicative": ["A"]}, "booleans"),
        ({"source_names": np.array([None])}, "Object arrays"),
    ],
)
def test_invalid_npz_is_rejected(tmp_path, arrays, message):
    np.savez(tmp_path / "d.npz", values=[1, 2], **arrays)
    with pytest.raises(InputError, match=message):
        read_measurement(tmp_path / "d.npz")


@pytest.mark.parametrize(("save", "name"), [(np.save, "d.npy"), (np.savez_compressed, "d.npz")])
def test_truncated_array_file_is_rejected(tmp_path, save, name):
    path = tmp_path / name
    save(path, np.ones((3, 2)))
    content = path.read_bytes()
    for size in range(0, len(content), 7):
        path.write_bytes(content[:size])
        with pytest.raises(InputError, match="cannot be read"):
            read_measurement(path)


def test_array_shape_above_size_limit_is_rejected(tmp_path):
    with (tmp_path / "d.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**9, 99)}
        )
    with pytest.raises(InputError, match="limit"):
        read_measurement(tmp_path / "d.npy")


def test_bins_option_reads_separate_file(read_table_text, tmp_path):
    bins = tmp_path / "bins.csv"
    bins.write_text("Table 1\nboson;pt_low;pt_high;stat;np_correction\nW;10;20,5;1;1\nZ;20,5;30;1;1\n")
    actual_bins = {
        name: column.tolist() for name, column in read_table_text(CANONICAL_TABLE, bins=bins).bins.items()
    }
    assert actual_bins == {"boson": ["W", "Z"], "pt_low": [10, 20.5], "pt_high": [20.5, 30]}
    for text, cause in [
        ("pt\n1\n", "1 bins"),
        ("stat\n1\n2\n", "no column"),
        ("y,y\n1,2\n3,4\n", "called 'y'"),
    ]:
        bins.write_text(text)
        with pytest.raises(InputError, match=f"bins.csv, line 1: .*{cause}"):
            read_table_text(CANONICAL_TABLE, bins=bins)


def test_axis_label_must_name_value_or_bin_variable(read_table_text):
    text = "pT_low,pT_high,value,stat\n1,2,10,1\n"
    assert read_table_text(text, axis_label=["pT=$p_T$", "value=a=b"]).labels == {
        "pT": "$p_T$",
        "value": "a=b",
    }
    with pytest.raises(InputError, match="one of value, pT"):
        read_table_text(text, axis_label="eta=rapidity")
