"""The file of an interpolation grid, which is read on demand."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Protocol

from pdfreweight.errors import InputError
from pdfreweight.formats.files import PathLike, guard_file_read
from pdfreweight.model.predictions import Predictions
from pdfreweight.options.declaration import get_options
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.convolution import Convolved
from pdfreweight.theory.grids import read_operator
from pdfreweight.theory.operator import Order, Subgrid, TheoryOperator


def remove_object_options(options: TheoryOptions) -> TheoryOptions:
    """Without the options that may hold a set, an array or a function, which a pickle should not carry."""
    fields = get_options(TheoryOptions).values()
    return options.replace(
        **{field.name: None for field in fields if field.option and field.option.accepts_objects}
    )


class OperatorSource(Protocol):
    """An operand of an observable that is convolved with the PDFs. An implementation must pickle."""

    @property
    def path(self) -> str: ...

    @property
    def operator(self) -> TheoryOperator: ...

    def release_weights(self) -> None: ...

    def label_values(self, convolved: Convolved) -> Predictions: ...


class GridFile:
    """It pickles by path, and a copy reads the file only when it is first used."""

    def __init__(self, path: PathLike, options: TheoryOptions, *, keeps_weights: bool = False) -> None:
        self.path, self.absolute_path = os.fspath(path), os.path.abspath(path)
        self.options = remove_object_options(options)
        self.keeps_weights = keeps_weights

    def __reduce__(self) -> tuple[type[GridFile], tuple[str, TheoryOptions]]:
        return type(self), (self.absolute_path, self.options)

    @cached_property
    def operator(self) -> TheoryOperator:
        return read_operator(self.path, self.options)

    def release_weights(self) -> None:
        """Keep only the description of the operator. Its next convolution reads the file again."""
        if self.keeps_weights:
            return
        path, operator = self.absolute_path, self.operator
        read_again = cache(partial(_read_unchanged_file, path, self.options, _read_file_version(path)))

        def decode_subgrids(orders: Collection[Order], xi_r: float, xi_f: float) -> Iterator[Subgrid]:
            return read_again().decode_subgrids(orders, xi_r, xi_f)

        # The arrays are copied because a reader may return views of the whole file.
        self.operator = replace(
            operator,
            bins={name: column.copy() for name, column in operator.bins.items()},
            bin_widths=operator.bin_widths.copy(),
            decode_subgrids=decode_subgrids,
            declares_symmetrisation=vars(operator).get("is_symmetrised", operator.declares_symmetrisation),
        )

    def label_values(self, convolved: Convolved) -> Predictions:
        return Predictions(
            convolved.values,
            dict(self.operator.bins),
            widths=self.operator.bin_widths,
            unit=self.operator.unit,
            scale_variations=convolved.scale_variations,
        )


def _read_file_version(path: str) -> tuple[int, int]:
    with guard_file_read(Path(path)):
        status = os.stat(path)
    return status.st_size, status.st_mtime_ns


def _read_unchanged_file(path: str, options: TheoryOptions, version: tuple[int, int]) -> TheoryOperator:
    if _read_file_version(path) != version:
        raise InputError(f"{path} has changed since its predictions were computed; read the data set again")
    return read_operator(path, options)
