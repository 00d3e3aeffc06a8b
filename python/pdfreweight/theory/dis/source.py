"""The operand of an observable that `theory=dis` denotes, with the interface of a grid file."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.predictions import Predictions
from pdfreweight.model.records import Bins
from pdfreweight.options.dis import DIS
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.convolution import Convolved
from pdfreweight.theory.dis.points import DisPoints
from pdfreweight.theory.observables import Observable
from pdfreweight.theory.operator import Order, PointWeights, Subgrid, TheoryOperator

DENOMINATOR_SUFFIX = "__denominator"  # of the operand that divides another in a ratio of two targets

_ORDERS = {None: None, "lo": 0, "nlo": 1, "nnlo": 2}


@dataclass(frozen=True, eq=False)
class DisSource:
    """It pickles without the weights, which a copy takes from the cache when it is first used."""

    groups: Sequence[tuple[list[int], DisPoints]]  # each with its rows of `bins`; the other rows are cut
    bins: Bins
    notes: tuple[str, ...]
    pdf: PDFSet
    options: TheoryOptions

    path = DIS

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def operator(self) -> TheoryOperator:
        """The operators of `groups` as one, which has no weights for the rows that are cut."""
        from pdfreweight.theory.dis.operator import build_dis_operator

        operators = [
            build_dis_operator(
                points,
                self.pdf,
                scheme=self.options.dis.dis_scheme or "fonll",
                order=_ORDERS[self.options.dis.dis_order],
                varies_scales=self.options.varies_scales or (self.options.xi_r, self.options.xi_f) != (1, 1),
            )
            for _, points in self.groups
        ]

        def decode_point_weights(orders: Collection[Order], xi_r: float, xi_f: float) -> list[PointWeights]:
            return [
                block._replace(bin_indices=[rows[index] for index in block.bin_indices])
                for (rows, _), operator in zip(self.groups, operators, strict=True)
                if operator.decode_point_weights
                for block in operator.decode_point_weights(orders, xi_r, xi_f)
            ]

        def decode_subgrids(orders: Collection[Order], xi_r: float, xi_f: float) -> Iterator[Subgrid]:
            for block in decode_point_weights(orders, xi_r, xi_f):
                yield from block.iterate_subgrids()

        units = {operator.unit for operator in operators}
        return replace(
            operators[0],
            bins=self.bins,
            bin_widths=np.ones(len(next(iter(self.bins.values())))),
            decode_subgrids=decode_subgrids,
            decode_point_weights=decode_point_weights,
            unit=units.pop() if len(units) == 1 else None,
            notes=(*self.notes, *(note for operator in operators for note in operator.notes)),
        )

    def release_weights(self) -> None:
        """The weights of one hadron are small, so they stay in memory."""

    def label_values(self, convolved: Convolved) -> Predictions:
        computed_rows = {row for rows, _ in self.groups for row in rows}
        return Predictions(
            convolved.values,
            self.bins,
            unit=self.operator.unit,
            scale_variations=convolved.scale_variations,
            defects={
                row: f"point {row + 1} of `theory=dis` was not computed, because `cuts` remove it"
                for row in range(convolved.values.shape[1])
                if row not in computed_rows
            },
        )


def insert_target_ratios(observable: Observable, operand_names: Collection[str]) -> Observable:
    """`observable` with each operand that has a denominator among `operand_names` divided by it."""
    ratios = {
        name: f"({name} / {name}{DENOMINATOR_SUFFIX})"
        for name in operand_names
        if name + DENOMINATOR_SUFFIX in operand_names
    }
    if not ratios:
        return observable
    names = [name for name in operand_names if not name.endswith(DENOMINATOR_SUFFIX)]
    expression = observable.expression or (names[0] if len(names) == 1 else f"join({', '.join(names)})")
    return replace(
        observable, expression=re.sub(r"\w+", lambda word: ratios.get(word[0], word[0]), expression)
    )
