"""Running an `OptimiseConfig`."""

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.methods import convert
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.model.provenance import describe_file
from pdfreweight.pipeline.config import OptimiseConfig
from pdfreweight.pipeline.datasets import read_epump_predictions
from pdfreweight.pipeline.outcome import RunOutcome
from pdfreweight.results.mixing_record import decode_mixing, encode_mixing
from pdfreweight.theory.predictions import read_theory


def run_optimisation(config: OptimiseConfig) -> RunOutcome:
    pdf = None if config.pdf is None else PDFSet(config.pdf)
    if pdf is not None and not pdf.error_type.startswith("hessian"):
        raise InputError(
            f"an optimisation needs eigenvector pairs, but {pdf.name} has the type {pdf.error_type}"
        )
    if not config.epump_points:
        members = np.hstack([read_theory(path, pdf).values for path in config.theory])
    elif len(config.epump_points) == len(config.theory):
        shapes = ((2 * config.eigenvectors + 1, point_count) for point_count in config.epump_points)
        members = np.hstack([*map(read_epump_predictions, config.theory, shapes, strict=True)])
    else:
        raise InputError("give one value of `epump_points` for each `theory` file")

    source = Prior(config.eigenvectors, 1) if pdf is None else pdf
    result = convert.compress(source, members, config.eigenvectors)
    if pdf is None:  # the placeholder tolerance has no effect on the members, and must not be stored
        result._core_mixing = decode_mixing(encode_mixing(result._core_mixing) | {"delta_chi2": []})
    result.variance_shares = convert.compute_variance_shares(source, result, members)
    result.inputs["files"] = [describe_file(path).to_record() for path in config.theory]
    result.settings = {"kind": config.kind}
    return RunOutcome(result, "optimised", pdf)
