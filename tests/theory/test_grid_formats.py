"""The features of the convolution that do not depend on the format, on APPLgrid and fastNLO files."""

import json
import os
import pickle
import shutil
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from conftest import require_pineappl
from pdfreweight.model.predictions import SCALE_FACTORS
from pdfreweight.theory import grid_file
from pdfreweight.theory.predictions import read_theory
from theory.grid_toys import compute_luminosity, write_grid, write_scaled_set

APPLGRID, FASTNLO = "appl-lhcb-wplus", "fnlo-cms-jets"
LEAD = "EPPS21nlo_CT18Anlo_Pb208"


class Case:
    def __init__(self, directory):
        self.expected = json.loads((directory / "expected.json").read_text())
        self.path = directory / self.expected["file"]

    def get_values(self, **conditions):
        """The library's result for the first entry that meets `conditions`; by default the central one."""
        conditions = {"member": 0, "xi_r": 1, "xi_f": 1, "options": {}} | conditions
        return np.array(
            next(entry for entry in self.expected["results"] if conditions.items() <= entry.items())["values"]
        )


@pytest.fixture
def load_case(shared):
    return lambda name: Case(shared / "grids" / name)


@pytest.fixture(params=[APPLGRID, FASTNLO])
def case(request, load_case):
    return load_case(request.param)


@pytest.fixture(scope="module")
def ct18(real_sets):
    return pr.PDFSet("CT18NNLO")


@pytest.fixture
def read_log(monkeypatch):
    """For each reading of a grid, the number of earlier operators that are still in memory."""
    read_operator, live_operators, live_counts = grid_file.read_operator, weakref.WeakSet(), []

    def read_and_count(path, options):
        live_counts.append(len(live_operators))
        live_operators.add(operator := read_operator(path, options))
        return operator

    monkeypatch.setattr(grid_file, "read_operator", read_and_count)
    return live_counts


def write_data(path, values, relative_error=0.01):
    columns = np.column_stack([values, relative_error * np.abs(values)])
    np.savetxt(path, columns, delimiter=",", header="value,uncorrelated", comments="")
    return path


def test_orders_and_scale_factors_match_library(case, ct18):
    grid = pr.Grid(case.path)
    for order, xi_r, xi_f, rtol in (
        ("lo", 1, 1, 1e-8),
        ("nlo", 0.5, 1, 1e-8),
        ("nlo", 2, 2, 1e-3),
        ("nlo", 1, 1, 1e-8),
    ):
        values = grid.predict(ct18, orders=order, xi_r=xi_r, xi_f=xi_f)[0]
        assert_allclose(values, case.get_values(order=order, xi_r=xi_r, xi_f=xi_f), rtol=rtol)
    with pytest.raises(pr.InputError, match="lacks the order"):
        grid.predict(ct18, orders="nnlo")


@pytest.mark.parametrize("name", ["appl-invented-pp-nnlo", "fnlo-lhec-jets-nnlo"])
def test_orders_add_up_to_nnlo(load_case, ct18, name):
    case = load_case(name)
    grid = pr.Grid(case.path)
    total = grid.predict(ct18, orders="nlo") + grid.predict(ct18, orders=grid.orders[2])
    assert_allclose(total, grid.predict(ct18, orders="nnlo"), rtol=1e-10)
    assert_allclose(total[0], case.get_values(order="nnlo"), rtol=1e-8)


def test_applgrid_takes_proton_and_lead_in_listed_order(load_case, ct18):
    case, lead = load_case("appl-cms-wminus-ppb"), pr.PDFSet(LEAD)
    expected = case.get_values(options={"second_beam": f"{LEAD}/0"})
    predictions = read_theory(case.path, ct18, beams=[ct18, lead])
    assert_allclose(predictions.values[0], expected, rtol=1e-8)
    assert f"the first beam is CT18NNLO and the second is {LEAD}" in " ".join(predictions.notes)
    grid = pr.Grid(case.path)
    assert np.abs(grid.predict(ct18, beams=[lead, ct18])[0] / expected - 1).max() > 0.1
    with pytest.raises(pr.InputError, match=r"assumed to be for the hadrons.*`beams`"):
        grid.predict(lead)
    with pytest.raises(pr.InputError, match="`antiproton` needs a proton's set"):
        pr.predict(ct18, case.path, beams=[ct18, lead], antiproton=True)
    with pytest.raises(pr.InputError, match="symmetrised"):
        pr.predict(ct18, load_case(FASTNLO).path, beams=[ct18, lead])


def test_listed_antiproton_set_is_not_conjugated_for_applgrid(load_case, tmp_path):
    path = load_case(APPLGRID).path
    proton = write_scaled_set(tmp_path / "Proton", [1, 2, 3, 1], Particle=2212)
    antiproton = write_scaled_set(tmp_path / "Antiproton", [1, 2, 3, 1], Particle=-2212)
    expected = pr.predict(proton, path, extrapolate=True)[0]
    for is_antiproton in (False, True):
        values = pr.predict(
            proton, path, beams=[proton, antiproton], antiproton=is_antiproton, extrapolate=True
        )
        assert_allclose(values[0], expected, rtol=1e-12)


def test_observable_combines_formats_with_k_factors(load_case, ct18, tmp_path):
    require_pineappl()
    applgrid, fastnlo = load_case(APPLGRID), load_case(FASTNLO)
    files = {"a": applgrid.path, "f": fastnlo.path, "p": write_grid(tmp_path / "toy.lz4", (2212, 2212))}
    k_factors = np.linspace(1, 2, 6)
    np.savetxt(tmp_path / "k.txt", k_factors)
    values = pr.predict(
        ct18, files, observable="join(f / integral(a), p)", k_factors=tmp_path / "k.txt", threshold=True
    )
    ratios = fastnlo.get_values(options={"threshold": True}) / (
        applgrid.get_values() @ applgrid.expected["bin_sizes"]
    )
    assert_allclose(values[0], k_factors * [*ratios, *compute_luminosity(ct18, ct18)[0]], rtol=1e-8)


@pytest.mark.parametrize(
    ("name", "option"),
    [(APPLGRID, {"threshold": True}), (APPLGRID, {"mu_r": "s1"}), (FASTNLO, {"antiproton": True})],
)
def test_option_of_other_format_is_rejected(load_case, ct18, name, option):
    path, message = load_case(name).path, f"`{next(iter(option))}` does not apply to the format"
    with pytest.raises(pr.InputError, match=message):
        pr.predict(ct18, path, **option)
    with pytest.raises(pr.InputError, match=message):
        pr.Grid(path, **option)


@pytest.mark.parametrize(
    ("name", "option", "library_options"),
    [
        ("appl-tevatron-ttbar", {"antiproton": True}, {"conjugate_second_beam": True}),
        (FASTNLO, {"corrections": "on"}, {"corrections": True}),
        ("fnlo-cms-dijet-chi", {"normalise": True}, {"normalised": True}),
    ],
)
def test_pickles_keep_reader_options(load_case, ct18, tmp_path, name, option, library_options):
    case = load_case(name)
    expected = case.get_values(options=library_options)
    grid = pickle.loads(pickle.dumps(pr.Grid(case.path, **option)))
    assert_allclose(grid.predict(ct18)[0], expected, rtol=1e-8)
    data_file = write_data(tmp_path / "data.csv", expected)
    serialised = pickle.dumps(pr.read_dataset(data_file, case.path, pdf=ct18, **option))
    assert len(serialised) < 20_000
    assert_allclose(pickle.loads(serialised).origin.grid_model.predict(ct18)[0], expected, rtol=1e-8)


def test_exact_chi2_matches_predictions_of_written_set(case, ct18, tmp_path, read_log):
    values = 1.04 * case.get_values()
    data = pr.read_dataset(write_data(tmp_path / "data.csv", values), case.path, pdf=ct18)
    result = pr.profile(ct18.prior(1), data, exact=True)
    assert len(read_log) == 2
    result.write(ct18, tmp_path / "New")
    pulls = (pr.predict(pr.PDFSet(tmp_path / "New"), case.path)[0] - values) / (0.01 * values)
    assert result.chi2_after == pytest.approx(pulls @ pulls, abs=1e-3)
    assert abs(pr.profile(ct18.prior(1), data).chi2_after - pulls @ pulls) > 1e-3


def test_alpha_s_is_recovered_from_grid(case, real_sets, command, tmp_path):
    pdf = pr.PDFSet("PDF4LHC21_40_pdfas")
    members = pr.predict(pdf, case.path)
    values = members[0] + (members[42] - members[41]) / 2  # member 42 without the offset shared with 41
    data_file = write_data(tmp_path / "data.csv", values, 1e-3)
    inputs = ["--pdf", pdf.name, "--delta-chi2", 1, "--data", data_file, "--theory", case.path]
    command("profile", *inputs, "--fit-alpha-s", "--out", tmp_path / "out")
    assert pr.load(tmp_path / "out").parameters["alpha_s"].value == pytest.approx(0.119, abs=1e-6)


def test_assumptions_reach_every_output(case, real_sets, command, tmp_path):
    notes = pr.Grid(case.path).notes
    note = notes[0].split("`")[0]
    data_file = write_data(tmp_path / "data.csv", case.get_values())
    inputs = ["--pdf", "CT18NNLO", "--delta-chi2", 1, "--data", data_file, "--theory", case.path]
    outputs = [
        command("profile", *inputs, "--out", tmp_path / "out"),
        (tmp_path / "out" / "result.json").read_text(),
        command("predict", "--pdf", "CT18NNLO", case.path, "--out", tmp_path / "predictions.csv"),
        command("info", case.path),
    ]
    assert [note in " ".join(output.split()) for output in outputs] == 4 * [True]
    description = json.loads(command("info", case.path, "--json"))
    assert description["kind"].lower() == f"{case.expected['format']} grid"
    assert (description["n_data"], len(description["notes"])) == (len(case.get_values()), len(notes))


def test_scale_variations_need_one_reading(load_case, ct18, read_log):
    path = load_case(APPLGRID).path
    variations = read_theory(path, ct18, theory_errors="scales", xi_r=1.5).scale_variations
    assert len(read_log) == 1
    grid = pr.Grid(path)
    expected = [grid.predict(ct18, xi_r=1.5 * xi_r, xi_f=xi_f)[0] for xi_r, xi_f in SCALE_FACTORS]
    assert_allclose(variations, expected, rtol=1e-12)
    with pytest.raises(pr.InputError, match="give a table as `scale_variations`"):
        read_theory(load_case("fnlo-h1-jets-fixed").path, ct18, theory_errors="scales")


def test_grids_are_read_once_and_released(case, ct18, read_log):
    pr.predict(ct18, 4 * [case.path], beams=["CT18NNLO"])
    assert read_log == [0, 0, 0, 0]


def test_changed_grid_is_rejected_in_exact_mode(load_case, ct18, tmp_path):
    case = load_case(APPLGRID)
    path = shutil.copy(case.path, tmp_path)
    data = pr.read_dataset(write_data(tmp_path / "data.csv", case.get_values()), path, pdf=ct18)
    os.utime(path, (0, 0))
    with pytest.raises(pr.InputError, match="has changed since"):
        pr.profile(ct18.prior(1), data, exact=True)


def test_datasets_share_set_of_beam_until_it_changes(load_case, ct18, tmp_path):
    case, directory = load_case(APPLGRID), tmp_path / "Beam"
    data_file = write_data(tmp_path / "data.csv", case.get_values())

    def read_beam_set():
        data = pr.read_dataset(data_file, case.path, pdf=ct18, beams=[ct18, directory], extrapolate=True)
        return data.origin.grid_model.beams["g1"][1].fixed_set

    write_scaled_set(directory)
    first = read_beam_set()
    assert read_beam_set() is first
    shutil.rmtree(directory)
    write_scaled_set(directory, 2)
    assert_allclose(read_beam_set().xf(21, 0.1, 10), 2 * first.xf(21, 0.1, 10))
