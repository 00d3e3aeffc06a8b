"""The theory uncertainties of a data set as correlated systematics and uncorrelated terms."""

import zlib
from typing import NamedTuple

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.model.block_matrix import append_columns
from pdfreweight.model.dataset import Dataset, get_stored_systematics
from pdfreweight.model.predictions import THEORY_PREFIX, Predictions


class StatisticalTerms(NamedTuple):
    """The uncertainties of the predictions that have no nuisance parameter."""

    uncorrelated: Floats  # (points,)
    covariance: Floats | None
    notes: list[str]


def compute_statistical_terms(predictions: Predictions) -> StatisticalTerms:
    uncorrelated, covariance, notes = np.zeros(len(predictions)), None, []
    if predictions.mc_uncertainty is not None:
        uncorrelated = total = predictions.mc_uncertainty
        if (shifts := predictions.mc_shifts) is not None:
            covariance = shifts.T @ shifts
            total = np.sqrt(total**2 + covariance.diagonal())
        notes.append(f"Monte Carlo errors of the predictions enter chi2{_format_size(total, predictions)}.")
    if (errors := predictions.k_factor_errors) is not None:
        uncorrelated = np.hypot(uncorrelated, errors[0])
        size = _format_size(np.linalg.norm(errors, axis=0), predictions)
        notes.append(f"The uncertainties of the K factors enter chi2{size}.")
    return StatisticalTerms(uncorrelated, covariance, notes)


def compute_scale_shifts(central: Floats, variations: Floats) -> tuple[dict[str, Floats], dict[str, Floats]]:
    """The seven-point prescription of arXiv:1906.10698: the shifts of all data sets, and of one process.

    For two points of one process, the products sum to a third of those of the six variations.
    """
    f_up, f_down, r_up, r_down, both_up, both_down = variations - central
    root_3, root_6 = np.sqrt([3, 6])
    shared_shifts = {
        "mu_f up": f_up / root_3,
        "mu_f down": f_down / root_3,
        "mu_r even": (r_up + r_down) / root_6,
        "both even": (both_up + both_down) / root_6,
    }
    return shared_shifts, {"mu_r odd": (r_up - r_down) / root_6, "both odd": (both_up - both_down) / root_6}


def add_theory_systematics(
    dataset: Dataset, predictions: Predictions, process: str | None, number: int = 0
) -> Dataset:
    """Append the correlated theory uncertainties. `number` distinguishes otherwise identical data sets."""
    own_suffix = f" ({dataset.name})@{_compute_tag(dataset, number)}"
    shifts: dict[str, Floats] = {}
    notes = []
    if (variations := predictions.scale_variations) is not None:
        if not (is_finite := np.isfinite(variations).all(axis=0)).all():
            raise InputError(
                f"a scale variation of point {is_finite.argmin() + 1} of {dataset.name} is not finite; "
                "correct it, or cut the point"
            )
        shifts, process_shifts = compute_scale_shifts(predictions.values[0], variations)
        suffix = f" ({process})" if process else own_suffix
        shifts |= {name + suffix: shift for name, shift in process_shifts.items()}
        size = _format_size(np.linalg.norm([*shifts.values()], axis=0), predictions)
        notes.append(f"Seven-point scale uncertainties enter chi2{size}.")
    if predictions.k_factor_errors is not None:
        for index, shift in enumerate(predictions.k_factor_errors[1:], 1):
            shifts[f"K factor {index}{own_suffix}"] = shift
    if not shifts:
        return dataset
    # A systematic shifts the data, so with this sign a positive value moves the prediction by `shifts`.
    columns = -np.column_stack([*shifts.values()])
    old_names = dataset.source_names or ("",) * dataset.n_sources
    return dataset.replace(
        correlated=append_columns(get_stored_systematics(dataset), columns),
        source_names=(*old_names, *(THEORY_PREFIX + name for name in shifts)),
        multiplicative=(*(dataset.multiplicative or (False,) * dataset.n_sources), *(False,) * len(shifts)),
        notes=(*dataset.notes, *notes),
        origin=dataset.origin,
    )


def _compute_tag(dataset: Dataset, number: int) -> str:
    """Names are not unique, so the data identify a data set. Single precision hides rounding errors."""
    uncorrelated = np.empty(0) if dataset.uncorrelated is None else dataset.uncorrelated
    mantissas, exponents = np.frexp(np.concatenate([dataset.values, uncorrelated]))
    return f"{zlib.crc32(mantissas.astype('<f4').tobytes() + exponents.tobytes(), number) >> 8:06x}"


def _format_size(uncertainty: Floats, predictions: Predictions) -> str:
    central = predictions.values[0]
    if not (is_nonzero := central != 0).any():
        return ""
    return f", with a median of {100 * np.median(np.abs(uncertainty[is_nonzero] / central[is_nonzero])):.2g}%"
