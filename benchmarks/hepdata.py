"""HEPData's YAML to a `Measurement`, against PyYAML's parsing alone."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import yaml

import pdfreweight as pr
from timing import Comparison, Inputs
from wide import write_hepdata_matrix, write_hepdata_yaml


def load_with_libyaml(*files: Path) -> list[dict]:
    return [yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in files]


def build_verified_comparison(label: str, tables: list[Path], **options: object) -> Comparison:
    job = partial(pr.read_measurement, tables, **options)
    files = [*tables, *(value for value in options.values() if isinstance(value, Path))]
    variables = [document["dependent_variables"][0] for document in load_with_libyaml(*tables)]
    values = [float(row["value"]) for variable in variables for row in variable["values"]]
    np.testing.assert_array_equal(job().values, values)
    return Comparison(f"HEPData YAML, {label}", job, {"`yaml.load`": partial(load_with_libyaml, *files)}, 15)


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    directory = inputs.temporary_directory
    tables = [directory / "table.yaml"]
    write_hepdata_yaml(directory, 2)
    yield build_verified_comparison(
        "2 MB: 410 points with 100 uncertainties", tables, systematics="correlated"
    )
    write_hepdata_matrix(directory, 1)
    yield build_verified_comparison(
        "1 MB: the covariance of 120 points", tables, covariance=directory / "matrix.yaml"
    )
    # The matrix has 22 points and the table 11, so the table is given twice.
    table, matrix = sorted((inputs.cases.parent / "hepdata/cms-w-muon-8tev").glob("*.yaml"))
    yield build_verified_comparison(
        "39 kB: CMS W muons with their correlations",
        [table, Path(shutil.copyfile(table, directory / "copy.yaml"))],
        column="1",
        shared_sources=True,
        systematics="sys=matrix",
        correlation=matrix,
    )
