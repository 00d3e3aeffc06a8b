"""The files of ePump's UpdatePDFs and OptimizePDFs."""

from pdfreweight.formats.epump.data import read_data
from pdfreweight.formats.epump.theory import read_theory

__all__ = ["read_data", "read_theory"]
