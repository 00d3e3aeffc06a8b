"""pdfreweight demo"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import get_args

from pdfreweight.cli import analysis, report
from pdfreweight.options.choices import StudyName


def add_arguments(parser: ArgumentParser, command: str) -> None:
    parser.add_argument("--out", default="demo-output", metavar="DIR", help="default: %(default)s")


def run_command(arguments: Namespace) -> None:
    from pdfreweight.pipeline import synthetic
    from pdfreweight.reports.writing import PLOT_EXTRA_REMEDY, has_plot_extra

    output_directory = Path(arguments.out)
    set_directory, data_file, theory_file = synthetic.write_demo_inputs(output_directory)
    print(f"Made a synthetic PDF set and measurement in {data_file.parent}. They are not physics.\n")
    words = ["--pdf", set_directory, "--delta-chi2", f"{synthetic.DELTA_CHI2:g}"]
    words += ["--data", data_file, "--theory", theory_file, "--out", output_directory, "--overwrite"]
    if has_plot_extra():
        words += ["--study", *(name for name in get_args(StudyName) if name != "parameters")]
    analysis.run_command(_echo_and_parse("profile", [*map(str, words)]))
    _print_gluon_table(set_directory, output_directory / synthetic.PROFILED_NAME)
    if has_plot_extra():
        print()
        report.run_command(_echo_and_parse("report", [str(output_directory)]))
        print(f"Open it in a browser: {(output_directory / 'report.html').absolute().as_uri()}")
    else:
        print(f"\nFor a page with figures and tables: {PLOT_EXTRA_REMEDY}, and run the demo again.")


def _echo_and_parse(command: str, words: list[str]) -> Namespace:
    print(f"$ pdfreweight {command} {shlex.join(words)}")
    parser = ArgumentParser()
    (report if command == "report" else analysis).add_arguments(parser, command)
    return parser.parse_args(words)


def _print_gluon_table(old_set_directory: Path, new_set_directory: Path) -> None:
    from pdfreweight.model.pdf_set import PDFSet

    x = [1e-3, 1e-2, 0.1, 0.3, 0.5]
    old, new = (
        pdf.uncertainty(pdf.xf(21, x, 100)) for pdf in map(PDFSet, (old_set_directory, new_set_directory))
    )
    print("\nThe gluon at Q = 100 GeV, relative to the old central value (90% CL):")
    print("      x  before          after")
    for i, unit in enumerate(old.central):
        before, after = (f"{u.central[i] / unit:.3f} +- {u.symmetric[i] / unit:.3f}" for u in (old, new))
        print(f"  {x[i]:5g}  {before}  {after}")
