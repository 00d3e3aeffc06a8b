"""Recognising the columns of a plain table that are not uncertainties, from their names and numbers.

Real systematics have arbitrary names, so a column is one unless there is evidence to the contrary.
"""

from typing import NamedTuple

import numpy as np

from pdfreweight.formats.column_names import EDGE_WORDS, VARIABLE_WORDS, Column
from pdfreweight.formats.files import Floats
from pdfreweight.formats.table import Table
from pdfreweight.formats.uncertainties.labels import UNCERTAINTY_TOKENS
from pdfreweight.formats.uncertainties.side_names import list_side_readings
from pdfreweight.formats.uncertainties.units import RELATIVE_SCALES, get_conversion_factor, is_energy_unit
from pdfreweight.model.label_tokens import make_word_set

PREDICTION, FACTOR, COUNT, PULL, BIN = "a prediction", "a correction factor", "a count", "a pull", "a bin"

_DECLARING_TOKENS = UNCERTAINTY_TOKENS - {"sigma"} | {"sys", "stat", "uncor", "source", "shift"}
# Words that name such a quantity, and hardly ever a systematic.
_QUANTITY_WORDS = {
    word: quantity
    for quantity, words in {
        PREDICTION: "theory theo th theor theoretical pred predicted prediction predictions nlo nnlo nnnlo",
        FACTOR: "k kf kfac kfact kfactor kfactors cfac cfactor factor correction corrections weight ratio",
        COUNT: """n nev nevt nevts nevent nevents evts events count counts entries nentries yield nobs ndata
            nsel nsig nsignal nbkg ncand candidates flag""",
        PULL: "pull pulls residual residuals resid chi chisq chisquare significance nsigma zscore pvalue",
    }.items()
    for word in words.split()
}
# Words that name a systematic as often as the quantity itself.
_MODEL_WORDS = make_word_set(
    "mc sm model fit expected qcd pqcd pythia herwig sherpa powheg madgraph mcfm fewz nnlojet"
)
_FACTOR_WORDS = make_word_set("acc acceptance eff efficiency purity stability np ew ewk had qed sf")
_DIFFERENCE_WORDS = make_word_set("diff difference dev deviation res tension")
_MIN_POINTS = 3  # for evidence from the numbers alone


class Content(NamedTuple):
    description: str
    is_conclusive: bool


def is_text_column(table: Table, index: int) -> bool:
    """Whether no cell of the column starts like a number, as an invalid number does."""
    cells = table.columns[index]
    return cells.dtype == object and not any(cell.lstrip(" \"'+-.<>~(")[:1].isdigit() for cell in cells)


def identify_content(column: Column, numbers: Floats, values: Floats, value_unit: str) -> Content | None:
    """What `column` holds or may hold other than an uncertainty, or `None`. Invalid cells are NaN."""
    tokens = [token for token in column.label.tokens if not token.isdigit()]
    if not tokens or not _DECLARING_TOKENS.isdisjoint(tokens):
        return None
    if is_energy_unit(column.label.unit) and column.label.unit != value_unit:
        return Content(BIN, is_conclusive=True)
    numbers = numbers * (get_conversion_factor(column.label.unit, value_unit) or 1)
    is_valid = np.isfinite(numbers) & np.isfinite(values) & (values != 0)
    numbers, values = numbers[is_valid], values[is_valid]
    named_quantities = [_QUANTITY_WORDS[word] for word in _select_naming_words(column, tokens)]
    if column.label.unit in RELATIVE_SCALES or len(numbers) == 0:
        return Content(named_quantities[0], is_conclusive=False) if named_quantities else None
    with np.errstate(all="ignore"):
        ratios = numbers / values
        is_like_values = bool(np.mean((ratios > 0.5) & (ratios < 2)) >= 0.8)
        if is_like_values and (PREDICTION in named_quantities or not _MODEL_WORDS.isdisjoint(tokens)):
            return Content(PREDICTION, is_conclusive=True)
        for quantity in named_quantities:
            if (quantity == PULL and _is_pull(tokens, numbers)) or (quantity == COUNT and _is_count(numbers)):
                return Content(quantity, is_conclusive=True)
            if quantity == FACTOR and ((numbers > 0.5) & (numbers < 2.5)).all():
                # An uncertainty of a factor would follow the values.
                return Content(quantity, is_conclusive=_is_independent_of_values(numbers, values))
        if named_quantities:
            return Content(named_quantities[0], is_conclusive=False)
        description = _identify_from_numbers(tokens, numbers, values, is_like_values)
    return Content(description, is_conclusive=False) if description else None


def _select_naming_words(column: Column, tokens: list[str]) -> list[str]:
    """The words that name the quantity: 'theory_scale' is a systematic, but 'k_NNLO' is a factor."""
    words = [word for word in column.words if not word.isdigit()] or tokens
    first, last = tokens[0], words[-1]
    if len(tokens) == 1:
        is_first_decisive = first in _QUANTITY_WORDS and (len(first) > 2 or len(column.words) == 1)  # not k1
    else:
        is_first_decisive = first in ("k", "n") or _QUANTITY_WORDS.get(first) in (COUNT, PULL)
        is_first_decisive |= first.startswith("kf") and first in _QUANTITY_WORDS
    return [first] * is_first_decisive + [last] * (last in _QUANTITY_WORDS and len(last) > 2)


def _identify_from_numbers(tokens: list[str], numbers: Floats, values: Floats, is_like_values: bool) -> str:
    if len(numbers) < _MIN_POINTS:
        return ""
    if len(tokens) == 1 and tokens[0] in _DIFFERENCE_WORDS and numbers.min() < 0 < numbers.max():
        return PULL
    if is_like_values:
        return f"{PREDICTION}, as it is close to the values"
    if np.mean(abs(numbers) > 2 * abs(values)) >= 0.8:
        return "something other than an uncertainty, as it exceeds the values"
    is_named_correction = "cor" in tokens and not _FACTOR_WORDS.isdisjoint(tokens)  # np_corr
    if is_named_correction and ((numbers > 0.5) & (numbers < 1.5)).all():
        return FACTOR
    if numbers.min() > 0 and numbers.min() < numbers.max() and _is_independent_of_values(numbers, values):
        is_near_one = numbers.min() > 0.7 and numbers.max() < min(2, 1.4 * numbers.min())
        is_named_factor = not _FACTOR_WORDS.isdisjoint(tokens) and numbers.min() > 0.2 and numbers.max() < 2
        if is_near_one or is_named_factor:
            return f"{FACTOR}, as it does not scale with the values"
    return ""


def _is_pull(tokens: list[str], numbers: Floats) -> bool:
    """Whether the name leaves no doubt: 'residual' and 'chi2_cut' may also be systematics."""
    if "pull" in tokens or "pulls" in tokens:
        return True
    return len(tokens) == 1 and (not tokens[0].startswith("resid") or bool(numbers.min() < 0 < numbers.max()))


def _is_count(numbers: Floats) -> bool:
    return bool(((numbers >= 0) & (numbers == numbers.round())).all())


def _is_independent_of_values(numbers: Floats, values: Floats) -> bool:
    """Whether the positive `numbers` vary much less than `values`, which span at least a factor of 3."""
    value_range = np.log(abs(values).max() / abs(values).min())
    return bool(value_range > np.log(3) and np.log(numbers.max() / numbers.min()) < 0.3 * value_range)


def may_be_systematic(column: Column, numbers: Floats, values: Floats) -> bool:
    """Whether a column named like a bin is a systematic, as 'ID' or 'mass' is if it follows the values."""
    if column.words not in (("id",), ("mass",), ("energy",)) or len(values) < _MIN_POINTS:
        return False
    with np.errstate(all="ignore"):
        ratios = abs(numbers / values)
        return bool(ratios.max() < min(0.3, 10 * ratios.min())) and not _is_count(numbers)


def describe_name_ambiguity(column: Column, rule_unit: str | None = None) -> str | None:
    """What else the name of an unpaired `column` may mean than a whole uncertainty."""
    words, name = column.words, column.label.name
    if not words:
        return None
    for side in list_side_readings(name):
        is_word = side.marker in (words[0], words[-1], column.label.tokens[-1]) and side.marker != "do"
        if side.is_explicit and (is_word or name[-1] == side.marker):
            return "one side of an asymmetric uncertainty, without the other"
    if column.label.kind:
        return None
    if "rel" in words and not (rule_unit or column.label.unit):
        return f"a relative uncertainty (then give '{column.name}=percent' or '{column.name}=fraction')"
    if words[-1].endswith("stat") or any(
        word in ("stat", "total") or word.startswith("uncor") for word in words
    ):
        return "an uncorrelated or a total uncertainty"
    last_word = words[-2] if len(words) > 1 and words[-1].isdigit() and len(words[-1]) == 1 else words[-1]
    is_edge = last_word in EDGE_WORDS or words[0] in ("min", "max", "bin")
    is_edge = is_edge or any(last_word.endswith(edge) for edge in ("min", "max", "low", "high"))
    is_variable = len(words) == 2 and words[0] in VARIABLE_WORDS and len(words[1]) <= 4
    return BIN if (is_edge or is_variable) or words in (("dx",), ("ex",)) else None


def may_be_bin(column: Column) -> bool:
    """Whether a numeric `column` in a table of bins is one."""
    words = column.words
    is_other_quantity = bool(words) and _QUANTITY_WORDS.get(words[-1]) in (PREDICTION, FACTOR)
    if column.resembles_uncertainty or (is_other_quantity and len(words[-1]) > 2):
        return False
    return describe_name_ambiguity(column) in (None, BIN)
