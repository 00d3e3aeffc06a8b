"""ePump's linear response, whose slopes weight the members of a pair by their unequal tolerances.

With r = sqrt(delta_chi2 of the minus member / delta_chi2 of the plus member), the slope is
(r * (plus - central) - (minus - central) / r) / 2. `profile` uses this slope only in a quadratic fit.
"""

import numpy as np

from pdfreweight import _core
from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.ensemble import Uncertainty
from pdfreweight.model.prior import Prior
from pdfreweight.results.profile_result import ProfileResult


def has_unequal_pairs(prior: Prior) -> bool:
    return bool(np.any(_compute_ratios(prior) != 1))


def apply_weighted_slopes(prior: Prior, members: Floats) -> Floats:
    """Replace each fitted pair with a symmetric one, whose half-difference is the weighted slope."""
    if len(members) <= 2 * prior.n_eigenvectors:
        raise InputError(f"the predictions have {len(members)} members, but the prior has {prior.n_members}")
    ratios, (plus, minus) = _compute_ratios(prior), _get_pair_slices(prior)
    central, symmetric = members[0], members.copy()
    slopes = (ratios * (members[plus] - central) - (members[minus] - central) / ratios) / 2
    symmetric[plus], symmetric[minus] = central + slopes, central - slopes
    return symmetric


def align_central_member(result: ProfileResult) -> None:
    """Translate all new members, so that the central one lies along the weighted slopes that were fitted."""
    mixing, member_count = result._core_mixing, 2 * result.prior.n_eigenvectors + 1
    matrix = mixing.coefficients.copy()
    central = result.apply(apply_weighted_slopes(result.prior, np.eye(member_count)))[0]
    matrix[:, :member_count] += central - matrix[0, :member_count]
    metadata = mixing.n_carried, mixing.tolerances, mixing.description, mixing.n_baseline, mixing.objection
    result._core_mixing = _core.Mixing(matrix, mixing.old_layout, mixing.layout, *metadata)
    result._core_mixing.provenance = mixing.provenance


def compute_asymmetric_uncertainty(result: ProfileResult, members: Floats) -> Uncertainty:
    """The new members of a linear fit are symmetric. This updates upward and downward shifts separately."""
    up, down = (members[rows] - members[0] for rows in _get_pair_slices(result.prior))
    sign = np.where(up > down, 1, -1)
    sides = (sign * np.maximum(side * up, side * down).clip(0) for side in (1, -1))
    plus, minus = (np.sqrt((shifts * (result.covariance @ shifts)).sum(axis=0)) for shifts in sides)
    return result.uncertainty(members)._replace(plus=plus, minus=minus)


def _compute_ratios(prior: Prior) -> Floats:
    tolerances = np.broadcast_to(prior.delta_chi2, 2 * prior.n_eigenvectors)
    ratios: Floats = np.sqrt(tolerances[1::2] / tolerances[::2])[:, None]
    return ratios


def _get_pair_slices(prior: Prior) -> tuple[slice, slice]:
    """The fitted plus members and the fitted minus members."""
    stop = 2 * prior.n_eigenvectors + 1
    return slice(1, stop, 2), slice(2, stop, 2)
