"""Splitting the columns of a table whose cells hold values with uncertainties, and naming the parts."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pdfreweight.errors import InputError
from pdfreweight.formats.numerals import PLUS_MINUS
from pdfreweight.formats.table_lines import LineStore, split_cells
from pdfreweight.formats.uncertainty_cells import Term, UncertainValue, parse_uncertain_value

MAX_CELL_COUNT = 2_000_000  # of a table with such cells

type NamedColumn = tuple[str, Sequence[str]]


class ColumnGroup(NamedTuple):
    """The columns that replace one column."""

    columns: list[NamedColumn]
    has_values: bool = True  # whether the first holds the values to which the others belong


class TextTable(Protocol):
    """The part of `Table` that is used here, since its module imports this one."""

    @property
    def names(self) -> list[str]: ...

    @property
    def rows(self) -> LineStore: ...

    @property
    def delimiter(self) -> str: ...

    def make_error(self, message: str, row: int | None = None) -> InputError: ...


def split_columns(
    table: TextTable, indices: Sequence[int], is_value_name: Callable[[str], bool]
) -> list[ColumnGroup]:
    """For each column of `table`, its replacements. Those of `indices` are split, with the values first."""
    if len(table.rows) * len(table.names) > MAX_CELL_COUNT:
        raise table.make_error(
            f"a table with uncertainties in the cells of its values has a limit of {MAX_CELL_COUNT} cells. "
            "Give the uncertainties in columns of their own."
        )
    columns = zip(*(split_cells(line.text, table.delimiter) for line in table.rows), strict=True)
    groups = [
        _split_column(table, name, cells) if j in indices else ColumnGroup([(name, cells)])
        for j, (name, cells) in enumerate(zip(table.names, columns, strict=True))
    ]
    is_value = [is_value_name(group.columns[0][0]) for group in groups]
    for j in indices if any(is_value) else ():
        if groups[j].has_values and not is_value[j]:
            (prefix, _), *terms = groups[j].columns
            groups[j].columns[1:] = [(f"{prefix} {name}", cells) for name, cells in terms]
    return groups


def _split_column(table: TextTable, heading: str, cells: Sequence[str]) -> ColumnGroup:
    parsed_cells = list(map(parse_uncertain_value, cells))
    entries = [entry for entry in parsed_cells if entry is not None]
    if 2 * len(entries) < len(cells):
        return ColumnGroup([(heading, cells)])  # labels, of which some resemble numbers
    reference = max(entries, key=lambda entry: len(entry.terms))
    if not reference.terms:
        return ColumnGroup([(heading, cells)])
    reference_cell = cells[parsed_cells.index(reference)]
    if not reference.value and len(reference.terms) == 1:  # a bare number is a symmetric uncertainty
        parsed_cells = [
            UncertainValue("", [Term("", entry.value)], entry.unit) if entry and not entry.terms else entry
            for entry in parsed_cells
        ]
    rows: list[list[Term]] = []
    tags = [term.tag for term in reference.terms]
    for row, entry in enumerate(parsed_cells):
        if entry is None or (terms := _align_terms(entry, reference, tags)) is None:
            raise table.make_error(
                f"'{cells[row][:60]}' in column '{heading}' does not have the form of "
                f"'{reference_cell[:60]}'. "
                "Give every row the same uncertainties and unit.",
                row,
            )
        rows.append(terms)
        tags = [tag or term.tag for tag, term in zip(tags, terms, strict=True)]

    value_name, names = _name_terms(table, heading, tags, bool(reference.value))
    if reference.unit and "[" not in value_name:
        value_name += f" [{reference.unit}]"
    columns: list[NamedColumn] = [(value_name, [entry.value for entry in entries])] if reference.value else []
    for name, column in zip(names, zip(*rows, strict=True), strict=True):
        ups = [term.up for term in column]
        if all(term.down is None for term in column):
            columns.append((name, ups))
        else:
            downs = [term.down or _negate_number(term.up) for term in column]
            columns += (f"{name} +", ups), (f"{name} -", downs)
    return ColumnGroup(columns, bool(reference.value))


def _negate_number(number: str) -> str:
    return number[1:] if number.startswith("-") else f"-{number.removeprefix('+')}"


def _align_terms(entry: UncertainValue, reference: UncertainValue, tags: list[str]) -> list[Term] | None:
    """The terms of `entry` in the order of `tags`, or `None` if its form is not that of `reference`."""
    if (bool(entry.value), len(entry.terms), entry.unit) != (
        bool(reference.value),
        len(tags),
        reference.unit,
    ):
        return None
    if all(term.tag == tag or not (tag and term.tag) for term, tag in zip(entry.terms, tags, strict=True)):
        return entry.terms
    term_by_tag = {term.tag: term for term in entry.terms}
    is_permutation = len(term_by_tag) == len(tags) and term_by_tag.keys() == set(tags)
    return [term_by_tag[tag] for tag in tags] if is_permutation else None


def _name_terms(table: TextTable, heading: str, tags: list[str], has_value: bool) -> tuple[str, list[str]]:
    """The name of the values, and of each term: its tag, or else its part of 'value +- stat +- syst'."""
    text = re.sub(rf"\(\s*+({PLUS_MINUS}[^()]*+)\)", r"\1", heading)
    parts = [
        re.sub(r"^\((.*)\)$", r"\1", part.strip(" $")).rstrip(".") for part in re.split(PLUS_MINUS, text)
    ]
    if not has_value and len(parts) == 1:
        parts.insert(0, "")
    if (
        len(parts) != len(tags) + 1
        or not all(re.search(r"[^\W\d]", part) for part in parts[1:])
        or (
            re.search(rf"[\^_]\{{?{PLUS_MINUS}|\b[A-Za-z]{PLUS_MINUS}[ )]", heading)  # a charge, as in W+-
        )
    ):
        parts = [heading, *[""] * len(tags)]
    value_name, *names = parts
    if has_value and "%" in names[-1] and not any(re.search(r"[%\[]", part) for part in parts[:-1]):
        raise table.make_error(
            f"the '%' in column '{heading}' may apply to the last uncertainty or to all numbers. "
            "Remove it, and write '%' after the relative uncertainties in the cells."
        )
    names = [
        f"{tag} (%)" if tag and "%" in name else tag or name for tag, name in zip(tags, names, strict=True)
    ]
    if len(names) > 1 and not all(names):
        raise table.make_error(
            f"the {len(names)} uncertainties in the cells of column '{heading}' have no names. "
            "Name them in the header, as in 'value +- stat +- lumi'."
        )
    return value_name, [name or "error" for name in names]
