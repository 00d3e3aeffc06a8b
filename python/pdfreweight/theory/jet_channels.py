"""The seven channels of jet production, which APPLgrid and fastNLO both refer to by name."""

from itertools import product

from pdfreweight.theory.operator import Channel

_GLUON = 21
_QUARKS = (*range(-6, 0), *range(1, 7))
_MIXED_PAIRS = [(first, second) for first, second in product(_QUARKS, repeat=2) if abs(first) != abs(second)]

JET_CHANNELS: dict[str, Channel] = {
    "gg": ((_GLUON, _GLUON, 1.0),),
    "qg": tuple((quark, _GLUON, 1.0) for quark in _QUARKS),
    "gq": tuple((_GLUON, quark, 1.0) for quark in _QUARKS),
    "qq": tuple((quark, quark, 1.0) for quark in _QUARKS),
    "qa": tuple((quark, -quark, 1.0) for quark in _QUARKS),
    # Different flavours: two quarks or two antiquarks (qr), and one of each (qs).
    "qr": tuple((first, second, 1.0) for first, second in _MIXED_PAIRS if first * second > 0),
    "qs": tuple((first, second, 1.0) for first, second in _MIXED_PAIRS if first * second < 0),
}
