"""Next links that submit a form: ASP.NET's __doPostBack, and submit buttons."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from fyke import v1
from fyke.content import dom
from fyke.content.visibility import visible_text
from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke.web.forms import FormEncoding
from fyke_extractor.engine.forms import SUBMIT_BUTTON, owner_of, submission
from fyke_extractor.engine.next_links import element_of

_CALL = re.compile(r"(?:__doPostBack|WebForm_PostBackOptions)\s*\(")
_ARGUMENT = re.compile(r"""\s*(?:'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"|\w+)\s*,?""")
# What a pager's disabled link holds.
_DOES_NOTHING = re.compile(
    r"(?:javascript:|void\s*+\(?\s*+0?\s*+\)?|alert\([^()]*\)|event\.preventDefault\(\)"
    r"|return|false|[\s;/])*+",
    re.IGNORECASE,
)
_NEXT = re.compile(r"page\$next|next\b.*|[>›]", re.IGNORECASE)
_NUMBER = re.compile(r"(?:page\$)?\[?(\d{1,9})\]?", re.IGNORECASE)
_BACKWARDS = re.compile(r"page\$(?:prev|first)", re.IGNORECASE)


class Postback(NamedTuple):
    """A link or button that submits the page's form."""

    element: dom.Element | None
    # For __EVENTTARGET and __EVENTARGUMENT. A plain submit button has neither.
    target: str = ""
    argument: str = ""
    # Where the form goes, if not to its own action.
    action: str = ""

    @property
    def labels(self) -> list[str]:
        element = self.element
        text = "" if element is None else visible_text(element) or element.attr("value") or ""
        return [self.argument, text]

    @property
    def number(self) -> int | None:
        """The page that it names."""
        return next((int(found[1]) for found in map(_NUMBER.fullmatch, self.labels) if found), None)


def _scripts_of(value: Any, element: dom.Element | None) -> list[str]:
    href = value if element is None else element.attr("href")
    scripts = [] if element is None else [element.attr("onclick") or ""]
    if isinstance(href, str) and href.strip().lower().startswith("javascript:"):
        scripts.insert(0, unquote(href).strip())
    return scripts


def _arguments(script: str) -> list[str]:
    """Those of the postback call in a script; none if it has no such call."""
    if "setTimeout" in script:
        script = re.sub(r"\\(.)", r"\1", script)
    call, arguments = _CALL.search(script), []
    position = call.end() if call else len(script)
    while found := _ARGUMENT.match(script, position):
        arguments.append(re.sub(r"\\(.)", r"\1", found[1] or found[2] or ""))
        position = found.end()
    return arguments


def _has_form(element: dom.Element, page: ParsedPage) -> bool:
    return owner_of(element, page) is not None


def find(values: Sequence[Any], page: ParsedPage) -> tuple[list[Postback], str]:
    """The postbacks among what a `next` found, and the first script that is something else."""
    postbacks, other = [], ""
    for value in page.in_time(values if page.kind == "html" else ()):
        element = element_of(value)
        if element is not None and element.matches("[disabled], [aria-disabled=true]"):
            continue
        scripts = _scripts_of(value, element)
        arguments = max(map(_arguments, scripts), key=len, default=[])
        target, argument, _, _, action = [*arguments, "", "", "", "", ""][:5]
        if element is not None and element.matches(SUBMIT_BUTTON) and _has_form(element, page):
            postbacks.append(Postback(element, action=action))
        elif target:
            postbacks.append(Postback(element, target, argument, action))
        else:
            other = other or next((s for s in scripts if not _DOES_NOTHING.fullmatch(s)), "")
    return list({each[1:] if each.target else each: each for each in postbacks}.values()), other


def choose(postbacks: list[Postback], pages_read: int) -> Postback | None:
    """The one that leads on from the list's latest page.

    Only one is sent, because each page's hidden state makes all its postbacks look new.
    """
    postbacks = [each for each in postbacks if not _BACKWARDS.fullmatch(each.argument)]
    for each in postbacks:
        if each.number == pages_read + 1:
            return each
    for each in postbacks:
        if any(map(_NEXT.fullmatch, each.labels)):
            return each
    numbered = [(position, each) for position, each in enumerate(postbacks) if each.number]
    if len(postbacks) == 1:
        only = postbacks[0]
        return only if only.number is None or only.number > pages_read else None
    # A pager shows some of the numbers, and then an ellipsis for the ones that follow.
    later = postbacks[numbered[-1][0] + 1 :] if numbered else []
    return next((each for each in later if each.labels[1] in ("...", "…")), None)


def request_for(postback: Postback, page: ParsedPage) -> v1.Request | None:
    """What a browser sends after the click; None if the page has no form."""
    element, tree = postback.element, page.tree
    state = tree.select_one("[name=__EVENTTARGET], [name=__VIEWSTATE]") if postback.target else None
    forms = (owner_of(each, page) for each in (state, element) if each is not None)
    form = next((each for each in forms if each is not None), None)
    if form is None and (form := tree.select_one("form")) is None:
        return None
    sent = submission(page, form, None if postback.target else element)
    pairs = [(pair.name, pair.value) for pair in sent.fields]
    if postback.target:
        event = {"__EVENTTARGET": postback.target, "__EVENTARGUMENT": postback.argument}
        pairs = [(name, event.get(name, value)) for name, value in pairs]
        pairs += [each for each in event.items() if each not in pairs]
    url = weburl.normalize(postback.action or sent.action, page.base or None)
    if not url:
        return None
    body, content_type = FormEncoding(sent.charset, sent.file_inputs).encode(pairs, sent.media_type)
    if sent.method == "GET":
        return v1.Request(url=f"{url.partition('?')[0]}?{body.decode()}")
    return v1.Request(url=url, method="POST", body=body, content_type=content_type)
