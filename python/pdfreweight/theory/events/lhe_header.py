"""The header of an LHE file: the declared weights, and the normalisation of their sums."""

import re
from typing import Literal, NamedTuple

from pdfreweight.formats.fortran_numbers import parse_finite_numbers
from pdfreweight.theory.events.sections import Section, decode_text
from pdfreweight.theory.events.weight_index import WeightIndex
from pdfreweight.theory.events.weight_names import MAX_WEIGHT_COUNT, WeightLabel, parse_weight_name

_MAX_PROCESS_COUNT = 100_000

_INIT = re.compile(rb"<init(?:\s[^<>]*)?>([^<]*)")
_WEIGHT = re.compile(rb"<weight\s([^<>]{0,2000})>([^<]{0,2000})")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'/]+))""")
_EVENT_NORM = re.compile(rb"(?im)^[ \t']*([a-z]+)[ \t']*=[ \t]*event_norm\b")
_POWHEG_PDF_ID = re.compile(rb"(?m)^[ \t]*lhans[12][ \t]+(\d{1,10})\b")

type Normalisation = Literal["mean", "sum", "cross section"]


class LheHeader(NamedTuple):
    weight_ids: list[str]  # in the order of declaration
    weights: WeightIndex  # the declared weights, followed by the event's own (XWGTUP)
    beams: list[int]  # PDG ids
    cross_section: float  # in pb, summed over the processes
    normalisation: Normalisation  # "cross section": the events' own weights are scaled to `cross_section`
    end_offset: int  # in the first section, after </init>


def parse_attributes(text: bytes) -> dict[str, str]:
    return {key.lower(): "".join(values).strip() for key, *values in _ATTRIBUTE.findall(decode_text(text))}


def parse_header(section: Section) -> LheHeader:
    """`section` is the text before the first </event>."""
    text = section.text
    end_offset = text.rfind(b"</init>")
    init = _INIT.match(text, max(0, text.rfind(b"<init", 0, max(0, end_offset))))
    if b"<LesHouchesEvents" not in text or end_offset < 0 or not init:
        raise section.make_error(
            "<LesHouchesEvents> or the <init> block is missing. The file is truncated, or is not an LHE file."
        )
    cells = decode_text(init[1].partition(b"#")[0]).split(maxsplit=10 + 4 * _MAX_PROCESS_COUNT)
    location = section.locate(init.start())
    run_numbers = parse_finite_numbers(cells[:10], location)
    process_count = int(run_numbers[9]) if len(run_numbers) == 10 else 0
    if not 0 < process_count <= min(_MAX_PROCESS_COUNT, (len(cells) - 10) // 4):
        raise section.make_error(
            "<init> must have 10 numbers, and 4 for each process. The file is damaged; generate it again.",
            init.start(),
        )
    cross_section = parse_finite_numbers(cells[10 : 10 + 4 * process_count : 4], location).sum()
    if abs(strategy := run_numbers[8]) not in (3, 4):
        raise section.make_error(
            f"the weight strategy IDWTUP = {strategy:g} is not supported, only 3, -3, 4 and -4. "
            "Histogram the events with Rivet, and give the YODA file.",
            init.start(),
        )
    event_norm = match[1].lower() if (match := _EVENT_NORM.search(text, 0, end_offset)) else None
    normalisation: Normalisation = "mean"
    if event_norm == b"sum":
        normalisation = "sum"
    elif event_norm == b"unity" or abs(strategy) == 3:
        normalisation = "cross section"
    labels = _parse_weight_declarations(section, end_offset)
    generator_ids = [*map(int, run_numbers[6:8]), *map(int, _POWHEG_PDF_ID.findall(text, 0, end_offset)[:2])]
    for weight_id, label in labels.items():
        if label == WeightLabel():  # the id of POWHEG's "default" weight may state its PDF
            generator_ids += parse_weight_name(weight_id).pdf_ids or ()
    return LheHeader(
        list(labels),
        WeightIndex([*labels.values(), WeightLabel()], generator_ids),
        [int(pdg_id) for pdg_id in run_numbers[:2]],
        float(cross_section),
        normalisation,
        end_offset + len(b"</init>"),
    )


def _parse_weight_declarations(section: Section, end_offset: int) -> dict[str, WeightLabel]:
    """The meaning of a weight is in its attributes (MadGraph), else its text (POWHEG), else its id."""
    labels: dict[str, WeightLabel] = {}
    start_offset = section.text.find(b"<initrwgt", 0, end_offset)
    for match in _WEIGHT.finditer(section.text, start_offset, end_offset) if start_offset >= 0 else ():
        attributes = parse_attributes(match[1])
        weight_id = attributes.pop("id", None)
        if weight_id is None or weight_id in labels:
            raise section.make_error(
                "this weight has no id, or repeats one. Give each its own.", match.start()
            )
        if len(labels) == MAX_WEIGHT_COUNT:
            raise section.make_error(
                f"the file exceeds the limit of {MAX_WEIGHT_COUNT} weights.", match.start()
            )
        settings = " ".join(f"{key}={value}" for key, value in attributes.items())
        text = decode_text(match[2]).strip()
        label = parse_weight_name(settings if "pdf" in attributes else f"{settings} {text}")
        if not text and not attributes:
            label = parse_weight_name(weight_id)
        labels[weight_id] = label
    return labels
