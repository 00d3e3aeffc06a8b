"""Parsing a table in HEPData's YAML format."""

from collections import defaultdict
from functools import lru_cache
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.hepdata.table import (
    MISSING,
    Axis,
    Cell,
    Column,
    Table,
    Uncertainties,
    make_unique_name,
)
from pdfreweight.formats.hepdata.yaml_rows import GroupedRows, RowGroup


def is_table(document: Any) -> bool:
    return isinstance(document, dict) and "dependent_variables" in document


def parse_yaml_table(document: Any, location: str, name: str, description: str) -> Table:
    if not is_table(document):
        raise InputError(f"{location}: there are no dependent_variables. Give a HEPData table or record.")
    axes = [
        _parse_axis(variable, location)
        for variable in get_mappings(document, "independent_variables", location)
    ]
    columns = [
        _parse_column(variable, f"{location}, dependent variable {i}")
        for i, variable in enumerate(get_mappings(document, "dependent_variables", location), 1)
    ]
    return Table(location, name, description, axes, columns)


def get_text(node: Any, key: str, location: str) -> str:
    if not isinstance(node, dict) or not isinstance(text := node.get(key, ""), str):
        raise InputError(f"{location}: expected '{key}:' with one number or text. Check the indentation.")
    return " ".join(text.split())


def get_mappings(node: dict[str, Any], key: str, location: str) -> list[dict[str, Any]]:
    items = node.get(key, "")
    if items in ("", "null", "~"):
        return []
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(
            f"{location}: '{key}' must be a list of entries like '- {{key: value}}'. Correct it."
        )
    return items


def _parse_header(variable: dict[str, Any], location: str) -> tuple[str, str]:
    name, units = (get_text(variable.get("header", {}), key, location) for key in ("name", "units"))
    return name, "" if units in MISSING else units


def _get_row_groups(variable: dict[str, Any], location: str) -> list[RowGroup]:
    if isinstance(rows := variable.get("values"), GroupedRows):
        return rows.groups
    groups: dict[int, RowGroup] = {}  # by identity: a matrix repeats each bin many times
    for index, row in enumerate(get_mappings(variable, "values", location)):
        if id(row) not in groups:
            groups[id(row)] = RowGroup(row, [], {})
        groups[id(row)].indices.append(index)
    return list(groups.values())


def _merge_groups[T](groups: list[RowGroup], items: list[T]) -> list[T]:
    """Sorts `items`, which has one entry for each row of each group, by row."""
    if len(groups) == 1:
        return items
    order = np.argsort([index for group in groups for index in group.indices])
    return [items[index] for index in order.tolist()]


def _parse_axis(variable: dict[str, Any], location: str) -> Axis:
    groups, build_cell = _get_row_groups(variable, location), lru_cache(2**12)(Cell)
    cells: list[Cell] = []
    for group in groups:
        texts = [group.expand_text(get_text(group.template, key, location)) for key in Cell._fields]
        cells += map(build_cell, *texts, strict=True)
    name, units = _parse_header(variable, location)
    return Axis(name, _merge_groups(groups, cells), units)


def _parse_column(variable: dict[str, Any], location: str) -> Column:
    name, units = _parse_header(variable, location)
    qualifiers = [
        (get_text(qualifier, "name", location), get_text(qualifier, "value", location))
        for qualifier in get_mappings(variable, "qualifiers", location)
    ]
    column = Column(name, units, qualifiers, [], lambda i: f"{location}, row {i + 1}")
    entries: dict[str, tuple[list[int], list[str], list[str | None]]] = defaultdict(lambda: ([], [], []))
    groups = _get_row_groups(variable, location)
    for group in groups:
        row, row_location = group.template, column.locate_row(group.indices[0])
        if "value" not in row or len(row) > 1 + ("errors" in row):
            raise InputError(
                f"{row_location}: expected 'value' and 'errors', found {list(row)}. Correct the row."
            )
        column.values += group.expand_text(get_text(row, "value", row_location))
        counts: dict[str, int] = {}
        labels: set[str] = set()
        for uncertainty in get_mappings(row, "errors", row_location):
            labels.add(
                label := make_unique_name(
                    get_text(uncertainty, "label", row_location) or "error", labels, counts
                )
            )
            plus, minus = _parse_sides(uncertainty, row_location)
            rows, plus_texts, minus_texts = entries[label]
            rows += group.indices
            plus_texts += group.expand_text(plus)
            minus_texts += [None] * len(group.indices) if minus is None else group.expand_text(minus)
    column.values = _merge_groups(groups, column.values)
    column.uncertainties = {
        label: Uncertainties.from_cells(*label_entries) for label, label_entries in entries.items()
    }
    return column


def _parse_sides(uncertainty: dict[str, Any], location: str) -> tuple[str, str | None]:
    if len(uncertainty) == 1 + ("label" in uncertainty):
        if "symerror" in uncertainty:
            return get_text(uncertainty, "symerror", location), None
        if isinstance(sides := uncertainty.get("asymerror"), dict) and sides.keys() == {"plus", "minus"}:
            return get_text(sides, "plus", location), get_text(sides, "minus", location)
    raise InputError(
        f"{location}: an uncertainty needs symerror, or asymerror with plus and minus, and a label. "
        "Correct it; quote a label that has a comma."
    )
