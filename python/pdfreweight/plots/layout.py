"""The positions of panels, header and legend. Importing this module imports matplotlib.

Lengths are in inches. They are computed here, because a layout engine would double the drawing time.
"""

import textwrap
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import is_math_text
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from pdfreweight.plots.dimensions import DOUBLE_COLUMN_WIDTH, FONT_SIZE, LABEL_FONT_SIZE, SINGLE_COLUMN_WIDTH
from pdfreweight.plots.ticks import list_tick_labels, set_up_ticks

LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "fontsize": FONT_SIZE,
    "handlelength": 2.4,
    "handleheight": 0.9,
    "handletextpad": 0.5,
    "columnspacing": 1.2,
    "labelspacing": 0.3,
    "borderpad": 0,
}
_EM = FONT_SIZE / 72
_LINE_HEIGHT = 1.5 * _EM
_EDGE = 0.05  # between the contents and the edge of the figure
_X_LABEL_OFFSET, _BOTTOM_MARGIN = 0.22, 0.42
_Y_LABEL_WIDTH = 0.2  # of one line, with room for a bar and a subscript
_LOWER_ROW_HEIGHT, _ROW_GAP = 0.7, 0.08


@lru_cache(maxsize=1024)
def measure_text(text: str, size: float = FONT_SIZE, weight: str = "normal") -> float:
    """Return the width of the longest line of `text`."""
    font = FontProperties(size=size, weight=weight)
    widths = (
        text_to_path.get_text_width_height_descent(line, font, is_math_text(line))[0]
        for line in text.splitlines()
    )
    return float(max(widths, default=0)) / 72


def collect_legend_entries(axes: Iterable[Axes]) -> dict[str, Any]:
    """Map each label to its first handle. The handle of a band includes its central line."""
    entries: dict[str, Any] = {}
    for ax in axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            central_line = getattr(handle, "central_line", None)
            entries.setdefault(label, (handle, central_line) if central_line else handle)
    return entries


def _count_legend_rows(labels: Sequence[str], max_width: float) -> int:
    """Return a small number of rows with which the columns fit `max_width`."""
    spacing = LEGEND_STYLE["columnspacing"] * _EM
    handle_width = (LEGEND_STYLE["handlelength"] + LEGEND_STYLE["handletextpad"]) * _EM
    widths = np.array([measure_text(label) + handle_width + spacing for label in labels])
    # An original set and its run follow each other, and stay in one column if the number of rows is even.
    for row_count in sorted(range(1, len(labels)), key=lambda count: count + 1.5 * (count > 1 and count % 2)):
        columns = np.split(widths, range(row_count, len(labels), row_count))
        if sum(column.max() for column in columns) - spacing <= max_width:
            return row_count
    return len(labels)


def _wrap_text(text: str, max_width: float) -> str:
    width = measure_text(text)
    if width <= max_width:
        return text
    if is_math_text(text):  # a line break must not split a formula
        return text.replace("; ", "\n")
    return textwrap.fill(text, int(0.92 * len(text) * max_width / width))


def _save_with_truetype(figure: Figure, *arguments: Any, **options: Any) -> None:
    """Journals reject matplotlib's default Type 3 fonts, and only rcParams select the type."""
    with mpl.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        type(figure).savefig(figure, *arguments, **options)


class PanelLayout:
    """Creates the axes of `figure`, of the shape (row_count, panel_count), and arranges them."""

    def __init__(
        self,
        figure: Figure,
        shape: tuple[int, int],
        column_count: int,
        is_wide: bool,
        height: float | None,
        margins: tuple[float, float],
    ) -> None:
        self.figure, self.note, self.collaboration = figure, "", ""
        self._column_count, self._is_wide, self._height = column_count, is_wide, height
        self._min_left_margin, self._right_margin = margins
        self._header_artists: list[Artist] = []
        figure.set_layout_engine("none")
        vars(figure).update(panel_layout=self, savefig=partial(_save_with_truetype, figure))
        self.axes = np.empty(shape, object)
        for panel, row in np.ndindex(shape[::-1]):
            ax = self.axes[row, panel] = figure.add_axes((0, 0, 1, 1))
            set_up_ticks(ax, FONT_SIZE, 3 if row else 5)
            ax.tick_params(labelbottom=row == shape[0] - 1)
            ax.spines[:].set_linewidth(0.6)
            for axis in ax.xaxis, ax.yaxis:
                axis.label.set_fontsize(LABEL_FONT_SIZE)
            ax.set_title("", y=1)  # an automatic position would measure all tick labels again

    def arrange_panels(self, panel_index: int | None = None) -> None:
        """Resize the figure for all panels, or for the one at `panel_index` in a single column."""
        axes = self.axes if panel_index is None else self.axes[:, [panel_index]]
        column_count = self._column_count if panel_index is None else 1
        is_wide = column_count > 1 or (self._is_wide and panel_index is None)
        figure_width = DOUBLE_COLUMN_WIDTH if is_wide else SINGLE_COLUMN_WIDTH
        for ax in self.axes.flat:
            ax.set_visible(ax in axes)

        tick_width = max(
            (measure_text(label) for ax in axes.flat for label in list_tick_labels(ax.yaxis)), default=0
        )
        y_label_offset = tick_width + 0.08
        y_label_width = _Y_LABEL_WIDTH * max(len(ax.get_ylabel().splitlines()) for ax in axes.flat)
        cell_width = figure_width / column_count
        left_margin = min(max(self._min_left_margin, y_label_offset + y_label_width), 0.7 * cell_width)
        width = cell_width - left_margin - self._right_margin
        height = self._height or float(np.clip(0.75 * width, 1.5, 2.6))
        lower_height = (_LOWER_ROW_HEIGHT + _ROW_GAP) * (len(axes) - 1)
        title_line_count = max(len(ax.get_title().splitlines()) for ax in axes.flat)
        cell_height = _BOTTOM_MARGIN + lower_height + height + 0.08 + title_line_count * _LINE_HEIGHT
        grid_height = -(-axes.shape[1] // column_count) * cell_height

        figure_height = grid_height + self._add_header(axes.flat, left_margin, figure_width, grid_height)
        self.figure.set_size_inches(figure_width, figure_height)
        for (row, i), ax in np.ndenumerate(axes):
            left = i % column_count * cell_width + left_margin
            bottom = grid_height - (i // column_count + 1) * cell_height + _BOTTOM_MARGIN
            bottom, axes_height = (bottom, _LOWER_ROW_HEIGHT) if row else (bottom + lower_height, height)
            ax.set_position(np.divide([left, bottom, width, axes_height], [figure_width, figure_height] * 2))
            ax.xaxis.set_label_coords(0.5, -_X_LABEL_OFFSET / axes_height)
            ax.yaxis.set_label_coords(-y_label_offset / width, 0.5)

    def _add_header(self, axes: Iterable[Axes], left: float, figure_width: float, bottom: float) -> float:
        """Stack the legend, the note and the collaboration label from `bottom` up. Return their height."""
        while self._header_artists:
            self._header_artists.pop().remove()
        # `bbox_inches="tight"` shifts `transFigure`, but not `dpi_scale_trans`.
        to_fractions = Affine2D()
        inches, right, y = to_fractions + self.figure.transFigure, figure_width - self._right_margin, bottom

        def align_left(width: float) -> float:
            """Align with the axes, unless an artist of `width` would then leave the figure."""
            return max(_EDGE, min(left, figure_width - _EDGE - width))

        if entries := collect_legend_entries(axes):
            row_count = _count_legend_rows([*entries], right - _EDGE)
            column_count = -(-len(entries) // row_count)
            # matplotlib balances the columns, so blank entries keep all but the last one full.
            blank_count = max(0, row_count * column_count - len(entries) - 1)
            legend = self.figure.legend(
                [*entries.values(), *[Patch(visible=False)] * blank_count],
                [*entries, *[""] * blank_count],
                loc="lower right",
                bbox_to_anchor=(right, y),
                bbox_transform=inches,
                borderaxespad=0,
                ncols=column_count,
                **LEGEND_STYLE,
            )
            self._header_artists.append(legend)
            y += row_count * _LINE_HEIGHT
        label_width = measure_text(self.collaboration, LABEL_FONT_SIZE, "bold")
        style: dict[str, Any] = {"transform": inches, "verticalalignment": "bottom"}
        note_height = 0.0
        if self.note:
            note = _wrap_text(self.note, right - _EDGE)
            self._header_artists.append(self.figure.text(right, y, note, size=FONT_SIZE, ha="right", **style))
            note_height = len(note.splitlines()) * _LINE_HEIGHT
            if left + label_width + 0.1 > right - measure_text(note):  # the label needs a line of its own
                y, note_height = y + note_height, 0.0
        if self.collaboration:
            style |= {"size": LABEL_FONT_SIZE, "weight": "bold"}
            self._header_artists.append(
                self.figure.text(align_left(label_width), y, self.collaboration, **style)
            )
        figure_height = y + max(note_height, _LINE_HEIGHT * bool(self.collaboration)) + _EDGE
        to_fractions.scale(1 / figure_width, 1 / figure_height)
        return figure_height - bottom


def find_layout(figure: Figure) -> PanelLayout | None:
    """Return None for a figure whose axes the caller created."""
    return getattr(figure, "panel_layout", None)
