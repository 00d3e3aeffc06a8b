"""Sphinx configuration. The source directory is the repository, so that links to README.md resolve."""

import sys
from pathlib import Path

from pygments.lexers.special import TextLexer
from sphinx.highlighting import lexers

import pdfreweight

sys.path.insert(0, str(Path(__file__).parent / "_extensions"))

project = "pdfreweight"
version = release = pdfreweight.__version__

root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "docs/**", "examples/*/README.md"]
exclude_patterns = [".*", "build", "docs/_*"]
extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "breathe",
    "myst_nb",
    "command_reference",
    "header_reference",
    "index_toctrees",
    "mathml",
    "python_reference",
    "source_links",
]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
highlight_language = "text"
lexers["csv"] = TextLexer()  # a language of code hosts that Pygments lacks

nb_execution_mode = "force"
nb_execution_raise_on_error = True
nb_execution_show_tb = True
nb_execution_timeout = 300
nb_output_stderr = "warn"

default_role = "code"  # docstrings put code in single backticks
autodoc_member_order = "groupwise"
autodoc_preserve_defaults = True
maximum_signature_line_length = 90
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = project
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_extra_path = ["_root"]
html_copy_source = False
html_show_copyright = False
html_math_renderer = "mathml"
