"""Converting a sheet of an .xlsx workbook to tab-delimited lines."""

import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from pdfreweight.errors import InputError
from pdfreweight.formats.files import open_binary
from pdfreweight.formats.numerals import count_numerals
from pdfreweight.formats.table_lines import TableText, join_cells, split_comments
from pdfreweight.formats.workbook_scan import CellPosition, scan_workbook


def read_sheet(path: Path, selector: str) -> TableText:
    """Read the sheet with the name or 1-based index `selector`, or the only visible sheet with numbers."""
    with open_binary(path) as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                percent_cells = scan_workbook(path, archive)
            stream.seek(0)
            with CalamineWorkbook.from_filelike(stream) as workbook:
                name = _select_sheet(path, workbook, selector)
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
                rows = _format_sheet(sheet, percent_cells.get(name, set()))
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib, expat and calamine raise many types for a corrupt file
            raise InputError(
                f"{path}: cannot be read as a workbook ({error}). Save it again as .xlsx, without a password."
            ) from None
    columns = [j for j, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    return split_comments(path, (join_cells((row[j] for j in columns), "\t") + "\n" for row in rows), "\t")


def _select_sheet(path: Path, workbook: CalamineWorkbook, selector: str) -> str:
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if selector:
        aliases = {str(number): name for number, name in enumerate(names, 1)}
        aliases |= {name.lower(): name for name in names}  # Excel's sheet names are case-insensitive
        if selector.lower() not in aliases:
            raise InputError(f"{path}: no sheet is {selector!r}. Choose among {', '.join(names)}.")
        return aliases[selector.lower()]
    names = [
        sheet.name
        for sheet in sheets
        if sheet.visible == SheetVisibleEnum.Visible and _has_numbers(workbook, sheet.name)
    ]
    if not names:
        raise InputError(
            f"{path}: no visible sheet has numbers. Give a header and a row of numbers per point."
        )
    if len(names) > 1:
        raise InputError(
            f"{path}: there are the sheets {', '.join(names)}. Choose one with '{path.name}#SHEET'."
        )
    return names[0]


def _has_numbers(workbook: CalamineWorkbook, name: str) -> bool:
    rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
    return any(count_numerals(str(cell)) for row in rows for cell in row)


def _format_sheet(sheet: CalamineSheet, percent_cells: set[CellPosition]) -> list[list[str]]:
    """The cells as text. A vertically merged cell is repeated in the rows that have numbers."""
    values: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [
        [_format_cell(cell, (i, j) in percent_cells) for j, cell in enumerate(row)]
        for i, row in enumerate(values)
    ]
    for (first_row, column), (last_row, _) in sheet.merged_cell_ranges:
        for i in range(first_row + 1, min(last_row + 1, len(rows))):
            text = rows[first_row][column] if column < len(rows[i]) else ""
            if not text or rows[i][column] or not any(map(count_numerals, rows[i])):
                break
            rows[i][column] = text
    return rows


def _format_cell(cell: Any, is_percent: bool) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if type(cell) in (float, int):
        # A cell that shows 2% stores 0.02.
        return f"{100 * cell:.15g}%" if is_percent else repr(cell).removesuffix(".0")
    return " ".join(str(cell).split())
