"""Running a `ConvertConfig`."""

from pdfreweight.errors import InputError
from pdfreweight.methods import convert
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import create_provenance
from pdfreweight.model.provenance import describe_file
from pdfreweight.options.declaration import get_options
from pdfreweight.pipeline.config import (
    CompressConfig,
    ConvertConfig,
    RescaleConfig,
    ToHessianConfig,
    ToReplicasConfig,
    UnweightConfig,
)
from pdfreweight.pipeline.outcome import RunOutcome
from pdfreweight.results.loading import load_result
from pdfreweight.results.mixing import Mixing, decode_set_reference
from pdfreweight.results.record import read_record, resolve_result_path
from pdfreweight.theory.predictions import parse_named_files, predict

_STORED_OPTIONS = "replicas", "seed", "asymmetric", "confidence_level", "eigenvectors", "max_variance_lost"


def run_conversion(config: ConvertConfig) -> RunOutcome:
    pdf = PDFSet(config.pdf, error_type=config.error_type)
    mixing, input_files = _convert_set(config, pdf)
    mixing.inputs["files"] = [describe_file(file).to_record() for file in input_files]
    option_names = [name for name in _STORED_OPTIONS if name in get_options(type(config))]
    mixing.settings = {"kind": config.kind} | {name: getattr(config, name) for name in option_names}
    return RunOutcome(
        mixing, str(config.kind), pdf, force=isinstance(config, UnweightConfig) and config.force
    )


def _convert_set(config: ConvertConfig, pdf: PDFSet) -> tuple[Mixing, list[str]]:
    """The mixing, and the files that were read for it."""
    match config:
        case ToReplicasConfig():
            return convert.to_replicas(pdf, config.replicas, **config.drawing.to_dict()), []
        case UnweightConfig():
            return _unweight_result(pdf, config), [str(resolve_result_path(config.result))]
        case RescaleConfig():
            return convert.rescale(pdf, config.confidence_level), []
        case ToHessianConfig(size=size):
            return convert.to_hessian(pdf, size.eigenvectors, max_variance_lost=size.max_variance_lost), []
        case CompressConfig(size=size):
            observables = predict(pdf, config.theory)
            mixing = convert.compress(
                pdf, observables, size.eigenvectors, max_variance_lost=size.max_variance_lost
            )
            return mixing, [*parse_named_files(config.theory).values()]
        case _:
            return convert.to_symmetric(pdf), []


def _unweight_result(pdf: PDFSet, config: UnweightConfig) -> Mixing:
    record = read_record(config.result)
    if record.get("weights") is None:
        raise InputError(f"{config.result} has no weights; they come from reweighting a replica set")
    weighted_set = decode_set_reference(record.get("inputs") or {})
    if weighted_set and not weighted_set.is_same_set(pdf._get_reference()):
        raise InputError(f"{config.result} has the weights of {weighted_set.name}, not those of {pdf.path}")
    mixing = convert.unweight(pdf, record["weights"], config.replicas)
    data_fingerprints = load_result(config.result)._core_mixing.provenance.data_fingerprints
    mixing._core_mixing.provenance = create_provenance(pdf._get_reference(), data_fingerprints)
    return mixing
