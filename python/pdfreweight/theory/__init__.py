"""Predictions for every member, from tables, interpolation grids and functions."""
