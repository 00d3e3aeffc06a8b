"""From `PriorOptions` and `OtherSetOptions` to sets and priors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats import read_tolerances
from pdfreweight.methods.joint_prior import JointPrior
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.options.choices import Role
from pdfreweight.pipeline.option_groups import OtherSetOptions, PriorOptions


def load_set(options: PriorOptions) -> PDFSet | None:
    if options.pdf is None:
        if options.error_type is None:
            raise InputError("give the original set with `pdf`, or its kind with `error_type`")
        return None
    if options.confidence_level is not None:
        raise InputError("a set has its own confidence level; `confidence_level` is for runs without `pdf`")
    return PDFSet(options.pdf, error_type=options.error_type)


def build_prior(
    options: PriorOptions,
    pdf: PDFSet | None,
    member_count: int,
    origin: str | None = None,
    derive_steps: bool = False,
) -> Prior:
    """`member_count` is that of the predictions, and is used only without a set.

    `derive_steps` replaces any steps that the set records with the square roots of the tolerances.
    """
    table = None if options.tolerances is None else read_tolerances(options.tolerances)
    table_delta_chi2, steps = (None, None) if table is None else (table.delta_chi2, table.dz)
    if table_delta_chi2 is not None and options.delta_chi2 is not None:
        raise InputError(f"{options.tolerances} gives delta_chi2, and so does `delta_chi2`; keep one of them")
    if options.convention == "xfitter":
        options.reject_options("with `convention=xfitter`, which sets the tolerance", "member_delta_chi2")
        if table_delta_chi2 is not None:
            raise InputError(
                f"{options.tolerances} gives delta_chi2, and so does `convention=xfitter`; keep one of them"
            )
    delta_chi2 = options.delta_chi2 if table_delta_chi2 is None else table_delta_chi2
    if options.member_delta_chi2:
        options.reject_options("with `member_delta_chi2`", "delta_chi2", "tolerances")
        delta_chi2 = np.array(options.member_delta_chi2)
    prior = _create_prior(options, pdf, member_count, delta_chi2, steps, origin)
    if not derive_steps:
        return prior
    if not prior.error_type.startswith("hessian"):
        raise InputError(
            f"`weighted_slopes` needs eigenvector pairs, but the error type is {prior.error_type}"
        )
    steps = np.sqrt(prior.delta_chi2) * np.tile([1, -1], prior.n_eigenvectors)
    delta_chi2 = None if options.convention == "xfitter" else prior.delta_chi2
    return _create_prior(options, pdf, member_count, delta_chi2, steps, prior.origin)


def _create_prior(
    options: PriorOptions,
    pdf: PDFSet | None,
    member_count: int,
    delta_chi2: Floats | float | None,
    steps: Floats | None,
    origin: str | None,
) -> Prior:
    arguments: dict[str, Any] = {
        "steps": steps,
        "n_eigenvectors": options.eigenvectors,
        "convention": options.convention,
    }
    if origin is not None:
        arguments["origin"] = origin
    if pdf is not None:
        if options.baseline not in (None, "fixed") and not _has_baseline(pdf):
            raise InputError(
                f"{pdf.name} has no known baseline; drop `baseline`, or add the proton with `other_set`"
            )
        return pdf.prior(delta_chi2, baseline=options.baseline, **arguments)
    if options.baseline not in (None, "fixed"):
        raise InputError("`baseline` needs the set, which identifies its baseline members; give `pdf`")
    return Prior(
        delta_chi2=delta_chi2,
        error_type=str(options.error_type),
        n_members=member_count,
        confidence_level=options.confidence_level,
        **arguments,
    )


def find_known_prior(pdf: PDFSet | None, baseline: Role = "fixed") -> Prior | None:
    """The prior with the set's own tolerance, if that is known."""
    try:
        return None if pdf is None else pdf.prior(baseline=baseline)
    except InputError:
        return None


def _has_baseline(pdf: PDFSet) -> bool:
    return pdf.prior(1, baseline="fitted").n_eigenvectors > pdf.prior(1).n_eigenvectors


def load_other_sets(options: OtherSetOptions) -> list[PDFSet]:
    set_count = len(options.other_set)
    if len(options.other_role) != set_count or len(options.other_delta_chi2) not in (0, set_count):
        raise InputError("give one `other_role` for each `other_set`, and `other_delta_chi2` for all or none")
    if len(options.other_error_type) not in (0, set_count):
        raise InputError("give `other_error_type` for all of `other_set`, or for none")
    error_types = options.other_error_type or [None] * set_count
    return [
        PDFSet(name, error_type=error_type)
        for name, error_type in zip(options.other_set, error_types, strict=True)
    ]


def build_joint_prior(
    main_prior: Prior, options: OtherSetOptions, other_sets: Sequence[PDFSet]
) -> JointPrior:
    convention = main_prior.convention
    if convention == "xfitter":
        options.reject_options("with `convention=xfitter`, which sets the tolerance", "other_delta_chi2")
    tolerances = options.other_delta_chi2 or [None] * len(other_sets)
    parts = zip(other_sets, tolerances, options.other_role, strict=True)
    # The tolerance of a fixed set is never used.
    return JointPrior(
        main_prior,
        *(
            (pdf.prior(1) if role == "fixed" else pdf.prior(tolerance, convention=convention), role)
            for pdf, tolerance, role in parts
        ),
    )
