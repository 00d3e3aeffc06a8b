"""Writing a file of predictions for every member of a set."""

from dataclasses import replace
from pathlib import Path

from pdfreweight.execution import limit_threads
from pdfreweight.formats.arrays import ARRAY_SUFFIXES
from pdfreweight.formats.predictions import encode_predictions
from pdfreweight.model.measurement import Predictions
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.selectors import split_selectors
from pdfreweight.model.set_loading import find_set
from pdfreweight.pipeline.option_groups import PredictOptions
from pdfreweight.results.output import Output, check_output_file, check_outputs_are_not_inputs, write_output
from pdfreweight.theory.observables import split_named_path
from pdfreweight.theory.predictions import list_theory_files, read_theory


def write_predictions(theory_files: list[str], options: PredictOptions) -> Predictions:
    with limit_threads(options.threads):
        output_file, pdf = Path(options.out), PDFSet(options.pdf)
        input_paths = _list_input_paths(theory_files, options, pdf)
        check_outputs_are_not_inputs([output_file], input_paths)
        check_output_file(output_file, options.overwrite)
        suffix = output_file.suffix.lower()
        if suffix in ARRAY_SUFFIXES:
            options.reject_options("for a NumPy file", "bins")
        predictions = read_theory(theory_files, pdf, require_variation=True, **options.predicting.to_dict())
    if predictions.mc_uncertainty is not None:
        note = "The Monte Carlo errors are not written; to fit with them, give the event file as `theory`."
        predictions = replace(predictions, notes=(*predictions.notes, note))
    content = encode_predictions(
        replace(predictions, predicted_set=pdf._get_reference()), suffix, options.bins
    )
    write_output(
        Output(output_file.parent, files={output_file.name: content}),
        input_paths,
        overwrite=options.overwrite,
    )
    return predictions


def _list_input_paths(theory_files: list[str], options: PredictOptions, pdf: PDFSet) -> list[str | Path]:
    beams = [split_named_path(entry)[1] for entry in options.predicting.beams]
    directories = [pdf.path, *(find_set(beam).parent for beam in beams if beam != pdf.name)]
    set_files = [file for path in directories for file in path.iterdir() if file.suffix in (".dat", ".info")]
    return [
        *(split_selectors(Path(file))[0] for file in list_theory_files(theory_files)),
        *filter(
            None,
            [
                options.predicting.k_factors,
                options.predicting.scale_variations,
                options.predicting.dis.kinematics,
            ],
        ),
        *set_files,
    ]
