"""Reading a `Dataset` from the files of a measurement and of its predictions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.dispatch import read_uncut_measurement
from pdfreweight.formats.files import Files, to_path_list
from pdfreweight.formats.option_values import encode_options
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.model.read_cache import read_once
from pdfreweight.model.records import Bins, check_no_defects
from pdfreweight.options.declaration import get_options
from pdfreweight.options.reading import ReadOptions
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.points import check_points, select_points
from pdfreweight.theory.predictions import Theory, list_theory_files, read_theory, uses_dis


def read_dataset(
    data: Files,
    theory: Theory,
    *,
    pdf: PDFSet | None = None,
    cuts: str | Sequence[str] = (),
    ignore_bins: bool = False,
    weight: float = 1.0,
    name: str | None = None,
    project: bool = False,
    own_sources: bool = False,
    process: str | None = None,
    **options: Any,
) -> Dataset:
    """Read a measurement and its predictions, each in any format and from one or several files.

    Parameters
    ----------
    pdf
        Needed if `theory` is a grid, a function or "dis".
    cuts
        Conditions on the bins, such as "abs(eta_low) < 2.5". The predictions may be for all points, or for
        those that pass.
    ignore_bins
        Take the predictions in turn, and compare neither their bins nor the bin widths with the data.
    own_sources
        Prefix the names of the systematics with the data set's, so that no other data set shares them.
        Joined files then share only specific names, unless `shared_sources` is given too.
    process
        With scale uncertainties, data sets of one process share the variation of the renormalisation scale.
        By default a data set is its own process.
    options
        Those of `ReadOptions` and `TheoryOptions`. See `Dataset` for the rest.
    """
    theory_keywords = {key: options.pop(key) for key in get_options(TheoryOptions) if key in options}
    read_options, theory_options = ReadOptions(**options), TheoryOptions(**theory_keywords)
    check_process(process, theory_options)
    cuts = [cuts] if isinstance(cuts, str) else list(cuts)
    if uses_dis(theory):
        theory_keywords.pop("kinematics", None)
        measurement = read_dis_measurement(data, read_options, theory_options, own_sources)
        data_bins: Bins = {**measurement.partial_bins, **measurement.bins}
    else:
        measurement = _read_measurement_once(data, read_options, own_sources)
        data_bins = measurement.bins
    predictions = read_theory(
        theory,
        pdf,
        defer_defects=True,
        data_bins=data_bins,
        data_values=measurement.values,
        cuts=cuts,
        **theory_keywords,
    )
    theory_files = list_theory_files(theory)
    dataset_options = {
        "label": name,
        "weight": weight if weight != 1 else None,
        "cuts": cuts or None,
        "ignore_bins": ignore_bins or None,
        "project": project or None,
        "process": process,
    }
    origin = _extend_origin(
        measurement.origin or DatasetOrigin(), theory_files, theory_options, dataset_options
    )
    location = ", ".join([to_path_list(data)[0], *theory_files[:1]])
    with locate_errors(location):
        measurement, predictions, rows = select_points(measurement, predictions, cuts, ignore_bins)
    check_no_defects(measurement)
    check_no_defects(predictions)
    predictions = convert_unit(
        predictions, measurement.values, measurement.unit, read_options, theory_options
    )
    origin = add_prediction_origin(origin, predictions)._replace(
        selected_points=rows, grid_model=predictions.grid_model
    )
    with locate_errors(location):
        if len(measurement) == len(predictions):  # otherwise `Dataset` reports the sizes
            if predictions.relative_uncertainty is not None:
                measurement = measurement.add_uncorrelated(
                    predictions.relative_uncertainty * predictions.values[0]
                )
            if predictions.get_uncertainties():
                measurement = _add_statistical_terms(measurement, predictions)
            check_points(measurement, predictions, ignore_bins)
        dataset = measurement.add_notes(*predictions.notes).with_predictions(
            predictions.values, weight=weight, name=name, project=project, origin=origin
        )
        if not predictions.get_uncertainties():
            return dataset
        from pdfreweight.theory.uncertainties.systematics import add_theory_systematics

        return add_theory_systematics(dataset, predictions, process)


def _read_measurement_once(data: Files, read_options: ReadOptions, own_sources: bool) -> Measurement:
    return read_once(read_uncut_measurement, tuple(to_path_list(data)), read_options, own_sources)


def read_dis_measurement(
    data: Files, read_options: ReadOptions, options: TheoryOptions, own_sources: bool
) -> Measurement:
    """The measurement with the kinematics and the process of its points among its bins."""
    from pdfreweight.theory.dis.commondata import add_process_columns

    if (kinematics := options.dis.kinematics) is not None:
        if read_options.bins is not None or not isinstance(kinematics, str):
            raise InputError("for a measurement, `kinematics` is a file that replaces `bins`; give one file")
        read_options = read_options.replace(bins=kinematics)
    return add_process_columns(_read_measurement_once(data, read_options, own_sources), options.dis)


def check_process(process: str | None, options: TheoryOptions) -> None:
    if process is not None and not options.has_scale_errors:
        raise InputError("`process` has no meaning without `theory_errors=scales`; give both, or neither")


def convert_unit(
    predictions: Predictions, values: Floats, unit: str, read_options: ReadOptions, options: TheoryOptions
) -> Predictions:
    """`predictions` in the `unit` of the data `values`."""
    if not predictions.unit or not unit or len(predictions) != len(values):
        return predictions
    from pdfreweight.theory.units import convert_to_data_unit

    has_factor = not options.to_dict().keys().isdisjoint(["theory_scale", "k_factors", "observable"])
    return convert_to_data_unit(predictions, values, unit, has_factor or read_options.scale != 1)


def _add_statistical_terms(measurement: Measurement, predictions: Predictions) -> Measurement:
    from pdfreweight.theory.uncertainties.systematics import compute_statistical_terms

    uncorrelated, covariance, notes = compute_statistical_terms(predictions)
    if uncorrelated.any():
        measurement = measurement.add_uncorrelated(uncorrelated)
    if covariance is not None:
        measurement = measurement.add_covariance(covariance)
    return measurement.add_notes(*notes)


def add_prediction_origin(origin: DatasetOrigin, predictions: Predictions) -> DatasetOrigin:
    return origin._replace(
        other_files=origin.other_files + predictions.other_files,
        predicted_set=predictions.predicted_set,
        fk_tables=predictions.fk_tables,
        member_labels=predictions.member_labels,
    )


@contextmanager
def locate_errors(location: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{location}: {error}") from None


def _extend_origin(
    origin: DatasetOrigin,
    theory_files: Sequence[str],
    theory_options: TheoryOptions,
    dataset_options: Mapping[str, Any],
) -> DatasetOrigin:
    """Add the files and options of the predictions, and the `dataset_options` that are not `None`."""
    options = theory_options.to_dict() | {
        key: value for key, value in dataset_options.items() if value is not None
    }
    return origin._replace(
        theory_files=tuple(map(describe_file, theory_files)),
        options={**origin.options, **encode_options(options)},
    )
