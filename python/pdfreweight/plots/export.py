"""The curves and the single panels of any figure. Importing this module imports matplotlib."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection, PathCollection, QuadMesh
from matplotlib.container import BarContainer, Container, ErrorbarContainer
from matplotlib.figure import Figure
from matplotlib.patches import StepPatch
from matplotlib.ticker import FixedLocator

from pdfreweight.plots.labels import unescape_label
from pdfreweight.plots.layout import find_layout

_VALUE_COLUMNS = "x", "y", "y_low", "y_high", "x_low", "x_high", "z"
CURVE_COLUMNS = "panel", "title", "x_label", "y_label", "curve", "category", *_VALUE_COLUMNS

type _Curve = tuple[Artist | Container, dict[str, Any]]  # the arrays are keyed by _VALUE_COLUMNS


def iterate_panels(figure: Figure) -> Iterator[int]:
    """Arrange `figure` as each of its panels alone, and yield the panel's number. Then restore it.

    A figure with one panel yields nothing.
    """
    layout = find_layout(figure)
    if layout is None or layout.axes.shape[1] == 1:
        return
    try:
        for index in range(layout.axes.shape[1]):
            layout.arrange_panels(index)
            yield index + 1
    finally:
        layout.arrange_panels()


def _read_error_bars(container: ErrorbarContainer) -> dict[str, Any]:
    markers, _, collections = container.lines
    columns: dict[str, Any] = (
        {} if markers is None else dict(zip("xy", np.transpose(markers.get_xydata()), strict=True))
    )
    names = "x" * container.has_xerr + "y" * container.has_yerr
    for name, collection in zip(names, collections, strict=True):
        # get_segments() would drop the bars that are NaN.
        ends = np.reshape([path.vertices for path in collection.get_paths()], (-1, 2, 2))
        columns = dict(zip("xy", ends.mean(axis=1).T, strict=True)) | columns
        columns[f"{name}_low"], columns[f"{name}_high"] = ends[:, :, "xy".index(name)].T
    return columns


def _read_bars(container: BarContainer) -> dict[str, Any]:
    extents = np.reshape([bar.get_bbox().extents for bar in container], (-1, 4)).T
    x_low, y_low, x_high, y_high = extents
    if container.orientation == "horizontal":
        return {"x": x_high, "y": (y_low + y_high) / 2, "x_low": x_low, "x_high": x_high}
    return {"x": (x_low + x_high) / 2, "y": y_high, "x_low": x_low, "x_high": x_high}


def _read_filled_area(area: FillBetweenPolyCollection) -> dict[str, Any]:
    """Each polygon is a start vertex, n vertices of one edge, an end vertex, the other edge reversed, and a
    closing vertex."""
    edges = [np.empty((0, 4))]
    for path in area.get_paths():
        vertices = np.asarray(path.vertices)
        point_count = (len(vertices) - 3) // 2
        edges.append(np.hstack([vertices[1 : point_count + 1], vertices[-2 : point_count + 1 : -1]]))
    x, y, other_x, other_y = np.concatenate(edges).T
    if vars(area)["t_direction"] == "y":
        return {"y": y, "x_low": x, "x_high": other_x}
    return {"x": x, "y_low": y, "y_high": other_y}


def _iterate_curves(ax: Axes) -> Iterator[_Curve]:
    """Reference lines and spans are skipped, because they are not in data coordinates."""
    exported = {child for container in ax.containers for child in container.get_children()}
    for container in ax.containers:
        if isinstance(container, ErrorbarContainer):
            yield container, _read_error_bars(container)
        elif isinstance(container, BarContainer):
            yield container, _read_bars(container)
    for collection in ax.collections:
        if central_line := getattr(collection, "central_line", None):  # set by `draw_band`
            exported.add(central_line)
            _, low, high = vars(collection)["band"]
            yield collection, dict(zip(_VALUE_COLUMNS, [*central_line.get_data(), low, high], strict=False))
        elif isinstance(collection, FillBetweenPolyCollection) and collection.get_transform() == ax.transData:
            yield collection, _read_filled_area(collection)
        elif isinstance(collection, PathCollection):
            x, y = np.ma.filled(collection.get_offsets(), np.nan).T
            yield collection, {"x": x, "y": y, "z": collection.get_array()}
        elif isinstance(collection, QuadMesh):
            corners = np.asarray(collection.get_coordinates())
            (x_low, y_low), (x_high, y_high) = (
                part.reshape(-1, 2).T for part in (corners[:-1, :-1], corners[1:, 1:])
            )
            cells = {"x_low": x_low, "x_high": x_high, "y_low": y_low, "y_high": y_high}
            yield collection, cells | {"z": np.ma.ravel(np.ma.asarray(collection.get_array()))}
    for line in ax.lines:
        if line not in exported and line.get_transform() == ax.transData:
            yield line, dict(zip("xy", np.transpose(line.get_xydata()), strict=True))
    for patch in ax.patches:
        if isinstance(patch, StepPatch):
            values, edges, _ = patch.get_data()
            yield patch, {"y": values, "x_low": edges[:-1], "x_high": edges[1:]}


def _get_curve_name(source: Artist | Container) -> str:
    label = str(source.get_label() or "_")
    if not label.startswith("_"):
        return unescape_label(label)
    artists = source.get_children() if isinstance(source, Container) else [source]
    return unescape_label(next(filter(None, (artist.get_gid() for artist in artists)), ""))


def _get_categories(ax: Axes) -> dict[float, str]:
    """Map y to its tick label, if the ticks are names."""
    if not isinstance(ax.yaxis.get_major_locator(), FixedLocator):
        return {}
    positions = [*ax.get_yticks()]
    labels = ax.yaxis.get_major_formatter().format_ticks(positions)
    return dict(zip(positions, map(unescape_label, labels), strict=True))


def list_curve_rows(figure: Figure) -> list[tuple[str | int | float | None, ...]]:
    """Return a row of `CURVE_COLUMNS` for each point that `figure` draws. A missing value is None."""
    layout = find_layout(figure)
    panels: Any = layout.axes.T if layout else [[ax] for ax in figure.axes]
    rows: list[tuple[str | int | float | None, ...]] = []
    for number, panel in enumerate(panels, 1):
        for ax in panel:
            titles = [*map(unescape_label, (panel[0].get_title(), panel[-1].get_xlabel(), ax.get_ylabel()))]
            categories = _get_categories(ax)
            for source, columns in _iterate_curves(ax):
                name = _get_curve_name(source)
                arrays = (np.ma.asarray(columns.get(key), float).filled(np.nan) for key in _VALUE_COLUMNS)
                for point in np.column_stack(np.broadcast_arrays(*arrays)).tolist():
                    cells = [value if math.isfinite(value) else None for value in point]
                    if any(cell is not None for cell in cells):
                        category = None if cells[1] is None else categories.get(round(cells[1]))
                        rows.append((number, *titles, name, category, *cells))
    return rows
