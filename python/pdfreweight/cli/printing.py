"""What the commands print after a run."""

import fnmatch
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pdfreweight._text import format_count, sanitize_text
from pdfreweight.cli.flags import spell_options
from pdfreweight.options.declaration import Options

if TYPE_CHECKING:
    from pdfreweight.results.comparison import Run
    from pdfreweight.results.mixing import Mixing

_MAX_PRINTED_POINTS = 5  # of each observable


def print_result(
    result: Mixing, as_card_keys: bool = False, own_options: type[Options] | None = None
) -> None:
    """The summary of a result of `run_analysis`, and the paths that were written."""
    summary, output = result.summary, result._output
    if verdict := summary.verdict:
        reasons, notes = (
            [spell_options(text, as_card_keys, own_options) for text in texts]
            for texts in (verdict.reasons, verdict.notes)
        )
        summary = summary._replace(verdict=verdict._replace(reasons=reasons, notes=notes))
    print(summary.format_text())
    _print_details(result)
    if output is None:
        return
    other_files = f", {len(output.files)} more in {output.directory}" if output.files else ""
    sets = "".join(f" and the set {new_set.directory}" for new_set in output.sets)
    print(f"Wrote {output.directory / 'result.json'}{other_files}{sets}")
    for removed_set in output.removed_sets:
        print(f"Removed the set {removed_set} of the earlier result")
    if output.report_files:
        print_report_paths(output.directory, output.report_files, result._report_omissions)
    if verdict and verdict.trust == "unusable" and result.inputs["pdf"] and not output.sets:
        print(spell_options("No set was written; `force=True` writes one.", as_card_keys, own_options))


def _print_details(result: Mixing) -> None:
    from pdfreweight.results.mixing import Compression
    from pdfreweight.results.profile_result import ProfileResult
    from pdfreweight.results.result import Result
    from pdfreweight.results.summary import Summary

    if isinstance(result, Result) and (result.quantities or getattr(result, "parameters", None)):
        from pdfreweight.results.comparison import Run

        print_tables([Run(result)])
    if isinstance(result, Compression) and result.variance_shares is not None:
        lost = [*result.variance_shares[::-1].cumsum(axis=0)[::-1].max(axis=1)[1:], 0]
        rows = [(str(i + 1), f"{share:.2%}") for i, share in enumerate(lost) if i == 0 or lost[i - 1] > 1e-3]
        title = "Pairs kept, and the largest share of an observable's variance that is lost"
        print(Summary(title, rows, None).format_text())
    if not isinstance(result, ProfileResult):
        return
    if result.log_term is not None:
        terms = (
            f"{result.chi2_after:.4f} (data) + {result.penalty:.4f} (PDFs) {result.log_term:+.4f} (log term)"
        )
        print(f"Total chi2 {result.total_chi2:.4f} = {terms}")
    elif result.observables:
        print(f"Total chi2 {result.chi2_before:.4f} -> {result.total_chi2:.4f}, with the penalty")
    for name, *sides in result.observables:
        point_count, rows = len(sides[0].central), []
        for i in range(min(point_count, _MAX_PRINTED_POINTS)):
            before, after = (f"{side.central[i]:.5g} +- {side.symmetric[i]:.3g}" for side in sides)
            rows.append((str(i + 1), f"{before:24} -> {after}"))
        if point_count > _MAX_PRINTED_POINTS:
            rows.append(("", f"and {point_count - _MAX_PRINTED_POINTS} more in result.json"))
        print(Summary(f"Observables of {name}", rows, None).format_text())


def print_tables(runs: Sequence[Run]) -> None:
    """The summary of a single run already has the totals of its chi2 table."""
    from pdfreweight.reports.comparative_tables import list_comparative_tables
    from pdfreweight.reports.text_table import format_text_table

    for table in list_comparative_tables(runs):
        if table.is_printed and (len(runs) > 1 or table.name != "chi2_table"):
            print(format_text_table(table))


def print_report_paths(directory: Path, file_names: Collection[str], omissions: Iterable[str]) -> None:
    for omission in omissions:
        print(sanitize_text(spell_options(omission)))
    figures, tables = (len(fnmatch.filter(file_names, pattern)) for pattern in ("*.png", "tables/*.csv"))
    counts = f"{format_count(figures, 'figure')} and {format_count(tables, 'table')}"
    print(f"Wrote {directory / 'report.html'}, with {counts}")
