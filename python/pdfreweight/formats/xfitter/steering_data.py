"""The data of a steering file, and their uncertainties at a given prediction."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.xfitter import correlations
from pdfreweight.formats.xfitter.column_names import Systematic
from pdfreweight.formats.xfitter.steering import Steering
from pdfreweight.formats.xfitter.table import Shifts, Table, read_table
from pdfreweight.model.measurement import Measurement, join_measurements


class SteeringData:
    """Arrays over points concatenate all data sets, after the cuts."""

    def __init__(self, steering: Steering, tables: Sequence[Table], *, is_one_block: bool = False) -> None:
        masks = [steering.compute_cut_mask(table) for table in tables]
        self.steering = steering
        self.tables = [table.select_rows(rows) for table, rows in zip(tables, masks, strict=True)]
        self.values = np.concatenate([table.values for table in self.tables])
        edges = np.cumsum([0, *map(len, self.tables)])
        self.rows = [np.arange(*pair) for pair in pairwise(edges)]
        self.notes = [[*table.notes, *steering.describe_unused_cuts(table)] for table in tables]
        self.notes[0] += steering.notes
        self.systematics: dict[str, Systematic] = {}  # the first reference sets the modifiers
        column_systematics = (shifts.systematic for table in tables for shifts in table.shifts.values())
        for systematic in (*steering.systematics, *column_systematics):
            self.systematics.setdefault(systematic.name, systematic)

        files = [correlations.read_matrix_entries(path, tables, masks) for path in steering.correlation_paths]
        block_labels = [0] * len(tables) if is_one_block else list(range(len(tables)))
        for file in files:
            self._reconcile_uncertainties(file)
            low, high = sorted(block_labels[i] for i in file.table_indices)
            block_labels = [low if label == high else label for label in block_labels]
        # Data sets that a matrix links are one block of the covariance.
        self.blocks = [
            [i for i, other in enumerate(block_labels) if other == label]
            for label in sorted(set(block_labels))
        ]
        self._matrices = []
        for block in self.blocks:
            *starts, size = np.cumsum([0, *(len(self.tables[i]) for i in block)]).tolist()
            block_files = [file for file in files if file.table_indices[0] in block]
            row_offsets = dict(zip(block, starts, strict=True))
            self._matrices.append(
                correlations.assemble_matrices(block_files, row_offsets, size, self.notes[block[0]])
            )

    def _reconcile_uncertainties(self, file: correlations.MatrixEntries) -> None:
        """Check the matrix against the Error columns, and zero the variances that it replaces."""
        table_index = file.table_indices[0]
        table, notes = self.tables[table_index], self.notes[table_index]
        notes += file.notes
        has_uncertainties = any(
            variance.any()
            for i in file.table_indices
            for role, variance in self.tables[i].variances.items()
            if role.split()[0] in correlations.DESCRIBED_ROLES[file.matrix_type]
        )
        if file.matrix_type == correlations.FULL_COVARIANCE:
            if has_uncertainties and table_index == file.table_indices[1]:
                is_uncovered = ~np.isin(np.arange(len(table)), file.points[0][np.equal(*file.points)])
                variances = {role: variance * is_uncovered for role, variance in table.variances.items()}
                self.tables[table_index] = replace(table, variances=variances)
                notes.append(f"{file.path.name} replaces the stat and uncor columns; xFitter would add them")
        elif file.matrix_type == correlations.SYSTEMATIC_COVARIANCE:
            if has_uncertainties:
                notes.append(
                    f"{file.path.name} is added to the uncor columns; if it has them, name them ignore"
                )
        elif not has_uncertainties:
            expected_roles = " or ".join(sorted(correlations.DESCRIBED_ROLES[file.matrix_type]))
            raise InputError(
                f"{file.path}: {file.matrix_type} apply to {expected_roles}, "
                f"but {table.path} has no such uncertainties."
            )

    def get_scaling(self, table: Table, name: str) -> str:
        default = self.steering.settings["CorSysScale"]
        return "NoRescale" if table.force_additive else self.systematics[name].get_scaling(default)

    def scale_shifts(self, table_index: int, prediction: Floats) -> dict[str, Shifts]:
        """The shifts of a data file at `prediction`, without the factors of &Systematics."""
        table, scaled = self.tables[table_index], {}
        for name, (systematic, odd, even) in table.shifts.items():
            factor = compute_error_scale_factor(
                self.get_scaling(table, name), table.values, prediction, table.path, odd, even
            )
            scaled[name] = Shifts(systematic, factor * odd, factor * even)
        return scaled

    def compute_variances(self, table_index: int, prediction: Floats) -> tuple[Floats, Floats]:
        """The statistical and the uncorrelated systematic variance at `prediction`."""
        table, settings = self.tables[table_index], self.steering.settings
        reference = np.where(prediction > 0, np.copysign(prediction, table.values), table.values)

        def compute_variance(role: str, scaling: str) -> Floats:
            unscaled = table.variances[role]
            factor = compute_error_scale_factor(scaling, table.values, reference, table.path, unscaled)
            return unscaled * factor**2 + table.variances[f"{role} const"]

        statistical = compute_variance("stat", settings["StatScale"])
        return statistical, compute_variance("uncor", settings["UncorSysScale"])

    def compute_log_term(self, prediction: Floats) -> float:
        if "PoissonCorr" not in self.steering.extra_parameters:
            return 0.0
        scaled, unscaled = (
            np.concatenate(
                [np.add(*self.compute_variances(i, values[rows])) for i, rows in enumerate(self.rows)]
            )
            for values in (prediction, self.values)
        )
        return float(np.log(scaled[unscaled > 0] / unscaled[unscaled > 0]).sum())

    def build_measurements(
        self, prediction: Floats, systematics: Sequence[dict[str, Floats]]
    ) -> list[Measurement]:
        """One measurement per block. `systematics` has the scaled shifts of each data set."""
        return [
            self._build_measurement(block, matrices, prediction, systematics)
            for block, matrices in zip(self.blocks, self._matrices, strict=True)
        ]

    def get_point_indices(self, block: list[int]) -> NDArray[np.intp]:
        return np.concatenate([self.rows[i] for i in block])

    def get_block_order(self) -> NDArray[np.intp]:
        """The indices of all points, in the order in which `build_measurements` returns them."""
        return np.concatenate([self.get_point_indices(block) for block in self.blocks])

    def _build_measurement(
        self,
        block: list[int],
        matrices: dict[str, Floats],
        prediction: Floats,
        systematics: Sequence[dict[str, Floats]],
    ) -> Measurement:
        parts = [
            Measurement(
                self.tables[i].name,
                self.tables[i].values,
                correlated=np.column_stack(list(systematics[i].values())) if systematics[i] else None,
                source_names=tuple(systematics[i]),
                bins=dict(self.tables[i].bins),
                notes=tuple(self.notes[i]),
            )
            for i in block
        ]
        joined = replace(join_measurements(parts), name=" + ".join(part.name for part in parts))
        stat, uncor = np.concatenate(
            [self.compute_variances(i, prediction[self.rows[i]]) for i in block], axis=1
        )
        if not matrices:
            return replace(joined, uncorrelated=np.sqrt(stat + uncor))
        correlated = {
            correlations.STATISTICAL: stat,
            correlations.SYSTEMATIC: uncor,
            correlations.FULL: stat + uncor,
        }
        covariance = np.diag(stat + uncor)
        for matrix_type, entries in matrices.items():
            if matrix_type in correlated:
                errors = np.sqrt(correlated[matrix_type])
                entries = entries * np.outer(errors, errors)
                np.fill_diagonal(entries, 0)
            covariance += entries
        return replace(joined, uncorrelated=None, covariance=covariance)


def read_steering_data(steering: Steering) -> SteeringData:
    return SteeringData(steering, [read_table(path, "Sigma") for path in steering.data_paths])


def compute_error_scale_factor(
    scaling: str, old_values: Floats, new_values: Floats, path: Path, *uncertainties: Floats
) -> Floats:
    """The factor that rescales uncertainties from `old_values` to `new_values`."""
    if scaling == "NoRescale":
        return np.ones(len(old_values))
    is_undefined = np.abs(new_values) > 1e50 * np.abs(old_values)
    if scaling == "Poisson":
        is_undefined |= old_values * new_values < 0
    if is_undefined.any() and (is_invalid := is_undefined & np.any(uncertainties, axis=0)).any():
        i = np.argmax(is_invalid)
        raise InputError(
            f"{path}: {scaling} scaling cannot rescale the uncertainty of point {i + 1} "
            f"from {old_values[i]:g} to {new_values[i]:g}. "
            "Use 'stat const', 'uncor const' or :A for it."
        )
    size = new_values if scaling == "Linear" else np.sqrt(np.abs(old_values * new_values))
    return np.divide(size, old_values, out=np.ones(len(old_values)), where=(old_values != 0) & ~is_undefined)
