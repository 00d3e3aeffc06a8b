"""A written replica set has the reported moments, or the result states by how much it misses them."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from command_inputs import build_input_arguments


def read_percentage(text):
    return float(re.search(r"([\d.]+)% \(rms\)", text)[1]) / 100


@pytest.mark.parametrize(
    ("fitted_count", "eigenvector_count", "options"),
    [
        (5, 5, {"asymmetric": True}),
        (3, 5, {"n_unweighted": 6}),
        (110, 110, {}),
        (20, 20, {"replicas": 60, "divisor": 3, "n_unweighted": 300}),
    ],
)
def test_drawn_set_has_reported_covariance(fitted_count, eigenvector_count, options):
    data = toys.make_dataset(np.random.default_rng(0), n_eigenvectors=eigenvector_count)
    tolerances = np.linspace(500, 900, 2 * fitted_count)
    prior = pr.Prior(fitted_count, tolerances, n_members=2 * eigenvector_count + 1, confidence_level=90)
    result = pr.reweight(prior, data, **{"replicas": 2000} | options)
    written, reported = result.apply(data.predictions)[1:], result.uncertainty(data.predictions)
    assert_allclose(written.mean(axis=0), reported.central)
    assert_allclose(written.std(axis=0, ddof=1), reported.symmetric, rtol=1e-7)
    assert_allclose(np.corrcoef(written.T), result.correlation(data.predictions), atol=1e-7)


def test_lhapdf_gives_reported_uncertainties(command, dijets, tmp_path, open_in_lhapdf):
    command("reweight", *build_input_arguments(dijets), "--replicas", 1e5, "--out", tmp_path, "--name", "New")
    new, result = open_in_lhapdf(tmp_path / "New"), pr.load(tmp_path)
    members, old = new.mkPDFs(), pr.PDFSet("CT14nlo")
    assert len(members) == 101
    for flavour, x in [(21, 0.3), (3, 0.01), (2, 0.001)]:
        written = new.uncertainty([member.xfxQ(flavour, x, 100) for member in members])
        reported = result.uncertainty(old.xf(flavour, x, 100))
        assert_allclose([written.central, written.errsymm], [reported.central, reported.symmetric], rtol=1e-4)


@pytest.mark.parametrize("method", ["reweight", "convert"])
def test_sample_below_direction_count_states_mismatch(method):
    rng, prior = np.random.default_rng(1), pr.Prior(60, 1000, error_type="symmhessian")
    members = rng.normal(size=(61, 2000)) * (np.arange(61) > 0)[:, None]
    if method == "convert":
        result = pr.convert.to_replicas(prior, 10)
        statement, reported = result.summary.title, prior.uncertainty(members)
    else:
        data = pr.Dataset([0.5], members[:, :1], uncorrelated=1)
        result = pr.reweight(prior, data, replicas=5000, n_unweighted=10)
        (statement,) = (note for note in result.verdict.notes if "cannot span" in note)
        reported = result.uncertainty(members)
    ratios = result.apply(members)[1:].std(axis=0, ddof=1) / reported.symmetric
    assert np.sqrt(np.mean((ratios - 1) ** 2)) == pytest.approx(read_percentage(statement), rel=0.15)


@pytest.mark.parametrize("count", [None, 25, 1000])
def test_unweighted_stored_replicas_state_mismatch(count):
    members = np.random.default_rng(2).normal(size=(101, 2000))
    data = pr.Dataset([0.7], members[:, :1], uncorrelated=0.7)
    result = pr.reweight(pr.Prior(error_type="replicas", n_members=101), data, n_unweighted=count)
    (note,) = (note for note in result.verdict.notes if "whole copies" in note)
    ratios = result.apply(members)[1:].std(axis=0, ddof=1) / result.uncertainty(members).symmetric
    assert np.sqrt(np.mean((ratios - 1) ** 2)) == pytest.approx(read_percentage(note), rel=0.15)
    assert read_percentage(pr.convert.unweight(result.prior, result.weights, count).summary.title) == (
        read_percentage(note)
    )


@pytest.mark.parametrize("count", [6, 100])
def test_conversion_to_replicas_preserves_uncertainties(count):
    members, prior = toys.make_predictions(np.random.default_rng(3)), pr.Prior(5, 1, confidence_level=90)
    new = pr.convert.to_replicas(prior, count).uncertainty(members)
    assert_allclose(new.symmetric, prior.uncertainty(members, 68.268949).symmetric, rtol=1e-7)
