"""Listing and selecting the tables of a file, a directory or an archive."""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.files import get_suffix, read_text, remove_compression_suffix
from pdfreweight.formats.hepdata.archive import (
    ARCHIVE_SUFFIXES,
    YAML_SUFFIXES,
    FileLoaders,
    list_directory_files,
    read_archive_files,
)
from pdfreweight.formats.hepdata.csv_table import parse_csv_table, parse_metadata
from pdfreweight.formats.hepdata.json_table import parse_json
from pdfreweight.formats.hepdata.table import Table, normalise_text
from pdfreweight.formats.hepdata.yaml_rows import parse_hepdata_yaml
from pdfreweight.formats.hepdata.yaml_table import get_text, is_table, parse_yaml_table
from pdfreweight.formats.yaml_file import parse_yaml

_INDEX_FILE = "submission.yaml"


class Entry(NamedTuple):
    """A table of a record, which is parsed only when `load` is called."""

    number: int
    name: str
    file: str
    load: Callable[[], Table]
    is_available: bool = True


def open_record(path: Path) -> list[Entry]:
    if os.path.isdir(path):
        entries = _list_record_entries(path, list_directory_files(path))
    elif get_suffix(path) in ARCHIVE_SUFFIXES:
        entries = _list_record_entries(path, read_archive_files(path))
    else:
        name = remove_compression_suffix(path.name)
        entries = _list_file_entries(
            path.parent, name, read_text(path), list_directory_files(path.parent), is_standalone=True
        )
    if not entries:
        raise InputError(f"{path}: there is no HEPData table here. Download the record as YAML or CSV.")
    return entries


def format_table_list(entries: Sequence[Entry]) -> str:
    return format_list(
        entry.name if _parse_table_number(entry) else f"{entry.number}: {entry.name}" for entry in entries
    )


def select_entries(path: Path, entries: Sequence[Entry], choices: Sequence[str], option: str) -> list[Entry]:
    """The entries that `choices` match by name, number, number range or shell pattern, in that order."""
    if not choices and len(entries) > 1:
        raise InputError(
            f"{path}: there are several tables: {format_table_list(entries)}. Choose with {option}."
        )
    selected = []
    for choice in choices:
        if not (matches := _find_entries(path, entries, choice)):
            raise InputError(f"{path}: no table is {choice!r}. Choose among {format_table_list(entries)}.")
        selected += matches
    if len(set(selected)) < len(selected):
        raise InputError(f"{path}: a table is chosen twice, and would count twice. Choose each once.")
    return selected or list(entries)


def _normalise_name(name: str) -> str:
    return re.sub(r"[\s_]", "", name.lower())


def _parse_table_number(entry: Entry) -> int | None:
    match = re.fullmatch(r"(?:table[\s_]*+)?(\d{1,9})", entry.name.lower())
    return int(match[1]) if match else None


def _find_entries(path: Path, entries: Sequence[Entry], choice: str) -> list[Entry]:
    """The matches of the strictest comparison that has any. Only a range or a pattern may have several."""
    key = _normalise_name(choice)
    number_range = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", normalise_text(choice))
    comparisons: list[Callable[[Entry], bool]] = [
        lambda entry: entry.name == " ".join(choice.split()),
        lambda entry: entry.file == choice,
        lambda entry: entry.name.replace(" ", "") == choice.replace(" ", ""),
        lambda entry: normalise_text(entry.name) == normalise_text(choice),
    ]
    if not number_range:
        comparisons += [
            lambda entry: normalise_text(entry.name) == f"table{normalise_text(choice)}",
            lambda entry: _normalise_name(entry.name) in (key, f"table{key}"),
            lambda entry: _normalise_name(entry.file) == key,
        ]
    for comparison in comparisons:
        if matches := list(filter(comparison, entries)):
            return [_get_only_entry(path, matches, choice)]
    if not number_range:
        return [entry for entry in entries if fnmatchcase(_normalise_name(entry.name), key)]

    # The number in a name such as 'Table 5' takes precedence over the index in the record.
    named: dict[int | None, list[Entry]] = {}
    for entry in entries:
        named.setdefault(_parse_table_number(entry), []).append(entry)
    numbers = {entry.number: [entry] for entry in named.pop(None, [])} | named
    requested_numbers = range(int(number_range[1]), int(number_range[2] or number_range[1]) + 1)
    if not all(number in numbers for number in requested_numbers):
        return []
    return [_get_only_entry(path, numbers[number], choice) for number in requested_numbers]


def _get_only_entry(path: Path, matches: Sequence[Entry], choice: str) -> Entry:
    if len(matches) > 1:
        names = format_list(f"{entry.name} ({entry.file})" if entry.file else entry.name for entry in matches)
        raise InputError(f"{path}: {choice!r} matches several tables: {names}. Give the exact name or file.")
    return matches[0]


def _list_record_entries(directory: Path, files: FileLoaders) -> list[Entry]:
    if _INDEX_FILE in files:
        return _list_file_entries(directory, _INDEX_FILE, files[_INDEX_FILE](), files)
    names = sorted(files, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))
    entries: list[Entry] = []
    for name in names:
        text = files[name]()
        is_json_table = name.lower().endswith(".json") and re.search('"(headers|dependent_variables)"', text)
        if name.lower().endswith(YAML_SUFFIXES) or is_json_table or text.lstrip().startswith(("#:", '"#:')):
            entries += _list_file_entries(directory, name, text, files, first_number=len(entries) + 1)
    return entries


def _list_file_entries(
    directory: Path,
    file: str,
    text: str,
    files: FileLoaders,
    first_number: int = 1,
    is_standalone: bool = False,
) -> list[Entry]:
    """The tables that a file holds or lists."""
    location, stem = str(directory / file), PurePosixPath(file).stem
    if not file.lower().endswith((*YAML_SUFFIXES, ".json")):
        metadata = parse_metadata(text)
        number = _parse_doi_number(metadata.get("table_doi", "")) or first_number
        load = partial(parse_csv_table, text, location, stem)
        return [Entry(number, metadata.get("name") or stem, file, load)]

    documents = [
        document
        for document in _parse_documents(text, location)
        if is_table(document) or (isinstance(document, dict) and "data_file" in document)
    ]
    if is_standalone and len(documents) == 1:
        documents[0] = _read_index_entry(file, files) | documents[0]
    entries = []
    for number, document in enumerate(documents, first_number):
        name, description = (
            get_text(document, "name", location) or stem,
            get_text(document, "description", location),
        )
        if is_table(document):
            table_location = f"{location}, {name}" if len(documents) > 1 else location
            load = partial(parse_yaml_table, document, table_location, name, description)
            doi_number = _parse_doi_number(get_text(document, "doi", location))
            entries.append(Entry(doi_number or number, name, file if len(documents) == 1 else "", load))
        else:
            data_file = get_text(document, "data_file", location)
            load = partial(_load_listed_table, directory, data_file, files, name, description)
            entries.append(Entry(number, name, data_file, load, data_file in files))
    return entries


def _parse_doi_number(doi: str) -> int | None:
    match = re.search(r"/t(\d{1,9})$", doi)
    return int(match[1]) if match else None


def _parse_documents(text: str, location: str) -> list[Any]:
    return (
        [parse_json(text, location)]
        if location.lower().endswith(".json")
        else parse_hepdata_yaml(text, location)
    )


def _read_index_entry(file: str, files: FileLoaders) -> dict[str, Any]:
    """The description of `file` in an adjacent submission.yaml, often the only mention of its units."""
    with suppress(InputError, KeyError):
        for document in parse_yaml(files[_INDEX_FILE](), _INDEX_FILE):
            if isinstance(document, dict) and document.get("data_file") == file:
                return {"description": document.get("description", "")}
    return {}


def _load_listed_table(directory: Path, file: str, files: FileLoaders, name: str, description: str) -> Table:
    if file not in files:
        raise InputError(
            f"{directory}: {file!r}, the file of {name}, is not here. Download the whole record."
        )
    documents = [document for document in _parse_documents(files[file](), str(directory / file)) if document]
    return parse_yaml_table(
        documents[0] if len(documents) == 1 else None, str(directory / file), name, description
    )
