"""Small fastNLO tables, and their convolution by explicit loops over the lines that are written."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

MARKER = 1234567890
BIN_COUNT = 2
X1, X2 = (0.02, 0.1, 0.4), (0.05, 0.3)
S1, S2 = (12.0, 30.0), (8.0, 20.0, 45.0)
ARRAY_COUNTS = {3: 3, 4: 1, 5: 3, 6: 4, 7: 6}
PAIRS = [[(0, 0)], [(2, -1), (1, 0)]]
# Two dimensions, innermost first: an interval in pT, and a single value of y.
BINS = [BIN_COUNT, 2, "p_{T}_[GeV]", "|y|", 2, 1, 10, 20, 0.5, 20, 50, 0.5, 10, 30]


def format_list(items):
    return [len(items), *items]


def format_nested(array, depth):
    """A count at each of the first `depth` levels."""
    if depth == 0:
        return array.ravel().tolist()
    return [len(array), *(line for part in array for line in format_nested(part, depth - 1))]


@dataclass
class Block:
    power: int = 2
    scale_format: int = 0
    layout: int = 2
    hadrons: tuple = (2212, 2212)
    channels: list = tuple(PAIRS)  # as lists of (first, second) or (first, second, factor)
    codes: tuple | None = None  # by default the channels are listed
    contribution_type: int = 1
    factors: tuple = (1.0,)
    statistics: tuple = (1e6,)
    unit: int = 12

    def __post_init__(self):
        self.x_pairs = {
            0: [(x, None) for x in X1],
            1: [(X1[i], X1[j]) for i in range(len(X1)) for j in range(i + 1)],
            2: [(x1, x2) for x2 in X2 for x1 in X1],
        }[self.layout]
        if self.scale_format:
            shape = (ARRAY_COUNTS.get(self.scale_format, 1), BIN_COUNT, len(self.x_pairs), len(S1), len(S2))
        else:
            shape = (BIN_COUNT, len(self.factors), len(S1), len(self.x_pairs))
        self.weights = np.random.default_rng(self.power).random((*shape, len(self.channels))).round(3)

    def format_lines(self):
        hadron_count = len(self.hadrons)
        lines = [MARKER, self.unit, 0, 0, self.contribution_type, 1, self.scale_format]
        lines += [1, f"order {self.power}", 1, "", 0, 0, *self.statistics, self.power]
        lines += [*format_list(self.hadrons), self.layout, 0, 0, len(self.channels)]
        lines += self.codes or [hadron_count + 1, 0, 0, 0]
        for channel in () if self.codes else self.channels:
            lines += [len(channel), *(parton for term in channel for parton in term[:hadron_count])]
        lines += format_list(X1) * BIN_COUNT + format_list(X2) * BIN_COUNT * (self.layout == 2)
        lines += [2, 1, 0, 0, 2, "Q", "pT"]
        if not self.scale_format:
            lines += [len(self.factors), len(S1), *self.factors]
            lines += [factor * node for factor in self.factors for node in S1] * BIN_COUNT
            return lines + self.weights.ravel().tolist()
        lines += [BIN_COUNT, *format_list(S1) * BIN_COUNT, BIN_COUNT, *format_list(S2) * BIN_COUNT]
        for array in self.weights:
            lines += format_nested(array, 4)
        return lines + format_nested(np.zeros((BIN_COUNT, len(self.channels))), 1) * 3

    def convolve_node(self, pdf, weights, mu_r, mu_f):
        """The sum over `weights` (x, channels) for member 0."""
        signs = [1 if hadron > 0 else -1 for hadron in self.hadrons]
        partons = np.arange(-6, 7)
        xf = {x: pdf.xf(np.where(partons, partons, 21), x, mu_f)[0] for x in X1 + X2}
        total = 0
        for (x_index, x_pair), (index, channel) in product(enumerate(self.x_pairs), enumerate(self.channels)):
            for term in channel:
                densities = (
                    xf[x][sign * parton + 6] for sign, parton, x in zip(signs, term, x_pair, strict=False)
                )
                total += weights[x_index, index] * math.prod(densities) * math.prod(term[2:])
        return total * (pdf.alpha_s(mu_r)[0] / (2 * math.pi)) ** self.power

    def convolve_fixed(self, pdf, variation=0, xi=1.0):
        return np.array(
            [
                sum(
                    self.convolve_node(pdf, bin_weights[variation, i], xi * s, xi * s)
                    for i, s in enumerate(S1)
                )
                for bin_weights in self.weights
            ]
        )

    def convolve_flexible(self, pdf, compute_scales, array_count=6, is_relative=False):
        values = np.zeros(BIN_COUNT)
        for bin_index, (i, s1), (j, s2) in product(range(BIN_COUNT), enumerate(S1), enumerate(S2)):
            mu_r, mu_f = compute_scales(s1, s2)
            lr, lf, offset = math.log(mu_r**2), math.log(mu_f**2), is_relative * math.log(s1**2)
            factors = [1, lf - offset, lr - offset, lr**2, lf**2, lr * lf][:array_count]
            weights = sum(
                f * array[bin_index, :, i, j] for f, array in zip(factors, self.weights, strict=False)
            )
            values[bin_index] += self.convolve_node(pdf, weights, mu_r, mu_f)
        return values


def format_correction(*factors):
    rows = [line for factor in factors for line in (factor, -0.1, 0.1)]
    return [MARKER, 12, 0, 1, 4, 1, 0, 1, "hadronisation", 0, 0, 1, "model", *rows]


def format_data():
    return [MARKER, 12, 1, 0, 0, 0, 0, 1, "data", 0, 1, "stat", 0, *[15, 3, -1, 1] * BIN_COUNT, 1, 1, 0, 0, 1]


def format_table(*blocks, version=23000, bins=BINS, normalisation=(0,), notes=(), leading_power=2):
    """`blocks` are instances of `Block`, or lists of lines. `notes` follow each instance."""
    data_count = blocks.count(format_data())
    lines = [MARKER, version, "toy", len(blocks) - data_count, 0, data_count, 0, 0, 0, 0]
    lines += [MARKER, 12, 2, "A toy table", "", 7000, leading_power, *bins, *normalisation]
    for block in blocks:
        lines += [*block.format_lines(), *notes] if isinstance(block, Block) else block
    return "".join(f"{line}\n" for line in [*lines, MARKER, MARKER]).encode()
