"""Where things stand on a page, as seen from the product's heading."""

from collections.abc import Iterator

from fyke.content import dom
from fyke_extractor.auto.product.elsewhere import is_a_relative, is_aside, titled_as_others
from fyke_extractor.auto.product.heading import likeness, words_of
from fyke_extractor.auto.product.vocabulary import OTHER_OFFERS
from fyke_extractor.structure.prices.texts import ShownTexts, texts_of

# All that `marked` is asked for. One search of a large page costs as much as any other.
_MARKED = (
    "[itemtype], [itemprop], [typeof], [data-sku], [data-pid], [data-price], [data-price-type],"
    " [data-product-id], [data-productid], [data-product-sku], [data-product-code],"
    " [data-product-price], [data-product]"
)
_MAX_PICTURES, _MAX_FIELDS = 200, 100
# The texts that are kept before and after the heading. Menus make up most of those before.
_BEFORE, _AFTER = 200, 1200


class ProductLayout(ShownTexts):
    """The texts around a page's main heading, in reading order."""

    def __init__(self, tree: dom.Document, body: dom.Node, heading: dom.Element | None) -> None:
        if heading is None:
            super().__init__(body, texts_of(dom.text_nodes(body), 2 * _AFTER))
            self.start = 0
        else:
            before = texts_of(dom.text_nodes_from(heading, body, backwards=True), _BEFORE)
            after = texts_of(dom.text_nodes_from(heading, body), _AFTER)
            super().__init__(body, (before[0][::-1] + after[0], before[1][::-1] + after[1]))
            self.start, self.around = len(before[0]), {heading, *heading.ancestors}
        self.tree, self.heading = tree, heading
        self._elsewhere: dict[dom.Element, bool] = {}
        name = "" if heading is None else heading.text.strip()[:300].lower()
        # The heading's words, as a set and in order.
        self.name, self._name = words_of(name), name.split()
        if name and not OTHER_OFFERS.search(name):
            self._elsewhere = dict.fromkeys(titled_as_others(body, self.around), True)
        self._marked = [*tree.select(_MARKED), *tree.select("input[type=hidden]")[:_MAX_FIELDS]]

    def marked(self, selector: str) -> list[dom.Element]:
        """Those that fit among the hidden fields and the elements of `_MARKED`."""
        return [each for each in self._marked if each.matches(selector)]

    def near(self, before: int, after: int) -> range:
        """The positions around the heading; all of them where there is none."""
        if self.heading is None:
            return range(min(len(self.texts), 4 * after))
        return range(max(0, self.start - before), min(len(self.texts), self.start + after))

    def own_pictures(self) -> Iterator[dom.Element]:
        """The images whose `alt` is much like the heading."""
        for image in self.tree.select("img[alt]")[:_MAX_PICTURES] if self.name else ():
            is_alike = likeness(words_of(image.attr("alt") or ""), [self.name]) > 0.7
            if is_alike and not self.is_elsewhere(image):
                yield image

    def holds_heading(self, element: dom.Element) -> bool:
        return element in self.around

    def is_elsewhere(self, element: dom.Element) -> bool:
        """Whether the element is part of a menu, or of the offer of another product."""
        known, unknown, answer = self._elsewhere, [], False
        for each in self.branch(element):
            if each in known:
                answer = known[each]
                break
            unknown.append(each)
        for each in reversed(unknown):
            answer = (
                answer or is_aside(each, self.names_of(each)) or is_a_relative(each, self._name)
            )
            known[each] = answer
        return answer
