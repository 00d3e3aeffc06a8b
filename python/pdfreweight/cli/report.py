"""pdfreweight report"""

from argparse import ArgumentParser, Namespace

from pdfreweight.cli.flags import add_flags, collect_options
from pdfreweight.cli.printing import print_report_paths
from pdfreweight.errors import InputError
from pdfreweight.options.figures import FigureOptions
from pdfreweight.options.quantities import QuantityOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("directory", metavar="DIR", help="the output of `profile` or `reweight`")
    add_flags(parser, QuantityOptions)
    add_flags(parser, FigureOptions)
    parser.add_argument("--overwrite", action="store_true", help="replace even files that you have edited")


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline.stored_quantities import update_quantities
    from pdfreweight.reports.writing import merge_figure_options, write_report
    from pdfreweight.results.chi2_result import Chi2Result
    from pdfreweight.results.loading import load, resolve_stored_path
    from pdfreweight.results.report_manifest import find_unedited_report_files

    file, options = resolve_stored_path(arguments.directory), collect_options(arguments, FigureOptions)
    if isinstance(results := load(file), Chi2Result):
        raise InputError(f"{file} holds a chi2 table but no fit; a report needs profile or reweight")
    options = merge_figure_options(results, options).to_dict() | options
    quantity = collect_options(arguments, QuantityOptions).get("quantity")
    updated = update_quantities(results, quantity, FigureOptions(**options))
    omissions = write_report(updated, file.parent, overwrite=arguments.overwrite, **options)
    print_report_paths(file.parent, find_unedited_report_files(file.parent), omissions)
