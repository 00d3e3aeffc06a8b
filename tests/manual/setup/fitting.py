import numpy as np
from w_production import create_w_inputs

import pdfreweight as pr


def prepare_page(cases):
    create_w_inputs(cases)
    nominal = pr.read_dataset("data.csv", "predictions.csv").predictions[0]
    change = 0.05 * nominal * np.linspace(-1, 1, len(nominal))
    return {"low": nominal - change, "nominal": nominal, "high": nominal + change}
