"""The diagnostics of an impact study. Each returns a list of named rows, or a named tuple of arrays.

result.json does not store the members' predictions. For a loaded result, a function that fits again
therefore needs the data sets as its argument `datasets`.
"""

from pdfreweight.methods.studies.compatibility import Tension, tensions
from pdfreweight.methods.studies.impacts import DatasetImpact, PointImpacts, dataset_impacts, point_impacts
from pdfreweight.methods.studies.lagrange import LagrangeScan, lagrange_scan
from pdfreweight.methods.studies.parameters import study_parameters
from pdfreweight.methods.studies.pdf_sensitivity import Sensitivity, sensitivity
from pdfreweight.methods.studies.scans import (
    LuminosityScan,
    Outcome,
    compare_methods,
    scan_luminosity,
    scan_pseudodata,
    scan_tolerance,
    scan_weight,
)
from pdfreweight.results.parameter_study import DatasetValue, ParameterCurve, ParameterStudy, UncertaintySplit

__all__ = [
    "DatasetImpact",
    "DatasetValue",
    "LagrangeScan",
    "LuminosityScan",
    "Outcome",
    "ParameterCurve",
    "ParameterStudy",
    "PointImpacts",
    "Sensitivity",
    "Tension",
    "UncertaintySplit",
    "compare_methods",
    "dataset_impacts",
    "lagrange_scan",
    "point_impacts",
    "scan_luminosity",
    "scan_pseudodata",
    "scan_tolerance",
    "scan_weight",
    "sensitivity",
    "study_parameters",
    "tensions",
]
