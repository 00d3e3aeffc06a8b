"""Building the `TheoryOperator` of a fastNLO table, with its assumptions and its description."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pdfreweight.formats.files import PathLike
from pdfreweight.options.theory import TheoryOptions
from pdfreweight.theory.fastnlo.additive_block import FixedScales, Layout
from pdfreweight.theory.fastnlo.binning import build_bin_columns, build_normalisation
from pdfreweight.theory.fastnlo.contributions import Contributions
from pdfreweight.theory.fastnlo.table import read_table
from pdfreweight.theory.operator import Hadron, Order, TheoryOperator

_UNITS = {0: "b", 3: "mb", 6: "ub", 9: "nb", 12: "pb", 15: "fb", 18: "ab"}


def read_fastnlo(path: PathLike, options: TheoryOptions) -> TheoryOperator:
    table = read_table(Path(path))
    contributions = Contributions(table, options)
    powers = {block.alpha_s_power for block in contributions.fixed_order_blocks}
    return TheoryOperator(
        table.source,
        tuple(map(Hadron, contributions.hadrons)),
        tuple(Order(power, 0) for power in sorted(powers)),
        build_bin_columns(table.binning),
        table.binning.sizes,
        contributions.decode_subgrids,
        leading_order=Order(table.leading_power, 0),
        declares_symmetrisation=any(block.layout == Layout.TRIANGLE for block in contributions.usable_blocks),
        folds_scale_logarithms=True,
        unit=None if options.normalise else _UNITS.get(table.unit_exponent),
        normalisation=build_normalisation(table.binning, table.source) if options.normalise else None,
        notes=tuple(_iterate_notes(contributions, options)),
        details=_build_details(contributions),
    )


def _quote_names(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:60]) for name in names)


def _iterate_notes(contributions: Contributions, options: TheoryOptions) -> Iterator[str]:
    table = contributions.table
    file_name = Path(table.source).name
    if (choice := contributions.scale_choice) and not (options.mu_r and options.mu_f):
        scale_names = contributions.usable_blocks[0].scale_names[:2]
        legend = ", ".join(f"s{number}: {name[:60]!r}" for number, name in enumerate(scale_names, 1))
        yield (
            f"{file_name} does not record the published scale choice; mu_r = {choice.mu_r} and mu_f = "
            f"{choice.mu_f} are used ({legend or 'unnamed scales'}). Change them with `mu_r` and `mu_f`."
        )
    powers = {block.alpha_s_power for block in contributions.fixed_order_blocks}
    if missing_powers := sorted(set(range(table.leading_power, max(powers))) - powers):
        names = ", ".join(Order(power, 0).name for power in missing_powers)
        yield f"{file_name} lacks the lower orders {names}, so its cross section is incomplete."
    if table.corrections and options.corrections is None:
        names = _quote_names(correction.name for correction in table.corrections)
        yield f"{file_name} stores the factors {names}, which are not applied without `corrections=on`."
    if contributions.threshold_blocks and not options.threshold:
        yield f"{file_name} stores threshold corrections, which are not added without `threshold=True`."
    if contributions.other_blocks:
        names = _quote_names(block.header.name for block in contributions.other_blocks)
        yield f"{file_name} stores the blocks {names} of an unsupported type, which are not added."
    if table.binning.normalisation_flag > 0 and not options.normalise:
        yield f"{file_name} defines a normalisation, which is not applied without `normalise=True`."
    if table.binning.normalisation_flag < 0:
        yield f"{file_name} is not divided by its denominator table {table.binning.denominator_table[:80]!r}."
    if table.unit_exponent not in _UNITS:
        yield f"{file_name} has the unit 1e{-table.unit_exponent} barn, which is not converted."


def _build_details(contributions: Contributions) -> dict[str, Any]:
    table, last_block = contributions.table, max(contributions.usable_blocks, key=lambda b: b.alpha_s_power)
    scales = last_block.scales
    details = {
        "scenario": table.name,
        "table_version": table.version,
        "description": [line for line in table.description if line],
        "collision_energy": table.collision_energy,
        "bin_labels": table.binning.labels,
        "scale_format": "fixed" if isinstance(scales, FixedScales) else "flexible",
        "scales": last_block.scale_names,
        "stored_xi_f": sorted(scales.factors.tolist()) if isinstance(scales, FixedScales) else [],
        "threshold_blocks": [block.header.name for block in contributions.threshold_blocks],
        "corrections": [correction.name for correction in table.corrections],
        "data_blocks": table.data_names,
    }
    return {key: value for key, value in details.items() if value != []}
