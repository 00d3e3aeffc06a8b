"""The results of several sets and scenarios, which share one report."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.read_cache import cache_reads
from pdfreweight.options.limits import MAX_RUN_COUNT
from pdfreweight.results.comparison_index import create_directory_names
from pdfreweight.results.comparison_summary import build_comparison_summary
from pdfreweight.results.output import Output, RunOutput, list_input_paths, write_output
from pdfreweight.results.record import RESULT_FILE_NAME, Record
from pdfreweight.results.result import Result
from pdfreweight.results.summary import Summary, get_dataset_labels

MAX_LABELLED_DATASETS = 2  # more are labelled by their count
UNNAMED_SET_LABEL = "original PDFs"


class Run(NamedTuple):
    """One result in a report."""

    result: Result
    pdf: PDFSet | None = None  # the original set, if it is available
    scenario: str | None = None
    set_legend: str | None = None  # replaces the name of the set in labels

    @property
    def set_label(self) -> str:
        """The label of the original PDFs, such as "CT18NNLO"."""
        return str(self.set_legend or (self.result.inputs.get("pdf") or {}).get("name") or UNNAMED_SET_LABEL)

    @property
    def label(self) -> str:
        """The label of the new PDFs, such as "CT18NNLO + ATLAS W, Z"."""
        names = get_dataset_labels(dataset.name for dataset in self.result.datasets)
        data_label = ", ".join(names) if len(names) <= MAX_LABELLED_DATASETS else f"{len(names)} data sets"
        sign = "\N{MINUS SIGN}" if self.result.settings.get("remove") else "+"
        return f"{self.set_label} {sign} {self.scenario or data_label}"


class Comparison(Mapping[str, Result]):
    """Maps the name of each run, which is that of its output directory, to its result."""

    # The transaction that wrote it, and what its report had to omit.
    _output: Output | None = None
    _report_omissions: tuple[str, ...] = ()

    def __init__(self, runs: Mapping[str, Run], source_files: Mapping[str, Path] = {}) -> None:
        """`source_files` has the result.json of each run that was loaded."""
        if not 1 <= len(runs) <= MAX_RUN_COUNT:
            raise InputError(f"a comparison has 1 to {MAX_RUN_COUNT} runs, got {len(runs)}")
        self._runs, self._source_files = dict(runs), dict(source_files)
        self.figure_options: Record = {}  # those of the run; the defaults of a later report

    @property
    def runs(self) -> list[Run]:
        """Loads the original sets on first use. `pdf` is `None` where a set is not available."""
        with cache_reads():
            for name, run in self._runs.items():
                with suppress(InputError):  # the result may have been moved to a machine without the set
                    self._runs[name] = run._replace(pdf=run.pdf or run.result.original_set())
        return [*self._runs.values()]

    @property
    def summary(self) -> Summary:
        """The table of all runs that `print` shows."""
        return build_comparison_summary(self, {name: run.set_label for name, run in self._runs.items()})

    def save(self, directory: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write each run's result.json to a subdirectory of `directory`, and comparison.json for `load`."""
        self._write_output(Path(directory), overwrite)

    def _write_output(
        self,
        directory: Path,
        overwrite: bool,
        outputs: Mapping[str, Output] | None = None,
        report_files: Mapping[str, bytes] = {},
    ) -> None:
        """`outputs` are those of the runs, and default to their results alone."""
        runs = []
        for subdirectory, (name, run) in zip(create_directory_names(self), self._runs.items(), strict=True):
            path, source = directory / subdirectory, self._source_files.get(name)
            if source and os.path.realpath(source) == os.path.realpath(path / RESULT_FILE_NAME):
                run_output = None
            else:
                run_output = outputs[name] if outputs else Output(path, run.result._get_record())
            runs.append(RunOutput(subdirectory, run.scenario, run_output))
        output = Output(directory, report_files=report_files, runs=runs, figure_options=self.figure_options)
        input_paths = [path for result in self.values() for path in list_input_paths(result.inputs)]
        removed_sets = write_output(
            output,
            [*input_paths, *self._source_files.values()],
            overwrite=overwrite,
            keep_newer_sets=outputs is None,
        )
        self._output = output._replace(removed_sets=removed_sets)

    def __getitem__(self, name: str) -> Result:
        return self._runs[name].result

    def __iter__(self) -> Iterator[str]:
        return iter(self._runs)

    def __len__(self) -> int:
        return len(self._runs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ({name: run._replace(pdf=None) for name, run in self._runs.items()},)

    def __repr__(self) -> str:
        return self.summary.format_text()

    def _repr_html_(self) -> str:
        return self.summary.format_html()


type Results = Result | Run | Comparison | Iterable[Result | Run]


def list_runs(results: Results) -> list[Run]:
    """A result without a `Run` of its own is given its original set, which must be available."""
    if isinstance(results, Comparison):
        return results.runs
    items = [results] if isinstance(results, (Result, Run)) or not isinstance(results, Iterable) else results
    runs = []
    for item in items:
        if not isinstance(item, (Result, Run)):
            raise InputError(f"expected a result of profile or reweight, got {type(item).__name__}")
        runs.append(item if isinstance(item, Run) else Run(item, item.original_set()))
    return runs
