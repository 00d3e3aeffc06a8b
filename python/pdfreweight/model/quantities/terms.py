"""A parsed expression: a function with a mathtext label, and the arithmetic that combines both."""

import operator
from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from pdfreweight.errors import InputError

type Powers = dict[str, float]


class Precedence(IntEnum):
    SUM = 0
    PRODUCT = 1
    POWER = 2
    ATOM = 3


class Term(NamedTuple):
    """`evaluate` takes `Members` or, if `is_unbound`, a function that looks up a flavour or a channel."""

    evaluate: Callable[[Any], Any]
    label: str  # mathtext, without the dollar signs
    powers: Powers | None  # of units such as "x f" and "GeV"; None for a sum of different ones
    is_unbound: bool = False
    precedence: Precedence = Precedence.ATOM

    def format_operand(self, min_precedence: Precedence) -> str:
        return self.label if self.precedence >= min_precedence else f"({self.label})"


# For each operator: its label, its precedence, and the least precedence of each operand without parentheses.
_NOTATION: dict[Callable[..., Any], tuple[str, Precedence, tuple[Precedence, ...]]] = {
    operator.add: ("{}+{}", Precedence.SUM, (Precedence.SUM, Precedence.SUM)),
    operator.sub: ("{}-{}", Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT)),
    operator.mul: (r"{}\,{}", Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER)),
    operator.truediv: ("{}/{}", Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER)),
    operator.pow: ("{{{}}}^{{{}}}", Precedence.POWER, (Precedence.ATOM, Precedence.SUM)),
    operator.neg: ("-{}", Precedence.SUM, (Precedence.PRODUCT,)),
    operator.pos: ("{}", Precedence.ATOM, (Precedence.ATOM,)),
    np.sqrt: (r"\sqrt{{{}}}", Precedence.ATOM, (Precedence.SUM,)),
    np.abs: ("|{}|", Precedence.ATOM, (Precedence.SUM,)),
    np.log: (r"\ln({})", Precedence.ATOM, (Precedence.SUM,)),
}


def format_number(number: float) -> str:
    mantissa, _, exponent = f"{number:.6g}".partition("e")
    if not exponent:
        return mantissa
    return (rf"{mantissa}\times" if mantissa != "1" else "") + f"10^{{{int(exponent)}}}"


def format_unit(powers: Powers | None) -> str:
    """Such as "x f" or "GeV^-2"; empty for a pure number."""
    if powers is None:
        return "mixed units"
    return " ".join(
        unit if power == 1 else f"{f'({unit})' if ' ' in unit else unit}^{power:g}"
        for unit, power in powers.items()
    )


def multiply_powers(first: Powers | None, second: Powers | None, exponent: float = 1) -> Powers | None:
    """The unit of first * second ** exponent."""
    if first is None or second is None:
        return None
    powers = {unit: first.get(unit, 0) + exponent * second.get(unit, 0) for unit in first | second}
    return {unit: power for unit, power in powers.items() if power}


def _convert_to_term(operand: Term | float) -> Term:
    if isinstance(operand, Term):
        return operand
    if not np.isfinite(operand):
        raise InputError(f"a constant evaluates to {operand}; it must be finite")
    label = format_number(operand)
    precedence = Precedence.SUM if operand < 0 else Precedence.PRODUCT if "^" in label else Precedence.ATOM
    return Term(lambda _: operand, label, {}, precedence=precedence)


def _combine_powers(function: Callable[..., Any], operands: tuple[Any, ...]) -> Powers | None:
    first, second = (_convert_to_term(operands[index]).powers for index in (0, -1))
    if function in (operator.mul, operator.truediv):
        return multiply_powers(first, second, 1 if function is operator.mul else -1)
    if function is np.sqrt or (function is operator.pow and not isinstance(operands[1], Term)):
        return multiply_powers({}, first, 0.5 if function is np.sqrt else float(operands[1]))
    if function in (operator.pow, np.log):
        return {} if first == second == {} else None
    return first if first == second else None


def combine_terms(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply an operator or a mathematical function. The result is a number if all `operands` are."""
    if any(isinstance(operand, str) for operand in operands):
        raise InputError("quoted text is not an operand; write flavours without quotes")
    binding_states = {operand.is_unbound for operand in operands if isinstance(operand, Term)}
    if not binding_states:
        return function(*operands)
    if len(binding_states) > 1:
        raise InputError("a flavour has no point; give one to each, or to all as in (s+sbar)(x=0.01, Q=100)")
    terms = [*map(_convert_to_term, operands)]
    template, precedence, min_precedences = _NOTATION[function]
    if function is operator.mul and terms[1].label[0].isdigit():
        template = r"{}\times{}"
    return Term(
        lambda argument: function(*(term.evaluate(argument) for term in terms)),
        template.format(*map(Term.format_operand, terms, min_precedences, strict=True)),
        _combine_powers(function, operands),
        binding_states.pop(),
        precedence,
    )
