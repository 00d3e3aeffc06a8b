"""The `pdfreweight` command. It parses arguments and prints, and is the only package that knows flags."""

import argparse
import gc
import io
import os
import signal
import sys
from importlib import import_module

from pdfreweight.errors import Error

# Each command's module and summary. The module has `add_arguments(parser, command)` and
# `run_command(arguments)`, and is imported only if it is selected.
_COMMANDS = {
    "demo": ("demo", "make a synthetic PDF set and measurement, and reweight one with the other"),
    "download": ("download", "download and install a PDF set or a HEPData record"),
    "info": ("info", "show how a file or a PDF set is interpreted"),
    "profile": ("analysis", "Hessian reweighting: add data to a PDF set and write the new set"),
    "reweight": ("analysis", "Bayesian reweighting, of stored replicas or ones drawn from a Hessian set"),
    "chi2": ("analysis", "the chi2 of data against PDF sets, in its parts, without a fit"),
    "run": ("card", "run an analysis from a card"),
    "compare": ("compare", "compare earlier runs, and write one report for them"),
    "report": ("report", "write the report of an earlier run: a page, figures and tables"),
    "predict": ("predict", "predict for every member of a set, from grids, events or DIS kinematics"),
    "convert": ("analysis", "convert a PDF set to another kind"),
    "epump": ("epump", "run an ePump input file"),
    "xfitter": ("xfitter", "run an xFitter steering file that has fixed theory files"),
}


class _PrintVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("pdfreweight", import_module("pdfreweight").__version__)
        parser.exit()


class _PrintCMakeDirectory(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(import_module("pdfreweight.cli.cmake").get_cmake_directory())
        parser.exit()


def build_parser(selected_command: str | None) -> argparse.ArgumentParser:
    """Only `selected_command` gets its arguments, which keeps the start-up short."""
    parser = argparse.ArgumentParser(
        prog="pdfreweight",
        description="The impact of new data on parton distributions, without a global refit.",
    )
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    parser.add_argument(
        "--cmake-dir", action=_PrintCMakeDirectory, nargs=0, help="show the directory of the CMake package"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for command, (module_name, summary) in _COMMANDS.items():
        subparser = commands.add_parser(command, help=summary, description=summary, allow_abbrev=False)
        if command == selected_command:
            module = import_module(f"{__name__}.{module_name}")
            module.add_arguments(subparser, command)
            subparser.set_defaults(run_command=module.run_command)
    return parser


def main(argv: list[str] | None = None) -> int:
    """Run one command and return its exit status: 0, 2 for invalid input, 130 if interrupted."""
    argv = sys.argv[1:] if argv is None else argv
    arguments = build_parser(argv[0] if argv else None).parse_args(argv)
    try:
        arguments.run_command(arguments)
    except (Error, MemoryError) as error:
        from pdfreweight._text import sanitize_text
        from pdfreweight.cli.flags import spell_options

        message = str(error) if isinstance(error, Error) else "there is not enough memory for this input"
        message = spell_options(message, arguments.command == "run", getattr(arguments, "own_options", None))
        print("pdfreweight: error:", sanitize_text(message), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("pdfreweight: interrupted", file=sys.stderr)
        return 130
    return 0


def run() -> None:
    """The entry point of the process."""
    # The core does all the algebra, and OpenBLAS's idle threads would spin on its processors.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(
        signal.SIGTERM, signal.default_int_handler
    )  # a batch system's SIGTERM cleans up like Ctrl-C
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` is not an error
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the locale cannot encode must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(100_000)  # imports allocate many objects and free none
    status = main()
    gc.freeze()  # skips the collection at exit
    sys.exit(status)
