"""YAML parsing that leaves every scalar as a string, for the caller to convert."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from pdfreweight.errors import InputError
from pdfreweight.formats.files import read_text

MAX_DEPTH = 50
MAX_NODES_PER_CHARACTER = 10  # limits the expansion of aliases


class Anchor(NamedTuple):
    node: Any
    node_count: int
    height: int


def parse_yaml(
    text: str, source: str | Path, known_anchors: Mapping[str, Anchor] = {}, source_length: int = 0
) -> list[Any]:
    """All documents, as dicts, lists and strings. A duplicate key raises `InputError`.

    Building them from parser events is several times faster than PyYAML's constructor. Equal nodes may be
    the same object, so the caller must not modify them. If `known_anchors` stand for parts of the source
    that were parsed before, `source_length` is its length with them.
    """
    documents: list[Any] = []
    stack: list[tuple[list[Any], Any, int, int]] = []  # (items, start_event, node_count, depth) per level
    anchors = dict(known_anchors)
    interned_strings: dict[str, str] = {}  # keys and labels repeat in every row
    build_flat_mapping = lru_cache(2**12)(build_mapping)  # the bins of a matrix repeat too
    max_node_count = 1000 + MAX_NODES_PER_CHARACTER * (source_length or len(text))
    items, node_count = documents, 0
    depth = 0  # maximum within the current node, with aliases expanded

    def make_error(event: Any, cause: str) -> InputError:
        return InputError(f"{source}:{event.start_mark.line + 1}: {cause}")

    event: Any
    try:
        for event in iter(yaml.CBaseLoader(text).get_event, None):
            event_type = type(event)
            if event_type is yaml.ScalarEvent:
                value = event.value
                items.append(interned_strings.setdefault(value, value))
                node_count += (size := 1 + len(value) // 16)  # 16 characters count as one node
                if event.anchor:
                    anchors[event.anchor] = Anchor(value, size, 0)
            elif event_type is yaml.MappingStartEvent or event_type is yaml.SequenceStartEvent:
                stack.append((items, event, node_count, depth))
                items, node_count, depth = [], node_count + 1, len(stack)
                if depth > MAX_DEPTH:
                    raise make_error(event, f"the nesting is deeper than the limit of {MAX_DEPTH}")
            elif event_type is yaml.MappingEndEvent or event_type is yaml.SequenceEndEvent:
                node: Any = items
                items, start_event, outer_node_count, outer_depth = stack.pop()
                if event_type is yaml.MappingEndEvent:
                    try:
                        node = build_flat_mapping(*node) if depth == len(stack) + 1 else build_mapping(*node)
                    except ValueError as cause:
                        raise make_error(start_event, str(cause)) from None
                items.append(node)
                if start_event.anchor:
                    anchors[start_event.anchor] = Anchor(
                        node, node_count - outer_node_count, depth - len(stack)
                    )
                if depth < outer_depth:
                    depth = outer_depth
            elif event_type is yaml.AliasEvent:
                if event.anchor not in anchors:
                    raise make_error(
                        event, f"the alias *{event.anchor} has no anchor before it; quote it if it is text"
                    )
                node, size, height = anchors[event.anchor]
                items.append(node)
                node_count, depth = node_count + size, max(depth, len(stack) + height)
                if node_count > max_node_count or depth > MAX_DEPTH:
                    raise make_error(
                        event,
                        f"YAML aliases expand to {node_count} nodes at depth {depth}; "
                        f"the limits are {max_node_count} and {MAX_DEPTH}",
                    )
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f"{source}:{mark.line + 1}" if mark else str(source)
        raise InputError(
            f"{location}: this is not valid YAML: {getattr(error, 'problem', None) or error}"
        ) from None
    return documents


def build_mapping(*items: Any) -> dict[str, Any]:
    """Build a mapping from alternating keys and values, and apply the merge key `<<`."""
    mapping = {}
    iterator = iter(items)
    for key in iterator:
        if type(key) is not str:
            raise ValueError("a key must be plain text")
        if key in mapping:
            raise ValueError(f"the key {key!r} is given twice; keep one")
        mapping[key] = next(iterator)
    if merged := mapping.pop("<<", None):
        layers = merged if isinstance(merged, list) else [merged]
        if not all(isinstance(layer, dict) for layer in layers):
            raise ValueError("<< must refer to a mapping")
        return {key: value for layer in (*layers[::-1], mapping) for key, value in layer.items()}
    return mapping


def read_yaml(path: Path) -> Any:
    """Parse a file that has exactly one non-empty document."""
    documents = [document for document in parse_yaml(read_text(path), path) if document != ""]
    if len(documents) != 1:
        raise InputError(f"{path}: expected one YAML document, but found {len(documents)}")
    return documents[0]
