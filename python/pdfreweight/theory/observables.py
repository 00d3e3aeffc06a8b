"""Combining the predictions of several files into those of one data set."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.model.predictions import Predictions, join_predictions
from pdfreweight.model.records import Bins

_TABLE_CONTENTS = {"k_factors": "K factors", "scale_variations": "rows of scale variations"}


@dataclass(frozen=True, eq=False)
class Observable:
    """`scale * k_factors * expression`. Without an expression, the operands are concatenated."""

    expression: str | None = None
    scale: float = 1.0
    k_factors: Floats | None = None
    k_factor_bins: Bins = field(default_factory=dict)
    k_factor_errors: Floats | None = None  # (1 + systematics, rows), like those of `Predictions`

    def evaluate(self, operands: Mapping[str, Predictions]) -> Predictions:
        """Each scale choice is evaluated like a member. A point that is not finite is listed in `defects`."""
        result = self._combine_operands(operands)
        if self.k_factors is not None:
            if self.k_factors.ndim != 1:
                raise InputError(
                    f"there are {self.k_factors.size} K factors for {len(result)} predicted points"
                )
            rows = match_table_rows(result, self.k_factor_bins, len(self.k_factors), "k_factors")
            central, result = result.values[0], result.multiply_points(self.scale * self.k_factors[rows])
            if self.k_factor_errors is not None:
                result = replace(result, k_factor_errors=self.scale * central * self.k_factor_errors[:, rows])
        elif self.scale != 1:
            result = result.multiply_points(self.scale)
        if (is_finite := np.isfinite(result.values)).all():
            return result
        defects = {
            point: f"the prediction of member {is_finite[:, point].argmin()} for point {point + 1} is not "
            "finite; is a divisor zero?"
            for point in np.flatnonzero(~is_finite.all(axis=0)).tolist()
        }
        return replace(result, defects=defects | dict(result.defects))

    def _combine_operands(self, operands: Mapping[str, Predictions]) -> Predictions:
        if self.expression is None and len(operands) == 1:
            return next(iter(operands.values()))
        if len({operand.unit for operand in operands.values()} - {None}) > 1:
            from pdfreweight.theory.units import convert_operands

            operands = convert_operands(operands, self.expression)

        def evaluate_rows(rows: Mapping[str, Floats]) -> Floats:
            substitutes = {
                name: Predictions(rows[name], widths=each.widths) for name, each in operands.items()
            }
            return self._apply_expression(substitutes).values

        result = replace(
            self._apply_expression(operands),
            notes=tuple(dict.fromkeys(note for operand in operands.values() for note in operand.notes)),
            unit=_infer_unit(operands, evaluate_rows),
        )
        if not any(operand.get_uncertainties() for operand in operands.values()):
            return result
        from pdfreweight.theory.uncertainties.propagation import (
            propagate_mc_uncertainties,
            propagate_scale_variations,
        )

        result = propagate_scale_variations(result, operands, evaluate_rows)
        if self.expression is None:  # `join_predictions` has concatenated the Monte Carlo uncertainties
            return result
        return propagate_mc_uncertainties(result, operands, evaluate_rows)

    def _apply_expression(self, operands: Mapping[str, Predictions]) -> Predictions:
        if self.expression is None:
            return join_predictions(*operands.values())
        return _evaluate_observable(self.expression, operands)


def _infer_unit(
    operands: Mapping[str, Predictions], evaluate_rows: Callable[[Mapping[str, Floats]], Floats]
) -> str | None:
    """An observable has the unit of its operands if it doubles when they do, unlike a ratio."""
    units = {operand.unit for operand in operands.values()} - {None}
    if len(units) != 1:
        return None
    single, double = evaluate_rows(
        {name: np.outer([1, 2 if each.unit else 1], each.values[0]) for name, each in operands.items()}
    )
    is_finite = np.isfinite(single)
    return units.pop() if np.allclose(double[is_finite], 2 * single[is_finite], atol=0) else None


def match_table_rows(predictions: Predictions, bins: Bins, row_count: int, option: str) -> NDArray[np.intp]:
    """For each point of `predictions`, its row in the table of the option `option`, which has `bins`."""
    content = _TABLE_CONTENTS[option]
    if bins and predictions.bins:
        from pdfreweight.formats.bins import match_rows

        # The edges in a file without a header belong to the only variable of the predictions.
        if list(bins) == ["bin_low", "bin_high"] and len(predictions.bins) == 2:
            bins = dict(zip(predictions.bins, bins.values(), strict=True))
        try:
            rows = match_rows(predictions.bins, bins, row_count, content)
        except InputError:
            remedy = "give the factors as one column" if option == "k_factors" else "delete their bins"
            raise InputError(
                f"the bins of `{option}` differ from those of the predictions; if the rows do correspond, "
                f"{remedy}"
            ) from None
        if rows is not None:
            return rows
    if row_count != len(predictions):
        raise InputError(f"there are {row_count} {content} for {len(predictions)} predicted points")
    return np.arange(row_count)


def split_named_path(text: str) -> tuple[str | None, str]:
    """The name of the operand in NAME=PATH, or `None`, and the path."""
    match = None if "=" not in text or os.path.exists(text) else re.fullmatch(r"([A-Za-z_]\w*)=(.+)", text)
    return (match[1], match[2]) if match else (None, text)


def _integrate_bins(predictions: Predictions) -> Predictions:
    if predictions.widths is None:
        raise InputError("an integral needs the bin widths, which only grids have")
    return Predictions(predictions.values @ predictions.widths[:, None])


def _evaluate_observable(expression: str, operands: Mapping[str, Predictions]) -> Predictions:
    from pdfreweight.formats.expression import evaluate_expression

    functions: dict[str, Callable[..., Predictions]] = {
        "join": join_predictions,
        "integral": _integrate_bins,
        "normalise": lambda operand: operand / _integrate_bins(operand),
    }
    member_counts = [len(operand.values) for operand in operands.values()]
    if len({*member_counts} - {1}) > 1:
        raise InputError(f"the files are for {member_counts} members, not one set")
    result = evaluate_expression(expression, operands, functions)
    if not isinstance(result, Predictions):
        raise InputError(f"the observable {expression!r} must be arithmetic on {', '.join(operands)}")
    if unused_names := operands.keys() - {*re.findall(r"\w+", expression)}:
        raise InputError(
            f"the observable {expression!r} does not use the file {min(unused_names)}; use or remove it"
        )
    return result
