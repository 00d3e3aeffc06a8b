"""HEPData's JSON: a data file in the submission schema, or a table as the web site serves it."""

import json
import re
from typing import Any

from pdfreweight.errors import InputError
from pdfreweight.formats.hepdata.table import split_units
from pdfreweight.formats.hepdata.yaml_table import get_mappings, get_text
from pdfreweight.formats.yaml_file import build_mapping


def parse_json(text: str, location: str) -> Any:
    """The document in the submission schema, with every scalar as a string, like one of `parse_yaml`."""
    try:
        document = json.loads(
            text, parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_build_object
        )
    except json.JSONDecodeError as error:
        raise InputError(f"{location}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{location}: this is not valid JSON: {error}") from None
    if isinstance(document, dict) and {"headers", "values"} <= document.keys():
        return _convert_download(document, location)
    return document


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return build_mapping(*(item for key, value in pairs for item in (key, "" if value is None else value)))


def _get_count(node: dict[str, Any], key: str, default: int, location: str) -> int:
    text = get_text(node, key, location) or str(default)
    if not re.fullmatch("[0-9]{1,6}", text):
        raise InputError(f"{location}: '{key}' is {text[:40]!r}, not a count. Download the table again.")
    return int(text)


def _convert_download(document: dict[str, Any], location: str) -> dict[str, Any]:
    """Transpose rows of `x` and `y` to variables. A `colspan` merges equal headers or qualifiers."""
    rows = [
        (get_mappings(row, "x", location), get_mappings(row, "y", location))
        for row in get_mappings(document, "values", location)
    ]
    if len(shapes := {(len(x), len(y)) for x, y in rows}) != 1:
        raise InputError(
            f"{location}: there are no rows, or they differ in length. Download the table again."
        )
    axis_count, column_count = shapes.pop()
    headers = get_mappings(document, "headers", location)
    spans = [_get_count(header, "colspan", 1, location) for header in headers]
    if sum(spans) != axis_count + column_count:
        raise InputError(
            f"{location}: the headers span {sum(spans)} variables, but a row has "
            f"{axis_count + column_count}. Download the table again."
        )
    variables: list[dict[str, Any]] = []
    for header, span in zip(headers, spans, strict=True):
        # The web site appends __INDEX to the name of a repeated independent variable.
        name, units = split_units(get_text(header, "name", location).removesuffix(f"__{len(variables)}"))
        variables += [
            {"header": {"name": name, "units": units}, "values": [], "qualifiers": []} for _ in range(span)
        ]
    axes, columns = variables[:axis_count], variables[axis_count:]
    for x, y in rows:
        for axis, cell in zip(axes, x, strict=True):
            axis["values"].append(cell)
        for index, cell in enumerate(y):
            if (group := _get_count(cell, "group", index, location)) >= column_count:
                raise InputError(f"{location}: no header has the group {group}. Download the table again.")
            columns[group]["values"].append(_convert_value(cell, location))
    _add_qualifiers(columns, document.get("qualifiers"), location)
    return {
        "name": document.get("name", ""),
        "description": document.get("description", ""),
        "doi": document.get("doi", ""),
        # The web site pads a table without independent variables with an empty one.
        "independent_variables": [
            axis
            for axis in axes
            if axis["header"]["name"] or any(any(cell.values()) for cell in axis["values"])
        ],
        "dependent_variables": columns,
    }


def _convert_value(cell: dict[str, Any], location: str) -> dict[str, Any]:
    """The web site gives a value without uncertainties a hidden one of zero."""
    errors = [error for error in get_mappings(cell, "errors", location) if not error.get("hide")]
    return {key: value for key, value in cell.items() if key != "group"} | {"errors": errors}


def _add_qualifiers(columns: list[dict[str, Any]], qualifiers: Any, location: str) -> None:
    for key in qualifiers if isinstance(qualifiers, dict) else ():
        end = 0
        for entry in get_mappings(qualifiers, key, location):
            start = max(end, _get_count(entry, "group", end, location))
            end = start + _get_count(entry, "colspan", 1, location)
            for column in columns[start:end]:
                column["qualifiers"].append({"name": entry.get("type", key), "value": entry.get("value", "")})
