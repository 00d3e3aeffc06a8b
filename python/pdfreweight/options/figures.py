"""What the figures of a report show."""

import json
import os
from typing import Annotated, Any

import msgspec

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.options.declaration import Option, Options, Positive

DEFAULT_Q = 100.0
ONE_SIGMA: float = _core.one_sigma
# These limits bound the run time of a report.
MAX_SCALE_COUNT = 6
MAX_FLAVOUR_COUNT = 12

Percentage = Annotated[float, msgspec.Meta(ge=1, lt=100, description="a percentage from 1 to below 100")]
Limit = Annotated[float, msgspec.Meta(ge=-1e100, le=1e100, description="a number from -1e100 to 1e100")]


class FigureOptions(Options, frozen=True, kw_only=True):
    """Figures"""

    q: Annotated[
        tuple[Positive, ...],
        Option(f"a scale of the PDFs (default: that of the stored studies, or {DEFAULT_Q:g})", "GEV"),
    ] = ()
    report_cl: Annotated[
        Percentage, Option("the confidence level of the bands and tables of the report", "PERCENT")
    ] = ONE_SIGMA
    flavour: Annotated[
        tuple[str, ...], Option("a panel of the PDF figures, such as g, s+sbar or d/u", "EXPRESSION")
    ] = ()
    x_range: Annotated[
        tuple[Positive, ...], Option("the lowest and the highest x of the PDF figures", "X", variadic=True)
    ] = ()
    y_range: Annotated[
        tuple[Limit, ...],
        Option("the lower and the upper limit of the ratios of PDFs and luminosities", "Y", variadic=True),
    ] = ()
    legend: Annotated[
        tuple[str, ...], Option("the legend text of the new PDFs, once for each run, in order", "TEXT")
    ] = ()
    set_legend: Annotated[
        tuple[str, ...], Option("the legend text of the original PDFs, once for each set, in order", "TEXT")
    ] = ()
    collaboration: Annotated[
        str | None, Option("a label above every figure, such as 'ATLAS Preliminary'", "TEXT")
    ] = None
    panel_files: Annotated[bool, Option("also write each panel of a figure to a file of its own")] = False
    proton_set: Annotated[str | None, Option("the free proton, for nuclear modification factors", "SET")] = (
        None
    )

    def __post_init__(self) -> None:
        for name, limits in ("x_range", self.x_range), ("y_range", self.y_range):
            if limits and (len(limits) != 2 or limits[0] >= limits[1]):
                values = " ".join(f"{limit:g}" for limit in limits)
                raise InputError(f"`{name}` is {values:.80}; give a lower limit and then a higher one")
        if self.x_range and self.x_range[1] > 1:
            raise InputError(f"`x_range` ends at {self.x_range[1]:g}; x cannot exceed 1")
        for name, max_count in ("q", MAX_SCALE_COUNT), ("flavour", MAX_FLAVOUR_COUNT):
            if (count := len(getattr(self, name))) > max_count:
                raise InputError(f"`{name}` has {count} values; give at most {max_count}")

    def to_record(self) -> dict[str, Any]:
        """The options that were set, as JSON types. A `proton_set` that is a path is made absolute."""
        options = self.to_dict()
        if self.proton_set and os.path.exists(self.proton_set):
            options["proton_set"] = os.path.abspath(self.proton_set)
        record: dict[str, Any] = json.loads(json.dumps(options, ensure_ascii=False).encode(errors="replace"))
        return record

    @property
    def scales(self) -> tuple[float, ...]:
        """The distinct values of `q`, or the default."""
        return tuple(dict.fromkeys(self.q)) or (DEFAULT_Q,)
