"""A loaded, unpickled or copied result has the class, attributes and intervals of the computed one."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys


def make_inputs(error_type, seed=1):
    random = np.random.default_rng(seed)
    arguments = toys.make_dataset_arguments(random, n_eigenvectors=20 if error_type == "replicas" else 5)
    prior = pr.Prior(
        None, 30, error_type=error_type, n_members=len(arguments["predictions"]), confidence_level=90
    )
    edges = np.r_[-np.inf, 1:12, np.inf]
    arguments["uncorrelated"] = np.r_[np.inf, arguments["uncorrelated"][1:]]
    bins = {"x_low": edges[:-1], "x_high": edges[1:], "channel": ["e", "mu"] * 6}
    return prior, pr.Dataset(**arguments, bins=bins, name="toy", weight=2)


ANALYSES = {
    "quadratic": ("hessian", pr.profile),
    "parameter": (
        "hessian",
        lambda prior, data: pr.profile(prior, data, parameters=[pr.Parameter.normalisation(data)]),
    ),
    "profiled replicas": ("replicas", pr.profile),
    "stored replicas": ("replicas", pr.reweight),
    "drawn replicas": ("hessian", lambda prior, data: pr.reweight(prior, data, replicas=50_000, seed=4)),
    "asymmetric": (
        "hessian",
        lambda prior, data: pr.reweight(prior, data, "chi2", replicas=3000, asymmetric=True),
    ),
    "conversion": ("hessian", lambda prior, _: pr.convert.to_replicas(prior, 9)),
    "compression": (
        "hessian",
        lambda prior, data: pr.convert.compress(prior, data.predictions.reshape(-1, 3, 4), 2),
    ),
}


def save_and_load(result, directory):
    result.save(directory)
    return pr.load(directory)


def assert_same(actual, expected, name):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), name
        for key in expected:
            assert_same(actual[key], expected[key], f"{name}.{key}")
    elif isinstance(expected, (list, tuple)):
        assert getattr(actual, "_fields", None) == getattr(expected, "_fields", None), name
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, f"{name}[{index}]")
    elif isinstance(expected, (float, np.ndarray)) and np.asarray(expected).dtype == float:
        assert_allclose(actual, expected, rtol=1e-9, atol=1e-11, err_msg=name, strict=True)
    else:
        assert repr(actual) == repr(expected), name


@pytest.mark.parametrize(
    "duplicate",
    [
        save_and_load,
        lambda result, _: pickle.loads(pickle.dumps(result)),
        lambda result, _: copy.deepcopy(result),
    ],
    ids=["load", "pickle", "deepcopy"],
)
@pytest.mark.parametrize("analysis", ANALYSES)
def test_duplicate_has_every_public_attribute(analysis, duplicate, tmp_path):
    error_type, run_method = ANALYSES[analysis]
    prior, dataset = make_inputs(error_type)
    result = run_method(prior, dataset)
    restored = duplicate(result, tmp_path)
    assert type(restored) is type(result)
    assert repr(restored) == repr(result)
    for name in dir(result):
        if not name.startswith("_") and not callable(getattr(result, name)):
            assert_same(getattr(restored, name), getattr(result, name), name)
    skewed = np.exp(dataset.predictions / dataset.predictions[0])
    for method in ("interval", "uncertainty", "correlation", "apply"):
        assert_same(getattr(restored, method)(skewed), getattr(result, method)(skewed), method)
    if isinstance(result, pr.ReweightResult):
        assert_same(restored.statistics(skewed).std, result.statistics(skewed).std, "std")
        assert_same(restored.alpha_density([1, 2]), result.alpha_density([1, 2]), "alpha_density")


STUDIES = {
    "dataset_impacts": lambda result, datasets: pr.studies.dataset_impacts(result, datasets),
    "point_impacts": lambda result, datasets: pr.studies.point_impacts(result, datasets),
    "scan_tolerance": lambda result, datasets: pr.studies.scan_tolerance(result, [3], datasets)[0][:-1],
    "scan_weight": lambda result, datasets: pr.studies.scan_weight(result, [3], datasets=datasets)[0][:-1],
    "lagrange_scan": lambda result, datasets: pr.studies.lagrange_scan(
        result, np.arange(11.0) ** 2, datasets=datasets
    ),
}


@pytest.mark.parametrize("study", STUDIES)
def test_study_of_loaded_result_takes_the_datasets(study, tmp_path):
    (prior, first), second = make_inputs("hessian"), make_inputs("hessian", seed=2)[1].replace(name="other")
    result, run_study = pr.profile(prior, [first, second], "linear", new_delta_chi2=7), STUDIES[study]
    loaded, expected = save_and_load(result, tmp_path), run_study(result, None)
    assert_same(run_study(loaded, [first, second]), expected, study)
    assert_same(run_study(pickle.loads(pickle.dumps(result)), None), expected, study)
    with pytest.raises(pr.InputError, match="pass its data sets"):
        run_study(loaded, None)
    for wrong_datasets in [second, first], [first], [first, second.replace(weight=1)]:
        with pytest.raises(pr.InputError, match="pass those of the result"):
            run_study(loaded, wrong_datasets)


def test_result_with_a_model_function_pickles_without_it():
    prior, dataset = make_inputs("hessian")
    parameters = [pr.Parameter("norm", 1, 0.1)]
    result = pr.profile(
        prior, dataset, parameters=parameters, model=lambda norm: norm * dataset.predictions[0]
    )
    restored = pickle.loads(pickle.dumps(result))
    assert restored.parameters == result.parameters
    with pytest.raises(pr.InputError, match="were not stored"):
        pr.studies.scan_weight(restored, [2])
