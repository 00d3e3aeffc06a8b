"""The encoding of result.json. Users keep these files, so a key's meaning changes only with the version."""

import io
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError

# A file states the oldest version that can hold it, so that earlier releases read what has not changed.
BASE_FORMAT_VERSION = 1
FACTORS_FORMAT_VERSION = 2  # a mixing has `factors` in place of `matrix`
RESULT_FILE_NAME = "result.json"
MAX_RESULT_BYTES = 4 * 2**30  # above the two dense mixing matrices of 10,000 replicas in version 1

type Record = dict[str, Any]

# An infinity or a NaN becomes null.
_ENCODER = msgspec.json.Encoder(enc_hook=lambda array: array.tolist())


def encode_record(record: Record) -> bytes:
    """One line for each top-level key."""
    # msgspec rejects the surrogate escapes of a path that is not UTF-8.
    record = record | {"inputs": msgspec.Raw(json.dumps(record["inputs"]))}
    text = io.BytesIO()
    for index, (key, value) in enumerate(record.items()):
        text.writelines([b",\n  " if index else b"{\n  ", _ENCODER.encode(key), b": "])
        text.writelines(_iterate_chunks(value))
    text.write(b"\n}\n")
    return text.getvalue()


def _iterate_chunks(value: Any) -> Iterator[bytes]:
    """Encodes each entry of a list of records alone, so that a large study is not held twice as text."""
    if isinstance(value, dict) and value and all(isinstance(key, str) for key in value):
        for index, (key, item) in enumerate(value.items()):
            yield b"%b%b:" % (b"," if index else b"{", _ENCODER.encode(key))
            yield from _iterate_chunks(item)
        yield b"}"
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for index, item in enumerate(value):
            yield from (b"," if index else b"[", _ENCODER.encode(item))
        yield b"]"
    else:
        yield _ENCODER.encode(value)


def convert_to_json_types(value: Any) -> Any:
    """`value` as it would be after writing and reading it."""
    return msgspec.json.decode(_ENCODER.encode(value))


def resolve_result_path(path: str | os.PathLike[str]) -> Path:
    """`path` is a result.json or its directory."""
    return Path(path, RESULT_FILE_NAME) if os.path.isdir(path) else Path(path)


def read_record(path: str | os.PathLike[str]) -> Record:
    file = resolve_result_path(path)
    try:
        if not os.path.isfile(file) and os.path.exists(file):
            raise ValueError("it is not a regular file")
        if file.stat().st_size > MAX_RESULT_BYTES:
            raise ValueError(f"it exceeds the limit of {MAX_RESULT_BYTES >> 30} GiB")
        with file.open("rb") as stream:
            if not stream.read(100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                raise ValueError("it does not start with '{'")
        record = json.loads(file.read_bytes(), parse_constant=_reject_constant)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {file} as a result: {getattr(error, 'strerror', error)}") from None
    if not isinstance(record, dict) or not isinstance(record.get("format_version"), int):
        raise InputError(f"{file} is not a result of pdfreweight: it has no format_version")
    if record["format_version"] > FACTORS_FORMAT_VERSION:
        raise InputError(f"{file} was written by a newer pdfreweight; upgrade to read it")
    return record


def _reject_constant(text: str) -> None:
    raise ValueError(f"it is damaged, for it holds {text}")


def decode_array(record: Record, key: str, *shape: int | None, null_is_infinite: bool = False) -> Floats:
    """A read-only array of finite numbers. `None` in `shape` accepts any length."""
    try:
        array = np.array(record[key], dtype=float)
    except TypeError, ValueError:
        raise InputError(f"{key!r} must be finite numbers, in equal rows") from None
    if null_is_infinite:
        array[np.isnan(array)] = np.inf
    elif not np.isfinite(array).all():
        raise InputError(f"{key!r} must be finite numbers, in equal rows")
    if array.ndim != len(shape) or any(size not in (None, array.shape[i]) for i, size in enumerate(shape)):
        raise InputError(f"{key!r} has the shape {array.shape}, expected {shape}")
    array.flags.writeable = False
    return array


def decode_values(record: Record, **types: Any) -> Record:
    """The entries of `record` that are named in `types`, validated. Absent keys are skipped."""
    values = {}
    for key in types.keys() & record.keys():
        try:
            values[key] = msgspec.convert(record[key], types[key])
        except msgspec.ValidationError as error:
            raise InputError(f"{key!r}: {error}") from None
        if isinstance(values[key], float):
            decode_array(values, key)
    return values


def iterate_input_files(entry: Any, role: str = "") -> Iterator[tuple[str, str, str | None]]:
    """The role, path and SHA-256 of every mapping with a "path" that is nested in a result's `inputs`."""
    if isinstance(entry, dict) and "path" in entry:
        yield role.replace("_", " "), entry["path"], entry.get("sha256")
    elif isinstance(entry, dict):
        for key, value in entry.items():
            yield from iterate_input_files(value, key)
    elif isinstance(entry, list):
        for value in entry:
            yield from iterate_input_files(value, role)
