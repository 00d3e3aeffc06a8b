"""Uncertainty models, nuisance parameters, and validation of the input arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from reference import compute_dense_covariance

PRIOR = pr.Prior(5, 10)


@pytest.mark.parametrize("weights", [(1, 1, 1), (0.5, 3, 2)])
@pytest.mark.parametrize("scale", [1, 1e5], ids=["gram", "qr"])
def test_shared_systematics_match_joint_least_squares(weights, scale):
    rng = np.random.default_rng(1)
    names = [["a", "lumi", "jes"], ["jes", "b", "lumi"], ["lumi", *"cdefgh"]]
    parts = [
        toys.make_dataset_arguments(rng, n_points=n, n_sources=len(s))
        for n, s in zip((12, 9, 4), names, strict=True)
    ]
    parts[1]["covariance"] = 0.05 * (np.eye(9) + 0.5)
    parts[0]["correlated"][:, 1] *= scale
    data = [pr.Dataset(**p, source_names=s, weight=w) for p, s, w in zip(parts, names, weights, strict=True)]
    result = pr.profile(PRIOR, data, "linear")

    systematic_names = result.nuisances.names
    assert sorted(systematic_names) == sorted(set().union(*names))
    priors = [10] * 5 + [
        np.mean([w for w, s in zip(weights, names, strict=True) if name in s]) for name in systematic_names
    ]
    rows, targets = [np.diag(np.sqrt(priors))], [np.zeros(len(priors))]
    for part, part_names, weight in zip(parts, names, weights, strict=True):
        y = part["predictions"]
        design = np.zeros((y.shape[1], len(priors)))
        design[:, :5] = (y[1::2] - y[2::2]).T / 2
        design[:, [5 + systematic_names.index(name) for name in part_names]] = -part["correlated"]
        cholesky_factor = np.linalg.cholesky(
            (np.diag(part["uncorrelated"] ** 2) + part.get("covariance", 0)) / weight
        )
        rows.append(np.linalg.solve(cholesky_factor, design))
        targets.append(np.linalg.solve(cholesky_factor, part["values"] - y[0]))
    matrix, target = np.vstack(rows), np.concatenate(targets)
    solution, (minimum,), *_ = np.linalg.lstsq(matrix, target, rcond=None)
    assert_allclose(np.r_[result.w, result.nuisances.values], solution, atol=1e-9)
    assert_allclose(result.nuisances.errors, np.linalg.norm(np.linalg.pinv(matrix), axis=1)[5:], rtol=1e-8)
    assert result.chi2_after + result.penalty == pytest.approx(minimum, rel=1e-9)
    assert result.chi2_before == pytest.approx(np.linalg.lstsq(matrix[5:, 5:], target[5:], rcond=None)[1][0])
    assert "jes" in result.verdict.notes[0]


def test_duplicate_dataset_with_unnamed_systematics_equals_weight_two():
    data = toys.make_dataset_arguments(np.random.default_rng(2))
    # Identical points are rejected, so the duplicate has other units, which leaves its chi2 unchanged.
    duplicate = {key: 2 * array for key, array in data.items()}
    twice = pr.profile(PRIOR, [pr.Dataset(**data), pr.Dataset(**duplicate)])
    weighted = pr.profile(PRIOR, pr.Dataset(**data, weight=2))
    assert_allclose(twice.mixing_matrix, weighted.mixing_matrix, atol=1e-10)
    assert twice.chi2_after == pytest.approx(weighted.chi2_after)
    assert weighted.chi2_after == pytest.approx(2 * weighted.datasets[0].chi2_after)


@pytest.mark.parametrize("n_sources", [3, 30])
def test_nuisance_parameters_and_pulls_sum_to_chi2(n_sources):
    data = toys.make_dataset_arguments(np.random.default_rng(3), n_sources=n_sources)
    result = pr.profile(PRIOR, pr.Dataset(**data))
    fit, s = result.datasets[0], result.nuisances.values
    assert_allclose(
        s,
        data["correlated"].T
        @ np.linalg.solve(compute_dense_covariance(data), fit.theory_after - data["values"]),
    )
    assert_allclose(fit.shifted_data, data["values"] + data["correlated"] @ s)
    assert fit.pulls @ fit.pulls + s @ s == pytest.approx(result.chi2_after)


def test_systematic_shift_moves_data_towards_prediction():
    result = pr.profile(pr.Prior(1, 1), pr.Dataset([11], [[10], [10], [10]], uncorrelated=1, correlated=[1]))
    assert result.datasets[0].shifted_data[0] == pytest.approx(10.5)
    assert result.nuisances.values[0] == pytest.approx(-0.5)


@pytest.mark.parametrize("multiplicative", [["lumi"], [False, True, False], "lumi"])
def test_multiplicative_systematics_scale_with_central_prediction(multiplicative):
    data = toys.make_dataset_arguments(np.random.default_rng(4), offset=2)
    result = pr.profile(
        PRIOR, pr.Dataset(**data, source_names=["a", "lumi", "b"], multiplicative=multiplicative)
    )
    data["correlated"][:, 1] *= data["predictions"][0] / data["values"]
    assert_allclose(result.w, pr.profile(PRIOR, pr.Dataset(**data)).w)


def test_indefinite_covariance_is_rejected_unless_projected():
    covariance = np.array([[1, 0.9, 0.9], [0.9, 1, 0.6], [0.9, 0.6, 1]])
    arguments = {
        "values": [1, 2, 0],
        "predictions": np.zeros((3, 3)),
        "covariance": covariance,
        "name": "CMS",
    }
    with pytest.raises(pr.InputError, match="'CMS'.*not positive definite.*negative variance.*project"):
        pr.profile(pr.Prior(1, 1), pr.Dataset(**arguments))
    result = pr.profile(pr.Prior(1, 1), pr.Dataset(**arguments, project=True))
    values, vectors = np.linalg.eigh(covariance)
    assert result.chi2_before == pytest.approx(np.sum((vectors.T @ [1, 2, 0])[1:] ** 2 / values[1:]))
    assert "projected out" in result.verdict.notes[0]


def test_projected_normalised_spectrum_equals_dropping_one_bin():
    predictions = toys.make_predictions(np.random.default_rng(5), n_points=6)
    predictions /= predictions.sum(axis=1, keepdims=True)
    values = predictions[3]
    covariance = (np.diag(values) - np.outer(values, values)) / 1e4
    with pytest.raises(pr.InputError, match="normalised spectrum"):
        pr.profile(PRIOR, pr.Dataset(values, predictions, covariance=covariance))
    projected = pr.profile(PRIOR, pr.Dataset(values, predictions, covariance=covariance, project=True))
    truncated = pr.profile(PRIOR, pr.Dataset(values[1:], predictions[:, 1:], covariance=covariance[1:, 1:]))
    assert_allclose(projected.w, truncated.w, atol=1e-9)


def test_strided_arrays_are_not_copied_and_layout_does_not_affect_result():
    data = toys.make_dataset_arguments(np.random.default_rng(6), n_points=20)
    part = {key: array[:, 2:9] if key == "predictions" else array[2:9] for key, array in data.items()}
    sliced = pr.Dataset(**part)
    assert np.shares_memory(sliced.predictions, data["predictions"])
    for layout in (np.asfortranarray, np.ndarray.tolist, lambda array: np.flip(np.flip(array).copy())):
        other = pr.Dataset(**{key: layout(array) for key, array in part.items()})
        assert_allclose(pr.profile(PRIOR, other).w, pr.profile(PRIOR, sliced).w)


def replace_entry(array, index, value):
    changed = np.array(array)
    changed[index] = value
    return changed


VALID_ARGUMENTS = toys.make_dataset_arguments(np.random.default_rng(7))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictions": VALID_ARGUMENTS["predictions"].T}, "look transposed"),
        ({"predictions": VALID_ARGUMENTS["predictions"][:9]}, "has 9 members, but the set has 11"),
        (
            {"predictions": VALID_ARGUMENTS["predictions"][:, :5]},
            "12 points, but its predictions have 11 members and 5",
        ),
        ({"predictions": VALID_ARGUMENTS["predictions"][0]}, r"shape \(members, points\)"),
        (
            {"predictions": replace_entry(VALID_ARGUMENTS["predictions"], (4, 2), np.nan)},
            "NaN at member 4, point 2",
        ),
        ({"values": replace_entry(VALID_ARGUMENTS["values"], 3, np.inf)}, "an infinity at point 3"),
        ({"values": ["a"] * 12}, "real numbers"),
        ({"values": VALID_ARGUMENTS["values"] * 1j}, "complex"),
        ({"values": np.ma.masked_greater(VALID_ARGUMENTS["values"], 10)}, "masked"),
        ({"values": []}, "no points"),
        ({"uncorrelated": replace_entry(VALID_ARGUMENTS["uncorrelated"], 1, -1)}, "point 1 .* error -1"),
        ({"uncorrelated": replace_entry(VALID_ARGUMENTS["uncorrelated"], 1, np.nan)}, "point 1 .* error nan"),
        (
            {"uncorrelated": replace_entry(VALID_ARGUMENTS["uncorrelated"], 1, 0), "correlated": None},
            "point 1 .* error of zero",
        ),
        ({"uncorrelated": 0}, "12 points with no uncorrelated error but only 3"),
        ({"uncorrelated": np.ones(4)}, "12 points but 4 uncorrelated"),
        ({"uncorrelated": 1e-9, "correlated": None}, "more precise than the prior"),
        ({"uncorrelated": 1e-200, "correlated": None}, "overflows"),
        ({"uncorrelated": None, "correlated": None}, "has no errors"),
        ({"correlated": VALID_ARGUMENTS["correlated"].T}, "look transposed"),
        (
            {"correlated": replace_entry(VALID_ARGUMENTS["correlated"], (5, 1), np.nan)},
            "NaN at point 5, source 1",
        ),
        ({"covariance": np.eye(3)}, r"shape \(3, 3\)"),
        ({"covariance": np.tril(np.ones((12, 12)))}, "not symmetric"),
        ({"covariance": replace_entry(np.eye(12), (7, 2), np.nan)}, "NaN at row 7, column 2"),
        ({"covariance": replace_entry(np.eye(12), (2, 2), np.inf)}, "an infinity at row 2"),
        ({"covariance": -np.eye(12)}, "negative variance"),
        ({"source_names": ["a", "b"]}, "3 correlated sources but 2"),
        ({"source_names": ["a", "b", "a"]}, "two correlated sources named 'a'"),
        ({"multiplicative": ["lumi"]}, "'lumi', which is neither"),
        ({"multiplicative": True, "values": np.zeros(12)}, "no relative size"),
        ({"weight": 0}, "weight must be positive"),
    ],
)
def test_invalid_dataset_arguments_are_rejected(change, message):
    with pytest.raises(pr.InputError, match=message):
        pr.profile(PRIOR, pr.Dataset(**VALID_ARGUMENTS | change))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pr.Prior(5), "tolerance is not known"),
        (lambda: pr.Prior(5, -1), "finite and positive"),
        (lambda: pr.Prior(5, np.nan), "finite and positive"),
        (lambda: pr.Prior(5, [1, 2, 3]), "3 values of delta_chi2, but 10"),
        (lambda: pr.Prior(1, 1, steps=[1, 0]), "not zero"),
        (lambda: pr.Prior(0, 1), "number of eigenvectors is 0"),
        (lambda: pr.Prior(delta_chi2=1, n_members=4), "in pairs"),
        (lambda: pr.profile(PRIOR, [], "cubic"), "needs the steps"),
        (lambda: pr.profile(PRIOR, [], "quartic"), "linear, quadratic, cubic"),
        (lambda: pr.profile([], PRIOR), "must be a Prior"),
        (lambda: pr.profile(PRIOR, []).apply(np.ones((3, 11))), "looks transposed"),
        (lambda: pr.profile(PRIOR, []).apply(np.full(11, np.nan)), "NaN"),
    ],
)
def test_invalid_prior_and_profile_arguments_are_rejected(call, message):
    with pytest.raises(pr.InputError, match=message):
        call()
