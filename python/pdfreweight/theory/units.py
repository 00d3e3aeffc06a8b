"""Converting predictions between units of a cross section."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.formats.uncertainties.units import get_conversion_factor, parse_unit
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import GridModel

# The widths of a grid's bins are in GeV, so a unit with another energy or a power of ten does not convert.
_CROSS_SECTION = r"(mub|[munpfa]b)(?=gev|[^a-z]|$)(?!.*(?:[kmt]ev|10|1e))"
_POWER_OF_1000 = (
    r"(?i)(?<![\w.])(1(000)+(\.0*)?|0?\.(000)*001|1(\.0*)?e[-+]?0?[369]|10 *(\*\*|\^).+)(?![\d.])"
)


@dataclass(frozen=True, eq=False)
class ScaledGridModel:
    """A `GridModel` in another unit."""

    model: GridModel
    factor: float

    @property
    def pdf(self) -> Any:
        return self.model.pdf

    def predict(self, pdf: Any) -> Floats:
        return self.factor * self.model.predict(pdf)


def parse_cross_section_unit(text: str | None) -> str | None:
    """'pb' for 'PB/GEV', and `None` for a unit that cannot be converted."""
    match = re.match(_CROSS_SECTION, parse_unit(text or ""))
    return match[1] if match else None


def _convert_unit(predictions: Predictions, factor: float, unit: str, note: str) -> Predictions:
    model = predictions.grid_model
    return replace(
        predictions.multiply_points(factor),
        unit=unit,
        grid_model=model and ScaledGridModel(model, factor),
        notes=(*predictions.notes, note),
    )


def convert_operands(operands: Mapping[str, Predictions], expression: str | None) -> dict[str, Predictions]:
    """The operands in the unit of the first that has one, unless `expression` has a conversion factor."""
    units = {name: unit for name, each in operands.items() if (unit := parse_cross_section_unit(each.unit))}
    common_unit, converted = next(iter(units.values()), ""), dict(operands)
    is_converted_by_user = re.search(_POWER_OF_1000, expression or "")
    for name, unit in units.items():
        operand, factor = operands[name], get_conversion_factor(unit, common_unit) or 1.0
        if factor == 1:
            converted[name] = replace(operand, unit=common_unit)
        elif is_converted_by_user:
            note = f"{name} is left in {unit}, not {common_unit}, because the observable has a power of 1000."
            converted[name] = replace(operand, notes=(*operand.notes, note))
        else:
            note = f"{name} is converted from {unit} to {common_unit}."
            converted[name] = _convert_unit(operand, factor, common_unit, note)
    return converted


def convert_to_data_unit(
    predictions: Predictions, values: Floats, data_unit: str, has_user_factor: bool
) -> Predictions:
    """`predictions` in the unit of the data `values`, if both units are known.

    A factor of the user may be the conversion or something else, such as a branching ratio. Units differ by
    at least 1000, so the order of magnitude of the data decides which.
    """
    unit, target_unit = parse_cross_section_unit(predictions.unit), parse_cross_section_unit(data_unit)
    if not unit or not target_unit or (factor := get_conversion_factor(unit, target_unit) or 1.0) == 1:
        return predictions
    central = predictions.values[0]
    if has_user_factor and (is_nonzero := (values != 0) & (central != 0)).any():
        log_ratio = np.median(np.log(np.abs(values[is_nonzero])) - np.log(np.abs(central[is_nonzero])))
        if abs(log_ratio) < abs(log_ratio - np.log(factor)):
            note = (
                f"The theory files are in {unit} and the data in {target_unit}. They agree in magnitude with "
                "the given factors, so no conversion is added."
            )
            return replace(predictions, notes=(*predictions.notes, note))
    note = f"The predictions are converted from {unit} to {target_unit}, the unit of the data."
    return _convert_unit(predictions, factor, target_unit, note)
