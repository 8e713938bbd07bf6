"""Finds steps that give the values which `auto` found for one field."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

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
_MAX_CHAINS = 3
_MAX_EXAMPLE_LENGTH = 300
# Of a list's items, this share must come out as `auto` read them.
_LEAST_SHARE = 0.9
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
_WRITING_TIME = timedelta(minutes=2)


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
_FIRST_AMOUNT = (r"reg /[^\w\s] ?\d[\d.,]*/", r"reg /\d[\d.,]* ?\S+/")
_PARTS = {
    v1.FIELD_TYPE_URL: (":[href]", ":[src]", ":[data-src]", ":[data-bg]"),
    v1.FIELD_TYPE_DATETIME: (":[datetime]", ":text", ":[content]", ":[title]"),
    v1.FIELD_TYPE_PRICE: (":text", ""),
}


def write_field(
    field: v1.Field, values: list[AutoValue | None], scopes: list[Scope]
) -> v1.Field | None:
    """The field, with chains that give each scope's value; None if none do.

    A list's items may be built in several ways, as when some are on sale, and so need several.
    """
    wanted = [each and each.value for each in values]
    chosen: list[_Attempt] = []
    for _ in range(_MAX_CHAINS):
        given = _first_values(chosen, len(wanted))
        missed = [at for at, e in enumerate(wanted) if e is not None and not likeness(given[at], e)]
        if not missed or (example := values[missed[0]]) is None:
            break
        best = chosen
        for attempt in _attempts(field, example, scopes[missed[0]], scopes):
            orders = (best, [*chosen, attempt], [attempt, *chosen])
            best = max(orders, key=lambda order: _merit(order, wanted))
            if _merit(best, wanted) == len(wanted):
                break
        if best is chosen:
            break
        chosen = best
    if not chosen or _merit(chosen, wanted) < _LEAST_SHARE * len(wanted):
        return None
    return _field_with(field, [each.steps for each in chosen])


def left_out_notes(reasons: Sequence[tuple[list[str], str]]) -> list[str]:
    """A note for each reason that has fields' names with it."""
    return [
        f"the job leaves out {', '.join(names)}, which {why}" for names, why in reasons if names
    ]


class _Attempt(NamedTuple):
    """A chain, and what it gives in each scope."""

    steps: Steps
    values: list[Any]


def _attempts(
    field: v1.Field, example: AutoValue, own: Scope, scopes: list[Scope]
) -> Iterator[_Attempt]:
    for steps in _candidates(field, example, own):
        written = _field_with(field, [steps])
        if likeness(own.value(written), example.value):
            yield _Attempt(steps, [scope.value(written) for scope in scopes])


def _field_with(field: v1.Field, chains: list[Steps]) -> v1.Field:
    is_text = all(_is_text(field, steps) for steps in chains)
    kind = v1.FIELD_TYPE_UNSPECIFIED if is_text else field.type
    first_of = [v1.Chain(steps=steps) for steps in chains]
    return v1.Field(name=field.name, many=field.many, type=kind, first_of=first_of)


def _first_values(attempts: list[_Attempt], count: int) -> list[Any]:
    """What `first_of` gives with these chains."""
    columns = ([each.values[at] for each in attempts] for at in range(count))
    return [next((value for value in each if value is not None), None) for each in columns]


def _merit(attempts: list[_Attempt], wanted: list[Any]) -> float:
    """A wrong value costs more than a missing one."""
    pairs = zip(_first_values(attempts, len(wanted)), wanted, strict=True)
    return sum(likeness(got, right) or -(got is not None) / 2 for got, right in pairs)


def _is_text(field: v1.Field, steps: Steps) -> bool:
    """Whether the steps give text anyway, so that the job need not say so."""
    return field.type == v1.FIELD_TYPE_STRING and not steps[-1].startswith("jpath")


def likeness(got: Any, wanted: Any) -> float:
    """1 for the same value. A price that lacks only its currency is the next best."""
    if isinstance(got, dict) and isinstance(wanted, dict) and got != wanted:
        return _LEAST_SHARE * (got == wanted | {"currency": None})
    if got != wanted and all(isinstance(e, str) and _MOMENT.fullmatch(e) for e in (got, wanted)):
        # "3 days ago" moves on while the job is written.
        return abs(datetime.fromisoformat(got) - datetime.fromisoformat(wanted)) < _WRITING_TIME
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
            # An <img> itself gives its address even where it is loaded lazily.
            parts = ("",) * (node.tag == "img") + _PARTS.get(field.type, (":text",))
            yield from ((f"css {css}{part}",) for part in parts)
            if field.name in _AFTER_LABEL:
                yield f"css {css}:text", _AFTER_LABEL[field.name]
            if field.type == v1.FIELD_TYPE_PRICE:
                # The price may stand among words, or beside another amount.
                yield from ((f"css {css}:text", each) for each in _FIRST_AMOUNT)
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
            pieces = re.split(r"[1-9]\d*", visible_text(node))
            words = r"[1-9]\d*".join(re.sub(r"([^\w\s])", r"\\\1", each) for each in pieces)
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
