"""Fit part of the HERA data, and add the remaining points by each method and by a refit."""

import argparse
from pathlib import Path

import numpy as np

from hera_comparison import APPROXIMATIONS, TOLERANCES, Comparison, Split
from hera_data import SPLITS, read_hera_data
from hera_figures import draw_centres
from hera_fit import fit_with_minuit
from hera_set import write_hessian_set
from hera_theory import build_linear_operator
from toy_fit import compute_distance

REPLICA_COUNT = 100_000


def compare_on_real_data(split: Split) -> dict[float, Comparison]:
    values = split.new_data.values
    refit = fit_with_minuit(split.build_refit_cost(values))
    print(
        f"\n{split.name}: chi2 = {split.original.compute_min_chi2():.1f} for {len(split.old_data.x)} old "
        f"points, and {refit.compute_min_chi2():.1f} with {len(values)} new ones"
    )
    return {
        tolerance: split.compare_methods(
            split.original.build_hessian_set(tolerance), values, refit, REPLICA_COUNT
        )
        for tolerance in TOLERANCES
    }


def print_comparisons(comparisons: dict[float, Comparison]) -> None:
    print("tolerance  method     distance  uncertainty ratio: min median max  verdict")
    for tolerance, comparison in comparisons.items():
        print(f"{tolerance:9}  old data   {compute_distance(comparison.original, comparison.refit):8.2f}")
        for method, result in comparison.results.items():
            low, median, high = np.percentile(comparison.compute_uncertainty_ratios(method), [0, 50, 100])
            detail = (
                f"gap {result.verdict.approximation_gap:.2f}, curvature {result.verdict.curvature_error:.2f}"
                if method in APPROXIMATIONS
                else f"N_eff {result.n_eff:,.0f}"
            )
            print(
                f"{tolerance:9}  {method:9}  {comparison.compute_distance(method):8.2f}  "
                f"{low:22.2f} {median:5.2f} {high:4.2f}  {result.verdict.trust}, {detail}"
            )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=Path("demo-output"), help="output directory for the figure and the sets"
    )
    parser.add_argument("--split", choices=SPLITS, default="half", help="the split that is drawn and written")
    arguments = parser.parse_args(argv)

    data = read_hera_data()
    operator = build_linear_operator(data)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in SPLITS:
        split = Split(name, data, operator)
        comparisons = compare_on_real_data(split)
        print_comparisons(comparisons)
        if name == arguments.split:
            draw_centres(split, comparisons).savefig(arguments.out / "hera_refit.png")
            for tolerance in TOLERANCES:
                members = split.original.build_hessian_set(tolerance)
                write_hessian_set(members, arguments.out / f"HERA_{name}_T{tolerance}")
    print(f"\nWrote hera_refit.png and the sets HERA_{arguments.split}_T* in {arguments.out}")


if __name__ == "__main__":
    main()
