"""The chi2 of the original fit."""

from collections.abc import Mapping, Sequence
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_vector
from pdfreweight.errors import InputError
from pdfreweight.model.ensemble import Ensemble
from pdfreweight.model.provenance import SetReference
from pdfreweight.options.choices import Convention, Role

ROLES, CONVENTIONS = get_args(Role), get_args(Convention)


def create_tolerances(delta_chi2: ArrayLike | None, steps: ArrayLike | None, origin: str) -> _core.Tolerances:
    return _core.Tolerances(as_vector(delta_chi2, "delta_chi2"), as_vector(steps, "steps"), origin)


def resolve_delta_chi2(delta_chi2: ArrayLike | None, convention: Convention) -> ArrayLike | None:
    """The tolerance to construct a prior with. `Prior._apply_convention` replaces that of "xfitter"."""
    if convention not in CONVENTIONS:
        raise InputError(f"convention is {convention!r}; choose from {', '.join(CONVENTIONS)}")
    if convention == "xfitter" and delta_chi2 is not None:
        raise InputError(
            "`convention=xfitter` sets the tolerance, and so does `delta_chi2`; keep one of them"
        )
    return 1 if convention == "xfitter" else delta_chi2


def create_provenance(
    original_set: SetReference | None, data_fingerprints: Sequence[str] = ()
) -> _core.Provenance:
    name, fingerprint = (original_set.name, original_set.fingerprint) if original_set else ("", "")
    return _core.Provenance(name, int(fingerprint or "0", 16), data_fingerprints)


class Prior(Ensemble):
    """The original fit's chi2 along its eigenvectors. If you have the set, use `PDFSet.prior`.

    Parameters
    ----------
    n_eigenvectors
        The number of fitted eigenvectors. By default all that `n_members` allows.
    delta_chi2
        The tolerance, which is the increase of chi2 at the error members: one value, or one for each. It has
        no default.
    steps
        The step dz to each error member, for the cubic approximation.
    error_type
        As in LHAPDF: "hessian" for pairs, "symmhessian" or "replicas", with any variations, such as "+as".
    n_members
        The size of the set, including member 0. Members that are not fitted keep their offset from it.
    confidence_level
        Of the members, in percent. Needed only to rescale uncertainties.
    origin
        Where the tolerance comes from. A result prints it.
    convention
        "global-fit" uses the tolerance of the original fit, and estimates what a refit would give. "xfitter"
        puts a chi2 increase of 1 at the members rescaled to 68%, as LHC papers do, and takes no `delta_chi2`.
    """

    convention: Convention = "global-fit"

    # The sets that the fit updates, as far as they are known.
    _fitted_sets: tuple[SetReference, ...] = ()
    _baseline_count: int = 0  # of the trailing core members

    def __init__(
        self,
        n_eigenvectors: int | None = None,
        delta_chi2: ArrayLike | None = None,
        *,
        steps: ArrayLike | None = None,
        error_type: str = "hessian",
        n_members: int | None = None,
        confidence_level: float | None = None,
        origin: str = "given by the user",
        convention: Convention = "global-fit",
    ) -> None:
        if n_members is not None:
            layout = _core.MemberLayout(error_type, n_members, confidence_level)
        elif n_eigenvectors is not None:
            layout = _core.MemberLayout.with_directions(error_type, n_eigenvectors, confidence_level)
        else:
            raise InputError("a prior needs its size: give n_eigenvectors or n_members")
        tolerances = create_tolerances(resolve_delta_chi2(delta_chi2, convention), steps, origin)
        self._core_prior = _core.Prior(layout, tolerances, n_eigenvectors)
        self._apply_convention(convention)

    def _apply_convention(self, convention: Convention) -> Self:
        """The last step of construction."""
        if convention == "xfitter":
            self._core_prior, self.convention = _core.apply_xfitter_convention(self._core_prior), convention
        return self

    @property
    def n_eigenvectors(self) -> int:
        """The number of eigenvectors that a fit varies."""
        return self._core_prior.n_directions

    @property
    def n_members(self) -> int:
        """The number of members of the set, including the central one."""
        return self._core_prior.layout.n_members

    @property
    def error_type(self) -> str:
        """LHAPDF's `ErrorType`, such as "hessian" or "replicas+as"."""
        return self._core_prior.layout.error_type

    @property
    def has_replicas(self) -> bool:
        """Whether the members are Monte Carlo replicas."""
        return self.error_type.startswith("replicas")

    @property
    def confidence_level(self) -> float | None:
        """The confidence level of the members in percent, or None if it is unknown."""
        return self._core_prior.layout.confidence_level

    @property
    def delta_chi2(self) -> float | Floats:
        """The tolerance or, if they are unequal, that of each fitted member."""
        return self._core_prior.global_tolerance or self._core_prior.tolerances.delta_chi2

    @property
    def steps(self) -> Floats | None:
        """The displacement dz of each error member along its eigenvector, or None if it is unknown."""
        steps = self._core_prior.tolerances.steps
        return steps if steps.size else None

    @property
    def origin(self) -> str:
        """Where the tolerance comes from."""
        return self._core_prior.tolerances.origin

    def describe_tolerance(self) -> str:
        """The tolerance, or the range of the tolerances, and its origin, as the summary prints them."""
        values = self._core_prior.tolerances.delta_chi2
        low, high = f"{values.min():.4g}", f"{values.max():.4g}"
        return f"{low if low == high else f'{low} to {high}'} ({self.origin})"

    def _format_tolerance_row(self) -> tuple[str, str]:
        return "tolerance", f"{self.describe_tolerance()}, {self.convention} convention"

    @property
    def _uncertain_tolerances(self) -> Floats:
        """Of the pairs that follow the fitted ones and count as an uncertainty of the predictions."""
        return self._core_prior.uncertain_tolerances

    def _get_baseline_members(self) -> range:
        end = 1 + self._core_prior.layout.n_core
        return range(end - self._baseline_count, end)

    def _get_original_set(self) -> SetReference | None:
        """The set whose members are exactly this prior's."""
        return self._fitted_sets[0] if self._fitted_sets else None

    def _scale_tolerances(self, factor: float) -> Prior:
        changes = {"delta_chi2": factor * np.asarray(self.delta_chi2), "delta_chi2_origin": "scanned"}
        # The first of a joint prior's sets would be taken for the original of all its members.
        fitted_sets = self._fitted_sets if self._get_original_set() else ()
        return restore_prior(self._build_record() | changes | {"convention": "global-fit"}, fitted_sets)

    def _evaluate_members(self, values: Floats) -> tuple[_core.MemberLayout, Floats]:
        layout = self._core_prior.layout
        return layout.leading(len(values)) if len(values) == 1 + self._core_prior.n_fitted else layout, values

    def _build_record(self) -> dict[str, Any]:
        """The prior's keys in the `settings` of result.json."""
        record = {
            "error_type": self.error_type,
            "n_members": self.n_members,
            "n_eigenvectors": self.n_eigenvectors,
            "confidence_level": self.confidence_level,
            "delta_chi2": np.asarray(self.delta_chi2).tolist(),
            "delta_chi2_origin": self.origin,
            "convention": self.convention,
            "steps": None if self.steps is None else self.steps.tolist(),
        }
        if self._uncertain_tolerances.size:
            record["uncertain_delta_chi2"] = self._uncertain_tolerances.tolist()
        if self._baseline_count:
            record["n_baseline_members"] = self._baseline_count
        return record

    def __reduce__(self) -> tuple[Any, ...]:
        data_fingerprints = self._core_prior.provenance.data_fingerprints
        return restore_prior, (self._build_record(), self._fitted_sets, data_fingerprints)

    def __repr__(self) -> str:
        size = f"{self.error_type}, {self.n_eigenvectors} directions"
        return f"<Prior: {size}, tolerance {self.describe_tolerance()}>"


def restore_prior(
    record: Mapping[str, Any],
    fitted_sets: tuple[SetReference, ...] = (),
    data_fingerprints: Sequence[str] = (),
) -> Prior:
    arguments = {key: record[key] for key in ("steps", "error_type", "n_members", "confidence_level")}
    prior = Prior(
        record["n_eigenvectors"], record["delta_chi2"], origin=record["delta_chi2_origin"], **arguments
    )
    prior._fitted_sets, prior.convention = fitted_sets, record.get("convention", "global-fit")
    prior._baseline_count = int(record.get("n_baseline_members", 0))
    if prior.convention not in CONVENTIONS:
        raise InputError(f"'convention' is {prior.convention!r}, expected one of {', '.join(CONVENTIONS)}")
    prior._core_prior = prior._core_prior.with_uncertain_tolerances(
        as_vector(record.get("uncertain_delta_chi2"), "uncertain_delta_chi2")
    ).with_provenance(create_provenance(prior._get_original_set(), data_fingerprints))
    return prior


def get_core_prior(prior: Prior) -> _core.Prior:
    if not isinstance(prior, Prior):
        raise InputError(
            f"the first argument must be a Prior, such as pdf.prior(), not {type(prior).__name__}"
        )
    return prior._core_prior
