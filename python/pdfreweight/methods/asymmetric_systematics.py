"""Correlated systematics that shift the data by `b * odd + b**2 * even`, for a nuisance parameter `b`.

They are first fitted as further eigenvectors of the prior. Their tangents at that minimum then replace them,
so that the penalty, the verdict and the new members of the final profile concern the PDFs alone.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import ConvergenceError
from pdfreweight.methods.profile import profile
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.prior import Prior


class Linearisation(NamedTuple):
    datasets: list[Dataset]
    joint_minimum: Floats  # along the eigenvectors of the PDFs

    def check_minimum(self, w: Floats) -> None:
        """Raise unless the profile of `datasets`, whose minimum is `w`, agrees with the joint fit."""
        if not np.allclose(w, self.joint_minimum, atol=1e-4):
            raise ConvergenceError(
                "with the asymmetric systematics chi2 has several minima; use `approx=linear`"
            )


def linearise_systematics(
    prior: Prior, datasets: Sequence[Dataset], even_parts: Mapping[str, Floats]
) -> Linearisation:
    """`even_parts` covers the points of all `datasets` in turn, whose columns are the odd parts."""
    names, eigenvector_count = list(even_parts), prior.n_eigenvectors
    boundaries = np.cumsum([len(dataset) for dataset in datasets])[:-1]
    blocks = list(zip(datasets, np.split(np.array([*even_parts.values()]), boundaries, axis=1), strict=True))

    is_paired = prior.error_type.startswith("hessian")
    tolerances = np.broadcast_to(prior.delta_chi2, eigenvector_count * (1 + is_paired)).repeat(2 - is_paired)
    joint_prior = Prior(eigenvector_count + len(names), np.r_[tolerances, np.ones(2 * len(names))])
    joint_datasets = [_convert_to_members(dataset, names, even, is_paired) for dataset, even in blocks]
    w, nuisance_values = np.split(profile(joint_prior, joint_datasets, "quadratic").w, [eigenvector_count])
    return Linearisation(
        [_take_tangents(dataset, names, even, nuisance_values) for dataset, even in blocks], w
    )


def _convert_to_members(dataset: Dataset, names: list[str], even: Floats, is_paired: bool) -> Dataset:
    """Replace the systematics `names` with pairs of members, whose predictions shift against the data."""
    central, members = dataset.predictions[0], dataset.predictions[1:]
    if not is_paired:
        members = _interleave_pairs(members, 2 * central - members)
    correlated = np.empty((len(dataset), 0)) if dataset.correlated is None else dataset.correlated
    columns = dict(zip(dataset.source_names, correlated.T, strict=True))
    odd = np.array([columns.get(name, np.zeros(len(dataset))) for name in names])
    is_linear = [name not in names for name in dataset.source_names]
    return dataset.replace(
        predictions=np.vstack([central, members, central - _interleave_pairs(even + odd, even - odd)]),
        correlated=correlated[:, is_linear] if any(is_linear) else None,
        source_names=tuple(compress(dataset.source_names, is_linear)),
    )


def _take_tangents(dataset: Dataset, names: list[str], even: Floats, nuisance_values: Floats) -> Dataset:
    if dataset.correlated is None:
        return dataset
    slopes = dict(zip(names, 2 * nuisance_values[:, None] * even, strict=True))
    correlated = dataset.correlated.copy()
    for index, name in enumerate(dataset.source_names):
        correlated[:, index] += slopes.get(name, 0.0)
    return dataset.replace(values=dataset.values - nuisance_values**2 @ even, correlated=correlated)


def _interleave_pairs(plus: Floats, minus: Floats) -> Floats:
    return np.stack([plus, minus], axis=1).reshape(-1, plus.shape[1])
