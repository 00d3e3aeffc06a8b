"""Side-by-side timing of pdfreweight and its peers."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Job = Callable[[], object]

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("PDFREWEIGHT_SHARED", ROOT.parent / "shared"))
SETS = ROOT / "build" / "pdfsets"
MIN_ROUND_COUNT, ROW_SECONDS = 2, 12  # a row stops early once it has had both


@dataclass(frozen=True)
class Inputs:
    cases: Path
    sets: Path
    temporary_directory: Path


@dataclass(frozen=True)
class Comparison:
    label: str
    job: Job
    peers: dict[str, Job]  # the ratio uses the fastest
    goal: float
    cleanup: Job = lambda: None  # runs between the timed calls
    recorded_seconds: float = 0.0  # added to the peers' times, for work that cannot be run here


def measure_median_seconds(job: Job, cleanup: Job) -> float:
    """Call `job` repeatedly for 0.15 s, and return the median wall time."""
    time.sleep(0.15)  # let the spinning OpenBLAS threads of the previous job become idle
    times: list[float] = []
    while sum(times) < 0.15:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
        cleanup()
    return statistics.median(times)


def format_duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def measure_table_row(comparison: Comparison, rounds: int) -> str:
    jobs = {"": comparison.job} | comparison.peers
    # Jobs are interleaved. The minimum over rounds is used, because system load can only add time.
    round_times, deadline = [], time.monotonic() + ROW_SECONDS
    while len(round_times) < rounds and (len(round_times) < MIN_ROUND_COUNT or time.monotonic() < deadline):
        round_times.append(
            {name: measure_median_seconds(job, comparison.cleanup) for name, job in jobs.items()}
        )
    best = {name: min(times[name] for times in round_times) for name in jobs}
    own_seconds = best.pop("")
    best = {name: seconds + comparison.recorded_seconds for name, seconds in best.items()}
    peer = min(best, key=best.__getitem__)
    ratio = best[peer] / own_seconds
    cells = comparison.label, format_duration(own_seconds), peer, format_duration(best[peer])
    return (
        "| "
        + " | ".join([*cells, f"**{ratio:.{1 if ratio >= 1 else 2}f}x**", f"{comparison.goal:.3g}x"])
        + " |"
    )
