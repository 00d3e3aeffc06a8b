"""What running a method gives, before anything is written."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.results.mixing import Mixing


class RunOutcome(NamedTuple):
    result: Mixing
    suffix: str  # for the default names of the new sets
    pdf: PDFSet | None  # the original set
    writes_set: bool = True
    force: bool = False  # write a set despite its mixing's objection
    other_sets: Sequence[tuple[PDFSet, Mixing]] = ()
    files: Mapping[str, str | bytes] = {}  # further files for the output directory, by name
    proton_set: PDFSet | None = None  # for the report
