"""Directives that document the package's public names, and a check that the reference has all of them."""

import inspect
import re
import sys
from types import ModuleType

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.util.logging import getLogger
from sphinx.util.typing import ExtensionMetadata

import pdfreweight


def list_module_names(module: ModuleType) -> list[str]:
    """Return the public names that `module` or its submodules define and document."""
    return [
        name
        for name in getattr(module, "__all__", vars(module))
        if callable(value := getattr(module, name))
        and name[0] != "_"
        and value.__module__.startswith(module.__name__)
        and value.__doc__
    ]


def list_public_objects() -> dict[str, object]:
    """Map names such as "profile" and "studies.tensions" to their functions and classes."""
    objects = {}
    for name in pdfreweight.__all__:
        value = getattr(pdfreweight, name)
        if inspect.ismodule(value):
            objects |= {f"{name}.{member}": getattr(value, member) for member in list_module_names(value)}
        else:
            objects[name] = value
    return objects


def get_group(name: str, value: object) -> str:
    """Return the public submodule of `name`, or else the subpackage that defines `value`."""
    return name.partition(".")[0] if "." in name else value.__module__.split(".")[1]


def format_autodoc(name: str, value: object) -> str:
    if not inspect.isclass(value):
        return f".. autofunction:: pdfreweight::{name}"
    if issubclass(value, Exception):
        return f".. autoexception:: pdfreweight::{name}\n   :show-inheritance:"
    # A base class with an entry of its own, or from the standard library, is named and not repeated.
    public_classes = list_public_objects().values()
    omitted_bases = [
        base
        for base in value.__mro__[1:]
        if base in public_classes or base.__module__.partition(".")[0] in sys.stdlib_module_names
    ]
    omitted_names = {ancestor.__name__ for base in omitted_bases for ancestor in base.__mro__}
    options = ["members:", "undoc-members:", f"inherited-members: {', '.join(sorted(omitted_names))}"]
    options += ["show-inheritance:"] * (value.__base__ in public_classes)
    return "\n   :".join([f".. autoclass:: pdfreweight::{name}", *options])


class PythonApi(SphinxDirective):
    """`.. python-api:: GROUP...` documents the public names of these groups (see `get_group`)."""

    required_arguments = 1
    final_argument_whitespace = True

    def run(self) -> list[nodes.Node]:
        objects = list_public_objects().items()
        entries = [
            format_autodoc(name, value)
            for group in self.arguments[0].split()
            for name, value in objects
            if get_group(name, value) == group
        ]
        return self.parse_text_to_nodes("\n\n".join(entries))


def escape_operators(
    app: Sphinx, kind: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Escape `*` and `|` outside backticks. In our docstrings they are mathematics, and not markup."""
    lines[:] = [
        re.sub(r"(`+[^`]*`+)|[*|]", lambda match: match[1] or f"\\{match[0]}", line) for line in lines
    ]


def check_completeness(app: Sphinx, env: BuildEnvironment) -> None:
    for name, value in list_public_objects().items():
        if f"pdfreweight.{name}" not in env.domains.python_domain.objects:
            message = "pdfreweight.%s is not in the reference; add the group %r to a page of docs/reference"
            getLogger(__name__).warning(message, name, get_group(name, value))


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("python-api", PythonApi)
    app.connect("autodoc-process-docstring", escape_operators, priority=400)  # before Napoleon adds markup
    app.connect("env-check-consistency", check_completeness)
    return {"parallel_read_safe": True}
