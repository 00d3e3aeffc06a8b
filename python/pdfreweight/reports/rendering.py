"""Rounding of table cells, and their notation as plain text, HTML and LaTeX."""

import math
import re
from decimal import Decimal
from html import escape
from typing import NamedTuple

from pdfreweight._text import sanitize_text
from pdfreweight.reports.cells import Cell, Chi2, Estimate, Fixed, Math, PValue, Uncertainty
from pdfreweight.reports.latex import escape_latex

MAX_CELL_LENGTH = 400
MIN_P_VALUE = 1e-99  # a smaller one is displayed as an upper limit
_MAX_SIGNIFICANT_DIGITS = 8  # of a value whose uncertainty is smaller still
_SCRIPT_PATTERN = r"([_^])(?:\{([^{}]*)\}|(\w))"


class RenderedCell(NamedTuple):
    text: str
    html: str
    latex: str


_MISSING = RenderedCell("-", "\N{EN DASH}", r"\textendash{}")


def render_cell(cell: Cell, digits: int = 3) -> RenderedCell:
    """`digits` is the count of significant digits of a plain float."""
    match cell:
        case None:
            return _MISSING
        case str():
            text = truncate_text(cell)
            return RenderedCell(text, escape(text), escape_latex(text))
        case Math(text, latex, has_scripts):
            text = truncate_text(text)
            html = re.sub(_SCRIPT_PATTERN, _replace_script, escape(text)) if has_scripts else escape(text)
            return RenderedCell(text, html, latex)
        case Estimate(value, plus, minus, decimals):
            return _render_estimate(value, plus, minus, decimals)
        case Uncertainty(plus, minus):
            return _render_estimate(None, plus, minus)
        case Chi2(value, point_count):
            return _join_cells(render_cell(Fixed(value, 1)), render_cell(f" / {point_count}"))
        case PValue(value) if value < MIN_P_VALUE:
            return _join_cells(render_cell("< "), _render_number(f"{MIN_P_VALUE:.0e}"))
        case PValue(value):
            return _render_number(format(value, "#.2g" if value >= 1e-3 else ".1e"))
        case Fixed(value, decimals, signed):
            return _render_number(
                format(value, "+" * signed + (f"z.{decimals}f" if abs(value) < 1e7 else ".2e"))
            )
        case _ if isinstance(cell, int) or not cell:
            return _render_number(f"{cell:z.0f}")
        case _:
            return _render_number(
                format(cell, ".1f" if 10 ** (digits - 1) <= abs(cell) < 1e6 else f"#.{digits}g")
            )


def truncate_text(text: str) -> str:
    return sanitize_text(text[:MAX_CELL_LENGTH]) + "…" * (len(text) > MAX_CELL_LENGTH)


def _replace_script(match: re.Match[str]) -> str:
    tag = "sub" if match[1] == "_" else "sup"
    return f"<{tag}>{match[2] or match[3] or ''}</{tag}>"


def _join_cells(*parts: RenderedCell) -> RenderedCell:
    return RenderedCell(*map("".join, zip(*parts, strict=True)))


def _render_power(exponent: int) -> RenderedCell:
    html = f"\N{MULTIPLICATION SIGN}10<sup>{_render_number(str(exponent)).html}</sup>"
    return RenderedCell(f"e{exponent}", html, rf"$\times10^{{{exponent}}}$")


def _render_number(numeral: str) -> RenderedCell:
    """`numeral` is the output of `format`."""
    if numeral.endswith(("nan", "inf")):
        return _MISSING
    mantissa, _, exponent = numeral.partition("e")
    mantissa = mantissa.removesuffix(".")
    rendered = RenderedCell(mantissa, mantissa.replace("-", "\N{MINUS SIGN}"), mantissa.replace("-", "$-$"))
    return _join_cells(rendered, _render_power(int(exponent))) if exponent else rendered


def _get_exponent(number: float) -> int:
    """The decimal exponent of `number` after rounding to two significant digits."""
    return int(f"{number:.1e}".partition("e")[2])


def _render_estimate(
    value: float | None, plus: float, minus: float | None, decimals: int | None = None
) -> RenderedCell:
    """Round to two digits of the smaller uncertainty, but to at most three of the larger one."""
    errors = [abs(plus), abs(plus if minus is None else minus)]
    if not (math.isfinite(sum(errors) + (value or 0)) and max(errors) > 0):
        return render_cell(max(errors) if value is None else value, 4)
    exponent = _get_exponent(max(*errors, abs(value or 0)))
    last_digit = max(
        _get_exponent(min(filter(None, errors))) - 1,
        _get_exponent(max(errors)) - 2,
        exponent + 1 - _MAX_SIGNIFICANT_DIGITS,
    )
    if decimals is not None:
        exponent, last_digit = 0, -decimals
    elif exponent >= (-6 if value is None else -3) and last_digit <= 1:  # columns of a split stay comparable
        exponent = 0

    def format_number(number: float) -> str:
        return f"{Decimal(round(number, -last_digit)).scaleb(-exponent):z.{max(0, exponent - last_digit)}f}"

    upper, lower = map(format_number, errors)
    if upper == lower:
        space, html_space = ("", "") if value is None else (" ", "\N{NO-BREAK SPACE}")
        rendered = RenderedCell(
            f"{space}+-{space}{upper}", f"{html_space}±{html_space}{upper}", rf"{space}$\pm${space}{upper}"
        )
    else:
        rendered = RenderedCell(
            f"{' ' * (value is not None)}+{upper} -{lower}",
            f'<span class="errors"><span>+{upper}</span> <span>\N{MINUS SIGN}{lower}</span></span>',
            rf"$^{{+{upper}}}_{{-{lower}}}$",
        )
    if value is not None:
        rendered = _join_cells(_render_number(format_number(value)), rendered)
    if not exponent:
        return rendered
    if value is not None or upper != lower:
        rendered = _join_cells(render_cell("("), rendered, render_cell(")"))
    return _join_cells(rendered, _render_power(exponent))
