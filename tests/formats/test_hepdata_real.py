"""Published HEPData tables, against the reference cases and against PyYAML's reading of the same files."""

import shutil

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight.formats.dispatch import read_measurement


@pytest.fixture
def hepdata_directory(shared):
    return shared / "hepdata"


def read_columns(file):
    return np.genfromtxt(file, delimiter=",", names=True)


def read_published_values(file, variable=0):
    rows = yaml.safe_load(file.read_text())["dependent_variables"][variable]["values"]
    return np.array([float(row["value"] or 0) for row in rows if row["value"] != "-"])


@pytest.mark.parametrize(
    ("case", "files"),
    [("cms-dijets-pp-5tev_CT14nlo", "SIG_pp_*"), ("cms-dijets-ppb-ratio-5tev_EPPS21", "RSIG_*")],
)
def test_cms_dijets(cases, case, files):
    measurement = read_measurement(
        sorted((cases / case / "original").glob(files)), systematics=["uncorrelated"]
    )
    data, bins = read_columns(cases / case / "data.csv"), read_columns(cases / case / "bins.csv")
    assert_allclose(
        [measurement.values, measurement.uncorrelated], [data["value"], data["uncorrelated"]], rtol=1e-8
    )
    assert_allclose(
        [measurement.bins["eta_dijet_low"], measurement.bins["pt_ave_low"]],
        [bins["eta_low"], bins["ptave_low"]],
    )
    assert measurement.correlated is None


def test_space_separated_csv(hepdata_directory, cases):
    measurement = read_measurement(
        hepdata_directory / "cms-dijets-5tev-space-separated", systematics=["uncorrelated"]
    )
    data = read_columns(cases / "cms-dijets-pp-5tev_CT14nlo/data.csv")[:18]
    assert_allclose(
        [measurement.values, measurement.uncorrelated], [data["value"], data["uncorrelated"]], rtol=1e-8
    )
    assert measurement.bins["eta_dijet_high"][-1] == 3


def test_electron_asymmetry_with_its_covariance(cases):
    case = cases / "cms-w-electron-asymmetry-7tev_NNPDF30"
    data, matrix = sorted(case.glob("original/HEPData*"))
    options = {"scale": 1e-3, "add_covariance": matrix, "covariance_scale": 1e-6}
    measurement = read_measurement(data, column="1", systematics=["sys=ignore"], **options)
    assert_allclose(measurement.values, read_columns(case / "data.csv")["value"])
    expected = np.genfromtxt(case / "covariance.csv", delimiter=",")[-11:]
    assert_allclose(measurement.covariance + np.diag(measurement.uncorrelated**2), expected, rtol=1e-7)


def test_atlas_w_needs_treatment_of_its_summed_correlated_uncertainty(cases):
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    files = [case / f"original/HEPData-ins1502620-v1-Table_{i}.yaml" for i in (9, 10)]
    with pytest.raises(pr.InputError, match="'cor' may be the quadrature sum"):
        read_measurement(files)
    measurement = read_measurement(files, systematics=["cor=correlated"])
    data, widths = (
        read_columns(case / "data.csv"),
        measurement.bins["absolute_lepton_eta_high"] - measurement.bins["absolute_lepton_eta_low"],
    )
    assert_allclose(measurement.values, data["value"], rtol=1e-4)
    # The case has a third uncorrelated uncertainty, absent from the tables, which round to 0.01%.
    precise_uncertainties = np.genfromtxt(
        case / "original/wzrap11_full.csv", delimiter=",", skip_header=1, usecols=(2, 3)
    )
    assert_allclose(
        100 * measurement.uncorrelated / measurement.values,
        np.hypot(*precise_uncertainties[:22].T),
        atol=0.0071,
    )
    assert_allclose(measurement.correlated[:, 1], 0.018 * measurement.values)
    assert measurement.multiplicative == (False, True)
    assert widths.sum() == pytest.approx(5)


def test_values_of_every_yaml_table_match_pyyaml(shared):
    files = [*shared.glob("hepdata/*/*.yaml"), *shared.glob("cases/*/original/*.yaml")]
    assert len(files) > 35
    for file in files:
        if file.name != "submission.yaml":
            assert_allclose(
                read_measurement(file, describing=True).values, read_published_values(file), err_msg=str(file)
            )


def test_row_with_missing_value_is_dropped(hepdata_directory):
    measurement = read_measurement(hepdata_directory / "cdf-z-rapidity", systematics=["correlated"])
    assert (len(measurement), measurement.bins["yrap_high"][-1]) == (28, 2.9)
    assert "row 29" in str(measurement.notes)


def test_column_is_selected_by_qualifier(hepdata_directory):
    file = hepdata_directory / "atlas-high-mass-dy-7tev/HEPData-ins1234228-v1-Table_1.yaml"
    with pytest.raises(pr.InputError, match=r"BORN.*DRESSED.*`column`"):
        read_measurement(file)
    assert_allclose(
        read_measurement(file, column="dressed", systematics=["correlated"]).values,
        read_published_values(file, 1),
    )


def test_record_with_unmarked_percentages_correlations_and_breakdown(hepdata_directory):
    record, options = hepdata_directory / "cms-ttbar-2d-8tev", {"table": ["11-13"], "column": "1"}
    with pytest.raises(pr.InputError, match=r"many times the values.*=percent"):
        read_measurement(record, systematics=["correlated"], **options)
    measurement = read_measurement(record, systematics=["correlated", "*=percent"], **options)
    assert measurement.covariance[0, 1] == pytest.approx(-0.232 * (0.045 * 3.17e-3) * (0.044 * 3.07e-3))
    up, down = (
        read_published_values(record / "CMS_8TeV_ttbar_DoubleDiff_mtt_ytt_syst.yaml", i) for i in (0, 1)
    )
    sizes = (abs(up) + abs(down)).reshape(16, 15) / 200
    assert_allclose(abs(measurement.correlated), sizes * measurement.values[:, None])


def test_correlations_of_two_charges(hepdata_directory, tmp_path):
    data, matrix = sorted((hepdata_directory / "cms-w-muon-8tev").glob("*.yaml"))
    options = {"column": "1", "correlation": [matrix], "systematics": ["sys=matrix"]}
    with pytest.raises(pr.InputError, match="for 22 points, but the data have 11"):
        read_measurement(data, **options)
    measurement = read_measurement([data, shutil.copy(data, tmp_path)], **options)
    assert_allclose(measurement.covariance[0, [0, 1, 11]], 6.5 * np.array([6.5, 0.903 * 7.7, 0.927 * 6.5]))


def test_csv_with_many_systematics(hepdata_directory):
    measurement = read_measurement(hepdata_directory / "atlas-dijets-7tev-csv", systematics=["correlated"])
    assert measurement.correlated.shape == (4, 68)
    assert_allclose([measurement.uncorrelated[0], measurement.correlated[0, 0]], [0.16 * 57.3, 0.0565 * 57.3])
    measurement = read_measurement(
        hepdata_directory / "atlas-ttbar-8tev-csv", table=["23"], column="2", systematics=["correlated"]
    )
    assert_allclose(measurement.correlated[0, [0, 2, -1]], np.array([0.174, -0.121, 2.8]) * 1.13889e-2)
    assert_allclose(measurement.uncorrelated[0], np.hypot(0.746, 0.183) * 1.13889e-2)  # stat and mcstat


def test_csv_correlations(hepdata_directory, tmp_path):
    directory, data = hepdata_directory / "atlas-ttbar-8tev-csv", tmp_path / "data.csv"
    data.write_text("#: name: T\nx,y,stat +,stat -\n" + "".join(f"{i}0,9,1,-1\n" for i in range(6)))
    for name, rules in (("Table127.csv", []), ("Table110.csv", ["stat=matrix"])):
        expected = [float(line.split(",")[2]) for line in (directory / name).read_text().split()[-36:]]
        measurement = read_measurement(data, correlation=[directory / name], systematics=rules)
        assert_allclose(measurement.covariance.ravel(), expected)
    with pytest.raises(pr.InputError, match="not those of statistical uncertainties"):
        read_measurement(data, correlation=[directory / "Table110.csv"])
    with pytest.raises(pr.InputError, match="60 entries for 15 x 4 bins"):
        read_measurement(data, correlation=[directory / "Table202.csv"])


def test_csv_block_between_two_spectra(hepdata_directory, tmp_path):
    for point_count in (4, 15):
        rows = "".join(f"{i},9,1,-1\n" for i in range(point_count))
        (tmp_path / f"d{point_count}.csv").write_text(f"#: name: D\nx,y,stat +,stat -\n{rows}")
        rows = "".join(f"{i},{j},{int(i == j)}\n" for i, j in np.ndindex(point_count, point_count))
        (tmp_path / f"c{point_count}.csv").write_text(f"#: name: C\ni,j,c\n{rows}")
    blocks = [
        tmp_path / "c4.csv",
        hepdata_directory / "atlas-ttbar-8tev-csv/Table202.csv",
        tmp_path / "c15.csv",
    ]
    measurement = read_measurement([tmp_path / "d4.csv", tmp_path / "d15.csv"], correlation=blocks)
    assert_allclose(measurement.covariance[:2, 4:6], [[0.254533, 0.230534], [0.147003, 0.195924]])


@pytest.mark.parametrize("name", ["table_9.csv", "table_9_unpacked_comma.csv"])
def test_csv_layouts(hepdata_directory, name):
    file = hepdata_directory / "hepdata-converter-csv" / name
    measurement = read_measurement(file, column="Expected Background", describing=True)
    assert_allclose(
        [measurement.values[1], measurement.uncorrelated[1], measurement.bins["etmiss_low"][1]],
        [0.95, 0.46, 225],
    )
    assert [read_measurement(file, column=column, describing=True).values[1] for column in "134"] == [
        6,
        6.46,
        0.97,
    ]


def test_csv_blocks_joined(hepdata_directory):
    measurement = read_measurement(
        hepdata_directory / "hepdata-converter-csv/Table1.csv", column="1,3", systematics=["correlated"]
    )
    assert_allclose([measurement.values, measurement.uncorrelated], [[25.4, 12.7], [3.15, 3]])
    assert_allclose(measurement.correlated, [[1.1, 1], [1.7, 0.5]])
