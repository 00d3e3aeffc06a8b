"""Serialising the transactions on an output directory."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pdfreweight.errors import OutputError


@contextmanager
def lock_directory(output_directory: Path) -> Iterator[None]:
    """Hold an exclusive `flock` on `output_directory`. The kernel releases it when the process exits.

    A missing directory is created, and removed again if the block raises.
    """
    paths = output_directory, *output_directory.parents
    new_directories = [path for path in paths if not os.path.lexists(path)]
    try:
        try:
            output_directory.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"cannot write to {output_directory}: {error.strerror}; nothing was changed"
            ) from None
        with ExitStack() as stack:
            with suppress(OSError):  # some network file systems have no locks
                descriptor = os.open(output_directory, os.O_RDONLY)
                stack.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
    except BaseException:
        for path in new_directories:
            with suppress(OSError):
                path.rmdir()
        raise
