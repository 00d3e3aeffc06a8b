"""The registry of file formats: how each one is detected, and which readers it has."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, PathLike, read_head
from pdfreweight.model.measurement import Measurement, Predictions
from pdfreweight.model.selectors import split_selectors
from pdfreweight.options.reading import ReadOptions
from pdfreweight.options.theory import TheoryOptions

HEAD_SIZE = 100_000


class PredictionRequest(NamedTuple):
    """The context in which a file of predictions is read."""

    set_name: str | None = None  # the PDF set that the predictions must belong to, if known
    describing: bool = False  # as in `ReadOptions`


class Format(NamedTuple):
    """A file format. A reader is `None` if the format cannot hold that content."""

    name: str
    # Detection by the path alone, which need not exist. It precedes all detection by content.
    matches_path: Callable[[Path], bool] | None = None
    # Detection by the path and the first `HEAD_SIZE` bytes of a regular file, after decompression.
    matches_content: Callable[[Path, bytes], bool] | None = None
    # The accepted fields of `ReadOptions`, of those that only some formats accept.
    options: tuple[str, ...] = ()
    # Reads one or several sources as one measurement.
    read_measurement: Callable[[Sequence[Path], ReadOptions], Measurement] | None = None
    # Whether `read_measurement` itself applies the files of `ReadOptions.correlation`.
    applies_correlations: bool = False
    read_predictions: Callable[[Path, PredictionRequest], Predictions] | None = None
    # Reads a covariance or correlation matrix in the order of the measurement's points.
    read_matrix: Callable[[Path, ReadOptions, Measurement], Floats] | None = None
    # The accepted fields of `TheoryOptions`, of those that only some formats accept.
    theory_options: tuple[str, ...] = ()
    # "MODULE:FUNCTION" in the package `theory`, which imports it on first use. The function takes the path
    # and the `theory_options`, and returns a `TheoryOperator`.
    grid_reader: str | None = None
    holds_event_weights: bool = False  # read by `theory.events`

    @property
    def is_interpolation_grid(self) -> bool:
        return self.grid_reader is not None


_FORMATS: dict[str, Format] = {}


def register_format(file_format: Format) -> None:
    """Add a format. In detection, it takes precedence over those that were registered earlier."""
    if file_format.name in _FORMATS:
        raise ValueError(f"the format {file_format.name!r} is already registered")
    _FORMATS[file_format.name] = file_format


def get_formats() -> list[Format]:
    """All formats, in order of precedence."""
    return list(reversed(_FORMATS.values()))


def find_format(source: PathLike) -> Format:
    """The format of a file, a directory or a name such as nnpdf:NAME."""
    path, _ = split_selectors(Path(source))
    formats = get_formats()
    for file_format in formats:
        if file_format.matches_path and file_format.matches_path(path):
            return file_format
    head = read_head(path, HEAD_SIZE)
    # The plain table matches any content.
    return next(entry for entry in formats if entry.matches_content and entry.matches_content(path, head))


def check_theory_options(formats: Mapping[str, Format], options: TheoryOptions) -> None:
    """Reject an option of some formats that none of `formats` accepts. The keys are the files."""
    for name in options.to_dict():
        accepting = [entry.name for entry in _FORMATS.values() if name in entry.theory_options]
        if accepting and not any(entry.name in accepting for entry in formats.values()):
            file, file_format = next(iter(formats.items()))
            raise InputError(
                f"{file}: `{name}` does not apply to the format '{file_format.name}', only to "
                f"{' and '.join(accepting)}; leave it out"
            )
