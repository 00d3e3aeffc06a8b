"""The toy study of arXiv:1402.6623 (Eq. 41 on): each reweighting method against a direct refit."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np

import pdfreweight as pr
from paper1_figures import draw_bands, draw_weights
from toy_fit import (
    X_GRID,
    Pseudodata,
    compute_band,
    compute_distance,
    draw_data,
    evaluate_gluon,
    fit_datasets,
)

NOISE = 0.05
N_REPLICAS = 100_000
SEED = 19  # the first for which data set 2 starts within 0.02 of the paper's chi2 / N = 1.34


class Comparison(NamedTuple):
    tolerance: float
    original: pr.Uncertainty
    refit: pr.Uncertainty
    bands: dict[str, pr.Uncertainty]
    results: dict[str, pr.ProfileResult | pr.ReweightResult]


def compare_methods(old: Pseudodata, new: Pseudodata, tolerance: float) -> Comparison:
    original, refit = fit_datasets(old), fit_datasets(old, new)
    steps = original.compute_quadratic_steps(tolerance)
    members = original.compute_members(steps)
    # Without a confidence level the replicas are drawn at that of the error members, as in the paper.
    prior, data = pr.Prior(4, tolerance), new.build_dataset(members)
    results = {
        "Hessian": pr.profile(prior, data, "linear"),
        "GK, rescaled": pr.reweight(prior, data, replicas=N_REPLICAS),
        "GK, unscaled": pr.reweight(prior, data, replicas=N_REPLICAS, divisor=1),
        "chi-squared": pr.reweight(prior, data, "chi2", replicas=N_REPLICAS),
    }
    bands = {
        method: result.uncertainty(evaluate_gluon(members, X_GRID)) for method, result in results.items()
    }
    return Comparison(
        tolerance, compute_band(members), compute_band(refit.compute_members(steps)), bands, results
    )


def print_table(comparisons: list[Comparison]) -> None:
    print("tolerance  method        distance  error ratio    N_eff")
    for tolerance, _, refit, bands, results in comparisons:
        for method, result in results.items():
            ratio = bands[method].symmetric / refit.symmetric
            n_eff = f"{result.n_eff:9,.0f}" if isinstance(result, pr.ReweightResult) else ""
            print(
                f"{tolerance:9.3g}  {method:12}  {compute_distance(bands[method], refit):8.3f}  "
                f"{np.min(ratio):.2f} - {np.max(ratio):.2f}{n_eff}"
            )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("demo-output"), help="output directory for the figures"
    )
    parser.add_argument("--seed", type=int, default=SEED, help="random seed of the pseudodata")
    arguments = parser.parse_args(argv)

    old, new = draw_data(arguments.seed, NOISE)
    chi2, n_data = float(new.compute_chi2(fit_datasets(old).best_parameters)), len(new.x)
    matching = pr.matching_tolerance(chi2, n_data)
    description = f"the tolerance {matching:.3g}" if matching else "no tolerance"
    print(f"Data set 2 starts at chi2 / N = {chi2 / n_data:.2f}, for which Eq. (44) gives {description}.\n")
    comparisons = [compare_methods(old, new, tolerance) for tolerance in (1, matching, 10) if tolerance]
    print_table(comparisons)

    arguments.out.mkdir(parents=True, exist_ok=True)
    draw_bands(comparisons).savefig(arguments.out / "paper1_bands.png")
    draw_weights(comparisons, new, fit_datasets(old)).savefig(arguments.out / "paper1_weights.png")
    print(f"\nWrote paper1_bands.png and paper1_weights.png in {arguments.out}")


if __name__ == "__main__":
    main()
