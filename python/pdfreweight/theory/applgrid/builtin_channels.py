"""The channel sets that an APPLgrid refers to by name alone."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

from pdfreweight.theory.applgrid.ckm import GLUON, CkmFactors
from pdfreweight.theory.jet_channels import JET_CHANNELS
from pdfreweight.theory.operator import Channel

_GLUONS = (GLUON,)
_Z_CLASSES = ((2, 4), (1, 3, 5), (-2, -4), (-1, -3, -5))  # U, D, Ubar, Dbar


def _build_products(first_partons: Iterable[int], second_partons: Iterable[int]) -> Channel:
    return tuple((first, second, 1.0) for first, second in product(first_partons, second_partons))


def _build_annihilation(quarks: Iterable[int]) -> Channel:
    return tuple((quark, -quark, 1.0) for quark in quarks)


def _transpose_channel(channel: Channel) -> Channel:
    return tuple((second, first, factor) for first, second, factor in channel)


def _select_jet_channels(names: str) -> list[Channel]:
    return [JET_CHANNELS[name] for name in names.split()]


def _build_jetrad() -> list[Channel]:
    mixed = JET_CHANNELS["qg"] + JET_CHANNELS["gq"]
    return [*_select_jet_channels("qq qr qa qs"), mixed, JET_CHANNELS["gg"], ()]


def _build_dis() -> list[Channel]:
    quarks = [*range(-6, 0), *range(1, 7)]
    charge_weighted = tuple((quark, GLUON, 1 / 9 if quark % 2 else 4 / 9) for quark in quarks)
    return [_build_products(_GLUONS, _GLUONS), _build_products(quarks, _GLUONS), charge_weighted]


def _build_basic() -> list[Channel]:
    return [((first or GLUON, second or GLUON, 1.0),) for first, second in product(range(-5, 6), repeat=2)]


def _build_heavy_quark_pair(flavour_count: int) -> list[Channel]:
    quarks = range(1, flavour_count + 1)
    antiquarks = [-quark for quark in quarks]
    return [
        _build_products(_GLUONS, _GLUONS),
        _build_products(quarks, _GLUONS),
        _build_products(_GLUONS, quarks),
        _build_products(antiquarks, _GLUONS),
        _build_products(_GLUONS, antiquarks),
        _build_annihilation(quarks),
        _build_annihilation(antiquarks),
    ]


def _build_z() -> list[Channel]:
    gluon_first = [_build_products(_GLUONS, _Z_CLASSES[index]) for index in (0, 2, 1, 3)]
    return [*map(_build_annihilation, _Z_CLASSES), *gluon_first, *map(_transpose_channel, gluon_first)]


def _build_z_jet() -> list[Channel]:
    different_flavours = [
        tuple(term for term in _build_products(first, second) if abs(term[0]) != abs(term[1]))
        for second, first in product(_Z_CLASSES, repeat=2)
    ]
    equal_quarks = [tuple((quark, quark, 1.0) for quark in quarks) for quarks in _Z_CLASSES]
    return [*_build_z(), _build_products(_GLUONS, _GLUONS), *different_flavours, *equal_quarks]


def _build_w(charge: int, ckm: CkmFactors) -> list[Channel]:
    pairs = product((-charge, -3 * charge), (2 * charge, 4 * charge))
    annihilation = tuple((first, second, ckm[first, second]) for first, second in pairs)
    quark_first = [
        tuple((sign * flavour, GLUON, ckm[sign * flavour, GLUON]) for flavour in range(1, 6))
        for sign in (-charge, charge)
    ]
    return [
        annihilation,
        _transpose_channel(annihilation),
        *quark_first,
        *map(_transpose_channel, quark_first),
    ]


def _build_w_jet(charge: int, ckm: CkmFactors) -> list[Channel]:
    return [*_build_w(charge, ckm), _build_products(_GLUONS, _GLUONS)]


def _build_w_charm(charge: int, ckm: CkmFactors) -> list[Channel]:
    down, strange = -charge, -3 * charge
    factors = {quark: ckm[quark, 4 * charge] for quark in (down, strange)}
    with_gluon, with_light_quarks, with_up = (
        tuple((quark, partner, factors[quark]) for quark, partner in product(factors, partners))
        for partners in (_GLUONS, (charge, 2 * charge, 3 * charge), (-2 * charge,))
    )
    return [
        _transpose_channel(with_gluon),
        with_gluon,
        _build_products(_GLUONS, _GLUONS),
        with_light_quarks,
        _transpose_channel(with_light_quarks),
        _transpose_channel(with_up),
        with_up,
        tuple((quark, quark, factor) for quark, factor in factors.items()),
        ((down, strange, 1.0),),
        ((strange, down, 1.0),),
    ]


CHANNEL_SETS: dict[str, Callable[[], list[Channel]]] = {
    "basic": _build_basic,
    "dis": _build_dis,
    "jetrad": _build_jetrad,
    "nlojet": partial(_select_jet_channels, "gg qg gq qr qq qa qs"),
    "nlojetpp": partial(_select_jet_channels, "gg qg gq qs qa qq qr"),
    "mcfm-TT": partial(_build_heavy_quark_pair, 5),
    "mcfm-BB": partial(_build_heavy_quark_pair, 4),
    "mcfm-CC": partial(_build_heavy_quark_pair, 3),
    "mcfm-z": _build_z,
    "mcfm-zjet": _build_z_jet,
}

# The charge of the W, and the function that builds the channels for it.
W_CHANNEL_SETS: dict[str, tuple[int, Callable[[int, CkmFactors], list[Channel]]]] = {
    "mcfm-wp": (1, _build_w),
    "mcfm-wm": (-1, _build_w),
    "mcfm-wpjet": (1, _build_w_jet),
    "mcfm-wmjet": (-1, _build_w_jet),
    "mcfm-wpc": (1, _build_w_charm),
    "mcfm-wmc": (-1, _build_w_charm),
}
