"""Studies of fitted parameters, against SciPy minimisations of a dense chi2 and against toy experiments."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import linalg, optimize

import pdfreweight as pr
from pdfreweight import studies
from toys import make_dataset_arguments, write_set

TOLERANCE, DIRECTION_COUNT = 10.0, 3
PRIOR = pr.Prior(DIRECTION_COUNT, TOLERANCE)
SCALE_NAME = "[theory] mu_f up"


class Problem:
    """Two data sets, a mass with quadratic templates, and a normalisation of the first data set."""

    def __init__(self, curvature=0.05):
        rng = np.random.default_rng(4)
        self.datasets = [
            pr.Dataset(
                **make_dataset_arguments(rng, DIRECTION_COUNT, 8, 3, curvature),
                source_names=["", "luminosity", SCALE_NAME],
                name=name,
            )
            for name in "ab"
        ]
        self.members = np.hstack([dataset.predictions for dataset in self.datasets])
        self.values = np.concatenate([dataset.values for dataset in self.datasets])
        self.slope, self.bend = rng.normal(size=16), curvature * rng.normal(size=16)
        self.uncorrelated = np.concatenate([dataset.uncorrelated for dataset in self.datasets])
        first, second = (dataset.correlated for dataset in self.datasets)
        self.shifts = np.hstack(
            [linalg.block_diag(first[:, :1], second[:, :1]), np.vstack([first, second])[:, 1:]]
        )
        self.covariance = np.diag(self.uncorrelated**2) + self.shifts @ self.shifts.T
        templates = {mass: self.members[0] + self.compute_change(mass) for mass in (-2.0, 0.0, 2.0)}
        self.parameters = [
            pr.Parameter("mass", 0.0, templates=templates),
            pr.Parameter.normalisation(self.datasets[0], self.datasets),
        ]

    def compute_change(self, mass):
        return mass * self.slope + mass**2 * self.bend

    def compute_chi2(self, x, points=slice(None)):
        w, (mass, normalisation) = x[:-2], x[-2:]
        predictions = expand_members(self.members, w) + self.compute_change(mass)
        predictions[:8] *= normalisation
        residuals = (predictions - self.values)[points]
        return TOLERANCE * w @ w + residuals @ np.linalg.solve(self.covariance[points][:, points], residuals)

    def minimise_chi2(self, points=slice(None), constraint=None):
        constraints = [{"type": "eq", "fun": constraint}] if constraint else []
        start = np.r_[np.zeros(DIRECTION_COUNT + 1), 1]
        return optimize.minimize(
            self.compute_chi2, start, (points,), "SLSQP", "3-point", constraints=constraints, tol=1e-12
        )

    def run_profile(self, **options):
        return pr.profile(PRIOR, self.datasets, **{"parameters": self.parameters} | options)


def expand_members(members, w):
    plus, minus = members[1::2] - members[0], members[2::2] - members[0]
    return members[0] + w @ (plus - minus) / 2 + w**2 @ (plus + minus) / 2


@pytest.fixture(scope="module")
def problem():
    return Problem()


@pytest.fixture(scope="module")
def result(problem):
    return problem.run_profile()


@pytest.mark.parametrize(("name", "index"), [("mass", -2), ("normalisation", -1)])
def test_curve_matches_constrained_minimisation(problem, result, name, index):
    curve, fitted = studies.study_parameters(result)[name].curve, result.parameters[name]

    def compute_increase(value):
        return problem.minimise_chi2(constraint=lambda x: x[index] - value).fun - problem.minimise_chi2().fun

    assert len(curve.values) == 21
    np.testing.assert_allclose(curve.total[::5], [*map(compute_increase, curve.values[::5])], atol=1e-5)
    for sign, offset, increase in zip(
        (-1, 1), curve.unit_increase_offsets, curve.increases_at_error, strict=True
    ):
        assert compute_increase(fitted.value + sign * offset) == pytest.approx(1, abs=1e-3)
        assert compute_increase(fitted.value + sign * fitted.error) == pytest.approx(increase, abs=1e-5)
        assert increase > 1.05  # the tolerance exceeds 1


def test_split_matches_toys_that_vary_one_input():
    problem, rng = Problem(curvature=0), np.random.default_rng(0)
    mass = replace(problem.parameters[0], prior=(0.1, 0.3))
    result = problem.run_profile(parameters=[mass])
    split = studies.study_parameters(result)["mass"].uncertainties
    deviations = problem.members[1::2] - problem.members[0]
    whitening = np.linalg.inv(np.linalg.cholesky(problem.covariance))
    design = np.vstack(
        [
            whitening @ np.c_[deviations.T, problem.slope],
            np.diag([TOLERANCE**0.5] * DIRECTION_COUNT + [1 / 0.3]),
        ]
    )
    one_sigma_shifts = {
        "statistical": np.diag(problem.uncorrelated),
        "systematic": problem.shifts[:, :3],
        "scale": problem.shifts[:, 3:],
        "pdf": deviations.T,
    }
    targets = {
        key: np.vstack([whitening @ shifts, np.zeros((4, shifts.shape[1]))])
        for key, shifts in one_sigma_shifts.items()
    }
    for key, shifts in (targets | {"prior": np.eye(20)[:, -1:]}).items():
        toy_masses = np.linalg.lstsq(design, shifts @ rng.normal(size=(shifts.shape[1], 20_000)))[0][-1]
        assert getattr(split, key) == pytest.approx(toy_masses.std(), rel=0.02), key
    assert split.covariance_matrix == 0
    assert split.total == pytest.approx(result.parameters["mass"].error, rel=1e-9)


def test_covariance_matrix_is_not_split(problem, result):
    data = pr.Dataset(problem.values, problem.members, covariance=problem.covariance)
    study = studies.study_parameters(pr.profile(PRIOR, data, parameters=problem.parameters))
    split = study["mass"].uncertainties
    assert (split.statistical, split.systematic, split.scale) == (0, 0, None)
    assert split.covariance_matrix == pytest.approx(result.parameters["mass"].other_error, rel=1e-5)


def test_single_dataset_values_match_minimisation(problem, result):
    study = studies.study_parameters(result)
    first, second = problem.minimise_chi2(slice(8)).x, problem.minimise_chi2(slice(8, None)).x
    assert [single.value for single in study["mass"].datasets] == pytest.approx(
        [first[-2], second[-2]], abs=1e-5
    )
    assert study["normalisation"].datasets[0].value == pytest.approx(first[-1], abs=1e-5)
    assert study["normalisation"].datasets[1] == studies.DatasetValue("b", 8, None, None, "not determined")


def test_prior_alone_does_not_count_as_determination(problem):
    parameter = replace(problem.parameters[1], prior=(1, 0.02))
    first, second = studies.study_parameters(problem.run_profile(parameters=[parameter]))[
        "normalisation"
    ].datasets
    assert first.error < 0.03
    assert second.note == "not determined"


def test_single_point_determines_neither_of_two_parameters(problem):
    datasets = [
        pr.Dataset(problem.values[rows], problem.members[:, rows], uncorrelated=0.4)
        for rows in (slice(1), slice(1, None))
    ]
    study = studies.study_parameters(pr.profile(PRIOR, datasets, parameters=problem.parameters))
    assert [[single.value is None for single in each.datasets] for each in study.values()] == [
        [True, False]
    ] * 2


@pytest.mark.parametrize("kind", ["model", "exact"])
def test_function_gives_study_of_equivalent_templates(problem, kind):
    functions = {
        "model": lambda mass: problem.members[0] + problem.compute_change(mass),
        "exact": lambda rows, masses: rows @ problem.members + problem.compute_change(masses[:, None]),
    }
    actual = problem.run_profile(parameters=[pr.Parameter("mass", 0.0, 1.0)], **{kind: functions[kind]})
    expected = problem.run_profile(parameters=problem.parameters[:1])
    numbers = []
    for result in actual, expected:
        study = studies.study_parameters(result)["mass"]
        shifts = [impact.shift_without for impact in studies.dataset_impacts(result)]
        numbers.append([*study.curve.total, *(single.value for single in study.datasets), *shifts])
    np.testing.assert_allclose(*numbers, atol=1e-4)


def test_curve_omits_values_outside_model_domain(problem):
    fitted = problem.run_profile(parameters=problem.parameters[:1]).parameters["mass"]
    limit = max(fitted.value, 0) + 1.6 * fitted.error

    def predict_central(mass):
        return problem.members[0] + (problem.compute_change(mass) if mass < limit else np.nan)

    result = problem.run_profile(parameters=[pr.Parameter("mass", 0.0, 0.1)], model=predict_central)
    values = studies.study_parameters(result)["mass"].curve.values
    assert 17 <= len(values) < 21
    assert max(values) < limit


def test_dataset_impacts_match_minimisation(problem, result):
    impacts = studies.dataset_impacts(result)
    for impact, points in zip(impacts, (slice(8, None), slice(8)), strict=True):
        np.testing.assert_allclose(impact.w_without, problem.minimise_chi2(points).x[:-2], atol=1e-5)
    mass = problem.parameters[0]
    mass = replace(mass, templates={value: template[8:] for value, template in mass.templates.items()})
    alone = pr.profile(PRIOR, problem.datasets[1], parameters=[mass])
    constrained = DIRECTION_COUNT - np.trace(alone.covariance)
    assert impacts[1].constrained_alone == pytest.approx(constrained, rel=1e-4)
    (impact,) = studies.dataset_impacts(alone)
    assert impact.constrained_lost == pytest.approx(constrained, rel=1e-4)
    assert not impact.w_without.any()


def test_point_impacts_match_minimisation_without_point():
    problem = Problem(curvature=0)
    impacts = studies.point_impacts(problem.run_profile(parameters=problem.parameters[:1]))
    fits = [
        problem.minimise_chi2(np.arange(16) != point, constraint=lambda x: x[-1] - 1) for point in (-1, 2, 11)
    ]
    for point, fit in zip((2, 11), fits[1:], strict=True):
        np.testing.assert_allclose(impacts.w[point], fit.x[:-2], atol=1e-5)
        assert impacts.residual[point] ** 2 == pytest.approx(fits[0].fun - fit.fun, abs=1e-5)


def test_lagrange_scan_matches_constrained_minimisation(problem, result):
    observable = problem.members[:, 3]
    scan = studies.lagrange_scan(result, observable, n_points=3, reach=1)
    expected = [
        problem.minimise_chi2(
            constraint=lambda x, value=value: expand_members(observable, x[:-2]) - value
        ).fun
        for value in scan.values
    ]
    np.testing.assert_allclose(scan.total, np.array(expected) - problem.minimise_chi2().fun, atol=1e-4)
    assert np.ptp(scan.values) / 2 == pytest.approx(result.uncertainty(observable).symmetric, rel=0.02)


def test_unpickled_result_gives_same_study(result):
    assert studies.study_parameters(pickle.loads(pickle.dumps(result))) == studies.study_parameters(result)


def test_study_rejects_result_without_parameters(problem):
    with pytest.raises(pr.InputError, match="needs a result of profile with parameters"):
        studies.study_parameters(problem.run_profile(parameters=[]))


def test_offset_of_variation_members_leaves_chi2_parabolic(tmp_path):
    """Both members have an offset in the second point, which as a quadratic term makes a minimum near 0."""
    prior = pr.PDFSet(write_set(tmp_path / "Toy", 5, {"ErrorType": "hessian+as"})).prior(1)
    predictions = 10 + np.array([[0, 0], [1e-4, 0], [-1e-4, 0], [-0.1, 0.1], [0.1, 0.1]])
    data = pr.Dataset([9.2, 9], predictions, uncorrelated=[0.4, 0.7])
    result = pr.profile(prior, data, parameters=[pr.Parameter("coupling", 0.0, members={3: -1.0, 4: 1.0})])
    assert result.parameters["coupling"][:2] == pytest.approx((-8, 4), abs=1e-4)
    curve = studies.study_parameters(result)["coupling"].curve
    assert curve.total == pytest.approx(((np.array(curve.values) + 8) / 4) ** 2, abs=1e-4)
