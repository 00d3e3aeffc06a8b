"""A measurement from a .npz file with named arrays, or a .npy file laid out like a table."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.arrays import read_arrays, validate_floats
from pdfreweight.formats.covariance import check_covariance
from pdfreweight.model.measurement import Measurement

_DIMENSIONS = {"values": 1, "uncorrelated": 1, "correlated": 2, "covariance": 2}
_KEYS = (*_DIMENSIONS, "source_names", "multiplicative", "predictions")


def read_data_arrays(path: Path, covariance_follows: bool) -> Measurement:
    arrays = read_arrays(path)
    notes: tuple[str, ...] = ()
    if "" in arrays:
        arrays = _split_columns(path, arrays[""])
        notes = (f"The array's columns are read in the order: {', '.join(arrays)}.",)
    if "value" in arrays and "values" not in arrays:
        arrays["values"] = arrays.pop("value")
    # Ignoring a misspelt key would drop its uncertainties.
    if "values" not in arrays or not set(arrays) <= set(_KEYS):
        raise InputError(f"{path}: the keys are {list(arrays)}. Use 'values' and any of {list(_KEYS[1:])}.")
    if "correlated" in arrays and arrays["correlated"].size == 0:
        del arrays["correlated"]

    numeric_arrays = {
        key: validate_floats(path, key, arrays[key], ndim, allow_inf=key == "uncorrelated")
        for key, ndim in _DIMENSIONS.items()
        if key in arrays
    }
    point_count = len(numeric_arrays["values"])
    for key, array in numeric_arrays.items():
        if len(array) != point_count:
            raise InputError(
                f"{path}: '{key}' has shape {array.shape} for {point_count} values. Give a row per point."
            )
    if "covariance" in numeric_arrays:
        check_covariance(path, numeric_arrays["covariance"])
    defects = {}
    if (uncorrelated := numeric_arrays.get("uncorrelated")) is not None:
        zero_allowed = covariance_follows or "correlated" in numeric_arrays or "covariance" in numeric_arrays
        defects = {
            index: f"{path}: uncorrelated[{index}] is {uncorrelated[index]}. "
            "Give a positive uncertainty; zero needs correlated systematics or a covariance."
            for index in np.flatnonzero(uncorrelated < 0 if zero_allowed else uncorrelated <= 0).tolist()
        }

    systematic_count = numeric_arrays["correlated"].shape[1] if "correlated" in numeric_arrays else 0
    names, flags = (arrays.get(key, np.empty(0)) for key in ("source_names", "multiplicative"))
    if names.size and (names.shape != (systematic_count,) or names.dtype.kind != "U"):
        raise InputError(f"{path}: 'source_names' must hold {systematic_count} strings, one per systematic.")
    if flags.size and (flags.shape != (systematic_count,) or not set(flags.tolist()) <= {False, True}):
        raise InputError(
            f"{path}: 'multiplicative' must hold {systematic_count} booleans, one per systematic."
        )
    return Measurement(
        name=path.stem,
        values=numeric_arrays["values"],
        uncorrelated=uncorrelated,
        correlated=numeric_arrays.get("correlated"),
        source_names=tuple(map(str, names.flat)),
        multiplicative=tuple(map(bool, flags.flat)),
        covariance=numeric_arrays.get("covariance"),
        notes=notes,
        defects=defects,
    )


def _split_columns(path: Path, array: NDArray[Any]) -> dict[str, NDArray[Any]]:
    table = validate_floats(
        path, "data", array[:, None] if array.ndim == 1 else array, ndim=2, allow_inf=True
    )
    arrays = {"values": table[:, 0]}
    if table.shape[1] > 1:
        arrays["uncorrelated"] = table[:, 1]
    if table.shape[1] > 2:
        arrays["correlated"] = table[:, 2:]
    return arrays
