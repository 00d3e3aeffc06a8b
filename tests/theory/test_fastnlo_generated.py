"""The parts of the fastNLO format that no published table among the reference data has."""

import math
from itertools import product

import numpy as np
import pytest
from fastnlo_toys import Block, format_correction, format_data, format_table
from scipy.integrate import solve_ivp

import pdfreweight as pr
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.fastnlo import read_fastnlo, table

QUARKS = [*range(-6, 0), *range(1, 7)]
GG_QA = [[(0, 0)], [(quark, -quark) for quark in QUARKS]]
DIS = {"layout": 0, "hadrons": (2212,)}
ONE_DIMENSION = [2, 1, "pT", 2, 10, 20, 20, 50, 1, 1]


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT18NNLO")


@pytest.fixture
def write_table(tmp_path):
    def write_blocks(*blocks, **table_options):
        (path := tmp_path / "toy.tab").write_bytes(format_table(*blocks, **table_options))
        return path

    return write_blocks


def assert_prediction(pdf, path, expected, **options):
    np.testing.assert_allclose(pr.predict(pdf, path, **options)[0], expected, rtol=1e-11)


@pytest.mark.parametrize(
    "block_options",
    [
        {"layout": 1},
        {"hadrons": (2212, -2212)},
        {"codes": (3, 121, 1), "channels": [[pair] for pair in product(range(-5, 6), repeat=2)]},
        {"codes": (3, 169, 1), "channels": [[pair] for pair in product(range(-6, 7), repeat=2)]},
        {"codes": (3, 2, 0), "channels": GG_QA},
        {"codes": (3, 2, 1), "channels": GG_QA * 2},
        {
            "codes": (2, 1, 2),
            "channels": [[(q, 0, (1 if q % 2 else 4) / 9) for q in QUARKS], [(0, 0)]],
            **DIS,
        },
        {"statistics": (-1, 5, 5, 9, 1, 1, 1, *[1, 2, "nan", 0] * 4)},
    ],
)
def test_fixed_scale_block_matches_explicit_sum(pdf, write_table, block_options):
    block = Block(**block_options)
    assert_prediction(pdf, write_table(block), block.convolve_fixed(pdf))


def test_notes_data_and_line_endings_do_not_change_result(pdf, write_table):
    block = Block(unit=15)
    path = write_table(format_data(), block, version=25000, notes=[1, 0, 1, 1, "errors", 2, 0.1, 0.2])
    path.write_bytes(path.read_bytes().replace(b"\n", b" \r\n").rstrip())
    assert_prediction(pdf, path, block.convolve_fixed(pdf) / 1000)


def test_flexible_nnlo_with_antiproton_matches_explicit_sum(pdf, write_table):
    blocks = [Block(power, form, hadrons=(2212, -2212)) for power, form in [(2, 4), (3, 5), (4, 7)]]
    expected = sum(
        block.convolve_flexible(pdf, lambda s1, s2: (2 * s1 * math.exp(0.03 * s2), 0.5 * min(s1, s2, 25)))
        for block in blocks
    )
    options = {"mu_r": "s1 * exp(0.03 * s2)", "mu_f": "min(s1, s2, 25)", "xi_r": 2, "xi_f": 0.5}
    assert_prediction(pdf, write_table(*blocks), expected, **options)


@pytest.mark.parametrize("squared_weight_sum", [0, 1])
def test_oldest_flexible_format_ignores_logarithms_of_leading_order(pdf, write_table, squared_weight_sum):
    statistics = (-2, 5, 5, 1, 9, squared_weight_sum, 1, 1, 0, 0, 0, 0)
    blocks = [Block(power, 3, statistics=statistics, **DIS) for power in (2, 3)]
    expected = sum(
        block.convolve_flexible(pdf, lambda s1, s2: (max(s1, s2), 91), array_count, not squared_weight_sum)
        for block, array_count in zip(blocks, (1, 3), strict=True)
    )
    assert_prediction(pdf, write_table(*blocks), expected, mu_r="max(s1, s2)", mu_f="91")


def test_fixed_scale_variation_is_selected_by_its_factor(pdf, write_table):
    lo, nlo = Block(), Block(3, factors=(0.5, 2.0, 1.0))
    expected = lo.convolve_fixed(pdf, 0, 2) + nlo.convolve_fixed(pdf, 1, 2)
    assert_prediction(pdf, write_table(lo, nlo), expected, xi_r=2, xi_f=2)


@pytest.mark.parametrize("loop_count", [1, 2])
def test_running_terms_cancel_dependence_on_renormalisation_scale(write_table, loop_count):
    """With a = alpha_s / 2 pi from the two-loop equation, the relative change is of order a^(loops + 1)."""
    operator = read_fastnlo(write_table(*map(Block, range(2, 3 + loop_count))), TheoryOptions())

    def sum_weights(coupling, xi_r):
        def compute_beta(_, a):
            return -(33 - 2 * 5) / 6 * a**2 - (153 - 19 * 5) / 6 * a**3

        solution = solve_ivp(compute_beta, (0, 2 * math.log(xi_r)), [coupling], rtol=1e-13, atol=0)
        alpha_s = 2 * math.pi * solution.y[0, -1]
        subgrids = operator.decode_subgrids(operator.orders, xi_r, 1)
        return sum(subgrid.weights.sum() * alpha_s**subgrid.order.alpha_s_power for subgrid in subgrids)

    changes = [sum_weights(coupling, 2) / sum_weights(coupling, 1) - 1 for coupling in (2e-4, 1e-4)]
    assert changes[0] / changes[1] == pytest.approx(2 ** (loop_count + 1), rel=0.01)


def test_threshold_block_follows_highest_selected_order(pdf, write_table):
    blocks = [Block(), Block(3), Block(3, contribution_type=2, layout=1), Block(4, contribution_type=2)]
    lo, nlo, one_loop, two_loops = (block.convolve_fixed(pdf) for block in blocks)
    path = write_table(*blocks)
    assert_prediction(pdf, path, lo + one_loop, orders="lo", threshold=True)
    assert_prediction(pdf, path, lo + nlo + two_loops, threshold=True)


def test_corrections_precede_normalisation(pdf, write_table):
    blocks = [Block(), format_correction(2, 3), format_correction(1, 0.5)]
    path = write_table(*blocks, bins=ONE_DIMENSION, normalisation=(1, 1, 2, 2, 2))
    values = blocks[0].convolve_fixed(pdf) * [2, 1.5]
    expected = values / [values @ [10, 30], values[1] * 30]
    assert_prediction(pdf, path, expected, corrections="on", normalise=True)


def test_bins_have_outermost_dimension_first(write_table):
    bins = pr.Grid(write_table(Block())).bins
    assert [(name, column.tolist()) for name, column in bins.items()] == [
        ("y", [0.5, 0.5]),
        ("p_T_low", [10, 20]),
        ("p_T_high", [20, 50]),
    ]


def test_notes_name_what_is_assumed_or_omitted(write_table):
    blocks = [Block(3, 5), Block(4, 5, contribution_type=3), format_correction(1, 1)]
    path = write_table(*blocks, normalisation=(2, 1, 2, 1, 2))
    notes = read_fastnlo(path, TheoryOptions()).notes
    expected = [
        "mu_f = s1 are used (s1: 'Q', s2: 'pT')",
        "orders as2a0",
        "'hadronisation'",
        "'order 4'",
        "normalisation",
    ]
    assert all(text in note for text, note in zip(expected, notes, strict=True))
    options = TheoryOptions(mu_r="s1", mu_f="s2", corrections="off", normalise=True)
    assert read_fastnlo(path, options).notes == (notes[1], notes[3])


def test_table_is_parsed_once_for_all_scale_choices(pdf, write_table, monkeypatch):
    grid = pr.Grid(path := write_table(Block(2, 4)))
    monkeypatch.delattr(table, "_parse_table")
    assert not np.allclose(pr.predict(pdf, path, mu_r="s2"), grid.predict(pdf))


def test_only_triangle_layout_rejects_different_beams(pdf, write_table):
    beams = [pdf, (pdf, [0] * len(pdf))]
    assert_prediction(pdf, write_table(Block()), Block().convolve_fixed(pdf), beams=beams)
    with pytest.raises(pr.InputError, match="symmetrised"):
        pr.predict(pdf, write_table(Block(layout=1)), beams=beams)


@pytest.mark.parametrize(
    ("blocks", "options", "message"),
    [
        ([Block(), Block(3, factors=(1, 0.5))], {"xi_f": 2}, "the stored factors are 0.5, 1"),
        ([Block(3)], {"xi_r": 2}, "needs the order as2a0"),
        ([Block(3)], {"orders": "lo"}, "lacks the order as2a0"),
        ([Block(power) for power in range(2, 6)], {"xi_r": 2}, "not supported beyond NNLO"),
        ([Block(2, 4), Block(3, 4)], {"xi_r": 2}, r"no weights for ln\(mu_r\)\^1"),
        ([Block(4, 6)], {"xi_f": 2}, r"no weights for ln\(mu_r\)\^0 ln\(mu_f\)\^2"),
        ([Block()], {"threshold": True}, "no threshold block"),
        ([Block(), Block(4, contribution_type=2)], {"threshold": True}, "`orders` that end at as3a0"),
        ([Block(), Block(3, contribution_type=2)], {"threshold": True, "xi_r": 2}, "needs equal `xi_r`"),
        ([Block()], {"corrections": "on"}, "no multiplicative block"),
        ([Block()], {"normalise": True}, "defines no normalisation"),
        ([Block()], {"mu_r": "s2"}, "has fixed scales"),
        ([Block(2, 4)], {"mu_r": "s3"}, "`mu_r`: .*'s3' is not known"),
        ([Block(2, 4)], {"mu_r": "sqrt(s1, s2)"}, "`mu_r`: "),
        ([Block(2, 4)], {"mu_f": "s1 > s2"}, "must be arithmetic"),
        ([Block(2, 4)], {"mu_f": "s1 - s2"}, "is -8 at the node s1 = 12, s2 = 20"),
        ([format_data()], {}, "no fixed-order block"),
        ([Block(), Block(3, 5)], {}, "mix fixed and flexible"),
        ([Block(1)], {}, r"LO is alpha_s\^2"),
        ([Block(codes=(3, 7, 1))], {}, r"IPDFdef = \(3, 7, 1\) with 2 channels .* not supported"),
        ([Block(codes=(3, 1, 1))], {}, r"IPDFdef = \(3, 1, 1\) with 2 channels"),
        ([Block(scale_format=8)], {}, "NScaleDep = 8 is not supported"),
    ],
)
def test_unsupported_request_is_rejected(pdf, write_table, blocks, options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.predict(pdf, write_table(*blocks), **options)


@pytest.mark.parametrize(
    ("table_options", "message"),
    [
        ({"normalisation": (-1, "inclusive.tab", 1, 1, 2, 2)}, "another table, 'inclusive.tab'"),
        ({"normalisation": (1, 1, 2, 1, 2)}, "widths of dimension 1"),
        ({"normalisation": (2, 1, 3, 1, 2)}, "bins 1 to 3"),
        ({"version": 14000}, "line 2: the table version 14000 is not supported"),
    ],
)
def test_unsupported_scenario_is_rejected(pdf, write_table, table_options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.predict(pdf, write_table(Block(), **table_options), normalise=True)
