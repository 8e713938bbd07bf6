"""What a failed login's pages say about the cause: the site's own words, and a misnamed field."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fyke import v1
from fyke.content.styles import hidden_under
from fyke.content.visibility import text_pieces, visible_text
from fyke.steps.page import ParsedPage, UnreadablePage
from fyke.web import secrets

_MAX_BYTES = 1 << 20
_MAX_ALERTS = 100
_QUOTE_LENGTH = 200
_NAMES_SHOWN = 8
_ALERT = "[role=alert], " + ", ".join(
    f"[{attribute}*={word} i]"
    for attribute in ("class", "id")
    for word in ("err", "alert", "danger", "invalid", "fail", "flash")
)
_PASSWORD = "input[type=password i]"
_TYPED_IN = "input[name]:not([type=hidden i], [type=submit i]), select[name], textarea[name]"
_MESSAGE_KEY = re.compile(r"(?:\w*error\w*|message|msg|detail|reason|description|title)s?", re.I)
# With a digit, it may be a token that the site has just made, which is not yet known as a secret.
_TOKEN = re.compile(r"[\w+/=.-]{16,}", re.ASCII)


def _parsed(page: v1.Page) -> ParsedPage:
    return ParsedPage(page if len(page.body) <= _MAX_BYTES else v1.Page())


def misnamed_fields(page: v1.Page, given: Iterable[str]) -> str:
    """Names those of the job's `form` keys that no control of the form's page has, or is ""."""
    try:
        tree = _parsed(page).tree
    except UnreadablePage:
        return ""
    known = {each.attr("name") for each in tree.select("[name]")}
    unknown = [name for name in dict.fromkeys(given) if name not in known]
    password = tree.select_one(_PASSWORD)
    form = None if password is None else password.closest("form")
    typed_in = (tree if form is None else form).select(_TYPED_IN)
    names = list(dict.fromkeys(each.attr("name") or "" for each in typed_in))
    if not (unknown and names):
        return ""
    return f"the form has no field {_listed(unknown)}, but has {_listed(names)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(f"`{name}`" for name in names[:_NAMES_SHOWN])


def site_message(page: v1.Page, before: v1.Page, hidden: Mapping[str, str]) -> str:
    """Quotes what the reply says that the page `before` did not, with no value from `hidden`."""
    try:
        said = " ".join(dict.fromkeys(_new_texts(_parsed(page), _parsed(before))))
    except (UnreadablePage, ValueError):
        return ""
    said = " ".join(secrets.redact(said, hidden).split())
    # A site may echo a secret in another case or with other spaces, which redaction does not find.
    letters = _letters(re.sub(r"\{(?:secret|login)\.[^{}]*\}", "", said))
    if any(len(each) > 3 and each in letters for each in map(_letters, hidden.values())):
        return ""
    said = _TOKEN.sub(lambda run: "..." if re.search(r"\d", run[0]) else run[0], said)
    shown = said[:_QUOTE_LENGTH] + "..." * (len(said) > _QUOTE_LENGTH)
    return f"the site says {shown!r}" if said else ""


def _letters(text: str) -> str:
    return "".join(text.casefold().split())


def _new_texts(page: ParsedPage, before: ParsedPage) -> list[str]:
    refused = page.message.status >= 400
    if page.kind == "json":
        return _json_messages(page.json, refused)
    old = set(_lines(before))
    new = [line for line in _lines(page) if line not in old]
    hidden = hidden_under(page.tree)
    # A class such as "has-errors" may stand around the whole form.
    alerts = [
        visible_text(each)
        for each in page.tree.select(_ALERT)[:_MAX_ALERTS]
        if each.select_one("input") is None and hidden.isdisjoint([each, *each.ancestors])
    ]
    if marked := [line for line in new if any(line in alert for alert in alerts)]:
        return marked
    # Any other page may be the account's own, which is not for a log.
    asks_again = old and page.tree.select_one(_PASSWORD) is not None
    return new if refused or asks_again else []


def _lines(page: ParsedPage) -> list[str]:
    body = page.tree.select_one("body")
    text = "" if body is None else "".join(text_pieces(body, "\0"))
    return [line for each in text.split("\0") if (line := " ".join(each.split()))]


def _json_messages(value: Any, refused: bool, depth: int = 0) -> list[str]:
    """The texts under keys such as "error". A refusal may also list complaints by field."""
    if isinstance(value, str):
        return [value]
    if depth > 3 or not isinstance(value, list | dict):
        return []
    if isinstance(value, list):
        return [text for each in value for text in _json_messages(each, refused, depth + 1)]
    return [
        text if _MESSAGE_KEY.fullmatch(key) else f"{key}: {text}"
        for key, inner in value.items()
        if _MESSAGE_KEY.fullmatch(key) or (refused and isinstance(inner, list))
        for text in _json_messages(inner, refused, depth + 1)
    ]
