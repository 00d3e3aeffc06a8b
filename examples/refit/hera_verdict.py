"""The verdict against refits of seeded pseudo-experiments, whose old HERA data are real."""

import argparse
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np

import pdfreweight as pr
from hera_comparison import APPROXIMATIONS, MIN_XF, TOLERANCES, Split
from hera_data import SPLITS, read_hera_data
from hera_fit import HessianSet, fit_with_gauss_newton
from hera_theory import build_linear_operator
from toy_fit import FitError, FloatArray

METHODS = (*APPROXIMATIONS, "default")
DISTANCE_THRESHOLDS = (0.5, 0.6, 0.7)


def draw_new_values(
    split: Split, members: HessianSet, truth_scale: int, rng: np.random.Generator
) -> FloatArray:
    """The true PDF is an asymmetric replica of the members, with a spread of `truth_scale` sigma."""
    predictions = split.predict_new_data(members)
    w = truth_scale * rng.standard_normal(len(members.steps) // 2)
    member_indices = 2 * np.arange(len(w)) + np.where(w > 0, 1, 2)
    truth = predictions[0] + np.abs(w) @ (predictions[member_indices] - predictions[0])
    return truth + split.new_reduction.cholesky_factor @ rng.standard_normal(len(truth))


def estimate_distance(result: pr.ProfileResult) -> float:
    """Return the combination of two figures that the verdict compares with its threshold."""
    gap_weight = 0.5 if result.approx == "linear" else 1
    return float(np.hypot(gap_weight * result.verdict.approximation_gap, result.verdict.curvature_error))


class Experiment(NamedTuple):
    """Each list has an entry for each of METHODS."""

    split_name: str
    tolerance: int
    truth_scale: int  # 1 for consistent data
    distances: list[float]
    uncertainty_mismatches: list[float]
    estimates: list[float]
    is_reliable: list[bool]


def run_experiments(split: Split, tolerance: int, truth_scale: int, seeds: Iterable[int]) -> list[Experiment]:
    """An experiment in which a fit fails is printed and omitted."""
    members, experiments = split.original.build_hessian_set(tolerance), []
    for seed in seeds:
        rng = np.random.default_rng([seed, list(SPLITS).index(split.name), tolerance, truth_scale])
        values = draw_new_values(split, members, truth_scale, rng)
        try:
            refit = fit_with_gauss_newton(split.build_refit_cost(values), split.original.best_parameters)
            comparison = split.compare_methods(members, values, refit)
        except (FitError, pr.ConvergenceError) as error:
            print(f"Omitted {split.name}, {tolerance=}, {truth_scale=}, {seed=}: {error}")
            continue
        approximations = (*APPROXIMATIONS, comparison.default_approximation)
        ratios = [comparison.compute_uncertainty_ratios(approx) for approx in approximations]
        verdicts = [comparison.results[approx].verdict for approx in approximations]
        experiments.append(
            Experiment(
                split.name,
                tolerance,
                truth_scale,
                [comparison.compute_distance(approx) for approx in approximations],
                np.abs(np.log(ratios)).mean(axis=1).tolist(),
                [estimate_distance(comparison.results[approx]) for approx in approximations],
                [verdict.trust == "reliable" for verdict in verdicts],
            )
        )
    return experiments


class Summary(NamedTuple):
    """Each array has an entry for each of METHODS."""

    median_distances: FloatArray  # of consistent experiments, as are the next three
    median_mismatches: FloatArray
    linear_closer_fraction: float  # than quadratic
    reliable_fractions: FloatArray
    reliable_counts: FloatArray  # of all experiments, as is the next
    false_reliable_counts: FloatArray  # reliable, but more than one sigma from the refit


def summarise_experiments(experiments: list[Experiment], max_estimate: float = np.inf) -> Summary:
    """`max_estimate` gives the verdicts that a stricter threshold would."""
    _, _, scales, distances, mismatches, estimates, is_reliable = map(
        np.array, zip(*experiments, strict=True)
    )
    is_consistent, is_reliable = scales == 1, is_reliable & (estimates <= max_estimate)
    return Summary(
        np.median(distances[is_consistent], axis=0),
        np.median(mismatches[is_consistent], axis=0),
        np.mean(distances[is_consistent, 0] < distances[is_consistent, 1]),
        is_reliable[is_consistent].mean(axis=0),
        is_reliable.sum(axis=0),
        np.sum(is_reliable & (distances > 1), axis=0),
    )


def print_summary(label: str, summary: Summary) -> None:
    counts = zip(summary.false_reliable_counts, summary.reliable_counts, strict=True)
    columns = [
        " / ".join(f"{distance:.2f}" for distance in summary.median_distances),
        " / ".join(f"{mismatch:.2f}" for mismatch in summary.median_mismatches),
        f"{summary.linear_closer_fraction:13.0%}",
        " / ".join(f"{fraction:5.1%}" for fraction in summary.reliable_fractions),
        " / ".join(f"{false_count} of {count}" for false_count, count in counts),
    ]
    print(f"{label:16}", *columns, sep="  ")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--experiments",
        type=int,
        default=100,
        help="consistent experiments per split and tolerance; a quarter as many have a two-sigma truth",
    )
    parser.add_argument("--first-seed", type=int, default=1000, help="seed of the first experiment")
    parser.add_argument("--min-xf", type=float, default=MIN_XF, help="smallest x f(x) that is compared")
    arguments = parser.parse_args(argv)
    if arguments.experiments < 1 or arguments.first_seed < 0 or not 0 <= arguments.min_xf <= 1:
        parser.error("give --experiments of at least 1, --first-seed of at least 0, and --min-xf from 0 to 1")

    data = read_hera_data()
    operator = build_linear_operator(data)
    splits = [Split(name, data, operator, arguments.min_xf) for name in SPLITS]
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.experiments)
    experiments = []
    for split, tolerance in product(splits, TOLERANCES):
        experiments += run_experiments(split, tolerance, 1, seeds)
        experiments += run_experiments(split, tolerance, 2, seeds[: len(seeds) // 4])

    print(f"\n{len(experiments)} experiments; each column is for", " / ".join(METHODS))
    print(f"{'':18}{'median distance':27}{'median mismatch':27}linear closer  {'reliable':31}over one sigma")
    for tolerance in TOLERANCES:
        selection = [experiment for experiment in experiments if experiment.tolerance == tolerance]
        print_summary(f"tolerance {tolerance}", summarise_experiments(selection))
    for name in SPLITS:
        selection = [experiment for experiment in experiments if experiment.split_name == name]
        print_summary(name, summarise_experiments(selection))
    print_summary("all", summarise_experiments(experiments))
    for max_estimate in DISTANCE_THRESHOLDS:
        print_summary(f"threshold {max_estimate}", summarise_experiments(experiments, max_estimate))


if __name__ == "__main__":
    main()
