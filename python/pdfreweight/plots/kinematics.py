"""The values of x and Q2 that the points of a data set probe, at leading order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.plots.binning import find_dis_variables
from pdfreweight.plots.variables import UNNAMED_SYMBOL, BinVariable, find_variable, list_variables
from pdfreweight.results.dataset_fit import DatasetFit

_BOSON_MASSES = {"W": 80.4, "Z": 91.19}  # in GeV
_MAX_ENERGY_IN_TEV = 14
_UNITS_IN_GEV = {"mev": 1e-3, "gev": 1.0, "tev": 1e3}
# Matches "5.02 TeV", and "38P8GEV" in NNPDF's names.
_ENERGY_PATTERN = re.compile(r"(?<![\d.])(\d+(?:[.p]\d+)?)[ _-]?([gt]ev)(?![a-z])", re.IGNORECASE)
_BOSON_PATTERN = re.compile(r"(?<![A-Za-z])([WZ])(?:0|P|M|PWM)?(?![A-Za-z])")


class Coverage(NamedTuple):
    x: Floats  # a point of a hadron collision has two entries, one for each beam
    q2: Floats
    is_dis: bool
    categories: Sequence[str] = ()  # of DIS data: each point's value in the first text column that varies


def _convert_to_gev(variable: BinVariable) -> Floats:
    factor = _UNITS_IN_GEV.get(variable.unit[:3].lower(), 1.0)
    values = variable.centres
    return factor * (np.sqrt(np.abs(values)) if variable.kind.startswith("squared") else values)


def _find_collision_energy(fit: DatasetFit, variables: Sequence[BinVariable]) -> Floats | float:
    if variable := find_variable(variables, "sqrt_s"):
        return _convert_to_gev(variable)
    qualifier = fit.labels.get("collision_energy", "")
    # The unit of a HEPData qualifier is not stored, and a small number may be in TeV.
    if re.fullmatch(r"\d+(\.\d*)?", qualifier) and float(qualifier) > _MAX_ENERGY_IN_TEV:
        return float(qualifier)
    # A number after a relation is a cut.
    text = re.sub(r"[<>]\s*[\d.]+", "", f"{fit.name}, {qualifier}")
    energies = {
        round(float(number.lower().replace("p", ".")) * _UNITS_IN_GEV[unit.lower()], 6)
        for number, unit in _ENERGY_PATTERN.findall(text)
    }
    if len(energies) != 1:
        raise InputError("no collision energy: add a column sqrt_s in GeV, or a label such as 'CMS 7 TeV'")
    return energies.pop()


def _find_boson_masses(fit: DatasetFit, variables: Sequence[BinVariable]) -> Floats | None:
    """Return the mass of the W or Z that a text column, or else the name of the data set, identifies."""
    for texts in *(variable.low for variable in variables if variable.is_text), [fit.name]:
        distinct_texts, indices = np.unique(texts, return_inverse=True)
        matches = [_BOSON_PATTERN.search(text) for text in distinct_texts]
        if all(matches):
            return np.array([_BOSON_MASSES[match[1]] for match in matches if match])[indices]
    return None


def _find_hard_scales(fit: DatasetFit, variables: Sequence[BinVariable]) -> tuple[Floats, Floats]:
    """Return Q, and the invariant mass of the two partons."""
    mass_variable, pt_variable = (
        find_variable(variables, "mass", "squared_mass"),
        find_variable(variables, "pt"),
    )
    mass = _convert_to_gev(mass_variable) if mass_variable else _find_boson_masses(fit, variables)
    pt = _convert_to_gev(pt_variable) if pt_variable else np.zeros(fit.n_points)
    if mass is not None:  # recoiling against a massless parton
        transverse_mass = np.hypot(mass, pt)
        return transverse_mass, transverse_mass + pt
    top_variable = find_variable(variables, "squared_top_mass")
    if pt_variable is None and top_variable is None:
        raise InputError("the bins have neither x and Q2, nor a mass or a transverse momentum")
    transverse_mass = np.hypot(_convert_to_gev(top_variable) if top_variable else 0, pt)  # of each of a pair
    return transverse_mass, 2 * transverse_mass


def compute_coverage(fit: DatasetFit) -> Coverage:
    """Use x and Q2 of DIS data, and x = M exp(+-y) / sqrt(s) otherwise.

    Without a rapidity variable, y = 0. Raises `InputError` with the reason if the kinematics are unknown.
    """
    variables, is_fitted = list_variables(fit), np.isfinite(fit.errors)
    if dis := find_dis_variables(variables):
        column = next((each for each in variables if each.is_text and each.bin_count > 1), None)
        categories = [column.describe_bin(int(row)) for row in np.flatnonzero(is_fitted)] if column else []
        return Coverage(dis[0].centres[is_fitted], dis[1].centres[is_fitted], True, categories)
    if find_variable(variables, "x", "q2"):
        raise InputError("the bins do not give both x and Q2 for every point")
    q, mass = _find_hard_scales(fit, variables)
    rapidity_variable = find_variable(variables, "rapidity", "absolute_rapidity")
    if rapidity_variable is None and any(variable.symbol == UNNAMED_SYMBOL for variable in variables):
        raise InputError("the bin variable has no name: give `axis_label`, such as 'bin=|y|'")
    rapidity = rapidity_variable.centres if rapidity_variable else np.zeros(fit.n_points)
    with np.errstate(all="ignore"):
        x = mass / _find_collision_energy(fit, variables) * np.exp([rapidity, -rapidity])
        q2 = np.broadcast_to(q**2, x.shape)
    is_valid = is_fitted & (x > 0) & (x <= 1) & (q2 > 0) & np.isfinite(q2)
    if not is_valid.any():
        raise InputError("the leading-order values of x are outside (0, 1]")
    return Coverage(x[is_valid], q2[is_valid], is_dis=False)
