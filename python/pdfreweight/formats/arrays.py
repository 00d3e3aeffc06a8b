"""NumPy's .npy and .npz files, read without unpickling and with validated headers."""

import math
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import MAX_BYTES, Floats, guard_file_read

ARRAY_SUFFIXES = (".npy", ".npz")


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a file by lower-case key. The array of a .npy file has the key ''."""
    with guard_file_read(path), path.open("rb") as file:
        try:
            if path.suffix.lower() == ".npy":
                return {"": _read_array(file, path.stat().st_size)}
            import zipfile

            with zipfile.ZipFile(file) as archive:
                entries = archive.infolist()
                if sum(entry.file_size for entry in entries) > MAX_BYTES:
                    raise ValueError("its uncompressed size exceeds the limit of 2 GiB")
                return {
                    entry.filename.lower().removesuffix(".npy"): _read_array(
                        archive.open(entry), entry.file_size
                    )
                    for entry in entries
                }
        except Exception as error:  # zipfile, zlib and ast raise many types for a corrupt file
            raise InputError(
                f"{path}: cannot be read as a {path.suffix} file ({error}). "
                "Save arrays of numbers or strings again with numpy.save (.npy) or numpy.savez (.npz)."
            ) from None


def _read_array(file: IO[bytes], size: int) -> NDArray[Any]:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if math.prod(shape) * max(dtype.itemsize, 8) > MAX_BYTES:
        raise ValueError(f"the shape {shape} exceeds the limit of 2 GiB")
    if math.prod(shape) * dtype.itemsize > size and not dtype.hasobject:
        raise ValueError(f"the file is too short for the shape {shape}")
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_matrix(path: Path, key: str) -> Floats:
    """The finite two-dimensional array under `key`, or the file's only array."""
    arrays = read_arrays(path)
    if key not in arrays and len(arrays) != 1:
        raise InputError(
            f"{path}: none of the arrays {list(arrays)} is called '{key}'. Save it under that key."
        )
    return validate_floats(path, key, arrays.get(key, next(iter(arrays.values()))), ndim=2)


def validate_floats(
    path: Path, name: str, array: NDArray[Any], ndim: int, *, allow_inf: bool = False
) -> Floats:
    if array.dtype.kind not in "fiu" or array.ndim != ndim or array.size == 0:
        raise InputError(
            f"{path}: '{name}' has shape {array.shape} and type {array.dtype}. "
            f"Save a non-empty {ndim}-dimensional array of real numbers."
        )
    is_invalid = np.isnan(array) if allow_inf else ~np.isfinite(array)
    if is_invalid.any():
        index = np.argwhere(is_invalid)[0].tolist()
        raise InputError(
            f"{path}: {name}{index} is {array[tuple(index)]}. Give a finite number or drop the point."
        )
    return np.ascontiguousarray(array, dtype=np.float64)
