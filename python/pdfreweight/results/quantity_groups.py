"""The quantities of several runs, matched by name and labelled for tables and figures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.model.quantities.cross_sections import CrossSection
from pdfreweight.model.quantities.parsing import parse_quantity
from pdfreweight.results.comparison import Run
from pdfreweight.results.quantities import Quantity


class QuantityGroup(NamedTuple):
    name: str
    label: str | None  # valid as mathtext and as LaTeX; None if a stored expression cannot be parsed
    unit: str
    quantities: dict[int, Quantity]  # by the index of the run


def _format_label(quantity: Quantity) -> str | None:
    try:
        term = parse_quantity(quantity.expression, None, lambda *_: CrossSection(lambda _: np.empty(0)))
    except InputError:
        return None
    return f"${term.label}$" + (f", bin {quantity.bin}" if quantity.bin else "")


def group_quantities(runs: Sequence[Run]) -> list[QuantityGroup]:
    """All uncertainties are rescaled to the confidence level of the first quantity."""
    groups: dict[tuple[str, int], QuantityGroup] = {}
    level = None
    for run_index, run in enumerate(runs):
        occurrences: dict[str, int] = {}  # files of one name in several directories share the name
        for quantity in run.result.quantities:
            name, level = "".join(quantity.name.split()), level or quantity.confidence_level
            occurrences[name] = occurrences.get(name, 0) + 1
            if (key := (name, occurrences[name])) not in groups:
                groups[key] = QuantityGroup(quantity.name, _format_label(quantity), quantity.unit, {})
            groups[key].quantities[run_index] = quantity.rescale(level)
    return [*groups.values()]


def describe_quantities(groups: Sequence[QuantityGroup]) -> str:
    """Sentences for captions: the parts and the confidence level of the uncertainties, and any notes."""
    quantities = [quantity for group in groups for quantity in group.quantities.values()]
    parts = ", ".join(map(get_part_label, list_part_names(groups)))
    notes = dict.fromkeys(f" {quantity.note}." for quantity in quantities if quantity.note)
    return f"Uncertainties ({parts}) are at {quantities[0].confidence_level:.4g}% CL.{''.join(notes)}"


def list_part_names(groups: Sequence[QuantityGroup]) -> list[str]:
    quantities = [quantity for group in groups for quantity in group.quantities.values()]
    return [*dict.fromkeys(name for each in quantities for name in (*each.before.parts, *each.after.parts))]


def get_part_label(name: str) -> str:
    return {"pdf": "PDF", "alpha_s": "\N{GREEK SMALL LETTER ALPHA}ₛ"}.get(name, name)
