"""Applying a result to CTEQ .pds grids."""

import os
from pathlib import Path

from pdfreweight.errors import InputError
from pdfreweight.formats.epump.pds import get_member_path, read_grids
from pdfreweight.model.provenance import describe_file
from pdfreweight.results.mixing import Mixing

_CENTRAL_SUFFIX = ".00.pds"


def build_pds_files(
    result: Mixing, central_path: str, directory: Path, name: str | None, suffix: str
) -> dict[str, str]:
    """The text of each new member by its file name. Also records `central_path` as an input of `result`."""
    if not central_path.endswith(_CENTRAL_SUFFIX):
        raise InputError(f"`pds` is {central_path}; give the central member, NAME{_CENTRAL_SUFFIX}")
    stem = Path(central_path.removesuffix(_CENTRAL_SUFFIX))
    members = result.apply((grids := read_grids(stem, result.mixing_matrix.shape[1])).values)
    result.inputs["pds"] = describe_file(central_path).to_record()
    name = name or f"{stem.name}_{suffix}"
    stale_path = get_member_path(directory / name, len(members))
    if os.path.exists(stale_path):
        raise InputError(
            f"{stale_path} belongs to a larger set; remove that, or choose another `out` or `name`"
        )
    return dict(grids.format_member_files(name, members))
