"""xFitter's input files: Fortran namelist groups, with any text between them and a table after them."""

import contextlib
import io
import math
import re
import warnings
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import f90nml
import numpy as np

from pdfreweight._text import find_similar_names
from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, read_text
from pdfreweight.formats.fortran_numbers import load_regular_table, parse_finite_numbers

MAX_VALUES = 100_000  # in one group; xFitter's limit is 5,000 columns
VALUES_PER_LINE = 200  # the number of values after which xFitter wraps an output row
TYPE_DESCRIPTIONS = {str: "quoted text", int: "an integer", float: "a finite number", bool: "true or false"}

UNICODE_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u3000]")  # from web pages and word processors
GROUP_START = re.compile(r"^[ \t]*&(?!end\b)([a-z]\w*)", re.IGNORECASE | re.MULTILINE)
TOKEN = re.compile(r"""'[^']*'|"[^"]*"|![^\n]*|&\w*|[^'"!&/]+|.""")


class NamelistGroup:
    """The keys of one group, in any letter case. A group that is absent is empty."""

    def __init__(self, path: Path, name: str, line: int = 0, text: str = "") -> None:
        self.path, self.name, self.line = path, name, line
        self.parsed: Any = self._parse_body(text) if text.strip() else {}

    def build_error(self, message: str) -> InputError:
        return InputError(f"{self.path}{f', line {self.line}' if self.line else ''}: &{self.name} {message}")

    def _parse_body(self, text: str) -> Any:
        parts = re.split(r"""('[^']*'|"[^"]*")""", text)
        unquoted = " ".join(parts[::2])
        if non_ascii := re.search(r"[^ -~\s]", unquoted):  # f90nml would drop it, and with it a key or a sign
            raise self.build_error(
                f"has the character {non_ascii[0]!r} outside quotes. Write it in plain ASCII."
            )
        if underscored := re.search(r"(?<![\w.])[\d.]+_\d[\d.]*", unquoted):  # f90nml would read 1_0 as 10
            raise self.build_error(f"has {underscored[0]!r:.40}, which is not a number. Correct it.")
        repeats = sum(float(count) for count in re.findall(r"(?<!\d)(\d+)\s*\*", unquoted))
        indices = [re.findall(r"\d+", inside) for inside in re.findall(r"\(([^()]*)\)", unquoted)]
        if max([repeats, *(math.prod(map(float, index)) for index in indices)]) > MAX_VALUES:
            raise self.build_error(
                f"has more than {MAX_VALUES:,} values. Check its repeat counts and indices."
            )
        # Fortran fills an array onwards from `key(2) =`, which f90nml does only for `key(2:) =`.
        parts[::2] = [re.sub(r"\(\s*(\d+)\s*(?=[,)])", r"(\1:", part) for part in parts[::2]]
        with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
            warnings.simplefilter("error")  # f90nml warns when it drops a value
            try:
                return f90nml.reads(f"&group {''.join(parts)}\n/")["group"]
            except Exception:  # f90nml raises many exception types, none with a position
                raise self.build_error(
                    "is not a valid namelist. Write it as key = value, value, ..."
                ) from None

    def check_keys(self, keys: str) -> None:
        for key in self.parsed:
            if key not in keys.lower().split():
                similar = find_similar_names(key, keys.split())
                remedy = f"Did you mean {similar[0]}?" if similar else "Remove it."
                raise self.build_error(f"has the key {key}, which xFitter 2.2 does not know. {remedy}")

    def _get_entries(self, key: str) -> list[Any]:
        elements = self.parsed.get(key.lower())
        if elements is None:
            return []
        start_index = self.parsed.start_index.get(key.lower(), [1])[-1]
        if start_index is not None and start_index < 1:
            raise self.build_error(f"has {key}({start_index}). Indices start at 1.")
        return [None] * ((start_index or 1) - 1) + (elements if isinstance(elements, list) else [elements])

    def _convert_value[T: (str, int, float, bool)](self, key: str, value: Any, value_type: type[T]) -> T:
        if value_type is float and type(value) is int and abs(value) < 1e300:
            value = float(value)
        if type(value) is not value_type or (isinstance(value, float) and not math.isfinite(value)):
            raise self.build_error(
                f"has {value!r:.60} in {key}, which must be {TYPE_DESCRIPTIONS[value_type]}."
            )
        converted: T = value_type(value.strip() if isinstance(value, str) else value)
        return converted

    def get_array[T: (str, int, float, bool)](self, key: str, value_type: type[T]) -> dict[int, T]:
        """Map the zero-based index of each assigned element to its value."""
        entries = enumerate(self._get_entries(key))
        return {i: self._convert_value(key, entry, value_type) for i, entry in entries if entry is not None}

    def get_integer_rows(self, key: str) -> dict[int, set[int]]:
        """The non-zero elements of a two-dimensional array, keyed by its zero-based second index."""
        rows = self._get_entries(key)
        if not all(row is None or isinstance(row, list) for row in rows):
            raise self.build_error(f"needs two indices in {key}, as in {key}(1,3) = 101.")
        return {
            i: {self._convert_value(key, entry, int) for entry in row if entry}
            for i, row in enumerate(rows)
            if row
        }

    def get_first_values[T: (str, int, float, bool)](
        self, key: str, value_type: type[T], count: int
    ) -> list[T]:
        elements = self.get_array(key, value_type)
        if not all(elements.get(i, "") != "" for i in range(count)):
            raise self.build_error(f"needs {count} values in {key}, and some are missing or blank.")
        return [elements[i] for i in range(count)]

    def get_value[T: (str, int, float, bool)](
        self, key: str, value_type: type[T], default: T | None = None
    ) -> T:
        elements = self.get_array(key, value_type)
        if not elements and default is not None:
            return default
        if list(elements) != [0]:
            raise self.build_error(f"needs exactly one value for {key}.")
        return elements[0]

    def get_count(self, key: str, default: int | None = None) -> int:
        count = self.get_value(key, int, default)
        if count < (1 if default is None else 0):
            raise self.build_error(f"has {key} = {count}. Give a positive number.")
        return count

    def match_choice(self, description: str, value: str, choices: Collection[str]) -> str:
        for choice in choices:
            if choice.lower() == value.lower():
                return choice
        raise self.build_error(
            f"has {value!r} for {description}, which is not supported. Choose {', '.join(choices)}."
        )


class NamelistFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.groups: dict[str, tuple[int, str]] = {}  # the line number and the body
        self._duplicate_lines: dict[str, int] = {}  # the line of a conflicting duplicate group
        text, end, line = read_text(path), 0, 1
        text = text if text.isascii() else UNICODE_SPACE.sub(" ", text)
        table_start = text.find("\n", text.rfind("&") + 1) + 1 or len(text)  # no group opens beyond it
        while opening := GROUP_START.search(text, end, table_start):
            line += text.count("\n", end, opening.start())
            tokens, closing = [], None
            for closing in TOKEN.finditer(text, opening.end()):
                if closing[0][0] in "&/":
                    break
                if not closing[0].startswith("!"):
                    tokens.append(closing[0])
            if closing is None or closing[0].lower() not in ("&end", "/"):
                raise NamelistGroup(path, opening[1], line).build_error(
                    "is not closed. Check its quotes and its &End."
                )
            name, body = opening[1].lower(), "".join(tokens)
            if self.groups.setdefault(name, (line, body))[1] != body and body.strip():
                self._duplicate_lines[name] = line
            end = closing.end()
            line += text.count("\n", opening.start(), end)
        table_lines = enumerate(map(str.strip, text.split("\n")[line:]), line + 1)
        self.lines = [(number, row) for number, row in table_lines if row.strip(",") and row[0] not in "*!#"]

    def get_group(self, name: str, *, required: bool = False) -> NamelistGroup:
        if required and name.lower() not in self.groups:
            raise InputError(f"{self.path}: there is no &{name} group. Check that this is the right file.")
        if line := self._duplicate_lines.get(name.lower()):
            raise NamelistGroup(self.path, name, line).build_error(
                "is repeated, and xFitter reads only the first. Merge them."
            )
        return NamelistGroup(self.path, name, *self.groups.get(name.lower(), ()))

    def read_table(self, n_rows: int, column_count: int) -> tuple[Floats, list[str]]:
        """The numeric table, and notes on rows and columns beyond the counts in the header."""
        notes: dict[str, str] = {}
        lines = iter(self.lines[n_rows:])
        if (values := self._load_regular_table(n_rows, column_count)) is None:
            lines = iter(self.lines)
            values = self._parse_table_rows(lines, n_rows, column_count, notes)
        if next(lines, None):
            notes["rows"] = f"{self.path.name}: as in xFitter, only the first {n_rows} rows count"
        return values, list(notes.values())

    def _load_regular_table(self, n_rows: int, column_count: int) -> Floats | None:
        """The fast path. `None` unless each line is exactly one row of valid numbers."""
        if len(self.lines) < n_rows:
            return None
        values = load_regular_table([line for _, line in self.lines[:n_rows]], comment_prefix="!")
        return values if values is not None and values.shape == (n_rows, column_count) else None

    def _parse_table_rows(
        self, lines: Iterator[tuple[int, str]], n_rows: int, column_count: int, notes: dict[str, str]
    ) -> Floats:
        rows = []
        for number, line in lines:
            cells = line.partition("!")[0].replace(",", " ").split()
            while (
                len(cells) < column_count
                and len(cells) % VALUES_PER_LINE == 0
                and (continuation := next(lines, None))
            ):
                cells += continuation[1].split()
            if len(cells) < column_count or (len(cells) > column_count and re.search(r"\d,\d", line)):
                raise InputError(
                    f"{self.path}, line {number}: the header declares {column_count} numbers, "
                    f"not {len(cells)}. Separate them by whitespace, and use decimal points."
                )
            if len(cells) > column_count and cells[column_count][0] not in "*#":
                notes["columns"] = (
                    f"{self.path.name}: as in xFitter, only the first {column_count} columns count"
                )
            rows.append(parse_finite_numbers(cells[:column_count], f"{self.path}, line {number}"))
            if len(rows) == n_rows:
                return np.array(rows)
        raise InputError(f"{self.path}: the header declares {n_rows} rows, but there are {len(rows)}.")
