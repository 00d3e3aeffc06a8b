"""Leave-one-out impacts of 5,000 points, which must cost less than ten linear profiles."""

from collections.abc import Iterator
from functools import partial

import pdfreweight as pr
from linear import TOLERANCE, Problem
from pdfreweight import studies
from timing import Comparison, Inputs


def run_ten_profiles(prior: pr.Prior, data: pr.Dataset) -> None:
    for _ in range(10):
        pr.profile(prior, data, "linear")


def build_comparisons(_: Inputs) -> Iterator[Comparison]:
    for n_sources in (0, 100):
        values, predictions, sigma, beta = Problem.generate(5000, n_sources)
        prior = pr.Prior(len(predictions) // 2, TOLERANCE)
        data = pr.Dataset(values, predictions, uncorrelated=sigma, correlated=beta)
        job = partial(studies.point_impacts, pr.profile(prior, data, "linear"))
        peers = {"ten profiles": partial(run_ten_profiles, prior, data)}
        yield Comparison(f"Impacts of 5,000 points, {n_sources} sources", job, peers, 1)
