"""Tiny PineAPPL grids with explicit weights, and sets for them."""

import numpy as np

import pdfreweight as pr
import toys

PROTON, LEAD = 2212, 1000822080
GLUON_FUSION = [[(21, 21, 1.0)]]
X_PAIRS = [(0.2, 0.01), (0.02, 0.3)]


def write_grid(path, hadrons, channels=GLUON_FUSION, orders=((0, 2, 0, 0),), scales=(10, 10), polarised=()):
    """Bin i has the weight 1 at `X_PAIRS[i]` and Q = `scales[i]`. `polarised` has indices of hadrons."""
    from pineappl import boc
    from pineappl.convolutions import Conv, ConvType
    from pineappl.grid import Grid
    from pineappl.interpolation import Interp
    from pineappl.pids import PidBasis
    from pineappl.subgrid import ImportSubgridV1

    count = len(hadrons)
    scale_form = boc.ScaleFuncForm.Scale(0)
    grid = Grid(
        PidBasis.Pdg,
        [boc.Channel([(list(ids[:count]), factor) for *ids, factor in channel]) for channel in channels],
        [boc.Order(*order, 0) for order in orders],
        boc.BinsWithFillLimits.from_fill_limits([0, 1, 2]),
        [Conv(ConvType(i in polarised, False), pid) for i, pid in enumerate(hadrons)],
        [Interp(1, 1e6, 4, 3), *[Interp(1e-5, 1, 4, 3)] * count],
        [boc.Kinematics.Scale(0), *map(boc.Kinematics.X, range(count))],
        boc.Scales(scale_form, scale_form, boc.ScaleFuncForm.NoScale(0)),
    )
    for order, bin_index, channel in np.ndindex(len(orders), 2, len(channels)):
        nodes = [[scales[bin_index] ** 2], *([x] for x in X_PAIRS[bin_index][:count])]
        grid.set_subgrid(order, bin_index, channel, ImportSubgridV1(np.ones([1] * len(nodes)), nodes).into())
    grid.write_lz4(str(path))
    return str(path)


def write_scaled_set(directory, factors=1.0, n_members=5, **info):
    """A toy set whose flavours (-1, 1, 2, 21) are multiplied by `factors`."""
    toys.write_set(directory, n_members, info)
    for file in directory.glob("*.dat"):
        lines = file.read_text().splitlines()
        scaled = [
            " ".join(map(str, np.array(line.split(), float) * factors))
            if line[1:2] == "." and "e" in line
            else line
            for line in lines
        ]
        file.write_text("\n".join(scaled) + "\n")
    return pr.PDFSet(directory)


def compute_luminosity(first, second, flavours=(21, 21), members=(slice(None), slice(None))):
    """What `write_grid` gives for one pair of `flavours`, from the `members` of the two sets."""
    x1, x2 = np.transpose(X_PAIRS)
    return first.xf(flavours[0], x1, 10)[members[0]] * second.xf(flavours[1], x2, 10)[members[1]] / (x1 * x2)
