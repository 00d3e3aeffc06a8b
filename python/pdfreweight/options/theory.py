"""How predictions are computed from tables and interpolation grids."""

from typing import Annotated, Literal

from pdfreweight.options.declaration import Option, Options, Positive
from pdfreweight.options.dis import DisOptions
from pdfreweight.options.events import EventOptions


class TheoryOptions(Options, frozen=True, kw_only=True):
    """Computing the predictions"""

    observable: Annotated[
        str | None, Option("an expression of the theory files, such as '(g1 - g2) / (g1 + g2)'", "TEXT")
    ] = None
    theory_scale: Annotated[Positive, Option("multiplies the predictions", "X")] = 1.0
    k_factors: Annotated[str | None, Option("a factor for each point", "FILE", accepts_objects=True)] = None
    orders: Annotated[
        str | None, Option("grids: nlo, or a list such as as0a2,as1a2 (default: all)", "LIST")
    ] = None
    xi_r: Annotated[float, Option("grids, events: the factor on the renormalisation scale", "X")] = 1.0
    xi_f: Annotated[float, Option("grids, events: the factor on the factorisation scale", "X")] = 1.0
    beams: Annotated[
        tuple[str, ...],
        Option(
            "grids: the sets of the hadrons; NAME=SET is for one grid",
            "SET",
            variadic=True,
            accepts_objects=True,
        ),
    ] = ()
    beyond_last_x: Annotated[
        Literal["error", "zero", "nearest"], Option("grids: the PDF between the set's last x knot and 1")
    ] = "error"
    extrapolate: Annotated[bool, Option("grids: accept points that lie mostly outside the set's knots")] = (
        False
    )
    antiproton: Annotated[bool, Option("APPLgrid: the second beam is an antiproton")] = False
    corrections: Annotated[
        Literal["on", "off"] | None, Option("APPLgrid, fastNLO: the stored factors (default: as in the file)")
    ] = None
    threshold: Annotated[bool, Option("fastNLO: add the threshold corrections")] = False
    normalise: Annotated[bool, Option("fastNLO: apply the table's normalisation")] = False
    mu_r: Annotated[
        str | None, Option("flexible fastNLO: the renormalisation scale, from s1 and s2", "TEXT")
    ] = None
    mu_f: Annotated[
        str | None, Option("flexible fastNLO: the factorisation scale, from s1 and s2", "TEXT")
    ] = None
    theory_errors: Annotated[
        tuple[Literal["scales", "k-factors"], ...],
        Option("the theory uncertainties that enter chi2", variadic=True),
    ] = ()
    scale_variations: Annotated[
        str | None, Option("a table of the central prediction at seven scale choices", "FILE")
    ] = None
    events: EventOptions = EventOptions()
    dis: DisOptions = DisOptions()

    @property
    def has_scale_errors(self) -> bool:
        return "scales" in self.theory_errors or self.scale_variations is not None

    @property
    def varies_scales(self) -> bool:
        """Whether the theory files must provide `Predictions.scale_variations`."""
        return "scales" in self.theory_errors and self.scale_variations is None
