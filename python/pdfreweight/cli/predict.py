"""pdfreweight predict"""

from argparse import ArgumentParser, Namespace

from pdfreweight._text import sanitize_text
from pdfreweight.cli.flags import add_flags, collect_options, spell_options
from pdfreweight.pipeline.option_groups import PredictOptions


def add_arguments(parser: ArgumentParser, command: str) -> None:
    grids_help = "joined, unless --observable combines them; or 'dis' with --kinematics"
    parser.add_argument("grids", nargs="+", metavar="GRID", help=grids_help)
    add_flags(parser, PredictOptions)


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline.prediction import write_predictions

    options = PredictOptions(**collect_options(arguments, PredictOptions))
    predictions = write_predictions(arguments.grids, options)
    for note in predictions.notes:
        print("note:", sanitize_text(spell_options(note)))
    print(f"Wrote {options.out}: {len(predictions)} points for {len(predictions.values)} members")
