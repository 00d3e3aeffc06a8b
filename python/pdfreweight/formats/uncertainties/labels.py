"""Classification of an uncertainty by the tokens of its label."""

from functools import lru_cache
from typing import NamedTuple

from pdfreweight.formats.uncertainties.units import ABSOLUTE, RELATIVE, split_unit
from pdfreweight.model.label_tokens import make_word_set, split_label

STATISTICAL, TOTAL, SUM = "statistical", "total", "sum of systematics"
UNSPECIFIED = "unspecified"  # 'error': the total, or any part of it
UNCORRELATED, CORRELATED, MULTIPLICATIVE, IGNORE = "uncorrelated", "correlated", "multiplicative", "ignore"

SUM_TOKENS = make_word_set("total overall combined comb sum summed full all quad quadrature")
UNCERTAINTY_TOKENS = make_word_set("err sigma delta std stddev stdev sd")
_FILLER_TOKENS = UNCERTAINTY_TOKENS | make_word_set(
    "exp abs rel data value fully bin point to by and pm only the of on in dev symmetric asymmetric cl"
)
_SIMULATION_TOKENS = make_word_set("mc monte carlo sim simulation simulated")
_NORMALISATION_MODIFIERS = make_word_set("sys int integrated overall global total cor")
# 'uncorrelated between channels' does not refer to bins, and 'JES uncorrelated' is a component of the JES.
_RESTRICTION_TOKENS = make_word_set(
    "between across among part partly partial partially not non anti year years jes"
)
_EXCLUSION_TOKENS = make_word_set("excl excluding except without wo w no incl including with")
# These may follow the letter d or e without a separator: dstat, ey.
_PREFIXED_TOKENS = {(word,) for word in make_word_set("stat sys total uncor cor lumi y value data")}


class Label(NamedTuple):
    name: str  # without the unit
    unit: str  # as `parse_unit` returns it
    tokens: tuple[str, ...]
    kind: str | None  # `None` if the tokens do not determine it

    @property
    def subject_tokens(self) -> frozenset[str]:
        """What the uncertainty is due to: {'jes'} for 'total JES syst. error'."""
        return frozenset(self.tokens) - _FILLER_TOKENS - SUM_TOKENS - {"sys"}

    @property
    def is_numbered(self) -> bool:
        return any(map(str.isdigit, self.tokens))


@lru_cache(maxsize=4096)
def parse_label(text: str) -> Label:
    name, unit = split_unit(text)
    tokens = split_label(name)
    if tokens and tokens[0][0] in "de" and (split := split_label(tokens[0][1:])) in _PREFIXED_TOKENS:
        tokens = (tokens[0][0], *split, *tokens[1:])
    kind = _classify_tokens(tokens, name)
    # 'RelativeFSR' names a component of the jet energy scale, and is absolute.
    if kind and not unit and "rel" in tokens:
        unit = RELATIVE
    return Label(name, unit or (ABSOLUTE if kind and "abs" in tokens else ""), tokens, kind)


def _classify_tokens(tokens: tuple[str, ...], name: str) -> str | None:
    """The tests are strict: 'statNP3-jes' is not statistical, and 'NP corr' is a correction."""
    if len(tokens) > 1 and tokens[0] in ("d", "e", "u", "s") and name[0].islower():  # not 'DY', for Drell-Yan
        tokens = ("err", *tokens[1:])
    # 'total excl. lumi' is a total.
    end = next((index for index, token in enumerate(tokens) if token in _EXCLUSION_TOKENS), len(tokens))
    if "lumi" in tokens[end:] and not SUM_TOKENS.union(["sys"]).isdisjoint(tokens[:end]):
        tokens = tokens[:end]
    is_numbered = any(map(str.isdigit, tokens))
    words = {token for token in tokens if not token.isdigit()} - _FILLER_TOKENS - {"percent"}
    words -= {"y"} if len(tokens) > 1 and tokens[:2] != ("sys", "y") else set()  # y_err, dy
    subject = words - SUM_TOKENS
    if subject and subject <= {"stat", "poisson", "counting"}:
        return STATISTICAL
    if subject == {"sys", "stat"} and name.lower().startswith("sys,"):  # HEPData's prefix of any systematic
        return UNCORRELATED
    if subject - {"lumi"} == {"stat", "sys"} or (words and not subject):
        return TOTAL
    if subject == {"sys"}:
        return None if is_numbered else SUM  # sys_1 is a component
    if not words:
        is_uncertainty = not UNCERTAINTY_TOKENS.isdisjoint(tokens) or tokens == ("exp",)
        if tokens[:3] == ("point", "to", "point"):
            return UNCORRELATED
        return UNSPECIFIED if is_uncertainty and not is_numbered else None
    if not _RESTRICTION_TOKENS.isdisjoint(words):
        return None
    if words - _NORMALISATION_MODIFIERS in ({"lumi"}, {"norm"}, {"lumi", "norm"}):
        return MULTIPLICATIVE
    if "lumi" in words:
        return None
    if "uncor" in words or subject - _SIMULATION_TOKENS - {"sys"} == {"stat"}:
        return UNCORRELATED
    if subject - {"sys"} == {"cor"} or ("cor" in words and "correlated" in name.lower()):
        return CORRELATED
    return None
