"""The derived quantities that a run reports."""

from typing import Annotated

from pdfreweight.errors import InputError
from pdfreweight.options.declaration import Option, Options

MAX_EXPRESSION_COUNT = 200


class QuantityOptions(Options, frozen=True, kw_only=True):
    """Derived quantities"""

    quantity: Annotated[
        tuple[str, ...],
        Option(
            "report it before and after: 'rs(x=0.023, Q2=1.9)', 'momentum(g, Q=100)', a grid, ...", "QUANTITY"
        ),
    ] = ()

    def __post_init__(self) -> None:
        if len(self.quantity) > MAX_EXPRESSION_COUNT:
            raise InputError(
                f"`quantity` has {len(self.quantity)} values; give at most {MAX_EXPRESSION_COUNT}"
            )
