"""The names of flavours and of luminosity channels."""

import re
from collections.abc import Mapping

from pdfreweight.errors import InputError
from pdfreweight.model.expression import look_up_name
from pdfreweight.model.quantities.terms import Precedence, Term

XF = "x f"  # the unit of every flavour
GLUON, PHOTON = 21, 22

PARTON_IDS = {
    "g": GLUON,
    **{name: pdg_id for pdg_id, name in enumerate("duscbt", 1)},
    **{f"{name}bar": -pdg_id for pdg_id, name in enumerate("duscbt", 1)},
    "photon": PHOTON,
}

# The pairs of parton sums whose products a luminosity adds.
type Channel = tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]

_QUARKS = 1, 2, 3, 4, 5
_QUARKS_AND_ANTIQUARKS = *_QUARKS, *(-quark for quark in _QUARKS)
_SUMMED_CHANNELS: dict[str, tuple[str, Channel]] = {
    "qg": ("qg", ((_QUARKS_AND_ANTIQUARKS, (GLUON,)), ((GLUON,), _QUARKS_AND_ANTIQUARKS))),
    "qqbar": (r"q\bar{q}", tuple(((quark,), (-quark,)) for quark in _QUARKS_AND_ANTIQUARKS)),
    "qq": ("qq", ((_QUARKS, _QUARKS),)),
}


def _format_parton(name: str) -> str:
    return r"\gamma{}" if name == "photon" else rf"\bar{{{name[0]}}}" if name.endswith("bar") else name


def _build_sum(label: str, coefficients: Mapping[int, int]) -> Term:
    return Term(lambda xf: sum(factor * xf(i) for i, factor in coefficients.items()), label, {XF: 1}, True)


def _build_quark_sum(label: str, factors: tuple[int, ...], antiquark_sign: int) -> Term:
    """`factors` are those of d, u, s, ..."""
    quarks = {pdg_id: factor for pdg_id, factor in enumerate(factors, 1) if factor}
    return _build_sum(label, quarks | {-pdg_id: antiquark_sign * factor for pdg_id, factor in quarks.items()})


def _build_flavours() -> dict[str, Term]:
    flavours = {name: _build_sum(_format_parton(name), {pdg_id: 1}) for name, pdg_id in PARTON_IDS.items()}
    for index, name in enumerate("duscb"):
        factors = (0,) * index + (1,)
        flavours[f"{name}v"] = _build_quark_sum(f"{name}_V", factors, -1)
        flavours[f"{name}plus"] = _build_quark_sum(f"{name}^+", factors, 1)
    for index, factors in (3, (-1, 1)), (8, (1, 1, -2)), (15, (1, 1, 1, -3)):
        flavours[f"t{index}"] = _build_quark_sum(f"T_{{{index}}}", factors, 1)
        flavours[f"v{index}"] = _build_quark_sum(f"V_{{{index}}}", factors, -1)
    return flavours | {
        "singlet": _build_quark_sum(r"\Sigma{}", (1,) * 6, 1),
        "valence": _build_quark_sum("V", (1,) * 6, -1),
        "sea": _build_sum(r"\mathrm{sea}", {-2: 2, -1: 2, 3: 1, -3: 1}),
        "rs": Term(
            lambda xf: (xf(3) + xf(-3)) / (xf(-2) + xf(-1)),
            r"(s+\bar{s})/(\bar{u}+\bar{d})",
            {},
            True,
            Precedence.PRODUCT,
        ),
    }


FLAVOURS = _build_flavours()
_ALIASES = {
    **dict(zip(("down", "up", "strange", "charm", "bottom", "top"), "duscbt", strict=True)),
    **{f"{name}{suffix}": f"{name}v" for name in "duscb" for suffix in ("minus", "val", "valence")},
    "gluon": "g",
    "gamma": "photon",
    "sigma": "singlet",
    "v": "valence",
}


def normalise_name(name: str) -> str:
    return name.lower().replace("_", "")


def get_flavour(name: str) -> Term:
    """Case, underscores and a leading x are ignored, so that xu_V is uv."""
    if name == "r_s":
        raise InputError("r_s has two definitions; write rs for (s+sbar)/(ubar+dbar), or (s+sbar)/(2*dbar)")
    if name == "x":
        raise InputError("every flavour already stands for x f; omit x, or write f(g, x=0.1, Q=100) for f")
    key = normalise_name(name).removeprefix("x")
    key = _ALIASES.get(key, key)
    term: Term = look_up_name(FLAVOURS, key if key in FLAVOURS else name)
    return term


def get_channel(name: str) -> Term:
    """A channel of two different partons includes both assignments to the beams."""
    key, parton = normalise_name(name), f"({'|'.join(PARTON_IDS)})"
    if summed_channel := _SUMMED_CHANNELS.get("qg" if key == "gq" else key):
        label, channel = summed_channel
    elif match := re.fullmatch(parton * 2, key):
        first, second = ((PARTON_IDS[each],) for each in match.groups())
        label = "".join(map(_format_parton, match.groups()))
        channel = tuple(dict.fromkeys([(first, second), (second, first)]))
    else:
        raise InputError(f"channel is {name!r}; choose from gg, qg, qqbar, qq, or two partons such as udbar")
    return Term(lambda luminosity: luminosity(channel), label, {"GeV": -2}, True)
