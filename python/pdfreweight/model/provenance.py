"""Which files, options and PDF set an input came from."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.model.record_store import parse_archive_name
from pdfreweight.model.selectors import split_selectors


class InputFile(NamedTuple):
    path: str
    version: tuple[int, int] | None  # the size and modification time; None unless it is a regular file
    selector: str = ""  # such as a table of a record, or a sheet of a workbook

    def to_record(self) -> dict[str, str | int | None]:
        """Hashing takes as long as reading, so it is deferred to here. A changed file has no SHA-256."""
        checksum = None
        if self.version is not None and self.version == _get_file_version(self.path):
            with open(self.path, "rb") as stream:
                checksum = hashlib.file_digest(stream, "sha256").hexdigest()
        record = parse_archive_name(os.path.basename(self.path))
        return {
            "path": self.path,
            "sha256": checksum,
            **({"selector": self.selector} if self.selector else {}),
            **({"hepdata_record": record.identifier, "hepdata_version": record.version} if record else {}),
        }


class SetReference(NamedTuple):
    name: str
    path: str
    is_derived: bool = True  # False if the set is known not to be an output of pdfreweight
    fingerprint: str = ""  # of the members' values, in hexadecimal; empty if it is not known

    def to_record(self) -> dict[str, str]:
        return {"name": self.name, "path": self.path, "fingerprint": self.fingerprint}

    def is_same_set(self, other: SetReference) -> bool:
        """By content if both fingerprints are known, so that a renamed copy is the same set."""
        return (
            self.fingerprint == other.fingerprint
            if self.fingerprint and other.fingerprint
            else self.name == other.name
        )


class GridModel(Protocol):
    """Interpolation grids that give a data set's predictions for any mixture of the members of `pdf`."""

    @property
    def pdf(self) -> Any: ...

    def predict(self, pdf: Any) -> Floats: ...


class DatasetOrigin(NamedTuple):
    data_files: tuple[InputFile, ...] = ()
    theory_files: tuple[InputFile, ...] = ()
    other_files: tuple[InputFile, ...] = ()
    options: Mapping[str, Any] = {}  # those that the user gave, by their card keys
    selected_points: NDArray[Any] | None = None  # the points' rows in the theory files: a mask or indices
    grid_model: GridModel | None = None
    predicted_set: SetReference | None = None  # the set for whose members the predictions are
    simulation: Mapping[str, Any] | None = None  # for pseudodata: the arguments that generated them
    fk_tables: tuple[str, ...] = ()  # the FK tables that contribute to the predictions
    inferred_sources: tuple[str, ...] = ()  # the systematics whose sharing only a label in a table suggests
    member_labels: tuple[str, ...] = ()  # one for each error member, if the theory files name them
    identities: tuple[tuple[str, ...], ...] = ()  # of the published measurements; see `model.identity`

    def identify_table(self) -> str:
        """Equal for data sets that were read from the same table, whatever their cuts; empty if unknown."""
        if not self.data_files:
            return ""
        paths = [(os.path.realpath(file.path), file.selector) for file in self.data_files]
        return ascii((paths, self.options.get("table"), self.options.get("column")))

    def to_record(self) -> dict[str, Any]:
        files = {"data": self.data_files, "theory": self.theory_files, "other_files": self.other_files}
        records = {role: [file.to_record() for file in group] for role, group in files.items()}
        return records | {"options": dict(self.options)}


def describe_file(source: str | os.PathLike[str]) -> InputFile:
    """`source` may also be a directory, a part of a file, or a name in a package."""
    path, selectors = split_selectors(Path(source))
    if not os.path.exists(path):
        return InputFile(os.fspath(source), None)
    return InputFile(os.path.abspath(path), _get_file_version(path), "#".join(selectors))


def _get_file_version(path: str | os.PathLike[str]) -> tuple[int, int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns
