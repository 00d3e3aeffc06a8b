"""Each hadron of each grid gets its own set."""

import json
from pathlib import Path

import numpy as np
import pytest
from grid_toys import LEAD, PROTON, compute_luminosity, write_grid, write_scaled_set
from numpy.testing import assert_allclose

import pdfreweight as pr
from conftest import require_pineappl
from pdfreweight import _core

ALL = slice(None)


@pytest.fixture(autouse=True)
def proton(tmp_path, monkeypatch):
    require_pineappl()
    monkeypatch.chdir(tmp_path)
    return write_scaled_set(Path("Proton"), Particle=PROTON)


@pytest.fixture
def lead():
    return write_scaled_set(Path("Lead"), 0.7, Particle=LEAD)


@pytest.mark.parametrize(
    ("beams", "info"),
    [
        (["./Proton", "./Nucleus"], {"Particle": LEAD}),
        (["./Nucleus", "./Proton"], {"Particle": LEAD}),
        (["./Nucleus", "./Proton"], {"Particle": PROTON, "SetDesc": "'fit for nucleus (208, 82)'"}),
        (["./Proton", "./Nucleus"], {"Particle": PROTON}),
        (["./Proton", "./Nucleus"], {}),
    ],
)
def test_ratio_of_proton_lead_to_proton_proton(command, proton, beams, info):
    nucleus = write_scaled_set(Path("Nucleus"), 0.7, **info)
    grids = {"ppb": write_grid("ppb.lz4", [PROTON, LEAD]), "pp": write_grid("pp.lz4", [PROTON, PROTON])}
    expected = compute_luminosity(proton, nucleus, members=(0, ALL)) / compute_luminosity(proton, proton)[0]
    assert_allclose(pr.predict(nucleus, grids, observable="ppb / pp", beams=beams), expected)
    line = "predict --pdf ./Nucleus pp.lz4 ppb.lz4 --observable g2/g1 --out ratio.npy --beams"
    command(*line.split(), *beams)
    assert_allclose(np.load("ratio.npy"), expected)


def test_grids_with_one_hadron_share_the_beams(proton, lead):
    grids = [write_grid("a.lz4", [LEAD]), write_grid("p.lz4", [PROTON])]
    expected = lead.xf(21, [0.2, 0.02], 10) / proton.xf(21, [0.2, 0.02], 10)[0]
    assert_allclose(pr.predict(lead, grids, observable="g1 / g2", beams=[proton, lead]), expected)


def test_named_beams_separate_grids_that_both_declare_protons(proton, lead):
    grids = {name: write_grid(f"{name}.lz4", [PROTON, PROTON]) for name in ("ppb", "pp")}
    with pytest.raises(pr.InputError, match="do not depend on Lead.*NAME=SET"):
        pr.predict(lead, grids, observable="ppb / pp", beams=[proton, lead])
    expected = compute_luminosity(proton, lead, members=(0, ALL)) / compute_luminosity(proton, proton)[0]
    for beams in [proton, lead, "pp=./Proton"], ["ppb=./Proton", "ppb=./Lead", "pp=./Proton"]:
        assert_allclose(pr.predict(lead, grids, observable="ppb / pp", beams=beams), expected)
    with pytest.raises(pr.InputError, match="names the grid pbp"):
        pr.predict(lead, grids, beams=["pbp=./Lead"])


@pytest.mark.parametrize("hadrons", [[PROTON, 1000791970], [-211, LEAD], [2112]])
def test_hadron_without_matching_set_is_rejected(proton, lead, hadrons):
    varied = lead if hadrons[0] != PROTON else write_scaled_set(Path("Pion"), Particle=211)
    with pytest.raises(pr.InputError, match="Give a set for each of these hadrons"):
        pr.predict(varied, write_grid("g.lz4", hadrons), beams=[varied, lead])


@pytest.mark.parametrize("polarised", [(0,), (1,), (0, 1)])
@pytest.mark.parametrize("info", [{"SetDesc": "'Polarized PDFs'"}, {"Polarised": "true"}, {}])
def test_spin_asymmetry(proton, polarised, info):
    spin = write_scaled_set(Path("Spin"), 0.2, Particle=PROTON, **info)
    grids = [write_grid("a.lz4", [PROTON] * 2, polarised=polarised), write_grid("b.lz4", [PROTON] * 2)]
    sets = [spin if i in polarised else proton for i in (0, 1)]
    members = [ALL if i in polarised else 0 for i in (0, 1)]
    expected = compute_luminosity(*sets, members=members) / compute_luminosity(proton, proton)[0]
    beams = [proton, spin] if info or polarised != (0,) else [spin, proton]
    assert_allclose(pr.predict(spin, grids, observable="g1 / g2", beams=beams), expected)


def test_doubtful_polarisation_is_rejected(proton):
    grid = write_grid("a.lz4", [PROTON] * 2, polarised=[0])
    small = write_scaled_set(Path("Small"), 0.2, Particle=PROTON)
    with pytest.raises(pr.InputError, match="Polarised: true"):
        pr.predict(small, grid, beams=[proton, small])
    helicity = write_scaled_set(Path("NNPDFpol11_100"), 0.2, Particle=PROTON)
    with pytest.raises(pr.InputError, match=r"polarised 2212.*`beams`"):
        pr.predict(helicity, write_grid("b.lz4", [PROTON] * 2))


@pytest.mark.parametrize(("pid", "flavour"), [(-211, 1), (211, -1)])
def test_pion_without_particle_is_oriented_by_its_valence_quarks(proton, pid, flavour):
    negative_pion = write_scaled_set(Path("Meson"), np.array([0.01, 0.1, 0.01, 1]))
    grid = write_grid("g.lz4", [pid, PROTON], [[(1, 21, 1.0)]])
    expected = compute_luminosity(negative_pion, proton, (flavour, 21), (ALL, 0))
    assert_allclose(pr.predict(negative_pion, grid, beams=[negative_pion, proton]), expected)


@pytest.fixture
def nucleus_with_baseline():
    """Two members of its own, and four for those of `Proton`."""
    tolerance = {"ReweightFormat": 1, "ReweightDeltaChi2": [1] * 6, "ReweightOwnMembers": 2}
    return write_scaled_set(Path("Fit_proton_Pb208"), 0.7, 7, Particle=LEAD, **tolerance)


def test_baseline_members_move_both_beams(proton, nucleus_with_baseline):
    nucleus, grid = nucleus_with_baseline, write_grid("g.lz4", [PROTON, LEAD])
    expected = compute_luminosity(proton, nucleus, members=([0, 0, 0, 1, 2, 3, 4], ALL))
    assert_allclose(pr.predict(nucleus, grid, beams=[proton, nucleus]), expected)
    assert_allclose(pr.predict(proton, grid, beams=[nucleus, proton]), expected[[0, 3, 4, 5, 6]])
    unrelated = write_scaled_set(Path("Other"), Particle=PROTON)
    expected = compute_luminosity(unrelated, nucleus, members=(0, ALL))
    assert_allclose(pr.predict(nucleus, grid, beams=[unrelated, nucleus]), expected)


def test_mixed_members_mix_the_baseline_beam(proton, nucleus_with_baseline):
    nucleus, grid = nucleus_with_baseline, write_grid("g.lz4", [PROTON, LEAD])
    Path("data.csv").write_text("value,stat\n1,1\n2,1\n")
    model = pr.read_dataset("data.csv", grid, pdf=nucleus, beams=[proton, nucleus]).origin.grid_model
    mixed = nucleus._mix_members(np.array([[0, 0.25, 0, 0, 0.75, 0, 0]]))
    expected = compute_luminosity(proton._mix_members(np.array([[0.25, 0, 0.75, 0, 0]])), mixed)
    assert_allclose(model.predict(mixed), expected)


def test_each_beam_is_loaded_once_and_recorded(monkeypatch, proton, lead):
    grids = [write_grid(f"{i}.lz4", [PROTON, LEAD]) for i in range(3)]
    Path("data.csv").write_text("value,stat\n" + "1,1\n" * 6)
    loaded_names, load_set = [], _core.PDFSet
    monkeypatch.setattr(
        _core, "PDFSet", lambda info, run: loaded_names.append(info.name) or load_set(info, run)
    )
    dataset = pr.read_dataset("data.csv", grids, pdf=lead, beams=["./Proton", "./Lead"])
    assert loaded_names == ["Proton"]
    assert [file.path for file in dataset.origin.other_files] == [str(proton.path)]


@pytest.mark.parametrize("data", ["data.csv", "pseudodata --relative-error 0.1"])
def test_output_does_not_replace_beam_set(command, lead, data):
    write_scaled_set(Path("out/Beam"), Particle=PROTON)
    write_grid("g.lz4", [PROTON, LEAD])
    Path("data.csv").write_text("value,stat\n1000,1000\n1000,1000\n")
    line = (
        f"profile --pdf ./Lead --delta-chi2 1 --data {data} --theory g.lz4 --beams out/Beam ./Lead --out out"
    )
    assert "is an input" in command(*line.split(), "--name", "Beam", "--overwrite", status=2)
    command(*line.split())
    assert "out/Beam" in json.dumps(json.loads(Path("out/result.json").read_text())["inputs"])


def test_beams_without_varied_set_are_rejected(command, proton, lead):
    grid = write_grid("g.lz4", [PROTON, PROTON])
    with pytest.raises(pr.InputError, match="do not depend on Lead"):
        pr.Grid(grid).predict(lead, beams=[proton, proton])
    line = "predict --pdf ./Lead g.lz4 --beams ./Proton --out p.csv"
    assert "--beams" in command(*line.split(), status=2)


@pytest.mark.parametrize("optimisation_count", [1, 2])
@pytest.mark.parametrize("channels", [[[(21, 21, 1.0)]], [[(2, 21, 1.0)], [(21, 2, 1.0)], [(21, 21, 1.0)]]])
def test_symmetrised_grid_takes_only_equal_beams(proton, lead, channels, optimisation_count):
    from test_grids import make_empty_grid

    grid = make_empty_grid([PROTON] * 2, channels, [(0, 2, 0, 0, 0)])
    for channel in range(len(channels)):
        grid.fill_array(0, [0.5, 0.5], channel, [[100, 0.3, 0.002], [200, 0.002, 0.3]], [1.0, 2.0])
    grid.write_lz4("full.lz4")
    for _ in range(optimisation_count):
        grid.optimize()
    grid.write_lz4("folded.lz4")
    assert pr.predict(lead, "full.lz4", beams=[proton, lead])[:, 0].all()
    assert_allclose(*(pr.predict(lead, file, beams=[lead, lead]) for file in ("folded.lz4", "full.lz4")))
    for beams in [proton, lead], [lead, (lead, [0] * 5)]:
        with pytest.raises(pr.InputError, match="symmetrised"):
            pr.predict(lead, "folded.lz4", beams=beams)
