"""The result of Bayesian reweighting."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, flatten_observable
from pdfreweight._text import format_count
from pdfreweight.execution import execution_context
from pdfreweight.model.ensemble import Observable
from pdfreweight.model.prior import Prior
from pdfreweight.options.choices import Formula
from pdfreweight.results.accumulator import Accumulator, Estimate, should_keep_covariance
from pdfreweight.results.dataset_fit import format_chi2_rows
from pdfreweight.results.mixing import Mixing, apply_mixing
from pdfreweight.results.mixing_record import decode_mixing, encode_mixing
from pdfreweight.results.record import Record, decode_array, decode_values
from pdfreweight.results.result import Nuisances, Result, stored_property
from pdfreweight.results.summary import Verdict


class AlphaCurve(NamedTuple):
    """P(alpha) around its maximum."""

    alpha: Floats
    density: Floats
    mc_error: Floats


class ReweightResult(Result):
    """Weighted replicas. Print it for a verdict.

    `uncertainty`, `correlation`, `interval` and `statistics` use the weights. `apply` and `write` give an
    unweighted set; a note of the verdict states any difference between its moments and the weighted ones.
    """

    method = "reweight"

    _core_result: _core.ReweightResult

    @stored_property
    def formula(self) -> str:
        return self._core_result.accumulator.formula

    @stored_property
    def divisor(self) -> float:
        return self._core_result.accumulator.divisor

    @stored_property
    def n_replicas(self) -> int:
        return self._core_result.accumulator.n_replicas

    @stored_property
    def n_eff(self) -> float:
        return self._core_result.n_eff

    @stored_property
    def weights(self) -> Floats | None:
        """Of a stored set's replicas, from member 1 on, with a mean of one. Drawn replicas are not kept."""
        return self._core_result.weights if self.prior.has_replicas else None

    @stored_property
    def replica_chi2(self) -> Floats | None:
        return self._core_result.replica_chi2 if self.prior.has_replicas else None

    @stored_property
    def sample_chi2(self) -> Floats | None:
        """Of the first 10,000 drawn replicas."""
        return None if self.prior.has_replicas else self._core_result.sample_chi2

    @stored_property
    def replica_tolerance(self) -> float:
        """The tolerance at the confidence level of the replicas."""
        return self._core_result.replica_tolerance

    @stored_property
    def mc_errors(self) -> dict[str, float | Floats]:
        """The Monte Carlo errors of `n_eff` and, for drawn replicas, of `w` and `penalty`."""
        result = self._core_result
        if self.prior.has_replicas:
            return {"n_eff": result.n_eff_error}
        return {"n_eff": result.n_eff_error, "w": result.w_error, "penalty": result.penalty_error}

    @stored_property
    def matching_tolerance(self) -> float | None:
        """The tolerance at which the two weight formulae agree: Eq. (44) of Paukkunen and Zurita (2014)."""
        return self._core_result.matching_tolerance

    @stored_property
    def alpha_curve(self) -> AlphaCurve | None:
        """`alpha_density` around its maximum, which is near the square root of the chi2 per point."""
        count = self._count_weighted_points()
        if count < 2 or self.chi2_after <= 0:
            return None
        peak = math.sqrt(self.chi2_after / count)
        alpha = np.geomspace(min(0.5, peak / 2), max(2, peak * (1.5 + 6 / math.sqrt(count))), 200)
        return AlphaCurve(alpha, *self.alpha_density(alpha))

    @stored_property
    def _gaussian_mixing(self) -> _core.Mixing:
        """A symmetric Hessian set with exactly the weighted mean and covariance."""
        return self._core_result.gaussian

    @stored_property
    def _chi2_factor(self) -> Floats:
        """With the seed, it determines the weight of every drawn replica."""
        return self._core_result.chi2_factor

    @cached_property
    def _weighted_replicas(self) -> _core.WeightedReplicas:
        if self._stored_record is None:
            return self._core_result
        arguments = self.prior._core_prior, self.formula, self._count_weighted_points(), self.divisor
        with execution_context as execution:
            if self.replica_chi2 is not None:
                return _core.weight_stored_replicas(*arguments, self.replica_chi2, execution)
            draw = _core.DrawOptions(self.settings["seed"], self.settings["asymmetric"])
            return _core.weight_drawn_replicas(
                *arguments, self._chi2_factor, self.n_replicas, draw, execution
            )

    def statistics(self, observable: Observable, *, covariance: bool | None = None) -> Accumulator:
        """An observable's weighted `mean`, `std`, `covariance` and `quantile`, with Monte Carlo errors."""
        values, shape = flatten_observable(self._evaluate_original_members(observable))
        replicas, keep_covariance = (
            self._weighted_replicas,
            should_keep_covariance(covariance, values.shape[1]),
        )
        with execution_context as execution:
            return Accumulator._wrap_core(replicas.statistics(values, keep_covariance, execution), shape)

    def alpha_density(self, alpha: ArrayLike) -> Estimate:
        """The probability density, normalised to one, that the data's errors are too small by `alpha`."""
        return Accumulator._wrap_core(self._weighted_replicas.accumulator, ()).alpha_density(alpha)

    def interval(
        self, observable: Observable, confidence_level: float | None = None
    ) -> tuple[Floats, Floats]:
        """The weighted quantiles that enclose `confidence_level` percent, by default one sigma.

        A result.json of drawn replicas without `chi2_factor` gives the interval of its `gaussian` mixing.
        """
        if not hasattr(self, "_chi2_factor") and not self.prior.has_replicas:
            return super().interval(self._evaluate_original_members(observable), confidence_level)
        tail = (1 - (_core.one_sigma if confidence_level is None else confidence_level) / 100) / 2
        low, high = self.statistics(observable, covariance=False).quantile(np.array([tail, 1 - tail])).value
        return low, high

    def _get_w_covariance(self) -> Floats:
        """The weighted covariance of the coordinates of drawn replicas."""
        return self._weighted_replicas.accumulator.covariance().value[: len(self.w), : len(self.w)]

    def _count_weighted_points(self) -> float:
        return sum(fit.weight * fit.n_data for fit in self.datasets) if self.datasets else self.n_data

    @property
    def _central_coefficients(self) -> Floats:
        return self._gaussian_mixing.matrix.first_row

    def _get_member_mixing(self) -> _core.Mixing | None:
        return None if self.prior.has_replicas else self._gaussian_mixing

    def _evaluate_members(self, values: Floats) -> tuple[_core.MemberLayout, Floats]:
        return apply_mixing(self._gaussian_mixing, values)

    def _format_summary_table(self) -> tuple[str, list[tuple[str, str]]]:
        exponent = "chi2" if self.divisor == 1 else f"chi2 / {self.divisor:.4g}"
        name, power = ("Giele-Keller", "") if self.formula == "gk" else ("chi-squared", "chi2^((N - 1) / 2) ")
        fraction = self.n_eff / self.n_replicas
        chi2_rows = format_chi2_rows(self.datasets)
        if self.settings.get("external_chi2"):  # the chi2 of each data set is not the one that was used
            change = " -> ".join(
                f"{chi2 / max(self.n_data, 1):.2f}" for chi2 in (self.chi2_before, self.chi2_after)
            )
            chi2_rows = [("chi2 per point", f"{change}  ({format_count(self.n_data, 'point')})")]
        rows = [
            ("weights", f"{name}, {power}exp(-{exponent} / 2)"),
            self.prior._format_tolerance_row(),
            *chi2_rows,
            (
                "N_eff",
                f"{self.n_eff:,.1f} +- {self.mc_errors['n_eff']:,.1f}  ({fraction:.1%} of the replicas)",
            ),
        ]
        if not self.prior.has_replicas:
            penalty = f"{self.penalty:.4g} +- {self.mc_errors['penalty']:.2g}"
            rows.append(("penalty", f"{penalty} = {self.penalty_ratio:.3g} x tolerance"))
        noun = "stored replica" if self.prior.has_replicas else "drawn replica"
        return f"Bayesian reweighting, {format_count(self.n_replicas, noun)}", rows

    def _encode_attributes(self) -> Record:
        keys = ["n_replicas", "n_eff", "mc_errors", "matching_tolerance", "replica_tolerance"]
        keys += ["weights", "replica_chi2"] if self.prior.has_replicas else ["sample_chi2"]
        return super()._encode_attributes() | {
            **{key: getattr(self, key) for key in keys},
            **({} if self.prior.has_replicas else {"chi2_factor": self._chi2_factor}),
            "gaussian": encode_mixing(self._gaussian_mixing),
            "alpha_density": self.alpha_curve and self.alpha_curve._asdict(),
        }

    @classmethod
    def _decode_attributes(cls, record: Record) -> Record:
        if "datasets" not in record and "StatScale" in record["settings"]:
            return _decode_xfitter_weights(record)
        attributes = super()._decode_attributes(record) | decode_values(
            record, n_replicas=int, n_eff=float, matching_tolerance=float | None, replica_tolerance=float
        )
        prior = attributes["prior"]
        options = decode_values(record["settings"], weights=Formula, divisor=float, seed=int, asymmetric=bool)
        for key in ("weights", "replica_chi2"):
            attributes[key] = decode_array(record, key, prior.n_eigenvectors) if prior.has_replicas else None
        attributes["sample_chi2"] = (
            decode_array(record, "sample_chi2", None) if "sample_chi2" in record else None
        )
        if "chi2_factor" in record:
            attributes["_chi2_factor"] = decode_array(record, "chi2_factor", None, None)
        errors, curve = record["mc_errors"], record.get("alpha_density")
        return attributes | {
            "formula": options["weights"],
            "divisor": options["divisor"],
            "mc_errors": {
                key: decode_array(errors, key, *[None] * (key == "w"), null_is_infinite=True)[()]
                for key in errors
            },
            "_gaussian_mixing": decode_mixing(record["gaussian"]),
            "alpha_curve": curve and _decode_alpha_curve(curve),
        }


def _decode_xfitter_weights(record: Record) -> Record:
    """Release 0.1.0 stored only the weights, chi2 and unweighted set of a run with a steering file."""
    attributes = Mixing._decode_attributes(record) | decode_values(
        record, n_data=int, n_replicas=int, n_eff=float, chi2_before=float, chi2_after=float
    )
    options = decode_values(record["settings"], weights=Formula, divisor=float)
    mixing, replica_count = attributes["_core_mixing"], attributes["n_replicas"]
    layout = mixing.old_layout
    rows = [
        ("chi2", f"{attributes['chi2_before']:.2f} -> {attributes['chi2_after']:.2f}"),
        ("N_eff", f"{attributes['n_eff']:,.1f}"),
    ]
    return attributes | {
        **{key: decode_array(record, key, replica_count) for key in ("weights", "replica_chi2")},
        "prior": Prior(
            delta_chi2=options["divisor"], error_type=layout.error_type, n_members=layout.n_members
        ),
        "formula": options["weights"],
        "divisor": options["divisor"],
        "datasets": [],
        "bands": [],
        "nuisances": Nuisances([], np.empty(0), np.empty(0)),
        "sample_chi2": None,
        "alpha_curve": None,
        "verdict": Verdict("unusable", [mixing.objection], []) if mixing.objection else None,
        "_gaussian_mixing": mixing,  # as in that release, uncertainties are those of the unweighted set
        "_summary_table": (f"Bayesian reweighting, {format_count(replica_count, 'stored replica')}", rows),
    }


def _decode_alpha_curve(record: Record) -> AlphaCurve:
    alpha = decode_array(record, "alpha", None)
    mc_error = decode_array(record, "mc_error", len(alpha), null_is_infinite=True)
    return AlphaCurve(alpha, decode_array(record, "density", len(alpha)), mc_error)
