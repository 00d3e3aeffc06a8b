"""The chi2 table against dense NumPy algebra."""

import json
import pickle

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.stats import chi2, norm

import pdfreweight as pr
import toys

SCALE_90 = norm.ppf(0.95)


@pytest.fixture
def datasets():
    """A diagonal and a dense remaining covariance, with local and shared systematics and a weight."""
    rng = np.random.default_rng(3)
    root = rng.normal(size=(7, 7))
    first, second = (toys.make_dataset_arguments(rng, n_points=count) for count in (12, 7))
    return [
        pr.Dataset(**first, name="A", source_names=["a", "b", "shared"]),
        pr.Dataset(**second, name="B", source_names=["c", "shared", "d"], covariance=0.05 * root @ root.T),
    ]


def assert_matches_dense_algebra(parts, datasets, central, slopes):
    """`slopes` is (points, eigenvectors), at one sigma."""
    remaining = [
        np.diag(data.uncorrelated**2) + (0 if data.covariance is None else data.covariance)
        for data in datasets
    ]
    names = sorted({name for data in datasets for name in data.source_names})
    beta = np.vstack([data.correlated @ (np.array(data.source_names)[:, None] == names) for data in datasets])
    residuals = central - np.concatenate([data.values for data in datasets])
    weighted = np.linalg.solve(block_diag(*remaining) + beta @ beta.T + slopes @ slopes.T, residuals)
    blocks = np.split(weighted, np.cumsum([len(matrix) for matrix in remaining])[:-1])
    partial = [block @ matrix @ block for block, matrix in zip(blocks, remaining, strict=True)]
    assert parts.partial == pytest.approx(partial)
    assert parts.correlated == pytest.approx(np.sum((beta.T @ weighted) ** 2))
    assert parts.pdf_penalty == pytest.approx(np.sum((slopes.T @ weighted) ** 2))
    assert parts.total == pytest.approx(residuals @ weighted)
    assert parts.p_value == pytest.approx(chi2.sf(residuals @ weighted, len(residuals)), rel=1e-6, abs=0)


def assert_matches_pairs(table, datasets, scale=SCALE_90):
    members = np.hstack([data.predictions for data in datasets])
    slopes = (members[1::2] - members[2::2]).T / 2 / scale
    assert_matches_dense_algebra(table.with_pdf_uncertainty, datasets, members[0], slopes)
    assert_matches_dense_algebra(table.without_pdf_uncertainty, datasets, members[0], 0 * slopes)


@pytest.mark.parametrize(
    ("prior_options", "options"),
    [
        ({"delta_chi2": 100}, {"approx": "linear"}),
        ({"delta_chi2": 100}, {"approx": "quadratic"}),
        ({"delta_chi2": np.arange(10.0, 20)}, {}),
        ({"delta_chi2": 30, "steps": np.linspace(4, 7, 10)}, {}),
        ({"delta_chi2": 1e4}, {"remove": True}),
        ({"convention": "xfitter"}, {}),
    ],
)
@pytest.mark.parametrize("weight", [1, 3])
def test_table_depends_on_neither_tolerance_nor_weight(datasets, prior_options, options, weight):
    prior = pr.Prior(5, confidence_level=90, **prior_options)
    result = pr.profile(prior, [datasets[0].replace(weight=weight), datasets[1]], **options)
    assert_matches_pairs(result.chi2_table, datasets)
    assert (result.chi2_table.names, result.chi2_table.n_points) == (["A", "B"], [12, 7])
    assert result.chi2_with_pdf_uncertainty == result.chi2_table.with_pdf_uncertainty.total
    assert result.p_value == result.chi2_table.with_pdf_uncertainty.p_value


def test_verdict_tests_the_same_chi2(datasets):
    result = pr.reweight(pr.Prior(5, 100, confidence_level=90), datasets, replicas=2000)
    assert_matches_pairs(result.chi2_table, datasets)
    assert result.verdict.chi2_p_value == result.p_value


def test_summary_says_why_the_verdict_has_another_p_value(datasets):
    removal = pr.profile(pr.Prior(5, 1e4), datasets, remove=True)
    assert dict(removal.summary.rows)["input"].endswith("against the fit without the data")
    addition = pr.profile(pr.Prior(5, 1e4), datasets, "linear")
    assert dict(addition.summary.rows)["input"].endswith("with the PDF uncertainty included")


@pytest.mark.parametrize("method", [pr.profile, pr.reweight])
def test_replicas_contribute_their_mean_and_sample_covariance(datasets, method):
    table = method(pr.Prior(error_type="replicas", n_members=11), datasets).chi2_table
    replicas = np.hstack([data.predictions[1:] for data in datasets])
    mean = replicas.mean(axis=0)
    slopes = (replicas - mean).T / 3
    assert_matches_dense_algebra(table.with_pdf_uncertainty, datasets, mean, slopes)
    assert_matches_dense_algebra(table.without_pdf_uncertainty, datasets, mean, 0 * slopes)


@pytest.mark.parametrize("uncorrelated", [0.3, 1e-5])
def test_more_eigenvectors_than_points(uncorrelated):
    arguments = toys.make_dataset_arguments(np.random.default_rng(5), n_eigenvectors=20, n_points=6)
    data = pr.Dataset(**arguments | {"uncorrelated": uncorrelated}, source_names=["a", "b", "c"])
    parts = pr.compute_chi2_table(pr.Prior(20, 1, confidence_level=90), data).with_pdf_uncertainty
    slopes = (data.predictions[1::2] - data.predictions[2::2]).T / 2 / SCALE_90
    assert_matches_dense_algebra(parts, [data], data.predictions[0], slopes)


@pytest.mark.parametrize("role", ["fitted", "uncertainty", "fixed"])
def test_tension_has_the_same_pdf_uncertainty_as_the_table(datasets, role):
    prior = pr.JointPrior(pr.Prior(3, 33, confidence_level=90), (pr.Prior(2, 100, confidence_level=90), role))
    expected = pr.profile(prior, datasets).chi2_with_pdf_uncertainty
    assert pr.studies.tensions(prior, datasets)[-1].chi2 == pytest.approx(expected)


def test_set_that_counts_as_an_uncertainty_is_in_the_pdf_penalty(datasets):
    fitted, uncertain = pr.Prior(3, 33, confidence_level=90), pr.Prior(2, 100, confidence_level=90)
    result = pr.profile(pr.JointPrior(fitted, (uncertain, "uncertainty")), datasets)
    assert_matches_pairs(result.chi2_table, datasets)


def test_singular_remaining_covariance_with_shared_systematics(datasets):
    uncorrelated = np.r_[0, datasets[0].uncorrelated[1:]]
    datasets = [datasets[0].replace(uncorrelated=uncorrelated), datasets[1]]
    assert_matches_pairs(pr.profile(pr.Prior(5, 1), datasets).chi2_table, datasets, scale=1)


def test_point_with_infinite_uncertainty_is_no_degree_of_freedom(datasets):
    data = datasets[0].replace(uncorrelated=np.r_[np.inf, datasets[0].uncorrelated[1:]])
    result = pr.profile(pr.Prior(5, 1), data)
    assert result.chi2_table.degrees_of_freedom == 11
    assert result.p_value == pytest.approx(chi2.sf(result.total_chi2, 11), rel=1e-6, abs=0)


def test_table_is_stored_and_printed(datasets, tmp_path):
    result = pr.profile(pr.Prior(5, 100, confidence_level=90), datasets)
    result.save(tmp_path)
    record = json.loads((tmp_path / "result.json").read_text())
    assert record["chi2_with_pdf_uncertainty"] == result.chi2_with_pdf_uncertainty
    assert record["p_value"] == result.p_value
    for copy in pr.load(tmp_path), pickle.loads(pickle.dumps(result)):
        assert (copy.chi2_table, copy.p_value) == (result.chi2_table, result.p_value)
    total = f"{result.chi2_with_pdf_uncertainty:.1f} / 19 with PDF uncertainty, p = {result.p_value:.2g}"
    assert total in repr(result)

    record["chi2_table"]["with_pdf_uncertainty"]["partial"].pop()
    (tmp_path / "result.json").write_text(json.dumps(record))
    with pytest.raises(pr.InputError, match="damaged: 'partial' has the shape"):
        pr.load(tmp_path)

    del record["chi2_table"], record["chi2_with_pdf_uncertainty"], record["p_value"]
    (tmp_path / "result.json").write_text(json.dumps(record))
    earlier = pr.load(tmp_path)
    assert (earlier.chi2_table, earlier.chi2_with_pdf_uncertainty, earlier.p_value) == (None, None, None)
