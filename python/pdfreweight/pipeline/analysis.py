"""`run_analysis`, which every front end calls."""

import os
from collections.abc import Mapping
from typing import Any

from pdfreweight.errors import InputError
from pdfreweight.options.declaration import normalise_keys
from pdfreweight.pipeline.config import ComparisonConfig, RunConfig
from pdfreweight.pipeline.running import run_single
from pdfreweight.results.chi2_result import Chi2Result
from pdfreweight.results.comparison import Comparison
from pdfreweight.results.mixing import Mixing


def run_analysis(
    config: RunConfig | Mapping[str, Any] | str | os.PathLike[str], **overrides: Any
) -> Mixing | Comparison | Chi2Result:
    """Run a `RunConfig`, a dict with the keys of a card, or the card at a path, and return the result.

    With several sets in `pdf`, or with `scenarios`, it returns a `Comparison`. The method chi2 always
    returns a `Chi2Result`.
    If `out` is set, the new sets, result.json and any report are written there, together or not at all.
    `overrides` replace top-level options, as in `run_analysis("card.yaml", out=None)`.
    """
    config = _resolve_config(config)
    if overrides:
        config = config.replace(**overrides)
    if config.is_chi2_only:
        from pdfreweight.pipeline.chi2 import run_chi2

        return run_chi2(config)
    if isinstance(config, ComparisonConfig):
        from pdfreweight.pipeline.comparison import run_comparison

        return run_comparison(config)
    return run_single(config)


def _resolve_config(config: RunConfig | Mapping[str, Any] | str | os.PathLike[str]) -> RunConfig:
    if isinstance(config, RunConfig):
        return config
    if isinstance(config, Mapping):
        return RunConfig(**normalise_keys(config))
    if not isinstance(config, (str, os.PathLike)):
        raise InputError(
            f"config must be a RunConfig, a dict or the path of a card, not {type(config).__name__}"
        )
    from pdfreweight.pipeline.card import read_card

    return read_card(config)
