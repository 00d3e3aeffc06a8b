"""Tick labels and minor ticks. Importing this module imports matplotlib."""

import math
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from matplotlib import markers, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform

from pdfreweight._arrays import Floats

MAJOR_TICK_LENGTH, MINOR_TICK_LENGTH = 4.0, 2.0  # in points
_MINUS = "\N{MINUS SIGN}"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TICK_MARKERS = [
    *map(markers.MarkerStyle, (markers.TICKUP, markers.TICKDOWN, markers.TICKRIGHT, markers.TICKLEFT))
]
_MAX_DECADE_COUNT = 12  # with more, the minor ticks of a logarithmic axis merge


def _format_power(value: float) -> str:
    if value in (0, 1, 10):
        return f"{value:g}"
    mantissa, exponent = f"{value:.5e}".split("e")
    factor = f"{float(mantissa):g}\N{MULTIPLICATION SIGN}".removeprefix("1\N{MULTIPLICATION SIGN}")
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}" if int(exponent) else f"{value:g}"


def _get_visible_ticks(axis: Any, values: Sequence[float] | Floats) -> Floats:
    low, high = sorted(axis.get_view_interval())
    ticks = np.asarray(values, float)
    margin = 1e-9 * (np.abs(ticks) if axis.get_scale() == "log" else high - low)
    return np.extract((ticks >= low - margin) & (ticks <= high + margin), ticks)


class TickFormatter(ticker.Formatter):
    """Writes all labels of an axis as decimals or all as powers of ten, without an offset or mathtext."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        axis: Any = self.axis
        visible = _get_visible_ticks(axis, values)
        if not visible.any():
            return [*map(self, values)]
        largest = np.abs(visible).max()
        if axis.get_scale() == "log":
            # Decades below 1 are always powers, so that all x axes of a figure agree.
            has_small_decades = largest < 1 and np.allclose(np.log10(visible), np.log10(visible).round())
            is_decimal = visible.min() > 0.009 and largest < 1e4 and not has_small_decades
            labels = [f"{value:g}" if is_decimal else _format_power(value) for value in values]
        elif 1e-3 <= largest < 1e5:
            tolerance = 1e-4 * (np.ptp(visible) or largest)
            digit_count = next(
                (n for n in range(12) if np.abs(visible.round(n) - visible).max() < tolerance), 12
            )
            labels = [f"{value:z.{digit_count}f}" for value in values]
        else:
            labels = [_format_power(value if abs(value) > 1e-9 * largest else 0) for value in values]
        return [label.replace("-", _MINUS) for label in labels]


def list_tick_labels(axis: Axis) -> list[str]:
    """Return the visible labels, without creating the ticks."""
    values = axis.get_majorticklocs()
    labels = axis.get_major_formatter().format_ticks([*values])
    is_visible = np.isin(values, _get_visible_ticks(axis, values))
    return [label for label, is_shown in zip(labels, is_visible, strict=True) if is_shown]


class IntegerLocator(ticker.MaxNLocator):
    """Locates the ticks of an index, which has no minor ticks."""

    def __init__(self) -> None:
        super().__init__(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)


def compute_minor_ticks(axis: Axis) -> Floats:
    locator, major_ticks = axis.get_major_locator(), axis.get_majorticklocs()
    if isinstance(locator, ticker.LogLocator):
        low, high = np.log10(sorted(axis.get_view_interval()))
        multiples = np.arange(1, 10 if high - low <= _MAX_DECADE_COUNT else 2)
        ticks = np.outer(10.0 ** np.arange(math.floor(low), math.ceil(high)), multiples).ravel()
    elif isinstance(locator, ticker.MaxNLocator) and not isinstance(locator, IntegerLocator):
        step = major_ticks[1] - major_ticks[0]
        division_count = 4 if f"{step:.1e}".startswith("2.0") else 5
        ticks = np.linspace(major_ticks[0], major_ticks[-1], (len(major_ticks) - 1) * division_count + 1)
    else:
        ticks = np.empty(0)
    return _get_visible_ticks(axis, ticks)


class MinorTicks(Artist):
    """The inward minor ticks on all four sides of an axes.

    Each side is one path of markers, because matplotlib creates five artists for each tick of its own.
    """

    zorder = 2.5

    def draw(self, renderer: RendererBase) -> None:
        ax = self.axes
        assert isinstance(ax, Axes)
        x, y = compute_minor_ticks(ax.xaxis), compute_minor_ticks(ax.yaxis)
        x_transform, y_transform = ax.get_xaxis_transform(), ax.get_yaxis_transform()
        context = renderer.new_gc()
        context.set_foreground("black")
        context.set_linewidth(0.5)
        context.set_capstyle("butt")
        context.set_snap(True)
        length = cast(float, renderer.points_to_pixels(MINOR_TICK_LENGTH))
        for positions, transform, marker in (
            ((x, np.zeros_like(x)), x_transform, _TICK_MARKERS[0]),
            ((x, np.ones_like(x)), x_transform, _TICK_MARKERS[1]),
            ((np.zeros_like(y), y), y_transform, _TICK_MARKERS[2]),
            ((np.ones_like(y), y), y_transform, _TICK_MARKERS[3]),
        ):
            if len(points := np.column_stack(positions)):
                marker_transform = marker.get_transform() + Affine2D().scale(length)
                path = Path(transform.transform(points))
                renderer.draw_markers(context, marker.get_path(), marker_transform, path, IdentityTransform())
        context.restore()


def set_up_ticks(ax: Axes, font_size: float, max_interval_count: int) -> None:
    """Give `ax` inward major and minor ticks on all sides, and the common tick format."""
    ax.tick_params(
        direction="in", top=True, right=True, length=MAJOR_TICK_LENGTH, width=0.6, labelsize=font_size, pad=3
    )
    ax.tick_params(axis="x", pad=4.5)  # avoids overlap with the lowest y tick label
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(ticker.MaxNLocator(max_interval_count, steps=[1, 2, 5, 10], min_n_ticks=3))
        axis.set_major_formatter(TickFormatter())
    ax.set_axisbelow(False)
    ax.add_artist(MinorTicks()).set_in_layout(False)


def set_log_ticks(axis: Axis) -> None:
    decade_count = np.ptp(np.log10(axis.get_view_interval()))
    if decade_count < 0.7:
        axis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if decade_count < 1.6 else (1,), numticks=7))
    axis.set_major_formatter(TickFormatter())
    axis.set_minor_locator(ticker.NullLocator())
