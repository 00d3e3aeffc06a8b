"""The partonic channels of a block, which it lists or identifies by three codes."""

from itertools import product

from pdfreweight.theory.fastnlo.lines import LineReader
from pdfreweight.theory.jet_channels import JET_CHANNELS
from pdfreweight.theory.operator import Channel

_MAX_CHANNEL_COUNT = 1000
_MAX_TERM_COUNT = 1000
_GLUON = 21
_QUARKS = (*range(-6, 0), *range(1, 7))
_DIS_CHANNELS: tuple[Channel, ...] = (
    tuple((quark, quark, 1 / 9 if quark % 2 else 4 / 9) for quark in _QUARKS),
    ((_GLUON, _GLUON, 1.0),),
    tuple((quark, quark, 1.0) for quark in _QUARKS),
)


def read_channels(lines: LineReader, hadron_count: int) -> tuple[Channel, ...]:
    channel_count = lines.read_count("channels", 1, _MAX_CHANNEL_COUNT)
    codes = tuple(lines.read_integer("a code of the channels") for _ in range(3))
    if codes[0] == hadron_count + 1 and codes[1] == 0:
        if (list_format := lines.read_integer("the format of the channel list")) != 0:
            raise lines.build_unsupported_error(f"the format {list_format} of the channel list")
        return tuple(_read_listed_channel(lines, hadron_count) for _ in range(channel_count))
    channels = _get_predefined_channels(codes, channel_count)
    if codes[0] != hadron_count + 1 or len(channels) != channel_count:
        raise lines.build_unsupported_error(
            f"the channel set IPDFdef = {codes} with {channel_count} channels and {hadron_count} hadrons"
        )
    return channels


def _read_listed_channel(lines: LineReader, hadron_count: int) -> Channel:
    term_count = lines.read_count("terms of a channel", 0, _MAX_TERM_COUNT)
    partons = lines.read_numbers(
        term_count * hadron_count,
        "a parton from -6 to 6",
        lambda values: (abs(values) <= 6) & (values == values.round()),
    )
    terms = partons.astype(int).reshape(term_count, hadron_count).tolist()
    return tuple((term[0] or _GLUON, term[-1] or _GLUON, 1.0) for term in terms)


def _get_predefined_channels(codes: tuple[int, ...], channel_count: int) -> tuple[Channel, ...]:
    """Empty if `codes` are unknown."""
    match codes:
        case (2, 1, _):
            return _DIS_CHANNELS[: max(channel_count, 2)]
        case (3, 1, 1 | 2):
            *channels, qg, gq = (JET_CHANNELS[name] for name in ("gg", "qr", "qq", "qa", "qs", "qg", "gq"))
            return (*channels, qg + gq) if channel_count == 6 else (*channels, qg, gq)
        case (3, 2, 0 | 1):
            return (JET_CHANNELS["gg"], JET_CHANNELS["qa"]) * (codes[2] + 1)
        case (3, 121 | 169, _):
            flavour_count = 5 if codes[1] == 121 else 6
            partons = [parton or _GLUON for parton in range(-flavour_count, flavour_count + 1)]
            return tuple(((first, second, 1.0),) for first, second in product(partons, repeat=2))
    return ()
