"""The factored mixing of a replica set: its values against dense algebra, its size, and damaged files."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
from toys import make_dataset, make_gluon_dataset, write_set


def make_replica_inputs(replica_count, point_count=8, error=2.0, tolerance=1.0):
    rng = np.random.default_rng(replica_count)
    replicas = 50 + rng.normal(size=(replica_count, point_count))
    data = pr.Dataset(
        50 + error * rng.normal(size=point_count),
        np.vstack([replicas.mean(axis=0), replicas]),
        uncorrelated=np.full(point_count, error),
        correlated=0.3 * error * rng.normal(size=(point_count, 2)),
    )
    return pr.Prior(delta_chi2=tolerance, error_type="replicas", n_members=replica_count + 1), data


@pytest.mark.parametrize(
    ("replica_count", "point_count", "error", "tolerance"),
    [(200, 8, 2.0, 1.0), (200, 8, 1e-3, 1.0), (40, 8, 1.0, 3.0), (12, 30, 1.0, 1.0)],
)
def test_profile_equals_dense_ensemble_transform(replica_count, point_count, error, tolerance):
    prior, data = make_replica_inputs(replica_count, point_count, error, tolerance)
    result, replicas, radius = pr.profile(prior, data), data.predictions[1:], np.sqrt(replica_count - 1)
    slopes = (replicas - replicas.mean(axis=0)) / radius
    precision = np.linalg.inv(np.diag(data.uncorrelated**2) + data.correlated @ data.correlated.T)
    hessian = tolerance * np.eye(replica_count) + slopes @ precision @ slopes.T
    w = np.linalg.solve(hessian, slopes @ precision @ (data.values - replicas.mean(axis=0)))
    eigenvalues, vectors = np.linalg.eigh(hessian)
    root = vectors * np.sqrt(tolerance / eigenvalues) @ vectors.T

    for actual in (result, pickle.loads(pickle.dumps(result))):
        assert_allclose(actual.w, w, atol=1e-9)
        assert_allclose(actual.mixing_matrix[1:, 1:], root + w / radius, atol=1e-8)
        assert_allclose(actual.mixing_matrix[0], actual.mixing_matrix[1:].mean(axis=0), atol=1e-13)
        assert_allclose(actual.covariance, root @ root, atol=1e-8)
        assert_allclose(actual.hessian, hessian, atol=1e-8 * eigenvalues[-1])
        assert_allclose(actual.hessian_eigenvalues, eigenvalues, rtol=1e-6)
        assert_array_equal(actual.rotation, np.eye(replica_count))
        assert_allclose(actual.apply(data.predictions), actual.mixing_matrix @ data.predictions, rtol=1e-12)
    response = data.correlated.T @ precision
    variances = 1 - np.diag(response @ data.correlated)
    variances += np.diag(response @ slopes.T @ np.linalg.solve(hessian, slopes @ response.T))
    assert_allclose(result.nuisances.errors, np.sqrt(variances), rtol=1e-6)


def test_reweight_gives_weighted_moments_and_exact_copies(tmp_path):
    prior, data = make_replica_inputs(200)
    result = pr.reweight(prior, data)
    result.save(tmp_path)
    replicas = data.predictions[1:]
    for actual in (result, pr.load(tmp_path)):
        band, copies = actual.uncertainty(data.predictions), actual.apply(data.predictions)
        assert_allclose(band.central, np.average(replicas, axis=0, weights=result.weights))
        assert_allclose(band.symmetric**2, np.cov(replicas.T, aweights=result.weights, ddof=0).diagonal())
        assert_array_equal(copies[1:], data.predictions[actual.mixing_matrix[1:].argmax(axis=1)])
        assert_allclose(copies[0], copies[1:].mean(axis=0))


def test_compression_of_many_replicas_equals_singular_value_decomposition():
    prior, data = make_replica_inputs(200)
    deviations = (data.predictions[1:] - data.predictions[0]) / np.sqrt(199)
    vectors, singular_values, _ = np.linalg.svd(deviations / np.linalg.norm(deviations, axis=0), False)
    result = pr.convert.compress(prior, data.predictions, max_variance_lost=1e-9)
    assert_allclose(result.eigenvalues, np.pad(singular_values**2, (0, 192)), atol=1e-12)
    offsets = result.apply(data.predictions)[1:] - data.predictions[0]
    assert_allclose(np.abs(offsets), np.abs(vectors.T @ deviations), atol=1e-10)


@pytest.mark.parametrize("method", [pr.profile, pr.reweight])
def test_written_replicas_and_variations_match_lhapdf(method, tmp_path, open_in_lhapdf):
    pdf = pr.PDFSet(write_set(tmp_path / "Old", 63, {"ErrorType": "replicas+as"}))
    result = method(pdf.prior(), make_gluon_dataset(pdf, error=0.3))
    expected = result.mixing_matrix @ pdf.xf(2, 0.02, 10)
    assert_allclose(expected[-2:] - expected[0], pdf.xf(2, 0.02, 10)[-2:] - pdf.xf(2, 0.02, 10)[0])
    for name, member_count in ("All", len(expected)), ("Core", len(expected) - 2):
        result.write(pdf, tmp_path / name, drop_variations=name == "Core")
        members = open_in_lhapdf(tmp_path / name).mkPDFs()
        assert_allclose([member.xfxQ(2, 0.02, 10) for member in members], expected[:member_count], rtol=1e-7)
    in_memory = result.uncertainty(lambda new_set: new_set.xf(2, 0.02, 10))
    assert_allclose(in_memory.symmetric, result.uncertainty(pdf.xf(2, 0.02, 10)).symmetric)


@pytest.mark.parametrize("method", [pr.profile, pr.reweight])
def test_result_file_grows_linearly(method, tmp_path):
    for replica_count in (300, 3000):
        method(*make_replica_inputs(replica_count)).save(tmp_path / str(replica_count))
    assert (tmp_path / "3000/result.json").stat().st_size < 11 * (tmp_path / "300/result.json").stat().st_size


MEMORY_SCRIPT = """
import re, sys
import numpy as np
import pdfreweight as pr

predictions = 50 + np.random.default_rng(0).normal(size=(9001, 8))
prior = pr.Prior(error_type="replicas", n_members=9001)
data = pr.Dataset(np.full(8, 50.0), predictions, uncorrelated=np.full(8, 2.0))
for method in (pr.profile, pr.reweight):
    method(prior, data).save(sys.argv[1], overwrite=True)
    pr.load(sys.argv[1]).uncertainty(predictions)
pr.convert.compress(prior, predictions).apply(predictions)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory_is_below_one_dense_matrix(tmp_path):
    peak_bytes = 1024 * int(subprocess.check_output([sys.executable, "-c", MEMORY_SCRIPT, tmp_path]))
    assert peak_bytes < 8 * 9000**2 / 2


def test_only_factored_results_have_format_version_2():
    hessian_record = pr.profile(pr.Prior(5, 1), make_dataset(np.random.default_rng(0))).record
    replica_record = pr.profile(*make_replica_inputs(20)).record
    assert (hessian_record["format_version"], "matrix" in hessian_record["mixing"]) == (1, True)
    assert (replica_record["format_version"], "matrix" in replica_record["mixing"]) == (2, False)


@pytest.mark.parametrize(
    ("key", "damage", "message"),
    [
        ("indices", lambda indices: [21, *indices[1:]], "selects member 21 of a set with 21 members"),
        ("indices", lambda indices: [-1, *indices[1:]], "'indices': Expected `int` >= 0"),
        ("indices", lambda indices: [0.5, *indices[1:]], "'indices': Expected `int`"),
        ("indices", lambda indices: indices[1:], "'left' has the shape"),
        ("scales", lambda scales: scales[1:], "'scales' has the shape"),
        ("scales", lambda scales: [None, *scales[1:]], "'scales' must be finite"),
        ("scales", lambda scales: [0.5, *scales[1:]], "must sum to one"),
        ("left", lambda rows: rows[1:], "'right' has the shape"),
        ("right", lambda rows: [rows[0][1:], *rows[1:]], "'right' must be finite numbers, in equal rows"),
        ("contraction", lambda rows: [row[1:] for row in rows], "'contraction' has the shape"),
        ("contraction", lambda rows: [[0, 1e200, -1e200, *rows[0][3:]]], "must sum to one"),
    ],
)
def test_damaged_factors_give_one_error(key, damage, message, tmp_path):
    record = pr.profile(*make_replica_inputs(20)).record
    factors = record["mixing"]["factors"]
    factors[key] = damage(factors[key])
    (tmp_path / "result.json").write_text(json.dumps(record))
    with pytest.raises(pr.InputError, match=rf"result\.json is damaged: .*{message}"):
        pr.load(tmp_path)
