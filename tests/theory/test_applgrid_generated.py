"""The parts of APPLgrid's format that no published reference file has, on generated files."""

import gzip
from functools import partial
from itertools import product

import numpy as np
import pytest
import uproot
from applgrid_toys import (
    TAU,
    WEIGHTS,
    Y1,
    Y2,
    build_arrays,
    build_combinations,
    build_grid,
    build_reference,
    build_strings,
    build_subgrid,
    build_vector,
    compress_zlib,
    write_grid,
)

import pdfreweight as pr
import toys
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.applgrid import read_applgrid

SCALES = np.sqrt(0.0625 * np.exp(np.exp(TAU)))
CKM = np.array([[0.9, 0.3, 0.1], [0.25, 0.8, 0.2], [0.05, 0.15, 0.7]])
# Random values of the partons -6..6 of each beam, by APPLgrid's number.
A, B = (dict(zip(range(-6, 7), row, strict=True)) for row in np.random.default_rng(1).uniform(1, 2, (2, 13)))


@pytest.fixture(scope="module")
def pdf(tmp_path_factory):
    return pr.PDFSet(toys.write_set(tmp_path_factory.mktemp("applgrid") / "Toy"))


@pytest.fixture
def write(tmp_path):
    return partial(write_grid, tmp_path / "toy:1.root")


def decode_subgrids(path):
    operator = read_applgrid(path, TheoryOptions())
    return list(operator.iterate_subgrids(operator.orders))


def convolve_toy(pdf, power, xi_r=1):
    """The channel u·g with the transform f0, for each member."""
    up, gluon = (pdf.xf(parton, np.exp(-y), SCALES[:, None]) * np.exp(y) for parton, y in ((2, Y1), (21, Y2)))
    coupling = pdf.alpha_s(xi_r * SCALES) / (2 * np.pi)
    return np.einsum("sij,msi,msj,ms->m", WEIGHTS, up, gluon, coupling**power)


def build_f0_grid(**keywords):
    return build_grid(build_subgrid([WEIGHTS], "f0"), **keywords)


@pytest.mark.parametrize(
    ("transform", "compute_y"),
    [
        ("f", lambda x: np.log(1 / x - 1)),
        ("f0", lambda x: -np.log(x)),
        ("f1", lambda x: np.sqrt(-np.log(x))),
        ("f2", lambda x: -np.log(x) + 5 * (1 - x)),
        ("f3", lambda x: np.sqrt(-np.log10(x))),
        ("f4", lambda x: -np.log10(x)),
    ],
)
def test_nodes_invert_transform(transform, compute_y, write):
    (subgrid,) = decode_subgrids(write(build_grid(build_subgrid([WEIGHTS], transform, scale_constant=0.25))))
    np.testing.assert_allclose(compute_y(subgrid.x1), Y1, rtol=1e-14)
    np.testing.assert_allclose(compute_y(subgrid.x2), Y2, rtol=1e-14)
    np.testing.assert_allclose(subgrid.mu_f, 2 * SCALES)


def test_nodes_without_weight_or_beyond_x_1_are_dropped(write):
    weights = WEIGHTS * [0, 1, 1, 0]
    stored = build_subgrid([weights], "f0", y1=[-1, 0, 1], reweighted=1)
    (subgrid,) = decode_subgrids(write(build_grid(stored, power=0)))
    np.testing.assert_allclose([*subgrid.x1, *subgrid.x2], np.exp([-1, -Y2[1], -Y2[2]]))
    factor1, factor2 = (x**1.5 / (1 - 0.99 * x) ** 3 for x in (subgrid.x1, subgrid.x2))
    np.testing.assert_allclose(subgrid.weights, weights[:, 2:, 1:3] * np.outer(factor1, factor2))


def evaluate_channels(write, name, count, dis=0, **objects):
    weights = WEIGHTS[..., :1] if dis else WEIGHTS
    grid = build_grid(build_subgrid([weights] * count, dis=dis), name) | objects
    return [
        sum(
            factor * A[0 if first == 21 else first] * (dis or B[0 if second == 21 else second])
            for first, second, factor in subgrid.channel
        )
        for subgrid in decode_subgrids(write(grid))
    ]


def sum_pairs(partons, is_included):
    return sum(A[a] * B[b] for a, b in product(partons, partons) if is_included(a, b))


def test_jet_and_basic_channels(write):
    conditions = {
        "gg": lambda a, b: a == b == 0,
        "qg": lambda a, b: a != 0 == b,
        "gq": lambda a, b: a == 0 != b,
        "qq": lambda a, b: a == b != 0,
        "qa": lambda a, b: a == -b != 0,
        "qr": lambda a, b: a * b > 0 and a != b,
        "qs": lambda a, b: a * b < 0 and a != -b,
    }
    gg, qg, gq, qq, qa, qr, qs = (sum_pairs(range(-6, 7), condition) for condition in conditions.values())
    assert evaluate_channels(write, "nlojetpp", 7) == pytest.approx([gg, qg, gq, qs, qa, qq, qr])
    assert evaluate_channels(write, "jetrad", 7) == pytest.approx([qq, qr, qa, qs, qg + gq, gg])
    expected = [A[index // 11 - 5] * B[index % 11 - 5] for index in range(121)]
    assert evaluate_channels(write, "basic", 121) == pytest.approx(expected)


def test_dis_channels(write):
    up, down = (sum(A[q] + A[-q] for q in quarks) for quarks in ((2, 4, 6), (1, 3, 5)))
    assert evaluate_channels(write, "dis", 3, dis=1) == pytest.approx([A[0], up + down, (4 * up + down) / 9])


@pytest.mark.parametrize(("name", "flavour_count"), [("mcfm-TT", 5), ("mcfm-BB", 4), ("mcfm-CC", 3)])
def test_heavy_quark_channels(name, flavour_count, write):
    terms = [
        [A[q] * B[0], A[0] * B[q], A[-q] * B[0], A[0] * B[-q], A[q] * B[-q], A[-q] * B[q]]
        for q in range(1, flavour_count + 1)
    ]
    assert evaluate_channels(write, name, 7) == pytest.approx([A[0] * B[0], *np.sum(terms, axis=0)])


def test_z_jet_channels(write):
    expected = np.zeros(33)
    for a, b in product(range(-5, 6), repeat=2):
        class_a, class_b = (parton % 2 + 2 * (parton < 0) for parton in (a, b))
        if a == b == 0:
            index = 12
        elif a * b == 0:
            index = (4 if a == 0 else 8) + [0, 2, 1, 3][class_a + class_b]
        else:
            index = class_a if a == -b else 29 + class_a if a == b else 13 + class_a + 4 * class_b
        expected[index] += A[a] * B[b]
    assert evaluate_channels(write, "mcfm-zjet", 33) == pytest.approx(expected)


def build_squared_ckm(c):
    squares = np.zeros((14, 14))
    for row, column in np.ndindex(3, 3):
        up, down = 6 + c * (2 * row + 2), 6 - c * (2 * column + 1)
        squares[up, down] = squares[down, up] = CKM[row, column] ** 2
    return squares


@pytest.mark.parametrize("key", ["CKM", "CKM2"])
@pytest.mark.parametrize(("name", "c"), [("mcfm-wp", 1), ("mcfm-wm", -1)])
def test_w_channels(name, c, key, write):
    squares = build_squared_ckm(c)
    evaluate = partial(
        evaluate_channels, write, **{key: build_vector((CKM if key == "CKM" else squares).ravel())}
    )
    pairs = [(a, b, squares[a + 6, b + 6]) for a in (-c, -3 * c) for b in (2 * c, 4 * c)]
    expected = [sum(k * A[a] * B[b] for a, b, k in pairs), sum(k * B[a] * A[b] for a, b, k in pairs)]
    for (f, g), sign in product([(A, B), (B, A)], [-c, c]):
        expected.append(g[0] * sum(squares[sign * q + 6].sum() * f[sign * q] for q in range(1, 6)))
    assert evaluate(name, 6) == pytest.approx(expected)
    assert evaluate(f"{name}jet", 7) == pytest.approx([*expected, A[0] * B[0]])

    k_cd, k_cs = CKM[1, :2] ** 2
    s_a, s_b = (k_cd * f[-c] + k_cs * f[-3 * c] for f in (A, B))
    t_a, t_b = (f[c] + f[2 * c] + f[3 * c] for f in (A, B))
    expected = [A[0] * s_b, s_a * B[0], A[0] * B[0], s_a * t_b, t_a * s_b, A[-2 * c] * s_b, s_a * B[-2 * c]]
    expected += [k_cd * A[-c] * B[-c] + k_cs * A[-3 * c] * B[-3 * c], A[-c] * B[-3 * c], A[-3 * c] * B[-c]]
    assert evaluate(f"{name}c", 10) == pytest.approx(expected)

    listed = build_combinations([[(2 * c, -3 * c), (2, 2)], [(0, 4 * c)], [(21, 21)]], c)
    expected = [0.09 * A[2 * c] * B[-3 * c], (CKM[1] ** 2).sum() * A[0] * B[4 * c], A[0] * B[0]]
    assert evaluate("w.config", 3, Combinations=listed) == pytest.approx(expected)


def test_listed_channels_accept_photons_and_repetitions(write):
    listed = {"Combinations": build_combinations([[(7, 0), (1, 22)], [(1, 7), (22, 21)], [(1, -1)]])}
    photon, quark = ((1, 22, 1), (22, 21, 1)), ((1, -1, 1),)
    for expected in ([photon, quark], [photon, photon, quark]):
        path = write(build_grid(build_subgrid([WEIGHTS] * len(expected))) | listed)
        assert [subgrid.channel for subgrid in decode_subgrids(path)] == expected


@pytest.mark.parametrize(("factors", "expected"), [([2, 3], [4, 3 / 4]), ([2, 3, 5], [5, 5 / 4])])
def test_corrections_apply_to_merged_or_stored_bins(factors, expected, pdf, write):
    grid = build_f0_grid(edges=(0, 1, 5), stored_count=3, corrected=1, normalised=0, events=10) | {
        "reference_internal": build_reference([0, 0.5, 1, 5]),
        "CombineBins": build_vector([2.5, 1.5]),
        "Corrections": build_arrays(factors, [7, 7]),
        "CorrectionLabels": build_strings("hadronisation", "electroweak"),
    }
    value = convolve_toy(pdf, 1)[:, None] / 10
    np.testing.assert_allclose(pr.predict(pdf, write(grid)), 7 * value * expected)
    np.testing.assert_allclose(pr.predict(pdf, write(grid), corrections="off"), value * [2, 1 / 4])


def test_short_state_is_normalised(pdf, write):
    path = write(build_f0_grid() | {"State": build_vector([1000, 1, 0, 2, 1])})
    np.testing.assert_allclose(pr.predict(pdf, path)[:, 0], convolve_toy(pdf, 2))


def test_sherpa_kind_varies_scales_only_at_lo(pdf, write):
    path = write(build_f0_grid(kind=2, orders=2))
    np.testing.assert_allclose(pr.predict(pdf, path)[:, 0], convolve_toy(pdf, 1) + convolve_toy(pdf, 2))
    np.testing.assert_allclose(pr.predict(pdf, path, orders="lo", xi_r=2)[:, 0], convolve_toy(pdf, 1, xi_r=2))
    for option in ("xi_r", "xi_f"):
        with pytest.raises(pr.InputError, match=f"`{option}` cannot be varied at NLO.*Sherpa.*`orders=lo`"):
            pr.predict(pdf, path, **{option: 2})


def test_incomplete_variations_are_rejected(pdf, write):
    with pytest.raises(pr.InputError, match=r"`xi_r` cannot be varied at NNNLO.*`orders=nnlo`"):
        pr.predict(pdf, write(build_f0_grid(orders=4)), xi_r=2)
    path = write(build_f0_grid(kind=1, orders=4) | {"weight[alpha-2][000]": build_subgrid([0 * WEIGHTS])})
    assert np.isfinite(pr.predict(pdf, path, xi_r=2)).all()
    with pytest.raises(pr.InputError, match=r"`xi_f` cannot be varied at NLO.*empty"):
        pr.predict(pdf, path, xi_f=2)


@pytest.mark.parametrize(
    "grid", [build_f0_grid(symmetrised=1), build_grid(build_subgrid([WEIGHTS], "f0", symmetrised=1))]
)
def test_symmetrised_grid_needs_equal_beams(grid, pdf, write, tmp_path):
    path, other_set = write(grid), toys.write_set(tmp_path / "Other")
    np.testing.assert_allclose(pr.predict(pdf, path)[:, 0], convolve_toy(pdf, 1))
    for keywords in ({"antiproton": True}, {"beams": [pdf, other_set]}):
        with pytest.raises(pr.InputError, match="symmetrised"):
            pr.predict(pdf, path, **keywords)


def test_inapplicable_options_are_rejected(pdf, write):
    path = write(build_grid(build_subgrid([WEIGHTS[..., :1]], dis=1)))
    with pytest.raises(pr.InputError, match=r"DIS grid.*remove `antiproton`"):
        pr.predict(pdf, path, antiproton=True)
    with pytest.raises(pr.InputError, match="stores no corrections"):
        pr.predict(pdf, path, corrections="on")


@pytest.mark.parametrize(
    "compress",
    [
        bytes,
        partial(compress_zlib, block_size=400),
        *(
            partial(uproot.compression.compress, compression=method(1))
            for method in (uproot.LZ4, uproot.LZMA, uproot.ZSTD)
        ),
    ],
)
def test_all_compressions_give_same_values(compress, pdf, write):
    np.testing.assert_allclose(pr.predict(pdf, write(build_f0_grid(), compress))[:, 0], convolve_toy(pdf, 1))


def test_gzipped_file_is_read(pdf, write, tmp_path):
    (path := tmp_path / "toy.root.gz").write_bytes(gzip.compress(write(build_f0_grid()).read_bytes()))
    np.testing.assert_allclose(pr.predict(pdf, path)[:, 0], convolve_toy(pdf, 1))


def test_file_name_suggests_antiproton_without_energy(tmp_path):
    assert "WRONG BEAMS" in pr.Grid(write_grid(tmp_path / "CDF_Z.root", build_grid())).notes[0]
    assert "WRONG BEAMS" not in pr.Grid(write_grid(tmp_path / "CDF_Z.root", build_grid(energy=7000))).notes[0]
