"""The inputs of a method are immutable, and survive pickle and deepcopy."""

import copy
import inspect
import pickle
import shutil

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pdfreweight as pr
import toys


@pytest.fixture(
    params=[lambda value: pickle.loads(pickle.dumps(value)), copy.deepcopy], ids=["pickle", "deepcopy"]
)
def duplicate(request):
    return request.param


@pytest.fixture
def dataset():
    arguments = toys.make_dataset_arguments(np.random.default_rng(0))
    return pr.Dataset(
        **arguments, covariance=0.01 * np.eye(12), multiplicative=True, bins={"x": np.arange(12.0)}
    )


@pytest.mark.parametrize(
    "prior",
    [
        pr.Prior(5, np.arange(1.0, 11), steps=np.tile([1, -1.2], 5), confidence_level=90, origin="a paper"),
        pr.Prior(3, 2, n_members=11),
        pr.Prior(error_type="replicas", n_members=11),
        pr.JointPrior(pr.Prior(3, 2), (pr.Prior(2, 5), "uncertainty")),
    ],
    ids=["cubic", "leading eigenvectors", "replicas", "joint"],
)
def test_prior_and_dataset_give_the_same_fit(duplicate, prior, dataset):
    expected, actual = pr.profile(prior, dataset), pr.profile(duplicate(prior), duplicate(dataset))
    assert type(actual.prior) is type(prior)
    assert actual.record == expected.record


def test_chi2_terms_keep_their_data(duplicate, dataset):
    term, chi2 = pr.ProfiledChi2(pr.Prior(5, 2), dataset), pr.Chi2(dataset)
    original_value = term(dataset.predictions[0])
    term.set_data(1.1 * dataset.values)
    assert duplicate(term)(dataset.predictions[0]) == term(dataset.predictions[0]) != original_value
    assert_array_equal(duplicate(chi2)(dataset.predictions), chi2(dataset.predictions))


def test_set_keeps_its_values_and_error_type(duplicate, tmp_path):
    toys.write_set(tmp_path / "Toy")
    pdf = pr.PDFSet(tmp_path / "Toy", error_type="replicas")
    assert duplicate(pdf).error_type == "replicas"
    assert_array_equal(duplicate(pdf).xf(21, 0.1, 10), pdf.xf(21, 0.1, 10))


def test_unpickled_set_is_found_by_name_and_must_be_unchanged(tmp_path, monkeypatch):
    toys.write_set(tmp_path / "old/Toy")
    state = pickle.dumps(pr.PDFSet(tmp_path / "old/Toy"))
    (tmp_path / "old").rename(tmp_path / "new")
    monkeypatch.setenv("LHAPDF_DATA_PATH", str(tmp_path / "new"))
    assert pickle.loads(state).path == tmp_path / "new/Toy"
    shutil.copy(tmp_path / "new/Toy/Toy_0001.dat", tmp_path / "new/Toy/Toy_0002.dat")
    with pytest.raises(pr.InputError, match="differs from the set Toy that was used"):
        pickle.loads(state)


def test_dataset_rejects_every_modification(dataset):
    for name in ("values", "predictions", "uncorrelated", "correlated", "covariance"):
        with pytest.raises(ValueError, match="read-only"):
            getattr(dataset, name)[0] = 1
    for name in [*inspect.signature(pr.Dataset).parameters, "misspelt"]:
        with pytest.raises(AttributeError):
            setattr(dataset, name, 1)
    with pytest.raises(TypeError):
        dataset.bins["y"] = dataset.values
    with pytest.raises(ValueError, match="read-only"):
        dataset.bins["x"][0] = 1


def test_dataset_does_not_follow_the_vectors_that_it_was_given():
    values, errors = np.array([1.0, 2]), np.array([0.1, 0.2])
    dataset = pr.Dataset(values, np.ones((3, 2)), uncorrelated=errors)
    values += 1
    errors *= 2
    assert (dataset.values.tolist(), dataset.uncorrelated.tolist()) == ([1, 2], [0.1, 0.2])
