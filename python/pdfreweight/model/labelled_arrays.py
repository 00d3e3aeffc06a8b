"""Tables and labelled arrays of other libraries, such as pandas, as arguments of `Dataset`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import make_read_only_view
from pdfreweight.errors import InputError


def convert_bins(bins: Any, point_count: int) -> dict[str, NDArray[Any]]:
    """Read-only copies of the columns of a mapping, a data frame or a structured array."""
    names = getattr(getattr(bins, "dtype", None), "names", None) or getattr(bins, "columns", None)
    if names is None and (not hasattr(bins, "keys") or hasattr(bins, "dtype")):
        raise InputError(f"bins must map names to columns, such as {{'pt': pt}}, got {type(bins).__name__}")
    columns = {}
    for name in bins if names is None else names:
        column = np.array(bins[name])
        if column.dtype == object:
            column = np.array(column.tolist())
            column = column.astype(str) if column.dtype == object else column
        if column.shape != (point_count,):
            raise InputError(f"bins[{name!r}] must have shape ({point_count},), got {column.shape}")
        columns[str(name)] = make_read_only_view(column)
    return columns


def align_labelled_array(array: Any, point_axes: tuple[int, ...], values: Any, bins: Any) -> Any:
    """Order the `point_axes` of a pandas object like the index of `values`, or like a column of `bins`.

    An axis is reordered only if it has the same labels. Integers are not labels: they may be row numbers.
    """
    if not hasattr(array, "reindex") or not hasattr(array, "axes"):
        return array
    candidates = [values.index] if hasattr(values, "reindex") and hasattr(values, "index") else []
    candidates += [] if bins is None else convert_bins(bins, len(values)).values()
    for axis in point_axes:
        if axis >= array.ndim or (index := array.axes[axis]).dtype.kind in "iu" or not index.is_unique:
            continue
        for labels in candidates:
            if len(labels) == len(index) and set(labels) == set(index):
                array = array.reindex(labels, axis=axis)
                break
    return array
