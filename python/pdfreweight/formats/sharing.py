"""Which systematics are one nuisance parameter, in formats where only their labels suggest it.

A HEPData systematic is named LABEL@TAG. Its tag identifies the record if that is known, and else the table.
"""

import os
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.model.block_matrix import Block, get_blocks, split_rows, stack_blocks
from pdfreweight.model.label_tokens import is_generic_name
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.selectors import split_selectors
from pdfreweight.model.systematic_names import is_luminosity, split_tag
from pdfreweight.options.reading import ReadOptions

_RECORD_ID = r"(?i)\bins(\d{5,9})\b|10\.17182/hepdata\.(\d+)"
_TABLE_FILE_NAME = r"(?i)(tab|table|fig|figure)[ _-]?\d"


class _Record(NamedTuple):
    id: str
    is_stated: bool = True  # false if only file names such as Table1.yaml suggest it


def resolve_shared_systematics(
    data: Measurement, is_hepdata: bool, sources: Sequence[str], options: ReadOptions, own_sources: bool
) -> tuple[Measurement, tuple[str, ...]]:
    """`data` with its final systematics, and the names of those whose sharing nobody has stated."""
    stated_names = {rule.rpartition("=")[2].partition(":")[2].strip() for rule in options.systematics}
    records = [*map(_identify_record, sources)] if is_hepdata else [None] * len(sources)
    record = records[0] if len(set(records)) == 1 else None
    if len(sources) > 1 and record is None and not options.shared_sources:
        generic_names = _find_generic_names(data, stated_names)
        if generic_names and own_sources:
            data = data.transform(partial(_split_by_table, generic_names))
        elif generic_names and not options.describing:
            raise InputError(
                f"{sources[0]} ... {sources[-1]}: several of these files have the same name for a "
                f"systematic, {split_tag(generic_names[0])[0]!r}, which any experiment may use. Pass "
                "`shared_sources=True` if it is one nuisance parameter, or `own_sources=True` if each file "
                "has its own"
            )
    if is_hepdata and (record or options.shared_sources):
        tag = (
            "" if options.shared_sources or not record else f"@{zlib.crc32(os.fsencode(record.id)) >> 8:06x}"
        )
        data = data.transform(
            partial(_replace_tags, tag, options.shared_sources or bool(record and record.is_stated))
        )
    if options.shared_sources or own_sources:
        return data, ()
    return data, tuple(name for name in data.source_names if name not in stated_names)


def _identify_record(source: str) -> _Record | None:
    """Equal for the tables of one HEPData record, and `None` for a file that does not name its record."""
    path, _ = split_selectors(Path(source))
    if match := re.search(_RECORD_ID, path.name):
        return _Record(match[0].lower())
    if path.is_dir() or path.name.lower().endswith((".zip", ".tar", ".tar.gz", ".tgz")):
        return _Record(os.path.realpath(path))
    with open(path, "rb") as file:
        match = re.search(_RECORD_ID, file.read(1000).decode("latin-1"))
    if match:
        return _Record(match[0].lower())
    index = path.with_name("submission.yaml")
    is_listed = index.is_file() and (path == index or os.fsencode(path.name) in index.read_bytes())
    is_numbered = re.match(_TABLE_FILE_NAME, path.name)
    return _Record(os.path.realpath(path.parent), is_listed) if is_listed or is_numbered else None


def _split_into_tables(data: Measurement) -> list[tuple[float, Block]]:
    """The number of each table, and the systematics that shift its points."""
    assert data.correlated is not None
    tables = data.bins["table"]
    starts = [0, *(np.flatnonzero(tables[1:] != tables[:-1]) + 1).tolist()]
    return list(zip(tables[starts].tolist(), split_rows(data.correlated, [*starts, len(data)]), strict=True))


def _find_generic_names(data: Measurement, stated_names: set[str]) -> tuple[str, ...]:
    """The systematics with a generic name that shift the points of more than one table."""
    if data.correlated is None or "table" not in data.bins:
        return ()
    table_counts = Counter(j for _, block in _split_into_tables(data) for j in block.columns.tolist())
    return tuple(
        name
        for j, name in enumerate(data.source_names)
        if table_counts[j] > 1 and name and name not in stated_names and is_generic_name(split_tag(name)[0])
    )


def _split_by_table(split_names: tuple[str, ...], data: Measurement) -> Measurement:
    names, flags = data.source_names, data.multiplicative or (False,) * data.n_sources
    is_split, tables = [*map(set(split_names).__contains__, names)], _split_into_tables(data)
    # A new systematic is (old column, table), where the table is 0 unless the systematic is split.
    table_keys = [[(j, table * is_split[j]) for j in block.columns.tolist()] for table, block in tables]
    keys = sorted({(j, 0.0) for j in range(data.n_sources) if not is_split[j]}.union(*table_keys))
    indices = {key: index for index, key in enumerate(keys)}
    blocks = (
        Block(np.array([indices[key] for key in block_keys], np.intp), block.values)
        for block_keys, (_, block) in zip(table_keys, tables, strict=True)
    )
    return replace(
        data,
        source_names=tuple(
            f"{split_tag(names[j])[0]} (table {table:g})" if is_split[j] else names[j] for j, table in keys
        ),
        multiplicative=tuple(flags[j] for j, _ in keys),
        correlated=stack_blocks(blocks, len(keys)),
    )


def _merge_luminosities(data: Measurement) -> Measurement:
    """Make one systematic of the luminosities that joined tables label differently."""
    parts = map(split_tag, data.source_names)
    is_merged = np.array([bool(tag) and is_luminosity(label) for label, tag in parts], bool)
    if data.correlated is None or is_merged.sum() < 2:
        return data
    target = int(is_merged.argmax())
    is_kept = ~is_merged
    is_kept[target] = True
    new_indices, blocks = is_kept.cumsum() - 1, []
    for columns, values in get_blocks(data.correlated):
        luminosities, is_other = values[:, is_merged[columns]], ~is_merged[columns]
        if (np.count_nonzero(luminosities, 1) > 1).any():
            return data
        merged_values = np.column_stack([values[:, is_other], luminosities.sum(axis=1)])
        blocks.append(Block(new_indices[np.append(columns[is_other], target)], merged_values))
    return replace(
        data,
        correlated=stack_blocks(blocks, int(is_kept.sum())),
        source_names=tuple(compress(data.source_names, is_kept)),
        multiplicative=tuple(compress(data.multiplicative, is_kept)),
    )


def _replace_tags(new_tag: str, replaces_all: bool, data: Measurement) -> Measurement:
    """Give `new_tag` to the luminosity, whatever a table calls it, and with `replaces_all` to the others."""
    data = _merge_luminosities(data)
    parts = [split_tag(name) for name in data.source_names]
    has_one_luminosity = sum(is_luminosity(label) for label, _ in parts) == 1
    names = list(data.source_names)
    for i, (label, tag) in enumerate(parts):
        if tag and has_one_luminosity and is_luminosity(label):
            names[i] = f"lumi{new_tag}"
        elif tag and replaces_all:
            names[i] = label + new_tag
    return replace(data, source_names=tuple(names))
