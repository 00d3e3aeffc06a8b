"""Readers of input files, which raise `InputError` for invalid content. See docs/tables.md."""

from pdfreweight.formats import builtin as builtin  # registers the formats
from pdfreweight.formats.covariance import read_covariance
from pdfreweight.formats.dispatch import read_measurement
from pdfreweight.formats.predictions import read_predictions
from pdfreweight.formats.tolerances import Tolerances, read_tolerances
from pdfreweight.model.measurement import Measurement, Predictions

__all__ = [
    "Measurement",
    "Predictions",
    "Tolerances",
    "read_covariance",
    "read_measurement",
    "read_predictions",
    "read_tolerances",
]
