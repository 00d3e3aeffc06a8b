"""Parsing HEPData's YAML with one call of libyaml for each distinct row layout.

The rows of a `values` list usually differ only in their numbers. With those replaced by placeholders, a few
templates remain, and the numbers become columns. libyaml decides what each template and the remaining text
mean, so the result is that of parsing every row.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.yaml_file import Anchor, parse_yaml

_PLACEHOLDER = "_number_"
_NUMERAL = r"[-+.]*+\d[\d.eE+-]*+%?"
_NUMBER = re.compile(rf": (?<!label: )({_NUMERAL}|'{_NUMERAL}')(?=[,}}\n])", re.ASCII)
_NUMBER_KEYS = frozenset(["value", "low", "high", "symerror", "plus", "minus"])
_LIST_START = re.compile(r"values:(?=\n( *)- )")
_ANCHOR = re.compile(r"&\S")


class RowGroup(NamedTuple):
    """Rows that differ only in their numbers."""

    template: dict[str, Any]
    indices: list[int]
    columns: dict[str, list[str]]  # by placeholder

    def expand_text(self, text: str) -> list[str]:
        """The text in each row, for a scalar of `template`."""
        return self.columns.get(text) or [text] * len(self.indices)


@dataclass
class GroupedRows:
    """Stands for a `values` list. The groups are in the order of their first rows."""

    groups: list[RowGroup]


def parse_hepdata_yaml(text: str, location: str) -> list[Any]:
    """`parse_yaml`, except that a repetitive `values` list becomes `GroupedRows`."""
    parts: list[str] = []
    anchors: dict[str, Anchor] = {}
    position = 0
    for start, end, indent in _find_value_lists(text):
        if anchor := _group_rows(text[start:end], indent):
            anchors[name := f"{_PLACEHOLDER}{len(anchors)}"] = anchor
            parts += text[position:start], f" *{name}\n"
            position = end
    remaining_text = "".join([*parts, text[position:]])
    if anchors and remaining_text.count(_PLACEHOLDER) == len(anchors):
        with suppress(InputError):  # it is raised again below, with the line of the original text
            documents = parse_yaml(remaining_text, location, anchors, len(text))
            # An alias within a comment or a multiline scalar is not resolved.
            resolved = {id(leaf) for _, leaf in _iterate_leaves(documents) if type(leaf) is GroupedRows}
            if len(resolved) == len(anchors):
                return documents
    return parse_yaml(text, location)


def _find_value_lists(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and indentation of each block sequence under `values`, with both enclosing newlines."""
    end = 0
    while match := _LIST_START.search(text, end):
        end, indent = match.end(), match[1]
        key_column = match.start() - text.rfind("\n", 0, match.start()) - 1
        if len(indent) >= key_column:  # otherwise the dash continues an enclosing list
            last_newline = re.compile(rf"\n(?!{indent}-? | *\n)").search(text, end)
            end = last_newline.end() if last_newline else len(text)
            yield match.end(), end, indent


def _group_rows(block: str, indent: str) -> Anchor | None:
    """`None` if the rows of `block` do not repeat, or cannot be parsed independently of each other."""
    if _PLACEHOLDER in block:
        return None
    pieces = _NUMBER.split(block)
    layouts = f": {_PLACEHOLDER}".join(pieces[::2]).removesuffix("\n").split(f"\n{indent}- ")[1:]
    indices_by_layout = defaultdict(list)
    for index, layout in enumerate(layouts):
        indices_by_layout[layout].append(index)
    if 2 * len(indices_by_layout) > len(layouts):
        return None
    numbers = np.array([number.strip("'") for number in pieces[1::2]], object)
    counts = {layout: layout.count(_PLACEHOLDER) for layout in indices_by_layout}
    offsets = np.fromiter(accumulate(map(counts.__getitem__, layouts), initial=0), np.intp)
    groups, height = [], 0
    for layout, indices in indices_by_layout.items():
        names = [f"{_PLACEHOLDER}{index}" for index in range(counts[layout])]
        text = "".join(map(str.__add__, layout.split(_PLACEHOLDER), [*names, "\n"], strict=True))
        if (template := _parse_template(f"{indent}- {text}")) is None:
            return None
        leaves = list(_iterate_leaves(template))
        # A match of `_NUMBER` may be a part of a longer text or of a comment.
        if not {leaf for path, leaf in leaves if path[-1] in _NUMBER_KEYS}.issuperset(names):
            return None
        height = max([height, *(len(path) for path, _ in leaves)])
        columns = numbers[np.add.outer(np.arange(len(names)), offsets[indices])].tolist()
        groups.append(RowGroup(template, indices, dict(zip(names, columns, strict=True))))
    return Anchor(GroupedRows(groups), len(block) // 16, height + 1)


def _parse_template(text: str) -> dict[str, Any] | None:
    """The mapping that is the only item of the sequence `text`, unless other rows could refer to it."""
    with suppress(InputError):
        match parse_yaml(text, ""):
            case [[dict(template)]] if not _ANCHOR.search(text):
                return template
    return None


def _iterate_leaves(node: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The keys and indices that lead to each scalar, and the scalar."""
    for key, child in node.items() if type(node) is dict else enumerate(node):
        if type(child) is dict or type(child) is list:
            yield from _iterate_leaves(child, (*path, key))
        else:
            yield (*path, key), child
