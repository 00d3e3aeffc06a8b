"""Conversion of users' arrays to the layout that the core takes, without a copy if they already have it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pdfreweight.errors import InputError

Floats = NDArray[np.float64]

EMPTY: Floats = np.empty(0)
_FLOAT_DTYPE = EMPTY.dtype


def as_floats(values: ArrayLike, name: str) -> Floats:
    if type(values) is np.ndarray and values.dtype is _FLOAT_DTYPE:
        return values
    try:
        if np.iscomplexobj(values) or (hasattr(values, "mask") and np.ma.is_masked(values)):
            raise TypeError("it has complex or masked entries")
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of real numbers: {error}") from None


def as_vector(values: ArrayLike | None, name: str) -> Floats:
    """`None` becomes an empty vector, and a scalar a vector of length 1."""
    if values is None:
        return EMPTY
    array = as_floats(values, name)
    if array.ndim == 1:
        return array
    if array.ndim > 1:
        raise InputError(f"{name} must be one-dimensional, but has the shape {array.shape}")
    return array.reshape(1)


def as_matrix(values: ArrayLike, name: str, axes: str) -> Floats:
    """A two-dimensional array whose rows are contiguous."""
    array = as_floats(values, name)
    if array.ndim != 2:
        raise InputError(f"{name} must have the shape ({axes}), but has the shape {array.shape}")
    flags = array.flags
    if flags.aligned and (flags.c_contiguous or array.strides[1] == 8 <= array.strides[0] / array.shape[1]):
        return array
    return np.require(array, requirements=["C", "A"])


def flatten_observable(observable: ArrayLike) -> tuple[Floats, tuple[int, ...]]:
    """An observable of the shape (members, ...) as a matrix, and the shape of one member's values."""
    array = as_floats(observable, "the observable")
    if array.ndim == 0:
        raise InputError("the observable must have the shape (members, ...), but is a single number")
    shape = array.shape[1:]
    return np.ascontiguousarray(array.reshape(len(array), math.prod(shape))), shape


def sample_indices(index_count: int, max_count: int) -> NDArray[np.int_]:
    """At most `max_count` evenly spaced indices below `index_count`, including the first and the last."""
    return np.linspace(0, index_count - 1, min(index_count, max_count)).round().astype(int)


def make_read_only_view[T: np.generic](array: NDArray[T]) -> NDArray[T]:
    view = array.view()
    view.flags.writeable = False
    return view


def as_count(number: float, name: str) -> int:
    """Accepts a float with an integer value, such as 1e6."""
    if not 0 <= number < 2**63 or number != int(number):
        raise InputError(f"{name} is {number}; it must be a whole number from 0 to 2^63")
    return int(number)
