"""Drawing of data points and predictions in one panel."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.plots.binning import POINT_INDEX, Binning
from pdfreweight.plots.data_series import DataSeries, get_remaining_errors, has_shifted_data
from pdfreweight.plots.labels import format_tex_label
from pdfreweight.plots.style import (
    Band,
    divide_or_nan,
    draw_alternative_fit,
    draw_bands,
    get_run_style,
    replace_infinities,
    set_integer_ticks,
    set_log_scale,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

THEORY_OVER_DATA = "Theory / data"
_DIS_OBSERVABLE_LABELS = {
    "reduced": r"$\sigma_r$",
    "dxdq2": r"$d^2\sigma / dx\,dQ^2$ [pb/GeV²]",
    "dxdy": r"$d^2\sigma / dx\,dy$ [pb]",
    "chorus": r"$(1/E)\,d^2\sigma / dx\,dy$ [10⁻³⁸ cm²/GeV]",
    "nutev": "Reduced charm cross section",
    "f2": "$F_2$",
    "fl": "$F_L$",
    "xf3": "$xF_3$",
}
_DIS_BOX_WIDTH = 0.04  # of the range of the x axis
# As fractions of a bin: the gap for the data point, and the boxes of the runs on each side of it.
_DATA_GAP, _BOX_GROUP_WIDTH = 0.18, 0.32
_SHIFTED_THEORY_STYLE: dict[str, Any] = {"linestyle": "", "markerfacecolor": "white", "markeredgewidth": 0.6}
_DATA_STYLE: dict[str, Any] = {"color": "black", "marker": "o", "elinewidth": 0.7, "markeredgewidth": 0.5}
_UNSHIFTED_STYLE = _DATA_STYLE | {"color": "0.4", "markerfacecolor": "white", "elinewidth": 0.5}


def exceeds_dynamic_range(values: Floats, max_ratio: float) -> bool:
    return bool(values.min() > 0 and values.max() > max_ratio * values.min())


def _flatten_fraction(label: str) -> str:
    """Write a label that is one fraction without sums as a / b, since a stacked one is too small to print."""
    operand = r"\{((?:[^{}+-]|\{[^{}]*\})+)\}"
    match = re.fullmatch(rf"\$\\frac{operand}{operand}\$", label)
    return rf"${match[1]}\,/\,{match[2]}$" if match and " " not in match[2] else label


def get_value_label(series: DataSeries, ylabel: str | None = None) -> str:
    """Return `ylabel`, the published heading, or the symbol of the DIS observable."""
    fit, (run, _, dataset_index, _) = series.fit, series.run_fits[0]
    options = run.result.inputs["datasets"][dataset_index].get("options", {})
    observables = set(fit.bins.get("observable", [str(options.get("dis_observable"))]))
    default = _DIS_OBSERVABLE_LABELS.get(observables.pop(), "Value") if len(observables) == 1 else "Value"
    return format_tex_label(_flatten_fraction(fit.labels.get("value", default)) if ylabel is None else ylabel)


class PanelAxis:
    """The x coordinates of the points of a panel. `range_rows` are the points that the axis must span."""

    def __init__(self, binning: Binning, rows: Any, range_rows: Any = None) -> None:
        self.rows, self._variable = rows, binning.variable
        range_rows = rows if range_rows is None else range_rows
        edges = np.array([binning.variable.low, binning.variable.high])
        is_index = binning.variable.name == POINT_INDEX
        is_rapidity = "rapidity" in binning.variable.kind
        min_ratio = 2 if binning.is_dis else 8
        self._is_log = not (is_index or is_rapidity) and exceeds_dynamic_range(
            edges[:, range_rows], min_ratio
        )
        low, high, range_edges = (
            np.log(values) if self._is_log else values for values in (*edges[:, rows], edges[:, range_rows])
        )
        span = np.ptp(range_edges) or abs(range_edges.max()) or 1.0
        margin = 0.0
        self.has_curve = binning.has_curves and len(rows) > 1 and bool((np.diff(low) > 0).all())
        self.has_intervals = not np.array_equal(low, high)
        if not self.has_intervals:
            if binning.is_dis:
                half_widths, margin = np.full(len(rows), _DIS_BOX_WIDTH * span / 2), 0.06 * span
            else:
                spacings = np.diff(low) if len(low) > 1 else np.array([span])
                half_widths = np.minimum(np.r_[spacings[0], spacings], np.r_[spacings, spacings[-1]]) / 2
            low, high = low - half_widths[: len(rows)], high + half_widths[: len(rows)]
        self._low, self._high = low, high
        self._limits = np.array(
            [min(low.min(), range_edges.min() - margin), max(high.max(), range_edges.max() + margin)]
        )

    def _to_data_coordinates(self, positions: Floats) -> Floats:
        return np.exp(positions) if self._is_log else positions

    def get_positions(self, fraction: float = 0.5) -> Floats:
        """Return the x coordinate at `fraction` of the width of each bin."""
        return self._to_data_coordinates(self._low + fraction * (self._high - self._low))

    def build_steps(self, columns: Sequence[Floats], start: float = 0, stop: float = 1) -> list[Floats]:
        """Return x and each of `columns` as steps from `start` to `stop` of each bin, with NaN in gaps."""
        low, high = self.get_positions(start), self.get_positions(stop)
        gap_indices = 2 * (1 + np.flatnonzero(np.abs(low[1:] - high[:-1]) > 1e-6 * (high - low)[1:]))
        steps = [
            np.column_stack([low, high]).ravel(),
            *(np.repeat(column[self.rows], 2) for column in columns),
        ]
        return [np.insert(values, gap_indices, np.nan) for values in steps]

    def format_axis(self, ax: Axes, has_label: bool = True) -> None:
        ax.set_xlim(*self._to_data_coordinates(self._limits))
        if self._is_log:
            set_log_scale(ax, "x")
        elif self._variable.name == POINT_INDEX:
            set_integer_ticks(ax)
        if has_label:
            ax.set_xlabel(format_tex_label(self._variable.axis_label))


class SeriesArtist:
    """Draws (values - offset) / divisor for the data and the predictions of `series`.

    One run has two bands over the whole bin or through DIS points that lie on one curve. Several runs
    divide each bin between them, and leave its centre to the data.
    """

    def __init__(
        self,
        series: DataSeries,
        confidence_level: float,
        *,
        offset: Floats | float = 0,
        divisor: Floats | float = 1,
        alternatives: Mapping[str, Floats] | None = None,
        marker_size: float = 2.8,
    ) -> None:
        def normalise_values(values: Floats) -> Floats:
            return divide_or_nan(values - offset, divisor)

        def scale_uncertainties(errors: Floats) -> Floats:
            return np.abs(divide_or_nan(errors, divisor))

        fit, self._run_fits, self._marker_size = series.fit, series.run_fits, marker_size
        self._bands = [
            [Band(*map(normalise_values, band)) for band in run_fit.compute_bands(confidence_level)]
            for run_fit in series.run_fits
        ]
        self._alternatives = {
            label: normalise_values(values) for label, values in (alternatives or {}).items()
        }
        self._points = [
            (
                "Data",
                normalise_values(fit.values),
                scale_uncertainties(replace_infinities(fit.errors)),
                _DATA_STYLE,
            )
        ]
        self._shifted_theories: dict[int, Floats] = {}
        if len(series.run_fits) > 1:
            self._shifted_theories = {
                index: normalise_values(each.fit.theory_after + each.fit.values - each.fit.shifted_data)
                for index, each in enumerate(series.run_fits)
                if has_shifted_data(each.fit)
            }
        elif has_shifted_data(fit):
            self._points = [
                (*self._points[0][:3], _UNSHIFTED_STYLE),
                (
                    "Shifted data",
                    normalise_values(fit.shifted_data),
                    scale_uncertainties(get_remaining_errors(fit)),
                    _DATA_STYLE,
                ),
            ]

    def draw(self, ax: Axes, axis: PanelAxis) -> None:
        if len(self._run_fits) == 1:
            columns = [edge for band in self._bands[0] for edge in band]
            x, *edges = axis.build_steps(columns)
            if axis.has_curve:
                x, edges = axis.get_positions(), [column[axis.rows] for column in columns]
            draw_bands(ax, x, Band(*edges[:3]), Band(*edges[3:]), self._run_fits[0].labels)
        else:
            for index in range(len(self._run_fits)):
                self._draw_run_boxes(ax, axis, index)
            if self._shifted_theories:
                style: dict[str, Any] = _SHIFTED_THEORY_STYLE | {
                    "color": "0.4",
                    "marker": "o",
                    "markersize": self._marker_size,
                }
                ax.plot([], [], label="With fitted shifts", **style)
        x_errors = None
        if len(self._run_fits) > 1 and axis.has_intervals:  # a bar shows which boxes belong to one bin
            x_errors = np.abs([axis.get_positions(edge) - axis.get_positions() for edge in (0, 1)])
        for index, (label, values) in enumerate(self._alternatives.items()):
            x, y = axis.build_steps([values])
            draw_alternative_fit(ax, x, y, index, label)
        for label, values, errors, style in self._points:
            ax.errorbar(
                axis.get_positions(),
                values[axis.rows],
                errors[axis.rows],
                x_errors,
                label=label,
                zorder=3,
                linestyle="",
                markersize=self._marker_size,
                **style,
            )

    def _draw_run_boxes(self, ax: Axes, axis: PanelAxis, index: int) -> None:
        run_fit, left_count = self._run_fits[index], -(-len(self._run_fits) // 2)
        width, style = _BOX_GROUP_WIDTH / left_count, get_run_style(run_fit.run_index)
        start = 0.5 + (index - left_count) * width + _DATA_GAP * (-0.5 if index < left_count else 0.5)
        for band, label, alpha, inset in zip(
            self._bands[index], run_fit.labels, (0.22, 0.8), (0.06 * width, 0.3 * width), strict=True
        ):
            x, low, high = axis.build_steps(band[1:], start + inset, start + width - inset)
            # The outline keeps a box visible if its uncertainty is below the resolution of the axis.
            ax.fill_between(x, low, high, color=style.color, alpha=alpha, linewidth=0.4, label=label)
        if index in self._shifted_theories:
            ax.plot(
                axis.get_positions(start + width / 2),
                self._shifted_theories[index][axis.rows],
                marker=style.marker,
                markersize=self._marker_size,
                markeredgecolor=style.color,
                zorder=3.2,  # above the horizontal bar of the data
                gid=f"{run_fit.labels.after}, with shifts",
                **_SHIFTED_THEORY_STYLE,
            )

    def compute_limits(self, rows: Any) -> tuple[float, float]:
        """Return the range of the central values, extended by the bands and error bars of most points."""
        centres = [band.central for bands in self._bands for band in bands]
        edges = [edge for bands in self._bands for band in bands for edge in band[1:]]
        for _, values, errors, _ in self._points:
            centres.append(values)
            edges += [values - errors, values + errors]
        limits = [np.array(centres)[:, rows].ravel()]
        for edge in edges:
            if (finite := edge[rows][np.isfinite(edge[rows])]).size:
                limits.append(np.quantile(finite, [0.05, 0.95], method="nearest"))
        finite = (values := np.concatenate(limits))[np.isfinite(values)]
        low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
        padding = 0.0 if high - low > 1e-9 * abs(high) else 0.05 * (abs(high) or 1)
        return low - padding, high + padding

    def set_limits(self, ax: Axes, rows: Any, title_fraction: float = 0) -> None:
        """Set a linear y range, of which the upper `title_fraction` stays empty."""
        low, high = self.compute_limits(rows)
        span = (high - low) / (0.86 - title_fraction)
        ax.set_ylim(low - 0.07 * span, low + 0.93 * span)

    def set_value_limits(self, ax: Axes, rows: Any, is_log: bool, title_fraction: float = 0) -> None:
        if not is_log:
            self.set_limits(ax, rows, title_fraction)
            return
        values = np.array([self._points[0][1], self._bands[0][0].central])[:, rows]
        low, high = values.min() / 2, values.max() * 2
        ax.set_ylim(low, low * (high / low) ** (1 / (1 - title_fraction)))
        set_log_scale(ax, "y")


def requires_log_scale(series: DataSeries, row_groups: Sequence[Any], max_ratio: float) -> bool:
    values = np.array([series.fit.theory_before, series.fit.values])
    return bool(values.min() > 0) and any(
        exceeds_dynamic_range(values[:, rows], max_ratio) for rows in row_groups
    )


def has_definite_sign(series: DataSeries) -> bool:
    """Whether theory over data is meaningful at every point."""
    values = np.array([series.fit.theory_before, series.fit.values])
    return bool((values > 0).all() or (values < 0).all())
