"""One registration for each format, in order of increasing precedence.

The readers of foreign formats are imported on first use, so that a plain table loads no other parser.
"""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from pdfreweight.formats.arrays import ARRAY_SUFFIXES
from pdfreweight.formats.covariance import read_covariance
from pdfreweight.formats.data_arrays import read_data_arrays
from pdfreweight.formats.data_table import read_data_tables
from pdfreweight.formats.files import get_suffix
from pdfreweight.formats.predictions import read_prediction_table
from pdfreweight.formats.registry import Format, register_format
from pdfreweight.model.measurement import Measurement, join_measurements
from pdfreweight.options.reading import ReadOptions

_LZ4_MAGIC = b"\x04\x22\x4d\x18"
_ROOT_MAGIC = b"root\0"  # with the first byte of the version number


def import_lazily(module_name: str, function_name: str) -> Callable[..., Any]:
    """A function of `pdfreweight.formats.<module_name>`, which is imported by the first call."""

    def call_function(*arguments: Any, **keywords: Any) -> Any:
        module = import_module(f"pdfreweight.formats.{module_name}")
        return getattr(module, function_name)(*arguments, **keywords)

    return call_function


def join_files(
    read_file: Callable[[Path, ReadOptions], Measurement],
) -> Callable[[Sequence[Path], ReadOptions], Measurement]:
    """Turn a reader of one file into a `Format.read_measurement`."""
    return lambda paths, options: join_measurements([read_file(path, options) for path in paths])


register_format(
    Format(
        "table",
        matches_content=lambda path, head: True,
        options=("column", "systematics", "symmetrise"),
        read_measurement=read_data_tables,
        read_predictions=lambda path, request: read_prediction_table(path),
        read_matrix=lambda path, options, measurement: read_covariance(path, measurement.bins),
    )
)
register_format(
    Format(
        "ePump",
        matches_content=lambda path, head: get_suffix(path) in (".data", ".theory"),
        options=("epump_type",),
        read_measurement=join_files(import_lazily("epump", "read_data")),
        read_predictions=lambda path, request: import_lazily("epump", "read_theory")(path),
        # The suffix .data is not exclusive to ePump.
        read_matrix=lambda path, options, measurement: read_covariance(path, measurement.bins),
    )
)
register_format(
    Format(
        "NumPy",
        matches_path=lambda path: path.suffix.lower() in ARRAY_SUFFIXES,
        read_measurement=join_files(lambda path, options: read_data_arrays(path, options.covariance_follows)),
        read_predictions=lambda path, request: read_prediction_table(path),
        read_matrix=lambda path, options, measurement: read_covariance(path, measurement.bins),
    )
)
register_format(
    Format(
        "HEPData",
        matches_path=lambda path: (
            os.path.isdir(path) or get_suffix(path) in (".yaml", ".yml", ".json", ".zip", ".tgz", ".tar")
        ),
        matches_content=lambda path, head: (
            head.removeprefix(BOM_UTF8).lstrip(b" \t\r\n,;").startswith((b"#:", b'"#:'))
        ),
        options=("table", "column", "systematics", "symmetrise"),
        read_measurement=import_lazily("hepdata", "read_hepdata"),
        applies_correlations=True,
        read_matrix=import_lazily("hepdata", "read_matrix"),
    )
)
register_format(
    Format(
        "xFitter",
        matches_content=lambda path, head: (
            b"&" in head
            and get_suffix(path) != ".tex"
            and bool(re.search(rb"(?im)^[^\S\n]*&(data|statcorr)\b", head.removeprefix(BOM_UTF8)))
        ),
        read_measurement=import_lazily("xfitter", "read_data_files"),
        applies_correlations=True,
        read_predictions=lambda path, request: import_lazily("xfitter", "read_theory")(
            path, for_set=request.set_name is not None, describing=request.describing
        ),
    )
)
register_format(
    Format(
        "PineAPPL",
        matches_content=lambda path, head: head.startswith((b"PineAPPL", _LZ4_MAGIC)),
        grid_reader="pineappl_grid:read_pineappl",
    )
)
register_format(
    Format(
        "APPLgrid",
        matches_content=lambda path, head: head.startswith(_ROOT_MAGIC),
        theory_options=("antiproton", "corrections"),
        grid_reader="applgrid:read_applgrid",
    )
)
register_format(
    Format(
        "fastNLO",
        # The separator is followed by the version of the table.
        matches_content=lambda path, head: (
            b"1234567890" in head[:32] and bool(re.match(rb"\s*1234567890\s*\n\s*\d{1,6}\s", head))
        ),
        theory_options=("corrections", "threshold", "normalise", "mu_r", "mu_f"),
        grid_reader="fastnlo:read_fastnlo",
    )
)
register_format(
    Format(
        "YODA",
        matches_path=lambda path: get_suffix(path) == ".yoda",
        matches_content=lambda path, head: b"BEGIN YODA_" in head[:4096],
        holds_event_weights=True,
    )
)
register_format(
    Format(
        "LHE",
        matches_path=lambda path: get_suffix(path) in (".lhe", ".lhef"),
        matches_content=lambda path, head: b"<LesHouchesEvents" in head[:4096],
        holds_event_weights=True,
    )
)
register_format(
    Format(
        "NNPDF",
        matches_path=lambda path: (
            str(path).lower().startswith("nnpdf:")
            or path.name.lower() == "metadata.yaml"
            or os.path.isfile(path / "metadata.yaml")
        ),
        options=("table", "variant"),
        read_measurement=join_files(
            lambda path, options: import_lazily("nnpdf", "read_commondata")(str(path), options)
        ),
    )
)
