"""Derive the site's navigation from the lists of the index page, which a code host can also display."""

import re

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

LIST_ENTRY_PATTERN = re.compile(r"^- \[(.+?)\]\((.+?)\.(?:md|rst)\)", re.MULTILINE)


def append_toctrees(app: Sphinx, docname: str, source: list[str]) -> None:
    """Append a hidden toctree for each section, with the pages that start its list items."""
    if docname != app.config.root_doc:
        return
    for section in re.split(r"^#{2,} ", source[0], flags=re.MULTILINE)[1:]:
        caption = section.partition("\n")[0]
        if entries := "\n".join(f"{title} <{page}>" for title, page in LIST_ENTRY_PATTERN.findall(section)):
            source[0] += f'\n```{{toctree}}\n:hidden:\n:caption: "{caption}"\n\n{entries}\n```\n'


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("source-read", append_toctrees)
    return {"parallel_read_safe": True}
