"""pdfreweight xfitter"""

from argparse import ArgumentParser, Namespace

from pdfreweight.cli.flags import add_flags, collect_options
from pdfreweight.cli.printing import print_result
from pdfreweight.pipeline.xfitter.options import XfitterOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("input", metavar="FILE|DIR", help="a steering file, or xFitter's output directory")
    add_flags(parser, XfitterOptions, required=["out"])
    parser.set_defaults(own_options=XfitterOptions)


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline.running import run_single
    from pdfreweight.pipeline.xfitter.translation import translate_xfitter_input

    config = translate_xfitter_input(arguments.input, **collect_options(arguments, XfitterOptions))
    print_result(run_single(config), own_options=XfitterOptions)
