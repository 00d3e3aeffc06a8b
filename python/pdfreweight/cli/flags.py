"""Command-line flags, derived from the declarations of options."""

import argparse
import re
from collections.abc import Collection, Iterator
from typing import Any

import msgspec

from pdfreweight.errors import OPTION_PATTERN, InputError
from pdfreweight.options.declaration import OptionField, Options, get_fields, get_options
from pdfreweight.pipeline.config import RunConfig  # noqa: F401  (defines the subclasses of Options)
from pdfreweight.pipeline.option_groups import DatasetConfig, OutputOptions
from pdfreweight.pipeline.set_values import to_list

_IRREGULAR_FLAGS = {
    "label": "--data-name",
    "weight": "--data-weight",
    "global_weight": "--weight",
    "cuts": "--cut",
    "project": "--project-covariance",
    "n_unweighted": "--unweighted",
}
_DATASET_FILE_OPTIONS = "data", "theory"
CARD_OVERRIDES = "out", "overwrite"  # the options that `pdfreweight run` takes as flags


def get_flag(option_name: str) -> str:
    return _IRREGULAR_FLAGS.get(option_name) or f"--{option_name.replace('_', '-')}"


def spell_options(text: str, as_card_keys: bool = False, own_options: type[Options] | None = None) -> str:
    """Replaces each `name` or `name=value` of an option in `text` by its flag, or by its line in a card.

    With `own_options`, the options of the running command, any other flag is marked as not among them.
    """
    if "`" not in text:
        return text
    option_names = {name for subclass in _iterate_subclasses(Options) for name in get_options(subclass)}

    def spell_option(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in option_names:
            return match[0]
        if as_card_keys and name not in CARD_OVERRIDES:
            return f"`{name}: {value.replace('True', 'true')}`" if value else match[0]
        flag = get_flag(name) if value in (None, "True") else f"{get_flag(name)} {value}"
        is_available = own_options is None or name in get_options(own_options)
        return flag if is_available else f"{flag} (in 'pdfreweight profile', not in this command)"

    return OPTION_PATTERN.sub(spell_option, text)


def _iterate_subclasses(base: type[Options]) -> Iterator[type[Options]]:
    for subclass in base.__subclasses__():
        yield subclass
        yield from _iterate_subclasses(subclass)


def iterate_groups(options_class: type[Options]) -> Iterator[tuple[type[Options], list[OptionField]]]:
    """The class and its nested groups, each with its own options. A list of data sets is not included."""
    fields = get_fields(options_class).values()
    yield options_class, [field for field in fields if field.option and not field.holds_options]
    for field in sorted(fields, key=lambda field: field.name == "output"):
        if field.is_group:
            yield from iterate_groups(field.item_type)


def add_flags(
    parser: argparse.ArgumentParser, options_class: type[Options], required: Collection[str] = ()
) -> None:
    """Adds a flag for each option of `options_class`; `collect_options` returns their values."""
    if "datasets" in get_options(options_class):
        _add_dataset_flags(parser)
        parser.set_defaults(accepts_several_sets=True)
    for group_class, fields in iterate_groups(options_class):
        group = parser if group_class is options_class else parser.add_argument_group(group_class.__doc__)
        for field in fields:
            add_flag(group, field, required=field.name in required or field.default is msgspec.NODEFAULT)


def add_flag(group: argparse._ActionsContainer, field: OptionField, **overrides: Any) -> None:
    """The value stays text, which the constructor of the options converts and validates."""
    arguments: dict[str, Any] = {"action": "store_const", "const": True, "help": describe_option(field)}
    if field.item_type is not bool:
        is_variadic = field.option is not None and field.option.variadic
        action = "extend" if is_variadic else "append" if field.is_list else _StoreOnce
        arguments |= {
            "action": action,
            "const": None,
            "nargs": "+" if is_variadic else None,
            "metavar": get_metavar(field),
        }
    flag = overrides.pop("flag", get_flag(field.name))
    group.add_argument(flag, dest=field.name, default=argparse.SUPPRESS, **arguments | overrides)


def get_metavar(field: OptionField) -> str | None:
    if field.choices:
        return "|".join(map(str, field.choices))
    return field.option.metavar if field.option else None


def describe_option(field: OptionField) -> str:
    description = field.option.description if field.option else ""
    if field.item_type is bool or field.default in (None, (), msgspec.NODEFAULT):
        return description
    return f"{description} (default: {field.default:{'g' if field.item_type is float else ''}})"


def _has_set_names(previous: Any, value: Any) -> bool:
    """Whether at most one of the values of a repeated flag lacks the form SET=VALUE."""
    return isinstance(value, str) and sum("=" not in item for item in (*to_list(previous), value)) <= 1


class _StoreOnce(argparse.Action):
    """argparse would keep the last of several values, and silently drop the others."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        value: Any,
        flag: str | None = None,
    ) -> None:
        affects_result = self.dest not in get_options(OutputOptions)
        previous = getattr(namespace, self.dest, value)
        if previous != value and parser.get_default("accepts_several_sets"):
            if self.dest == "pdf" or _has_set_names(previous, value):
                value = [*to_list(previous), value]
            elif affects_result:
                parser.error(
                    f"{flag} is given twice, but takes one value; give SET=VALUE for each of several sets, "
                    "or scenarios in a card"
                )
        elif previous != value and affects_result:
            parser.error(f"{flag} is given twice, but takes one value; make a run for each")
        setattr(namespace, self.dest, value)


class _DatasetAction(argparse.Action):
    """Stores an option for the last --data before it."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        value: Any,
        flag: str | None = None,
    ) -> None:
        data_files = getattr(namespace, "data", ())
        if not data_files:
            parser.error(f"{flag} belongs to a data set; put it after its --data")
        if len(getattr(namespace, "theory", ())) > len(data_files):
            parser.error(
                f"{flag} could belong to either of two data sets; put each --data before its --theory"
            )
        options = vars(namespace).setdefault("dataset_options", {}).setdefault(len(data_files) - 1, {})
        if get_options(DatasetConfig)[self.dest].is_list and self.nargs is None:
            options.setdefault(self.dest, []).append(value)
        elif self.dest in options and _has_set_names(options[self.dest], value):
            options[self.dest] = [*to_list(options[self.dest]), value]
        elif self.dest in options:
            parser.error(f"{flag} is given twice for --data {data_files[-1][0]}")
        else:
            options[self.dest] = True if self.nargs == 0 else value


def _add_dataset_flags(parser: argparse.ArgumentParser) -> None:
    for group_class, fields in iterate_groups(DatasetConfig):
        group = parser.add_argument_group(f"{group_class.__doc__} (for each --data)")
        for field in fields:
            if field.name in _DATASET_FILE_OPTIONS:
                add_flag(group, field, action="append", required=True)
            else:
                add_flag(
                    group, field, action=_DatasetAction, **({"nargs": 0} if field.item_type is bool else {})
                )


def collect_options(arguments: argparse.Namespace, options_class: type[Options]) -> dict[str, Any]:
    """The keywords for the constructor of `options_class`."""
    options = {name: value for name, value in vars(arguments).items() if name in get_options(options_class)}
    if "datasets" in get_options(options_class):
        if len(arguments.data) != len(arguments.theory):
            raise InputError(
                f"there are {len(arguments.data)} --data but {len(arguments.theory)} --theory; "
                "give them in pairs, and tables for several sets as --theory SET=FILE SET=FILE"
            )
        options["datasets"] = [
            {"data": data, "theory": theory} | getattr(arguments, "dataset_options", {}).get(index, {})
            for index, (data, theory) in enumerate(zip(arguments.data, arguments.theory, strict=True))
        ]
    return options
