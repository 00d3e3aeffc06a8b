"""A measurement from a text table: bins, `value`, `uncorrelated` and a column per correlated systematic."""

from collections.abc import Sequence
from functools import reduce
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.column_content import (
    describe_name_ambiguity,
    identify_content,
    is_text_column,
    may_be_bin,
    may_be_systematic,
)
from pdfreweight.formats.column_names import Role, parse_column_name
from pdfreweight.formats.files import Floats, get_stem
from pdfreweight.formats.table import read_table
from pdfreweight.formats.table_header import check_unique_names, find_value_column, parse_header
from pdfreweight.formats.uncertainties.component import Component, Findings
from pdfreweight.formats.uncertainties.conversion import compute_unit_factor
from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    STATISTICAL,
    SUM,
    TOTAL,
    UNCORRELATED,
    UNSPECIFIED,
)
from pdfreweight.formats.uncertainties.rules import Rule, parse_rules
from pdfreweight.formats.uncertainties.symmetrise import parse_symmetrisation_rule, symmetrise_component
from pdfreweight.formats.uncertainties.treatment import assign_treatments, may_be_correlated_sum
from pdfreweight.formats.uncertainties.units import PERCENT, RELATIVE_SCALES
from pdfreweight.model.measurement import Measurement, join_measurements
from pdfreweight.options.reading import ReadOptions

_INVALID_NUMBER = "is not a finite number. Use the form -1234.5, or remove the row."


def read_data_tables(paths: Sequence[Path], options: ReadOptions) -> Measurement:
    """Read and join the tables at `paths`. A rule of `systematics` must match a column in one of them."""
    readers = [TableReader(path, options) for path in paths]
    names = dict.fromkeys(reader.columns[index].name for reader in readers for index in reader.other_indices)
    try:
        rules, fallback = parse_rules(options.systematics, list(names))
        symmetrisation_rule = parse_symmetrisation_rule(options.symmetrise)
    except InputError as error:
        raise readers[0].table.make_error(str(error)) from None
    return join_measurements([reader.read(rules, fallback, symmetrisation_rule) for reader in readers])


def add_bins_from_table(data: Measurement, path: Path) -> Measurement:
    """Add the columns of the table at `path` to `data.bins`, except those that hold other quantities."""
    table = read_table(path, lambda names: any(parse_column_name(name).role is Role.BIN for name in names))
    columns = {j: column for j, name in enumerate(table.names) if (column := parse_column_name(name)).name}
    bins = {
        column.name: table.parse_labels(j)
        for j, column in columns.items()
        if column.role is Role.BIN
        or (column.role is None and (may_be_bin(column) or is_text_column(table, j)))
    }
    if not bins:
        raise table.make_error(
            "no column holds bins. Give a header such as 'pt_low,pt_high', or add ':B' to a name."
        )
    if len(table.rows) != len(data):
        raise table.make_error(f"there are {len(table.rows)} bins, but {data.name} has {len(data)} points.")
    check_unique_names(table, columns.values())
    return data.add_bins(bins).add_notes(f"Read as bins from {path.name}: {', '.join(bins)}.")


class TableReader:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        def is_value_name(name: str) -> bool:
            return name == options.column or parse_column_name(name).role is Role.VALUE

        self.options, self.findings = options, Findings()
        table = read_table(path, lambda names: any(map(is_value_name, names)), allow_subheaders=True)
        self.table = table.split_uncertainty_cells(is_value_name)
        self.columns, self.unit_comments = parse_header(self.table)
        self.value_index = find_value_column(self.table, self.columns, options.column)
        self.other_indices = [
            index for index, column in enumerate(self.columns) if index != self.value_index and column.name
        ]
        self.value_unit = self.columns[self.value_index].label.unit
        self.defects: dict[int, str] = {}
        self.percent_names: list[str] = []
        self.indices = {column.name: index for index, column in enumerate(self.columns)}
        values, is_percent = self.table.parse_cells(self.value_index)
        self.values = self._replace_invalid(values, np.isfinite(values) & ~is_percent, self.value_index)

    def read(self, rules: dict[str, Rule], fallback: str | None, symmetrisation_rule: str) -> Measurement:
        components, bin_indices = self._split_columns(rules)
        self.table.check_decimal_mark([self.value_index, *(self.indices[item.name] for item in components)])
        if any(self.table.get_cell(-1, index).lower() in ("total", "sum") for index in bin_indices):
            raise self.table.make_error(
                "this row may sum the others. Remove it or, if it is a point, relabel it.", -1
            )
        self._check_unit_comments(components)
        components, total = assign_treatments(components, fallback, self.findings)
        components = [item for item in components if item.treatment != IGNORE]
        values = self.values.copy()
        uncorrelated: dict[str, Floats] = {}
        systematics: dict[str, tuple[Floats, bool]] = {}
        for component in components:
            treatment = self._complete_treatment(component, fallback, components)
            uncertainty, shift = symmetrise_component(symmetrisation_rule, component, self.findings)
            values += shift
            name = component.rule.shared_name or component.systematic_name
            if name in systematics:
                raise self.table.make_error(f"several systematics are shared as {name!r}. Rename one.")
            uncertainty = self._check_uncertainty(component, uncertainty, treatment)
            if treatment == UNCORRELATED:
                uncorrelated[component.name] = uncertainty
            else:
                systematics[name] = uncertainty, treatment == MULTIPLICATIVE
        if self.findings.ambiguities and not self.options.describing and self.options.covariance is None:
            # An invalid cell may be why the numbers are inconclusive.
            defect = f" Also, {self.defects[min(self.defects)]}" if self.defects else ""
            raise self.table.make_error(self.findings.ambiguities[0] + defect)
        if uncorrelated and not systematics and not self.options.covariance_follows:
            reason = (
                "leaves the point without any uncertainty. Give one, add a covariance, or remove the row."
            )
            has_uncertainty = np.any([size > 0 for size in uncorrelated.values()], axis=0)
            index = self.indices.get(next(iter(uncorrelated)), self.value_index)
            self._replace_invalid(values, has_uncertainty, index, reason)
        shifts = [uncertainty for uncertainty, _ in systematics.values()]
        bins = {self.columns[index].name: self.table.parse_labels(index) for index in bin_indices}
        return Measurement(
            name=get_stem(self.table.path),
            values=values,
            uncorrelated=reduce(np.hypot, uncorrelated.values()) if uncorrelated else None,
            correlated=np.column_stack(shifts) if shifts else None,
            source_names=tuple(systematics),
            multiplicative=tuple(is_multiplicative for _, is_multiplicative in systematics.values()),
            bins=bins,
            notes=self._build_notes(list(uncorrelated), list(bins)),
            stated_total=None if self.findings.ambiguities else total,
            defects=dict(sorted(self.defects.items())),
            unit=self.value_unit,
        )

    def _split_columns(self, rules: dict[str, Rule]) -> tuple[list[Component], list[int]]:
        """The uncertainties, and the indices of the other columns, which are kept as bins."""
        components, bin_indices = [], []
        for index in self.other_indices:
            column = self.columns[index]
            rule = rules[column.name]
            if column.treatment:  # a rule overrides a suffix, but a wildcard leaves ':B' in force
                is_overridden = rule.treatment and (column.treatment != IGNORE or not rule.is_wildcard)
                treatment = rule.treatment if is_overridden else column.treatment
                rule = rule._replace(treatment=treatment, is_wildcard=False)
            if self._is_uncertainty(index, rule):
                components.append(self._read_component(index, rule))
            else:
                bin_indices.append(index)
        return components, bin_indices

    def _is_uncertainty(self, index: int, rule: Rule) -> bool:
        column = self.columns[index]
        if rule.treatment == IGNORE or rule.is_explicit:
            return rule.treatment != IGNORE
        if index in self.table.value_column_of:
            return self.table.value_column_of[index] == self.value_index
        follows_value = column.role is Role.BIN and index > self.value_index
        if follows_value and may_be_systematic(column, self.table.parse_cells(index)[0], self.values):
            self._add_ambiguity(column.name, "a bin or a systematic")
        if column.role in (Role.BIN, Role.VALUE) or (
            column.role is None and is_text_column(self.table, index)
        ):
            return False
        if index < self.value_index and column.label.kind in (None, MULTIPLICATIVE, CORRELATED, SUM):
            if column.resembles_uncertainty and rule.treatment is None:
                self._add_ambiguity(column.name, "an uncertainty, though it precedes the value")
            return column.resembles_uncertainty
        if column.label.kind not in (None, MULTIPLICATIVE):
            return True
        numbers, is_percent = self.table.parse_cells(index)
        if is_percent.any() or rule.unit in RELATIVE_SCALES:
            column = column._replace(label=column.label._replace(unit=PERCENT))
        content = identify_content(column, numbers, self.values, self.value_unit)
        if content and not content.is_conclusive:
            self._add_ambiguity(column.name, content.description)
        return content is None

    def _read_component(self, index: int, rule: Rule) -> Component:
        column = self.columns[index]
        numbers, is_percent = self.table.parse_cells(index)
        numbers = np.ascontiguousarray(numbers)
        numbers = self._replace_invalid(numbers, ~np.isnan(numbers), index)
        label_unit = column.label.unit
        factor: Floats | float = 1.0
        if not is_percent.all():
            factor = compute_unit_factor(
                column.name, label_unit, rule, self.values, self.value_unit, self.findings
            )
        if has_percent_cells := is_percent.any():
            factor = np.where(is_percent, self.values / 100, factor)
        if has_percent_cells or (rule.unit or label_unit) == PERCENT:
            self.percent_names.append(column.name)
        if isinstance(factor, np.ndarray) or factor != 1:
            with np.errstate(over="ignore"):
                numbers = np.multiply(numbers, factor, out=numbers.copy(), where=np.isfinite(numbers))
        return Component(column.name, column.label, rule, numbers)

    def _check_unit_comments(self, components: Sequence[Component]) -> None:
        if not self.unit_comments:
            return
        percent_names = set(self.percent_names)
        names = [
            item.name
            for item in components
            if not (item.label.unit or item.rule.unit or item.name in percent_names)
        ]
        if names:
            self.findings.ambiguities.append(
                f"the comment {self.unit_comments[0].strip()[:80]!r} mentions relative uncertainties, but "
                f"{format_list(names, 8)} have no % sign. Give their unit with the `systematics` rule "
                "'*=percent', '*=fraction' or '*=absolute', or with one such rule for each column."
            )

    def _complete_treatment(self, item: Component, fallback: str | None, components: list[Component]) -> str:
        """The treatment of `item`: unlike in HEPData, a column with an arbitrary name is correlated."""
        kind, treatment = item.label.kind, item.treatment
        if treatment and treatment.startswith("matrix"):
            raise self.table.make_error(
                f"the `systematics` rule '{item.name}={treatment}' is for HEPData. In a plain table, "
                f"`correlation` applies to the uncorrelated uncertainty: give '{item.name}=uncorrelated'."
            )
        if treatment == STATISTICAL and item.label.is_numbered:
            self._add_ambiguity(item.name, "a correlated component of the statistical uncertainty")
        if item.minus is None and not item.rule.treatment and not item.rule.shared_name:
            column = self.columns[self.indices[item.name]]
            if ambiguity := describe_name_ambiguity(column, item.rule.unit):
                self._add_ambiguity(item.name, ambiguity)
            elif fallback is None and may_be_correlated_sum(item):
                self._add_ambiguity(item.name, "the quadrature sum of many systematics, or a correction")
        if treatment == MULTIPLICATIVE and item.rule.treatment is None:
            return CORRELATED  # only the suffix ':M' or a rule makes a column multiplicative
        if treatment:
            return UNCORRELATED if treatment == STATISTICAL else treatment
        if kind in (TOTAL, UNSPECIFIED):
            if not item.is_remainder and len(components) > 1:
                self._add_ambiguity(item.name, "a total of the other uncertainties, which would count twice")
            return UNCORRELATED
        if kind == SUM and fallback is None:
            self._add_ambiguity(item.name, "a sum of systematic uncertainties, correlated or not")
        return fallback or CORRELATED

    def _add_ambiguity(self, name: str, meaning: str) -> None:
        self.findings.ambiguities.append(
            f"column '{name}' may be {meaning}. Give the `systematics` rule '{name}=correlated', "
            f"'{name}=uncorrelated' or '{name}=ignore'; or end its name with ':A', ':U' or ':B'."
        )

    def _check_uncertainty(self, component: Component, uncertainty: Floats, treatment: str) -> Floats:
        """Record the points at which `uncertainty` is invalid. Only an uncorrelated one may be infinite."""
        index = self.indices.get(component.name, self.value_index)
        if treatment != UNCORRELATED:
            return self._replace_invalid(uncertainty, np.isfinite(uncertainty), index)
        is_signed = component.minus is not None or not (component.label.kind or self.columns[index].treatment)
        if not is_signed and (is_negative := self.table.parse_cells(index)[0] < 0).any():
            reason = "is a negative uncorrelated uncertainty. Give its absolute value."
            uncertainty = self._replace_invalid(uncertainty, ~is_negative, index, reason)
        return abs(uncertainty)

    def _replace_invalid(
        self, numbers: Floats, is_valid: NDArray[np.bool_], index: int, reason: str = _INVALID_NUMBER
    ) -> Floats:
        """`numbers` with 0 in the invalid rows, which become `defects`: a cut may still remove them."""
        if is_valid.all():
            return numbers
        for row in np.flatnonzero(~is_valid).tolist():
            if row not in self.defects:
                cell = f"'{self.table.get_cell(row, index)[:40]}' in column '{self.table.names[index]}'"
                self.defects[row] = str(self.table.make_error(f"{cell} {reason}", row))
        return np.where(is_valid, numbers, 0)

    def _build_notes(self, uncorrelated_names: list[str], bin_names: list[str]) -> tuple[str, ...]:
        value_name, is_summed = self.columns[self.value_index].name, len(uncorrelated_names) > 1
        aliases = [name for name in uncorrelated_names if name.lower() != "uncorrelated"]
        conventions = {
            "Read as the value": [value_name] if value_name.lower() != "value" else [],
            "Added in quadrature as the uncorrelated uncertainty": uncorrelated_names if is_summed else [],
            "Read as the uncorrelated uncertainty": [] if is_summed else aliases,
            "Read as percent of the value": self.percent_names,
            "Read as bins, not as uncertainties": bin_names,
        }
        notes = [f"{text}: {', '.join(names)}." for text, names in conventions.items() if names]
        ambiguities = self.findings.ambiguities if self.options.describing else []
        return tuple(dict.fromkeys([*notes, *self.findings.notes, *ambiguities]))
