from pathlib import Path

import numpy as np
import pandas as pd
from guide_inputs import read_case_table, write_predictions


def prepare_page():
    case_directory = Path("cases/atlas-wz-7tev-2011_CT18NNLO")
    table = read_case_table(case_directory)
    predictions = pd.read_csv(case_directory / "predictions.csv").to_numpy()
    is_z = table["boson"] == "Z"
    table[~is_z].to_csv("w.csv", index=False)
    write_predictions("w_predictions.csv", predictions[~is_z])
    table.loc[is_z, :"uncorrelated"].to_csv("z.csv", index=False)
    np.save("z_predictions.npy", predictions[is_z].T)
    systematics = table[is_z].drop(columns=table.loc[:, :"uncorrelated"].columns).to_numpy()
    covariance = np.diag(table.loc[is_z, "uncorrelated"] ** 2) + systematics @ systematics.T
    np.savetxt("z_covariance.csv", covariance, delimiter=",")
