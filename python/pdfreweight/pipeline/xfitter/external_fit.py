"""Running an `ExternalFitConfig`: the set that xFitter's shifts and rotation, or its weights, describe."""

from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.xfitter.output_files import WEIGHT_FILES, read_numbered_rows
from pdfreweight.methods import convert
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.model.provenance import describe_file
from pdfreweight.pipeline.config import ExternalFitConfig
from pdfreweight.pipeline.outcome import RunOutcome
from pdfreweight.pipeline.priors import find_known_prior
from pdfreweight.pipeline.xfitter.tolerance import build_xfitter_prior, resolve_pdf_scale

REPLICA_OPTIONS = "weights", "n_unweighted", "force"
_HESSIAN_OPTIONS = "approx", "scale_pdfs"


def convert_external_fit(config: ExternalFitConfig) -> RunOutcome:
    pdf = PDFSet(config.pdf, error_type=config.error_type)
    directory, options = Path(config.xfitter_output), config.run
    has_replicas = pdf.error_type.startswith("replicas")
    inapplicable_options = _HESSIAN_OPTIONS if has_replicas else REPLICA_OPTIONS
    options.reject_options(f"for a set of the type {pdf.error_type}", *inapplicable_options)
    scale = 1.0 if has_replicas else resolve_pdf_scale(options.scale_pdfs, pdf, directory, directory / "..")
    prior = _confirm_tolerance(pdf, scale**2, options.delta_chi2)
    row_count = prior.n_eigenvectors
    if has_replicas:
        paths = [directory / WEIGHT_FILES[options.weights or "gk"][0]]
        weights = read_numbered_rows(paths[0], pdf.name, row_count, 2, first_label=0)[:, 1]
        mixing = convert.unweight(prior, weights, options.n_unweighted)
    else:
        paths = [directory / "pdf_shifts.dat", directory / "pdf_rotate.dat"]
        w = read_numbered_rows(paths[0], pdf.name, row_count, 2)[:, 0] / scale
        directions = read_numbered_rows(paths[1], pdf.name, row_count, row_count)
        mixing = convert.from_fit(prior, w, directions=directions, approx=options.approx)
    mixing.inputs["files"] = [describe_file(path).to_record() for path in paths]
    stored_options = *_HESSIAN_OPTIONS, "delta_chi2", "weights"
    mixing.settings = {"kind": config.kind} | {name: getattr(options, name) for name in stored_options}
    return RunOutcome(mixing, "reweighted" if has_replicas else "profiled", pdf, force=options.force)


def _confirm_tolerance(pdf: PDFSet, fit_tolerance: float, delta_chi2: float | None) -> Prior:
    known_prior = find_known_prior(pdf, "fitted")
    expected = delta_chi2 or (fit_tolerance if known_prior is None else known_prior.delta_chi2)
    if not np.allclose(expected, fit_tolerance, rtol=1e-3, atol=0):
        raise InputError(
            f"xFitter ran at the tolerance {fit_tolerance:g}, not {np.max(expected):g}, and its result "
            f"cannot be converted to another. Accept it with `delta_chi2={fit_tolerance:g}`, "
            "or run the steering file here."
        )
    return build_xfitter_prior(pdf, fit_tolerance, delta_chi2)
