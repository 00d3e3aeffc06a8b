"""HEPData's conventions, on small tables with analytically known results."""

import gc
import tarfile
import zipfile

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.formats.dispatch import read_measurement
from pdfreweight.formats.hepdata import read_matrix
from pdfreweight.formats.uncertainties.labels import parse_label
from pdfreweight.options.reading import ReadOptions

COVARIANCE = np.array([[4.0, 1, -2], [1, 9, 3], [-2, 3, 16]])
CORRELATION = COVARIANCE / np.outer([2, 3, 4], [2, 3, 4])


def make_variable(name, cells):
    return {
        "header": {"name": name},
        "values": [cell if isinstance(cell, dict) else {"value": cell} for cell in cells],
    }


def make_bin_edges(i):
    return {"low": 10 * i, "high": 10 * i + 10}


def make_point(value, **uncertainties):
    def make_uncertainty(size):
        return (
            {"asymerror": {"plus": size[0], "minus": size[1]}} if type(size) is tuple else {"symerror": size}
        )

    return {
        "value": value,
        "errors": [{"label": label} | make_uncertainty(size) for label, size in uncertainties.items()],
    }


def make_document(axes, columns):
    return {"independent_variables": axes, "dependent_variables": columns}


def make_data_table(*points):
    return make_document(
        [make_variable("$p_{T}$", map(make_bin_edges, range(len(points))))], [make_variable("sigma", points)]
    )


def make_long_form(matrix, pairs=None, key=lambda i: i + 1, names=("i", "j")):
    pairs = pairs or list(np.ndindex(matrix.shape))
    axes = [make_variable(name, [key(pair[side]) for pair in pairs]) for side, name in enumerate(names)]
    return make_document(axes, [make_variable("", [float(matrix[pair]) for pair in pairs])])


def compute_total_covariance(measurement):
    systematic_covariance = (
        0 if measurement.correlated is None else measurement.correlated @ measurement.correlated.T
    )
    return (
        np.diag(measurement.uncorrelated**2)
        + systematic_covariance
        + (0 if measurement.covariance is None else measurement.covariance)
    )


@pytest.fixture
def write_file(tmp_path):
    def write_file(content, name=None):
        path = tmp_path / (name or f"table{len(list(tmp_path.iterdir()))}.yaml")
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        return path

    return write_file


@pytest.fixture
def three_point_file(write_file):
    return write_file(
        make_data_table(
            make_point(10, stat=2, sys=1), make_point(20, stat=3, sys=1), make_point(30, stat=4, sys=1)
        )
    )


def test_invalid_uncertainty_row_number_includes_dropped_rows(write_file):
    rows = make_point("-", stat="?"), make_point(10, stat="5%"), make_point(20, stat=(1, -3))
    assert_allclose(read_measurement(write_file(make_data_table(*rows))).uncorrelated, [0.5, 2])
    with pytest.raises(pr.InputError, match="row 4, uncertainty 'stat': '1,000' is not a valid number"):
        read_measurement(write_file(make_data_table(*rows, make_point(30, stat="1,000"))))


def test_missing_side_of_uncertainty_is_zero(write_file):
    measurement = read_measurement(write_file(make_data_table(make_point(5, stat=("", -0.3)))))
    assert_allclose([measurement.values, measurement.uncorrelated], [[5], [0.15]])
    assert "one-sided" in str(measurement.notes)
    assert "'average'" in str(measurement.notes)


def test_systematics_are_matched_by_label(write_file):
    measurement = read_measurement(
        write_file(make_data_table(make_point(9, A=1, B=2), make_point(9, A=3, B=4), make_point(9, C=5))),
        systematics=["correlated"],
    )
    assert_allclose(measurement.correlated, [[1, 2, 0], [3, 4, 0], [0, 0, 5]])


@pytest.mark.parametrize("uncertainties", [(0.1, -0.1), ((0.1, -0.1), (-0.1, 0.1)), ("10%", "-10%")])
def test_systematic_signs_are_preserved(write_file, uncertainties):
    assert compute_total_covariance(
        read_measurement(write_file(make_data_table(*(make_point(1, corr=size) for size in uncertainties))))
    )[0, 1] == pytest.approx(-0.01)


def test_percent_uncertainty_becomes_absolute(write_file):
    assert_allclose(
        read_measurement(write_file(make_data_table(make_point(200, stat="5%")))).uncorrelated, [10]
    )


@pytest.mark.parametrize("negligible_uncertainty", [{}, {"stat": 1e-10}])
def test_profile_with_only_correlated_systematics(write_file, negligible_uncertainty):
    measurement = read_measurement(
        write_file(
            make_data_table(
                make_point(10, a=1, b=2, **negligible_uncertainty),
                make_point(20, a=3, b=-1, **negligible_uncertainty),
            )
        ),
        systematics=["correlated"],
    )
    prediction, slope, beta = np.array([11.0, 18]), np.array([1, 0.5]), np.array([[1, 2], [3, -1]])
    result = pr.profile(
        pr.Prior(1, 1),
        [measurement.with_predictions(np.array([prediction, prediction + slope, prediction - slope]))],
    )
    residual, direction = np.linalg.solve(beta, prediction - [10, 20]), np.linalg.solve(beta, slope)
    w = -(residual @ direction) / (1 + direction @ direction)
    assert_allclose([result.chi2_before, result.w[0]], [residual @ residual, w], rtol=1e-7)
    assert_allclose(result.nuisances.values, residual + w * direction, rtol=1e-6)


@pytest.mark.parametrize("sides", [(8, -4), ("4%", "-2%")])
@pytest.mark.parametrize(
    ("rule", "value", "uncertainty"),
    [("average", 100, 3), ("largest", 100, 4), ("midpoint", 101, 3), ("dagostini", 101, 11**0.5)],
)
def test_symmetrisation_rules(write_file, sides, rule, value, uncertainty):
    measurement = read_measurement(
        write_file(make_data_table(make_point(200, corr=sides, x=(9, -1)))),
        symmetrise=rule,
        systematics=["x=ignore"],
    )
    assert_allclose([measurement.values[0], measurement.correlated[0, 0]], [2 * value, 2 * uncertainty])
    assert f"'{rule}'" in str(measurement.notes)


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        ("statistical", ["Stat.", "statistical uncertainty", r"$\delta_{\rm stat}$"]),
        ("uncorrelated", ["uncor", "sys,Uncorrelated", "sys,mcstat"]),
        ("correlated", ["cor", "sys,corr", "correlated syst."]),
        ("multiplicative", ["sys,lumi", "Int. luminosity", "normalization uncertainty"]),
        ("total", ["Total", "stat+syst"]),
        ("sum of systematics", ["sys", "sys,total", "total systematic"]),
        (None, ["sys,statNP3-jes", "NP corr", "background normalisation", "partially correlated", "sys_1"]),
        (None, ["uncorrelated between channels", "uncorrected", "non-correlated"]),
        ("unspecified", ["error", "Uncertainty"]),
    ],
)
def test_classify_label(kind, labels):
    assert [parse_label(label).kind for label in labels] == [kind] * len(labels)


def test_total_uncertainty_is_not_counted_twice(write_file):
    parts = {"stat": 12, "sys": 5, "a": 3, "b": 4}
    assert_allclose(
        compute_total_covariance(
            read_measurement(
                write_file(make_data_table(make_point(99, total=13, **parts))),
                systematics=["correlated"],
            )
        ),
        169,
    )
    with pytest.raises(pr.InputError, match="do not add up to total"):
        read_measurement(
            write_file(make_data_table(make_point(99, total=13, stat=5))),
            systematics=["uncorrelated"],
        )


def test_systematics_are_shared_only_by_explicit_name(write_file):
    a, b = (write_file(make_data_table(make_point(value, stat=1, sys=2, lumi="1%"))) for value in (10, 20))
    first, second = (read_measurement(file, systematics=["correlated", "lumi=shared:LHC"]) for file in (a, b))
    assert set(first.source_names) & set(second.source_names) == {"LHC"}
    assert first.multiplicative == (False, True)
    assert_allclose(read_measurement([a, b], systematics=["correlated"]).correlated, [[2, 0.1], [2, 0.2]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "between points: sys. Give `systematics=correlated`"),
        ({"systematics": ["jes*=ignore"]}, "matches no label"),
        ({"systematics": ["sys=corelated"]}, "not a valid rule"),
        ({"systematics": ["sys=matrix"]}, "no matrix"),
        ({"systematics": ["*=ignore"]}, "row 1: the point has no uncertainty"),
        ({"symmetrise": "mean"}, "not a rule"),
        ({"column": "2"}, "1: sigma"),
        ({"table": ["7"]}, "no table"),
    ],
)
def test_invalid_option_is_rejected(three_point_file, options, message):
    with pytest.raises(pr.InputError, match=message):
        read_measurement(three_point_file, **options)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (make_data_table(make_point("<3", stat=1)), "row 1: '<3' is not"),
        (make_data_table(make_point(3, stat="nan")), "'stat': 'nan' is not"),
        (make_data_table({"value": 1, "errors": [{"symerorr": 1}]}), "needs symerror"),
        (make_data_table({"value": 1, "erors": []}), "erors"),
        (make_data_table(make_point([1])), "one number or text"),
        (make_data_table("-"), "all values"),
        (make_document([make_variable("x", [1, 2])], [make_variable("y", [1])]), "differ in length"),
        (
            make_document([make_variable("x", [{"low": 1, "high": "1,100"}])], [make_variable("y", [1])]),
            "bin edges",
        ),
        ({"dependent_variables": 3}, "must be a list"),
        ({"pdf": "CT18"}, "no HEPData table"),
        ({"data_file": "../secret.yaml"}, "is not here"),
        (make_long_form(COVARIANCE), "a matrix, not a measurement"),
    ],
)
def test_invalid_table_is_rejected(write_file, content, message):
    with pytest.raises(pr.InputError, match=message):
        read_measurement(write_file(content))


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: text,
        lambda text: text.replace("\n1.5", "\n# a remark\n#REF!"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: text.replace("\n", ",,\n"),
    ],
)
def test_csv_dialects_give_same_measurement(write_file, reformat):
    text = "#: name: T\nPT [GEV],PT [GEV] LOW,PT [GEV] HIGH,SIG,stat +,stat -,cor +,cor -\n"
    text += "1.5,1,2,2.5,0.5,-0.5,-10%,10%\n2.5,2,3,-,,,,\n3.5,3,4,4,0.25,-0.75,,\n"
    measurement = read_measurement(write_file(reformat(text), "t.csv"))
    assert_allclose(
        [measurement.values, measurement.uncorrelated, measurement.correlated[:, 0]],
        [[2.5, 4], [0.5, 0.5], [-0.25, 0]],
    )
    assert_allclose(measurement.bins["pt_high"], [2, 4])


@pytest.mark.parametrize("has_centre", [True, False])
def test_units_appear_in_labels_but_not_in_bin_names(write_file, has_centre):
    table = make_data_table(make_point(5, stat=1))
    table["independent_variables"][0]["header"]["units"] = "GeV"
    table["independent_variables"].append(make_variable("y", [2]))
    table["dependent_variables"][0]["header"]["units"] = "pb/GeV"
    text = "#: name: T\n" + "$p_{T}$ [GeV]," * has_centre + "$p_{T}$ [GeV] LOW,$p_{T}$ [GeV] HIGH,y,"
    text += "sigma [pb/GeV],stat +,stat -\n" + "5," * has_centre + "0,10,2,5,1,-1\n"
    for measurement in read_measurement(write_file(table)), read_measurement(write_file(text, "t.csv")):
        assert measurement.labels == {"pt": "$p_{T}$ [GeV]", "y": "y", "value": "sigma [pb/GeV]"}
        assert list(measurement.bins) == ["pt_low", "pt_high", "y"]


@pytest.mark.parametrize(("name", "units"), [("M [GeV]", "GEV"), ("M (GeV)", "GeV"), ("M", None), ("M", "")])
def test_redundant_units_are_omitted_from_labels(write_file, name, units):
    table = make_data_table(make_point(5, stat=1))
    table["independent_variables"][0]["header"] = {"name": name, "units": units}
    assert list(read_measurement(write_file(table)).labels.values()) == [name, "sigma"]


def test_csv_rows_stay_aligned_across_batches(write_file):
    rows = [f"{i},{'-' if i == 300 else i + 1},{'x' if i == 300 else i + 2},-{i + 2}" for i in range(600)]
    text = "#: name: T\npt,sigma,stat +,stat -\n" + "\n".join(rows)
    measurement, kept = read_measurement(write_file(text, "t.csv")), np.delete(np.arange(600), 300)
    assert_allclose(
        [measurement.bins["pt"], measurement.values, measurement.uncorrelated], [kept, kept + 1, kept + 2]
    )
    with pytest.raises(pr.InputError, match="line 515, uncertainty 'stat': 'y'"):
        read_measurement(write_file(text.replace(",-514", ",y"), "t.csv"))


def test_breakdown_extends_systematic_of_some_rows(write_file):
    table = write_file(
        make_data_table(make_point(10, stat=1, jes=2), make_point(20, stat=1), make_point(30, stat=1))
    )
    axes = [make_variable("bin", [1, 3, 2]), make_variable("source", ["jer", "jes", "jes"])]
    breakdown = write_file(
        make_document(axes, [make_variable("up", [1, 5, "10%"]), make_variable("down", [-1, -3, ""])])
    )
    measurement = read_measurement([table, breakdown], systematics="correlated")
    assert_allclose(measurement.correlated.T, [[2, 1, 4], [1, 0, 0]])


def test_garbage_collection_is_enabled_after_input_error(three_point_file):
    with pytest.raises(pr.InputError, match="does not say"):
        read_measurement(three_point_file)
    assert gc.isenabled()


LOWER_TRIANGLE = [(2, 2), (2, 0), (0, 0), (1, 0), (2, 1), (1, 1)]


@pytest.mark.parametrize(
    "matrix",
    [
        make_long_form(COVARIANCE, LOWER_TRIANGLE),
        make_long_form(COVARIANCE, LOWER_TRIANGLE, make_bin_edges),
        make_long_form(COVARIANCE, LOWER_TRIANGLE, lambda i: 10 * i + 5),
        make_long_form(COVARIANCE, LOWER_TRIANGLE, lambda i: f"{10 * i}-{10 * i + 10}"),
        make_long_form(np.triu(COVARIANCE), None, lambda i: f"Bin {i}"),
        make_document(
            [make_variable("pt", map(make_bin_edges, range(3)))],
            [make_variable("c", cell) for cell in COVARIANCE.tolist()],
        ),
        "#: name: C\nbin,a,b,c\n1,4,-,-\n2,1,9,-\n3,-2,3,16\n",
    ],
)
def test_covariance_layouts_give_same_matrix(write_file, three_point_file, matrix):
    file = write_file(matrix, "c.csv" if isinstance(matrix, str) else None)
    assert_allclose(read_measurement(three_point_file, covariance=file).covariance, COVARIANCE)
    file_with_missing_value = write_file(make_data_table(10, "-", 30))
    assert_allclose(
        read_measurement(file_with_missing_value, covariance=file).covariance, [[4, -2], [-2, 16]]
    )


@pytest.mark.parametrize(
    ("option", "matrix", "message"),
    [
        ("covariance", make_long_form(100 * CORRELATION), "a correlation matrix, not"),
        ("correlation", make_long_form(COVARIANCE), "not a correlation matrix"),
        ("covariance", make_long_form(COVARIANCE, LOWER_TRIANGLE[1:]), "neither a square"),
        ("covariance", make_long_form(COVARIANCE + np.eye(3, k=1)), "not symmetric"),
        ("covariance", make_long_form(COVARIANCE[:2, :2]), "for 2 points"),
        (
            "covariance",
            make_long_form(COVARIANCE, None, lambda i: make_bin_edges(i + 1)),
            "not those of the data",
        ),
    ],
)
def test_invalid_matrix_is_rejected(write_file, three_point_file, option, matrix, message):
    with pytest.raises(pr.InputError, match=message):
        read_measurement(three_point_file, systematics=["correlated"], **{option: write_file(matrix)})


def test_correlations_apply_to_selected_uncertainties(write_file, three_point_file):
    file, identity_file = write_file(make_long_form(100 * CORRELATION)), write_file(make_long_form(np.eye(3)))
    assert_allclose(
        compute_total_covariance(
            read_measurement(three_point_file, correlation=[file], systematics=["correlated"])
        ),
        COVARIANCE + 1,
    )
    measurement = read_measurement(three_point_file, correlation=[file], systematics=["sys=matrix"])
    assert_allclose(compute_total_covariance(measurement), CORRELATION + np.diag([4, 9, 16]))
    measurement = read_measurement(
        three_point_file, correlation=[identity_file, file], systematics=["sys=matrix:1"]
    )
    assert_allclose(compute_total_covariance(measurement), COVARIANCE + np.eye(3))


def test_correlation_blocks_are_assembled(write_file):
    tables = [
        write_file(make_data_table(make_point(9, stat=2), make_point(9, stat=3))),
        write_file(make_data_table(make_point(9, stat=4))),
    ]
    blocks = [
        write_file(make_long_form(b)) for b in (CORRELATION[:2, :2], CORRELATION[2:, :2], CORRELATION[2:, 2:])
    ]
    assert_allclose(compute_total_covariance(read_measurement(tables, correlation=blocks)), COVARIANCE)
    assert_allclose(
        compute_total_covariance(read_measurement(tables, correlation=blocks[::2])),
        [[4, 1, 0], [1, 9, 0], [0, 0, 16]],
    )


@pytest.mark.parametrize("form", ["directory", "zip", "tar.gz", "yaml"])
def test_tables_are_selected_from_record(write_file, tmp_path, form):
    tables = {
        "Table 2": make_data_table(*(make_point(1, stat=size) for size in (2, 3, 4))),
        "Table 1": make_data_table(make_point(7, stat=1)),
    }
    tables |= {"Correlations": make_long_form(CORRELATION), "Covariance": make_long_form(COVARIANCE)}
    files = [write_file(table) for table in tables.values()]
    index = [{"name": name, "data_file": file.name} for name, file in zip(tables, files, strict=True)]
    files.append(write_file(yaml.safe_dump_all([{"comment": "A record"}, *index]), "submission.yaml"))
    record = tmp_path if form == "directory" else tmp_path / f"record.{form}"
    if form == "yaml":
        record.write_text(yaml.safe_dump_all({"name": name} | table for name, table in tables.items()))
    elif form != "directory":
        with zipfile.ZipFile(record, "w") if form == "zip" else tarfile.open(record, "w:gz") as archive:
            for file in files:
                (archive.write if form == "zip" else archive.add)(file, f"HEPData-v1/{file.name}")

    assert_allclose(read_measurement(record, table=["1-2"]).values, [7, 1, 1, 1])
    measurement = read_measurement(record, table=["table2", "3"])
    assert_allclose(compute_total_covariance(measurement), COVARIANCE)
    assert_allclose(
        read_matrix(record.with_name(f"{record.name}#Covariance"), ReadOptions(), measurement), COVARIANCE
    )
    with pytest.raises(pr.InputError, match="Table 2; Table 1; 3: Correlations"):
        read_measurement(record)
    if form in ("zip", "tar.gz"):
        record.write_bytes(record.read_bytes()[:300])
        with pytest.raises(pr.InputError, match="damaged"):
            read_measurement(record, table=["1"])
