"""What measurements and predictions have in common: immutability, bins, and defects of single points."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import accumulate
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import make_read_only_view
from pdfreweight.errors import InputError
from pdfreweight.model.block_matrix import BlockMatrix

type Bins = Mapping[str, NDArray[Any]]
type Defects = Mapping[int, str]  # the error message by point index; an error only if the point is used


class PointRecord(Protocol):
    @property
    def bins(self) -> Bins: ...

    @property
    def partial_bins(self) -> Bins: ...

    @property
    def defects(self) -> Defects: ...

    def __len__(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Record:
    """Holds its arrays as read-only views, its mappings as read-only copies and its lists as tuples."""

    def __post_init__(self) -> None:
        vars(self).update({name: _freeze_value(value) for name, value in vars(self).items()})

    def __reduce__(self) -> tuple[Any, ...]:
        # A mapping proxy does not pickle, and an unpickled array is writable until the constructor runs.
        values = (getattr(self, attribute.name) for attribute in fields(self))
        return type(self), tuple(
            dict(value) if type(value) is MappingProxyType else value for value in values
        )


def _freeze_value(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return make_read_only_view(value) if value.flags.writeable else value
    if isinstance(value, (dict, MappingProxyType)):
        return MappingProxyType({key: _freeze_value(item) for key, item in value.items()})
    return tuple(value) if isinstance(value, list) else value


def check_shape(
    owner: str, name: str, array: NDArray[Any] | BlockMatrix | None, expected_shape: tuple[int, ...]
) -> None:
    if array is not None and array.shape != expected_shape:
        raise InputError(f"{owner}: {name} must have shape {expected_shape}, got {array.shape}")


def check_no_defects(record: PointRecord) -> None:
    if record.defects:
        raise InputError(record.defects[min(record.defects)])


def select_bins(bins: Bins, rows: NDArray[Any]) -> Bins:
    return {name: column[rows] for name, column in bins.items()}


def select_defects(record: PointRecord, rows: NDArray[Any]) -> Defects:
    old_indices = np.arange(len(record))[rows].tolist() if record.defects else []
    return {new: record.defects[old] for new, old in enumerate(old_indices) if old in record.defects}


def join_bins(parts: Sequence[Bins]) -> Bins:
    """Concatenate the columns that all `parts` have."""
    common_names = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in common_names}


def join_partial_bins(parts: Sequence[PointRecord]) -> Bins:
    """Concatenate the columns that only some `parts` have, with NaN or '' for the points of the others."""
    all_bins = [{**part.partial_bins, **part.bins} for part in parts]
    joined = {}
    for name, example in {name: column for bins in all_bins for name, column in bins.items()}.items():
        if not all(name in part.bins for part in parts):
            is_numeric = all(bins.get(name, example).dtype.kind in "fiu" for bins in all_bins)
            cells = [
                cell if is_numeric else str(cell)
                for bins, part in zip(all_bins, parts, strict=True)
                for cell in (
                    bins[name].tolist() if name in bins else [np.nan if is_numeric else ""] * len(part)
                )
            ]
            joined[name] = np.array(cells, float if is_numeric else np.dtypes.StringDType())
    return joined


def join_defects(parts: Sequence[PointRecord]) -> Defects:
    return {
        offset + index: message
        for offset, part in zip(accumulate(map(len, parts), initial=0), parts, strict=False)
        for index, message in part.defects.items()
    }
