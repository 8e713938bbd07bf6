"""Gathers what a page says of its product, and makes the record."""

from fyke.steps.page import ParsedPage
from fyke_extractor.auto.product import availability, details, identifiers, sku
from fyke_extractor.auto.product.evidence import ProductEvidence
from fyke_extractor.auto.product.recognition import is_product_page
from fyke_extractor.auto.results import AutoItem, AutoResult


def read(page: ParsedPage, locale: str) -> AutoResult:
    if page.kind != "html":
        return AutoResult([], "the page is not HTML")
    found = ProductEvidence(page, locale)
    is_product, signs = is_product_page(found)
    if not is_product:
        return AutoResult(
            [], f"it is no product's page, having {', '.join(signs) or 'no sign of one'}"
        )
    layout, products, labelled = found.layout, found.products, found.labelled
    values = {
        "name": found.name,
        "price": found.prices.price,
        "old_price": found.prices.old_price,
        "availability": availability.choose_availability(found),
        "sku": sku.choose_sku(found),
        "gtin": identifiers.choose_gtin(products, labelled),
        "brand": identifiers.choose_brand(products, labelled),
        "images": details.choose_images(page, layout, products),
        "description": details.choose_description(layout, products),
    }
    return AutoResult([AutoItem(values)], f"it has {', '.join(signs)}")
