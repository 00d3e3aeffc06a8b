"""Running a `Chi2Config`, or a comparison of them."""

from pathlib import Path

from pdfreweight.execution import limit_threads
from pdfreweight.methods.chi2_table import compute_chi2_table
from pdfreweight.model.read_cache import cache_reads
from pdfreweight.pipeline.comparison import check_shared_theories
from pdfreweight.pipeline.config import Chi2Config, ComparisonConfig, PlannedRun, ProfileConfig, RunConfig
from pdfreweight.pipeline.expansion import locate_run_errors
from pdfreweight.pipeline.fit import FitInputs, load_inputs
from pdfreweight.pipeline.running import check_output_options
from pdfreweight.reports.chi2_table import format_headings, tabulate_chi2
from pdfreweight.reports.latex_table import format_latex_files
from pdfreweight.results.chi2_result import Chi2Result
from pdfreweight.results.chi2_table import Chi2Table
from pdfreweight.results.comparison import UNNAMED_SET_LABEL
from pdfreweight.results.record import Record


def run_chi2(config: RunConfig) -> Chi2Result:
    if isinstance(config, ComparisonConfig):
        runs = config.runs
    else:
        assert isinstance(config, Chi2Config)
        runs = (PlannedRun(config, None, None, ()),)
    check_output_options(config.output)
    labels, tables, records = [], [], []
    with limit_threads(config.output.threads), cache_reads():
        for planned in runs:
            with locate_run_errors(planned.set_name, planned.scenario):
                check_shared_theories(planned)
                inputs = _load_inputs(planned)
                tables.append(_compute_table(inputs))
            labels.append((inputs.pdf.name if inputs.pdf else UNNAMED_SET_LABEL, planned.scenario))
            records.append(_describe_inputs(inputs))
    result = Chi2Result(dict(zip(format_headings(labels), tables, strict=True)), {"runs": records})
    if config.output.out is not None:
        result._write_output(Path(config.output.out), _format_table_files(result), config.output.overwrite)
    return result


def _load_inputs(planned: PlannedRun) -> FitInputs:
    """Those of a profile. The table does not depend on the tolerances, so any value serves."""
    config = planned.config
    other_sets = config.other_sets.replace(other_delta_chi2=[1] * len(config.other_sets.other_set))
    options = config.prior.replace(delta_chi2=1).to_dict() | other_sets.to_dict()
    return load_inputs(ProfileConfig(datasets=config.datasets, **options))


def _compute_table(inputs: FitInputs) -> Chi2Table:
    table = compute_chi2_table(inputs.prior, inputs.datasets)
    if inputs.steering is None:
        return table
    model = inputs.steering.model
    return table._add_log_term(model.steering_data.compute_log_term(model.central_prediction))


def _describe_inputs(inputs: FitInputs) -> Record:
    return {
        "pdf": inputs.pdf and inputs.pdf._get_reference().to_record(),
        "datasets": [dataset.origin.to_record() for dataset in inputs.datasets],
        "other_sets": [pdf._get_reference().to_record() for pdf in inputs.other_sets],
    }


def _format_table_files(result: Chi2Result) -> dict[str, str]:
    table = tabulate_chi2(result)
    files = {
        f"{table.name}{f'.part{number}' * (number > 1)}.tex": latex
        for number, latex in enumerate(format_latex_files(table), 1)
    }
    return files | {f"{table.name}.csv": table.format_csv()}
