"""An .in file, and its .tol file of dynamic tolerances."""

from dataclasses import dataclass
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.line_cursor import LineCursor
from pdfreweight.formats.epump.line_index import Line
from pdfreweight.formats.files import Floats

_COMMENT_PREFIXES = ("+++", "*", "#")


@dataclass(frozen=True)
class JobEntry:
    """A data set or, without an error type, observables that are not fitted."""

    name: str
    n_points: int
    data_path: Path
    theory_path: Path
    error_type: int | None = None
    weight: float = 1.0


@dataclass(frozen=True)
class Job:
    path: Path
    n_pairs: int
    entries: list[JobEntry]
    pdf_type: str  # "L" for LHAPDF, "C" for CTEQ .pds, "N" for none
    is_optimisation: bool
    is_quadratic: bool
    delta_chi2: float | None  # None for dynamic tolerances, and in an optimisation
    input_stem: Path | None
    output_name: str | None
    notes: list[str]

    @property
    def n_members(self) -> int:
        return 2 * self.n_pairs + 1


def read_job(path: Path) -> Job:
    cursor = LineCursor(path)
    while (line := cursor.peek_line()) and not line.is_numeric():
        cursor.read_line("a label")
    header = _read_fields(cursor, "the number of eigenvector pairs")
    n_pairs = cursor.parse_integer(header, 0, "the number of eigenvector pairs")
    entry_count = cursor.parse_integer(header, 1, "the number of data sets")
    pdf_type = _parse_choice(cursor, header, 2, "the PDF type", "CLN")
    is_optimisation = len(header.cells) == 3
    is_quadratic, is_dynamic, delta_chi2 = False, False, None
    if not is_optimisation:
        # The older header lacks the field for the quadratic terms.
        has_quadratic_field = len(header.cells) > 5 or (len(header.cells) == 5 and header.cells[4].isalpha())
        is_quadratic = (
            has_quadratic_field
            and _parse_choice(cursor, header, 3, "the choice of quadratic terms", "YN") == "Y"
        )
        is_dynamic = (
            _parse_choice(cursor, header, 3 + has_quadratic_field, "the choice of dynamic tolerances", "YN")
            == "Y"
        )
        if (
            not is_dynamic
            and (
                delta_chi2 := _parse_nonnegative(
                    cursor, header, 4 + has_quadratic_field, "the squared tolerance"
                )
            )
            == 0
        ):
            raise cursor.build_error(header, "the squared tolerance is 0. Give that of the set, such as 100.")

    _skip_label(cursor)
    entries = [
        _parse_entry(cursor, _read_fields(cursor, f"data set {i + 1} of {entry_count}"), is_optimisation)
        for i in range(entry_count)
    ]
    notes = []
    while (extra_line := cursor.peek_line(())) and _is_entry(extra_line):
        notes.append(
            f"{extra_line.cells[0]} is left out: the header of {path.name} counts only {entry_count}"
        )
        cursor.read_line("a data set")

    input_stem = output_name = None
    if pdf_type != "N" or is_dynamic:
        _skip_label(cursor)
        stems = _read_fields(cursor, "the names of the PDFs")
        input_stem = path.parent / stems.cells[0]
        if pdf_type != "N":
            output_name = Path(cursor.get_cell(stems, 1, "the name of the new PDFs")).name
            if output_name in ("", "..", "result.json"):
                raise cursor.build_error(
                    stems, f"'{stems.cells[1]}' cannot name the new PDFs. End it with a name."
                )
    return Job(
        path,
        n_pairs,
        entries,
        pdf_type,
        is_optimisation,
        is_quadratic,
        delta_chi2,
        input_stem,
        output_name,
        notes,
    )


def read_tolerances(path: Path, n_pairs: int) -> Floats:
    """The squared tolerance of each error member."""
    cursor = LineCursor(path)
    cursor.read_label()
    header = cursor.read_line("the number of eigenvector pairs")
    if (file_pair_count := cursor.parse_integer(header, 0, "the number of eigenvector pairs")) != n_pairs:
        raise cursor.build_error(
            header,
            f"the tolerances are for {file_pair_count} pairs, not {n_pairs}. Give the set's own tolerances.",
        )
    rows = cursor.read_rows()
    cursor.check_end("Give one squared tolerance per line.")
    if len(rows) != 2 * n_pairs:
        raise InputError(f"{path}: there are {len(rows)} tolerances. Give {2 * n_pairs}, one per line.")
    values = cursor.parse_column(rows, 0)
    if values.min() <= 0:
        raise cursor.build_error(rows[values.argmin()], "a squared tolerance must be positive.")
    return values


def _read_fields(cursor: LineCursor, description: str) -> Line:
    """Consume the next line, and strip its trailing comment."""
    line = cursor.read_line(description, _COMMENT_PREFIXES)
    comment_indices = (i for i, cell in enumerate(line.cells) if i and cell.startswith(("#", "!", "*")))
    return Line(line.number, line.cells[: next(comment_indices, None)])


def _is_entry(line: Line) -> bool:
    return (
        len(line.cells) > 1 and line.cells[1].isdecimal() and not line.cells[0].startswith(_COMMENT_PREFIXES)
    )


def _skip_label(cursor: LineCursor) -> None:
    if (line := cursor.peek_line(())) and not _is_entry(line):
        cursor.read_line("a label", ())


def _parse_choice(cursor: LineCursor, line: Line, index: int, description: str, letters: str) -> str:
    cell = cursor.get_cell(line, index, description)
    letter = {"YES": "Y", "NO": "N"}.get(cell.upper(), cell.upper())
    if letter not in list(letters):
        raise cursor.build_error(line, f"{description} is '{cell[:40]}'. Give {' or '.join(letters)}.")
    return letter


def _parse_nonnegative(cursor: LineCursor, line: Line, index: int, description: str) -> float:
    cursor.get_cell(line, index, description)
    if (number := float(cursor.parse_column([line], index)[0])) < 0:
        raise cursor.build_error(line, f"{description} is {number:g}. It cannot be negative.")
    return number


def _parse_entry(cursor: LineCursor, line: Line, is_optimisation: bool) -> JobEntry:
    stem, directory = line.cells[0], cursor.path.parent
    n_points = cursor.parse_integer(line, 1, "the number of points")
    theory_stem = (
        line.cells[5].removesuffix(".theory") if len(line.cells) > 5 and not is_optimisation else stem
    )
    paths = directory / f"{stem}.data", directory / f"{theory_stem}.theory"
    if is_optimisation or _parse_choice(cursor, line, 2, "the choice of data or observable", "YN") == "N":
        return JobEntry(stem, n_points, *paths)
    error_type = int(_parse_choice(cursor, line, 3, "the error type", "1234"))
    return JobEntry(stem, n_points, *paths, error_type, _parse_nonnegative(cursor, line, 4, "the weight"))
