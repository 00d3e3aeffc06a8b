"""The directories of cpp/src form layers."""

import graphlib
import re
from pathlib import Path

import pytest

SOURCE_ROOT = Path(__file__).parents[1] / "cpp" / "src"
QUOTED_INCLUDE = re.compile(r'^\s*#\s*include\s+"([^"]+)"', re.MULTILINE)


def read_includes(source_root):
    """Return (source file, included path) for each quoted include that is not a public header."""
    return [
        (source_file.relative_to(source_root), Path(included_path))
        for source_file in source_root.rglob("*.[ch]pp")
        for included_path in QUOTED_INCLUDE.findall(source_file.read_text())
        if not included_path.startswith("pdfreweight/")
    ]


def sort_directories(source_root):
    """Return the directories in dependency order. Raise `CycleError` if there is none."""
    sorter = graphlib.TopologicalSorter()
    for source_file, included_path in read_includes(source_root):
        if source_file.parts[0] != included_path.parts[0]:
            sorter.add(source_file.parts[0], included_path.parts[0])
    return list(sorter.static_order())


def test_directories_have_no_include_cycle():
    directory_names = {path.name for path in SOURCE_ROOT.iterdir() if path.is_dir()}
    assert set(sort_directories(SOURCE_ROOT)) == directory_names


def test_include_cycle_is_detected(tmp_path):
    for name, included_name in [("a", "b"), ("b", "c"), ("c", "a")]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "header.hpp").write_text(f'#include "{included_name}/header.hpp"\n')
    with pytest.raises(graphlib.CycleError):
        sort_directories(tmp_path)


def test_includes_are_relative_to_source_root():
    """The cycle check takes the first component of an included path as its directory."""
    for source_file, included_path in read_includes(SOURCE_ROOT):
        assert ".." not in included_path.parts, source_file
        assert (SOURCE_ROOT / included_path).is_file(), source_file


def test_source_root_has_no_source_files():
    assert [path.name for path in SOURCE_ROOT.iterdir() if path.is_file()] == ["CMakeLists.txt"]
