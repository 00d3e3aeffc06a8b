"""Write the members of a HERA fit as an LHAPDF set."""

from functools import partial
from pathlib import Path

import hoppet
import numpy as np

from hera_fit import HessianSet, evaluate_inputs
from hera_theory import ALPHA_S, BOTTOM_MASS, CHARM_MASS, LOOP_COUNT, MAX_Q, Z_MASS, evolve_inputs
from toy_fit import FloatArray

FLAVOURS = [-5, -4, -3, -2, -1, 21, 1, 2, 3, 4, 5]  # HOPPET's order, without top quarks
X_KNOTS = np.concatenate([np.geomspace(1e-4, 0.1, 36, endpoint=False), np.linspace(0.1, 1, 46)])
Q_SUBGRIDS = (np.geomspace(CHARM_MASS, BOTTOM_MASS, 8), np.geomspace(BOTTOM_MASS, MAX_Q, 14))


def offset_from_thresholds(q_knots: FloatArray) -> FloatArray:
    """At NNLO the PDFs and alpha_s are discontinuous at a quark mass, so a subgrid takes its inner limits."""
    return q_knots.clip(q_knots[0] * (1 + 1e-6), q_knots[-1] * (1 - 1e-6))


def format_row(values: FloatArray) -> str:
    return " ".join(f"{value:.8e}" for value in values)


def format_member(parameters: FloatArray, header: str) -> str:
    evolve_inputs(partial(evaluate_inputs, parameters))
    lines = [header, "Format: lhagrid1", "---"]
    for q_knots in Q_SUBGRIDS:
        lines += [format_row(X_KNOTS), format_row(q_knots), " ".join(map(str, FLAVOURS))]
        q_values = offset_from_thresholds(q_knots)
        lines += [format_row(hoppet.Eval(x, q)[1:-1]) for x in X_KNOTS for q in q_values]
        lines.append("---")
    return "\n".join(lines) + "\n"


def write_hessian_set(members: HessianSet, directory: Path) -> None:
    """Each error member records its step dz as `ParamVal`, which the cubic approximation reads."""
    directory.mkdir(parents=True, exist_ok=True)
    headers = ["PdfType: central", *(f"PdfType: error\nParamVal: {step:.10g}" for step in members.steps)]
    for index, (parameters, header) in enumerate(zip(members.parameters, headers, strict=True)):
        (directory / f"{directory.name}_{index:04d}.dat").write_text(format_member(parameters, header))
    metadata = {
        "SetDesc": f"'An example fit to part of the HERA data, at the tolerance {members.tolerance}'",
        "Format": "lhagrid1",
        "DataVersion": 1,
        "NumMembers": len(headers),
        "Particle": 2212,
        "Flavors": FLAVOURS,
        "ErrorType": "hessian",
        "ErrorConfLevel": 68.268949,
        "OrderQCD": LOOP_COUNT - 1,
        "FlavorScheme": "variable",
        "NumFlavors": 5,
        "XMin": X_KNOTS[0],
        "XMax": 1,
        "QMin": CHARM_MASS,
        "QMax": MAX_Q,
        "MZ": Z_MASS,
        "MCharm": CHARM_MASS,
        "MBottom": BOTTOM_MASS,
        "AlphaS_MZ": ALPHA_S,
        "AlphaS_OrderQCD": LOOP_COUNT - 1,
        "AlphaS_Type": "ipol",
        "AlphaS_Qs": np.concatenate(Q_SUBGRIDS).tolist(),
        "AlphaS_Vals": [hoppet.AlphaS(q) for q_knots in Q_SUBGRIDS for q in offset_from_thresholds(q_knots)],
    }
    text = "".join(f"{key}: {value}\n" for key, value in metadata.items())
    (directory / f"{directory.name}.info").write_text(text)
