"""Free parameters, exact predictions and `ProfiledChi2`, compared with MINUIT and dense algebra."""

import json

import numpy as np
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import require_pineappl
from reference import Model, compute_dense_covariance

PRIOR = pr.Prior(5, 4)


def minimise_chi2(compute_chi2, start):
    minuit = Minuit(compute_chi2, start)
    minuit.tol, minuit.strategy = 1e-8, 2
    return minuit.migrad().migrad().hesse()


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize(
    ("confidence_level", "options", "curvature"),
    [(90, {"unit": "chi2"}, 4), (90, {}, 1.6448536269514722**2), (None, {}, 1)],
)
def test_profiled_chi2_matches_dense_formula(project, confidence_level, options, curvature):
    rng = np.random.default_rng(0)
    parts = [toys.make_dataset_arguments(rng, n_points=n) for n in (12, 40)]
    parts[1]["covariance"] = 0.1 * np.eye(40)
    names = ["a", "ATLASLUMI11", "b"], ["c", "d", "ATLASLUMI11"]
    profiled_chi2 = pr.ProfiledChi2(
        pr.Prior(5, 4, confidence_level=confidence_level),
        [pr.Dataset(**p, source_names=n, project=project) for p, n in zip(parts, names, strict=True)],
        **options,
    )

    y = np.hstack([part["predictions"] for part in parts])
    slopes, covariance = (y[1::2] - y[2::2]) / 2, np.zeros((52, 52))
    covariance[:12, :12], covariance[12:, 12:] = map(compute_dense_covariance, parts)
    covariance[:12, 12:] = np.outer(parts[0]["correlated"][:, 1], parts[1]["correlated"][:, 2])
    covariance[12:, :12] = covariance[:12, 12:].T
    inverse = np.linalg.inv(covariance + slopes.T @ slopes / curvature)
    predictions, values = y[0] + rng.normal(size=52), y[0] + rng.normal(size=52)
    profiled_chi2.set_data(values)
    value, gradient = profiled_chi2.value_and_gradient(predictions)
    assert (
        value
        == profiled_chi2(predictions)
        == pytest.approx((predictions - values) @ inverse @ (predictions - values))
    )
    assert_allclose(gradient, 2 * inverse @ (predictions - values), atol=1e-11)
    assert_allclose(profiled_chi2.hessian(), 2 * inverse, atol=1e-11)
    assert_allclose(profiled_chi2.w, slopes @ inverse @ (values - predictions) / curvature)


@pytest.mark.parametrize("approx", ["linear", "quadratic"])
@pytest.mark.parametrize("interface", ["templates", "model", "exact"])
def test_fitted_parameters_match_minuit(approx, interface):
    rng = np.random.default_rng(1)
    data = toys.make_dataset_arguments(rng)
    slope, quadratic_term, dataset = rng.normal(size=12), 0.1 * rng.normal(size=12), pr.Dataset(**data)
    expansion = Model(data, 4, linear=approx == "linear")

    def compute_mass_shift(mass):
        return np.multiply.outer(mass - 80, slope) + np.multiply.outer((mass - 80) ** 2, quadratic_term)

    def compute_chi2(x):
        residual = (expansion.predict(x[:5]) + compute_mass_shift(x[5])) * x[6] - data["values"]
        return (
            4 * x[:5] @ x[:5]
            + residual @ expansion.inverse_covariance @ residual
            + ((x[6] - 1.01) / 0.02) ** 2
        )

    y = data["predictions"]
    templates = (
        {mass: y[0] + compute_mass_shift(mass) for mass in (79, 80.5, 81, 82)}
        if interface == "templates"
        else None
    )
    options = {
        "model": {"model": lambda mass, _: y[0] + compute_mass_shift(mass)},
        "exact": {"exact": lambda rows, mass, _: rows @ y + compute_mass_shift(mass)},
    }
    parameters = [
        pr.Parameter("mass", 80, 0.3, templates),
        pr.Parameter.normalisation(dataset, prior=(1.01, 0.02)),
    ]
    result = pr.profile(PRIOR, dataset, approx, parameters=parameters, **options.get(interface, {}))

    minuit = minimise_chi2(compute_chi2, [0] * 5 + [80, 1])
    fitted = np.array(list(result.parameters.values()))
    assert_allclose(np.r_[result.w, fitted[:, 0]], minuit.values, atol=2e-5)
    assert_allclose(result.covariance, 4 * np.array(minuit.covariance)[:5, :5], atol=2e-3)

    def predict(x):
        return (expansion.predict(x[:5]) + compute_mass_shift(x[5])) * x[6]

    best_fit, rows = np.array(minuit.values), np.array(minuit.covariance)[5:]
    jacobian = (
        np.array([predict(best_fit + step) - predict(best_fit - step) for step in 1e-4 * np.eye(7)]) / 2e-4
    )
    g = rows @ jacobian @ expansion.inverse_covariance
    other_variance = np.diag(g @ compute_dense_covariance(data) @ g.T) + (rows[:, 6] / 0.02) ** 2
    assert_allclose(
        fitted[:, 2], np.linalg.norm(best_fit[6] * (y[1::2] - y[2::2]) / 2 @ g.T, axis=0), rtol=2e-3
    )
    assert_allclose(fitted[:, 3], np.sqrt(other_variance), rtol=2e-3)
    assert_allclose(np.hypot(fitted[:, 2], fitted[:, 3]), fitted[:, 1])
    assert "from the PDFs" in repr(result)


def test_injected_parameter_has_standard_normal_pulls():
    rng = np.random.default_rng(2)
    data, slope, pulls = toys.make_dataset_arguments(rng, curvature=0), rng.normal(size=12), []
    y, cholesky_factor = data["predictions"], np.linalg.cholesky(compute_dense_covariance(data))
    mass = pr.Parameter("mass", 80, templates={80: y[0], 81: y[0] + slope})
    for _ in range(600):
        truth = y[0] + rng.normal(size=5) @ (y[1::2] - y[0]) + 0.4 * slope
        fit = pr.profile(
            PRIOR,
            pr.Dataset(**data | {"values": truth + cholesky_factor @ rng.normal(size=12)}),
            parameters=[mass],
        ).parameters["mass"]
        pulls.append((fit.value - 80.4) / fit.error)
    assert abs(np.mean(pulls)) < 3 / np.sqrt(600)
    assert np.std(pulls) == pytest.approx(1, abs=3 / np.sqrt(1200))


@pytest.mark.parametrize("steps", [None, [2.1, 1.9] * 5], ids=["quadratic", "cubic"])
def test_exact_mode_includes_cross_terms(steps):
    rng = np.random.default_rng(3)
    first, second = toys.make_predictions(rng), toys.make_predictions(rng)
    predictions = first * second  # as with two hadrons
    values = predictions[0] + 12 * rng.normal(size=12)
    data, prior = pr.Dataset(values, predictions, uncorrelated=4), pr.Prior(5, 4, steps=steps)
    result = pr.profile(prior, data, exact=lambda rows: (rows @ first) * (rows @ second))

    a, b = (
        Model({"predictions": y, "values": values, "uncorrelated": np.ones(12)}, 4, steps)
        for y in (first, second)
    )

    def compute_chi2(w):
        return a.a @ w**2 + a.b @ w**3 + np.sum((a.predict(w) * b.predict(w) - values) ** 2) / 16

    minuit, expanded = minimise_chi2(compute_chi2, np.zeros(5)), pr.profile(prior, data)
    assert_allclose(result.w, minuit.values, atol=2e-5)
    assert_allclose(result.hessian, np.linalg.inv(minuit.covariance), atol=2e-3 * result.hessian.max())
    assert_allclose(
        [compute_chi2(a.compute_w(row)) - minuit.fval for row in result.mixing_matrix[1:]], 4, rtol=1e-5
    )
    terms = result.cross_terms
    assert terms["chi2_of_expansion"] == pytest.approx(expanded.chi2_after + expanded.penalty)
    assert terms["true_chi2_there"] == pytest.approx(compute_chi2(expanded.w), rel=1e-5)
    assert terms["true_minimum"] == pytest.approx(minuit.fval)
    assert terms["shift"] > 0.01


def test_exact_chi2_matches_convolution_of_written_set(command, cases, real_sets, tmp_path, open_in_lhapdf):
    require_pineappl()
    from theory.test_grids import convolve_with_pineappl

    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    grids = [case / "original" / f"ATLAS_{boson}_7TEV.pineappl.lz4" for boson in ("WP", "WM")]
    arguments = [
        "profile",
        "--pdf",
        "CT14nlo",
        "--delta-chi2",
        10,
        "--data",
        case / "data.csv",
        "--theory",
        *grids,
        "--name",
        "New",
    ]
    table = np.loadtxt(case / "data.csv", delimiter=",", skiprows=1)
    inverse = np.linalg.inv(np.diag(table[:, 1] ** 2) + table[:, 2:] @ table[:, 2:].T)

    def compute_chi2_mismatch(output_directory, *options):
        assert ("cross terms" in command(*arguments, *options, "--out", output_directory)) == bool(options)
        central = [open_in_lhapdf(output_directory / "New").mkPDF(0)]
        residual = np.hstack([convolve_with_pineappl(grid, [central] * 2)[0] for grid in grids]) - table[:, 0]
        return abs(
            json.loads((output_directory / "result.json").read_text())["chi2_after"]
            - residual @ inverse @ residual
        )

    assert compute_chi2_mismatch(tmp_path / "exact", "--exact") < 1e-4
    assert compute_chi2_mismatch(tmp_path / "expanded") > 1e-2


def test_alpha_s_is_fitted_from_parameter_variations(cases, real_sets, tmp_path, open_in_lhapdf):
    case, pdf = cases / "atlas-wz-7tev-2010_CT18NNLO", pr.PDFSet("PDF4LHC21_40_pdfas")
    data = pr.read_dataset(case / "data.csv", case / "predictions_PDF4LHC21_40_pdfas.csv")
    y = data.predictions
    values = y[0] + (y[42] - y[41]) / 2  # member 42 without the offset that it shares with member 41
    injected = pr.Dataset(values, y, uncorrelated=data.uncorrelated / 30, correlated=data.correlated / 30)
    result = pr.profile(pdf.prior(1), injected, parameters=[pr.Parameter.alpha_s(pdf)])
    fitted = result.parameters["alpha_s"]
    assert fitted.value == pytest.approx(0.119, abs=1e-7)

    # The written set has the fitted error only if that is below the 0.001 of the old variation members.
    result = pr.profile(pdf.prior(1), injected, parameters=[pr.Parameter.alpha_s(pdf, prior=(0.119, 0.001))])
    fitted = result.parameters["alpha_s"]
    result.write(pdf, tmp_path / "New")
    written = open_in_lhapdf(tmp_path / "New")
    couplings = written.uncertainty([member.alphasQ(91.187) for member in written.mkPDFs()])
    assert couplings.central == pytest.approx(0.119, abs=1e-5)
    assert couplings.errsymm == pytest.approx(fitted.error, rel=0.02)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": [pr.Parameter("m", 1, 1)]}, "no templates, members or model"),
        ({"parameters": [pr.Parameter("m", 1)], "model": lambda m: np.ones(12)}, "needs a step"),
        (
            {"parameters": [pr.Parameter("m", 1, 1)], "model": lambda m: np.ones(12)},
            "do not determine the parameter 'm'",
        ),
        ({"parameters": [pr.Parameter("m", 1, 1)], "model": lambda m: np.ones(3)}, "3 predictions for 12"),
        ({"parameters": [pr.Parameter("m", 1, 1)], "model": lambda m: np.full(12, np.nan)}, "NaN"),
        ({"parameters": [pr.Parameter("m", 1, templates={1: np.ones(12)})]}, "at least two templates"),
        ({"parameters": [pr.Parameter("m", 1, members={1: 0, 2: 2})]}, "variation members"),
        ({"exact": True}, "interpolation grids, or a function"),
        ({"exact": lambda rows: np.ones((1, 12))}, "shape"),
        ({"parameters": [pr.Parameter("m", 1, 1)], "exact": lambda rows, m: rows}, "shape"),
    ],
)
def test_invalid_parameter_models_are_rejected(options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.profile(PRIOR, toys.make_dataset(np.random.default_rng(0)), **options)


def test_parameters_cannot_share_members(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 7, {"ErrorType": "hessian+as"}))
    parameters = [pr.Parameter(name, 0, members={5: -1, 6: 1}, prior=(0, 1)) for name in "ab"]
    with pytest.raises(pr.InputError, match="'b' shares member 5"):
        pr.profile(pdf.prior(4), toys.make_gluon_dataset(pdf), parameters=parameters)
