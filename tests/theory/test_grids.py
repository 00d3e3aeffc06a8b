"""Convolutions against PineAPPL's own, with the real LHAPDF."""

import copy
import json
import pickle
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import pdfreweight as pr
from conftest import require_pineappl

if find_spec("pineappl"):
    from pineappl import boc
    from pineappl.convolutions import Conv, ConvType
    from pineappl.fk_table import FkTable
    from pineappl.grid import Grid
    from pineappl.interpolation import Interp, MappingMethod, ReweightingMethod
    from pineappl.pids import PidBasis
    from pineappl.subgrid import ImportSubgridV1

ORDERS = [(1, 1, 0, 0, 0), (2, 1, 0, 0, 0), (2, 1, 1, 0, 0), (2, 1, 0, 1, 0), (1, 2, 0, 0, 0)]
ONE_SCALE = ("Scale", 0), ("Scale", 0)


@pytest.fixture(scope="module", autouse=True)
def _require_pineappl():
    require_pineappl()


def make_convolution(pid):
    return Conv(ConvType(False, False), pid)


def make_empty_grid(hadrons, channels, orders, basis="Pdg", scale_count=1, forms=ONE_SCALE):
    scale = Interp(10, 1e6, 12, 3, ReweightingMethod.NoReweight, MappingMethod.ApplGridH0)
    x = Interp(1e-5, 1, 14, 3, ReweightingMethod.ApplGridX, MappingMethod.ApplGridF2)
    return Grid(
        getattr(PidBasis, basis),
        [
            boc.Channel([(list(ids[: len(hadrons)]), factor) for *ids, factor in channel])
            for channel in channels
        ],
        [boc.Order(*order) for order in orders],
        boc.BinsWithFillLimits.from_fill_limits([0, 1, 3, 3.5]),
        [make_convolution(pid) for pid in hadrons],
        [scale] * scale_count + [x] * len(hadrons),
        [*map(boc.Kinematics.Scale, range(scale_count)), *map(boc.Kinematics.X, range(len(hadrons)))],
        boc.Scales(
            *(getattr(boc.ScaleFuncForm, name)(*indices) for name, *indices in (*forms, ("NoScale", 0)))
        ),
    )


def write_filled_grid(path, hadrons=(2212, 2212), seed=0, scale_count=1, **options):
    generator = np.random.default_rng(seed)
    channels = [[(2, -1, 1.0), (4, -3, 0.5), (2, -3, 0.1)], [(21, 2, 2.0), (21, -2, 1.0), (1, 21, 1.0)]]
    grid = make_empty_grid(hadrons, channels, ORDERS, scale_count=scale_count, **options)
    for _ in range(150):
        point = [
            *10 ** generator.uniform(1.5, 3, scale_count),
            *10 ** generator.uniform(-3.5, -0.4, len(hadrons)),
        ]
        grid.fill(
            int(generator.integers(5)),
            generator.uniform(0, 3.5),
            int(generator.integers(2)),
            point,
            generator.uniform(),
        )
    if seed % 2:
        grid.optimize()
    grid.write_lz4(str(path))
    return path


def convolve_with_pineappl(path, beams, mask=(), xi=(1, 1)):
    """`beams` has the members of each beam, which are protons; alpha_s is the first one's."""
    grid = Grid.read(str(path))
    protons = [
        make_convolution(2212 if convolution.pid == -2212 else convolution.pid)
        for convolution in grid.convolutions
    ]
    return np.array(
        [
            grid.convolve(
                protons,
                [member.xfxQ2 for member in members],
                members[0].alphasQ2,
                np.array(mask, bool),
                xi=[(*xi, 1)],
            )
            for members in zip(*beams, strict=True)
        ]
    )


@pytest.fixture(scope="module")
def ct14(real_sets, lhapdf):
    return pr.PDFSet("CT14nlo"), lhapdf.mkPDFs("CT14nlo")


@pytest.fixture(scope="module")
def atlas(cases):
    case = cases / "atlas-w-7tev-2011-pineappl_CT14nlo"
    return case, [case / "original" / f"ATLAS_{boson}_7TEV.pineappl.lz4" for boson in ("WP", "WM")]


@pytest.mark.parametrize(("orders", "xi"), [(None, (1, 1)), ("nlo", (2, 0.5))])
def test_published_grids_match_pineappl(atlas, ct14, orders, xi):
    pdf, members = ct14
    for file in atlas[1]:
        mask = boc.Order.create_mask(Grid.read(str(file)).orders(), 2, 0, True) if orders else []
        actual = pr.predict(pdf, file, orders=orders, xi_r=xi[0], xi_f=xi[1])
        assert_allclose(actual[::4], convolve_with_pineappl(file, [members[::4]] * 2, mask, xi), rtol=1e-10)


def test_commands_accept_grids(command, atlas, real_sets, tmp_path):
    case, files = atlas
    command("predict", "--pdf", "CT14nlo", *files, "--orders", "nlo", "--out", tmp_path / "p.csv")
    actual, expected = (
        np.loadtxt(file, delimiter=",", skiprows=1) for file in (tmp_path / "p.csv", case / "predictions.csv")
    )
    assert_allclose(actual, expected, rtol=1e-8)
    assert "--overwrite" in command(
        "predict", "--pdf", "CT14nlo", *files, "--out", tmp_path / "p.csv", status=2
    )
    command(
        "profile",
        "--pdf",
        "CT14nlo",
        "--data",
        case / "data.csv",
        "--theory",
        *files,
        "--orders",
        "nlo",
        "--out",
        tmp_path,
    )
    assert json.loads((tmp_path / "result.json").read_text())["chi2_before"] == pytest.approx(
        130.68, abs=0.005
    )
    assert json.loads(command("info", files[0], "--json"))["orders"] == ["as0a2", "as1a2", "as0a3"]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("hadrons", [(2212,), (-2212,), (2212, 2212), (2212, -2212)])
def test_hadrons_orders_and_scales(tmp_path, ct14, hadrons, seed):
    (pdf, members), file = ct14, write_filled_grid(tmp_path / "g.lz4", hadrons, seed)
    beams, grid = [members[:3]] * len(hadrons), pr.Grid(file)
    assert_allclose(
        grid.predict(pdf, xi_r=0.5, xi_f=2)[:3], convolve_with_pineappl(file, beams, xi=(0.5, 2)), rtol=1e-10
    )
    assert_allclose(
        grid.predict(pdf, orders="as1a2, as1a1")[:3],
        convolve_with_pineappl(file, beams, [1, 0, 0, 0, 1]),
        rtol=1e-10,
    )


@pytest.mark.parametrize(
    "forms", [(("Scale", 1), ("Scale", 0)), (("QuadraticSum", 0, 1), ("ScaleMax", 0, 1))]
)
def test_two_scale_variables(tmp_path, ct14, forms):
    (pdf, members), file = ct14, write_filled_grid(tmp_path / "g.lz4", scale_count=2, forms=forms)
    assert_allclose(pr.predict(pdf, file)[:2], convolve_with_pineappl(file, [members[:2]] * 2), rtol=1e-10)


def test_proton_on_lead(tmp_path, ct14, lhapdf):
    (proton, members), name = ct14, "EPPS21nlo_CT18Anlo_Pb208"
    lead, file = pr.PDFSet(name), write_filled_grid(tmp_path / "g.lz4", (1000822080, 2212))
    nuclear = [lhapdf.mkPDF(name, member) for member in (0, 5, 60)]
    with pytest.raises(pr.InputError, match="`beams`"):
        pr.predict(lead, file)
    with_fixed_proton = pr.predict(lead, file, beams=[name, "CT14nlo"])
    assert_allclose(
        with_fixed_proton[[0, 5, 60]], convolve_with_pineappl(file, [nuclear, [members[0]] * 3]), rtol=1e-10
    )
    with_varied_proton = pr.predict(
        lead, file, beams=[lead, (proton, [12 * (member == 60) for member in range(107)])]
    )
    assert_allclose(
        with_varied_proton[[60]], convolve_with_pineappl(file, [nuclear[2:], [members[12]]]), rtol=1e-10
    )


@pytest.mark.parametrize("n_hadrons", [1, 2])
def test_fk_table_in_the_evolution_basis(tmp_path, ct14, n_hadrons):
    (pdf, members), generator, x = ct14, np.random.default_rng(0), np.geomspace(1e-4, 1, 9)
    channels = [[(100, 21, 1.0)], [(203, 108, 1.0)], [(21, 200, 1.0)]]
    grid = make_empty_grid([2212] * n_hadrons, channels, [(0, 0, 0, 0, 0)], "Evol")
    for bin_index, channel in np.ndindex(3, 3):
        weights = ImportSubgridV1(
            generator.uniform(size=(1, *[9] * n_hadrons)), [[1.65**2], *[x] * n_hadrons]
        )
        grid.set_subgrid(0, bin_index, channel, weights.into())
    table = FkTable(grid)
    table.write_lz4(str(tmp_path / "fk.lz4"))
    expected = table.convolve(table.convolutions, [members[7].xfxQ2] * n_hadrons)
    assert_allclose(pr.predict(pdf, tmp_path / "fk.lz4")[7], expected, rtol=1e-10)
    with pytest.raises(pr.InputError, match="no terms for scale variations"):
        pr.predict(pdf, tmp_path / "fk.lz4", xi_f=2)


def test_observables_of_several_grids(tmp_path, ct14):
    pdf, files = ct14[0], {name: write_filled_grid(tmp_path / name, seed=i) for i, name in enumerate("ab")}
    a, b = (pr.predict(pdf, file) for file in files.values())
    (tmp_path / "k.txt").write_text("0 1 1.1\n1 3 1.2\n3 3.5 1.3\n")
    assert_allclose(pr.predict(pdf, files), np.hstack([a, b]))
    assert_allclose(pr.predict(pdf, [*files.values()], observable="(g1 - g2) / (g1 + g2)"), (a - b) / (a + b))
    assert_allclose(
        pr.predict(pdf, files, observable="1 - 2 * a / -b", k_factors=tmp_path / "k.txt"),
        (1 + 2 * a / b) * [1.1, 1.2, 1.3],
    )
    total = ((a + b) @ [1, 2, 0.5])[:, None]
    joined = pr.predict(pdf, files, observable="join(normalise(a + b), integral(a + b))", theory_scale=3)
    assert_allclose(joined, 3 * np.hstack([(a + b) / total, total]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"orders": "nnlo"}, "lacks the order as3a1"),
        ({"observable": "g1 / (g1 - g1)"}, "not finite"),
        ({"observable": "g2"}, "'g2' is not known"),
        ({"observable": "normalize(g1)"}, "did you mean 'normalise'"),
        ({"observable": "__import__('os').getcwd()"}, "not allowed"),
        ({"observable": "9**9**9"}, "must be arithmetic on g1"),
        ({"k_factors": [1, 2]}, "2 K factors for 3"),
        ({"xi_r": 0}, "must be positive"),
    ],
)
def test_invalid_option_is_rejected(tmp_path, ct14, options, message):
    with pytest.raises(pr.InputError, match=message):
        pr.predict(ct14[0], write_filled_grid(tmp_path / "g.lz4"), **options)


def test_truncated_grid_is_rejected_without_stderr_output(tmp_path, capfd):
    file = write_filled_grid(tmp_path / "g.lz4")
    file.write_bytes(file.read_bytes()[:500])
    with pytest.raises(pr.InputError, match="PineAPPL grid is truncated"):
        pr.Grid(file)
    assert capfd.readouterr().err == ""


def test_grid_pickles_by_absolute_path(tmp_path, monkeypatch, ct14):
    write_filled_grid(tmp_path / "g.lz4")
    monkeypatch.chdir(tmp_path)
    grid = pr.Grid("g.lz4")
    expected = grid.predict(ct14[0])
    monkeypatch.chdir(tmp_path.parent)
    for grid_copy in pickle.loads(pickle.dumps(grid)), copy.deepcopy(grid):
        assert_array_equal(grid_copy.predict(ct14[0]), expected)


def test_predict_returns_writable_array(tmp_path, ct14):
    assert pr.predict(ct14[0], write_filled_grid(tmp_path / "g.lz4")).flags.writeable


def test_grid_model_of_unpickled_dataset_applies_options_and_cuts(tmp_path, monkeypatch, ct14):
    pdf, other_set = ct14[0], pr.PDFSet("CT18NNLO")
    monkeypatch.chdir(tmp_path)
    grid_path = write_filled_grid(tmp_path / "g.lz4")
    (tmp_path / "data.csv").write_text("value,uncorrelated\n1,1\n2,1\n3,1\n")
    options = {"observable": "normalise(g1)", "orders": "nlo", "k_factors": np.array([1.0, 2, 3])}
    dataset = pr.read_dataset("data.csv", "g.lz4", pdf=pdf, cuts="point > 1", beams=[pdf, pdf], **options)
    assert json.loads(json.dumps(dataset.origin.options))["beams"] == [str(pdf.path)] * 2
    expected = pr.predict(other_set, grid_path, **options)[:, 1:]
    serialised = pickle.dumps(dataset)
    monkeypatch.chdir(tmp_path.parent)
    model = pickle.loads(serialised).origin.grid_model
    assert model.pdf.path == pdf.path
    assert_array_equal(model.predict(pdf), dataset.predictions)
    assert_array_equal(model.predict(other_set), expected)
    grid_path.unlink()
    assert_array_equal(pickle.loads(serialised).predictions, dataset.predictions)
