"""Observables that a run reports before and after the fit."""

from typing import NamedTuple

from pdfreweight.model.ensemble import Uncertainty
from pdfreweight.results.record import Record, decode_array, decode_values


class ObservableUpdate(NamedTuple):
    name: str
    before: Uncertainty
    after: Uncertainty


def encode_observable_update(update: ObservableUpdate) -> Record:
    return {"name": update.name, "before": update.before._asdict(), "after": update.after._asdict()}


def decode_observable_update(record: Record) -> ObservableUpdate:
    before, after = (
        Uncertainty(*(decode_array(record[key], field, None) for field in Uncertainty._fields))
        for key in ("before", "after")
    )
    return ObservableUpdate(decode_values(record, name=str)["name"], before, after)
