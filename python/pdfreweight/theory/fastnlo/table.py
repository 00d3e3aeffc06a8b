"""Parsing a fastNLO table: its header, its bins and the sequence of its blocks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from pdfreweight._arrays import Floats
from pdfreweight.formats.files import guard_file_read, open_binary
from pdfreweight.theory.fastnlo.additive_block import (
    MAX_ALPHA_S_POWER,
    AdditiveBlock,
    BlockHeader,
    read_additive_block,
)
from pdfreweight.theory.fastnlo.binning import Binning, read_binning
from pdfreweight.theory.fastnlo.lines import LineReader, is_bounded

_MIN_VERSION, _MAX_VERSION = 20000, 26999
_MAX_BLOCK_COUNT = 100
_MAX_UNIT_EXPONENT = 30


class Correction(NamedTuple):
    name: str
    factors: Floats  # (bins,)


@dataclass(frozen=True, eq=False)
class Table:
    source: str
    version: int
    name: str
    unit_exponent: int  # the unit of the publication is 10^-exponent barn
    description: list[str]
    collision_energy: float
    leading_power: int  # of alpha_s
    binning: Binning
    additive_blocks: list[AdditiveBlock] = field(default_factory=list)
    corrections: list[Correction] = field(default_factory=list)
    data_names: list[str] = field(default_factory=list)


# Operators for other options share the table of a file for as long as one of them exists.
_tables_in_use: WeakValueDictionary[tuple[Path, int, int, int], Table] = WeakValueDictionary()


def read_table(path: Path) -> Table:
    with guard_file_read(path):
        status = path.stat()
    key = (path, status.st_ino, status.st_size, status.st_ctime_ns)
    if (table := _tables_in_use.get(key)) is None:
        with open_binary(path, check_size=False) as stream:
            table = _tables_in_use[key] = _parse_table(LineReader(stream, str(path)))
    return table


def _parse_table(lines: LineReader) -> Table:
    lines.read_marker("the start of the table")
    if not _MIN_VERSION <= (version := lines.read_integer("the table version")) <= _MAX_VERSION:
        raise lines.build_unsupported_error(
            f"the table version {version}", "Use a table in the format of fastNLO 2.0 to 2.6"
        )
    name = lines.read_text("the name of the scenario")
    block_count = lines.read_count("theory blocks", 0, _MAX_BLOCK_COUNT)
    lines.read_count("multiplicative blocks")  # they are among the theory blocks
    block_count += lines.read_count("data blocks", 0, _MAX_BLOCK_COUNT)
    for _ in range(4):
        lines.read_text_list("user lines")
    lines.read_marker("the start of the scenario")
    table = Table(
        lines.source,
        version,
        name,
        unit_exponent=_read_unit_exponent(lines),
        description=lines.read_text_list("description lines"),
        collision_energy=lines.read_number("the collision energy"),
        leading_power=lines.read_integer("the power of alpha_s at LO", 0, MAX_ALPHA_S_POWER),
        binning=read_binning(lines),
    )
    for index in range(block_count):
        lines.read_marker(f"the start of block {index + 1} of {block_count}")
        _append_block(lines, table)
    for _ in range(2):
        lines.read_marker("the end of the table")
    lines.check_end()
    return table


def _read_unit_exponent(lines: LineReader) -> int:
    return lines.read_integer("the exponent of the unit", -_MAX_UNIT_EXPONENT, _MAX_UNIT_EXPONENT)


def _append_block(lines: LineReader, table: Table) -> None:
    bin_count = len(table.binning.sizes)
    unit_exponent = _read_unit_exponent(lines)
    is_data, is_multiplicative = lines.read_flag("the data flag"), lines.read_flag("the multiplicative flag")
    contribution_type = lines.read_integer("the type of the contribution")
    lines.read_integer("the order of the contribution")
    scale_format = lines.read_integer("the scale format")
    name = next(filter(None, lines.read_text_list("description lines")), "unnamed")
    lines.read_text_list("lines that name the generator")
    if is_data:
        _read_values_with_uncertainties(lines, bin_count, 2)
        lines.read_lines(lines.read_count("covariance matrices") * bin_count**2, "the covariance matrices")
        table.data_names.append(name)
    elif is_multiplicative:
        start_line, factors = lines.line_number, _read_values_with_uncertainties(lines, bin_count, 1)[:, 0]
        if not is_bounded(factors).all():
            raise lines.build_error(
                "a factor of this multiplicative block is out of range or not a number", start_line
            )
        table.corrections.append(Correction(name, factors))
    else:
        header = BlockHeader(unit_exponent, contribution_type, scale_format, name)
        table.additive_blocks.append(read_additive_block(lines, header, bin_count, table.version))


def _read_values_with_uncertainties(lines: LineReader, bin_count: int, value_count: int) -> Floats:
    """For each bin, `value_count` values and then both sides of each uncertainty."""
    uncertainty_count = sum(len(lines.read_text_list("uncertainties")) for _ in range(2))
    column_count = value_count + 2 * uncertainty_count
    return lines.read_lines(bin_count * column_count, "the values of the bins").reshape(bin_count, -1)
