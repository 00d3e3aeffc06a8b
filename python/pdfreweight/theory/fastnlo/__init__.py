"""fastNLO tables of versions 2.0 to 2.6, with fixed or flexible scales."""

from pdfreweight.theory.fastnlo.reader import read_fastnlo

__all__ = ["read_fastnlo"]
