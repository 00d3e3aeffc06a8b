"""pdfreweight epump"""

from argparse import ArgumentParser, Namespace

from pdfreweight._text import sanitize_text
from pdfreweight.cli.flags import add_flags, collect_options
from pdfreweight.cli.printing import print_result
from pdfreweight.pipeline.epump.options import EpumpOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("input", metavar="NAME.in", help="the input of UpdatePDFs or OptimizePDFs")
    add_flags(parser, EpumpOptions, required=["out"])
    parser.set_defaults(own_options=EpumpOptions)


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline.epump.translation import translate_epump_input
    from pdfreweight.pipeline.running import run_single

    config = translate_epump_input(arguments.input, **collect_options(arguments, EpumpOptions))
    print_result(result := run_single(config), own_options=EpumpOptions)
    if result.verdict is None:  # otherwise the verdict has the notes
        for note in config.notes:
            print(sanitize_text(f"Note: {note}"))
