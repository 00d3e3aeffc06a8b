"""Values of options that are given for one set, as `SET=VALUE` or as a mapping from the names of sets."""

import os
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError
from pdfreweight.options.declaration import OptionField


class SetValue(NamedTuple):
    """Marks a value that was given under the name of the run's set."""

    value: Any
    shared_count: int = 0  # of its leading items, which name no set


def to_list(value: Any) -> list[Any]:
    return [] if value is None else [*value] if isinstance(value, (list, tuple)) else [value]


def get_set_name(source: Any) -> str:
    """The name by which values refer to `source`, which is a name, an ID or a path."""
    path = re.sub(r"(/\d+|\.info)$", "", os.path.normpath(str(source)))
    return os.path.basename(path)


def select_set_value(
    key: str, value: Any, field: OptionField | None, set_name: str | None, set_names: Collection[str]
) -> Any:
    """The `SetValue` of `set_name`; without one, the part of `value` that names no set, or `None`.

    For an option whose flag repeats, such as `cuts`, the values that name no set apply to every set.
    """
    if not set_names:
        return value
    is_list = field is not None and field.is_list
    named_values: dict[str, list[Any]] = {}
    shared_values = []
    for item in to_list(value):
        pairs = [*item.items()] if isinstance(item, Mapping) else []
        may_be_shared = is_list
        if isinstance(item, str) and "=" in item:
            name, _, text = item.partition("=")
            pairs, may_be_shared = [(name, text)], not field or (field.item_type is str and not field.choices)
        if not pairs or (may_be_shared and not any(str(name) in set_names for name, _ in pairs)):
            shared_values.append(item)
            continue
        for name, own_value in pairs:
            _check_set_name(key, str(name), set_names)
            named_values.setdefault(str(name), []).extend(to_list(own_value))
    if not named_values:
        return value
    if set_name not in named_values:
        return _unpack_single(shared_values)
    is_repeatable = is_list and field is not None and field.option is not None and not field.option.variadic
    inherited_values = shared_values if is_repeatable else []
    return SetValue(_unpack_single(inherited_values + named_values[set_name]), len(inherited_values))


def list_shared_values(value: Any) -> list[Any]:
    """The items of a result of `select_set_value` that name no set."""
    return to_list(value.value)[: value.shared_count] if isinstance(value, SetValue) else to_list(value)


def _unpack_single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None


def _check_set_name(key: str, name: str, set_names: Collection[str]) -> None:
    if name not in set_names:
        raise InputError(
            f"`{key}` has a value for {name!r:.80}, which is not among `pdf`; {suggest_name(name, set_names)}"
        )
