"""A steering file as the source of a fit's data sets, of its default tolerance and of its output files."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight._text import format_count
from pdfreweight.errors import InputError
from pdfreweight.formats.identities import identify_file
from pdfreweight.formats.xfitter import output_files
from pdfreweight.formats.xfitter.shift_model import ShiftModel
from pdfreweight.formats.xfitter.steering import read_steering
from pdfreweight.formats.xfitter.steering_data import SteeringData, read_steering_data
from pdfreweight.formats.xfitter.table import read_table
from pdfreweight.formats.xfitter.theory import check_matching_points, has_pairs
from pdfreweight.methods.chi2 import Chi2
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.options.choices import Approximation
from pdfreweight.options.declaration import get_options
from pdfreweight.pipeline.config import FitConfig, ProfileConfig
from pdfreweight.pipeline.option_groups import DatasetConfig, PriorOptions
from pdfreweight.pipeline.xfitter.tolerance import build_xfitter_prior, resolve_pdf_scale
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.reweight_result import ReweightResult

_SUPPORTED_OPTIONS = {
    "data",
    "theory",
    "steering",
    "scale_pdfs",
    "allow_fitted",
    "pdf",
    "error_type",
    "delta_chi2",
}


@dataclass(frozen=True, eq=False)
class SteeringSource:
    model: ShiftModel
    prior: Prior
    predictions: Floats  # (members, points of all data files)
    theory_paths: list[Path]
    pdf_scale: float = 1.0
    allow_fitted: bool = False

    def build_datasets(self) -> list[Dataset]:
        steering_data, datasets = self.model.steering_data, []
        for block, measurement in zip(steering_data.blocks, self.model.build_measurements(), strict=True):
            paths = [steering_data.tables[index].path for index in block]
            origin = DatasetOrigin(
                tuple(map(describe_file, paths)),
                options={"allow_fitted": True} if self.allow_fitted else {},
                identities=tuple(identity for path in paths for identity in identify_file(path, "xFitter")),
            )
            predictions = self.predictions[:, steering_data.get_point_indices(block)]
            datasets.append(measurement.with_predictions(predictions, origin=origin))
        return datasets

    def select_approximation(self, approx: Approximation | None) -> tuple[Approximation, dict[str, Floats]]:
        """The approximation for the PDFs, and the even parts of the systematics that are fitted with it."""
        is_asymmetric = self.model.steering_data.steering.is_asymmetric
        selected = approx or ("quadratic" if is_asymmetric else "linear")
        if selected == "cubic":
            raise InputError("a steering file has no cubic terms; use `approx=quadratic`")
        even_parts = self.model.collect_even_parts() if selected == "quadratic" else {}
        is_paired = self.prior.error_type.startswith("hessian")
        if approx == "quadratic" and not (is_paired or even_parts):
            raise InputError(
                "`approx=quadratic` needs pairs of members or asymmetric systematics; leave it out"
            )
        return selected if is_paired else "linear", even_parts

    def compute_chi2(self, prediction: Floats) -> float:
        """With the uncertainties scaled to `prediction`, whose points are ordered as in the data sets."""
        steering_data = self.model.steering_data
        file_order_prediction = prediction[np.argsort(steering_data.get_block_order())]
        measurements = ShiftModel(steering_data, file_order_prediction).build_measurements()
        datasets = [
            measurement.with_predictions(file_order_prediction[None, steering_data.get_point_indices(block)])
            for block, measurement in zip(steering_data.blocks, measurements, strict=True)
        ]
        return float(Chi2(datasets)(prediction[None])[0]) + steering_data.compute_log_term(
            file_order_prediction
        )

    def complete_profile(self, result: ProfileResult, delta_chi2: float | None) -> dict[str, str]:
        """Add xFitter's terms and settings to `result`, and return its output files by name."""
        result.log_term = self.model.steering_data.compute_log_term(self.model.central_prediction)
        result.settings |= {"scale_pdfs": self.pdf_scale, "pdf_sources": self.model.pdf_names}
        set_name = self._record_inputs(result)
        # `delta_chi2` keeps the members' confidence level in these files. PriorScaleFactor does not.
        covariance = (delta_chi2 or self.pdf_scale**2) * np.linalg.inv(result.hessian).astype(float)
        return dict(output_files.format_profile_files(set_name, result.w, covariance))

    def complete_reweighting(self, result: ReweightResult) -> dict[str, str]:
        """Add xFitter's settings to `result`, and return its weight files by name."""
        set_name, chi2 = self._record_inputs(result), np.asarray(result.replica_chi2)
        divisors = {"gk": float(self.prior.delta_chi2)}
        if chi2.min() > 0:  # the log term can be negative
            divisors["chi2"] = 1.0
        return dict(
            output_files.format_weight_file(
                formula,
                set_name,
                result.n_data,
                chi2,
                _core.replica_weights(formula, result.n_data, divisor, chi2),
            )
            for formula, divisor in divisors.items()
        )

    def _record_inputs(self, result: ProfileResult | ReweightResult) -> str:
        """Returns the set name for the headers of the output files."""
        steering = self.model.steering_data.steering
        paths = [steering.path, *steering.correlation_paths, *self.theory_paths]
        result.inputs["files"] = [describe_file(path).to_record() for path in paths]
        result.settings |= steering.settings
        return (
            str(result.inputs["pdf"]["name"]) if result.inputs["pdf"] else output_files.PLACEHOLDER_SET_NAME
        )


def load_steering_source(config: FitConfig, pdf: PDFSet | None) -> SteeringSource:
    dataset_config, context = config.datasets[0], "with a steering file"
    if len(config.datasets) > 1 or len(dataset_config.data) > 1:
        raise InputError("a steering file must be the only `data`; list further data files in its &InFiles")
    dataset_config.reject_options(context, *get_options(DatasetConfig).keys() - _SUPPORTED_OPTIONS)
    config.reject_options(
        context, "other_set", "observables", *get_options(PriorOptions).keys() - _SUPPORTED_OPTIONS
    )
    if pdf is None:
        config.reject_options(f"{context} and without `pdf`", "error_type")
    steering_data = read_steering_data(read_steering(Path(dataset_config.data[0])))
    load_source = _load_theory_files if isinstance(config, ProfileConfig) else _load_member_files
    source = load_source(steering_data, dataset_config, pdf, config.prior.delta_chi2)
    return replace(source, allow_fitted=dataset_config.reading.allow_fitted)


def _load_theory_files(
    steering_data: SteeringData, config: DatasetConfig, pdf: PDFSet | None, delta_chi2: float | None
) -> SteeringSource:
    steering_path, paths = steering_data.steering.path, [*map(Path, config.theory)]
    if pdf is not None and pdf.error_type.startswith("replicas"):
        raise InputError(
            "a theory file's shifts cannot be mapped to replicas; give their predictions as `members`"
        )
    if len(paths) != len(steering_data.tables):
        file_count = format_count(len(steering_data.tables), "data file")
        raise InputError(f"{steering_path} has {file_count}; give one `theory` for each")
    tables = [read_table(path, "Theory") for path in paths]
    for theory, data, notes in zip(tables, steering_data.tables, steering_data.notes, strict=True):
        check_matching_points(theory, data)
        notes += theory.notes
    model = ShiftModel(steering_data, np.concatenate([table.values for table in tables]), tables)

    count, error_type = (
        len(model.pdf_names),
        "hessian" if has_pairs(tables, model.pdf_names) else "symmhessian",
    )
    layout = Prior(count, 1, error_type=error_type) if pdf is None else pdf.prior(1, baseline="fitted")
    if layout.n_eigenvectors != count:
        raise InputError(
            f"the theory files have {count} PDF systematics, "
            f"but the set has {layout.n_eigenvectors} eigenvectors"
        )
    is_paired = layout.error_type.startswith("hessian")
    scale = resolve_pdf_scale(config.scale_pdfs, pdf, steering_path.parent, *(path.parent for path in paths))
    tolerances = np.repeat(scale**2 * model.compute_tolerances(), 1 + is_paired)
    prior = build_xfitter_prior(layout if pdf is None else pdf, tolerances, delta_chi2)
    return SteeringSource(model, prior, model.build_predictions(is_paired, scale), paths, scale)


def _load_member_files(
    steering_data: SteeringData, config: DatasetConfig, pdf: PDFSet | None, delta_chi2: float | None
) -> SteeringSource:
    steering = steering_data.steering
    config.reject_options("for replicas", "scale_pdfs")
    if len(config.theory) > 1:
        raise InputError(
            "to reweight with a steering file, `theory` is one directory with the members' files"
        )
    if steering.theory_names or "FirstIterationRescale" in steering.extra_parameters:
        raise InputError(f"{steering.path}: remove &InTheory and FirstIterationRescale to reweight replicas")
    paths = output_files.find_member_files(Path(config.theory[0]))
    predictions = np.array(
        [output_files.read_member_predictions(path, steering_data.values) for path in paths]
    )
    replica_count = len(paths) - 1
    if pdf is not None and not (
        pdf.error_type.startswith("replicas") and pdf.prior().n_eigenvectors == replica_count
    ):
        raise InputError(
            f"{config.theory[0]} has {replica_count} replicas, "
            f"but {pdf.name} has {len(pdf)} members ({pdf.error_type})"
        )
    source = Prior(error_type="replicas", n_members=len(paths)) if pdf is None else pdf
    prior = build_xfitter_prior(source, 1.0, delta_chi2)
    return SteeringSource(ShiftModel(steering_data, predictions[0]), prior, predictions, paths)
