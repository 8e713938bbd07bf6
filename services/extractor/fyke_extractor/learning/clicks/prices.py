"""A field of the type `price`, for a click on an amount of money."""

from collections.abc import Iterator
from typing import NamedTuple

from fyke import v1
from fyke.content.dom import Element
from fyke_extractor.learning.document import Document, Scope, evenly_spaced
from fyke_extractor.learning.fields.sales import prices_paid
from fyke_extractor.structure import tree
from fyke_extractor.structure.prices.finder import amounts_under
from fyke_extractor.structure.prices.marks import is_struck_out
from fyke_extractor.structure.prices.reading import PriceReader, settling_locale
from fyke_extractor.structure.prices.written import MAX_TEXT, amount_spans, is_named_price
from fyke_extractor.structure.selectors import selectors

# A longer text only mentions a price.
_MAX_LETTERS = 24
_MAX_LEVELS = 4
_MAX_SELECTORS = 14
_MAX_RECORDS = 60
_MAX_CHAINS = 3


class _Reading(NamedTuple):
    """What one selector gives in each record that is compared."""

    cost: float
    css: str
    amounts: list[float | None]


def price_element(document: Document, clicked: Element) -> Element | None:
    """The element that shows the price which was clicked, if it is a price."""
    # The sign, the units and the cents may each have an element.
    line = [each for each in tree.lineage(clicked)[:3] if len(document.text_in(each)) <= MAX_TEXT]
    if not line or not document.text_in(clicked):
        return None
    shown, amounts = amounts_under(line[-1])
    inside = {clicked, *clicked.iter_elements()}
    own = [e for e in amounts if not inside.isdisjoint(shown.holders[e.position : e.end])]
    if not own:
        return None
    holders = shown.holders[own[0].position : own[0].end]
    element = next(e for e in line if all(e == each or e in each.ancestors for each in holders))
    letters = sum(map(str.isalpha, document.text_in(element)))
    letters -= sum(character.isalpha() for each in own for character in each.text)
    return element if letters <= _MAX_LETTERS or is_named_price(shown, element) else None


def price_field(
    name: str, element: Element, scope: Scope, records: list[Scope]
) -> tuple[v1.Field, list[Element]] | None:
    """The field, and the elements that it reads. None if no selector gives this price."""
    others = [each for each in records if each is not scope]
    scopes = [scope, *evenly_spaced(others, _MAX_RECORDS)]
    search = _PriceSearch(scopes, element)
    chosen = search.selectors()
    if not chosen:
        return None
    chains = [v1.Chain(steps=[f"css {css}:text"]) for css in chosen]
    field = v1.Field(name=name, first_of=chains, type=v1.FIELD_TYPE_PRICE, locale=search.locale)
    read = (next(filter(None, (_first(each, css) for css in chosen)), None) for each in records)
    return field, [each for each in read if each is not None]


def _first(scope: Scope, css: str) -> Element | None:
    return next((each for each in scope.select(css) if scope.document.text_in(each)), None)


class _PriceSearch:
    """Finds selectors that give the clicked price in the first scope, and its like in the rest."""

    def __init__(self, scopes: list[Scope], element: Element) -> None:
        self._scopes, self._element, self._document = scopes, element, scopes[0].document
        self._is_old = is_struck_out(element)
        self._amounts: dict[Element, float | None] = {}
        self.locale = self._needed_locale()
        self._reader = PriceReader(self._document, self.locale)
        self._known = self._main_prices()

    def _needed_locale(self) -> str:
        """None, unless a price such as 1.299 € has two readings, and the others settle which."""
        texts = [self._document.text_in(each.node) for each in self._scopes]
        shown = [text[start:end] for text in texts for start, end in amount_spans(text)][:200]
        return "" if all(map(PriceReader(self._document).value, shown)) else settling_locale(shown)

    def _amount(self, element: Element | None) -> float | None:
        if element is not None and element not in self._amounts:
            price = self._reader.value(element)
            self._amounts[element] = price["amount"] if price else None
        return None if element is None else self._amounts[element]

    def _main_prices(self) -> dict[int, tuple[Element, float]]:
        """Each record's price as `auto` reads it, if that is the one that was clicked."""
        found = prices_paid(self._scopes if self._scopes[1:] else [], self.locale)
        known = {at: (price.element, price.amount) for at, price in enumerate(found) if price}
        is_main = 0 in known and known[0][1] == self._amount(self._element) and not self._is_old
        return known if is_main else {}

    def _readings(self, element: Element, scope: Scope) -> Iterator[_Reading]:
        line = tree.lineage(element, scope.node)[:_MAX_LEVELS] or [element]
        for height, box in enumerate(line):
            if self._amount(box) != self._amount(element):
                continue
            found = selectors(box, scope.node, "price")
            fitting = (each for each in found if _first(scope, each.css) is box)
            for _, (cost, css) in zip(range(_MAX_SELECTORS), fitting, strict=False):
                firsts = [_first(each, css) for each in self._scopes]
                yield _Reading(cost + height / 2, css, [self._judged(each) for each in firsts])

    def _judged(self, element: Element | None) -> float | None:
        """The amount; None for no match, and -1 for a match that must not be taken."""
        if element is None:
            return None
        amount = self._amount(element)
        return -1 if amount is None or is_struck_out(element) != self._is_old else amount

    def _merit(self, amounts: list[float | None]) -> float:
        def of(at: int, amount: float) -> float:
            if amount < 0 or (at in self._known and self._known[at][1] != amount):
                return -1
            return 1 if at in self._known or not self._known else 0.5

        return sum(of(at, amount) for at, amount in enumerate(amounts) if amount is not None)

    def selectors(self) -> list[str]:
        """One selector, or several to try in turn, where sales or ranges are built differently."""
        clicked = self._amount(self._element)
        pool = list(self._readings(self._element, self._scopes[0])) if clicked is not None else []
        chosen: list[_Reading] = []
        while pool and len(chosen) < _MAX_CHAINS:
            orders = [[*chosen[:at], new, *chosen[at:]] for new in pool for at in {len(chosen), 0}]
            best = max(
                (order for order in orders if _joined(order)[0] == clicked),
                key=lambda order: (self._merit(_joined(order)), -sum(each.cost for each in order)),
            )
            if chosen and self._merit(_joined(best)) <= self._merit(_joined(chosen)):
                break
            chosen, given = best, _joined(best)
            missed = [at for at, (_, amount) in self._known.items() if given[at] != amount]
            pool = [
                reading
                for at in missed[:2]
                for reading in self._readings(self._known[at][0], self._scopes[at])
            ]
        return [each.css for each in chosen]


def _joined(readings: list[_Reading]) -> list[float | None]:
    """What `first_of` gives with these selectors."""
    columns = zip(*(each.amounts for each in readings), strict=True)
    return [next((each for each in column if each is not None), None) for column in columns]
