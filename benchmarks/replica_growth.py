"""300 and 3,000 stored replicas: each operation may cost 15 times the time, memory and output.

`run.py replica_growth` compares the times. `python replica_growth.py [NAME...]` prints all three ratios, from
a process for each input.
"""

import multiprocessing
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import pdfreweight as pr
from timing import Comparison, Inputs

MAX_GROWTH = 15
REPLICA_COUNTS = 300, 3000
POINT_COUNT = 100
MODE_COUNT = 60  # independent variations of the PDFs
X_KNOTS, Q_KNOTS, FLAVOURS = np.geomspace(1e-5, 1, 20), [1.3, 5, 20, 200], [-3, -2, -1, 1, 2, 3, 21]

type Operation = Callable[[pr.PDFSet, pr.Dataset, Path], object]


def write_replica_set(directory: Path, replica_count: int) -> Path:
    path = directory / f"Replicas{replica_count}"
    path.mkdir()
    (path / f"{path.name}.info").write_text(
        f"Format: lhagrid1\nNumMembers: {replica_count + 1}\nErrorType: replicas\nFlavors: {FLAVOURS}\n"
        "AlphaS_Type: ipol\nAlphaS_Qs: [1, 10, 100, 1000]\nAlphaS_Vals: [0.45, 0.18, 0.117, 0.088]\n"
    )
    rng = np.random.default_rng(0)
    modes = rng.normal(size=(MODE_COUNT, len(X_KNOTS) * len(Q_KNOTS) * len(FLAVOURS)))
    replicas = np.exp(0.01 * rng.normal(size=(replica_count, MODE_COUNT)) @ modes)
    knots = "".join(" ".join(map(str, values)) + "\n" for values in (X_KNOTS, Q_KNOTS, FLAVOURS))
    values_format = ("%.7e " * len(FLAVOURS) + "\n") * (len(X_KNOTS) * len(Q_KNOTS))
    for index, values in enumerate([replicas.mean(axis=0), *replicas]):
        text = f"Format: lhagrid1\n---\n{knots}{values_format % tuple(values)}---\n"
        (path / f"{path.name}_{index:04d}.dat").write_text(text)
    return path


def build_dataset(pdf: pr.PDFSet) -> pr.Dataset:
    x = np.geomspace(1e-4, 0.5, POINT_COUNT // 5)
    predictions = np.hstack([pdf.xf(flavour, x, 10) for flavour in (-2, -1, 1, 2, 21)])
    rng, uncertainties = np.random.default_rng(1), np.full(POINT_COUNT, 0.5)
    values = predictions[0] + uncertainties * rng.normal(size=POINT_COUNT)
    systematics = 0.02 * rng.normal(size=(POINT_COUNT, 10))
    return pr.Dataset(values, predictions, uncorrelated=uncertainties, correlated=systematics)


def run_analysis(method: Callable[..., pr.Result], pdf: pr.PDFSet, data: pr.Dataset, directory: Path) -> None:
    """The fit with its verdict and chi2 table, saving and loading, an observable and a quantity."""
    method(pdf.prior(), data).save(directory, overwrite=True)
    result = pr.load(directory)
    assert isinstance(result, pr.Result)
    result.apply(data.predictions)
    result.uncertainty(data.predictions)
    result.uncertainty("rs(x=0.023, Q2=4)")


def write_new_set(
    method: Callable[..., pr.Result], pdf: pr.PDFSet, data: pr.Dataset, directory: Path
) -> None:
    shutil.rmtree(directory / "New", ignore_errors=True)
    method(pdf.prior(), data).write(pdf, directory / "New")


def write_report(method: Callable[..., pr.Result], pdf: pr.PDFSet, data: pr.Dataset, directory: Path) -> None:
    pr.write_report(method(pdf.prior(), data), directory, pdf=pdf, overwrite=True)


def convert_to_hessian(pdf: pr.PDFSet, _: pr.Dataset, directory: Path) -> None:
    pr.convert.to_hessian(pdf).save(directory, overwrite=True)


def convert_to_replicas(pdf: pr.PDFSet, _: pr.Dataset, directory: Path) -> None:
    weights = np.random.default_rng(2).exponential(size=len(pdf) - 1)
    pr.convert.unweight(pdf, weights).save(directory / "unweighted", overwrite=True)
    pr.convert.to_replicas(pr.Prior(28, 1), len(pdf) - 1).save(directory / "replicas", overwrite=True)


OPERATIONS: dict[str, tuple[str, Operation]] = {
    "reweight": ("reweight, save, load and evaluate", partial(run_analysis, pr.reweight)),
    "profile": ("profile, save, load and evaluate", partial(run_analysis, pr.profile)),
    "write": ("profile and write the set", partial(write_new_set, pr.profile)),
    "hessian": ("the conversion hessian", convert_to_hessian),
}
# `run.py` leaves these out, to bound its run time.
FURTHER_OPERATIONS: dict[str, tuple[str, Operation]] = {
    "replicas": ("the conversions unweighted and replicas", convert_to_replicas),
    "write-unweighted": ("reweight and write the set", partial(write_new_set, pr.reweight)),
    "profile-report": ("profile and write the report", partial(write_report, pr.profile)),
    "reweight-report": ("reweight and write the report", partial(write_report, pr.reweight)),
}


def run_repeatedly(job: Callable[[], object]) -> None:
    for _ in range(MAX_GROWTH):
        job()


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    directory = inputs.temporary_directory
    pdf_sets = [pr.PDFSet(write_replica_set(directory, count)) for count in REPLICA_COUNTS]
    for name, (label, operation) in OPERATIONS.items():
        small, large = (
            partial(operation, pdf, build_dataset(pdf), directory / f"{pdf.name}-{name}") for pdf in pdf_sets
        )
        peers = {f"{MAX_GROWTH} runs of the smaller input": partial(run_repeatedly, small)}
        yield Comparison(f"300 to 3,000 replicas: {label}", large, {**peers}, 1)


def measure_operation(name: str, set_path: Path) -> tuple[float, float, float]:
    """The CPU time in ms with one thread, the peak memory of the process in MB, and the output in kB."""
    pr.set_threads(1)
    pdf, operation, times = pr.PDFSet(set_path), (OPERATIONS | FURTHER_OPERATIONS)[name][1], list[float]()
    data, directory = build_dataset(pdf), Path(f"{set_path}-{name}")
    while sum(times) < 0.3:
        start = time.thread_time()
        operation(pdf, data, directory)
        times.append(time.thread_time() - start)
    output_size = sum(file.stat().st_size for file in directory.rglob("*") if file.is_file())
    peak_size = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return 1e3 * min(times), peak_size / 1e6, output_size / 1e3


def main() -> None:
    operations, context = OPERATIONS | FURTHER_OPERATIONS, multiprocessing.get_context("spawn")
    print("| 300 to 3,000 replicas | CPU time (ms) | Peak memory (MB) | Output (kB) |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as directory, context.Pool(1, maxtasksperchild=1) as pool:
        paths = [pool.apply(write_replica_set, (Path(directory), count)) for count in REPLICA_COUNTS]
        for name in sys.argv[1:] or operations:
            small, large = (pool.apply(measure_operation, (name, path)) for path in paths)
            cells = (f"{a:.5g} to {b:.5g}: **{b / a:.1f}x**" for a, b in zip(small, large, strict=True))
            print("| " + " | ".join([operations[name][0], *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
