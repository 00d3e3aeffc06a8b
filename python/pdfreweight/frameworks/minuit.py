"""The profiled chi2 as a cost function for iminuit."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from iminuit.cost import Cost
from iminuit.util import describe
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats, as_floats
from pdfreweight.errors import InputError
from pdfreweight.methods.profiled_chi2 import ProfiledChi2

RELATIVE_STEP = 6e-6  # balances rounding against truncation in a central difference


class ProfiledCost(Cost):
    """The chi2 of a model's parameters, with all PDF and nuisance parameters profiled. Costs can be added.

    Where the model is not finite, the cost is NaN, from which MIGRAD recovers. Until the cost has had one
    finite value, it raises InputError instead.

    Parameters
    ----------
    model
        `model(*values)` gives the central predictions, concatenated over the data sets. Its signature
        names the parameters, and its annotations may limit them, as for iminuit's own costs.
    grad
        `grad(*values)` gives their derivatives: (parameters, points). By default MINUIT differentiates the
        cost itself, so that it varies no fixed parameter and stays within `Minuit.limits`.
    name
        The parameters' names, overriding those in the signature.
    steps
        Differentiate the model with these finite-difference steps, by parameter name. The step of any other
        parameter is 6e-6 * max(abs(value), 1).
    """

    def __init__(
        self,
        term: ProfiledChi2,
        model: Callable[..., ArrayLike],
        *,
        grad: Callable[..., ArrayLike] | None = None,
        name: Sequence[str] | None = None,
        steps: Mapping[str, float] | None = None,
        verbose: int = 0,
    ) -> None:
        if not isinstance(term, ProfiledChi2):
            raise InputError(f"term must be a ProfiledChi2, got {type(term).__name__}")
        super().__init__(_get_parameter_limits(model, name), verbose)
        self.term, self._model, self._model_grad, self._steps = term, model, grad, dict(steps or {})
        self._has_finite_value = False
        for parameter, step in self._steps.items():
            if parameter not in self._parameters or not 0 < step < math.inf:
                known_names = ", ".join(self._parameters)
                raise InputError(
                    f"steps has {parameter}: {step}; give positive steps for any of {known_names}"
                )

    def w(self, *values: float) -> Floats:
        """Return the best-fit PDF coordinates for the parameter `values`, such as `*minuit.values`."""
        self.term(self._evaluate_model(values))
        return self.term.w

    def _ndata(self) -> int:
        return self.term.n_data  # each nuisance parameter adds one constraint, so the two cancel

    def _has_grad(self) -> bool:
        return self._model_grad is not None or bool(self._steps)

    def _value(self, args: Sequence[float]) -> float:
        predictions = self._evaluate_model(args)
        try:
            value = self.term(predictions)
        except InputError:
            self._check_has_finite_value(args)
            return math.nan
        self._has_finite_value = True
        return value

    def _grad(self, args: Sequence[float]) -> Floats:
        predictions = self._evaluate_model(args).copy()
        try:
            gradient = self.term.value_and_gradient(predictions)[1]
        except InputError:
            self._check_has_finite_value(args)
            return np.full(len(args), math.nan)
        if self._model_grad is None:
            jacobian = np.array([self._differentiate_model(args, i, predictions) for i in range(len(args))])
        else:
            jacobian = _validate_output(self._model_grad(*args), "grad", len(args), len(gradient))
        # MINUIT ignores the derivative for a fixed parameter, which may be infinite at a domain boundary.
        with np.errstate(invalid="ignore"):
            return np.asarray(jacobian @ gradient)

    def _check_has_finite_value(self, args: Sequence[float]) -> None:
        """MINUIT cannot recover from a starting point outside the model's domain."""
        if self._has_finite_value:
            return
        values = ", ".join(f"{name} = {x:g}" for name, x in zip(self._parameters, args, strict=True))
        raise InputError(f"model is not finite at {values}; start inside its domain") from None

    def _evaluate_model(self, args: Sequence[float]) -> Floats:
        if len(args) != len(self._parameters) or np.ndim(args[0]):
            raise InputError(
                f"the cost takes one number for each of {', '.join(self._parameters)}, not an array"
            )
        return _validate_output(self._model(*args), "model", self.term.n_points)

    def _differentiate_model(self, args: Sequence[float], index: int, central: Floats) -> Floats:
        """A central difference, or a one-sided one at a limit or at the boundary of the model's domain."""
        name, limits = list(self._parameters.items())[index]
        lower_limit, upper_limit = limits or (-math.inf, math.inf)
        step = self._steps.get(name, RELATIVE_STEP * max(abs(args[index]), 1))
        low, high = max(args[index] - step, lower_limit), min(args[index] + step, upper_limit)
        if not low < high:
            raise InputError(f"{name} = {args[index]} cannot be varied by {step}; check its step and limits")
        # Copy, because `model` may reuse its output buffer.
        below, above = (
            self._evaluate_model([*args[:index], value, *args[index + 1 :]]).copy() for value in (low, high)
        )
        if not np.isfinite(below).all():
            low, below = args[index], central
        elif not np.isfinite(above).all():
            high, above = args[index], central
        return (above - below) / (high - low) if low < high else np.full(len(central), math.nan)


def _validate_output(output: ArrayLike, function_name: str, *expected_shape: int) -> Floats:
    array = as_floats(output, f"the return value of {function_name}")
    if array.shape != expected_shape:
        raise InputError(f"{function_name} must return the shape {expected_shape}, but returns {array.shape}")
    return array


def _get_parameter_limits(
    model: Callable[..., ArrayLike], names: Sequence[str] | None
) -> dict[str, tuple[float, float] | None]:
    signature_limits = describe(model, annotations=True)
    if names is None:
        if not signature_limits:
            raise InputError("the model's signature names no parameters; list them in `name`")
        return dict(signature_limits)
    names = [names] if isinstance(names, str) else names
    limits = list(signature_limits.values()) or [None] * len(names)
    if not 0 < len(limits) == len(names) == len(set(names)):
        raise InputError(f"name is {list(names)}; give one unique name for each model parameter")
    return dict(zip(names, limits, strict=True))
