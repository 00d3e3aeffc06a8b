"""Reading, profiling and writing a real set."""

import shutil
import subprocess
from collections.abc import Iterator
from functools import partial

import lhapdf
import numpy as np

import numpy_script
import pdfreweight as pr
from installation import install_command
from timing import Comparison, Inputs


def build_comparisons(inputs: Inputs) -> Iterator[Comparison]:
    set_directory, case, output_directory = (
        inputs.sets / "CT18NNLO",
        inputs.cases / "atlas-wz-7tev-2011_CT18NNLO",
        inputs.temporary_directory / "New",
    )
    data, predictions = case / "data.csv", case / "predictions.csv"
    cleanup = partial(shutil.rmtree, output_directory)

    def profile_in_process(approx: str | None = None) -> None:
        pdf = pr.PDFSet(set_directory)
        pr.profile(pdf.prior(), pr.read_dataset(data, predictions), approx).write(pdf, output_directory)

    def read_gluon_uncertainty() -> float:
        written = pr.PDFSet(output_directory)
        cleanup()
        return float(written.uncertainty(written.xf(21, 0.01, 100)).symmetric)

    script = partial(numpy_script.main, set_directory, data, predictions, output_directory)
    profile_in_process("linear")
    expected_uncertainty = read_gluon_uncertainty()
    script()
    np.testing.assert_allclose(expected_uncertainty, read_gluon_uncertainty(), rtol=1e-6)

    def run_process(*command: object) -> None:
        subprocess.run([str(argument) for argument in command], check=True, stdout=subprocess.DEVNULL)

    program = install_command()
    yield Comparison(
        "`pdfreweight profile` on CT18NNLO, whole process",
        partial(
            run_process,
            program,
            "profile",
            "--pdf",
            set_directory,
            "--data",
            data,
            "--theory",
            predictions,
            "--out",
            output_directory,
        ),
        {
            "NumPy script": partial(
                run_process,
                program.with_name("python"),
                numpy_script.__file__,
                set_directory,
                data,
                predictions,
                output_directory,
            )
        },
        12,
        cleanup,
    )
    yield Comparison("The same inside Python", profile_in_process, {"NumPy script": script}, 10, cleanup)

    lhapdf.setVerbosity(0)
    lhapdf.pathsPrepend(str(inputs.sets))
    for name in ("CT18NNLO", "NNPDF30_nlo_as_0118"):
        peer = {"`lhapdf.mkPDFs`": partial(lhapdf.mkPDFs, name)}
        yield Comparison(f"Load {name}", partial(pr.PDFSet, inputs.sets / name), peer, 6)
