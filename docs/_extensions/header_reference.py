"""Run Doxygen on the public headers, and document them through Breathe with the directive `header-api`."""

import subprocess
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.util.docutils import SphinxDirective
from sphinx.util.typing import ExtensionMetadata

HEADER_DIRECTORY = Path(__file__).parents[2] / "cpp/include/pdfreweight"
FILTER_PATH = Path(__file__).with_name("header_filter.sed")
SECTIONS = (
    "briefdescription detaileddescription innernamespace innerclass enum typedef var func "
    "public-type public-func public-static-func public-attrib public-static-attrib user-defined"
)
DOXYGEN_SETTINGS = {
    "INPUT": f'"{HEADER_DIRECTORY}"',
    "INPUT_FILTER": f"\"sed -f '{FILTER_PATH}'\"",
    "GENERATE_HTML": "NO",
    "GENERATE_LATEX": "NO",
    "GENERATE_XML": "YES",
    "XML_PROGRAMLISTING": "NO",
    "EXTRACT_ALL": "YES",
    "AUTOLINK_SUPPORT": "NO",
    "MACRO_EXPANSION": "YES",
    "EXPAND_ONLY_PREDEF": "YES",
    "PREDEFINED": "PDFREWEIGHT_API=",
    "QUIET": "YES",
    "WARN_AS_ERROR": "FAIL_ON_WARNINGS",
}


def run_doxygen(app: Sphinx, config: Config) -> None:
    output_directory = Path(app.doctreedir, "doxygen")
    output_directory.mkdir(parents=True, exist_ok=True)
    settings = "".join(f"{key} = {value}\n" for key, value in DOXYGEN_SETTINGS.items())
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=output_directory, check=True)
    config.breathe_projects = {"pdfreweight": str(output_directory / "xml")}
    config.breathe_default_project = "pdfreweight"
    config.breathe_show_include = False
    config.breathe_domain_by_extension = {"h": "c"}


class HeaderApi(SphinxDirective):
    """`.. header-api:: PATTERN` adds a section for each matching header."""

    required_arguments = 1

    def run(self) -> list[nodes.Node]:
        sections = [
            f"{header.name}\n{'-' * len(header.name)}\n\n"
            f".. doxygenfile:: {header.name}\n   :sections: {SECTIONS}"
            for header in sorted(HEADER_DIRECTORY.glob(self.arguments[0]))
        ]
        return self.parse_text_to_nodes("\n\n".join(sections), allow_section_headings=True)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.add_directive("header-api", HeaderApi)
    app.connect("config-inited", run_doxygen)
    return {"parallel_read_safe": True}
