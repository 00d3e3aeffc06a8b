"""Cuts on the points of a data set."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.expression import evaluate_expression
from pdfreweight.formats.files import Floats
from pdfreweight.model.bin_variables import parse_open_edges
from pdfreweight.model.records import Bins


def compute_cut_mask(cuts: Sequence[str], bins: Bins, values: Floats) -> NDArray[np.bool_]:
    """Mask of the points that pass all `cuts`, which may use `bins`, `value` and the 1-based `point`."""
    names = {"value": values, "point": np.arange(1.0, len(values) + 1), **parse_open_edges(bins)}
    mask = np.ones(len(values), bool)
    for cut in cuts:
        cut_mask = np.asarray(evaluate_expression(cut, names, {"abs": np.abs, "sqrt": np.sqrt}))
        if cut_mask.dtype != bool or cut_mask.shape != mask.shape:
            raise InputError(f"the cut {cut!r} is no condition on the points; write one like 'pt_low >= 50'")
        mask &= cut_mask
    if not mask.any():
        raise InputError("the cuts leave no points")
    return mask
