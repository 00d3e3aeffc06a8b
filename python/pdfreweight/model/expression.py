"""An interpreter for arithmetic expressions. It evaluates no Python code."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError

MAX_LENGTH = 2000

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def look_up_name(namespace: Mapping[str, Any], name: str) -> Any:
    if name not in namespace:
        raise InputError(f"{name!r} is not known; {suggest_name(name, namespace)}")
    return namespace[name]


class Interpreter:
    """Evaluates literals and arithmetic. A subclass adds names, calls and any other syntax."""

    allowed_syntax: ClassVar[str]

    def evaluate(self, text: str) -> Any:
        try:
            if len(text) > MAX_LENGTH:
                raise InputError(f"the expression exceeds the limit of {MAX_LENGTH} characters")
            with np.errstate(all="ignore"):
                return self.evaluate_node(self.parse_text(text))
        except (SyntaxError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise InputError(f"in {text[:80]!r}: {getattr(error, 'msg', error)}") from None

    def parse_text(self, text: str) -> ast.expr:
        return ast.parse(text.strip(), mode="eval").body

    def evaluate_node(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=str() as literal):
                return literal
            case ast.Constant(value=int() | float() as number):
                return np.float64(number)  # with Python integers, 9**9**9 would not terminate
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return self.apply_operator(_OPERATORS[type(op)], self.evaluate_node(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self.apply_operator(_OPERATORS[type(op)], *map(self.evaluate_node, (left, right)))
        raise InputError(f"{ast.unparse(node)!r} is not allowed; use {self.allowed_syntax}")

    def apply_operator(self, function: Callable[..., Any], *operands: Any) -> Any:
        return function(*operands)
