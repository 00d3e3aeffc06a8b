"""Units in labels and comments, and the factor that makes an uncertainty absolute."""

from itertools import pairwise

from pdfreweight.model.label_tokens import split_label

PERCENT, PERMILLE, FRACTION, ABSOLUTE = "percent", "permille", "fraction", "absolute"
RELATIVE = "relative"  # a fraction or a percentage
RELATIVE_SCALES = {PERCENT: 1e-2, PERMILLE: 1e-3, FRACTION: 1.0}

_BARN_EXPONENTS = {"mb": -3, "ub": -6, "mub": -6, "nb": -9, "pb": -12, "fb": -15, "ab": -18}
_ENERGY_UNITS = ("kev", "mev", "gev", "tev")
_UNIT_WORDS = {
    **dict.fromkeys(("%", "percent", "pct", "percentage", "perc", "rel%", "%rel", "relative%"), PERCENT),
    **dict.fromkeys(("\N{PER MILLE SIGN}", "permille", "permil"), PERMILLE),
    **dict.fromkeys(("rel", "relative"), RELATIVE),
    **dict.fromkeys(("frac", "fraction", "fractional"), FRACTION),
    **dict.fromkeys(("abs", "absolute"), ABSOLUTE),
}
_UNIT_SPELLINGS = str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}", "uu", " _.$\\{}[]()")
_SEPARATORS = " _,/$\\{"
_UNIT_PREDECESSORS = frozenset({"", "in", "as", "percent", "unit", "units", *_BARN_EXPONENTS, *_ENERGY_UNITS})
_UNCERTAINTY_TOKENS = frozenset({"err", "stat", "sys", "uncor", "cor", "lumi", "sources", "shifts", "all"})
_DIMENSIONAL_TOKENS = _UNCERTAINTY_TOKENS | {"total", "value", "data", "xsec", "sigma"}


def parse_unit(text: str) -> str:
    """The canonical spelling of the unit `text`, or "" if it is not a known unit."""
    unit = text.lower().strip(" [(").removeprefix("in ").translate(_UNIT_SPELLINGS)
    unit = unit.replace("mathrm", "").replace("text", "").removeprefix("rm")
    if unit in _UNIT_WORDS:
        return _UNIT_WORDS[unit]
    if unit.startswith("%of"):
        return PERCENT
    has_power_of_ten = any(power in unit for power in ("10^", "10**", "10-", "1e-", "1e+"))
    is_dimensional = _split_barn_unit(unit)[0] or unit.removeprefix("1/").startswith(_ENERGY_UNITS)
    return unit if is_dimensional or has_power_of_ten else ""


def _split_barn_unit(unit: str) -> tuple[str, str]:
    """('pb', '/gev') for 'pb/gev', and ('', unit) if `unit` does not start with a cross section."""
    for barn in (unit[:2], unit[:3]):
        remainder = unit[len(barn) :]
        if barn in _BARN_EXPONENTS and (not remainder[:1].isalpha() or remainder.startswith(_ENERGY_UNITS)):
            return barn, remainder
    return "", unit


def is_energy_unit(unit: str) -> bool:
    return unit.startswith(_ENERGY_UNITS)


def split_unit(label: str) -> tuple[str, str]:
    """`label` without its unit, and the unit: 'stat [%]', 'stat_pct', '% stat' and 'stat in %' are alike."""
    name, unit = label, ""
    for opening, closing in ("[]", "()"):
        head, _, bracketed = name.rpartition(opening)
        content, is_closed, tail = bracketed.partition(closing)
        if opening in name and is_closed and (bracketed_unit := parse_unit(content)):
            name = head.rstrip(" _") + tail
            unit = bracketed_unit if unit in ("", RELATIVE, ABSOLUTE) else unit
    for sign in "%\N{PER MILLE SIGN}":
        head, has_sign, tail = name.partition(sign)
        last_word = "".join(head.replace("(", " ").replace(",", " ").split()[-1:]).rstrip("\\")
        if has_sign and not last_word.replace(".", "").isdigit():  # 'lumi 2.5%' states a size
            return (head.rstrip(_SEPARATORS).removesuffix(" in") + tail).strip(" _"), _UNIT_WORDS[sign]
    lower_name = name.lower()
    for word in ("percent", "per cent", "pct", "percentage", "perc", "permille"):
        if lower_name.endswith(word) and (head := name[: -len(word)].rstrip(_SEPARATORS)):
            return head.removesuffix(" in").removesuffix("_in"), parse_unit(word)
        if lower_name.startswith((f"{word}_", f"{word} ")):
            return name[len(word) + 1 :], parse_unit(word)
    # 'stat_fb' has a unit, but 'A_fb' and 'norm_pb' do not.
    has_unit_suffix = not unit and name[-3:-2] in ("_", " ", "/") and name[-2:] in ("nb", "pb", "fb")
    if has_unit_suffix and not _DIMENSIONAL_TOKENS.isdisjoint(split_label(name)):
        return name[:-3], name[-2:]
    return name.strip(), unit


def get_conversion_factor(unit: str, value_unit: str) -> float | None:
    """The factor from the absolute `unit` to `value_unit`, or `None` if they are not known to convert."""
    if unit in ("", ABSOLUTE, value_unit):
        return 1.0
    (barn, remainder), (value_barn, value_remainder) = _split_barn_unit(unit), _split_barn_unit(value_unit)
    if not value_unit:
        return None if "10" in unit or "1e" in unit else 1.0
    if barn and value_barn and _simplify_powers(remainder) == _simplify_powers(value_remainder):
        return float(10.0 ** (_BARN_EXPONENTS[barn] - _BARN_EXPONENTS[value_barn]))
    return None


def _simplify_powers(unit: str) -> str:
    """'gev' for '/gev', '*gev**-1' and 'gev^-1'."""
    return "".join(filter(str.isalnum, unit.replace("-1", "").replace("-", "")))


def is_abbreviated_unit(unit: str, value_unit: str) -> bool:
    """Whether `unit` is the cross section that `value_unit` starts with, as 'pb' is for 'pb/gev'."""
    return unit == _split_barn_unit(value_unit)[0]


def mentions_relative_uncertainties(text: str) -> bool:
    """Whether the comment or description `text` may say that uncertainties are not absolute."""
    lower_text = text.lower().replace("\\", "").replace("$", "")
    if not any(word in lower_text for word in ("%", "cent", "pct", "relative", "fraction", "mille")):
        return False
    for sign, word in (("%", " percent "), ("per cent", "percent"), ("per mille", "percent")):
        lower_text = lower_text.replace(sign, word)
    lower_text = lower_text.replace(" as a ", " as ")
    tokens = ["percent" if token == "percents" else token for token in split_label(lower_text)]
    pairs = list(pairwise(["", *tokens]))
    # A percentage after a number states a size or a confidence level, not a unit.
    percent_predecessors = {
        previous for previous, token in pairs if token == "percent" and not previous.isdigit()
    }
    if not percent_predecessors.isdisjoint(_UNIT_PREDECESSORS):
        return True
    if percent_predecessors - {"few", "several", "one", "sub", "the"} and not _UNCERTAINTY_TOKENS.isdisjoint(
        tokens
    ):
        return True
    return any(
        (previous == "rel" and token in _UNCERTAINTY_TOKENS)
        or (previous in ("are", "err") and token == "rel")
        for previous, token in pairs
    )
