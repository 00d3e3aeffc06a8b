"""Removing directories from the text of a report, which people share."""

import re
from collections import Counter
from pathlib import PurePath

from pdfreweight.results.record import Record, iterate_input_files


class PathRedactor:
    """Shortens each input's path to its name, with its parent directory if two inputs have the same name."""

    def __init__(self, *inputs: Record) -> None:
        all_paths = (PurePath(path) for record in inputs for _, path, _ in iterate_input_files(record))
        paths = set(filter(PurePath.is_absolute, all_paths))
        name_counts = Counter(path.name for path in paths)
        self._short_names = {
            str(path): str(PurePath(*path.parts[1:][-2:])) if name_counts[path.name] > 1 else path.name
            for path in paths
        }
        alternatives = map(re.escape, sorted(self._short_names, key=len, reverse=True))
        # The last alternative matches the directories of any other absolute path.
        self._pattern = re.compile(rf"(?<![^\s'\"(\[=])(?:{'|'.join([*alternatives, r'(?:/[^\s/]+)+/'])})")

    def redact(self, text: str) -> str:
        return (
            self._pattern.sub(lambda match: self._short_names.get(match[0], ""), text)
            if "/" in text
            else text
        )
