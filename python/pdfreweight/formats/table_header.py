"""The columns of a plain data table: their names, their units, and which one holds the values."""

from collections import Counter
from collections.abc import Iterable

from pdfreweight.errors import InputError
from pdfreweight.formats.column_names import Column, Role, parse_column_name
from pdfreweight.formats.table import Subheader, Table, is_index_sequence
from pdfreweight.formats.uncertainties.units import mentions_relative_uncertainties, parse_unit

_MAX_UNIT_LENGTH = 24


def parse_header(table: Table) -> tuple[list[Column], list[str]]:
    """The columns with the units of a row of units, and the comments that may state another unit."""
    columns = [parse_column_name(name) for name in table.names]
    name_counts = Counter(column.name for column in columns)
    for index, column in enumerate(columns):
        if name_counts[column.name] > 1 and column.label.unit:  # 'stat' beside 'stat (%)'
            columns[index] = column._replace(name=table.names[index])
    comments = [line.text for line in table.comments]
    for subheader in table.subheaders:
        if _is_unit_row(subheader, len(columns)):
            # An unknown unit is kept, so that it can be compared with that of the value.
            units = [parse_unit(cell) or cell.strip("-[]() ").lower() for cell in subheader.cells]
            columns = [_add_unit(column, unit) for column, unit in zip(columns, units, strict=True)]
        elif subheader.is_comment:
            comments.append(" ".join(subheader.cells))
        else:
            raise InputError(
                f"{table.path}, line {subheader.number}: this row holds neither numbers nor a unit for each "
                "column. Fill it in, or start it with '#'."
            )
    for index, column in enumerate(columns):
        # pandas writes its index as an unnamed first column.
        if not column.name and not (index == 0 and is_index_sequence(table.parse_labels(0))):
            raise table.make_error(f"column {index + 1} has no name. Name it.")
    check_unique_names(table, columns)
    return columns, list(filter(mentions_relative_uncertainties, comments))


def _is_unit_row(subheader: Subheader, column_count: int) -> bool:
    cells = subheader.cells
    if len(cells) != column_count or any(len(cell) > _MAX_UNIT_LENGTH for cell in cells):
        return False
    unknown_cells = [cell for cell in cells if cell.strip("-[]() ") and not parse_unit(cell)]
    if any(map(mentions_relative_uncertainties, unknown_cells)):
        return False
    if subheader.is_comment and 2 * len(unknown_cells) >= column_count:  # 'errors are in %' has four cells
        return False
    return any(map(parse_unit, cells))


def _add_unit(column: Column, unit: str) -> Column:
    return column._replace(label=column.label._replace(unit=unit)) if unit else column


def check_unique_names(table: Table, columns: Iterable[Column]) -> None:
    for name, count in Counter(column.name for column in columns).most_common(1):
        if count > 1:
            raise table.make_error(f"{count} columns are called '{name}'. Give each its own name.")


def find_value_column(table: Table, columns: list[Column], choice: str | None) -> int:
    """The index of the column that `choice` names, or else of the one that holds the measured values."""
    if choice is not None:
        candidates = [
            index
            for index, column in enumerate(columns)
            if choice.lower() in (column.name.lower(), column.label.name.lower(), str(index + 1))
        ]
    else:
        candidates = [index for index, column in enumerate(columns) if column.role is Role.VALUE] or [
            index for index in set(table.value_column_of.values()) if columns[index].role is not Role.BIN
        ]
    if len(candidates) != 1:
        candidate_names = ", ".join(table.names[index] for index in sorted(candidates)) or "none"
        raise table.make_error(
            f"exactly one column must hold the measured values, found {candidate_names}. "
            "Name it 'value' in a header such as 'value,uncorrelated', or choose it with `column`."
        )
    return candidates[0]
