"""Running a `RunConfig` from the command."""

import os
import sys
from contextlib import nullcontext

from pdfreweight.cli.printing import print_result
from pdfreweight.pipeline.config import ComparisonConfig, RunConfig


def run_and_print(config: RunConfig, as_card_keys: bool = False) -> None:
    from pdfreweight.model.set_loading import preload_set

    # Importing NumPy and the pipeline takes one processor about as long as reading the set takes all.
    first_config = config.runs[0].config if isinstance(config, ComparisonConfig) else config
    pdf, error_type = (getattr(first_config, key, None) for key in ("pdf", "error_type"))
    has_thread_limit = config.output.threads or os.getenv("PDFREWEIGHT_THREADS")
    should_preload = pdf is not None and not has_thread_limit and "numpy" not in sys.modules
    with preload_set(str(pdf), error_type) if should_preload else nullcontext():
        from pdfreweight.pipeline.running import run_single

    if config.is_chi2_only:
        from pdfreweight.cli.chi2_printing import print_chi2_result
        from pdfreweight.pipeline.chi2 import run_chi2

        print_chi2_result(run_chi2(config), config.output.out)
    elif isinstance(config, ComparisonConfig):
        from pdfreweight.cli.comparison_printing import print_comparison
        from pdfreweight.pipeline.comparison import run_comparison

        print_comparison(run_comparison(config), as_card_keys)
    else:
        print_result(run_single(config), as_card_keys)
