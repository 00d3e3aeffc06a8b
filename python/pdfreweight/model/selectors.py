"""Paths that select a part of a file."""

import os
from pathlib import Path

from pdfreweight.model.record_store import has_record_prefix, resolve_record_name

_MAX_PATH_LENGTH = 4096


def split_selectors(path: Path) -> tuple[Path, list[str]]:
    """Split 'record.zip#Table 6' into the path and the selectors, which may contain '/'.

    The path of 'hepdata:insN' is the archive of that downloaded record.
    """
    text = str(path)
    if has_record_prefix(text):
        name, *selectors = text.split("#")
        return resolve_record_name(name), selectors
    if "#" not in text or os.path.lexists(text):
        return path, []
    end = _MAX_PATH_LENGTH
    while (end := text.rfind("#", 0, end)) > 0:  # the path may contain '#' too
        if os.path.lexists(text[:end]):
            return Path(text[:end]), text[end + 1 :].split("#")
    name, *selectors = path.name.split("#")
    return (path.with_name(name), selectors) if name else (path, [])
