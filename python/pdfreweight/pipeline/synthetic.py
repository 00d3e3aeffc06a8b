"""An invented PDF set and measurement, for the demonstration. Neither is physics."""

from pathlib import Path

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.model.pdf_set import PDFSet

NAME = "SyntheticPDF"
DELTA_CHI2 = 10.0
FLAVOURS = [-3, -2, -1, 1, 2, 3, 21]
N_EIGENVECTORS = 6


def densities(x: Floats, q: Floats, z: Floats) -> Floats:
    """x f as (x, Q, flavour), at the point z of parameter space. Error members lie at z = +1 and -1."""
    x, growth = x[:, None], np.log(np.log(q / 0.2) / np.log(1.5 / 0.2))

    def shape(size: float, small_x: float, large_x: float) -> Floats:
        return np.asarray(size * x ** (small_x - 0.15 * growth) * (1 - x) ** (large_x + 1.2 * growth))

    gluon = shape(2.0 * (1 + 0.06 * z[0]), -0.1 + 0.02 * z[1], 5.0 + 0.7 * z[2])
    sea = shape(0.15 * (1 + 0.08 * z[3]), -0.15, 7.0)
    strange = 0.5 * (1 + 0.25 * z[4]) * sea
    up, down = shape(3.0, 0.7, 3.0), shape(1.8, 0.7, 4.0 + 0.3 * z[5])
    return np.stack([strange, sea, sea, sea + down, sea + up, strange, gluon], axis=-1)


def write_set(folder: Path) -> None:
    x = np.concatenate([np.geomspace(1e-5, 0.1, 30, endpoint=False), np.linspace(0.1, 1, 28)])
    subgrids = np.geomspace(1.5, 4.75, 5), np.geomspace(4.75, 1000, 12)
    scales = np.geomspace(1.5, 1000, 20)
    folder.mkdir(parents=True, exist_ok=True)
    info = {
        "SetDesc": "Synthetic PDFs, invented by pdfreweight for its demonstration. Not for physics.",
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": 2 * N_EIGENVECTORS + 1,
        "Flavors": FLAVOURS,
        "ErrorType": "hessian",
        "ErrorConfLevel": 90,
        "XMin": x[0],
        "XMax": 1,
        "QMin": 1.5,
        "QMax": 1000,
        "AlphaS_Type": "ipol",
        "AlphaS_Qs": scales.round(6).tolist(),
        "AlphaS_Vals": (0.118 * np.log(91.1876 / 0.2) / np.log(scales / 0.2)).round(6).tolist(),
    }
    (folder / f"{NAME}.info").write_text("".join(f"{key}: {value}\n" for key, value in info.items()))
    points = [np.zeros(N_EIGENVECTORS), *(sign * axis for axis in np.eye(N_EIGENVECTORS) for sign in (1, -1))]
    for member, z in enumerate(points):
        with open(folder / f"{NAME}_{member:04d}.dat", "w") as file:
            file.write(f"PdfType: {'error' if member else 'central'}\nFormat: lhagrid1\n---\n")
            for q in subgrids:
                np.savetxt(file, [x], "%.8e")
                np.savetxt(file, [q], "%.8e")
                np.savetxt(file, [FLAVOURS], "%d")
                np.savetxt(
                    file, densities(x, q, z).reshape(-1, len(FLAVOURS)), "%.8e", footer="---", comments=""
                )


def write_measurement(pdf: PDFSet, data_file: Path, theory_file: Path) -> None:
    """The rapidity spectrum of a 200 GeV state made by gluon fusion at 5 TeV, with a softer gluon."""
    rapidity = np.linspace(0, 2.6, 20)
    x1, x2 = 0.04 * np.exp(rapidity), 0.04 * np.exp(-rapidity)
    predictions = pdf.xf(21, x1, 200) * pdf.xf(21, x2, 200)

    true_point, q = np.array([0.2, 0, 0.55, 0, 0, 0]), np.array([200.0])
    truth = densities(x1, q, true_point)[:, 0, -1] * densities(x2, q, true_point)[:, 0, -1]
    random = np.random.default_rng(1)
    uncorrelated = 0.02 * truth
    sources = np.column_stack([0.02 * truth, 0.01 * rapidity * truth])
    values = truth + uncorrelated * random.normal(size=len(truth)) + sources @ random.normal(size=2)

    remark = "# Synthetic, invented by pdfreweight for its demonstration.\n"
    columns = "rapidity,value,uncorrelated,luminosity:M,energy_scale"
    table = np.column_stack([rapidity, values, uncorrelated, sources])
    np.savetxt(data_file, table, "%.6g", ",", header=remark + columns, comments="")
    members = ",".join(map(str, range(len(predictions))))
    np.savetxt(theory_file, predictions.T, "%.8g", ",", header=remark + members, comments="")
