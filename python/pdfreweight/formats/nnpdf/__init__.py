"""NNPDF's commondata: a directory with metadata.yaml, or a data set of the nnpdf-data package."""

import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pdfreweight.errors import InputError
from pdfreweight.formats.files import Floats
from pdfreweight.formats.nnpdf.identity import build_identity
from pdfreweight.formats.nnpdf.nodes import NULL_VALUES, Node, get_required_field, parse_finite_cells
from pdfreweight.formats.nnpdf.package import PREFIX, find_in_package
from pdfreweight.formats.nnpdf.uncertainties import add_uncertainties, read_uncertainties
from pdfreweight.formats.yaml_file import read_yaml
from pdfreweight.model.measurement import Measurement, join_measurements
from pdfreweight.options.reading import ReadOptions

_CONSTRAINT_PREFIXES = ("NNPDF_POS", "NNPDF_INTEG", "NNPDF_FIATLUX")


def read_commondata(source: str, options: ReadOptions) -> Measurement:
    """`source` is nnpdf:NAME, a directory with metadata.yaml, or that file."""
    is_packaged, requested_names = source.lower().startswith(PREFIX), options.table
    if is_packaged:
        path, requested_names = find_in_package(source[len(PREFIX) :].strip(), requested_names)
    else:
        path = Path(source, "metadata.yaml") if Path(source).is_dir() else Path(source)
    metadata = read_yaml(path)
    set_name = get_required_field(metadata, "setname", str, path)
    if set_name.startswith(_CONSTRAINT_PREFIXES):
        raise InputError(
            f"{source} is a theory constraint of NNPDF's fits, with no data. Give a measurement."
        )
    entries = get_required_field(metadata, "implemented_observables", list, path)
    observables = {get_required_field(entry, "observable_name", str, path): entry for entry in entries}
    if len(observables) < len(entries):
        raise InputError(f"{path}: two observables have the same observable_name. Rename one.")

    notes = []
    if not requested_names:
        requested_names = tuple(observables)[:1]
        if len(observables) > 1:
            notes.append(
                _report_ambiguity(
                    source, f"choose an observable with `table`: {', '.join(observables)}", options
                )
            )
    names = dict.fromkeys(_match_choice(name, observables, "observable", source) for name in requested_names)
    parts = [
        _read_observable(path, f"{set_name}_{name}", observables[name], options, is_packaged)
        for name in names
    ]
    return join_measurements(
        [
            replace(part, notes=(*notes, *part.notes), identities=(build_identity(metadata, part.name),))
            for part in parts
        ]
    )


def _read_observable(
    path: Path, name: str, entry: Node, options: ReadOptions, is_packaged: bool
) -> Measurement:
    notes = ["NNPDF's kinematic cuts are not applied"]
    entry = _apply_variants(entry, f"{path}: {name}", options, notes)
    point_count = get_required_field(entry, "ndata", str, path)

    def read_point_file(file: Any, key: str) -> tuple[Path, Node, list[Any]]:
        if not isinstance(file, str) or "\0" in file or file.startswith("/") or ".." in Path(file).parts:
            raise InputError(
                f"{path}: {file!r} is not a file in this directory. Give a relative path inside it."
            )
        content = read_yaml(path.parent / file)
        rows = get_required_field(content, key, list, path.parent / file)
        if str(len(rows)) != point_count:
            raise InputError(
                f"{path.parent / file}: {len(rows)} points, but ndata is {point_count}. Make them agree."
            )
        return path.parent / file, content, rows

    file, _, cells = read_point_file(get_required_field(entry, "data_central", str, path), "data_central")
    values = parse_finite_cells(cells, file, "data_central")
    file, _, rows = read_point_file(
        get_required_field(get_required_field(entry, "kinematics", dict, path), "file", str, path), "bins"
    )
    bins = _parse_kinematics(file, rows)
    uncertainties = []
    if entry.get("data_uncertainties") or not options.covariance_follows:
        files = get_required_field(entry, "data_uncertainties", list, path)
        if len(set(map(str, files))) < len(files):
            raise InputError(f"{path}: data_uncertainties names a file twice. Keep one.")
        for file_name in files:
            uncertainties += read_uncertainties(*read_point_file(file_name, "bins"), notes)
    # A copied directory may keep its setname, so a checksum of the values distinguishes the data sets.
    namespace = name if is_packaged else f"{name}@{zlib.crc32(values.tobytes()):08x}"
    measurement = Measurement(
        name, values, bins=bins, notes=tuple(notes), commondata_names=np.full(len(values), name)
    )
    return add_uncertainties(measurement, uncertainties, namespace)


def _apply_variants(entry: Node, location: str, options: ReadOptions, notes: list[str]) -> Node:
    variants = (
        {}
        if entry.get("variants") in (*NULL_VALUES, {}, [])
        else get_required_field(entry, "variants", dict, location)
    )
    variant_names = options.variant.split(",") if options.variant else []
    if variants and not variant_names and entry.get("data_uncertainties") in (*NULL_VALUES, []):
        variant_names = [next(iter(variants))]
        if len(variants) > 1:
            cause = f"only the variants have uncertainties; choose one with `variant`: {', '.join(variants)}"
            notes.append(_report_ambiguity(location, cause, options))
    variant_names = [_match_choice(name, variants, "variant", location) for name in variant_names]
    for name in variant_names:
        changes = get_required_field(variants, name, dict, location)
        entry = entry | {key: value for key, value in changes.items() if value not in NULL_VALUES}
    if variants:
        notes.append(f"variant: {','.join(variant_names) or 'none'} (available: {', '.join(variants)})")
    return entry


def _parse_kinematics(file: Path, rows: list[Any]) -> dict[str, Floats]:
    """The column NAME holds the bin centres. If any point has edges, a point without them has width 0."""
    bins = {}
    for name in get_required_field({"point 1": rows[0]}, "point 1", dict, file):
        cells = [
            get_required_field(row, name, dict, f"{file}: point {number}")
            for number, row in enumerate(rows, 1)
        ]
        low, mid, high = (
            parse_finite_cells([cell.get(key) for cell in cells], file, f"{key} of {name}", optional=True)
            for key in ("min", "mid", "max")
        )
        mid = np.where(np.isnan(mid), low / 2 + high / 2, mid)
        if np.isnan(mid).any():
            raise InputError(
                f"{file}: point {np.isnan(mid).argmax() + 1}: give {name} a mid, or min and max."
            )
        if not np.isnan(low + high).all():
            bins[f"{name}_low"] = np.where(np.isnan(low), mid, low)
            bins[f"{name}_high"] = np.where(np.isnan(high), mid, high)
        bins[name] = mid
    return bins


def _match_choice(name: str, choices: Node, option: str, location: str) -> str:
    for choice in [name] if name in choices else choices:
        if choice.lower() == name.strip().lower():
            return choice
    remedy = f"Choose from: {', '.join(choices)}" if choices else f"It has none; omit `{option}`."
    raise InputError(f"{location} has no {option} {name!r}. {remedy}")


def _report_ambiguity(location: str, cause: str, options: ReadOptions) -> str:
    if not options.describing:
        raise InputError(f"{location}: {cause}")
    return f"{cause} (the first is shown)"
