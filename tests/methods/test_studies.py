"""Impacts, tensions, scans and projections, compared with reruns or dense calculations."""

import numpy as np
import pytest
from scipy import stats

import pdfreweight as pr
from pdfreweight import studies

N_EIGENVECTORS, TOLERANCE = 5, 10.0
PRIOR = pr.Prior(N_EIGENVECTORS, TOLERANCE, confidence_level=68.26894921370858)


def make_predictions(rng, n_points, n=N_EIGENVECTORS, curvature=0.0):
    slopes, quadratic_terms = rng.normal(size=(2, n, n_points))
    pairs = np.stack(
        [slopes + curvature * quadratic_terms, -slopes + curvature * quadratic_terms], axis=1
    ).reshape(-1, n_points)
    return 10 + np.vstack([np.zeros(n_points), pairs])


def compute_slopes(predictions):
    return (predictions[1::2] - predictions[2::2]).T / 2


def make_dataset(seed, n_points=8, dense=False, curvature=0.0, **options):
    rng = np.random.default_rng(seed)
    predictions, covariance_factor = (
        make_predictions(rng, n_points, curvature=curvature),
        rng.normal(size=(n_points, 3)),
    )
    return pr.Dataset(
        predictions[0] + rng.normal(size=n_points),
        predictions,
        uncorrelated=rng.uniform(0.3, 1, n_points),
        correlated=0.3 * rng.normal(size=(n_points, 2)),
        covariance=0.1 * covariance_factor @ covariance_factor.T if dense else None,
        source_names=["luminosity", f"own {seed}"],
        name=f"set {seed}",
        **options,
    )


def drop_point(data, i):
    keep = np.arange(len(data)) != i
    return data.replace(
        values=data.values[keep],
        predictions=data.predictions[:, keep],
        uncorrelated=data.uncorrelated[keep],
        correlated=data.correlated[keep],
        covariance=None if data.covariance is None else data.covariance[np.ix_(keep, keep)],
    )


@pytest.mark.parametrize("approx", ["linear", "quadratic", "cubic"])
@pytest.mark.parametrize("new", [None, 3])
def test_single_dataset_impact_matches_rerun_with_unequal_tolerances(approx, new):
    prior = pr.Prior(
        N_EIGENVECTORS, np.linspace(5, 20, 2 * N_EIGENVECTORS), steps=np.linspace(1, 1.5, 2 * N_EIGENVECTORS)
    )
    datasets = [make_dataset(seed, curvature=0.1) for seed in range(2)]
    result = pr.profile(prior, datasets, approx, new_delta_chi2=new)
    for data, row in zip(datasets, studies.dataset_impacts(result), strict=True):
        rerun = pr.profile(prior, data, approx, new_delta_chi2=new)
        assert row.constrained_alone == pytest.approx(N_EIGENVECTORS - np.trace(rerun.covariance))
        assert row.shift_alone**2 == pytest.approx(rerun.w @ np.linalg.solve(result.covariance, rerun.w))


@pytest.mark.parametrize("kind", ["replicas", "cubic", "no data"])
def test_lagrange_scan_matches_fits_with_precise_measurement(kind):
    datasets = [make_dataset(seed, curvature=0.1, weight=2) for seed in range(2 * (kind != "no data"))]
    steps = np.r_[3, np.linspace(1, 1.2, 2 * N_EIGENVECTORS - 1)]  # the first cubic is not monotonic
    prior = (
        pr.Prior(2 * N_EIGENVECTORS, error_type="replicas")
        if kind == "replicas"
        else pr.Prior(N_EIGENVECTORS, 10, steps=steps)
    )
    observable, result = make_predictions(np.random.default_rng(5), 1), pr.profile(prior, datasets)
    scan = studies.lagrange_scan(result, observable[:, 0], n_points=3, reach=0.5)
    for value, penalty, total in zip(scan.values, scan.penalty, scan.total, strict=True):
        fit = pr.profile(prior, [*datasets, pr.Dataset(value, observable, uncorrelated=1e-4)])
        assert (penalty, total - penalty) == pytest.approx(
            (fit.penalty - result.penalty, fit.chi2_after - result.chi2_after), abs=1e-4
        )


@pytest.mark.parametrize("approx", ["linear", "quadratic"])
def test_dataset_impact_matches_rerun_without_dataset(approx):
    datasets = [make_dataset(seed, curvature=0.1) for seed in range(3)]
    result = pr.profile(PRIOR, datasets, approx)
    for i, row in enumerate(studies.dataset_impacts(result)):
        rerun = pr.profile(PRIOR, datasets[:i] + datasets[i + 1 :], approx)
        np.testing.assert_allclose(row.w_without, rerun.w, atol=1e-12)
        step = rerun.w - result.w
        assert row.shift_without == pytest.approx(np.sqrt(step @ np.linalg.solve(result.covariance, step)))
        assert row.constrained_lost == pytest.approx(np.trace(rerun.covariance - result.covariance))


@pytest.mark.parametrize("kind", ["weights", "precise", "projected", "replicas", "removed"])
def test_impacts_and_tensions_of_many_datasets_match_reruns(kind):
    """The correlated systematics are shared by all data sets, by two, or by none."""
    datasets = [
        make_dataset(seed, 3 + seed, dense=seed % 3 == 0, weight=1 + seed / 4).replace(
            source_names=["luminosity", f"pair {seed // 2}"]
        )
        for seed in range(7)
    ]
    prior, options = PRIOR, {"remove": kind == "removed"}
    if kind == "precise":
        datasets[1] = datasets[1].replace(uncorrelated=1e-5)
    elif kind == "projected":
        shifts = datasets[2].correlated - datasets[2].correlated.mean(axis=0)  # singular as a whole
        datasets[2] = datasets[2].replace(
            uncorrelated=None, correlated=shifts, covariance=np.eye(5) - 0.2, project=True
        )
    elif kind != "weights":
        prior = (
            pr.Prior(2 * N_EIGENVECTORS, error_type="replicas")
            if kind == "replicas"
            else pr.Prior(N_EIGENVECTORS, 1e4)
        )
    rows = studies.dataset_impacts(full_result := pr.profile(prior, datasets, **options))
    tensions, total = studies.tensions(prior, datasets)[7:14], studies.tensions(prior, datasets)[-1]
    for i, (row, tension) in enumerate(zip(rows, tensions, strict=True)):
        others = datasets[:i] + datasets[i + 1 :]
        rerun, rest = pr.profile(prior, others, **options), studies.tensions(prior, others)[-1]
        np.testing.assert_allclose(row.w_without, rerun.w, atol=1e-9)
        assert row.constrained_lost == pytest.approx(np.trace(rerun.covariance - full_result.covariance))
        assert tension.n_points == len(datasets[i]) - (kind == "projected" and i == 2)
        assert tension.chi2 == pytest.approx(total.chi2 - rest.chi2)


def test_omitting_only_dataset_restores_prior():
    (row,) = studies.dataset_impacts(pr.profile(PRIOR, make_dataset(0)))
    assert not row.w_without.any()
    assert row.constrained_lost == pytest.approx(row.constrained_alone)


@pytest.mark.parametrize("dense", [False, True])
def test_point_impact_matches_rerun_without_point(dense):
    datasets = [make_dataset(0, dense=dense), make_dataset(1, weight=1.0)]
    actual = studies.point_impacts(pr.profile(PRIOR, datasets, "linear"))
    reruns = [[drop_point(datasets[0], i), datasets[1]] for i in range(8)]
    reruns += [[datasets[0], drop_point(datasets[1], i)] for i in range(8)]
    reruns = [pr.profile(PRIOR, subset, "linear") for subset in reruns]
    np.testing.assert_allclose(actual.w, [rerun.w for rerun in reruns], atol=1e-11)
    full_result = pr.profile(PRIOR, datasets, "linear")
    chi2_decreases = [
        full_result.chi2_after + full_result.penalty - subset.chi2_after - subset.penalty for subset in reruns
    ]
    np.testing.assert_allclose(actual.residual**2, chi2_decreases, atol=1e-10)
    assert np.all((actual.leverage > 0) & (actual.leverage < 1))


def test_point_impacts_match_reruns_at_block_boundaries():
    datasets = [make_dataset(0, 250), make_dataset(1, 900)]
    actual = studies.point_impacts(full_result := pr.profile(PRIOR, datasets, "linear"))
    for i in (0, 133, 134, 383, 384, 767, 768, 899):  # both sides of each block boundary
        rerun = pr.profile(PRIOR, [datasets[0], drop_point(datasets[1], i)], "linear")
        w_shift, chi2_decrease = (
            rerun.w - full_result.w,
            full_result.chi2_after + full_result.penalty - rerun.chi2_after - rerun.penalty,
        )
        np.testing.assert_allclose(actual.w[250 + i], rerun.w, atol=1e-11)
        assert actual.shift[250 + i] ** 2 == pytest.approx(
            w_shift @ np.linalg.solve(full_result.covariance, w_shift)
        )
        assert actual.residual[250 + i] ** 2 == pytest.approx(chi2_decrease, abs=1e-9)


def test_adding_then_removing_data_restores_prior():
    data, observable = make_dataset(0, dense=True), make_predictions(np.random.default_rng(9), 4)
    added = pr.profile(PRIOR, data, "linear")
    removed = pr.profile(PRIOR, data.replace(predictions=added.apply(data.predictions)), remove=True)
    restored, old = removed.uncertainty(added.apply(observable)), PRIOR.uncertainty(observable)
    np.testing.assert_allclose(
        [restored.central, restored.symmetric], [old.central, old.symmetric], rtol=1e-10
    )


def test_removing_data_more_precise_than_prior_is_rejected():
    with pytest.raises(pr.InputError, match="positive definite"):
        pr.profile(PRIOR, make_dataset(0).replace(uncorrelated=0.01), remove=True)


def test_tension_includes_pdf_uncertainty():
    a, b = make_dataset(0, 7), make_dataset(1, 8)
    systematics = np.zeros((15, 3))
    systematics[:7, :2], systematics[7:, [0, 2]] = a.correlated, b.correlated
    systematics = np.hstack(
        [systematics, np.vstack([compute_slopes(a.predictions), compute_slopes(b.predictions)])]
    )
    covariance = np.diag(np.r_[a.uncorrelated, b.uncorrelated] ** 2) + systematics @ systematics.T
    residual = np.r_[a.values, b.values] - 10

    def compute_chi2(points):
        return residual[points] @ np.linalg.solve(covariance[points, points], residual[points])

    first, second, both = compute_chi2(slice(7)), compute_chi2(slice(7, 15)), compute_chi2(slice(15))
    rows = studies.tensions(PRIOR, [a, b])
    np.testing.assert_allclose([r.chi2 for r in rows], [first, second, both - second, both - first, both])
    np.testing.assert_allclose([r.p_value for r in rows], [stats.chi2.sf(r.chi2, r.n_points) for r in rows])
    assert [r.n_points for r in rows] == [7, 8, 7, 8, 15]


def test_projection_matches_scatter_of_pseudo_experiments():
    rng, prior = np.random.default_rng(3), pr.Prior(N_EIGENVECTORS, 1)
    predictions, observable = 20 + make_predictions(rng, 12), make_predictions(rng, 3)
    errors = {"luminosity": 20, "relative_error": 0.03, "correlated_error": 0.02}
    projected = pr.profile(prior, pr.pseudodata(predictions, **errors)).uncertainty(observable)
    deviations = []
    for seed in range(2000):
        w = rng.normal(size=N_EIGENVECTORS)
        data = pr.pseudodata(predictions, truth=30 + compute_slopes(predictions) @ w, seed=seed, **errors)
        deviations.append(compute_slopes(observable) @ (pr.profile(prior, data).w - w))
    np.testing.assert_allclose(np.std(deviations, axis=0), projected.symmetric, rtol=0.06)
    np.testing.assert_allclose(projected.central, 10)


def test_luminosity_scan_matches_counting_experiment():
    luminosities = np.array([1, 10, 1000])
    scan = pr.scan_luminosity(pr.Prior(1, 4), [[10.0], [12], [8]], luminosities)
    np.testing.assert_allclose(scan.error_ratio[:, 0], (1 + 2**2 * luminosities / 10 / 4) ** -0.5)


def test_tolerance_and_weight_scans_match_reruns():
    data = make_dataset(0, curvature=0.1)
    result = pr.profile(PRIOR, data)
    (by_tolerance,), (by_weight,) = studies.scan_tolerance(result, [2.5]), studies.scan_weight(result, [4])
    np.testing.assert_allclose(
        by_tolerance.result.w, pr.profile(pr.Prior(N_EIGENVECTORS, 2.5), data).w, atol=1e-10
    )
    np.testing.assert_allclose(by_weight.result.w, by_tolerance.result.w, atol=1e-8)
    assert by_weight.chi2_after == pytest.approx(by_tolerance.chi2_after)


def test_linear_lagrange_scan_is_parabola_of_new_uncertainty():
    observable = make_predictions(np.random.default_rng(5), 1)[:, 0]
    result = pr.profile(PRIOR, [make_dataset(0), make_dataset(1)], "linear")
    scan, new = studies.lagrange_scan(result, observable), result.uncertainty(observable)
    parabola = TOLERANCE * ((scan.values - new.central) / new.symmetric) ** 2
    np.testing.assert_allclose(scan.total, parabola, atol=1e-8)
    assert scan.total.max() > 2 * TOLERANCE


def test_methods_except_chi2_weights_agree_on_linear_problem():
    rows = {row.setting: row for row in studies.compare_methods(PRIOR, make_dataset(0))}
    for name in ("quadratic", "Giele-Keller"):
        assert rows[name].shift < 0.03
        assert rows[name].error_ratio == pytest.approx(rows["linear"].error_ratio, rel=0.02)
    assert rows["chi-squared weights"].shift > 0.1


def test_sensitivity_matches_chi2_derivative_along_pdf_gradient(real_sets, cases):
    case, pdf = cases / "cms-dijets-pp-5tev_CT14nlo", pr.PDFSet("CT14nlo")
    data = pr.read_dataset(case / "data.csv", case / "predictions.csv")
    actual = studies.sensitivity(pdf, data, x=[0.01, 0.3], flavours=[21])
    chi2 = (((data.predictions - data.values) / data.uncorrelated) ** 2).sum(axis=1)
    gluon = compute_slopes(pdf.xf(21, [0.01, 0.3], 100))
    unit = gluon / np.linalg.norm(gluon, axis=1, keepdims=True)
    np.testing.assert_allclose(actual.l2[0], unit @ compute_slopes(chi2) / stats.norm.ppf(0.95))
    predictions = compute_slopes(data.predictions)
    np.testing.assert_allclose(
        actual.correlation[0], unit @ predictions.T / np.linalg.norm(predictions, axis=1)
    )


class TestJointPrior:
    rng = np.random.default_rng(7)
    nuclear, proton = make_predictions(rng, 9, 3), make_predictions(rng, 9, 2)
    values, priors = 10 + rng.normal(size=9), (pr.Prior(3, 33), pr.Prior(2, 100))

    def profile_joint(self, role):
        joint = pr.JointPrior(self.priors[0], (self.priors[1], role))
        predictions = joint.combine(self.nuclear, self.proton)
        return (
            joint,
            predictions,
            pr.profile(joint, pr.Dataset(self.values, predictions, uncorrelated=0.2), "linear"),
        )

    def solve_normal_equations(self, slopes, tolerances, covariance):
        weighted = np.linalg.solve(covariance, slopes).T
        return np.linalg.solve(np.diag(tolerances) + weighted @ slopes, weighted @ (self.values - 10))

    def test_each_set_uses_its_own_tolerance(self):
        joint, _, result = self.profile_joint("fitted")
        slopes = np.hstack([compute_slopes(self.nuclear), compute_slopes(self.proton)])
        w = self.solve_normal_equations(slopes, [33.0] * 3 + [100.0] * 2, 0.04 * np.eye(9))
        np.testing.assert_allclose(result.w, w)
        np.testing.assert_allclose(joint.part(result, 1).apply(self.proton)[0], 10 + slopes[:, 3:] @ w[3:])

    def test_symmetric_set_with_other_confidence_level_and_variations(self):
        pairs, scale = pr.Prior(3, 33, confidence_level=90), stats.norm.ppf(0.95)
        single = pr.Prior(2, 4, error_type="symmhessian+as", confidence_level=68.26894921370858)
        other = np.vstack([self.proton[[0, 1, 3]], np.full((2, 9), [[10.3], [9.6]])])
        joint = pr.JointPrior(pairs, single)
        data = pr.Dataset(self.values, joint.combine(self.nuclear, other), uncorrelated=0.2)
        slopes = np.hstack([compute_slopes(self.nuclear), compute_slopes(self.proton)])
        w = self.solve_normal_equations(slopes, [33.0] * 3 + [4.0] * 2, 0.04 * np.eye(9))
        result = pr.profile(joint, data)
        np.testing.assert_allclose(result.w * [1, 1, 1, scale, scale], w)
        new = joint.part(result, 1).apply(other)
        np.testing.assert_allclose(
            new[[0, 11, 12]], slopes[:, 3:] @ w[3:] + 10 + scale * np.c_[[0, 0.3, -0.4]]
        )  # the variations are rescaled to the joint confidence level
        with pytest.raises(pr.InputError, match="set 2 has NaN"):
            joint.combine(self.nuclear, other * np.c_[[1, 1, 1, 1, np.nan]])
        with pytest.raises(pr.InputError, match="not one of profiling this joint prior"):
            joint.part(pr.profile(pairs, data.replace(predictions=self.nuclear)))

    @pytest.mark.parametrize(("role", "covariance_scale"), [("fixed", 0), ("uncertainty", 1 / 100)])
    def test_unfitted_set_adds_uncertainty_in_quadrature(self, role, covariance_scale):
        _, predictions, result = self.profile_joint(role)
        nuclear_slopes, other = compute_slopes(self.nuclear), compute_slopes(self.proton)
        w = self.solve_normal_equations(
            nuclear_slopes, [33.0] * 3, 0.04 * np.eye(9) + covariance_scale * other @ other.T
        )
        np.testing.assert_allclose(result.w, w)
        variance = np.diag(nuclear_slopes @ result.covariance @ nuclear_slopes.T + other @ other.T)
        np.testing.assert_allclose(result.uncertainty(predictions).symmetric ** 2, variance)

    def test_different_central_predictions_are_rejected(self):
        with pytest.raises(pr.InputError, match="member 0 of set 2"):
            pr.JointPrior(*self.priors).combine(self.nuclear, 1.1 * self.proton)


def test_joint_fit_of_nuclear_set_preserves_baseline_and_tolerances(real_sets, tmp_path):
    lead_pdf = pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208")
    joint, gluon = (
        pr.JointPrior(lead_pdf.prior(), pr.Prior(1, 5, confidence_level=90)),
        lead_pdf.xf(21, [0.1], 10),
    )
    predictions = joint.combine(gluon, gluon[:1] * np.c_[[1, 1.1, 0.9]])
    part = joint.part(pr.profile(joint, pr.Dataset(1.01 * gluon[0], predictions, uncorrelated=0.1)))
    part.write(lead_pdf, tmp_path / "New")
    new = pr.PDFSet(tmp_path / "New")
    np.testing.assert_allclose(new.xf(21, [0.1], 10), part.apply(gluon), rtol=1e-7)
    assert new.prior().n_eigenvectors == 25
    np.testing.assert_allclose(new.prior(baseline="fitted").delta_chi2[50:], 100)
