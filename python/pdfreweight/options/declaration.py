"""Immutable, validated groups of options, from which flags, card keys and the reference page derive."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from types import NoneType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self, Union, get_args, get_origin

import msgspec

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError

Positive = Annotated[float, msgspec.Meta(gt=0, le=sys.float_info.max, description="positive and finite")]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1, description="a whole number from 0 to 2^63")]

# msgspec accepts only true and false.
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_TYPE_DESCRIPTIONS = {bool: "true or false", float: "a number", int: "a whole number", str: "text"}


class Option(NamedTuple):
    """The annotation that makes a field an option."""

    description: str
    metavar: str | None = None  # FILE, DIR and SET mark paths, which a card resolves against its directory
    variadic: bool = False  # on the command line, one flag takes all values instead of being repeated
    accepts_objects: bool = False  # Python callers may pass an array or a PDFSet in place of a path


class OptionField(NamedTuple):
    name: str
    item_type: Any  # without `| None`, the enclosing tuple and the constraints
    constraints: msgspec.Meta | None
    is_list: bool
    default: Any  # msgspec.NODEFAULT for a required option
    option: Option | None  # None for a nested group and for an internal field

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.item_type) if get_origin(self.item_type) is Literal else ()

    @property
    def holds_options(self) -> bool:
        return isinstance(self.item_type, _OptionsMeta)

    @property
    def is_group(self) -> bool:
        """Whether the field is a nested group, whose options are given as the parent's own."""
        return self.holds_options and not self.is_list


class _OptionsMeta(msgspec.StructMeta):
    if not TYPE_CHECKING:

        def __call__(cls, /, **values):
            return cls._create_instance(normalise_keys(values))


class Options(msgspec.Struct, metaclass=_OptionsMeta, frozen=True, kw_only=True, repr_omit_defaults=True):
    """The constructor takes the options of all nested groups as keywords, as typed values or as text.

    One value stands for a list of one, a mapping for a list of `KEY=VALUE`, and `None` for the default.
    """

    @classmethod
    def _create_instance(cls, values: dict[str, Any]) -> Any:
        selected_class = cls._select_class(values)
        return create_unchecked(selected_class, **_convert_fields(selected_class, values))

    @classmethod
    def _select_class(cls, values: dict[str, Any]) -> type[Self]:
        """For the base of a tagged union: removes the tag from `values`, and returns its class."""
        return cls

    def to_dict(self) -> dict[str, Any]:
        """The options that differ from their defaults, as keywords of the constructor."""
        values: dict[str, Any] = {}
        for field in get_fields(type(self)).values():
            value = getattr(self, field.name)
            if field.is_group:
                values |= value.to_dict()
            elif type(value) is not type(field.default) or value != field.default:
                values[field.name] = [item.to_dict() for item in value] if field.holds_options else value
        return values

    def replace(self, **changes: Any) -> Self:
        """A copy with some options changed."""
        return type(self)(**self.to_dict() | changes)

    def reject_options(self, context: str, *names: str) -> None:
        """Raise if one of the options `names` is set although it has no effect in `context`."""
        for name in self.to_dict():
            if name in names:
                raise InputError(f"`{name}` has no meaning {context}; leave it out")

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            for field in get_fields(type(self)).values():
                if field.is_group and name in get_options(field.item_type):
                    return getattr(getattr(self, field.name), name)
            raise AttributeError(f"{type(self).__name__} has no option {name!r}")


def create_unchecked[T: Options](options_class: type[T], /, **fields: Any) -> T:
    """An instance from the values of its own fields, which are not converted."""
    instance: T = msgspec.StructMeta.__call__(options_class, **fields)
    return instance


@cache
def get_fields(options_class: type[Options]) -> dict[str, OptionField]:
    """The fields of the class itself, without those of its nested groups."""
    fields = {}
    for field in msgspec.structs.fields(options_class):
        item_type, option, constraints = field.type, None, None
        if get_origin(item_type) is Annotated:
            item_type, *metadata = get_args(item_type)
            option = next((entry for entry in metadata if isinstance(entry, Option)), None)
            constraints = next((entry for entry in metadata if isinstance(entry, msgspec.Meta)), None)
        if get_origin(item_type) is Union:
            (item_type,) = set(get_args(item_type)) - {NoneType}
        if is_list := get_origin(item_type) is tuple:
            item_type = get_args(item_type)[0]
        if get_origin(item_type) is Annotated:
            item_type, constraints = get_args(item_type)
        fields[field.name] = OptionField(field.name, item_type, constraints, is_list, field.default, option)
    return fields


@cache
def get_options(options_class: type[Options]) -> dict[str, OptionField]:
    """The options that a user can set, with those of nested groups."""
    options: dict[str, OptionField] = {}
    for field in get_fields(options_class).values():
        options |= (
            get_options(field.item_type) if field.is_group else {field.name: field} if field.option else {}
        )
    return options


def normalise_keys(values: Mapping[Any, Any]) -> dict[str, Any]:
    normalised = {str(key).lower().replace("-", "_"): value for key, value in values.items()}
    if len(normalised) < len(values):
        raise InputError("a key is given twice, in two spellings")
    return normalised


def _convert_fields(options_class: type[Options], values: dict[str, Any]) -> dict[str, Any]:
    converted = {}
    fields = get_fields(options_class)
    for name, value in values.items():
        field = fields.get(name)
        is_known = field is not None and (not field.is_group or isinstance(value, field.item_type))
        if not is_known and name not in get_options(options_class):
            raise InputError(f"unknown key {name!r}; {suggest_name(name, get_options(options_class))}")
    for name, field in fields.items():
        value = values.get(name)
        if field.is_group:
            group_values = {key: values[key] for key in get_options(field.item_type) if key in values}
            converted[name] = field.item_type(**(value.to_dict() if value else {}) | group_values)
        elif value is not None:
            converted[name] = _convert_list(field, value) if field.is_list else _convert_item(field, value)
        if field.default is msgspec.NODEFAULT and converted.get(name) in (None, ()):
            raise InputError(f"`{name}` is required: {field.option and field.option.description}")
    return converted


def _convert_list(field: OptionField, value: Any) -> tuple[Any, ...]:
    if field.holds_options:
        if not isinstance(value, (list, tuple)):
            raise InputError(f"`{field.name}` must be a list")
        return tuple(_convert_entry(field, number, entry) for number, entry in enumerate(value, 1))
    if isinstance(value, Mapping):
        value = [f"{key}={_convert_item(field, item)}" for key, item in value.items()]
    is_single = isinstance(value, (str, bytes)) or not isinstance(value, Iterable)
    return tuple(_convert_item(field, item) for item in ([value] if is_single else value))


def _convert_entry(field: OptionField, number: int, entry: Any) -> Any:
    try:
        if isinstance(entry, field.item_type):
            return entry
        if not isinstance(entry, Mapping):
            raise InputError("expected keys with values, such as 'data: FILE'")
        return field.item_type(**normalise_keys(entry))
    except InputError as error:
        raise InputError(f"data set {number}: {error}") from None


def _convert_item(field: OptionField, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if field.option and field.option.accepts_objects and not isinstance(value, str):
        return value
    if isinstance(value, (list, tuple, Mapping)) or (isinstance(value, str) and not value):
        raise InputError(
            f"`{field.name}` needs {'a value or a list of values' if field.is_list else 'one value'}"
        )
    if isinstance(value, str) and "\0" in value:
        raise InputError(f"`{field.name}` holds a null character; write a backslash within single quotes")
    scalar_type = type(field.choices[0]) if field.choices else field.item_type
    target_type = Annotated[field.item_type, field.constraints] if field.constraints else field.item_type
    try:
        scalar = _parse_scalar(value, scalar_type)
        # msgspec rejects the surrogate escapes of a file name that is not UTF-8.
        return scalar if target_type is type(scalar) else msgspec.convert(scalar, target_type)
    except ValueError, TypeError, OverflowError:
        if field.choices:
            remedy = suggest_name(str(value), map(str, field.choices))
            raise InputError(f"`{field.name}` has the invalid choice {value!r:.80}; {remedy}") from None
        expected = field.constraints.description if field.constraints else _TYPE_DESCRIPTIONS[scalar_type]
        raise InputError(f"`{field.name}` is {value!s:.80}; it must be {expected}") from None


def _parse_scalar(value: Any, scalar_type: type) -> Any:
    """Accepts spellings that the JSON grammar of msgspec lacks, such as `.5`, or `1e6` for a count."""
    if hasattr(value, "dtype"):
        value = value.item()
    if scalar_type is str:
        return str(value) if type(value) in (int, float) else value
    if scalar_type is bool:
        return _BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value
    if isinstance(value, str):
        value = int(value) if scalar_type is int and value.isdecimal() else float(value)
    return int(value) if scalar_type is int and isinstance(value, float) and value.is_integer() else value
