"""The chains that might read a value, with those first that are likeliest to suit other pages."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from fyke import v1
from fyke.content import dom
from fyke.content.images import image_url
from fyke.content.visibility import visible_text
from fyke.errors import BadInputError
from fyke.steps.links import absolute_url
from fyke_extractor.auto.list_items import DATE_FORMS
from fyke_extractor.auto.results import AutoValue
from fyke_extractor.learning import learn
from fyke_extractor.learning.document import Scope
from fyke_extractor.learning.labels import label_of
from fyke_extractor.structure.list_selectors import selector_for
from fyke_extractor.structure.selectors import quoted, selectors

Steps = Sequence[str]

FIRST_STATE, ANY_IN_STOCK = r"reg /\w+$/", "reg /InStock$/"

_MAX_SELECTORS = 25
_MAX_EXAMPLE_LENGTH = 300
_MAX_LABEL_LENGTH = 40
_BY_PLACE = re.compile(r":(?:nth|first|last)-")
_BY_NAME = re.compile(r"[.#\[]|:contains|\b(?:h1|title|time)\b")
# Pages differ in how many such facts they list, so the same place may hold another.
_FACTS = frozenset(("sku", "gtin", "brand", "old_price", "author", "published"))
# For these, the first of several matches is too often right only by luck.
_OFTEN_MISTAKEN = frozenset(("name", "price", "old_price", "url"))
# A search for these inside the page's texts finds mostly chance likenesses, as in the site's name.
_NEVER_CUT_OUT = frozenset(("author", "published", "title"))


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
    "author": [
        ("jsonld Article Recipe", f"jpath {each}") for each in ("author.name", "author[0].name")
    ],
    "availability": [
        (*each, state)
        for each in _in_markup("offers..availability", "hasVariant..availability")
        for state in (FIRST_STATE, ANY_IN_STOCK)
    ],
    "sku": _in_markup("sku", "productID", "offers..sku") + _in_meta("product:retailer_item_id"),
    "gtin": _in_markup("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn"),
    "brand": _in_markup("brand.name", "brand") + _in_meta("product:brand", "og:brand"),
    "images": _in_markup("image", "image..url", "image..contentUrl") + _in_meta("og:image"),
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
    "canonical": [("css link[rel=canonical]:[href]",)],
}
_LANGUAGE: list[Steps] = [
    ("css html:[lang]",),
    ("css meta[http-equiv=content-language i]:[content]",),
    *_in_meta("og:locale"),
]
_FIRST_AMOUNT = (r"reg /[^\w\s] ?\d[\d.,]*/", r"reg /\d[\d.,]* ?\S+/")
_PARTS = {
    v1.FIELD_TYPE_URL: (":[href]", ":[src]", ":[data-src]", ":[data-bg]"),
    v1.FIELD_TYPE_DATETIME: (":[datetime]", ":text", ":[content]", ":[title]"),
    v1.FIELD_TYPE_PRICE: (":text", ""),
}


def candidate_chains(field: v1.Field, example: AutoValue, scope: Scope) -> Iterator[Steps]:
    """Each is still to be tried, since many do not give the example's value."""
    if example.steps:
        yield from _whole_or_cut(field, example.steps, example, scope)
    if scope.is_record:
        for css in _safest_selectors(field, example.node, scope):
            yield from _by_selector(field, example, css)
        return
    yield from _DECLARED.get(field.name, ())
    if field.name == "language":
        yield from _languages(example.value, scope)
    if field.name == "images":
        yield from _pictures(example.value, scope)
    for css in _safest_selectors(field, example.node, scope):
        if field.name not in _FACTS or not _BY_PLACE.search(css):
            yield from _by_selector(field, example, css)
    for steps in _USUAL.get(field.name, ()):
        yield from _whole_or_cut(field, steps, example, scope)
    if field.name not in ("availability", "language"):
        for steps in _learned(field, example, scope):
            is_placed = field.name in _FACTS and _BY_PLACE.search(steps[0])
            if not is_placed and (len(steps) == 1 or field.name not in _NEVER_CUT_OUT):
                yield steps


def _safest_selectors(field: v1.Field, node: dom.Element | None, scope: Scope) -> list[str]:
    """Selectors whose first match is the node."""
    if node is None or scope.node not in (node, *node.ancestors):
        return []
    label = None
    if field.name in _FACTS and not scope.is_record:
        label = label_of(scope.document, node, scope.node)
        # Other words before the value, such as a heading or a date, are this page's own.
        label = label if label and label.names_property else None
    found = [each.css for each in selectors(node, scope.node, field.name, label)]
    if field.name in _FACTS and (words := re.match(r"[^\d:]{2,30}:", visible_text(node))):
        found.insert(_MAX_SELECTORS // 2, f"{node.tag}:contains({quoted(words[0])})")
    if field.name == "price" and _is_in_price_box(node):
        # On a sale, such a box holds the former price too, marked up alike but struck out.
        found = [f"{css}:not(del *, s *)" for css in found]
    fitting = islice((css for css in found if scope.select(css)[:1] == [node]), _MAX_SELECTORS)
    return sorted(fitting, key=lambda css: _risk(field, css, scope))


def _is_in_price_box(node: dom.Element) -> bool:
    boxes = (each for each in islice(node.ancestors, 3) if isinstance(each, dom.Element))
    names = [each.attr("class") or "" for each in boxes]
    return node.closest("del, s") is None and any("price" in each.lower() for each in names)


def _risk(field: v1.Field, css: str, scope: Scope) -> tuple[bool, ...]:
    """Ways in which a selector may find another element on the site's next page, worst first."""
    return (
        bool(_BY_PLACE.search(css)),
        not scope.is_record and not _BY_NAME.search(css),
        field.name in _OFTEN_MISTAKEN and len(scope.select(css)) > 1,
        # Where the product is not on sale, one of those shown beside it may be.
        field.name == "old_price" and not (" " in css and len(scope.select(css.split()[0])) == 1),
    )


def _by_selector(field: v1.Field, example: AutoValue, css: str) -> Iterator[Steps]:
    node, text = example.node, f"css {css}:text"
    assert node is not None
    shown = visible_text(node)
    if field.name == "availability":
        yield from _stock_chains(example, node, css)
        return
    # An <img> itself gives its address even where it is loaded lazily.
    parts = ("",) * (node.tag == "img") + _PARTS.get(field.type, (":text",))
    yield from ((f"css {css}{part}",) for part in parts)
    if field.type == v1.FIELD_TYPE_PRICE:
        # The price may stand among words, or beside another amount.
        yield from ((text, each) for each in _FIRST_AMOUNT)
    elif field.type == v1.FIELD_TYPE_DATETIME:
        yield from ((text, f"reg /{form}/") for form in DATE_FORMS if re.search(form, shown))
    elif field.type == v1.FIELD_TYPE_STRING:
        yield from ((text, each) for each in _cuts(field, shown, example.value))


def _stock_chains(example: AutoValue, node: dom.Element, css: str) -> Iterator[Steps]:
    """Other words give null, since they might mean either state."""
    state = f"const {example.value}"
    part, shown = ":text", visible_text(node)
    if node.tag == "input":
        part, shown = ":[value]", (node.attr("value") or "").strip()
    words = f"reg /^{_literal(shown)}$/" if shown else ""
    if example.value == "InStock" and node.tag in ("button", "input", "a"):
        working = f"css {css}:not([disabled])"
        # A button may stay enabled, and offer to notify the buyer.
        yield (working + part, words, state) if words else (working, state)
    elif example.source.startswith("the page says") and words:
        yield f"css {css}{part}", words, state


def _whole_or_cut(
    field: v1.Field, steps: Steps, example: AutoValue, scope: Scope
) -> Iterator[Steps]:
    yield steps
    if isinstance(example.value, str) and len(example.value) <= _MAX_EXAMPLE_LENGTH:
        for text in scope.run(tuple(steps))[:1]:
            if isinstance(text, str):
                yield from ((*steps, each) for each in _cuts(field, text, example.value))


def _cuts(field: v1.Field, text: str, value: str) -> Iterator[str]:
    """A step that leaves out what stands around the value, such as a label or the site's name."""
    before, found, after = text.strip().partition(value)
    if not found or not (before or after) or len(before) > _MAX_LABEL_LENGTH:
        return
    # The site's name follows each title. What follows other values may vary, as a date does.
    is_title = field.name in ("title", "name")
    end = re.match(r"\s*\||.+" if is_title else r"\s*(?:[^\w\s,]|\d+|[a-z]+\b)", after)
    if not after:
        yield f"reg /^{_literal(before)}(.+)/ 1"
    elif end and not re.match(r"\w", after):
        yield f"reg /^{_literal(before)}(.+?)(?:{_literal(end[0])}|$)/ 1"


def _literal(text: str) -> str:
    """A pattern for the text, with any numbers but 0 in place of its own."""
    pieces = re.split(r"[1-9][\d,.]*(?<=\d)", text)
    escaped = (re.sub(r"[][\\^$.|?*+(){}/]", r"\\\g<0>", each) for each in pieces)
    return re.sub(r"[^\S ]+", r"\\s+", r"[1-9][\d,.]*".join(escaped))


def _languages(tag: str, scope: Scope) -> Iterator[Steps]:
    """Pages spell a language's tag in many ways, such as en_us, and the record in one."""
    for steps in _LANGUAGE:
        yield steps
        for written in scope.run(tuple(steps))[:1]:
            yield *steps, f"regR /^{_literal(written)}$/ {tag}"


def _pictures(urls: list[str], scope: Scope) -> Iterator[Steps]:
    shown = {absolute_url(image_url(e), scope.document): e for e in scope.select("img")[::-1]}
    if all(url in shown for url in urls):
        css = selector_for([shown[url] for url in urls], scope.document.tree).css
        if _BY_NAME.search(css):
            yield (f"css {css}",)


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
