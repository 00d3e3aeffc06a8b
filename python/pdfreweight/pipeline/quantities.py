"""Evaluating the option `quantity`: on the original set before the fit, and on the new members after it."""

import ast
import os
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.provenance import describe_file
from pdfreweight.model.quantities.cross_sections import CrossSection
from pdfreweight.model.quantities.evaluation import evaluate_term
from pdfreweight.model.quantities.members import Members
from pdfreweight.model.quantities.parsing import QUOTED_TEXT, parse_quantity
from pdfreweight.model.quantities.terms import Term, format_unit
from pdfreweight.options.figures import FigureOptions
from pdfreweight.results.quantities import (
    Quantity,
    compute_new_uncertainty,
    compute_original_uncertainty,
)
from pdfreweight.results.result import Result
from pdfreweight.theory.predictions import read_theory, uses_dis

MAX_VALUE_COUNT = 2000  # with one for each bin of a cross section

_CROSS_SECTION_PATH = re.compile(rf"(\b(?:xsec|cross_?section)\s*\(\s*){QUOTED_TEXT}", re.IGNORECASE)
_FILE_NAME = re.compile(r"[^()]*\.[A-Za-z][A-Za-z0-9]*")  # no expression ends with a suffix


class PreparedQuantity(NamedTuple):
    expression: str
    term: Term
    old_values: Floats  # (members, bins)
    paths: list[str]
    note: str | None


def _expand_file_name(text: str, directory: Path) -> str:
    is_file = _FILE_NAME.fullmatch(text) or ("(" not in text and os.path.isfile(directory / text))
    return f"xsec({text!r})" if is_file else text.strip()


def _replace_paths(expression: str, convert_path: Callable[[str], str]) -> str:
    def replace_match(match: re.Match[str]) -> str:
        try:
            return match[1] + repr(convert_path(ast.literal_eval(match[2])))
        except SyntaxError, ValueError:  # the parser reports it
            return match[0]

    return _CROSS_SECTION_PATH.sub(replace_match, expression)


def resolve_quantity_paths(text: str, directory: Path) -> str:
    """Make the files of a quantity in a card absolute. `directory` is that of the card."""
    return _replace_paths(
        _expand_file_name(text, directory),
        lambda path: str((directory / os.path.expanduser(path)).absolute()),
    )


def list_quantity_paths(text: str) -> list[str]:
    """The files of the cross sections in a quantity."""
    paths = []

    def record_path(path: str) -> str:
        paths.append(path)
        return path

    _replace_paths(_expand_file_name(text, Path()), record_path)
    return paths


def _read_cross_section(pdf: PDFSet, path: str, options: dict[str, Any]) -> CrossSection:
    if uses_dis(path):
        raise InputError("xsec takes no kinematics; write the predictions with 'pdfreweight predict dis'")
    predictions = read_theory({"g1": path}, pdf, require_variation=True, **options)
    if len(predictions.values) != len(pdf):
        raise InputError(f"{path} has {len(predictions.values)} members, but {pdf.name} has {len(pdf)}")

    @cache
    def predict(members: Members) -> Floats:
        # A table can only be expanded linearly, whereas a grid with two beams is quadratic in the PDFs.
        if members.coefficients is None or predictions.grid_model is None:
            return members.mix_values(predictions.values)
        return predictions.grid_model.predict(members.mixed_set)

    is_integral = "observable" in options
    return CrossSection(predict, predictions.unit and predictions.unit + " / bin width" * (not is_integral))


def prepare_quantities(
    texts: Sequence[str], pdf: PDFSet | None, proton_set: str | None = None
) -> list[PreparedQuantity]:
    """Parse `texts` and evaluate them on the original members, which finds their errors before the fit."""
    if pdf is None:
        raise InputError("`quantity` needs the original PDF set; give `pdf`")
    members, paths, prepared = Members(pdf, can_extrapolate=True), list[str](), []
    cross_sections: dict[str, CrossSection] = {}

    def read_cross_section(path: str, options: dict[str, Any]) -> CrossSection:
        if (key := repr((path, options))) not in cross_sections:
            cross_sections[key] = _read_cross_section(pdf, path, options)
        paths.append(path)
        return cross_sections[key]

    for expression in dict.fromkeys(_expand_file_name(text, Path()) for text in texts):
        paths.clear()
        try:
            term = parse_quantity(expression, proton_set, read_cross_section)
            old_values, note = evaluate_term(term, members, expression)
        except InputError as error:
            raise InputError(f"`quantity`: {error}") from None
        if not old_values.any():
            raise InputError(
                f"`quantity`: {expression[:80]!r} is zero for every member of {pdf.name}; check that the set "
                "has this flavour at this scale"
            )
        pdf.uncertainty(old_values)  # raises for an overflow
        prepared.append(PreparedQuantity(expression, term, old_values, [*paths], note))
    if (value_count := sum(each.old_values.shape[1] for each in prepared)) > MAX_VALUE_COUNT:
        raise InputError(
            f"`quantity` has {value_count} bins; the limit is {MAX_VALUE_COUNT}, so select with bin="
        )
    return prepared


def store_quantities(
    result: Result, pdf: PDFSet | None, prepared: Sequence[PreparedQuantity], confidence_level: float
) -> None:
    """Append to `result.quantities`, in place of any with the same expression."""
    expressions = {each.expression for each in prepared}
    quantities = [
        each.rescale(confidence_level) for each in result.quantities if each.expression not in expressions
    ]
    for expression, term, old_values, _, note in prepared:
        assert pdf is not None
        members = result._select_members(pdf)
        new_values = (
            old_values if members.coefficients is None else evaluate_term(term, members, expression)[0]
        )
        name, bin_count = _replace_paths(expression, os.path.basename), old_values.shape[1]
        quantities += [
            Quantity(
                name + f", bin {index + 1}" * (bin_count > 1),
                compute_original_uncertainty(result, pdf, old_values[:, index], confidence_level),
                compute_new_uncertainty(result, pdf, new_values[:, index], confidence_level),
                confidence_level,
                format_unit(term.powers),
                expression,
                index + 1 if bin_count > 1 else None,
                note,
            )
            for index in range(bin_count)
        ]
    result.quantities = quantities
    notes = dict.fromkeys(f"quantities: {each.note}" for each in prepared if each.note)
    if notes and result._stored_record is None:  # a stored verdict stays as it was written
        result.verdict = result.verdict._replace(notes=[*dict.fromkeys(result.verdict.notes) | notes])
    if paths := dict.fromkeys(path for each in prepared for path in each.paths):
        files = [describe_file(path).to_record() for path in paths]
        result.inputs["quantity_files"] = [*result.inputs.get("quantity_files", ()), *files]
    if result._stored_record is not None and quantities:
        result._stored_record["quantities"] = [quantity._encode_record() for quantity in quantities]


def add_quantities(result: Result, pdf: PDFSet | None, texts: Sequence[str], options: FigureOptions) -> None:
    """Evaluate `texts` for a finished result, and put all its quantities at the level `options.report_cl`.

    `pdf` is the original set, by default the one that the result records.
    """
    if texts and (pdf := pdf or result.original_set()):
        result._check_original_set(pdf)
    prepared = prepare_quantities(texts, pdf, options.proton_set) if texts else []
    store_quantities(result, pdf, prepared, options.report_cl)
