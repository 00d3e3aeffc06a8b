"""From the input of UpdatePDFs or OptimizePDFs to a `RunConfig`."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.job import Job, read_job, read_tolerances
from pdfreweight.formats.epump.pds import get_member_path
from pdfreweight.formats.files import check_unique_paths
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.pipeline.config import RunConfig
from pdfreweight.pipeline.epump.options import EpumpOptions
from pdfreweight.pipeline.priors import find_known_prior


def translate_epump_input(path: str | os.PathLike[str], **options: Any) -> RunConfig:
    """The run that an ePump .in file describes, for `run_analysis`. The suffix of `path` is optional.

    `options` are those of `pdfreweight epump`: `global_weight`, `tol`, `project`, `pdf`, `no_grids`, and the
    output options such as `out`.
    """
    epump_options = EpumpOptions(**options)
    suffixed_path = f"{os.fspath(path)}.in"
    job = read_job(Path(suffixed_path if os.path.isfile(suffixed_path) else path))
    pdf, pds_path = _find_grids(job, epump_options)
    suffix = "optimised" if job.is_optimisation else "updated"
    common_keys: dict[str, Any] = {
        "pdf": pdf and (epump_options.pdf or f"{job.input_stem}.info"),
        "pds": pds_path,
        "name": job.output_name or (pdf and f"{pdf.name}_{suffix}"),
        "source_files": {"epump": job.path},
        "notes": job.notes,
        "eigenvectors": job.n_pairs,
    } | epump_options.output.to_dict()
    if not job.is_optimisation:
        return _translate_update(job, epump_options, pdf, common_keys)
    epump_options.reject_options(f"for the optimisation {job.path}", "global_weight", "project", "tol")
    return RunConfig(
        method="convert",
        kind="optimised",
        theory=[entry.theory_path for entry in job.entries],
        epump_points=[entry.n_points for entry in job.entries],
        **common_keys,
    )


def _translate_update(
    job: Job, options: EpumpOptions, pdf: PDFSet | None, common_keys: dict[str, Any]
) -> RunConfig:
    check_unique_paths(entry.data_path for entry in job.entries if entry.error_type and entry.weight)
    observables, datasets = [], []
    for entry in job.entries:
        keys = {
            "theory": entry.theory_path,
            "label": entry.name,
            "epump_shape": (job.n_members, entry.n_points),
        }
        observables.append(keys)
        if entry.error_type is not None and (weight := entry.weight * options.global_weight) > 0:
            data_keys = {"data": entry.data_path, "epump_type": entry.error_type, "project": options.project}
            datasets.append(keys | data_keys | {"weight": weight})

    tolerance_keys: dict[str, Any] = {"delta_chi2": job.delta_chi2}
    tolerances = np.atleast_1d(job.delta_chi2 or 0.0)
    if (tolerance_path := _find_tolerance_file(job, options)) is not None:
        tolerances = read_tolerances(tolerance_path, job.n_pairs)
        tolerance_keys = {
            "member_delta_chi2": tolerances,
            "source_files": {"epump": job.path, "tolerances": tolerance_path},
        }
    known_prior = find_known_prior(pdf)
    if known_prior is not None and not np.allclose(known_prior.delta_chi2, tolerances):
        note = f"the input's tolerance is used, although the set's own is {known_prior.describe_tolerance()}"
        tolerance_keys["notes"] = [*job.notes, note]
    return RunConfig(
        method="profile",
        datasets=datasets,
        observables=observables,
        error_type=None if pdf else "hessian",
        approx="quadratic" if job.is_quadratic else "linear",
        weighted_slopes=True,
        baseline="fixed",  # the input has no predictions for its members
        delta_chi2_origin="from ePump's input",
        **common_keys | tolerance_keys,
    )


def _find_grids(job: Job, options: EpumpOptions) -> tuple[PDFSet | None, Path | None]:
    """The LHAPDF set or the central .pds file, if the run has either."""
    if options.no_grids:
        options.reject_options("with `no_grids=True`", "pdf")
    source: str | Path | None = options.pdf
    if source is None:
        if options.no_grids or job.pdf_type == "N" or job.input_stem is None:
            return None, None
        source = get_member_path(job.input_stem, 0) if job.pdf_type == "C" else f"{job.input_stem}.info"
        if not os.path.isfile(source):
            raise InputError(
                f"{job.path} names the grids {source}, which are absent; "
                "give an LHAPDF set with `pdf=SET`, or run without grids with `no_grids=True`"
            )
        if job.pdf_type == "C":
            return None, Path(source)
    pdf = PDFSet(source)
    if not pdf.error_type.startswith("hessian") or pdf.prior(1).n_eigenvectors != job.n_pairs:
        raise InputError(
            f"{job.path} is for {job.n_pairs} eigenvector pairs, but {pdf.name} has {len(pdf)} members "
            f"({pdf.error_type}); give the set of the predictions with `pdf`, or use `no_grids=True`"
        )
    return pdf, None


def _find_tolerance_file(job: Job, options: EpumpOptions) -> Path | None:
    if job.delta_chi2 is not None:
        options.reject_options(f"since {job.path} does not select dynamic tolerances", "tol")
        return None
    path = Path(options.tol or f"{job.input_stem}.tol")
    if not os.path.exists(path):
        raise InputError(f"{job.path} selects dynamic tolerances, but {path} is absent; give it with `tol`")
    return path
