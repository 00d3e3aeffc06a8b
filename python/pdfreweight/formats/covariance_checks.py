"""Comparing a covariance matrix with the uncertainties that the measurement's own file gives."""

from collections.abc import Iterator

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.model.bin_variables import compute_bin_widths
from pdfreweight.model.measurement import Measurement

_ROUNDING = 0.06  # the relative difference between two printed values of one uncertainty
_MIN_MATCHING_FRACTION = 0.8  # of the points, because the smallest uncertainties may have one digit
_MIN_POINT_COUNT = 3  # fewer can match by coincidence
_MIN_TOTAL_RATIO = 0.8  # a total covariance contains the file's uncertainties
_MAX_RATIO = 100.0  # but these may be the statistical ones alone
_OVERRIDE = "or, if it is right as it is, pass `trust_covariance=True`"


def convert_total_covariance(
    file: str, matrix: Floats, data: Measurement, scale: float
) -> tuple[Floats, list[str]]:
    """`scale * matrix` in the units of `data`, and notes. Raises `InputError` if its diagonal conflicts."""
    covariance = scale * matrix
    sizes, stated = np.sqrt(covariance.diagonal()), _get_stated_uncertainties(data)
    rows = (sizes > 0) & np.isfinite(stated)
    if not rows.any():
        _check_against_values(file, sizes, data)
        return covariance, []
    ratios, magnitudes = sizes[rows] / stated[rows], np.abs(data.values[rows])
    if _is_unity(ratios):
        return covariance, []
    _check_not_correlation(file, matrix)
    if len(ratios) >= _MIN_POINT_COUNT:
        if any(_is_unity(ratios * unit, magnitudes) for unit in (1, 100)):
            return covariance, []  # the file's uncertainties are relative, and the matrix replaces them
        for description, divisors in _list_conversions(data, sizes, stated):
            if np.isfinite(divisors).all() and divisors.all() and _is_unity(ratios, divisors[rows]):
                if scale != 1:
                    raise InputError(
                        f"{file}: with `covariance_scale={scale:g}`, the variances match the uncertainties "
                        f"of {data.name} only when {description}. Omit `covariance_scale` {_OVERRIDE}"
                    )
                note = f"The covariance is {description}, which makes it match the uncertainties of the data."
                return covariance / np.outer(divisors, divisors), [note]
        if _is_unity(np.sort(sizes[rows]), np.sort(stated[rows])):
            raise InputError(
                f"{file}: the variances are those of {data.name} in another order. Label the rows and "
                f"columns with the bins, {_OVERRIDE}"
            )
    _check_ratio_trend(file, ratios, data, rows)
    ratio = float(np.median(ratios))
    if 1 / _MAX_RATIO < ratio < _MIN_TOTAL_RATIO:
        raise InputError(
            f"{file}: the diagonal gives {ratio:.2g} times the uncertainties of {data.name}, so it is not "
            "their total variance. Give a part as `add_covariance`, convert other units with "
            f"`covariance_scale` {_OVERRIDE}"
        )
    _check_magnitude(file, ratio, data)
    return covariance, [
        f"The covariance gives {ratio:.3g} times the uncertainties in the data file (median)."
    ]


def check_added_covariance(file: str, matrix: Floats, data: Measurement, scale: float) -> None:
    """Reject a part of the covariance that holds correlations, has other units, or would count twice."""
    sizes, stated = np.sqrt(scale * matrix.diagonal()), _get_stated_uncertainties(data)
    rows = (sizes > 0) & np.isfinite(stated)
    if not rows.any():
        _check_against_values(file, sizes, data)
        return
    ratios = sizes[rows] / stated[rows]
    if not _is_unity(ratios):
        _check_not_correlation(file, matrix)
    _check_magnitude(file, float(np.median(ratios)), data)
    _check_ratio_trend(file, ratios, data, rows)
    # Equal uncertainties, absolute or relative, are no evidence: two independent ones may have one size.
    relative_sizes = sizes[rows] / np.maximum(np.abs(data.values[rows]), 1e-100)
    is_distinctive = len(ratios) >= _MIN_POINT_COUNT and not any(
        _is_unity(profile, np.median(profile)) for profile in (sizes[rows], relative_sizes)
    )
    if is_distinctive and _is_unity(sizes[rows], data.total_uncertainty[rows]):
        raise InputError(
            f"{file}: the variances are those that {data.name} already has, and would count twice. "
            f"Give the matrix as `covariance` {_OVERRIDE}"
        )


def _get_stated_uncertainties(data: Measurement) -> Floats:
    """NaN where the file gives none."""
    stated = data.total_uncertainty
    if data.stated_total is not None:
        stated = np.where(np.isnan(data.stated_total), stated, data.stated_total)
    stated[list(data.defects)] = np.nan
    return np.where(stated > 0, stated, np.nan)


def _is_unity(numerators: Floats, denominators: Floats | np.floating | float = 1.0) -> bool:
    is_close = np.abs(numerators - denominators) <= _ROUNDING * denominators
    return bool(is_close.mean() >= _MIN_MATCHING_FRACTION)


def _list_conversions(data: Measurement, sizes: Floats, stated: Floats) -> Iterator[tuple[str, Floats]]:
    """Descriptions, each with the factor by which the matrix's uncertainties exceed those of each point."""
    with np.errstate(divide="ignore"):
        shapes = {"": np.ones(len(data)), "read as relative to the values": 1 / np.abs(data.values)}
    for name, widths in compute_bin_widths(data.bins).items():
        shapes[f"divided by the bin widths in {name}"] = widths
        shapes[f"multiplied by the bin widths in {name}"] = 1 / widths
    # Uncertainties beyond the values suggest that the file has the other unit, and not the matrix.
    if np.nanmedian(stated - np.abs(data.values)) > 0:
        return
    for description, shape in shapes.items():
        with np.errstate(all="ignore"):
            exponents = np.log10(sizes / stated / shape)
        if (is_finite := np.isfinite(exponents)).any():
            exponent = round(float(np.median(exponents[is_finite])))
            if abs(exponent) != 1:  # a total may well be ten times a statistical uncertainty
                unit_change = f"converted to the data's unit with the factor {100.0**-exponent:g}" * bool(
                    exponent
                )
                yield " and ".join(filter(None, (description, unit_change))), shape * 10.0**exponent


def _check_not_correlation(file: str, matrix: Floats) -> None:
    is_unit_diagonal = any(np.allclose(matrix.diagonal(), unit, rtol=2e-3, atol=0) for unit in (1, 100))
    if is_unit_diagonal and np.count_nonzero(matrix) > len(matrix):
        raise InputError(
            f"{file}: the diagonal is {matrix[0, 0]:.0f} throughout, unlike the variances of the data, so "
            f"this is a correlation matrix. Give it as `correlation` {_OVERRIDE}"
        )


def _check_ratio_trend(file: str, ratios: Floats, data: Measurement, rows: np.ndarray) -> None:
    """Reject ratios that follow the bin widths, as when the file has only a part of the uncertainty."""
    for name, widths in compute_bin_widths(data.bins).items():
        is_bounded = np.isfinite(widths[rows])
        log_ratios, log_widths = np.log(ratios[is_bounded]), np.log(widths[rows][is_bounded])
        if len(log_ratios) > _MIN_POINT_COUNT and log_ratios.std() > max(
            0.3, 3 * (log_ratios - log_widths).std()
        ):
            raise InputError(
                f"{file}: the ratio of its uncertainties to those of {data.name} follows the bin width in "
                f"{name}. Divide each entry by the widths of its two bins {_OVERRIDE}"
            )


def _check_magnitude(file: str, ratio: float, data: Measurement) -> None:
    if not 1 / _MAX_RATIO < ratio < _MAX_RATIO:
        raise InputError(
            f"{file}: the diagonal gives {ratio:.3g} times the uncertainties of {data.name}, so its unit "
            f"differs. Convert it with `covariance_scale` {_OVERRIDE}"
        )


def _check_against_values(file: str, sizes: Floats, data: Measurement) -> None:
    """Without uncertainties to compare with, require plausible relative ones for a positive observable."""
    if len(data) >= _MIN_POINT_COUNT and (data.values > 0).all() and sizes.all():
        relative_sizes = sizes / data.values
        if relative_sizes.min() > 3 or relative_sizes.max() < 1e-4:
            raise InputError(
                f"{file}: the diagonal gives uncertainties of {np.median(relative_sizes):.3g} times the "
                f"values of {data.name}, so its unit differs. Convert it with `covariance_scale` {_OVERRIDE}"
            )
