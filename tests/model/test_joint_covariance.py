"""Data sets that are singular without their shared systematics, against the dense joint covariance."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight import studies

PRIOR = pr.Prior(5, 1)
MODES = [f"mode {i}" for i in range(9)]

# For each data set: its point count, its source names, and its other uncertainty.
LAYOUTS = {
    "only shared": [(5, MODES, None), (4, MODES[::-1], None)],
    "chain": [(3, ["a", *MODES[:4]], None), (2, MODES[2:7], None), (3, [*MODES[5:], "b"], None)],
    "regular neighbours": [
        (20, ["lumi", "jes", "a"], "uncorrelated"),
        (4, [*MODES, "lumi", "b"], None),
        (6, ["jes", MODES[0]], "covariance"),
        (3, MODES, None),
    ],
    "two groups": [
        (3, [*MODES[:3], "a"], None),
        (8, [*MODES, "b"], "uncorrelated"),
        (4, MODES[3:], None),
    ],
    "singular matrices": [(6, ["lumi", "jes"], "singular"), (5, ["jes", "lumi"], "singular")],
}


def make_datasets(layout, weights=(1, 1, 1, 1), **options):
    rng, datasets = np.random.default_rng(1), []
    for index, (n_points, names, kind) in enumerate(layout):
        arguments = toys.make_dataset_arguments(rng, n_points=n_points, n_sources=len(names), curvature=0)
        if kind != "uncorrelated":
            del arguments["uncorrelated"]
        if kind in ("covariance", "singular"):
            factor = 0.2 * rng.normal(size=(n_points, n_points + (-1 if kind == "singular" else 3)))
            arguments["covariance"] = factor @ factor.T
        datasets.append(
            pr.Dataset(**arguments, source_names=names, name=f"set {index}", weight=weights[index], **options)
        )
    return datasets


def build_dense_problem(datasets, names):
    """Return the joint covariance, the shifts and prior variances of `names`, the slopes and residuals."""
    offsets = np.cumsum([0, *map(len, datasets)])
    covariance, shifts = np.zeros((offsets[-1], offsets[-1])), np.zeros((offsets[-1], len(names)))
    for data, first, end in zip(datasets, offsets, offsets[1:], strict=False):
        if data.uncorrelated is not None:
            covariance[first:end, first:end] += np.diag(data.uncorrelated**2) / data.weight
        if data.covariance is not None:
            covariance[first:end, first:end] += data.covariance / data.weight
        shifts[first:end, [names.index(name) for name in data.source_names]] = data.correlated
    variances = 1 / np.array([np.mean([d.weight for d in datasets if n in d.source_names]) for n in names])
    members = np.hstack([data.predictions for data in datasets])
    residuals = members[0] - np.concatenate([data.values for data in datasets])
    slopes = (members[1::2] - members[2::2]) / 2
    return covariance + shifts * variances @ shifts.T, shifts, variances, slopes, residuals


@pytest.mark.parametrize("project", [False, True])
@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (0.5, 3, 2, 1)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_profile_matches_dense_joint_covariance(layout, weights, project):
    datasets = make_datasets(LAYOUTS[layout], weights, project=project)
    result = pr.profile(PRIOR, datasets, "linear")
    covariance, shifts, variances, slopes, residuals = build_dense_problem(datasets, result.nuisances.names)
    precision = np.linalg.inv(covariance)
    w = -np.linalg.solve(np.eye(5) + slopes @ precision @ slopes.T, slopes @ precision @ residuals)
    fit_residuals = residuals + w @ slopes
    assert_allclose(result.w, w, atol=1e-9)
    assert result.chi2_before == pytest.approx(residuals @ precision @ residuals, rel=1e-9)
    assert result.chi2_after == pytest.approx(fit_residuals @ precision @ fit_residuals, rel=1e-9)
    assert all(fit.chi2_after > 0 for fit in result.datasets)
    assert not any("projected" in note for note in result.verdict.notes)

    gain = (shifts * variances).T
    assert_allclose(result.nuisances.values, gain @ precision @ fit_residuals, atol=1e-9)
    explained = gain @ np.linalg.solve(covariance + slopes.T @ slopes, gain.T)
    assert_allclose(result.nuisances.errors**2, variances - explained.diagonal(), atol=1e-9)

    members = np.hstack([data.predictions for data in datasets])
    member_residuals = members - members[0] + residuals
    expected_chi2 = np.einsum("ki,ij,kj->k", member_residuals, precision, member_residuals)
    assert_allclose(pr.Chi2(datasets)(members), expected_chi2, rtol=1e-9)

    # Omitting a point removes its row and column from the joint covariance.
    for point, w_without in enumerate(studies.point_impacts(result).w):
        kept = np.arange(len(residuals)) != point
        weighted = np.linalg.solve(covariance[np.ix_(kept, kept)], slopes[:, kept].T).T
        expected = -np.linalg.solve(np.eye(5) + weighted @ slopes[:, kept].T, weighted @ residuals[kept])
        assert_allclose(w_without, expected, atol=1e-7)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_omitting_each_dataset_matches_rerun(layout):
    datasets = make_datasets(LAYOUTS[layout], (0.5, 3, 2, 1))
    impacts = studies.dataset_impacts(pr.profile(PRIOR, datasets, "linear"))
    tensions = studies.tensions(PRIOR, datasets)
    for index, impact in enumerate(impacts):
        others = datasets[:index] + datasets[index + 1 :]
        assert_allclose(impact.w_without, pr.profile(PRIOR, others, "linear").w, atol=1e-9)
        tension = tensions[len(datasets) + index]
        assert tension.n_points == len(datasets[index])
        assert tension.chi2 == pytest.approx(tensions[-1].chi2 - studies.tensions(PRIOR, others)[-1].chi2)


def test_members_without_other_errors_have_equal_chi2_per_point():
    large, small = pr.profile(PRIOR, make_datasets([(8, MODES, None), (1, MODES, None)])).datasets
    assert large.chi2_after / 8 == pytest.approx(small.chi2_after)


@pytest.mark.parametrize("kind", [None, "singular"])
def test_only_joint_singular_modes_are_projected(kind):
    names = MODES if kind is None else ["lumi"]
    datasets = make_datasets([(6, names, kind), (4, names, kind), (7, names[:1], "uncorrelated")])
    with pytest.raises(pr.InputError, match="'set 1': the joint covariance with data set 'set 0'.*project"):
        pr.profile(PRIOR, datasets)
    with pytest.raises(pr.InputError, match="'set 1'.*project"):
        pr.profile(PRIOR, [datasets[0].replace(project=True), *datasets[1:]])

    datasets = [data.replace(project=True) for data in datasets]
    result = pr.profile(PRIOR, datasets, "linear")
    covariance, _, _, _, residuals = build_dense_problem(datasets, result.nuisances.names)
    scale = np.r_[covariance.diagonal()[:10] ** -0.5, np.ones(7)]
    precision = np.linalg.pinv(covariance * np.outer(scale, scale), rtol=1e-10, hermitian=True)
    assert result.chi2_before == pytest.approx((scale * residuals) @ precision @ (scale * residuals))
    assert studies.tensions(PRIOR, datasets)[-1].n_points == 16


def test_regular_dataset_beyond_dense_limit_can_share_with_group():
    layout = [(3, MODES, None), (2, MODES, None), (40_000, MODES[:1], "uncorrelated")]
    datasets = make_datasets(layout)
    members = np.hstack([data.predictions for data in datasets])
    assert pr.profile(PRIOR, datasets).chi2_before == pytest.approx(pr.Chi2(datasets)(members[:1])[0])


@pytest.mark.parametrize("flag", ["", "--project-covariance"])
def test_command_solves_tables_with_only_shared_sources(run_line, tmp_path, flag):
    (tmp_path / "a.csv").write_text("value,first:X,second:X,third:X\n10,1,0.5,0\n20,0,2,0.5\n")
    (tmp_path / "b.csv").write_text("value,third:X,first:X\n30,3,1\n")
    members = np.outer([1.1, 1.12, 1.08], [10, 20, 30])
    np.save(tmp_path / "a.npy", members[:, :2])
    np.save(tmp_path / "b.npy", members[:, 2:])
    inputs = " ".join(f"--data {name}.csv --theory {name}.npy {flag}" for name in "ba")
    run_line(f"profile --error-type hessian --delta-chi2 1 {inputs} --out study")
    pulls = np.linalg.solve([[1, 0.5, 0], [0, 2, 0.5], [1, 0, 3]], [1, 2, 3])
    assert pr.load(tmp_path / "study").chi2_before == pytest.approx(pulls @ pulls)
