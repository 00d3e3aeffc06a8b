"""The channels of each order of an APPLgrid, from their name or from the list in the file."""

from dataclasses import dataclass
from functools import cached_property

from pdfreweight.theory.applgrid.builtin_channels import CHANNEL_SETS, W_CHANNEL_SETS
from pdfreweight.theory.applgrid.ckm import GLUON, CkmMatrix
from pdfreweight.theory.applgrid.header import decode_integers
from pdfreweight.theory.applgrid.root_file import RootDirectory
from pdfreweight.theory.operator import Channel

MAX_COMBINATIONS_LENGTH = 10**6
_PHOTON = 22
_PDG_IDS = {parton: parton for parton in (*range(-6, 7), GLUON, _PHOTON)} | {0: GLUON, 7: _PHOTON}

type _Pairs = tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class ChannelSet:
    name: str
    channels: list[Channel]
    hadron_counts: tuple[int, ...]  # for which the channels are defined

    @cached_property
    def channels_by_count(self) -> dict[int, list[Channel]]:
        """All channels, and those without repetitions. Terms whose CKM factor is 0 are removed."""
        return {
            len(channels): [tuple(term for term in channel if term[2]) for channel in channels]
            for channels in (dict.fromkeys(self.channels), self.channels)
        }


def read_channel_sets(grid: RootDirectory, names: list[str], ckm: CkmMatrix) -> list[ChannelSet]:
    by_name = {name: _read_channel_set(grid, name, names.index(name), ckm) for name in dict.fromkeys(names)}
    return [by_name[name] for name in names]


def _read_channel_set(grid: RootDirectory, name: str, term_index: int, ckm: CkmMatrix) -> ChannelSet:
    if ".config" in name:
        key = "Combinations" + "N" * term_index
        pair_lists, charge = _read_combinations(grid, key)
        if not charge:
            channels = [tuple((*pair, 1.0) for pair in pairs) for pairs in pair_lists]
            return ChannelSet(name, channels, (1, 2))
        if any(_PHOTON in pair for pairs in pair_lists for pair in pairs):
            raise grid.build_error(
                key,
                f"the channel set {name!r} has both a photon and a W charge, which is not supported",
                "Convert the grid to PineAPPL.",
            )
        factors = ckm.build_factors(charge)
        return ChannelSet(
            name, [tuple((*pair, factors[pair]) for pair in pairs) for pairs in pair_lists], (2,)
        )
    if name in W_CHANNEL_SETS:
        charge, build_channels = W_CHANNEL_SETS[name]
        return ChannelSet(name, build_channels(charge, ckm.build_factors(charge)), (2,))
    if name in CHANNEL_SETS:
        return ChannelSet(name, CHANNEL_SETS[name](), (1,) if name == "dis" else (2,))
    cause = "is defined in a separate file, which is not supported" if ".dat" in name else "is not supported"
    raise grid.build_error(
        "Tags",
        f"the channel set {name[:80]!r} {cause}",
        f"Convert the grid to PineAPPL. The supported sets are {', '.join([*CHANNEL_SETS, *W_CHANNEL_SETS])} "
        "and stored lists (*.config).",
    )


def _read_combinations(grid: RootDirectory, key: str) -> tuple[list[_Pairs], int]:
    """The sorted pairs of each channel, and the charge of the W."""
    values = grid.read_vector(key)
    if not 0 < len(values) <= MAX_COMBINATIONS_LENGTH:
        raise grid.build_error(key, f"it has {len(values)} entries; it needs 1 to {MAX_COMBINATIONS_LENGTH}")
    entries, offset, pair_lists = decode_integers(grid, key, values), 1, []
    for channel_index in range(entries[0]):
        start = offset + 2  # after the channel's index and its number of pairs
        if start > len(entries) or not start <= (offset := start + 2 * entries[start - 1]) <= len(entries):
            raise grid.build_error(key, f"channel {channel_index} of {entries[0]} is incomplete")
        if unknown_partons := set(entries[start:offset]) - _PDG_IDS.keys():
            raise grid.build_error(
                key, f"channel {channel_index} has the unknown parton {min(unknown_partons)}"
            )
        partons = [_PDG_IDS[parton] for parton in entries[start:offset]]
        pair_lists.append(tuple(sorted(zip(partons[::2], partons[1::2], strict=True))))
    if entries[offset:] not in ([], [-1], [0], [1]):
        raise grid.build_error(
            key,
            f"its {entries[0]} channels are followed by {entries[offset:][:5]}, not by a W charge "
            "of 0, 1 or -1",
        )
    return pair_lists, sum(entries[offset:])
