"""Text as LaTeX that needs no package, and in which it is never a command."""

import re
import unicodedata

from pdfreweight._text import sanitize_text

_MATH_COMMANDS = dict(
    zip(
        "αβγδεζηθικλμνξπρςστυφχψωΓΔΘΛΞΠΣΥΦΨΩϑϕϵµℓ±∓×·≤≥≈→√∞",  # noqa: RUF001
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho varsigma sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega vartheta phi "
        "epsilon mu ell pm mp times cdot leq geq approx to surd infty".split(),
        strict=True,
    )
)
_LATEX_ESCAPES = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be parsed as its arguments
    **{c: f"${c}$" for c in "<>|"},
    **{c: f"$\\{name}$" for c, name in _MATH_COMMANDS.items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # noqa: RUF001 (TeX uses the Latin glyphs)
    **{c: f"$^{ascii_character}$" for c, ascii_character in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{c: f"$_{digit}$" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{c: f"$_{letter}$" for c, letter in zip("ₐₑₖₘₙₚₛₜₓᵢᵥ", "aekmnpstxiv", strict=True)},
    '"': r"\texttt{\char34}",  # the text font has no straight quote, and babel makes it active
    "`": r"\`{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "…": r"\dots{}",
    "°": r"$^\circ$",
    "\N{MINUS SIGN}": "$-$",
    "\N{EN DASH}": r"\textendash{}",
}
_SUPPORTED_CHARACTERS = "ßæøœłıÆØŒŁ¡¿—‘’“”"  # noqa: RUF001 (in LaTeX's default fonts, which lack the ogonek)


def escape_latex(text: str) -> str:
    """Escape `text`. A character that pdflatex may lack becomes its code point, so the table compiles."""

    def encode_character(character: str) -> str:
        parts = unicodedata.normalize("NFD", character)
        is_latin = (
            (character <= "ž" or character in "ȘșȚț")
            and parts[0].isascii()
            and "\N{COMBINING OGONEK}" not in parts
        )
        return character if is_latin or character in _SUPPORTED_CHARACTERS else f"(U+{ord(character):04X})"

    escaped = "".join(
        _LATEX_ESCAPES.get(character) or encode_character(character)
        for character in unicodedata.normalize("NFC", sanitize_text(text))
    )
    escaped = re.sub(r"(\w)\(U\+0304\)", r"$\\bar{\1}$", escaped, flags=re.ASCII)  # antiquarks
    return re.sub(r"([-,'])(?=\1)", r"\1{}", escaped)  # prevents dash and quotation mark ligatures


def insert_break_points(text: str) -> str:
    """Escape `text`, and allow line breaks within paths, checksums and codes, which have no spaces."""
    segments = re.findall(r"[^/_ ]{1,12}(?:[/_ ]|$)|.{1,8}", unicodedata.normalize("NFC", text))
    breakable = r"\allowbreak{}".join(map(escape_latex, segments)).replace(r" \allowbreak{}", " ")
    return re.sub(r"\(U\+\w+\)", r"\g<0>\\allowbreak{}", breakable)
