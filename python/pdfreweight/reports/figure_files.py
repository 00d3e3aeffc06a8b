"""The files of a figure: PNG, PDF, the CSV of its curves, and optionally a PDF for each panel."""

import base64
import ctypes
import gc
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.figure import Figure

from pdfreweight.errors import Error
from pdfreweight.plots.catalogue import FigureSpec
from pdfreweight.plots.export import CURVE_COLUMNS, iterate_panels, list_curve_rows
from pdfreweight.reports.forked_workers import start_tasks
from pdfreweight.reports.table import format_csv_rows

DPI = 170
_CSS_PIXELS_PER_INCH = 130  # the same for all figures, so that their fonts have the same size


class RenderedFigure(NamedTuple):
    spec: FigureSpec
    files: dict[str, bytes]  # by the suffix that follows the figure's name
    failure: str | None = None  # why there are no files

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.files['.png']).decode()}"

    @property
    def css_size(self) -> list[int]:
        """Width and height, from the PNG header."""
        png = self.files[".png"]
        return [int.from_bytes(png[i : i + 4], "big") * _CSS_PIXELS_PER_INCH // DPI for i in (16, 20)]


@contextmanager
def start_rendering(
    specs: Sequence[FigureSpec], has_panel_files: bool
) -> Iterator[Callable[[], list[RenderedFigure]]]:
    """Render on the other processors during the block. Yield a function that completes the figures."""
    _release_free_heap()
    with start_tasks([partial(_render_files, spec, has_panel_files) for spec in specs]) as collect_results:
        yield lambda: [
            RenderedFigure(spec, *result) for spec, result in zip(specs, collect_results(), strict=True)
        ]
    gc.collect()
    _release_free_heap()


def _release_free_heap() -> None:
    """glibc keeps the heap that studies and figures freed, and Python's objects do not reuse it."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def _render_files(spec: FigureSpec, has_panel_files: bool) -> tuple[dict[str, bytes], str | None]:
    gc.collect(1)  # the previous figure is a reference cycle that holds its pixels
    try:
        # A matplotlibrc could enable LaTeX, which cannot typeset the labels, or change the sizes.
        with matplotlib.style.context("default"), np.errstate(over="raise"):
            figure, png = spec.draw(), io.BytesIO()
            figure.savefig(png, format="png", dpi=DPI)
            files = {".pdf": _encode_pdf(figure), ".png": png.getvalue()}
            if rows := list_curve_rows(figure):
                files[".csv"] = format_csv_rows([CURVE_COLUMNS, *rows]).encode()
            for number in iterate_panels(figure) if has_panel_files else ():
                files[f"-panel-{number}.pdf"] = _encode_pdf(figure)
    except (Error, ValueError, ArithmeticError) as error:  # the report omits only this figure
        return {}, str(error)
    return files, None


@contextmanager
def _drop_layout_tables() -> Iterator[None]:
    """Omit the OpenType layout tables from embedded fonts, for which matplotlib has no option.

    A PDF positions each glyph itself, and subsetting these tables takes longer than drawing the figure.
    """
    load_font = subset.load_font

    def load_font_without_layout(file: Any, options: Any, *arguments: Any, **keywords: Any) -> Any:
        options.drop_tables += ["GDEF", "GPOS", "GSUB", "MATH"]
        return load_font(file, options, *arguments, **keywords)

    subset.load_font = load_font_without_layout
    try:
        yield
    finally:
        subset.load_font = load_font


def _encode_pdf(figure: Figure) -> bytes:
    pdf = io.BytesIO()
    with _drop_layout_tables():
        figure.savefig(pdf, format="pdf", dpi=2 * DPI, metadata={"CreationDate": None})
    return pdf.getvalue()
