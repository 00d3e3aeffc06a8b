"""Propagating the scale variations and Monte Carlo uncertainties of operands through an observable."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.model.predictions import SCALE_FACTORS, Predictions

# Evaluates the observable on rows (rows, bins) that replace the members of each operand.
type RowEvaluator = Callable[[Mapping[str, Floats]], Floats]

_STEP = 1e-5  # of the numerical derivative, in units of a bin's uncertainty


def propagate_scale_variations(
    result: Predictions, operands: Mapping[str, Predictions], evaluate_rows: RowEvaluator
) -> Predictions:
    """An operand without scale variations is a constant."""
    if all(operand.scale_variations is None for operand in operands.values()):
        return result
    rows = {
        name: operand.values[:1].repeat(len(SCALE_FACTORS), axis=0)
        if operand.scale_variations is None
        else operand.scale_variations
        for name, operand in operands.items()
    }
    return replace(result, scale_variations=evaluate_rows(rows))


def propagate_mc_uncertainties(
    result: Predictions, operands: Mapping[str, Predictions], evaluate_rows: RowEvaluator
) -> Predictions:
    """All bins of all operands are independent."""
    uncertain_operands = {
        name: operand.mc_uncertainty
        for name, operand in operands.items()
        if operand.mc_uncertainty is not None
    }
    if not uncertain_operands:
        return result
    shifts = np.vstack(
        [
            _compute_bin_shifts(name, sigma, operands, evaluate_rows)
            for name, sigma in uncertain_operands.items()
        ]
    )
    # A bin that moves several points, as it does through a normalisation, correlates them.
    is_local = np.count_nonzero(np.nan_to_num(shifts), axis=1) <= 1
    return replace(
        result,
        mc_uncertainty=np.linalg.norm(shifts[is_local], axis=0),
        mc_shifts=None if is_local.all() else shifts[~is_local],
    )


def _compute_bin_shifts(
    varied_name: str, uncertainty: Floats, operands: Mapping[str, Predictions], evaluate_rows: RowEvaluator
) -> Floats:
    """(bins, points): the linear change of each point when one bin of an operand moves by its uncertainty."""
    rows = {
        name: operand.values[:1].repeat(len(uncertainty) + 1, axis=0) for name, operand in operands.items()
    }
    rows[varied_name][1:] += np.diag(_STEP * np.nan_to_num(uncertainty))
    values = evaluate_rows(rows)
    with np.errstate(all="ignore"):  # a point that is not finite is a defect already
        shifts: Floats = (values[1:] - values[0]) / _STEP
    return shifts
