"""The files of a report, and the rendering of report.html."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import NamedTuple

import jinja2

from pdfreweight._text import sanitize_text
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.options.figures import FigureOptions
from pdfreweight.plots.catalogue import list_figures
from pdfreweight.reports.comparative_tables import list_comparative_tables
from pdfreweight.reports.figure_files import RenderedFigure, start_rendering
from pdfreweight.reports.latex_table import format_latex_files
from pdfreweight.reports.proton_set import check_scales
from pdfreweight.reports.redaction import PathRedactor
from pdfreweight.reports.rendering import truncate_text
from pdfreweight.reports.run_overview import format_key_numbers, format_title, get_run_names, group_notes
from pdfreweight.reports.table import Table
from pdfreweight.reports.tables import build_points_table, build_tables
from pdfreweight.results.comparison import Run
from pdfreweight.results.record import RESULT_FILE_NAME
from pdfreweight.results.report_manifest import PAGE
from pdfreweight.results.summary import MAX_NAMED_SOURCES

MAX_LIST_LENGTH = 12  # of reasons, and of the notes that are shown without a click
MAX_NOTE_COUNT = 60
MAX_NAME_COUNT = 120  # of the data sets of one note

SECTIONS = {
    "summary": "Results",
    "parameters": "Parameters",
    "data": "Data and theory",
    "pdfs": "Parton distributions",
    "diagnostics": "Diagnostics",
    "scans": "Methods and scans",
    "settings": "Settings and inputs",
}


class Report(NamedTuple):
    files: dict[str, bytes]  # by path, relative to the output directory
    omissions: list[str]  # one message for each part that could not be rendered


class _PageTable(NamedTuple):
    table: Table
    run_name: str | None  # None for a table of all runs
    links: dict[str, str]  # path -> link text


def build_report(
    runs: Sequence[Run],
    options: FigureOptions,
    omissions: Sequence[str] = (),
    result_paths: Sequence[str] = (),
) -> Report:
    """`result_paths` are those of the runs' result.json, relative to the page, which links to them."""
    proton_set = None if options.proton_set is None else PDFSet(options.proton_set)
    check_scales([*(run.pdf for run in runs), proton_set], options.scales if options.q else ())
    contents: dict[str, bytes] = {}
    set_legends = dict(zip(dict.fromkeys(run.set_label for run in runs), options.set_legend, strict=False))
    labelled_runs = [run._replace(set_legend=set_legends.get(run.set_label, run.set_legend)) for run in runs]
    with start_rendering(list_figures(runs, options), options.panel_files) as complete_figures:
        tables = [_add_table_files(table, None, contents) for table in list_comparative_tables(labelled_runs)]
        for number, (run_name, run) in enumerate(zip(get_run_names(runs), runs, strict=True), 1):
            tables += _add_run_tables(run, run_name if len(runs) > 1 else None, number, contents)
        figures = complete_figures()
    for figure in figures:
        contents |= {f"figures/{figure.spec.name}{suffix}": file for suffix, file in figure.files.items()}
    result_paths = result_paths or [RESULT_FILE_NAME] * (len(runs) == 1)
    contents[PAGE] = _render_page(runs, tables, figures, omissions, result_paths, proton_set).encode()
    return Report(contents, [*omissions, *_describe_failures(figures)])


def _add_table_files(table: Table, run_name: str | None, contents: dict[str, bytes]) -> _PageTable:
    links = {}
    for number, latex in enumerate(format_latex_files(table), 1):
        path = f"tables/{table.name}{f'.part{number}' * (number > 1)}.tex"
        contents[path], links[path] = latex.encode(), "LaTeX" if number == 1 else f"part {number}"
    path = f"tables/{table.name}.csv"
    contents[path], links[path] = table.format_csv().encode(), "CSV"
    return _PageTable(table, run_name, links)


def _add_run_tables(
    run: Run, run_name: str | None, number: int, contents: dict[str, bytes]
) -> list[_PageTable]:
    """The file names of a run in a comparison end with its number and name."""
    suffix = (
        "" if run_name is None else "-".join(["", str(number), *re.findall("[A-Za-z0-9]+", run_name[:60])])
    )
    tables = [
        _add_table_files(
            table._replace(
                name=table.name + suffix, caption=f"{run_name}: " * bool(run_name) + table.caption
            ),
            run_name,
            contents,
        )
        for table in build_tables(run.result)
    ]
    points_path = f"tables/points{suffix}.csv"
    contents[points_path] = build_points_table(run.result).format_csv().encode()
    for entry in tables:
        if entry.table.name == f"chi2{suffix}":
            entry.links[points_path] = "every point"
    return tables


def _describe_failures(figures: Sequence[RenderedFigure]) -> list[str]:
    """One message for each distinct reason."""
    names: dict[str, list[str]] = {}
    for figure in figures:
        if figure.failure is not None:
            names.setdefault(figure.failure, []).append(figure.spec.name)
    return [
        f"The figure{'s' * (len(group) > 1)} {', '.join(group)} could not be drawn: {reason}"
        for reason, group in names.items()
    ]


def typeset_symbols(text: str) -> str:
    """Replace the ASCII spellings "chi2", "->" and "+-" with their Unicode symbols."""
    text = sanitize_text(text[:1000]) + "…" * (len(text) > 1000)
    return re.sub(r"(?<![\w'`-])chi2(?![^ ,])", "χ²", text).replace(" -> ", " → ").replace(" +- ", " ± ")


def _render_page(
    runs: Sequence[Run],
    tables: Sequence[_PageTable],
    figures: Sequence[RenderedFigure],
    omissions: Sequence[str],
    result_paths: Sequence[str],
    proton_set: PDFSet | None,
) -> str:
    redactor = PathRedactor(*(run.result.inputs for run in runs))
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        truncate_text=lambda text: truncate_text(str(text)),
        typeset_symbols=lambda text: typeset_symbols(redactor.redact(text)),
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    used_sections = (
        {"summary"} | {entry.table.section for entry in tables} | {figure.spec.section for figure in figures}
    )
    pdf_sets = filter(None, (*(run.pdf for run in runs), proton_set))
    return template.render(
        title=format_title(runs),
        runs=[*zip(get_run_names(runs), (run.result for run in runs), strict=True)],
        versions=sorted({str(run.result._get_record()["pdfreweight_version"]) for run in runs}),
        result_paths=result_paths,
        format_key_numbers=format_key_numbers,
        describe_failures=_describe_failures,
        notes=group_notes(runs),
        omissions=omissions,
        sections={key: title for key, title in SECTIONS.items() if key in used_sections},
        tables=tables,
        figures=figures,
        references={pdf_set.name: pdf_set.metadata() for pdf_set in pdf_sets},
        max_list_length=MAX_LIST_LENGTH,
        max_note_count=MAX_NOTE_COUNT,
        max_name_count=MAX_NAME_COUNT,
        max_inline_names=MAX_NAMED_SOURCES,
    )
