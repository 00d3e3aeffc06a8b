"""The layout of a table in a two-column article: font size, wrapped cells, and division into parts."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from pdfreweight.reports.latex import escape_latex, insert_break_points
from pdfreweight.reports.rendering import RenderedCell
from pdfreweight.reports.table import DisplayedRow, Table, split_columns

# In points, for the class `article` on A4 paper, whose columns are narrower than those of REVTeX.
COLUMN_WIDTH = 221
PAGE_WIDTH = 452
MAX_LINE_COUNT = 40  # of one file, which leaves space for a caption
_COLUMN_PADDING = 4  # \tabcolsep
_NARROW_PADDING = 2.5
_ROW_STRETCH = 1.2  # \arraystretch
_SCRIPT_ROW_STRETCH = 1.45  # with upper and lower uncertainties
_MIN_WRAPPED_WIDTH = 100
_MAX_UNSPLIT_WIDTH = 42  # of a heading that is wider than its cells
_FONT_SCALES = {"small": 0.925, "footnotesize": 0.85}  # widths relative to Computer Modern at 10 pt
_SCRIPT_SCALE = 0.87
# Upper bounds at 10 pt; any other character counts as 8 pt.
_CHARACTER_WIDTHS = {
    character: width
    for characters, width in [
        (" .,:;!'|[]fijl-", 3.2),
        ("()Irst_", 3.9),
        ("0123456789/acegoz", 5.0),
        ("JSbdhknpquvxy", 5.5),
        ("BCEFLPRTZw", 7.0),
        ("MW", 10.0),
    ]
    for character in characters
}


class _Layout(NamedTuple):
    font_size: str
    fits_column: bool
    wrapped_indices: Sequence[int] = ()
    fixed_width: float = 0  # of the unwrapped columns and all padding
    padded_width: float = 0  # if positive, the padding is reduced in a narrower \linewidth


class _Part(NamedTuple):
    latex: str
    line_count: float
    fits_column: bool


def format_latex_files(table: Table) -> list[str]:
    """Tabulars that need no package. A table that is too large for one page continues in further files."""
    files: list[list[_Part]] = []
    for part in (part for subtable in split_columns(table, _find_layout) for part in _format_parts(subtable)):
        if not files or sum(each.line_count + 1 for each in files[-1]) + part.line_count > MAX_LINE_COUNT:
            files.append([])
        files[-1].append(part)
    contents = []
    for number, parts in enumerate(files, 1):
        fits_column = all(part.fits_column for part in parts)
        usage = "one column (table)" if fits_column else "the width of the page (table*)"
        comments = [escape_latex(table.caption), f"Fits {usage} of a two-column article."]
        comments += [f"Part {number} of {len(files)}."] * (len(files) > 1)
        body = "\\par\\medskip\\noindent\n".join(part.latex for part in parts)
        contents.append("".join(f"% {comment}\n" for comment in comments) + body)
    return contents


def estimate_width(latex: str) -> float:
    """In points, at a font size of 10 pt."""
    text = re.sub(r"\\(?:math[a-z]+|text(?:rm|it|bf)|bar|overline|left|right)\b", "", latex)
    text = re.sub(r"\\[a-zA-Z]+|\$-\$", "+", text).replace(r"\_", "r")
    text = re.sub(r"(?<=\S)=(?=\S)", " = ", text)
    script_pattern = r"[_^]\{([^{}]*)\}(?:[_^]\{([^{}]*)\})?"
    script_width = sum(
        0.5 + _SCRIPT_SCALE * max(_sum_widths(script.replace("-", "+")) for script in scripts)
        for scripts in re.findall(script_pattern, text)
    )
    return script_width + _sum_widths(re.sub(script_pattern, "", text))


def _sum_widths(text: str) -> float:
    return sum(_CHARACTER_WIDTHS.get(character, 8) for character in re.sub(r"[\\${}_^]", "", text))


def _split_heading(heading: RenderedCell, max_width: float) -> list[str]:
    """Two lines of similar width, if the heading is wider than `max_width` and has a space in text mode."""
    latex = heading.latex
    candidates = [
        [latex[:index], latex[index + 1 :]]
        for index, character in enumerate(latex)
        if character == " "
        and len(re.findall(r"(?<!\\)\$", latex[:index])) % 2 == 0
        and latex.count("{", 0, index) == latex.count("}", 0, index)
        and latex[index - 1] != "\\"
    ]
    if estimate_width(latex) <= max_width or not candidates:
        return [latex]
    return min(candidates, key=lambda lines: max(map(estimate_width, lines)))


def _measure_columns(table: Table) -> tuple[list[float], list[list[str]], list[list[str]]]:
    """The width of each column at 10 pt, the lines of its heading, and the lines of each group's heading."""
    rows, widths, headings, group_headings = table.render_rows(), [], [], []
    for index, heading in enumerate(table.headings):
        cell_width = max((estimate_width(row.cells[index].latex) for row in rows), default=0)
        headings.append(_split_heading(heading, max(cell_width, _MAX_UNSPLIT_WIDTH)))
        widths.append(max(cell_width, *map(estimate_width, headings[-1])))
    spans = table.group_spans
    for (heading, count), end in zip(spans, accumulate(count for _, count in spans), strict=True):
        span_width = sum(widths[end - count : end]) + 2 * _NARROW_PADDING * (count - 1)
        group_headings.append(_split_heading(heading, span_width))
        widths[end - 1] += max(0, max(map(estimate_width, group_headings[-1])) - span_width)
    return widths, headings, group_headings


def _find_layout(table: Table) -> _Layout | None:
    """Prefers a column to the page, and the larger font. Wraps the widest text columns as a last resort."""
    widths, padding = _measure_columns(table)[0], 2 * _COLUMN_PADDING * len(table.columns)
    for max_width in COLUMN_WIDTH, PAGE_WIDTH:
        for font_size, scale in _FONT_SCALES.items():
            if scale * sum(widths) + padding <= max_width:
                return _Layout(font_size, max_width == COLUMN_WIDTH)
    widths = [_FONT_SCALES["footnotesize"] * width for width in widths]
    if sum(widths) + 2 * _NARROW_PADDING * len(widths) <= PAGE_WIDTH:
        return _Layout("footnotesize", False, padded_width=sum(widths) + padding)
    text_indices = [index for index, is_numeric in enumerate(table.is_numeric) if not is_numeric]
    text_indices.sort(key=lambda index: -widths[index])
    for count in range(1, len(text_indices) + 1):
        fixed_width = padding + sum(widths) - sum(widths[index] for index in text_indices[:count])
        next_width = widths[text_indices[count]] if count < len(text_indices) else 0
        if (PAGE_WIDTH - fixed_width) / count >= max(_MIN_WRAPPED_WIDTH, next_width):
            return _Layout("footnotesize", False, text_indices[:count], fixed_width)
    return None


def _format_header(table: Table) -> tuple[list[str], int]:
    """The source lines, and the count of typeset lines."""

    def stack_lines(lines: list[str], alignment: str) -> str:
        if len(lines) == 1:
            return lines[0]
        return rf"\begin{{tabular}}[b]{{@{{}}{alignment}@{{}}}}{lines[0]}\\{{}}{lines[1]}\end{{tabular}}"

    _, headings, group_headings = _measure_columns(table)
    cells = map(stack_lines, headings, _get_alignments(table), strict=True)
    source, line_count = [" & ".join(cells) + r" \\"], max(map(len, headings))
    if any(heading.text for heading, _ in table.group_spans):
        groups = [
            rf"\multicolumn{{{count}}}{{c}}{{{stack_lines(lines, 'c')}}}" if heading.text else ""
            for (heading, count), lines in zip(table.group_spans, group_headings, strict=True)
        ]
        source.insert(0, " & ".join(groups) + r" \\")
        line_count += max(map(len, group_headings))
    return source, line_count


def _get_alignments(table: Table) -> str:
    return "".join("r" if is_numeric else "l" for is_numeric in table.is_numeric)


def _format_row(row: DisplayedRow, layout: _Layout) -> tuple[str, int]:
    """The source, and the count of typeset lines."""
    cells, line_count = [cell.latex for cell in row.cells], 1
    for index in layout.wrapped_indices:
        cell, count = row.cells[index], len(layout.wrapped_indices)
        content = insert_break_points(cell.text) if cell.latex == escape_latex(cell.text) else cell.latex
        width = rf"\dimexpr(\linewidth-{math.ceil(layout.fixed_width)}pt)/{count}\relax"
        cells[index] = rf"\parbox[t]{{{width}}}{{\raggedright {content}\strut}}"
        cell_width = (PAGE_WIDTH - layout.fixed_width) / count
        line_count = max(line_count, math.ceil(estimate_width(cell.latex) / cell_width))
    return "\\hline\n" * row.has_rule + " & ".join(cells) + r" \\", line_count


def _format_parts(table: Table) -> Iterator[_Part]:
    """One `tabular`, or several if the rows need more than MAX_LINE_COUNT lines."""
    layout = _find_layout(table) or _Layout("footnotesize", False)
    header, header_line_count = _format_header(table)
    bodies: list[list[str]] = [[]]
    line_counts, rows = [header_line_count], table.render_rows()
    has_scripts = any("}_{-" in cell.latex for row in rows for cell in row.cells)
    stretch = _SCRIPT_ROW_STRETCH if has_scripts else _ROW_STRETCH
    line_height = stretch / _ROW_STRETCH
    for row in rows:
        source, line_count = _format_row(row, layout)
        if bodies[-1] and (line_counts[-1] + line_count) * line_height > MAX_LINE_COUNT:
            bodies.append([])
            line_counts.append(header_line_count)
        bodies[-1].append(source)
        line_counts[-1] += line_count
    reduce_padding = (
        rf"\ifdim\linewidth<{math.ceil(layout.padded_width)}pt"
        rf"\setlength{{\tabcolsep}}{{{_NARROW_PADDING}pt}}\fi"
    ) * bool(layout.padded_width)
    short_note = table.truncation_note.partition(";")[0]  # a long one would widen the last column
    note = rf"\multicolumn{{{len(table.columns)}}}{{l}}{{{short_note}}} \\"
    for body, line_count in zip(bodies, line_counts, strict=True):
        lines = [
            rf"{{\{layout.font_size}\setlength{{\tabcolsep}}{{{_COLUMN_PADDING}pt}}{reduce_padding}"
            rf"\renewcommand{{\arraystretch}}{{{stretch}}}%",
            rf"\begin{{tabular}}{{{_get_alignments(table)}}}",
            *(r"\hline", *header, r"\hline", *body, r"\hline"),
            *[note] * bool(table.truncation_note),
            "\\end{tabular}}%\n",
        ]
        yield _Part("\n".join(lines), line_count * line_height, layout.fits_column)
