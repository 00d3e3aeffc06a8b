"""A symmetric set and the same set written as mirrored pairs give the same result in every study."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight import studies

X = np.geomspace(1e-3, 0.5, 6)


@pytest.fixture(scope="module")
def equivalent_sets(tmp_path_factory):
    directory = tmp_path_factory.mktemp("mirrored")
    symmetric = pr.PDFSet(
        toys.write_set(directory / "Symmetric", 4, {"ErrorType": "symmhessian", "ErrorConfLevel": 90})
    )
    prior = pr.JointPrior(symmetric.prior(10))
    identity = pr.convert.from_fit(prior, np.zeros(3), np.eye(3))
    prior.part(identity).write(symmetric, directory / "Pairs")
    pairs = pr.PDFSet(directory / "Pairs")
    old, new = (pdf.xf(21, X, 10) for pdf in (symmetric, pairs))
    assert_allclose([new[1::2], 2 * new[0] - new[2::2]], [old[1:]] * 2, rtol=1e-7)
    return symmetric, pairs


def build_datasets(pdf):
    datasets, rng = [], np.random.default_rng(0)
    for flavour in 21, 2:
        members = pdf.xf(flavour, X, 10)
        errors = {"uncorrelated": 0.05 * members[0], "correlated": 0.02 * members[0, :, None]}
        datasets.append(pr.Dataset(members[0] * rng.normal(1, 0.05, len(X)), members, **errors))
    return datasets


def describe_result(result, observable):
    return result.w, result.chi2_after, result.penalty, result.uncertainty(observable), result.verdict.trust


STUDIES = {
    "profile": lambda pdf, fit, data, y: [describe_result(fit, y), fit.covariance, fit.nuisances],
    "removal": lambda pdf, fit, data, y: describe_result(pr.profile(pdf.prior(1000), data, remove=True), y),
    "reweight": lambda pdf, fit, data, y: describe_result(pr.reweight(fit.prior, data, replicas=2000), y),
    "parameters": lambda pdf, fit, data, y: (
        pr.profile(fit.prior, data, parameters=[pr.Parameter.normalisation(data[0], data)]).parameters
    ),
    "profiled_chi2": lambda pdf, fit, data, y: pr.ProfiledChi2(fit.prior, data).value_and_gradient(
        np.ones(12)
    ),
    "sensitivity": lambda pdf, fit, data, y: studies.sensitivity(pdf, data[0], 10, X),
    "tensions": lambda pdf, fit, data, y: studies.tensions(fit.prior, data),
    "dataset_impacts": lambda pdf, fit, data, y: studies.dataset_impacts(fit),
    "point_impacts": lambda pdf, fit, data, y: studies.point_impacts(fit),
    "lagrange_scan": lambda pdf, fit, data, y: studies.lagrange_scan(fit, y[:, 0]),
    "scan_tolerance": lambda pdf, fit, data, y: studies.scan_tolerance(fit, [1, 100]),
    "scan_weight": lambda pdf, fit, data, y: studies.scan_weight(fit, [0.5, 3]),
    "scan_luminosity": lambda pdf, fit, data, y: studies.scan_luminosity(fit.prior, y, [10, 100]),
    "compare_methods": lambda pdf, fit, data, y: [
        outcome
        for outcome in studies.compare_methods(fit.prior, data, 2000)
        if outcome.setting != "quadratic"
    ],
}


def assert_nested_close(actual, expected):
    match expected:
        case studies.Outcome():
            assert_nested_close(actual[:-1], expected[:-1])  # without `result`
        case dict():
            assert_nested_close([*actual.items()], [*expected.items()])
        case list() | tuple():
            for pair in zip(actual, expected, strict=True):
                assert_nested_close(*pair)
        case str() | None:
            assert actual == expected
        case _:
            assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("study", STUDIES)
def test_study_is_equal_for_mirrored_pairs(study, equivalent_sets):
    outputs = []
    for pdf in equivalent_sets:
        datasets = build_datasets(pdf)
        fit = pr.profile(pdf.prior(10), datasets)
        outputs.append(STUDIES[study](pdf, fit, datasets, pdf.xf(1, X, 10)))
    assert_nested_close(*outputs)


def test_stored_sensitivity_is_equal_for_mirrored_pairs(equivalent_sets, command, tmp_path):
    sensitivities = []
    for pdf in equivalent_sets:
        data = build_datasets(pdf)[0]
        table = np.c_[data.values, data.uncorrelated]
        np.savetxt(tmp_path / "data.csv", table, delimiter=",", header="value,stat", comments="")
        np.savetxt(tmp_path / "members.csv", data.predictions.T, delimiter=",")
        inputs = "--pdf", pdf.path, "--data", tmp_path / "data.csv", "--theory", tmp_path / "members.csv"
        command(
            "profile", *inputs, "--delta-chi2", 10, "--study", "sensitivity", "--out", tmp_path / pdf.name
        )
        record = json.loads((tmp_path / pdf.name / "result.json").read_text())
        sensitivities.append(record["studies"]["sensitivity"][0]["l2"])
    assert_allclose(*sensitivities, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("error_type", ["symmhessian", "symmhessian+as", "replicas", "replicas+as"])
@pytest.mark.parametrize("offset", [0, 0.05])
def test_l2_sensitivity_is_gradient_of_chi2(error_type, offset, tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 9, {"ErrorType": error_type}))
    members, gluon = pdf.xf(2, X, 10), pdf.xf(21, 0.01, 10)
    core = slice(1, 7 if "+" in error_type else 9)
    central, errors = pdf.uncertainty(members).central, 0.03 * members[0]
    scale = 1 / np.sqrt(core.stop - 2) if error_type.startswith("replicas") else 1
    gradient = 2 * scale * (members[core] - central) @ (-offset * central / errors**2)
    direction = gluon[core] - pdf.uncertainty(gluon).central
    data = pr.Dataset((1 + offset) * central, members, uncorrelated=errors)
    l2 = studies.sensitivity(pdf, data, 10, [0.01], [21]).l2
    assert_allclose(l2, gradient @ direction / np.linalg.norm(direction), atol=1e-9)
