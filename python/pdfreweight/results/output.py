"""An output directory, which receives its sets, result.json and report in one transaction."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import NewSet, stage_sets
from pdfreweight.model.staging import stage_file, stage_output
from pdfreweight.results.comparison_index import INDEX_FILE_NAME, RunEntry, encode_index
from pdfreweight.results.directory_lock import lock_directory
from pdfreweight.results.record import RESULT_FILE_NAME, Record, encode_record, iterate_input_files
from pdfreweight.results.report_manifest import (
    MANIFEST,
    SUBDIRECTORIES,
    encode_manifest,
    find_unedited_report_files,
)
from pdfreweight.results.stale_output import (
    classify_previous_files,
    compute_checksum,
    describe_written_files,
    find_unchanged_runs,
    list_previous_sets,
    read_previous_output,
    read_previous_runs,
)


class Output(NamedTuple):
    """The content of one transaction. File names are relative to `directory`."""

    directory: Path
    record: Record | None = None  # for result.json
    sets: Sequence[NewSet] = ()
    files: Mapping[str, str | bytes] = {}
    report_files: Mapping[str, bytes] = {}
    removed_sets: Sequence[Path] = ()  # known once it is written
    drop_variations: bool = False
    force: bool = False
    runs: Sequence[RunOutput] = ()  # of a comparison, which has no `record`
    figure_options: Mapping[str, object] = {}  # of a comparison

    @property
    def has_result(self) -> bool:
        return self.record is not None or bool(self.runs)


class RunOutput(NamedTuple):
    name: str  # of its subdirectory
    scenario: str | None
    output: Output | None  # None if the subdirectory already holds the run


class _Changes(NamedTuple):
    """What a transaction does in one directory."""

    output: Output
    files: dict[str, bytes]
    stale_sets: list[Path]
    stale_files: set[str]


def write_output(
    output: Output,
    input_paths: Iterable[str | Path],
    *,
    overwrite: bool = False,
    keep_newer_sets: bool = False,
) -> list[Path]:
    """Writes all of `output`, or changes nothing. Returns the sets that it removed.

    A new result or comparison removes the sets, files, runs and report of the previous one, except for
    inputs, files that the user edited and, with `keep_newer_sets`, sets that were written after it. Only a
    report that is written alone may replace edited files, with `overwrite`.
    """
    directory, protected_paths = output.directory, _resolve_protected_paths(input_paths)
    with ExitStack() as locks:

        def plan_changes(part: Output, is_stale: bool = False) -> _Changes:
            locks.enter_context(lock_directory(part.directory))
            return _plan_changes(part, protected_paths, overwrite, keep_newer_sets, is_stale)

        own_changes, changes = plan_changes(output), []
        previous_runs = find_unchanged_runs(directory) if output.has_result else {}
        entries = []
        for name, scenario, run_output in output.runs:
            checksum = previous_runs.pop(name, None)
            if run_output is not None:
                _check_run_directory(run_output.directory)
                changes.append(plan_changes(run_output))
                checksum = compute_checksum(changes[-1].files[RESULT_FILE_NAME])
            entries.append(RunEntry(name, scenario, checksum))
        if entries:
            own_changes.files[INDEX_FILE_NAME] = encode_index(entries, dict(output.figure_options))
        # A selection from the runs that are already in the directory does not make the others stale.
        is_selection = any(run.output is None for run in output.runs)
        new_directories = [part.output.directory for part in changes]
        stale_directories = [
            directory / name
            for name in previous_runs
            if not is_selection and not any(map((directory / name).samefile, new_directories))
        ]
        changes += [plan_changes(Output(path), is_stale=True) for path in stale_directories]
        _commit_changes([*changes, own_changes], overwrite)
        for path in stale_directories:
            with suppress(OSError):  # it holds the user's files
                path.rmdir()
    return [stale_set for part in (*changes, own_changes) for stale_set in part.stale_sets]


def _plan_changes(
    output: Output, protected_paths: set[Path], overwrite: bool, keep_newer_sets: bool, is_stale: bool
) -> _Changes:
    """Raises if `output` may not be written. `is_stale` removes the directory's result without a new one."""
    directory, replaces_result = output.directory, output.has_result or is_stale
    files = {
        name: content.encode() if isinstance(content, str) else content
        for name, content in output.files.items()
    }
    if output.record is not None:
        files[RESULT_FILE_NAME] = encode_record(output.record | describe_written_files(files))
    replaces_report = replaces_result or bool(output.report_files)
    old_report = find_unedited_report_files(directory) if replaces_report else set()
    old_results = _list_result_files(directory) if replaces_result else []
    targets = [directory / name for name in (*files, *output.report_files, *old_report, *old_results)]
    _check_unprotected([*targets, *(Path(new_set.directory) for new_set in output.sets)], protected_paths)
    if output.runs and INDEX_FILE_NAME not in old_results and os.path.lexists(directory / INDEX_FILE_NAME):
        raise InputError(f"{directory / INDEX_FILE_NAME} is not from an earlier comparison; move it")
    for name in (*files, *old_results):
        check_output_file(directory / name, overwrite)
    stale_sets, stale_files = (
        _find_stale_output(output, protected_paths, keep_newer_sets) if replaces_result else ([], [])
    )
    if output.report_files:
        new_names = output.report_files.keys() - old_report
        _check_report_path_conflicts(directory, new_names, overwrite and not replaces_result)
        files = {**output.report_files, MANIFEST: encode_manifest(output.report_files), **files}
    old_files = {*old_report, MANIFEST, *stale_files, *old_results} if replaces_report else set()
    return _Changes(output, files, stale_sets, old_files)


def _commit_changes(changes: Sequence[_Changes], overwrite: bool) -> None:
    with stage_output() as staged_output:
        for output, files, stale_sets, stale_files in changes:
            for stale_set in stale_sets:
                _core.remove_set(stale_set, staged_output)
            for name in sorted(stale_files - files.keys()):
                staged_output.remove(output.directory / name)
            stage_sets(staged_output, output.sets, overwrite, output.drop_variations, output.force)
            # result.json or comparison.json is last, so it exists only while all that it describes does.
            for name, content in files.items():
                stage_file(staged_output, output.directory / name, content)
    for output, _, _, stale_files in changes:
        for subdirectory in {Path(name).parent.name for name in stale_files} & {*SUBDIRECTORIES}:
            with suppress(OSError):  # it is not empty
                (output.directory / subdirectory).rmdir()


def _find_stale_output(
    output: Output, protected_paths: set[Path], keep_newer_sets: bool
) -> tuple[list[Path], list[str]]:
    """The sets and further files of the previous result that `output` neither replaces nor refers to."""
    directory = output.directory
    previous = read_previous_output(directory)
    unchanged_files, edited_files = classify_previous_files(directory, previous)
    for name in sorted(edited_files & output.files.keys()):
        raise InputError(
            f"{directory / name} was edited, so it is not replaced; move it, or choose another `out`"
        )
    record = output.record or {}
    kept_names = {
        record.get("written_set"),
        *record.get("other_written_sets", ()),
        *record.get("written_files", ()),
    }

    def is_stale(path: Path) -> bool:
        is_newer = (
            keep_newer_sets and path.stat().st_mtime_ns > (directory / RESULT_FILE_NAME).stat().st_mtime_ns
        )
        return not (is_newer or path.name in kept_names or Path(os.path.realpath(path)) in protected_paths)

    stale_files = [name for name in unchanged_files if is_stale(directory / name)]
    return [*filter(is_stale, list_previous_sets(directory, previous))], stale_files


def list_input_paths(inputs: Record) -> list[str]:
    return [path for _, path, _ in iterate_input_files(inputs)]


def check_previous_result(directory: Path, overwrite: bool) -> None:
    for name in _list_result_files(directory):
        check_output_file(directory / name, overwrite)


def _list_result_files(directory: Path) -> list[str]:
    """A comparison.json that is not an index is the user's, and a single run leaves it alone."""
    names = [RESULT_FILE_NAME] if os.path.lexists(directory / RESULT_FILE_NAME) else []
    return [*names, INDEX_FILE_NAME] if read_previous_runs(directory) else names


def _check_run_directory(path: Path) -> None:
    if path.is_symlink() or (path.exists() and not path.is_dir()):
        raise InputError(f"{path} is a file or a link, but a run needs it as a directory; move it")
    if (path / f"{path.name}.info").exists():
        raise InputError(f"{path} is a PDF set, but a run needs it as a directory; choose another `out`")


def check_output_file(file: Path, overwrite: bool) -> None:
    if os.path.isdir(file):
        raise InputError(f"{file} is a directory; choose another `out`")
    if os.path.lexists(file) and not overwrite:
        raise InputError(f"{file} exists; choose another `out`, or replace it with `overwrite=True`")


def check_outputs_are_not_inputs(outputs: Iterable[Path], inputs: Iterable[str | Path]) -> None:
    _check_unprotected(outputs, _resolve_protected_paths(inputs))


def _resolve_protected_paths(inputs: Iterable[str | Path]) -> set[Path]:
    """No output may replace an input, or a directory that contains one."""
    input_paths = {Path(os.path.realpath(file)) for file in inputs}
    return input_paths | {parent for file in input_paths for parent in file.parents}


def _check_unprotected(outputs: Iterable[Path], protected_paths: set[Path]) -> None:
    for output in outputs:
        if Path(os.path.realpath(output)) in protected_paths:
            raise InputError(f"{output} is an input, which is never overwritten; choose another `out`")


def _check_report_path_conflicts(directory: Path, new_names: Iterable[str], overwrite: bool) -> None:
    for name in sorted(new_names):
        if os.path.isdir(directory / name):
            raise InputError(f"{directory / name} is a directory, but the report needs it as a file; move it")
        if os.path.lexists(directory / name) and not overwrite:
            raise InputError(
                f"{directory / name} is not from an earlier report, or was edited; move it, or replace it by "
                "writing the report alone with `overwrite=True`"
            )
    for path in (directory / name for name in SUBDIRECTORIES):
        if os.path.lexists(path) and not os.path.isdir(path):
            raise InputError(f"{path} is a file, but the report needs it as a directory; move it")
