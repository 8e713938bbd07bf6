"""Chooses the shop's code for a product, among those that the page shows and declares."""

import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

from fyke.content import dom
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.identifiers import is_gtin
from fyke_extractor.auto.product.labels import CODE, LABEL, LabelledValue, lower
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
from fyke_extractor.auto.product.url_codes import code_in_url
from fyke_extractor.auto.results import AutoValue

# Points for each place that gives a code. The code with most is the SKU: by preference the one that
# a buyer would quote, and not a database's key.
WEIGHTS = {
    "sku": 3.0,
    "sku label": 4.0,
    "offer sku": 2.0,
    "sku element": 3.7,
    "shown, and in the URL": 2.2,
    "own attribute": 2.0,
    "productID": 1.6,
    "script": 1.5,
    "id in the URL": 1.5,
    "variant sku": 1.3,
    "model label": 1.25,
    "short id in the URL": 1.2,
    "script id": 1.2,
    "group id": 1.2,
    "mpn": 1.0,
    "attribute": 0.6,
    "part of the URL": 0.6,
    "shown": 1.0,
    "is a GTIN": -1.0,
}
LEAST = 1.2
# These repeat each other, so only the best of them counts in full.
_FROM_ONE_DATABASE = frozenset(
    {"sku", "offer sku", "variant sku", "productID", "group id", "mpn"}
    | {"script", "script id", "attribute", "own attribute"}
)

_DIGIT = re.compile("[0-9]")
_PUNCTUATION = re.compile(r"[\W_]+")
_SIZE_OR_PRICE = re.compile(r"\d+[.,]\d\d?|[\d.]+(?:[GTMK]B|[mck][lmg]|g|oz)", re.IGNORECASE)
_SKU_PREFIX = re.compile(r"^(?:sku|mpn|ref|id|isbn|ean|upc)\s*:\s*", re.IGNORECASE)
# What templates write for nothing, and keys that only a database would use.
_NO_CODE = re.compile(
    r"null|none|n/?a|undefined|false|default|0+|[\da-f]{8}-[\da-f-]{27}|.*[{}=].*"
)
_ID_ATTRIBUTES = (
    "data-sku data-product-sku data-product-code data-product-id data-productid data-pid".split()
)
_WITH_ID = ", ".join(f"[{name}]" for name in _ID_ATTRIBUTES)
_SKU_FIELD = "input:is([name=sku i], [name$=_sku], [name=productCode i])"
_SCRIPT_KEYS = (
    "sku productsku itemid articlenumber productcode productnumber itemnumber partnumber reference"
    " vendorcode stylecode stylenumber"
).split()
# A code that is a whole text, or all that follows a colon.
_SHOWN_CODE = re.compile(rf"(?P<label>[^:\d]{{2,30}}: ?)?[#(]?(?P<code>{CODE.pattern})\)?")

_Codes = Iterable[tuple[str, AutoValue]]


def choose_sku(page: ProductEvidence) -> AutoValue:
    layout, places = page.layout, _places_by_code(page)
    address, near = unquote(page.address).lower(), layout.near(10, 200)
    shown = " ".join(layout.texts[near.start : near.stop]) if len(places) > 1 else ""
    points = {code: _points(code, found, address, shown) for code, found in places.items()}
    best = max(points, key=points.__getitem__, default="")
    if not best or points[best] < LEAST:
        if code := page.scripts.only_sku():
            return AutoValue(code, "the only SKU in the page's scripts")
        return AutoValue(None, "the page gives no code for this product")
    agreeing = list(places[best].values())
    node = next((each.node for each in agreeing if each.node is not None), None)
    return AutoValue(agreeing[0].value, ", ".join(each.source for each in agreeing), node)


def _places_by_code(page: ProductEvidence) -> dict[str, dict[str, AutoValue]]:
    """For each code, in lower case, the keys of WEIGHTS that give it."""
    layout, url, name = page.layout, page.address, (page.name.value or "").lower()
    places: dict[str, dict[str, AutoValue]] = {}

    def add(codes: _Codes) -> None:
        for place, found in codes:
            is_name = " " in (code := found.value.lower()) and code == name
            if 1 < len(code) <= 50 and not is_name and not _NO_CODE.fullmatch(code):
                places.setdefault(code, {}).setdefault(place, found)

    add(_declared_codes(page.products))
    add(_labelled_codes(page.labelled))
    # The other places are searched only if they could change the choice.
    is_labelled = any("sku label" in each for each in places.values())
    in_url, is_sure = code_in_url(layout, url)
    if not is_labelled:
        add(_shown_codes(layout, url, in_url if is_sure else ""))
    if not any(each.keys() & {"sku", "sku label", "sku element"} for each in places.values()):
        add(_in_script(page.scripts.values))
        add(_in_attributes(layout))
    place = "id in the URL" if is_sure else "short id in the URL"
    add([(place, AutoValue(in_url, "the URL"))])
    return places


def _points(code: str, places: dict[str, AutoValue], address: str, shown: str) -> float:
    hidden = sorted(WEIGHTS[place] for place in places if place in _FROM_ONE_DATABASE)
    total = sum(WEIGHTS[place] for place in places if place not in _FROM_ONE_DATABASE)
    total += sum(hidden[-1:]) + 0.2 * len(hidden[:-1])
    is_from_url = any(place.endswith("id in the URL") for place in places)
    total += WEIGHTS["part of the URL"] * (not is_from_url and len(code) > 3 and code in address)
    if places.keys() & {"sku label", "sku element"}:
        return total
    total += WEIGHTS["shown"] * ("sku" in places and places["sku"].value in shown)
    # Some shops have no other code than the GTIN.
    lowered = total + WEIGHTS["is a GTIN"] * (len(code) > 8 and is_gtin(code))
    return max(lowered, min(total, LEAST))


def _declared_codes(products: list[DeclaredProduct]) -> _Codes:
    for product in products:
        for name in ("sku", "productID", "mpn"):
            code = _SKU_PREFIX.sub("", product.text(name))
            if (label := LABEL.match(lower(code))) and label["sku"] and label[0].endswith(" "):
                code = code[label.end() :]
            if code.count(" ") < (3 if name == "sku" else 1):
                yield name, AutoValue(code, f"{product.syntax} ({name})")
        if not product.text("sku"):
            yield (
                "group id",
                AutoValue(product.text("productGroupID"), f"{product.syntax} (productGroupID)"),
            )
            for offer in product.offers[:1]:
                place, which = ("offer", "") if product.is_exact else ("variant", "first ")
                source = f"{product.syntax} ({which}offer)"
                yield f"{place} sku", AutoValue(text_of(offer.get("sku")), source)


def _labelled_codes(labelled: list[LabelledValue]) -> _Codes:
    for kind in ("sku", "model"):
        for each in [each for each in labelled if each.kind == kind][:2]:
            yield f"{kind} label", each.value


def _in_script(script: dict[str, str]) -> _Codes:
    key = next(filter(script.get, _SCRIPT_KEYS), "sku")
    yield "script", AutoValue(script.get(key, ""), f"a script ({key})")
    # A category or a page may have the same name and an id, but has no price or brand.
    is_product = "price" in script or "brand" in script
    keys = ("productid", "code", "id") if is_product else ("productid", "code")
    if key := next(filter(script.get, keys), ""):
        yield "script id", AutoValue(script[key], f"a script ({key})")


def _in_attributes(layout: ProductLayout) -> _Codes:
    own = [each for each in layout.marked(_WITH_ID)[:5] if not layout.is_elsewhere(each)]
    for element in own:
        for name in filter(element.attr, _ID_ATTRIBUTES):
            is_of_page = layout.holds_heading(element) or element.tag in ("form", "button")
            is_own = is_of_page and name.endswith(("sku", "code")) and element is own[0]
            found = AutoValue(element.attr(name) or "", f"the attribute {name}")
            yield "own attribute" if is_own else "attribute", found
    for field in layout.marked(_SKU_FIELD)[:1]:
        if not layout.is_elsewhere(field):
            yield "own attribute", AutoValue(field.attr("value") or "", "a field of the form")


def _shown_codes(layout: ProductLayout, url: str, in_url: str) -> _Codes:
    """Codes with no known label, which their element's name or the URL bears out."""
    address = _PUNCTUATION.sub("-", unquote(url).lower()) + "-"
    name, close, is_named = layout.name, layout.near(10, 300), False
    for position in layout.near(200 if in_url else 10, 400):
        text = layout.texts[position]
        if (
            not 2 < len(text) < 60
            or not _DIGIT.search(text)
            or not (found := _SHOWN_CODE.fullmatch(text))
        ):
            continue
        code, holder = found["code"], layout.holders[position]
        if _SIZE_OR_PRICE.fullmatch(code) or holder.closest("option, label, button") is not None:
            continue
        parts = _PUNCTUATION.split(code.lower())
        plain, place = "".join(parts), ""
        # A URL leaves out the points and slashes with which the page writes a code, and may pad it.
        if parts[1:] and len(plain) >= max(6, len(in_url) - 2) and in_url.endswith(plain):
            place, source = "sku element", "shown on the page, and with no punctuation in the URL"
        elif position in close and not is_named and _is_named_a_code(layout, holder):
            place, source = "sku element", "shown in an element named as a product code"
        elif (f"-{'-'.join(parts)}-" in address or f"-{plain}-" in address) and set(parts) - name:
            is_labelled = found["label"] or layout.texts[position - 1].endswith(":")
            if len(plain) >= (3 if is_labelled else 6):
                place, source = "shown, and in the URL", "shown on the page, and in the URL"
        if place and not layout.is_elsewhere(holder):
            is_named = is_named or place == "sku element"
            yield place, AutoValue(code, source, holder)


def _is_named_a_code(layout: ProductLayout, holder: dom.Element) -> bool:
    return any(
        vocabulary.SKU_NAME.search(names) and not vocabulary.VARIANT_NAME.search(names)
        for names in map(layout.names_of, islice(layout.branch(holder), 2))
    )
