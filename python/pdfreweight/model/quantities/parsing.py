"""The syntax of quantities."""

import ast
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError
from pdfreweight.model.expression import Interpreter
from pdfreweight.model.quantities.cross_sections import CrossSectionReader, build_cross_section
from pdfreweight.model.quantities.flavours import (
    FLAVOURS,
    PARTON_IDS,
    get_channel,
    get_flavour,
    normalise_name,
)
from pdfreweight.model.quantities.functions import FUNCTIONS, Arguments, build_nuclear_ratio
from pdfreweight.model.quantities.terms import Term, combine_terms

MAX_DEPTH = 30  # of the syntax tree

_MATH_FUNCTIONS = {"sqrt": np.sqrt, "abs": np.abs, "log": np.log}
_MASSES = {"mz": 91.1876, "mw": 80.377, "mh": 125.0}  # GeV
_FUNCTION_ALIASES = {
    "r": "R",
    "ra": "R",
    "nuclearratio": "R",
    "l": "lumi",
    "luminosity": "lumi",
    "mellin": "moment",
    "momentumfraction": "momentum",
    "crosssection": "xsec",
}
_KEYWORD_ALIASES = {"mu": "q", "mu2": "q2", "mass": "m", "mx": "m"}
QUOTED_TEXT = r"""("[^"]*"|'[^']*')"""
_NUMBER = r"(?<![\w.])(\d[\d.]*(?:[eE][-+]?\d+)?)"
_REWRITES = (
    ("\N{MINUS SIGN}", "-"),
    (r"(?:\^2|\*\*2|\N{SUPERSCRIPT TWO})(?=\s*=)", "2"),  # Q^2=
    (r"\s*GeV(?:\^?2|\*\*2|\N{SUPERSCRIPT TWO})?", ""),
    (_NUMBER + r"\s*TeV(?=\s*(?:[,)]|$))", r"(\1*1000)"),
    (r"\^", "**"),
)


def _normalise_text(text: str) -> str:
    pieces = re.split(QUOTED_TEXT, text.strip())
    for pattern, replacement in _REWRITES:
        pieces[::2] = [re.sub(pattern, replacement, piece) for piece in pieces[::2]]
    if len(pieces) == 1 and (match := re.fullmatch(r"(.+?)(?:@|\sat\s|,(?=\s*x\s*=[^()]*$))(.+)", pieces[0])):
        return f"({match[1]})({match[2].strip()})"
    return "".join(pieces)


def _get_function_name(node: ast.expr) -> str | None:
    key = normalise_name(node.id) if isinstance(node, ast.Name) else ""
    key = _FUNCTION_ALIASES.get(key, key)
    return key if key in (*FUNCTIONS, *_MATH_FUNCTIONS, "xsec") else None


def _extend_trailing_point(tree: ast.expr) -> ast.expr:
    """Read dbar-ubar(x=0.1, Q=10) as (dbar-ubar)(x=0.1, Q=10), if that is the only point."""
    parent, last = None, tree
    while isinstance(last, ast.BinOp):
        parent, last = last, last.right
    calls = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and _get_function_name(node.func) not in _MATH_FUNCTIONS
    ]
    if parent is None or not isinstance(last, ast.Call) or calls != [last] or _get_function_name(last.func):
        return tree
    parent.right, last.func = last.func, tree
    return last


def _measure_depth(node: ast.AST) -> int:
    depth, level = 0, [node]
    while level:
        depth, level = depth + 1, [child for parent in level for child in ast.iter_child_nodes(parent)]
    return depth


class _QuantityInterpreter(Interpreter):
    allowed_syntax = "flavours, numbers, + - * / **, and calls such as g(x=0.1, Q=100)"

    def __init__(
        self,
        get_term: Callable[[str], Term],
        proton_set: str | None = None,
        read_cross_section: CrossSectionReader | None = None,
    ) -> None:
        self._get_term, self._proton_set, self._read_cross_section = (
            get_term,
            proton_set,
            read_cross_section,
        )

    def parse_text(self, text: str) -> ast.expr:
        tree = super().parse_text(_normalise_text(text))
        if _measure_depth(tree) > MAX_DEPTH:
            raise InputError(f"the expression exceeds the limit of {MAX_DEPTH} nested operations")
        return _extend_trailing_point(tree)

    def apply_operator(self, function: Callable[..., Any], *operands: Any) -> Any:
        return combine_terms(function, *operands)

    def evaluate_node(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name) if normalise_name(name) in _MASSES:
                return np.float64(_MASSES[normalise_name(name)])
            case ast.Name(id=name):
                return self._get_term(name)
            case ast.Call():
                return self._evaluate_call(node)
        return super().evaluate_node(node)

    def _evaluate_call(self, call: ast.Call) -> Any:
        name, operands = _get_function_name(call.func), call.args
        if name in _MATH_FUNCTIONS:
            if len(operands) != 1 or call.keywords:
                raise InputError(f"{name} takes one argument")
            return combine_terms(_MATH_FUNCTIONS[name], self.evaluate_node(operands[0]))
        if self._get_term is not get_flavour:
            raise InputError("a channel takes no arguments; write, for example, " + FUNCTIONS["lumi"][1])
        if name is None:
            if (
                isinstance(call.func, ast.Name)
                and operands
                and isinstance(operands[0], (ast.Name, ast.BinOp))
            ):
                known_names = [*FUNCTIONS, *_MATH_FUNCTIONS, "xsec"]
                raise InputError(
                    f"{call.func.id!r} is no function; {suggest_name(call.func.id, known_names)}"
                )
            name, operands = "xf", [call.func, *operands]
        if name == "xsec":
            return self._evaluate_cross_section(call)
        build_term, example = FUNCTIONS[name]
        arguments = self._evaluate_keywords(call, example)
        if name == "lumi":
            if len(operands) == 2 and all(isinstance(each, ast.Name) for each in operands):
                operands = [ast.Name("".join(map(ast.unparse, operands)))]
            values = [*map(_QuantityInterpreter(get_channel).evaluate_node, operands)]
        else:
            values = [*map(self.evaluate_node, operands)]
        if name in ("xf", "f", "R") and len(values) == 2 and "x" not in arguments.values:
            arguments.values["x"] = values.pop()
        if len(values) > 1:
            raise arguments.build_error("an argument has no name")
        if not values or not isinstance(values[0], Term) or not values[0].is_unbound:
            raise arguments.build_error(
                f"{name} needs an expression of flavours that has no point of its own"
            )
        if name == "R":
            term = build_nuclear_ratio(values[0], arguments, self._proton_set)
        else:
            term = build_term(values[0], arguments)
        if arguments.values:
            raise arguments.build_error(f"{min(arguments.values)!r} is not an argument of {name}")
        return term

    def _evaluate_keywords(self, call: ast.Call, example: str) -> Arguments:
        arguments = Arguments({}, example)
        for keyword in call.keywords:
            key = normalise_name(keyword.arg or "")
            key = _KEYWORD_ALIASES.get(key, key)
            if not key or key in arguments.values:
                raise arguments.build_error(f"{ast.unparse(keyword)!r} is repeated or has no name")
            arguments.values[key] = self.evaluate_node(keyword.value)
        return arguments

    def _evaluate_cross_section(self, call: ast.Call) -> Term:
        if self._read_cross_section is None:
            raise InputError("xsec works only in `quantity`; here, use lambda pdf: pr.predict(pdf, grid)")
        arguments = self._evaluate_keywords(call, 'xsec("grid.pineappl.lz4", bin=1)')
        match call.args:
            case [ast.Constant(value=str() as path)]:
                return build_cross_section(path, arguments, self._read_cross_section)
        raise arguments.build_error("xsec takes one quoted path")


def _parse_term(text: str, interpreter: _QuantityInterpreter) -> Term:
    term = interpreter.evaluate(text)
    if not isinstance(term, Term):
        raise InputError(f"{text[:80]!r} does not depend on the PDFs; name a flavour, such as g or s+sbar")
    return term


def parse_flavours(flavour: str | int) -> Term:
    """An expression of flavours without a point, or a PDG id."""
    names = {str(pdg_id): name for name, pdg_id in PARTON_IDS.items()} | {"0": "g"}
    if str(flavour) in names:
        return FLAVOURS[names[str(flavour)]]
    term = _parse_term(str(flavour), _QuantityInterpreter(get_flavour))
    if not term.is_unbound:
        raise InputError(f"{flavour!r} has its own point; give only flavours, such as s+sbar")
    return term


def parse_channels(text: str) -> Term:
    """An expression of luminosity channels, such as udbar/dubar."""
    return _parse_term(text, _QuantityInterpreter(get_channel))


def parse_quantity(
    text: str, proton_set: str | None = None, read_cross_section: CrossSectionReader | None = None
) -> Term:
    """Its `evaluate` maps `Members` to an array (members, bins), with one bin except for cross sections."""
    term = _parse_term(text, _QuantityInterpreter(get_flavour, proton_set, read_cross_section))
    if term.is_unbound:
        raise InputError(f"{text[:80]!r} needs a point; write, for example, ({text[:80]})(x=0.01, Q=100)")
    return term
