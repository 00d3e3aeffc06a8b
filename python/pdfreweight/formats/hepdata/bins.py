"""Independent variables as bin columns, named with identifiers that a cut can use."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from pdfreweight.formats.hepdata.table import Axis, Cell, Column, make_unique_name
from pdfreweight.formats.numerals import make_text_array
from pdfreweight.model.measurement import Bins

Position = tuple[float, float] | str  # (low, high), equal for a single number; or a label

_NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)"
_RANGE = re.compile(
    rf"({_NUMBER})(?: ?(--?|to|\N{{EN DASH}}|\N{{EM DASH}}) ?({_NUMBER}))?|([<>])=? ?({_NUMBER})", re.I
)
_YAML_INFINITY_POINT = re.compile(r"\.(?=inf)", re.I)
_REWRITES = (
    (r"\\(math\w\w+|text\w*|rm|it|bf|left|right|big)(?![a-z])", ""),
    (r"\\(?:bar|overline) ?\{?(\w+)\}?", r"\1bar"),
    (r"\\ell", "l"),
    (r"\|([^|]*)\|", r" abs \1 "),
    (r"\*|\\ast", " star "),
    (r"[{}]", ""),
    (r"(?<![a-z])([peh])_ ?t(?![a-z])", r"\1t"),
)


def simplify_name(heading: str) -> str:
    name = heading.lower()
    for pattern, replacement in _REWRITES:
        name = re.sub(pattern, replacement, name)
    name = "_".join(re.findall(r"[a-z0-9]+", name))
    return name if name[:1].isalpha() else f"x{name}"


def parse_position(cell: Cell, has_double_dash: bool = False) -> Position:
    """In '-2.5--1.5' the second hyphen is a sign, unless `has_double_dash` or that reverses the edges."""
    text = f"{cell.low} to {cell.high}" if cell.low and cell.high else cell.value
    text = _YAML_INFINITY_POINT.sub("", text.replace("\N{MINUS SIGN}", "-"))
    if not (match := _RANGE.fullmatch(text)):
        return text
    if match[4]:
        return (-np.inf, float(match[5])) if match[4] == "<" else (float(match[5]), np.inf)
    low, high = float(match[1]), float(match[3] or match[1])
    if match[2] == "--" and not has_double_dash and text[match.end(2)] not in " +-" and low < -high < 0:
        return low, -high
    return low, high


def parse_positions(cells: Sequence[Cell]) -> list[Position]:
    """The positions of one axis. If any cell can only use '--' as a dash, as '0.5--1.5' does, all do."""
    has_double_dash = any(
        (position := parse_position(cell)) == parse_position(cell, True)
        and not isinstance(position, str)
        and position[1] != 0
        for cell in cells
        if "--" in cell.value
    )
    parse_cached = lru_cache(2**12)(partial(parse_position, has_double_dash=has_double_dash))
    return list(map(parse_cached, cells))


def build_bins(axes: Sequence[Axis]) -> Bins:
    bins = {}
    names = {"table"}
    counts: dict[str, int] = {}
    for axis in axes:
        names.add(name := make_unique_name(simplify_name(axis.name), names, counts))
        positions = parse_positions(axis.cells)
        if any(isinstance(position, str) for position in positions):
            bins[name] = make_text_array([cell.value or f"{cell.low}-{cell.high}" for cell in axis.cells])
            continue
        low, high = np.array(positions).T
        if np.array_equal(low, high):
            bins[name] = low
        else:
            low = np.where(np.isinf(low), 0, low) if name.startswith("abs_") else low
            bins[f"{name}_low"], bins[f"{name}_high"] = low, high
    return bins


def build_qualifier_bins(columns: Sequence[Column]) -> Bins:
    """The qualifiers whose values differ between `columns`, as bins with one entry per column."""
    qualifiers = [dict(column.qualifiers) for column in columns]
    common_names = [
        name for name in qualifiers[0] if all(name in table_qualifiers for table_qualifiers in qualifiers)
    ]
    axes = [
        Axis(name, [Cell(table_qualifiers[name]) for table_qualifiers in qualifiers]) for name in common_names
    ]
    return build_bins([axis for axis in axes if len(set(axis.cells)) > 1])


def build_axis_labels(axes: Sequence[Axis], column: Column) -> dict[str, str]:
    """The published headings by simplified name. If two have the same name, the first is used."""
    # Qualifiers are used as panel titles, so their units are omitted.
    pairs = [*((axis.name, axis.heading) for axis in axes), *((name, name) for name, _ in column.qualifiers)]
    value = f"{column.name} [{column.units}]" if column.units else column.name
    labels = {simplify_name(name): heading for name, heading in reversed(pairs)} | {"value": value}
    # The energy of a whole table is not among its bins, but the coverage of the (x, Q2) plane needs it.
    energies = [text for name, text in column.qualifiers if simplify_name(name).startswith("sqrt_s")]
    return labels | ({"collision_energy": energies[0]} if energies else {})
