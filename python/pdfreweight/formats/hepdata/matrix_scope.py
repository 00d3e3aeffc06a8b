"""What a correlation table says about the uncertainties and the points that it covers."""

import re

import numpy as np

from pdfreweight.formats.hepdata.bins import parse_position, simplify_name
from pdfreweight.formats.hepdata.matrix_order import format_position
from pdfreweight.formats.hepdata.table import Cell, Mask, Table
from pdfreweight.model.bin_variables import get_numeric_variables, is_numeric
from pdfreweight.model.label_tokens import split_label
from pdfreweight.model.records import Bins

_EXCLUSION = r"\b(not|no|without|exclud\w*|except|neglect\w*)\b"
_INEQUALITY = r"(?:([-+.\d]+) ?<=? ?)?[^<\d][^<]{0,80}<=? ?([-+.\d]+)[ a-zA-Z]{0,9}"  # 0.5 < |y| < 1


def mentions_systematics(table: Table) -> bool:
    """Whether the most specific text that names an uncertainty names more than the statistical one."""
    column = table.columns[0]
    sentences = re.split(r"[.;]\s", table.description)
    for text in (column.name, *(value for _, value in column.qualifiers), table.name, *sentences):
        words = " ".join(split_label(text))
        words = re.sub(rf"{_EXCLUSION}.*|\bsys (err )?(is|are) (?={_EXCLUSION})", "", words)
        words = re.sub(r"\b(total|full) (?=stat\b|cross|inclusive|phase)", "", words)
        if re.search(r"\b(sys|total|(full|combined|exp|all) err)\b", words):
            return True
        if "stat" in words.split():
            return False
    return False


def find_qualified_points(table: Table, bins: Bins) -> Mask | None:
    """The points in the bin that the qualifiers of `table` name, or `None` if they select none or all."""
    variables = {
        name: [format_position(pair) for pair in zip(edges[0].tolist(), edges[-1].tolist(), strict=True)]
        for name, edges in get_numeric_variables(bins).items()
    } | {
        name.lower(): [_format_qualifier(str(label)) for label in column.tolist()]
        for name, column in bins.items()
        if not is_numeric(column)
    }
    for axis in table.axes:  # a variable that the matrix spans is not one that its qualifiers fix
        variables.pop(simplify_name(axis.name), None)
    masks = []
    for name, value in table.columns[0].qualifiers:
        position, variable = _format_qualifier(value), simplify_name(name)
        candidates = [variables[variable]] if variable in variables else variables.values()
        matches = [mask for positions in candidates if (mask := np.array(positions) == position).any()]
        masks += matches if len(matches) == 1 else []
    selection: Mask = np.all(masks, axis=0)
    return selection if masks and selection.any() and not selection.all() else None


def _format_qualifier(text: str) -> str:
    if match := re.fullmatch(_INEQUALITY, re.sub(r"\\leq?\b", "<", text).replace("$", "").strip()):
        text = f"{match[1] or 0} to {match[2]}"
    position = parse_position(Cell(re.sub(r"(?i)(?<=\d) ?[gt]ev$", "", text)))
    is_upper_limit = isinstance(position, tuple) and position[0] == -np.inf  # '< 0.5' of an absolute value
    return format_position((0.0, float(position[1])) if is_upper_limit else position)
