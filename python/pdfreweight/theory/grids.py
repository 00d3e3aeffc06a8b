"""Reading an interpolation grid with the reader that its format has registered."""

import os
from collections.abc import Callable
from importlib import import_module

from pdfreweight.errors import InputError
from pdfreweight.formats.files import PathLike
from pdfreweight.formats.registry import Format, find_format, get_formats
from pdfreweight.model.read_cache import read_once
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.operator import TheoryOperator

type GridReader = Callable[[PathLike, TheoryOptions], TheoryOperator]


def find_grid_format(path: PathLike) -> Format:
    if not (file_format := find_format(path)).is_interpolation_grid:
        names = sorted(entry.name for entry in get_formats() if entry.is_interpolation_grid)
        raise InputError(
            f"{path} is no interpolation grid, or it is truncated or corrupt; the formats are "
            + ", ".join(names)
        )
    return file_format


def import_grid_reader(file_format: Format) -> GridReader:
    module_name, function_name = str(file_format.grid_reader).split(":")
    reader: GridReader = getattr(import_module(f"pdfreweight.theory.{module_name}"), function_name)
    return reader


def read_operator(path: PathLike, options: TheoryOptions) -> TheoryOperator:
    """The reader receives only those of `options` that its format has registered."""
    file_format = find_grid_format(path)
    reader_options = TheoryOptions(**{name: getattr(options, name) for name in file_format.theory_options})
    key = os.path.realpath(path), reader_options
    return read_once(import_grid_reader(file_format), path, reader_options, key=key)
