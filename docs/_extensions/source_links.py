"""Give each linked file or directory a page, so that one relative link works here and on a code host."""

import html
import os
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from pygments.lexers import find_lexer_class_for_filename
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.osutil import relative_uri
from sphinx.util.typing import ExtensionMetadata


def get_page_name(path: Path) -> str:
    return f"source/{path}"


def format_page_uri(from_page: str, path: Path) -> str:
    return relative_uri(f"{from_page}.html", f"{get_page_name(path)}.html")


def replace_source_links(app: Sphinx, doctree: nodes.document) -> None:
    """MyST makes a download of a link to a file, and an unresolvable reference of one to a directory."""
    docname = app.env.docname
    linked_paths = app.env.metadata[docname].setdefault("linked_paths", set())
    for node in list(doctree.findall(lambda node: node.tagname in ("download_reference", "pending_xref"))):
        if node.get("reftype") != "myst" or node.get("refdomain") == "doc":
            continue
        path = Path(os.path.normpath(Path(docname).parent / node["reftarget"].partition("#")[0]))
        is_download = isinstance(node, addnodes.download_reference)
        if path.suffix == ".png" or not (is_download or path != Path(docname).parent):
            continue
        if (app.srcdir / path).exists():
            linked_paths.add(path)
            uri = format_page_uri(docname, path)
            node.replace_self(nodes.reference("", "", *node.children, refuri=uri, internal=True))


def generate_pages(app: Sphinx, path: Path) -> Iterator[tuple[str, dict[str, str], str]]:
    """Yield the highlighted text of a file, or the listing of a directory and the pages of its entries."""
    if (app.srcdir / path).is_dir():
        entries = [path / entry.name for entry in sorted((app.srcdir / path).iterdir())]
        entries = [entry for entry in entries if entry.name != "__pycache__"]
        links = (
            f'<a href="{format_page_uri(get_page_name(path), entry)}">{entry.name}</a>' for entry in entries
        )
        body = f"<ul>{''.join(f'<li>{link}</li>' for link in links)}</ul>"
        for entry in entries:
            yield from generate_pages(app, entry)
    else:
        lexer = find_lexer_class_for_filename(path.name)
        text = (app.srcdir / path).read_text()
        body = app.builder.highlighter.highlight_block(
            text, lexer.aliases[0] if lexer else "text", force=True
        )
    title = html.escape(str(path))
    yield get_page_name(path), {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def collect_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    for path in {path for metadata in app.env.metadata.values() for path in metadata.get("linked_paths", ())}:
        yield from generate_pages(app, path)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("doctree-read", replace_source_links, priority=400)  # before Sphinx collects the downloads
    app.connect("html-collect-pages", collect_pages)
    return {"parallel_read_safe": True}
