"""Commondata's uncertainty files, and the conversion of their types and treatments."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.nnpdf.nodes import Node, get_required_field, parse_finite_cells
from pdfreweight.model.measurement import Measurement

_UNCORRELATED_TYPES = ("UNCORR", "THEORYUNCORR")
_UNSHARED_TYPES = ("CORR", "THEORYCORR")


@dataclass(frozen=True)
class Uncertainty:
    key: str
    type: str
    multiplicative: bool
    sizes: Floats  # absolute, for both treatments


def read_uncertainties(file: Path, content: Node, rows: list[Any], notes: list[str]) -> list[Uncertainty]:
    definitions = get_required_field(content, "definitions", dict, file)
    keys = list(definitions)
    layouts: dict[tuple[str, ...], list[str]] = {}
    table = []
    for number, row in enumerate(rows, 1):
        layout = tuple(row) if isinstance(row, dict) else ()
        if layout not in layouts:
            layouts[layout] = _match_keys(keys, layout, f"{file}: point {number}")
        table.append([row[key] for key in layouts[layout]])
    if any(matched != keys for matched in layouts.values()):
        notes.append(f"{file.name}: undefined uncertainty names are matched to the unused definitions")
    if (first_layout := next(iter(layouts))) != tuple(layouts[first_layout]):
        notes.append(
            f"{file.name}: uncertainties are matched by name; NNPDF matches by position, which differs"
        )

    uncertainties = []
    for key, cells in zip(keys, zip(*table, strict=True), strict=True):
        location = f"{file}: {key}"
        treatment = get_required_field(definitions[key], "treatment", str, location).upper()
        type_name = get_required_field(definitions[key], "type", str, location)
        if treatment not in ("ADD", "MULT"):
            raise InputError(f"{location}: the treatment {treatment!r} is unknown. Write ADD or MULT.")
        if type_name.upper() in (*_UNCORRELATED_TYPES, *_UNSHARED_TYPES, "SKIP"):
            type_name = type_name.upper()
        if type_name != "SKIP":
            uncertainties.append(
                Uncertainty(key, type_name, treatment == "MULT", parse_finite_cells(list(cells), file, key))
            )
    if len(uncertainties) < len(keys):
        notes.append(
            f"{file.name}: uncertainties of the type SKIP are omitted ({len(keys) - len(uncertainties)})"
        )
    return uncertainties


def _match_keys(defined_keys: list[str], point_keys: tuple[str, ...], location: str) -> list[str]:
    """The key in `point_keys` for each of `defined_keys`.

    Some published files misname keys. That is accepted for a single key, or for several that have the
    indices of their definitions.
    """
    defined_set, point_set = set(defined_keys), set(point_keys)
    missing = {i: key for i, key in enumerate(defined_keys) if key not in point_set}
    unknown = {i: key for i, key in enumerate(point_keys) if key not in defined_set}
    if missing.keys() != unknown.keys() and not len(missing) == len(unknown) == 1:
        cause = f"lacks {missing[min(missing)]!r}" if missing else f"has {unknown[min(unknown)]!r}"
        raise InputError(f"{location} {cause}. Give each point one uncertainty for each definition.")
    substitutes = dict(zip(missing.values(), unknown.values(), strict=True))
    return [substitutes.get(key, key) for key in defined_keys]


def add_uncertainties(data: Measurement, uncertainties: list[Uncertainty], namespace: str) -> Measurement:
    additive, multiplicative = np.zeros(len(data)), np.zeros(len(data))
    systematics: dict[str, Uncertainty] = {}
    name_counts: Counter[str] = Counter()
    notes, defects = list(data.notes), dict(data.defects)
    for uncertainty in uncertainties:
        is_undefined = (abs(data.values) <= 1e-100 * abs(uncertainty.sizes)) & (uncertainty.sizes != 0)
        for point in np.flatnonzero(is_undefined & uncertainty.multiplicative).tolist():
            defects.setdefault(
                point,
                f"{data.name}: point {point + 1} is zero, so {uncertainty.key!r} has no relative size. "
                "Make its treatment ADD.",
            )
        if uncertainty.type in _UNCORRELATED_TYPES:
            total = multiplicative if uncertainty.multiplicative else additive
            np.hypot(total, uncertainty.sizes, out=total)
            continue
        name = f"{namespace}/{uncertainty.key}" if uncertainty.type in _UNSHARED_TYPES else uncertainty.type
        name_counts[name] += 1
        if name_counts[name] > 1 and uncertainty.type not in _UNSHARED_TYPES:
            notes.append(
                f"several systematics have the type {name}; they are independent, and the first is shared"
            )
        systematics[
            name if name_counts[name] == 1 else f"{namespace}/{uncertainty.key}#{len(systematics) + 1}"
        ] = uncertainty
    if any(uncertainty.multiplicative for uncertainty in uncertainties):
        notes.append("MULT uncertainties scale with the central prediction, as in NNPDF's t0 covariance")

    measurement = replace(
        data,
        uncorrelated=np.hypot(additive, multiplicative),
        correlated=np.column_stack([uncertainty.sizes for uncertainty in systematics.values()])
        if systematics
        else None,
        source_names=tuple(systematics),
        multiplicative=tuple(uncertainty.multiplicative for uncertainty in systematics.values()),
        notes=tuple(dict.fromkeys(notes)),
        defects=defects,
    )
    if not multiplicative.any():
        return measurement
    relative = multiplicative / np.where(abs(data.values) <= 1e-100 * multiplicative, 1, data.values)
    return replace(measurement, at_theory=_T0Uncertainties(measurement, additive, relative))


@dataclass(frozen=True, eq=False)
class _T0Uncertainties:
    """Scales the uncorrelated MULT uncertainties with the central prediction."""

    measurement: Measurement
    absolute: Floats
    relative: Floats

    def __call__(self, central_prediction: Floats) -> Measurement:
        uncorrelated = np.hypot(self.absolute, self.relative * central_prediction)
        return replace(self.measurement, uncorrelated=uncorrelated)
