"""Input files that the examples of several how-to guides share. All go to the current directory."""

from pathlib import Path

import numpy as np
import pandas as pd

ATLAS_W_CASE = Path("cases/atlas-w-7tev-2011-pineappl_CT14nlo")
ATLAS_WZ_CASE = Path("cases/atlas-wz-7tev-2010_CT18NNLO")
DIJET_CASE = Path("cases/cms-dijets-pp-5tev_CT14nlo")


def link_files(targets_by_name):
    for name, target in targets_by_name.items():
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to(Path(target).resolve(strict=True))


def read_case_table(case_directory):
    """Return the bins, values and uncertainties of a reference case as one data frame."""
    return pd.concat([pd.read_csv(case_directory / name) for name in ("bins.csv", "data.csv")], axis=1)


def write_predictions(path, predictions):
    """Write an array of shape (points, members) as a table."""
    pd.DataFrame(np.asarray(predictions)).to_csv(path, index=False)


def prepare_xfitter_inputs():
    directory = Path("peers/xfitter_atl7zw_fixed_theory")
    link_files({name: directory / name for name in ("atl7zw.dat", "theory.dat")})
    link_files({"steering.txt": directory / "linear_T1/steering.txt"})


def prepare_epump_inputs(set_directory):
    link_files({name: f"peers/epump_atl7zw/{name}" for name in ("ATL7ZW.data", "ATL7ZW.theory")})
    link_files(
        {
            "higgs.theory": "peers/epump_lattice_point/CT18NNLO_mom_test1.theory",
            "CT18NNLO": set_directory / "CT18NNLO",
        }
    )


def prepare_asymmetry_inputs():
    """Provide the charge asymmetry of the ATLAS W data, with APPLgrid files for W+ and W-."""
    table = read_case_table(ATLAS_WZ_CASE).set_index(["boson", "low", "high"]).sort_index()
    plus, minus = table.loc["W+"], table.loc["W-"]
    total = plus["value"] + minus["value"]
    asymmetry = pd.DataFrame(
        {
            "value": (plus["value"] - minus["value"]) / total,
            "stat": np.hypot(plus["uncorrelated"], minus["uncorrelated"]) / total,
        }
    )
    asymmetry.to_csv("w_asymmetry.csv", index_label=["eta_low", "eta_high"])
    link_files(
        {
            "wp.root": ATLAS_WZ_CASE / "original/WP-applgrid.root",
            "wm.root": ATLAS_WZ_CASE / "original/WM-applgrid.root",
        }
    )
