"""Building one measurement from the columns and matrices of HEPData tables."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.hepdata.bins import build_axis_labels, build_bins, build_qualifier_bins
from pdfreweight.formats.hepdata.correlation import assemble_correlations
from pdfreweight.formats.hepdata.matrix import mentions_systematics
from pdfreweight.formats.hepdata.points import Points, read_points
from pdfreweight.formats.hepdata.table import Column, Mask, Table
from pdfreweight.formats.uncertainties.component import Findings
from pdfreweight.formats.uncertainties.labels import (
    CORRELATED,
    IGNORE,
    MULTIPLICATIVE,
    STATISTICAL,
    UNCORRELATED,
    parse_label,
)
from pdfreweight.formats.uncertainties.rules import parse_rules
from pdfreweight.formats.uncertainties.symmetrise import parse_symmetrisation_rule, symmetrise_component
from pdfreweight.formats.uncertainties.treatment import assign_treatments
from pdfreweight.formats.uncertainties.units import PERCENT
from pdfreweight.model.measurement import Measurement, join_measurements
from pdfreweight.options.reading import ReadOptions

_MAX_NOTED_LABELS = 8


@dataclass(frozen=True, eq=False)
class HEPDataMeasurement(Measurement):
    """`has_value` is false for the dropped rows, which a covariance table may still include."""

    has_value: Mask = field(default_factory=lambda: np.ones(0, bool))


class MeasurementBuilder:
    def __init__(
        self, columns: Sequence[tuple[Table, Column]], matrices: Sequence[Table], options: ReadOptions
    ) -> None:
        self.options, self.matrices = options, matrices
        self.notes: list[str] = []
        self.first_table = columns[0][0]
        labels = list(dict.fromkeys(label for _, column in columns for label in column.uncertainties))
        try:
            self.rules, fallback = parse_rules(options.systematics, labels)
            self.symmetrisation_rule = parse_symmetrisation_rule(options.symmetrise)
        except InputError as error:
            raise self.first_table.make_error(str(error)) from None
        self.parts: list[Points] = []
        self.totals: list[Floats | None] = []
        for table, column in columns:
            findings = Findings()
            part = read_points(table, column, self.rules, findings)
            part.components, total = assign_treatments(part.components, fallback, findings)
            self._report_findings(table, findings)
            self.parts.append(part)
            self.totals.append(None if findings.ambiguities else total)
        self.treatments = self._resolve_treatments(
            [{item.name: item.treatment or fallback for item in part.components} for part in self.parts]
        )
        # Identifies the data set in the names of its systematics: file names and labels are not unique.
        value_bytes = b"".join(part.values.tobytes() for part in self.parts)
        self.values_hash = hashlib.sha256(value_bytes).hexdigest()[:6]

    def build_measurement(self) -> HEPDataMeasurement:
        tables, matrix_uncertainties = zip(
            *map(self._build_table_measurement, self.parts, self.treatments, self.totals, strict=True),
            strict=True,
        )
        data = join_measurements(tables)
        point_counts = [len(part.values) for part in self.parts]
        qualifiers = build_qualifier_bins([part.column for part in self.parts])
        bins = {name: np.repeat(column, point_counts) for name, column in qualifiers.items()}
        bins.update(data.bins)
        data = replace(data, bins=bins)
        if len(units := {part.column.units.lower() for part in self.parts}) > 1:
            self.notes.append(
                f"the tables differ in their units, which are kept: {format_list(sorted(units))}"
            )
        groups = self._group_matrices()
        self._check_matrix_groups(groups)
        for group, matrices in groups.items():
            pairs = zip(matrix_uncertainties, point_counts, strict=True)
            sizes = np.concatenate([by_group.get(group, np.zeros(count)) for by_group, count in pairs])
            covariance = assemble_correlations(matrices, self.parts, bins) * np.outer(sizes, sizes)
            data = data.add_covariance(covariance)
        has_value = np.concatenate([part.has_value for part in self.parts])
        data = replace(data, notes=tuple(dict.fromkeys(self.notes)))
        return HEPDataMeasurement(**vars(data), has_value=has_value)

    def _report_ambiguity(self, table: Table, message: str) -> None:
        """Raise `InputError`, unless the uncertainties are only described or are replaced by a covariance."""
        if self.options.describing:
            self.notes.append(message)
        elif self.options.covariance is None:
            raise table.make_error(message)

    def _report_findings(self, table: Table, findings: Findings) -> None:
        for message in findings.ambiguities:
            self._report_ambiguity(table, message)
        if self.options.covariance is None:
            self.notes += findings.notes

    def _resolve_treatments(self, table_treatments: list[dict[str, str | None]]) -> list[dict[str, str]]:
        """Assign a final treatment to every label of every table, and record it in `notes`."""

        def find_labels(treatment: str | None) -> list[str]:
            pairs = (pair for by_label in table_treatments for pair in by_label.items())
            return list(dict.fromkeys(label for label, assigned in pairs if assigned == treatment))

        if unknown_labels := find_labels(None):
            self._report_ambiguity(
                self.first_table,
                "HEPData does not say if these uncertainties are correlated between points: "
                f"{format_list(unknown_labels)}. Give `systematics=correlated` or "
                "`systematics=uncorrelated`, or a rule PATTERN=TREATMENT for each label.",
            )
        statistical_treatment = UNCORRELATED
        unassigned_matrices = self._group_matrices().get("matrix")
        if unassigned_matrices and not find_labels("matrix"):
            statistical_treatment = "matrix"
            if not find_labels(STATISTICAL) or any(map(mentions_systematics, unassigned_matrices)):
                self._report_ambiguity(
                    unassigned_matrices[0],
                    "the correlations are not those of statistical uncertainties in the data. "
                    "Select their uncertainties with the `systematics` rule PATTERN=matrix.",
                )
        defaults = {None: UNCORRELATED, STATISTICAL: statistical_treatment}
        for treatment in (UNCORRELATED, CORRELATED, MULTIPLICATIVE, IGNORE):
            labels = find_labels(treatment)
            labels = find_labels(STATISTICAL) + labels if treatment == statistical_treatment else labels
            if labels and self.options.covariance is None:
                title = "ignored" if treatment == IGNORE else treatment
                self.notes.append(f"{title} uncertainties: {format_list(labels, _MAX_NOTED_LABELS)}")
        if percent_labels := [
            label for label, rule in self.rules.items() if (rule.unit or parse_label(label).unit) == PERCENT
        ]:
            self.notes.append(
                f"uncertainties read as percentages: {format_list(percent_labels, _MAX_NOTED_LABELS)}"
            )
        return [
            {label: defaults.get(treatment) or str(treatment) for label, treatment in by_label.items()}
            for by_label in table_treatments
        ]

    def _group_matrices(self) -> dict[str, list[Table]]:
        """The correlation tables by treatment: "matrix:N" if a rule names the N-th, otherwise "matrix"."""
        groups: dict[str, list[Table]] = {}
        rule_treatments = {rule.treatment for rule in self.rules.values()}
        for number, table in enumerate(self.matrices, 1):
            group = f"matrix:{number}"
            groups.setdefault(group if group in rule_treatments else "matrix", []).append(table)
        return groups

    def _check_matrix_groups(self, groups: dict[str, list[Table]]) -> None:
        """Require a group for every matrix treatment, and record the labels of each group in `notes`."""
        pairs = dict.fromkeys(pair for by_label in self.treatments for pair in by_label.items())
        for label, treatment in pairs:
            if treatment.startswith("matrix") and treatment not in groups:
                raise self.first_table.make_error(
                    f"there is no matrix for {label}={treatment}. Give it as `correlation`."
                )
        for group, tables in groups.items():
            labels = format_list(
                (label for label, treatment in pairs if treatment == group), _MAX_NOTED_LABELS
            )
            names = format_list((table.name for table in tables), _MAX_NOTED_LABELS)
            self.notes.append(f"the correlations of {names} apply to the uncertainties: {labels}")

    def _build_table_measurement(
        self, part: Points, treatments: dict[str, str], total: Floats | None
    ) -> tuple[Measurement, dict[str, Floats]]:
        """The measurement of `part`, and by matrix group the uncertainties that a matrix will correlate."""
        values, has_uncertainty = part.values.copy(), np.zeros(len(part.values), bool)
        sizes = {UNCORRELATED: np.zeros(len(values))}
        systematics: dict[str, tuple[Floats, bool]] = {}
        findings = Findings()
        for component in part.components:
            label, treatment = component.systematic_name, treatments[component.name]
            if treatment == IGNORE or self.options.covariance is not None:
                continue
            uncertainty, shift = symmetrise_component(self.symmetrisation_rule, component, findings)
            values += shift
            has_uncertainty |= uncertainty != 0
            if treatment in (CORRELATED, MULTIPLICATIVE):
                name = component.rule.shared_name or f"{label}@{self.values_hash}"
                if name in systematics:
                    raise part.table.make_error(
                        f"several systematics are shared as {name!r}. Give each its own name."
                    )
                systematics[name] = uncertainty, treatment == MULTIPLICATIVE
            else:
                sizes[treatment] = np.hypot(sizes.get(treatment, 0), uncertainty)
        self._report_findings(part.table, findings)
        defects, rows = dict(part.defects), np.flatnonzero(part.has_value)
        for point in [] if self.options.covariance_follows else np.flatnonzero(~has_uncertainty).tolist():
            defects.setdefault(
                point,
                f"{part.column.locate_row(int(rows[point]))}: the point has no uncertainty. "
                "Choose another `column`, give `covariance`, or remove the point with `cuts`.",
            )
        if missing_rows := [str(row + 1) for row in np.flatnonzero(~part.has_value)]:
            self.notes.append(
                f"{part.table.name}: dropped for lack of a value: row {format_list(missing_rows, 20)}"
            )
        shifts = [uncertainty for uncertainty, _ in systematics.values()]
        table = Measurement(
            name=part.table.name,
            values=values,
            uncorrelated=sizes.pop(UNCORRELATED),
            correlated=np.column_stack(shifts) if shifts else None,
            source_names=tuple(systematics),
            multiplicative=tuple(flag for _, flag in systematics.values()),
            bins={name: column[part.has_value] for name, column in build_bins(part.table.axes).items()},
            labels=build_axis_labels(part.table.axes, part.column),
            stated_total=total,
            defects=defects,
            unit=part.column.units or parse_label(part.column.name).unit,
        )
        return table, sizes
