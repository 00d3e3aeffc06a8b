"""Assembling the `TheoryOperator` of an APPLgrid."""

import os
from itertools import product
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import MAX_BYTES, Floats, PathLike
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.applgrid.channels import ChannelSet, read_channel_sets
from pdfreweight.theory.applgrid.ckm import CkmMatrix
from pdfreweight.theory.applgrid.header import Header, read_header
from pdfreweight.theory.applgrid.notes import list_notes
from pdfreweight.theory.applgrid.orders import OrderExpansion, compute_coupling_factor
from pdfreweight.theory.applgrid.root_file import RootDirectory, open_root_file
from pdfreweight.theory.applgrid.subgrids import ChannelWeights, SubgridReader
from pdfreweight.theory.operator import Hadron, TheoryOperator
from pdfreweight.theory.set_hadron import PROTON


@np.errstate(all="ignore")  # results that are not finite are rejected by their key
def read_applgrid(path: PathLike, options: TheoryOptions) -> TheoryOperator:
    source = os.fspath(path)
    grid = open_root_file(path).open_directory("grid")
    header, ckm = read_header(grid), CkmMatrix(grid)
    channel_sets = read_channel_sets(grid, header.channel_set_names, ckm)
    if options.corrections == "on" and not header.corrections:
        raise InputError(f"{source} stores no corrections; remove `corrections`")
    applies_corrections = options.corrections == "on" if options.corrections else header.applies_corrections
    bin_factors = np.full(len(header.merged_indices), header.normalisation, dtype=np.float64)
    for _, factors in header.corrections if applies_corrections else ():
        bin_factors *= factors
    expansion, is_symmetrised = _read_subgrids(source, grid, header, channel_sets, bin_factors)
    if options.antiproton and expansion.hadron_count == 1:
        raise InputError(f"{source} is a DIS grid, without a second hadron; remove `antiproton`")
    if options.antiproton and is_symmetrised:
        raise InputError(
            f"{source} is symmetrised between its hadrons, so it cannot take a proton and an antiproton; "
            "remove `antiproton`"
        )
    return TheoryOperator(
        source,
        (Hadron(PROTON), Hadron(-PROTON if options.antiproton else PROTON))[: expansion.hadron_count],
        expansion.orders,
        {"x1_low": header.edges[:-1], "x1_high": header.edges[1:]},
        np.diff(header.edges),
        expansion.decode_subgrids,
        declares_symmetrisation=is_symmetrised,
        folds_scale_logarithms=True,
        declares_hadrons=False,
        notes=tuple(list_notes(expansion, options, ckm, applies_corrections)),
        details=_collect_details(header, ckm, is_symmetrised, applies_corrections),
    )


def _read_subgrids(
    source: str, grid: RootDirectory, header: Header, channel_sets: list[ChannelSet], bin_factors: Floats
) -> tuple[OrderExpansion, bool]:
    """All weights, and whether any subgrid of two hadrons is symmetrised."""
    terms: list[list[tuple[int, ChannelWeights]]] = [[] for _ in channel_sets]
    hadron_count, byte_count, is_symmetrised = 0, 0, header.is_symmetrised
    for term_index, stored_index in product(range(header.term_count), range(len(bin_factors))):
        name = f"weight[alpha-{term_index}][{stored_index:03d}]"
        reader = SubgridReader(grid.open_directory(name))
        if hadron_count not in (0, reader.hadron_count):
            raise grid.build_error(name, "DIS subgrids are mixed with subgrids for two hadrons")
        hadron_count, is_symmetrised = reader.hadron_count, is_symmetrised or reader.is_symmetrised
        factor = bin_factors[stored_index] * compute_coupling_factor(header, term_index)
        for entry in reader.iterate_weights(channel_sets[term_index], factor):
            terms[term_index].append((int(header.merged_indices[stored_index]), entry))
            if (byte_count := byte_count + entry.weights.nbytes) > MAX_BYTES:
                raise grid.build_error(
                    name, "the weights exceed the limit of 2 GiB", "Split the grid's bins."
                )
    return OrderExpansion(source, header, hadron_count, terms), is_symmetrised and hadron_count == 2


def _collect_details(
    header: Header, ckm: CkmMatrix, is_symmetrised: bool, applies_corrections: bool
) -> dict[str, Any]:
    details = {
        "version": header.version,
        "description": " ".join(word for word in header.description.split() if word.strip("+-|=")),
        "calculation": header.kind.value,
        "channel_sets": list(dict.fromkeys(header.channel_set_names)),
        "ckm_matrix": ckm.is_used and ("default" if ckm.is_default else "stored"),
        "energy_gev": header.energy,
        "symmetrised": is_symmetrised,
        "stored_bins": len(header.merged_indices) * (len(header.merged_indices) >= len(header.edges)),
        "corrections": [
            f"{label} ({'on' if applies_corrections else 'off'})" for label, _ in header.corrections
        ],
    }
    return {name: value for name, value in details.items() if value}
