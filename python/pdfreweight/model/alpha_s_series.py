"""Predictions at several values of alpha_s, from a series of sets that differ in nothing else."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.ensemble import pad_unfitted_members
from pdfreweight.model.pdf_set import PDFSet

MIN_VALUE_COUNT = 3  # for a parabola
# A set may deviate from a line in alpha_s by the larger of two amounts. Each set is a separate fit, with
# noise: the central member of PDF4LHC21 deviates by 0.37 of the change, but by 0.07 of the PDF uncertainty.
MAX_DEVIATION_OVER_CHANGE = 0.15  # of the line, across the series
MAX_DEVIATION_OVER_UNCERTAINTY = 0.2  # of the central set, at 68%
_COMMON_KEYS = "Particle", "OrderQCD", "AlphaS_OrderQCD", "NumFlavors", "FlavorScheme"
_SAMPLE_FLAVOURS, _SAMPLE_X, _SAMPLE_Q = (21, 2, 1, -2, -1), np.geomspace(2e-3, 0.2, 8), 50.0


class _Node(NamedTuple):
    alpha_s: float
    set_index: int
    member: int


def build_series_templates(
    pdf: PDFSet, datasets: list[Dataset], sets: Sequence[PDFSet], predictions: Sequence[ArrayLike] | None
) -> dict[float, Floats]:
    """Maps each alpha_s of `sets`, and that of `pdf`, to the central predictions for all points."""
    nodes = [node for index, each in enumerate(sets) for node in _list_nodes(each, index)]
    _check_series(pdf, sets, nodes)
    if predictions is None:
        predictions = [_predict_from_grids(each, datasets) for each in sets]
    if len(predictions) != len(sets):
        raise InputError(f"predictions has {len(predictions)} entries for the {len(sets)} sets of the series")
    central = np.concatenate([dataset.predictions[0] for dataset in datasets])
    matrices = [np.atleast_2d(as_floats(each, "the predictions of the series")) for each in predictions]
    for node in nodes:
        matrix = matrices[node.set_index]
        if matrix.shape[1:] != central.shape or len(matrix) <= node.member or not np.isfinite(matrix).all():
            raise InputError(
                f"the predictions for {sets[node.set_index].name} have the shape {matrix.shape}; expected "
                f"finite values for member {node.member} at all {len(central)} points"
            )
    rows = np.array([central, *(matrices[node.set_index][node.member] for node in nodes)])
    layout, errors = pdf._core_set.info.layout, np.concatenate([dataset.errors for dataset in datasets])
    members = np.hstack([pad_unfitted_members(dataset.predictions, layout) for dataset in datasets])
    _check_linearity(pdf, sets, nodes, members, rows, errors, "predictions, in units of the data's errors,")
    # A set of the series that has the central value replaces the central member.
    return dict(zip([get_coupling(pdf), *(node.alpha_s for node in nodes)], rows, strict=True))


def get_coupling(pdf: PDFSet, member: int = 0) -> float:
    text = pdf.metadata(member).get("AlphaS_MZ", "")
    try:
        if 0 < (value := float(text)) < 1:
            return value
    except ValueError:
        pass
    raise InputError(
        f"member {member} of {pdf.name} has AlphaS_MZ = {text!r}; a series needs a value from 0 to 1"
    )


def _list_nodes(pdf: PDFSet, set_index: int) -> list[_Node]:
    """Member 0, and the first member at each other alpha_s."""
    members = {get_coupling(pdf, member): member for member in reversed(range(len(pdf)))}
    return [_Node(alpha_s, set_index, member) for alpha_s, member in sorted(members.items())]


def _check_series(pdf: PDFSet, sets: Sequence[PDFSet], nodes: list[_Node]) -> None:
    names: dict[float, str] = {}
    for node in nodes:
        if node.alpha_s in names:
            raise InputError(
                f"{names[node.alpha_s]} and {sets[node.set_index].name} both have alpha_s = "
                f"{node.alpha_s:g}; give each value of the series once"
            )
        names[node.alpha_s] = sets[node.set_index].name
    if len(values := sorted({get_coupling(pdf), *names})) < MIN_VALUE_COUNT:
        raise InputError(
            f"the series and {pdf.name} have only alpha_s = {', '.join(map(str, values))}; give sets for at "
            f"least {MIN_VALUE_COUNT} values"
        )
    expected = pdf.metadata(0)
    for each in sets:
        actual = each.metadata(0)
        for key in _COMMON_KEYS:
            if key in actual and key in expected and actual[key].lower() != expected[key].lower():
                raise InputError(
                    f"{each.name} has {key} = {actual[key]}, but {pdf.name} has {expected[key]}; the sets of "
                    "a series may differ only in alpha_s"
                )
    if flavours := [pid for pid in _SAMPLE_FLAVOURS if pid in pdf.flavours]:
        central, *samples = (
            each.xf(np.array(flavours)[:, None], _SAMPLE_X, _SAMPLE_Q) for each in (pdf, *sets)
        )
        rows = np.array([central[0], *(samples[node.set_index][node.member] for node in nodes)])
        _check_linearity(pdf, sets, nodes, central, rows, np.abs(central[0]), "PDFs, as ratios,")


def _check_linearity(
    pdf: PDFSet,
    sets: Sequence[PDFSet],
    nodes: list[_Node],
    members: Floats,
    rows: Floats,
    units: Floats,
    subject: str,
) -> None:
    """`members` has the values for all members of `pdf`, and `rows` for member 0 and then for each node."""
    if not (is_used := units > 0).any():
        return
    members, rows = members[:, is_used] / units[is_used], rows[:, is_used] / units[is_used]
    couplings = np.array([get_coupling(pdf), *(node.alpha_s for node in nodes)])
    slopes, intercepts = np.polyfit(couplings, rows, 1)
    deviation = np.sqrt(np.mean((rows - intercepts - np.outer(couplings, slopes)) ** 2, axis=1)).max()
    change = np.ptp(couplings) * np.sqrt(np.mean(slopes**2))
    uncertainty = np.sqrt(np.mean(pdf.uncertainty(members, _core.one_sigma).symmetric ** 2))
    limit = max(MAX_DEVIATION_OVER_CHANGE * change, MAX_DEVIATION_OVER_UNCERTAINTY * uncertainty)
    if deviation > limit + 1e-9 * np.abs(rows).max():
        raise InputError(
            f"{', '.join(each.name for each in sets)} and {pdf.name} are not a series in alpha_s: their "
            f"{subject} deviate from a line by {deviation:.2g}, and the limit is {limit:.2g}; give the sets "
            "of one fit, and any tables in their order"
        )


def _predict_from_grids(pdf: PDFSet, datasets: list[Dataset]) -> Floats:
    parts = []
    for dataset in datasets:
        if dataset.origin.grid_model is None:
            raise InputError(f"{dataset.name or 'a data set'} has no interpolation grids; give predictions=")
        check_no_fk_tables(dataset)
        parts.append(dataset.origin.grid_model.predict(pdf))
    return np.hstack(parts)


def check_no_fk_tables(dataset: Dataset) -> None:
    if tables := dataset.origin.fk_tables:
        raise InputError(
            f"the FK table {tables[0]} contains one value of alpha_s, so it cannot predict for a series; "
            "give the predictions for each set, as `other_theory`"
        )
