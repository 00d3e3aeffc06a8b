"""The groups of options from which each `RunConfig` is composed."""

from typing import Annotated, Literal

import msgspec

from pdfreweight.options.choices import Convention, Formula, Role, StudyName
from pdfreweight.options.declaration import Count, Option, Options, Positive
from pdfreweight.options.reading import ReadOptions
from pdfreweight.options.theory import TheoryOptions

PSEUDODATA = "pseudodata"  # the value of `data` that simulates a measurement

PDF_OPTION = Option("a name on the LHAPDF path, an LHAPDF ID, or a directory", "SET")
ERROR_TYPE_OPTION = Option("hessian, symmhessian or replicas; corrects that of the set", "TYPE")
OVERWRITE_OPTION = Option("replace an earlier output")
THREADS_OPTION = Option("default: PDFREWEIGHT_THREADS, or all processors", "N")
FORCE_OPTION = Option("write the set even if N_eff is too low")
PROJECT_OPTION = Option("drop singular or negative modes of the covariance")
UNWEIGHTED_OPTION = Option("the number of replicas in the new set", "N")
_SCALE_PDFS_OPTION = Option("xFitter: the scalePdfs of the run that wrote the files", "S")
_EPUMP_SHAPE_OPTION = Option(
    "ePump: the numbers of members and of points in the .in file", "N", variadic=True
)

# Its square is a tolerance, and must be finite too.
_Factor = Annotated[float, msgspec.Meta(gt=1e-30, lt=1e30, description="between 1e-30 and 1e30")]


class PseudodataOptions(Options, frozen=True, kw_only=True):
    """Pseudodata"""

    luminosity: Annotated[float | None, Option("the number of events for a prediction of 1", "L")] = None
    integrated_luminosity: Annotated[
        Positive | None, Option("in 1/fb; it gives event counts from the cross sections", "L")
    ] = None
    cross_section_unit: Annotated[
        Literal["mb", "ub", "nb", "pb", "fb", "ab"] | None,
        Option("of a prediction times its bin volume (default: that of the theory)"),
    ] = None
    differential_in: Annotated[
        tuple[str, ...],
        Option("the variables whose widths give the bin volume, or 'none'", "NAME", variadic=True),
    ] = ()
    relative_error: Annotated[float | None, Option("an uncorrelated relative uncertainty", "F")] = None
    correlated_error: Annotated[
        float | None, Option("the relative uncertainty of the normalisation", "F")
    ] = None
    fluctuate: Annotated[Count | None, Option("the seed of fluctuations (default: Asimov data)", "SEED")] = (
        None
    )


class DatasetConfig(Options, frozen=True, kw_only=True):
    """Data set"""

    data: Annotated[
        tuple[str, ...],
        Option(f"a measurement, or '{PSEUDODATA}'; several files are joined", "FILE", variadic=True),
    ]
    theory: Annotated[
        tuple[str, ...],
        Option("its predictions for every member, interpolation grids, or 'dis'", "FILE", variadic=True),
    ]
    label: Annotated[str | None, Option("its name in results (default: from the file)", "TEXT")] = None
    weight: Annotated[float, Option("multiplies its chi2", "W")] = 1.0
    cuts: Annotated[tuple[str, ...], Option("keeps the points that pass, such as 'pt_low > 50'", "TEXT")] = ()
    own_sources: Annotated[
        bool, Option("share no systematic with other data sets, nor generic ones when joining")
    ] = False
    ignore_bins: Annotated[
        bool, Option("take the predictions in order, and check neither bins nor their widths")
    ] = False
    project: Annotated[bool, PROJECT_OPTION] = False
    process: Annotated[
        str | None, Option("data sets of one process share the renormalisation scale's variation", "NAME")
    ] = None
    other_theory: Annotated[
        tuple[str, ...], Option("its predictions for each further set, or set of a series", "FILE")
    ] = ()
    epump_shape: Annotated[tuple[Count, ...], _EPUMP_SHAPE_OPTION] = ()
    steering: Annotated[
        bool,
        Option("xFitter: the data are a steering file, the theory its theory files or members' directory"),
    ] = False
    scale_pdfs: Annotated[_Factor | None, _SCALE_PDFS_OPTION] = None
    reading: ReadOptions
    predicting: TheoryOptions
    pseudodata: PseudodataOptions


class ObservableConfig(Options, frozen=True, kw_only=True):
    """Observable"""

    theory: Annotated[str, Option("its predictions for every member", "FILE")]
    label: Annotated[str | None, Option("its name in results (default: from the file)", "TEXT")] = None
    epump_shape: Annotated[tuple[Count, ...], _EPUMP_SHAPE_OPTION] = ()


class PriorOptions(Options, frozen=True, kw_only=True):
    """The original PDFs"""

    pdf: Annotated[
        str | None, Option(f"{PDF_OPTION.description}; several are compared, and SET=VALUE is for one", "SET")
    ] = None
    error_type: Annotated[str | None, ERROR_TYPE_OPTION] = None
    delta_chi2: Annotated[float | None, Option("the tolerance (default: the set's, if it is known)", "X")] = (
        None
    )
    convention: Annotated[
        Convention, Option("the original fit's tolerance, or xFitter's increase of 1 at one sigma")
    ] = "global-fit"
    confidence_level: Annotated[float | None, Option("of the members in percent, without a set", "CL")] = None
    tolerances: Annotated[str | None, Option("dz, delta_chi2 or both for each error member", "FILE")] = None
    member_delta_chi2: Annotated[
        tuple[float, ...], Option("the tolerance of each error member", "X", variadic=True)
    ] = ()
    eigenvectors: Annotated[Count | None, Option("fit only the first N eigenvectors", "N")] = None
    baseline: Annotated[
        Role | None, Option("the role of a nuclear set's proton baseline (default: uncertainty)")
    ] = None


class OtherSetOptions(Options, frozen=True, kw_only=True):
    """Further sets (one value for each)"""

    other_set: Annotated[tuple[str, ...], Option("a set on which the predictions depend too", "SET")] = ()
    other_role: Annotated[tuple[Role, ...], Option("its role in the fit")] = ()
    other_delta_chi2: Annotated[tuple[float, ...], Option("its tolerance (default: the set's own)", "X")] = ()
    other_error_type: Annotated[tuple[str, ...], Option("corrects its error type", "TYPE")] = ()


class StudyOptions(Options, frozen=True, kw_only=True):
    """Studies, stored in result.json"""

    study: Annotated[
        tuple[StudyName, ...], Option("default: all with a report, otherwise none", variadic=True)
    ] = ()
    scan_tolerance: Annotated[
        tuple[float, ...], Option("fit again with these tolerances", "X", variadic=True)
    ] = ()
    scan_weight: Annotated[
        tuple[float, ...], Option("fit again with these factors on the data's weight", "W", variadic=True)
    ] = ()
    scan_luminosity: Annotated[
        tuple[float, ...], Option("fit again with these luminosities of the pseudodata", "L", variadic=True)
    ] = ()
    scan_observable: Annotated[
        str | None, Option("a Lagrange-multiplier scan of each row of these predictions", "FILE")
    ] = None
    report: Annotated[bool, Option("also write report.html, figures and tables")] = False


class DrawOptions(Options, frozen=True, kw_only=True):
    """Drawing replicas"""

    seed: Annotated[Count, Option("selects the sequence of random numbers", "S")] = 0
    asymmetric: Annotated[bool, Option("draw towards each member of a pair separately")] = False


class CompressionOptions(Options, frozen=True, kw_only=True):
    """Size of the new set"""

    eigenvectors: Annotated[Count | None, Option("default: as many as the next option needs", "N")] = None
    max_variance_lost: Annotated[float, Option("the largest fraction that any value may lose", "F")] = 0.02


class XfitterRunOptions(Options, frozen=True, kw_only=True):
    """The xFitter run"""

    delta_chi2: Annotated[_Factor | None, Option("the tolerance (default: xFitter's, usually 1)", "X")] = None
    approx: Annotated[
        Literal["linear", "quadratic"] | None,
        Option("default: quadratic with AsymErrorsIterations, and for an output directory"),
    ] = None
    scale_pdfs: Annotated[_Factor | None, _SCALE_PDFS_OPTION] = None
    weights: Annotated[Formula | None, Option("replicas: Giele-Keller (default) or chi-squared")] = None
    n_unweighted: Annotated[Count | None, UNWEIGHTED_OPTION] = None
    force: Annotated[bool, FORCE_OPTION] = False


class OutputOptions(Options, frozen=True, kw_only=True):
    """Output"""

    out: Annotated[str | None, Option("the directory for result.json and the new set", "DIR")] = None
    name: Annotated[str | None, Option("of the new set (default: the old name with a suffix)", "NAME")] = None
    overwrite: Annotated[bool, OVERWRITE_OPTION] = False
    drop_variations: Annotated[bool, Option("omit parameter variations such as those of alpha_s")] = False
    pds: Annotated[str | None, Option("also update the CTEQ grids that start with NAME.00.pds", "FILE")] = (
        None
    )
    threads: Annotated[Count | None, THREADS_OPTION] = None


class PredictOptions(Options, frozen=True, kw_only=True):
    """Predict for every member of a set, from interpolation grids, event weights or DIS kinematics"""

    pdf: Annotated[str, PDF_OPTION]
    out: Annotated[str, Option("a table, .npy or .npz", "FILE")]
    bins: Annotated[bool, Option("start the table with the bins, so that they are checked later")] = False
    overwrite: Annotated[bool, OVERWRITE_OPTION] = False
    threads: Annotated[Count | None, THREADS_OPTION] = None
    predicting: TheoryOptions
