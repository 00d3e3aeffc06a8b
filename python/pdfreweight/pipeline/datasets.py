"""From each `DatasetConfig` to a `Dataset`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.dispatch import read_uncut_measurement
from pdfreweight.methods.joint_prior import JointPrior
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.model.records import check_no_defects
from pdfreweight.options.dis import DIS
from pdfreweight.pipeline.option_groups import PSEUDODATA, DatasetConfig
from pdfreweight.theory.datasets import convert_unit, read_dataset, read_dis_measurement
from pdfreweight.theory.observables import split_named_path
from pdfreweight.theory.points import match_prediction_rows, select_predictions
from pdfreweight.theory.predictions import Theory, read_theory, uses_dis

_EPUMP_OPTIONS = {"data", "theory", "label", "weight", "project", "epump_type", "epump_shape"}


def load_datasets(configs: Sequence[DatasetConfig], pdf: PDFSet | None) -> list[Dataset]:
    paths = [
        Path((config.data == (PSEUDODATA,) and config.reading.bins) or config.data[0]) for config in configs
    ]
    return [
        _load_dataset(config, pdf, config.label or _find_distinct_name(path, paths), number)
        for number, (config, path) in enumerate(zip(configs, paths, strict=True))
    ]


def _find_distinct_name(path: Path, paths: Sequence[Path]) -> str | None:
    """The shortest end of `path` that no other of `paths` has, or `None` if its stem is unique."""
    if sum(other.stem == path.stem for other in paths) == 1:
        return None
    others, parts = {other.parts for other in paths} - {path.parts}, path.relative_to(path.anchor).parts
    length = next(
        (n for n in range(1, len(parts)) if all(other[-n:] != parts[-n:] for other in others)), len(parts)
    )
    return "/".join(parts[-length:])


def _load_dataset(config: DatasetConfig, pdf: PDFSet | None, name: str | None, number: int) -> Dataset:
    config.reject_options("without `steering=True`", "scale_pdfs")
    _reject_theory_of_other_set(config)
    if config.epump_shape:
        return _load_epump_dataset(config, name)
    if config.data == (PSEUDODATA,):
        from pdfreweight.pipeline.projection import build_pseudodata

        return build_pseudodata(config, pdf, name, number)
    if config.pseudodata.to_dict():
        raise InputError(f"{config.data[0]} has its own errors; assumed ones are for `data={PSEUDODATA}`")
    options = config.to_dict()
    for key in ("data", "theory", "label", "other_theory"):
        options.pop(key, None)
    return read_dataset(config.data, config.theory, pdf=pdf, name=name, **options)


def _reject_theory_of_other_set(config: DatasetConfig) -> None:
    """SET=FILE for a set that is not among `pdf` would otherwise be read as a named operand."""
    if config.predicting.observable or config.predicting.beams:
        return
    for name, file in map(split_named_path, config.theory):
        if name and _is_installed_set(name):
            raise InputError(f"`theory` gives {file} for the set {name}, which is not among `pdf`")


def _is_installed_set(name: str) -> bool:
    try:
        _core.find_set(name, [])
    except InputError:
        return False
    return True


def read_epump_predictions(path: str, shape: tuple[int, ...]) -> Floats:
    from pdfreweight.formats import epump

    if len(shape) != 2 or 0 in shape:
        raise InputError(
            f"`epump_shape` is {list(shape)}; give the positive numbers of members and of points"
        )
    return epump.read_theory(Path(path), (shape[0], shape[1])).values


def _load_epump_dataset(config: DatasetConfig, name: str | None) -> Dataset:
    """Unlike the registered reader, this checks the sizes, and scales error type 1 to the prediction."""
    from pdfreweight.formats.epump.data import read_data_of_type

    options, error_type = config.to_dict(), config.reading.epump_type
    config.reject_options("with `epump_shape`", *options.keys() - _EPUMP_OPTIONS)
    if error_type is None or len(config.data) > 1 or len(config.theory) > 1:
        raise InputError("`epump_shape` needs `epump_type`, one `data` file and one `theory` file")
    data_path, theory_path = options.pop("data")[0], options.pop("theory")[0]
    predictions = read_epump_predictions(theory_path, config.epump_shape)
    measurement = read_data_of_type(Path(data_path), error_type, predictions[0])
    origin = DatasetOrigin((describe_file(data_path),), (describe_file(theory_path),), options=options)
    try:
        return measurement.with_predictions(
            predictions, weight=config.weight, name=name, project=config.project, origin=origin
        )
    except InputError as error:
        raise InputError(f"{data_path}: {error}") from None


def _is_valid_selection(rows: NDArray[Any], row_count: int) -> bool:
    """Whether the mask or the indices `rows` can select from `row_count` rows."""
    return len(rows) == row_count if rows.dtype == bool else bool(rows.max() < row_count)


def _select_other_predictions(config: DatasetConfig, dataset: Dataset, predictions: Predictions) -> Floats:
    """The points of `dataset`: by the bins of `predictions`, or else the rows that its first theory uses."""
    rows = None if config.ignore_bins else match_prediction_rows(dataset.bins, predictions)
    if rows is None and (len(predictions) != len(dataset) or not predictions.bins):
        rows = dataset.origin.selected_points
        if rows is not None and not _is_valid_selection(rows, len(predictions)):
            rows = None  # the table may have only the points that pass the cuts
    if rows is None and len(predictions) != len(dataset):
        raise InputError(
            f"`other_theory` has {len(predictions)} points, but {dataset.name} has {len(dataset)} after any "
            "cuts; give those points, or as many as its first theory has"
        )
    if rows is not None:
        predictions = select_predictions(predictions, rows)
    check_no_defects(predictions)
    if predictions.unit and config.data != (PSEUDODATA,):
        unit = read_uncut_measurement(config.data, config.reading, config.own_sources).unit
        predictions = convert_unit(predictions, dataset.values, unit, config.reading, config.predicting)
    return predictions.values


def _read_uncut_dis_points(config: DatasetConfig) -> dict[str, Any]:
    """The keywords of `read_theory` for all rows of the data, to which K factors and tables correspond."""
    if config.data != (PSEUDODATA,):
        data = read_dis_measurement(config.data, config.reading, config.predicting, config.own_sources)
        return {
            "data_bins": {**data.partial_bins, **data.bins},
            "data_values": data.values,
            "cuts": config.cuts,
        }
    from pdfreweight.formats.projection_table import read_projection_table
    from pdfreweight.pipeline.projection import split_cuts

    path = config.reading.bins
    bins = (
        None if path is None else read_projection_table(Path(path), config.reading, config.own_sources).bins
    )
    return {
        "data_bins": bins,
        "kinematics": config.predicting.dis.kinematics,
        "cuts": split_cuts(config.cuts)[0],
    }


def _read_other_theory(config: DatasetConfig, dataset: Dataset, theory: Theory, pdf: PDFSet) -> Predictions:
    # The theory uncertainties are those of the central prediction, which the first set gave.
    options = config.predicting.replace(theory_errors=None, scale_variations=None, kinematics=None).to_dict()
    if uses_dis(theory):
        return read_theory(theory, pdf, defer_defects=True, **options, **_read_uncut_dis_points(config))
    options = {key: value for key, value in options.items() if key not in config.predicting.dis.to_dict()}
    return read_theory(theory, pdf, defer_defects=True, data_bins=dataset.bins, **options)


def add_other_predictions(
    config: DatasetConfig, dataset: Dataset, prior: JointPrior, other_sets: Sequence[PDFSet]
) -> Dataset:
    """`dataset` with predictions for the members of all sets of `prior`."""
    theories = config.other_theory or ([config.theory] * len(other_sets) if config.predicting.beams else [])
    if len(theories) != len(other_sets):
        raise InputError(
            f"{dataset.name} needs one `other_theory` for each `other_set`, or grids with `beams`"
        )
    origin = dataset.origin
    records = [
        _read_other_theory(config, dataset, theory, pdf)
        for theory, pdf in zip(theories, other_sets, strict=True)
    ]
    other_predictions = [_select_other_predictions(config, dataset, record) for record in records]
    theory_files = [file for file in config.other_theory if file != DIS]
    used_files = (file for record in records for file in record.other_files)
    other_files = tuple(dict.fromkeys([*origin.other_files, *map(describe_file, theory_files), *used_files]))
    return dataset.replace(
        predictions=prior.combine(dataset.predictions, *other_predictions),
        origin=origin._replace(other_files=other_files, grid_model=None),
    )
