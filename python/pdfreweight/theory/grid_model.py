"""Interpolation grids with the settings of their convolution, to compute predictions for any set."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import GridModel, describe_file
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.beams import Beam, BeamAssigner, BeamAssignment, BeamSet
from pdfreweight.theory.convolution import Convolved, compute_scale_variations, convolve_operator
from pdfreweight.theory.coverage import report_coverage
from pdfreweight.theory.grid_file import OperatorSource, remove_object_options
from pdfreweight.theory.observables import Observable
from pdfreweight.theory.operator import TheoryOperator


@dataclass(frozen=True, eq=False)
class GridObservable:
    """The `GridModel` of an observable whose operands are all interpolation grids."""

    pdf: PDFSet
    files: Mapping[str, OperatorSource]
    beams: Mapping[str, Sequence[Beam]]
    options: TheoryOptions
    observable: Observable

    def convolve_grids(self, pdf: PDFSet) -> dict[str, Convolved]:
        return {
            name: convolve_operator(file.operator, self.beams[name], pdf, self.pdf, self.options)
            for name, file in self.files.items()
        }

    def predict(self, pdf: PDFSet) -> Floats:
        convolved = self.convolve_grids(pdf)
        operands = {name: file.label_values(convolved[name]) for name, file in self.files.items()}
        return self.observable.evaluate(operands).values


@dataclass(frozen=True, eq=False)
class SelectedGridModel:
    """A `GridModel` restricted to the points of a data set."""

    model: GridModel
    selected_points: NDArray[Any]  # a mask, or indices

    @property
    def pdf(self) -> PDFSet:
        pdf: PDFSet = self.model.pdf
        return pdf

    def predict(self, pdf: PDFSet) -> Floats:
        return self.model.predict(pdf)[:, self.selected_points]


def _convolve_in_turn(
    files: Mapping[str, OperatorSource], pdf: PDFSet, entries: Sequence[BeamSet], options: TheoryOptions
) -> tuple[BeamAssignment, dict[str, Convolved]]:
    """Convolve the grids with the weights of one in memory at a time.

    The beams of a grid can depend on the hadrons of the others, which are unknown until those are read. So
    each grid is convolved with the beams that it would have alone, and again only if they turn out to differ.
    """

    def convolve_grid(operator: TheoryOperator, beams: Sequence[Beam]) -> Convolved:
        result = convolve_operator(operator, beams, pdf, pdf, options)
        if not options.varies_scales:
            return result
        return result._replace(scale_variations=compute_scale_variations(operator, beams, pdf, options))

    def convolve_alone(name: str, operator: TheoryOperator) -> None:
        with suppress(InputError):  # it recurs below, unless the other grids resolve it
            beams = assigner.assign_beams({name: operator}).beams[name]
            convolved[name], used_beams[name] = convolve_grid(operator, beams), beams

    assigner = BeamAssigner(files, pdf, entries)
    convolved: dict[str, Convolved] = {}
    used_beams: dict[str, list[Beam]] = {}
    for name, file in files.items():
        convolve_alone(name, file.operator)
        file.release_weights()
    assignment = assigner.assign_beams({name: file.operator for name, file in files.items()})
    for name, file in files.items():
        if used_beams.get(name) != assignment.beams[name]:
            convolved[name] = convolve_grid(file.operator, assignment.beams[name])
            file.release_weights()
    return assignment, {name: convolved[name] for name in files}


def predict_from_grids(
    sources: Mapping[str, OperatorSource | Predictions],
    pdf: PDFSet,
    observable: Observable,
    options: TheoryOptions,
    *,
    require_variation: bool,
) -> Predictions:
    """Evaluate `observable` on grids and tables. The points that cannot be predicted are in `defects`."""
    files = {name: source for name, source in sources.items() if not isinstance(source, Predictions)}
    model_options = remove_object_options(options)
    (beams, notes), convolved = _convolve_in_turn(files, pdf, options.beams, model_options)
    notes += dict.fromkeys(note for file in files.values() for note in file.operator.notes)
    all_beams = [beam for grid_beams in beams.values() for beam in grid_beams]
    model = GridObservable(pdf, files, beams, model_options, observable)
    operands = {
        name: source if isinstance(source, Predictions) else source.label_values(convolved[name])
        for name, source in sources.items()
    }
    predictions = report_coverage(observable, operands, convolved, options.extrapolate)
    values = predictions.values
    is_constant = len(pdf) > 1 and not predictions.defects and (values == values[0]).all()
    if require_variation and options.beams and is_constant:
        raise InputError(
            f"the predictions do not depend on {pdf.name}; name that set among `beams`, for a hadron that "
            "it describes, or for one grid as NAME=SET"
        )
    fixed_sets = dict.fromkeys(beam.fixed_set.path for beam in all_beams if beam.fixed_set is not None)
    return replace(
        predictions,
        notes=(*predictions.notes, *notes),
        grid_model=model if len(files) == len(sources) else None,
        other_files=(*predictions.other_files, *map(describe_file, fixed_sets)),
        fk_tables=tuple(os.path.basename(files[name].path) for name in files if convolved[name].is_fk_table),
    )
