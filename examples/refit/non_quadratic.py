"""The linear, quadratic and cubic approximations against a refit, where chi2 is far from a parabola.

With large data uncertainties and tolerances, paper 1's toy model is nonlinear at the error members.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import pdfreweight as pr
from toy_fit import X_GRID, FitError, compute_band, compute_distance, draw_data, evaluate_gluon, fit_datasets

APPROXIMATIONS = ("linear", "quadratic", "cubic")
NOISES = (0.2, 0.5)
TOLERANCES = (1, 10, 100)


@dataclass
class Study:
    """One row for each experiment in which everything converged, and a column for each approximation."""

    noise: float
    tolerance: float
    distances: list[list[float]] = field(default_factory=list)
    uncertainty_mismatches: list[list[float]] = field(default_factory=list)
    step_ratios: list[float] = field(default_factory=list)
    replaced_count: int = 0
    failures: Counter[str] = field(default_factory=Counter)

    def add_experiment(self, seed: int) -> None:
        old, new = draw_data(seed, self.noise)
        try:
            original, refit = fit_datasets(old), fit_datasets(old, new)
            steps = original.scan_steps(self.tolerance)
            target = compute_band(refit.compute_members(refit.scan_steps(self.tolerance)))
        except FitError as error:
            self.failures[str(error)] += 1
            return
        members = original.compute_members(steps)
        prior, results = pr.Prior(4, self.tolerance, steps=steps), {}
        for approx in APPROXIMATIONS:
            try:
                results[approx] = pr.profile(prior, new.build_dataset(members), approx)
            except pr.ConvergenceError:
                self.failures[f"{approx} did not converge"] += 1
        if len(results) < len(APPROXIMATIONS):
            return
        bands = [result.uncertainty(evaluate_gluon(members, X_GRID)) for result in results.values()]
        self.distances.append([compute_distance(reweighted_band, target) for reweighted_band in bands])
        self.uncertainty_mismatches.append(
            [compute_uncertainty_mismatch(reweighted_band, target) for reweighted_band in bands]
        )
        self.step_ratios.append(np.exp(np.max(np.abs(np.log(-steps[::2] / steps[1::2])))))
        self.replaced_count += bool(results["cubic"].replaced_cubics)


def compute_uncertainty_mismatch(result: pr.Uncertainty, refit: pr.Uncertainty) -> float:
    """Return the mean deviation of `plus` and `minus` over x, in units of the refit's uncertainty."""
    return float(np.mean(np.abs([result.plus - refit.plus, result.minus - refit.minus]) / refit.symmetric))


def run_study(noise: float, tolerance: float, n_experiments: int) -> Study:
    study = Study(noise, tolerance)
    for seed in range(n_experiments):
        study.add_experiment(seed)
    return study


def print_study(study: Study) -> None:
    print(f"Data errors {study.noise:.0%}, tolerance {study.tolerance}: {len(study.distances)} experiments")
    print(f"  largest ratio of a pair's steps: median {np.median(study.step_ratios):.2f}")
    print(f"  cubic replaced in {study.replaced_count}; failures: {dict(study.failures) or 'none'}")
    print("             distance: median    90%  closest   error mismatch: median")
    closest = np.argmin(study.distances, axis=1)
    for k, approx in enumerate(APPROXIMATIONS):
        median, tail = np.percentile(study.distances, [50, 90], axis=0)[:, k]
        mismatch = np.median(study.uncertainty_mismatches, axis=0)[k]
        print(f"  {approx:9}{median:18.3f}{tail:7.3f}{np.mean(closest == k):9.0%}{mismatch:25.3f}")
    print()


def draw_distances(studies: list[Study]) -> Figure:
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    grid = figure.subplots(len(NOISES), len(TOLERANCES), sharex=True, sharey=True)
    styles = ("#D55E00", "-."), ("#0072B2", "--"), ("black", "-")
    for axes, study in zip(grid.flat, studies, strict=True):
        columns = np.transpose(study.distances)
        for approx, distances, (colour, dashes) in zip(APPROXIMATIONS, columns, styles, strict=True):
            axes.ecdf(distances, label=approx, color=colour, linestyle=dashes)
        axes.set(xscale="log", title=f"data errors {study.noise:.0%}, $\\Delta\\chi^2 = {study.tolerance}$")
    figure.supxlabel("distance from the refit, in units of its error", fontsize="medium")
    figure.supylabel("share of experiments within this distance", fontsize="medium")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("demo-output"), help="output directory for the figure"
    )
    parser.add_argument("--experiments", type=int, default=200, help="number of experiments per setting")
    arguments = parser.parse_args(argv)
    if arguments.experiments < 1:
        parser.error("--experiments must be at least 1")

    studies = [
        run_study(noise, tolerance, arguments.experiments) for noise in NOISES for tolerance in TOLERANCES
    ]
    for study in studies:
        print_study(study)
    arguments.out.mkdir(parents=True, exist_ok=True)
    draw_distances(studies).savefig(arguments.out / "non_quadratic.png")
    print(f"Wrote non_quadratic.png in {arguments.out}")


if __name__ == "__main__":
    main()
