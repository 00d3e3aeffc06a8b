"""Parsing one cell that holds a value with its uncertainties, such as '262 +- 4 (stat) +5 -3 (syst)'."""

import re
from typing import NamedTuple

from pdfreweight.formats.latex_text import POWER_OF_TEN, convert_latex
from pdfreweight.formats.numerals import MAGNITUDE, PLUS_MINUS

MAX_CELL_LENGTH = 1_000

_SIZE = rf"{MAGNITUDE}(?: ?%)?"
_SHIFT = rf"(?:[+-] ?{_SIZE}|0(?:\.0*+)?(?!\d))"
_VALUE = re.compile(rf"[+-]?{MAGNITUDE}")
_TERM = re.compile(
    rf" ?(?:(?P<sign>{PLUS_MINUS}) ?(?P<size>{_SIZE})"
    rf"|\( ?{PLUS_MINUS} ?(?P<enclosed_size>{_SIZE}) ?\)"
    rf"|\^ ?(?P<up>{_SHIFT}) ?_ ?(?P<down>{_SHIFT})"
    rf"|_ ?(?P<first_down>{_SHIFT}) ?\^ ?(?P<second_up>{_SHIFT})"
    rf"|(?P<open>\( ?)?(?P<first>[+-] ?{_SIZE}) ?[/,;]? ?(?P<second>[+-] ?{_SIZE})(?(open) ?\))"
    r"|(?<! )\((?P<digits>\d++)\)|\((?P<decimal>\d++\.\d++)\))"
    r"(?: ?_? ?[(\[](?P<tag>[A-Za-z][^()\[\]]*+)[)\]]"
    r"|(?: ?_| ?(?=(?i:stat|sys|lumi|uncor|cor|tot|exp|theo)))(?P<bare_tag>[A-Za-z][A-Za-z.]*+))?"
)
_UNIT = re.compile(
    r"(?<=[\d).\]a-z]) [(\[]?((?:[munpfa\N{MICRO SIGN}]b|[kMGT]eV)(?![a-z])[^ ()\[\]]*+)[)\]]?$"
)
_EXPONENT = re.compile(rf"(?:{POWER_OF_TEN}|(?<=\)) ?[eE]([+-]?\d{{1,3}}))$")


class Term(NamedTuple):
    tag: str
    up: str
    down: str | None = None  # None if symmetric


class UncertainValue(NamedTuple):
    value: str  # empty if the cell holds only an uncertainty
    terms: list[Term]
    unit: str


def parse_uncertain_value(cell: str) -> UncertainValue | None:
    """The numbers of `cell` as text, with a common exponent applied; or `None` for any other syntax."""
    if len(cell) > MAX_CELL_LENGTH:
        return None
    has_markup = any(mark in cell for mark in "\\${")
    text = convert_latex(cell) if has_markup else " ".join(cell.split())
    text = text.replace("\N{EN DASH}", "-")
    if unit := _UNIT.search(text):
        text = text[: unit.start()]
    exponent = 0
    if factor := _EXPONENT.search(text):
        text, exponent = text[: factor.start()], int(factor[1] or factor[2])
        if not text.endswith(")"):  # the factor may apply to the last number alone
            return None
    if text.startswith("(") and text.endswith(")") and _VALUE.match(text, 1):
        text = text[1:-1].strip()

    # In '+4 -3', the first number is no value.
    value = None if _TERM.fullmatch(text) else _VALUE.match(text)
    value_text, position, terms = value[0] if value else "", value.end() if value else 0, []
    while position < len(text):
        if not (match := _TERM.match(text, position)) or not (term := _parse_term(match, value_text)):
            return None
        terms.append(
            Term(term.tag, _scale_number(term.up, exponent), term.down and _scale_number(term.down, exponent))
        )
        position = match.end()
    return UncertainValue(_scale_number(value_text, exponent), terms, unit[1] if unit else "")


def _parse_term(match: re.Match[str], value: str) -> Term | None:
    tag = (match["tag"] or match["bare_tag"] or "").strip(" .")
    if size := match["size"] or match["enclosed_size"] or match["decimal"]:
        return Term(tag, f"-{size}" if match["sign"] == "\N{MINUS-OR-PLUS SIGN}" else size)
    if digits := match["digits"]:  # in units of the last digit of the value
        mantissa, exponent = _split_exponent(value)
        decimal_count = len(mantissa.replace(",", ".").partition(".")[2])
        return Term(tag, _scale_number(digits, exponent - decimal_count)) if value else None
    if match["first"] and "+" not in (match["first"][0], match["second"][0]):
        return None  # a date or a label, such as 2016-05-03
    up = match["up"] or match["second_up"] or match["first"]
    down = match["down"] or match["first_down"] or match["second"]
    return Term(tag, up.replace(" ", ""), down.replace(" ", ""))


def _split_exponent(number: str) -> tuple[str, int]:
    mantissa, _, exponent = number.lower().replace("d", "e").partition("e")
    return mantissa, int(exponent or 0)


def _scale_number(number: str, exponent: int) -> str:
    """Multiply `number` by 10**`exponent` without rounding. A percentage is relative, so it stays."""
    if not exponent or not number or number.endswith("%"):
        return number
    mantissa, own_exponent = _split_exponent(number)
    return f"{mantissa}e{own_exponent + exponent}"
