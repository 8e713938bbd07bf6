"""Sphinx's settings for `make docs`. The README is the site's first page."""

import re
from typing import Any

project = html_title = "Fyke"
extensions = ["myst_parser"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/guides/*.md"]
# Spares Sphinx a walk through every installed package.
exclude_patterns = [".*", "**/node_modules", "bench", "site"]
myst_heading_anchors = 4
highlight_language = "text"
# Examples shorten values with "...", and Pygments has no lexer for CSV.
suppress_warnings = ["misc.highlighting_failure"]
html_theme = "furo"
html_show_copyright = False
html_copy_source = False


def _add_menu(app: Any, page: str, source: list[str]) -> None:
    """Make the site's menu from the README's table of pages, so that there is one list."""
    if page != root_doc:
        return
    for subject, links in re.findall(r"^\| (.+?) \| (\[.*) \|$", source[0], re.MULTILINE):
        pages = "\n".join(re.findall(r"\]\((.*?)\)", links))
        source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {subject}\n\n{pages}\n```\n"


def setup(app: Any) -> None:
    app.connect("source-read", _add_menu)
