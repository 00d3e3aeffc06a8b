"""The layout, ticks, fonts and exports that all figures share."""

import io

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from pdfreweight.plots.export import CURVE_COLUMNS, iterate_panels, list_curve_rows
from pdfreweight.plots.style import AxesGrid, Band, draw_band, draw_reference_line, set_log_scale
from pdfreweight.plots.ticks import compute_minor_ticks, list_tick_labels

X = np.array([1.0, 2, 3])


def create_grid(panel_count, label="run"):
    grid = AxesGrid(Figure(), panel_count)
    for i, ax in enumerate(grid.axes.flat):
        draw_band(ax, X, Band(X, X - 1, X + 2), f"{label} {i}", i)
        ax.set(xlabel="x", ylabel="y")
    grid.add_legend("Q = 100 GeV", "ATLAS Preliminary")
    return grid


def test_saved_figure_embeds_truetype_and_preserves_rcparams():
    file = io.BytesIO()
    create_grid(1).ax.figure.savefig(file, format="pdf")
    assert b"/FontFile2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()
    assert mpl.rcParams["pdf.fonttype"] == 3


def test_all_panels_and_each_panel_fit_their_column():
    grid = create_grid(3, "PDF4LHC21_40_pdfas + ATLAS W, Z")
    figure = grid.ax.figure

    def check_contents_fit(width):
        assert figure.get_figwidth() == width
        contents = figure.get_tightbbox()
        assert (contents.min >= 0).all()
        assert (contents.max <= figure.get_size_inches()).all()

    numbers = []
    for number in iterate_panels(figure):
        numbers.append(number)
        check_contents_fit(3.4)
        assert [ax for ax in figure.axes if ax.get_visible()] == [grid.axes[0, number - 1]]
        assert [text.get_text()[-1] for text in figure.legends[0].texts] == [str(number - 1)]
    assert numbers == [1, 2, 3]
    check_contents_fit(7.0)
    assert len(figure.legends[0].texts) == 3


@pytest.mark.parametrize(
    ("limits", "is_log", "labels", "first_minor_ticks"),
    [
        ((1e-3, 1), True, ["10⁻³", "10⁻²", "10⁻¹", "1"], [1e-3, 2e-3]),
        ((0.008, 0.8), True, ["10⁻²", "10⁻¹"], [0.008, 0.009]),
        ((10, 5000), True, ["10", "100", "1000"], [10, 20]),
        ((0.94, 1.11), False, ["0.95", "1.00", "1.05", "1.10"], [0.94, 0.95]),
        ((1000.01, 1000.07), False, ["1000.02", "1000.04", "1000.06"], [1000.01, 1000.015]),
        ((0, 5.5e6), False, ["0", "2\N{MULTIPLICATION SIGN}10⁶", "4\N{MULTIPLICATION SIGN}10⁶"], [0, 5e5]),
    ],
)
def test_ticks_of_one_axis_have_one_format(limits, is_log, labels, first_minor_ticks):
    ax = AxesGrid(Figure()).ax
    ax.set_ylim(limits)
    if is_log:
        set_log_scale(ax, "y")
    assert list_tick_labels(ax.yaxis) == labels
    assert_allclose(compute_minor_ticks(ax.yaxis)[:2], first_minor_ticks, rtol=1e-9)


def test_curve_rows_hold_values_of_each_kind_of_artist():
    ax = create_grid(1).ax
    ax.plot(X, [4, np.nan, 6], gid="line")
    ax.errorbar(X, [np.nan, 5, 6], [1, 2, 3], label=r"\$data")
    ax.fill_between(X, -X, 2 * X, label="area")
    ax.bar(X, X**2, width=1, label="bars")
    ax.stairs([7, 8], X, label="steps")
    ax.scatter(X, X, c=3 * X, label="points")
    draw_reference_line(ax, 1)
    curves = {}
    for row in list_curve_rows(ax.figure):
        cells = dict(zip(CURVE_COLUMNS, row, strict=True))
        curves.setdefault(cells["curve"], []).append({k: v for k, v in [*cells.items()][6:] if v is not None})
    assert {name: points[1] for name, points in curves.items()} == {
        "run 0": {"x": 2, "y": 2, "y_low": 1, "y_high": 4},
        "line": {"x": 2},
        "$data": {"x": 2, "y": 5, "y_low": 3, "y_high": 7},
        "area": {"x": 2, "y_low": -2, "y_high": 4},
        "bars": {"x": 2, "y": 4, "x_low": 1.5, "x_high": 2.5},
        "steps": {"y": 8, "x_low": 2, "x_high": 3},
        "points": {"x": 2, "y": 2, "z": 6},
    }
    assert len(curves["run 0"]) == len(curves["area"]) == len(curves["$data"]) == 3
