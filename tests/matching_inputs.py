"""Small tables for the tests of matching, and their chi2 through the command and through Python."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml

import pdfreweight as pr

EDGES = [(0, 1), (1, 3), (3, 5), (5, 9)]
WIDTHS = np.array([1.0, 2, 2, 4])
VALUES = np.array([104.0, 69, 41, 20.5])
CENTRAL = np.array([100.0, 70, 40, 20])
MEMBERS = CENTRAL * np.array([[1, 1, 1, 1], [1.02, 1.01, 0.99, 0.98], [1.01, 0.98, 1.02, 1]])
SIZES = np.array([4.0, 1.5, 1, 0.5])
CORRELATION = 0.5 ** np.abs(np.subtract.outer(range(4), range(4)))
COVARIANCE = CORRELATION * np.outer(SIZES, SIZES)
PT_BINS = {"pt_low": [low for low, _ in EDGES], "pt_high": [high for _, high in EDGES]}


def compute_chi2(covariance, residuals=CENTRAL - VALUES):
    return pytest.approx(residuals @ np.linalg.solve(covariance, residuals))


def write_csv(name, columns, rows=slice(None)):
    cells = np.array([[str(cell) for cell in column] for column in columns.values()]).T[rows]
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(",".join(row) + "\n" for row in [columns, *cells]))
    return name


def write_theory(name="theory.csv", bins=(), rows=slice(None), members=MEMBERS):
    return write_csv(name, dict(bins) | {str(i): member for i, member in enumerate(members)}, rows)


def make_axis(name, cells):
    values = [{"low": cell[0], "high": cell[1]} if type(cell) is tuple else {"value": cell} for cell in cells]
    return {"header": {"name": name}, "values": values}


def write_yaml(name, axes, *columns):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(yaml.safe_dump({"independent_variables": axes, "dependent_variables": columns}))
    return name


def write_hepdata(name, values=VALUES, axes=None, **uncertainties):
    points = [
        {
            "value": float(value),
            "errors": [{"label": label, "symerror": float(size[i])} for label, size in uncertainties.items()],
        }
        for i, value in enumerate(values)
    ]
    return write_yaml(name, axes or [make_axis("PT", EDGES)], {"header": {"name": "SIG"}, "values": points})


def write_matrix(name, matrix, keys=EDGES, axis="PT", title="Covariance", pairs=None, qualifiers=()):
    pairs = pairs or list(np.ndindex(matrix.shape))
    column = {
        "header": {"name": title},
        "qualifiers": [{"name": key, "value": value} for key, value in qualifiers],
        "values": [{"value": float(matrix[pair])} for pair in pairs],
    }
    return write_yaml(
        name, [make_axis(axis, [keys[pair[side]] for pair in pairs]) for side in (0, 1)], column
    )


@pytest.fixture(params=["python", "command"])
def get_chi2(request, command, tmp_path, monkeypatch):
    """chi2 before the fit of data sets given as keywords. A rejection raises `InputError` in both modes."""
    monkeypatch.chdir(tmp_path)
    write_theory()

    def run_python(*datasets):
        prior = pr.Prior(2, 1, error_type="symmhessian")
        read = [pr.read_dataset(**{"theory": "theory.csv"} | options) for options in datasets]
        return pr.profile(prior, read).chi2_before

    def run_command(*datasets):
        output_directory = f"out{len(list(tmp_path.iterdir()))}"
        arguments = ["profile", "--error-type", "symmhessian", "--delta-chi2", 1, "--out", output_directory]
        for options in datasets:
            for key, value in ({"data": None, "theory": "theory.csv"} | options).items():
                flag, values = (
                    "--cut" if key == "cuts" else f"--{key.replace('_', '-')}",
                    np.atleast_1d(value),
                )
                if key in ("data", "theory"):
                    arguments += [flag, *values]
                else:
                    arguments += (
                        [flag] if value is True else [word for item in values for word in (flag, item)]
                    )
        try:
            run_python(*datasets)
        except pr.InputError:
            raise pr.InputError(command(*arguments, status=2)) from None
        command(*arguments)
        return json.loads(Path(output_directory, "result.json").read_text())["chi2_before"]

    return run_python if request.param == "python" else run_command
