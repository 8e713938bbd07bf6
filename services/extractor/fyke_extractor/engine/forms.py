"""Reads a form as a browser would send it."""

import re

from fyke import v1
from fyke.content import dom
from fyke.steps.chain import Chain
from fyke.steps.page import ParsedPage
from fyke.steps.values import node_of
from fyke.web import forms, weburl

SUBMIT_BUTTON = (
    "input:is([type=submit i], [type=image i]), button:not([type=button i], [type=reset i])"
)
_CHECKED_RADIO = "input[type=radio i][checked]"
_CONTROL = ":is(input, select, textarea, button)"


def read_form(page: ParsedPage, chain: Chain) -> v1.ReadFormResponse:
    """Read the form that a chain finds, or finds something inside or around."""
    found = chain.run(page, page, first=True)
    node = node_of(found[0])[0] if found else None
    form = owner_of(node, page) if isinstance(node, dom.Element) else None
    if node is None or (form is None and (form := node.select_one("form")) is None):
        return v1.ReadFormResponse()
    if isinstance(node, dom.Element) and node.matches(SUBMIT_BUTTON):
        return submission(page, form, node)
    # Pressing Enter uses the first button.
    buttons = (each for each in _controls_of(form, page) if each.matches(SUBMIT_BUTTON))
    return submission(page, form, next(buttons, None))


def owner_of(element: dom.Element, page: ParsedPage) -> dom.Element | None:
    """The form that an element is in, or names in its `form` attribute."""
    if (name := element.attr("form")) is None:
        return element.closest("form")
    return next((form for form in page.tree.select("form[id]") if form.attr("id") == name), None)


def submission(
    page: ParsedPage, form: dom.Element, button: dom.Element | None
) -> v1.ReadFormResponse:
    """What a browser sends for the form, when this button or else a script submits it."""

    def setting(name: str) -> str:
        own = None if button is None else button.attr(f"form{name}")
        return (own or form.attr(name) or "").strip()

    is_post, enctype = setting("method").upper() == "POST", setting("enctype").lower()
    is_special = is_post and enctype in (forms.MULTIPART, forms.PLAIN_TEXT)
    sent = v1.ReadFormResponse(
        action=weburl.normalize(setting("action") or page.url, page.base or None) or "",
        method="POST" if is_post else "GET",
        media_type=enctype if is_special else forms.URLENCODED,
        charset=_charset_of(form, page),
    )
    controls = _controls_of(form, page)
    # Of a group's radio buttons that are written as checked, a browser checks the last.
    chosen = {each.attr("name"): each for each in controls if each.matches(_CHECKED_RADIO)}
    for control in page.in_time(controls):
        if control.matches(_CHECKED_RADIO) and chosen[control.attr("name")] != control:
            continue
        for name, value in _entries_of(control, control == button, sent.charset or "UTF-8"):
            sent.fields.add(name=forms.with_crlf(name), value=forms.with_crlf(value))
            if control.matches("input[type=file i]"):
                sent.file_inputs.append(name)
    return sent


def _charset_of(form: dom.Element, page: ParsedPage) -> str:
    labels = filter(dom.is_charset, re.findall(r"[^\s,]+", form.attr("accept-charset") or ""))
    name = next((dom.parse_html(b"", label).encoding for label in labels), None) or page.encoding
    return "" if name.upper().startswith("UTF") else name


def _controls_of(form: dom.Element, page: ParsedPage) -> list[dom.Element]:
    """A form's controls in page order, with those elsewhere on the page that belong to it."""
    # A form that opens between a table and its rows is left empty, and owns the rows' controls.
    parent = form.parent
    is_split = not len(form) and parent is not None and parent.matches("table, tbody, tr")
    inside = (parent if is_split and parent is not None else form).select(f"{_CONTROL}:not([form])")
    named = [c for c in page.tree.select(f"{_CONTROL}[form]") if c.attr("form") == form.attr("id")]
    return dom.in_page_order([*inside, *named]) if named else inside


def _entries_of(control: dom.Element, is_pressed: bool, charset: str) -> list[tuple[str, str]]:
    name, kind = control.attr("name") or "", (control.attr("type") or "").lower()
    if control.matches(":disabled"):
        return []
    if is_pressed and kind == "image":
        return [(f"{name}.{axis}" if name else axis, "0") for axis in "xy"]
    if not name:
        return []
    if is_pressed:
        label = "Submit" if control.tag == "input" else ""
        return [(name, label if (value := control.attr("value")) is None else value)]
    if kind == "file":
        return [(name, "")]
    if kind == "hidden" and name.lower() == "_charset_":
        return [(name, charset)]
    if kind == "color" and not control.attr("value"):
        return [(name, "#000000")]
    alone = dom.Element("form")
    alone.append(dom.detached_copy(control))
    for option in alone.select("option:not([value])"):
        option.attrs["value"] = re.sub(r"[ \t\n\f\r]+", " ", option.text).strip(" ")
    return alone.form_data()
