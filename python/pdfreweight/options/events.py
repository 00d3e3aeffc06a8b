"""How predictions are computed from the weights in LHE and YODA files."""

from typing import Annotated

from pdfreweight.options.declaration import Count, Option, Options


class EventOptions(Options, frozen=True, kw_only=True):
    """Event weights (LHE and YODA)"""

    histogram: Annotated[
        tuple[str, ...],
        Option(
            "LHE: the variable, such as 'm(l1 + l2)'; NAME=TEXT for each of several",
            "TEXT",
            accepts_objects=True,
        ),
    ] = ()
    event_cuts: Annotated[
        tuple[str, ...], Option("LHE: keeps the events that pass, such as 'pt(l1) > 25'", "TEXT")
    ] = ()
    edges: Annotated[
        tuple[float, ...], Option("LHE: the bin edges (default: the data's bins)", "X", variadic=True)
    ] = ()
    lhapdf_id: Annotated[
        Count | None, Option("the id of member 0 among the weights (default: the set's SetIndex)", "ID")
    ] = None
    ignore_mc_errors: Annotated[bool, Option("omit the Monte Carlo statistical errors")] = False
