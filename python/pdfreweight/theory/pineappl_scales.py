"""The renormalisation and factorisation scales of a grid as functions of its scale variables.

The `pineappl` package does not expose the functional form that a grid with several variables stores. It is
detected by comparing PineAPPL's convolution of a power of each scale with that of each candidate form.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import permutations
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.theory.operator import Channel, Order

ScaleForm = Callable[[Sequence[Floats]], Floats]  # maps the squared scale variables to a squared scale

_TWO_SCALE_FORMS: list[Callable[[Floats, Floats], Floats]] = [
    np.add,
    np.maximum,
    np.minimum,
    np.multiply,
    np.hypot,
    lambda a, b: (a + b) / 2,
    lambda a, b: (a + b) / 4,
    lambda a, b: (np.sqrt(a) + np.sqrt(b)) ** 2,
    lambda a, b: (np.sqrt(a) + np.sqrt(b)) ** 2 / 4,
    lambda a, b: a / 2 + b,
    lambda a, b: a / 4 + b,
    lambda a, b: (a * a + b * b) / (a + b),
    lambda a, b: a * np.exp(0.6 * np.sqrt(b)),
]
_PROBE_EXPONENT = 0.137


class RawSubgrid(NamedTuple):
    order: Order
    bin_index: int
    channel: Channel
    scales: list[Floats]  # the square of each scale variable, at every combination of their nodes
    x: list[Floats]  # the nodes of each hadron
    weights: Floats  # (scales, x1, x2 or 1)


def _evaluate_probe(beam: int, parton: int, x: Any) -> Any:
    """An f(x) that differs between beams, partons and nodes, so that a channel like u - ubar is not 0."""
    return np.exp(np.sin((parton or 21) + beam / 2)) * x ** (0.1 + beam / 7)


def _list_candidate_forms(scale_count: int) -> list[ScaleForm]:
    def bind_scales(form: Callable[[Floats, Floats], Floats], i: int, j: int) -> ScaleForm:
        return lambda scales: form(scales[i], scales[j])

    pairs = [
        bind_scales(form, i, j) for i, j in permutations(range(scale_count), 2) for form in _TWO_SCALE_FORMS
    ]
    return [*map(itemgetter, range(scale_count)), *pairs]


def detect_scale_forms(
    raw_grid: Any, subgrids: Iterator[RawSubgrid], source: str
) -> tuple[ScaleForm, ScaleForm]:
    """The forms of mu_r and mu_f. `subgrids` are those of `raw_grid` without scale logarithms."""
    hadron_count = len(raw_grid.convolutions)
    forms = _list_candidate_forms(len(raw_grid.kinematics) - hadron_count)
    if len(forms) == 1:
        return forms[0], forms[0]

    expected = np.zeros((2, len(forms), raw_grid.bins()))
    for order, bin_index, channel, scales, x, weights in subgrids:
        luminosity = sum(
            factor
            * np.outer(_evaluate_probe(0, first, x[0]), _evaluate_probe(1, second, x[1]) if x[1:] else 1)
            for first, second, factor in channel
        )
        sums = (weights * luminosity).sum(axis=(1, 2))
        with np.errstate(all="ignore"):
            probes = np.array([form(scales) for form in forms]) ** _PROBE_EXPONENT
            expected[:, :, bin_index] += probes**order.alpha_s_power @ sums, probes**hadron_count @ sums

    def find_matching_form(candidates: Floats, coupling_exponent: float, pdf_exponent: float) -> ScaleForm:
        pdfs = [
            lambda parton, x, q2, beam=beam: x * _evaluate_probe(beam, parton, x) * q2**pdf_exponent
            for beam in range(hadron_count)
        ]
        observed = raw_grid.convolve(raw_grid.convolutions, pdfs, lambda q2: q2**coupling_exponent)
        observed *= raw_grid.bin_normalizations()
        for form, candidate in zip(forms, candidates, strict=True):
            if np.abs(candidate - observed).max() <= 1e-10 * np.abs(observed).max():
                return form
        raise InputError(f"{source}: its scales are combined in a way that is not supported")

    return (
        find_matching_form(expected[0], _PROBE_EXPONENT, 0),
        find_matching_form(expected[1], 0, _PROBE_EXPONENT),
    )
