"""Adding quantities to results that were computed earlier."""

from collections.abc import Mapping, Sequence

from pdfreweight.model.read_cache import cache_reads
from pdfreweight.options.declaration import get_options
from pdfreweight.options.figures import FigureOptions
from pdfreweight.options.quantities import QuantityOptions
from pdfreweight.pipeline.comparison import check_shared_quantity
from pdfreweight.pipeline.expansion import locate_run_errors
from pdfreweight.pipeline.quantities import add_quantities
from pdfreweight.pipeline.set_values import SetValue, list_shared_values, select_set_value
from pdfreweight.results.comparison import Comparison, Run
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.result import Result


def update_quantities(
    results: Mixing | Comparison, quantity: object, options: FigureOptions
) -> Mixing | Comparison:
    """A copy that has `quantity` too, and all its quantities at the level `options.report_cl`."""
    if isinstance(results, Comparison):
        return Comparison(_update_runs(results._runs, quantity, options), results._source_files)
    if isinstance(results, Result):
        return _update_runs({"": Run(results)}, quantity, options)[""].result
    return results


def _update_runs(runs: Mapping[str, Run], quantity: object, options: FigureOptions) -> dict[str, Run]:
    set_names = [*dict.fromkeys(run.set_label for run in runs.values())]
    field, updated_runs = get_options(QuantityOptions)["quantity"], {}
    with cache_reads():
        for name, run in runs.items():
            value = select_set_value("quantity", quantity, field, run.set_label, set_names)
            texts = QuantityOptions(quantity=value.value if isinstance(value, SetValue) else value).quantity
            with locate_run_errors(run.set_label if len(runs) > 1 else None, run.scenario):
                if len(set_names) > 1:
                    for text in texts[: len(list_shared_values(value))]:
                        check_shared_quantity(text)
                updated_runs[name] = _update_run(run, texts, options)
    return updated_runs


def _update_run(run: Run, texts: Sequence[str], options: FigureOptions) -> Run:
    if not texts and all(each.confidence_level == options.report_cl for each in run.result.quantities):
        return run
    result = run.result._restore(run.result.record)  # the caller's result stays as it is
    add_quantities(result, run.pdf, texts, options)
    return run._replace(result=result)
