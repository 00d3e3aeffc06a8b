"""Splitting column names and uncertainty labels into tokens, with one spelling for each common word."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

# Each entry is a token followed by its other spellings.
_SYNONYMS = """
stat stats statistic statistics statistical statist
sys syst systs systematic systematics
uncor uncorr uncorrel uncorrelated
cor corr correl correlated
total tot
err errs error errors unc uncs uncert uncertainty uncertainties
sigma sig \N{GREEK SMALL LETTER SIGMA}
delta \N{GREEK SMALL LETTER DELTA}
lumi lum lumin luminosity
norm normalisation normalization normal
exp expt experimental
abs absolute
rel relative frac fractional
percent pct percentage perc
value val values
up upward upwards
down dn dw dwn downward downwards
plus
minus
low lo lower
high hi upper
min
max
bin bins
data
mc
and oplus
overall
"""
_SPELLINGS = {word: line.split()[0] for line in _SYNONYMS.splitlines() for word in line.split()}
_MAX_COMPOUND_LENGTH = 40
_MARKUP = frozenset({"rm", "mathrm", "text", "textrm", "mathit", "mathbf", "mbox", "bf", "it", "scriptsize"})
# A run of lower-case letters with its capital, an acronym, or a number: JESUp2016 gives JES, Up, 2016.
_WORD = re.compile(
    r"[A-Z]{2,}+(?=(?:up|down|dn|plus|minus)(?![a-z]))|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+"
)

# Words that any experiment may use for a systematic uncertainty of its own.
_GENERIC_WORDS = """
int integrated global common shared other others misc extra add additive mult multiplicative source src shift
nuisance np param parameter par beta eig eigen eigenvector ev comp component var variation theory th theo
jes jer jec jms jmr jvt jet jets energy scale resolution res calib calibration met etmiss pileup pile pu
trigger trig eff efficiency efficiencies sf id identification iso isolation reco reconstruction selection
lepton lep electron el ele muon mu tau photon momentum charge track tracking vertex tag tagging btag btagging
background backgrounds bkg bkgd bg qcd ewk ew top fake fakes multijet signal unfold unfolding acceptance acc
model modelling modeling generator gen shower ps hadronisation hadronization had fsr isr qed rad radiative
pdf alphas beam detector det flux polarisation polarization pol target br branching ratio shape correction of
"""
_GENERIC_TOKENS = frozenset([*_SPELLINGS.values(), *_GENERIC_WORDS.split()])


def make_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def iterate_words(label: str) -> Iterator[tuple[str, int]]:
    """Each word or number of `label` in lower case, with the index of its end."""
    return ((match[0].lower(), match.end()) for match in _WORD.finditer(label))


@lru_cache(maxsize=2**16)  # above the number of systematics of a global fit
def split_label(label: str) -> tuple[str, ...]:
    """The lower-case words and numbers of `label`: 'StatErr', 'staterr' and 'Stat. unc.' give (stat, err)."""
    words = [word.lower() for word in _WORD.findall(label)]
    return tuple(token for word in words if word not in _MARKUP for token in _split_compound(word) or [word])


@lru_cache(maxsize=4096)
def _split_compound(word: str) -> tuple[str, ...]:
    """The tokens that spell all of `word`, or () if there are none: 'state' does not contain 'stat'."""
    if word in _SPELLINGS:
        return (_SPELLINGS[word],)
    for length in range(len(word) - 2, 1, -1) if len(word) <= _MAX_COMPOUND_LENGTH else ():
        if word[:length] in _SPELLINGS and (remainder := _split_compound(word[length:])):
            return (_SPELLINGS[word[:length]], *remainder)
    return ()


def is_generic_name(name: str) -> bool:
    """Whether unrelated experiments may both call a systematic `name`: 'lumi' or 'JES_1', not 'ATLASLUMI11'.

    Numbers and single letters, such as a year or an index, do not identify an experiment, except H1 and D0.
    """
    tokens = split_label(name)
    if not {("h", "1"), ("d", "0")}.isdisjoint(pairwise(tokens)):
        return False
    return all(len(token) == 1 or token.isdigit() or _is_generic_word(token) for token in tokens)


def _is_generic_word(word: str) -> bool:
    """Whether `word` is generic, or two generic words without a separator, such as 'jeserr'."""
    parts = ((word[:length], word[length:]) for length in range(2, min(len(word), _MAX_COMPOUND_LENGTH) - 1))
    return word in _GENERIC_TOKENS or any(
        all(_SPELLINGS.get(part, part) in _GENERIC_TOKENS for part in pair) for pair in parts
    )
