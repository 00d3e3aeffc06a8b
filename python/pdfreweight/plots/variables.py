"""The variables of a data set's bins: their physical meaning, symbols and units."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.model.bin_variables import get_bin_edges
from pdfreweight.plots.style import replace_infinities
from pdfreweight.results.dataset_fit import DatasetFit

UNNAMED_SYMBOL = "Bin variable"  # of the columns "low" and "high"
_MAX_TEXT_LENGTH = 60
_GEV, _GEV2 = "GeV", "GeV²"


class _Convention(NamedTuple):
    pattern: str  # of a name or heading in lower case, without punctuation, TeX markup and units
    kind: str
    symbol: str
    unit: str = ""


_CONVENTIONS = (
    _Convention("x|xb|xbj|bjorkenx", "x", "$x$"),
    _Convention("q2", "q2", "$Q^2$", _GEV2),
    _Convention("sqrts(nn)?", "sqrt_s", r"$\sqrt{s}$", _GEV),
    _Convention("enu", "beam_energy", r"$E_\nu$", _GEV),
    _Convention("leptonenergy|elepton|ebeam|ee|emu", "beam_energy", r"$E_\ell$", _GEV),
    _Convention("hadronenergy|ehadron|eproton|ep", "beam_energy", "$E_p$", _GEV),
    _Convention("(y|yrap|rapidity)(z|w|ll|t|tt|ttbar|jet|max|b|boost)?", "rapidity", "$y$"),
    _Convention("abs(y|yrap|rapidity)(z|w|ll|t|tt|ttbar|jet)?", "absolute_rapidity", "$|y|$"),
    _Convention("(eta|etarap)(l|e|mu|ell|jet)?", "rapidity", r"$\eta$"),
    _Convention("abs(eta|etarap)(l|e|mu|ell|jet)?", "absolute_rapidity", r"$|\eta|$"),
    _Convention("etadijet", "rapidity", r"$\eta_\mathrm{dijet}$"),
    _Convention("ystar", "", "$y^*$"),
    _Convention("pt(z|w|ll|t|jet|gamma)?", "pt", "$p_T$", _GEV),
    _Convention("ptave?|ptavg", "pt", r"$p_T^\mathrm{ave}$", _GEV),
    _Convention("et(gamma|jet)?", "pt", "$E_T$", _GEV),
    _Convention("mll|mee|mmumu|mellell", "mass", r"$m_{\ell\ell}$", _GEV),
    _Convention("mjj", "mass", "$m_{jj}$", _GEV),
    _Convention("mtt(bar)?|mtbart", "mass", r"$m_{t\bar{t}}$", _GEV),
    _Convention("m|mass", "mass", "$M$", _GEV),
    _Convention("m(ll|z|w|v)?2", "squared_mass", "$M^2$", _GEV2),
    _Convention("mt2", "squared_top_mass", "$m_t^2$", _GEV2),
)
_UNIT_PATTERN = re.compile(r"\s*(?:\[([^\[\]]+)\]|\(([GTM]eV[^()]*)\))\s*$", re.IGNORECASE)
_TEXT_SYMBOLS = {
    r"\b(nubar|nub)\b": "\N{GREEK SMALL LETTER NU}\N{COMBINING MACRON}",
    r"\bnu\b": "\N{GREEK SMALL LETTER NU}",
    r"\bmu(?=[+-])": "\N{GREEK SMALL LETTER MU}",
    r"(?<=\b[We\N{GREEK SMALL LETTER MU}])\+(?!\w)": "\N{SUPERSCRIPT PLUS SIGN}",
    r"(?<=\b[We\N{GREEK SMALL LETTER MU}])-(?!\w)": "\N{SUPERSCRIPT MINUS}",
}


class BinVariable(NamedTuple):
    """The edges are floats or strings. An open edge is NaN, as is a missing one."""

    name: str
    low: Any
    high: Any
    symbol: str
    unit: str = ""
    kind: str = ""  # of `_CONVENTIONS`; empty if the meaning is unknown

    @property
    def is_text(self) -> bool:
        return bool(self.low.dtype.kind != "f")

    @property
    def is_numeric(self) -> bool:
        return not self.is_text and bool(np.isfinite([self.low, self.high]).all())

    @property
    def axis_label(self) -> str:
        return f"{self.symbol} [{self.unit}]" if self.unit else self.symbol

    @property
    def centres(self) -> Floats:
        """Geometric for x and Q2. An open bin is represented by its finite edge."""
        low, high = np.fmin(self.low, self.high), np.fmax(self.low, self.high)
        is_geometric = (self.kind in ("x", "q2")) & (low > 0)
        geometric_means = np.where(low == high, low, np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)))
        return np.asarray(np.where(is_geometric, geometric_means, low / 2 + high / 2), float)

    @property
    def bin_indices(self) -> Any:
        return index_distinct_pairs(
            *(np.unique(edge, return_inverse=True)[1] for edge in (self.low, self.high))
        )

    @property
    def bin_count(self) -> int:
        return int(self.bin_indices.max()) + 1

    @property
    def change_count(self) -> int:
        return int(np.count_nonzero(np.diff(self.bin_indices)))

    def describe_bin(self, row: int) -> str:
        low, high, unit = self.low[row], self.high[row], f" {self.unit}".rstrip()
        if self.is_text:
            return _format_particles(str(low))
        if np.isnan(low):
            return f"{self.symbol} < {high:g}{unit}"
        if np.isnan(high):
            return f"{self.symbol} > {low:g}{unit}"
        return (
            f"{self.symbol} = {low:.5g}{unit}" if low == high else f"{low:g} < {self.symbol} < {high:g}{unit}"
        )


def index_distinct_pairs(first: Any, second: Any) -> Any:
    """Map each distinct pair of non-negative integers to a consecutive index, starting at 0."""
    return np.unique(first * (second.max() + 1) + second, return_inverse=True)[1]


def _format_particles(text: str) -> str:
    for pattern, symbol in _TEXT_SYMBOLS.items():
        text = re.sub(pattern, symbol, text)
    return text


def _find_convention(text: str) -> _Convention | None:
    key = re.sub(r"\\(mathrm|text|rm|left|right)", "", text.lower())
    key = "abs" * ("|" in key) + re.sub(r"[\W_]|gev2?$", "", key)
    return next((entry for entry in _CONVENTIONS if re.fullmatch(entry.pattern, key)), None)


def _build_variable(name: str, low: Any, high: Any, labels: Mapping[str, str]) -> BinVariable:
    """A heading in TeX is kept. A plain heading or a column name is replaced by the usual symbol."""
    symbol, unit = labels.get(name, UNNAMED_SYMBOL if name == "bin" else name), ""
    if match := _UNIT_PATTERN.search(symbol):
        symbol, unit = symbol[: match.start()], match[1] or match[2]
    heading_convention = _find_convention(symbol)
    convention = heading_convention or _find_convention(name)
    if convention is None or low.dtype.kind != "f":
        return BinVariable(name, low, high, symbol, unit)
    if heading_convention and "$" not in symbol:
        symbol, unit = convention.symbol, unit or convention.unit
    return BinVariable(name, low, high, symbol, unit, convention.kind)


def list_variables(fit: DatasetFit) -> list[BinVariable]:
    columns = {
        name: np.array([str(label)[:_MAX_TEXT_LENGTH] for label in column.tolist()])
        if column.dtype.kind in "OSUT"
        else replace_infinities(column)
        for name, column in fit.bins.items()
    }
    return [
        _build_variable(name, columns[low], columns[high], fit.labels)
        for name, (low, high) in get_bin_edges(fit.bins).items()
    ]


def find_variable(variables: Iterable[BinVariable], *kinds: str) -> BinVariable | None:
    return next((variable for variable in variables if variable.kind in kinds), None)
