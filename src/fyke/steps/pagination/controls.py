"""The parts of a page that may lead to another: links, and controls that a script follows."""

import re
from urllib.parse import urlencode

from fyke.content import dom
from fyke.steps.pagination.page_numbers import position_of
from fyke.steps.pagination.wording import Meaning, meaning_of

# Attributes whose name alone says that they hold the next page's address.
NEXT_ATTRIBUTES = (
    "data-next-url",
    "data-next-page-url",
    "data-next-link",
    "data-next-page",
    "data-next",
)
CONTROLS = ", ".join(
    (
        "a[href], area[href], [rel~=next i][href], [hx-get], turbo-frame[src], option[value*='=']",
        "option[value*='/'], :is(a, button, input):is([data-href], [data-url], [onclick])",
        "select[onchange*=location] option, form select[name] option[selected] + option",
        *(f"[{name}]" for name in NEXT_ATTRIBUTES),
    )
)
SCRIPTED_CONTROLS = (
    "a[href^='#'], a[href^=javascript i], a[onclick], button, input:is([type=submit], [type=image])"
)
_FOR_SCRIPTS = (*NEXT_ATTRIBUTES, "data-href", "data-url", "hx-get", "value", "src")
_NOT_A_PAGE = re.compile(r"\s*(?:#|$|(?!https?:)[a-z]+:)", re.I)
_ADDRESS = re.compile(r"\s*(?:https?:|[./?]|[\w-]+(?:/|\.\w{3,5}\b))\S*\s*")
_SET_LOCATION = re.compile(r"""\blocation(?:\.href)?\s*=\s*(['"])([^'"]+)\1\s*(?:;|$)""")
_ADD_VALUE = re.compile(
    r"""\blocation(?:\.href)?\s*=\s*(['"])([^'"]+)\1\s*\+\s*this\.(?:options\[[^]]*\]\.)?value"""
    r"""\s*(?:\+\s*(['"])([^'"]*)\3\s*)?(?:;|$)"""
)
_DISABLED = re.compile(r"(?:^|[\s_-])(?<!not-)(?:disabled?|inactive)(?:\s|$)", re.I)
_RIGHT_ICON = re.compile(r"(?:chevron|angle|arrow|caret)[_-]?(?:right|forward)|right.?arrow", re.I)


def href_of(control: dom.Element) -> str:
    """The address of the page that it leads to, as written. Empty if it leads to none."""
    if not _NOT_A_PAGE.match(href := control.attr("href") or ""):
        return href.strip()
    for name in _FOR_SCRIPTS:
        if _ADDRESS.fullmatch(value := control.attr(name) or ""):
            return value.strip()
    if control.tag == "option":
        return _href_of_option(control)
    found = _SET_LOCATION.search(control.attr("onclick") or "")
    return found[2] if found and not _NOT_A_PAGE.match(found[2]) else ""


def _href_of_option(option: dom.Element) -> str:
    """Where choosing a number leads, by the menu's script or by the form that it is in."""
    menu, value = option.closest("select"), option.attr("value") or option.text.strip()
    if menu is None or not value.isdecimal():
        return ""
    if found := _ADD_VALUE.search(menu.attr("onchange") or ""):
        return "" if _NOT_A_PAGE.match(found[2]) else found[2] + value + (found[4] or "")
    name, form = menu.attr("name"), menu.closest("form:not([method=post i])")
    if form is None or not position_of(f"?{name}={value}"):
        return ""
    pairs = [(key, value if key == name else own) for key, own in form.form_data()]
    return f"{(form.attr('action') or '').partition('?')[0]}?{urlencode(pairs)}"


def is_disabled(control: dom.Element) -> bool:
    """A last page's "Next" may still have an address, of a page that is not there."""
    item = control.parent
    parts = [control, item] if isinstance(item, dom.Element) and item.tag == "li" else [control]
    return any(
        each.attr("disabled") is not None
        or each.attr("aria-disabled") == "true"
        or _DISABLED.search(each.attr("class") or "")
        for each in parts
    )


def meanings_of(control: dom.Element, text: str) -> set[Meaning]:
    """What its text, its labels and its picture say of where it leads."""
    labels = [text, control.attr("aria-label"), control.attr("title"), control.attr("alt")]
    if not text:
        labels.append(control.attr("value"))
        for picture in control.select("img, i, svg, use, span")[:4]:
            labels += [picture.attr("alt"), picture.attr("title")]
            names = " ".join(
                filter(None, map(picture.attr, ("class", "src", "href", "xlink:href")))
            )
            labels.append("›" if _RIGHT_ICON.search(names) else None)
    elif len(text) < 60 and len(control) > 1 and not meaning_of(text):
        # One wording for the eye and another for screen readers, but not "Next" and a title.
        pieces = [piece for child in control.children if (piece := child.text.strip())]
        labels += pieces if all(map(meaning_of, pieces)) else ()
    return set(filter(None, map(meaning_of, filter(None, labels))))
