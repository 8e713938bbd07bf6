"""A product's SKU, GTIN and brand."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from fyke.content import dom
from fyke_extractor.auto.product import vocabulary
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
from fyke_extractor.auto.product.scripts import only_sku
from fyke_extractor.auto.product.url_codes import code_in_url
from fyke_extractor.auto.results import AutoValue

# Points for each place that gives a code. The code with most is the SKU: by preference the one that
# a buyer would quote, and not a database's key.
WEIGHTS = {
    "sku": 3.0,
    "sku label": 4.0,
    "offer sku": 2.0,
    "sku element": 3.7,
    "own attribute": 2.0,
    "productID": 1.6,
    "script": 1.5,
    "id in the URL": 1.5,
    "variant sku": 1.3,
    "model label": 1.2,
    "short id in the URL": 1.2,
    "mpn": 1.0,
    "attribute": 0.6,
    "part of the URL": 0.6,
    "shown": 1.0,
    "is a GTIN": -0.8,
}
LEAST = 1.2
# These repeat each other, so only the best of them counts in full.
_FROM_ONE_DATABASE = frozenset(
    ("sku", "offer sku", "productID", "script", "mpn", "attribute", "own attribute", "variant sku")
)

_LABEL = re.compile(
    r"(?:^|[|(•·,;/-] ?|\. |^\w+ (?=item|product)| (?=sku|ean))"
    rf"(?:(?P<gtin>{vocabulary.GTIN_LABEL})|(?P<sku>{vocabulary.SKU_LABEL})"
    rf"|(?P<model>{vocabulary.MODEL_LABEL})|(?P<brand>{vocabulary.BRAND_LABEL}))"
    r"(?![^\W\d])[\s.\u200e\u200f]*(?P<mark>[:：#№][\s:#\u200e\u200f]*)?"
)
_CODE = re.compile(
    r"(?=[^\s,;|]*\d)[A-ZА-Яa-z0-9][A-ZА-Яa-z0-9._/+-]{0,38}[A-ZА-Яa-z0-9](?: \d{2,4}\b)*"
)
# After a sure label, a code may also have spaces, or only capitals.
_LOOSE_CODE = re.compile(
    r"(?!N/A)(?:(?:[A-Z\d][A-Z\d./_-]* ){0,3}[A-Z\d][A-Z\d./_-]+[A-Z\d]|[A-Z][a-z]+ \d{1,6})"
)
_PUNCTUATION = re.compile("[ ./-]")
_SIZE_OR_PRICE = re.compile(r"\d+[.,]\d\d?|[\d.]+(?:[GTMK]B|[mck][lmg]|g|oz)", re.IGNORECASE)
_SKU_PREFIX = re.compile(r"^(?:sku|mpn|ref|id)\s*:\s*", re.IGNORECASE)
_ID_ATTRIBUTES = ("data-sku", "data-product-sku", "data-product-id", "data-productid", "data-pid")
_WITH_ID = ", ".join(f"[{name}]" for name in _ID_ATTRIBUTES)
_GTIN_NAMES = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
_CODE_AFTER_COLON = re.compile(r": ?[A-Z-]*\d[\w-]{2}")
_MAX_LABELLED_TEXT, _MAX_PARAGRAPH = 90, 600


class LabelledValue(NamedTuple):
    """Text that follows a label, such as "Item no."."""

    # sku, model, gtin or brand.
    kind: str
    label: str
    text: str
    element: dom.Element


def labelled_values(layout: ProductLayout) -> list[LabelledValue]:
    found, texts = [], layout.texts
    for position in layout.near(30, 900):
        text = texts[position]
        has_code = ":" in text and len(text) < _MAX_PARAGRAPH and _CODE_AFTER_COLON.search(text)
        if len(text) > _MAX_LABELLED_TEXT and not has_code:
            continue
        lower = _lower(text)
        is_inside = ":" in text or "#" in text or text[0] == "("
        labels = _LABEL.finditer(lower) if is_inside else filter(None, [_LABEL.match(lower)])
        for label in labels:
            kind = next(name for name in ("gtin", "sku", "model", "brand") if label[name])
            rest, at = text[label.end() :], position
            while not rest and at < min(position + 2, len(texts) - 1):
                at += 1
                rest = texts[at].lstrip(":：# \u200e\u200f")
            if kind == "brand":
                value = rest if label["mark"] or at > position else ""
            else:
                code = _CODE.match(rest)
                alone = code and (label["mark"] or len(rest) - code.end() < 3)
                value = code[0] if code and alone else ""
                if kind == "sku" and _is_loose_code(layout, rest, position, at):
                    value = rest
            if value and not layout.is_elsewhere(layout.holders[at]):
                found.append(
                    LabelledValue(kind, text[slice(*label.span(kind))], value, layout.holders[at])
                )
    return found


def _lower(text: str) -> str:
    """As long as the text, which `lower` alone is not in Turkish."""
    return text.replace("İ", "i").lower()


def _is_loose_code(layout: ProductLayout, text: str, label: int, position: int) -> bool:
    """Whether the text has such a code's shape, and shares a small element with its label."""
    if len(text) > 30 or not _LOOSE_CODE.fullmatch(text):
        return False
    box = layout.holders[label].parent
    return position == label or (box is not None and len(list(islice(box.stripped_strings, 4))) < 4)


def is_gtin(code: str) -> bool:
    if len(code) not in (8, 12, 13, 14) or not code.isdecimal() or not int(code):
        return False
    return not sum(int(digit) * (1, 3)[n % 2] for n, digit in enumerate(reversed(code))) % 10


def choose_gtin(products: list[DeclaredProduct], labelled: list[LabelledValue]) -> AutoValue:
    found = [
        AutoValue(text_of(holder.get(name)), f"{product.syntax} ({name})")
        for product in products
        for holder in (product.item, *product.offers[: product.is_exact])
        for name in _GTIN_NAMES
        if holder.get(name)
    ]
    found += [_after_label(each) for each in labelled if each.kind == "gtin"]
    for each in found:
        if is_gtin(digits := re.sub("[ -]", "", each.value)):
            return each._replace(value=digits)
    return AutoValue(None, "the page has no GTIN with a right check digit")


def choose_brand(products: list[DeclaredProduct], labelled: list[LabelledValue]) -> AutoValue:
    for name in ("brand", "manufacturer"):
        for product in products:
            if (brand := product.text(name)) and "://" not in brand:
                return AutoValue(brand, f"{product.syntax} ({name})")
    shown = (_after_label(each) for each in labelled if each.kind == "brand")
    return next(shown, AutoValue(None, "the page names no brand"))


def _after_label(found: LabelledValue) -> AutoValue:
    return AutoValue(found.text, f'shown after "{found.label}"', found.element)


def choose_sku(
    layout: ProductLayout,
    products: list[DeclaredProduct],
    labelled: list[LabelledValue],
    script: dict[str, str],
    url: str,
) -> AutoValue:
    places: dict[str, dict[str, AutoValue]] = {}
    for place, found in _codes(layout, products, labelled, script, url):
        if 1 < len(found.value) <= 50 and found.value.lower() not in ("null", "none", "n/a"):
            places.setdefault(found.value.lower(), {}).setdefault(place, found)
    address = unquote(url).lower()
    shown = " ".join(layout.texts[position] for position in layout.near(10, 200)).lower()

    def points(code: str) -> float:
        hidden = sorted(WEIGHTS[place] for place in places[code] if place in _FROM_ONE_DATABASE)
        total = sum(WEIGHTS[place] for place in places[code] if place not in _FROM_ONE_DATABASE)
        total += sum(hidden[-1:]) + 0.2 * len(hidden[:-1])
        if (
            not any(place.endswith("id in the URL") for place in places[code])
            and len(code) > 3
            and code in address
        ):
            total += WEIGHTS["part of the URL"]
        if places[code].keys() & {"sku label", "sku element"}:
            return total
        total += WEIGHTS["shown"] * (places[code].keys() >= {"sku"} and code in shown)
        # Some shops have no other code than the GTIN.
        lowered = total + WEIGHTS["is a GTIN"] * (len(code) > 8 and is_gtin(code))
        return max(lowered, min(total, LEAST))

    best = max(places, key=points, default="")
    if not best or points(best) < LEAST:
        if code := only_sku(layout.tree):
            return AutoValue(code, "the only SKU in the page's scripts")
        return AutoValue(None, "the page gives no code for this product")
    agreeing = list(places[best].values())
    node = next((each.node for each in agreeing if each.node is not None), None)
    return AutoValue(agreeing[0].value, ", ".join(each.source for each in agreeing), node)


def _as_shown(layout: ProductLayout, code: str) -> Iterator[AutoValue]:
    """A URL leaves out the points and slashes with which the page writes a code, and may pad it."""
    for position in layout.near(200, 400):
        text = layout.texts[position]
        if (
            6 < len(text) < len(code) + 4
            and text[-1] == code[-1]
            and not _SIZE_OR_PRICE.fullmatch(text)
        ):
            plain = _PUNCTUATION.sub("", text)
            if plain != text and len(plain) >= max(6, len(code) - 2) and code.endswith(plain):
                source = "shown on the page, and with no punctuation in the URL"
                yield AutoValue(text, source, layout.holders[position])


def _codes(
    layout: ProductLayout,
    products: list[DeclaredProduct],
    labelled: list[LabelledValue],
    script: dict[str, str],
    url: str,
) -> Iterator[tuple[str, AutoValue]]:
    for product in products:
        for name in ("sku", "productID", "mpn"):
            code = _SKU_PREFIX.sub("", product.text(name))
            if (label := _LABEL.match(_lower(code))) and label["sku"] and label[0].endswith(" "):
                code = code[label.end() :]
            if code.count(" ") < (3 if name == "sku" else 1):
                yield name, AutoValue(code, f"{product.syntax} ({name})")
        if not product.text("sku"):
            yield (
                "productID",
                AutoValue(product.text("productGroupID"), f"{product.syntax} (productGroupID)"),
            )
            for offer in product.offers[:1]:
                place, which = ("offer", "") if product.is_exact else ("variant", "first ")
                source = f"{product.syntax} ({which}offer)"
                yield f"{place} sku", AutoValue(text_of(offer.get("sku")), source)
    for kind in ("sku", "model"):
        for each in [each for each in labelled if each.kind == kind][:2]:
            yield f"{kind} label", _after_label(each)
    yield from (("sku element", each) for each in islice(_in_named_elements(layout), 1))
    yield "script", AutoValue(script.get("sku", ""), "a script (sku)")
    for element in layout.tree.select(_WITH_ID)[:5]:
        for name in _ID_ATTRIBUTES if not layout.is_elsewhere(element) else ():
            is_own = "sku" in name and layout.holds_heading(element)
            found = AutoValue(element.attr(name) or "", f"the attribute {name}")
            yield "own attribute" if is_own else "attribute", found
    code, is_sure = code_in_url(layout, url)
    yield "id in the URL" if is_sure else "short id in the URL", AutoValue(code, "the URL")
    yield from (("sku element", each) for each in islice(_as_shown(layout, code), is_sure))


def _in_named_elements(layout: ProductLayout) -> Iterator[AutoValue]:
    for position in layout.near(10, 300):
        text, holder = layout.texts[position].strip("#()"), layout.holders[position]
        if 2 < len(text) < 40 and _CODE.fullmatch(text) and not _SIZE_OR_PRICE.fullmatch(text):
            is_code = any(
                vocabulary.SKU_NAME.search(names) and not vocabulary.VARIANT_NAME.search(names)
                for names in map(layout.names_of, islice(layout.branch(holder), 2))
            )
            if (
                is_code
                and holder.closest("option, label, button") is None
                and not layout.is_elsewhere(holder)
            ):
                yield AutoValue(text, "shown in an element named as a product code", holder)
