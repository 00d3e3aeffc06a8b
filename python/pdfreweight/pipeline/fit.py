"""Running a `ProfileConfig` or a `ReweightConfig`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pdfreweight.errors import InputError
from pdfreweight.methods import weighted_slopes
from pdfreweight.methods.joint_prior import JointPrior
from pdfreweight.methods.profile import profile
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.parameter import Parameter
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior
from pdfreweight.model.provenance import describe_file
from pdfreweight.model.set_loading import find_set
from pdfreweight.pipeline.config import FitConfig, ProfileConfig, ReweightConfig
from pdfreweight.pipeline.datasets import add_other_predictions, load_datasets
from pdfreweight.pipeline.observables import Observable, add_observables, load_observables
from pdfreweight.pipeline.option_groups import PriorOptions
from pdfreweight.pipeline.outcome import RunOutcome
from pdfreweight.pipeline.priors import build_joint_prior, build_prior, load_other_sets, load_set
from pdfreweight.results.mixing import Mixing
from pdfreweight.results.result import Result

if TYPE_CHECKING:
    from pdfreweight.pipeline.quantities import PreparedQuantity
    from pdfreweight.pipeline.xfitter.steering_source import SteeringSource


class FitInputs(NamedTuple):
    pdf: PDFSet | None
    other_sets: list[PDFSet]
    proton_set: PDFSet | None
    prior: Prior
    datasets: list[Dataset]
    main_datasets: list[Dataset]  # with predictions for the members of `pdf` alone
    observables: Sequence[Observable] = ()
    steering: SteeringSource | None = None
    quantities: Sequence[PreparedQuantity] = ()


def run_profile(config: ProfileConfig) -> RunOutcome:
    if config.weighted_slopes:
        config.reject_options("with `weighted_slopes=True`", "other_set", "tolerances", "exact")
        if config.prior.baseline == "fitted":
            config.reject_options("with `weighted_slopes=True`", "baseline")
    if config.observables:
        config.reject_options("with `observables`", "other_set")
    if config.exact:
        config.reject_options("with `exact=True`", "other_set")
    if any(dataset.steering for dataset in config.datasets):
        config.reject_options(
            "with a steering file", "weighted_slopes", "fit_alpha_s", "alpha_s_series", "remove"
        )
    inputs, parameters = load_inputs(config), []
    series_inputs: dict[str, object] = {}
    if config.alpha_s_series:
        from pdfreweight.pipeline.alpha_s import build_series_parameter

        config.reject_options("with `alpha_s_series`", "other_set", "weighted_slopes")
        parameter, series_inputs = build_series_parameter(
            config.alpha_s_series, inputs.pdf, config.datasets, inputs.datasets
        )
        parameters.append(parameter)
    elif config.fit_alpha_s:
        if inputs.pdf is None or inputs.other_sets:
            raise InputError(
                "`fit_alpha_s` needs one set, for its members' values of alpha_s; give only `pdf`"
            )
        parameters.append(Parameter.alpha_s(inputs.pdf))
    prior, datasets, approx, linearisation = inputs.prior, inputs.datasets, config.approx, None
    if inputs.steering:
        approx, even_parts = inputs.steering.select_approximation(approx)
        if even_parts:
            from pdfreweight.methods.asymmetric_systematics import linearise_systematics

            linearisation = linearise_systematics(prior, datasets, even_parts)
            datasets = linearisation.datasets
    has_weighted_slopes = config.weighted_slopes and approx == "linear"
    if modifies_slopes := has_weighted_slopes and weighted_slopes.has_unequal_pairs(prior):
        datasets = [
            dataset.replace(predictions=weighted_slopes.apply_weighted_slopes(prior, dataset.predictions))
            for dataset in datasets
        ]
    result = profile(
        prior,
        datasets,
        approx,
        new_delta_chi2=config.new_delta_chi2,
        parameters=parameters,
        exact=config.exact,
        remove=config.remove,
    )
    if config.alpha_s_series:
        from pdfreweight.pipeline.alpha_s import describe_series

        describe_series(result, parameters[0], series_inputs)
    if linearisation:
        linearisation.check_minimum(result.w)
    if modifies_slopes:
        weighted_slopes.align_central_member(result)
    outcome = _complete_result(config, inputs, result, "profiled")
    if inputs.observables:
        add_observables(result, inputs.observables, keep_asymmetry=has_weighted_slopes)
    if inputs.steering:
        return outcome._replace(files=inputs.steering.complete_profile(result, config.prior.delta_chi2))
    return outcome


def run_reweight(config: ReweightConfig) -> RunOutcome:
    from pdfreweight.methods.reweight import reweight

    if config.other_sets.other_set:
        raise InputError("several sets are fitted by the method profile")
    inputs = load_inputs(config)
    if config.weights == "chi2" and inputs.prior.has_replicas and not inputs.steering:
        config.reject_options(
            "for chi-squared weights of stored replicas", "delta_chi2", "tolerances", "member_delta_chi2"
        )
    result = reweight(
        inputs.prior,
        inputs.datasets,
        config.weights,
        replicas=config.replicas,
        n_unweighted=config.n_unweighted,
        chi2=inputs.steering.compute_chi2 if inputs.steering else None,
        **config.drawing.to_dict(),
    )
    outcome = _complete_result(config, inputs, result, "reweighted")
    if inputs.steering:
        outcome = outcome._replace(files=inputs.steering.complete_reweighting(result))
    return outcome._replace(writes_set=config.force or result.verdict.trust != "unusable", force=config.force)


def load_inputs(config: FitConfig) -> FitInputs:
    has_steering = any(dataset.steering for dataset in config.datasets)
    pdf, proton_set = None if has_steering and config.prior.pdf is None else load_set(config.prior), None
    if config.studies.report and config.output.out is not None:  # fail before the fit, not after it
        from pdfreweight.reports.writing import load_proton_set, require_plot_extra

        require_plot_extra()
        proton_set = load_proton_set(config.figures, pdf)
    quantities = []
    if config.quantities.quantity:
        from pdfreweight.pipeline.quantities import prepare_quantities

        quantities = prepare_quantities(config.quantities.quantity, pdf, config.figures.proton_set)
    if has_steering:
        from pdfreweight.pipeline.xfitter.steering_source import load_steering_source

        steering = load_steering_source(config, pdf)
        datasets = steering.build_datasets()
        return FitInputs(
            pdf, [], proton_set, steering.prior, datasets, datasets, steering=steering, quantities=quantities
        )
    datasets = main_datasets = load_datasets(config.datasets, pdf)
    observables, derive_steps = [], False
    if isinstance(config, ProfileConfig):
        observables, derive_steps = load_observables(config, datasets, pdf), config.weighted_slopes
    member_count = len(datasets[0].predictions if datasets else observables[0].members)
    prior = build_prior(
        _resolve_baseline_role(config, pdf), pdf, member_count, config.delta_chi2_origin, derive_steps
    )
    pairs = [*zip(config.datasets, datasets, strict=True)]
    if other_sets := load_other_sets(config.other_sets):
        prior = joint_prior = build_joint_prior(prior, config.other_sets, other_sets)
        datasets = [add_other_predictions(*pair, joint_prior, other_sets) for pair in pairs]
    elif not (isinstance(config, ProfileConfig) and config.alpha_s_series):
        for dataset_config in config.datasets:
            dataset_config.reject_options("without `other_set`", "other_theory")
    return FitInputs(
        pdf, other_sets, proton_set, prior, datasets, main_datasets, observables, quantities=quantities
    )


def _resolve_baseline_role(config: FitConfig, pdf: PDFSet | None) -> PriorOptions:
    """With grids, the members of a further set that is the nuclear set's baseline already move both beams."""
    has_beams = any(dataset.predicting.beams for dataset in config.datasets)
    names = [find_set(other_set).stem.lower() for other_set in config.other_sets.other_set]
    if config.prior.baseline is None and has_beams and pdf and set(names) & set(pdf.name.lower().split("_")):
        return config.prior.replace(baseline="fixed")
    return config.prior


def _complete_result(config: FitConfig, inputs: FitInputs, result: Result, suffix: str) -> RunOutcome:
    """Adds the provenance and the studies. With further sets, `result` becomes that of the first set."""
    roles, tolerance_file = config.other_sets.other_role, config.prior.tolerances
    result.inputs |= {
        "pdf": inputs.pdf and inputs.pdf._get_reference().to_record(),
        "tolerances": tolerance_file and describe_file(tolerance_file).to_record(),
        "other_sets": [
            pdf._get_reference().to_record() | {"role": role}
            for pdf, role in zip(inputs.other_sets, roles, strict=True)
        ],
    }
    if config.notes:
        result.verdict = result.verdict._replace(notes=[*result.verdict.notes, *config.notes])
    if config.studies.to_dict():
        from pdfreweight.pipeline.studies import run_studies

        result.studies = run_studies(config, result, inputs.pdf, inputs.main_datasets)
    other_sets = []
    if isinstance(prior := inputs.prior, JointPrior):
        result.joint_mixing = Mixing(result._core_mixing)
        result._core_mixing = prior.part(result)._core_mixing
        other_sets = [
            (pdf, prior.part(result, index))
            for index, (pdf, role) in enumerate(zip(inputs.other_sets, roles, strict=True), 1)
            if role == "fitted"
        ]
    result.figure_options = config.figures.to_record()
    if inputs.quantities:
        from pdfreweight.pipeline.quantities import store_quantities

        store_quantities(result, inputs.pdf, inputs.quantities, config.figures.report_cl)
    return RunOutcome(result, suffix, inputs.pdf, other_sets=other_sets, proton_set=inputs.proton_set)
