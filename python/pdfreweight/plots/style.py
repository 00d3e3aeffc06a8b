"""The axes, colours and bands that all figures share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import Error, InputError
from pdfreweight.plots.dimensions import DOUBLE_COLUMN_WIDTH as DOUBLE_COLUMN_WIDTH
from pdfreweight.plots.dimensions import FONT_SIZE as FONT_SIZE
from pdfreweight.plots.dimensions import LABEL_FONT_SIZE as LABEL_FONT_SIZE
from pdfreweight.plots.dimensions import SINGLE_COLUMN_WIDTH as SINGLE_COLUMN_WIDTH
from pdfreweight.plots.labels import escape_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Aliases are evaluated lazily, so `inspect.signature` works on public functions without matplotlib.
type SingleAxes = Axes
type AxesArray = NDArray[Any]
type AxesTarget = Axes | Sequence[Axes] | AxesArray | Figure | None
type Fill = Literal["hatched", "tinted", "outlined"]

# Okabe and Ito's colours. Series also differ in line style, marker or hatching.
ORANGE, BLUE, PURPLE, GREEN, RED, SKY = "#E69F00", "#0072B2", "#CC79A7", "#009E73", "#D55E00", "#56B4E9"
BEFORE_STYLE: dict[str, Any] = {"color": "0.35", "linestyle": "--", "linewidth": 0.9}
AFTER_STYLE: dict[str, Any] = {"color": BLUE, "linestyle": "-", "linewidth": 1.1}
_LINE_STYLES = (
    (PURPLE, "-."),
    (GREEN, ":"),
    ("0.3", (0, (5, 1, 1, 1, 1, 1))),
    (SKY, (0, (8, 2))),
    (ORANGE, "--"),
    (BLUE, (0, (2, 1))),
    (RED, (0, (4, 1, 4, 4))),
)


class RunStyle(NamedTuple):
    """Each of the last three fields tells runs apart in greyscale."""

    color: str
    linestyle: Any
    marker: str
    hatch: str

    @property
    def line(self) -> dict[str, Any]:
        return AFTER_STYLE | {"color": self.color, "linestyle": self.linestyle}

    @property
    def points(self) -> dict[str, Any]:
        return {"color": self.color, "marker": self.marker, "markersize": 3.5, "linestyle": ""}


_RUN_STYLES = (
    RunStyle(BLUE, "-", "o", "///"),
    RunStyle(RED, (0, (5, 1.5)), "s", "\\" * 3),
    RunStyle(GREEN, (0, (5, 1.2, 1, 1.2)), "^", "|||"),
    RunStyle(PURPLE, (0, (1, 1)), "D", "---"),
    RunStyle(ORANGE, (0, (4, 1, 1, 1, 1, 1)), "v", "xx"),
    RunStyle(SKY, (0, (9, 2)), "P", ".."),
    RunStyle("#000000", (0, (2.5, 2.5)), "X", "++"),
)


def get_run_style(index: int) -> RunStyle:
    """After seven runs the colours repeat, in other combinations with the other fields."""
    cycle, position = divmod(index, len(_RUN_STYLES))
    return _RUN_STYLES[(position + cycle) % len(_RUN_STYLES)]._replace(color=_RUN_STYLES[position].color)


def get_line_style(index: int) -> dict[str, Any]:
    colour, dashes = _LINE_STYLES[index % len(_LINE_STYLES)]
    return {"color": colour, "linestyle": dashes, "linewidth": 1.1}


def create_figure() -> Figure:
    """Create a figure that is not registered with pyplot."""
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise Error(
            "figures need matplotlib; run pip install '.[plot]' in the checkout of pdfreweight"
        ) from None
    return Figure()


class AxesGrid:
    """The axes of one figure, of the shape (row_count, panel_count). A second row holds ratios or pulls.

    One panel fills a single column of a journal unless `is_wide`, and several fill two. `height` is that of
    an axes of the first row. It and the margins are in inches; the left margin grows with the tick labels.
    """

    def __init__(
        self,
        target: AxesTarget,
        panel_count: int = 1,
        row_count: int = 1,
        height: float | None = None,
        left_margin: float = 0.5,
        *,
        is_wide: bool = False,
        column_count: int | None = None,
        right_margin: float = 0.12,
    ) -> None:
        figure_type = type(create_figure())
        from pdfreweight.plots.layout import PanelLayout

        if panel_count < 1:
            raise InputError(f"a figure needs at least 1 panel, got {panel_count}")
        if target is None:
            from matplotlib import pyplot

            target = pyplot.figure()
        self._layout = None
        if isinstance(target, figure_type):
            column_count = column_count or (2 if panel_count == 4 else min(panel_count, 3))
            margins = left_margin, right_margin
            self._layout = PanelLayout(
                target, (row_count, panel_count), column_count, is_wide, height, margins
            )
            self.axes: AxesArray = self._layout.axes
        else:
            axes_array = np.array(target, dtype=object)
            if axes_array.size != row_count * panel_count:
                raise InputError(f"this figure needs {row_count} x {panel_count} axes, got {axes_array.size}")
            self.axes = axes_array.reshape(row_count, panel_count)

    @property
    def ax(self) -> Axes:
        return self.axes[0, 0]  # type: ignore[no-any-return]

    def add_legend(self, note: str = "", collaboration: str | None = None) -> None:
        """Arrange the panels under `collaboration`, `note` and the legend. Call this last.

        If the caller supplied the axes, these are drawn inside the first.
        """
        from pdfreweight.plots.layout import LEGEND_STYLE, collect_legend_entries

        label = escape_label(collaboration or "")
        if self._layout:
            self._layout.note, self._layout.collaboration = note, label
            self._layout.arrange_panels()
        else:
            entries, title = (
                collect_legend_entries(self.axes.flat),
                f"{label}\n{note}".replace("; ", "\n").strip(),
            )
            self.ax.legend(
                [*entries.values()], [*entries], title=title, title_fontsize=FONT_SIZE, **LEGEND_STYLE
            )


def set_log_scale(ax: Axes, axis_name: str) -> None:
    """Make an axis logarithmic, with sparse Unicode ticks. Its limits must already be set."""
    from pdfreweight.plots.ticks import set_log_ticks

    ax.set(**{f"{axis_name}scale": "log"})
    set_log_ticks(ax.xaxis if axis_name == "x" else ax.yaxis)


def set_integer_ticks(ax: Axes) -> None:
    from pdfreweight.plots.ticks import IntegerLocator

    ax.xaxis.set_major_locator(IntegerLocator())


def draw_reference_line(ax: Axes, y_value: float) -> None:
    ax.axhline(y_value, color="0.5", linewidth=0.6, zorder=0.95)


def divide_or_nan(numerator: Any, denominator: Any) -> Floats:
    """Return NaN where `denominator` is 0, which matplotlib draws as a gap."""
    return np.asarray(numerator / np.where(denominator == 0, np.nan, denominator))


def replace_infinities(values: NDArray[Any]) -> Floats:
    """Return `values` as floats, with NaN for each infinity."""
    return np.where(np.isfinite(values), values, np.nan)


class Band(NamedTuple):
    central: Floats
    low: Floats
    high: Floats


def draw_band(
    ax: Axes,
    x: Floats,
    band: Band,
    label: str,
    run_index: int | None = None,
    gid: str | None = None,
    *,
    fill: Fill = "hatched",
) -> None:
    """Draw the band of a run, or the grey one of an original set if `run_index` is None."""
    fill_style: dict[str, Any] = {"facecolor": "0.84", "linewidth": 0, "zorder": 0.9}
    line_style = BEFORE_STYLE
    if run_index is not None:
        style = get_run_style(run_index)
        line_style, fill_style = style.line, {"edgecolor": style.color, "linewidth": 0.5}
        if fill == "hatched":
            fill_style |= {"facecolor": "none", "hatch": style.hatch}
            fill_style |= {"hatchcolor": style.color + "99", "hatch_linewidth": 0.4}
        else:
            fill_style |= {"facecolor": style.color + "30" if fill == "tinted" else "none"}
            fill_style |= {"linestyle": [style.linestyle], "linewidth": 0 if fill == "tinted" else 0.8}
    area: Any = ax.fill_between(x, band.low, band.high, label=label, gid=gid or label, **fill_style)
    (area.central_line,) = ax.plot(x, band.central, gid=gid or label, **line_style)
    area.band = band


def draw_bands(
    ax: Axes, x: Floats, before: Band, after: Band, labels: Sequence[str] = ("before", "after")
) -> None:
    draw_band(ax, x, before, labels[0], None, "before")
    draw_band(ax, x, after, labels[1], 0, "after")


def draw_alternative_fit(ax: Axes, x: Floats, y: Floats, index: int, label: str) -> None:
    ax.plot(x, y, label=label, gid=label, **get_line_style(index))
