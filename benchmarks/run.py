"""Prints the table of docs/performance.md. Run scripts/test first, for the peers and the sets."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from timing import SETS, SHARED, Inputs, measure_table_row

GROUPS = [
    "whole_job",
    "several_sets",
    "hepdata",
    "linear",
    "nonlinear",
    "replicas",
    "grids",
    "deep_inelastic",
    "impacts",
    "many_datasets",
    "growth",
    "replica_growth",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--rounds", type=int, default=7, help="the maximum; slow rows get fewer")
    arguments = parser.parse_args()

    # These variables restrict OpenBLAS to older kernels. Unset them before NumPy is imported.
    for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(variable, None)
    groups = [import_module(name) for name in arguments.groups or GROUPS]
    blas = {library.get("architecture") for library in import_module("threadpoolctl").threadpool_info()}
    kernels = import_module("pdfreweight").instruction_set()
    print(f"{os.cpu_count()} processors; our kernels: {kernels}; OpenBLAS: {blas}")
    print("\n| Work | pdfreweight | Fastest peer | Its time | Ratio | Goal |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary_directory:
        inputs = Inputs(SHARED / "data" / "cases", SETS, Path(temporary_directory))
        for group in groups:
            for comparison in group.build_comparisons(inputs):
                print(measure_table_row(comparison, arguments.rounds), flush=True)


if __name__ == "__main__":
    main()
