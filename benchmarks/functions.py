"""Single-thread CPU time of the public functions, on a typical input and on the slowest large input."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import pdfreweight as pr
from pdfreweight import convert, studies
from theory_inputs import REAL_SET, write_events, write_grids
from timing import Job, format_duration
from wide import write_set

LARGE_SIZES = {"points": 50_000, "sources": 2000, "data sets": 200, "directions": 300, "replicas": 1000}
REPLICA_COUNT = 10_000


class Problem:
    """300 points, 30 correlated systematics and 28 eigenvectors, with dimension `kind` set to `size`."""

    def __init__(self, directory: Path, kind: str = "", size: int = 0) -> None:
        sizes = {"points": 5000 if kind == "sources" else 300, "sources": 30, "directions": 28, kind: size}
        self.directory, self.paired, rng = directory, kind != "replicas", np.random.default_rng(0)
        n, n_sources, k = sizes["points"], sizes["sources"], sizes["directions"]
        member_count = 1 + (2 * k if self.paired else size)
        self.arguments = []
        for i in range(sizes.get("data sets", 1)):
            predictions = 10 + 0.02 * rng.normal(size=(member_count, n))
            predictions[0] = 10
            if self.paired:
                predictions[2::2] = 20 - predictions[1::2] + 0.002 * rng.normal(size=(k, n))
            sigma, beta = rng.uniform(0.1, 0.3, n), 0.02 * rng.normal(size=(n, n_sources))
            values = 10 + sigma * rng.normal(size=n) + beta @ rng.normal(size=n_sources)
            names = ["luminosity", *(f"{i} {j}" for j in range(1, n_sources))]
            uncertainties = {"uncorrelated": sigma, "correlated": beta, "source_names": names}
            self.arguments.append({"values": values, "predictions": predictions, **uncertainties})
        self.data = self.build_datasets()
        self.predictions = np.hstack([data.predictions for data in self.data])
        self.x = np.geomspace(1e-4, 0.8, self.predictions.shape[1])
        write_set(directory, member_count, "hessian" if self.paired else "replicas")
        self.pdf = pr.PDFSet(directory / "Set")
        self.prior = self.pdf.prior(delta_chi2=10 if self.paired else 1)
        self.cubic_prior = pr.Prior(k, 10, steps=rng.uniform(3, 3.3, 2 * k))
        self.replica_options = {"replicas": REPLICA_COUNT} if self.paired else {}
        self.fit = pr.profile(self.prior, self.data)
        self.fit.save(directory)

    def build_datasets(self) -> list[pr.Dataset]:
        return [pr.Dataset(**arguments) for arguments in self.arguments]

    def run_reweight(self) -> pr.ReweightResult:
        return pr.reweight(self.prior, self.data, **self.replica_options)


def run_joint_fit(p: Problem) -> None:
    joint = pr.JointPrior(p.prior, (p.prior, "uncertainty"))
    data = [d.replace(predictions=joint.combine(d.predictions, d.predictions)) for d in p.data]
    joint.part(pr.profile(joint, data))


def prepare_accumulation(p: Problem) -> Job:
    chi2, values = np.linspace(0, 5, 1000), np.resize(p.predictions, (1000, len(p.x)))
    return lambda: pr.Accumulator(len(p.x)).add(chi2, values).std


# Each entry does the untimed setup and returns the job, or False if it does not apply to the error type.
JOBS: dict[str, Callable[[Problem], Job | bool]] = {
    "`Dataset`": lambda p: p.build_datasets,
    "`profile`, linear": lambda p: partial(pr.profile, p.prior, p.data, "linear"),
    "`profile`, quadratic": lambda p: p.paired and partial(pr.profile, p.prior, p.data, "quadratic"),
    "`profile`, cubic": lambda p: p.paired and partial(pr.profile, p.cubic_prior, p.data, "cubic"),
    "`profile` with a parameter": lambda p: (
        p.paired
        and partial(pr.profile, p.prior, p.data, parameters=[pr.Parameter.normalisation(p.data[0], p.data)])
    ),
    f"`reweight`, {REPLICA_COUNT:,} if drawn": lambda p: p.run_reweight,
    "`apply`": lambda p: partial(p.fit.apply, p.predictions),
    "`uncertainty`": lambda p: partial(p.fit.uncertainty, p.predictions),
    "`correlation` with 100 values": lambda p: partial(
        p.fit.correlation, p.predictions, p.predictions[:, :100]
    ),
    "`interval`": lambda p: partial(p.fit.interval, p.predictions),
    "`interval` of 100 weighted values": lambda p: partial(p.run_reweight().interval, p.predictions[:, :100]),
    "`Chi2` of all members": lambda p: lambda: pr.Chi2(p.data)(p.predictions),
    "`compute_chi2_table`": lambda p: partial(pr.compute_chi2_table, p.prior, p.data),
    "`profile` and its verdict": lambda p: lambda: pr.profile(p.prior, p.data).verdict,
    "`Accumulator`, 1,000 replicas": prepare_accumulation,
    "`ProfiledChi2`": lambda p: partial(pr.ProfiledChi2, p.prior, p.data),
    "`value_and_gradient`": lambda p: partial(
        pr.ProfiledChi2(p.prior, p.data).value_and_gradient, p.predictions[1]
    ),
    "`dataset_impacts`": lambda p: partial(studies.dataset_impacts, p.fit),
    "`point_impacts`": lambda p: partial(studies.point_impacts, p.fit),
    "`tensions`": lambda p: partial(studies.tensions, p.prior, p.data),
    "`sensitivity`": lambda p: lambda: [studies.sensitivity(p.pdf, data).l2 for data in p.data],
    "`compare_methods`": lambda p: partial(studies.compare_methods, p.prior, p.data, REPLICA_COUNT),
    "`scan_tolerance`, 3 values": lambda p: partial(studies.scan_tolerance, p.fit, [1, 3, 30]),
    "`scan_weight`, 3 values": lambda p: partial(studies.scan_weight, p.fit, [0.5, 2, 4]),
    "`lagrange_scan`": lambda p: partial(studies.lagrange_scan, p.fit, p.predictions[:, 0]),
    "`scan_luminosity`, 3 values": lambda p: partial(
        pr.scan_luminosity, p.prior, p.predictions, [10, 30, 100]
    ),
    "`JointPrior`: combine, profile, part": lambda p: p.paired and partial(run_joint_fit, p),
    "`draw_replicas`, 1,000": lambda p: (
        p.paired and (lambda: [*pr.draw_replicas(p.pdf, p.predictions, 1000)])
    ),
    "`to_replicas`": lambda p: p.paired and partial(convert.to_replicas, p.pdf),
    "`to_symmetric`": lambda p: p.paired and partial(convert.to_symmetric, p.pdf),
    "`rescale`": lambda p: p.paired and partial(convert.rescale, p.pdf, 90),
    "`from_fit`": lambda p: p.paired and partial(convert.from_fit, p.pdf, p.fit.w, p.fit.covariance),
    "`compress`": lambda p: partial(convert.compress, p.pdf, p.predictions),
    "`unweight`": lambda p: not p.paired and partial(convert.unweight, p.pdf, p.run_reweight().weights),
    "`to_hessian`": lambda p: not p.paired and partial(convert.to_hessian, p.pdf),
    "`PDFSet`": lambda p: partial(pr.PDFSet, p.directory / "Set"),
    "`PDFSet.xf` at each point": lambda p: partial(p.pdf.xf, 21, p.x, 100.0),
    "`write`": lambda p: partial(p.fit.write, p.pdf, p.directory / "New", overwrite=True),
    "`load`": lambda p: partial(pr.load, p.directory),
    "`compare` of two results": lambda p: partial(pr.compare, {"a": p.fit, "b": p.fit}),
    "`compare` with a quantity": lambda p: partial(
        pr.compare, {"a": p.fit, "b": p.fit}, quantity="momentum(g, Q=10)"
    ),
}


def prepare_event_prediction(directory: Path, pdf: pr.PDFSet, event_count: int) -> Job:
    return partial(
        pr.predict, pdf, write_events(directory, event_count), histogram="pt(l1)", edges=[10, 20, 45]
    )


# These do not depend on a `Problem`. Each has the unit, the usual and the large size, and the setup.
PREDICTION_JOBS: dict[str, tuple[str, int, int, Callable[[Path, pr.PDFSet, int], Job]]] = {
    "`predict` from one APPLgrid file": (
        "files",
        1,
        30,
        lambda directory, pdf, size: partial(pr.predict, pdf, write_grids(directory, size)),
    ),
    "`predict` from 1,000 events": ("events", 1000, 30_000, prepare_event_prediction),
}


def measure_cpu_seconds(job: Job) -> float:
    """Call `job` repeatedly for 0.05 s, and return the minimum CPU time."""
    times: list[float] = []
    while sum(times) < 0.05:
        start = time.thread_time()
        job()
        times.append(time.thread_time() - start)
    return min(times)


def measure_jobs(names: list[str], kind: str = "", size: int = 0) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as directory:
        problem = Problem(Path(directory), kind, size)
        return {name: measure_cpu_seconds(job) for name in names if (job := JOBS[name](problem))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("substring", nargs="?", default="", help="selects rows by name, such as scan")
    substring = parser.parse_args().substring
    names = [name for name in JOBS if substring in name]
    pr.set_threads(1)
    pr.set_progress(lambda stage, fraction: None)
    typical = measure_jobs(names, "replicas", 100) | measure_jobs(names) if names else {}
    large = {kind: measure_jobs(names, kind, size) for kind, size in LARGE_SIZES.items() if names}
    print("| Function | Usual input | Worst input | Its time |\n|---|---|---|---|")
    for name in names:
        seconds, kind = max((times.get(name, 0), kind) for kind, times in large.items())
        size = f"{LARGE_SIZES[kind]:,} {kind}"
        print(f"| {name} | {format_duration(typical[name])} | {size} | {format_duration(seconds)} |")
    for name, (unit, *sizes, prepare_job) in PREDICTION_JOBS.items():
        if substring in name:
            with tempfile.TemporaryDirectory() as directory:
                prepare_job(Path(directory), pr.PDFSet(REAL_SET), sizes[0])()  # imports the reader
                jobs = (prepare_job(Path(directory), pr.PDFSet(REAL_SET), size) for size in sizes)
                usual, worst = (format_duration(measure_cpu_seconds(job)) for job in jobs)
            print(f"| {name} | {usual} | {sizes[1]:,} {unit} | {worst} |")


if __name__ == "__main__":
    main()
