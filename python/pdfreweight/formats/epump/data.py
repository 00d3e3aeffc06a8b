"""A .data file, of any of the four error types."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.job import read_job
from pdfreweight.formats.epump.line_cursor import LineCursor
from pdfreweight.formats.epump.line_index import LineIndex
from pdfreweight.formats.epump.matrices import read_correlations, read_covariance
from pdfreweight.formats.files import Floats, get_stem
from pdfreweight.model.measurement import Measurement
from pdfreweight.options.reading import ReadOptions

_PERCENT_REFERENCES = {1: "the central prediction", 4: "the data"}
_ERROR_TYPE_REMEDY = "Check the error type, or start these lines with '*'."


def read_data(path: Path, options: ReadOptions) -> Measurement:
    """The error type is `epump_type`, or is inferred from the layout or a sibling .in file."""
    if options.epump_type is not None:
        return read_data_of_type(path, options.epump_type)
    if (error_type := _infer_type_from_layout(path)) is not None:
        return read_data_of_type(path, error_type)
    job_names = _find_types_in_jobs(path)
    if len(job_names) == 1:
        ((error_type, job),) = job_names.items()
        return read_data_of_type(path, error_type, notes=(f"the error type is that in {job}",))
    ambiguity = (
        "the file does not say whether its correlated systematics are in percent of the prediction "
        "(`epump_type=1`) or of the data (`epump_type=4`)"
    )
    measurement = read_data_of_type(path, 4, notes=(ambiguity,))  # parse errors take precedence
    if options.describing or options.covariance is not None:
        return measurement
    raise InputError(
        f"{path}: {ambiguity}{', and the .in files beside it disagree' * bool(job_names)}. Give one."
    )


def read_data_of_type(
    path: Path, error_type: int, central_prediction: Floats | None = None, notes: tuple[str, ...] = ()
) -> Measurement:
    """Without `central_prediction`, the systematics of error type 1 are marked as multiplicative."""
    cursor = LineCursor(path)
    cursor.read_label()
    if error_type == 3:
        values = cursor.parse_column(_read_point_rows(cursor, central_prediction), 0)
        covariance = read_covariance(cursor, len(values))
        cursor.check_end(_ERROR_TYPE_REMEDY)
        return Measurement(get_stem(path), values, covariance=covariance, notes=notes)

    header = cursor.read_line("the line of column numbers")
    systematic_count = cursor.parse_integer(header, 0, "the number of correlated systematics", minimum=0)
    roles = ["data", "statistical uncertainty", "uncorrelated uncertainty", "first systematic"][
        : 4 if systematic_count else 3
    ]
    columns = [
        cursor.parse_integer(header, i, f"the column of the {role}") - 1 for i, role in enumerate(roles, 1)
    ]
    systematic_columns = range(columns[-1], columns[-1] + systematic_count)
    if len(set(columns)) < len(columns) or any(column in systematic_columns for column in columns[:3]):
        raise cursor.build_error(header, "one column is given two roles. Correct the column numbers.")
    cursor.read_label()
    rows = _read_point_rows(cursor, central_prediction)
    values, statistical, systematic = (cursor.parse_column(rows, column) for column in columns[:3])
    shifts = cursor.parse_numbers(rows, systematic_columns.start, systematic_columns.stop).reshape(
        len(rows), systematic_count
    )

    if error_type == 2:
        covariance = read_correlations(cursor, len(rows)) * np.outer(systematic, systematic)
        cursor.check_end(_ERROR_TYPE_REMEDY)
        correlated = shifts if systematic_count else None
        return Measurement(
            get_stem(path), values, abs(statistical), correlated, covariance=covariance, notes=notes
        )

    cursor.check_end(_ERROR_TYPE_REMEDY)
    uncorrelated = np.hypot(statistical, systematic)
    if not systematic_count:
        return Measurement(get_stem(path), values, uncorrelated, notes=notes)
    is_multiplicative = error_type == 1 and central_prediction is None
    if is_multiplicative and not values.all():
        raise cursor.build_error(
            rows[int(abs(values).argmin())],
            "error type 1 with a value of 0 needs the prediction. Run the .in file with `pdfreweight epump`.",
        )
    scale = central_prediction if error_type == 1 and central_prediction is not None else values
    return Measurement(
        get_stem(path),
        values,
        uncorrelated,
        shifts * scale[:, None] / 100,
        multiplicative=(True,) * systematic_count if is_multiplicative else (),
        notes=(
            f"error type {error_type}: the sources are in percent of {_PERCENT_REFERENCES[error_type]}",
            *notes,
        ),
    )


def _read_point_rows(cursor: LineCursor, central_prediction: Floats | None) -> LineIndex:
    rows = cursor.read_rows()
    if not rows:
        raise InputError(
            f"{cursor.path}: found no data points. Check the error type, and give a row per point."
        )
    if central_prediction is not None and len(rows) != len(central_prediction):
        raise cursor.build_error(
            rows[-1],
            f"the data end after {len(rows)} points, but the .in file has {len(central_prediction)}. "
            "Check the error type, and give a row per point.",
        )
    return rows


def _infer_type_from_layout(path: Path) -> int | None:
    """`None` for a file with correlated systematics whose layout fits both type 1 and type 4."""
    cursor = LineCursor(path)
    cursor.read_label()
    header = cursor.read_line("the data").cells[:4]
    if len(header) < 4 or not all(cell.isdecimal() for cell in header):
        return 3
    has_label = cursor.read_label()  # otherwise the header may be a first data row of integers
    cursor.read_rows()
    if cursor.read_remaining().match_numeric().any():
        return 2 if has_label else 3
    return None if header[0].strip("0") else 4


def _find_types_in_jobs(path: Path) -> dict[int, str]:
    """Map each error type that a sibling .in file assigns to `path` to the name of that .in file."""
    types = {}
    for file in sorted(path.parent.glob("*.in")):
        with suppress(InputError, OSError):  # other programs also use the suffix .in
            for entry in read_job(file).entries:
                if entry.error_type and entry.data_path.exists() and entry.data_path.samefile(path):
                    types[entry.error_type] = file.name
    return types
