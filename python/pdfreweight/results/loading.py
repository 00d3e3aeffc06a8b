"""Reading a result.json as an instance of the class that wrote it."""

import os
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.results.chi2_result import Chi2Result
from pdfreweight.results.comparison import Comparison, Run
from pdfreweight.results.comparison_index import INDEX_FILE_NAME, read_index
from pdfreweight.results.mixing import Compression, Mixing
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.record import RESULT_FILE_NAME, Record, read_record, resolve_result_path
from pdfreweight.results.result import Result
from pdfreweight.results.reweight_result import ReweightResult


def load(path: str | os.PathLike[str]) -> Mixing | Comparison | Chi2Result:
    """Read a result.json or a comparison.json, given as the file or as its directory."""
    file = resolve_stored_path(path)
    if file.name != INDEX_FILE_NAME:
        return _load_file(file)
    runs, source_files = {}, {}
    index = read_index(file.parent)
    for entry in index.runs:
        result_file = file.parent / entry.directory / RESULT_FILE_NAME
        if not isinstance(result := load_result(result_file), Result):
            raise InputError(f"{result_file} holds no fit, but {file} lists it; run the comparison again")
        runs[entry.directory] = Run(result, scenario=entry.scenario)
        source_files[entry.directory] = Path(os.path.abspath(result_file))
    comparison = Comparison(runs, source_files)
    comparison.figure_options = index.figure_options
    return comparison


def resolve_stored_path(path: str | os.PathLike[str]) -> Path:
    """The file that `load` reads first."""
    file, index_file = resolve_result_path(path), Path(path, INDEX_FILE_NAME)
    return index_file if not os.path.lexists(file) and os.path.lexists(index_file) else file


def load_result(path: str | os.PathLike[str]) -> Mixing:
    if isinstance(result := _load_file(path), Chi2Result):
        raise InputError(
            f"{resolve_result_path(path)} holds a chi2 table but no fit; run profile or reweight"
        )
    return result


def _load_file(path: str | os.PathLike[str]) -> Mixing | Chi2Result:
    record = read_record(path)
    try:
        return _select_class(record)._restore(record)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0][:200]
        raise InputError(f"{resolve_result_path(path)} is damaged: {cause}") from None


def _select_class(record: Record) -> type[Mixing | Chi2Result]:
    conversion_class = Compression if "variance_lost" in record else Mixing
    for result_class in (ProfileResult, ReweightResult, Chi2Result, conversion_class):
        if result_class.method == record["method"]:
            return result_class
    raise InputError(f"the method {record['method']!r} is unknown")
