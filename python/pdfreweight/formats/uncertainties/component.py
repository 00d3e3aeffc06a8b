"""One labelled uncertainty of a table, and the findings about such uncertainties."""

from typing import NamedTuple

import numpy as np

from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.labels import Label
from pdfreweight.formats.uncertainties.rules import Rule
from pdfreweight.formats.uncertainties.units import ABSOLUTE, RELATIVE, RELATIVE_SCALES, split_unit


class Component(NamedTuple):
    name: str  # in messages and rules
    label: Label
    rule: Rule
    plus: Floats  # (points,): absolute, signed shifts
    minus: Floats | None = None  # `None` means -plus
    treatment: str | None = None
    is_remainder: bool = False  # a total, reduced to what the other components do not cover

    @property
    def systematic_name(self) -> str:
        """`name` without a dimensional unit, which would prevent sharing with a table in another unit."""
        name, unit = split_unit(self.name)
        return self.name if unit in ("", ABSOLUTE, RELATIVE, *RELATIVE_SCALES) else name

    @property
    def size(self) -> Floats:
        """The root mean square of the two sides."""
        return abs(self.plus) if self.minus is None else np.hypot(self.plus, self.minus) / np.sqrt(2)


class Findings:
    """The conventions that a reader has applied, and the ambiguities that only the user can resolve."""

    def __init__(self) -> None:
        self.notes: list[str] = []
        self.ambiguities: list[str] = []
