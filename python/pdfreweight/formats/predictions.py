"""Predictions of the data by every member of a PDF set."""

import io
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.arrays import ARRAY_SUFFIXES, read_matrix
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.files import Floats, PathLike, guard_file_read
from pdfreweight.formats.numerals import PADDING, is_number, parse_number
from pdfreweight.formats.prediction_stamp import apply_stamp, format_stamp
from pdfreweight.formats.table import Table, is_index_sequence, read_table
from pdfreweight.model.predictions import SCALE_FACTORS, Predictions
from pdfreweight.model.records import Bins, check_no_defects

_LAYOUT_HELP = "Give a row per point and a column per member, under the header 0,1,2,..."
_MAX_STAMP_SIZE = 1000


def read_predictions(path: PathLike) -> Floats:
    """Read (members, points) from a .npy or .npz file, or from a table with a row per point."""
    check_no_defects(predictions := read_prediction_table(path))
    return predictions.release_values()


def read_prediction_table(path: PathLike) -> Predictions:
    path = Path(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        predictions = Predictions(read_matrix(path, "predictions"))
        with guard_file_read(path), path.open("rb") as file:
            file.seek(-min(_MAX_STAMP_SIZE, path.stat().st_size), os.SEEK_END)
            return apply_stamp(predictions, file.read().decode(errors="replace"), path.name)
    table = read_table(path, _is_header)
    # A workbook keeps a comment at the end of the header in its last cell.
    texts = [*(comment.text for comment in table.comments), *table.names[-1:]]
    return apply_stamp(_parse_table(table), "\n".join(texts), path.name)


def _parse_named_columns(table: Table, scale_columns: Collection[int] = ()) -> Predictions:
    members = _find_member_columns(table, scale_columns)
    bin_columns = [j for j, name in enumerate(table.names) if j not in members and _is_bin(name)]
    bins = {parse_column_name(table.names[j]).name: table.parse_labels(j) for j in bin_columns}
    return _parse_members(table, members, bins)


def _parse_table(table: Table) -> Predictions:
    if any(name.lower().startswith(("mu", "xi", "k")) for name in table.names):
        from pdfreweight.formats.scale_variations import find_scale_columns, parse_scale_variations

        if columns := find_scale_columns(table):
            predictions = _parse_named_columns(table, columns.values())
            variations = parse_scale_variations(table, columns, predictions.values[0])
            return replace(predictions, scale_variations=variations)
    if table.names:
        return _parse_named_columns(table)
    if len(table.rows) > 2 and is_index_sequence(table.parse_labels(0)):
        raise table.make_error(
            f"without a header, the first column may be an index or member 0. {_LAYOUT_HELP}"
        )
    return _parse_members(table, range(len(table.columns)), {})


def _parse_members(table: Table, columns: Sequence[int], bins: Bins) -> Predictions:
    """A row with an invalid cell becomes a defect, because a cut may still remove it."""
    table.check_decimal_mark(columns)
    values, defects = np.empty((len(columns), len(table.rows))), {}
    for member_values, column in zip(values, columns, strict=True):
        try:
            member_values[:] = table.parse_column(column)
        except InputError:
            cells = [str(cell).strip(PADDING) for cell in table.columns[column].tolist()]
            member_values[:] = [
                parse_number(cell) if is_number(cell) and "%" not in cell else np.nan for cell in cells
            ]
            member_values[np.isinf(member_values)] = np.nan
            name = f"'{table.names[column]}'" if table.names else column + 1
            for row in np.flatnonzero(np.isnan(member_values)).tolist():
                if row not in defects:
                    message = f"'{table.get_cell(row, column)[:40]}' in column {name} is not a finite number."
                    defects[row] = str(
                        table.make_error(f"{message} Use the form -1234.5, or cut the point.", row)
                    )
    return Predictions(values, bins, defects=defects)


def encode_predictions(predictions: Predictions, suffix: str, with_bins: bool = False) -> bytes:
    """Serialise `predictions` for the file `suffix`, with their set where NumPy's readers ignore it."""
    buffer, stamp = io.BytesIO(), format_stamp(predictions)
    variations = predictions.scale_variations
    if predictions.k_factor_errors is not None:
        raise InputError("a file of predictions cannot hold `theory_errors=k-factors`; give it in the fit")
    if variations is not None and suffix in ARRAY_SUFFIXES:
        raise InputError(f"a {suffix} file cannot hold scale variations; write a table, such as a .csv file")
    if suffix == ".npy":
        np.save(buffer, predictions.values)
        if stamp:
            np.save(buffer, np.bytes_(stamp.encode(errors="replace")))  # `np.load` returns the first array
    elif suffix == ".npz":
        import zipfile

        np.savez(buffer, predictions=predictions.values)
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.comment = stamp.encode(errors="replace")
    else:
        bins = predictions.bins if with_bins else {}
        header = ",".join([*(f"{name}:B" for name in bins), *map(str, range(len(predictions.values)))])
        columns = [*bins.values(), predictions.values.T]
        if variations is not None:
            from pdfreweight.formats.scale_variations import format_scale_column

            header = ",".join([header, *map(format_scale_column, SCALE_FACTORS)])
            columns.append(variations.T)
        if stamp:
            header = f"{stamp}\n{header}" if with_bins else f"{header} {stamp}"
        buffer.write(f"{header}\n".encode(errors="replace"))
        np.savetxt(buffer, np.column_stack(columns), "%.15g", ",")
    return buffer.getvalue()


def _parse_member(name: str) -> tuple[str, int] | None:
    """Split a column name into prefix and member number: 'mem_07' gives ('mem_', 7)."""
    name = name.partition(" # ")[0]
    if is_number(name):  # numpy.savetxt writes member 1 as 1.0e+00
        number = parse_number(name)
        return ("", int(number)) if number >= 0 and number.is_integer() else None
    match = re.fullmatch(r"(.*[^\d.,])(\d{1,9})", name.lower())
    if not match or name.startswith("Unnamed: "):
        return None
    return match[1], int(match[2])


def _is_bin(name: str) -> bool:
    return parse_column_name(name).role is Role.BIN


def _is_header(names: list[str]) -> bool:
    numbers = [name for name in names if is_number(name)]
    if not numbers:
        return any(map(_is_bin, names)) or 2 * sum(bool(_parse_member(name)) for name in names) > len(names)
    if not all(name.isdecimal() for name in numbers):
        return len(numbers) > 1 and list(map(parse_number, numbers)) == list(range(len(numbers)))
    # Integers may be predictions. Any that resemble member numbers are a header, validated by the caller.
    members = [float(name) for name in numbers]
    if len(set(members)) == 1:
        return members == [0]
    return min(members) <= 1 or members == sorted(set(members))


def _find_member_columns(table: Table, skipped_columns: Collection[int]) -> list[int]:
    """The column indices of the members 0, 1, 2, ..."""
    parsed = [None if j in skipped_columns else _parse_member(name) for j, name in enumerate(table.names)]
    # The most frequent prefix distinguishes members from bins such as Q2. On a tie, the last is used.
    prefixes = Counter(member[0] for member in reversed(parsed) if member)
    prefix = max(prefixes, key=prefixes.__getitem__, default=None)
    columns: dict[int, int] = {}
    for j, (name, member) in enumerate(zip(table.names, parsed, strict=True)):
        if name.lower() in ("member", "mem", "replica"):
            raise table.make_error(f"column '{name}' suggests a row per member. {_LAYOUT_HELP}")
        if name.lower() in ("central", "nominal"):
            number = 0
        elif member and member[0] == prefix:
            number = member[1]
        elif j in skipped_columns or _is_bin(name) or not (columns or (member and member[1] == 0)):
            continue
        else:
            raise table.make_error(
                f"column '{name}' is not named like a member. Rename it, or add ':B' to ignore it."
            )
        if columns.setdefault(number, j) != j:
            raise table.make_error(f"member {number} appears twice in the header. {_LAYOUT_HELP}")
    missing_member = min(set(range(len(columns) + 1)) - set(columns))
    if missing_member < len(columns) or not columns:
        raise table.make_error(
            f"this line is read as the header, and lacks member {missing_member}. {_LAYOUT_HELP}"
        )
    return [columns[number] for number in range(len(columns))]
