"""The studies of many data sets: against a profile of the same input, and against the demo's report."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import yaml

import pdfreweight as pr
from installation import install_command
from pdfreweight import studies
from pdfreweight.pipeline import synthetic
from timing import Comparison, Inputs

GLOBAL_DATASET_COUNT, GLOBAL_POINT_COUNT, SHARED_SYSTEMATIC_COUNT = 110, 6000, 60


def generate_replica_problem(
    dataset_count: int = 200, point_count: int = 250
) -> tuple[pr.Prior, list[pr.Dataset]]:
    random, replica_count, datasets = np.random.default_rng(1), 1000, []
    for _ in range(dataset_count):
        predictions = 1 + 0.02 * random.standard_normal((1 + replica_count, point_count))
        predictions[0] = predictions[1:].mean(axis=0)
        values, systematics = 1 + 0.03 * random.normal(size=point_count), random.normal(size=(point_count, 5))
        datasets.append(pr.Dataset(values, predictions, uncorrelated=0.03, correlated=0.01 * systematics))
    return pr.Prior(replica_count, error_type="replicas"), datasets


def write_global_card(pdf_directory: Path, directory: Path) -> Path:
    """Each data set has one systematic of its own for each point, and one that an experiment shares."""
    pdf, random, entries = pr.PDFSet(pdf_directory), np.random.default_rng(1), []
    directory.mkdir()
    for index, points in enumerate(np.array_split(range(GLOBAL_POINT_COUNT), GLOBAL_DATASET_COUNT)):
        count, x = len(points), np.geomspace(1e-3, 0.3, len(points))
        predictions = pdf.xf((21, 2, 1, -1, -2)[index % 5], x, 5.0 + index)
        uncorrelated = 0.05 * predictions[0]
        systematics = 0.1 * uncorrelated[:, None] * random.normal(size=(count, count + 1))
        values = (
            predictions[0]
            + uncorrelated * random.normal(size=count)
            + systematics @ random.normal(size=count + 1)
        )
        names = [f"systematic_{index}_{k}" for k in range(count)] + [
            f"experiment_{index % SHARED_SYSTEMATIC_COUNT}"
        ]
        data_file, theory_file = directory / f"data-{index}.csv", directory / f"theory-{index}.csv"
        table, header = (
            np.column_stack([x, values, uncorrelated, systematics]),
            ["x,value,uncorrelated", *names],
        )
        np.savetxt(data_file, table, "%.6g", ",", header=",".join(header), comments="")
        np.savetxt(
            theory_file, predictions.T, "%.8g", ",", header=",".join(map(str, range(len(pdf)))), comments=""
        )
        entries.append({"label": f"set {index}", "data": str(data_file), "theory": str(theory_file)})
    card = {"pdf": str(pdf_directory), "report": True, "out": "out", "datasets": entries}
    (directory / "card.yaml").write_text(yaml.safe_dump(card))
    return directory / "card.yaml"


def run_command(*arguments: str | os.PathLike[str]) -> None:
    subprocess.run([install_command(), *arguments], check=True, stdout=subprocess.DEVNULL)


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    prior, datasets = generate_replica_problem()
    peers = {"our profile": partial(pr.profile, prior, datasets)}
    for name, job in (
        ("Impacts", partial(studies.dataset_impacts, pr.profile(prior, datasets))),
        ("Tensions", partial(studies.tensions, prior, datasets)),
    ):
        yield Comparison(f"{name} of 200 data sets of 250 points, 1,000 replicas", job, peers, 1 / 5)

    card = write_global_card(inputs.sets / "CT18NNLO", inputs.temporary_directory / "global-fit")
    pdf, data, theory = synthetic.write_demo_inputs(inputs.temporary_directory / "demo")
    output_directory = card.parent / "out"
    demo_arguments = "--pdf", pdf, "--delta-chi2", "10", "--data", data, "--theory", theory, "--report"
    yield Comparison(
        "6,000 points in 110 data sets with 6,060 systematics, every study and the report, whole process",
        partial(run_command, "run", card),
        {
            "`--report` on the demo": partial(
                run_command, "profile", *demo_arguments, "--out", output_directory
            )
        },
        1 / 1.5,
        partial(shutil.rmtree, output_directory),
    )
