"""Tells a product, a list and an article apart."""

from typing import NamedTuple

from fyke.steps.page import ParsedPage
from fyke_extractor.auto.readers import read_as


class PageKind(NamedTuple):
    """A key of `fyke.model.auto.KINDS`, and why it suits the page."""

    name: str
    reason: str


def kind_of(page: ParsedPage) -> PageKind:
    if page.kind != "html":
        return PageKind("list", f"the page is {page.kind.upper()}")
    if (product := read_as("product", page)).items:
        return PageKind("product", product.reason)
    # It is slow to import, and a product's page needs none of it.
    from fyke_extractor.scraping.list_or_article import judge

    return PageKind(*judge(page))
