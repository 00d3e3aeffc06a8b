"""Which published measurements a data set holds, according to its files or to the option `reference`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.formats.files import read_head
from pdfreweight.model.identity import (
    Identity,
    find_arxiv_identifier,
    find_identifiers,
    find_inspire_identifiers,
)
from pdfreweight.model.selectors import split_selectors

_HEADER_SIZE = 8192  # bytes
_TABLE_DOI_PATTERN = re.compile(r'(?:\btable_doi|\bhepdata_doi|"doi")\W+(10\.17182/hepdata\.\d+)')


def parse_reference(reference: str) -> tuple[Identity, ...]:
    if reference.lower().startswith("nnpdf:"):
        from pdfreweight.formats.nnpdf.identity import read_package_identities

        return read_package_identities(reference.partition(":")[2].strip())
    if identity := find_identifiers(reference):
        return (identity,)
    raise InputError(
        f"`reference` is {reference!r}; give an identifier such as arXiv:1612.03016, ins1502620 (INSPIRE), "
        "ins1502620/t9 (a table of its HEPData record) or nnpdf:NAME"
    )


def identify_file(
    source: str | os.PathLike[str], format_name: str, tables: Sequence[str] = ()
) -> list[Identity]:
    """`tables` are those that the option `table` selects from a HEPData record."""
    path, selectors = split_selectors(Path(source))
    if format_name == "HEPData":
        return _identify_hepdata_tables(path, selectors[:1] or tables)
    identity = find_inspire_identifiers(path.name)
    if format_name == "xFitter":
        # Headers cite the measurement first, and may go on to cite the theory.
        comments = re.findall(r"(?m)^[ \t]*[!*].*", _read_header(path))
        identity += find_arxiv_identifier("\n".join(comments))
    return [identity] if identity else []


def _identify_hepdata_tables(path: Path, tables: Sequence[str]) -> list[Identity]:
    # The tables of an unpacked record have its identifier only in the name of their directory.
    record = find_inspire_identifiers(f"{path.name} {path.absolute().parent.name}")
    doi = _TABLE_DOI_PATTERN.search(_read_header(path / "submission.yaml" if path.is_dir() else path))
    identity = record + (find_identifiers(doi[1]) if doi else ())
    if not record:
        return [identity] if identity else []
    matches = [re.fullmatch(r"(?i)(?:table[ _]?)?(\d+)", table) for table in tables]
    matches = matches or [re.search(r"(?i)table[ _]?(\d+)", path.name)]
    return [(f"{record[0]}/t{int(match[1])}", *identity) if match else identity for match in matches]


def _read_header(path: Path) -> str:
    return read_head(path, _HEADER_SIZE).decode("latin-1") if path.is_file() else ""
