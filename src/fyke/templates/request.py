"""From a request template and values to a request.

The fetcher fills in every secret marker that it finds in a header, and in the URL and body of a
request with `has_secrets`. So wherever it will look, text that only resembles a marker is respelt,
or refused where the syntax has no second spelling.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from fyke import v1
from fyke.errors import BadInputError
from fyke.templates.text import Part, Placeholder, Secret, Values, fill, names_in, parse_with
from fyke.templates.url import parse_url
from fyke.templates.values import write
from fyke.web import forms, secrets, weburl

FORM = forms.URLENCODED
_UTF8 = forms.FormEncoding()
JSON = "application/json"
_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?')
_MARKER_DOT = re.compile(r"(secret|login)\.")
_NOT_IN_HEADER = re.compile(r"[\0-\x08\n-\x1f\x7f]")


def defuse_encoded(text: str) -> str:
    """Percent-encoded text with the same meaning, and no secret marker."""
    return _MARKER_DOT.sub(r"\1%2E", text) if secrets.names_in(text) else text


def defuse_json(text: str) -> str:
    """JSON text with the same meaning, and no secret marker."""
    return _MARKER_DOT.sub(r"\1\\u002e", text) if secrets.names_in(text) else text


def _refuse_markers(text: str) -> str:
    if names := secrets.names_in(text):
        raise BadInputError(
            f"a value holds {secrets.marker(min(names))}, which only a job may write"
        )
    return text


def _count_markers(text: str) -> int:
    marks = dict.fromkeys(secrets.names_in(text), "\0")
    return secrets.fill(text, marks).count("\0")


def _encoded(parts: Iterable[Part], encode: Callable[[str], str]) -> list[Part]:
    def writer(value: Any, spec: str) -> str:
        return encode(write(value, spec))

    def convert(part: Part) -> Part:
        if isinstance(part, Placeholder):
            return part._replace(writer=writer)
        return part if isinstance(part, Secret) else encode(part)

    return [convert(part) for part in parts]


def _form_parts(
    form: Iterable[v1.Pair], formats: Mapping[str, str], encode: Callable[[str], str]
) -> list[Part]:
    parts: list[Part] = []
    for pair in form:
        name, value = (_encoded(parse_with(t, formats), encode) for t in (pair.name, pair.value))
        parts += ["&", *name, "=", *value]
    return parts[1:]


def _as_json(value: Any, spec: str = "") -> str:
    if spec and value is not None:
        text = write(value, spec)
        value = int(text) if spec.startswith("unix") else text
    return json.dumps(value, ensure_ascii=False, default=lambda other: write(other, ""))


def change_json_strings(text: str, change: Callable[[str], str]) -> str:
    """The JSON text with each string changed. Those that stay the same keep their spelling."""

    def changed(found: re.Match[str]) -> str:
        old = json.loads(found[1])
        return found[0] if (new := change(old)) == old else _as_json(new) + (found[2] or "")

    return _JSON_STRING.sub(changed, text)


def _json_parts(text: str, formats: Mapping[str, str]) -> list[Part]:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"the request's json is not JSON: {error}") from None
    parts: list[Part] = []
    position = 0
    for found in _JSON_STRING.finditer(text):
        parts.append(text[position : found.start()])
        position = found.end(1)
        inner = parse_with(json.loads(found[1]), formats)
        if len(inner) == 1 and isinstance(inner[0], Placeholder) and not found[2]:
            parts.append(inner[0]._replace(writer=_as_json))
        else:
            parts += ['"', *_encoded(inner, lambda piece: _as_json(piece)[1:-1]), '"']
    return [*parts, text[position:]]


class RequestBuilder:
    """Builds requests from a template. `formats` serve placeholders that give none."""

    def __init__(
        self,
        template: v1.RequestTemplate,
        formats: Mapping[str, str] | None = None,
        encoding: forms.FormEncoding = _UTF8,
    ) -> None:
        formats = formats or {}
        self._url = parse_url(template.url, formats)
        self._body: list[Part]
        if sum(map(bool, (template.form, template.json, template.body))) > 1:
            raise BadInputError("a request has only one of form, json and body")
        if template.form:
            self._body = _form_parts(template.form, formats, encoding.quote)
            self._defuse_body, media_type = defuse_encoded, FORM
        elif template.json:
            self._body = _json_parts(template.json, formats)
            self._defuse_body, media_type = defuse_json, JSON
        else:
            self._body = parse_with(template.body, formats)
            self._defuse_body, media_type = _refuse_markers, ""
        method = template.method.upper() or ("POST" if self._body else "")
        if template.form and method in ("GET", "HEAD"):
            address = template.url.partition("#")[0]
            self._url = [*parse_url(address, formats), "&" if "?" in address else "?", *self._body]
            self._body, media_type = [], ""
        self._has_secrets = any(isinstance(part, Secret) for part in self._url + self._body)
        # These encodings escape nothing, so the body is made from whole names and values.
        self._pairs: list[tuple[list[Part], list[Part]]] = []
        self._encoding, self._form_type = (
            encoding,
            template.content_type.split(";")[0].strip().lower(),
        )
        if template.form and self._body and self._form_type in (forms.MULTIPART, forms.PLAIN_TEXT):
            self._pairs = [
                (parse_with(pair.name, formats), parse_with(pair.value, formats))
                for pair in template.form
            ]
        self._is_path = template.url.startswith("/") and not template.url.startswith("//")
        self._blank = v1.Request(
            method=method,
            content_type=template.content_type or media_type,
            has_secrets=self._has_secrets,
            options=template.options if template.HasField("options") else None,
        )
        self._session = parse_with(template.options.session, formats)
        self._headers = {
            name: parse_with(value, formats) for name, value in template.options.headers.items()
        }
        self._typed = {
            (index, name): parse_with(text, formats)
            for index, action in enumerate(template.options.actions)
            for name, text in (("text", action.text), ("value", action.value))
            if text
        }
        telling = (name for name, parts in self._headers.items() if names_in(parts))
        self._blank.telling_headers.extend(sorted(telling))

    @property
    def names(self) -> list[str]:
        """The placeholders that need a value, from every part of the request."""
        headers = [part for parts in self._headers.values() for part in parts]
        typed = [part for parts in self._typed.values() for part in parts]
        return names_in([*self._url, *self._body, *headers, *typed, *self._session])

    def build(self, values: Values) -> v1.Request:
        """Build one request. Its URL is as the template gives it: maybe relative, or invalid."""
        request = v1.Request()
        request.CopyFrom(self._blank)
        request.url = self._build_url(values)
        if self._pairs:
            refuse = _refuse_markers if self._has_secrets else None
            pairs = [(fill(n, values, refuse), fill(v, values, refuse)) for n, v in self._pairs]
            request.body, request.content_type = self._encoding.encode(pairs, self._form_type)
        elif self._body:
            defuse = self._defuse_body if self._has_secrets else None
            request.body = fill(self._body, values, defuse).encode(errors="replace")
        if self._session:
            request.options.session = fill(self._session, values)
        for name, parts in self._headers.items():
            value = fill(parts, values, _refuse_markers)
            if _NOT_IN_HEADER.search(value):
                raise BadInputError(f"the header {name} would hold a line break or a control code")
            request.options.headers[name] = value
        for (index, name), parts in self._typed.items():
            setattr(request.options.actions[index], name, fill(parts, values, _refuse_markers))
        return request

    def _build_url(self, values: Values) -> str:
        url = fill(self._url, values, defuse_encoded if self._has_secrets else None)
        if self._is_path and url.startswith("//"):
            # An empty first segment must not turn the second one into a host.
            url = "/." + url
        if self._has_secrets:
            # Normalizing drops tabs and decodes a host, so it can uncover a marker.
            own = "".join(part for part in self._url if isinstance(part, Secret))
            normal = weburl.normalize(url) or weburl.normalize(url, "https://host/") or ""
            if _count_markers(normal) > _count_markers(own):
                raise BadInputError("a value in the URL hides a secret's name")
        return url


def build_request(
    template: v1.RequestTemplate, values: Values, formats: Mapping[str, str] | None = None
) -> v1.Request:
    return RequestBuilder(template, formats).build(values)
