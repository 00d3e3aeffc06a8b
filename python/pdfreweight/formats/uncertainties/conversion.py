"""Converting the numbers of an uncertainty to the unit of the values."""

from pdfreweight.formats.files import Floats
from pdfreweight.formats.uncertainties.component import Findings
from pdfreweight.formats.uncertainties.rules import Rule
from pdfreweight.formats.uncertainties.units import (
    PERCENT,
    RELATIVE,
    RELATIVE_SCALES,
    get_conversion_factor,
)


def compute_unit_factor(
    name: str, unit: str, rule: Rule, values: Floats, value_unit: str, findings: Findings
) -> Floats | float:
    """The factor for the numbers of the uncertainty `name`, whose label states `unit`.

    A relative uncertainty keeps the sign of the value, so that a normalisation scales all points alike.
    """
    if rule.unit is None:
        cause = None
        if unit == RELATIVE:
            cause, choices = f"{name!r} is a relative uncertainty without a unit", (PERCENT, "fraction")
        elif unit == value_unit == PERCENT:
            cause = f"the value is in percent, so {name!r} may be absolute or relative"
            choices = ("absolute", PERCENT)
        if cause:
            rules = " or ".join(f"'{name}={choice}'" for choice in choices)
            findings.ambiguities.append(f"{cause}. Give the `systematics` rule {rules}.")
            return 1.0
    unit = rule.unit or unit
    if unit in RELATIVE_SCALES:
        return RELATIVE_SCALES[unit] * values
    if (factor := get_conversion_factor(unit, value_unit)) is None:
        findings.ambiguities.append(
            f"{name!r} is in {unit}, not in the value's unit, {value_unit or 'which is not stated'}. "
            f"Convert it, or give the `systematics` rule '{name}=absolute' if the units are the same."
        )
    elif factor != 1:
        findings.notes.append(f"{name} is converted from {unit} to {value_unit}")
    return factor or 1.0
