import os
from pathlib import Path

import numpy as np

import pdfreweight as pr


def write_table(path, columns, header):
    np.savetxt(path, np.transpose(columns), delimiter=",", header=header, comments="")


def write_series_set(pdf, name, alpha_s):
    """Stand in for a published set of the series: member 0 of `pdf`, with its coupling rescaled."""
    directory = Path(os.environ["LHAPDF_DATA_PATH"].split(":")[0]) / name
    directory.mkdir()
    metadata = pdf.metadata()
    couplings = np.array(metadata["AlphaS_Vals"].strip("[] ").split(","), float) * alpha_s / 0.118
    metadata |= {
        "NumMembers": 1,
        "ErrorType": "replicas",
        "AlphaS_MZ": alpha_s,
        "AlphaS_Vals": couplings.tolist(),
    }
    (directory / f"{name}.info").write_text("".join(f"{key}: {text}\n" for key, text in metadata.items()))
    (directory / f"{name}_0000.dat").symlink_to(pdf.path / f"{pdf.name}_0000.dat")


def prepare_page(shared):
    Path("jets.csv").symlink_to(Path("examples/cards/fastnlo-jets.csv").resolve())
    Path("jets.tab.gz").symlink_to(shared / "grids/fnlo-cms-jets/fnl1014_I902309_2-2.tab.gz")
    pdf = pr.PDFSet("CT18NNLO")
    top = 100 * pdf.xf(21, [0.05, 0.1], 173)
    write_table("top.csv", [top[0], 0.01 * top[0]], "value,stat")
    write_table("top_predictions.csv", top, ",".join(map(str, range(len(top)))))
    for suffix in "0116", "0117", "0119", "0120":
        alpha_s = int(suffix) / 1000
        write_series_set(pdf, f"CT18NNLO_as_{suffix}", alpha_s)
        write_table(f"top_{suffix}.csv", [top[0] * (alpha_s / 0.118) ** 2], "m0")
