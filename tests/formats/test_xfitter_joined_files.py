"""Several xFitter files as `data` and `theory`, without a steering file."""

from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
from matching_inputs import CENTRAL, MEMBERS, SIZES, VALUES, compute_chi2
from matching_inputs import get_chi2 as get_chi2

HALVES = {"a": slice(2), "b": slice(2, 4)}
SHIFTS = MEMBERS[1:] - CENTRAL


def write_table(name, value_type, values, uncertainties, rows):
    columns = {"n": np.arange(4.0), "value": values} | uncertainties
    Path(f"{name}.dat").write_text(
        f"&Data\nName = '{name}'\nNData = {len(values[rows])}\nNColumn = {len(columns)}\n"
        f"ColumnType = 'Bin', '{value_type}', {len(uncertainties)}*'Error'\n"
        f"ColumnName = {', '.join(map(repr, columns))}\nPercent = {len(uncertainties)}*false\n&End\n"
        + "".join(" ".join(map(str, row)) + "\n" for row in np.transpose([*columns.values()])[rows])
    )
    return f"{name}.dat"


def write_data_files():
    return [write_table(name, "Sigma", VALUES, {"stat const": SIZES}, rows) for name, rows in HALVES.items()]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_matrix_links_joined_files(get_chi2, names):
    Path("ab.corr").write_text(
        f"&StatCorr\nName1 = '{names[0]}'\nName2 = '{names[1]}'\nNIdColumns1 = 1\nNIdColumns2 = 1\n"
        "IdColumns1 = 'n'\nIdColumns2 = 'n'\nMatrixType = 'Statistical correlations'\nNCorr = 1\n&End\n"
        + ("0 3 0.6\n" if names == "ab" else "3 0 0.6\n")
    )
    covariance = np.diag(SIZES**2)
    covariance[0, 3] = covariance[3, 0] = 0.6 * SIZES[0] * SIZES[3]
    assert get_chi2({"data": write_data_files(), "correlation": "ab.corr"}) == compute_chi2(covariance)


@pytest.mark.parametrize("is_joined", [False, True])
@pytest.mark.parametrize("names", [("eig1", "eig2"), ("gluon", "sea")])
def test_theory_columns_are_matched_by_name(tmp_path, monkeypatch, names, is_joined):
    monkeypatch.chdir(tmp_path)
    columns = list(zip(names, SHIFTS, strict=True))
    theory = [
        write_table(f"{name}_theory", "Theory", CENTRAL, dict(columns[::step]), rows)
        for (name, rows), step in zip(HALVES.items(), (1, -1), strict=True)
    ]
    pairs = [(write_data_files(), theory)] if is_joined else zip(write_data_files(), theory, strict=True)
    result = pr.profile(pr.Prior(2, 1, error_type="symmhessian"), [pr.read_dataset(*pair) for pair in pairs])
    assert result.chi2_after + result.penalty == compute_chi2(np.diag(SIZES**2) + SHIFTS.T @ SHIFTS)


def test_theory_files_with_other_systematics_are_rejected(get_chi2):
    datasets = [
        {
            "data": data,
            "theory": write_table(
                f"{name}_theory", "Theory", CENTRAL, {"gluon": SHIFTS[0], name: SHIFTS[1]}, rows
            ),
        }
        for data, (name, rows) in zip(write_data_files(), HALVES.items(), strict=True)
    ]
    with pytest.raises(pr.InputError, match="'a' is in the theory files of only one"):
        get_chi2(*datasets)


@pytest.mark.parametrize("name", ["uncor", "stat", "uncor const"])
def test_uncorrelated_uncertainty_of_theory_enters_chi2(get_chi2, name):
    columns = {name: 0.015 * CENTRAL, "eig1": SHIFTS[0] / 2, "eig2": SHIFTS[1] / 2}
    theory = write_table("theory", "Theory", CENTRAL / 2, columns, slice(4))
    options = {"data": write_data_files(), "theory": theory, "theory_scale": 2}
    assert get_chi2(options) == compute_chi2(np.diag(SIZES**2 + (0.03 * CENTRAL) ** 2))
