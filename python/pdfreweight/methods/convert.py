"""Conversions between kinds of set.

Each takes a `PDFSet`, or a `Prior` if only observables matter, and gives a `Mixing` to `apply` or `write`.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight import _core
from pdfreweight._arrays import Floats, as_count, as_matrix, as_vector, flatten_observable
from pdfreweight.errors import InputError
from pdfreweight.execution import execution_context
from pdfreweight.model.pdf_set import PDFSet
from pdfreweight.model.prior import Prior, get_core_prior
from pdfreweight.model.provenance import SetReference
from pdfreweight.results.mixing import Compression, Mixing

type Source = PDFSet | Prior


def create_draw_options(seed: int, asymmetric: bool) -> _core.DrawOptions:
    return _core.DrawOptions(as_count(seed, "seed"), asymmetric)


def _create_error_set(source: Source) -> _core.ErrorSet:
    return _core.ErrorSet(source._core_set if isinstance(source, PDFSet) else get_core_prior(source))


def _get_reference(source: Source) -> SetReference | None:
    return source._get_reference() if isinstance(source, PDFSet) else source._get_original_set()


def draw_replicas(
    source: Source,
    observable: ArrayLike,
    n_replicas: int,
    *,
    seed: int = 0,
    asymmetric: bool = False,
    first: int = 0,
    chunk_size: int = 16384,
) -> Iterator[Floats]:
    """An observable for replicas of a Hessian set, in chunks of the shape (replicas, ...).

    `seed` defines a sequence that is independent of the chunks and threads; this starts at its index `first`.
    """
    values, shape = flatten_observable(observable)
    layout, options = _create_error_set(source).layout, create_draw_options(seed, asymmetric)
    end = as_count(first, "first") + as_count(n_replicas, "n_replicas")
    for start in range(int(first), end, max(1, as_count(chunk_size, "chunk_size"))):
        with execution_context as execution:
            chunk = _core.replicas_of(
                layout, values, start, min(max(1, int(chunk_size)), end - start), options, execution
            )
        yield chunk.reshape(len(chunk), *shape)


def to_replicas(
    source: Source, n_replicas: int = 100, *, seed: int = 0, asymmetric: bool = False, centred: bool = True
) -> Mixing:
    """One-sigma replicas of a Hessian set, by Eq. (36) or (37) of Paukkunen and Zurita (2014).

    If `centred`, their mean is the old central member and, if they outnumber the eigenvectors, their random
    numbers have exactly the unit covariance, so that symmetric replicas reproduce the set's uncertainties.
    """
    count = as_count(n_replicas, "n_replicas")
    return Mixing(
        _core.to_replicas(_create_error_set(source), count, create_draw_options(seed, asymmetric), centred),
        _get_reference(source),
    )


def unweight(source: Source, weights: ArrayLike, n_replicas: int | None = None) -> Mixing:
    """An ordinary set, by default of N_eff replicas, that repeats each in proportion to its weight."""
    return Mixing(
        _core.unweight(_create_error_set(source), as_vector(weights, "weights"), n_replicas),
        _get_reference(source),
    )


def to_symmetric(source: Source) -> Mixing:
    """One member for each pair, at half their difference."""
    return Mixing(_core.to_symmetric(_create_error_set(source)), _get_reference(source))


def rescale(source: Source, confidence_level: float) -> Mixing:
    """A Hessian set at another confidence level, in percent."""
    return Mixing(_core.rescale(_create_error_set(source), confidence_level), _get_reference(source))


def from_fit(
    source: Source,
    w: ArrayLike,
    covariance: ArrayLike | None = None,
    *,
    directions: ArrayLike | None = None,
    approx: Literal["linear", "quadratic"] | None = None,
) -> Mixing:
    """The set that an external fit implies, from its PDF nuisance parameters and their covariance.

    Both are in units in which the old members lie at +1 and -1; a fit without constraints has the identity as
    its covariance. With `directions` instead, the new members lie at w plus and minus each row. `approx` is
    how the fit's predictions depended on w: by default quadratically, if the set has pairs.
    """
    if (covariance is None) == (directions is None):
        raise InputError("give either the covariance or the directions")
    if approx not in (None, "linear", "quadratic"):
        raise InputError(f"approx is {approx!r}; choose linear or quadratic")
    if covariance is not None:
        directions = _core.directions_of(as_matrix(covariance, "covariance", "directions, directions"))
    steps = as_matrix(np.asarray(directions), "directions", "directions, directions")
    return Mixing(
        _core.from_fit(_create_error_set(source), as_vector(w, "w"), steps, approx != "linear"),
        _get_reference(source),
    )


def compress(
    source: Source,
    observables: ArrayLike,
    n_eigenvectors: int | None = None,
    *,
    max_variance_lost: float = 0.02,
) -> Compression:
    """The leading eigenvectors for observables of the shape (members, ...).

    By default, the fewest with which no observable loses more than `max_variance_lost` of its variance.
    """
    values, shape = flatten_observable(observables)
    options = _core.CompressionOptions(n_eigenvectors, max_variance_lost)
    with execution_context as execution:
        return _wrap_compression(
            _core.compress(_create_error_set(source), values, options, execution), source, shape
        )


def to_hessian(
    pdf: PDFSet, n_eigenvectors: int | None = None, *, max_variance_lost: float = 0.02
) -> Compression:
    """A symmetric Hessian set from replicas: `compress` for all flavours over a range of x and Q."""
    options = _core.CompressionOptions(n_eigenvectors, max_variance_lost)
    with execution_context as execution:
        return _wrap_compression(_core.to_hessian(pdf._core_set, options, execution), pdf, (-1,))


def _wrap_compression(
    core_compression: _core.Compression, source: Source, shape: tuple[int, ...]
) -> Compression:
    compression = Compression(core_compression.mixing, _get_reference(source))
    compression.eigenvalues = core_compression.eigenvalues
    compression.variance_lost = core_compression.variance_lost.reshape(shape)
    return compression


def compute_variance_shares(source: Source, compression: Compression, observables: Floats) -> Floats:
    """(new pairs, observables): the fraction of each observable's original variance in each new pair."""
    members, uncertainties = compression.apply(observables), source.uncertainty(observables).symmetric
    variances = np.where(uncertainties > 0, uncertainties**2, np.inf)
    shares: Floats = ((members[1::2] - members[2::2]) / 2) ** 2 / variances
    return shares
