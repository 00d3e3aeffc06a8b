"""Factors that multiply the predictions: a table with a row per point, or NNPDF's C factors."""

import re
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.files import Floats, PathLike, read_head, read_text
from pdfreweight.formats.numerals import is_number, parse_number
from pdfreweight.formats.table import Table, is_index_sequence, read_table
from pdfreweight.formats.uncertainties.labels import UNCORRELATED
from pdfreweight.formats.uncertainties.units import RELATIVE, RELATIVE_SCALES
from pdfreweight.model.records import Bins

_FACTOR_NAME = r"(n*lo|qcd|ewk?)*([kc](f|fac|fact|factors?)?|factors?)(n*lo|qcd|ewk?)*"
_UNCERTAINTY_NAME = r"err|unc|sigma|delta|stat|sys|^d[kc]"
_REMEDY = "Give the K factors as one column, or name their column 'k' in a header."


class KFactors(NamedTuple):
    values: Floats
    bins: Bins
    errors: Floats | None = None  # (1 + systematics, rows), absolute: uncorrelated, then correlated


def read_k_factors(path: PathLike, with_errors: bool = False) -> KFactors:
    path = Path(path)
    if read_head(path, 100).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"***"):
        columns = _read_c_factors(path, with_errors)
        return KFactors(columns[0], {}, columns[1:] if with_errors else None)
    table = read_table(path, lambda names: not any(map(is_number, names)))
    factor_column, bin_columns = _find_named_columns(table) if table.names else _find_unnamed_columns(table)
    bins = {name: table.parse_labels(column) for name, column in bin_columns.items()}
    factors = table.parse_matrix([factor_column])[0]
    if not with_errors:
        return KFactors(factors, bins)
    return KFactors(factors, bins, _parse_errors(table, factors, {factor_column, *bin_columns.values()}))


def _parse_errors(table: Table, factors: Floats, other_columns: set[int]) -> Floats:
    """An uncertainty is uncorrelated, like that of a Monte Carlo integration, unless its header says not."""
    uncorrelated: list[Floats] = []
    correlated: list[Floats] = []
    for index, name in enumerate(table.names):
        column = parse_column_name(name)
        tokens = set(column.label.tokens)
        is_uncertainty = column.treatment or "cor" in tokens or re.search(_UNCERTAINTY_NAME, name.lower())
        if index in other_columns or not is_uncertainty:
            continue
        if not tokens.isdisjoint({"up", "down", "plus", "minus", "low", "high"}) or re.search(r"[+-]$", name):
            raise table.make_error(
                f"the column '{name}' is one side of an uncertainty. Give a symmetric one."
            )
        if not column.treatment and "sys" in tokens and tokens.isdisjoint({"cor", "uncor"}):
            raise table.make_error(
                f"the column '{name}' may be correlated or not. Add ':A' to its name if it is, or else ':U'."
            )
        if (unit := column.label.unit) == RELATIVE:
            raise table.make_error(f"the column '{name}' is relative. Add [%] or [fraction] to its name.")
        errors = table.parse_column(index, percent_of=factors)
        if unit in RELATIVE_SCALES:
            errors = np.where(table.parse_cells(index)[1], errors, RELATIVE_SCALES[unit] * factors * errors)
        is_correlated = column.treatment != UNCORRELATED if column.treatment else "cor" in tokens
        if not is_correlated:
            table.check_cells(errors >= 0, index, "is a negative uncertainty.")
        (correlated if is_correlated else uncorrelated).append(errors)
    if not uncorrelated and not correlated:
        raise table.make_error(
            "`theory_errors=k-factors` needs the uncertainties of the K factors. Give them in a column "
            "named 'error', under a header."
        )
    return np.array([reduce(np.hypot, uncorrelated, np.zeros(len(factors))), *correlated])


def _read_c_factors(path: Path, with_errors: bool) -> Floats:
    """A header between two lines of asterisks, and then a factor and its uncertainty for each point."""
    factors, rule_count, column_count = [], 0, 1 + with_errors
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.lstrip().startswith("***"):
            rule_count += 1
        elif rule_count > 1 and (cells := line.partition("#")[0].split()):
            is_valid = column_count <= len(cells) <= 2 and all(map(is_number, cells))
            if not is_valid or not np.isfinite(row := [*map(parse_number, cells[:column_count])]).all():
                raise InputError(f"{path}, line {number}: expected a finite C factor and its uncertainty")
            factors.append(row)
    if not factors:
        raise InputError(f"{path}: no C factors follow a second line of asterisks, which ends the header")
    return np.array(factors).T


def _find_named_columns(table: Table) -> tuple[int, dict[str, int]]:
    """The column of the factors, and those of the bins by name."""
    columns = [parse_column_name(name) for name in table.names]
    words = [re.sub(r"[\W_]", "", name.lower()) for name in table.names]
    named = [j for j, word in enumerate(words) if re.fullmatch(_FACTOR_NAME, word)]
    bins = [j for j, column in enumerate(columns) if column.role is Role.BIN and j not in named]
    candidates = named or [
        j for j, word in enumerate(words) if j not in bins and not re.search(_UNCERTAINTY_NAME, word)
    ]
    if len(candidates) != 1:
        raise table.make_error(f"the columns {table.names} do not identify one K factor. {_REMEDY}")
    if "%" in (name := table.names[candidates[0]]):
        raise table.make_error(f"the column '{name}' is in percent. Give factors, such as 1.05.")
    return candidates[0], {columns[j].name: j for j in bins}


def _find_unnamed_columns(table: Table) -> tuple[int, dict[str, int]]:
    """Without a header, the factor is the only column that is neither a row index nor a bin edge."""
    if len(table.columns) == 1:
        return 0, {}
    matrix = table.parse_matrix(range(len(table.columns)))
    if len(matrix) == 2 and len(table.rows) > 2 and is_index_sequence(matrix[0]) and (matrix[1] > 0.2).all():
        return 1, {}
    low_columns = [j for j in (0, 1) if len(matrix) == 3 and _are_bin_edges(matrix[j], matrix[j + 1])]
    if len(low_columns) != 1:
        raise table.make_error(
            f"without a header, any of the {len(matrix)} columns may be the factor. {_REMEDY}"
        )
    (low,) = low_columns
    return 0 if low else 2, {"bin_low": low, "bin_high": low + 1}


def _are_bin_edges(low: Floats, high: Floats) -> bool:
    """Most bins share an edge with the next one, or equal it, as in the outer of two variables."""
    shares_edge = (high[:-1] == low[1:]) | (low[:-1] == high[1:])
    is_equal = (low[:-1] == low[1:]) & (high[:-1] == high[1:])
    is_ascending = len(low) > 2 and (high[:-1] <= low[1:]).all()
    is_tiled = shares_edge.any() and (shares_edge | is_equal).mean() >= 0.5
    return bool((low < high).all() and (is_ascending or is_tiled))
