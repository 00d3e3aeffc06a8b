"""Profiling, reweighting, conversions and studies."""
