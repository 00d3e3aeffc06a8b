"""The LHAPDF ids and scale factors that generators encode in the name of a weight."""

import re
from typing import NamedTuple

MAX_WEIGHT_COUNT = 10_000
_MAX_NAME_LENGTH = 1000

type ScaleFactors = tuple[float, float]  # (xi_r, xi_f)

CENTRAL_SCALES: ScaleFactors = (1.0, 1.0)

# A key and its number, as in MUR0.5, `muR = 0.5`, renscfact=5d-1, PDF_set_=_260001 and LHAPDF.BEAM2=14001.
_SETTING = re.compile(
    r"(?<![a-z])(?:(?P<pdf>(?:lha)?pdf(?:[ _]?set|\.beam[12]|[12](?= *=))?)[ _=:]*(?P<id>\d{1,10})(?![\d.])"
    r"|(?P<key>(?:ps)?mu[rf]|renscfact|facscfact|memberid|dyn|tag)[ _=:]*"
    r"(?P<number>-?(?:\d+\.?\d*|\.\d+)(?:[ed][-+]?\d+)?))"
)
_SYNONYMS = {"renscfact": "mur", "facscfact": "muf"}
_NEUTRAL_WORDS = {"default", "nominal", "central", "weight", "aux"}


class WeightLabel(NamedTuple):
    """What a weight varies. A label with all defaults is that of the nominal weight."""

    scales: ScaleFactors = CENTRAL_SCALES
    pdf_ids: tuple[int, int] | None = None  # the LHAPDF id of each beam
    qualifier: str = ""  # the rest of the name, such as "dyn scale 1" or "me only"


def parse_weight_name(name: str) -> WeightLabel:
    name = name[:_MAX_NAME_LENGTH].lower()
    pdf_ids: dict[str, int] = {}
    numbers: dict[str, float] = {}
    for match in _SETTING.finditer(name):
        if match["pdf"]:
            pdf_ids[match["pdf"]] = int(match["id"])
        else:
            numbers[_SYNONYMS.get(match["key"], match["key"])] = float(match["number"].replace("d", "e"))
    words = [word for word in re.findall(r"[a-z\d]+", _SETTING.sub(" ", name)) if word not in _NEUTRAL_WORDS]
    if all(word.isdecimal() for word in words):  # a serial number
        words = []
    # Sherpa may vary the scales of the shower with those of the matrix element.
    words += [key for key in ("psmur", "psmuf") if key in numbers and numbers[key] != numbers.get(key[2:], 1)]
    ids = [pdf_ids[key] for key in sorted(pdf_ids)]
    if len(ids) == 1 and (key := min(pdf_ids))[-1].isdecimal():  # the id of the other beam is not stated
        ids = [ids[0], 0] if key[-1] == "1" else [0, ids[0]]
    # MadGraph writes "PDF=247000 MemberID=1" for the id 247001.
    member = numbers.get("memberid", 0.0)
    offset = int(member) if member.is_integer() else 0
    return WeightLabel(
        (numbers.get("mur", 1.0), numbers.get("muf", 1.0)),
        (ids[0] + offset, ids[-1] + offset) if ids else None,
        " ".join(words),
    )
