"""Everything that a page says of its product, from each source."""

from urllib.parse import urlsplit

from fyke.steps.page import ParsedPage
from fyke.web import weburl
from fyke_extractor.auto.product import declared_prices, details, markup, prices
from fyke_extractor.auto.product.buttons import find_buy_button
from fyke_extractor.auto.product.heading import HeadingSearch, words_of
from fyke_extractor.auto.product.labels import labelled_values
from fyke_extractor.auto.product.layout import ProductLayout
from fyke_extractor.auto.product.missing_price import mark_other_things
from fyke_extractor.auto.product.nearby_prices import BUTTON_REACH, nearby_prices
from fyke_extractor.auto.product.scripts import ScriptData
from fyke_extractor.auto.product.stock import stock_words_of
from fyke_extractor.structure.prices.reading import PriceReader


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
        host = (urlsplit(weburl.normalize(page.url) or "").hostname or "").replace(".", "|")
        site = f"{self.open_graph.text('site')}|{host}"
        body = page.tree.select_one("body") or page.tree
        heading = HeadingSearch(body, self.titles + only_name, site).heading()
        self.layout = layout = ProductLayout(page.tree, body, heading)
        if layout.heading is not None:
            self.titles.append(words_of(" ".join(layout.heading.stripped_strings)))
        self.jsonld = markup.from_jsonld(self.objects, self.titles, page.url)
        self.microdata = markup.from_microdata(layout, self.titles, page.url)
        self.microdata = self.microdata or markup.from_rdfa(layout)
        # The most trusted first.
        self.products = [each for each in (self.jsonld, self.microdata, self.open_graph) if each]
        self.name = details.choose_name(layout, self.products)
        self.scripts = ScriptData(layout, self.name.value or "")
        self.button = find_buy_button(layout)
        self.stock = stock_words_of(layout, self.button)
        if self.stock and self.stock.is_sold_out and self.button and self.button.is_enabled:
            self.button = find_buy_button(layout, by_sheet=True)
        self.labelled = labelled_values(layout)
        self._weigh_prices(page, locale)

    def _place_of_button(self) -> int | None:
        """A sold-out notice stands for a buy button that is gone, or that is another product's."""
        place = self.button.position if self.button else None
        if self.stock and self.stock.is_sold_out and self.stock.position > self.layout.start:
            is_near = place is not None and place <= self.stock.position + BUTTON_REACH
            return place if is_near else self.stock.position
        return place

    def _weigh_prices(self, page: ParsedPage, locale: str) -> None:
        button = self._place_of_button()
        reader = PriceReader(page, locale, declared_prices.declared_currency(self.products))
        self.declared_prices = list(declared_prices.markup_prices(self.products, reader))
        amounts = {each.amount for each in self.declared_prices}
        self.shown_prices = shown = nearby_prices(self.layout, reader, button, amounts)
        if declared_prices.is_declared_free(self.products):
            for each in shown:
                each.signs.add("declared as free")
        doubted = [each for each in shown if each.amount not in amounts]
        mark_other_things(self.layout, doubted, self.stock, self.button)
        is_settled = any(each.amount in amounts for each in shown[:3])
        # Scripts are searched only where the markup leaves a doubt.
        script = {} if is_settled and len(amounts) == 1 else self.scripts.values
        amounts = {each.amount for each in shown}
        declared = [
            *self.declared_prices,
            *declared_prices.script_prices(script, reader.currency, amounts),
            *declared_prices.attribute_prices(self.layout, amounts),
        ]
        self.prices = prices.choose_prices(self.layout, shown, declared, button, reader.problem)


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
