"""Running a `ComparisonConfig`."""

from collections.abc import Sequence
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.execution import limit_threads
from pdfreweight.formats.registry import find_format
from pdfreweight.model.read_cache import cache_reads
from pdfreweight.model.set_loading import find_set
from pdfreweight.options.dis import DIS
from pdfreweight.options.figures import FigureOptions
from pdfreweight.pipeline.config import ComparisonConfig, FitConfig, PlannedRun
from pdfreweight.pipeline.expansion import describe_shared_value, locate_run_errors
from pdfreweight.pipeline.running import build_output, check_output_options, compute_outcome
from pdfreweight.results.comparison import Comparison, Run
from pdfreweight.results.comparison_index import create_directory_names
from pdfreweight.results.output import Output, check_previous_result
from pdfreweight.results.record import RESULT_FILE_NAME
from pdfreweight.results.result import Result
from pdfreweight.theory.predictions import list_theory_files, read_theory


def run_comparison(config: ComparisonConfig) -> Comparison:
    first_config, options = config.runs[0].config, config.output
    assert isinstance(first_config, FitConfig)
    planned_runs = dict(zip(_name_runs(config.runs), config.runs, strict=True))
    directory = None if options.out is None else Path(options.out)
    if directory is not None:
        for path in (directory, *(directory / name for name in planned_runs)):
            check_previous_result(path, options.overwrite)
    for planned in config.runs:
        with locate_run_errors(planned.set_name, planned.scenario):
            check_output_options(planned.config.output)
            check_shared_theories(planned)
    runs, outputs = {}, {}
    run_figures = first_config.figures.replace(legend=None, set_legend=None)  # these list all runs
    with limit_threads(options.threads), cache_reads():
        for name, planned in planned_runs.items():
            with locate_run_errors(planned.set_name, planned.scenario):
                outcome = compute_outcome(planned.config)
                assert isinstance(outcome.result, Result)
                outcome.result.figure_options = run_figures.to_record()
                runs[name] = Run(outcome.result, outcome.pdf, planned.scenario)
                if directory is not None:
                    outputs[name] = build_output(outcome, planned.config.output, directory / name)
        comparison = Comparison(runs)
        comparison.figure_options = first_config.figures.to_record()
        if directory is not None:
            figure_options = first_config.figures if first_config.studies.report else None
            write_comparison(comparison, directory, outputs, figure_options, options.overwrite)
    return comparison


def write_comparison(
    comparison: Comparison,
    directory: Path,
    outputs: dict[str, Output] | None,
    figure_options: FigureOptions | None,
    overwrite: bool,
) -> None:
    """Writes the runs and, with `figure_options`, their report. `outputs` default to the results alone."""
    report_files: dict[str, bytes] = {}
    if figure_options is not None:
        from pdfreweight.reports.page import build_report

        result_paths = [f"{name}/{RESULT_FILE_NAME}" for name in comparison]
        report_files, omissions = build_report(comparison.runs, figure_options, result_paths=result_paths)
        comparison._report_omissions = tuple(omissions)
    comparison._write_output(directory, overwrite, outputs, report_files)


def _name_runs(runs: Sequence[PlannedRun]) -> list[str]:
    """The directory of each run. A set that is missing or repeated is rejected here, before any fit."""
    set_names: dict[str | None, str] = {}
    for planned in runs:
        if (source := planned.config.prior.pdf) is not None:
            with locate_run_errors(planned.set_name, planned.scenario):
                name = find_set(source).stem
                if planned.set_name not in set_names and name in set_names.values():
                    raise InputError(f"`pdf` has two sets with the name {name}; remove one of them")
                set_names[planned.set_name] = name
    prefixes = set_names if len(set_names) > 1 else {}
    return create_directory_names(
        "_".join(filter(None, [prefixes.get(planned.set_name), planned.scenario])) for planned in runs
    )


def check_shared_theories(planned: PlannedRun) -> None:
    """Sets may share grids, events and `dis`, and a table only as a constant in an observable."""
    for key, index in planned.shared_theories:
        entry = getattr(planned.config, key)[index]
        if key == "quantity":
            check_shared_quantity(entry)
            continue
        if entry.epump_shape or getattr(entry, "steering", False):
            tables = list_theory_files(entry.theory)
        else:
            tables = [*filter(_is_table, list_theory_files(entry.theory))]
            if key == "datasets" and entry.predicting.observable is not None:
                tables = [file for file in tables if len(read_theory(file, defer_defects=True).values) > 1]
        if tables:
            raise InputError(describe_shared_value(f"the table {tables[0]} in `theory`"))


def check_shared_quantity(text: str) -> None:
    from pdfreweight.pipeline.quantities import list_quantity_paths

    for file in list_quantity_paths(text):
        if file != DIS and _is_table(file):
            raise InputError(describe_shared_value(f"the table {file} in `quantity`"))


def _is_table(file: str) -> bool:
    file_format = find_format(file)
    return not (file_format.is_interpolation_grid or file_format.holds_event_weights)
