"""The contents of an LHE or YODA file, for `pdfreweight info`."""

from pathlib import Path

from pdfreweight.model.selectors import split_selectors
from pdfreweight.results.record import Record
from pdfreweight.theory.events.lhe_events import LheReader
from pdfreweight.theory.events.weight_index import WeightIndex, format_id_range
from pdfreweight.theory.events.yoda import get_selected_path, scan_yoda
from pdfreweight.theory.events.yoda_blocks import parse_block


def describe_events(source: Path, format_name: str) -> Record:
    path, selectors = split_selectors(source)
    if format_name == "LHE":
        return _describe_lhe(path)
    return _describe_yoda(path, "#".join(selectors))


def _describe_weights(index: WeightIndex) -> Record:
    return {
        "lhapdf_ids": [format_id_range(ids) for ids in index.list_id_ranges()],
        "nominal_lhapdf_ids": sorted(index.nominal_ids),
        "scale_factors": [f"({xi_r:g}, {xi_f:g})" for xi_r, xi_f in index.list_scale_factors()],
    }


def _describe_lhe(path: Path) -> Record:
    reader = LheReader(path)
    return {
        "kind": "LHE events",
        "n_events": sum(len(batch.weights) for batch in reader.iterate_batches([])),
        "hadrons": reader.header.beams,
        "cross_section_pb": reader.header.cross_section,
        "normalisation": reader.header.normalisation,
        "n_weights": len(reader.header.weight_ids),
        **_describe_weights(reader.header.weights),
    }


def _describe_yoda(path: Path, selector: str) -> Record:
    """The weights are those of the selected histogram, or of the first."""
    contents = scan_yoda(path, selector)
    record = {
        "kind": "YODA histograms",
        "histograms": contents.matching_paths,
        "n_weights": len(contents.sections),
        **_describe_weights(contents.index_weights()),
    }
    if not selector and len(contents.matching_paths) > 1:
        return record
    block_type = contents.block_types[get_selected_path(path, selector, contents)]
    block = parse_block(block_type, contents.sections[min(contents.sections)])  # nominal, if there is one
    return record | {"n_data": len(block.low), "bin_low": block.low, "bin_high": block.high}
