"""What the commands print for the method chi2."""

from pdfreweight.reports.chi2_table import tabulate_chi2
from pdfreweight.reports.text_table import format_text_table
from pdfreweight.results.chi2_result import Chi2Result


def print_chi2_result(result: Chi2Result, output_directory: str | None) -> None:
    print(format_text_table(tabulate_chi2(result)))
    if output_directory is not None:
        print(f"Wrote result.json, chi2_table.tex and chi2_table.csv in {output_directory}")
