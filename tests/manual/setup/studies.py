from pathlib import Path

import numpy as np

import pdfreweight as pr
from toys import write_set


def prepare_page(cases):
    for stem, case in ("dijets", "cms-dijets-pp-5tev_CT14nlo"), ("jets", "cms-inclusive-jets-7tev_CT14nlo"):
        Path(f"{stem}.csv").symlink_to(cases / case / "data.csv")
        Path(f"{stem}_predictions.csv").symlink_to(cases / case / "predictions.csv")
    predictions = pr.read_dataset("data.csv", "predictions.csv").predictions
    return {
        "fragmentation": pr.PDFSet(write_set(Path("fragmentation").resolve())),
        "for_pdf_members": predictions,
        "for_fragmentation_members": np.outer([1, 1.05, 0.95, 1.02, 0.98], predictions[0]),
        "values": 1.02 * predictions[0],
        "sigma": 0.03 * predictions[0],
    }
