"""The prior of several sets at once, such as a nuclear modification and its proton baseline."""

from typing import Any

from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, flatten_observable
from pdfreweight.errors import InputError
from pdfreweight.model.prior import ROLES, Prior, get_core_prior
from pdfreweight.options.choices import Role
from pdfreweight.results.mixing import Mixing


class JointPrior(Prior):
    """The priors of several Hessian sets, each with its own tolerance and a role.

    Its members are the central one and then a pair for each eigenvector of each set, with the fitted sets
    first. All are at the first set's confidence level, and their uncertainties add as in Eq. (34) of
    Eskola et al. (2019).
    A set is "fitted", held "fixed", or an "uncertainty" that the fit allows for but does not update.
    """

    def __init__(self, *parts: Prior | tuple[Prior, Role]) -> None:
        self._parts = [part if isinstance(part, tuple) else (part, "fitted") for part in parts]
        if not all(role in ROLES for _, role in self._parts):
            raise InputError(f"each set's role is one of {', '.join(ROLES)}")
        self._core_joint = _core.JointPrior(
            [(get_core_prior(prior), _core.Role.__members__[role]) for prior, role in self._parts]
        )
        self._core_prior = self._core_joint.prior
        self._fitted_sets = sum((prior._fitted_sets for prior, role in self._parts if role == "fitted"), ())
        if all(prior.convention == "xfitter" for prior, role in self._parts if role != "fixed"):
            self._apply_convention("xfitter")  # rescaling leaves the tolerances unequal by rounding errors

    def combine(self, *observables: ArrayLike) -> Floats:
        """An observable for the joint members, from its values for each set with the others central."""
        matrices = [flatten_observable(observable) for observable in observables]
        if len(shapes := {shape for _, shape in matrices}) > 1:
            raise InputError(f"the observable must have one shape for all sets, but has {sorted(shapes)}")
        combined = self._core_joint.combine([values for values, _ in matrices])
        return combined.reshape(self.n_members, *shapes.pop())

    def part(self, result: Mixing, index: int = 0) -> Mixing:
        """The new set that a result implies for one of the fitted sets.

        It has a pair for each fitted eigenvector of all sets; members with the same index belong together.
        """
        joint_mixing = getattr(result, "joint_mixing", None) or result
        core_mixing = self._core_joint.part(joint_mixing._core_mixing, range(len(self._parts))[index])
        return Mixing(core_mixing, self._parts[index][0]._get_original_set())

    def _get_original_set(self) -> None:
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        return JointPrior, tuple(self._parts)
