"""Decoding APPLgrid's `.root` files."""

from pdfreweight.theory.applgrid.reader import read_applgrid

__all__ = ["read_applgrid"]
