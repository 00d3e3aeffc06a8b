"""The choices that both a method and its `RunConfig` take."""

from typing import Literal

Approximation = Literal["linear", "quadratic", "cubic"]
Convention = Literal["global-fit", "xfitter"]
Formula = Literal["gk", "chi2"]
Role = Literal["fitted", "uncertainty", "fixed"]
StudyName = Literal["impact", "tension", "sensitivity", "methods", "parameters"]
