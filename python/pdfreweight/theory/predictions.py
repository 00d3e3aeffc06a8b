"""Predictions for every member: from tables, from grids, or from a function of an `lhapdf.PDF`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from pdfreweight._arrays import as_floats
from pdfreweight.errors import InputError
from pdfreweight.formats.files import Files, Floats, PathLike
from pdfreweight.formats.registry import Format, PredictionRequest, check_theory_options, find_format
from pdfreweight.model.measurement import Predictions
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.provenance import SetReference, describe_file
from pdfreweight.model.records import Bins, check_no_defects
from pdfreweight.options.dis import DIS
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.observables import Observable, match_table_rows, split_named_path

if TYPE_CHECKING:
    from pdfreweight.theory.grid_file import OperatorSource

Theory = Files | Mapping[str, PathLike] | Callable[[Any], Any]


def parse_named_files(theory: Files | Mapping[str, PathLike]) -> dict[str, str]:
    """Map operand names to files. The name is NAME in NAME=FILE, and otherwise g1, g2, ..."""

    def format_path(file: PathLike) -> str:
        """A `Path` drops the './' that distinguishes a file from the keyword `DIS`."""
        return os.path.join(os.curdir, DIS) if file == Path(DIS) else os.fspath(file)

    if isinstance(theory, Mapping):
        return {name: format_path(file) for name, file in theory.items()}
    files = {}
    for i, text in enumerate(
        map(format_path, [theory] if isinstance(theory, (str, os.PathLike)) else theory), 1
    ):
        name, file = split_named_path(text)
        files[name or f"g{i}"] = file
        if len(files) < i:
            raise InputError(f"two theory files have the name of {text}")
    return files


def list_theory_files(theory: Theory) -> list[str]:
    return [] if callable(theory) else [file for file in parse_named_files(theory).values() if file != DIS]


def uses_dis(theory: Theory) -> bool:
    return not callable(theory) and DIS in parse_named_files(theory).values()


def _read_table(file: str, file_format: Format, request: PredictionRequest) -> Predictions:
    if file_format.read_predictions is None:
        raise InputError(
            f"{file} has the format '{file_format.name}', which holds no predictions; give a table or a grid"
        )
    return file_format.read_predictions(Path(file), request)


def _reject_grid_options(
    source: str, options: TheoryOptions, has_grids: bool = False, holds_event_weights: bool = False
) -> None:
    if holds_event_weights:
        options.reject_options(f"for {source}, which is no grid", "beams", "orders")
    elif options.beams or options.orders or options.xi_r != 1 or options.xi_f != 1:
        raise InputError(f"{source} is no grid, so `beams`, `orders`, `xi_r` and `xi_f` do not apply to it")
    if not has_grids:
        for name, default in ("beyond_last_x", "error"), ("extrapolate", False):
            if getattr(options, name) != default:
                raise InputError(f"{source} is no grid, so `{name}` has no meaning; leave it out")


def _check_format_options(formats: Mapping[str, Format], options: TheoryOptions) -> None:
    """Reject the options that none of the files uses. The keys of `formats` are the files."""
    check_theory_options(formats, options)
    if DIS in formats:
        options.reject_options("for `theory=dis`, whose order is `dis_order`", "orders")
    else:
        options.reject_options("without `theory=dis`", *options.dis.to_dict())
    if not any(file_format.holds_event_weights for file_format in formats.values()):
        options.reject_options("without an LHE or YODA file", *options.events.to_dict())
    if not any(file_format.name == "LHE" for file_format in formats.values()):
        options.reject_options("without an LHE file", "histogram", "event_cuts", "edges")


def _select_scale_variations(source: str, table: Predictions, options: TheoryOptions) -> Predictions:
    """`table` with scale variations if `options` ask for them, and else without."""
    if options.varies_scales and table.scale_variations is None:
        raise InputError(
            f"{source} has no scale variations for `theory_errors=scales`; give grids or event weights, "
            "columns such as mur2_muf1, or a table as `scale_variations`"
        )
    return table if options.varies_scales else replace(table, scale_variations=None)


def _apply_scale_ratios(predictions: Predictions, file: str) -> Predictions:
    from pdfreweight.formats.scale_variations import read_scale_ratios

    ratios, bins = read_scale_ratios(file)
    rows = match_table_rows(predictions, bins, ratios.shape[1], "scale_variations")
    with np.errstate(invalid="ignore"):  # a ratio that is not finite is rejected unless its point is cut
        variations = ratios[:, rows] * predictions.values[0]
    return replace(
        predictions, scale_variations=variations, other_files=(*predictions.other_files, describe_file(file))
    )


def _build_observable(options: TheoryOptions) -> Observable:
    observable = Observable(options.observable, options.theory_scale)
    with_errors = "k-factors" in options.theory_errors
    if isinstance(options.k_factors, str):
        from pdfreweight.formats.k_factors import read_k_factors

        k_factors, bins, errors = read_k_factors(options.k_factors, with_errors)
        return replace(observable, k_factors=k_factors, k_factor_bins=bins, k_factor_errors=errors)
    if with_errors:
        raise InputError("`theory_errors=k-factors` needs a file with their uncertainties as `k_factors`")
    if options.k_factors is not None:
        return replace(observable, k_factors=as_floats(options.k_factors, "k_factors").copy())
    return observable


def _find_common_set(tables: Mapping[str, Predictions], pdf: PDFSet | None) -> SetReference | None:
    """The set of `pdf` and of all `tables` that name one. The keys of `tables` are their files."""
    common_set = None if pdf is None else pdf._get_reference()
    for file, table in tables.items():
        if (stated_set := table.predicted_set) is None:
            continue
        common_set = common_set or stated_set
        if not stated_set.is_same_set(common_set):
            other = "this set of the same name" if stated_set.name == common_set.name else common_set.name
            raise InputError(
                f"{file} was computed for {stated_set.name}, not {other}; compute it again or, if the two "
                "have the same members, delete the comment that names the set"
            )
    return common_set


def _build_dis_sources(
    files: Mapping[str, str],
    pdf: PDFSet,
    options: TheoryOptions,
    data_bins: Bins | None,
    data_values: Floats | None,
    cuts: Sequence[str],
) -> Mapping[str, OperatorSource]:
    if not (names := [name for name, file in files.items() if file == DIS]):
        return {}
    from pdfreweight.theory.beams import BeamAssigner
    from pdfreweight.theory.dis.selection import build_dis_sources

    assigner = BeamAssigner(files, pdf, options.beams)
    sets = {name: assigner.get_first_set(name) for name in names}
    return build_dis_sources(sets, options, data_bins, data_values, cuts)


def _read_files(
    files: Mapping[str, str],
    pdf: PDFSet | None,
    observable: Observable,
    options: TheoryOptions,
    describing: bool,
    require_variation: bool,
    data_bins: Bins | None,
    data_values: Floats | None,
    cuts: Sequence[str],
) -> Predictions:
    formats = {name: Format(DIS) if file == DIS else find_format(file) for name, file in files.items()}
    _check_format_options({files[name]: formats[name] for name in files}, options)
    grid_files = [file for name, file in files.items() if file == DIS or formats[name].is_interpolation_grid]
    request = PredictionRequest(None if pdf is None else pdf.name, describing)
    tables = {}
    for name, file in files.items():
        if file in grid_files:
            continue
        if formats[name].holds_event_weights:
            from pdfreweight.theory.events import read_event_weights

            _reject_grid_options(file, options, bool(grid_files), holds_event_weights=True)
            table = read_event_weights(file, pdf, options, data_bins, options.varies_scales)
        else:
            table = _read_table(file, formats[name], request)
            _reject_grid_options(file, options, bool(grid_files))
        is_constant = len(files) > 1 and len(table.values) == 1  # such as a correction in an observable
        tables[name] = table if is_constant else _select_scale_variations(file, table, options)
    common_set = _find_common_set({files[name]: table for name, table in tables.items()}, pdf)
    fk_tables = [fk_table for table in tables.values() for fk_table in table.fk_tables]
    if not grid_files:
        predictions = observable.evaluate(tables)
        is_set_known = any(table.predicted_set for table in tables.values())
        return replace(
            predictions, predicted_set=common_set if is_set_known else None, fk_tables=tuple(fk_tables)
        )
    if pdf is None:
        subject = "`theory=dis`" if grid_files[0] == DIS else f"{grid_files[0]} is a grid, which"
        raise InputError(f"{subject} needs the PDF set; give `pdf`")

    from pdfreweight.theory.grid_file import GridFile
    from pdfreweight.theory.grid_model import predict_from_grids

    operands: dict[str, OperatorSource | Predictions] = {
        **tables,
        **_build_dis_sources(files, pdf, options, data_bins, data_values, cuts),
    }
    sources = {
        name: operands[name] if name in operands else GridFile(file, options) for name, file in files.items()
    } | operands
    if DIS in grid_files:
        from pdfreweight.theory.dis.source import insert_target_ratios

        observable = insert_target_ratios(observable, sources)
    predictions = predict_from_grids(sources, pdf, observable, options, require_variation=require_variation)
    return replace(predictions, predicted_set=common_set, fk_tables=(*predictions.fk_tables, *fk_tables))


def read_theory(
    theory: Theory,
    pdf: PDFSet | None = None,
    *,
    describing: bool = False,
    defer_defects: bool = False,
    require_variation: bool = False,
    data_bins: Bins | None = None,
    data_values: Floats | None = None,
    cuts: Sequence[str] = (),
    **options: Any,
) -> Predictions:
    """Several files are joined, unless `observable` combines them. See `TheoryOptions` for the keywords.

    `defer_defects` leaves the points that cannot be predicted in `defects`, for a caller that may cut them.
    `require_variation` rejects `beams` with which no prediction depends on `pdf`.
    `data_bins` are the bins in which events are counted, and the default kinematics of `theory=dis`.
    That theory does not compute the points that `cuts` remove, given `data_values`; they are in `defects`.
    """
    theory_options = TheoryOptions(**options)
    observable = _build_observable(theory_options)
    if callable(theory):
        from pdfreweight.theory.lhapdf_function import evaluate_function

        _reject_grid_options("a function", theory_options)
        _check_format_options({"a function": Format("function")}, theory_options)
        if pdf is None:
            raise InputError("predictions from a function need the PDF set; give `pdf`")
        operand = Predictions(evaluate_function(theory, pdf))
        operand = _select_scale_variations("a function", operand, theory_options)
        predictions = replace(observable.evaluate({"g1": operand}), predicted_set=pdf._get_reference())
    else:
        files = parse_named_files(theory)
        predictions = _read_files(
            files,
            pdf,
            observable,
            theory_options,
            describing,
            require_variation,
            data_bins,
            data_values,
            cuts,
        )
    if theory_options.scale_variations is not None:
        predictions = _apply_scale_ratios(predictions, theory_options.scale_variations)
    for file in theory_options.k_factors, theory_options.dis.kinematics:
        if isinstance(file, str):
            predictions = replace(predictions, other_files=(describe_file(file), *predictions.other_files))
    if not defer_defects:
        check_no_defects(predictions)
    return predictions


def predict(pdf: PDFSet, theory: Theory, **options: Any) -> Floats:
    """Predictions (members, points) from grids, event weights, a function of an `lhapdf.PDF`, or "dis".

    See `TheoryOptions` for the keywords.
    """
    TheoryOptions(**options).reject_options(
        "for an array of predictions", "theory_errors", "scale_variations"
    )
    pdf = pdf if isinstance(pdf, PDFSet) else PDFSet(pdf)
    return read_theory(theory, pdf, require_variation=True, **options).release_values()
