"""Sphinx's settings. Build the site with ``sphinx-build -W docs build/site``."""

import re

from sphinx.application import Sphinx

import protcontact

project = "protcontact"
release = protcontact.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
smartquotes = False
myst_heading_anchors = 3  # the same anchors as on a Git host

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "inherited-members": "BaseException, Mapping, tuple"}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_google_docstring = False
# Plain lists, or the "length" in a shape would be taken for a link to some class's attribute.
napoleon_use_param = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"protcontact {release}"
html_show_copyright = False
html_copy_source = False


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Make the sidebar from two pages' tables of links, so that they stay plain Markdown."""
    if page not in ("index", "api"):
        return
    for heading, section in re.findall(r"^#+ (.+)\n((?:(?!#).*\n)+)", source[0], re.MULTILINE):
        if links := re.findall(r"^\| \[(.+?)\]\((.+?)\)", section, re.MULTILINE):
            entries = "".join(f"{title} <{path}>\n" for title, path in links)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{entries}```\n"


def skip_tuple_fields(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """Leave out a named tuple's fields, whose docstrings only give their numbers."""
    return (member.__doc__ or "").startswith("Alias for field number") or None


def setup(app: Sphinx) -> None:
    """Register the hooks."""
    app.connect("autodoc-skip-member", skip_tuple_fields)
    app.connect("source-read", add_navigation)
