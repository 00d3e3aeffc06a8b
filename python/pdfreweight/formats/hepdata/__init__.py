"""HEPData tables and records, as YAML, JSON or CSV."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.hepdata.assembly import HEPDataMeasurement, MeasurementBuilder
from pdfreweight.formats.hepdata.breakdown import add_breakdown, is_breakdown
from pdfreweight.formats.hepdata.matrix import build_covariance_matrix, is_correlation, is_matrix
from pdfreweight.formats.hepdata.record import Entry, format_table_list, open_record, select_entries
from pdfreweight.formats.hepdata.table import Column, Table
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.record_store import has_record_prefix, parse_archive_name
from pdfreweight.model.selectors import split_selectors
from pdfreweight.options.reading import ReadOptions

__all__ = ["load_matrix_table", "read_hepdata", "read_matrix"]


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Disable the cyclic collector, which spends 10% of the time on a table's millions of acyclic objects."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_pause_garbage_collection()
def read_hepdata(paths: Sequence[Path], options: ReadOptions) -> Measurement:
    """Join the selected tables. They may include correlation tables and breakdowns of systematics."""
    notes: list[str] = []
    columns: list[tuple[Table, Column]] = []
    matrices: list[Table] = []
    for table in (table for path in paths for table in _load_tables(path, options, notes)):
        if columns and is_breakdown(table):
            notes.append(add_breakdown(columns[-1][1], table))
        elif (
            columns
            and is_matrix(table)
            and (is_correlation(table) or table.axes[0].name in ("row", "column"))
        ):
            matrices.append(table)
        else:
            columns += [(table, column) for column in _select_data_columns(table, options, notes)]
    matrices += [load_matrix_table(Path(path)) for path in options.correlation]
    if matrices and options.covariance is not None:
        raise matrices[0].make_error(
            "`covariance` replaces all uncertainties, so these correlations would be lost. Remove one."
        )
    data = MeasurementBuilder(columns, matrices, options).build_measurement()
    return replace(data, notes=(*notes, *data.notes))


def read_matrix(path: Path, options: ReadOptions, measurement: Measurement) -> Floats:
    """Read a covariance table in the order of the points of `measurement`, without unit conversion."""
    has_value = np.ones(len(measurement), bool)
    if isinstance(measurement, HEPDataMeasurement) and measurement.has_value.sum() == len(measurement):
        has_value = measurement.has_value
    return build_covariance_matrix(load_matrix_table(path), measurement.bins, has_value)


def _join_table_name(entries: Sequence[Entry], selectors: list[str]) -> list[str]:
    """Rejoin the first `selectors` if they are the name of a table that contains '#'."""
    names = {entry.name for entry in entries}
    count = next((n for n in range(len(selectors), 1, -1) if "#".join(selectors[:n]) in names), 0)
    return ["#".join(selectors[:count]), *selectors[count:]] if count else selectors


def _load_tables(path: Path, options: ReadOptions, notes: list[str]) -> list[Table]:
    is_named_record = has_record_prefix(str(path))
    path, selectors = split_selectors(path)
    if is_named_record and options.describing and (record := parse_archive_name(path.name)):
        notes.append(f"version {record.version} of the record is read, from {path}")
    entries = open_record(path)
    choices = _join_table_name(entries, selectors) or options.table
    if options.describing and not choices and len(entries) > 1:
        notes.append(f"the first of these tables is shown; choose with `table`: {format_table_list(entries)}")
        entries = [next((entry for entry in entries if entry.is_available), entries[0])]
    return [entry.load() for entry in select_entries(path, entries, choices, "`table`")]


def _select_data_columns(table: Table, options: ReadOptions, notes: list[str]) -> list[Column]:
    ambiguity = None
    if is_breakdown(table):
        ambiguity = "this is a breakdown of systematics, not a measurement. Give it after its data table."
    elif is_matrix(table) and (len(table.axes) > 1 or options.column is None):
        ambiguity = "this is a matrix, not a measurement. Give it as `correlation` or `covariance`."
    if ambiguity and options.describing:
        notes.append(ambiguity)
    elif ambiguity and not (options.covariance_follows and options.column):  # else it is 2D data
        raise table.make_error(ambiguity)
    if options.describing and options.column is None and len(table.columns) > 1:
        notes.append(
            f"the first of these variables is shown; choose with `column`: {table.format_column_list()}"
        )
        return table.columns[:1]
    return table.select_columns(options.column, "`column`")


def load_matrix_table(path: Path) -> Table:
    """Load the table that FILE, RECORD#TABLE, FILE#COLUMN or RECORD#TABLE#COLUMN selects."""
    path, selectors = split_selectors(path)
    entries = open_record(path)
    selectors = _join_table_name(entries, selectors)
    names_table = selectors and (len(entries) > 1 or len(selectors) > 1 or selectors[0] == entries[0].name)
    choices = [selectors.pop(0)] if names_table else []
    entry, *extra_entries = select_entries(path, entries, choices, f"'{path.name}#TABLE'")
    if extra_entries:
        raise InputError(f"{path}: {choices[0]!r} names several tables. Name one matrix at a time.")
    table = entry.load()
    return replace(table, columns=table.select_columns(selectors[-1], "FILE#COLUMN")) if selectors else table
