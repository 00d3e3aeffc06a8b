"""Derived quantities: expressions of flavours, their integrals and nuclear ratios."""
