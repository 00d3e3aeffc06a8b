"""The scale of xFitter's PDF shifts, and the tolerance that its files imply."""

from pathlib import Path

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.xfitter.theory import find_scale_pdfs
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.pipeline.priors import find_known_prior


def resolve_pdf_scale(scale_pdfs: float | None, pdf: PDFSet | None, *directories: Path) -> float:
    """Neither theory files nor shifts record scalePdfs, and a wrong value would give a wrong set."""
    if scale_pdfs is None and pdf is not None and (scale_message := find_scale_pdfs(*directories)):
        raise InputError(
            f"{scale_message}; give that as `scale_pdfs` if these files come from that run, "
            "and otherwise `scale_pdfs=1`"
        )
    return scale_pdfs or 1.0


def build_xfitter_prior(
    source: PDFSet | Prior, implied_tolerances: Floats | float, delta_chi2: float | None
) -> Prior:
    """A prior with the members of `source`, and with `delta_chi2` or else `implied_tolerances`."""
    tolerances, origin = np.atleast_1d(implied_tolerances), "implied by xFitter's files"
    known_prior = find_known_prior(source, "fitted") if isinstance(source, PDFSet) else None
    if delta_chi2 is not None:
        tolerances, origin = np.array([delta_chi2]), "given by the user"
    elif known_prior is not None and not np.allclose(known_prior.delta_chi2, tolerances, rtol=1e-3, atol=0):
        raise InputError(
            f"xFitter's files imply the tolerance {tolerances.max():g}, but the set's is "
            f"{known_prior.describe_tolerance()}; select one with `delta_chi2`"
        )
    if np.ptp(tolerances) == 0:
        tolerances = tolerances[:1]
    if isinstance(source, PDFSet):
        return source.prior(tolerances, baseline="fitted", origin=origin)
    return Prior(
        delta_chi2=tolerances, error_type=source.error_type, n_members=source.n_members, origin=origin
    )
