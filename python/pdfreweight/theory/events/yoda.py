"""Finding a histogram and its weight variations in a YODA file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.model.records import Bins
from pdfreweight.theory.events.histogram import WeightHistogram, get_data_intervals
from pdfreweight.theory.events.sections import Section, decode_text, iterate_sections
from pdfreweight.theory.events.selection import WeightRequest, select_weights
from pdfreweight.theory.events.weight_index import WeightIndex
from pdfreweight.theory.events.weight_names import MAX_WEIGHT_COUNT, parse_weight_name
from pdfreweight.theory.events.yoda_blocks import BLOCK_PARSERS, parse_block

_MAX_PATH_COUNT = 100_000
_MAX_HISTOGRAM_BYTES = 256 * 2**20  # of all variations of the selected histogram

_FIRST_LINE = re.compile(rb"(\S{1,100})[ \t]+(/[^\[\r\n]{0,1000})(?:\[([^\r\n]{0,1000})\])?[ \t\r]*\n")
_AUXILIARY_PATH = re.compile(r"^/(RAW|TMP|REF)/|/TMP/|/_")


class BlockHeader(NamedTuple):
    block_type: str
    object_path: str
    weight_name: str  # empty for the nominal weight


def iterate_blocks(path: Path) -> Iterator[tuple[BlockHeader, Section]]:
    """All blocks but Rivet's auxiliary ones."""
    sections = iterate_sections(path, "BEGIN YODA_")
    if (preamble := next(sections)).is_last or b"END YODA_" in preamble.text:
        raise preamble.make_error(
            "the file does not start with 'BEGIN YODA_'. Give a YODA file of version 2 or 3."
        )
    for section in sections:
        match = _FIRST_LINE.match(section.text)
        if not match or section.text.count(b"END YODA_") != 1 or b"END YODA_" + match[1] not in section.text:
            raise section.make_error(
                "this block lacks its path or its END line. The file is truncated or damaged; write it again."
            )
        header = BlockHeader(*(decode_text(group).strip() for group in match.groups(b"")))
        if not _AUXILIARY_PATH.search(header.object_path):
            yield header, section


class YodaContents(NamedTuple):
    block_types: dict[str, str]  # by path, for all objects
    matching_paths: list[str]
    sections: dict[str, Section]  # by weight name, for the first of `matching_paths`

    def list_histograms(self) -> list[str]:
        return [path for path, block_type in self.block_types.items() if block_type in BLOCK_PARSERS]

    def index_weights(self) -> WeightIndex:
        return WeightIndex([parse_weight_name(name) for name in self.sections])


def scan_yoda(path: Path, selector: str) -> YodaContents:
    """`selector` is a path or its last components. An empty one matches every histogram."""
    contents, byte_count = YodaContents({}, [], {}), 0
    for (block_type, object_path, weight_name), section in iterate_blocks(path):
        if object_path not in contents.block_types:
            contents.block_types[object_path] = block_type
            if not selector:
                is_match = block_type in BLOCK_PARSERS
            else:
                is_match = object_path == selector or object_path.endswith(f"/{selector}")
            contents.matching_paths.extend([object_path] * is_match)
        if contents.matching_paths[:1] == [object_path]:
            if weight_name in contents.sections or block_type != contents.block_types[object_path]:
                raise section.make_error(
                    f"{object_path}[{weight_name}] occurs twice, or with two types. Combine runs with "
                    "rivet-merge, not by concatenation."
                )
            contents.sections[weight_name] = section
            byte_count += len(section.text)
        if (
            len(contents.block_types) > _MAX_PATH_COUNT
            or len(contents.sections) > MAX_WEIGHT_COUNT
            or byte_count > _MAX_HISTOGRAM_BYTES
        ):
            raise section.make_error(
                f"the file exceeds the limit of {_MAX_PATH_COUNT} objects, or that of {MAX_WEIGHT_COUNT} "
                f"weights and {_MAX_HISTOGRAM_BYTES >> 20} MiB for one histogram. Remove the unused ones."
            )
    return contents


def get_selected_path(path: Path, selector: str, contents: YodaContents) -> str:
    """The path of the only object that matches `selector`, which must be a histogram."""
    supported_types = f"the supported types are {', '.join(BLOCK_PARSERS)}"
    if len(contents.matching_paths) == 1:
        object_path = contents.matching_paths[0]
        if (block_type := contents.block_types[object_path]) not in BLOCK_PARSERS:
            raise InputError(f"{path}: {object_path} has the type {block_type}; {supported_types}")
        return object_path
    if not (choices := contents.matching_paths or contents.list_histograms()):
        found_types = format_list(sorted({*contents.block_types.values()}), 5) or "only auxiliary objects"
        raise InputError(f"{path}: the file has {found_types}; {supported_types}")
    cause = (
        "there are several histograms" if contents.matching_paths else f"no histogram has the path {selector}"
    )
    raise InputError(
        f"{path}: {cause}. Select one, as in '{path}#{choices[0]}', from {format_list(choices, 40)}"
    )


def read_yoda_histogram(
    path: Path, selector: str, request: WeightRequest, data_bins: Bins | None
) -> WeightHistogram:
    contents = scan_yoda(path, selector)
    object_path = get_selected_path(path, selector, contents)
    location, sections = f"{path}#{object_path}", list(contents.sections.values())
    selection = select_weights(contents.index_weights(), request, location)
    blocks = [parse_block(contents.block_types[object_path], sections[index]) for index in selection.indices]
    central = blocks[0]
    for index, block in zip(selection.indices, blocks, strict=True):
        if not (np.array_equal(block.low, central.low) and np.array_equal(block.high, central.high)):
            raise sections[index].make_error(
                f"the bins of this variation of {object_path} differ from those of member 0. "
                "The file is damaged; write it again."
            )
    # YODA does not name the variable. With the data's name for it, rows can be matched by their edges.
    data_variables = list(get_data_intervals(data_bins))
    variable = data_variables[0] if len(data_variables) == 1 else "bin"
    heights = np.array([block.heights for block in blocks])
    return WeightHistogram(
        location, selection, heights, central.errors, {variable: (central.low, central.high)}, []
    )
