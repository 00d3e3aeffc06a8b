"""The bindings. The C++ headers document each name."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]
_Path = str | os.PathLike[str]

__version__: str
one_sigma: float

class Execution:
    def __init__(self, threads: int, progress: Callable[[str, float], None]) -> None: ...

def instruction_set() -> str: ...

class MemberLayout:
    error_type: str
    n_members: int
    n_core: int
    confidence_level: float | None
    def __init__(self, error_type: str, n_members: int, confidence_level: float | None) -> None: ...
    @staticmethod
    def with_directions(
        error_type: str, n_directions: int, confidence_level: float | None
    ) -> MemberLayout: ...
    def leading(self, n_members: int) -> MemberLayout: ...
    def role(self, member: int) -> str: ...

def uncertainty(
    layout: MemberLayout, values: _Floats, confidence_level: float | None
) -> tuple[_Floats, _Floats, _Floats, _Floats]: ...
def interval(layout: MemberLayout, values: _Floats, confidence_level: float | None) -> _Floats: ...
def correlation(layout: MemberLayout, a: _Floats, b: _Floats, execution: Execution) -> _Floats: ...

class Tolerances:
    delta_chi2: _Floats
    steps: _Floats
    origin: str
    def __init__(self, delta_chi2: _Floats, steps: _Floats, origin: str) -> None: ...

class Provenance:
    set_name: str
    set_fingerprint: int
    data_fingerprints: list[str]
    def __init__(self, set_name: str, set_fingerprint: int, data_fingerprints: Sequence[str]) -> None: ...

class Prior:
    provenance: Provenance
    uncertain_tolerances: _Floats
    layout: MemberLayout
    n_directions: int
    n_fitted: int
    tolerances: Tolerances
    global_tolerance: float | None
    def __init__(self, layout: MemberLayout, tolerances: Tolerances, n_directions: int | None) -> None: ...
    def with_uncertain_tolerances(self, tolerances: _Floats) -> Prior: ...
    def with_provenance(self, provenance: Provenance) -> Prior: ...

class ErrorBlock:
    def __init__(
        self, n_points: int, correlated: _Floats | None, sources: Sequence[int], covariance: _Floats | None
    ) -> None: ...

class Dataset:
    n_data: int
    values: _Floats
    uncorrelated: _Floats
    def __init__(
        self,
        name: str,
        values: _Floats,
        predictions: _Floats,
        correlated: _Floats | None,
        covariance: _Floats | None,
        uncorrelated: _Floats,
        source_names: Sequence[str],
        multiplicative: Sequence[bool],
        project: bool,
        weight: float,
        origin: str,
        execution: Execution,
        blocks: Sequence[ErrorBlock] | None = None,
    ) -> None: ...

def check_counted_once(datasets: Sequence[Dataset]) -> None: ...
def find_asymmetry(matrix: _Floats, execution: Execution) -> tuple[int, int] | None: ...

class DatasetFit:
    n_data: int
    name: str
    weight: float
    chi2_before: float
    chi2_after: float
    theory_before: _Floats
    theory_after: _Floats
    shifted_data: _Floats
    remaining_errors: _Floats
    pulls: _Floats

class Nuisances:
    names: list[str]
    values: _Floats
    errors: _Floats

class MixingFactors:
    indices: list[int]
    scales: _Floats
    left: _Floats
    right: _Floats
    def __init__(self, indices: Sequence[int], scales: _Floats, left: _Floats, right: _Floats) -> None: ...

class MixingMatrix:
    shape: tuple[int, int]
    factors: MixingFactors | None
    first_row: _Floats
    def __init__(self, source: MixingFactors | _Floats) -> None: ...
    def multiply(self, values: _Floats, row_count: int, execution: Execution) -> _Floats: ...
    def to_dense(self) -> _Floats: ...

class Mixing:
    matrix: MixingMatrix
    provenance: Provenance
    coefficients: _Floats
    layout: MemberLayout
    n_carried: int
    tolerances: Tolerances
    description: str
    old_layout: MemberLayout
    n_baseline: int
    objection: str
    def __init__(
        self,
        coefficients: MixingMatrix | _Floats,
        old_layout: MemberLayout,
        layout: MemberLayout,
        n_carried: int,
        tolerances: Tolerances,
        description: str,
        n_baseline: int,
        objection: str,
    ) -> None: ...
    def apply(self, values: _Floats, execution: Execution) -> _Floats: ...

def identity_mixing(layout: MemberLayout) -> Mixing: ...

class Chi2Parts:
    partial: _Floats
    correlated: float
    pdf_penalty: float
    total: float
    p_value: float

class Chi2Table:
    n_points: list[int]
    with_pdf_uncertainty: Chi2Parts
    without_pdf_uncertainty: Chi2Parts

def compute_chi2_table(prior: Prior, datasets: Sequence[Dataset], execution: Execution) -> Chi2Table: ...
def apply_xfitter_convention(prior: Prior) -> Prior: ...

class Verdict:
    chi2_table: Chi2Table | None
    trust: int
    reasons: list[str]
    notes: list[str]
    chi2_p_value: float | None
    penalty_p_value: float | None
    approximation_gap: float | None
    coverage_pull: float | None
    curvature_error: float | None

class ProfileResult:
    approximation: str
    iterations: int
    w: _Floats
    chi2_before: float
    chi2_after: float
    n_data: int
    penalty: float
    penalty_ratio: float
    largest_shift: float
    hessian: _Floats
    covariance: _Floats
    rotation: _Floats
    largest_rotation: float
    replaced_cubics: list[int]
    parameters: FittedParameters
    cross_terms: CrossTerms | None
    datasets: list[DatasetFit]
    nuisances: Nuisances
    mixing: Mixing
    verdict: Verdict
    def hessian_eigenvalues(self) -> _Floats: ...

def profile(
    prior: Prior,
    datasets: Sequence[Dataset],
    approximation: str | None,
    new_delta_chi2: float | None,
    max_iterations: int,
    parameters: Sequence[Parameter],
    central_model: Callable[[_Floats], _Floats] | None,
    exact_model: Callable[[_Floats, _Floats], _Floats] | None,
    remove: bool,
    execution: Execution,
    replica_model: Callable[[int, MixingMatrix], _Floats] | None = None,
) -> ProfileResult: ...

class KnownTolerance:
    delta_chi2: _Floats
    n_own: int
    origin: str

class SetInfo:
    file: Path
    name: str
    header: dict[str, str]
    layout: MemberLayout
    def __init__(self, file: _Path, error_type: str) -> None: ...
    def known_tolerance(self) -> KnownTolerance | None: ...

class Member:
    header: dict[str, str]
    x: list[float]
    q: list[list[float]]
    flavours: list[int]

class BeyondLastX:
    __members__: ClassVar[dict[str, BeyondLastX]]

class PDFSet:
    info: SetInfo
    def __init__(self, info: SetInfo, execution: Execution) -> None: ...
    def member(self, index: int) -> Member: ...
    def fingerprint(self) -> int: ...
    def checked_layout(self) -> MemberLayout: ...
    def prior(
        self, tolerances: Tolerances, n_directions: int | None, fit_baseline: bool, fix_baseline: bool
    ) -> Prior: ...
    def xf(
        self, flavours: NDArray[np.intc], x: _Floats, q: _Floats, beyond: BeyondLastX, execution: Execution
    ) -> _Floats: ...
    def mixed(self, coefficients: MixingMatrix, execution: Execution) -> PDFSet: ...
    def alpha_s(self, q: _Floats) -> _Floats: ...

def read_member(file: _Path) -> Member: ...
def find_set(name_or_path: str, extra_directories: Sequence[_Path]) -> Path: ...

class StagedOutput:
    def __init__(self) -> None: ...
    def add(self, target: _Path) -> Path: ...
    def remove(self, target: _Path) -> None: ...
    def commit(self, execution: Execution) -> None: ...
    def discard(self) -> None: ...

def remove_set(directory: _Path, staged_output: StagedOutput) -> None: ...

class NewSet:
    def __init__(self, source: PDFSet, mixing: Mixing, directory: _Path) -> None: ...

def write_sets(
    sets: Sequence[NewSet],
    overwrite: bool,
    drop_variations: bool,
    force: bool,
    staged_output: StagedOutput,
    execution: Execution,
) -> None: ...

class Estimate:
    value: _Floats
    mc_error: _Floats

class Accumulator:
    formula: str
    n_data: float
    divisor: float
    n_values: int
    n_replicas: int
    def __init__(
        self,
        formula: str,
        n_data: float,
        divisor: float,
        n_values: int,
        covariance: bool,
        sample_size: int,
        first_replica: int,
    ) -> None: ...
    def add(self, chi2: _Floats, values: _Floats, execution: Execution) -> None: ...
    def merge(self, other: Accumulator) -> None: ...
    def state(self) -> _Floats: ...
    @staticmethod
    def restore(state: _Floats) -> Accumulator: ...
    def n_eff(self) -> Estimate: ...
    def mean(self) -> Estimate: ...
    def standard_deviation(self) -> Estimate: ...
    def covariance(self) -> Estimate: ...
    def penalty(self, curvatures: _Floats) -> Estimate: ...
    def quantiles(self, probabilities: _Floats) -> Estimate: ...
    def alpha_density(self, alphas: _Floats) -> Estimate: ...

class DataChi2:
    def __init__(self, datasets: Sequence[Dataset], execution: Execution) -> None: ...
    def __call__(self, predictions: _Floats, execution: Execution) -> _Floats: ...

def replica_weights(formula: str, n_data: float, divisor: float, chi2: _Floats) -> _Floats: ...
def matching_tolerance(chi2: float, n_data: float) -> float | None: ...

class ErrorSet:
    layout: MemberLayout
    def __init__(self, source: PDFSet | Prior) -> None: ...

class DrawOptions:
    def __init__(self, seed: int, asymmetric: bool) -> None: ...

class CompressionOptions:
    def __init__(self, n_directions: int | None, max_variance_lost: float) -> None: ...

class Compression:
    mixing: Mixing
    eigenvalues: _Floats
    variance_lost: _Floats

def replicas_of(
    layout: MemberLayout,
    observable: _Floats,
    first: int,
    count: int,
    options: DrawOptions,
    execution: Execution,
) -> _Floats: ...
def to_replicas(set: ErrorSet, count: int, options: DrawOptions, centred: bool) -> Mixing: ...
def unweight(set: ErrorSet, weights: _Floats, count: int | None) -> Mixing: ...
def to_symmetric(set: ErrorSet) -> Mixing: ...
def rescale(set: ErrorSet, confidence_level: float) -> Mixing: ...
def compress(
    set: ErrorSet, observables: _Floats, options: CompressionOptions, execution: Execution
) -> Compression: ...
def to_hessian(set: PDFSet, options: CompressionOptions, execution: Execution) -> Compression: ...

class WeightedReplicas:
    accumulator: Accumulator
    replica_chi2: _Floats
    chi2_factor: _Floats
    sample_chi2: _Floats
    def statistics(self, observable: _Floats, covariance: bool, execution: Execution) -> Accumulator: ...

def weight_stored_replicas(
    prior: Prior, formula: str, n_data: float, divisor: float, replica_chi2: _Floats, execution: Execution
) -> WeightedReplicas: ...
def weight_drawn_replicas(
    prior: Prior,
    formula: str,
    n_data: float,
    divisor: float,
    chi2_factor: _Floats,
    n_replicas: int,
    draw: DrawOptions,
    execution: Execution,
) -> WeightedReplicas: ...

class ReweightResult(WeightedReplicas):
    replica_tolerance: float
    weights: _Floats
    w: _Floats
    w_error: _Floats
    penalty: float
    penalty_error: float
    penalty_ratio: float
    n_eff: float
    n_eff_error: float
    chi2_before: float
    chi2_after: float
    n_data: int
    matching_tolerance: float | None
    datasets: list[DatasetFit]
    nuisances: Nuisances
    verdict: Verdict
    mixing: Mixing
    gaussian: Mixing

def reweight(
    prior: Prior,
    datasets: Sequence[Dataset],
    formula: str,
    divisor: float | None,
    n_replicas: int | None,
    draw: DrawOptions,
    n_unweighted: int | None,
    replica_chi2: _Floats | None,
    execution: Execution,
) -> ReweightResult: ...
def from_fit(set: ErrorSet, w: _Floats, eigenvector_steps: _Floats, quadratic: bool) -> Mixing: ...
def directions_of(covariance: _Floats) -> _Floats: ...

class Subgrid:
    def __init__(
        self,
        bin: int,
        power: int,
        factor: float,
        channel: Sequence[tuple[int, int, float]],
        mu_r: _Floats,
        mu_f: _Floats,
        x1: _Floats,
        x2: _Floats,
        weights: _Floats,
        splitting_beam: int | None = None,
    ) -> None: ...

def parse_number_lines(text: bytes) -> tuple[_Floats, NDArray[np.intp]]: ...

class Beam:
    def __init__(self, set: PDFSet, members: Sequence[int], conjugate: bool) -> None: ...

def convolve(
    subgrids: Sequence[Subgrid],
    n_bins: int,
    beams: Sequence[Beam],
    coupling_beam: int,
    beyond: BeyondLastX,
    execution: Execution,
) -> _Floats: ...
def convolve_rows(
    weights: _Floats,
    flavours: Sequence[int],
    x: _Floats,
    scales: _Floats,
    set: PDFSet,
    members: Sequence[int],
    beyond: BeyondLastX,
    execution: Execution,
) -> _Floats: ...

class PenaltyUnit:
    __members__: ClassVar[dict[str, PenaltyUnit]]

class ProfiledChi2:
    def __init__(
        self, prior: Prior, datasets: Sequence[Dataset], unit: PenaltyUnit, execution: Execution
    ) -> None: ...
    def set_data(self, values: _Floats) -> None: ...
    def value(self, predictions: _Floats) -> float: ...
    def value_and_gradient(self, predictions: _Floats) -> tuple[float, _Floats]: ...
    def w(self) -> _Floats: ...
    def hessian(self, slopes: _Floats) -> _Floats: ...

class Parameter:
    def __init__(
        self,
        name: str,
        value: float,
        step: float,
        nodes: _Floats,
        templates: _Floats,
        relative: bool,
        members: Sequence[int],
        prior_mean: float,
        prior_sigma: float | None,
    ) -> None: ...

class FittedParameters:
    names: list[str]
    values: _Floats
    errors: _Floats
    other_errors: _Floats
    pdf_errors: _Floats
    covariance: _Floats

class ParameterVariances:
    uncorrelated: _Floats
    correlated: _Floats
    matrix: _Floats
    scale: _Floats
    pdf: _Floats
    prior: _Floats

class GeneralFit:
    is_determined: list[bool]
    def __init__(
        self,
        prior: Prior,
        datasets: Sequence[Dataset],
        approximation: str,
        new_delta_chi2: float | None,
        max_iterations: int,
        parameters: Sequence[Parameter],
        central_model: Callable[[_Floats], _Floats] | None,
        exact_model: Callable[[_Floats, _Floats], _Floats] | None,
        replaced_cubics: Sequence[int],
        execution: Execution,
    ) -> None: ...
    def describe_parameters(self) -> FittedParameters: ...
    def split_variances(self, scale_names: set[str]) -> ParameterVariances: ...
    def compute_partial_fit(self) -> PartialFit: ...
    def scan_parameter(self, parameter_index: int, values: _Floats) -> LagrangeScan: ...
    def scan_observable(
        self, result: ProfileResult, observable: _Floats, multiples: _Floats
    ) -> LagrangeScan: ...
    def compute_point_impacts(self, result: ProfileResult) -> tuple[_Floats, _Floats, _Floats, _Floats]: ...

class CrossTerms:
    chi2_of_expansion: float
    true_chi2_there: float
    true_minimum: float
    shift: float

def point_impacts(
    prior: Prior, datasets: Sequence[Dataset], result: ProfileResult, execution: Execution
) -> tuple[_Floats, _Floats, _Floats, _Floats]: ...
def distances(result: ProfileResult, w_rows: _Floats) -> _Floats: ...
def constrained_directions(result: ProfileResult) -> float: ...

class Tension:
    chi2: float
    n_points: int
    p_value: float

class Tensions:
    total: Tension
    with_prior: list[Tension]
    with_others: list[Tension]

def tensions(prior: Prior, datasets: Sequence[Dataset], execution: Execution) -> Tensions: ...

class LagrangeScan:
    values: _Floats
    penalty: _Floats
    datasets: _Floats

def lagrange_scan(
    prior: Prior,
    datasets: Sequence[Dataset],
    result: ProfileResult,
    observable: _Floats,
    multiples: _Floats,
    execution: Execution,
) -> LagrangeScan: ...

class PartialFit:
    w: _Floats
    constrained_directions: float
    def __init__(self, w: _Floats, constrained_directions: float) -> None: ...

def partial_fits(
    prior: Prior,
    datasets: Sequence[Dataset],
    approximation: str,
    new_delta_chi2: float | None,
    max_iterations: int,
    remove: bool,
    execution: Execution,
) -> tuple[list[PartialFit], list[PartialFit]]: ...

class Role:
    __members__: ClassVar[dict[str, Role]]

class JointPrior:
    prior: Prior
    def __init__(self, parts: Sequence[tuple[Prior, Role]]) -> None: ...
    def combine(self, observables: Sequence[_Floats]) -> _Floats: ...
    def part(self, result: Mixing, index: int) -> Mixing: ...
