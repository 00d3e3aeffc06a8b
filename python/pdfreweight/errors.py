"""The exceptions that pdfreweight raises. Those of the C++ core arrive as the classes of the same name."""

import re

# A message names an option as `name` or `name=value`, which each front end spells in its own way.
OPTION_PATTERN = re.compile(r"`([a-z][a-z0-9_]*)(?:=([^`]+))?`")


class Error(Exception):
    """Base of every exception that pdfreweight raises on purpose."""

    @property
    def options(self) -> list[str]:
        """The names of the options that the message mentions."""
        return [match[1] for match in OPTION_PATTERN.finditer(str(self))]


class InputError(Error, ValueError):
    """An argument or a file is invalid. The message gives the location, the cause and a remedy."""


class NotStoredError(InputError, AttributeError):
    """A loaded result lacks an attribute, because its `result.json` does not store it."""


class ConvergenceError(Error, RuntimeError):
    """The minimiser found no verified minimum."""


class DownloadError(Error, OSError):
    """A transfer failed, or the server's response is invalid. Nothing was installed."""


class OutputError(Error, OSError):
    """The output could not be written. No file was changed."""
