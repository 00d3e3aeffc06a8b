"""Theory files: their PDF systematics, and the member predictions that these encode."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.bins import find_bin_mismatches
from pdfreweight.formats.files import Floats, read_text
from pdfreweight.formats.xfitter.table import Table

PDF_SYSTEMATIC_NAME = re.compile(r"PDF_nuisance_param_(\d{1,6})", re.IGNORECASE)
SCALE_PDFS = re.compile(r"^[ \t]*scalePdfs *: *(?!1\.?0*(?:\s|$))(\S+)", re.MULTILINE)  # unless it is 1
UNCORRELATED_NOTE = "the stat and uncor columns of the theory are added to the uncorrelated uncertainty"


def find_scale_pdfs(*directories: Path) -> str | None:
    """Describe a scalePdfs other than 1 in `directories`. xFitter's output files do not record it."""
    for file in filter(os.path.isfile, (directory / "parameters.yaml" for directory in directories)):
        if match := SCALE_PDFS.search(read_text(file)):
            return f"{file} has scalePdfs {match[1]}"
    return None


def find_pdf_systematics(theory_tables: Sequence[Table]) -> list[str]:
    """The names PDF_nuisance_param_N in eigenvector order or, without any, all names that lack `:D`."""
    systematics = {
        name: shifts.systematic for table in theory_tables for name, shifts in table.shifts.items()
    }
    numbered = sorted(
        (int(match[1]), name) for name in systematics if (match := PDF_SYSTEMATIC_NAME.fullmatch(name))
    )
    for expected, (number, name) in enumerate(numbered, 1):
        if number != expected:
            raise InputError(
                f"{theory_tables[0].path}: {name} is PDF systematic {expected}. Number them 1, 2, 3, ..."
            )
    names = [name for _, name in numbered] or [
        s.name for s in systematics.values() if s.get_last_modifier("DT") != "D"
    ]
    if not names:
        raise InputError(f"{theory_tables[0].path}: there are no PDF shifts. Add them as Error columns.")
    return _sort_numbered_names(names)


def _sort_numbered_names(names: list[str]) -> list[str]:
    """Sort `names` by number if they are one prefix with 1, 2, 3, ..., such as eig2 and eig1."""
    prefixes = [name.rstrip("0123456789") for name in names]
    by_number = {name.removeprefix(prefixes[0]).lstrip("0"): name for name in names}
    numbers = [str(number) for number in range(1, len(names) + 1)]
    is_numbered = len(set(prefixes)) == 1 and by_number.keys() == set(numbers)
    return [by_number[number] for number in numbers] if is_numbered else names


def normalise_pdf_name(name: str) -> str:
    """One spelling for PDF_nuisance_param_N, whose letter case and leading zeros vary."""
    match = PDF_SYSTEMATIC_NAME.fullmatch(name)
    return f"PDF_nuisance_param_{int(match[1])}" if match else name


def compute_uncorrelated_variance(theory: Table) -> Floats:
    variance: Floats = np.sum(list(theory.variances.values()), axis=0)
    return variance


def has_pairs(theory_tables: Sequence[Table], names: Sequence[str]) -> bool:
    return any(
        table.shifts[name].systematic.sign
        for table in theory_tables
        for name in names
        if name in table.shifts
    )


def build_member_predictions(central: Floats, odd: Floats, even: Floats | None) -> Floats:
    """(members, points) from shifts of shape (eigenvectors, points). With `even`, members are pairs."""
    shifts = odd if even is None else np.stack([even + odd, even - odd], axis=1).reshape(-1, len(central))
    return np.vstack([central, central + shifts])


def check_matching_points(theory: Table, data: Table) -> None:
    if len(theory) != len(data):
        raise InputError(
            f"{theory.path} has {len(theory)} rows, but {len(data)} of {data.path} pass the flags and cuts. "
            "Give one row for each of those."
        )
    for name in theory.bins.keys() & data.bins.keys():
        # xFitter writes 4 digits, which is within the tolerance of the comparison.
        for i in find_bin_mismatches((theory.bins[name],), (data.bins[name],))[:1]:
            raise InputError(
                f"{theory.path}: row {i + 1} has {name} = {theory.bins[name][i]:g}, but that of {data.path} "
                f"has {data.bins[name][i]:g}. Give the same points in the same order."
            )
