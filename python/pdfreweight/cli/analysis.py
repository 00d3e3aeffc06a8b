"""pdfreweight profile, reweight, chi2 and convert"""

from argparse import ArgumentParser, Namespace

from pdfreweight.cli.execution import run_and_print
from pdfreweight.cli.flags import add_flags, collect_options
from pdfreweight.errors import InputError
from pdfreweight.pipeline.config import CONFIG_CLASSES


def add_arguments(parser: ArgumentParser, command: str) -> None:
    config_classes = [config_class for config_class in CONFIG_CLASSES if config_class.method == command]
    kinds = parser.add_subparsers(required=True, metavar="KIND") if len(config_classes) > 1 else None
    for config_class in config_classes:
        if kinds:
            summary = config_class.__doc__
            parser = kinds.add_parser(
                str(config_class.kind), help=summary, description=summary, allow_abbrev=False
            )
        add_flags(parser, config_class, required=["out"] if kinds else [])
        parser.set_defaults(config_class=config_class)


def run_command(arguments: Namespace) -> None:
    config = arguments.config_class(**collect_options(arguments, arguments.config_class))
    if config.output.out is None and getattr(arguments, "report", False):
        raise InputError("`report` needs an output directory; give `out`")
    run_and_print(config)
    if config.output.out is None and not config.is_chi2_only:
        print("Nothing was written; --out DIR stores the result and the new set.")
