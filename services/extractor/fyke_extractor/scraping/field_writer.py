"""Finds steps that give the values which `auto` found for one field."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from fyke import v1
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke_extractor.auto.list_items import DATE_FORMS
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.learning import learn
from fyke_extractor.learning.document import Scope
from fyke_extractor.structure.selectors import selectors

Steps = Sequence[str]

_MAX_SELECTORS = 25
_MAX_TRIED_ITEMS = 60
_MAX_EXAMPLE_LENGTH = 300
# Of a list's items, this share must come out as `auto` read them.
_LEAST_SHARE = 0.9


def _in_markup(*paths: str) -> list[Steps]:
    return [
        (f"{syntax} Product", f"jpath {path}")
        for syntax in ("jsonld", "microdata")
        for path in paths
    ]


def _in_meta(*names: str) -> list[Steps]:
    return [(f'css meta[property="{name}"]:[content]',) for name in names]


# Markup outlasts a redesign, and is the same on a page with a sale and on one without.
_DECLARED: dict[str, list[Steps]] = {
    "availability": [(*each, r"reg /\w+$/") for each in _in_markup("offers..availability")],
    "sku": _in_markup("sku", "productID", "offers..sku") + _in_meta("product:retailer_item_id"),
    "gtin": _in_markup("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
    "brand": _in_markup("brand.name", "brand") + _in_meta("product:brand", "og:brand"),
    "images": _in_markup("image", "image..url") + _in_meta("og:image"),
    "description": _in_markup("description")
    + [(*each, "css :text") for each in _in_markup("description")]
    + _in_meta("og:description"),
}
# Tried after the element that shows the value.
_USUAL: dict[str, list[Steps]] = {
    "name": _in_markup("name") + _in_meta("og:title"),
    "price": _in_markup("offers", "offers[0]", "offers.priceSpecification", "offers..lowPrice")
    + _in_meta("product:price:amount"),
    "sku": [("css [data-sku]:[data-sku]",), ("url", r"reg /^[^?]*/", r"reg /\d{5,}(?!.*\d{5})/")],
    "title": [("css h1:text",), *_in_meta("og:title"), ("css title:text",)],
    "published": _in_meta("article:published_time"),
    "text": [("article",)],
    "markdown": [("article", "markdown")],
    "language": [("css html:[lang]",)],
    "canonical": [("css link[rel=canonical]:[href]",)],
}
_AFTER_LABEL = {"sku": r"reg /[^\s:#]+$/", "gtin": r"reg /\d+$/", "brand": r"reg /[^:\s][^:]*$/"}
_PARTS = {
    v1.FIELD_TYPE_URL: (":[href]", ":[src]", ":[data-src]"),
    v1.FIELD_TYPE_DATETIME: (":[datetime]", ":text", ":[content]", ":[title]"),
    v1.FIELD_TYPE_PRICE: (":text", ""),
}


def write_field(
    field: v1.Field, values: list[AutoValue | None], scopes: list[Scope]
) -> v1.Field | None:
    """The field, with steps that give each scope's value; None if no steps do."""
    cases = list(zip(scopes, values, strict=True))[:_MAX_TRIED_ITEMS]
    scope, example = next(
        (s, v) for s, v in zip(scopes, values, strict=True) if v and v.value is not None
    )
    best, most = None, _LEAST_SHARE * len(cases) - 0.001
    for steps in _candidates(field, example, scope):
        written = v1.Field(name=field.name, many=field.many, first_of=[v1.Chain(steps=steps)])
        written.type = v1.FIELD_TYPE_UNSPECIFIED if _is_text(field, steps) else field.type
        if not (first := _likeness(scope.value(written), example.value)):
            continue
        right = (
            first
            if len(cases) == 1
            else sum(_likeness(s.value(written), v and v.value) for s, v in cases)
        )
        if right > most:
            best, most = written, right
        if right == len(cases):
            break
    return best


def _is_text(field: v1.Field, steps: Steps) -> bool:
    """Whether the steps give text anyway, so that the job need not say so."""
    return field.type == v1.FIELD_TYPE_STRING and not steps[-1].startswith("jpath")


def _likeness(got: Any, wanted: Any) -> float:
    """1 for the same value. A price that lacks only its currency is the next best."""
    if isinstance(got, dict) and isinstance(wanted, dict) and got != wanted:
        return _LEAST_SHARE * (got == wanted | {"currency": None})
    return got == wanted or (got == [] and wanted is None)


def _candidates(field: v1.Field, example: AutoValue, scope: Scope) -> Iterator[Steps]:
    if example.steps:
        yield example.steps
    if not scope.is_record:
        yield from _DECLARED.get(field.name, ())
    yield from _by_element(field, example, scope)
    if not scope.is_record:
        yield from _USUAL.get(field.name, ())
        if field.name != "availability":
            yield from _learned(field, example, scope)


def _by_element(field: v1.Field, example: AutoValue, scope: Scope) -> Iterator[Steps]:
    node = example.node
    if node is None or scope.node not in (node, *node.ancestors):
        return
    found = selectors(node, scope.node, field.name)
    fitting = (each.css for each in found if scope.select(each.css)[:1] == [node])
    for _, css in zip(range(_MAX_SELECTORS), fitting, strict=False):
        if field.name != "availability":
            yield from ((f"css {css}{part}",) for part in _PARTS.get(field.type, (":text",)))
            if field.name in _AFTER_LABEL:
                yield f"css {css}:text", _AFTER_LABEL[field.name]
            if field.type == v1.FIELD_TYPE_DATETIME:
                shown = visible_text(node)
                yield from (
                    (f"css {css}:text", f"reg /{form}/")
                    for form in DATE_FORMS
                    if re.search(form, shown)
                )
        elif example.value == "InStock" and node.tag in ("button", "input", "a"):
            yield f"css {css}:not([disabled])", "const InStock"
        elif example.source.startswith("the page says"):
            # Other words give null, since they might mean either state.
            parts = re.split(r"[1-9]\d*", visible_text(node))
            words = r"[1-9]\d*".join(re.sub(r"([^\w\s])", r"\\\1", each) for each in parts)
            yield f"css {css}:text", f"reg /^{words}$/", f"const {example.value}"


def _learned(field: v1.Field, example: AutoValue, scope: Scope) -> Iterator[Steps]:
    """What `fyke learn` would write, which can also cut a value out of a text or a script."""
    value = example.value
    if isinstance(value, str) and len(value) <= _MAX_EXAMPLE_LENGTH:
        pair = v1.Pair(name=field.name, value=value)
        request = v1.LearnRequest(
            pages=[scope.document.message], examples=[pair], shape=v1.SHAPE_SINGLE
        )
        with contextlib.suppress(BadInputError):
            yield from (chain.steps for chain in learn(request).job.rules[0].fields[0].first_of)
