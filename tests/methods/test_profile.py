"""The minimum and the new members, compared with the formulae of the papers minimised by MINUIT."""

import numpy as np
import pytest
from iminuit import Minuit
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from reference import Model

parametrize_seed = pytest.mark.parametrize("seed", range(6))


@parametrize_seed
@pytest.mark.parametrize("kind", ["linear", "quadratic", "dynamic", "cubic"])
def test_minimum_and_hessian_match_minuit(seed, kind):
    rng = np.random.default_rng(seed)
    data = toys.make_dataset_arguments(rng, curvature=0.2, offset=1)
    delta_chi2 = rng.uniform(8, 12, 10) if kind in ("dynamic", "cubic") else 10
    steps = rng.uniform(2.8, 3.4, 10) if kind == "cubic" else None
    result = pr.profile(
        pr.Prior(5, delta_chi2, steps=steps), pr.Dataset(**data), "linear" if kind == "linear" else None
    )
    assert result.approx == kind.replace("dynamic", "quadratic")

    model = Model(data, delta_chi2, steps, linear=kind == "linear")
    minuit = Minuit(model.compute_chi2, np.zeros(5))
    minuit.tol = 1e-9
    minuit.strategy = 2
    minuit.migrad().migrad().hesse()
    assert_allclose(result.w, minuit.values, atol=1e-6)
    assert_allclose(result.hessian, np.linalg.inv(minuit.covariance), atol=2e-3 * result.hessian.max())
    assert result.chi2_after + result.penalty == pytest.approx(minuit.fval, rel=1e-10)
    assert result.chi2_before == pytest.approx(model.compute_chi2(np.zeros(5)), rel=1e-12)
    assert_allclose(result.datasets[0].theory_after, model.predict(result.w), rtol=1e-13)


@parametrize_seed
def test_new_members_lie_at_first_tolerance_crossing(seed):
    rng = np.random.default_rng(seed)
    data, steps = toys.make_dataset_arguments(rng, curvature=0.5, offset=1), rng.uniform(2.9, 3.3, 10)
    result = pr.profile(pr.Prior(5, 10, steps=steps), pr.Dataset(**data))
    model = Model(data, 10, steps)
    in_new_basis = result.rotation @ result.hessian @ result.rotation.T
    assert_allclose(in_new_basis, np.diag(np.diag(in_new_basis)), atol=1e-10)
    for member, row in enumerate(result.mixing_matrix[1:]):
        step = model.compute_w(row) - result.w
        assert_allclose(
            step / np.linalg.norm(step), (-1) ** member * result.rotation[member // 2], atol=1e-10
        )
        chi2_increase = np.array(
            [model.compute_chi2(result.w + t * step) for t in np.linspace(0, 1, 50)]
        ) - model.compute_chi2(result.w)
        assert chi2_increase[-1] == pytest.approx(10, rel=1e-9)
        assert chi2_increase[:-1].max() < 10


def test_new_member_does_not_cross_chi2_barrier():
    # y = w^2 = 1 has minima near +1 and -1, with a barrier between them that is higher than the tolerance.
    data = pr.Dataset([1.0], [[0.0], [1.05], [0.95]], uncorrelated=0.3)
    result = pr.profile(pr.Prior(1, 1), data, "quadratic")
    member_coordinates = result.mixing_matrix[:, 1] - result.mixing_matrix[:, 2]
    assert np.all(member_coordinates > 0.5)


def test_minimiser_escapes_initial_saddle_point():
    data = pr.Dataset([1.0], [[0.0], [1.0], [1.0]], uncorrelated=0.1)
    result = pr.profile(pr.Prior(1, 1), data, "quadratic")
    assert result.w[0] == pytest.approx(np.sqrt(1 - 0.005))


@parametrize_seed
def test_unequal_tolerances_use_epump_rule_or_new_delta_chi2(seed):
    rng = np.random.default_rng(seed)
    data, delta_chi2 = toys.make_dataset_arguments(rng), rng.uniform(1, 50, 10)
    t = np.diag(np.sqrt(delta_chi2).reshape(-1, 2).mean(axis=1))
    model = Model(data, delta_chi2, linear=True)
    inverse = np.linalg.inv(t @ t + model.d.T @ model.inverse_covariance @ model.d)
    for new_delta_chi2, expected in [(None, t @ inverse @ t), (7, 7 * inverse)]:
        result = pr.profile(
            pr.Prior(5, delta_chi2), pr.Dataset(**data), "linear", new_delta_chi2=new_delta_chi2
        )
        assert_allclose(result.covariance, expected, atol=1e-12)
        errors = np.sqrt(np.diag(model.d @ expected @ model.d.T))
        assert_allclose(result.uncertainty(data["predictions"]).symmetric, errors, rtol=1e-10)
    assert any("rotated" in note for note in result.verdict.notes)


def test_degenerate_eigenvalues_give_minimal_rotation():
    slope = np.array([1.0, 0.3, 0.2, 0.0])
    result = pr.profile(
        pr.Prior(4, 1, error_type="symmhessian"), pr.Dataset([0], np.r_[0, slope][:, None], uncorrelated=1)
    )
    # The smallest rotation that takes the first axis to the constrained direction.
    a, b = np.eye(4)[0], slope / np.linalg.norm(slope)
    minimal_rotation = np.eye(4) - np.outer(a + b, a + b) / (1 + a @ b) + 2 * np.outer(a, b)
    assert_allclose(result.rotation, minimal_rotation, atol=1e-12)
    assert result.largest_rotation == pytest.approx(np.degrees(np.arccos(a @ b)))


@pytest.mark.parametrize(("ratio", "replaced"), [(1.9, []), (2.1, [0]), (0.45, [0])])
def test_cubic_is_replaced_only_if_not_monotonic_between_members(ratio, replaced):
    result = pr.profile(pr.Prior(1, 10, steps=[ratio, -1]), [])
    assert result.replaced_cubics == replaced
    assert any("half-parabolas" in note for note in result.verdict.notes) == bool(replaced)


def test_cubic_is_replaced_if_minimum_is_beyond_turning_point():
    # y = z, with the members at z = 1.5 and -1. The cubic has its maximum at z = 2.33; the data are at z = 4.
    result = pr.profile(
        pr.Prior(1, 10, steps=[1.5, -1]), pr.Dataset([4.0], [[0], [1.5], [-1]], uncorrelated=0.1)
    )
    assert result.replaced_cubics == [0]
    z = 4 * 100 / (100 + 10 / 1.5**2)
    assert result.datasets[0].theory_after[0] == pytest.approx(z)
    assert result.penalty == pytest.approx(10 * (z / 1.5) ** 2)
    # The data are 4 / 1.25 = 3.2 standard deviations of the linearised set away: p = 0.0014.
    assert result.verdict.penalty_p_value == pytest.approx(0.0014, rel=0.1)
    assert result.verdict.trust == "caution"


def test_non_convergence_raises_convergence_error():
    data = toys.make_dataset(np.random.default_rng(0), curvature=1, offset=3)
    with pytest.raises(pr.ConvergenceError, match="no minimum was found in 1 Newton"):
        pr.profile(pr.Prior(5, 1), data, approx="quadratic", max_iterations=1)


def test_unfitted_members_preserve_offset_from_central_member():
    rng = np.random.default_rng(0)
    data = toys.make_dataset_arguments(rng)
    predictions = data["predictions"]
    result = pr.profile(pr.Prior(3, 10, error_type="hessian+as", n_members=11), pr.Dataset(**data))
    new = result.apply(predictions)
    assert_allclose(new[7:] - new[0], predictions[7:] - predictions[0], atol=1e-13)
    fitted_only = pr.profile(pr.Prior(3, 10), pr.Dataset(**data | {"predictions": predictions[:7]}))
    assert_allclose(new[:7], fitted_only.apply(predictions[:7]))
    assert_allclose(result.uncertainty(predictions[:7]), fitted_only.uncertainty(predictions[:7]))
    assert result.apply(np.ones((11, 2, 3))).shape == (11, 2, 3)


def test_summary_renders_as_text_and_escaped_html():
    data = pr.Dataset([12.5, 9.0], [[10, 9], [11, 9], [9, 9]], uncorrelated=0.25, name="<b>&\x1b[2J")
    result = pr.profile(
        pr.Prior(1, 4), [data, pr.Dataset([1], [[1], [1], [1]], uncorrelated=1, weight=2)], "linear"
    )
    assert repr(result).splitlines() == [
        "Hessian reweighting, linear, 1 direction",
        "  tolerance       4 (given by the user), global-fit convention",
        "  chi2 per point  33.33 -> 1.33  (3 points)",
        "    <b>& [2J      50.00 -> 2.00  (2 points)",
        "    data set 2    0.00 -> 0.00  (1 point, weight 2)",
        "  penalty         16 = 4 x tolerance",
        "  minimum         beyond the error members (largest shift 2.00)",
        "  chi2 / dof      5.9 / 3 with PDF uncertainty, p = 0.12 (0.3 partial, 5.5 PDF)",
        "                  100.0 / 3 without PDF uncertainty, p = 1.6e-21",
        "  input           p = 0.12 for chi2, with the PDF uncertainty included",
        "  agreement       p = 0.016 for the penalty",
        "  approximation   gap of 0.00 of the new uncertainties",
        "  verdict         caution",
        "                  - only 1.6% of consistent experiments have so large a penalty: the data are in",
        "                    tension with the original fit, and a refit may differ",
    ]
    assert "&lt;b&gt;&amp;" in result._repr_html_()
    assert "<b>&" not in result._repr_html_()
