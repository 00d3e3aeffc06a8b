"""A table as text for the terminal."""

import textwrap
from itertools import accumulate

from pdfreweight._text import sanitize_text
from pdfreweight.reports.table import Table, split_columns

MAX_PRINTED_ROWS = 12  # without the footer
MAX_LINE_LENGTH = 120
_ASCII_SPELLINGS = str.maketrans(
    {
        "χ": "chi",
        "²": "2",
        "Δ": "Delta ",
        "±": "+-",
        "→": "->",
        "\N{MINUS SIGN}": "-",
        "\N{COMBINING MACRON}": "bar",
    }
    | {"\N{GREEK SMALL LETTER ALPHA}": "alpha", "\N{GREEK SMALL LETTER SIGMA}": "sigma", "ₛ": "_s"}
)


def format_text_table(table: Table) -> str:
    """The first sentence of the caption, and the rows. A wide table is divided by groups of columns."""
    title = table.caption.partition(". ")[0].removesuffix(".").translate(_ASCII_SPELLINGS)
    parts = split_columns(table, lambda part: max(map(len, _format_lines(part))) <= MAX_LINE_LENGTH)
    lines = [
        *textwrap.wrap(sanitize_text(title), MAX_LINE_LENGTH),
        *(line for part in parts for line in _format_lines(part)),
    ]
    if table.body_row_count > MAX_PRINTED_ROWS:
        lines.append(f"  (the first {MAX_PRINTED_ROWS} of {table.body_row_count:,} rows)")
    return "\n".join(lines)


def _format_lines(table: Table) -> list[str]:
    headings, *body = (
        [cell.text.translate(_ASCII_SPELLINGS) for cell in cells]
        for cells in (table.headings, *(row.cells for row in table.render_rows(MAX_PRINTED_ROWS)))
    )
    heading_lines = [
        heading.split(" ", 1) if key in table.groups and " " in heading else ["", heading]
        for key, heading in zip(table.columns, headings, strict=True)
    ]
    rows = [*zip(*heading_lines, strict=True), *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    spans, group_headings = table.group_spans, []
    for (heading, count), end in zip(spans, accumulate(count for _, count in spans), strict=True):
        span_width = sum(widths[end - count : end]) + 2 * (count - 1)
        group_headings.append(heading.text.translate(_ASCII_SPELLINGS).rjust(span_width))
        widths[end - count] += len(group_headings[-1]) - span_width
    alignments = [str.rjust if is_numeric else str.ljust for is_numeric in table.is_numeric]
    lines = [
        [align(text, width) for align, text, width in zip(alignments, row, widths, strict=True)]
        for row in rows
    ]
    return [line for cells in (group_headings, *lines) if (line := ("  " + "  ".join(cells)).rstrip())]
