"""Overlaid runs, the options of figures, and the reasons for omitted figures."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import pdfreweight as pr
from pdfreweight import plots
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.labels import format_units, get_run_labels
from pdfreweight.plots.pdf_entries import list_pdf_figures
from pdfreweight.results.comparison import Run

X = np.array([1e-3, 0.01, 0.1])


def create_run(set_name, relative_error=0.01, scenario=None):
    pdf = pr.PDFSet(set_name)
    gluon = pdf.xf(21, X, 100)
    data = pr.Dataset(1.01 * gluon[0], gluon, uncorrelated=relative_error * gluon[0], name="jets")
    return Run(pr.profile(pdf.prior(10), data), pdf, scenario)


def get_curves(ax, gid):
    return [line.get_ydata() for line in ax.lines if line.get_gid() == gid]


def get_legend_texts(ax):
    return [text.get_text() for text in ax.figure.legends[0].texts]


def compute_hessian_error(values):
    return np.linalg.norm(values[1::2] - values[2::2], axis=0) / 2


@pytest.fixture(scope="module")
def runs(real_sets):
    return [create_run("CT14nlo"), create_run("MMHT2014nlo68cl")]


def test_uncertainty_ratio_of_each_set_matches_hessian_formula(runs):
    (ax,) = plots.distributions(runs, flavours="s+sbar", kind="uncertainty_ratio", x=X, axes=Figure())
    for curve, (result, pdf, *_) in zip(get_curves(ax, "after"), runs, strict=True):
        old = pdf.xf(3, X, 100) + pdf.xf(-3, X, 100)
        assert_allclose(curve, compute_hessian_error(result.apply(old)) / compute_hessian_error(old))
    assert get_legend_texts(ax) == ["CT14nlo + jets", "MMHT2014nlo68cl + jets"]


def test_sets_of_different_confidence_levels_are_drawn_at_one_sigma(runs):
    (ax,) = plots.distributions(runs, flavours="g", kind="uncertainty", x=X, axes=Figure())
    for curve, run, sigma_count in zip(get_curves(ax, "before"), runs, [1.644854, 1], strict=True):
        gluon = run.pdf.xf(21, X, 100)
        assert_allclose(curve, 100 * compute_hessian_error(gluon) / gluon[0] / sigma_count, rtol=1e-3)


def test_scenarios_share_original_band_and_take_options(runs):
    scenarios = [runs[0], runs[0]._replace(scenario="upgrade")]
    options = {"x_range": [0.01, 0.5], "y_range": [0.7, 1.2], "legend": "$1 run", "set_legend": "CT14"}
    (ax,) = plots.distributions(scenarios, flavours="g", axes=Figure(), collaboration="CMS", **options)
    assert get_legend_texts(ax) == ["CT14", r"\$1 run", "CT14 + upgrade"]
    assert len(get_curves(ax, "before")) == 1
    assert_allclose([*ax.get_xlim(), *ax.get_ylim()], [0.01, 0.5, 0.7, 1.2])
    assert [text.get_text() for text in ax.figure.texts] == ["$Q$ = 100 GeV, 68% CL", "CMS"]


def test_y_range_covers_wide_strange_band_but_not_its_divergence(runs):
    (ax,) = plots.distributions(runs[0], q=1.4, flavours="s", axes=Figure(), report_cl=90)
    (_, low, high), (bottom, top) = ax.collections[0].band, ax.get_ylim()
    assert np.median(high - low) > 1
    assert 0.25 <= np.mean((low > bottom) & (high < top)) < 1


def test_default_x_range_ends_where_uncertainty_exceeds_value(runs):
    (ax,) = plots.distributions(runs[0], flavours="ubar", axes=Figure(), report_cl=90)
    ubar = runs[0].pdf.xf(-2, np.array([0.9, 1]) * ax.get_xlim()[1], 100)
    assert [*(compute_hessian_error(ubar) > ubar[0])] == [False, True]


def test_default_x_range_of_ratio_starts_above_zero_of_gluon(real_sets):
    run = create_run("EPPS21nlo_CT18Anlo_Pb208")
    (ax,) = plots.distributions(run, q=1.3, flavours="g", axes=Figure())
    assert run.pdf.xf(21, 1e-4, 1.3)[0] < 0 < run.pdf.xf(21, ax.get_xlim()[0], 1.3)[0]


def test_identical_labels_are_made_unique(runs):
    assert [labels.after for labels in get_run_labels(runs[:1] * 2)] == [
        "CT14nlo + jets",
        "CT14nlo + jets (2)",
    ]


def test_runs_share_each_figure_and_scales_are_named(runs):
    names = [name for name, _, _ in list_pdf_figures(runs, FigureOptions())]
    assert names == [name for name, _, _ in list_pdf_figures(runs[:1], FigureOptions())]
    entries = {name: entry for name, *entry in list_pdf_figures(runs, FigureOptions(q=[1.1, 10, 0.1]))}
    assert "Not every run is shown: CT14nlo covers Q from 1.295" in entries["pdf-values-q1.1"][0]
    assert "Not every run" not in entries["pdf-values-q10"][0]
    with pytest.raises(pr.InputError, match=r"CT14nlo covers Q .*; MMHT2014nlo68cl covers Q"):
        entries["pdf-ratios-q0.1"][1]()


def test_nuclear_figure_without_baseline_gives_reason(real_sets):
    run = create_run("EPPS21nlo_CT18Anlo_Pb208")
    draw = {name: draw for name, _, draw in list_pdf_figures([run], FigureOptions())}["nuclear-modifications"]
    with pytest.raises(pr.InputError, match="install CT18ANLO, or give `proton_set`"):
        draw()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x_range": [0.1, 0.01]}, "lower limit and then a higher one"),
        ({"y_range": 1}, "lower limit and then a higher one"),
        ({"x_range": [0.1, 2]}, "x cannot exceed 1"),
        ({"x_range": [1e-20, 0.1]}, "CT14nlo starts at x = 1e-09"),
        ({"report_cl": 0.68}, "percentage"),
        ({"legend": ["a", "b", "c"]}, "3 values for 2 runs"),
        ({"panel_files": True}, "no meaning for a single figure"),
        ({"scan": []}, "belongs to one result"),
    ],
)
def test_invalid_option_is_rejected(runs, options, message):
    with pytest.raises(pr.InputError, match=message):
        plots.distributions(runs, axes=Figure(), **options)


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("DSIG/DPT [PB/GEV]", "DSIG/DPT [pb/GeV]"),
        ("Q**2 IN GEV**2", "Q**2 IN GeV²"),
        ("SIG IN FB", "SIG IN fb"),
        ("P PB --> JET X, A(FB) GEVX", "P PB --> JET X, A(FB) GEVX"),
    ],
)
def test_format_units(heading, expected):
    assert format_units(heading) == expected


def test_only_first_of_four_sets_is_filled(runs):
    four_runs = [runs[0]._replace(set_legend=name) for name in "ABCD"]
    (ax,) = plots.distributions(four_runs, flavours="g", x=X, axes=Figure())
    assert [area.get_facecolor()[:, 3].any() for area in ax.collections] == [True, False, False, False]
