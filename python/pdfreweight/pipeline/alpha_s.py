"""The predictions and the provenance of `alpha_s_series`."""

from collections.abc import Sequence

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.alpha_s_series import check_no_fk_tables
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.parameter import Parameter
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.provenance import describe_file
from pdfreweight.options.dis import DIS
from pdfreweight.pipeline.datasets import _read_other_theory, _select_other_predictions
from pdfreweight.pipeline.option_groups import DatasetConfig
from pdfreweight.results.record import Record
from pdfreweight.results.result import Result
from pdfreweight.theory.predictions import uses_dis


def build_series_parameter(
    set_names: Sequence[str], pdf: PDFSet | None, configs: Sequence[DatasetConfig], datasets: list[Dataset]
) -> tuple[Parameter, Record]:
    """Returns alpha_s, and the entries that the series adds to the result's `inputs`."""
    if pdf is None:
        raise InputError("`alpha_s_series` takes the PDF uncertainty from the central set; give it as `pdf`")
    sets = [PDFSet(name) for name in set_names]
    parts = [_predict_for_series(*pair, sets) for pair in zip(configs, datasets, strict=True)]
    predictions = []
    for matrices in zip(*parts, strict=True):
        member_count = min(map(len, matrices))
        predictions.append(np.hstack([matrix[:member_count] for matrix in matrices]))
    files = dict.fromkeys(file for config in configs for file in config.other_theory if file != DIS)
    inputs = {
        "alpha_s_series": [each._get_reference().to_record() for each in sets],
        "alpha_s_theory": [describe_file(file).to_record() for file in files],
    }
    return Parameter.alpha_s_series(pdf, datasets, sets, predictions), inputs


def _predict_for_series(config: DatasetConfig, dataset: Dataset, sets: Sequence[PDFSet]) -> list[Floats]:
    if not config.other_theory and (dataset.origin.grid_model or uses_dis(config.theory)):
        check_no_fk_tables(dataset)
        theories: Sequence[str | Sequence[str]] = [config.theory] * len(sets)
    elif len(theories := config.other_theory) != len(sets):
        raise InputError(
            f"{dataset.name} has {len(theories)} `other_theory` for the {len(sets)} sets of "
            "`alpha_s_series`; give one for each, in their order, or use grids or DIS as `theory`"
        )
    return [
        _select_other_predictions(config, dataset, _read_other_theory(config, dataset, theory, pdf))
        for theory, pdf in zip(theories, sets, strict=True)
    ]


def describe_series(result: Result, parameter: Parameter, inputs: Record) -> None:
    """Adds the `inputs` of `build_series_parameter` to `result`, and a note on its new set."""
    note = (
        f"the new set keeps alpha_s = {parameter.value:g}: it has the eigenvector shifts of this fit, but "
        "not the change of the PDFs along the series"
    )
    result.verdict = result.verdict._replace(notes=[*result.verdict.notes, note])
    result.inputs |= inputs
