"""Run cards: a `RunConfig` in YAML, with paths relative to the card."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pdfreweight.errors import InputError
from pdfreweight.formats.yaml_file import read_yaml
from pdfreweight.model.record_store import has_record_prefix
from pdfreweight.options.declaration import OptionField, get_options, normalise_keys
from pdfreweight.options.dis import DIS
from pdfreweight.pipeline.config import ComparisonConfig, RunConfig
from pdfreweight.pipeline.option_groups import PSEUDODATA, DatasetConfig
from pdfreweight.pipeline.set_values import to_list


def read_card(path: str | os.PathLike[str]) -> RunConfig:
    """Read and validate a run card."""
    card = read_yaml(Path(path))
    try:
        return parse_card(card, Path(path).parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_card(card: Any, card_directory: Path) -> RunConfig:
    if not isinstance(card, dict):
        raise InputError("a run card has keys with values, such as 'pdf: CT18NNLO'")
    config = RunConfig(**card)  # validates the structure before paths are resolved
    configs = [run.config for run in config.runs] if isinstance(config, ComparisonConfig) else [config]
    fields = {name: field for each in configs for name, field in get_options(type(each)).items()}
    entries = _resolve_card_paths(card, fields, card_directory)
    if "scenarios" in entries:
        entries["scenarios"] = {
            name: _resolve_card_paths(changes or {}, get_options(DatasetConfig) | fields, card_directory)
            for name, changes in entries["scenarios"].items()
        }
    return RunConfig(**entries)


def _resolve_card_paths(
    entries: dict[str, Any], fields: dict[str, OptionField], directory: Path
) -> dict[str, Any]:
    entries = normalise_keys(entries)
    for name, field in fields.items():
        if name not in entries:
            continue
        if field.holds_options:
            entry_fields = get_options(field.item_type)
            entries[name] = [  # a scenario may select a data set by its label
                _resolve_card_paths(entry, entry_fields, directory) if isinstance(entry, dict) else entry
                for entry in to_list(entries[name])
            ]
        elif name == "quantity":
            from pdfreweight.pipeline.quantities import resolve_quantity_paths

            entries[name] = _map_scalars(partial(resolve_quantity_paths, directory=directory), entries[name])
        elif field.option and field.option.metavar in ("FILE", "DIR", "SET"):
            keywords = (PSEUDODATA, DIS) if name in ("theory", "other_theory") else (PSEUDODATA,)
            resolve_path = partial(_resolve_card_path, field.option.metavar, directory, keywords)
            entries[name] = _map_scalars(resolve_path, entries[name])
    return entries


def _map_scalars(convert: Callable[[str], str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _map_scalars(convert, item) for key, item in value.items()}
    return [_map_scalars(convert, item) for item in value] if isinstance(value, list) else convert(value)


def _resolve_card_path(metavar: str, directory: Path, keywords: tuple[str, ...], value: str) -> str:
    if value.lower().startswith("nnpdf:") or has_record_prefix(value) or value in keywords:
        return value
    path = directory / os.path.expanduser(value)
    if metavar == "DIR":
        return os.path.realpath(path)  # it is printed, so without the card's "../.."
    name = re.sub(r"/\d+$", "", value)  # SET/0
    is_set_name = metavar == "SET" and os.sep not in name and not os.path.isdir(directory / name)
    return value if is_set_name else str(path.absolute())
