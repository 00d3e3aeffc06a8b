"""The tables of a result. Rows are sorted by significance, because the page truncates long tables."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from pdfreweight.model.predictions import THEORY_PREFIX
from pdfreweight.plots.result_access import get_dataset_names
from pdfreweight.reports.cells import Cell, Estimate, Fixed, PValue, Uncertainty
from pdfreweight.reports.redaction import PathRedactor
from pdfreweight.reports.table import MAX_DISPLAYED_ROWS, Table
from pdfreweight.results.dataset_fit import Nuisances, TheoryErrors, get_theory_label
from pdfreweight.results.profile_result import ProfileResult
from pdfreweight.results.record import Record, iterate_input_files
from pdfreweight.results.result import Result

MAX_BIN_COLUMNS = 40
INFLUENTIAL_POINT_COUNT = 10

_OUTCOME_COLUMNS = {
    "chi2_after": "χ² after",
    "penalty": "Penalty",
    "shift": "Shift",
    "error_ratio": "Error ratio",
    "trust": "Verdict",
}
_LEGEND = (
    "The shift is the distance from the main result (for methods, the Hessian one), in units of its errors. "
    "The error ratio is the points' median of the new PDF error over the old one."
)
# The key under "studies", the section, the caption and the columns.
_STUDY_TABLES = [
    (
        "dataset_impacts",
        "diagnostics",
        "Which data matter? The directions that each data set constrains alone, and those lost without it, "
        "each counted by the fraction of its variance that is removed. Shifts are in units of the new "
        "errors.",
        {
            "name": "Data set",
            "n_points": "Points",
            "constrained_alone": "Constrained alone",
            "constrained_lost": "Lost without",
            "shift_alone": "Shift alone",
            "shift_without": "Shift without",
        },
    ),
    (
        "tensions",
        "diagnostics",
        "Do the data agree with the original PDFs and with each other? This χ² counts the PDF uncertainty.",
        {"name": "Data set", "against": "Against", "chi2": "χ²", "n_points": "Points", "p_value": "p-value"},
    ),
    (
        "methods",
        "scans",
        f"Does the answer depend on the method? {_LEGEND}",
        {"setting": "Method"} | _OUTCOME_COLUMNS,
    ),
    ("tolerance_scan", "scans", f"Other tolerances. {_LEGEND}", {"setting": "Δχ²"} | _OUTCOME_COLUMNS),
    (
        "weight_scan",
        "scans",
        f"Other weights of the data. {_LEGEND}",
        {"setting": "Factor"} | _OUTCOME_COLUMNS,
    ),
    (
        "luminosity_scan",
        "scans",
        f"Other luminosities. {_LEGEND}",
        {"setting": "Luminosity"} | _OUTCOME_COLUMNS,
    ),
]
_DECIMALS = {
    **dict.fromkeys(["chi2", "chi2_after"], 1),
    **dict.fromkeys(["penalty", "shift", "shift_alone", "shift_without", "leverage", "residual"], 2),
    **dict.fromkeys(["constrained_alone", "constrained_lost", "error_ratio"], 2),
}
_PULL_DEFINITION = (
    "The shift is the fitted value, in units of the prior uncertainty. The pull, by which the rows are "
    "ranked, is the shift over √(1 \N{MINUS SIGN} u²), where u is its uncertainty after the fit."
)
_CSV_NAMES = {"value_error": "error"}
_SORT_KEYS = {
    "dataset_impacts": lambda row: -(row["constrained_lost"] or 0),
    "tensions": lambda row: row["p_value"],
}


def build_chi2_table(result: Result) -> Table:
    rows: list[tuple[Any, ...]] = [
        (name, fit.n_data, fit.weight, fit.chi2_before, fit.chi2_after)
        for name, fit in zip(get_dataset_names(result), result.datasets, strict=True)
    ]
    if len(rows) >= MAX_DISPLAYED_ROWS:
        rows.sort(key=lambda row: -row[4] / row[1])
    if len(rows) > 1:
        point_count, before, after = (sum(row[i] for row in rows) for i in (1, 3, 4))
        rows.insert(0, ("all data", point_count, None, before, after))
    columns = {"name": "Data set", "n_points": "N", "weight": "Weight"}
    groups = {}
    for key, heading in ("chi2", "χ²"), ("per_point", "χ² / N"):
        for side in "before", "after":
            columns[f"{key}_{side}"], groups[f"{key}_{side}"] = side, heading
    caption = (
        "How well the central prediction describes the N data points, before and after the fit. These χ² "
        "include neither the PDF uncertainty nor the weights."
    )
    cells: list[tuple[Any, ...]] = [
        (*row[:3], *(Fixed(chi2, 1) for chi2 in row[3:]), *(Fixed(chi2 / row[1], 2) for chi2 in row[3:]))
        for row in rows
    ]
    return Table("chi2", "data", caption, columns, cells, groups=groups, rules=[1])


def _convert_to_cells(column: NDArray[Any]) -> list[Cell]:
    """An infinity or a NaN becomes an empty cell."""
    cells: list[Cell] = column.tolist()
    if column.dtype.kind == "f":
        for index in np.flatnonzero(~np.isfinite(column)):
            cells[index] = None
    return cells


def build_points_table(result: Result) -> Table:
    """Build the table of all per-point values, for custom figures. It is written as CSV only."""
    bin_names = [*islice({name: None for fit in result.datasets for name in fit.bins}, MAX_BIN_COLUMNS)]
    rows: list[tuple[Any, ...]] = []
    for name, fit, bands in zip(get_dataset_names(result), result.datasets, result.bands, strict=True):
        missing_column = np.full(fit.n_points, np.nan)
        columns = [fit.bins.get(bin_name, missing_column) for bin_name in bin_names]
        columns += [fit.values, fit.errors, fit.shifted_data, fit.theory_before, fit.theory_after, fit.pulls]
        columns += [*bands.before, *bands.after]
        point_numbers = range(1, fit.n_points + 1)
        rows += zip([name] * fit.n_points, point_numbers, *map(_convert_to_cells, columns), strict=True)
    headers = ["name", "point", *(f"bin_{name}" for name in bin_names)]
    headers += ["value", "error", "shifted_value", "theory_before", "theory_after", "pull"]
    headers += ["minus_before", "plus_before", "minus_after", "plus_after"]
    if impacts := result.studies.get("point_impacts"):
        headers += impacts
        rows = [(*row, *impact_values) for row, *impact_values in zip(rows, *impacts.values(), strict=True)]
    return Table("points", "data", "", {header: header for header in headers}, rows)


def build_influential_points_table(result: Result) -> Table:
    impacts = result.studies["point_impacts"]
    point_labels = [
        (name, i + 1)
        for name, fit in zip(get_dataset_names(result), result.datasets, strict=True)
        for i in range(fit.n_points)
    ]
    columns = {"name": "Data set", "point": "Point", "shift": "Shift", "leverage": "Leverage"}
    columns["residual"] = "Residual"
    order = sorted(range(len(point_labels)), key=lambda i: -impacts["shift"][i])[:INFLUENTIAL_POINT_COUNT]
    rows: list[tuple[Any, ...]] = [
        (*point_labels[i], *(_convert_study_value(key, impacts[key][i]) for key in [*columns][2:]))
        for i in order
    ]
    caption = (
        "The points whose removal would shift the result most, in units of the new errors. The leverage is "
        "the part of a point's information that the PDFs take up. The residual is theory minus data, as the "
        "other points predict it, in standard deviations."
    )
    return Table("influential_points", "diagnostics", caption, columns, rows)


def build_parameter_table(result: ProfileResult) -> Table:
    columns = {"name": "Parameter", "value": "Value", "pdf_error": "From the PDFs", "other_error": "Other"}
    rows: list[tuple[Cell, ...]] = [
        (name, Estimate(value, error), *map(Uncertainty, parts))
        for name, (value, error, *parts) in result.parameters.items()
    ]
    caption = "The free parameters, and the two parts of their uncertainties."
    section = "diagnostics" if "parameters" in result.studies else "parameters"  # the study has a finer split
    return Table("parameters", section, caption, columns, rows, csv_names=_CSV_NAMES)


def build_nuisance_table(name: str, section: str, caption: str, heading: str, nuisances: Nuisances) -> Table:
    arrays = nuisances.values, nuisances.errors, nuisances.pulls
    rows = [
        (label, Estimate(value, error, decimals=2), Fixed(pull, 1, signed=True))
        for label, value, error, pull in zip(
            nuisances.names, *(array.tolist() for array in arrays), strict=True
        )
    ]
    rows.sort(key=lambda row: -abs(row[2].value))
    columns = {"name": heading, "value": "Shift", "pull": "Pull"}
    return Table(name, section, f"{caption} {_PULL_DEFINITION}", columns, rows, csv_names=_CSV_NAMES)


def build_theory_table(errors: TheoryErrors) -> Table:
    caption = (
        f"The nuisance parameters of the theory uncertainties. They contribute {errors.chi2:.2f} to χ², "
        f"which is {errors.chi2_share:.1%} of the total."
    )
    nuisances = errors.nuisances._replace(names=[*map(get_theory_label, errors.nuisances.names)])
    return build_nuisance_table("theory_nuisances", "data", caption, "Theory uncertainty", nuisances)


def flatten_settings(entries: Record, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in entries.items():
        items = value if isinstance(value, list) else [value]
        if value is not None and items:
            yield prefix + key, ", ".join(f"{x:g}" if isinstance(x, float) else str(x) for x in items)


def build_provenance_tables(result: Result) -> Iterator[Table]:
    settings = [*flatten_settings({"method": result.method} | result.settings)]
    settings += flatten_settings({"written_set": result.written_set})
    for other in result.inputs.get("other_sets", ()):
        settings.append((f"{other['name']}: role", other["role"]))
    for name, dataset_input in zip(
        get_dataset_names(result), result.inputs.get("datasets", ()), strict=False
    ):
        settings += flatten_settings(dataset_input.get("options", {}), f"{name}: ")
    redactor = PathRedactor(result.inputs)
    settings = [(key, redactor.redact(value) if isinstance(value, str) else value) for key, value in settings]
    columns = {"setting": "Setting", "value": "Value"}
    yield Table("settings", "settings", "The settings of the run.", columns, settings)
    columns = {"role": "Role", "path": "File or set", "sha256": "SHA-256"}
    files = [
        (role, redactor.redact(path), sha256)
        for role, path, sha256 in dict.fromkeys(iterate_input_files(result.inputs))
    ]
    yield Table(
        "inputs", "settings", "The inputs, with their checksums at the time of the run.", columns, files
    )


def build_study_tables(result: Result) -> Iterator[Table]:
    for key, section, caption, columns in _STUDY_TABLES:
        rows = result.studies.get(key, [])
        if key in _SORT_KEYS and len(rows) > MAX_DISPLAYED_ROWS:
            rows = sorted(rows, key=_SORT_KEYS[key])
        cells = [[_convert_study_value(column, row[column]) for column in columns] for row in rows]
        yield Table(key, section, caption, columns, cells)
    if "point_impacts" in result.studies:
        yield build_influential_points_table(result)


def _convert_study_value(column: str, value: Any) -> Cell:
    if value is None or column not in (*_DECIMALS, "p_value"):
        return cast("Cell", value)
    return PValue(value) if column == "p_value" else Fixed(value, _DECIMALS[column])


def build_tables(result: Result) -> list[Table]:
    tables = [build_chi2_table(result), *build_study_tables(result)]
    if result.theory_errors is not None:
        tables.append(build_theory_table(result.theory_errors))
    if isinstance(result, ProfileResult):
        tables.append(build_parameter_table(result))
    labels = [
        THEORY_PREFIX + get_theory_label(name) if name.startswith(THEORY_PREFIX) else name
        for name in result.nuisances.names
    ]
    caption, nuisances = "The correlated systematics.", result.nuisances._replace(names=labels)
    tables.append(build_nuisance_table("nuisances", "diagnostics", caption, "Systematic", nuisances))
    return [table for table in (*tables, *build_provenance_tables(result)) if table.rows]
