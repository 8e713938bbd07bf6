"""Makes plain <pre> elements of the markup that syntax highlighters write."""

import re
from itertools import islice

from fyke.content import dom

# Doxygen writes no <pre>.
SELECTOR = "pre, div[class=fragment]:has(> div.line)"

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:lang(?:uage)?-|highlight-(?:source-)?|brush:\s*|sourceCode |mw-highlight-lang-)"
    r"([a-z][\w+#-]*)",
    re.IGNORECASE,
)
_NO_LANGUAGE = frozenset("auto default none plain plaintext text txt undefined wrapper".split())
_LINES = "div, span.line, span.token-line, span.code-line"
# Copy buttons, line numbers and tooltips.
_ADDITIONS = "button, .linenos, .lineno, .line-number, .line-numbers-rows, .ln, .ttc"
_ANY_PART = f"{_LINES}, {_ADDITIONS}"
_BESIDE_NUMBERS = (
    "table:is(.highlighttable, .lntable, .rouge-table) > tbody > tr:only-child > td:last-child"
)


def restore_lines(block: dom.Element) -> None:
    """Leave only the code in a block, with a line end where a style sheet would start a line."""
    block.tag = "pre"
    if block.select_one(_ANY_PART):
        block.remove(_ADDITIONS)
        for line in reversed(block.select(_LINES)):
            following = line.next_sibling
            runs_on = type(following) is dom.Element and following.tag != "br"
            if runs_on and not line.select_one("br") and line.text[-1:] != "\n":
                line.append(dom.Text("\n"))
        block.strip_tags("div")
    # Its line numbers are in a cell of their own, and Markdown has no code block in a table.
    if (cell := block.closest(_BESIDE_NUMBERS)) and (table := cell.closest("table")):
        cell.tag = "div"
        table.replace_with(cell)


def name_language(block: dom.Element) -> None:
    """Put the language where Markdown's writer looks for it."""
    code = block.select_one("code")
    for element in (code or block, block, *islice(block.ancestors, 2)):
        if type(element) is not dom.Element:
            return
        name = element.attr("data-language") or element.attr("data-lang")
        if found := _LANGUAGE.search(f"lang-{name}" if name else element.attr("class") or ""):
            language = found[1].lower()
            if code is None:
                block.wrap_children(code := dom.Element("code"))
            code.attrs["class"] = "" if language in _NO_LANGUAGE else f"language-{language}"
            return


def split_into_lines(block: dom.Element) -> None:
    """For a table's cell, where Markdown has only code spans and <br>."""
    lines = [line for line in block.text.splitlines() if line.strip()]
    block.clear()
    block.tag = "span"
    for place, line in enumerate(lines):
        if place:
            block.append(dom.Element("br"))
        block.append(dom.Element("code", children=[dom.Text(line)]))
