"""pdfreweight compare"""

from argparse import ArgumentParser, Namespace

from pdfreweight.cli.flags import add_flag, add_flags, collect_options
from pdfreweight.options.declaration import get_options
from pdfreweight.options.figures import FigureOptions
from pdfreweight.options.quantities import QuantityOptions
from pdfreweight.pipeline.option_groups import OutputOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("directories", nargs="+", metavar="DIR", help="outputs of `profile` or `reweight`")
    parser.add_argument("--out", metavar="DIR", help="the directory for the report and copies of the results")
    add_flag(parser, get_options(OutputOptions)["overwrite"])
    add_flags(parser, QuantityOptions)
    add_flags(parser, FigureOptions)


def run_command(arguments: Namespace) -> None:
    from pdfreweight.cli.comparison_printing import print_comparison
    from pdfreweight.pipeline.stored_comparison import compare

    options = collect_options(arguments, QuantityOptions) | collect_options(arguments, FigureOptions)
    overwrite = hasattr(arguments, "overwrite")
    print_comparison(compare(arguments.directories, arguments.out, overwrite=overwrite, **options))
    if arguments.out is None:
        print("Nothing was written; --out DIR writes the report.")
