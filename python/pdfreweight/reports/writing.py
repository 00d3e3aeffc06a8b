"""Writing the report of a result."""

import os
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pdfreweight.errors import Error, InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.options.figures import FigureOptions
from pdfreweight.reports.proton_set import load_proton_set as load_proton_set
from pdfreweight.results.comparison import Comparison, Results, Run
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.output import Output, list_input_paths, write_output
from pdfreweight.results.record import RESULT_FILE_NAME
from pdfreweight.results.result import Result

PLOT_EXTRA_REMEDY = "run pip install '.[plot]' in the checkout of pdfreweight"


def write_report(
    results: Results | Mixing,
    directory: str | os.PathLike[str],
    *,
    pdf: PDFSet | None = None,
    overwrite: bool = False,
    **figure_options: Any,
) -> list[str]:
    """Write report.html, figures and tables to `directory`, in place of an earlier report.

    It shows the results' `studies`, and fits nothing. Returns a message for each part that had to be omitted.

    Parameters
    ----------
    results
        One result, a list of results, or a comparison.
    pdf
        The original set of a single result; by default the one that the result names.
    overwrite
        Replace even the files of an earlier report that were edited.
    figure_options
        The keys of a card that concern figures, such as `q`. They default to those of the run.
    """
    require_plot_extra()
    from jinja2 import UndefinedError

    from pdfreweight.reports.page import build_report

    options = merge_figure_options(results, figure_options)
    runs, omissions = _resolve_original_sets(results, pdf)
    result_paths = (
        [f"{name}/{RESULT_FILE_NAME}" for name in results] if isinstance(results, Comparison) else []
    )
    if not all(Path(directory, path).is_file() for path in result_paths):
        result_paths = []
    try:
        report = build_report(runs, options, omissions, result_paths)
        input_paths = [path for run in runs for path in list_input_paths(run.result.inputs)]
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, UndefinedError) as error:
        if isinstance(error, Error) or all(run.result._stored_record is None for run in runs):
            raise
        raise InputError(
            f"result.json is damaged, or of an earlier version ({error!r:.200}); run again"
        ) from error
    write_output(Output(Path(directory), report_files=report.files), input_paths, overwrite=overwrite)
    return report.omissions


def merge_figure_options(results: Results | Mixing, overrides: dict[str, Any]) -> FigureOptions:
    """The options that a result or comparison has stored, with `overrides` in their place."""
    try:
        stored_options = FigureOptions(**getattr(results, "figure_options", {}))
    except InputError as error:
        raise InputError(f"the stored result is damaged: in 'figure_options', {error}") from None
    return stored_options.replace(**overrides)


def _resolve_original_sets(results: Results | Mixing, pdf: PDFSet | None) -> tuple[list[Run], list[str]]:
    """The runs, and a message for each original set that is not found."""
    if isinstance(results, Comparison):
        items: list[Any] = [*results.runs]
    else:
        items = [results] if isinstance(results, Run) or not isinstance(results, Iterable) else [*results]
    if not items or not all(isinstance(item, (Result, Run)) for item in items):
        raise InputError("the result holds no data to report on; give a result of profile or reweight")
    if pdf is not None and len(items) > 1:
        raise InputError(f"`pdf` is the original set of a single result, but {len(items)} are given")
    runs, omissions = [], []
    for item in items:
        run = item if isinstance(item, Run) else Run(item)
        try:
            run = run._replace(pdf=pdf or run.pdf or run.result.original_set())
        except InputError as error:  # the result may have been moved to a machine without the set
            omissions.append(f"The figures of PDFs are left out: {error}")
        runs.append(run)
    return runs, [*dict.fromkeys(omissions)]


def has_plot_extra() -> bool:
    return all(find_spec(name) for name in ("matplotlib", "jinja2"))


def require_plot_extra() -> None:
    if not has_plot_extra():
        raise InputError(f"a report needs matplotlib and Jinja2; {PLOT_EXTRA_REMEDY}")
