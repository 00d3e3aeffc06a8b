"""`pdfreweight epump` against ePump's own outputs, and against NumPy where the two differ."""

import json
import re
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr

LINEAR_RUNS = ["et1_T1", "et1_T100", "et2matrix", "et2pairs", "et3cov", "et3inv", "et4_T1", "et4_T100"]
LINEAR_RUNS += ["et4_T100_w3", "older_dyn", "older_dyn_x9"]


@pytest.fixture
def atlas_directory(shared):
    return shared / "peers" / "epump_atl7zw"


@pytest.fixture
def grid_directory(shared):
    return shared / "peers" / "ct18_tiny_grids"


@pytest.fixture
def run_epump(command, tmp_path):
    def run_epump(file, *options):
        command("epump", file, "--out", tmp_path / "out", *options)
        return json.loads((tmp_path / "out" / "result.json").read_text())

    return run_epump


def parse_numbers(text):
    return np.array(re.findall(r"[-+]?\d+\.\d+(?:E[-+]\d+)?", text), dtype=float)


def parse_numbers_after(log, anchor, count):
    return parse_numbers(log.split(anchor, 1)[1][: 200 + 40 * count])[:count]


def parse_epump_observables(log, label):
    rows = re.findall(rf"^{label} +\d+ (.*)", log.split("For Observables")[1], re.MULTILINE)
    central, symmetric, minus, plus = np.array([parse_numbers(row) for row in rows]).T
    return {"central": central, "symmetric": symmetric, "minus": -minus, "plus": plus}


def assert_printed_digits(actual, printed, digits=5):
    unit = 10 ** (np.floor(np.log10(abs(printed))) + 1 - digits)
    assert (abs(np.array(actual) - printed) <= 0.501 * unit).all()


def assert_fit_matches_log(record, log, fields):
    printed = {"atol": 5.01e-5, "rtol": 0}
    assert_allclose(
        [record["chi2_before"], record["total_chi2"]],
        parse_numbers_after(log, "plus new data sets", 2),
        **printed,
    )
    assert_allclose(record["penalty"], parse_numbers_after(log, "Delta Chi2 for original", 2)[1], **printed)
    assert_allclose(
        record["datasets"][0]["chi2_after"],
        parse_numbers_after(log, "Delta Chi2 for Data Set", 3)[2],
        **printed,
    )
    assert_allclose(record["w"], parse_numbers_after(log, "(original eigenvector basis)", 29), **printed)
    for field, values in parse_epump_observables(log, "Old").items():
        assert_printed_digits(record["observables"][0]["before"][field], values)
    for field in fields:
        assert_printed_digits(
            record["observables"][0]["after"][field], parse_epump_observables(log, "New")[field]
        )


def read_grid_values(directory):
    files = sorted(directory.glob("*.dat"))
    return np.array(
        [np.loadtxt(f.read_text().split("---")[1].strip().split("\n")[3:]).ravel() for f in files]
    )


def compute_half_differences(members):
    return (members[1::2] - members[2::2]) / 2


def compute_relative_uncertainties(members, reference):
    return compute_half_differences(members) / abs(reference).max(axis=0).clip(1e-30)


def build_numpy_model(atlas_directory, delta_chi2):
    """The total chi2 and the predictions of the quadratic type 4 fit, from the files alone."""
    table = np.loadtxt(atlas_directory / "ATL7ZW.data", skiprows=8, usecols=range(139))
    rows = [
        line for line in (atlas_directory / "ATL7ZW.theory").read_text().split("\n")[7:] if "Data" not in line
    ]
    members = np.loadtxt(rows, usecols=4).reshape(59, 34)
    data, beta = table[:, 3], table[:, 8:] * table[:, 3:4] / 100
    inverse = np.linalg.inv(np.diag(table[:, 4] ** 2 + table[:, 6] ** 2) + beta @ beta.T)
    up, down = np.sqrt(delta_chi2[::2, None]), np.sqrt(delta_chi2[1::2, None])
    p, m, mean = members[1::2] - members[0], members[2::2] - members[0], (up + down) / 2
    g, o = (down / up * p - up / down * m) / 2, mean * (p / up + m / down) / 2

    def compute_prediction(z):
        return members[0] + z @ g + z**2 @ o

    def compute_chi2(z):
        return ((mean[:, 0] * z) ** 2).sum() + (compute_prediction(z) - data) @ inverse @ (
            compute_prediction(z) - data
        )

    return compute_chi2, compute_prediction


@pytest.mark.parametrize("name", LINEAR_RUNS)
def test_linear_runs_agree_to_the_printed_digits(run_epump, atlas_directory, name):
    log = (atlas_directory / f"{name}.out").read_text()
    record = run_epump(atlas_directory / f"{name}.in")
    assert_fit_matches_log(record, log, ["central", "symmetric", "plus", "minus"])
    eigenvalues = np.linalg.eigvalsh(np.linalg.inv(record["covariance"]))[::-1] - 1
    assert_allclose(
        eigenvalues, parse_numbers_after(log, "Sorted eigenvalues of M:", 29), atol=1e-8, rtol=1e-8
    )


@pytest.mark.parametrize(("name", "total"), [("et1_T1", 55.6836), ("et1_T100", 154.2867)])
def test_nuisance_parameters_and_shifted_data_match_epump(run_epump, atlas_directory, name, total):
    log, record = (atlas_directory / f"{name}.out").read_text(), run_epump(atlas_directory / name)
    assert round(record["total_chi2"], 4) == total
    points = parse_numbers_after(log.split("For each data point")[1], "New:", 34 * 6).reshape(34, 6)
    assert_printed_digits(record["datasets"][0]["shifted_data"], points[:, 2])
    nuisances = parse_numbers(log.split(" For Data Set:")[1].split("New:")[1])[1:132]
    assert_allclose(record["nuisances"]["values"], -nuisances, rtol=5.1e-5)  # ePump subtracts the shifts


@pytest.mark.parametrize(("name", "tolerance"), [("et4_T1_quad", 1), ("et4_T100_quad", 100)])
def test_quadratic_runs_have_the_same_minimum_and_members_at_the_tolerance(
    run_epump, atlas_directory, name, tolerance
):
    record = run_epump(atlas_directory / name)
    assert_fit_matches_log(record, (atlas_directory / f"{name}.out").read_text(), ["central"])
    compute_chi2, compute_prediction = build_numpy_model(atlas_directory, np.full(58, tolerance))
    z = compute_half_differences(np.array(record["mixing"]["matrix"]).T).T * 2
    assert_allclose([compute_chi2(point) - compute_chi2(z[0]) for point in z[1:]], tolerance, rtol=1e-6)
    errors = np.linalg.norm(compute_half_differences(compute_prediction(z)), axis=0)
    assert_allclose(record["observables"][0]["after"]["symmetric"], errors, rtol=1e-8)


@pytest.mark.parametrize("suffix", ["", "_x9"])
def test_dynamic_tolerance_magnitudes_match_older_epump(run_epump, atlas_directory, suffix):
    assert (
        parse_numbers_after((atlas_directory / f"et4_dyn{suffix}.out").read_text(), "plus new data sets", 2)[
            1
        ]
        == 141.7363
    )
    log = (atlas_directory / f"older_dyn{suffix}.out").read_text()
    assert_fit_matches_log(
        run_epump(atlas_directory / f"et4_dyn{suffix}"), log, ["central", "symmetric", "plus", "minus"]
    )


def test_quadratic_dynamic_run_ends_at_the_minimum(run_epump, atlas_directory):
    record = run_epump(atlas_directory / "et4_dyn_quad")
    compute_chi2, compute_prediction = build_numpy_model(
        atlas_directory, np.loadtxt(atlas_directory / "tol29.tol", skiprows=3)
    )
    z = np.array(record["w"])
    assert_allclose(record["total_chi2"], compute_chi2(z), rtol=1e-10)
    assert all(
        compute_chi2(z + step) > compute_chi2(z) < compute_chi2(z - step) for step in 1e-5 * np.eye(29)
    )
    assert_allclose(record["observables"][0]["after"]["central"], compute_prediction(z), rtol=1e-10)


def test_global_weight_matches_epump(run_epump, atlas_directory):
    assert_fit_matches_log(
        run_epump(atlas_directory / "et4_T100", "--weight", 3),
        (atlas_directory / "et4_T100_w3.out").read_text(),
        ["central"],
    )


def test_missing_grids_require_no_grids_or_pdf(run_epump, command, shared, grid_directory, tmp_path):
    file = shared / "peers" / "epump_lattice_point" / "CT18NNLO_mom_test1.in"
    assert re.search("--pdf SET.*--no-grids", command("epump", file, "--out", tmp_path / "out", status=2))
    assert not (tmp_path / "out").exists()
    record = run_epump(file, "--no-grids")
    assert_fit_matches_log(
        record, file.with_suffix(".out").read_text(), ["central", "symmetric", "plus", "minus"]
    )
    assert record["written_set"] is None
    assert (
        run_epump(file, "--pdf", grid_directory / "CT18tiny", "--overwrite")["written_set"]
        == "CT18NNLO_mom_test1"
    )
    assert "29 eigenvector pairs" in command(
        "epump", file, "--pdf", grid_directory / "CT18tinyMC", "--out", tmp_path / "other", status=2
    )


def test_distributed_input_matches_epump_with_ct18nnlo(run_epump, atlas_directory, real_sets, tmp_path):
    shutil.copy(atlas_directory / "ATL7ZW_as_shipped.in", tmp_path)
    (tmp_path / "ATL78WZ").mkdir()
    (tmp_path / "ATL78WZ" / "CT18NNLO").symlink_to(atlas_directory)
    record = run_epump(tmp_path / "ATL7ZW_as_shipped.in", "--pdf", "CT18NNLO")
    assert_fit_matches_log(record, (atlas_directory / "et4_T1.out").read_text(), ["central", "symmetric"])
    assert "the set's own is 100" in record["verdict"]["notes"][-1]
    assert len(pr.PDFSet(tmp_path / "out" / "CT18NNLO+ATL7ZWTfix1")) == 59


def test_tolerance_file_with_wrong_pair_count_is_rejected(command, atlas_directory, tmp_path):
    tol = atlas_directory / "CT18As_33pairs_as_shipped.tol"
    assert "33 pairs, not 29" in command(
        "epump", atlas_directory / "et4_dyn", "--tol", tol, "--out", tmp_path, status=2
    )


def test_linear_grids_match_epump(run_epump, atlas_directory, grid_directory, tmp_path):
    run_epump(atlas_directory / "et4_T100")
    actual, expected_grids = (
        read_grid_values(tmp_path / "out" / "ep_lin"),
        read_grid_values(grid_directory / "ep_lin"),
    )
    assert_allclose(actual[0], expected_grids[0], rtol=2e-8)
    # The bases differ, so covariances are compared. ePump's members have six digits.
    a, b = (compute_relative_uncertainties(members, expected_grids) for members in (actual, expected_grids))
    assert_allclose(a.T @ a, b.T @ b, atol=1e-5)


def test_linear_grids_with_dynamic_tolerances_move_along_the_fitted_slopes(
    run_epump, atlas_directory, grid_directory, tmp_path
):
    record, old = (
        run_epump(atlas_directory / "older_dyn", "--pdf", grid_directory / "CT18tiny"),
        read_grid_values(grid_directory / "CT18tiny"),
    )
    central_member = read_grid_values(tmp_path / "out" / "CT18tiny_updated")[0]
    t = np.sqrt(record["settings"]["delta_chi2"])[:, None]
    slopes = (t[1::2] / t[::2] * (old[1::2] - old[0]) - t[::2] / t[1::2] * (old[2::2] - old[0])) / 2
    assert_allclose(central_member, old[0] + record["w"] @ slopes, rtol=1e-8)


def test_profile_command_reads_epump_files(command, atlas_directory, tmp_path):
    files = "--data", atlas_directory / "ATL7ZW.data", "--theory", atlas_directory / "ATL7ZW.theory"
    fit = "--error-type", "hessian", "--delta-chi2", 100, "--approx", "linear", "--out", tmp_path
    assert "--epump-type" in command("profile", *files, *fit, status=2)
    command("profile", *files, "--epump-type", 1, *fit)
    record = json.loads((tmp_path / "result.json").read_text())
    assert round(record["chi2_after"] + record["penalty"], 4) == 154.2867


def test_quadratic_grids_match_quadratic_model(run_epump, atlas_directory, grid_directory, tmp_path):
    record = run_epump(atlas_directory / "et4_T100_quad")
    actual, old = (
        read_grid_values(tmp_path / "out" / "ep_quad"),
        read_grid_values(grid_directory / "CT18tiny"),
    )
    assert_allclose(actual[0], read_grid_values(grid_directory / "ep_quad")[0], rtol=2e-8)
    z = compute_half_differences(np.array(record["mixing"]["matrix"]).T).T * 2
    expected = old[0] + z @ compute_half_differences(old) + z**2 @ ((old[1::2] + old[2::2]) / 2 - old[0])
    assert_allclose(actual, expected, rtol=1e-8)


def test_optimisation_matches_epump(run_epump, atlas_directory, grid_directory, tmp_path):
    record, log = run_epump(atlas_directory / "optimize"), (atlas_directory / "optimize.out").read_text()
    assert_allclose(
        record["eigenvalues"], parse_numbers_after(log, "Sorted eigenvalues of M:", 29), atol=5.1e-9
    )
    shares = parse_numbers_after(log, "Fractional contribution", 34 * 29).reshape(34, 29)
    assert_allclose(record["variance_shares"], shares.T, atol=5.1e-9)
    actual, expected_grids = (
        read_grid_values(tmp_path / "out" / "ep_opt"),
        read_grid_values(grid_directory / "ep_opt"),
    )
    assert_allclose(actual[0], expected_grids[0], rtol=2e-8)
    a, b = (compute_relative_uncertainties(members, expected_grids) for members in (actual, expected_grids))
    assert_allclose(a * np.sign((a * b).sum(axis=1, keepdims=True)), b, atol=1e-5)


def test_pds_grids_are_updated_and_inputs_are_preserved(run_epump, command, atlas_directory, cases, tmp_path):
    original_text = (cases / "cms-inclusive-jets-7tev_CT14nlo" / "original" / "ctq66.00.pds").read_text()
    header, separator, table = original_text.partition("Parton Distribution Table:\n")
    central = np.array(table.split(), dtype=float)
    (tmp_path / "old.00.pds").write_text(original_text)
    for member, factor in ((1, 1.25), (2, 0.75)):
        np.savetxt(
            tmp_path / f"old.0{member}.pds", factor * central, header=header + separator[:-1], comments=""
        )
    (tmp_path / "x.theory").write_text("column\n1\nX\n10\nX\n11\nX\n9\n")
    (tmp_path / "x.data").write_text("columns\n0 1 2 3\npoints\n12 1 0\n")
    (tmp_path / "x.in").write_text("+++\n1 1 C N N 1\n+++\nx 1 Y 4 1\n+++\nold ../elsewhere/new\n")
    run_epump(tmp_path / "x.in")
    for member, z in enumerate([1, 1 + 0.5**0.5, 1 - 0.5**0.5]):
        new_header, _, new = (tmp_path / "out" / f"new.0{member}.pds").read_text().partition(separator)
        assert new_header.split("\n")[1:] == header.split("\n")[1:]
        assert_allclose(np.array(new.split(), dtype=float), central * (1 + z / 4), rtol=1e-8)

    arguments = "epump", tmp_path / "x.in", "--out", tmp_path, "--name", "old", "--overwrite"
    assert "is an input" in command(*arguments, status=2)
    assert (tmp_path / "old.00.pds").read_text() == original_text
    (tmp_path / "old.02.pds").write_text(original_text[:-200])
    assert "complete" in command(*arguments, status=2)
