"""Parameter uncertainties, compared with refits of displaced inputs and with toy experiments."""

import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import ROOT

SIGMAS_AT_90 = 1.6448536


@pytest.mark.parametrize(("tolerance", "eigenvector_count"), [(1, 30), (100, 5)])
def test_toy_pulls_have_unit_rms(tolerance, eigenvector_count):
    compute_rms_pulls = runpy.run_path(ROOT / "examples/calibration/parameters.py")["compute_rms_pulls"]
    assert_allclose(compute_rms_pulls(tolerance, eigenvector_count, 600), 1, atol=0.1)


@pytest.mark.parametrize("tolerance", [1, 100])
@pytest.mark.parametrize("confidence_level", [None, 90])
@pytest.mark.parametrize(
    ("error_type", "fitted_count"), [("hessian", 5), ("hessian", 2), ("symmhessian", 10)]
)
def test_pdf_error_of_one_point_is_spread_over_members(tolerance, confidence_level, error_type, fitted_count):
    members = toys.make_predictions(np.random.default_rng(0), n_points=1)
    prior = pr.Prior(
        fitted_count, tolerance, error_type=error_type, n_members=11, confidence_level=confidence_level
    )
    data = pr.Dataset(2 * members[0], members, uncorrelated=0.01)
    fitted = pr.profile(prior, data, parameters=[pr.Parameter.normalisation(data)]).parameters[
        "normalisation"
    ]
    spread = prior.uncertainty(members).symmetric / (SIGMAS_AT_90 if confidence_level else 1)
    assert_allclose([fitted.pdf_error, fitted.other_error], np.r_[2 * spread, 0.01] / members[0], rtol=1e-4)


@pytest.mark.parametrize("weights", [(1, 1), (30, 0.5)])
def test_covariance_matches_refits_of_displaced_data(weights):
    rng = np.random.default_rng(1)
    parts = [toys.make_dataset_arguments(rng, curvature=0, n_sources=2) for _ in weights]
    members, values = (np.hstack([part[key] for part in parts]) for key in ("predictions", "values"))
    dense_root, slopes = 0.1 * rng.normal(size=(12, 12)), rng.normal(size=(2, 24))
    parts[0] |= {"source_names": ["own", "ATLASLUMI11"], "covariance": dense_root @ dense_root.T}
    parts[1] |= {"source_names": ["ATLASLUMI11", ""]}
    parts[1]["uncorrelated"][3] = np.inf
    prior = pr.Prior(5, np.arange(10, 20), confidence_level=90)

    def fit_parameters(data_shift, prior_mean=0):
        datasets = [
            pr.Dataset(**part | {"values": part_values}, weight=weight)
            for part, part_values, weight in zip(
                parts, np.split(values + data_shift, 2), weights, strict=True
            )
        ]
        parameters = [
            pr.Parameter(name, 0, templates={0: members[0], 2: members[0] + slope}, prior=constraint)
            for name, slope, constraint in zip("ab", slopes, [None, (prior_mean, 0.1)], strict=True)
        ]
        result = pr.profile(prior, datasets, "linear", parameters=parameters)
        return np.array([*result.parameters.values()]), result.parameter_covariance

    fitted, covariance = fit_parameters(0)
    (own, first_shared), (second_shared, unnamed) = (part["correlated"].T for part in parts)
    data_shifts = [
        *np.diag(np.nan_to_num(np.hstack([part["uncorrelated"] for part in parts]), posinf=0)),
        *np.pad([own, *dense_root.T], [(0, 0), (0, 12)]),
        np.r_[first_shared, second_shared],
        np.r_[np.zeros(12), unnamed],
    ]
    pdf_shifts = (members[1::2] - members[0]) / SIGMAS_AT_90
    other, pdf = (
        np.array([refit[:, 0] for refit, _ in refits]) - fitted[:, 0]
        for refits in (
            [*map(fit_parameters, data_shifts), fit_parameters(0, 0.1)],
            map(fit_parameters, pdf_shifts),
        )
    )
    assert_allclose(covariance, other.T @ other + pdf.T @ pdf, rtol=1e-5)
    assert_allclose(fitted[:, 2:].T, [np.linalg.norm(shifts, axis=0) for shifts in (pdf, other)], rtol=1e-5)


def test_multiplicative_systematic_scales_with_prediction():
    data = pr.Dataset([20], [[10], [11], [9]], uncorrelated=1e-3, correlated=[[2]], multiplicative=[True])
    shift = pr.Parameter("shift", 0, templates={0: [10], 1: [11]})
    fitted = pr.profile(pr.Prior(1, 100), data, parameters=[shift]).parameters["shift"]
    assert_allclose(fitted, [10, np.sqrt(2), 1, 1], rtol=1e-5)


def test_normalisation_error_on_atlas_data(cases, real_sets):
    case = cases / "atlas-wz-7tev-2011_CT18NNLO"
    data = pr.read_dataset(case / "data.csv", case / "predictions.csv")
    result = pr.profile(
        pr.PDFSet("CT18NNLO").prior(), data, "linear", parameters=[pr.Parameter.normalisation(data)]
    )
    assert result.parameters["normalisation"].error == pytest.approx(0.0270, abs=2e-4)


@pytest.mark.parametrize("baseline", ["fixed", "uncertainty", "fitted"])
def test_baseline_counts_once_at_its_confidence_level(baseline, tmp_path):
    info = {"ErrorConfLevel": 90, "NumMembers": 97}
    pdf = pr.PDFSet(toys.write_set(tmp_path / "EPPS16nlo_CT14nlo_Pb208", 97, info))
    members, prior = pdf.xf(21, [0.01], 10), pdf.prior(baseline=baseline)
    data = pr.Dataset(members[0], members, uncorrelated=0.01)
    expected = pdf.uncertainty(members).symmetric[0] / SIGMAS_AT_90
    fitted = pr.profile(prior, data, parameters=[pr.Parameter.normalisation(data)]).parameters[
        "normalisation"
    ]
    assert_allclose(
        [fitted.pdf_error, fitted.other_error], np.array([expected, 0.01]) / members[0], rtol=1e-3
    )
    if baseline != "fixed":
        assert_allclose(2 / pr.ProfiledChi2(prior, data).hessian(), [[expected**2 + 0.01**2]], rtol=1e-6)


def test_alpha_s_pulls_on_weak_data(cases, real_sets):
    """The two variation members of this set are offset from member 0 by a third of their half-difference."""
    case, pdf = cases / "atlas-wz-7tev-2010_CT18NNLO", pr.PDFSet("PDF4LHC21_40_pdfas")
    data = pr.read_dataset(case / "data.csv", case / "predictions_PDF4LHC21_40_pdfas.csv")
    members, rng, pulls = data.predictions, np.random.default_rng(3), []
    shifts = np.vstack([members[1:41] - members[0], np.diag(data.uncorrelated), data.correlated.T])
    prior, parameters = pdf.prior(10), [pr.Parameter.alpha_s(pdf)]
    for values in members[0] + rng.normal(size=(200, len(shifts))) @ shifts:
        toy = pr.Dataset(values, members, uncorrelated=data.uncorrelated, correlated=data.correlated)
        fitted = pr.profile(prior, toy, parameters=parameters).parameters["alpha_s"]
        pulls.append((fitted.value - 0.118) / fitted.error)
    assert np.sqrt(np.mean(np.square(pulls))) == pytest.approx(1, abs=0.2)


def test_newton_step_outside_model_domain_is_halved():
    members = toys.make_predictions(np.random.default_rng(2))
    data, arguments = pr.Dataset(0.2 * members[0], members, uncorrelated=np.ones(12)), []

    def evaluate_model(a):
        arguments.append(a)
        return members[0] * (a**0.5 if a >= 0 else np.nan)

    result = pr.profile(pr.Prior(5, 4), data, parameters=[pr.Parameter("a", 1, 0.01)], model=evaluate_model)
    assert min(arguments) < 0
    assert result.parameters["a"].value == pytest.approx(0.04, rel=1e-4)
