"""The steps of one run: checking its output options, running its method, and collecting its output."""

import os
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.execution import limit_threads
from pdfreweight.model.pdf_set import NewSet
from pdfreweight.model.provenance import describe_file
from pdfreweight.pipeline.config import (
    ConvertConfig,
    ExternalFitConfig,
    FitConfig,
    OptimiseConfig,
    ProfileConfig,
    ReweightConfig,
    RunConfig,
)
from pdfreweight.pipeline.fit import run_profile, run_reweight
from pdfreweight.pipeline.option_groups import OutputOptions
from pdfreweight.pipeline.outcome import RunOutcome
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.output import Output, check_previous_result, list_input_paths, write_output
from pdfreweight.results.record import RESULT_FILE_NAME
from pdfreweight.results.result import Result


def run_single(config: RunConfig) -> Mixing:
    """`run_analysis` for a `config` that is not a `ComparisonConfig`."""
    check_output_options(config.output)
    with limit_threads(config.output.threads):
        outcome = compute_outcome(config)
        if config.output.out is not None:
            _write_outcome(config, outcome, Path(config.output.out))
    return outcome.result


def _write_outcome(config: RunConfig, outcome: RunOutcome, directory: Path) -> None:
    result, output = outcome.result, build_output(outcome, config.output, directory)
    if isinstance(config, FitConfig) and config.studies.report and isinstance(result, Result):
        from pdfreweight.reports.page import build_report
        from pdfreweight.results.comparison import Run

        report_files, omissions = build_report([Run(result, outcome.pdf)], config.figures)
        output, result._report_omissions = output._replace(report_files=report_files), tuple(omissions)
    removed_sets = write_output(output, list_input_paths(result.inputs), overwrite=config.output.overwrite)
    result._output = output._replace(removed_sets=removed_sets)


def check_output_options(options: OutputOptions) -> None:
    """Rejects before the run what would be rejected after it."""
    if options.out is not None:
        check_previous_result(Path(options.out), options.overwrite)
    if options.name is not None and (options.name in (".", "..", RESULT_FILE_NAME) or os.sep in options.name):
        raise InputError(
            f"`name` {options.name!r} cannot name a set; give a plain name, and the directory as `out`"
        )


def compute_outcome(config: RunConfig) -> RunOutcome:
    outcome = _run_method(config)
    for role, _, path in (entry.partition("=") for entry in config.source_files):
        outcome.result.inputs[role] = describe_file(path).to_record()
    return outcome


def _run_method(config: RunConfig) -> RunOutcome:
    if isinstance(config, ProfileConfig):
        return run_profile(config)
    if isinstance(config, ReweightConfig):
        return run_reweight(config)
    if isinstance(config, OptimiseConfig):
        from pdfreweight.pipeline.optimisation import run_optimisation

        return run_optimisation(config)
    if isinstance(config, ExternalFitConfig):
        from pdfreweight.pipeline.xfitter.external_fit import convert_external_fit

        return convert_external_fit(config)
    from pdfreweight.pipeline.conversion import run_conversion

    assert isinstance(config, ConvertConfig)
    return run_conversion(config)


def build_output(outcome: RunOutcome, options: OutputOptions, directory: Path) -> Output:
    """Everything that the run writes, except a report."""
    result = outcome.result
    sets = [
        NewSet(pdf, part._core_mixing, directory / f"{pdf.name}_{outcome.suffix}")
        for pdf, part in outcome.other_sets
    ]
    if outcome.pdf is not None and outcome.writes_set:
        result.written_set = options.name or f"{outcome.pdf.name}_{outcome.suffix}"
        sets.insert(0, NewSet(outcome.pdf, result._core_mixing, directory / result.written_set))
    files = dict(outcome.files)
    if options.pds is not None and outcome.writes_set:
        from pdfreweight.pipeline.epump.pds_output import build_pds_files

        files |= build_pds_files(result, options.pds, directory, options.name, outcome.suffix)
    record = result._get_record()
    if other_names := [Path(new_set.directory).name for new_set in sets[bool(result.written_set) :]]:
        record["other_written_sets"] = other_names
    return Output(
        directory, record, sets, files, drop_variations=options.drop_variations, force=outcome.force
    )
