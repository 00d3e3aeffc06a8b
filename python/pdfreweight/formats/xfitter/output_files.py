"""The files that xFitter writes and its tools read."""

import re
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats, read_text
from pdfreweight.formats.fortran_numbers import parse_finite_numbers, split_adjacent_numbers

PLACEHOLDER_SET_NAME = "DUMMY_XFITTER"  # xFitter's placeholder for an unknown set name
FIXED_THEORY_SET = "cteq65.LHgrid"  # what xFitter writes when it has not opened a set
SET_NAME_WIDTH = 32
WEIGHT_FILES = {"gk": ("pdf_GKweights.dat", "GIELE-KELLER"), "chi2": ("pdf_BAYweights.dat", "BAYESIAN")}


def format_profile_files(set_name: str, shifts: Floats, covariance: Floats) -> list[tuple[str, str]]:
    def format_table(rows: Floats, count_width: int, index_width: int, number_format: str) -> str:
        # The leading space separates numbers that overflow their field width.
        lines = (
            f"{i:{index_width}}" + "".join(f" {x:{number_format}}" for x in row)
            for i, row in enumerate(rows, 1)
        )
        return "\n".join([f"{len(rows):{count_width}}", *lines, ""])

    errors = np.sqrt(np.diag(covariance))
    rotation = np.flip(np.linalg.cholesky(np.flip(covariance)).T).astype(float)  # lower triangular; R'R = K
    title = f"LHAPDF set={set_name:>{SET_NAME_WIDTH}}\n"
    return [
        ("pdf_shifts.dat", title + format_table(np.column_stack([shifts, errors]), 3, 3, "7.4f")),
        ("pdf_rotate.dat", title + format_table(rotation, 4, 5, "9.6f")),
        ("pdf_vector_cor.dat", format_table(covariance / np.outer(errors, errors), 3, 3, "7.4f")),
    ]


def format_weight_file(
    formula: str, set_name: str, n_data: int, chi2: Floats, weights: Floats
) -> tuple[str, str]:
    name, method = WEIGHT_FILES[formula]
    header = [
        f"LHAPDF set=   {set_name}",
        f"Reweight method=   {method}",
        f"ndata=   {n_data}",
        f"{len(chi2)}",
    ]
    rows = [f"{i}\t{chi2[i]:.6g}\t{weights[i]:.6g}" for i in range(len(chi2))]
    return name, "\n".join([*header, *rows, ""])


def read_numbered_rows(
    path: Path, set_name: str, n_rows: int, column_count: int, first_label: int = 1
) -> Floats:
    """Read a file of shifts, rotation vectors or weights for `set_name`, without its row labels."""
    lines = read_text(path).strip().splitlines()
    keys = {
        key.strip().lower(): value.strip() for key, _, value in (x.partition("=") for x in lines if "=" in x)
    }
    if "lhapdf set" not in keys:
        raise InputError(f"{path}: the line 'LHAPDF set=' is missing. Give the file as xFitter wrote it.")
    if keys["lhapdf set"] not in (
        set_name,
        set_name[:SET_NAME_WIDTH],
        PLACEHOLDER_SET_NAME,
        FIXED_THEORY_SET,
    ):
        raise InputError(f"{path} is for the set {keys['lhapdf set']}, not {set_name}. Give that as `pdf`.")
    body = " ".join(line for line in lines if "=" not in line)
    values = parse_finite_numbers(split_adjacent_numbers(body), str(path))
    if values.size and values[0] != n_rows:
        raise InputError(f"{path} has {values[0]:g} rows, but {set_name} requires {n_rows}. Check `pdf`.")
    labels = np.arange(n_rows) + first_label
    if values.size != 1 + n_rows * (column_count + 1) or np.any(values[1 :: column_count + 1] != labels):
        raise InputError(
            f"{path}: this is not {n_rows} numbered rows of {column_count} values. Is it truncated?"
        )
    return values[1:].reshape(n_rows, column_count + 1)[:, 1:]


def find_member_files(directory: Path) -> list[Path]:
    """fittedresults.txt_set_NNNN, which xFitter writes with `enableExternalProfiler`."""
    files = sorted(directory.glob("fittedresults.txt_set_[0-9][0-9][0-9][0-9]"))
    missing_index = next((i for i, file in enumerate(files) if int(file.name[-4:]) != i), len(files))
    if missing_index < max(len(files), 3):
        raise InputError(
            f"{directory}: fittedresults.txt_set_{missing_index:04} is missing. Give a file for each member."
        )
    return files


def read_member_predictions(path: Path, data: Floats) -> Floats:
    """Read the predictions of one member, and check that the file's data column equals `data`."""
    rows = [
        parse_finite_numbers(cells[:7], f"{path}, line {number}")
        for number, line in enumerate(read_text(path).splitlines(), 1)
        if len(cells := line.split()) > 11 and re.fullmatch(r"-?\d*\.\d+E[-+]\d+", cells[0], re.IGNORECASE)
    ]
    if len(rows) != len(data) or not np.allclose([row[3] for row in rows], data, rtol=2e-4, atol=0):
        raise InputError(
            f"{path}: its {len(rows)} points are not the {len(data)} of the steering file, in their order. "
            "Use the files and cuts of the run that wrote it."
        )
    return np.array(rows)[:, 6]
