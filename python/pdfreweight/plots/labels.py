"""Text on figures. Built-in labels use Unicode where possible, because mathtext is slow."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdfreweight._text import format_count, sanitize_text
from pdfreweight.errors import InputError
from pdfreweight.options.figures import ONE_SIGMA, FigureOptions
from pdfreweight.plots.result_access import get_confidence_level
from pdfreweight.results.comparison import Run
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult

CHI2 = "\N{GREEK SMALL LETTER CHI}²"
SIGMA = "\N{GREEK SMALL LETTER SIGMA}"
MINUS = "\N{MINUS SIGN}"
MAX_LEGEND_LENGTH = 48  # in characters, which fit a single column
_UNITS = {unit.upper(): unit for unit in ("MeV", "GeV", "TeV", "mb", "nb", "pb", "fb")} | {"MUB": "μb"}
# PB is also lead and A(FB) an asymmetry, so a cross section must follow "[", " (", "/" or "IN ".
_UNIT_PATTERN = re.compile(
    r"(?<![A-Za-z\\])[MGT]EV(?![A-Za-z])|(?:(?<=[\[/])|(?<= \()|(?<=\bIN ))(?:MU|[MNPF])B(?=[\])/*^]|$)"
)
_MAX_TEX_WIDTH = 600  # in points


def escape_label(text: str, max_length: int = 40) -> str:
    """Truncate `text` to `max_length` characters, and escape it so that matplotlib renders it literally."""
    truncated = (
        text if len(text) <= max_length else f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"
    )
    # A legend skips labels that start with an underscore.
    return " " * truncated.startswith("_") + sanitize_text(truncated).replace("$", r"\$")


def unescape_label(label: str) -> str:
    """Return an escaped label as plain text on one line."""
    return " ".join(label.replace(r"\$", "$").split())


def format_units(text: str) -> str:
    """Convert HEPData's upper-case units, such as PB/GEV**2, to their usual form."""
    text = _UNIT_PATTERN.sub(lambda match: _UNITS[match[0]], text)
    return re.sub(r"(?<=eV)\*\*2" if "$" in text else r"(?<=eV)(\*\*|\^)2", "²", text)


def format_tex_label(text: str) -> str:
    """Return `text` for typesetting if mathtext parses it, and escaped otherwise."""
    from matplotlib.mathtext import MathTextParser

    text = format_units(text)
    if "$" in text and len(text) < 300:
        try:
            if MathTextParser("path").parse(sanitize_text(text)).width < _MAX_TEX_WIDTH:
                return sanitize_text(text)
        except Exception:  # invalid TeX raises ValueError, RecursionError and other types
            pass
    return escape_label(text, 60)


class RunLabels(NamedTuple):
    before: str
    after: str


def get_run_labels(runs: Sequence[Run], options: FigureOptions | None = None) -> list[RunLabels]:
    """Return the escaped legend text of each run. Runs of one set share `before`, and `after` is unique."""
    legend, set_legend = (options.legend, options.set_legend) if options else ((), ())
    set_labels = {run.set_label: run.set_label for run in runs}
    for name, texts, count, noun in (
        ("legend", legend, len(runs), "run"),
        ("set_legend", set_legend, len(set_labels), "set"),
    ):
        if len(texts) > count:
            raise InputError(
                f"`{name}` has {len(texts)} values for {format_count(count, noun)}; give one each"
            )
    set_labels |= zip([*set_labels], set_legend, strict=False)
    before_labels = [escape_label(set_labels[run.set_label], MAX_LEGEND_LENGTH) for run in runs]
    after_labels: list[str] = []
    for i, run in enumerate(runs):
        default = run.label if isinstance(run.result, Result) else f"{run.set_label}, converted"
        text = (
            legend[i] if i < len(legend) else set_labels[run.set_label] + default.removeprefix(run.set_label)
        )
        label = escape_label(text, MAX_LEGEND_LENGTH)
        after_labels.append(f"{label} ({i + 1})" if label in before_labels + after_labels else label)
    return [*map(RunLabels, before_labels, after_labels, strict=True)]


def format_confidence_level(percentage: float) -> str:
    return f"{68 if abs(percentage - ONE_SIGMA) < 0.01 else percentage:g}% CL"


def describe_conditions(result: Mixing, has_bands: bool = True, confidence_level: float | None = None) -> str:
    """Describe the confidence level, the tolerance and the weights, for a caption.

    `confidence_level` defaults to that of the original members.
    """
    parts = []
    if has_bands:
        confidence_level = get_confidence_level(result) and (confidence_level or get_confidence_level(result))
        parts.append(
            format_confidence_level(confidence_level) if confidence_level else "CL not stated by the set"
        )
    if isinstance(result, Result):
        tolerances = result.prior.delta_chi2
        tolerance_range = dict.fromkeys(f"{extremum(tolerances):.4g}" for extremum in (np.min, np.max))
        parts.append(f"Δ{CHI2} = {' to '.join(tolerance_range)}")
    if new_delta_chi2 := result.settings.get("new_delta_chi2"):
        parts.append(f"new members at Δ{CHI2} = {new_delta_chi2:g}")
    if isinstance(result, ReweightResult):
        formula = "Giele-Keller" if result.formula == "gk" else CHI2
        parts.append(f"{formula} weights, {result.n_eff:,.0f} of {result.n_replicas:,} replicas effective")
    return ", ".join(parts)
