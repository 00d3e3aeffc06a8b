"""The expressions of cuts and observables: arithmetic, comparisons and calls."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError
from pdfreweight.formats.numerals import is_number
from pdfreweight.model.expression import Interpreter, look_up_name

_CONDITIONS: dict[type, Callable[..., Any]] = {
    ast.And: np.logical_and,
    ast.Or: np.logical_or,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def _check_comparable(operands: list[Any], nodes: list[ast.expr], op: ast.cmpop) -> None:
    """Reject comparisons of text whose result would be the same for all points, or alphabetical."""
    is_text = [
        isinstance(item, str) or (isinstance(item, np.ndarray) and item.dtype.kind in "UT")
        for item in operands
    ]
    if not any(is_text):
        return
    names = [ast.unparse(node) for node in nodes]
    text_name, labels = names[is_text.index(True)], np.atleast_1d(operands[is_text.index(True)]).tolist()
    if not all(is_text):
        example = next((label for label in labels if not is_number(label)), labels[0])
        raise InputError(
            f"{text_name} is text, such as {example[:40]!r}, and {names[is_text.index(False)]} is a number; "
            "compare text with quoted text, or write numbers in the file"
        )
    if not isinstance(op, (ast.Eq, ast.NotEq)):
        raise InputError(f"{text_name} is text, which has no order; compare it with == or !=")
    for literal, column, name in ((*operands, names[1]), (*operands[::-1], names[0])):
        if isinstance(literal, str) and isinstance(column, np.ndarray) and literal not in column.tolist():
            raise InputError(
                f"no point has {name} {literal!r}; {suggest_name(literal, dict.fromkeys(column.tolist()))}"
            )


class _ConditionInterpreter(Interpreter):
    allowed_syntax = "numbers, names, + - * / **, and comparisons"

    def __init__(self, names: Mapping[str, Any], functions: Mapping[str, Callable[..., Any]]) -> None:
        self._names, self._functions = names, functions

    def evaluate_node(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(id=name):
                return look_up_name(self._names, name)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return np.logical_not(self.evaluate_node(operand))
            case ast.BoolOp(op=op, values=values):
                return reduce(_CONDITIONS[type(op)], map(self.evaluate_node, values))
            case ast.Compare(left=left, ops=ops, comparators=comparators) if all(
                type(op) in _CONDITIONS for op in ops
            ):
                operands = [self.evaluate_node(operand) for operand in (left, *comparators)]
                for i in range(len(ops)):
                    _check_comparable(operands[i : i + 2], [left, *comparators][i : i + 2], ops[i])
                return reduce(
                    np.logical_and, (_CONDITIONS[type(op)](*operands[i : i + 2]) for i, op in enumerate(ops))
                )
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]):
                return look_up_name(self._functions, name)(*map(self.evaluate_node, arguments))
        return super().evaluate_node(node)


def evaluate_expression(
    text: str, names: Mapping[str, Any], functions: Mapping[str, Callable[..., Any]]
) -> Any:
    return _ConditionInterpreter(names, functions).evaluate(text)
