"""Selecting the weights of a set's members, and those of scale variations."""

from collections.abc import Sequence
from typing import NamedTuple

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.theory.events.weight_index import WeightIndex, format_id_range
from pdfreweight.theory.events.weight_names import CENTRAL_SCALES, ScaleFactors, WeightLabel

_PUBLIC_IDS = range(1, 10**7)
# Without a set, up to this many absent ids before further ones are missing members, not the end of a series.
_MAX_MEMBER_GAP = 5


class WeightRequest(NamedTuple):
    pdf: PDFSet | None
    lhapdf_id: int | None
    scale_factors: Sequence[ScaleFactors]


class WeightSelection(NamedTuple):
    """`indices` lists the members, then the varied and the reference weight of each requested scale pair."""

    indices: list[int]
    member_count: int
    notes: list[str]


def select_weights(index: WeightIndex, request: WeightRequest, location: str) -> WeightSelection:
    try:
        members, notes = _select_members(index, request.pdf, request.lhapdf_id)
        central_ids = index.labels[members[0]].pdf_ids
        pairs = [
            _select_scale_weights(index, scales, central_ids, members[0]) for scales in request.scale_factors
        ]
    except InputError as error:
        raise InputError(f"{location}: {error}") from None
    if any(reference != members[0] for _, reference in pairs):
        notes.append("The relative scale variations of the nominal weight are assumed to hold for member 0.")
    return WeightSelection([*members, *(weight for pair in pairs for weight in pair)], len(members), notes)


def _select_members(
    index: WeightIndex, pdf: PDFSet | None, first_id: int | None
) -> tuple[list[int], list[str]]:
    if not index.labels_by_id:
        raise InputError(
            "no weight names an LHAPDF id, as in MUR1_MUF1_PDF14001 or lhapdf=14001. "
            "Generate the events with PDF weights."
        )
    set_index = None if pdf is None else _get_set_index(index, pdf)
    if first_id is None:
        first_id = _infer_first_id(index, pdf) if set_index is None else set_index
    ids = _find_series(index, first_id) if pdf is None else range(first_id, first_id + len(pdf))
    notes = [f"The {len(ids)} members are the weights with the LHAPDF ids {format_id_range(ids)}."]
    if pdf is not None and first_id != set_index:
        notes.append(f"These ids are assumed to be those of {pdf.name}, whose SetIndex does not confirm it.")
    if index.labels_by_id.keys().isdisjoint(ids[1:] or ids):
        raise InputError(
            f"the weights have the LHAPDF ids {index.describe_ids()}, not {format_id_range(ids)}"
            f"{f' for {pdf.name}' if pdf else ''}. Use the set of the weights or, if it has other ids in "
            "this file, give that of member 0 as `lhapdf_id`."
        )
    members = []
    for member, pdf_id in enumerate(ids):
        labels = index.labels_by_id.get(pdf_id, [])
        if len(labels) > 1:
            raise InputError(
                f"several weights vary one beam to the LHAPDF id {pdf_id}: "
                f"{format_list((str(label.pdf_ids) for label in labels), 4)}. Keep one series in the file."
            )
        if labels:
            members.append(index.indices[labels[0]])
        elif member == 0 and (nominal_index := _find_nominal_member(index, pdf_id)) is not None:
            members.append(nominal_index)
            if not index.nominal_ids:
                notes.append(f"The nominal weight is assumed to be member 0 (id {pdf_id}).")
        else:
            raise InputError(
                f"member {member} (LHAPDF id {pdf_id}) has no weight; the file has the ids "
                f"{index.describe_ids()}. Generate the events with all members of the set."
            )
    first_beam_id, second_beam_id = index.labels[members[-1]].pdf_ids or (0, 0)
    if first_beam_id != second_beam_id:
        notes.append(f"Only the PDF of the {'first' if first_beam_id == ids[-1] else 'second'} beam varies.")
    return members, notes


def _get_set_index(index: WeightIndex, pdf: PDFSet) -> int | None:
    """The `SetIndex` of `pdf`, unless it is private and the file does not use it."""
    text = pdf.metadata().get("SetIndex", "").strip()
    set_index = int(text) if text.isdecimal() and len(text) <= 10 else -1
    is_used = set_index > 0 and set_index + 1 in index.labels_by_id
    return set_index if set_index in _PUBLIC_IDS or is_used else None


def _find_nominal_member(index: WeightIndex, pdf_id: int) -> int | None:
    """The nominal weight, unless the events are known to be generated with another id than `pdf_id`."""
    return index.nominal_index if not index.nominal_ids or pdf_id in index.nominal_ids else None


def _infer_first_id(index: WeightIndex, pdf: PDFSet | None) -> int:
    """The id of member 0 in the only series of ids, or in the only one with the size of `pdf`."""
    if pdf is not None and pdf._get_reference().is_derived:
        raise InputError(
            f"{pdf.name} was derived from another set, to which the weights may belong. If they were "
            "computed with this one, give the id of its member 0 as `lhapdf_id`."
        )
    # The size of a set can tell a series from one that follows after a short gap.
    id_ranges = index.list_id_ranges(_MAX_MEMBER_GAP) + ([] if pdf is None else index.list_id_ranges())
    first_ids = {
        first_id
        for ids in id_ranges
        for first_id in _list_possible_first_ids(index, ids)
        if len(ids) > 1 and (pdf is None or ids.stop - first_id == len(pdf))
    }
    if len(first_ids) != 1:
        size = (
            "" if pdf is None else f" of the {len(pdf)} members of {pdf.name}, which has no public SetIndex"
        )
        raise InputError(
            f"the LHAPDF ids {index.describe_ids()} do not identify exactly one complete series{size}. "
            "Give the id of member 0 as `lhapdf_id`."
        )
    return first_ids.pop()


def _list_possible_first_ids(index: WeightIndex, ids: range) -> list[int]:
    """Member 0 is the first of `ids`, or the nominal weight."""
    if index.nominal_ids:
        preceding_ids = index.nominal_ids.intersection(range(ids[0] - 1 - _MAX_MEMBER_GAP, ids[0] + 1))
        return [max(preceding_ids, default=ids[0])]
    # Sets start at round ids, so a series from a multiple of 10 includes member 0.
    return [ids[0], ids[0] - 1] if index.nominal_index is not None and ids[0] % 10 else [ids[0]]


def _find_series(index: WeightIndex, first_id: int) -> range:
    """The ids from `first_id` to the end of its series, including any short gap."""
    last_id = first_id
    for pdf_id in sorted(index.labels_by_id):
        if last_id < pdf_id <= last_id + 1 + _MAX_MEMBER_GAP:
            last_id = pdf_id
    return range(first_id, last_id + 1)


def _select_scale_weights(
    index: WeightIndex, scales: ScaleFactors, central_ids: tuple[int, int] | None, central_index: int
) -> tuple[int, int]:
    """The weight at `scales`, and that of the same PDF at the central scales."""
    is_nominal = central_ids is not None and index.nominal_ids.issuperset(central_ids)
    for pdf_ids in (central_ids, None) if is_nominal else (central_ids,):
        if (varied_index := index.indices.get(WeightLabel(scales, pdf_ids))) is not None:
            return varied_index, central_index
    for label in index.scale_labels:
        reference_index = index.indices.get(label._replace(scales=CENTRAL_SCALES), index.nominal_index)
        if label.scales == scales and reference_index is not None:
            return index.indices[label], reference_index
    available = format_list((f"({xi_r:g}, {xi_f:g})" for xi_r, xi_f in index.list_scale_factors()), 10)
    raise InputError(
        f"no weight has the scale factors (xi_r, xi_f) = ({scales[0]:g}, {scales[1]:g}); the file has "
        f"{available or 'no scale weights'}. Generate the events with this variation, or do not request it."
    )
