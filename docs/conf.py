"""Sphinx's settings. `./run docs` builds the site."""

import sys
from pathlib import Path

import paulium

sys.path.insert(0, str(Path(__file__).parent / "extensions"))

project = html_title = "Paulium"
release = paulium.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
extensions += ["formulas", "pictures", "plain_docstrings", "public_names"]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
smartquotes_action = "D"  # Dashes only: quotes mark Python's strings.

default_role = "py:obj"
autodoc_default_options = {"members": True, "inherited-members": "ndarray, BaseException, Device"}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_attr_annotations = False
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_math_renderer = "mathml"
html_copy_source = html_show_copyright = False
