"""Detecting data and predictions of which only one is divided by the bin width."""

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.bin_variables import compute_bin_widths
from pdfreweight.model.records import Bins

_MODEL_UNCERTAINTY = 0.03  # relative; allows for missing orders where the data are very precise
_MAX_RELATIVE_UNCERTAINTY = 0.5  # of the points that are used; the logarithm is not Gaussian beyond
_MIN_CONFLICT = 12.0  # chi2 per degree of freedom without the widths
_MIN_IMPROVEMENT = 10.0  # the factor by which the widths must reduce chi2
_MAX_AGREEMENT = 4.0  # chi2 per degree of freedom with the widths


def check_bin_widths(
    name: str, values: Floats, uncertainties: Floats, predictions: Floats, bins: Bins
) -> None:
    """Reject data that conflict with `predictions`, but agree once multiplied or divided by the widths.

    The test is a chi2 of log(data / prediction), with the normalisation fixed and then free.
    """
    with np.errstate(all="ignore"):
        log_ratios, relative = np.log(values / predictions[0]), uncertainties / np.abs(values)
        is_usable = np.isfinite(log_ratios) & (relative < _MAX_RELATIVE_UNCERTAINTY)
        variances = relative**2 + _MODEL_UNCERTAINTY**2
        if not (is_usable & (log_ratios**2 > _MIN_CONFLICT * variances)).any():
            return
        variances += (np.ptp(predictions, axis=0) / (2 * predictions[0])) ** 2
    for variable, widths in compute_bin_widths(bins).items():
        rows = is_usable & np.isfinite(widths)
        for sign, divided, undivided in ((1, "predictions", "data"), (-1, "data", "predictions")):
            if _explains_ratios(log_ratios[rows], sign * np.log(widths[rows]), 1 / variances[rows]):
                raise InputError(
                    f"{name or 'the data set'}: the ratio of the {undivided} to the {divided} follows the "
                    f"bin width in {variable}, so only the {divided} are divided by it. Divide the "
                    f"{undivided} by the widths or, if the ratio is real, pass `ignore_bins=True`"
                )


def _explains_ratios(log_ratios: Floats, log_factors: Floats, weights: Floats) -> bool:
    residuals = np.array([log_ratios, log_ratios - log_factors])
    for fitted_count in (0, 1):
        if (dof := len(weights) - fitted_count) < 2 + fitted_count:
            break
        offsets = fitted_count * np.average(residuals, axis=1, weights=weights)
        before, after = (residuals - offsets[:, None]) ** 2 @ weights / dof
        if before > max(_MIN_CONFLICT, _MIN_IMPROVEMENT * after) and after < _MAX_AGREEMENT:
            return True
    return False
