"""The chi2 table of LHC papers, with two columns for each set or scenario."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pdfreweight.reports.cells import Cell, Chi2, Fixed, PValue
from pdfreweight.reports.table import MAX_DISPLAYED_ROWS, Table
from pdfreweight.results.chi2_table import Chi2Parts, Chi2Table
from pdfreweight.results.comparison import Run
from pdfreweight.results.summary import get_dataset_labels

_CAPTION = (
    "χ² of the data against the original PDFs, with and without the PDF uncertainty at 68% CL. Each data set "
    "has its partial χ² over its number of points."
)


def list_chi2_tables(runs: Sequence[Run]) -> Iterator[Table]:
    """Results without data, and those that were stored without the table, are omitted."""
    headings = format_headings([(run.set_label, run.scenario) for run in runs])
    pairs = zip(headings, (run.result.chi2_table for run in runs), strict=True)
    if tables := {heading: table for heading, table in pairs if table is not None}:
        yield tabulate_chi2(tables)


def format_headings(runs: Sequence[tuple[str, str | None]]) -> list[str]:
    """A unique heading for each pair of a set's label and a scenario."""
    return _make_unique([", ".join(filter(None, run)) for run in runs])


def tabulate_chi2(tables: Mapping[str, Chi2Table]) -> Table:
    """The keys of `tables` are the headings."""
    columns, groups = {"term": "Data set"}, {}
    for heading in tables:
        for side in ("with", "without"):
            key = f"{side}_pdf_uncertainty" if len(tables) == 1 else f"{heading} {side}_pdf_uncertainty"
            columns[key], groups[key] = f"{side} PDF unc.", heading
    sides = [
        (table, parts)
        for table in tables.values()
        for parts in (table.with_pdf_uncertainty, table.without_pdf_uncertainty)
    ]
    footer = _build_footer_rows(sides)
    return Table(
        "chi2_table",
        "summary",
        _CAPTION,
        columns,
        [*_build_dataset_rows(sides), *footer],
        groups=groups,
        rules=[-2],
        footer_row_count=len(footer),
        is_printed=True,
    )


def _make_unique(labels: Sequence[str]) -> list[str]:
    """A label that repeats gets its occurrence number."""
    counts: Counter[str] = Counter()
    unique_labels: dict[str, None] = {}
    for label in labels:
        counts[label] += 1
        unique_label = label if counts[label] == 1 else f"{label} ({counts[label]})"
        while unique_label in unique_labels:
            unique_label += "'"
        unique_labels[unique_label] = None
    return [*unique_labels]


def _build_dataset_rows(sides: Sequence[tuple[Chi2Table, Chi2Parts]]) -> list[list[Cell]]:
    """In the order of the input or, if not all are displayed, with the largest excess of chi2 first."""
    columns = [
        dict(
            zip(
                _make_unique(get_dataset_labels(table.names)),
                map(Chi2, parts.partial, table.n_points, strict=True),
                strict=True,
            )
        )
        for table, parts in sides
    ]
    labels = [*dict.fromkeys(label for column in columns for label in column)]
    if len(labels) > MAX_DISPLAYED_ROWS:
        labels.sort(key=lambda label: -max(_compute_excess(column.get(label)) for column in columns[::2]))
    return [[label, *(column.get(label) for column in columns)] for label in labels]


def _compute_excess(cell: Chi2 | None) -> float:
    """Of chi2 over its expectation, in standard deviations."""
    if cell is None or cell.point_count == 0:
        return -float("inf")
    return float((cell.value - cell.point_count) / (2 * cell.point_count) ** 0.5)


def _build_footer_rows(sides: Sequence[tuple[Chi2Table, Chi2Parts]]) -> list[list[Cell]]:
    log_terms = [None if parts.log_term is None else Fixed(parts.log_term, 1) for _, parts in sides]
    penalties = [
        Fixed(parts.pdf_penalty, 1) if parts is table.with_pdf_uncertainty else None for table, parts in sides
    ]
    rows: list[list[Cell]] = [
        ["Correlated χ²", *(Fixed(parts.correlated, 1) for _, parts in sides)],
        ["PDF penalty", *penalties],
    ]
    if any(log_terms):
        rows.append(["Log term", *log_terms])
    return [
        *rows,
        ["Total χ² / dof", *(Chi2(parts.total, table.degrees_of_freedom) for table, parts in sides)],
        ["p-value", *(PValue(parts.p_value) for _, parts in sides)],
    ]
