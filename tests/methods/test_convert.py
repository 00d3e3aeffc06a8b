"""Conversions between error types, and the random number generator for replicas."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import pdfreweight as pr
import toys
from pdfreweight import convert


def draw_gaussians(count, **options):
    """Return the generator's normal variates, as the replicas of a set with one eigenvector."""
    prior = pr.Prior(1, 1, error_type="symmhessian")
    return np.concatenate(list(pr.draw_replicas(prior, [0.0, 1.0], count, **options)))


def compute_threefry(counter, key, rounds=13):
    mask, keys = 2**64 - 1, [key, 0, key ^ 0x1BD11BDAA9FC1A22]
    a, b = (counter + key) & mask, 0
    for i, bits in enumerate(([16, 42, 12, 31, 16, 32, 24, 21] * 3)[:rounds], 1):
        a = (a + b) & mask
        b = ((b << bits | b >> 64 - bits) & mask) ^ a
        if i % 4 == 0:
            a, b = (a + keys[i // 4 % 3]) & mask, (b + keys[(i // 4 + 1) % 3] + i // 4) & mask
    return a, b


def apply_box_muller(word):
    angle = (((word >> 2) % 2**24 + 0.5) / 2**24 - 0.5) * np.pi / 2
    pair = np.sqrt(-2 * np.log(1 - ((word >> 26) + 0.5) / 2**38)) * np.array([np.cos(angle), np.sin(angle)])
    return (-1 if word & 2 else 1) * (pair[::-1] if word & 1 else pair)


def draw_reference_gaussians(n_blocks, seed):
    pairs = [
        [apply_box_muller(word) for word in compute_threefry(counter, seed)]
        for counter in range(16 * n_blocks)
    ]
    return np.reshape(pairs, (n_blocks, 16, 2, 2)).transpose(0, 3, 2, 1).ravel()


def test_random_numbers_match_threefry_with_box_muller():
    assert compute_threefry(0, 0, 20) == (0xC2B6E3A8C2C69865, 0x6F81ED42F350084D)  # Random123 test vector
    assert_allclose(draw_gaussians(6400, seed=77), draw_reference_gaussians(100, 77), rtol=0, atol=2e-9)


def test_random_numbers_are_gaussian_and_independent_of_chunk_size():
    numbers = draw_gaussians(1000000)
    assert stats.kstest(numbers, "norm").pvalue > 0.01
    for lag in (1, 16, 28, 32, 48):
        assert abs(np.mean(numbers[lag:] * numbers[:-lag])) < 0.004
        assert abs(np.corrcoef(numbers[lag:] ** 2, numbers[:-lag] ** 2)[0, 1]) < 0.004
    assert_array_equal(draw_gaussians(5000, first=123, chunk_size=777), numbers[123:5123])


def test_asymmetric_replicas_select_error_member_by_sign():
    replicas = next(pr.draw_replicas(pr.Prior(1, 1), [10, 13, 9], 1000, asymmetric=True))
    r = draw_gaussians(1000)
    assert_allclose(replicas, 10 + np.where(r > 0, 3, -1) * np.abs(r))


@pytest.fixture
def toy_directory(tmp_path):
    members = {m: {"header": f"AlphaS_MZ: {value}"} for m, value in [(7, 0.116), (8, 0.12)]}
    info = {
        "ErrorType": "hessian+as",
        "ErrorConfLevel": 90,
        "AlphaS_MZ": 0.118,
        "ReweightFormat": 1,
        "ReweightDeltaChi2": [50] * 6,
    }
    return toys.write_set(tmp_path / "Toy", 9, info, members)


def compute_lhapdf_uncertainty(lhapdf_set):
    return lhapdf_set.uncertainty([member.xfxQ(21, 0.1, 10) for member in lhapdf_set.mkPDFs()], 68.268949)


@pytest.mark.parametrize(
    ("options", "error_type", "tolerance", "accuracy"),
    [
        (["replicas", "--replicas", 1500], "replicas+as", 1, 0.06),
        (["symmetric"], "symmhessian+as", 50, 1e-6),
        (["rescaled", "--confidence-level", 68.268949], "hessian+as", 50 / 1.644854**2, 1e-6),
    ],
)
def test_conversion_preserves_lhapdf_uncertainty(
    command, toy_directory, tmp_path, open_in_lhapdf, options, error_type, tolerance, accuracy
):
    command("convert", *options, "--pdf", toy_directory, "--out", tmp_path, "--name", "New")
    old, new = (
        compute_lhapdf_uncertainty(open_in_lhapdf(toy_directory)),
        compute_lhapdf_uncertainty(open_in_lhapdf(tmp_path / "New")),
    )
    assert new.central == pytest.approx(old.central, rel=1e-8)
    assert new.errsymm_pdf == pytest.approx(old.errsymm_pdf, rel=accuracy)
    assert new.err_par == pytest.approx(old.err_par, rel=1e-6)
    written = pr.PDFSet(tmp_path / "New")
    assert written.error_type == error_type
    assert written.prior().delta_chi2 == pytest.approx(tolerance, rel=1e-6)
    shift = 0.002 if options == ["symmetric"] else 0.002 / 1.644854
    assert float(written.metadata(-1)["AlphaS_MZ"]) == pytest.approx(0.118 + shift)


def test_replica_conversion_requires_confidence_level_of_set(toy_directory, tmp_path):
    with pytest.raises(pr.InputError, match="Toy is at 90%"):
        convert.to_replicas(pr.Prior(3, 50, error_type="hessian+as")).write(toy_directory, tmp_path / "New")


def test_rescaling_preserves_profiled_central_member(toy_directory, tmp_path):
    pdf = pr.PDFSet(toy_directory)
    convert.rescale(pdf, 68).write(pdf, tmp_path / "New")
    central_values = [
        pr.profile(p.prior(), toys.make_gluon_dataset(p), "linear").apply(p.xf(2, 0.1, 10))[0]
        for p in (pdf, pr.PDFSet(tmp_path / "New"))
    ]
    assert central_values[0] == pytest.approx(central_values[1], rel=1e-7)


def test_compression_matches_epump(shared):
    epump_output = (shared / "peers" / "epump_atl7zw" / "optimize.out").read_text()
    eigenvalues = np.array(re.search(r"Sorted eigenvalues of M:\s+-+\s+(.*)", epump_output)[1].split(), float)
    residuals = np.array(
        [line.split()[2:] for line in epump_output.split("Residual error")[1].splitlines()[4:38]], float
    )
    predictions = np.loadtxt(
        shared / "cases" / "atlas-wz-7tev-2011_CT18NNLO" / "predictions.csv", delimiter=",", skiprows=1
    ).T
    prior = pr.Prior(29, 100)
    result = convert.compress(prior, predictions, 5)
    assert_allclose(result.eigenvalues, eigenvalues, atol=6e-9)
    assert_allclose(result.variance_lost, residuals[:, 4], atol=6e-9)
    assert_allclose(
        1 - (result.uncertainty(predictions).symmetric / prior.uncertainty(predictions).symmetric) ** 2,
        result.variance_lost,
    )
    min_eigenvector_count = 1 + np.argmax(residuals.max(axis=0) <= 0.02)
    assert len(convert.compress(prior, predictions).mixing_matrix) == 1 + 2 * min_eigenvector_count


def test_to_hessian_preserves_uncertainties_and_correlations(command, real_sets, tmp_path, open_in_lhapdf):
    assert "variance lost" in command(
        "convert", "hessian", "--pdf", "NNPDF30_nlo_as_0118", "--out", tmp_path, "--name", "New"
    )
    assert max(json.loads((tmp_path / "result.json").read_text())["variance_lost"]) <= 0.02
    old, new = pr.PDFSet("NNPDF30_nlo_as_0118"), pr.PDFSet(tmp_path / "New")
    assert (open_in_lhapdf(tmp_path / "New").errorType, new.prior().delta_chi2) == ("symmhessian", 1)
    assert len(new) < len(old)
    points = np.array([21, 2, -1, 3, 4])[:, None], [3e-4, 0.023, 0.27], 50  # not among the sampled points
    assert_allclose(new.uncertainty(new.xf(*points)), old.uncertainty(old.xf(*points)), rtol=0.011)
    assert_allclose(new.correlation(new.xf(*points)), old.correlation(old.xf(*points)), atol=0.02)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda hessian, replicas: convert.to_replicas(replicas), "needs a Hessian set"),
        (lambda hessian, replicas: convert.to_replicas(hessian, 10000), "from 2 to 9999"),
        (lambda hessian, replicas: convert.to_symmetric(replicas), "only pairs"),
        (lambda hessian, replicas: convert.rescale(hessian, 68), "not known"),
        (lambda hessian, replicas: convert.unweight(replicas, np.ones(5)), "5 weights for 4 replicas"),
        (lambda hessian, replicas: convert.unweight(replicas, [1, 1, 1, np.nan]), "finite"),
        (
            lambda hessian, replicas: convert.compress(hessian, np.ones((5, 2))),
            "none of the observables varies",
        ),
    ],
)
def test_invalid_conversions_are_rejected(call, message):
    with pytest.raises(pr.InputError, match=message):
        call(pr.Prior(2, 1), pr.Prior(4, error_type="replicas"))


@pytest.mark.parametrize("error_type", ["hessian", "symmhessian"])
def test_from_fit_converts_nuisance_parameters_to_members(error_type):
    data, prior = (
        toys.make_dataset(np.random.default_rng(0)),
        pr.Prior(delta_chi2=7, n_members=11, error_type=error_type),
    )
    result = pr.profile(prior, data, "linear")
    assert_allclose(
        convert.from_fit(prior, result.w, result.covariance, approx="linear").mixing_matrix,
        result.mixing_matrix,
        atol=1e-9,
    )
    assert_allclose(
        convert.from_fit(prior, 0 * result.w, np.eye(len(result.w))).mixing_matrix, np.eye(11), atol=1e-14
    )
