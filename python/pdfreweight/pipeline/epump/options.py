"""The options with which an ePump input file is translated."""

import sys
from typing import Annotated

import msgspec

from pdfreweight.options.declaration import Option, Options
from pdfreweight.pipeline.option_groups import PROJECT_OPTION, OutputOptions

_Weight = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max, description="finite and not negative")]


class EpumpOptions(Options, frozen=True, kw_only=True):
    """Run an ePump input file"""

    global_weight: Annotated[_Weight, Option("multiplies the weight of every data set", "W")] = 1.0
    tol: Annotated[str | None, Option("the dynamic tolerances (default: PDFin.tol)", "FILE")] = None
    project: Annotated[bool, PROJECT_OPTION] = False
    pdf: Annotated[str | None, Option("an LHAPDF set that replaces the file's grids", "SET")] = None
    no_grids: Annotated[bool, Option("read and write no grids")] = False
    output: OutputOptions
