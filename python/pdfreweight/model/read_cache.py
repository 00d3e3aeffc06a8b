"""Reading each input once while several runs share it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_cache = ContextVar[dict[Hashable, Any] | None]("read_cache", default=None)


@contextmanager
def cache_reads() -> Iterator[None]:
    """Keeps the values of `read_once` in memory for the duration of a block."""
    with _cache.set({}):
        yield


def read_once[T](read: Callable[..., T], *arguments: object, key: Hashable = None) -> T:
    """`read(*arguments)`, which must be immutable, because the callers inside `cache_reads` share it.

    `key` identifies the value in place of `arguments`.
    """
    if (cache := _cache.get()) is None:
        return read(*arguments)
    if (key := (read, key or arguments)) not in cache:
        cache[key] = read(*arguments)
    value: T = cache[key]
    return value
