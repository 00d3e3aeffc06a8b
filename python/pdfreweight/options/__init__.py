"""Declarations of options. This package does not import NumPy, so that the command's help is fast."""
