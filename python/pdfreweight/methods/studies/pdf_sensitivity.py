"""Which flavours and values of x a data set is sensitive to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_vector
from pdfreweight.methods.chi2 import Chi2
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.ensemble import pad_unfitted_members
from pdfreweight.model.pdf_set import PDFSet

_DEFAULT_FLAVOURS = 21, 2, 1, -2, -1, 3, 4


class Sensitivity(NamedTuple):
    flavours: list[int]
    x: Floats
    q: float
    l2: Floats  # (flavours, x): the gradient of chi2 times the step that increases that PDF by one sigma
    correlation: Floats  # (flavours, x, points)


def sensitivity(
    pdf: PDFSet,
    data: Dataset,
    q: float = 100.0,
    x: ArrayLike | None = None,
    flavours: Sequence[int] | None = None,
) -> Sensitivity:
    """Which PDFs a data set probes, before it is fitted."""
    x = pdf._get_default_x(50) if x is None else as_vector(x, "x")
    flavours = [pid for pid in _DEFAULT_FLAVOURS if pid in pdf.flavours] if flavours is None else [*flavours]
    layout = pdf._core_set.info.layout
    predictions = pad_unfitted_members(data.predictions, layout)
    densities, compute_chi2 = pdf.xf(np.array(flavours)[:, None], x, q), Chi2(data.replace(weight=1))
    chi2 = compute_chi2(predictions)
    if not layout.error_type.startswith("hessian"):
        # A central difference with the mirrored member cancels the curvature of chi2, as a pair does.
        chi2 = (chi2 - compute_chi2(2 * pdf.uncertainty(predictions).central - predictions)) / 2
    chi2[1 + layout.n_core :] = pdf.uncertainty(chi2).central  # parameter variations are not eigenvectors
    l2 = pdf.correlation(densities, chi2) * pdf.uncertainty(chi2, _core.one_sigma).symmetric
    return Sensitivity(flavours, x, q, l2, pdf.correlation(densities, predictions))
