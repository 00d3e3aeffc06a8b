"""CTEQ .pds grids: a header with the knots, then one table of values that is linear in the PDFs."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, read_text
from pdfreweight.formats.fortran_numbers import parse_finite_numbers

_TABLE_HEADING = re.compile(r"^ *Parton Distribution Table.*\n", re.MULTILINE | re.IGNORECASE)
_KNOT_COUNTS = re.compile(r"^ *NX *, *NT.*\n\s*(\d{1,9})\s+(\d{1,9})", re.MULTILINE | re.IGNORECASE)
_VALUES_PER_LINE = 6


def get_member_path(stem: Path | str, member: int) -> Path:
    return Path(f"{stem}.{member:02d}.pds")


@dataclass(frozen=True, eq=False)
class PdsSet:
    stem: Path
    header: str  # of the central member
    values: Floats  # (members, all knots and flavours)

    def format_member_files(self, name: str, members: Floats) -> Iterator[tuple[str, str]]:
        """Yield the file name and the text of each new member."""
        line_count, remainder = divmod(members.shape[1], _VALUES_PER_LINE)
        template = (
            (" %15.8E" * _VALUES_PER_LINE + "\n") * line_count
            + " %15.8E" * remainder
            + "\n" * bool(remainder)
        )
        title, header_body = self.header.split("\n", 1)
        for member, values in enumerate(members):
            header = f"{title.rstrip()}, made into member {member} of {name} by pdfreweight\n{header_body}"
            yield get_member_path(name, member).name, header + template % tuple(values.tolist())


def read_grids(stem: Path, n_members: int) -> PdsSet:
    if os.path.exists(extra_path := get_member_path(stem, n_members)):
        raise InputError(f"{extra_path}: the set has more than the {n_members // 2} pairs of the .in file.")
    header, knots, central = _read_member(get_member_path(stem, 0))
    members = [central]
    for path in (get_member_path(stem, member) for member in range(1, n_members)):
        _, member_knots, values = _read_member(path)
        if member_knots != knots or len(values) != len(central):
            raise InputError(
                f"{path}: the knots or flavours are not those of member 0. Give the members of one set."
            )
        members.append(values)
    return PdsSet(stem, header, np.array(members))


def _read_member(path: Path) -> tuple[str, list[str], Floats]:
    text = read_text(path)
    table = _TABLE_HEADING.search(text)
    sizes = table and _KNOT_COUNTS.search(text, 0, table.start())
    if not table or not sizes:
        raise InputError(
            f"{path}: this is not a .pds file: it lacks 'NX, NT' or 'Parton Distribution Table'."
        )
    cells = text[table.end() :].split()
    values = parse_finite_numbers(cells, str(path))
    # The position of the flavour counts in the header differs between CTEQ's releases, so they are not read.
    knot_count = (int(sizes[1]) + 1) * (int(sizes[2]) + 1)
    if not cells or len(cells) % knot_count:
        raise InputError(
            f"{path}: {len(cells)} values do not fill {knot_count} knots. Check that it is complete."
        )
    return text[: table.end()], text[sizes.start() : table.start()].split(), values
