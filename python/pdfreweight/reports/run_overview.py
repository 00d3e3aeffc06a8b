"""What the page says about each run, apart from its tables and figures."""

from collections import Counter
from collections.abc import Sequence

from pdfreweight._text import format_count
from pdfreweight.reports.cells import Estimate
from pdfreweight.reports.rendering import render_cell
from pdfreweight.results.comparison import Run
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult
from pdfreweight.results.summary import MessageGroup, get_dataset_labels, group_messages

MAX_KEY_PARAMETERS = 2


def get_run_names(runs: Sequence[Run]) -> list[str]:
    """The shortest distinct names: by set, scenario or both; otherwise by data; otherwise with a number."""
    has_one_set = len({run.set_label for run in runs}) == 1
    names = [
        run.scenario
        if has_one_set and run.scenario
        else ", ".join(filter(None, (run.set_label, run.scenario)))
        for run in runs
    ]
    if len(set(names)) < len(names):
        names = [run.label for run in runs]
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} (run {number})" for number, name in enumerate(names, 1)]


def format_title(runs: Sequence[Run]) -> str:
    def join_names(names: Sequence[str], noun: str, max_count: int) -> str:
        names = [*dict.fromkeys(render_cell(name).text for name in names)]
        if not 0 < len(names) <= max_count:
            return format_count(len(names), noun)
        return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))

    dataset_labels = [
        label for run in runs for label in get_dataset_labels(fit.name for fit in run.result.datasets)
    ]
    has_set = any(run.result.inputs.get("pdf") for run in runs)
    sets = join_names([run.set_label for run in runs], "set", 4) if has_set else "the PDFs"
    return f"Impact of {join_names(dataset_labels, 'data set', 2)} on {sets}"


def format_key_numbers(result: Result) -> list[tuple[str, str]]:
    """Return the value, as HTML, and the label of each number below the verdict."""
    point_count, numbers = result.n_data, []
    if point_count:
        before = sum(fit.chi2_before for fit in result.datasets) / point_count
        after = sum(fit.chi2_after for fit in result.datasets) / point_count
        numbers.append((f"{before:.2f} → {after:.2f}", f"χ² per point, {format_count(point_count, 'point')}"))
    if isinstance(result, ProfileResult):
        for name, fitted in [*result.parameters.items()][:MAX_KEY_PARAMETERS]:
            numbers.append((render_cell(Estimate(fitted.value, fitted.error)).html, name))
    numbers.append((render_cell(result.penalty_ratio).html, "penalty / tolerance"))
    if (theory_errors := result.theory_errors) and theory_errors.nuisances.names:
        numbers.append((f"{theory_errors.chi2_share:.1%}", "of χ² from theory nuisance parameters"))
    if isinstance(result, ReweightResult):
        numbers.append((f"{result.n_eff:,.0f}", f"effective replicas of {result.n_replicas:,}"))
    return numbers


def group_notes(runs: Sequence[Run]) -> list[tuple[MessageGroup, list[str]]]:
    """Each distinct note, and the names of the data sets that it concerns. Its `sources` are runs.

    The sources are empty if every run has the note.
    """
    dataset_names: dict[str, dict[str, None]] = {}
    messages = []
    for run_name, run in zip(get_run_names(runs), runs, strict=True):
        for note in run.result.summary.group_notes():
            dataset_names.setdefault(note.text, {}).update(dict.fromkeys(note.sources))
            messages.append((run_name, note.text))
    notes = [
        (
            group._replace(sources=group.sources * (len(group.sources) < len(runs))),
            [*dataset_names[group.text]],
        )
        for group in group_messages(messages)
    ]
    return sorted(notes, key=lambda note: (bool(note[1]), -len(note[1])))
