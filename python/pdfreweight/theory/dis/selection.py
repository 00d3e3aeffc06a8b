"""From a table of kinematics and its cuts to the validated points that are computed."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.cuts import compute_cut_mask
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.records import Bins
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.dis.kinematics import (
    Kinematics,
    derive_kinematics,
    describe_defect,
    read_kinematics_table,
)
from pdfreweight.theory.dis.points import DisPoints
from pdfreweight.theory.dis.processes import Process, ProcessColumns, Quantity
from pdfreweight.theory.dis.source import DENOMINATOR_SUFFIX, DisSource
from pdfreweight.theory.grid_file import remove_object_options
from pdfreweight.theory.observables import split_named_path

_RANGE_TOLERANCE = 1e-6  # relative; a set's knots are rounded


def build_dis_sources(
    sets: Mapping[str, PDFSet],
    options: TheoryOptions,
    data_bins: Bins | None,
    data_values: Floats | None,
    cuts: Sequence[str],
) -> dict[str, DisSource]:
    """A source for each operand name of `sets`. Raises for the first invalid row that passes `cuts`.

    For a ratio of two targets, that source is the numerator, and NAME + `DENOMINATOR_SUFFIX` is added.
    """
    table = options.dis.kinematics
    bins = data_bins if table is None else read_kinematics_table(table)
    if not bins:
        raise InputError("`theory=dis` needs two of x, Q2 and y for each point; give a table as `kinematics`")
    targets = _assign_targets(options.dis.dis_target, sets)
    try:
        kinematics = derive_kinematics(bins, options.dis)
        bins = kinematics.extend_bins(bins)
        rows = _select_rows(cuts, bins, data_values)
        sources = {}
        for name, pdf in sets.items():
            columns = ProcessColumns(bins, options.dis, targets[name])
            processes = _parse_rows(rows, kinematics, columns, pdf, options.extrapolate)
            groups = _group_points(kinematics, processes)
            descriptions = dict.fromkeys(map(str, processes.values()))
            notes = (f"DIS: the predictions are, per nucleon, {'; '.join(descriptions)}.", *kinematics.notes)
            sources[name] = DisSource(groups, bins, notes, pdf, remove_object_options(options))
            if denominators := _get_denominators(processes, options):
                groups = _group_points(kinematics, denominators)
                sources[name + DENOMINATOR_SUFFIX] = replace(sources[name], groups=groups)
    except InputError as error:
        raise InputError(f"{table}: {error}" if isinstance(table, str) else str(error)) from None
    return sources


def _assign_targets(entries: Sequence[str], names: Collection[str]) -> dict[str, str | None]:
    targets = dict(map(split_named_path, entries))
    if len(targets) < len(entries):
        raise InputError("`dis_target` has two targets for one operand; write NAME=TARGET for each")
    if unknown_names := [name for name in targets if name is not None and name not in names]:
        raise InputError(
            f"`dis_target` names {unknown_names[0]}, but the operands of `theory=dis` are {', '.join(names)}"
        )
    return {name: targets.get(name, targets.get(None)) for name in names}


def _select_rows(cuts: Sequence[str], bins: Bins, values: Floats | None) -> list[int]:
    if values is None:  # the value of pseudodata is the prediction, so the caller applies such cuts later
        cuts = [cut for cut in cuts if not re.search(r"(?i)\bvalue\b", cut)]
        values = np.zeros(len(next(iter(bins.values()))))
    return list(np.flatnonzero(compute_cut_mask(cuts, bins, values)).tolist())


def _parse_rows(
    rows: Sequence[int], kinematics: Kinematics, columns: ProcessColumns, pdf: PDFSet, extrapolate: bool
) -> dict[int, Process]:
    central, processes = pdf._core_set.member(0), {}
    ranges = (
        ("x", kinematics.x, central.x[0], 1),
        ("Q2", kinematics.q2, central.q[0][0] ** 2, central.q[-1][-1] ** 2),
    )
    for row in rows:
        try:
            processes[row] = process = columns.parse_row(row)
            if defect := describe_defect(kinematics, row, process.quantity.is_cross_section):
                raise InputError(defect)
            for name, column, low, high in () if extrapolate else ranges:
                if not low * (1 - _RANGE_TOLERANCE) <= column[row] <= high * (1 + _RANGE_TOLERANCE):
                    raise InputError(
                        f"{name} = {column[row]:g} is outside the range {low:g} to {high:g} of {pdf.name}; "
                        "remove such points with `cuts`"
                    )
        except InputError as error:
            raise InputError(f"point {row + 1}: {error}") from None
    return processes


def _get_denominators(processes: Mapping[int, Process], options: TheoryOptions) -> dict[int, Process]:
    denominators = {row: each.get_denominator() for row, each in processes.items() if each.denominator_target}
    if denominators and (other_rows := processes.keys() - denominators.keys()):
        raise InputError(
            f"point {min(denominators) + 1} is a ratio of two targets, but point {min(other_rows) + 1} is "
            "not; give the ratios as a separate data set"
        )
    if denominators and options.beams:
        raise InputError(
            "`beams` does not apply to a target of the form A/B; give two operands and an `observable`"
        )
    return denominators


def _group_points(
    kinematics: Kinematics, processes: Mapping[int, Process]
) -> list[tuple[list[int], DisPoints]]:
    rows_by_quantity: dict[Quantity, list[int]] = defaultdict(list)
    for row, process in processes.items():
        rows_by_quantity[process.quantity].append(row)
    return [
        (
            rows,
            DisPoints(
                kinematics.x[rows],
                kinematics.q2[rows],
                kinematics.y[rows] if quantity.is_cross_section else np.full(len(rows), np.nan),
                np.array([processes[row].lepton for row in rows]),
                np.array([processes[row].is_charged_current for row in rows]),
                *quantity,
            ),
        )
        for quantity, rows in rows_by_quantity.items()
    ]
