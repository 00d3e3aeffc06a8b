"""The seven-point covariance of the ATLAS W grids, against PineAPPL's own scale variations."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import pdfreweight as pr
from conftest import require_pineappl

require_pineappl()

from pineappl.boc import Order  # noqa: E402
from pineappl.convolutions import Conv, ConvType  # noqa: E402
from pineappl.grid import Grid  # noqa: E402

FACTORS = {"+": 2.0, "-": 0.5, "0": 1.0}
CHOICES = "00", "+0", "-0", "0+", "0-", "++", "--"  # factorisation, renormalisation
RELATIVE_ERROR = 0.005


@pytest.fixture(scope="module")
def grids(cases):
    directory = cases / "atlas-w-7tev-2011-pineappl_CT14nlo" / "original"
    return [directory / f"ATLAS_{boson}_7TEV.pineappl.lz4" for boson in ("WP", "WM")]


@pytest.fixture(scope="module")
def reference(grids, real_sets, lhapdf):
    """For each grid: PineAPPL's NLO prediction at each of `CHOICES`."""
    member, proton = lhapdf.mkPDF("CT14nlo", 0), Conv(ConvType(polarized=False, time_like=False), 2212)
    scales = [(FACTORS[r], FACTORS[f], 1.0) for f, r in CHOICES]
    predictions = []
    for grid in map(Grid.read, map(str, grids)):
        mask = np.array(Order.create_mask(grid.orders(), 2, 0, True), bool)
        values = grid.convolve([proton] * 2, [member.xfxQ2] * 2, member.alphasQ2, mask, xi=scales)
        predictions.append(dict(zip(CHOICES, np.reshape(values, (-1, len(CHOICES))).T, strict=True)))
    return predictions


def compute_block(first, second, is_one_process):
    """The seven-point matrices of arXiv:1906.10698, for one process and between two."""
    a, b = ({key: value - each["00"] for key, value in each.items()} for each in (first, second))
    if is_one_process:
        return sum(np.outer(a[key], b[key]) for key in CHOICES) / 3
    return (
        2 * np.outer(a["+0"], b["+0"])
        + 2 * np.outer(a["-0"], b["-0"])
        + np.outer(a["0+"] + a["0-"], b["0+"] + b["0-"])
        + np.outer(a["++"] + a["--"], b["++"] + b["--"])
    ) / 6


def write_data(path, central, seed):
    values = central * np.random.default_rng(seed).normal(1.02, 0.01, len(central))
    table = np.column_stack([values, RELATIVE_ERROR * np.abs(values)])
    np.savetxt(path, table, delimiter=",", header="value,uncorrelated", comments="")
    return values


def compute_joint_covariance(datasets):
    names = [*{name: None for dataset in datasets for name in dataset.source_names}]
    blocks = [d.correlated @ np.equal.outer(np.array(d.source_names), np.array(names)) for d in datasets]
    return np.vstack(blocks) @ np.vstack(blocks).T


@pytest.mark.parametrize("process", [None, "W"])
def test_covariance_matches_pineappl(command, tmp_path, grids, reference, process):
    expected = np.block(
        [[compute_block(a, b, a is b or process is not None) for b in reference] for a in reference]
    )
    files = [tmp_path / "plus.csv", tmp_path / "minus.csv"]
    values = np.concatenate([write_data(files[i], reference[i]["00"], i) for i in range(2)])
    pdf, options = pr.PDFSet("CT14nlo"), {"orders": "nlo", "theory_errors": "scales", "process": process}
    datasets = [pr.read_dataset(*pair, pdf=pdf, **options) for pair in zip(files, grids, strict=True)]
    assert_allclose(compute_joint_covariance(datasets), expected, rtol=1e-8)

    flags = ["--orders", "nlo", "--theory-errors", "scales", *["--process", process] * bool(process)]
    arguments = [item for i in range(2) for item in ("--data", files[i], "--theory", grids[i], *flags)]
    command("profile", "--pdf", "CT14nlo", *arguments, "--out", tmp_path / "out")
    residuals = np.concatenate([each["00"] for each in reference]) - values
    covariance = expected + np.diag((RELATIVE_ERROR * values) ** 2)
    result = pr.load(tmp_path / "out")
    assert_allclose(result.chi2_before, residuals @ np.linalg.solve(covariance, residuals), rtol=1e-8)
    assert len(result.theory_errors.nuisances.names) == (6 if process else 8)


def test_asymmetry_from_grids_and_from_a_written_table(command, tmp_path, grids, reference):
    plus, minus = reference
    asymmetry = {key: (plus[key] - minus[key]) / (plus[key] + minus[key]) for key in CHOICES}
    write_data(tmp_path / "data.csv", asymmetry["00"], 0)
    observable, table = "(g1 - g2) / (g1 + g2)", tmp_path / "asymmetry.csv"
    flags = "--orders", "nlo", "--observable", observable, "--theory-errors", "scales", "--out", table
    command("predict", "--pdf", "CT14nlo", *grids, *flags)
    grid_options = {"pdf": pr.PDFSet("CT14nlo"), "orders": "nlo", "observable": observable}
    for theory, options in (grids, grid_options), (table, {}):
        dataset = pr.read_dataset(tmp_path / "data.csv", theory, theory_errors="scales", **options)
        expected = compute_block(asymmetry, asymmetry, True)
        assert_allclose(compute_joint_covariance([dataset]), expected, atol=1e-7 * expected.max(), rtol=0)


def test_grid_model_uses_the_unit_of_the_data(tmp_path, grids, reference):
    pdf, file, expected = pr.PDFSet("CT14nlo"), tmp_path / "data.csv", 1000 * reference[0]["00"]
    write_data(file, expected, 0)
    file.write_text(file.read_text().replace("value", "value [fb]"))
    dataset = pr.read_dataset(file, grids[0], pdf=pdf, orders="nlo", cuts="point > 2")
    assert_allclose(dataset.predictions[0], expected[2:])
    assert_allclose(dataset.origin.grid_model.predict(pdf), dataset.predictions)
