"""pdfreweight info"""

import re
import textwrap
from argparse import ArgumentParser, Namespace
from itertools import groupby
from typing import Any

from pdfreweight._text import sanitize_text
from pdfreweight.cli.flags import add_flags, collect_options, spell_options
from pdfreweight.options.reading import ReadOptions

_MAX_LISTED_ITEMS = 14


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("source", nargs="+", metavar="FILE|SET")
    parser.add_argument("--json", action="store_true", help="print everything, for programs")
    add_flags(parser, ReadOptions)


def run_command(arguments: Namespace) -> None:
    import json

    from pdfreweight.pipeline.description import describe_source
    from pdfreweight.results.record import convert_to_json_types

    description = convert_to_json_types(
        describe_source(arguments.source, collect_options(arguments, ReadOptions))
    )
    if arguments.json:
        print(spell_options(json.dumps(description)))
        return
    for key, value in description.items():
        for item in value if key in ("notes", "fit_contains") else [] if value is None else [value]:
            text = sanitize_text(
                _format_role_ranges(item) if key == "roles" else spell_options(_format_value(item))
            )
            for line in textwrap.wrap(text, 110, initial_indent=f"{key:19}", subsequent_indent=" " * 19):
                print(line)


def _format_role_ranges(roles: list[str]) -> str:
    """Such as "0 central, 1-56 eigenvector"."""
    ranges = []
    for kind, group in groupby(enumerate(roles), lambda entry: re.sub(r" \d+[+-]?$", "", entry[1])):
        first, *rest = (member for member, _ in group)
        ranges.append(f"{first}-{rest[-1]} {kind}" if rest else f"{first} {kind}")
    return ", ".join(ranges)


def _format_value(value: Any) -> str:
    if isinstance(value, list):
        items = ", ".join(map(_format_value, value[:_MAX_LISTED_ITEMS]))
        return items + ", ..." * (len(value) > _MAX_LISTED_ITEMS)
    return f"{value:g}" if isinstance(value, float) else str(value)
