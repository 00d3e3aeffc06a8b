"""The table of a projection: bins, event counts or luminosities, efficiencies, and relative uncertainties."""

import re
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.column_content import is_text_column
from pdfreweight.formats.column_names import Column, Role, parse_column_name
from pdfreweight.formats.data_table import TableReader
from pdfreweight.formats.sharing import resolve_shared_systematics
from pdfreweight.formats.table import read_table
from pdfreweight.formats.table_header import parse_header
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.labels import IGNORE, STATISTICAL, UNCORRELATED
from pdfreweight.formats.uncertainties.rules import Rule, parse_rules
from pdfreweight.formats.uncertainties.symmetrise import parse_symmetrisation_rule
from pdfreweight.formats.uncertainties.units import (
    FRACTION,
    PERCENT,
    RELATIVE_SCALES,
    get_conversion_factor,
)
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.model.records import Bins, select_bins
from pdfreweight.options.reading import ReadOptions

# The keys of `Projection.counting`, besides STATISTICAL. A luminosity is in 1/fb.
EVENTS, LUMINOSITY, EFFICIENCY, POINT = "events", "luminosity", "efficiency", "point"

_EVENTS_NAME = r"(expected|n|num|numberof)?(events?|evts?|counts?)|n|nev|nexp|yield"
_EFFICIENCY_NAME = r"eff|efficiency|acc|acceptance"
_LUMINOSITY_HEADING = r"(int(egrated)?[\W_]*)?(luminosity|lumi|l(?![a-z]))"
_INVERSE_BARN = (
    r"(?:/|inv(?:erse)?)[ _]*([munpfa]b)|([munpfa]b)\W*?[-\N{MINUS SIGN}\N{SUPERSCRIPT MINUS}][1¹]"
)
_MIN_PERCENT_EFFICIENCY = 0.2  # a column 'efficiency (%)' that stays below this may be a systematic


@dataclass(frozen=True, eq=False)
class Projection(Measurement):
    """A measurement whose values are 1, so that its systematics are fractions of the prediction."""

    # What determines the statistical uncertainty, and the 1-based POINT before any cut.
    counting: Bins = field(default_factory=dict)

    def select(self, rows: NDArray[Any]) -> Projection:
        selected = super().select(rows)
        assert isinstance(selected, Projection)
        return replace(selected, counting=select_bins(self.counting, rows))


def build_empty_projection(name: str, point_count: int, bins: Bins) -> Projection:
    """A projection without uncertainties."""
    return Projection(
        name, np.ones(point_count), bins=bins, counting={POINT: np.arange(1.0, point_count + 1)}
    )


def read_projection_table(path: Path, options: ReadOptions, own_sources: bool) -> Projection:
    """Invalid rows are left in `defects`, because a cut may remove them."""
    projection = _ProjectionReader(path, options).read_projection()
    shared, inferred_sources = resolve_shared_systematics(
        projection, False, [str(path)], options, own_sources
    )
    assert isinstance(shared, Projection)
    return replace(shared, origin=DatasetOrigin((describe_file(path),), inferred_sources=inferred_sources))


def _parse_luminosity_unit(heading: str, column: Column) -> float | None:
    """The unit of a column of integrated luminosities in 1/fb, or `None` for any other column."""
    text = f"{heading} {column.label.unit}".lower().strip()
    if not re.match(_LUMINOSITY_HEADING, text) or not (match := re.search(_INVERSE_BARN, text)):
        return None
    return get_conversion_factor("fb", match[1] or match[2])


def _identify_quantity(heading: str, column: Column) -> str | None:
    """The key of `Projection.counting` that the name of a column stands for."""
    if column.treatment:
        return None
    name = re.sub(r"[\W_]", "", column.label.name.lower())
    if re.fullmatch(_EVENTS_NAME, name):
        return EVENTS
    if re.fullmatch(_EFFICIENCY_NAME, name):
        return EFFICIENCY
    return None if _parse_luminosity_unit(heading, column) is None else LUMINOSITY


def _is_header(names: list[str]) -> bool:
    return any((column := parse_column_name(name)).role or _identify_quantity(name, column) for name in names)


class _ProjectionReader(TableReader):
    """The first column of counts or uncertainties takes the position that the value has in a data table."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.options, self.findings = options, Findings()
        self.table = read_table(path, _is_header, allow_subheaders=True)
        if not self.table.names:
            raise self.table.make_error("the table has no header. Give one such as 'x,Q2,events,lumi (%)'.")
        self.columns, self.unit_comments = parse_header(self.table)
        self.indices = {column.name: index for index, column in enumerate(self.columns) if column.name}
        self.values, self.value_unit = np.ones(len(self.table.rows)), ""
        self.defects, self.percent_names = {}, []
        self.uncorrelated_terms: dict[bool, list[Floats]] = {True: [], False: []}  # by "is statistical"
        try:
            self.rules, self.fallback = parse_rules(options.systematics, list(self.indices))
            self.symmetrisation_rule = parse_symmetrisation_rule(options.symmetrise)
        except InputError as error:
            raise self.table.make_error(str(error)) from None
        self.quantities = {
            index: quantity
            for name, index in self.indices.items()
            if (quantity := _identify_quantity(self.table.names[index], self.columns[index]))
            and not self.rules[name].is_explicit
        }
        self.other_indices = [index for index in self.indices.values() if index not in self.quantities]
        uncertainty_indices = filter(self._resembles_uncertainty, self.other_indices)
        self.bin_count = min([*self.quantities, *uncertainty_indices], default=len(self.columns))
        self.value_index = min(self.bin_count, len(self.columns) - 1)

    def read_projection(self) -> Projection:
        counting, notes = self._read_counting_columns()
        data = self.read(self.rules, self.fallback, self.symmetrisation_rule)
        statistical, systematic = self.uncorrelated_terms[True], self.uncorrelated_terms[False]
        if statistical:
            counting[STATISTICAL] = reduce(np.hypot, statistical)
        return Projection(
            data.name,
            self.values,
            uncorrelated=reduce(np.hypot, systematic) if systematic else None,
            correlated=data.correlated,
            source_names=data.source_names,
            bins=data.bins,
            notes=(*notes, *(note for note in data.notes if not note.startswith("Read as the value"))),
            defects=data.defects,
            counting={POINT: np.arange(1.0, len(data) + 1), **counting},
        )

    def _read_counting_columns(self) -> tuple[dict[str, Floats], list[str]]:
        counting: dict[str, Floats] = {}
        notes = []
        self.table.check_decimal_mark(list(self.quantities))
        for index, quantity in self.quantities.items():
            if quantity in counting and quantity != EFFICIENCY:
                raise self.table.make_error(f"several columns hold the {quantity}. Keep one.")
            counting[quantity] = counting.get(quantity, 1.0) * self._read_quantity(index, quantity)
            notes.append(f"Read as the {quantity}: {self.table.names[index]}.")
        return counting, notes

    def _read_quantity(self, index: int, quantity: str) -> Floats:
        column, heading = self.columns[index], self.table.names[index]
        numbers, is_percent = self.table.parse_cells(index)
        unit = column.label.unit
        if quantity == EFFICIENCY and unit in ("", FRACTION, PERCENT):
            is_percent = is_percent | (unit == PERCENT)
            numbers = np.where(is_percent, numbers / 100, numbers)
            if is_percent.any() and not (numbers > _MIN_PERCENT_EFFICIENCY).any():
                raise self.table.make_error(
                    f"column '{heading}' may be an efficiency or its uncertainty. Write an efficiency as a "
                    "fraction, without '%'; end the name of an uncertainty with ':A' or ':U'."
                )
            reason = "is not an efficiency between 0 and 1. Give a fraction, or add '%'."
            return self._replace_invalid(numbers, (numbers >= 0) & (numbers <= 1), index, reason)
        if unit and quantity != LUMINOSITY:
            raise self.table.make_error(f"column '{heading}' cannot have the unit {unit}. Remove the unit.")
        is_valid = np.isfinite(numbers) & (numbers >= 0) & ~is_percent
        reason = "is not a finite number of at least 0. Correct it, or remove the row."
        factor = _parse_luminosity_unit(heading, column) or 1.0
        return factor * self._replace_invalid(numbers, is_valid, index, reason)

    def _resembles_uncertainty(self, index: int) -> bool:
        column = self.columns[index]
        rule = self.rules[column.name]
        if rule.is_explicit:
            return rule.treatment != IGNORE
        if column.role is Role.BIN or is_text_column(self.table, index):
            return False
        has_relative_unit = column.label.unit in RELATIVE_SCALES or self.table.parse_cells(index)[1].any()
        return bool(column.role is Role.UNCERTAINTY or column.resembles_uncertainty or has_relative_unit)

    def _is_uncertainty(self, index: int, rule: Rule) -> bool:
        column = self.columns[index]
        if column.role is Role.VALUE:
            raise self.table.make_error(
                f"column '{column.name}' holds measured values, but pseudodata take theirs from the "
                "predictions. Remove the column, or give the table as `data`."
            )
        if index >= self.bin_count:
            # `_read_component` reports a missing unit, without which the numbers cannot be judged.
            lacks_unit = column.role is Role.UNCERTAINTY and not (column.label.unit or rule.unit)
            return (lacks_unit and rule.treatment != IGNORE) or super()._is_uncertainty(index, rule)
        if rule.unit and rule.treatment != IGNORE and not (column.role or is_text_column(self.table, index)):
            self._add_ambiguity(column.name, "a bin or a systematic")
        return False

    def _read_component(self, index: int, rule: Rule) -> Component:
        column = self.columns[index]
        numbers, is_percent = self.table.parse_cells(index)
        is_relative = (rule.unit or column.label.unit) in RELATIVE_SCALES
        if not is_relative and not (is_percent | (numbers == 0) | np.isnan(numbers)).all():
            raise self.table.make_error(
                f"the uncertainties of pseudodata are relative, but column '{column.name}' is in neither "
                f"percent nor fractions. Name it '{column.label.name} (%)' or '{column.label.name} "
                f"(fraction)', or give the `systematics` rule '{column.name}=percent' or "
                f"'{column.name}=fraction'. Name a column of luminosities 'luminosity [1/fb]', and end the "
                "name of a bin variable with ':B'."
            )
        return super()._read_component(index, rule)

    def _check_uncertainty(self, component: Component, uncertainty: Floats, treatment: str) -> Floats:
        uncertainty = super()._check_uncertainty(component, uncertainty, treatment)
        if treatment != UNCORRELATED:
            return uncertainty
        index = self.indices.get(component.name, self.value_index)
        terms = self.uncorrelated_terms[component.label.kind == STATISTICAL]
        terms.append(self._replace_invalid(uncertainty, np.isfinite(uncertainty), index))
        return self.values  # not `uncertainty`: a zero is valid here, since the count adds to it
