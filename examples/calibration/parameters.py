"""The rms pull of fitted parameters over seeded toy experiments, as a Markdown table.

    python examples/calibration/parameters.py [TOY_COUNT]

Each toy has a random 90% Hessian set, whose PDF uncertainty is 3% of each prediction, and 40 points with 1%
uncorrelated uncertainties and three correlated systematics of 0.5%. The true PDFs are drawn from the
members at 68%, whatever the tolerance. A normalisation and a template parameter are fitted with the PDFs.
"""

import sys
from statistics import NormalDist

import numpy as np

import pdfreweight as pr

POINT_COUNT = 40
TOLERANCES = 1, 10, 100
EIGENVECTOR_COUNTS = 5, 30, 100, 300
TRUE_VALUES = {"normalisation": 1.02, "tilt": 0.03}


def compute_toy_pulls(rng, tolerance, eigenvector_count):
    """Return the pull of each parameter in one toy experiment."""
    x = np.linspace(-1, 1, POINT_COUNT)
    central = 100 * np.exp(-x)
    # Smooth deviations resemble both parameters, so the PDFs contribute much of their uncertainty.
    shapes = np.polynomial.legendre.legvander(x, 11).T / np.arange(1, 13)[:, None]
    deviations = rng.normal(size=(eigenvector_count, len(shapes))) @ shapes
    deviations *= 0.03 * central / np.linalg.norm(deviations, axis=0)
    offsets = NormalDist().inv_cdf(0.95) * np.stack([deviations, -deviations], axis=1)
    predictions = np.vstack([central, central + offsets.reshape(-1, POINT_COUNT)])

    uncorrelated, correlated = 0.01 * central, 0.005 * central[:, None] * rng.normal(size=(POINT_COUNT, 3))
    truth = central + rng.normal(size=eigenvector_count) @ deviations + TRUE_VALUES["tilt"] * x * central
    noise = uncorrelated * rng.normal(size=POINT_COUNT) + correlated @ rng.normal(size=3)
    values = TRUE_VALUES["normalisation"] * truth + noise
    data = pr.Dataset(values, predictions, uncorrelated=uncorrelated, correlated=correlated)

    tilt = pr.Parameter("tilt", 0, templates={0: central, 0.1: central * (1 + 0.1 * x)})
    prior = pr.Prior(eigenvector_count, tolerance, confidence_level=90)
    fitted = pr.profile(prior, data, "linear", parameters=[tilt, pr.Parameter.normalisation(data)]).parameters
    return [(fitted[name].value - value) / fitted[name].error for name, value in TRUE_VALUES.items()]


def compute_rms_pulls(tolerance, eigenvector_count, toy_count):
    rng = np.random.default_rng([tolerance, eigenvector_count])
    pulls = [compute_toy_pulls(rng, tolerance, eigenvector_count) for _ in range(toy_count)]
    return np.sqrt(np.mean(np.square(pulls), axis=0))


def print_table(toy_count):
    print("| Eigenvectors |", " | ".join(f"Tolerance {tolerance}" for tolerance in TOLERANCES), "|")
    print("|---" * (1 + len(TOLERANCES)) + "|")
    for count in EIGENVECTOR_COUNTS:
        cells = ("{:.2f}, {:.2f}".format(*compute_rms_pulls(each, count, toy_count)) for each in TOLERANCES)
        print(f"| {count} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    print_table(int(sys.argv[1]) if len(sys.argv) > 1 else 600)
