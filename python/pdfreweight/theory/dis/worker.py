"""The process that calls yadism. It answers each JSON request on stdin with one JSON line."""

import json
import os
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import yadism
from yadism.coefficient_functions import special
from yadism.coefficient_functions.splitting_functions import nlo
from yadism.esf import conv, scale_variations
from yadism.observable_name import ObservableName

from pdfreweight._arrays import Floats
from pdfreweight.theory.dis.quadrature import Distribution, convolve_distribution

# The convolved splitting functions are expensive, and depend only on the nodes.
_splitting_matrices_by_nodes: dict[tuple[float, ...], dict[Any, Any]] = {}


def _convolve_at_point(coefficient: Any, interpolator: Any, x: float) -> tuple[Floats, Floats]:
    """The weights and their errors, which are not used."""

    def bind_arguments(part: str) -> Callable[[float], float]:
        function, arguments = getattr(coefficient, part), coefficient.args[part]
        return (lambda _: 0) if function is None else lambda z: function(z, arguments)

    distribution = Distribution(*map(bind_arguments, ("reg", "sing", "loc")))
    weights = convolve_distribution(distribution, interpolator.xgrid.raw, x)
    return weights, np.zeros_like(weights)


def _convolve_at_nodes(coefficient: Any, interpolator: Any) -> Floats:
    """(2, polynomials, nodes)."""
    columns = [_convolve_at_point(coefficient, interpolator, x) for x in interpolator.xgrid.raw]
    return np.stack(columns, axis=-1)


def _build_squared_splitting_function(flavour_count: int) -> Any:
    """P_qq (x) P_qq. yadism 0.13 has a wrong local term, which is 1% of F2 at x = 0.5 if xi_f is 1/2 or 2."""

    def compute_local_term(x: float, _: Floats) -> float:
        logarithm, dilogarithm = np.log1p(-x), special.li2(1 - x)
        return float(16 / 9 * (9 - 8 * np.pi**2 / 3 + 24 * logarithm + 16 * logarithm**2 + 16 * dilogarithm))

    distribution = nlo.pqq0_2(flavour_count)
    distribution.loc = compute_local_term
    return distribution


def patch_yadism() -> None:
    nlo.raw_labels["P_qq_0^2"] = _build_squared_splitting_function
    conv.convolve_vector, scale_variations.convolve_operator = _convolve_at_point, _convolve_at_nodes


@cache
def _create_runner(cards: str) -> Any:
    theory, observables = json.loads(cards)
    runner = yadism.Runner(theory, observables)
    nodes = tuple(observables["interpolation_xgrid"])
    runner.configs.managers["sv_manager"].operators = _splitting_matrices_by_nodes.setdefault(nodes, {})
    return runner


def compute_terms(cards: str, observable: str, x: float, q2: float, partons: list[int]) -> list[Any]:
    """Pairs of the powers of (alpha_s / 4 pi, -ln xi_r^2, -ln xi_f^2) and the weights (partons, nodes)."""
    name = ObservableName(observable)
    # `Runner.get_result` is avoided because it replaces NaN by 0.
    point = _create_runner(cards).get_sf(name).get_esf(name, {"x": x, "Q2": q2}, force_local=True)
    rows = [yadism.runner.br.flavor_basis_pids.index(parton) for parton in partons]
    return [
        [(power, log_r_power, log_f_power), weights[rows].tolist()]
        for (power, _, log_r_power, log_f_power), (weights, _) in point.get_result().orders.items()
        if np.any(weights[rows])
    ]


def serve_requests() -> None:
    # Whatever the libraries print, also from compiled code, goes to stderr.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as responses:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        for line in sys.stdin:
            print(json.dumps(compute_terms(*json.loads(line))), file=responses, flush=True)


if __name__ == "__main__":
    patch_yadism()
    serve_requests()
