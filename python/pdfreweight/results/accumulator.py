"""Weighted statistics of a stream of replicas, in constant memory."""

import math
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_floats, as_matrix, as_vector
from pdfreweight.errors import InputError, OutputError
from pdfreweight.execution import execution_context
from pdfreweight.model.staging import stage_file, stage_output
from pdfreweight.options.choices import Formula

_SIGNATURE = b"pdfreweight accumulator\n"
_MAX_DIMENSION_COUNT = 64  # as in NumPy
_DAMAGED_MESSAGE = "this is not a saved accumulator, or it is damaged"
MAX_FILE_BYTES = 2 * 2**30


class Estimate(NamedTuple):
    """A number or an array, with its Monte Carlo error."""

    value: Any
    mc_error: Any


def _reshape_estimate(estimate: _core.Estimate, shape: tuple[int, ...]) -> Estimate:
    return Estimate(estimate.value.reshape(shape)[()], estimate.mc_error.reshape(shape)[()])


class Accumulator:
    """Takes replicas in chunks, and gives their weighted statistics. One thread at a time may use it.

    Parameters
    ----------
    shape
        Of the values of each replica.
    weights
        "gk" for Giele and Keller's exp(-chi2 / 2), or "chi2" for chi2^((n_data - 1) / 2) exp(-chi2 / 2).
    n_data
        Needed for "chi2" and for `alpha_density`.
    divisor
        Of chi2: for replicas of a Hessian set, the tolerance at their confidence level.
    covariance
        Keep the full covariance, not only the variances. By default for up to 200 values.
    sample_size
        Quantiles and P(alpha) come from a weighted sample of this many replicas.
    first_replica
        The index of this job's first replica in the stream. With it, merged jobs equal a single job exactly.
    """

    def __init__(
        self,
        shape: int | tuple[int, ...] = 0,
        weights: Formula = "gk",
        *,
        n_data: int = 0,
        divisor: float = 1.0,
        covariance: bool | None = None,
        sample_size: int = 32768,
        first_replica: int = 0,
    ) -> None:
        self.shape = tuple(shape) if isinstance(shape, Iterable) else (shape,)
        size = math.prod(self.shape)
        keep_covariance = should_keep_covariance(covariance, size)
        self._core_accumulator = _core.Accumulator(
            weights, n_data, divisor, size, keep_covariance, sample_size, first_replica
        )

    @classmethod
    def _wrap_core(cls, core_accumulator: _core.Accumulator, shape: tuple[int, ...]) -> Accumulator:
        self = cls.__new__(cls)
        self._core_accumulator, self.shape = core_accumulator, shape
        return self

    def add(self, chi2: ArrayLike, values: ArrayLike | None = None) -> Accumulator:
        """Add a chunk: chi2 is (replicas,) and values is (replicas, *shape). A memory map is not copied."""
        chi2 = as_vector(chi2, "chi2")
        rows = np.empty((len(chi2), 0)) if values is None else as_floats(values, "values")
        if rows.shape != (len(chi2), *self.shape):
            raise InputError(f"values must have the shape {(len(chi2), *self.shape)}, but has {rows.shape}")
        matrix = as_matrix(rows.reshape(len(chi2), math.prod(self.shape)), "values", "replicas, values")
        with execution_context as execution:
            self._core_accumulator.add(chi2, matrix, execution)
        return self

    def merge(self, other: Accumulator) -> Accumulator:
        """Add another accumulator's replicas, which must be disjoint from this one's."""
        if other.shape != self.shape:
            raise InputError(f"accumulators of the shapes {self.shape} and {other.shape} cannot be merged")
        self._core_accumulator.merge(other._core_accumulator)
        return self

    @property
    def n_replicas(self) -> int:
        """The number of replicas that were added."""
        return self._core_accumulator.n_replicas

    @property
    def n_eff(self) -> Estimate:
        """The effective number of replicas."""
        return _reshape_estimate(self._core_accumulator.n_eff(), ())

    @property
    def mean(self) -> Estimate:
        """The weighted mean of each value."""
        return _reshape_estimate(self._core_accumulator.mean(), self.shape)

    @property
    def std(self) -> Estimate:
        """The weighted standard deviation of each value."""
        return _reshape_estimate(self._core_accumulator.standard_deviation(), self.shape)

    @property
    def covariance(self) -> Estimate:
        """The weighted covariance of each pair of values, if the accumulator keeps it."""
        return _reshape_estimate(self._core_accumulator.covariance(), self.shape * 2)

    def penalty(self, delta_chi2: ArrayLike) -> Estimate:
        """The sum of delta_chi2 times the squared means, if the values are the eigenvector coordinates."""
        tolerances = as_vector(delta_chi2, "delta_chi2")
        curvatures = (
            np.repeat(tolerances, self._core_accumulator.n_values) if len(tolerances) == 1 else tolerances
        )
        return _reshape_estimate(self._core_accumulator.penalty(curvatures), ())

    def quantile(self, probability: ArrayLike) -> Estimate:
        """The smallest value at which the cumulative weight reaches each probability."""
        levels = as_floats(probability, "probability")
        return _reshape_estimate(self._core_accumulator.quantiles(levels.ravel()), levels.shape + self.shape)

    def alpha_density(self, alpha: ArrayLike) -> Estimate:
        """The probability density, normalised to one, that the data's errors are too small by `alpha`."""
        factors = as_floats(alpha, "alpha")
        return _reshape_estimate(self._core_accumulator.alpha_density(factors.ravel()), factors.shape)

    def __getstate__(self) -> bytes:
        numbers = np.concatenate([[len(self.shape), *self.shape], self._core_accumulator.state()])
        return _SIGNATURE + numbers.astype("<f8").tobytes()

    def __setstate__(self, state: bytes) -> None:
        _check_header(state, len(state))
        self._restore_state(np.frombuffer(state, "<f8", offset=len(_SIGNATURE)))

    def _restore_state(self, numbers: Floats) -> None:
        if numbers[0] not in range(_MAX_DIMENSION_COUNT + 1):
            raise InputError(_DAMAGED_MESSAGE)
        end = 1 + int(numbers[0])
        self._core_accumulator = _core.Accumulator.restore(numbers[end:])
        sizes = numbers[1:end].tolist()
        is_valid_shape = all(size >= 0 and size.is_integer() for size in sizes)
        if not is_valid_shape or math.prod(sizes) != self._core_accumulator.n_values:
            raise InputError(_DAMAGED_MESSAGE)
        self.shape = tuple(map(int, sizes))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file of at most 2 GiB for `load`. An existing file is replaced atomically."""
        if os.path.isdir(path):
            raise OutputError(f"cannot write {path}: it is a directory; give the path of a file")
        state = self.__getstate__()
        if len(state) > MAX_FILE_BYTES:
            raise OutputError(f"cannot write {path}: {_describe_excess_size(len(state))}")
        with stage_output() as staged_output:
            stage_file(staged_output, Path(path), state)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Accumulator:
        """Read a file that `save` wrote."""
        self = cls.__new__(cls)
        try:
            status = os.stat(path)
            if not stat.S_ISREG(status.st_mode):
                raise InputError("this is a directory, pipe or device; give the path of a file")
            if status.st_size > MAX_FILE_BYTES:
                raise InputError(_describe_excess_size(status.st_size))
            with open(path, "rb") as file:
                _check_header(file.read(len(_SIGNATURE)), status.st_size)
                # With a memory map, a damaged file is read only up to its first invalid number.
                self._restore_state(np.memmap(file, "<f8", "r", offset=len(_SIGNATURE)))
        except (OSError, InputError) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from None
        return self

    def __repr__(self) -> str:
        n_eff = f", N_eff {self.n_eff.value:,.1f}" if self.n_replicas else ""
        return f"<Accumulator: {self.n_replicas:,} replicas of the shape {self.shape}{n_eff}>"


def _check_header(header: bytes, byte_count: int) -> None:
    payload_size = byte_count - len(_SIGNATURE)
    if not header.startswith(_SIGNATURE) or payload_size <= 0 or payload_size % 8:
        raise InputError(_DAMAGED_MESSAGE)


def _describe_excess_size(byte_count: int) -> str:
    return (
        f"the size of {byte_count:,} bytes exceeds the limit of {MAX_FILE_BYTES / 2**30:g} GiB for a saved "
        "accumulator; use fewer values, a smaller sample_size or covariance=False"
    )


def should_keep_covariance(requested: bool | None, value_count: int) -> bool:
    return value_count <= 200 if requested is None else requested


def matching_tolerance(chi2: float, n_data: int) -> float | None:
    """The tolerance at which the two weight formulae agree around this chi2, if there is one.

    It is Eq. (44) of Paukkunen and Zurita (2014).
    """
    return _core.matching_tolerance(chi2, n_data)
