"""The function xsec: the predictions of a grid or a table that is not fitted."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, NamedTuple

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.quantities.functions import Arguments
from pdfreweight.model.quantities.members import Members
from pdfreweight.model.quantities.terms import Term

_THEORY_OPTIONS = "orders", "beams", "xi_r", "xi_f", "theory_scale", "beyond_last_x"
_MAX_LABEL_LENGTH = 30


class CrossSection(NamedTuple):
    predict: Callable[[Members], Floats]  # (members, bins)
    unit: str | None = None


# Takes a path and keywords of `TheoryOptions`. Files are read in a higher layer.
type CrossSectionReader = Callable[[str, dict[str, Any]], CrossSection]


def _pop_theory_options(arguments: Arguments) -> dict[str, Any]:
    options = {}
    for name in _THEORY_OPTIONS:
        value = arguments.values.pop(name.replace("_", ""), None)
        if isinstance(value, Term):
            raise arguments.build_error(f"{name} must be a number or quoted text")
        if value is not None:
            is_list = name in ("orders", "beams")
            options[name] = (value.split() if is_list else value) if isinstance(value, str) else float(value)
    return options


def build_cross_section(path: str, arguments: Arguments, read_cross_section: CrossSectionReader) -> Term:
    """`bin` counts from 1. "total" is the integral over the bins, and the default is all bins."""
    options, selection = _pop_theory_options(arguments), arguments.values.pop("bin", None)
    if arguments.values:
        known_names = ", ".join(("bin", *_THEORY_OPTIONS))
        raise InputError(f"{min(arguments.values)!r} is not an argument of xsec; choose from {known_names}")
    bin_number = int(selection) if isinstance(selection, float) and selection.is_integer() else 0
    if selection not in (None, "total") and bin_number < 1:
        raise arguments.build_error('bin must be a whole number from 1, or "total"')
    predict, unit = read_cross_section(
        path, options | ({"observable": "integral(g1)"} if selection == "total" else {})
    )

    def select_bin(members: Members) -> Floats:
        values = predict(members)
        if bin_number > values.shape[1]:
            raise InputError(f"bin is {bin_number}, but {path} has {values.shape[1]} bins")
        return values[:, [bin_number - 1]] if bin_number else values

    words = re.findall(r"[A-Za-z0-9]+", PurePath(path).name.partition(".")[0][:_MAX_LABEL_LENGTH]) or ["file"]
    words[-1] += rf",\ bin\ {bin_number}" if bin_number else r",\ total" if selection else ""
    return Term(select_bin, rf"\sigma(\mathrm{{{r'\ '.join(words)}}})", {unit: 1} if unit else {})
