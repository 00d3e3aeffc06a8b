"""Each xFitter reference run is reproduced, except where xFitter has a known bug."""

import json
import re
import shutil

import numpy as np
import pytest
from scipy.optimize import least_squares

import pdfreweight as pr

HEADER_LINE_COUNTS = {"pdf_shifts.dat": 2, "pdf_rotate.dat": 2, "pdf_vector_cor.dat": 1}
TOY, ATLAS = "xfitter_format_features", "xfitter_atl7zw_fixed_theory"


@pytest.fixture
def peer_directory(shared):
    return shared / "peers"


@pytest.fixture
def run_xfitter(command, tmp_path, monkeypatch):
    def run_xfitter(directory, source, *options):
        monkeypatch.chdir(directory)
        command("xfitter", source, "--out", tmp_path / "out", "--overwrite", *options)
        return json.loads((tmp_path / "out/result.json").read_text())

    return run_xfitter


@pytest.fixture
def hera_input(peer_directory, tmp_path):
    """The directory and the steering file of the HERA runs, with the data path made relative."""
    directory = peer_directory / "xfitter_hera_ccep"
    text = (directory / "ct18_linear/steering.txt").read_text()
    (tmp_path / "hera.txt").write_text(re.sub(r"datafiles/\S*/", "", text))
    return directory, tmp_path / "hera.txt"


def read_output_table(path, header_line_count=None):
    return np.loadtxt(path, skiprows=header_line_count or HEADER_LINE_COUNTS[path.name])[:, 1:]


def read_table_rows(path):
    return np.loadtxt(path.read_text().split("&End")[-1].splitlines(), comments="*")


def read_xfitter_chi2(directory):
    return float((directory / "Results.txt").read_text().split()[2])


def assert_same_files(actual, xfitter_output, digits=1.01):
    for name in HEADER_LINE_COUNTS:
        unit = 1e-6 if name == "pdf_rotate.dat" and digits < 2 else 1e-4
        np.testing.assert_allclose(
            read_output_table(actual / name),
            read_output_table(xfitter_output / name),
            rtol=0,
            atol=digits * unit,
        )


MATCHING_RUNS = "columns columns_logterm fullcorr_table fullcov_only priorscale statcorr systcorr systcov"
RUNS = [(TOY, name, name) for name in MATCHING_RUNS.split()] + [
    (ATLAS, "linear_T1", "linear_T1"),
    (ATLAS, "linear_T100", "linear_T100"),
    # xFitter bugs. The reference is its run with the same numbers in another input format.
    (TOY, "fullcorr_list", "fullcorr_table"),
    (TOY, "fullcov", "fullcov_only"),
    (TOY, "theory_abs", "columns"),
]


@pytest.mark.parametrize(("directory", "name", "reference"), RUNS)
def test_fixed_theory_run_matches_xfitter(run_xfitter, peer_directory, tmp_path, directory, name, reference):
    result, xfitter_output = (
        run_xfitter(peer_directory / directory, f"{name}/steering.txt"),
        peer_directory / directory / reference,
    )
    assert result["total_chi2"] == pytest.approx(read_xfitter_chi2(xfitter_output), abs=2e-6)
    assert_same_files(tmp_path / "out", xfitter_output)
    assert result["settings"]["delta_chi2_origin"] == "implied by xFitter's files"
    printed = re.findall(r"(\S+) +(\S+) +\+/- +(\S+) +:N:.:D", (xfitter_output / "Results.txt").read_text())
    fitted = result["nuisances"]
    actual = dict(zip(fitted["names"], np.transpose([fitted["values"], fitted["errors"]]), strict=True))
    for source, *numbers in printed:
        assert actual[source] == pytest.approx(np.array(numbers, float), abs=6e-5)
    for file in HEADER_LINE_COUNTS:  # the columns are xFitter's
        lengths = [
            list(map(len, (path / file).read_text().splitlines()))
            for path in (tmp_path / "out", xfitter_output)
        ]
        assert lengths[0] == lengths[1]


def test_tolerance_100_equals_shifts_divided_by_10(run_xfitter, peer_directory, tmp_path):
    xfitter_output = peer_directory / ATLAS / "linear_T100"
    for name, option in ("linear_T1", ["--delta-chi2", 100]), ("linear_T100", ["--scale-pdfs", 10]):
        result = run_xfitter(peer_directory / ATLAS, f"{name}/steering.txt", *option)
        assert result["total_chi2"] == pytest.approx(154.2867, abs=5e-5)
        assert 10 * np.array(result["w"]) == pytest.approx(
            read_output_table(xfitter_output / "pdf_shifts.dat")[:, 0], abs=6e-5
        )
        assert read_output_table(tmp_path / "out/pdf_rotate.dat") == pytest.approx(
            read_output_table(xfitter_output / "pdf_rotate.dat"), abs=2e-6
        )


def test_pdf_shifts_do_not_follow_corsysscale(run_xfitter, peer_directory, tmp_path):
    data, theory = (
        read_table_rows(peer_directory / TOY / "plain.dat"),
        read_table_rows(peer_directory / TOY / "theory.dat"),
    )
    slopes = theory[:, 1:2] * (theory[:, 2::2] - theory[:, 3::2]) / 200
    covariance = np.diag(data[:, 2] ** 2 + data[:, 3] ** 2) + slopes @ slopes.T
    residual = data[:, 1] - theory[:, 1]
    result = run_xfitter(peer_directory / TOY, "all_norescale/steering.txt")
    assert result["total_chi2"] == pytest.approx(residual @ np.linalg.solve(covariance, residual))

    additive = re.sub(r'([+-])"', r':A\1"', (peer_directory / TOY / "theory.dat").read_text())
    (tmp_path / "additive.dat").write_text(additive)
    result = run_xfitter(
        peer_directory / TOY, "all_norescale/steering.txt", "--theory", tmp_path / "additive.dat"
    )
    assert result["total_chi2"] == pytest.approx(read_xfitter_chi2(peer_directory / TOY / "all_norescale"))
    assert_same_files(tmp_path / "out", peer_directory / TOY / "all_norescale")


def minimise_with_scipy(data, theory, errors, linear, up, down):
    """The minimum chi2 and its parameters, for the model with pairs of shifts `up` and `down`."""
    n = up.shape[1]

    def compute_residuals(b):
        model = theory + (up - down) / 2 @ b[:n] + (up + down) / 2 @ b[:n] ** 2 - linear @ b[n:]
        return np.r_[(data - model) / errors, b]

    fit = least_squares(compute_residuals, np.zeros(n + linear.shape[1]), ftol=1e-14, xtol=1e-14)
    return 2 * fit.cost, fit.x


def test_asymmetric_systematics_match_scipy_minimum(run_xfitter, peer_directory):
    data, theory = (
        read_table_rows(peer_directory / TOY / "columns.dat"),
        read_table_rows(peer_directory / TOY / "theory.dat"),
    )
    data = data[data[:, 0] == 1]
    d, t, f, pdf = data[:, 3], theory[:, 1], data[:, 5:].T / 100, theory[:, 1:2] * theory[:, 2:] / 100
    errors = np.sqrt(data[:, 4] ** 2 * t / d + (f[0] * d) ** 2 + (f[1] * t) ** 2 + (f[2] * d) ** 2)
    linear = np.c_[f[4] * t, f[5] * d, f[6] * np.sqrt(d * t), f[9] * d]
    up, down = np.c_[pdf[:, ::2], -f[7] * t], np.c_[pdf[:, 1::2], -f[8] * t]
    chi2, b = minimise_with_scipy(d, t, errors, linear, up, down)
    result = run_xfitter(peer_directory / TOY, "columns_asym10/steering.txt")
    assert result["total_chi2"] == pytest.approx(chi2)
    assert chi2 < read_xfitter_chi2(peer_directory / TOY / "columns_asym10")
    assert result["w"] == pytest.approx(b[:3], abs=1e-5)
    assert result["nuisances"]["values"] == pytest.approx(b[[4, 5, 6, 3, 7]], abs=1e-5)


def test_asymmetric_atlas_run_converges_to_minimum(run_xfitter, peer_directory):
    assert run_xfitter(peer_directory / ATLAS, "asym10_T1/steering.txt")["total_chi2"] == pytest.approx(
        55.2178, abs=5e-5
    )


@pytest.mark.parametrize(  # the theory files have 6 digits, or 4 for the replicas' eigenvectors
    ("name", "chi2_tolerance", "digits"),
    [("ct18_linear", 5e-4, 2), ("herapdf20_as_shipped", 1e-4, 2), ("ct18_replicas", 2e-2, 40)],
)
def test_theory_files_written_by_xfitter_reproduce_its_fit(
    run_xfitter, hera_input, tmp_path, name, chi2_tolerance, digits
):
    result = run_xfitter(*hera_input, "--theory", f"{name}/theo_01.dat")
    assert result["total_chi2"] == pytest.approx(read_xfitter_chi2(hera_input[0] / name), abs=chi2_tolerance)
    assert_same_files(tmp_path / "out", hera_input[0] / name, digits)


def test_scaled_asymmetric_run_matches_scipy_minimum(run_xfitter, hera_input):
    text = (hera_input[0] / "HERA1+2_CCep-thexp.dat").read_text()
    data = np.loadtxt(text.splitlines()[-39:])
    theory = read_table_rows(hera_input[0] / "ct18_scaled_asym/theo_01.dat")
    d, t, pdf = data[:, 3], theory[:, 3], theory[:, 3:4] * theory[:, 4:] / 100
    errors = np.hypot(data[:, 4] * np.sqrt(d * t), data[:, 5] * t) / 100
    names = re.findall(r'"([^"]*)"', re.search("ColumnName.*", text)[0])
    systematics = data[:, [i for i in range(6, len(names)) if names[i] != "ignore"]]
    chi2, b = minimise_with_scipy(d, t, errors, systematics * t[:, None] / 100, pdf[:, ::2], pdf[:, 1::2])
    result = run_xfitter(*hera_input, "--theory", "ct18_scaled_asym/theo_01.dat", "--approx", "quadratic")
    assert result["log_term"] == pytest.approx(-0.616557, abs=1e-4)
    assert result["total_chi2"] - result["log_term"] == pytest.approx(chi2)
    assert result["total_chi2"] < read_xfitter_chi2(hera_input[0] / "ct18_scaled_asym")
    assert result["w"] == pytest.approx(b[:29], abs=1e-5)


def test_replica_weights_match_xfitter(run_xfitter, hera_input, peer_directory, tmp_path):
    result = run_xfitter(
        *hera_input,
        "--members",
        "ct18_replicas",
        "--pdf",
        peer_directory / "ct18_tiny_grids/CT18tinyMC",
        "--force",
    )
    for name in "pdf_BAYweights.dat", "pdf_GKweights.dat":
        actual, xfitter_output = tmp_path / "out" / name, hera_input[0] / "ct18_replicas" / name
        assert read_output_table(actual, 4) == pytest.approx(
            read_output_table(xfitter_output, 4), rel=3e-3
        )  # the predictions have 5 digits
        assert actual.read_text().splitlines()[1:4] == xfitter_output.read_text().splitlines()[1:4]
    p = read_output_table(xfitter_output, 4)[:, 1] / 20
    assert result["n_eff"] == pytest.approx(np.exp(-p @ np.log(p)), rel=1e-3)
    assert len(pr.PDFSet(tmp_path / "out/CT18tinyMC_reweighted")) == 1 + round(result["n_eff"])


def test_chi_squared_weights_match_xfitter(run_xfitter, hera_input):
    result = run_xfitter(*hera_input, "--members", "ct18_replicas", "--weights", "chi2")
    p = read_output_table(hera_input[0] / "ct18_replicas/pdf_BAYweights.dat", 4)[:, 1] / 20
    assert result["n_eff"] == pytest.approx(np.exp(-p @ np.log(p)), rel=1e-3)


def read_grid_values(directory):
    return np.array(
        [
            np.loadtxt(file.read_text().split("---")[1].splitlines()[4:]).ravel()
            for file in sorted(directory.glob("*.dat"))
        ]
    )


def test_shifts_and_rotation_convert_to_set(run_xfitter, peer_directory, tmp_path):
    directory = peer_directory / "ct18_tiny_grids"
    run_xfitter(directory, ".", "--pdf", "CT18tiny")
    old, actual = (
        read_grid_values(directory / "CT18tiny"),
        read_grid_values(tmp_path / "out/CT18tiny_profiled"),
    )
    b, rotation = (
        read_output_table(directory / "pdf_shifts.dat")[:, 0],
        read_output_table(directory / "pdf_rotate.dat"),
    )
    cross = 2 * (rotation * b) @ ((old[1::2] + old[2::2]) / 2 - old[0])  # which xfitter-process leaves out
    expected = read_grid_values(directory / "xf_quad")
    expected[1::2] += cross
    expected[2::2] -= cross
    assert actual == pytest.approx(expected, rel=2e-6, abs=1e-8)
    assert actual[0] == pytest.approx(read_grid_values(directory / "xf_piecewise")[0], rel=2e-6, abs=1e-8)


def test_steering_run_writes_profiled_set(run_xfitter, peer_directory, tmp_path):
    directory, xfitter_output = (
        peer_directory / "ct18_tiny_grids/CT18tiny",
        peer_directory / ATLAS / "linear_T1",
    )
    run_xfitter(peer_directory / ATLAS, "linear_T1/steering.txt", "--pdf", directory)
    old, actual = read_grid_values(directory), read_grid_values(tmp_path / "out/CT18tiny_profiled")
    slopes = (old[1::2] - old[2::2]) / 2
    assert actual[0] == pytest.approx(
        old[0] + read_output_table(xfitter_output / "pdf_shifts.dat")[:, 0] @ slopes, rel=1e-3, abs=1e-6
    )
    errors = np.linalg.norm(read_output_table(xfitter_output / "pdf_rotate.dat") @ slopes, axis=0)
    assert np.linalg.norm(actual[1::2] - actual[2::2], axis=0) / 2 == pytest.approx(errors, rel=1e-4)


def test_symmetrise_and_rescale_match_xfitter_process(peer_directory):
    directory = peer_directory / "ct18_tiny_grids"
    pdf, old = pr.PDFSet(directory / "CT18tiny"), read_grid_values(directory / "CT18tiny")
    assert pr.convert.to_symmetric(pdf).apply(old) == pytest.approx(
        read_grid_values(directory / "xf_symm"), rel=1e-6
    )
    actual = pr.convert.rescale(pdf, 68.268949).apply(old)
    rounded = old[0] + (actual - old[0]) * 1.6448536 / 1.645
    assert rounded == pytest.approx(read_grid_values(directory / "xf_68"), rel=1e-6)


def test_weight_file_converts_to_unweighted_set(run_xfitter, peer_directory, tmp_path):
    directory = peer_directory / "ct18_tiny_grids"
    old, options = (
        read_grid_values(directory / "CT18tinyMC"),
        ["--pdf", directory / "CT18tinyMC", "--force", "--unweighted"],
    )
    run_xfitter(directory, ".", "--weights", "chi2", *options, 10)
    copies = pr.load(tmp_path / "out").mixing_matrix[1:, 1:].sum(axis=0)
    assert np.abs(copies - read_output_table(directory / "pdf_BAYweights.dat", 4)[:, 1] / 2).max() < 1
    actual, xfitter_output = (
        read_grid_values(tmp_path / "out/CT18tinyMC_reweighted"),
        read_grid_values(directory / "xf_unweighted"),
    )
    assert actual[0] == pytest.approx(actual[1:].mean(axis=0), rel=1e-6)
    assert xfitter_output[0] == pytest.approx(xfitter_output[1:].mean(axis=0) * 10 / 11, rel=1e-6)

    (tmp_path / "pdf_GKweights.dat").write_text((directory / "flat_weights.dat").read_text())
    run_xfitter(directory, tmp_path, *options, 20)
    assert read_grid_values(tmp_path / "out/CT18tinyMC_reweighted")[1:] == pytest.approx(old[1:])


def test_conflict_with_known_tolerance_requires_delta_chi2(command, run_xfitter, peer_directory, tmp_path):
    run_xfitter(
        peer_directory / ATLAS,
        "linear_T100/steering.txt",
        "--pdf",
        "../ct18_tiny_grids/CT18tiny",
        "--scale-pdfs",
        10,
    )
    options = ["--pdf", tmp_path / "out/CT18tiny_profiled", "--out", tmp_path / "again"]
    assert "--delta-chi2" in command("xfitter", "linear_T1/steering.txt", *options, status=2)
    assert "--delta-chi2 1," in command("xfitter", "linear_T1", *options, status=2)
    assert "--delta-chi2 1," in command("xfitter", "linear_T1", *options, "--delta-chi2", 100, status=2)
    assert "--scale-pdfs" in command("xfitter", "../xfitter_hera_ccep/ct18_scaled_asym", *options, status=2)
    assert "CT18NNLO" in command(
        "xfitter", "../xfitter_hera_ccep/ct18_linear", *options, "--delta-chi2", 1, status=2
    )
    assert not (tmp_path / "again").exists()
    command("xfitter", "linear_T100", *options, "--scale-pdfs", 10)
    central_row = json.loads((tmp_path / "again/result.json").read_text())["mixing"]["matrix"][0]
    b = read_output_table(peer_directory / ATLAS / "linear_T100/pdf_shifts.dat")[:, 0]
    assert np.subtract(central_row[1::2], central_row[2::2]) == pytest.approx(b / 10)
    arguments = "xfitter", "linear_T1/steering.txt", *options, "--delta-chi2", 1, "--overwrite"
    assert "was already added" in command(*arguments, status=2)
    copy = shutil.copytree(tmp_path / "out/CT18tiny_profiled", tmp_path / "copy/CT18tiny_profiled")
    arguments = [copy if word == options[1] else word for word in arguments]
    assert "already added" in command(*arguments, status=2)
    info_file = copy / "CT18tiny_profiled.info"
    info_file.write_text(info_file.read_text().replace("ReweightData", "Unused"))
    command(*arguments)


def test_profile_applies_xfitter_default_scalings(peer_directory):
    data = pr.read_dataset(peer_directory / TOY / "columns.dat", peer_directory / TOY / "theory.dat")
    result = pr.profile(pr.Prior(3, 1), data, "linear")
    assert result.chi2_after + result.penalty == pytest.approx(
        read_xfitter_chi2(peer_directory / TOY / "columns")
    )
