"""The correlated systematics of a steering file, scaled to a prediction and by &Systematics."""

from collections.abc import Sequence

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight.errors import InputError
from pdfreweight.formats.xfitter.steering_data import SteeringData, compute_error_scale_factor
from pdfreweight.formats.xfitter.table import Table
from pdfreweight.formats.xfitter.theory import (
    UNCORRELATED_NOTE,
    build_member_predictions,
    compute_uncorrelated_variance,
    find_pdf_systematics,
)
from pdfreweight.model.measurement import Measurement

# A theory file's shifts are given at the prediction, so a modifier rescales them towards the data.
_THEORY_SCALINGS = {"Linear": "NoRescale", "NoRescale": "Linear", "Poisson": "Poisson"}


class ShiftModel:
    """A nuisance parameter `b` shifts the data relative to the prediction by `b * odd + b**2 * even`."""

    def __init__(
        self, steering_data: SteeringData, central_prediction: Floats, theory_tables: Sequence[Table] = ()
    ) -> None:
        self.steering_data, self.central_prediction = steering_data, central_prediction
        self.pdf_names = find_pdf_systematics(theory_tables) if theory_tables else []
        self._systematics = dict(steering_data.systematics)
        # For each data file and systematic: the odd and the even part, with shape (2, points).
        self._shifts: list[dict[str, Floats]] = []
        for index, rows in enumerate(steering_data.rows):
            scaled = steering_data.scale_shifts(index, central_prediction[rows])
            self._shifts.append(
                {name: np.array([shifts.odd, shifts.even]) for name, shifts in scaled.items()}
            )
        self._theory_variance = np.zeros(len(central_prediction))
        for index, theory_table in enumerate(theory_tables):
            self._theory_variance[steering_data.rows[index]] = compute_uncorrelated_variance(theory_table)
            self._add_theory_shifts(index, theory_table)
        self._apply_steering_factors()

    def _add_theory_shifts(self, table_index: int, theory: Table) -> None:
        data, shifts = self.steering_data.tables[table_index], self._shifts[table_index]
        for name, (systematic, odd, even) in theory.shifts.items():
            if name in shifts:
                raise InputError(f"{name!r} is in both {data.path} and {theory.path}. Keep one of them.")
            scaling = _THEORY_SCALINGS[self._systematics.setdefault(name, systematic).get_scaling("Linear")]
            factor = compute_error_scale_factor(scaling, theory.values, data.values, theory.path, odd, even)
            shifts[name] = -factor * np.array([odd, even])

    def _apply_steering_factors(self) -> None:
        """The factors of PDF systematics are left to `compute_tolerances`."""
        steering = self.steering_data.steering
        names = {name for shifts in self._shifts for name in shifts}
        if unknown := sorted({*steering.shift_scales, *steering.prior_scales} - names):
            raise InputError(f"{steering.path}: &Systematics scales {unknown[0]!r}, which no file has.")
        default_form = "C" if steering.settings["CorChi2Type"] == "Matrix" else "N"
        for shifts in self._shifts:
            for name in shifts.keys() - set(self.pdf_names):
                width = steering.prior_scales.get(name, 1.0) ** -0.5
                has_even_part = self._systematics[name].get_last_modifier("NCE", default_form) != "C"
                factors = np.array([[width], [width**2 * has_even_part]])
                shifts[name] *= steering.shift_scales.get(name, 1.0) * factors

    def _concatenate_shifts(self, name: str) -> Floats:
        shifts = np.zeros((2, len(self.central_prediction)))
        for rows, table_shifts in zip(self.steering_data.rows, self._shifts, strict=True):
            shifts[:, rows] = table_shifts.get(name, 0.0)
        return shifts

    def compute_tolerances(self) -> Floats:
        """For each eigenvector: PriorScaleFactor / ScaleByNameFactor^2."""
        steering = self.steering_data.steering
        scales = np.array([steering.shift_scales.get(name, 1.0) for name in self.pdf_names])
        if np.any(scales <= 0):
            raise InputError(f"{steering.path}: the ScaleByNameFactor of a PDF systematic must be positive.")
        return np.asarray([steering.prior_scales.get(name, 1.0) for name in self.pdf_names] / scales**2)

    def build_predictions(self, is_paired: bool, scale: float) -> Floats:
        """(members, points), with the PDF shifts multiplied by `scale`."""
        odd, even = -scale * np.stack([self._concatenate_shifts(name) for name in self.pdf_names], axis=1)
        if not is_paired and np.abs(even).max() > 1e-4 * np.abs(odd).max():
            raise InputError("the theory files have asymmetric pairs, so they are not for a symmetric set")
        return build_member_predictions(self.central_prediction, odd, even if is_paired else None)

    def build_measurements(self) -> list[Measurement]:
        """One for each block of linked data files, with the odd parts of all systematics but the PDFs'."""
        pdf_names = set(self.pdf_names)
        odd_parts = [
            {name: odd for name, (odd, _) in shifts.items() if name not in pdf_names}
            for shifts in self._shifts
        ]
        measurements = self.steering_data.build_measurements(self.central_prediction, odd_parts)
        for i, block in enumerate(self.steering_data.blocks):
            if (variance := self._theory_variance[self.steering_data.get_point_indices(block)]).any():
                measurements[i] = (
                    measurements[i].add_uncorrelated(np.sqrt(variance)).add_notes(UNCORRELATED_NOTE)
                )
        return measurements

    def collect_even_parts(self) -> dict[str, Floats]:
        """The non-zero ones of all systematics but the PDFs', with the points ordered by block."""
        names = {name for shifts in self._shifts for name, (_, even) in shifts.items() if even.any()}
        order = self.steering_data.get_block_order()
        return {name: self._concatenate_shifts(name)[1, order] for name in sorted(names - {*self.pdf_names})}
