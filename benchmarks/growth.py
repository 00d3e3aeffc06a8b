"""Ten times the input may cost 15 times the time, memory and output.

`run.py growth` compares the times. `python growth.py [NAME...]` prints all three ratios, from a process for
each input.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import pdfreweight as pr
from pdfreweight import studies
from timing import Comparison, Inputs

MAX_GROWTH = 15
PRIOR = pr.Prior(28, 10)

type Analysis = Callable[[], pr.ProfileResult]


def generate_arrays(seed: int, point_count: int, systematic_count: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    central = rng.uniform(50, 100, point_count)
    slopes = rng.normal(size=(28, 1, point_count)) * np.array([[0.3], [-0.3]])
    correlated = rng.normal(size=(point_count, systematic_count)) / np.sqrt(systematic_count)
    return {
        "values": central + rng.normal(size=point_count) + correlated @ rng.normal(size=systematic_count),
        "predictions": np.vstack([central, central + slopes.reshape(56, -1)]),
        "uncorrelated": np.ones(point_count),
        "correlated": correlated,
    }


def run_profile(*arrays: dict[str, Any], has_studies: bool = False) -> pr.ProfileResult:
    datasets = [pr.Dataset(**entry) for entry in arrays]
    result = pr.profile(PRIOR, datasets, "linear")
    if has_studies:
        studies.dataset_impacts(result)
        studies.tensions(PRIOR, datasets)
    return result


def prepare_groups(factor: int, _: Path, common_count: int = 0, has_studies: bool = False) -> Analysis:
    """Groups of three data sets share 50 systematics. All data sets share `common_count` more."""
    dataset_count, arrays = 30 * factor, []
    for index in range(dataset_count):
        names = [f"group {index % (dataset_count // 3)}: {j}" for j in range(50)]
        names += [f"common {j}" for j in range(common_count)] + [""] * 10
        arrays.append(generate_arrays(index, 50, len(names)) | {"source_names": names})
    return partial(run_profile, *arrays, has_studies=has_studies)


def prepare_points(factor: int, _: Path, zero_count: int = 0) -> Analysis:
    arrays = generate_arrays(0, 900 * factor, 50)
    arrays["uncorrelated"][:zero_count] = 0
    return partial(run_profile, arrays)


def prepare_systematics(factor: int, _: Path) -> Analysis:
    return partial(run_profile, generate_arrays(0, 200, 300 * factor))


def prepare_joined_files(factor: int, directory: Path, has_covariance: bool = False) -> Analysis:
    """Each file has 50 points, a luminosity that all share, and 20 systematics of its own."""
    files, predictions = [], []
    for index in range(30 * factor):
        arrays = generate_arrays(index, 50, 21)
        predictions.append(arrays.pop("predictions"))
        if has_covariance:
            own = arrays.pop("correlated")
            files.append(directory / f"table_{factor}_{index}.npz")
            np.savez(files[-1], **arrays, covariance=own @ own.T)
        else:
            files.append(directory / f"table_{factor}_{index}.csv")
            header = ",".join(["value,stat,lumi", *(f"sys_{index}_{j}:C" for j in range(20))])
            np.savetxt(
                files[-1], np.column_stack([*arrays.values()]), "%.8g", ",", header=header, comments=""
            )
    theory = directory / f"theory_{factor}.npy"
    np.save(theory, np.hstack(predictions))
    options = {} if has_covariance else {"shared_sources": True, "systematics": "correlated"}
    return lambda: pr.profile(PRIOR, pr.read_dataset(files, theory, **options), "linear")


CASES: dict[str, tuple[str, Callable[[int, Path], Analysis]]] = {
    "groups": ("30 to 300 data sets that share systematics in groups", prepare_groups),
    "linked": (
        "30 to 300 data sets in linked groups, with impacts and tensions",
        partial(prepare_groups, common_count=5, has_studies=True),
    ),
    "points": ("900 to 9,000 points", prepare_points),
    "exact": (
        "900 to 9,000 points, one with no uncorrelated uncertainty",
        partial(prepare_points, zero_count=1),
    ),
    "systematics": ("300 to 3,000 systematics", prepare_systematics),
    "files": ("30 to 300 joined files", prepare_joined_files),
    "covariances": ("30 to 300 joined covariances", partial(prepare_joined_files, has_covariance=True)),
}


def run_repeatedly(analysis: Analysis) -> None:
    for _ in range(MAX_GROWTH):
        analysis()


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    for label, prepare in CASES.values():
        small, large = (prepare(factor, inputs.temporary_directory) for factor in (1, 10))
        yield Comparison(
            label, large, {f"{MAX_GROWTH} runs of the smaller input": partial(run_repeatedly, small)}, 1
        )


def measure_case(name: str, factor: int) -> tuple[float, float, float]:
    """The CPU time in ms with one thread, the peak memory of the process in MB, and the output in kB."""
    pr.set_threads(1)
    with tempfile.TemporaryDirectory() as directory:
        analysis, times = CASES[name][1](factor, Path(directory)), list[float]()
        while sum(times) < 0.3 or len(times) < 2:
            start = time.thread_time()
            result = analysis()
            times.append(time.thread_time() - start)
        result.save(Path(directory, "out"))
        output_size = Path(directory, "out", "result.json").stat().st_size
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return 1e3 * min(times), peak_bytes / 1e6, output_size / 1e3


def main() -> None:
    print("| Input | CPU time (ms) | Peak memory (MB) | result.json (kB) |\n|---|---|---|---|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in sys.argv[1:] or CASES:
            small, large = (pool.apply(measure_case, (name, factor)) for factor in (1, 10))
            cells = (f"{a:.4g} to {b:.4g}: **{b / a:.1f}x**" for a, b in zip(small, large, strict=True))
            print("| " + " | ".join([CASES[name][0], *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
