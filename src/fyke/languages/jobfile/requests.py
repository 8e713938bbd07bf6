"""The keys that describe a request, wherever one is made."""

import re
from typing import Any, ClassVar

from fyke import v1
from fyke.languages.jobfile.document import Node
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import Duration, Flag, Json, Option, Size, Text
from fyke.languages.jobfile.shapes import (
    Cursor,
    Definitions,
    Key,
    Record,
    Schema,
    Several,
    Shape,
    Table,
    Values,
    entries_of,
)

TEXT = Text()
TEXTS = Several(TEXT)
TEMPLATE = Text(template=True)
_OPTION = Option()
_COOKIES = re.compile(r"=|\{secret\.")


class Cookies(Shape):
    _MODES: ClassVar = {
        "managed": v1.COOKIE_MODE_MANAGED,
        "true": v1.COOKIE_MODE_MANAGED,
        "none": v1.COOKIE_MODE_NONE,
        "false": v1.COOKIE_MODE_NONE,
    }

    def read(self, node: Node, at: Cursor) -> Values:
        if isinstance(node.value, dict):
            cookies = [f"{name}={_OPTION.read(item, at)}" for name, item in node.value.items()]
        else:
            cookies = Several(_OPTION).read(node, at.into(node, "custom_cookies"))
        text = "; ".join(cookies)
        if isinstance(node.value, str) and not _COOKIES.search(text):
            if text.lower() not in self._MODES:
                raise node.place.error("expected managed, none, or cookies to send, as 'a=1; b=2'")
            return {"cookie_mode": self._MODES[text.lower()], "custom_cookies": ""}
        return {"cookie_mode": v1.COOKIE_MODE_CUSTOM, "custom_cookies": text}

    def write(self, value: Any, params: Params) -> Any:
        if value.cookie_mode == v1.COOKIE_MODE_CUSTOM:
            text = _OPTION.write(value.custom_cookies, params)
            return text if _COOKIES.search(text) else [text]
        return next((name for name, mode in self._MODES.items() if mode == value.cookie_mode), None)

    def schema(self, definitions: Definitions) -> Schema:
        return {"type": ["string", "boolean", "array", "object"]}


class Form(Table):
    """Names and values, for a list of pairs in which a name may repeat."""

    def read(self, node: Node, at: Cursor) -> list[Values]:
        pairs: list[Values] = []
        for name, given in entries_of(node, "a mapping of names to values").items():
            for item in given.value if isinstance(given.value, list) else [given]:
                value = TEMPLATE.read(item, at.into(item, len(pairs), "value"))
                pairs.append({"name": name, "value": value})
        return pairs

    def write(self, value: Any, params: Params) -> Any:
        by_name: dict[str, list[str]] = {}
        for pair in value:
            by_name.setdefault(pair.name, []).append(pair.value)
        return {name: self.item.write(values, params) for name, values in by_name.items()}


class Inline(Record):
    """A mapping whose keys fill fields of the message around it."""

    def write(self, value: Any, params: Params) -> Any:
        return super().write(value, params) or None


_AUTH = Inline(
    "an auth",
    [
        Key("username", _OPTION, "The user's name."),
        Key("password", _OPTION, "Best as {secret.NAME}."),
    ],
)


def _options(varying: Text) -> Record:
    """`varying` reads the values that one request's placeholders may fill."""
    options = Several(_OPTION)
    keys = [
        Key("headers", Table(varying), "Extra headers. Secrets go to the start origins only."),
        Key("user_agent", options, "One, or several to pick from by host.", field="user_agents"),
        Key("proxy", options, "An http, https or socks5 URL, or a pool of them.", field="proxies"),
        Key("egress", TEXTS, "Source IP addresses, taken in turn."),
        Key("session", varying, "The cookie jar's name. Default: one jar for each egress IP."),
        Key("cookies", Cookies(), "managed (the default), none, or cookies to send.", field=""),
        Key("auth", _AUTH, "Basic authentication, for the start origins only.", field=""),
        Key("timeout", Duration(bare=True), "For the whole request. Default: 60s."),
        Key("charset", TEXT, "Outranks the reply's header and meta tag."),
        Key("render", Flag(), "Fetch through headless Chromium."),
        Key("wait_for", TEXT, "With render: a CSS selector to wait for."),
        Key("max_body", Size(), "The largest body. Default: 64MiB.", field="max_body_bytes"),
    ]
    return Record("a request", keys)


JOB_OPTIONS = _options(_OPTION)
REQUEST_KEYS = [
    Key("url", TEMPLATE, "A URL, with {name} placeholders.", field="request.url"),
    Key("method", TEXT, "Default: GET, or POST with a body.", field="request.method"),
    Key(
        "form",
        Form(Several(TEMPLATE)),
        "A form to send. A list repeats its name.",
        field="request.form",
    ),
    Key("json", Json(template=True), "A JSON body.", field="request.json"),
    Key("body", TEMPLATE, "A body, as text.", field="request.body"),
    Key("content_type", TEXT, "The body's media type.", field="request.content_type"),
    Key("request", _options(TEMPLATE), "Options, over the job's.", field="request.options"),
]
