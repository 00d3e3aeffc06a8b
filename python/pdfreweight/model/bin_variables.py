"""The variables that the columns of bins describe: intervals, numbers or text."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.model.records import Bins

type Edges = tuple[Floats, ...]  # (low, high) of intervals, or (value,) of points

_EDGE_SUFFIXES = ("low", "high"), ("min", "max"), ("lo", "hi"), ("lower", "upper"), ("left", "right")


def get_bin_edges(columns: Bins) -> dict[str, tuple[str, str]]:
    """Map each variable to the names of its low and high edge columns. An unpaired column is both."""
    unpaired, variables = {name.lower(): name for name in columns}, {}
    for name in columns:
        for low, high in _EDGE_SUFFIXES:
            high_name = name.lower().removesuffix(low) + high
            if name.lower().endswith(low) and name.lower() in unpaired and high_name in unpaired:
                variables[name[: -len(low)].rstrip("_ ") or "bin"] = (
                    unpaired.pop(name.lower()),
                    unpaired.pop(high_name),
                )
    for name in columns:
        stem = name[:-1].rstrip("_ ")
        keys = name.lower(), f"{name[:-1].lower()}2"
        is_pair = name.endswith("1") and stem not in variables and all(key in unpaired for key in keys)
        if is_pair and _are_numbered_edges(stem, columns[name], columns[unpaired[keys[1]]]):
            variables[stem] = unpaired.pop(keys[0]), unpaired.pop(keys[1])
    return {name: (name, name) for name in unpaired.values()} | variables


def _are_numbered_edges(stem: str, first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether the columns STEM1 and STEM2 bound intervals, as xFitter's eta1 and eta2 do.

    x1 and x2 are the momentum fractions of two beams, and Q2 is a square.
    """
    if stem.lower() in ("", "x", "q") or not (is_numeric(first) and is_numeric(second)):
        return False
    return bool((first < second).any() and not (first > second).any())


def is_numeric(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "fiu"


def parse_open_edges(bins: Bins) -> Bins:
    """`bins` with numbers for edge columns that are text only because of an open interval, such as '>500'."""
    parsed = dict(bins)
    for low, high in get_bin_edges(bins).values():
        for name, limit in ((low, -np.inf), (high, np.inf)):
            if low != high and not is_numeric(bins[name]):
                with suppress(ValueError):
                    parsed[name] = np.array([_parse_edge(str(cell), limit) for cell in bins[name].tolist()])
    return parsed


def _parse_edge(text: str, limit: float) -> float:
    """`limit` is -inf for a low edge and inf for a high one. Raises `ValueError` for other text."""
    text = text.strip("$ ").lower()
    if re.fullmatch(r"[+-]?(\N{INFINITY}|\\infty|\.inf)|overflow|underflow|open|-*", text):
        return limit
    above, below = ">\N{GREATER-THAN OR EQUAL TO}", "<\N{LESS-THAN OR EQUAL TO}"
    number = float(text.lstrip(f"{above}{below}= ").removesuffix("+"))
    is_open = (text[0] in above or text.endswith("+")) if limit > 0 else text[0] in below
    return limit if is_open else number


def get_numeric_variables(bins: Bins) -> dict[str, Edges]:
    """By lower-case name, without the number of the table."""
    bins = parse_open_edges(bins)
    numeric = {
        name: column for name, column in bins.items() if is_numeric(column) and name.lower() != "table"
    }
    return {
        name.lower(): tuple(bins[column].astype(float, copy=False) for column in dict.fromkeys(columns))
        for name, columns in get_bin_edges(numeric).items()
    }


def compute_bin_widths(bins: Bins) -> dict[str, Floats]:
    """The widths in each variable, and their product. They are NaN where a bin is open or a point."""
    widths = {}
    for name, edges in get_numeric_variables(bins).items():
        if len(edges) == 2:
            is_bounded = np.isfinite(edges[0]) & np.isfinite(edges[1]) & (edges[1] > edges[0])
            widths[name] = np.where(is_bounded, edges[1], np.nan) - edges[0]
    if len(widths) > 1:
        widths[" times ".join(widths)] = np.prod(list(widths.values()), axis=0)
    return widths


def normalise_label(label: object) -> str:
    """One spelling for 'W+', 'w_plus' and '$W^{+}$', and one for the numbers 1, 1.0 and '1'."""
    text = str(label).lower().replace("\N{MINUS SIGN}", "-")
    with suppress(ValueError):
        return f"{float(text) + 0:.6g}"
    text = re.sub(r"\\(mathrm|text|rm)\b|[\s_^${}\\]", "", text)
    return text.replace("plus", "+").replace("minus", "-")
