"""Baseline in plain NumPy: a linear profile, with loadtxt and savetxt for the grids.

Usage: numpy_script.py SET_DIRECTORY data.csv predictions.csv OUTPUT_DIRECTORY
"""

import shutil
import sys
from pathlib import Path

import numpy as np


def main(set_directory: Path, data_file: Path, predictions_file: Path, output_directory: Path) -> None:
    data = np.loadtxt(data_file, delimiter=",", skiprows=1)
    predictions = np.loadtxt(predictions_file, delimiter=",", skiprows=1)
    slopes = (predictions[:, 1::2] - predictions[:, 2::2]) / 2
    weighted = np.linalg.solve(np.diag(data[:, 1] ** 2) + data[:, 2:] @ data[:, 2:].T, slopes)
    hessian = slopes.T @ weighted + 100 * np.eye(slopes.shape[1])
    w = np.linalg.solve(hessian, weighted.T @ (data[:, 0] - predictions[:, 0]))
    eigenvalues, vectors = np.linalg.eigh(hessian)
    steps = (vectors * np.sqrt(100 / eigenvalues)).T
    member_coordinates = np.vstack([w, np.stack([w + steps, w - steps], axis=1).reshape(-1, len(w))])

    # One subgrid, as in CT18NNLO.
    members = [
        (set_directory / f"{set_directory.name}_{i:04d}.dat").read_text().splitlines()
        for i in range(len(member_coordinates))
    ]
    grids = np.array([np.loadtxt(lines[6:-1]) for lines in members])
    new_grids = grids[0] + np.tensordot(member_coordinates, (grids[1::2] - grids[2::2]) / 2, axes=1)
    output_directory.mkdir(parents=True)
    shutil.copy(
        set_directory / f"{set_directory.name}.info", output_directory / f"{output_directory.name}.info"
    )
    for i, grid in enumerate(new_grids):
        header = "\n".join(members[i][:6])
        np.savetxt(
            output_directory / f"{output_directory.name}_{i:04d}.dat",
            grid,
            "%.8e",
            header=header,
            footer="---",
            comments="",
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
