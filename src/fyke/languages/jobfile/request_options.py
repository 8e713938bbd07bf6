"""The table of request options. A new option is a field of v1.RequestOptions and a Key here."""

import re
from typing import Any, ClassVar

from fyke import v1
from fyke.languages.jobfile.actions import RenderShape, actions_shape
from fyke.languages.jobfile.document import YamlNode
from fyke.languages.jobfile.params import Params
from fyke.languages.jobfile.scalars import (
    TEMPLATE,
    TEXT,
    TEXTS,
    Duration,
    OptionText,
    Size,
    Text,
    UrlPattern,
)
from fyke.languages.jobfile.shapes import (
    Definitions,
    InlineShape,
    Key,
    ListOf,
    MapOf,
    MessageShape,
    ReadContext,
    Schema,
    Shape,
    Values,
)

_OPTION = OptionText()
_COOKIES = re.compile(r"=|\{(?:secret|login)\.")


class CookiesShape(Shape):
    """A cookie mode's name, or the cookies to send as text, a list or a mapping."""

    _MODES: ClassVar = {
        "managed": v1.COOKIE_MODE_MANAGED,
        "true": v1.COOKIE_MODE_MANAGED,
        "none": v1.COOKIE_MODE_NONE,
        "false": v1.COOKIE_MODE_NONE,
    }

    def read(self, node: YamlNode, at: ReadContext) -> Values:
        if isinstance(node.value, dict):
            cookies = [f"{name}={_OPTION.read(item, at)}" for name, item in node.value.items()]
        else:
            cookies = ListOf(_OPTION).read(node, at.into(node, "custom_cookies"))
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


_AUTH = InlineShape(
    "an auth",
    [
        Key("username", _OPTION, "The user's name."),
        Key("password", _OPTION, "Best as {secret.NAME}."),
    ],
)
_SIGN = MessageShape(
    "a signature",
    [
        Key("key", _OPTION, "{secret.NAME}: a private key from `fyke keygen`."),
        Key("agent", _OPTION, "The https URL of the site that publishes the public key."),
    ],
)


def _options(varying: Text) -> MessageShape:
    """The options' keys. `varying` reads the values that a request's placeholders may fill."""
    options = ListOf(_OPTION)
    keys = [
        Key("headers", MapOf(varying), "Extra headers. Secrets go to the start origins only."),
        Key("user_agent", options, "One, or several to pick from by host.", field="user_agents"),
        Key("proxy", options, "An http, https or socks5 URL, or a pool of them.", field="proxies"),
        Key("egress", TEXTS, "Source IP addresses, taken in turn."),
        Key("session", varying, "The cookie jar's name. Default: one jar for each egress IP."),
        Key(
            "cookies", CookiesShape(), "managed (the default), none, or cookies to send.", field=""
        ),
        Key("auth", _AUTH, "Basic authentication, for the start origins only.", field=""),
        Key("sign", _SIGN, "Web Bot Auth: prove to each site who is asking."),
        Key("timeout", Duration(bare=True), "For the whole request. Default: 60s."),
        Key("charset", TEXT, "Outranks the reply's header and meta tag."),
        Key("render", RenderShape(), "Run scripts in Chromium; auto: only if needed.", field=""),
        Key("actions", actions_shape(varying), "Clicks and the like, before the page is read."),
        Key("capture", ListOf(UrlPattern()), "URL patterns: replies for the `captured` step."),
        Key("wait_for", TEXT, "With render: a CSS selector to wait for."),
        Key("max_body", Size(), "The largest body. Default: 64MiB.", field="max_body_bytes"),
    ]
    return MessageShape("a request", keys)


JOB_OPTIONS = _options(_OPTION)
OWN_OPTIONS = _options(TEMPLATE)
