"""One pass over the XML of a workbook for what calamine does not provide: size limits and percent formats.

calamine allocates the whole rectangle between a sheet's outermost cells, and aborts the process if it cannot.
"""

import re
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from xml.parsers import expat

from pdfreweight.errors import InputError

MAX_UNPACKED_BYTES = 2**28
MAX_CELL_COUNT = 5_000_000  # of all sheets, each from A1 to its last row and column

_BUILTIN_PERCENT_FORMATS = ("9", "10")
_BLOCK_SIZE = 2**20

type CellPosition = tuple[int, int]  # the 0-based row and column
type Attributes = dict[str, str]


def scan_workbook(path: Path, archive: zipfile.ZipFile) -> dict[str, set[CellPosition]]:
    """Enforce the limits, and return the cells with a percent format by sheet name."""
    if sum(info.file_size for info in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: the uncompressed size exceeds the limit of {MAX_UNPACKED_BYTES >> 20} MiB. "
            "Save the sheet as CSV."
        )
    scanner = _Scanner(path)
    percent_cells = {}
    # The styles come first, since the cells refer to them.
    for info in sorted(archive.infolist(), key=lambda info: "styles" not in info.filename.lower()):
        scanner.start_part()
        _parse_part(archive, info, scanner.handle_element)
        percent_cells[PurePosixPath(info.filename).name] = scanner.percent_cells
    return {
        name: percent_cells.get(scanner.part_names.get(relationship, ""), set())
        for name, relationship in scanner.sheet_relationships.items()
    }


def _parse_part(
    archive: zipfile.ZipFile, info: zipfile.ZipInfo, handle_element: Callable[[str, Attributes], None]
) -> None:
    """Reading to the end also makes zipfile verify the stated size, through the checksum."""
    parser = expat.ParserCreate()
    parser.StartElementHandler = handle_element
    with archive.open(info) as stream:
        while block := stream.read(_BLOCK_SIZE):
            if info.filename.lower().endswith((".xml", ".rels")):
                parser.Parse(block)


class _Scanner:
    def __init__(self, path: Path) -> None:
        self.sheet_relationships: dict[str, str] = {}  # the relationship id by sheet name
        self.part_names: dict[str, str] = {}  # the file name of a sheet by relationship id
        self._path = path
        self._percent_formats = set(_BUILTIN_PERCENT_FORMATS)
        self._style_formats: list[str] = []
        self._cell_count = self._row_count = self._column_count = 0  # `_cell_count` is of the earlier parts

    def start_part(self) -> None:
        self.percent_cells: set[CellPosition] = set()
        self._cell_count += self._row_count * self._column_count
        self._row_count = self._column_count = 0
        self._row = self._column = -1
        self._is_percent = self._has_cell_styles = self._has_rows = False

    def handle_element(self, qualified_name: str, attributes: Attributes) -> None:
        match qualified_name.rpartition(":")[2]:
            case "c" if self._has_rows:
                self._start_cell(attributes)
            case "v" | "is" if self._has_rows:  # a cell without these has only a style
                self._add_value()
            case "row":
                self._row, self._column = int(attributes.get("r", self._row + 2)) - 1, -1
            case "sheetData":
                self._has_rows = True
            case "numFmt" if not self._has_cell_styles:
                # A quoted or escaped percent sign is literal text, and does not scale the number.
                if "%" in re.sub(r'"[^"]*+"|[\\_*].', "", attributes.get("formatCode", "")):
                    self._percent_formats.add(attributes.get("numFmtId", ""))
            case "cellXfs":
                self._has_cell_styles = True
            case "xf" if self._has_cell_styles:
                self._style_formats.append(attributes.get("numFmtId", "0"))
            case "sheet":
                ids = [value for key, value in attributes.items() if key.endswith(":id")]
                self.sheet_relationships[attributes.get("name", "")] = "".join(ids)
            case "Relationship" if attributes.get("Type", "").endswith("/worksheet"):
                self.part_names[attributes["Id"]] = PurePosixPath(attributes["Target"]).name

    def _start_cell(self, attributes: Attributes) -> None:
        self._column += 1
        if reference := attributes.get("r"):
            letters = reference.rstrip("0123456789")
            if not (len(letters) <= 3 and letters.isascii() and letters.isalpha()):
                raise ValueError(f"{reference[:20]!r} is not a cell reference")
            self._row, self._column = int(reference[len(letters) :]) - 1, -1
            for letter in letters.upper():
                self._column = 26 * (self._column + 1) + ord(letter) - ord("A")
        style = int(attributes.get("s", 0))
        self._is_percent = (
            0 <= style < len(self._style_formats) and self._style_formats[style] in self._percent_formats
        )

    def _add_value(self) -> None:
        if self._is_percent:
            self.percent_cells.add((self._row, self._column))
        self._row_count = max(self._row_count, self._row + 1)
        self._column_count = max(self._column_count, self._column + 1)
        if self._cell_count + self._row_count * self._column_count > MAX_CELL_COUNT:
            raise InputError(
                f"{self._path}: with a sheet of {self._row_count} rows and {self._column_count} columns, the "
                f"workbook exceeds the limit of {MAX_CELL_COUNT} cells. Save the table as CSV."
            )
