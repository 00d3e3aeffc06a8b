"""pdfreweight run"""

from argparse import ArgumentParser, Namespace

from pdfreweight.cli.execution import run_and_print
from pdfreweight.cli.flags import CARD_OVERRIDES, add_flag, collect_options
from pdfreweight.errors import InputError
from pdfreweight.options.declaration import get_options
from pdfreweight.pipeline.option_groups import OutputOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("card", metavar="CARD.yaml")
    for name in CARD_OVERRIDES:
        add_flag(parser, get_options(OutputOptions)[name])


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline.card import read_card

    config = read_card(arguments.card).replace(**collect_options(arguments, OutputOptions))
    if config.output.out is None and not config.is_chi2_only:
        raise InputError(
            f"{arguments.card}: the output directory is required; add the key 'out', or give --out"
        )
    run_and_print(config, as_card_keys=True)
