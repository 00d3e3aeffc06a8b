"""Time and peak memory of commands on synthetic inputs, at a typical size and at ten times that size."""

import argparse
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from installation import install_command
from pdfreweight.pipeline.synthetic import FLAVOURS
from theory_inputs import REAL_SET, write_events, write_grids
from timing import format_duration

# A process inherits its parent's peak memory, so a small intermediate process starts the command.
MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
"""


def generate_tables(
    n_points: int, n_sources: int = 10, n_members: int = 59, seed: str = ""
) -> tuple[np.ndarray, ...]:
    """Return the data table (value, uncorrelated uncertainty, correlated systematics) and the predictions."""
    rng = np.random.default_rng([n_points, n_sources, n_members, *seed.encode()])
    predictions = 10 + 0.02 * rng.normal(size=(n_points, n_members))
    sigma, beta = rng.uniform(0.1, 0.3, n_points), 0.02 * rng.normal(size=(n_points, n_sources))
    values = predictions[:, 0] + sigma * rng.normal(size=n_points) + beta @ rng.normal(size=n_sources)
    return np.column_stack([values, sigma, beta]), predictions


def write_tables(
    directory: Path, n_points: int = 100, n_sources: int = 10, n_members: int = 59, suffix: str = ""
) -> None:
    data, predictions = generate_tables(n_points, n_sources, n_members, suffix)
    save = partial(np.savetxt, delimiter=",", comments="")
    header = ",".join(["value", "uncorrelated", *(f"source_{j}" for j in range(n_sources))])
    save(directory / f"data{suffix}.csv", data, "%.6g", header=header)
    save(directory / f"theory{suffix}.csv", predictions, "%.8g", header=",".join(map(str, range(n_members))))


def write_card(directory: Path, n_datasets: int) -> None:
    for i in range(n_datasets):
        write_tables(directory, suffix=str(i))
    entries = "".join(f"- {{data: data{i}.csv, theory: theory{i}.csv}}\n" for i in range(n_datasets))
    card = f"error_type: hessian\ndelta_chi2: 10\ndatasets:\n{entries}"
    (directory / "card.yaml").write_text(card)
    (directory / "report.yaml").write_text(card + "report: true\n")


def write_set(
    directory: Path, n_members: int, error_type: str, n_x: int = 40, n_q: int = 12, n_grids: int = 0
) -> None:
    """Write the set `Set`, data and predictions. If `n_grids` > 0, members cycle through that many grids."""
    write_tables(directory, n_members=n_members)
    x, q, rng = np.geomspace(1e-5, 0.9, n_x), np.geomspace(1.5, 1000, n_q), np.random.default_rng(0)
    (directory / "Set").mkdir()
    (directory / "Set/Set.info").write_text(
        f"SetDesc: Synthetic\nFormat: lhagrid1\nNumMembers: {n_members}\nFlavors: {FLAVOURS}\n"
        f"ErrorType: {error_type}\nXMin: 1e-5\nXMax: 0.9\nQMin: 1.5\nQMax: 1000\n"
    )
    knots = "".join(" ".join(map(str, row)) + "\n" for row in (x, q, FLAVOURS))
    shapes = rng.normal(size=(30, n_x * n_q * len(FLAVOURS)))
    lines = (" ".join(["%.8e"] * len(FLAVOURS)) + "\n") * n_x * n_q
    values = 1 + 0.01 * rng.normal(size=(n_grids or n_members, len(shapes))) @ shapes
    values[0] = values[1:].mean(axis=0)
    grids = [lines % tuple(row.tolist()) for row in values]
    for i in range(n_members):
        kind = "central" if i == 0 else "replica" if error_type == "replicas" else "error"
        text = f"PdfType: {kind}\nFormat: lhagrid1\n---\n{knots}{grids[i % len(grids)]}---\n"
        (directory / f"Set/Set_{i:04d}.dat").write_text(text)


def write_hessian_set(directory: Path, n_eigenvectors: int, **grid: int) -> None:
    write_set(directory, 2 * n_eigenvectors + 1, "hessian", **grid)


def write_hepdata_yaml(directory: Path, megabytes: int) -> None:
    """Points with 100 errors each, of which every fifth is asymmetric."""
    n, rng = 205 * megabytes, np.random.default_rng(0)
    asymmetric_error = "asymerror: {minus: -%.5f, plus: %.5f}"
    point = "  - value: 10.5\n    errors:\n    - {label: stat, symerror: 0.2}\n" + "".join(
        f"    - {{label: 'sys,jes{j}', {'symerror: %.5f' if j % 5 else asymmetric_error}}}\n"
        for j in range(99)
    )
    (directory / "table.yaml").write_text(
        "independent_variables:\n- header: {name: PT, units: GEV}\n  values:\n"
        + "".join(f"  - {{low: {i}, high: {i + 1}}}\n" for i in range(n))
        + "dependent_variables:\n- header: {name: SIG, units: PB}\n  values:\n"
        + "".join(point % tuple(row) for row in rng.uniform(0, 0.1, (n, point.count("%"))).tolist())
    )


def write_hepdata_csv(directory: Path, megabytes: int) -> None:
    n, rows = 580 * megabytes, io.StringIO()
    errors = np.random.default_rng(0).uniform(0, 0.1, (n, 100)).repeat(2, axis=1) * np.tile([1, -1], 100)
    np.savetxt(rows, np.column_stack([np.arange(n), np.full(n, 10.5), errors]), "%.5f", ",")
    labels = ",".join(f"jes{j} +,jes{j} -" for j in range(100))
    (directory / "table.csv").write_text(f"#: name: Table 1\nPT [GEV],SIG [PB],{labels}\n{rows.getvalue()}")


def write_narrow_hepdata_csv(directory: Path, megabytes: int) -> None:
    rows = "".join(f"{i}.5,{i},{i + 1},10.{i % 997},0.2,-0.2\n" for i in range(25_000 * megabytes))
    (directory / "table.csv").write_text(f"#: name: Table 1\nPT,PT LOW,PT HIGH,SIG,stat +,stat -\n{rows}")


def write_hepdata_matrix(directory: Path, megabytes: int) -> None:
    """A covariance table with a row for each pair of bins."""
    n = round((megabytes * 1e6 / 70) ** 0.5)
    bins = [f"  - {{low: {i}, high: {i + 1}}}\n" for i in range(n)]
    covariance = np.eye(n) + 0.1 * np.exp(-abs(np.subtract.outer(np.arange(n), np.arange(n))) / n)
    axis = "- header: {name: PT}\n  values:\n"
    variable = "dependent_variables:\n- header: {name: SIG}\n  values:\n"
    (directory / "table.yaml").write_text(
        f"independent_variables:\n{axis}{''.join(bins)}{variable}" + "  - value: 10.5\n" * n
    )
    rows, columns = "".join(line * n for line in bins), "".join(bins) * n
    (directory / "matrix.yaml").write_text(
        f"independent_variables:\n{axis}{rows}{axis}{columns}{variable}"
        + "".join(f"  - value: {value:.5f}\n" for value in covariance.ravel().tolist())
    )


def write_epump(directory: Path, n_points: int) -> None:
    data, predictions = generate_tables(n_points)
    columns = np.column_stack([data[:, :2], np.zeros(n_points), 10 * data[:, 2:]])
    np.savetxt(directory / "x.data", columns, "%.6g", header="columns\n10 1 2 3 4\npoints", comments="")
    block = "member\n" + "%.8g\n" * n_points
    (directory / "x.theory").write_text(
        "column\n1\n" + "".join(block % tuple(row) for row in predictions.T.tolist())
    )
    (directory / "x.in").write_text(f"+++\n29 1 N Y N 10\n+++\nx {n_points} Y 4 1\n")


def write_xfitter(directory: Path, n_points: int) -> None:
    def write_table(name: str, kind: str, table: np.ndarray, errors: list[str]) -> None:
        header = (
            f"&Data Name = 'A', NData = {n_points}, NColumn = {2 + len(errors)}, Percent = {len(errors)}*F\n"
            f"ColumnType = 'Bin', '{kind}', {len(errors)}*'Error'\n"
            f"ColumnName = 'x', '{kind}', {', '.join(map(repr, errors))}\n&End"
        )
        np.savetxt(
            directory / name, np.column_stack([range(n_points), table]), "%.8g", header=header, comments=""
        )

    data, predictions = generate_tables(n_points)
    predictions[:, 1:] -= predictions[:, :1]
    write_table("data.dat", "Sigma", data, ["stat const", *(f"source{j}" for j in range(10))])
    write_table(
        "theory.dat",
        "Theory",
        predictions,
        [f"PDF_nuisance_param_{k}{s}" for k in range(1, 30) for s in "+-"],
    )
    (directory / "steering.txt").write_text(
        "&InFiles NInputFiles = 1, InputFileNames = 'data.dat' /\n&InTheory InputTheoNames = 'theory.dat' /\n"
    )


def write_several_sets(directory: Path, set_count: int) -> None:
    write_hessian_set(directory, 29)
    names = [f"Set{index}" for index in range(set_count)]
    for name in names:
        (directory / name).mkdir()
        for file in (directory / "Set").iterdir():
            shutil.copyfile(file, directory / name / file.name.replace("Set", name))
    theory = ", ".join(f"{name}: theory.csv" for name in names)
    card = f"pdf: [{', '.join(names)}]\ndelta_chi2: 10\ndatasets:\n- data: data.csv\n  theory: {{{theory}}}\n"
    (directory / "card.yaml").write_text(card)
    (directory / "report.yaml").write_text(card + "report: true\n")


def write_quantities(directory: Path, quantity_count: int) -> None:
    """Equally many values, moments and luminosities."""
    write_tables(directory)
    forms = ["rs(x=0.023, Q={})", "momentum(s+sbar, Q={})", "lumi(gg, M={}, sqrt_s=13.6 TeV)"]
    entries = "".join(f"- {forms[index % 3].format(10 + index)}\n" for index in range(quantity_count))
    (directory / "card.yaml").write_text(
        f"pdf: {REAL_SET}\ndatasets:\n- {{data: data.csv, theory: theory.csv}}\nquantity:\n{entries}"
    )


class Case(NamedTuple):
    unit: str
    typical_size: int
    write: Callable[[Path, int], object]
    commands: dict[str, str]  # the command before && is untimed, and writes to the directory `earlier`


DATA_OPTIONS = "--data data.csv --theory theory.csv"
NO_SET_OPTIONS = f"--error-type hessian --delta-chi2 10 {DATA_OPTIONS}"
TABLE_COMMANDS = {"info": "info data.csv", "profile": f"profile {NO_SET_OPTIONS}"}
SET_COMMANDS = {"profile": f"profile --pdf Set --delta-chi2 10 {DATA_OPTIONS}"}
FINE_GRID = {"n_x": 200, "n_q": 48, "n_grids": 7}
CASES = {
    "points": Case(
        "points, 59 members",
        5000,
        write_tables,
        TABLE_COMMANDS
        | {
            "reweight": f"reweight {NO_SET_OPTIONS} --replicas 10000",
            "chi2": f"chi2 --error-type hessian {DATA_OPTIONS}",
            "profile --report": f"profile {NO_SET_OPTIONS} --report",
            "report": f"profile {NO_SET_OPTIONS} && report earlier",
        },
    ),
    "epump": Case("points, 59 members", 5000, write_epump, {"epump": "epump x.in --no-grids"}),
    "xfitter": Case("points, 59 members", 5000, write_xfitter, {"xfitter": "xfitter steering.txt"}),
    "sources": Case(
        "sources, 5,000 points", 200, lambda directory, n: write_tables(directory, 5000, n), TABLE_COMMANDS
    ),
    "datasets": Case(
        "data sets of 100 points",
        20,
        write_card,
        {
            "run": "run card.yaml",
            "run --report": "run report.yaml",
            "report": "run card.yaml && report earlier",
        },
    ),
    "directions": Case(
        "directions",
        30,
        write_hessian_set,
        SET_COMMANDS
        | {
            "reweight": f"reweight --pdf Set --delta-chi2 10 {DATA_OPTIONS}",
            "convert replicas": "convert replicas --pdf Set",
            "convert symmetric": "convert symmetric --pdf Set",
            "convert rescaled": "convert rescaled --pdf Set --confidence-level 90",
            "convert compressed": "convert compressed --pdf Set --theory theory.csv",
        },
    ),
    "replicas": Case(
        "stored replicas",
        100,
        lambda directory, n: write_set(directory, n + 1, "replicas"),
        {
            "info": "info Set",
            "profile": f"profile --pdf Set {DATA_OPTIONS}",
            "reweight": f"reweight --pdf Set {DATA_OPTIONS}",
            "convert unweighted": f"reweight --pdf Set {DATA_OPTIONS} && "
            "convert unweighted --pdf Set --result earlier",
            "convert hessian": "convert hessian --pdf Set",
        },
    ),
    "sets": Case(
        "sets",
        2,
        write_several_sets,
        {
            "run": "run card.yaml",
            "run --report": "run report.yaml",
            "compare": "run card.yaml && compare earlier",
        },
    ),
    "quantities": Case("quantities", 20, write_quantities, {"run": "run card.yaml"}),
    "grids": Case("APPLgrid files", 5, write_grids, {"predict": f"predict --pdf {REAL_SET} {{grids}}"}),
    "events": Case(
        "events with 59 weights",
        5000,
        write_events,
        {"predict": f"predict --pdf {REAL_SET} events.lhe --histogram pt(l1) --edges 10 20 30 45"},
    ),
    "narrow": Case(
        "MB of HEPData CSV with short rows", 5, write_narrow_hepdata_csv, {"info": "info table.csv"}
    ),
    "yaml": Case("MB of HEPData YAML", 5, write_hepdata_yaml, {"info": "info table.yaml"}),
    "csv": Case("MB of HEPData CSV", 5, write_hepdata_csv, {"info": "info table.csv"}),
    "matrix": Case(
        "MB of HEPData covariance",
        5,
        write_hepdata_matrix,
        {"info": "info table.yaml --covariance matrix.yaml"},
    ),
    "set": Case("directions, 1 MB per member", 20, partial(write_hessian_set, **FINE_GRID), SET_COMMANDS),
    "written": Case(
        "new members of 1 MB",
        50,
        lambda directory, n: write_hessian_set(directory, 3, **FINE_GRID),
        {"convert replicas": "convert replicas --pdf Set --replicas {size}"},
    ),
}


def measure_command(line: str, directory: Path, cpu: bool) -> tuple[str, str]:
    """Return the formatted time and the peak memory in MB."""
    program = str(install_command())
    setup_command, _, timed_command = line.rpartition("&&")
    if setup_command:
        arguments = [program, *setup_command.split(), "--out", "earlier", "--overwrite"]
        subprocess.run(arguments, cwd=directory, stdout=subprocess.DEVNULL, check=True)
    arguments = [program, *timed_command.split()]
    with tempfile.TemporaryDirectory(dir=directory) as out:
        target = f"{out}/predictions.csv" if arguments[1] == "predict" else out
        arguments += [] if arguments[1] in ("--help", "info", "report") else ["--out", target]
        output = subprocess.check_output(
            [sys.executable, "-S", "-c", MEASUREMENT_SCRIPT, *arguments], cwd=directory
        )
    wall_seconds, cpu_seconds, peak_bytes = map(float, output.split())
    return format_duration(cpu_seconds if cpu else wall_seconds), f"{peak_bytes / 1e6:.0f}"


def measure_case(case: Case, size: int, names: list[str], cpu: bool) -> list[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as directory:
        case.write(Path(directory), size)
        grids = " ".join(file.name for file in Path(directory).glob("*.root"))
        lines = [case.commands[name].format(size=size, grids=grids) for name in names]
        return [measure_command(line, Path(directory), cpu) for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--command", default="*", metavar="PATTERN", help="such as 'convert*' (default: all)")
    parser.add_argument("--cpu", action="store_true", help="processor time instead of wall time")
    arguments = parser.parse_args()
    for name in set(arguments.cases) - CASES.keys():
        parser.error(f"there is no case {name!r}")
    help_duration, _ = measure_command("--help", Path(tempfile.gettempdir()), arguments.cpu)
    print(f"`pdfreweight --help` takes {help_duration}.\n")
    print(
        "| Command | Input | Time for a tenth | Time | Peak MB for a tenth | Peak MB |\n" + "|---" * 6 + "|"
    )
    for case in (CASES[name] for name in arguments.cases or CASES):
        if names := [name for name in case.commands if fnmatch(name, arguments.command)]:
            small_results, large_results = (
                measure_case(case, n * case.typical_size, names, arguments.cpu) for n in (1, 10)
            )
            for name, small, large in zip(names, small_results, large_results, strict=True):
                cells = (
                    f"`{name}`",
                    f"{10 * case.typical_size:,} {case.unit}",
                    small[0],
                    large[0],
                    small[1],
                    large[1],
                )
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
