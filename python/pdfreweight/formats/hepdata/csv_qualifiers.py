"""The qualifier lines of HEPData's CSV, whose writer does not quote a delimiter within a name or a value."""

from collections.abc import Sequence
from typing import NamedTuple

from pdfreweight.formats.table_lines import WHITESPACE, split_quoted_cells


class Qualifier(NamedTuple):
    name: str
    values: list[str]  # one per dependent variable, unless a value has a delimiter


def split_qualifier(text: str, delimiter: str) -> Qualifier:
    """Split at each delimiter that is outside brackets and that no blank follows."""
    if delimiter == WHITESPACE:
        name, _, value = text.partition("  ")
        return Qualifier(name, [value.strip()] if value else [])
    if delimiter not in text:  # a conversion of the file has skipped its comments
        delimiter = ","
    # A spreadsheet that saves the file again does quote.
    parts = split_quoted_cells(text, delimiter) if '"' in text else text.split(delimiter)
    cells: list[list[str]] = []
    depth = 0
    for part in parts:
        continues_value = part.startswith(" ") and len(cells) > 1 and cells[-1][-1].strip()
        if cells and part.strip() and (depth > 0 or continues_value):
            cells[-1].append(part)
        else:
            cells.append([part])
            depth = 0
        depth += sum(map(part.count, "([{")) - sum(map(part.count, ")]}"))
    name, *values = (" ".join(delimiter.join(cell).split()) for cell in cells)
    return Qualifier(name, [value for value in values if value])


def count_qualified_variables(qualifiers: Sequence[Qualifier], is_unpacked: bool) -> int:
    """The number of dependent variables in a block. `is_unpacked` if the layout suggests one per block."""
    # The parts of one value differ, whereas several variables usually share some qualifier.
    shared_counts = [len(values) for _, values in qualifiers if len(set(values)) < len(values)]
    if shared_counts or is_unpacked:
        return max(shared_counts, default=1)
    return min((len(values) for _, values in qualifiers if values), default=1)
