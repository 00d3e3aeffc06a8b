import numpy as np
from guide_inputs import write_predictions


def prepare_page():
    relative_shifts = np.random.default_rng(0).normal(scale=0.005, size=(3, 57))
    write_predictions("jets_predictions.csv", np.array([[505.0], [90.0], [12.0]]) * (1 + relative_shifts))
