"""The adapters, in real iminuit and pyhf fits."""

import copy
import math
import pickle
from typing import Annotated

import numpy as np
import pyhf
import pytest
from iminuit import Minuit
from iminuit.cost import NormalConstraint, UnbinnedNLL
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from pdfreweight.frameworks.minuit import ProfiledCost
from pdfreweight.frameworks.pyhf import add_pdf_modifiers, nuisances

# pyhf validates with an interface that jsonschema has deprecated.
pytestmark = pytest.mark.filterwarnings("ignore:.*jsonschema.*:DeprecationWarning")

PRIOR = pr.Prior(5, 4)
ARGUMENTS = toys.make_dataset_arguments(np.random.default_rng(0))
DATA, Y, X = pr.Dataset(**ARGUMENTS), ARGUMENTS["predictions"], np.linspace(-1, 1, 12)


def evaluate_model(mass, tilt):
    return Y[0] * np.exp(0.1 * (mass - 80)) + tilt * X


def evaluate_gradient(mass, tilt):
    return [0.1 * evaluate_model(mass, 0), X]


def make_cost(function=evaluate_model, **options):
    return ProfiledCost(pr.ProfiledChi2(PRIOR, DATA), function, **options)


@pytest.mark.parametrize("grad", [None, evaluate_gradient])
@pytest.mark.parametrize("order", [1, -1])
def test_minuit_fit_matches_profile(grad, order):
    cost = make_cost(grad=grad)
    first, second = [cost, NormalConstraint("tilt", 0.3, 0.2)][::order]
    minuit = Minuit(first + second, mass=80, tilt=0)
    minuit.tol = 1e-6
    minuit.migrad().hesse()
    parameters = [pr.Parameter("mass", 80, 0.2), pr.Parameter("tilt", 0, 0.2, prior=(0.3, 0.2))]
    expected = pr.profile(pr.Prior(5, 1), DATA, "linear", parameters=parameters, model=evaluate_model)
    assert (minuit.valid, cost.has_grad, minuit.ndof, cost.errordef) == (True, bool(grad), 11, 1)
    assert minuit.ngrad > 0 or grad is None
    for name, fitted in expected.parameters.items():
        assert minuit.values[name] == pytest.approx(fitted.value, abs=1e-4)
        assert minuit.errors[name] == pytest.approx(fitted.error, rel=1e-3)
    assert_allclose(cost.w(*minuit.values["mass", "tilt"]), expected.w, atol=1e-4)


def test_likelihood_is_doubled_in_cost_sum():
    likelihood = UnbinnedNLL([79.0, 82.0], lambda x, mass: np.exp(-((x - mass) ** 2) / 2))
    assert (likelihood + make_cost())(80, 1) == pytest.approx(1 + 4 + make_cost()(80, 1))


def test_gradient_matches_finite_differences():
    buffer = np.empty(12)
    point, cost = np.array([80.5, 0.3]), make_cost()
    expected = [(cost(*point + step) - cost(*point - step)) / 2e-5 for step in 1e-5 * np.eye(2)]
    for other in (
        cost,
        make_cost(grad=evaluate_gradient),
        make_cost(lambda m, t: np.positive(evaluate_model(m, t), out=buffer)),
    ):
        assert_allclose(other.grad(*point), expected, rtol=1e-7)
    small_scale_cost = make_cost(
        lambda *x: evaluate_model(80 + 1e9 * x[0], x[1]), name=["c", "tilt"], steps={"c": 1e-13}
    )
    assert small_scale_cost.grad(0.5e-9, 0.3)[0] == pytest.approx(1e9 * expected[0])


def test_finite_differences_respect_annotated_limits():
    def evaluate_bounded_model(tilt: Annotated[float, 0:1]):
        assert tilt >= 0
        return evaluate_model(80, tilt)

    assert Minuit(make_cost(evaluate_bounded_model), tilt=0.5).limits["tilt"] == (0, 1)
    assert make_cost(evaluate_bounded_model).grad(0)[0] == pytest.approx(
        make_cost(grad=evaluate_gradient).grad(80, 0)[1]
    )


@pytest.mark.parametrize("options", [{}, {"steps": {"a": 1e-6}}, {"grad": lambda a: [Y[0] / 2 / np.sqrt(a)]}])
def test_migrad_recovers_from_step_outside_domain(options):
    arguments = []

    def evaluate_root_model(a):
        arguments.append(a)
        return np.sqrt(a) * Y[0]

    cost = make_cost(evaluate_root_model, **options)
    cost.term.set_data(0.5 * Y[0])
    with np.errstate(invalid="ignore"):
        minuit = Minuit(cost, a=3).migrad()
        assert min(arguments) < 0
        assert math.isnan(cost(-1))
    assert minuit.valid
    assert minuit.values["a"] == pytest.approx(0.25, rel=1e-2)


@pytest.mark.parametrize(
    ("compute_root", "options"),
    [
        (math.sqrt, {}),  # raises ValueError for b < 0
        (np.sqrt, {"steps": {"a": 1e-6}}),
        (math.sqrt, {"grad": lambda a, b: [Y[0], np.full(12, np.inf)]}),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value encountered in sqrt")
def test_parameter_fixed_at_domain_boundary(compute_root, options):
    cost = make_cost(lambda a, b: a * Y[0] + compute_root(b) * X, **options)
    cost.term.set_data(1.02 * Y[0])
    minuit = Minuit(cost, a=1, b=0)
    minuit.fixed["b"] = True
    assert minuit.migrad().hesse().valid
    assert minuit.values["a"] == pytest.approx(1.02, rel=1e-3)


def test_model_is_evaluated_within_minuit_limits():
    cost = make_cost(lambda b: Y[0] + math.sqrt(b) ** 2 * X)
    cost.term.set_data(Y[0] - X)
    minuit = Minuit(cost, b=1)
    minuit.limits["b"] = 0, None
    assert minuit.migrad().values["b"] == pytest.approx(0, abs=1e-4)


def test_points_with_infinite_uncertainty_are_not_counted():
    data = pr.Dataset(Y[0], Y, uncorrelated=[np.inf] + [1] * 11)
    cost = ProfiledCost(pr.ProfiledChi2(PRIOR, data), evaluate_model)
    assert (cost.ndata, cost(80, 0)) == (11, 0)


def test_pickled_term_keeps_its_unit():
    term = pr.ProfiledChi2(PRIOR, DATA, unit="chi2")
    assert pickle.loads(pickle.dumps(term))(Y[0]) == term(Y[0]) > pr.ProfiledChi2(PRIOR, DATA)(Y[0])


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda cost: pickle.loads(pickle.dumps(cost))])
def test_copied_cost_is_equal_and_independent(duplicate):
    cost = make_cost(name=["m", "t"], steps={"m": 0.5})
    copied = duplicate(cost)
    expected_value, expected_gradient = cost(80.5, 0.3), cost.grad(80.5, 0.3)
    cost.term.set_data(2 * Y[0])
    assert copied(80.5, 0.3) == pytest.approx(expected_value)
    assert_allclose(copied.grad(80.5, 0.3), expected_gradient)
    assert Minuit(copied, 80, 0).parameters == ("m", "t")


def test_pulls_have_unit_width():
    random, cost, pulls = np.random.default_rng(1), make_cost(), []
    for _ in range(1000):
        pdfs = random.normal(size=5) @ (Y[1::2] - Y[2::2]) / 2
        noise = ARGUMENTS["uncorrelated"] * random.normal(size=12)
        cost.term.set_data(
            evaluate_model(80.2, 0.5) + pdfs + noise + ARGUMENTS["correlated"] @ random.normal(size=3)
        )
        minuit = Minuit(cost, mass=80, tilt=0).migrad().hesse()
        pulls.append((np.array(minuit.values) - [80.2, 0.5]) / minuit.errors)
    assert_allclose(np.mean(pulls, axis=0), 0, atol=3 / np.sqrt(1000))
    assert_allclose(np.std(pulls, axis=0), 1, atol=3 / np.sqrt(2000))


@pytest.mark.parametrize(
    ("invalid_call", "message"),
    [
        (lambda: make_cost(lambda *x: Y[0]), "names no parameters"),
        (lambda: pr.ProfiledChi2(PRIOR, DATA, unit="68"), "chi2 or sigma"),
        (lambda: make_cost(name=["a", "a"]), "one unique name"),
        (lambda: make_cost(steps={"m": 1}), "any of mass, tilt"),
        (lambda: make_cost()([80, 0]), "one number for each"),
        (lambda: make_cost(lambda a: Y[0, :3])(1), r"shape \(12,\)"),
        (lambda: make_cost()(np.nan, 0), "not finite at mass = nan"),
        (
            lambda: make_cost(grad=lambda *x: np.transpose(evaluate_gradient(*x))).grad(80, 0),
            r"shape \(2, 12\)",
        ),
    ],
)
def test_profiled_cost_rejects_invalid_model(invalid_call, message):
    with pytest.raises(pr.InputError, match=message):
        invalid_call()


def make_workspace(nominal, observed=None):
    """Build a workspace with two channels that share the PDFs."""
    channel_slices = {"low": slice(5), "high": slice(5, None)}
    mu = {"name": "mu", "type": "normfactor", "data": None}
    observed = nominal if observed is None else observed
    return {
        "channels": [
            {"name": name, "samples": [{"name": "W", "data": nominal[bins].tolist(), "modifiers": [mu]}]}
            for name, bins in channel_slices.items()
        ],
        "observations": [
            {"name": name, "data": observed[bins].tolist()} for name, bins in channel_slices.items()
        ],
        "measurements": [
            {"name": "m", "config": {"poi": "mu", "parameters": [{"name": "mu", "fixed": True}]}}
        ],
        "version": "1.0.0",
    }


def split_by_channel(yields):
    return {("low", "W"): yields[:, :5], ("high", "W"): yields[:, 5:]}


def fit_with_pyhf(workspace, names):
    """Return the fitted values and their covariance.

    The Hessian uses a step of 0.1, because rounding dominates the steps of HESSE at 1e6 counts.
    """
    likelihood = workspace.model()
    data, rows = workspace.data(likelihood), [likelihood.config.par_slice(name).start for name in names]
    start = likelihood.config.suggested_init(), likelihood.config.suggested_bounds()
    best_fit = pyhf.optimize.minuit_optimizer(tolerance=0.01).minimize(
        pyhf.infer.mle.twice_nll, data, likelihood, *start, fixed_vals=[(likelihood.config.poi_index, 1)]
    )
    steps = 0.1 * np.eye(len(best_fit))[rows]

    def compute_nll(step):
        return -likelihood.logpdf(best_fit + step, data)[0]

    hessian = [
        [compute_nll(a + b) - compute_nll(a - b) - compute_nll(b - a) + compute_nll(-a - b) for a in steps]
        for b in steps
    ]
    return best_fit[rows], np.linalg.inv(np.array(hessian) / 0.2**2)


@pytest.mark.parametrize("is_profiled", [False, True])
@pytest.mark.parametrize(
    "prior",
    [pr.Prior(3, 100), pr.Prior(3, [4, 9, 30, 20, 2, 3]), pr.Prior(3, [4, 30, 2], error_type="symmhessian")],
    ids=["pairs", "dynamic", "symmetric"],
)
def test_pyhf_fit_matches_profile(prior, is_profiled):
    random = np.random.default_rng(2)
    old = toys.make_dataset(random, n_eigenvectors=3)
    old = pr.Dataset(old.values, old.predictions[: prior.n_members], uncorrelated=np.ones(12))
    yields = 1e6 + 4e3 * toys.make_predictions(random, 3)[: prior.n_members]
    observed = np.round(yields[0] + 0.8 * (yields[1] - yields[0]) + 1e3 * random.normal(size=12))
    counts = pr.Dataset(observed, yields, uncorrelated=np.sqrt(observed))
    expected = pr.profile(prior, [old, counts] if is_profiled else counts, "linear", new_delta_chi2=1)

    source = pr.profile(prior, old, "linear", new_delta_chi2=7) if is_profiled else prior
    workspace = add_pdf_modifiers(
        pyhf.Workspace(make_workspace(yields[0], observed)), source, split_by_channel(yields), unit="chi2"
    )
    scales = nuisances(source, unit="chi2")
    values, covariance = fit_with_pyhf(workspace, scales)

    # Both in the old coordinates w, for an increase of 1 in chi2.
    to_w = np.diag(1 / np.array([*scales.values()]))
    if is_profiled:
        is_paired = prior.n_members == 7
        coordinates = np.vstack([np.zeros(3), np.kron(np.eye(3), [[1], [-1]] if is_paired else 1)])
        to_w = to_w @ (source.apply(coordinates)[1 :: 1 + is_paired] - source.w)
    errors = np.sqrt(np.diag(expected.covariance))
    assert abs(expected.w / errors).max() > 2
    assert_allclose((values @ to_w + (source.w if is_profiled else 0) - expected.w) / errors, 0, atol=0.01)
    assert_allclose(
        (to_w.T @ covariance @ to_w - expected.covariance) / np.outer(errors, errors), 0, atol=0.01
    )


@pytest.mark.parametrize("options", [{}, {"unit": "chi2"}])
def test_from_fit_of_pyhf_result_matches_profile(options, tmp_path, open_in_lhapdf):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", info={"ErrorConfLevel": 90}))
    prior, gluon = pdf.prior([4, 9, 30, 20]), pdf.xf(21, np.geomspace(1e-3, 0.5, 12), 10)
    yields = 1e6 + 2e4 * gluon / gluon[0]
    observed = np.round(0.5 * (yields[0] + yields[1]))
    workspace = add_pdf_modifiers(
        make_workspace(yields[0], observed), prior, split_by_channel(yields), **options
    )
    scales = nuisances(prior, **options)
    values, covariance = fit_with_pyhf(pyhf.Workspace(workspace), scales)
    converted = pr.convert.from_fit(pdf, values / [*scales.values()], covariance, approx="linear")
    counts = pr.Dataset(observed, yields, uncorrelated=np.sqrt(observed))
    expected = pr.profile(prior if options else pdf.prior(1.6448536**2), counts, "linear")
    assert_allclose(converted.apply(gluon)[0], expected.apply(gluon)[0], rtol=1e-3)
    assert_allclose(converted.uncertainty(gluon).symmetric, expected.uncertainty(gluon).symmetric, rtol=0.01)
    converted.write(pdf, tmp_path / "New")
    written = open_in_lhapdf(tmp_path / "New")
    written_error = written.uncertainty([member.xfxQ(21, 1e-3, 10) for member in written.mkPDFs()]).errsymm
    assert written_error == pytest.approx(expected.uncertainty(gluon).symmetric[0] / 1.6448536, rel=0.01)


def test_samples_that_share_a_modifier_list_get_their_own_modifiers():
    yields, prior = 1e3 + toys.make_predictions(np.random.default_rng(0), 3), pr.Prior(3, 1)
    expected = add_pdf_modifiers(make_workspace(yields[0]), prior, split_by_channel(yields))
    workspace = make_workspace(yields[0])
    workspace["channels"][1]["samples"][0]["modifiers"] = get_first_sample(workspace)["modifiers"]
    assert add_pdf_modifiers(workspace, prior, split_by_channel(yields)) == expected


def get_first_sample(workspace):
    return workspace["channels"][0]["samples"][0]


def compute_pdf_uncertainty(workspace):
    sample = get_first_sample(workspace)
    upper_yields = [
        modifier["data"]["hi_data"] for modifier in sample["modifiers"] if "pdf" in modifier["name"]
    ]
    return np.linalg.norm(np.subtract(upper_yields, sample["data"]), axis=0)


def test_sigma_unit_for_hessian_set_and_compressed_replicas(tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "Toy", 11, {"ErrorConfLevel": 90}))
    workspace = add_pdf_modifiers(
        make_workspace(3 * Y[0]), pdf, split_by_channel(Y), unit="sigma", relative=True
    )
    assert_allclose(
        compute_pdf_uncertainty(workspace), 3 * np.linalg.norm(Y[1::2] - Y[2::2], axis=0)[:5] / 2 / 1.6448536
    )

    compressed = pr.convert.compress(pr.Prior(10, error_type="replicas"), Y, max_variance_lost=1e-9)
    workspace = add_pdf_modifiers(make_workspace(Y[0]), compressed, split_by_channel(Y), unit="sigma")
    assert_allclose(compute_pdf_uncertainty(workspace), Y[1:, :5].std(axis=0, ddof=1), rtol=1e-6)


@pytest.mark.parametrize("new_delta_chi2", [None, 1])
@pytest.mark.parametrize("source_type", ["set", "prior", "result"])
def test_default_modifiers_give_uncertainty_at_one_sigma_with_baseline(source_type, new_delta_chi2, tmp_path):
    pdf = pr.PDFSet(toys.write_set(tmp_path / "EPPS16nlo_CT14nlo_Pb208", 97, {"ErrorConfLevel": 90}))
    result = pr.profile(pdf.prior(), toys.make_gluon_dataset(pdf), "linear", new_delta_chi2=new_delta_chi2)
    source = {"set": pdf, "prior": pdf.prior(), "result": result}[source_type]
    yields = pdf.xf(21, np.geomspace(1e-3, 0.5, 12), 10)
    workspace = add_pdf_modifiers(make_workspace(yields[0]), source, split_by_channel(yields))
    assert len(nuisances(source)) == 48
    assert_allclose(
        compute_pdf_uncertainty(workspace), source.uncertainty(yields, 68.268949).symmetric[:5], rtol=1e-6
    )


def test_existing_modifiers_are_rescaled_in_copy():
    spec, result = make_workspace(Y[0]), pr.profile(PRIOR, DATA)
    shape = {"hi_data": [*1.1 * Y[0, :5]], "lo_data": [*0.8 * Y[0, :5]]}
    get_first_sample(spec)["modifiers"] += [
        {"name": "jes", "type": "histosys", "data": shape},
        {"name": "mc", "type": "staterror", "data": [*0.01 * Y[0, :5]]},
    ]
    before, central = copy.deepcopy(spec), result.datasets[0].theory_after[:5]
    changed = add_pdf_modifiers(spec, result, {("low", "W"): Y[:, :5]})
    _, jes, mc = get_first_sample(changed)["modifiers"][:3]
    assert spec == before
    assert changed["channels"][1] == before["channels"][1]
    actual = [get_first_sample(changed)["data"], jes["data"]["hi_data"], jes["data"]["lo_data"], mc["data"]]
    assert_allclose(actual, np.outer([1, 1.1, 0.8, 0.01], central))


def test_bounds_are_widened_in_model_specification():
    spec = add_pdf_modifiers(
        {"channels": make_workspace(Y[0])["channels"]}, pr.Prior(5, 100), split_by_channel(Y), unit="chi2"
    )
    config = pyhf.Model(spec).config
    assert list(config.suggested_bounds()[config.par_slice("pdf_1").start]) == [-20, 20]


@pytest.mark.parametrize("prior", [pr.Prior(4, 4, error_type="hessian+as"), pr.Prior(4, 4, n_members=11)])
@pytest.mark.parametrize("is_profiled", [False, True])
def test_unfitted_members_require_drop_unfitted(prior, is_profiled):
    source = (
        pr.profile(prior, pr.Dataset(Y[0], Y, uncorrelated=np.full(12, 1e5)), "linear")
        if is_profiled
        else prior
    )
    with pytest.raises(pr.InputError, match="members 9 to 10 .* drop_unfitted"):
        add_pdf_modifiers(make_workspace(Y[0]), source, split_by_channel(Y))
    workspace = add_pdf_modifiers(make_workspace(Y[0]), source, split_by_channel(Y), drop_unfitted=True)
    assert_allclose(compute_pdf_uncertainty(workspace), np.linalg.norm(Y[1:9:2] - Y[2:9:2], axis=0)[:5] / 2)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"source": pr.Prior(10, error_type="replicas")}, "replica set has no eigenvectors"),
        ({"source": pr.profile(pr.Prior(5, np.arange(1, 11)), DATA), "unit": "chi2"}, "new_delta_chi2"),
        ({"unit": "Sigma"}, "chi2 or sigma"),
        ({"yields": {"W": Y}}, "it has .*'low', 'W'"),
        ({"yields": {("low", "W"): Y}}, r"channel low, sample W: .*\(members, 5\)"),
        ({"yields": split_by_channel(Y[:7])}, "channel low, sample W: .*11"),
        ({"yields": split_by_channel(2 * Y)}, "relative=True"),
        ({"yields": split_by_channel(Y - Y[0]), "relative": True}, "member 0 has a yield of 0"),
        ({"workspace": {}}, "not a pyhf workspace"),
        ({"workspace": add_pdf_modifiers(make_workspace(Y[0]), PRIOR, split_by_channel(Y))}, "already has"),
    ],
)
def test_add_pdf_modifiers_rejects_invalid_arguments(overrides, message):
    with pytest.raises(pr.InputError, match=message):
        add_pdf_modifiers(
            **{"workspace": make_workspace(Y[0]), "source": PRIOR, "yields": split_by_channel(Y)} | overrides
        )
