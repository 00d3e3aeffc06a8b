"""Evaluating expressions to finite values."""

import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.model.quantities.members import Members, clip_to_range, get_x_range
from pdfreweight.model.quantities.parsing import parse_flavours, parse_quantity
from pdfreweight.model.quantities.terms import Term


def evaluate_term(term: Term, members: Members, text: str) -> tuple[Floats, str | None]:
    """The values, and any note on them. `text` names the quantity in errors."""
    members.pop_note()  # of an evaluation that failed
    try:
        with np.errstate(all="ignore"):
            values: Floats = term.evaluate(members)
    except ValueError as error:  # including cross sections with different numbers of bins
        raise InputError(f"in {text[:80]!r}: {error}") from None
    is_finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    if not is_finite.all():
        member = f"{'member' if members.coefficients is None else 'new member'} {is_finite.argmin()}"
        raise InputError(
            f"{text[:80]!r} is not finite for {member} of {members.pdf.name}; choose a point where no "
            "divisor is zero and no argument of sqrt or log is negative"
        )
    return values, members.pop_note()


def _evaluate_with_warning(term: Term, members: Members, text: str) -> Floats:
    values, note = evaluate_term(term, members, text)
    if note:
        warnings.warn(
            note, RuntimeWarning, skip_file_prefixes=(str(Path(__file__).parents[2]),), stacklevel=2
        )
    return values


def evaluate_quantity(
    text: str, members: Members, x: ArrayLike | None = None, q: ArrayLike | None = None
) -> Floats:
    """The shape is (members,) or, for an expression of flavours at `x` and `q`, (members, ...)."""
    if x is None and q is None:
        return _evaluate_with_warning(parse_quantity(text), members, text)[:, 0]
    if x is None or q is None:
        raise InputError("give both `x` and `q`, or write the point in the expression")
    flavours, scales = parse_flavours(text), as_floats(q, "q")
    fractions = clip_to_range(members.pdf, "x", as_floats(x, "x"), get_x_range(members.pdf))
    term = flavours._replace(evaluate=lambda each: each.evaluate_flavours(flavours, fractions, scales))
    return _evaluate_with_warning(term, members, text)
