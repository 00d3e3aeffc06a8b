"""Transactions on files and sets, which replace all their targets or none."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pdfreweight import _core
from pdfreweight.errors import OutputError
from pdfreweight.execution import execution_context


@contextmanager
def stage_output() -> Iterator[_core.StagedOutput]:
    """Commits what the block has staged, unless it raises."""
    staged_output = _core.StagedOutput()
    try:
        yield staged_output
        with execution_context as execution:
            staged_output.commit(execution)
    finally:
        staged_output.discard()


def stage_file(staged_output: _core.StagedOutput, target: Path, content: str | bytes) -> None:
    staging_path = staged_output.add(target)
    try:
        staging_path.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        raise OutputError(f"cannot write {target}: {error.strerror}; nothing was changed") from None
