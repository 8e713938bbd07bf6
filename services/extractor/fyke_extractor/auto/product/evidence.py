"""Everything that a page says of its product, from each source."""

from urllib.parse import urlsplit

from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke_extractor.auto.product import details, identifiers, markup, prices, stock
from fyke_extractor.auto.product.layout import ProductLayout, words_of
from fyke_extractor.auto.product.scripts import script_values
from fyke_extractor.auto.product.shown_prices import shown_prices


class ProductEvidence:
    """Reads a page's markup, scripts and text, and weighs its prices against each other."""

    def __init__(self, page: ParsedPage, locale: str) -> None:
        self.open_graph = markup.from_open_graph(page)
        self.objects = markup.jsonld_objects(page.tree)
        self.address = _address(page)
        title = page.tree.select_one("title")
        # What the page calls itself, as sets of words.
        self.titles = [
            words_of(self.open_graph.text("name")),
            words_of("" if title is None else title.text),
        ]
        names = {
            markup.text_of(each.get("name")) for each in self.objects if markup.is_product(each)
        }
        only_name = [words_of(each) for each in names if len(names) == 1]
        self.layout = layout = ProductLayout(page.tree, self.titles + only_name)
        if layout.heading is not None:
            self.titles.append(words_of(" ".join(layout.heading.stripped_strings)))
        self.jsonld = markup.from_jsonld(self.objects, self.titles, page.url)
        self.microdata = markup.from_microdata(layout, self.titles, page.url)
        # The most trusted first.
        self.products = [each for each in (self.jsonld, self.microdata, self.open_graph) if each]
        self.name = details.choose_name(layout, self.products)
        self.script = script_values(page.tree, self.name.value or "")
        self.stock = stock.shown_availability(layout)
        self.button = stock.find_buy_button(layout, self.stock)
        self.labelled = identifiers.labelled_values(layout)

        button = self.button.position if self.button else None
        currency = prices.declared_currency(self.products)
        read = prices.price_reader(page, locale, currency)
        self.declared_prices = list(prices.declared_prices(self.products, read))
        amounts = {each.price["amount"] for each in self.declared_prices}
        self.shown_prices = shown_prices(layout, read, button, amounts)
        if prices.is_declared_free(self.products):
            for each in self.shown_prices:
                each.signs.add("declared as free")
        in_script = prices.script_prices(self.script, currency, self.shown_prices)
        self.prices = prices.choose_prices(
            layout,
            self.shown_prices,
            [*self.declared_prices, *in_script],
            button,
        )


def _address(page: ParsedPage) -> str:
    """The page's path and query. Its canonical path has no session or campaign in it."""
    url = weburl.normalize(page.url) or ""
    link = page.tree.select_one("link[rel=canonical][href]")
    canonical = "" if link is None else weburl.normalize(link.attr("href") or "", url or None) or ""
    own, named = urlsplit(url), urlsplit(canonical)
    # It may also be the front page's, or that of the product of which this is a variant.
    end = named.path.rstrip("/").rpartition("/")[2]
    path = named.path if not url or (len(end) > 5 and end in own.path) else own.path
    return f"{path}?{own.query or named.query}"
