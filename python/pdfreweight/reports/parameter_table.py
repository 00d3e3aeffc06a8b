"""The tables of fitted parameters."""

from collections.abc import Iterator, Sequence

from pdfreweight.model.parameter import describe_extrapolation
from pdfreweight.reports.cells import Cell, Estimate, Math, Uncertainty
from pdfreweight.reports.table import Table
from pdfreweight.results.comparison import Run
from pdfreweight.results.parameter_study import StudiedParameter, list_studied_parameters

_ALPHA_S = Math("αₛ(M_Z)", r"$\alpha_s(M_Z)$", has_scripts=True)
_PART_HEADINGS = {
    "statistical": "Stat.",
    "systematic": "Syst.",
    "covariance_matrix": "Cov. matrix",
    "pdf": "PDF",
    "scale": "Scale",
    "prior": "Prior",
}


def list_parameter_tables(runs: Sequence[Run]) -> Iterator[Table]:
    """Yields nothing unless a run stores the study of its parameters."""
    if not (entries := list_studied_parameters(runs)):
        return
    yield _build_uncertainty_table(runs, entries)
    if entries := [entry for entry in entries if len(entry.study.datasets) > 1]:
        yield _build_dataset_table(runs, entries)


def _get_label_columns(runs: Sequence[Run]) -> dict[str, str]:
    return {"parameter": "Parameter"} | ({"run": "Fit"} if len(runs) > 1 else {})


def _get_label_cells(runs: Sequence[Run], entry: StudiedParameter) -> list[Cell]:
    name: Cell = _ALPHA_S if entry.name == "alpha_s" else entry.name
    return [name, runs[entry.run_index].label] if len(runs) > 1 else [name]


def _build_uncertainty_table(runs: Sequence[Run], entries: list[StudiedParameter]) -> Table:
    keys = [
        key
        for key in _PART_HEADINGS
        if key in ("pdf", "scale") or any(getattr(entry.study.uncertainties, key) for entry in entries)
    ]
    rows = []
    for entry in entries:
        parts = (getattr(entry.study.uncertainties, key) for key in keys)
        below, above = entry.study.curve.unit_increase_offsets
        rows.append(
            [
                *_get_label_cells(runs, entry),
                Estimate(entry.fitted.value, entry.fitted.error),
                *(None if part is None else Uncertainty(part) for part in parts),
                Uncertainty((below + above) / 2) if below and above else None,
            ]
        )
    caption = (
        "Fitted parameters. The uncertainties are at 68% CL, and their parts add in quadrature to the total. "
        "Stat. includes all uncorrelated uncertainties. The last column is half the width of the profiled χ² "
        "at an increase of 1; it depends on the tolerance, and is not the uncertainty."
    )
    if any(entry.study.uncertainties.scale is None for entry in entries):
        caption += " A dash under Scale means that no scale uncertainty was included."
    columns = _get_label_columns(runs) | {"value": "Value"} | {key: _PART_HEADINGS[key] for key in keys}
    columns["unit_increase"] = "Δχ² = 1"
    return Table("parameter_uncertainties", "parameters", caption, columns, rows, is_printed=True)


def _build_dataset_table(runs: Sequence[Run], entries: list[StudiedParameter]) -> Table:
    rows: list[list[Cell]] = []
    first_rows = []
    for entry in entries:
        labels = _get_label_cells(runs, entry)
        first_rows.append(len(rows))
        point_count = sum(single.n_points for single in entry.study.datasets)
        note = describe_extrapolation(entry.fitted.value, entry.study.prediction_range)
        rows.append(
            [*labels, "all data", point_count, Estimate(entry.fitted.value, entry.fitted.error), note]
        )
        for single in entry.study.rank_datasets():
            estimate = (
                None if single.value is None or single.error is None else Estimate(single.value, single.error)
            )
            rows.append([*labels, single.name, single.n_points, estimate, single.note])
    caption = (
        "The parameters from each data set alone, the most precise first, with total uncertainties at "
        "68% CL. The values are correlated through the PDFs and the shared systematics."
    )
    columns = {"dataset": "Data set", "n_points": "Points", "value": "Value", "note": "Note"}
    columns = _get_label_columns(runs) | columns
    return Table(
        "parameter_datasets", "parameters", caption, columns, rows, rules=first_rows[1:], is_printed=True
    )
