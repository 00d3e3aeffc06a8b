"""The identifiers of a published measurement, in their normalised spelling."""

import re

# The identifiers of one measurement, the most specific first: nnpdf:SET_OBSERVABLE, insN/tM for table M of a
# HEPData record, arXiv:N, insN for an INSPIRE record, and hepdata:N for the number in a HEPData DOI.
type Identity = tuple[str, ...]

_ARXIV_NUMBER = r"\d{4}\.\d{4,5}(?!\d)|(?:hep|nucl)-(?:ex|ph|th|lat)/\d{7}"
_ARXIV_PATTERN = re.compile(rf"(?i)arxiv(?:\.org/(?:abs|pdf)/|[:. ] *)({_ARXIV_NUMBER})")
_INSPIRE_PATTERN = re.compile(
    r"(?i)(?:(?<![a-z\d])ins|inspire: *|inspirehep\.net/(?:literature|record)/)(\d{4,8})(?!\d)(?:/t(\d+))?"
)
_HEPDATA_PATTERN = re.compile(r"(?i)hepdata(?:[.:]|\.net/record/)(\d{4,8})(?!\d)")


def find_arxiv_identifier(text: str) -> Identity:
    """The first one in `text`, if any."""
    match = _ARXIV_PATTERN.search(text)
    return (f"arXiv:{match[1].lower()}",) if match else ()


def find_inspire_identifiers(text: str) -> Identity:
    """The first record in `text`, if any, after its table if `text` names one."""
    if not (match := _INSPIRE_PATTERN.search(text)):
        return ()
    record = f"ins{match[1]}"
    return (f"{record}/t{int(match[2])}", record) if match[2] else (record,)


def find_identifiers(text: str) -> Identity:
    """The first identifier of each kind in `text`, which may also be a URL, a DOI or a bare arXiv number."""
    if re.fullmatch(rf"(?:{_ARXIV_NUMBER})(?:v\d+)?", text.strip()):
        text = f"arXiv:{text.strip()}"
    match = _HEPDATA_PATTERN.search(text)
    hepdata_identifiers = (f"hepdata:{match[1]}",) if match else ()
    return find_inspire_identifiers(text) + find_arxiv_identifier(text) + hepdata_identifiers
