"""The expected number of events in each bin of a projection."""

import numpy as np

from pdfreweight._arrays import Floats
from pdfreweight._text import format_list
from pdfreweight.errors import InputError
from pdfreweight.formats.projection_table import EFFICIENCY, EVENTS, LUMINOSITY, POINT, Projection
from pdfreweight.formats.uncertainties.labels import STATISTICAL
from pdfreweight.formats.uncertainties.units import get_conversion_factor, split_unit
from pdfreweight.model.bin_variables import compute_bin_widths, get_numeric_variables
from pdfreweight.model.predictions import Predictions
from pdfreweight.pipeline.option_groups import DatasetConfig
from pdfreweight.theory.predictions import uses_dis
from pdfreweight.theory.units import parse_cross_section_unit

_DIS_VARIABLES = {"dxdq2": ("x", "Q2"), "dxdy": ("x", "y")}


def check_counting_options(config: DatasetConfig, projection: Projection) -> None:
    """Require at most one definition of the statistical uncertainty. This needs no predictions."""
    options, columns = config.pseudodata.to_dict(), projection.counting
    definitions = [f"a column for the {key}" for key in (EVENTS, LUMINOSITY) if key in columns]
    definitions += ["a column for the statistical uncertainty"] * (STATISTICAL in columns)
    definitions += [f"`{key}`" for key in ("luminosity", "integrated_luminosity") if key in options]
    if len(definitions) > 1:
        raise InputError(f"{' and '.join(definitions)} each give the statistical uncertainty; keep one")
    has_luminosity = LUMINOSITY in columns or "integrated_luminosity" in options
    if EFFICIENCY in columns and not (has_luminosity or EVENTS in columns):
        raise InputError(
            "the efficiency has no event count to multiply; give `integrated_luminosity`, or a column "
            "'events' or 'luminosity [1/fb]', or remove the efficiency"
        )
    if not has_luminosity:
        config.reject_options("without an integrated luminosity", "cross_section_unit", "differential_in")
    elif ("cross_section_unit" in options) != ("differential_in" in options):
        raise InputError("give both `cross_section_unit` and `differential_in`, or neither")
    elif _is_plain_dis(config):
        observable = config.predicting.to_dict().get("dis_observable") or "reduced"
        if observable in _DIS_VARIABLES:
            config.reject_options("with `theory=dis`", "cross_section_unit", "differential_in")
        elif config.predicting.k_factors is None or "cross_section_unit" not in options:
            raise InputError(
                f"a luminosity gives no event count for the observable '{observable}', which is no cross "
                "section; use `dis_observable=dxdq2` or `dis_observable=dxdy`, or give a column 'events'"
            )


def _is_plain_dis(config: DatasetConfig) -> bool:
    return uses_dis(config.theory) and not _may_change_unit(config)


def _may_change_unit(config: DatasetConfig) -> bool:
    return config.predicting.theory_scale != 1 or config.predicting.observable is not None


def count_events(
    config: DatasetConfig, projection: Projection, predictions: Predictions
) -> tuple[Floats | None, list[str]]:
    """The counts, if the projection defines them, and notes. A statistical fraction f is 1/f**2 events."""
    columns, notes = projection.counting, []
    if STATISTICAL in columns:
        with np.errstate(divide="ignore"):
            return 1 / columns[STATISTICAL] ** 2, []
    if EVENTS in columns:
        events = columns[EVENTS]
    elif (luminosity := columns.get(LUMINOSITY, config.pseudodata.integrated_luminosity)) is not None:
        unit, volumes, description = _find_bin_volumes(config, projection, predictions)
        events = luminosity * predictions.values[0] * volumes * get_conversion_factor(unit, "fb")
        notes.append(f"Events are the luminosity times the central prediction in {unit}{description}.")
    else:
        return None, []
    return events * columns.get(EFFICIENCY, 1.0), notes


def _find_bin_volumes(
    config: DatasetConfig, projection: Projection, predictions: Predictions
) -> tuple[str, Floats, str]:
    """The unit of a prediction times its bin volume, the volumes, and their description."""
    unit: str | None = config.pseudodata.cross_section_unit
    variables = config.pseudodata.differential_in
    if unit is None and _is_plain_dis(config):
        unit, variables = "pb", _DIS_VARIABLES[config.predicting.to_dict()["dis_observable"]]
    if unit is not None:
        if variables == ("none",):
            return unit, np.ones(len(projection)), ""
        widths = [_compute_widths(projection, name) for name in dict.fromkeys(variables)]
        return unit, np.prod(widths, axis=0), f" times the bin width in {' and '.join(variables)}"
    unit = parse_cross_section_unit(predictions.unit)
    # A grid whose bins are points in a variable has a conventional width there, such as 1.
    grid_widths = compute_bin_widths(predictions.bins)
    has_intervals = all(
        name in grid_widths and np.isfinite(grid_widths[name]).all()
        for name in get_numeric_variables(predictions.bins)
    )
    if unit is None or predictions.widths is None or not has_intervals or _may_change_unit(config):
        raise InputError(
            "an event count needs the unit and the bin volume of the predictions, which are not known; give "
            "`cross_section_unit` and `differential_in` if they are cross sections, or else a column 'events'"
        )
    return unit, predictions.widths, " times the bin width of the grid"


def _compute_widths(projection: Projection, variable: str) -> Floats:
    bins = {}
    for heading, column in projection.bins.items():
        name, unit = split_unit(heading)
        if name.lower().startswith(variable.lower()) and unit and not unit.startswith("gev"):
            raise InputError(f"the bin widths need GeV, but column '{heading}' is in {unit}; convert it")
        bins[name] = column
    widths = compute_bin_widths(bins).get(variable.lower())
    if widths is None:
        raise InputError(
            f"an event count needs the bin width in {variable}; give the columns {variable}_low and "
            f"{variable}_high (the bins have: {format_list(list(projection.bins)) or 'no column'})"
        )
    if not (is_finite := np.isfinite(widths)).all():
        raise InputError(
            f"the bin of point {projection.counting[POINT][is_finite.argmin()]:.0f} has no finite, positive "
            f"width in {variable}; correct its edges, or remove it with `cuts`"
        )
    return widths
