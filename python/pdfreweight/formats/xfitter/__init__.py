"""xFitter's file formats, and the readers for the options `data` and `theory`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.xfitter.steering import Steering
from pdfreweight.formats.xfitter.steering_data import SteeringData
from pdfreweight.formats.xfitter.table import read_table
from pdfreweight.formats.xfitter.theory import (
    UNCORRELATED_NOTE,
    build_member_predictions,
    compute_uncorrelated_variance,
    find_pdf_systematics,
    find_scale_pdfs,
    has_pairs,
    normalise_pdf_name,
)
from pdfreweight.model.measurement import Measurement, Predictions, join_measurements
from pdfreweight.options.reading import ReadOptions


@dataclass(frozen=True, eq=False)
class _ScaledUncertainties:
    """The measurement of the joined data files as a function of the central prediction."""

    steering_data: SteeringData

    def __call__(self, central_prediction: Floats, /) -> Measurement:
        data = self.steering_data
        linear_shifts = [
            {name: shift.odd for name, shift in data.scale_shifts(index, central_prediction[rows]).items()}
            for index, rows in enumerate(data.rows)
        ]
        (measurement,) = data.build_measurements(central_prediction, linear_shifts)
        return measurement


def read_data_files(paths: Sequence[Path], options: ReadOptions) -> Measurement:
    """Data files with xFitter's default scalings. `options.correlation` are &StatCorr files."""
    if len(paths) > 1 and not options.correlation:  # joining afterwards needs no dense covariance
        return join_measurements([read_data_files([path], options) for path in paths])
    steering = Steering(correlation_paths=[Path(file) for file in options.correlation])
    tables = [read_table(path, "Sigma", describing=options.describing) for path in paths]
    steering_data = SteeringData(steering, tables, is_one_block=True)
    tables, notes = steering_data.tables, steering_data.notes[0]
    notes.append("errors scale as in xFitter: stat with sqrt(theory / data), others with theory / data")
    if any(shifts.even.any() for table in tables for shifts in table.shifts.values()):
        notes.append("an asymmetric source counts with half the difference of its + and - columns")

    at_theory = _ScaledUncertainties(steering_data)
    measurement = at_theory(steering_data.values)
    scalings = {name: steering_data.get_scaling(table, name) for table in tables for name in table.shifts}
    is_multiplicative = tuple(scalings[name] == "Linear" for name in measurement.source_names)
    return replace(measurement, multiplicative=is_multiplicative, at_theory=at_theory)


def read_theory(path: Path, *, for_set: bool = False, describing: bool = False) -> Predictions:
    """A theory file. Columns with + and - give pairs of members, and otherwise each column gives one."""
    table = read_table(path, "Theory")
    names = find_pdf_systematics([table])
    odd, even = np.array([table.shifts[name][1:] for name in names]).swapaxes(0, 1)
    non_pdf_notes = [
        f"the systematic {name!r} is not a PDF uncertainty" for name in table.shifts if name not in names
    ]
    if non_pdf_notes and not describing:
        raise InputError(
            f"{path}: {non_pdf_notes[0]}, and would be lost. "
            "Run `pdfreweight xfitter`, which fits it, or name its column 'ignore'."
        )
    if for_set and (scale_message := find_scale_pdfs(path.parent, path.parent / "..")):
        raise InputError(
            f"{scale_message}, so {path} may not hold the set's members. "
            "Run `pdfreweight xfitter` with `scale_pdfs` or, for a file from another run, copy it elsewhere."
        )
    signs = ("+", "-") if has_pairs([table], names) else ("",)
    uncertainty = np.sqrt(compute_uncorrelated_variance(table))
    return Predictions(
        build_member_predictions(table.values, odd, even if len(signs) == 2 else None),
        dict(table.bins),
        (*table.notes, *non_pdf_notes, *([UNCORRELATED_NOTE] if uncertainty.any() else [])),
        member_labels=tuple(normalise_pdf_name(name) + sign for name in names for sign in signs),
        relative_uncertainty=uncertainty / np.abs(np.where(table.values, table.values, np.inf))
        if uncertainty.any()
        else None,
    )
