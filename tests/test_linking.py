"""External C++, C and Fortran projects link against the installed library and agree with Python.

`PDFREWEIGHT_CMAKE_DIR` selects the library; the default is the one in the Python package.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pdfreweight as pr
from conftest import ROOT, skip_or_fail
from pdfreweight.cli.cmake import get_cmake_directory

CMAKE_DIRECTORY = Path(os.environ.get("PDFREWEIGHT_CMAKE_DIR") or get_cmake_directory())
LIBRARY_DIRECTORY = CMAKE_DIRECTORY.parent.parent
WARNING_FLAGS = "-Wall -Wextra -Wpedantic -Werror"


def find_program(program):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return shutil.which(program, path=path) or skip_or_fail(f"{program} is not installed")


def run_program(program, *arguments, status=0, **options):
    process = subprocess.run(
        [find_program(program), *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert process.returncode == status, process.stdout + process.stderr
    return process.stderr if status else process.stdout


def build_example(example, target, build_directory, *options):
    options += "-GNinja", f"-DCMAKE_MAKE_PROGRAM={find_program('ninja')}"  # scripts/test installs no make
    run_program(
        "cmake",
        "-S",
        ROOT / "examples" / example,
        "-B",
        build_directory,
        f"-Dpdfreweight_DIR={CMAKE_DIRECTORY}",
        *options,
    )
    run_program("cmake", "--build", build_directory, "--target", target)
    return build_directory / target


def assert_output_matches(output, **expected):
    rows = {name: np.array(values, float) for name, *values in map(str.split, output.splitlines())}
    assert rows.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(rows[name], values, rtol=1e-7, atol=1e-11, err_msg=name)


def assert_written_set_matches(set_directory, pdf, result):
    points = (21, [1e-3, 0.05, 0.3], 50)
    np.testing.assert_allclose(pr.PDFSet(set_directory).xf(*points), result.apply(pdf.xf(*points)), rtol=1e-6)


@pytest.fixture(scope="module")
def pdf(real_sets):
    return pr.PDFSet("CT14nlo")


@pytest.mark.parametrize("flags", ["", "-O2 -march=native"], ids=["baseline", "native"])
def test_cpp_dijet_example_matches_python(flags, pdf, cases, tmp_path):
    # With AVX-512, GCC gives false positives in Eigen, so only the baseline build has warnings as errors.
    program = build_example("cpp", "dijets", tmp_path, f"-DCMAKE_CXX_FLAGS={flags or WARNING_FLAGS}")
    files = [cases / "cms-dijets-pp-5tev_CT14nlo" / name for name in ("data.csv", "predictions.csv")]
    (values, uncertainties), predictions = (np.loadtxt(file, delimiter=",", skiprows=1).T for file in files)
    result = pr.profile(pdf.prior(), pr.Dataset(values, predictions, uncorrelated=uncertainties))
    assert_output_matches(
        run_program(program, "CT14nlo", *files, tmp_path / "New"),
        chi2=[656.6187226, 162.8995495],  # reference values of the case
        penalty=result.penalty,
        w=result.w,
        plus=result.uncertainty(predictions).plus,
    )
    assert_written_set_matches(tmp_path / "New", pdf, result)
    assert "NoSuchSet" in run_program(program, "NoSuchSet", *files, tmp_path / "Other", status=1)


@pytest.fixture(scope="module", params=[("C", "cc"), ("Fortran", "gfortran")], ids=["C", "Fortran"])
def example_directory(request, tmp_path_factory):
    """The build directory of all examples of one language."""
    language, compiler = request.param
    run_program(compiler, "--version")
    flags = f"-DCMAKE_{language}_FLAGS={WARNING_FLAGS} -std={'c99' if language == 'C' else 'f2003'}"
    return build_example(language.lower(), "all", tmp_path_factory.mktemp(language), flags).parent


def test_gluon_example_matches_python(example_directory, pdf, tmp_path):
    program = example_directory / "gluon"
    gluon, prior = pdf.xf(21, [0.01, 0.1, 0.3], 100), pdf.prior()
    systematics = [[0.04, 0.01], [0.005, 0], [0.0004, -0.001]]
    data = pr.Dataset([7.9, 0.87, 0.08], gluon, uncorrelated=[0.02, 0.004, 0.001], correlated=systematics)
    result, weighted = pr.profile(prior, data), pr.reweight(prior, data, replicas=20000, seed=7)
    band = result.uncertainty(gluon)
    term, gradient = pr.ProfiledChi2(prior, [data]).value_and_gradient(gluon[0])
    assert_output_matches(
        run_program(program, "CT14nlo", tmp_path / "New"),
        chi2=[result.chi2_before, result.chi2_after, result.penalty],
        nuisances=result.nuisances.values,
        central=band.central,
        plus=band.plus,
        minus=band.minus,
        n_eff=weighted.n_eff,
        std=weighted.uncertainty(gluon).plus,
        term=term,
        gradient=gradient,
    )
    assert_written_set_matches(tmp_path / "New", pdf, result)
    assert "NoSuchSet" in run_program(program, "NoSuchSet", tmp_path / "Other", status=1)


@pytest.fixture(scope="module")
def expected_features(real_sets):
    """The numbers that examples/c/features.c and examples/fortran/features.f90 print."""
    pdf, replica_set = pr.PDFSet("PDF4LHC21_40_pdfas"), pr.PDFSet("NNPDF30_nlo_as_0118")
    gluon, replica_gluon = (source.xf(21, [0.01, 0.1, 0.3], 100) for source in (pdf, replica_set))
    prior = pdf.prior(10)
    data = pr.Dataset([8.1, 0.87, 0.08], gluon, uncorrelated=[0.1, 0.02, 0.005])
    table = pr.compute_chi2_table(prior, data)
    included, excluded = table.with_pdf_uncertainty, table.without_pdf_uncertainty
    result = pr.profile(prior, data)
    parameters = [
        pr.Parameter("alpha_s", 0.118, members={41: 0.117, 42: 0.119}),
        pr.Parameter("mass", 80, templates={79: [1, 1, 1], 81: [1, 1.02, 1.1]}, relative=True),
        pr.Parameter("scale", 1, 0.01, prior=(1, 0.02)),
    ]
    fitted = pr.profile(prior, data, parameters=parameters, model=lambda *values: values[2] * gluon[0])
    exact = pr.profile(prior, data, exact=lambda rows: (rows @ gluon) ** 2 / gluon[0])
    new_sets = {
        "exact": exact,
        "xfitter": pr.profile(pdf.prior(convention="xfitter"), data),
        "removed": pr.profile(prior, data, remove=True),
        "replicas": pr.convert.to_replicas(pdf, 50, seed=7),
        "rescaled": pr.convert.rescale(pdf, 90),
        "compressed": pr.convert.compress(pdf, gluon, 2),
        "from_fit": pr.convert.from_fit(pdf, [0.5, -0.2], [[0.5, 0.1], [0.1, 0.8]]),
    }
    new_replica_sets = {
        "unweighted": pr.convert.unweight(replica_set, np.arange(1.0, 101), 20),
        "hessian": pr.convert.to_hessian(replica_set, 10),
    }

    def get_band(new_set, values):
        band = new_set.uncertainty(values)
        return [*band.central, *band.plus]

    return {
        "chi2_table": [included.total, included.p_value, included.pdf_penalty, excluded.total],
        "partial": included.partial + excluded.partial,
        "p_values": [result.verdict.chi2_p_value, result.verdict.penalty_p_value],
        "parameters": [parameter.value for parameter in fitted.parameters.values()],
        "parameter_errors": [parameter.error for parameter in fitted.parameters.values()],
        "true_minimum": exact.cross_terms["true_minimum"],
        "symmetric": pr.convert.to_symmetric(pr.Prior(2, 1)).apply([10, 12, 9, 10.5, 9]),
        **{name: get_band(new_set, gluon) for name, new_set in new_sets.items()},
        **{name: get_band(new_set, replica_gluon) for name, new_set in new_replica_sets.items()},
    }


def test_features_example_matches_python(example_directory, expected_features):
    assert_output_matches(run_program(example_directory / "features"), **expected_features)


def test_cpp_example_with_lhapdf_matches_python(lhapdf, pdf, tmp_path):
    prefix = Path(run_program("lhapdf-config", "--prefix").strip()).resolve()
    # conda's LHAPDF needs conda's libstdc++, which is newer than the system's.
    runtime_linker_flags = f"-DCMAKE_EXE_LINKER_FLAGS=-L{prefix}/lib -Wl,-rpath,{prefix}/lib"
    program = build_example(
        "cpp", "with_lhapdf", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}", runtime_linker_flags
    )
    data = pr.Dataset([7.9, 0.87], pdf.xf(21, [0.01, 0.1], 100), uncorrelated=[0.02, 0.004])
    result = pr.profile(pdf.prior(), data)
    assert_output_matches(run_program(program, "CT14nlo"), w=result.w, up=result.apply(pdf.xf(2, 0.3, 100)))


def test_fortran_module_builds_with_pkg_config(tmp_path):
    def run_pkg_config(*options):
        environment = {**os.environ, "PKG_CONFIG_PATH": str(LIBRARY_DIRECTORY / "pkgconfig")}
        return shlex.split(run_program("pkg-config", *options, "pdfreweight", env=environment))

    assert run_pkg_config("--modversion") == [pr.__version__]
    source_files = [*run_pkg_config("--variable=fortran_source"), ROOT / "tests/cpp/test_fortran.f90"]
    run_program(
        "gfortran",
        "-std=f2003",
        "-fcheck=bounds",
        *source_files,
        *run_pkg_config("--libs"),
        f"-Wl,-rpath,{LIBRARY_DIRECTORY}",
        cwd=tmp_path,
    )
    run_program(tmp_path / "a.out")
    run_program("cc", "-fsyntax-only", *run_pkg_config("--cflags"), ROOT / "examples/c/gluon.c")


def test_library_exports_only_public_symbols():
    symbols = run_program(
        "nm", "-DC", "--defined-only", "--format=just-symbols", LIBRARY_DIRECTORY / "libpdfreweight.so"
    )
    names = [line.split(" for ")[-1] for line in symbols.splitlines()]
    assert "pdfrw_profile" in names
    assert [name for name in names if not name.startswith(("pdfreweight::", "pdfrw_"))] == []
    assert not any("Likelihood" in name for name in names)


def test_cmake_dir_option_prints_config_directory():
    config_directory = Path(run_program("pdfreweight", "--cmake-dir").strip())
    assert (config_directory / "pdfreweight-config.cmake").is_file()
