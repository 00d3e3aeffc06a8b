"""`RunConfig`: an immutable description of a run, as a tagged union over the methods."""

from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

from pdfreweight._text import suggest_name
from pdfreweight.errors import InputError
from pdfreweight.options.choices import Approximation, Formula
from pdfreweight.options.declaration import Count, Option, Options, create_unchecked, get_options
from pdfreweight.options.figures import FigureOptions
from pdfreweight.options.quantities import QuantityOptions
from pdfreweight.pipeline.expansion import copy_values, expand_runs, locate_run_errors
from pdfreweight.pipeline.option_groups import (
    ERROR_TYPE_OPTION,
    FORCE_OPTION,
    PDF_OPTION,
    UNWEIGHTED_OPTION,
    CompressionOptions,
    DatasetConfig,
    DrawOptions,
    ObservableConfig,
    OtherSetOptions,
    OutputOptions,
    PriorOptions,
    StudyOptions,
    XfitterRunOptions,
)

CARD_FORMAT_VERSION = 1


class RunConfig(Options, frozen=True, kw_only=True):
    """A run, described by the keys of a card: `RunConfig(method="profile", pdf="CT18NNLO", datasets=[...])`.

    `method` ("profile" by default) and, for "convert", `kind` select the subclass that is constructed.
    Several sets in `pdf`, or `scenarios`, give a `ComparisonConfig`.
    """

    method: ClassVar[str] = "profile"
    kind: ClassVar[str | None] = None

    output: OutputOptions

    # The provenance of a translated input. They have no flags, and do not affect the numbers.
    source_files: tuple[str, ...] = ()  # ROLE=PATH, for the `inputs` of the result
    notes: tuple[str, ...] = ()  # for the verdict

    if TYPE_CHECKING:

        def __init__(self, **options: Any) -> None: ...

    @classmethod
    def _create_instance(cls, values: dict[str, Any]) -> Any:
        if str(values.get("method", cls.method)).lower() == "convert":
            return super()._create_instance(values)
        values = {"method": cls.method} | copy_values(values)
        expanded = expand_runs(values, get_options(ProfileConfig) | get_options(ReweightConfig))
        runs: list[PlannedRun] = []
        if len(expanded) == 1 and expanded[0].scenario is None:
            return super()._create_instance(expanded[0].values)
        for run_values, set_name, scenario, shared_theories in expanded:
            with locate_run_errors(set_name, scenario):
                if not isinstance(config := super()._create_instance(run_values), DataConfig):
                    raise InputError("only the methods profile, reweight and chi2 can be compared")
                if runs and config.is_chi2_only != runs[0].config.is_chi2_only:
                    raise InputError("the method chi2 cannot be compared with a fit, which has its own table")
            runs.append(PlannedRun(config, set_name, scenario, shared_theories))
        output = OutputOptions(
            **{key: getattr(config.output, key) for key in ("out", "overwrite", "threads")}
        )
        return create_unchecked(ComparisonConfig, output=output, runs=tuple(runs), _values=values)

    @classmethod
    def _select_class(cls, values: dict[str, Any]) -> Any:
        if str(values.pop("format_version", CARD_FORMAT_VERSION)) != str(CARD_FORMAT_VERSION):
            raise InputError("its format_version is that of a newer pdfreweight; upgrade to run it")
        candidates = list(CONFIG_CLASSES)
        for tag in ("method", "kind"):
            choices = [*dict.fromkeys(getattr(candidate, tag) for candidate in candidates)]
            if choices != [None]:
                value = str(values.pop(tag, getattr(cls, tag))).lower()
                if value not in choices:
                    raise InputError(f"unknown {tag} {value!r}; {suggest_name(value, choices)}")
                candidates = [candidate for candidate in candidates if getattr(candidate, tag) == value]
        return candidates[0]

    @property
    def is_chi2_only(self) -> bool:
        return self.method == "chi2"

    def to_dict(self) -> dict[str, Any]:
        return {"method": self.method, **({"kind": self.kind} if self.kind else {}), **super().to_dict()}

    def __repr__(self) -> str:
        return f"RunConfig({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


class DataConfig(RunConfig, frozen=True, kw_only=True):
    """Data sets, and the PDFs that they are compared with."""

    datasets: Annotated[
        tuple[DatasetConfig, ...], Option("a list whose entries each have data and theory")
    ] = ()
    prior: PriorOptions
    other_sets: OtherSetOptions

    def __post_init__(self) -> None:
        if not self.datasets and not getattr(self, "observables", ()):
            raise InputError("`datasets` is required: a list whose entries each have data and theory")


class Chi2Config(DataConfig, frozen=True, kw_only=True):
    """The chi2 of data against PDF sets, in its parts, without a fit"""

    method = "chi2"

    def __post_init__(self) -> None:
        super().__post_init__()
        tolerance_options = "delta_chi2", "convention", "tolerances", "member_delta_chi2", "other_delta_chi2"
        self.reject_options("for the chi2 table, which needs no tolerance", *tolerance_options)
        self.reject_options("for the chi2 table, which writes no set", "name", "drop_variations", "pds")


class FitConfig(DataConfig, frozen=True, kw_only=True):
    """What Hessian and Bayesian reweighting share."""

    quantities: QuantityOptions
    studies: StudyOptions
    figures: FigureOptions

    delta_chi2_origin: str | None = None  # the input that the tolerance was translated from


class ProfileConfig(FitConfig, frozen=True, kw_only=True):
    """Hessian reweighting: add data to a PDF set and write the new set"""

    approx: Annotated[
        Approximation | None, Option("default: linear at tolerance 1, else the highest that the set allows")
    ] = None
    new_delta_chi2: Annotated[float | None, Option("one tolerance for all new members", "X")] = None
    exact: Annotated[bool, Option("with grids: keep the cross terms that the expansion drops")] = False
    fit_alpha_s: Annotated[bool, Option("fit alpha_s too, from the set's +as members")] = False
    alpha_s_series: Annotated[
        tuple[str, ...],
        Option("fit alpha_s too, from these sets at other values of it", "SET", variadic=True),
    ] = ()
    remove: Annotated[bool, Option("remove the data from a fit that contained them")] = False
    weighted_slopes: Annotated[
        bool, Option("use ePump's response: slopes weighted by each pair's tolerances, and no recorded steps")
    ] = False
    observables: Annotated[
        tuple[ObservableConfig, ...], Option("a list of predictions to report before and after the fit")
    ] = ()


class ReweightConfig(FitConfig, frozen=True, kw_only=True):
    """Bayesian reweighting, of stored replicas or of ones drawn from a Hessian set"""

    method = "reweight"

    weights: Annotated[Formula, Option("Giele-Keller or chi-squared weights")] = "gk"
    replicas: Annotated[Count | None, Option("how many to draw from a Hessian set (default: 1e6)", "N")] = (
        None
    )
    n_unweighted: Annotated[Count | None, UNWEIGHTED_OPTION] = None
    force: Annotated[bool, FORCE_OPTION] = False
    drawing: DrawOptions


class PlannedRun(NamedTuple):
    config: DataConfig
    set_name: str | None
    scenario: str | None
    shared_theories: tuple[tuple[str, int], ...]  # see `RunOptions`


class ComparisonConfig(RunConfig, frozen=True, kw_only=True):
    """A fit for each set and scenario. `to_dict` and `replace` use the options as they were given."""

    runs: tuple[PlannedRun, ...]
    _values: dict[str, Any]

    @property
    def is_chi2_only(self) -> bool:
        return self.runs[0].config.is_chi2_only

    def to_dict(self) -> dict[str, Any]:
        return dict(copy_values(self._values))

    def __hash__(self) -> int:
        return hash(self.runs)

    def __reduce__(self) -> tuple[Any, ...]:
        return RunConfig._create_instance, (self._values,)


class ConvertConfig(RunConfig, frozen=True, kw_only=True):
    """Convert a PDF set to another kind"""

    method = "convert"

    pdf: Annotated[str, PDF_OPTION]
    error_type: Annotated[str | None, ERROR_TYPE_OPTION] = None


class ToReplicasConfig(ConvertConfig, frozen=True, kw_only=True):
    """One-sigma replicas of a Hessian set"""

    kind = "replicas"

    replicas: Annotated[Count, Option("the number of replicas", "N")] = 100
    drawing: DrawOptions


class UnweightConfig(ConvertConfig, frozen=True, kw_only=True):
    """An unweighted set from reweighted replicas"""

    kind = "unweighted"

    result: Annotated[str, Option("the output of reweight on this set", "DIR")]
    replicas: Annotated[Count | None, Option("the number of replicas (default: N_eff)", "N")] = None
    force: Annotated[bool, FORCE_OPTION] = False


class ToSymmetricConfig(ConvertConfig, frozen=True, kw_only=True):
    """One member for each pair"""

    kind = "symmetric"


class RescaleConfig(ConvertConfig, frozen=True, kw_only=True):
    """A Hessian set at another confidence level"""

    kind = "rescaled"

    confidence_level: Annotated[float, Option("the new confidence level, in percent", "CL")]


class ToHessianConfig(ConvertConfig, frozen=True, kw_only=True):
    """A symmetric Hessian set from replicas"""

    kind = "hessian"

    size: CompressionOptions


class CompressConfig(ConvertConfig, frozen=True, kw_only=True):
    """The leading eigenvectors for some observables"""

    kind = "compressed"

    theory: Annotated[tuple[str, ...], Option("the observables for every member", "FILE")]
    size: CompressionOptions


class OptimiseConfig(RunConfig, frozen=True, kw_only=True):
    """Eigenvector pairs in the order of their importance for some observables, as in ePump's OptimizePDFs"""

    method = "convert"
    kind = "optimised"

    theory: Annotated[tuple[str, ...], Option("the observables for every member", "FILE")]
    eigenvectors: Annotated[Count, Option("the number of pairs of the original set", "N")]
    pdf: Annotated[str | None, PDF_OPTION] = None
    epump_points: Annotated[
        tuple[Count, ...], Option("ePump: the number of points of each file in the .in file", "N")
    ] = ()


class ExternalFitConfig(ConvertConfig, frozen=True, kw_only=True):
    """The set that the shifts and rotation, or the weights, of an xFitter run describe"""

    kind = "fitted"

    xfitter_output: Annotated[str, Option("the output directory of xFitter", "DIR")]
    run: XfitterRunOptions


CONFIG_CLASSES: tuple[type[RunConfig], ...] = (
    ProfileConfig,
    ReweightConfig,
    Chi2Config,
    ToReplicasConfig,
    UnweightConfig,
    ToSymmetricConfig,
    RescaleConfig,
    ToHessianConfig,
    CompressConfig,
    OptimiseConfig,
    ExternalFitConfig,
)
