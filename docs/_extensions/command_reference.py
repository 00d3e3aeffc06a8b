"""The directive `command-help`, which shows the help of each command."""

import argparse
from collections.abc import Iterator

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

from pdfreweight.cli import build_parser


def get_subparsers(parser: argparse.ArgumentParser) -> dict[str, argparse.ArgumentParser]:
    actions = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    return actions[0].choices if actions else {}


def iterate_command_parsers() -> Iterator[tuple[str, argparse.ArgumentParser]]:
    for command in get_subparsers(build_parser(None)):
        parser = get_subparsers(build_parser(command))[command]
        yield command, parser
        for kind, subparser in get_subparsers(parser).items():
            yield f"{command} {kind}", subparser


class CommandHelp(SphinxDirective):
    def run(self) -> list[nodes.Node]:
        sections = []
        for command, parser in iterate_command_parsers():
            parser.color = False
            help_text = parser.format_help()
            section = nodes.section(ids=[nodes.make_id(command)])
            section += [nodes.title(text=command), nodes.literal_block(help_text, help_text, language="text")]
            sections.append(section)
        return sections


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("command-help", CommandHelp)
    return {"parallel_read_safe": True}
