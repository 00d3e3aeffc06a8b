"""Interpolation grids on all members of a set."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import lhapdf
import numpy as np
import pineappl

import pdfreweight as pr
from linear import FloatArray
from theory_inputs import write_grids
from timing import Comparison, Inputs, format_duration, measure_median_seconds

RECORDED_SET = "CT18NNLO"
LIBRARY_NAMES = {"applgrid": "APPLgrid", "fastnlo": "fastNLO"}


def convolve_with_pineappl(grid: pineappl.grid.Grid, members: list[lhapdf.PDF]) -> FloatArray:
    # One function for both beams lets PineAPPL share its cache between them.
    return np.array([grid.convolve(grid.convolutions[:1], [m.xfxQ2], m.alphasQ2) for m in members])


def build_pineappl_comparison(inputs: Inputs) -> Comparison:
    """Both sides have the grid and the set in memory."""
    file = inputs.cases / "atlas-w-7tev-2011-pineappl_CT14nlo" / "original" / "ATLAS_WP_7TEV.pineappl.lz4"
    job = partial(pr.Grid(file).predict, pr.PDFSet(inputs.sets / "CT14nlo"))
    peer = partial(convolve_with_pineappl, pineappl.grid.Grid.read(str(file)), lhapdf.mkPDFs("CT14nlo"))
    np.testing.assert_allclose(job(), peer(), rtol=1e-10)
    return Comparison("ATLAS W+ grid on the 57 members of CT14nlo", job, {"`Grid.convolve`": peer}, 10)


def predict_from_files(set_directory: Path, grid_file: Path, antiproton: bool) -> FloatArray:
    return pr.predict(pr.PDFSet(set_directory), grid_file, antiproton=antiproton)


def iterate_recorded_cases(inputs: Inputs) -> Iterator[Comparison]:
    """From the files to the predictions. Of the peer's work, only LHAPDF's loading of the set is run."""
    for path in sorted((inputs.cases.parent / "grids").glob("*/expected.json")):
        case = json.loads(path.read_text())
        if case["format"] not in LIBRARY_NAMES:
            continue
        results, seconds = case["results"][:4], case["cpu_seconds"]
        antiproton = results[0]["options"].get("conjugate_second_beam", False)
        job = partial(predict_from_files, inputs.sets / RECORDED_SET, path.parent / case["file"], antiproton)
        values = job()  # also imports the reader
        for result in results:
            np.testing.assert_allclose(values[result["member"]], result["values"], rtol=result["rtol"])
        peer_name = f"{LIBRARY_NAMES[case['format']]} (recorded) and LHAPDF"
        yield Comparison(
            path.parent.name,
            job,
            {peer_name: partial(lhapdf.mkPDFs, RECORDED_SET)},
            goal=2,
            recorded_seconds=seconds["read"] + seconds["convolve_59_members"],
        )


def rank_recorded_cases(cases: list[Comparison]) -> list[Comparison]:
    """By ascending ratio. The times of every case go to stderr."""
    loading_seconds = measure_median_seconds(partial(lhapdf.mkPDFs, RECORDED_SET), lambda: None)
    ratios = {}
    for case in cases:
        seconds = min(measure_median_seconds(case.job, case.cleanup) for _ in range(3))
        peer_seconds = loading_seconds + case.recorded_seconds
        ratios[case.label] = peer_seconds / seconds
        durations = f"{format_duration(seconds)} against {format_duration(peer_seconds)}"
        print(f"{case.label}: {durations}, {ratios[case.label]:.1f}x", file=sys.stderr)
    return sorted(cases, key=lambda case: ratios[case.label])


def build_growth_comparison(inputs: Inputs) -> Comparison:
    """Ten times the files may take 15 times as long."""
    pdf, files = pr.PDFSet(inputs.sets / RECORDED_SET), write_grids(inputs.temporary_directory, 20)
    peers = {"15 runs of the smaller input": lambda: [pr.predict(pdf, files[:2]) for _ in range(15)]}
    return Comparison("2 to 20 grid files", partial(pr.predict, pdf, files), peers, 1)


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    lhapdf.setVerbosity(0)
    lhapdf.pathsPrepend(str(inputs.sets))
    yield build_pineappl_comparison(inputs)
    cases = rank_recorded_cases(list(iterate_recorded_cases(inputs)))
    for rank, case, goal in ("median", cases[(len(cases) - 1) // 2], 5), ("worst", cases[0], 2):
        label = f"Grid file to the 59 members of {RECORDED_SET}, {rank} of {len(cases)} (`{case.label}`)"
        yield replace(case, label=label, goal=goal)
    yield build_growth_comparison(inputs)
