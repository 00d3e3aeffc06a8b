"""Layout of figures that have one named row for each data set or nuisance parameter."""

import textwrap
from collections.abc import Sequence

from pdfreweight.plots.labels import escape_label
from pdfreweight.plots.style import AxesGrid, AxesTarget, create_figure

_MAX_LINE_LENGTH = 56  # characters; a name has at most two lines
_MAX_SINGLE_COLUMN_MARGIN = 1.85  # inches
_MAX_HEIGHT = 6.5  # inches; leaves room for the legend and a caption on A4


def create_row_grid(
    target: AxesTarget, names: Sequence[str], run_count: int, right_margin: float = 0.1
) -> AxesGrid:
    """Create axes with row i at y = i, from the top. The margin and the column width follow the names."""
    create_figure()  # reports a missing matplotlib
    from pdfreweight.plots.layout import measure_text

    wrapped_names = [
        textwrap.wrap(escape_label(name, 2 * _MAX_LINE_LENGTH), _MAX_LINE_LENGTH) for name in names
    ]
    margin = min(
        4.5, 0.15 + max((measure_text(line) for lines in wrapped_names for line in lines), default=0)
    )
    line_count = max(map(len, wrapped_names), default=1)
    row_height = max(0.14 * line_count, 0.05 + 0.06 * run_count)
    grid = AxesGrid(
        target,
        height=min(_MAX_HEIGHT, max(0.9, 0.1 + row_height * len(names))),
        left_margin=margin,
        right_margin=right_margin,
        is_wide=margin + right_margin > _MAX_SINGLE_COLUMN_MARGIN,
    )
    grid.ax.set_yticks(range(len(names)), ["\n".join(lines) for lines in wrapped_names])
    grid.ax.set_ylim(len(names) - 0.4, -0.6)
    return grid


def get_row_offset(run_index: int, run_count: int) -> float:
    """Return the displacement that separates the markers of the runs within a row of unit height."""
    return 0.75 * (run_index - (run_count - 1) / 2) / run_count
