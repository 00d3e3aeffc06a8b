"""What the commands print for a comparison."""

from pdfreweight._text import format_count, sanitize_text
from pdfreweight.cli.flags import spell_options
from pdfreweight.cli.printing import print_report_paths, print_tables
from pdfreweight.results.comparison import Comparison


def print_comparison(comparison: Comparison, as_card_keys: bool = False) -> None:
    summary, output = comparison.summary, comparison._output
    rows = [(label, spell_options(text, as_card_keys)) for label, text in summary.rows]
    print(summary._replace(rows=rows).format_text())
    print_tables([*comparison._runs.values()])
    if output is None:
        return
    written_runs = [run.output for run in output.runs if run.output is not None]
    set_count = sum(len(run.sets) for run in written_runs)
    if written_runs:
        sets = f" and {format_count(set_count, 'set')}" * bool(set_count)
        location = output.directory / "RUN"
        print(f"Wrote {format_count(len(written_runs), 'result')}{sets}, in {location} for each run above")
    for removed_set in output.removed_sets:
        print(sanitize_text(f"Removed the set {removed_set} of the earlier result"))
    if output.report_files:
        print_report_paths(output.directory, output.report_files, comparison._report_omissions)
    for name, result in comparison.items():
        is_computed = result._stored_record is None
        if (
            is_computed
            and result.verdict.trust == "unusable"
            and result.inputs["pdf"]
            and not result.written_set
        ):
            print(spell_options(f"No set was written for {name}; `force=True` writes one.", as_card_keys))
