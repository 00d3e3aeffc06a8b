"""A layout for many small panels that share their axes. Importing this module imports matplotlib."""

from typing import Any, cast

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from pdfreweight.plots.dimensions import DOUBLE_COLUMN_WIDTH, FONT_SIZE, LABEL_FONT_SIZE
from pdfreweight.plots.layout import PanelLayout, measure_text
from pdfreweight.plots.ticks import TickFormatter, list_tick_labels

_TITLE_FONT_SIZE = FONT_SIZE - 1
# In inches. The largest grid leaves room on a page for the legend and the caption.
_MAX_GRID_HEIGHT, _BOTTOM_MARGIN, _RIGHT_MARGIN, _LABEL_WIDTH = 7.4, 0.42, 0.12, 0.32
_ROW_GAP = 0.21  # holds the x tick labels


def count_columns(panel_count: int) -> int:
    return (
        2 if panel_count == 4 else min(panel_count, 3 if panel_count <= 9 else 4 if panel_count <= 24 else 5)
    )


def compute_panel_size(panel_count: int) -> tuple[float, float]:
    """Return the approximate width and the height of a panel, in inches."""
    column_count = count_columns(panel_count)
    max_height = _MAX_GRID_HEIGHT / -(-panel_count // column_count) - _ROW_GAP
    return (DOUBLE_COLUMN_WIDTH - 0.8) / column_count, min(2.0, 4.6 / column_count, max_height)


class _SparseFormatter(TickFormatter):
    """Omits the labels that would overlap each other or those of the next panel."""

    def format_ticks(self, values: list[float]) -> list[str]:
        ax = cast("Axis", self.axis).axes
        width = ax.bbox.width / ax.figure.dpi
        offsets = (
            ax.get_xaxis_transform().transform([(value, 0) for value in values])[:, 0] - ax.bbox.x0
        ) / ax.figure.dpi
        labels, min_offset = super().format_ticks(values), 0.02
        if ax.get_xscale() == "log":  # one format for all rows, whose ranges differ
            labels = [
                f"{value:g}" if 1e-4 < value < 1e5 else label
                for value, label in zip(values, labels, strict=True)
            ]
        for index, (label, offset) in enumerate(zip(labels, offsets, strict=True)):
            half_width = measure_text(label) / 2
            if min_offset + half_width <= offset <= width - half_width + 0.03:
                min_offset = offset + half_width + 0.05
            else:
                labels[index] = ""
        return labels


class SharedAxesLayout(PanelLayout):
    """Rows of adjacent panels with their titles inside. The panels of a row must have one y range."""

    def __init__(self, figure: Figure, panel_count: int, labels: tuple[str, str]) -> None:
        super().__init__(
            figure, (1, panel_count), count_columns(panel_count), False, None, (0.5, _RIGHT_MARGIN)
        )
        style = {"size": LABEL_FONT_SIZE, "transform": figure.dpi_scale_trans}
        self._labels = (
            figure.text(0, 0, labels[0], style, ha="center", va="bottom"),
            figure.text(0, 0, labels[1], style, ha="left", va="center", rotation="vertical"),
        )

    def arrange_panels(self, panel_index: int | None = None) -> None:
        axes, column_count = self.axes[0], self._column_count
        is_alone = panel_index is not None or len(axes) == 1
        for label in self._labels:
            label.set_visible(not is_alone)
        for index, ax in enumerate(axes):
            ax.set_visible(True)
            ax.tick_params(labelleft=is_alone or index % column_count == 0)
            ax.tick_params("x", pad=3.5 if is_alone else 2)
            ax.xaxis.set_major_formatter(TickFormatter() if is_alone else _SparseFormatter())
            if ax.get_xscale() == "log" and 1 < np.ptp(np.log10(ax.get_xlim())) < 2.4:
                ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            ax.xaxis.label.set_visible(is_alone)
            ax.yaxis.label.set_visible(is_alone)
            title_style: dict[str, Any] = {"y": 1, "pad": 3, "size": FONT_SIZE, "va": "baseline"}
            if not is_alone:
                title_style = {"y": 1, "pad": -5, "size": _TITLE_FONT_SIZE, "va": "top"}
            # The background keeps a title legible over long error bars.
            background = {"facecolor": "white", "linewidth": 0, "pad": 0.3}
            ax.set_title(ax.get_title(), zorder=4, bbox=background, **title_style)
        if is_alone:
            super().arrange_panels(panel_index)
            return
        tick_labels = [label for ax in axes[::column_count] for label in list_tick_labels(ax.yaxis)]
        left = _LABEL_WIDTH + max(map(measure_text, tick_labels), default=0)
        width = (DOUBLE_COLUMN_WIDTH - left - _RIGHT_MARGIN) / column_count
        height = compute_panel_size(len(axes))[1]
        top = _BOTTOM_MARGIN - _ROW_GAP + (height + _ROW_GAP) * -(-len(axes) // column_count)
        size = DOUBLE_COLUMN_WIDTH, top + 0.05 + self._add_header(axes, left, DOUBLE_COLUMN_WIDTH, top + 0.05)
        self.figure.set_size_inches(size)
        for index, ax in enumerate(axes):
            row, column = divmod(index, column_count)
            ax.set_position(
                np.divide(
                    [left + column * width, top - height - row * (height + _ROW_GAP), width, height], size * 2
                )
            )
            # A title that is wider than its panel would run into the next one.
            title_width = measure_text(ax.get_title(), _TITLE_FONT_SIZE)
            ax.title.set_fontsize(_TITLE_FONT_SIZE * min(1, 0.88 * width / max(title_width, 0.1)))
        self._labels[0].set_position((left + column_count * width / 2, 0.04))
        self._labels[1].set_position((0.04, (top + _BOTTOM_MARGIN) / 2))
