"""The result of the method chi2, which fits nothing."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Self

from pdfreweight import _core
from pdfreweight.errors import InputError
from pdfreweight.results.chi2_table import Chi2Table, decode_chi2_table, encode_chi2_table
from pdfreweight.results.output import Output, list_input_paths, write_output
from pdfreweight.results.record import BASE_FORMAT_VERSION, Record
from pdfreweight.results.summary import Summary


class Chi2Result(Mapping[str, Chi2Table]):
    """Maps the label of each set or scenario to its chi2 table."""

    method = "chi2"

    def __init__(self, tables: Mapping[str, Chi2Table], inputs: Record) -> None:
        self._tables, self.inputs = dict(tables), inputs

    def save(self, directory: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write `directory`/result.json for `load`."""
        self._write_output(Path(directory), {}, overwrite)

    def _write_output(self, directory: Path, files: Mapping[str, str], overwrite: bool) -> None:
        record = {
            "format_version": BASE_FORMAT_VERSION,
            "pdfreweight_version": _core.__version__,
            "method": self.method,
            "inputs": self.inputs,
            "chi2_tables": {label: encode_chi2_table(table) for label, table in self.items()},
        }
        write_output(
            Output(directory, record, files=files), list_input_paths(self.inputs), overwrite=overwrite
        )

    @classmethod
    def _restore(cls, record: Record) -> Self:
        if not record["chi2_tables"]:
            raise InputError("'chi2_tables' is empty")
        tables = {label: decode_chi2_table(entry) for label, entry in record["chi2_tables"].items()}
        return cls(tables, dict(record["inputs"]))

    @property
    def summary(self) -> Summary:
        """The title and the table of chi2 values that `print` shows."""
        rows = [
            (label if index == 0 else "", text)
            for label, table in self.items()
            for index, (_, text) in enumerate(table.format_totals())
        ]
        return Summary("Chi2 / dof against the original set", rows, None)

    def __getitem__(self, label: str) -> Chi2Table:
        return self._tables[label]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return self.summary.format_text()

    def _repr_html_(self) -> str:
        return self.summary.format_html()
