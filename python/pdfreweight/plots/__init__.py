"""Figures of a computed or loaded result.

Each function returns its axes. `ax` or `axes` is the axes to draw on, an empty `Figure` to lay out, or None
for a new pyplot figure.
"""

from pdfreweight.plots.bin_grid import data_by_bin, theory_over_data
from pdfreweight.plots.coverage import kinematic_coverage
from pdfreweight.plots.data import data_and_theory, dataset_chi2
from pdfreweight.plots.diagnostics import (
    eigenvector_shifts,
    nuisance_pulls,
    point_impacts,
)
from pdfreweight.plots.nuclear import nuclear_modifications
from pdfreweight.plots.parameters import parameter_by_dataset, parameter_by_run, parameter_curve
from pdfreweight.plots.pdfs import distributions, luminosities, method_comparison
from pdfreweight.plots.quantities import derived_quantities
from pdfreweight.plots.scans import lagrange_scan, luminosity_scan, tolerance_scan, weight_scan
from pdfreweight.plots.sensitivity import correlation_map, l2_sensitivity
from pdfreweight.plots.weights import alpha_density, weight_distribution, weights_against_chi2

__all__ = [
    "alpha_density",
    "correlation_map",
    "data_and_theory",
    "data_by_bin",
    "dataset_chi2",
    "derived_quantities",
    "distributions",
    "eigenvector_shifts",
    "kinematic_coverage",
    "l2_sensitivity",
    "lagrange_scan",
    "luminosities",
    "luminosity_scan",
    "method_comparison",
    "nuclear_modifications",
    "nuisance_pulls",
    "parameter_by_dataset",
    "parameter_by_run",
    "parameter_curve",
    "point_impacts",
    "theory_over_data",
    "tolerance_scan",
    "weight_distribution",
    "weight_scan",
    "weights_against_chi2",
]
