"""A product's GTIN and brand."""

import re

from fyke_extractor.auto.product.labels import LabelledValue
from fyke_extractor.auto.product.markup import DeclaredProduct, text_of
from fyke_extractor.auto.results import AutoValue

_GTIN_NAMES = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
# An address, or what a template left unfilled.
_NO_BRAND = re.compile(r"://|^\$[a-z]|\{\{|^(?:null|undefined)$")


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
    found += [each.value for each in labelled if each.kind == "gtin"]
    for each in found:
        if is_gtin(digits := re.sub("[ -]", "", each.value)):
            return each._replace(value=digits)
    return AutoValue(None, "the page has no GTIN with a right check digit")


def choose_brand(products: list[DeclaredProduct], labelled: list[LabelledValue]) -> AutoValue:
    for name in ("brand", "manufacturer"):
        for product in products:
            brand = product.text(name).rpartition(": ")[2]
            if brand and not _NO_BRAND.search(brand):
                return AutoValue(brand, f"{product.syntax} ({name})")
    shown = (each.value for each in labelled if each.kind == "brand")
    return next(shown, AutoValue(None, "the page names no brand"))
