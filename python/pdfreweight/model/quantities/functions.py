"""The functions that turn an expression of flavours into a number for each member."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.quantities.flavours import XF
from pdfreweight.model.quantities.integrals import compute_luminosities, compute_moment
from pdfreweight.model.quantities.members import Members, clip_to_range, get_x_range
from pdfreweight.model.quantities.nuclear import NuclearRatio, get_nucleus
from pdfreweight.model.quantities.terms import Precedence, Term, format_number, multiply_powers

if TYPE_CHECKING:
    from pdfreweight.model.pdf_set import PDFSet


class Arguments:
    """The keyword arguments of one call. Each is removed when it is read."""

    def __init__(self, values: dict[str, Any], example: str) -> None:
        self.values, self._example = values, example

    def build_error(self, cause: str) -> InputError:
        return InputError(f"{cause}; write, for example, {self._example}")

    def pop_optional_number(self, name: str) -> float | None:
        value = self.values.pop(name.lower().replace("_", ""), None)
        if value is not None and not (isinstance(value, float) and 0 < value < np.inf):
            raise self.build_error(f"{name} must be a positive number")
        return value and float(value)

    def pop_number(self, name: str) -> float:
        if (value := self.pop_optional_number(name)) is None:
            raise self.build_error(f"{name} is missing")
        return value

    def pop_scale(self) -> tuple[float, str]:
        """Q in GeV, and its label."""
        q, q2 = self.pop_optional_number("Q"), self.pop_optional_number("Q2")
        if q and not q2:
            return q, rf"Q={format_number(q)}\,\mathrm{{GeV}}"
        if q2 and not q:
            return q2**0.5, rf"Q^2={format_number(q2)}\,\mathrm{{GeV}}^2"
        raise self.build_error("give one of Q in GeV and Q2 in GeV^2")

    def pop_point(self) -> tuple[float, float, str]:
        x, (q, scale_label) = self.pop_number("x"), self.pop_scale()
        return x, q, rf"(x={format_number(x)},\,{scale_label})"


def format_density_label(term: Term) -> str:
    """The label of `term` with its power of x, if all its summands have the same."""
    if not term.powers:
        return term.label
    factor = "x" if term.powers[XF] == 1 else f"x^{{{term.powers[XF]:g}}}"
    return rf"{factor}\,{term.format_operand(Precedence.PRODUCT)}"


def _check_x(members: Members, x: float) -> Floats:
    return clip_to_range(members.pdf, "x", [x], get_x_range(members.pdf))


def _format_function(label: str, term: Term) -> str:
    return label if term.precedence == Precedence.ATOM else f"[{label}]"


def build_xf(term: Term, arguments: Arguments) -> Term:
    x, q, point = arguments.pop_point()
    label = _format_function(format_density_label(term), term) + point
    return Term(lambda members: members.evaluate_flavours(term, _check_x(members, x), q), label, term.powers)


def build_f(term: Term, arguments: Arguments) -> Term:
    x, q, point = arguments.pop_point()
    return Term(
        lambda members: term.evaluate(lambda i: members.evaluate_parton(i, _check_x(members, x), q) / x),
        _format_function(term.label, term) + point,
        term.powers and multiply_powers({}, {"f": 1}, term.powers[XF]),
    )


def build_moment(term: Term, arguments: Arguments, order: float | None = None) -> Term:
    if term.powers != {XF: 1}:
        raise arguments.build_error("a moment needs a sum of flavours, not a ratio or a product")
    order, (q, scale_label) = order or arguments.pop_number("n"), arguments.pop_scale()
    x_min, x_max = arguments.pop_optional_number("xmin"), arguments.pop_optional_number("xmax")
    weight = {1: "1", 2: "x"}.get(order, f"x^{{{order - 1:g}}}")  # type: ignore[call-overload]
    limits = f"{format_number(x_min)}<" if x_min else ""
    limits += f"x<{format_number(x_max or 1)},\\," if x_min or x_max else ""
    return Term(
        lambda members: compute_moment(members, term, order, q, x_min, x_max)[:, None],
        rf"\langle {weight}\rangle_{{{term.label}}}({limits}{scale_label})",
        {},
    )


def build_luminosity(term: Term, arguments: Arguments) -> Term:
    mass, sqrt_s = arguments.pop_number("M"), arguments.pop_number("sqrt_s")
    return Term(
        lambda members: compute_luminosities(members, [term], np.array([mass]), sqrt_s)[0],
        rf"L_{{{term.label}}}(M={format_number(mass)}\,\mathrm{{GeV}},\,"
        rf"\sqrt{{s}}={format_number(sqrt_s / 1000)}\,\mathrm{{TeV}})",
        term.powers,
    )


def build_nuclear_ratio(term: Term, arguments: Arguments, proton_set: str | None = None) -> Term:
    x, q, point = arguments.pop_point()
    z, a = arguments.pop_optional_number("Z"), arguments.pop_optional_number("A")
    baseline = arguments.values.pop("baseline", proton_set)
    bound_proton = arguments.values.pop("boundproton", None)
    if not isinstance(baseline, str | None) or bound_proton not in (None, 0, 1) or bool(z) != bool(a):
        raise arguments.build_error(
            "baseline must be a quoted set name, bound_proton True or False, and Z and A given together"
        )

    @cache
    def load_ratio(pdf: PDFSet) -> NuclearRatio:
        if not (nucleus := (int(z), int(a)) if z and a else get_nucleus(pdf)):
            raise InputError(f"{pdf.name} names no nucleus; if it is a nuclear set, give Z and A")
        is_bound = None if bound_proton is None else bool(bound_proton)
        return NuclearRatio(pdf, type(pdf)(baseline) if baseline else None, is_bound, nucleus)

    def evaluate_ratio(members: Members) -> Floats:
        ratio = load_ratio(members.pdf)
        if ratio.baseline_note:
            members.note = (
                f"R of {members.pdf.name} is relative to {ratio.baseline.name}{ratio.baseline_note}"
            )
        return ratio.evaluate(members, term, _check_x(members, x), q)

    return Term(evaluate_ratio, rf"R^A_{{{term.label}}}{point}", {})


type Builder = Callable[[Term, Arguments], Term]

# For each function: its builder, and an example for error messages.
FUNCTIONS: dict[str, tuple[Builder, str]] = {
    "xf": (build_xf, "(s+sbar)(x=0.01, Q=100)"),
    "f": (build_f, "f(g, x=0.01, Q=100)"),
    "momentum": (lambda term, arguments: build_moment(term, arguments, 2), "momentum(g, Q=100)"),
    "moment": (build_moment, "moment(uv-dv, n=3, Q2=4)"),
    "lumi": (build_luminosity, "lumi(gg, M=125, sqrt_s=13600)"),
    "R": (build_nuclear_ratio, 'R(g, x=0.01, Q2=10, baseline="CT18ANLO")'),
}
