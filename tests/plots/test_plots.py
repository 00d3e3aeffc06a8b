"""The values in figures, compared with the written set and direct formulae."""

import io
import sys

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight import plots, studies
from pdfreweight.model.quantities import nuclear
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots import catalogue
from pdfreweight.plots.labels import describe_conditions
from pdfreweight.results.comparison import Run

X = np.array([1e-3, 0.01, 0.1, 0.3])
PREDICTIONS = np.array([[10.0, 20], [11, 22], [9, 18]])
DATA = pr.Dataset([11, 21], PREDICTIONS, uncorrelated=1)


def get_curve(ax, name):
    return next(line for line in ax.lines if line.get_gid() == name).get_ydata()


@pytest.fixture(scope="module")
def dijets(cases, real_sets):
    case, pdf = cases / "cms-dijets-pp-5tev_CT14nlo", pr.PDFSet("CT14nlo")
    tables = sorted((case / "original").glob("*.yaml"))
    data = pr.read_dataset(tables, case / "predictions.csv", systematics="uncorrelated")
    return pdf, data, pr.profile(pdf.prior(), data)


@pytest.fixture(scope="module")
def lead_208(cases, real_sets):
    case, pdf = cases / "cms-dijets-ppb-ratio-5tev_EPPS21", pr.PDFSet("EPPS21nlo_CT18Anlo_Pb208")
    return pdf, pr.profile(pdf.prior(), pr.read_dataset(case / "data.csv", case / "predictions.csv"))


def test_distributions_match_written_set(dijets, tmp_path):
    pdf, _, result = dijets
    result.write(pdf, tmp_path / "New")
    old, new = (
        pdf_set.xf(np.array([[21], [1], [2]]), X, 100) for pdf_set in (pdf, pr.PDFSet(tmp_path / "New"))
    )
    (ratio,) = plots.distributions(result, pdf, 100, "g", x=X, axes=Figure())
    assert_allclose(get_curve(ratio, "after"), new[0, 0] / old[0, 0], rtol=1e-6)
    ax = Figure().subplots()
    plots.distributions(result, pdf, 100, "d/u", kind="uncertainty", x=X, axes=ax, report_cl=90)
    d_over_u = new[:, 1] / new[:, 2]
    error = np.linalg.norm(d_over_u[1::2] - d_over_u[2::2], axis=0) / 2
    assert_allclose(get_curve(ax, "after"), 100 * error / d_over_u[0], rtol=1e-5)
    assert ax.get_legend().get_title().get_text() == "$Q$ = 100 GeV, 90% CL"
    assert describe_conditions(result) == "90% CL, Δχ² = 100"


def test_gluon_luminosity_matches_integral(dijets):
    pdf, _, result = dijets
    (ax,) = plots.luminosities(result, pdf, 13000, "gg", kind="absolute", masses=[125, 1000], axes=Figure())
    tau = (125 / 13000) ** 2
    x = tau ** ((np.arange(2000) + 0.5) / 2000)
    integral = -np.log(tau) * np.mean(pdf.xf(21, x, 125)[0] * pdf.xf(21, tau / x, 125)[0]) / tau
    assert get_curve(ax, "before")[0] == pytest.approx(integral / 13000**2, rel=1e-3)


def test_bound_proton_inverts_isospin_mixing(lead_208, dijets):
    (pdf, result), free_proton = lead_208, dijets[0]
    (ax,) = plots.nuclear_modifications(result, pdf, 10, "u", baseline=free_proton, x=X, axes=Figure())
    up, down = pdf.xf(2, X, 10)[0], pdf.xf(1, X, 10)[0]
    assert_allclose(
        get_curve(ax, "before"), (82 * up - 126 * down) / (82 - 126) / free_proton.xf(2, X, 10)[0]
    )


def test_ratio_is_nan_at_pole(lead_208):
    (ax,) = plots.distributions(lead_208[1], lead_208[0], 1.3, "g", axes=Figure())
    assert np.isnan(get_curve(ax, "after")).sum() == 1


def test_data_and_theory_has_labelled_panel_per_bin(dijets):
    _, data, result = dijets
    tops, bottoms = plots.data_and_theory(result, axes=Figure())
    assert [ax.get_title() for ax in tops[[0, 4]]] == [
        r"55 < $p_T^\mathrm{ave}$ < 75 GeV",
        r"$p_T^\mathrm{ave}$ > 150 GeV",
    ]
    assert {ax.get_yscale() for ax in tops} == {"log"}
    assert bottoms[0].get_xlabel() == r"$\eta_{\mathrm{dijet}}$"
    ratios = np.concatenate([get_curve(ax, "after")[::2] for ax in bottoms])
    assert_allclose(ratios, result.apply(data.predictions)[0] / data.values)
    (bottom,) = plots.data_and_theory(result, lower="ratio", x="point", axes=Figure())[1]
    assert_allclose(get_curve(bottom, "after")[::2], result.apply(data.predictions)[0] / data.predictions[0])


def test_invalid_tex_and_names_are_escaped(dijets):
    pdf, data, _ = dijets
    result = pr.profile(pdf.prior(), data.replace(name="$5 or $6", labels={"value": r"$\frac{a$"}))
    figure = Figure()
    assert plots.data_and_theory(result, axes=figure)[0, 0].get_ylabel() == r"\$\frac{a\$"
    assert figure.texts[0].get_text().startswith(r"\$5 or \$6")
    figure.draw_without_rendering()


def test_study_plots_contain_study_values(dijets):
    pdf, data, result = dijets
    gluon = pdf.xf(21, 0.3, 100)
    lagrange, sensitivity = studies.lagrange_scan(result, gluon), studies.sensitivity(pdf, data)
    weights = studies.scan_weight(result, [0.5, 2])
    events = pr.scan_luminosity(pdf.prior(), data.predictions, [1e4, 1e6], gluon)
    for ax, expected in [
        (plots.lagrange_scan(result, lagrange, ax=Figure()), lagrange.total),
        (plots.l2_sensitivity(result, sensitivity, ax=Figure()), sensitivity.l2[0]),
        (plots.weight_scan(result, weights, axes=Figure()).flat[1], [row.error_ratio for row in weights]),
        (plots.luminosity_scan(result, events, ax=Figure()), events.error_ratio),
        (plots.eigenvector_shifts(result, ax=Figure()), result.w),
    ]:
        plotted_values = [np.array(line.get_ydata(), float) for line in ax.lines]
        assert any(len(y) == len(expected) and np.allclose(y, expected) for y in plotted_values), (
            ax.get_ylabel()
        )


def test_tolerance_curve_matches_refit(dijets):
    pdf, data, result = dijets
    scan, gluon = studies.scan_tolerance(result, [10, 100]), pdf.xf(21, X, 100)
    (ax,) = plots.distributions(result, pdf, 100, 21, x=X, scan=scan, axes=Figure())
    assert_allclose(get_curve(ax, "Δχ² = 10"), pr.profile(pdf.prior(10), data).apply(gluon)[0] / gluon[0])
    assert "Δχ² = 100" not in [line.get_gid() for line in ax.lines]


def test_method_comparison_plots_central_member_of_each_method(dijets):
    pdf, data, result = dijets
    methods, gluon = studies.compare_methods(pdf.prior(), data, replicas=5000), pdf.xf(21, X, 100)
    (ax,) = plots.method_comparison(result, pdf, x=X, methods=methods, axes=Figure())
    assert_allclose(
        get_curve(ax, "linear"), pr.profile(pdf.prior(), data, "linear").apply(gluon)[0] / gluon[0]
    )
    mean = pr.reweight(pdf.prior(), data, replicas=5000).statistics(gluon).mean.value
    assert_allclose(get_curve(ax, "Giele-Keller"), mean / gluon[0])
    assert len(get_curve(ax, "chi-squared weights (unusable)")) == len(X)


def test_baseline_members_are_divided_by_matching_proton_members(lead_208, real_sets, monkeypatch):
    (pdf, result), free_proton = lead_208, pr.PDFSet("CT18NNLO")  # has as many members as the actual baseline
    monkeypatch.setitem(nuclear._BASELINES, "EPPS21nlo_CT18Anlo_", free_proton.name)
    (ax,) = plots.nuclear_modifications(
        result, pdf, 10, "u", bound_proton=False, x=X[2:3], axes=Figure(), report_cl=90
    )
    nucleons = (82 * free_proton.xf(2, X[2], 10) + 126 * free_proton.xf(1, X[2], 10)) / 208
    ratio = pdf.xf(2, X[2], 10) / np.r_[np.full(49, nucleons[0]), nucleons[1:]]
    offsets = (ratio[1:] - ratio[0]).reshape(-1, 2)
    top = ratio[0] + np.linalg.norm(offsets.max(axis=1).clip(0))
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(top)


def test_shifted_data_errors_exclude_correlated_systematics():
    predictions = np.full((3, 2), 10.0)
    data = pr.Dataset([11, 12], predictions, uncorrelated=0.6, covariance=0.64 * np.eye(2), correlated=[1, 1])
    (top,), (bottom,) = plots.data_and_theory(pr.profile(pr.Prior(1, 1), data), lower="pull", axes=Figure())
    _, shifted = top.containers  # by s = -(1 + 2) / (1 + 2)
    bars = np.array(shifted[2][0].get_segments())
    assert_allclose(shifted[0].get_ydata().astype(float), [10, 11])
    assert_allclose(bars[:, :, 1], [[9, 11], [10, 12]])  # also where the pull is 0
    assert_allclose(get_curve(bottom, "pull")[::2], [0, -1], atol=1e-12)


def test_replica_plots_use_weights(real_sets):
    pdf = pr.PDFSet("NNPDF30_nlo_as_0118")
    gluon = pdf.xf(21, X, 100)
    value, error = 1.02 * gluon[0, 2:], 0.03 * gluon[0, 2:]
    result = pr.reweight(pdf.prior(), pr.Dataset(value, gluon[:, 2:], uncorrelated=error))
    chi2 = (((gluon[1:, 2:] - value) / error) ** 2).sum(axis=1)
    weights = np.exp(-chi2 / 2) / np.exp(-chi2 / 2).mean()
    (ax,) = plots.distributions(result, pdf, 100, "g", kind="absolute", x=X, axes=Figure())
    assert_allclose(get_curve(ax, "after"), weights @ gluon[1:] / 100)
    assert_allclose(plots.weights_against_chi2(result, ax=Figure()).lines[0].get_data(), [chi2 / 2, weights])
    counts, edges, _ = plots.weight_distribution(result, ax=Figure()).patches[0].get_data()
    assert counts.sum() == 100
    assert counts[20:].sum() == np.sum(weights >= edges[20])


def test_large_result_has_bounded_figures_and_preserves_rcparams():
    random, settings = np.random.default_rng(1), dict(mpl.rcParams.copy())
    datasets = [
        pr.Dataset(np.full(n, 10.0), random.normal(10, 1, (5, n)), uncorrelated=1, correlated=np.ones(n))
        for n in [50_000] + [2] * 199
    ]
    specs = catalogue.list_figures([Run(pr.profile(pr.Prior(2, 1), datasets))], FigureOptions())
    assert len({spec.name for spec in specs}) == len(specs) == 6
    assert "30 largest of 200" in specs[0].caption
    assert "1,000 evenly spaced points of 50,000" in specs[1].caption
    lines = [line for spec in specs for ax in spec.draw().axes for line in ax.lines]
    assert max(len(line.get_xdata()) for line in lines) <= 3000
    assert dict(mpl.rcParams.copy()) == settings


def test_missing_matplotlib_error_names_extra(dijets, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(pr.Error, match=r"pip install '\.\[plot\]'"):
        plots.eigenvector_shifts(dijets[2])


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda: plots.distributions(pr.Prior(1, 1)), "expected a result, got Prior"),
        (lambda: plots.dataset_chi2(pr.convert.compress(pr.Prior(1, 1), PREDICTIONS)), "result with data"),
        (lambda: plots.alpha_density(pr.profile(pr.Prior(1, 1), DATA)), "replica weights.*got ProfileResult"),
    ],
)
def test_plot_rejects_result_of_wrong_type(plot, message):
    with pytest.raises(pr.InputError, match=message):
        plot()


def test_tight_bounding_box_moves_header_with_panels():
    """Jupyter saves figures with `bbox_inches="tight"`, which shifts the origin of the figure."""
    result = pr.profile(pr.Prior(1, 1), DATA)
    figure = plots.data_and_theory(result, axes=Figure())[0, 0].figure

    def measure_drawn_extent(**options):
        buffer = io.BytesIO()
        figure.savefig(buffer, format="png", dpi=100, **options)
        buffer.seek(0)
        is_drawn = imread(buffer)[..., :3].min(axis=-1) < 1
        return np.ptp(np.argwhere(is_drawn), axis=0)

    assert_allclose(measure_drawn_extent(bbox_inches="tight", pad_inches=1), measure_drawn_extent(), atol=2)
