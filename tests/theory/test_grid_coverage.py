"""What a grid or a set lacks is detected."""

import json
from pathlib import Path

import numpy as np
import pytest
from grid_toys import PROTON, compute_luminosity, write_grid, write_scaled_set
from numpy.testing import assert_allclose

import pdfreweight as pr
import toys
from conftest import require_pineappl
from pdfreweight.theory import convolution
from pdfreweight.theory.lz4_size import bound_decompressed_size

PROTONS = [PROTON, PROTON]
PROFILE = "profile --pdf ./Toy --delta-chi2 1 --data data.csv --out out --theory"


@pytest.fixture(autouse=True)
def pdf(tmp_path, monkeypatch):
    require_pineappl()
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text("value,stat\n1000,1000\n2000,1000\n")
    return pr.PDFSet(toys.write_set(tmp_path / "Toy"))


@pytest.mark.parametrize(("pair", "name"), [((22, 22), "photon"), ((5, 21), "ids 5"), ((21, 6), "ids 6")])
def test_missing_flavour(command, pdf, pair, name):
    grids = [write_grid("missing.lz4", PROTONS, [[(*pair, 1.0)]]), write_grid("gg.lz4", PROTONS)]
    assert name in command(*PROFILE.split(), grids[0], status=2)
    for observable in None, "g1 / g2", "g2 / g1":
        with pytest.raises(pr.InputError, match=f"point 1 cannot be predicted.*{name}"):
            pr.predict(pdf, grids, observable=observable)
    dataset = pr.read_dataset("data.csv", grids, pdf=pdf, observable="g1 + g2")
    assert_allclose(dataset.predictions, compute_luminosity(pdf, pdf))
    assert name in " ".join(dataset.notes)


def test_flavour_that_is_listed_but_zero_counts_as_missing():
    without_up = write_scaled_set(Path("NoUp"), np.array([1, 1, 0, 1]))
    with pytest.raises(pr.InputError, match="NoUp lacks the flavours with the PDG ids 2,"):
        pr.predict(without_up, write_grid("g.lz4", PROTONS, [[(2, 21, 1.0)]]))


@pytest.mark.parametrize(("scale", "options"), [(0.7, {}), (3000, {}), (1.5, {"xi_f": 0.5})])
def test_scale_outside_set_range(pdf, scale, options):
    grid = write_grid("g.lz4", [PROTON], scales=(10, scale))
    with pytest.raises(pr.InputError, match=r"100% of the prediction for point 2 is extrapolated.*Toy"):
        pr.predict(pdf, grid, **options)
    x, q = np.array([0.2, 0.02]), options.get("xi_f", 1) * np.array([10, scale])
    assert_allclose(pr.predict(pdf, grid, extrapolate=True, **options), pdf.xf(21, x, q) / x)


def test_x_below_range_of_fixed_beam(pdf):
    short = pr.PDFSet(toys.write_set(Path("Short"), x=(0.015, 0.1, 0.3, 0.6, 1.0)))
    with pytest.raises(
        pr.InputError, match=r"point 1 is extrapolated outside the range of Short \(x >= 0.015"
    ):
        pr.predict(pdf, write_grid("g.lz4", PROTONS), beams=[pdf, short])


def test_extrapolated_point_can_be_cut_or_accepted(command):
    line = [*PROFILE.split(), write_grid("g.lz4", [PROTON], scales=(10, 0.7))]
    assert "--extrapolate" in command(*line, status=2)
    command(*line, "--cut", "point == 1")
    command(*line, "--extrapolate", "--overwrite")
    assert "are extrapolated" in " ".join(json.loads(Path("out/result.json").read_text())["verdict"]["notes"])


NNLO_JETS = [(2, 0, 0, 0), (3, 0, 0, 0), (3, 0, 1, 0), (3, 0, 0, 1), (4, 0, 0, 0), (4, 0, 1, 0), (4, 0, 2, 0)]
NNLO_LOGS = [(4, 0, 0, 1), (4, 0, 0, 2)]


@pytest.mark.parametrize(
    ("orders", "accepted", "rejected"),
    [
        (NNLO_JETS, {"xi_r": 2}, {"xi_f": 2}),
        (NNLO_JETS, {"xi_f": 2, "orders": "nlo"}, {"xi_f": 2, "orders": "as4a0"}),
        (NNLO_JETS + NNLO_LOGS, {"xi_f": 2}, {"xi_f": 2, "xi_r": 2}),
        ([(2, 0, 0, 0), (3, 0, 0, 0), (3, 0, 0, 1)], {"xi_f": 0.5}, {"xi_r": 0.5}),
        ([(0, 2, 0, 0), (0, 3, 0, 0)], {"xi_r": 2}, {"xi_f": 2}),
    ],
)
def test_scale_variation_needs_its_logarithms(pdf, orders, accepted, rejected):
    grid = write_grid("g.lz4", PROTONS, orders=orders)
    assert pr.predict(pdf, grid, **accepted).all()
    with pytest.raises(pr.InputError, match="no terms for scale variations with ln"):
        pr.predict(pdf, grid, **rejected)


def test_alpha_s_is_not_fitted_with_fk_table(command):
    members = {5: {"header": "AlphaS_MZ: 0.117"}, 6: {"header": "AlphaS_MZ: 0.119"}}
    pdf = pr.PDFSet(toys.write_set(Path("As"), 7, {"ErrorType": "hessian+as", "AlphaS_MZ": 0.118}, members))
    table = write_grid("fk.lz4", PROTONS, orders=[(0, 0, 0, 0)], scales=(1.65, 1.65))
    command("predict", "--pdf", "./As", table, "--out", "fk.csv")
    for theory in table, "fk.csv":
        line = PROFILE.replace("Toy", "As").split()
        assert "FK table" in command(*line, theory, "--fit-alpha-s", status=2)
    dataset = pr.read_dataset(
        "data.csv", [table, write_grid("g.lz4", PROTONS)], pdf=pdf, observable="g1 + g2"
    )
    with pytest.raises(pr.InputError, match="FK table"):
        pr.profile(pdf.prior(1), dataset, parameters=[pr.Parameter.alpha_s(pdf)])


@pytest.mark.parametrize("hadrons", [[PROTON], [PROTON, PROTON], [PROTON, -PROTON]])
def test_two_scales_with_channel_that_sums_to_zero(pdf, hadrons):
    from test_grids import make_empty_grid

    forms = ("Scale", 0), ("Scale", 1)
    grid = make_empty_grid(hadrons, [[(1, 21, 1.0), (-1, 21, -1.0)]], [(1, 1, 0, 0, 0)], "Pdg", 2, forms)
    grid.fill(0, 0.5, 0, [50, 5000, 0.1, 0.02][: 2 + len(hadrons)], 1.0)
    grid.write_lz4("g.lz4")
    pdfs = [lambda pid, x, q2: float(pdf.xf(pid, x, q2**0.5)[0])] * len(hadrons)
    expected = grid.convolve(grid.convolutions, pdfs, lambda q2: float(pdf.alpha_s(q2**0.5)[0]))
    assert_allclose(pr.predict(pdf, "g.lz4")[0], expected, rtol=1e-9)


def test_batches_of_subgrids_add_up(monkeypatch, pdf):
    grid = write_grid("g.lz4", PROTONS, orders=NNLO_JETS)
    expected = pr.predict(pdf, grid, xi_r=2)
    monkeypatch.setattr(convolution, "MAX_BATCH_BYTES", 10)
    assert_allclose(pr.predict(pdf, grid, xi_r=2), expected)


def test_decompressed_size_is_limited(command):
    from pineappl.grid import Grid

    Grid.read(write_grid("g.lz4", PROTONS)).write("plain")
    assert 0 <= bound_decompressed_size("g.lz4", 2**31) - Path("plain").stat().st_size < 2**22
    # Each block is a literal and one match, which expand to 4 MiB.
    block = b"\x1f\0\1\0" + b"\xff" * 16448 + b"\x27\x50\0\0\0\0\0"
    frame = b"\x04\x22\x4d\x18\x60\x70\x73" + (len(block).to_bytes(4, "little") + block) * 520 + bytes(4)
    Path("large.lz4").write_bytes(frame)
    assert "decompressed grid exceeds the limit" in command("info", "large.lz4", status=2)
