"""Converting the LaTeX markup of one table cell to plain text."""

import re

# Commands that print nothing, with the arguments that print nothing either.
_ARGUMENT = r"\s*+\{[^{}]*+\}"
_INVISIBLE = (
    rf"\\(?:[hv]?phantom|[hv]space\*?|label|(?:cell|row|text)?color(?:\[\w*+\])?|cite|tnote){_ARGUMENT}"
    rf"|\\rule(?:\[[^\[\]]*+\])?{_ARGUMENT}{_ARGUMENT}"
)
_STYLES = (
    r"math[a-z]{2,3}|text(?:[a-z]{2}|normal|style)?|rm|bf|it|sf|bm|boldmath|boldsymbol|emph|mbox|ensuremath"
    r"|displaystyle|scriptstyle|left|right|[bB]igg?[lr]?|small|footnotesize|scriptsize|tiny|num|tablenum|si"
    r"|unit|makecell|thead|shortstack|centering|strut|xspace|[hv]fill|q?quad"
)
_SYMBOLS = {
    "pm": "\N{PLUS-MINUS SIGN}",
    "textpm": "\N{PLUS-MINUS SIGN}",
    "mp": "\N{MINUS-OR-PLUS SIGN}",
    "times": "\N{MULTIPLICATION SIGN}",
    "cdot": "\N{MULTIPLICATION SIGN}",
    "infty": "inf",
    "percent": "%",
    "textminus": "-",
    "textendash": "-",
    "le": "<=",
    "leq": "<=",
    "ge": ">=",
    "geq": ">=",
    "vert": "|",
    "lvert": "|",
    "rvert": "|",
    "ell": "l",
}
POWER_OF_TEN = r"\s?[\N{MULTIPLICATION SIGN}\N{MIDDLE DOT}x*]\s?10\s?\^\s?([+-]?\d{1,3})"


def convert_latex(text: str) -> str:
    r"""'$\delta_{\rm stat}$ [\%]' gives 'delta_stat [%]', and '$1.5\times10^{-3}$' gives '1.5e-3'."""
    text = re.sub(_INVISIBLE, "", text)
    text = re.sub(r"\\[td]?frac\s*+\{((?:[^{}]|\{[^{}]*+\}){0,200}+)\}", r"\1/", text)
    text = re.sub(rf"\\(?:{_STYLES})(?![A-Za-z])\s*+", "", text)
    text = re.sub(r"(?<=\d)\\,(?=\d{3}(?!\d))|\\!", "", text)  # a thin space groups digits
    text = re.sub(r"\\[\\,;: ]|~", " ", text)
    text = re.sub(r"\\([A-Za-z]++|.)", lambda match: _SYMBOLS.get(match[1], match[1]), text)
    text = " ".join(re.sub(r"[${}]", "", text).replace("\N{MINUS SIGN}", "-").split())
    text = re.sub(r"^(?:--?|\N{EN DASH}) ?(?=\.?\d)", "-", text)
    if number := re.fullmatch(rf"([+-]?[\d.]++){POWER_OF_TEN}", text):
        return f"{number[1]}e{number[2]}"
    return re.sub(r"^10\^(?=[+-]?\d{1,3}$)", "1e", text)
