"""Reading a measurement in any registered format, and applying the format-independent options to it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pdfreweight.errors import InputError
from pdfreweight.formats.data_table import add_bins_from_table
from pdfreweight.formats.files import Files, PathLike, check_unique_paths, to_path_list
from pdfreweight.formats.option_values import encode_options
from pdfreweight.formats.registry import Format, find_format, get_formats
from pdfreweight.model.measurement import Measurement
from pdfreweight.model.provenance import DatasetOrigin, describe_file
from pdfreweight.model.records import check_no_defects, select_bins
from pdfreweight.options.reading import ReadOptions

_MATRIX_OPTIONS = frozenset(
    ["correlation", "covariance", "add_covariance", "covariance_scale", "trust_covariance"]
)


def detect_format(source: PathLike) -> str:
    """The name of the format of `source`, such as "HEPData" or "table"."""
    return find_format(source).name


def read_measurement(files: Files, *, own_sources: bool = False, **options: Any) -> Measurement:
    """Read a measurement in any format. Several files are joined.

    See `read_dataset` for `own_sources`, and `ReadOptions` for the other keywords.
    """
    data = read_uncut_measurement(files, ReadOptions(**options), own_sources)
    check_no_defects(data)
    return data


def read_uncut_measurement(files: Files, read_options: ReadOptions, own_sources: bool) -> Measurement:
    """Like `read_measurement`, but an invalid point is left in `defects`, because a cut may remove it."""
    sources = to_path_list(files)
    check_unique_paths(sources)
    file_format = _find_common_format(sources)
    _check_options(sources[0], file_format, read_options)
    if file_format.read_measurement is None:
        content = "grid" if file_format.is_interpolation_grid else "file"
        raise InputError(
            f"{sources[0]} is a {file_format.name} {content}, which holds no measurement; pass it as `theory`"
        )

    data = file_format.read_measurement([Path(source) for source in sources], read_options)
    identities = _identify_measurement(data, sources, file_format, read_options)
    inferred_sources: tuple[str, ...] = ()
    if data.source_names and file_format.name in ("table", "HEPData"):
        from pdfreweight.formats.sharing import resolve_shared_systematics

        data, inferred_sources = resolve_shared_systematics(
            data, file_format.name == "HEPData", sources, read_options, own_sources
        )
    if read_options.bins is not None:
        data = _add_bins(data, Path(read_options.bins))
    data = data.scale(read_options.scale)  # a covariance is in the units of the scaled data
    if not _MATRIX_OPTIONS.isdisjoint(read_options.to_dict()):
        from pdfreweight.formats.matrix_options import apply_matrix_options

        data = apply_matrix_options(data, read_options, file_format.applies_correlations)
    if read_options.axis_label:
        data = apply_axis_labels(data, read_options.axis_label)
    origin = _describe_origin(sources, read_options, own_sources)._replace(
        inferred_sources=inferred_sources, identities=identities
    )
    return replace(data, origin=origin)


def _identify_measurement(
    data: Measurement, sources: Sequence[str], file_format: Format, options: ReadOptions
) -> tuple[tuple[str, ...], ...]:
    """`reference` takes precedence over what the files state."""
    if options.reference is not None:
        from pdfreweight.formats.identities import parse_reference

        return parse_reference(options.reference)
    is_anonymous = file_format.name == "table" and not any("ins" in source for source in sources)
    if data.identities or is_anonymous:  # a plain table does not pay for the import
        return data.identities
    from pdfreweight.formats.identities import identify_file

    return tuple(
        identity for source in sources for identity in identify_file(source, file_format.name, options.table)
    )


def _describe_origin(sources: Sequence[str], options: ReadOptions, own_sources: bool) -> DatasetOrigin:
    other_files = (options.bins, options.covariance, options.add_covariance, *options.correlation)
    return DatasetOrigin(
        data_files=tuple(map(describe_file, sources)),
        other_files=tuple(describe_file(file) for file in other_files if file is not None),
        options=encode_options(options.to_dict()) | ({"own_sources": True} if own_sources else {}),
    )


def _find_common_format(sources: Sequence[str]) -> Format:
    formats = {file_format.name: file_format for file_format in map(find_format, sources)}
    if len(formats) != 1:
        raise InputError(f"files to be joined must have one format, but these are {sorted(formats)}")
    return formats.popitem()[1]


def _check_options(source: str, file_format: Format, options: ReadOptions) -> None:
    """Reject options that would have no effect."""
    for name in (name for other_format in get_formats() for name in other_format.options):
        if name not in file_format.options and getattr(options, name):
            raise InputError(f"{source}: `{name}` does not apply to the format '{file_format.name}'")
    if options.correlation and options.covariance is not None:
        raise InputError(
            f"{source}: `covariance` replaces all uncertainties, so `correlation` has none to act on"
        )


def _add_bins(data: Measurement, path: Path) -> Measurement:
    """The rows of the table at `path` are matched by the variables that `data` has too."""
    added = add_bins_from_table(Measurement(data.name, data.values), path)
    bins = added.bins
    if data.bins:
        from pdfreweight.formats.bins import find_rows

        if (rows := find_rows(data.bins, bins)) is not None:
            bins = select_bins(bins, rows)
    return data.add_bins(bins).add_notes(*added.notes)


def apply_axis_labels(data: Measurement, entries: Sequence[str]) -> Measurement:
    from pdfreweight.model.bin_variables import get_bin_edges

    names, labels = ["value", *get_bin_edges(data.bins)], {}
    for name, _, text in (entry.partition("=") for entry in entries):
        if name not in names or not text:
            raise InputError(
                f"{data.name}: an axis label is NAME=TEXT, where NAME is one of {', '.join(names)}"
            )
        labels[name] = text
    return data.add_labels(labels)
