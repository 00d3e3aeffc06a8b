"""What the name of a column of a plain table says about its role."""

from enum import Enum
from typing import NamedTuple

from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    UNCERTAINTY_TOKENS,
    UNCORRELATED,
    Label,
    parse_label,
)
from pdfreweight.formats.uncertainties.units import ABSOLUTE, FRACTION, PERCENT, PERMILLE
from pdfreweight.model.label_tokens import make_word_set, split_label


class Role(Enum):
    VALUE = "value"
    UNCERTAINTY = "uncertainty"
    BIN = "bin"


_SUFFIX_TREATMENTS = {"A": CORRELATED, "M": MULTIPLICATIVE, "U": UNCORRELATED, "B": IGNORE}

# Compared with the joined tokens of a name.
_VALUE_NAMES = make_word_set(
    """value data measured measurement measurements observed central centralvalue xsec crosssection
    measuredvalue datavalue"""
)
EDGE_WORDS = make_word_set("low high min max mid mean avg center centre edge width left right bin")
VARIABLE_WORDS = make_word_set(
    """x xbj xf x1 x2 y ystar yboost yz yll yjet z q q2 w2 mu mu2 eta etal etalep etamu rap rapidity ht
    m mass mll mjj mtt mt m12 phi theta costheta sqrts ecm energy bin i id idx index point row label boson
    channel process run year"""
).union(
    [head + tail for head in ("pt", "qt", "et") for tail in ("", "av", "ave", "avg", "z", "jet")],
    [f"bin{digit}" for digit in range(10)],
)
_SYSTEMATIC_TOKENS = UNCERTAINTY_TOKENS | make_word_set("stat sys uncor cor lumi norm source jes jer")


class Column(NamedTuple):
    name: str  # without the suffix, and without a unit such as % that has no dimension
    label: Label
    role: Role | None  # `None` if the name does not determine it
    treatment: str | None  # from the suffix

    @property
    def words(self) -> tuple[str, ...]:
        """The tokens without splitting at capitals, so that 'RelativeStatHF' is one arbitrary name."""
        return split_label(self.label.name.lower())

    @property
    def resembles_uncertainty(self) -> bool:
        has_token = not _SYSTEMATIC_TOKENS.isdisjoint(self.label.tokens)
        is_luminosity = any(word.endswith("lumi") for word in self.label.tokens)  # ATLASLUMI11
        return has_token or is_luminosity or self.label.kind is not None or self.label.unit == PERCENT


def parse_column_name(heading: str) -> Column:
    head, colon, tail = heading.rpartition(":")
    suffix = tail.strip()[:1].upper()
    # A unit may follow the suffix, as in 'lumi:M (%)'.
    has_suffix = colon and suffix in _SUFFIX_TREATMENTS and not parse_label(tail.strip()[1:]).name
    text = (head.rstrip() + tail.strip()[1:]) if has_suffix else heading
    label = parse_label(text)
    name = label.name if label.unit in (PERCENT, PERMILLE, FRACTION, ABSOLUTE) else text.strip()
    if has_suffix:
        return Column(
            name, label, Role.BIN if suffix == "B" else Role.UNCERTAINTY, _SUFFIX_TREATMENTS[suffix]
        )
    return Column(name, label, _infer_role(label), None)


def _infer_role(label: Label) -> Role | None:
    joined_words = "".join(split_label(label.name.lower()))
    if joined_words in _VALUE_NAMES:
        return Role.VALUE
    if label.kind:
        return Role.UNCERTAINTY
    return Role.BIN if _is_bin_name(joined_words) else None


def _is_bin_name(name: str) -> bool:
    """Whether `name` is a kinematic variable, with optional words for an edge before and after it."""
    if name in EDGE_WORDS:
        return True
    while True:
        heads = [name, *(name.removeprefix(edge) for edge in EDGE_WORDS if name.startswith(edge))]
        if any(head.removeprefix("abs") in VARIABLE_WORDS for head in heads):
            return True
        if not (edge := next(filter(name.endswith, (*EDGE_WORDS, "lo", "hi", "lower", "upper")), None)):
            return False
        name = name.removesuffix(edge)
