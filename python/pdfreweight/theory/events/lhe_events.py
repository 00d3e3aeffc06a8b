"""Streaming the events of an LHE file in batches.

The file is not parsed as XML, because generators write text between and after the elements.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.fortran_numbers import MAX_MAGNITUDE, parse_finite_numbers
from pdfreweight.theory.events.kinematics import EventBatch
from pdfreweight.theory.events.lhe_header import LheHeader, parse_attributes, parse_header
from pdfreweight.theory.events.sections import Section, decode_text, iterate_sections

MAX_PARTICLE_COUNT = 10_000
_MAX_EVENT_BYTES = 4 * 2**20
_BATCH_BYTES = 2**20
_EVENT_CELL_COUNT, _PARTICLE_CELL_COUNT = 6, 13
_REMEDY = "The file is truncated or damaged; generate or copy it again."

_EVENT = re.compile(rb"<event(\s[^<>]*)?>([^<#]*)")
_UNEXPECTED_TAG = re.compile(rb"</?(?:event|init|LesHouchesEvents|wgt|weights)")
_WEIGHT = re.compile(rb"<wgt\s([^<>]{0,2000})>([^<]*)</wgt>")


class LheReader:
    """Reads the header on construction. The events can be iterated once."""

    def __init__(self, path: Path) -> None:
        self._sections = iterate_sections(path, "</event>")
        first = next(self._sections)
        self.header: LheHeader = parse_header(first)
        end_offset = self.header.end_offset
        self._first_event = first._replace(
            line_number=1 + first.text.count(b"\n", 0, end_offset), text=first.text[end_offset:]
        )
        # The attributes of the last event's <wgt> tags, and the index among them of each declared weight.
        self._weight_tags: tuple[bytes, ...] = ()
        self._weight_order: list[int] = []

    def iterate_batches(self, weight_indices: Sequence[int]) -> Iterator[EventBatch]:
        """The columns of `EventBatch.weights` are `weight_indices`, which index `header.weights.labels`."""
        sections: list[Section] = []
        byte_count = 0
        for section in chain([self._first_event], self._sections):
            if sections and (section.is_last or byte_count > _BATCH_BYTES):
                yield self._parse_batch(sections, weight_indices)
                sections, byte_count = [], 0
            sections.append(section)
            byte_count += len(section.text)
        if [tag[0] for tag in _UNEXPECTED_TAG.finditer(section.text, 0, _MAX_EVENT_BYTES)] != [
            b"</LesHouchesEvents"
        ]:
            raise section.make_error(f"</LesHouchesEvents> must follow the last complete event. {_REMEDY}")
        if section is self._first_event:
            raise section.make_error("the file has no events. Generate it again.")

    def _parse_batch(self, sections: list[Section], weight_indices: Sequence[int]) -> EventBatch:
        particle_cells, weight_cells = [], []
        for section in sections:
            cells, end_offset = _split_event(section)
            all_weights = [*self._split_weights(section, end_offset), cells[2]]
            particle_cells.append(cells[_EVENT_CELL_COUNT:])
            weight_cells.append([all_weights[index] for index in weight_indices])
        particles = _parse_cells(particle_cells, sections).reshape(-1, _PARTICLE_CELL_COUNT)
        return EventBatch(
            particle_counts=np.array([len(cells) // _PARTICLE_CELL_COUNT for cells in particle_cells]),
            pdg_ids=particles[:, 0].clip(-(2**62), 2**62).astype(np.int64),
            statuses=particles[:, 1].clip(-(2**62), 2**62).astype(np.int64),
            momenta=particles[:, 6:10],
            weights=_parse_cells(weight_cells, sections).reshape(len(sections), len(weight_indices)),
        )

    def _split_weights(self, section: Section, offset: int) -> list[bytes]:
        """The text of each declared weight."""
        text, weight_ids = section.text, self.header.weight_ids
        if (start := text.find(b"<wgt", offset)) >= 0:
            tags, values = tuple(zip(*_WEIGHT.findall(text, start), strict=True)) or ((), ())
            if tags != self._weight_tags or not tags:
                self._weight_order = _find_weight_order(section, start, tags, weight_ids)
                self._weight_tags = tags
            return [values[index] for index in self._weight_order]
        cells = text.partition(b"<weights>")[2].partition(b"</weights>")[0].split()
        if len(cells) != len(weight_ids):
            raise section.make_error(
                f"this event has {len(cells)} weights, and the header declares {len(weight_ids)}. {_REMEDY}",
                offset,
            )
        return cells


def _split_event(section: Section) -> tuple[list[bytes], int]:
    """The cells of the event's first line and of its particles, and the offset at which they end."""
    text = section.text
    if len(text) > _MAX_EVENT_BYTES:
        raise section.make_error(f"this event exceeds the limit of {_MAX_EVENT_BYTES >> 20} MiB. {_REMEDY}")
    if not (match := _EVENT.search(text)) or text.find(b"<event", match.end()) >= 0:
        raise section.make_error(f"<event> and </event> do not alternate. {_REMEDY}")
    if tag := _UNEXPECTED_TAG.search(text, 0, match.start()):
        raise section.make_error(
            "event groups, concatenated files and weights outside an event are not supported. "
            "Give one file of independent events.",
            tag.start(),
        )
    if match[1] and re.search(rb"trials|ntries", match[1]):
        raise section.make_error(
            "events that are normalised by their number of trials are not supported. "
            "Histogram them with Rivet, and give the YODA file.",
            match.start(),
        )
    # Generators may append lines of their own to the particles.
    first_line, _, rest = match[2].lstrip().partition(b"\n")
    cells = first_line.split()
    is_valid = len(cells) == _EVENT_CELL_COUNT and cells[0].isdigit() and len(cells[0]) < 10
    if not is_valid or not 0 < (particle_count := int(cells[0])) <= MAX_PARTICLE_COUNT:
        raise section.make_error(
            f"an event must start with {_EVENT_CELL_COUNT} numbers, the first a particle count from 1 to "
            f"{MAX_PARTICLE_COUNT}. {_REMEDY}",
            match.start(),
        )
    rows = [row for line in rest.split(b"\n") if (row := line.split())]
    particle_rows = [row for row in rows if len(row) == _PARTICLE_CELL_COUNT]
    if len(particle_rows) != particle_count or particle_rows != rows[:particle_count]:
        raise section.make_error(
            f"this event must have {particle_count} particles of {_PARTICLE_CELL_COUNT} numbers. {_REMEDY}",
            match.start(),
        )
    cells.extend(chain.from_iterable(particle_rows))
    return cells, match.end()


def _find_weight_order(
    section: Section, offset: int, tags: Sequence[bytes], weight_ids: list[str]
) -> list[int]:
    indices = {parse_attributes(tag).get("id"): index for index, tag in enumerate(tags)}
    if missing_ids := [weight_id for weight_id in weight_ids if weight_id not in indices]:
        raise section.make_error(f"this event lacks the weight {missing_ids[0][:60]!r}. {_REMEDY}", offset)
    if len(indices) < len(tags):
        raise section.make_error(f"this event has two weights with the same id. {_REMEDY}", offset)
    return [indices[weight_id] for weight_id in weight_ids]


def _parse_cells(cells_by_event: list[list[bytes]], sections: list[Section]) -> Floats:
    """The numbers of all events as one vector. Only Fortran's exponents and errors take the slow path."""
    cells = list(chain.from_iterable(cells_by_event))
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
        if (np.abs(values) < MAX_MAGNITUDE).all() and b"_" not in b"".join(cells):
            return values
    except ValueError:
        pass
    return np.concatenate(
        [_parse_event_cells(*event) for event in zip(cells_by_event, sections, strict=True)]
    )


def _parse_event_cells(cells: list[bytes], section: Section) -> Floats:
    location = section.locate(section.text.find(b"<event"))
    texts = [decode_text(cell).split() for cell in cells]
    if any(len(words) != 1 for words in texts):
        raise InputError(f"{location}: a weight of this event is not one number. {_REMEDY}")
    return parse_finite_numbers([words[0] for words in texts], location)
