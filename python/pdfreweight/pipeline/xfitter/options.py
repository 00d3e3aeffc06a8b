"""The options with which an xFitter steering file or output directory is translated."""

from typing import Annotated

from pdfreweight.options.declaration import Option, Options
from pdfreweight.pipeline.option_groups import ERROR_TYPE_OPTION, PDF_OPTION, OutputOptions, XfitterRunOptions


class XfitterOptions(Options, frozen=True, kw_only=True):
    """Run an xFitter steering file, or make a set from xFitter's output directory"""

    pdf: Annotated[str | None, PDF_OPTION] = None
    error_type: Annotated[str | None, ERROR_TYPE_OPTION] = None
    theory: Annotated[tuple[str, ...], Option("one for each data file, in place of &InTheory", "FILE")] = ()
    members: Annotated[
        str | None, Option("the predictions of replicas, as files fittedresults.txt_set_NNNN", "DIR")
    ] = None
    allow_fitted: Annotated[bool, Option("add the data even if the original fit already contains them")] = (
        False
    )
    run: XfitterRunOptions
    output: OutputOptions
