"""How a measurement is read."""

from typing import Annotated, Literal

from pdfreweight.options.declaration import Option, Options, Positive


class ReadOptions(Options, frozen=True, kw_only=True):
    """Reading the measurement"""

    scale: Annotated[Positive, Option("multiplies the values and uncertainties, for other units", "X")] = 1.0
    bins: Annotated[str | None, Option("a table with a row of bins for each point", "FILE")] = None
    axis_label: Annotated[
        tuple[str, ...], Option("the heading in figures of 'value' or of a bin variable", "NAME=TEXT")
    ] = ()
    covariance: Annotated[
        str | None, Option("the total covariance, which replaces the file's uncertainties", "FILE")
    ] = None
    add_covariance: Annotated[str | None, Option("a covariance to add to the uncertainties", "FILE")] = None
    covariance_scale: Annotated[
        Positive, Option("multiplies either covariance, to the units of the scaled data", "X")
    ] = 1.0
    correlation: Annotated[
        tuple[str, ...], Option("a correlation matrix for otherwise uncorrelated uncertainties", "FILE")
    ] = ()
    trust_covariance: Annotated[
        bool, Option("do not compare the covariance with the file's uncertainties")
    ] = False
    shared_sources: Annotated[
        bool, Option("a generic name, such as lumi, is one systematic in all files that have it")
    ] = False
    reference: Annotated[
        str | None, Option("its publication, such as arXiv:1612.03016, ins1502620 or nnpdf:NAME", "ID")
    ] = None
    allow_fitted: Annotated[bool, Option("add it even if the original fit already contains it")] = False

    table: Annotated[tuple[str, ...], Option("HEPData, NNPDF: the table to read, of several", "NAME")] = ()
    column: Annotated[str | None, Option("tables, HEPData: the column of measured values", "NAME")] = None
    systematics: Annotated[
        tuple[str, ...], Option("tables, HEPData: [PATTERN=]TREATMENT, such as correlated or ignore", "RULE")
    ] = ()
    symmetrise: Annotated[
        str | None, Option("tables, HEPData: the rule for asymmetric uncertainties", "RULE")
    ] = None
    variant: Annotated[str | None, Option("NNPDF: a variant of the uncertainties", "NAME")] = None
    epump_type: Annotated[Literal[1, 2, 3, 4] | None, Option("ePump: the error type")] = None

    # Report an ambiguity as a note instead of raising. For inspecting a file, never for a fit.
    describing: bool = False

    @property
    def covariance_follows(self) -> bool:
        return self.describing or self.covariance is not None or self.add_covariance is not None
