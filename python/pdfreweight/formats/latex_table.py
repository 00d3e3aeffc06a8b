"""Converting a LaTeX tabular, or only its rows, to tab-delimited lines."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.formats.files import iterate_text_blocks
from pdfreweight.formats.latex_text import convert_latex
from pdfreweight.formats.numerals import count_numerals
from pdfreweight.formats.table_lines import Line, LineStore, TableText, join_cells

MAX_CHARACTER_COUNT = 2**22

_PLUS_MINUS = "\N{PLUS-MINUS SIGN}"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"  # at most three levels, so that matching is linear
_ENVIRONMENT = re.compile(r"\\(begin|end)\s*+\{(tabular[*xy]?|longtable|supertabular|array|tblr)\}")
_TOKEN = re.compile(
    r"(?P<row_end>\\\\\*?(?:\[[-+ .\d]*+[a-z]{2}\])?|\\(?:tabularnewline|cr)(?![a-z]))"
    r"|(?P<open>\{|\\begin(?![a-z]))|(?P<close>\}|\\end(?![a-z]))|(?P<cell_end>&)|\\."
)
_RULE = re.compile(
    r"\\(?:hline|hdashline|(?:top|mid|bottom)rule|addlinespace|end(?:first)?head|end(?:last)?foot)"
    r"(?![a-z])(?:\[[-+ .\d]*+[a-z]{2}\])?"
    rf"|\\(?:cline|cmidrule(?:\(\w*+\))?|noalign|hhline){_GROUP}"
)
_SPAN = re.compile(rf"\\multi(column|row)\s*+\{{\s*+(\d{{1,2}})\s*+\}}\s*+(?:{_GROUP}|[a-z*])")


class _Row(NamedTuple):
    number: int
    cells: list[str]  # a cell of \multicolumn is followed by empty ones
    spans: dict[int, int]  # the column count of each \multicolumn, by its first column


def read_latex_table(path: Path, selector: str) -> TableText:
    """Read the only tabular of `path`, or the one with the 1-based index `selector`."""
    text = ""
    for block in iterate_text_blocks(path):
        if len(text := text + block) > MAX_CHARACTER_COUNT:
            raise InputError(
                f"{path}: the LaTeX source exceeds the limit of {MAX_CHARACTER_COUNT} characters. "
                "Give the table as CSV."
            )
    # Text that was never compiled has '2% &' or '(%)', where LaTeX would discard the rest of the row.
    text = re.sub(r"(?<=[(\[])%(?=[)\]])|(?<=\d)%(?=[ \t$]*+(?:&|\\\\|$))", r"\\%", text, flags=re.MULTILINE)
    # A comment starts at a '%' that no backslash escapes.
    parts = [re.split(r"(?<!\\)%|(?<=\\\\)%", line, maxsplit=1) for line in text.split("\n")]
    text = "\n".join(code for code, *_ in parts)
    start, end, specification = _select_tabular(path, text, selector)
    caption = _find_caption(text, start, end)
    # Blanks of equal length keep the offsets, and with them the line numbers.
    text = re.sub(
        rf"\\caption\s*+{_GROUP}|{_RULE.pattern}", lambda match: re.sub(".", " ", match[0]), text[:end]
    )
    rows = list(_split_rows(path, text, start))
    titles = [row for row in rows if len(row.cells) > 1 and row.spans.get(0) == len(row.cells)]
    title_ids = set(map(id, titles))
    rows = _merge_group_headings([row for row in rows if id(row) not in title_ids])
    separators = _find_separators(specification, rows)
    lines = (Line(row.number, join_cells(_merge_cells(row.cells, separators), "\t")) for row in rows)
    comments = sorted([*caption, *(Line(row.number, row.cells[0]) for row in titles)])
    return TableText(LineStore(lines), LineStore(comments), "\t")


def _select_tabular(path: Path, text: str, selector: str) -> tuple[int, int, str]:
    """The offsets of the body, and the column specification. Without an environment, all is the body."""
    extents, depth = [], 0
    for match in _ENVIRONMENT.finditer(text):
        depth += 1 if match[1] == "begin" else -1
        if match[1] == "begin" and depth == 1:
            extents.append([match.end(), len(text), 1 + (match[2] in ("tabular*", "tabularx", "tabulary"))])
        elif match[1] == "end" and depth <= 0:
            extents = extents or [[0, 0, 0]]
            extents[-1][1], depth = match.start(), 0
    extents = extents or [[0, len(text), 0]]
    choices = {str(number): extent for number, extent in enumerate(extents, 1)}
    if (selector or len(extents) > 1) and selector not in choices:
        raise InputError(
            f"{path}: choose one of its {len(extents)} tables by number, as in '{path.name}#{len(extents)}'."
        )
    start, end, argument_count = choices[selector or "1"]
    specification = ""
    for _ in range(argument_count):
        if argument := re.compile(rf"\s*+(?:\[\w*+\]\s*+)?({_GROUP})").match(text, start, end):
            start, specification = argument.end(), argument[1][1:-1]
    return start, end, specification


def _find_caption(text: str, start: int, end: int) -> list[Line]:
    """The captions of the float that contains the offsets from `start` to `end`."""
    float_start, float_end = text.rfind(r"\begin{table", 0, start), text.find(r"\end{table", end)
    pattern = re.compile(rf"\\caption\s*+({_GROUP})")
    match = pattern.search(text, max(float_start, 0), len(text) if float_end < 0 else float_end)
    return [Line(text.count("\n", 0, match.start()) + 1, convert_latex(match[1]))] if match else []


def _split_rows(path: Path, text: str, start: int) -> Iterator[_Row]:
    r"""Split at the '&' and '\\' outside braces. A cell of \multirow is repeated in the rows of data."""
    if not any(token.lastgroup == "row_end" for token in _TOKEN.finditer(text, start)):
        text = text[:start] + text[start:].replace("\n", "\\\\\n")
    text += "\n\\\\"
    number, row_start, depth = text.count("\n", 0, start) + 1, start, 0
    sources: list[str] = []
    repeated_cells: dict[int, tuple[str, int]] = {}  # (text, remaining row count) by column
    for token in _TOKEN.finditer(text, start):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if depth == 0 and token.lastgroup in ("cell_end", "row_end"):
            sources.append(text[start : token.start()])
            start = token.end()
        if depth == 0 and token.lastgroup == "row_end":
            source = text[row_start:start]
            indentation = source[: len(source) - len(source.lstrip())]
            row = _convert_row(number + indentation.count("\n"), sources, repeated_cells)
            if any(row.cells):
                yield row
            number, row_start, sources = number + source.count("\n"), start, []
    if start < len(text):
        raise InputError(f"{path}, line {number}: the braces of the next row are not balanced. Correct them.")


def _convert_row(number: int, sources: list[str], repeated_cells: dict[int, tuple[str, int]]) -> _Row:
    row, new_repeats = _Row(number, [], {}), {}
    for source in sources:
        spans = {kind: int(count) for kind, count in _SPAN.findall(source)}
        source = re.sub(rf"\\begin\{{\w*+\}}(?:\[\w\])?{_GROUP}|\\end\{{\w*+\}}", "", _SPAN.sub("", source))
        column, cell = len(row.cells), convert_latex(source)
        text, remaining_count = repeated_cells.pop(column, ("", 0))
        if not cell and remaining_count > 0:
            cell, new_repeats[column] = text, (text, remaining_count - 1)
        elif "row" in spans:
            new_repeats[column] = cell, spans["row"] - 1
        if (column_count := spans.get("column", 1)) > 1:
            row.spans[column] = column_count
        row.cells.extend([cell, *[""] * (column_count - 1)])
    repeated_cells.update(new_repeats)
    return row


def _is_heading(row: _Row) -> bool:
    return not any(map(count_numerals, row.cells))


def _merge_group_headings(rows: list[_Row]) -> list[_Row]:
    """Merge a first row such as 'Uncertainty [%]' over two columns with their names in the second row."""
    if len(list(takewhile(_is_heading, rows[:2]))) < 2 or len(rows[0].cells) != len(rows[1].cells):
        return rows
    upper, lower = rows[:2]
    headings, groups = list(upper.cells), [range(j, j + count) for j, count in upper.spans.items()]
    for group in groups:
        if all(lower.cells[j] for j in group):
            headings[group.start : group.stop] = [upper.cells[group.start]] * len(group)
    if headings == upper.cells:  # the second row holds units
        units = [cell if cell != name else "" for name, cell in zip(upper.cells, lower.cells, strict=True)]
        return [upper, lower._replace(cells=units), *rows[2:]]
    names = []
    for heading, name in zip(headings, lower.cells, strict=True):
        unit = re.search(r"[(\[][^()\[\]]*+[)\]]$", heading)
        words = [heading[: unit.start()].strip(), name, unit[0]] if unit else [heading, name]
        names.append(name if name == heading else " ".join(filter(None, words)))
    return [lower._replace(cells=names), *rows[2:]]


def _find_separators(specification: str, rows: list[_Row]) -> dict[int, str]:
    r"""The columns that continue the preceding one, with the text between: 'r@{$\pm$}l' gives {1: '+-'}."""
    separators, column = {}, 0
    specification = re.sub(
        rf"\*\{{(\d{{1,2}})\}}({_GROUP})", lambda match: match[2][1:-1] * int(match[1]), specification[:2000]
    )
    for token in re.findall(rf"[@!]{_GROUP}|{_GROUP}|\[[^\[\]]*+\]|[A-Za-z]", specification):
        if token[0] in "@!" and column and "extracolsep" not in token and (text := convert_latex(token[1:])):
            separators[column] = text
        column += token.isalpha()
    data_row = next((row for row in rows if not _is_heading(row)), None)
    for j, cell in enumerate(data_row.cells if data_row else ()):
        is_unnamed = j < len(rows[0].cells) and not rows[0].cells[j]
        if cell == _PLUS_MINUS:
            separators[j] = separators[j + 1] = " "
        elif is_unnamed and cell.startswith((_PLUS_MINUS, "^", "_")):
            separators[j] = " "
    return separators


def _merge_cells(cells: list[str], separators: dict[int, str]) -> list[str]:
    merged_cells: list[list[str]] = []
    for j, cell in enumerate(cells):
        if j not in separators or not merged_cells:
            merged_cells.append([cell])
        elif cell:
            merged_cells[-1] += separators[j], cell
    return list(map("".join, merged_cells))
