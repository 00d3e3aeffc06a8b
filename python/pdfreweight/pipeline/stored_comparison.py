"""`compare`: a comparison of results that were computed earlier."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pdfreweight._text import replace_surrogates
from pdfreweight.errors import InputError
from pdfreweight.options.figures import FigureOptions
from pdfreweight.pipeline.comparison import write_comparison
from pdfreweight.pipeline.stored_quantities import update_quantities
from pdfreweight.results.comparison import Comparison, Run
from pdfreweight.results.comparison_index import create_directory_names
from pdfreweight.results.loading import load
from pdfreweight.results.output import check_previous_result
from pdfreweight.results.record import RESULT_FILE_NAME, resolve_result_path
from pdfreweight.results.result import Result

type ResultSource = Result | Comparison | str | os.PathLike[str]


class _Candidate(NamedTuple):
    run: Run
    name: str
    file: Path | None  # the result.json that it was loaded from


def compare(
    results: Iterable[ResultSource] | Mapping[str, ResultSource],
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    quantity: str | Sequence[str] = (),
    **figure_options: Any,
) -> Comparison:
    """Collect results, comparisons or their directories in one `Comparison`. Nothing is fitted.

    Parameters
    ----------
    results
        The keys of a mapping become the names of scenarios. Otherwise results of the same set are
        distinguished by the names of their directories.
    out
        If given, copies of the results and one report are written there, together or not at all.
    quantity
        Expressions to evaluate for every result, which needs its original set.
    figure_options
        Those of `write_report`.
    """
    options = FigureOptions(**figure_options)
    if out is None:
        options.reject_options("without `out`", *options.to_dict().keys() - {"report_cl", "proton_set"})
    else:
        from pdfreweight.reports.writing import require_plot_extra

        require_plot_extra()
        check_previous_result(Path(out), overwrite)
    comparison = update_quantities(_combine_candidates(_list_candidates(results)), quantity, options)
    assert isinstance(comparison, Comparison)
    comparison.figure_options = options.to_record()
    if out is not None:
        write_comparison(comparison, Path(out), None, options, overwrite)
    return comparison


def _list_candidates(results: Iterable[ResultSource] | Mapping[str, ResultSource]) -> list[_Candidate]:
    if isinstance(results, (Comparison, str)) or not isinstance(results, Iterable):
        return [*_iterate_candidates(results)]
    if not isinstance(results, Mapping):
        return [candidate for source in results for candidate in _iterate_candidates(source)]
    candidates = []
    for key, source in results.items():
        group = [*_iterate_candidates(source)]
        for run, name, file in group:
            scenario = ", ".join(filter(None, [str(key), run.scenario]))
            name = str(key) if len(group) == 1 else f"{name}_{key}"
            candidates.append(_Candidate(run._replace(scenario=scenario), name, file))
    return candidates


def _iterate_candidates(source: ResultSource) -> Iterator[_Candidate]:
    is_path = isinstance(source, (str, os.PathLike))
    item = load(source) if isinstance(source, (str, os.PathLike)) else source
    if isinstance(item, Comparison):
        for name, run in item._runs.items():
            yield _Candidate(run, name, item._source_files.get(name))
    elif not isinstance(item, Result):
        subject = source if is_path else type(item).__name__
        raise InputError(f"{subject} holds no fit to compare; give a result of profile or reweight")
    elif isinstance(source, (str, os.PathLike)):
        file = Path(os.path.abspath(resolve_result_path(source)))
        name = file.parent.name if file.name == RESULT_FILE_NAME else file.stem
        yield _Candidate(Run(item), replace_surrogates(name), file)
    else:
        yield _Candidate(Run(item), Run(item).set_label, None)


def _combine_candidates(candidates: list[_Candidate]) -> Comparison:
    for file, count in Counter(os.path.realpath(file) for *_, file in candidates if file).items():
        if count > 1:
            raise InputError(f"{file} is given twice; give each result once")
    name_counts = Counter(candidate.name for candidate in candidates)
    names = create_directory_names(
        f"{file.parent.parent.name}_{name}" if file and name_counts[name] > 1 else name
        for _, name, file in candidates
    )
    label_counts = Counter((run.set_label, run.scenario) for run, *_ in candidates)
    runs, source_files = {}, {}
    for name, (run, _, source_file) in zip(names, candidates, strict=True):
        is_ambiguous = label_counts[run.set_label, run.scenario] > 1 and name != run.set_label
        runs[name] = run._replace(scenario=name) if is_ambiguous else run
        if source_file is not None:
            source_files[name] = source_file
    return Comparison(runs, source_files)
