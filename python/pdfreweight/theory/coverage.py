"""How much of each point of an observable needs flavours or nodes that the sets do not have."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.model.predictions import Predictions
from pdfreweight.theory.convolution import Convolved
from pdfreweight.theory.observables import Observable

# Of a point's prediction. Interpolation puts some weight on nodes beyond the kinematic range of a bin.
MAX_EXTRAPOLATED_FRACTION = 0.5
NOTED_EXTRAPOLATED_FRACTION = 1e-3

_PROBE_COUNT = 32
_PROBE_STEP = 1e-6


def report_coverage(
    observable: Observable,
    operands: Mapping[str, Predictions],
    convolved: Mapping[str, Convolved],
    allows_extrapolation: bool,
) -> Predictions:
    """Evaluate `observable`, with a defect for each point that the sets cannot predict, and notes."""
    predictions = observable.evaluate(operands)
    defects, notes = dict(predictions.defects), list(predictions.notes)

    if ranges := " and ".join(dict.fromkeys(filter(None, (c.range_description for c in convolved.values())))):
        outside = {name: grid.extrapolated_values for name, grid in convolved.items()}
        total = {name: grid.values[0] for name, grid in convolved.items()}
        with np.errstate(all="ignore"):
            fractions = _measure_response(observable, operands, outside)
            fractions = np.nan_to_num(fractions / _measure_response(observable, operands, total)).clip(0, 1)
        for point in np.flatnonzero((fractions > MAX_EXTRAPOLATED_FRACTION) & (not allows_extrapolation)):
            defects[int(point)] = (
                f"{fractions[point]:.0%} of the prediction for point {point + 1} is extrapolated outside the "
                f"range of {ranges}; cut the point, use another set, or pass `extrapolate=True`"
            )
        if point_count := np.count_nonzero(fractions > NOTED_EXTRAPOLATED_FRACTION):
            notes.append(
                f"Before any cuts, {point_count} of {len(fractions)} predictions are extrapolated outside "
                f"the range of {ranges}, for up to {fractions.max():.1%} of their value (point "
                f"{fractions.argmax() + 1})."
            )

    for name, grid in convolved.items():
        if grid.flavour_description:
            notes.append(f"{grid.flavour_description}; those terms are 0.")
        if grid.lacks_all_flavours.any():
            response = _measure_response(observable, operands, {name: grid.lacks_all_flavours.astype(float)})
            values = predictions.values
            is_constant = (values == values[0]).all(axis=0) & (len(values) > 1) | (values[0] == 0)
            for point in np.flatnonzero((response != 0) & (is_constant | ~np.isfinite(values[0]))):
                defects[int(point)] = (
                    f"point {point + 1} cannot be predicted: {grid.flavour_description} in all its terms. "
                    "Use a set that has them"
                )
    return replace(predictions, defects=defects, notes=tuple(notes))


def _measure_response(
    observable: Observable, operands: Mapping[str, Predictions], shifts: Mapping[str, Floats]
) -> Floats:
    """The summed change of each point when the bins move independently, in proportion to `shifts`."""
    generator, probes = np.random.default_rng(0), {}
    for name, operand in operands.items():
        steps = _PROBE_STEP * generator.normal(size=(_PROBE_COUNT, len(operand)))
        steps[0] = 0
        values = operand.values[0] + steps * shifts.get(name, 0)
        probes[name] = Predictions(values, widths=operand.widths)
    values = Observable(observable.expression).evaluate(probes).values
    with np.errstate(all="ignore"):
        response: Floats = np.abs(values - values[0]).sum(axis=0)
    return response
