"""The values in figures of data, compared with the input tables and direct formulae."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.stats import norm

import pdfreweight as pr
from pdfreweight import plots
from pdfreweight.model.bin_variables import get_bin_edges
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.bin_grid import theory_over_data
from pdfreweight.plots.binning import split_into_panels
from pdfreweight.plots.coverage import kinematic_coverage
from pdfreweight.plots.data_entries import list_data_figures
from pdfreweight.plots.export import iterate_panels, list_curve_rows
from pdfreweight.plots.kinematics import compute_coverage
from pdfreweight.results.comparison import Run

PRIOR = pr.Prior(1, 1, confidence_level=90)


def make_dataset(bins, name="data", slope=0.1, start=1.0, **options):
    """The data are 10% above the central prediction, whose uncertainty is `slope` of it."""
    theory = start + np.arange(len(next(iter(bins.values()))))
    predictions = np.outer([1, 1 + slope, 1 - slope], theory)
    return pr.Dataset(1.1 * theory, predictions, uncorrelated=0.1 * theory, bins=bins, name=name, **options)


def fit_dataset(bins, name="data", **options):
    return pr.profile(PRIOR, make_dataset(bins, name, **options)).datasets[0]


def read_case(directory):
    dataset = pr.read_dataset(
        directory / "data.csv", directory / "predictions.csv", bins=directory / "bins.csv"
    )
    members = dataset.predictions[:3]
    return pr.profile(PRIOR, dataset.replace(predictions=members, name="DIS"))


def test_hera_panels_have_one_process_and_q2(cases):
    result = read_case(cases / "hera-dis_CT18NNLO")
    bins, binning = result.datasets[0].bins, split_into_panels(result.datasets[0], None, 100)
    assert binning.variable.name == "x"
    assert len(binning.panels) == len(set(zip(bins["process"], bins["Q2"], strict=True)))
    assert sorted(np.concatenate([panel.rows for panel in binning.panels])) == list(range(391))
    assert binning.panels[0].titles == ("NC e⁺", "$Q^2$ = 12 GeV²")
    for panel in binning.panels:
        assert len(set(zip(bins["process"][panel.rows], bins["Q2"][panel.rows], strict=True))) == 1
        assert np.all(np.diff(bins["x"][panel.rows]) > 0)
    captions = {name: caption for name, caption, _ in list_data_figures([Run(result)], FigureOptions())}
    assert "Left out are 9 of 49 bins, with 24 of 391 points" in captions["theory-over-data-1"]
    assert "CC e⁻, Q² = 30000 GeV²" in captions["theory-over-data-1"]


def test_irregular_q2_values_are_grouped_in_decades(cases):
    fit = read_case(cases / "fpf-neutrino-dis_PDF4LHC21").datasets[0]
    panels = split_into_panels(fit, None, 100).panels
    assert sum(len(panel.rows) for panel in panels) == 355
    is_selected = (fit.bins["detector"] == "FASERv2") & (fit.bins["final_state"] == "inclusive")
    is_selected &= (fit.bins["process"] == "CC nu") & (fit.bins["Q2"] < 10)
    assert panels[0].titles[-1] == "1 < $Q^2$ < 10 GeV²"
    assert sorted(panels[0].rows) == np.flatnonzero(is_selected).tolist()


def test_fixed_target_data_are_drawn_against_q2():
    fit = fit_dataset({"x": np.repeat([0.1, 0.3], 6), "Q2": np.geomspace(5, 100, 12)})
    binning = split_into_panels(fit, None, 10)
    assert binning.variable.axis_label == "$Q^2$ [GeV²]"
    assert [panel.titles for panel in binning.panels] == [("$x$ = 0.1",), ("$x$ = 0.3",)]
    assert split_into_panels(fit, "x", 10).variable.name == "x"


def test_collision_energies_are_derived_from_y():
    x, sqrt_s = np.tile([0.01, 0.02, 0.05, 0.1], 2), np.repeat([318, 225], 4)
    fit = fit_dataset({"x": x, "Q2": np.full(8, 60.0), "y": 60 / x / sqrt_s**2})
    titles = [panel.titles[0] for panel in split_into_panels(fit, None, 10).panels]
    assert titles == [r"$\sqrt{s}$ = 318 GeV", r"$\sqrt{s}$ = 225 GeV"]


@pytest.mark.parametrize("confidence_level", [None, 95])
def test_theory_over_data_band_has_requested_confidence_level(confidence_level):
    result = pr.profile(PRIOR, make_dataset({"x": [0.1, 0.2, 0.3] * 2, "Q2": [10] * 3 + [20] * 3}))
    options, figure = confidence_level and FigureOptions(report_cl=confidence_level), Figure()
    theory_over_data(result, options=options, axes=figure)
    half_width = 0.1 * (norm.ppf(0.975) if confidence_level else 1) / norm.ppf(0.95)
    rows = [row[6:10] for row in list_curve_rows(figure) if row[0] == 2 and row[4] == "original PDFs"]
    assert_allclose(rows, [[x, *(1 + half_width * np.array([0, -1, 1])) / 1.1] for x in (0.1, 0.2, 0.3)])
    assert [figure.get_figwidth() for _ in iterate_panels(figure)] == [3.4, 3.4]
    assert figure.get_figwidth() == 7


def test_runs_share_one_figure_and_divide_each_bin():
    bins = {"eta_low": [0, 1], "eta_high": [1, 2]}
    runs = [
        Run(pr.profile(PRIOR, make_dataset(bins, slope=slope)), None, f"S{slope}") for slope in (0.1, 0.2)
    ]
    assert [name for name, _, _ in list_data_figures(runs, FigureOptions())] == ["data-1", "coverage"]
    (top,), (bottom,) = plots.data_and_theory(runs, options=FigureOptions(report_cl=90), axes=Figure())
    assert bottom.get_xlabel() == r"$\eta$"
    boxes = {area.get_label(): area.get_paths()[0].get_extents() for area in top.collections[:4]}
    first, second = (boxes[run.label] for run in runs)
    assert 0 < first.x0 < first.x1 < 0.5 < second.x0 < second.x1 < 1
    for box, slope in (first, 0.1), (second, 0.2):
        curvature = 1 + 2 * (slope / 0.1) ** 2
        centre, width = 1 + 0.1 * (1 - 1 / curvature), slope / curvature**0.5
        assert_allclose(box.intervaly, [centre - width, centre + width])
    assert top.containers[0][0].get_zorder() > max(area.get_zorder() for area in top.collections[:4])


@pytest.mark.parametrize(
    ("bins", "name", "mass", "q"),
    [
        ({"y": [1.0], "M2": [100.0], "sqrts": [7000.0]}, "data", 10, 10),
        ({"abs_eta": [1.0], "boson": ["W+"]}, "ATLAS 7 TeV", 80.4, 80.4),
        ({"y": [1.0]}, "LHCB_Z0_7TEV_Y", 91.19, 91.19),
        ({"y_low": [0.5], "y_high": [1.5], "pT": [100.0]}, "jets, 7000 GeV, pT > 20 GeV", 200, 100),
    ],
)
def test_collider_coverage_matches_leading_order_kinematics(bins, name, mass, q):
    coverage = compute_coverage(fit_dataset(bins, name))
    assert_allclose(coverage.x, mass / 7000 * np.exp([1, -1]))
    assert_allclose(coverage.q2, q**2)


def test_coverage_uses_hepdata_collision_energy(cases):
    tables = sorted(cases.glob("cms-dijets-pp-5tev_CT14nlo/original/SIG_pp_*.yaml"))
    data = pr.read_measurement(tables, systematics="uncorrelated")
    coverage = compute_coverage(fit_dataset(data.bins, labels=data.labels))
    assert coverage.x[0] == pytest.approx(2 * 65 / 5020 * np.exp(-(2.915 + 2.633) / 2))


def test_coverage_names_data_sets_without_kinematics():
    dis = make_dataset({"x_low": [0.01], "x_high": [0.04], "Q2": [10]}, "DIS")
    jets = make_dataset({"pt": [50, 60]}, "jets", start=5)
    result = pr.profile(PRIOR, [dis, jets])
    (line,) = kinematic_coverage(result, ax=Figure()).lines
    assert_allclose(line.get_xydata(), [[0.02, 10]])
    assert (
        "Not shown: jets (no collision energy" in [*list_data_figures([Run(result)], FigureOptions())][-1][1]
    )
    with pytest.raises(pr.InputError, match=r"unknown for jets \(no collision energy"):
        kinematic_coverage(pr.profile(PRIOR, jets), ax=Figure())


def test_long_names_are_complete_and_inside_figure():
    names = [f"ATLAS_TTBAR_8TEV_LJ_DIF_MTTBAR-NORM_with_a_long_suffix_{index}" for index in range(40)]
    datasets = [make_dataset({"pt": [50]}, name, start=1 + index) for index, name in enumerate(names)]
    ax = plots.dataset_chi2(pr.profile(PRIOR, datasets), ax=Figure())
    labels = ax.get_yticklabels()
    assert len(labels) == 30
    assert {label.get_text().replace("\n", "") for label in labels} < set(names)
    assert min(label.get_window_extent().x0 for label in labels) > 0


def test_scenarios_with_cuts_share_the_figure_of_all_points():
    runs = [Run(pr.profile(PRIOR, make_dataset({"pt": np.arange(1.0, count)}))) for count in (3, 5, 4)]
    captions = {name: caption for name, caption, _ in list_data_figures(runs, FigureOptions())}
    assert [name for name in captions if name.startswith("data-")] == ["data-2"]
    assert "for 4 points. Runs that fitted other points or values are not shown." in captions["data-2"]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [(r"$\frac{\mathrm{pPb}}{pp}$", r"$\mathrm{pPb}\,/\,pp$"), (r"$\frac{a-b}{a+b}$", r"$\frac{a-b}{a+b}$")],
)
def test_simple_fraction_in_value_label_is_written_on_one_line(heading, expected):
    result = pr.profile(PRIOR, make_dataset({"pt": [1, 2]}, labels={"value": heading}))
    assert plots.data_and_theory(result, axes=Figure())[0, 0].get_ylabel() == expected


def test_numbered_columns_are_edges_of_one_variable():
    fit = fit_dataset({"eta1": [0, 0.5], "eta2": [0.5, 2]}, "W 7 TeV")
    variable = split_into_panels(fit, None, 10).variable
    assert variable.axis_label == r"$\eta$"
    assert_allclose([variable.low, variable.high], [[0, 0.5], [0.5, 2]])
    assert_allclose(compute_coverage(fit).x, 80.4 / 7000 * np.exp([0.25, 1.25, -0.25, -1.25]))


@pytest.mark.parametrize("bins", [{"x1": [0.1], "x2": [0.2]}, {"y1": [0, 2], "y2": [1, 1]}])
def test_momentum_fractions_and_unordered_columns_are_not_edges(bins):
    assert [*get_bin_edges({name: np.array(column) for name, column in bins.items()})] == [*bins]


def test_coverage_of_single_data_set_is_split_by_detector():
    bins = {"detector": ["near", "far", "far"], "x": [0.1, 0.2, 0.3], "Q2": [10, 20, 30]}
    ax = kinematic_coverage(pr.profile(PRIOR, make_dataset(bins)), ax=Figure())
    assert {line.get_label(): [*line.get_xdata()] for line in ax.lines} == {"far": [0.2, 0.3], "near": [0.1]}


def test_four_sets_leave_gap_for_data_and_stay_paired_in_legend():
    bins = {"eta_low": np.arange(11), "eta_high": np.arange(1, 12)}
    result = pr.profile(PRIOR, make_dataset(bins, "ATLAS W 7 TeV"))
    runs = [Run(result, set_legend=name) for name in ("CT18", "MMHT2014", "PDF4LHC21", "NNPDF3.0")]
    (top,), _ = plots.data_and_theory(runs, axes=Figure())
    for area in top.collections[:8]:
        assert np.abs(area.get_paths()[0].vertices[:, 0] - 0.5).min() > 0.09
    top.figure.draw_without_rendering()
    columns = {text.get_text(): text.get_window_extent().x0 for text in top.figure.legends[0].texts}
    assert all(columns[run.set_label] == columns[run.label] for run in runs)


def test_panel_titles_and_tick_labels_do_not_cover_curves_or_next_row(cases):
    axes = theory_over_data(read_case(cases / "hera-dis_CT18NNLO"), axes=Figure())
    for ax in axes:
        curves = [area.central_line.get_xydata() for area in ax.collections[:2]]
        assert ax.transData.transform(np.vstack(curves))[:, 1].max() < ax.title.get_window_extent().y0
    label = next(label for label in axes[0].get_xticklabels() if label.get_text())
    assert label.get_window_extent().y0 - axes[5].bbox.y1 > 0.05 * axes[0].figure.dpi


@pytest.mark.parametrize(("dataset_count", "expected_count"), [(4, 4), (12, 12), (13, 3)])
def test_few_small_datasets_are_all_drawn(dataset_count, expected_count):
    datasets = [make_dataset({"pt": [50]}, f"set {index}", start=1 + index) for index in range(dataset_count)]
    entries = list_data_figures([Run(pr.profile(PRIOR, datasets))], FigureOptions())
    captions = {name: caption for name, caption, _ in entries}
    assert sum(name.startswith("data-") for name in captions) == expected_count
    assert ("have their own figure" in captions["dataset-chi2"]) == (expected_count < dataset_count)
