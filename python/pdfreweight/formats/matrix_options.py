"""The options `correlation`, `covariance` and `add_covariance`, for a measurement in any format."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.covariance_checks import check_added_covariance, convert_total_covariance
from pdfreweight.formats.files import Floats
from pdfreweight.formats.registry import find_format
from pdfreweight.model.measurement import Measurement
from pdfreweight.options.reading import ReadOptions


def apply_matrix_options(data: Measurement, options: ReadOptions, has_correlations: bool) -> Measurement:
    """`has_correlations` is true if the reader of `data` has applied `options.correlation`."""
    if options.correlation and not has_correlations:
        data = _apply_correlation_option(data, options)
    return _apply_covariance_options(data, options)


def _read_matrix(file: str, data: Measurement, options: ReadOptions) -> Floats:
    file_format = find_format(file)
    if file_format.read_matrix is None:
        raise InputError(
            f"{file}: a matrix for {data.name} cannot be read from the format '{file_format.name}'. "
            "Give a square text table, a NumPy file or a HEPData table."
        )
    matrix = file_format.read_matrix(Path(file), options, data)
    if len(matrix) != len(data):
        raise InputError(f"{file}: the matrix is for {len(matrix)} points, but {data.name} has {len(data)}")
    return matrix


def _apply_correlation_option(data: Measurement, options: ReadOptions) -> Measurement:
    file, *extra_files = options.correlation
    if all(find_format(file).name == "HEPData" for file in options.correlation):
        from pdfreweight.formats.hepdata import load_matrix_table
        from pdfreweight.formats.hepdata.correlation import assemble_uncorrelated_part

        tables = [load_matrix_table(Path(file)) for file in options.correlation]
        correlation = assemble_uncorrelated_part(tables, data)
    else:
        correlation = _read_matrix(file, data, options)
        if extra_files or not np.allclose(correlation.diagonal(), 1, atol=1e-3):
            raise InputError(f"{file}: give one correlation matrix, with 1 on its diagonal (not 100)")
    data = data.transform(partial(_correlate_uncertainties, file, correlation))
    names = ", ".join(Path(file).name for file in options.correlation)
    return data.add_notes(f"The uncorrelated uncertainties are correlated by {names}.")


def _correlate_uncertainties(file: str, correlation: Floats, data: Measurement) -> Measurement:
    if data.uncorrelated is None or not (is_finite := np.isfinite(data.uncorrelated)).any():
        raise InputError(f"{file}: {data.name} has no finite uncorrelated uncertainties to correlate")
    sizes = np.where(is_finite, data.uncorrelated, 0)
    data = replace(data, uncorrelated=None if is_finite.all() else np.where(is_finite, 0, np.inf))
    return data.add_covariance(correlation * np.outer(sizes, sizes))


def _apply_covariance_options(data: Measurement, options: ReadOptions) -> Measurement:
    if options.covariance is not None and options.add_covariance is not None:
        raise InputError(f"{data.name}: give either `covariance` or `add_covariance`, not both")
    file, scale = options.covariance or options.add_covariance, options.covariance_scale
    if file is None:
        if scale != 1 or options.trust_covariance:
            name = "trust_covariance" if options.trust_covariance else "covariance_scale"
            raise InputError(f"{data.name}: `{name}` is given, but no covariance file")
        return data
    matrix, is_checked = _read_matrix(file, data, options), not options.trust_covariance
    if options.covariance is None:
        if is_checked:
            check_added_covariance(file, matrix, data, scale)
        return data.add_covariance(scale * matrix)

    total, notes = convert_total_covariance(file, matrix, data, scale) if is_checked else (scale * matrix, [])
    is_excluded = np.isinf(data.total_uncertainty)
    return Measurement(
        data.name,
        data.values,
        uncorrelated=np.where(is_excluded, np.inf, 0) if is_excluded.any() else None,
        covariance=total,
        bins=data.bins,
        labels=data.labels,
        notes=(*data.notes, "The uncertainties are those of the total covariance alone.", *notes),
        partial_bins=data.partial_bins,
        defects=data.defects,
    )
