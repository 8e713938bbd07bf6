"""Reads a form as a browser would send it."""

from fyke import v1
from fyke.content import dom
from fyke.steps.chain import Chain
from fyke.steps.page import ParsedPage
from fyke.steps.values import node_of
from fyke.web import weburl

_BUTTON = "input[type=submit i], button:not([type=button i], [type=reset i])"


def read_form(page: ParsedPage, chain: Chain) -> v1.ReadFormResponse:
    """Read the form that a chain finds, or finds something inside or around."""
    found = chain.run(page, page, first=True)
    node = node_of(found[0])[0] if found else None
    if node is None or not (form := node.closest("form") or node.select_one("form")):
        return v1.ReadFormResponse()
    pressed = isinstance(node, dom.Element) and node.matches(_BUTTON)
    # Pressing Enter uses the first button.
    button = node if pressed and isinstance(node, dom.Element) else form.select_one(_BUTTON)
    pairs = _controls_of(form, page)
    if button and button.attr("name") and not button.matches(":disabled"):
        pairs.append((button.attr("name") or "", button.attr("value") or ""))

    def setting(name: str) -> str:
        return ((button and button.attr(f"form{name}")) or form.attr(name) or "").strip()

    action = weburl.normalize(setting("action") or page.url, page.base or None)
    return v1.ReadFormResponse(
        action=action or "",
        method="POST" if setting("method").upper() == "POST" else "GET",
        fields=[v1.Pair(name=name, value=value) for name, value in pairs],
    )


def _controls_of(form: dom.Element, page: ParsedPage) -> list[tuple[str, str]]:
    """A form's names and values, with the controls elsewhere on the page that belong to it."""
    whole = dom.detached_copy(form)
    controls = list(page.tree.select("[form]"))
    # A form that opens between a table and its rows is left empty, and owns the rows' controls.
    if not len(form) and (holder := form.parent) and holder.matches("table, tbody, tr"):
        controls += holder.select(":is(input, select, textarea):not([form])")
    for control in controls:
        if control.attr("form") in (None, form.attr("id")) and control.closest("form") != form:
            whole.append(dom.detached_copy(control))
    return whole.form_data()
