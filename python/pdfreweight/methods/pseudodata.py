"""Simulated measurements, for projections of future experiments."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pdfreweight._arrays import Floats, as_floats, as_matrix
from pdfreweight.errors import InputError
from pdfreweight.model.dataset import Dataset
from pdfreweight.model.predictions import THEORY_PREFIX
from pdfreweight.model.provenance import DatasetOrigin

_ASIMOV_NOTE = "Pseudodata, equal to the truth."


def pseudodata(
    predictions: ArrayLike,
    *,
    luminosity: ArrayLike | None = None,
    events: ArrayLike | None = None,
    relative_error: ArrayLike = 0.0,
    correlated_error: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    seed: int | None = None,
    name: str = "pseudodata",
    **options: Any,
) -> Dataset:
    """A simulated measurement with assumed uncertainties. Other keywords go to `Dataset`.

    Parameters
    ----------
    luminosity
        The number of events for a prediction of 1, so with any efficiency and bin width: one or (points,).
        With `events`, a factor on them.
    events
        The expected number of events in each bin: one or (points,).
    relative_error
        An uncorrelated uncertainty, as a fraction: one or (points,).
    correlated_error
        Fractions: one for a normalisation, or (points, systematics).
    truth
        The true values; by default the central prediction.
    seed
        For Gaussian fluctuations. Without it the values equal `truth` (Asimov data).
    """
    members = as_matrix(predictions, "predictions", "members, points")
    values = members[0] if truth is None else as_floats(truth, "truth")
    try:
        simulation = {
            "truth": values,
            "events": None if events is None else as_floats(events, "events"),
            "systematic_variance": (as_floats(relative_error, "relative_error") * values) ** 2,
        }
        variance = _compute_variance(
            simulation, 1.0 if luminosity is None and events is not None else luminosity
        )
        fractions = (
            np.empty((1, 0)) if correlated_error is None else as_floats(correlated_error, "correlated_error")
        )
        shifts = (fractions.reshape(-1, 1) if fractions.ndim < 2 else fractions) * values[:, None]
    except ValueError as error:
        raise InputError(f"{name}, with {members.shape[1]} points: {error}") from None
    if not variance.all():
        raise InputError(f"{name} needs an error on each point; give a `luminosity` or a `relative_error`")
    origin = options.pop("origin", DatasetOrigin())._replace(simulation=simulation)
    dataset = Dataset(
        values,
        members,
        uncorrelated=np.sqrt(variance),
        correlated=shifts,
        name=name,
        notes=[_ASIMOV_NOTE, *options.pop("notes", ())],
        origin=origin,
        **options,
    )
    return dataset if seed is None else add_fluctuations(dataset, seed)


def _compute_variance(simulation: Mapping[str, Any], luminosity: ArrayLike | None) -> Floats:
    """The uncorrelated variance. Its statistical part is truth**2 / (luminosity * events)."""
    variance: Floats = simulation["systematic_variance"]
    if luminosity is None:
        return variance
    truth: Floats = simulation["truth"]
    events: Floats | None = simulation["events"]
    factor = as_floats(luminosity, "luminosity")
    if events is None:
        if not (np.all(factor > 0) and np.all(truth > 0)):
            raise InputError("counting events needs a positive luminosity and positive predictions")
        return variance + truth / factor
    if not (np.all(factor > 0) and np.all(events > 0)):
        raise InputError("counting events needs a positive luminosity and positive `events`")
    return variance + np.square(truth) / (factor * events)


def add_fluctuations(dataset: Dataset, seed: int, stream: int = 0) -> Dataset:
    """Asimov pseudodata, with a Gaussian draw from each term of their covariance.

    Data sets with different `stream` are independent, except that the draw of a shared systematic depends
    only on `seed` and its name.
    """
    origin, generator = dataset.origin, np.random.default_rng([seed, stream])
    assert origin.simulation is not None
    assert dataset.uncorrelated is not None
    pulls, offset = generator.normal(size=len(dataset)), np.zeros(len(dataset))
    if dataset.correlated is not None:
        nuisance_parameters = generator.normal(size=dataset.n_sources)
        for index, name in enumerate(dataset.source_names):
            if name.startswith(THEORY_PREFIX) or (name and not origin.options.get("own_sources")):
                entropy = [seed, 0, 1, zlib.crc32(name.encode())]
                nuisance_parameters[index] = np.random.default_rng(entropy).normal()
        offset += dataset.correlated @ nuisance_parameters
    if dataset.covariance is not None:
        offset += generator.multivariate_normal(np.zeros(len(dataset)), dataset.covariance, method="eigh")
    note = f"Pseudodata, fluctuated with the seed {seed}."
    return dataset.replace(
        values=dataset.values + dataset.uncorrelated * pulls + offset,
        notes=[note if text == _ASIMOV_NOTE else text for text in dataset.notes],
        origin=origin._replace(simulation={**origin.simulation, "pulls": pulls, "offset": offset}),
    )


def describe_luminosity_unit(dataset: Dataset) -> str | None:
    """The unit of the argument of `replace_luminosity`, or `None` for a real measurement."""
    simulation, options = dataset.origin.simulation, dataset.origin.options
    if simulation is None:
        return None
    if "integrated_luminosity" in options:
        return "1/fb"
    if simulation["events"] is not None:
        return "a factor on the event counts"
    if "bins" in options:
        raise InputError(
            f"{dataset.name} has no statistical uncertainty for `scan_luminosity` to scale; give "
            "`integrated_luminosity`, or a column 'events', 'luminosity [1/fb]' or 'stat (%)'"
        )
    return "events for a prediction of 1"


def replace_luminosity(dataset: Dataset, luminosity: float) -> Dataset:
    """Pseudodata with the same random numbers at another `luminosity`. A real measurement is unchanged."""
    if describe_luminosity_unit(dataset) is None:
        return dataset
    simulation = dataset.origin.simulation or {}
    uncorrelated = np.sqrt(_compute_variance(simulation, luminosity))
    # The systematics, which may include theory uncertainties, do not depend on the luminosity.
    values = simulation["truth"] + uncorrelated * simulation.get("pulls", 0) + simulation.get("offset", 0)
    return dataset.replace(values=values, uncorrelated=uncorrelated)
