"""The values in diagnostic figures, compared with direct formulae, refits and written sets."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.integrate import quad

import pdfreweight as pr
from pdfreweight import plots, studies
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.diagnostic_entries import list_diagnostic_figures
from pdfreweight.results.comparison import Run

X = np.array([1e-3, 0.01, 0.1, 0.3])
TOLERANCE, SIGMA, SYSTEMATIC_NAMES = 4, 0.5, ["lumi", "jes", "pileup"]
NAMES, ROW_SLICES = ["jets", "W"], [slice(0, 4), slice(4, 10)]
_random = np.random.default_rng(1)
SLOPES, BETA, RESIDUAL = (_random.normal(size=shape) for shape in [(10, 2), (10, 3), 10])
THEORY = 10 + np.array([0 * RESIDUAL, *(sign * slope for slope in SLOPES.T for sign in (1, -1))])


def get_line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def get_y_tick_labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def solve_least_squares(tolerance=TOLERANCE, rows=slice(None)):
    """Return the two eigenvector coordinates and three nuisance parameters, and their covariance."""
    design = np.hstack([SLOPES, -BETA])[rows] / SIGMA
    covariance = np.linalg.inv(design.T @ design + np.diag([tolerance, tolerance, 1, 1, 1]))
    return -covariance @ design.T @ RESIDUAL[rows] / SIGMA, covariance


def compute_chi2(w, rows=slice(None)):
    residual, beta = (RESIDUAL + SLOPES @ w)[rows], BETA[rows]
    return residual @ np.linalg.solve(SIGMA**2 * np.eye(len(beta)) + beta @ beta.T, residual)


def make_datasets(share_systematics=True):
    names = SYSTEMATIC_NAMES if share_systematics else ()
    return [
        pr.Dataset(
            10 - RESIDUAL[rows],
            THEORY[:, rows],
            uncorrelated=SIGMA,
            correlated=BETA[rows],
            source_names=names,
            name=name,
        )
        for name, rows in zip(NAMES, ROW_SLICES, strict=True)
    ]


@pytest.fixture(scope="module")
def result():
    return pr.profile(pr.Prior(2, TOLERANCE), make_datasets(), "linear")


@pytest.mark.parametrize("max_count", [3, 2])
def test_nuisance_pulls_match_joint_fit(result, max_count):
    fitted, covariance = solve_least_squares()
    values, errors = fitted[2:], np.sqrt(np.diag(covariance))[2:]
    pulls = values / np.sqrt(1 - errors**2)
    order = np.argsort(-np.abs(pulls))[:max_count]
    ax = plots.nuisance_pulls(result, most=max_count, ax=Figure())
    points, _, (bars,) = ax.containers[0]
    printed = [float(text.get_text().replace("\N{MINUS SIGN}", "-")) for text in ax.texts[1:]]
    assert_allclose(printed, pulls[order], atol=0.05)
    assert get_y_tick_labels(ax) == list(np.array(SYSTEMATIC_NAMES)[order])
    assert_allclose(np.array(points.get_data(), float), [values[order], ax.get_yticks()])
    assert_allclose(np.array(bars.get_segments())[..., 0], np.c_[values - errors, values + errors][order])


def test_point_impacts_match_leave_one_out_fits(result):
    fitted, covariance = solve_least_squares()
    displacements = [(solve_least_squares(rows=np.arange(10) != i)[0] - fitted)[:2] for i in range(10)]
    shifts = np.sqrt(
        [
            displacement @ np.linalg.solve(TOLERANCE * covariance[:2, :2], displacement)
            for displacement in displacements
        ]
    )
    ax = plots.point_impacts(result, studies.point_impacts(result), ax=Figure())
    for name, rows in zip(NAMES, ROW_SLICES, strict=True):
        assert_allclose(get_line(ax, name).get_data(), [np.arange(1, 11)[rows], shifts[rows]])


def test_tolerance_scan_matches_refits_in_ascending_order(result):
    left, right = plots.tolerance_scan(result, studies.scan_tolerance(result, [100, 1, 10]), axes=Figure())
    lines = get_line(left, "New data"), get_line(left, "PDF penalty"), right.lines[0]
    for i, tolerance in enumerate([1, 10, 100]):
        fitted, covariance = solve_least_squares(tolerance)
        w, variances = fitted[:2], np.diag(SLOPES @ (tolerance * covariance[:2, :2]) @ SLOPES.T)
        expected = compute_chi2(w), tolerance * w @ w, np.median(np.sqrt(variances / (SLOPES**2).sum(axis=1)))
        assert_allclose([line.get_xydata()[i] for line in lines], [(tolerance, y) for y in expected])


def test_dataset_chi2_is_per_point_and_unweighted():
    jets, bosons = make_datasets(share_systematics=False)
    result = pr.profile(pr.Prior(2, TOLERANCE), [jets.replace(weight=3), bosons], "linear")
    ax = plots.dataset_chi2(result, ax=Figure())
    assert get_y_tick_labels(ax) == NAMES[::-1]  # ranked by chi2
    for when, w in ("original PDFs", np.zeros(2)), ("original PDFs + jets, W", result.w):
        assert_allclose(
            get_line(ax, when).get_data(),
            [[compute_chi2(w, ROW_SLICES[1]) / 6, compute_chi2(w, ROW_SLICES[0]) / 4], ax.get_yticks()],
        )


def test_alpha_density_matches_normalised_likelihood(real_sets):
    pdf = pr.PDFSet("NNPDF30_nlo_as_0118")
    gluon = pdf.xf(21, np.geomspace(1e-3, 0.3, 10), 100)
    values, errors = gluon[0] * (1 + 0.04 * RESIDUAL), 0.02 * gluon[0]
    replica_chi2 = (((gluon[1:] - values) / errors) ** 2).sum(axis=1)

    def compute_likelihood(alpha):
        return np.exp(-replica_chi2 / (2 * alpha**2)).sum() / alpha**10

    result = pr.reweight(pdf.prior(), pr.Dataset(values, gluon, uncorrelated=errors))
    alpha, density = plots.alpha_density(result, ax=Figure()).lines[0].get_data()
    norm = quad(compute_likelihood, 0.1, 100, points=[1, 5], epsabs=0)[0]
    assert_allclose(density, [compute_likelihood(a) / norm for a in alpha], rtol=1e-6)
    assert quad(compute_likelihood, alpha[0], alpha[-1], epsabs=0)[0] > 0.99 * norm


@pytest.fixture
def dijets(cases, real_sets):
    case = cases / "cms-dijets-pp-5tev_CT14nlo"
    return case / "data.csv", case / "predictions.csv"


@pytest.mark.parametrize(("flavour", "pdg_id"), [(None, 21), ("ubar", -2)])
def test_correlation_map_matches_cosine_between_gradients(command, dijets, tmp_path, flavour, pdg_id):
    inputs = "--pdf", "CT14nlo", "--data", dijets[0], "--theory", dijets[1]
    command("profile", *inputs, "--study", "sensitivity", "--q", 50, "--out", tmp_path)
    loaded = pr.load(tmp_path)
    x = np.array(loaded.studies["sensitivity"][0]["x"])
    members = np.loadtxt(dijets[1], delimiter=",", skiprows=1).T, pr.PDFSet("CT14nlo").xf(pdg_id, x, 50)
    points, partons = (d / np.linalg.norm(d, axis=0) for d in (m[1::2] - m[2::2] for m in members))
    mesh = plots.correlation_map(loaded, flavour=flavour, ax=Figure()).collections[0]
    assert_allclose(mesh.get_array(), points.T @ partons, atol=5.1e-4)  # three decimals are stored
    corners = np.array(mesh.get_coordinates())
    assert_allclose(corners[:, 0, 1], np.arange(86) + 0.5)
    assert np.all((corners[0, :-1, 0] < x) & (x < corners[0, 1:, 0]))


def assert_plot_matches_written_set(output_directory, name, confidence_level):
    """Compare the gluon's plotted central value and band with those of the set in `output_directory`."""
    written_set = pr.PDFSet(output_directory / name)
    expected = written_set.uncertainty(written_set.xf(21, X, 100), confidence_level)
    (ax,) = plots.distributions(
        pr.load(output_directory),
        flavours="g",
        kind="absolute",
        x=X,
        axes=Figure(),
        report_cl=confidence_level,
    )
    assert_allclose(
        next(line for line in ax.lines if line.get_gid() == "after").get_ydata(), expected.central, rtol=1e-6
    )
    outline = ax.collections[-1].get_paths()[0].vertices
    band_edges = np.array([np.sort(outline[outline[:, 0] == x, 1])[[0, -1]] for x in X])
    assert_allclose(band_edges.T - expected.central, [-expected.minus, expected.plus], rtol=1e-4)


@pytest.mark.parametrize("role", ["fitted", "uncertainty", "fixed"])
def test_joint_result_plots_first_set(command, dijets, tmp_path, role):
    other_set_arguments = (
        "--other-set",
        "CT14nlo",
        "--other-role",
        role,
        "--other-delta-chi2",
        30,
        "--other-theory",
        dijets[1],
    )
    inputs = "--pdf", "CT14nlo", "--data", dijets[0], "--theory", dijets[1]
    command("profile", *inputs, *other_set_arguments, "--name", "New", "--out", tmp_path)
    assert_plot_matches_written_set(tmp_path, "New", 90)


@pytest.mark.parametrize(
    ("kind", "pdf", "options", "confidence_level"),
    [
        ("replicas", "CT14nlo", ["--replicas", 20], 90),
        ("symmetric", "CT14nlo", [], 90),
        ("rescaled", "CT14nlo", ["--confidence-level", 68], 90),
        ("hessian", "NNPDF30_nlo_as_0118", ["--eigenvectors", 10], 68.268949),
    ],
)
def test_conversion_plots_new_set_at_requested_confidence_level(
    command, real_sets, tmp_path, kind, pdf, options, confidence_level
):
    command("convert", kind, "--pdf", pdf, *options, "--name", "New", "--out", tmp_path)
    assert_plot_matches_written_set(tmp_path, "New", confidence_level)


def test_nuisance_pulls_of_four_runs_fit_page_and_omit_tags():
    names = [f"source {index}@2d59ab" for index in range(40)]
    shifts = np.random.default_rng(2).normal(size=(10, 40))
    data = pr.Dataset(10 - RESIDUAL, THEORY, uncorrelated=SIGMA, correlated=shifts, source_names=names)
    result = pr.profile(pr.Prior(2, TOLERANCE), data)
    ax = plots.nuisance_pulls([Run(result, scenario=name) for name in "ABCD"], ax=Figure())
    assert len(get_y_tick_labels(ax)) == 15
    assert set(get_y_tick_labels(ax)) < {f"source {index}" for index in range(40)}
    assert ax.figure.get_figheight() < 6


def test_figures_of_first_run_name_its_scenario(real_sets):
    pdf = pr.PDFSet("CT14nlo")
    gluon = pdf.xf(21, X, 100)
    data = pr.Dataset(1.01 * gluon[0], gluon, uncorrelated=0.01 * gluon[0])
    result = pr.profile(pdf.prior(10), data)
    result.studies["point_impacts"] = studies.point_impacts(result)._asdict()
    result.studies["sensitivity"] = [studies.sensitivity(pdf, data)._asdict() | {"points": [0, 1, 2, 3]}]
    runs = [Run(result, scenario=name, set_legend="CT18") for name in ("near", "far")]
    figures = {name: draw for name, _, draw in list_diagnostic_figures(runs, FigureOptions())}
    for name in "point-impacts", "sensitivity", "correlations":
        assert figures[name]().texts[0].get_text().startswith("CT18 + near")
